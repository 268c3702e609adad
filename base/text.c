#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

#define LONGEST_QUOTATION ((size_t)64)

static bool in_set(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static struct text take_bytes(struct text *text, size_t size)
{
    struct text taken = {text->start, size};

    *text = (struct text){text->start + size, text->size - size};
    return taken;
}

static struct text take_run(struct text *text, const char *set, bool inside)
{
    size_t size = 0;

    while (size < text->size && in_set(text->start[size], set) == inside)
        size++;
    return take_bytes(text, size);
}

struct text text_take_while(struct text *text, const char *set)
{
    return take_run(text, set, true);
}

struct text text_take_until(struct text *text, const char *set)
{
    return take_run(text, set, false);
}

bool text_take(struct text *text, const char *prefix)
{
    size_t size = strlen(prefix);

    if (size > text->size || memcmp(text->start, prefix, size) != 0)
        return false;
    take_bytes(text, size);
    return true;
}

struct text text_trim(struct text text)
{
    text_take_while(&text, TEXT_BLANKS);
    while (text.size && in_set(text.start[text.size - 1], TEXT_BLANKS))
        text.size--;
    return text;
}

static int fold(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : (unsigned char)byte;
}

int text_compare(struct text a, struct text b)
{
    for (size_t i = 0; i < MIN(a.size, b.size); i++)
        if (fold(a.start[i]) != fold(b.start[i]))
            return fold(a.start[i]) - fold(b.start[i]);
    return (a.size > b.size) - (a.size < b.size);
}

bool text_is_one_of(struct text text, const char *words)
{
    for (struct text rest = text_of(words); rest.size; text_take(&rest, " "))
        if (text_compare(text, text_take_until(&rest, " ")) == 0)
            return true;
    return false;
}

bool text_to_number(struct text text, unsigned highest, unsigned *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < text.size; i++) {
        if (!in_set(text.start[i], TEXT_DIGITS))
            return false;
        value = 10 * value + (text.start[i] - '0');
        if (value > highest)
            return false;
    }
    *number = value;
    return text.size > 0;
}

bool text_refuse(struct bytes *error, struct text text, const char *format, ...)
{
    char reason[256];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    bytes_printf(error, "'");
    for (size_t i = 0; i < MIN(text.size, LONGEST_QUOTATION); i++) {
        unsigned char byte = text.start[i];

        bytes_printf(error, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    bytes_printf(error, "%s' %s", text.size > LONGEST_QUOTATION ? "..." : "", reason);
    return false;
}

static bool out_of_memory(struct bytes *error)
{
    bytes_printf(error, "out of memory");
    return false;
}

bool strings_add(string_array *strings, struct text text, struct bytes *error)
{
    char *copy = strndup(text.start, text.size);

    if (copy && ARRAY_PUSH(strings, copy))
        return true;
    free(copy);
    return out_of_memory(error);
}

/* Returns the end of the word at `at`, or NULL if a quote stays open. */
static const char *read_word(const char *at, struct bytes *word)
{
    char quote = 0;

    for (; *at && (quote || !in_set(*at, TEXT_BLANKS)); at++) {
        if (*at == quote) {
            quote = 0;
        } else if (!quote && in_set(*at, "'\"")) {
            quote = *at;
        } else {
            if (*at == '\\' && at[1] && (!quote || (quote == '"' && in_set(at[1], "\"\\$`"))))
                at++;
            bytes_append(word, at, 1);
        }
    }
    return quote ? NULL : at;
}

bool strings_split(string_array *words, const char *line, struct bytes *error)
{
    struct bytes word = {0};
    const char *at = line;
    bool ok = true;

    while (ok && at && *(at += strspn(at, TEXT_BLANKS))) {
        bytes_clear(&word);
        at = read_word(at, &word);
        if (!at)
            ok = text_refuse(error, text_of(line), "has a quote that is not closed");
        else if (word.failed)
            ok = out_of_memory(error);
        else
            ok = strings_add(words, text_of(bytes_text(&word)), error);
    }
    bytes_fini(&word);
    return ok;
}

void strings_join(const string_array *words, struct bytes *line)
{
    ARRAY_EACH (word, words) {
        bytes_printf(line, word == words->items ? "'" : " '");
        for (const char *at = *word; *at; at++)
            bytes_printf(line, *at == '\'' ? "'\\%c'" : "%c", *at);
        bytes_printf(line, "'");
    }
}

void strings_fini(string_array *strings)
{
    ARRAY_EACH (string, strings)
        free(*string);
    ARRAY_FINI(strings);
}
