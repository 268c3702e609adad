#include "intercept/source/code.h"

#include "base/util.h"

bool code_restart(struct code *code)
{
    code->tokens.count = code->functions.count = code->open = 0;
    map_fini(&code->last_function);
    return code_append(code, &(struct token){.kind = ';'}, false);
}

void code_fini(struct code *code)
{
    ARRAY_FINI(&code->tokens);
    ARRAY_FINI(&code->functions);
    map_fini(&code->last_function);
    map_fini(&code->member_ranks);
}

bool code_append(struct code *code, const struct token *token, bool optional)
{
    size_t at = code->tokens.count;
    struct code_token added = {token->symbol, at, code->open, token->kind, optional};

    if (token->kind == TOKEN_STRAY || token->kind == '#' || token->kind == TOKEN_PASTE)
        return false;
    if (token->kind == '(' || token->kind == '[' || token->kind == '{') {
        code->open = at;
    } else if (token->kind == ')' || token->kind == ']' || token->kind == '}') {
        struct code_token *opener = &code->tokens.items[code->open];

        if (opener->kind != (token->kind == ')' ? '(' : token->kind == ']' ? '[' : '{'))
            return false;
        opener->partner = at;
        added.partner = code->open;
        added.parent = code->open = opener->parent;
    }
    return POOL_PUSH(code->pool, &code->tokens, added);
}

/* The last token at or before `at` that is not part of an attribute. */
static size_t before_attributes(const struct code *code, size_t at)
{
    while (code_kind(code, at) == ')' &&
           code_word_is(code, code_partner(code, at) - 1, WORD_ATTRIBUTE))
        at = code_partner(code, at) - 2;
    return at;
}

bool code_is_between_statements(const struct code *code)
{
    size_t last = code->tokens.count - 1;

    if (code_kind(code, last) != '}')
        return code_is_any(code, last, ";{");
    /* A block, unlike a structure or a compound literal, is the end of what it belongs to. */
    size_t before = before_attributes(code, code_partner(code, last) - 1);
    if (code_kind(code, before) != ')')
        return code_is_any(code, before, ";{}") ||
               symbol_is(code->tokens.items[before].symbol, "else");
    before = code_partner(code, before) - 1;
    return code_is_name(code, before) || code_word_is(code, before, WORD_CONTROL);
}

static void untrack(const struct code *code, size_t begin, size_t end)
{
    for (size_t at = begin; at < end && pool_spend(code->pool, 1); at++)
        if (code->tokens.items[at].symbol)
            code->tokens.items[at].symbol->marks |= WORD_UNTRACKED;
}

struct symbol *code_read_parameter(const struct code *code, size_t *at)
{
    size_t begin = *at;
    struct symbol *name = NULL;
    bool plain = true;

    for (; !code_is_any(code, *at, ",)"); *at = code_partner(code, *at) + 1) {
        if (code_word_is(code, *at, WORD_ATTRIBUTE) && code_kind(code, *at + 1) == '(')
            ++*at;
        else if (code_kind(code, *at) == TOKEN_NAME)
            name = code->tokens.items[*at].symbol;
        else if (code_kind(code, *at) == '[')
            plain &= code_is_any(code, code_partner(code, *at) + 1, ",)");
        else
            plain &= code_kind(code, *at) == '*';
    }
    pool_spend(code->pool, (*at - begin) / 4);
    if (!plain)
        untrack(code, begin, *at);
    return plain ? name : NULL;
}

static bool opens_record(const struct code *code, size_t brace)
{
    size_t at = before_attributes(code, brace - 1);

    if (code_kind(code, at) == TOKEN_NAME && !code_word_is(code, at, WORD_RECORD))
        at = before_attributes(code, at - 1);
    return code_word_is(code, at, WORD_RECORD);
}

/* Naming a member that is an array yields a pointer, not a value. */
static bool note_members(struct code *code, size_t brace)
{
    for (size_t at = brace; at < code_partner(code, brace) && pool_spend(code->pool, 1); at++) {
        int64_t rank = 0;

        if (code_kind(code, at + 1) != '[' || code_kind(code, at) == ']')
            continue;
        if (code_kind(code, at) != TOKEN_NAME)
            return false;
        for (size_t next = at + 1; code_kind(code, next) == '['; rank++)
            next = code_partner(code, next) + 1;
        struct map_entry *entry =
            map_insert(&code->member_ranks, (uintptr_t)code->tokens.items[at].symbol);
        if (pool_check(code->pool, entry))
            entry->number = MAX(entry->number, rank);
    }
    return true;
}

