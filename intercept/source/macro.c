#include "intercept/source/macro.h"

#include "base/bytes.h"

/* Macro calls in the arguments of macro calls; this bounds the recursion. */
#define MAX_NESTING 100
#define MAX_PARAMETERS 1024

struct argument {
    token_list raw, expanded;
    bool is_expanded;
};

struct call {
    struct macro_scope *scope;
    const struct macro *macro;
    unsigned nesting;
    ARRAY(struct argument) arguments;
    token_list result;
};

static bool expand(struct macro_scope *scope, const struct token *tokens, size_t count,
                   token_list *out, unsigned nesting);

/* `at` is past the opening parenthesis. Gives the token after the closing one. */
static const struct token *parse_parameters(struct pool *pool, struct macro *macro,
                                            const struct token *at, const struct token *end)
{
    size_t most = 1;

    if (at < end && at->kind == ')')
        return at + 1;
    for (const struct token *token = at; token < end && token->kind != ')'; token++)
        most += token->kind == ',';
    if (most > MAX_PARAMETERS || !(macro->parameters = pool_allocate(pool, most * sizeof(void *))))
        return NULL;
    while (end - at >= 2) {
        struct symbol *name = at->symbol;

        if (name)
            at++;
        if (at->kind == TOKEN_ELLIPSIS) {
            macro->variadic = true;
            name = name ? name : pool_symbol(pool, "__VA_ARGS__", strlen("__VA_ARGS__"));
            at++;
        }
        if (!name || at == end)
            break;
        macro->parameters[macro->parameter_count++] = name;
        if (at->kind == ')')
            return at + 1;
        if (at++->kind != ',' || macro->variadic)
            break;
    }
    return NULL;
}

struct macro *macro_parse(struct pool *pool, const token_list *line)
{
    struct macro *macro;

    if (!line->count || !line->items->symbol || !(macro = pool_allocate(pool, sizeof(*macro))))
        return NULL;
    const struct token *at = line->items + 1, *end = line->items + line->count;
    macro->name = line->items->symbol;
    macro->takes_arguments = at < end && at->kind == '(' && !at->spaced;
    if (macro->takes_arguments && !(at = parse_parameters(pool, macro, at + 1, end)))
        return NULL;
    macro->size = end - at;
    macro->body = pool_copy(pool, at, macro->size * sizeof(*at));
    macro->uses = pool_allocate(pool, (macro->size + 1) * sizeof(*macro->uses));
    if (!pool_spend(pool, macro->size * macro->parameter_count / 16) ||
        (at < end && (at->kind == TOKEN_PASTE || end[-1].kind == TOKEN_PASTE)))
        return NULL;
    for (size_t i = 0; i < macro->size; i++)
        for (size_t p = 0; at[i].symbol && p < macro->parameter_count; p++)
            if (at[i].symbol == macro->parameters[p])
                macro->uses[i] = p + 1;
    return macro;
}

char *macro_spell(struct pool *pool, const struct token *tokens, size_t count, const char *quote)
{
    struct bytes text = {0};

    bytes_append(&text, quote, strlen(quote));
    for (size_t i = 0; i < count && pool_spend(pool, 1 + tokens[i].size / 8); i++) {
        const struct token *token = &tokens[i];
        bool escapes = *quote && (token->kind == TOKEN_STRING || token->kind == TOKEN_CHARACTER);

        bytes_append(&text, " ", i && token->spaced);
        for (const char *c = token->text; c < token->text + token->size; c++) {
            bytes_append(&text, "\\", escapes && (*c == '"' || *c == '\\'));
            bytes_append(&text, *c ? c : " ", 1); /* Clang takes a NUL for a space */
        }
    }
    bytes_append(&text, quote, strlen(quote));
    return pool_take_text(pool, &text);
}

/* What remains to be read: the replacements in progress, last token first, then the input. */
struct input {
    token_list pending;
    const struct token *at, *end;
};

