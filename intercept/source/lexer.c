#include "intercept/source/lexer.h"

#include <limits.h>

#include "base/util.h"

/* Longer ones first. */
static const struct {
    char text[5];
    unsigned char kind;
} punctuators[] = {
    {"%:%:", TOKEN_PASTE},
    {"<<=", TOKEN_UPDATE},
    {">>=", TOKEN_UPDATE},
    {"...", TOKEN_ELLIPSIS},
    {"++", TOKEN_STEP},
    {"--", TOKEN_STEP},
    {"->", TOKEN_ARROW},
    {"<<", TOKEN_LEFT_SHIFT},
    {">>", TOKEN_RIGHT_SHIFT},
    {"<=", TOKEN_AT_MOST},
    {">=", TOKEN_AT_LEAST},
    {"==", TOKEN_EQUAL},
    {"!=", TOKEN_UNEQUAL},
    {"&&", TOKEN_AND},
    {"||", TOKEN_OR},
    {"+=", TOKEN_UPDATE},
    {"-=", TOKEN_UPDATE},
    {"*=", TOKEN_UPDATE},
    {"/=", TOKEN_UPDATE},
    {"%=", TOKEN_UPDATE},
    {"&=", TOKEN_UPDATE},
    {"|=", TOKEN_UPDATE},
    {"^=", TOKEN_UPDATE},
    {"##", TOKEN_PASTE},
    {"<:", '['},
    {":>", ']'},
    {"<%", '{'},
    {"%>", '}'},
    {"%:", '#'},
};

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_newline(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Not isalnum, which follows the program's locale. */
static bool is_in_name(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$';
}

static const char *past_newline(const char *at, const char *end)
{
    return at + (end - at > 1 && at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

size_t text_mark_size(const char *data, size_t size)
{
    return size >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0;
}

size_t text_count_lines(const char *data, size_t size)
{
    size_t count = 0;

    for (size_t i = 0; i < size; i++)
        count += data[i] == '\n' || (data[i] == '\r' && (i + 1 == size || data[i + 1] != '\n'));
    return count;
}

/* Moves past the trigraph or splice at `at`, if any. A splice stands for NUL. */
static const char *past_escape(const char *at, const char *end, char *meaning)
{
    static const char marks[] = "=(/)'<!>-", meanings[] = "#[\\]^{|}~";
    const char *past = at;

    *meaning = *at;
    if (end - at > 2 && at[0] == '?' && at[1] == '?' && is_among(at[2], marks)) {
        *meaning = meanings[strchr(marks, at[2]) - marks];
        past = at + 3;
    }
    if (*meaning != '\\')
        return past;
    const char *next = MAX(past, at + 1);
    while (next < end && is_blank(*next))
        next++;
    if (next == end || !is_newline(*next))
        return past;
    *meaning = '\0';
    return past_newline(next, end);
}

static const char *find_or_end(const char *at, const char *end, char c)
{
    const char *found = memchr(at, c, end - at);

    return found ? found : end;
}

bool clean_text_init(struct clean_text *text, struct pool *pool, const char *data, size_t size)
{
    ARRAY(struct text_gap) gaps = {0};
    char *copy = NULL, *out = NULL, meaning;

    /* Programs often count the NUL that ends their string. */
    while (size && !data[size - 1])
        size--;
    const char *end = data + size, *copied = data;
    const char *slash = find_or_end(data, end, '\\'), *query = find_or_end(data, end, '?');
    for (const char *at; (at = MIN(slash, query)) < end && !pool->failure;) {
        const char *past = past_escape(at, end, &meaning);

        if (past > at) {
            if (!copy && !(copy = out = pool_allocate(pool, size)))
                break;
            out = mempcpy(out, copied, at - copied);
            if (meaning)
                *out++ = meaning;
            copied = past;
            POOL_PUSH(pool, &gaps, (struct text_gap){out - copy, (past - data) - (out - copy)});
        }
        past = MAX(past, at + 1);
        slash = slash < past ? find_or_end(past, end, '\\') : slash;
        query = query < past ? find_or_end(past, end, '?') : query;
    }
    *text = (struct clean_text){.data = data, .size = size};
    if (copy) {
        out = mempcpy(out, copied, end - copied);
        *text = (struct clean_text){copy, out - copy,
                                    pool_copy(pool, gaps.items, gaps.count * sizeof(*gaps.items)),
                                    gaps.count};
    }
    ARRAY_FINI(&gaps);
    return !pool->failure;
}

size_t clean_text_origin(const struct clean_text *text, const char *at)
{
    size_t offset = at - text->data, low = 0, high = text->gap_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (text->gaps[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return offset + (low ? text->gaps[low - 1].lost : 0);
}

struct lexer lexer_start(struct pool *pool, const struct clean_text *text)
{
    return (struct lexer){pool, text->data + text_mark_size(text->data, text->size),
                          text->data + text->size};
}

static const char *line_end(const char *at, const char *end)
{
    while (at < end && !is_newline(*at))
        at++;
    return at;
}

/* Moves past blanks and comments. */
static const char *past_space(const char *at, const char *end)
{
    for (;;) {
        while (at < end && is_blank(*at))
            at++;
        if (end - at < 2 || at[0] != '/' || (at[1] != '/' && at[1] != '*'))
            return at;
        if (at[1] == '/')
            return line_end(at, end);
        const char *close = memmem(at + 2, end - at - 2, "*/", 2);
        at = close ? close + 2 : end;
    }
}

/* The quote that closes the one at `at`, or else the end of the line. */
static const char *closing_quote(const char *at, const char *end, char quote)
{
    for (at++; at < end && *at != quote && !is_newline(*at); at++)
        at += *at == '\\' && end - at > 1 && !is_newline(at[1]);
    return at;
}

static const char *past_number(const char *at, const char *end)
{
    for (at++; at < end; at++)
        if (!is_in_name(*at) && *at != '.' &&
            !((*at == '+' || *at == '-') && is_among(at[-1], "eEpP")))
            break;
    return at;
}

static const char *past_punctuator(const char *at, const char *end, unsigned char *kind)
{
    if (end - at > 1 && is_among(at[1], "=+-<>&|#:%."))
        for (size_t i = 0; i < COUNT_OF(punctuators); i++) {
            const char *text = punctuators[i].text;

            if (*text == *at && strlen(text) <= (size_t)(end - at) &&
                !memcmp(text, at, strlen(text))) {
                *kind = punctuators[i].kind;
                return at + strlen(text);
            }
        }
    *kind = is_among(*at, "(),;[]=+*-.{}<>&|^/%!~?:#") ? *at : TOKEN_STRAY;
    return at + 1;
}

struct token lexer_next(struct lexer *lexer)
{
    const char *end = lexer->end, *at = past_space(lexer->at, end);
    struct token token = {.text = at, .spaced = at > lexer->at};

    if (at == end) {
        token.kind = TOKEN_END;
    } else if (is_newline(*at)) {
        token.kind = TOKEN_NEWLINE;
        at = past_newline(at, end);
    } else if (is_digit(*at) || (*at == '.' && end - at > 1 && is_digit(at[1]))) {
        token.kind = TOKEN_NUMBER;
        at = past_number(at, end);
    } else if (is_in_name(*at)) {
        while (at < end && is_in_name(*at))
            at++;
        token.symbol = pool_symbol(lexer->pool, token.text, at - token.text);
        token.kind = token.symbol ? TOKEN_NAME : TOKEN_END;
    } else if (*at == '"' || *at == '\'') {
        at = closing_quote(at, end, *at);
        if (at < end && *at == *token.text)
            token.kind = *at++ == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
        else
            token.kind = TOKEN_STRAY;
    } else {
        at = past_punctuator(at, end, &token.kind);
    }
    token.size = MIN(at - token.text, UINT_MAX);
    lexer->at = token.kind == TOKEN_END ? end : at;
    return token;
}

struct token lexer_next_header(struct lexer *lexer)
{
    const char *at = past_space(lexer->at, lexer->end);

    if (at < lexer->end && *at == '<') {
        const char *close = closing_quote(at, at + MIN(lexer->end - at, PATH_MAX), '>');

        if (close < lexer->end && *close == '>') {
            lexer->at = close + 1;
            return (struct token){.text = at, .size = lexer->at - at, .kind = TOKEN_STRING};
        }
    }
    return lexer_next(lexer);
}

bool lexer_read_line(struct lexer *lexer, token_list *tokens)
{
    for (tokens->count = 0;;) {
        struct token token = lexer_next(lexer);

        if (token.kind == TOKEN_END || token.kind == TOKEN_NEWLINE) {
            lexer->at = token.text;
            return !lexer->pool->failure;
        }
        if (!pool_spend(lexer->pool, 1) || !POOL_PUSH(lexer->pool, tokens, token))
            return false;
    }
}

void lexer_skip_line(struct lexer *lexer)
{
    static const bool matters[UCHAR_MAX + 1] = {
        ['\n'] = true, ['\r'] = true, ['/'] = true, ['"'] = true, ['\''] = true};
    const char *at = lexer->at, *end = lexer->end;

    for (;;) {
        while (at < end && !matters[(unsigned char)*at])
            at++;
        if (at == end || is_newline(*at))
            break;
        if (*at == '/') {
            const char *past = past_space(at, end);

            at = MAX(past, at + 1);
        } else {
            at = closing_quote(at, end, *at);
            at += at < end && !is_newline(*at);
        }
    }
    lexer->at = at;
}

const char *lexer_find_directive(struct lexer *lexer)
{
    while ((lexer->at = past_space(lexer->at, lexer->end)) < lexer->end) {
        const char *at = lexer->at;

        if (is_newline(*at))
            lexer->at++;
        else if ((*at == '#' || *at == '%') && lexer_next(lexer).kind == '#')
            return at;
        else
            lexer_skip_line(lexer);
    }
    return NULL;
}

size_t token_find_close(const struct token *tokens, size_t count)
{
    for (size_t i = 0, depth = 0; i < count; i++) {
        depth += (tokens[i].kind == '(') - (tokens[i].kind == ')');
        if (!depth)
            return i;
    }
    return count;
}

int token_precedence(int kind)
{
    static const unsigned char levels[UCHAR_MAX + 1] = {[TOKEN_OR] = 1,
                                                        [TOKEN_AND] = 2,
                                                        ['|'] = 3,
                                                        ['^'] = 4,
                                                        ['&'] = 5,
                                                        [TOKEN_EQUAL] = 6,
                                                        [TOKEN_UNEQUAL] = 6,
                                                        ['<'] = 7,
                                                        ['>'] = 7,
                                                        [TOKEN_AT_MOST] = 7,
                                                        [TOKEN_AT_LEAST] = 7,
                                                        [TOKEN_LEFT_SHIFT] = 8,
                                                        [TOKEN_RIGHT_SHIFT] = 8,
                                                        ['+'] = 9,
                                                        ['-'] = 9,
                                                        ['*'] = 10,
                                                        ['/'] = 10,
                                                        ['%'] = 10};

    return levels[kind];
}
