/* Reading what users type. ASCII rules only, so the program's locale has no say. No state. */
#ifndef CLSPAN_BASE_TEXT_H
#define CLSPAN_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "base/bytes.h"

#define TEXT_DIGITS "0123456789"
#define TEXT_BLANKS " \t\r\n\f\v"

typedef ARRAY(char *) string_array;

/* Part of a string, not terminated. */
struct text {
    const char *start;
    size_t size;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

/* Takes the longest start of `text` whose bytes are all in `set`, or all outside it. */
struct text text_take_while(struct text *text, const char *set);
struct text text_take_until(struct text *text, const char *set);
/* Takes `prefix` if the text starts with it. */
bool text_take(struct text *text, const char *prefix);
struct text text_trim(struct text text);

/* Orders as strcmp does, without regard to letter case. */
int text_compare(struct text a, struct text b);
/* Whether the text is one of the space-separated `words`, in any letter case. */
bool text_is_one_of(struct text text, const char *words);
/* False unless the text is all digits and at most `highest`. */
bool text_to_number(struct text text, unsigned highest, unsigned *number);

/* Appends "'TEXT' " and the formatted reason to `error`, with the text shortened and made safe to
 * print. Returns false, for the caller to pass on. */
bool text_refuse(struct bytes *error, struct text text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends a copy. Like every parser here, it explains a failure in `error`. */
bool strings_add(string_array *strings, struct text text, struct bytes *error);
/* Appends the words of a command line. Quotes and backslashes work as in a shell; nothing is
 * expanded or run. */
bool strings_split(string_array *words, const char *line, struct bytes *error);
/* Writes a line that strings_split turns back into `words`. */
void strings_join(const string_array *words, struct bytes *line);
void strings_fini(string_array *strings);

#endif