/* The next token, left in place; NULL at the end. */
static const struct token *peek(struct input *input)
{
    for (; input->pending.count; input->pending.count--) {
        struct token *top = &input->pending.items[input->pending.count - 1];

        if (top->kind != TOKEN_MACRO_END)
            return top;
        top->symbol->expanding = false;
    }
    return input->at < input->end ? input->at : NULL;
}

static bool take(struct input *input, struct token *token)
{
    const struct token *next = peek(input);

    if (!next)
        return false;
    *token = *next;
    token->painted |= token->symbol && token->symbol->expanding;
    if (input->pending.count)
        input->pending.count--;
    else
        input->at++;
    return true;
}

/* Reads from the opening parenthesis to the closing one. */
static bool read_arguments(struct call *call, struct input *input)
{
    struct pool *pool = call->scope->pool;
    size_t depth = 0, wanted = call->macro->parameter_count;
    struct token token;

    while (pool_spend(pool, 1) && take(input, &token)) {
        bool in_rest = call->macro->variadic && call->arguments.count == wanted;

        depth += token.kind == '(';
        if (depth == 1 && (token.kind == '(' || (token.kind == ',' && !in_rest))) {
            POOL_PUSH(pool, &call->arguments, (struct argument){0});
        } else if (token.kind != ')' || --depth) {
            POOL_PUSH(pool, &call->arguments.items[call->arguments.count - 1].raw, token);
        } else {
            if (call->macro->variadic && call->arguments.count + 1 == wanted)
                POOL_PUSH(pool, &call->arguments, (struct argument){0});
            return call->arguments.count == wanted ||
                   (!wanted && call->arguments.count == 1 && !call->arguments.items->raw.count);
        }
    }
    return false;
}

static bool paste(struct pool *pool, struct token *left, const struct token *right)
{
    bool spaced = left->spaced;

    if (left->kind == TOKEN_PLACEHOLDER) {
        *left = *right;
    } else if (right->kind != TOKEN_PLACEHOLDER) {
        size_t size = (size_t)left->size + right->size;
        char *text = pool_spend(pool, size / 8) ? pool_allocate(pool, size) : NULL;

        if (!text)
            return false;
        memcpy(mempcpy(text, left->text, left->size), right->text, right->size);
        *left = lexer_next(&(struct lexer){pool, text, text + size});
        if (left->size != size)
            return false;
    }
    left->spaced = spaced;
    return true;
}

/* Adds to the result; the first token takes the spacing of `place`, or is pasted on. */
static bool add(struct call *call, const struct token *tokens, size_t count,
                const struct token *place, bool pasted)
{
    static const struct token placeholder = {.kind = TOKEN_PLACEHOLDER};
    struct pool *pool = call->scope->pool;
    token_list *result = &call->result;
    struct token first = count ? *tokens : placeholder;

    first.spaced = place->spaced;
    if (!pool_spend(pool, count + 1) ||
        !(pasted && result->count ? paste(pool, &result->items[result->count - 1], &first)
                                  : POOL_PUSH(pool, result, first)))
        return false;
    for (size_t i = 1; i < count; i++)
        POOL_PUSH(pool, result, tokens[i]);
    return !pool->failure;
}

static bool may_paste(const struct call *call, const struct token *token)
{
    return !token->symbol || !call->scope->may_paste || call->scope->may_paste(token->symbol);
}

/* The argument that a token of the body stands for, if it is a parameter. */
static struct argument *argument_at(const struct call *call, size_t i)
{
    size_t number = call->macro->uses[i];

    return number && call->arguments.items ? &call->arguments.items[number - 1] : NULL;
}