/* A brace at file scope must be understood, or a kernel might go unseen. */
static bool note_function(struct code *code, size_t brace)
{
    size_t close = before_attributes(code, brace - 1), open = code_partner(code, close);
    struct function function = {.parameters = open, .body = brace};

    if (code_kind(code, close) != ')')
        return code_kind(code, close) == '=';
    if (!code_is_name(code, open - 1))
        return code_kind(code, open - 1) == '=';
    for (size_t at = open - 1; !code_is_any(code, at, ";}"); at = code_partner(code, at) - 1)
        function.is_kernel |= code_word_is(code, at, WORD_KERNEL);
    for (size_t at = open; at++ < close;)
        code_read_parameter(code, &at);

    struct map_entry *last =
        map_insert(&code->last_function, (uintptr_t)code->tokens.items[open - 1].symbol);
    if (!pool_check(code->pool, last))
        return false;
    function.namesake = last->number;
    last->number = (int64_t)code->functions.count + 1;
    return POOL_PUSH(code->pool, &code->functions, function);
}

static bool ends_like_declarator(const struct code *code, size_t at)
{
    while (code_kind(code, at) == ')' && pool_spend(code->pool, 1))
        at--;
    return code_kind(code, at) != ']' && code_kind(code, at - 1) != '.' &&
           code_kind(code, at - 1) != TOKEN_ARROW;
}

static bool note_parenthesis(struct code *code, size_t open)
{
    size_t close = code_partner(code, open), first = open;
    bool at_file_scope = !code->tokens.items[open].parent;

    /* A statement expression, or the type of a block. */
    if (code_is_any(code, open + 1, "{^"))
        return false;
    while (code_kind(code, first) == '(' && pool_spend(code->pool, 1))
        first++;
    if (code_word_is(code, open - 1, WORD_ATTRIBUTE)) {
        for (size_t at = open; at < close && pool_spend(code->pool, 1); at++) {
            code->overloads |= code_word_is(code, at, WORD_OVERLOADABLE);
            if (code_word_is(code, at, WORD_UNSAFE_ATTRIBUTE))
                return false;
        }
        return true;
    }
    /* A declarator in parentheses. */
    bool points = code_kind(code, first) == '*' || code_word_is(code, first, WORD_ATTRIBUTE);
    if (at_file_scope
            ? points || code_kind(code, first + 1) == ')'
            : points && code_kind(code, close + 1) == '[' && ends_like_declarator(code, close))
        untrack(code, open, close);
    if (at_file_scope && code_is_name(code, open - 1)) {
        size_t next = close + 1;

        while (code_word_is(code, next, WORD_ATTRIBUTE) && code_kind(code, next + 1) == '(')
            next = code_partner(code, next + 1) + 1;
        if (code_kind(code, next) != '{')
            code->tokens.items[open - 1].symbol->marks |= WORD_DECLARED;
    }
    return true;
}

/* Whether a comma in a conditional's middle operand, or none at all, upsets the reading of it. */
static bool is_odd_conditional(const struct code *code, size_t at)
{
    if (code_kind(code, at + 1) == ':')
        return true;
    for (size_t depth = 1; depth && pool_spend(code->pool, 1);) {
        at = code_partner(code, at) + 1;
        if (code_is_any(code, at, ",;)]}"))
            return true;
        depth += (code_kind(code, at) == '?') - (code_kind(code, at) == ':');
    }
    return false;
}

/* False for an array type, with which any element or member might yield a pointer. */
static bool note_typedef(const struct code *code, size_t at)
{
    bool at_file_scope = !code->tokens.items[at].parent, points = false;

    for (; !code_is_any(code, at, ";}") && pool_spend(code->pool, 1); at++) {
        const struct code_token *token = &code->tokens.items[at];

        if (token->kind == '[')
            return false;
        points = token->kind == '*' || (points && token->kind == TOKEN_NAME);
        if (token->kind == '{')
            at = token->partner;
        else if (at_file_scope && token->symbol && !token->parent &&
                 code_is_any(code, at + 1, ",;"))
            token->symbol->marks |= points ? WORD_POINTER_TYPE : WORD_TYPE;
    }
    return true;
}

static bool note_token(struct code *code, size_t at)
{
    bool at_file_scope = !code->tokens.items[at].parent;

    switch (code_kind(code, at)) {
    case '{':
        return opens_record(code, at) ? note_members(code, at)
                                      : !at_file_scope || note_function(code, at);
    case '(':
        return note_parenthesis(code, at);
    case '[':
        return code_kind(code, at + 1) != '['; /* an attribute of C23 */
    case '^':
        return code_is_name(code, at - 1) || /* else it starts a block */
               code_is_any(code, at - 1, ")]") || code_kind(code, at - 1) == TOKEN_NUMBER ||
               code_kind(code, at - 1) == TOKEN_CHARACTER || code_kind(code, at - 1) == TOKEN_STEP;
    case '?':
        return !is_odd_conditional(code, at);
    case TOKEN_NAME:
        untrack(code, at, at + at_file_scope);
        return !code_word_is(code, at, at_file_scope ? WORD_UNSAFE : WORD_UNSAFE | WORD_EXTERN) &&
               (!code_word_is(code, at, WORD_TYPEDEF) || note_typedef(code, at));
    default:
        return true;
    }
}

bool code_finish(struct code *code)
{
    if (code->open || !code_append(code, &(struct token){.kind = ';'}, false))
        return false;
    for (size_t at = 1; at < code->tokens.count - 1; at++)
        if (!note_token(code, at))
            return false;
    return !code->pool->failure;
}
