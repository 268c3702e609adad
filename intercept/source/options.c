#include "intercept/source/options.h"

#include "base/util.h"

#define SPACE " \t\n\v\f\r"

static const char *const flags[OPTION_OTHER] = {
    [OPTION_QUOTE_FOLDER] = "-iquote",
    [OPTION_FOLDER] = "-I",
    [OPTION_SYSTEM_FOLDER] = "-isystem",
    [OPTION_LAST_FOLDER] = "-idirafter",
    [OPTION_INCLUDE] = "-include",
    [OPTION_MACROS] = "-imacros",
    [OPTION_DEFINE] = "-D",
    [OPTION_UNDEFINE] = "-U",
};

/* An apostrophe inside a path is part of it. */
static bool opens_quote(const char *word, const char *at)
{
    return (*at == '"' ||
            (*at == '\'' && (at == word || at[-1] == '=' || (at == word + 2 && *word == '-')))) &&
           strchr(at + 1, *at);
}

/* Gives the end of a word, and copies it without its quotes if `out` is set. */
static const char *past_word(const char *word, char *out)
{
    const char *at = word;

    for (char quote = 0; *at && (quote || !strchr(SPACE, *at)); at++) {
        if (*at == '\\' && (at[1] == '"' || at[1] == ' ') && quote != '\'') {
            at++;
        } else if (quote ? *at == quote : opens_quote(word, at)) {
            quote = quote ? 0 : *at;
            continue;
        }
        if (out)
            *out++ = *at;
    }
    return at;
}

static bool read_word(struct pool *pool, const char *word, struct build_option *option)
{
    word += strspn(word, SPACE);
    if (!*word)
        return false;
    option->end = past_word(word, NULL);
    char *unquoted = pool_allocate(pool, option->end - word + 1);
    past_word(word, unquoted);
    option->unquoted = unquoted;
    option->verbatim = pool_copy(pool, word, option->end - word);
    return !pool->failure;
}

bool option_next(struct pool *pool, const char **at, struct build_option *option)
{
    *option = (struct build_option){.kind = OPTION_OTHER, .begin = *at + strspn(*at, SPACE)};
    if (!read_word(pool, option->begin, option))
        return false;
    for (size_t kind = 0; kind < COUNT_OF(flags); kind++) {
        size_t size = strlen(flags[kind]);

        if (strncmp(option->unquoted, flags[kind], size) != 0)
            continue;
        if (option->unquoted[size]) {
            option->unquoted += size;
            option->verbatim =
                *option->verbatim == '-' ? option->verbatim + size : option->unquoted;
        } else if (!read_word(pool, option->end, option)) {
            break; /* the driver reports the missing value */
        }
        option->kind = kind;
        option->flag = flags[kind];
        break;
    }
    *at = option->end;
    return !pool->failure;
}

struct macro *option_macro(struct pool *pool, const char *value)
{
    int size = (int)strcspn(value, "=");
    char *line = pool_printf(pool, "%.*s %s", size, value, value[size] ? value + size + 1 : "1");
    struct clean_text text;
    token_list tokens = {0};

    if (!line || !clean_text_init(&text, pool, line, strlen(line)))
        return NULL;
    struct lexer lexer = lexer_start(pool, &text);
    struct macro *macro = lexer_read_line(&lexer, &tokens) ? macro_parse(pool, &tokens) : NULL;
    ARRAY_FINI(&tokens);
    return macro;
}