static bool add_argument(struct call *call, struct argument *argument, size_t i, bool pasted)
{
    const struct macro *macro = call->macro;
    const struct token *place = &macro->body[i];
    const token_list *raw = &argument->raw;
    bool pasted_to = i + 1 < macro->size && place[1].kind == TOKEN_PASTE;

    if (!pasted && !pasted_to) {
        if (!argument->is_expanded &&
            !expand(call->scope, raw->items, raw->count, &argument->expanded, call->nesting + 1))
            return false;
        argument->is_expanded = true;
        return add(call, argument->expanded.items, argument->expanded.count, place, false);
    }
    /* GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows. */
    if (pasted && place[-2].kind == ',' && macro->variadic &&
        macro->uses[i] == macro->parameter_count) {
        call->result.count -= !raw->count;
        pasted = false;
    }
    if (raw->count && ((pasted && !may_paste(call, raw->items)) ||
                       (pasted_to && !may_paste(call, &raw->items[raw->count - 1]))))
        return false;
    return add(call, raw->items, raw->count, place, pasted);
}

static bool substitute(struct call *call)
{
    const struct macro *macro = call->macro;
    bool fine = true;

    for (size_t i = 0; fine && i < macro->size; i++) {
        bool pasted = macro->body[i].kind == TOKEN_PASTE;
        const struct token *token = &macro->body[i += pasted];
        struct argument *argument = argument_at(call, i + (token->kind == '#'));

        if (argument && token->kind == '#') {
            const token_list *raw = &argument->raw;
            const char *text = macro_spell(call->scope->pool, raw->items, raw->count, "\"");
            struct token string = {
                .text = text, .size = text ? strlen(text) : 0, .kind = TOKEN_STRING};

            fine = text && add(call, &string, 1, token, pasted);
            i++;
        } else if (argument) {
            fine = add_argument(call, argument, i, pasted);
        } else {
            fine = token->kind != TOKEN_PASTE && add(call, token, 1, token, pasted);
        }
    }
    return fine;
}

/* Puts the replacement of the macro that `name` calls at the front of the input. */
static bool replace(struct call *call, const struct token *name, struct input *input)
{
    struct pool *pool = call->scope->pool;
    struct token end = {.kind = TOKEN_MACRO_END, .symbol = name->symbol};
    bool fine = (!call->macro->takes_arguments || read_arguments(call, input)) &&
                substitute(call) && POOL_PUSH(pool, &input->pending, end);

    name->symbol->expanding |= fine;
    for (size_t i = call->result.count; fine && i--;) {
        struct token token = call->result.items[i];

        token.spaced = i ? token.spaced : name->spaced;
        fine = token.kind == TOKEN_PLACEHOLDER || POOL_PUSH(pool, &input->pending, token);
    }
    ARRAY_EACH (argument, &call->arguments) {
        ARRAY_FINI(&argument->raw);
        ARRAY_FINI(&argument->expanded);
    }
    call->arguments.count = call->result.count = 0;
    return fine;
}

static bool expand(struct macro_scope *scope, const struct token *tokens, size_t count,
                   token_list *out, unsigned nesting)
{
    struct input input = {.at = tokens, .end = count ? tokens + count : tokens};
    struct call call = {.scope = scope, .nesting = nesting};
    bool fine = nesting <= MAX_NESTING;

    for (struct token token; fine && take(&input, &token);) {
        call.macro = token.symbol && !token.painted ? scope->find(scope, token.symbol) : NULL;
        if (call.macro && call.macro->takes_arguments) {
            const struct token *next = peek(&input);

            if (!next || next->kind != '(')
                call.macro = NULL;
            else if (next->after_directive)
                fine = false;
        }
        fine = fine && pool_spend(scope->pool, 1) &&
               (call.macro ? replace(&call, &token, &input) : POOL_PUSH(scope->pool, out, token));
    }
    for (; peek(&input) && input.pending.count; input.pending.count--)
        continue; /* peek ends the replacements that a failure left open */
    ARRAY_FINI(&input.pending);
    ARRAY_FINI(&call.arguments);
    ARRAY_FINI(&call.result);
    return fine;
}

bool macro_expand(struct macro_scope *scope, const struct token *tokens, size_t count,
                  token_list *out)
{
    return expand(scope, tokens, count, out, 0);
}
