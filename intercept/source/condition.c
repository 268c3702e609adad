#include "intercept/source/condition.h"

#include "intercept/source/key.h"
#include "intercept/source/words.h"

#define MAX_NESTING 100

/* A number, or with a `question` an unknown value under `number` logical negations. */
struct value {
    uint64_t question;
    int64_t number;
};

struct parser {
    const struct token *at, *end;
    unsigned nesting;
    bool failed;       /* it is malformed, or beyond this evaluator */
    bool has_unsigned; /* which changes the meaning of a negative number */
    bool has_negative;
};

static struct value parse_conditional(struct parser *parser);

/* A name that the program defines somewhere is taken for its own, unless it is spelt like a
 * driver's macro or like a built-in function, which some drivers make a macro. */
static bool is_open_to_driver(struct symbol *name)
{
    if (name->macro || name->marks & WORD_UNDEFINED ||
        (name->marks & WORD_DEFINED && !word_is(name, WORD_RESERVED) &&
         (*name->text < 'a' || *name->text > 'z')))
        return false;
    name->marks |= WORD_TESTED;
    return true;
}

struct condition condition_of_defined(struct symbol *name)
{
    if (!is_open_to_driver(name))
        return (struct condition){.holds = name->macro};
    if (symbol_is(name, "__OPENCL_VERSION__"))
        return (struct condition){.holds = true};
    return (struct condition){key_of_pair(1, (uintptr_t)name), true};
}

static bool accept(struct parser *parser, int kind)
{
    bool found = parser->at < parser->end && parser->at->kind == kind;

    parser->at += found;
    return found;
}

static struct value unknown(int operation, struct value left, struct value right)
{
    uint64_t question = key_of_pair(key_of_pair(operation, left.question), left.number);

    return (struct value){.question =
                              key_of_pair(key_of_pair(question, right.question), right.number)};
}

/* Keeping to 32 bits leaves no doubt about overflow. */
static struct value known(struct parser *parser, int64_t number)
{
    parser->failed |= number < INT32_MIN || number > INT32_MAX;
    parser->has_negative |= number < 0;
    return (struct value){.number = parser->failed ? 0 : number};
}

static struct value parse_number(struct parser *parser, const struct token *token)
{
    char text[32] = "", *suffix;

    parser->failed |= token->size >= sizeof(text);
    memcpy(text, token->text, parser->failed ? 0 : token->size);
    int64_t number = strtoll(text, &suffix, 0);
    parser->failed |= suffix[strspn(suffix, "uUlL")] != '\0';
    parser->has_unsigned |= strpbrk(suffix, "uU") != NULL;
    return known(parser, number);
}

static struct value parse_name(struct parser *parser, struct symbol *name)
{
    struct value value = {.question = key_of_pair(2, (uintptr_t)name)};

    /* These change from one place to the next, as does a `defined` that came out of a macro. */
    parser->failed |= symbol_is(name, "__LINE__") || symbol_is(name, "__COUNTER__") ||
                      symbol_is(name, "__INCLUDE_LEVEL__") || symbol_is(name, "defined") ||
                      symbol_is(name, "true");
    if (!is_open_to_driver(name))
        return known(parser, 0);
    /* __has_extension(...) and the like. */
    for (size_t depth = accept(parser, '('); depth && parser->at < parser->end; parser->at++) {
        depth += (parser->at->kind == '(') - (parser->at->kind == ')');
        value.question =
            key_of_pair(value.question, key_of_bytes(parser->at->text, parser->at->size));
    }
    return value;
}

static struct value parse_unary(struct parser *parser)
{
    struct value value = {0};

    parser->failed |= parser->at == parser->end || parser->nesting >= MAX_NESTING;
    if (parser->failed)
        return value;
    const struct token *token = parser->at++;
    parser->nesting++;
    if (token->kind == TOKEN_NUMBER) {
        value = parse_number(parser, token);
    } else if (token->kind == TOKEN_NAME) {
        value = parse_name(parser, token->symbol);
    } else if (token->kind == TOKEN_END) {
        value.question = condition_of_defined((struct symbol *)token->text).question;
    } else if (token->kind == '(') {
        value = parse_conditional(parser);
        parser->failed |= !accept(parser, ')');
    } else if (token->kind == '!') {
        value = parse_unary(parser);
        value.number = value.question ? value.number + 1 : !value.number;
    } else if (token->kind == '-' || token->kind == '~') {
        value = parse_unary(parser);
        value = value.question ? unknown(-token->kind, value, value)
                               : known(parser, -value.number - (token->kind == '~'));
    } else {
        parser->failed = true;
    }
    parser->nesting--;
    return value;
}

static int64_t compute(struct parser *parser, int operation, int64_t a, int64_t b)
{
    bool divides = b != 0, shifts = a >= 0 && b >= 0 && b < 32;
    const struct {
        int operation;
        bool is_defined;
        int64_t result;
    } results[] = {
        {TOKEN_OR, true, a || b},
        {TOKEN_AND, true, a && b},
        {'|', true, a | b},
        {'^', true, a ^ b},
        {'&', true, a & b},
        {TOKEN_EQUAL, true, a == b},
        {TOKEN_UNEQUAL, true, a != b},
        {'<', true, a < b},
        {'>', true, a > b},
        {TOKEN_AT_MOST, true, a <= b},
        {TOKEN_AT_LEAST, true, a >= b},
        {TOKEN_LEFT_SHIFT, shifts, shifts ? a << b : 0},
        {TOKEN_RIGHT_SHIFT, shifts, shifts ? a >> b : 0},
        {'+', true, a + b},
        {'-', true, a - b},
        {'*', true, a * b},
        {'/', divides, divides ? a / b : 0},
        {'%', divides, divides ? a % b : 0},
    };
    size_t i = 0;

    while (results[i].operation != operation)
        i++;
    parser->failed |= !results[i].is_defined;
    return results[i].result;
}

/* Whether this operand settles an && or an || by itself. */
static bool settles(int operation, struct value value)
{
    return !value.question && operation == (value.number ? TOKEN_OR : TOKEN_AND);
}

static struct value parse_binary(struct parser *parser, int above)
{
    struct value left = parse_unary(parser);

    while (!parser->failed && parser->at < parser->end &&
           token_precedence(parser->at->kind) > above) {
        int operation = parser->at++->kind;
        struct value right = parse_binary(parser, token_precedence(operation));

        if (settles(operation, left) || settles(operation, right))
            left = known(parser, operation == TOKEN_OR);
        else if (left.question || right.question)
            left = unknown(operation, left, right);
        else
            left = known(parser, compute(parser, operation, left.number, right.number));
    }
    return left;
}

static struct value parse_conditional(struct parser *parser)
{
    struct value value = parse_binary(parser, 0);

    if (parser->failed || !accept(parser, '?'))
        return value;
    parser->nesting++;
    struct value yes = parse_conditional(parser);
    parser->failed |= !accept(parser, ':');
    struct value no = parse_conditional(parser);
    parser->nesting--;
    /* An unknown arm may be unsigned, and make the other so. */
    parser->has_unsigned |= yes.question || no.question;
    if (value.question)
        return unknown('?', value, unknown(':', yes, no));
    return value.number ? yes : no;
}

/* Replaces each `defined` with a digit, or with a TOKEN_END whose text is the name's symbol.
 * Inside a macro's arguments compilers differ, so there it is left alone. */
static void replace_defined(struct pool *pool, const struct token *at, const struct token *end,
                            token_list *out)
{
    for (size_t call_depth = 0; at < end; at++) {
        struct token token = *at;
        ptrdiff_t wrapped = end - at > 3 && at[1].kind == '(' && at[3].kind == ')';

        if (call_depth) {
            call_depth += (at->kind == '(') - (at->kind == ')');
            call_depth *= call_depth > 1;
        } else if (at->symbol && at->symbol->macro) {
            call_depth = end - at > 1 && at[1].kind == '(';
        } else if (symbol_is(at->symbol, "defined") && end - at > 1 && at[1 + wrapped].symbol) {
            struct symbol *name = at[1 + wrapped].symbol;
            struct condition condition = condition_of_defined(name);

            token = (struct token){
                .text = condition.holds ? "1" : "0", .size = 1, .kind = TOKEN_NUMBER};
            if (condition.question)
                token = (struct token){.text = (const char *)name, .kind = TOKEN_END};
            at += 1 + 2 * wrapped;
        }
        POOL_PUSH(pool, out, token);
    }
}

struct condition condition_of_tokens(struct macro_scope *scope, const struct token *tokens,
                                     size_t count, uint64_t serial)
{
    struct condition condition = {key_of_pair(3, serial), true};
    token_list prepared = {0}, expanded = {0};

    replace_defined(scope->pool, tokens, tokens + count, &prepared);
    if (macro_expand(scope, prepared.items, prepared.count, &expanded) && expanded.count) {
        struct parser parser = {.at = expanded.items, .end = expanded.items + expanded.count};
        struct value value = parse_conditional(&parser);

        if (!parser.failed && parser.at == parser.end &&
            !(parser.has_unsigned && parser.has_negative))
            condition = (struct condition){value.question, value.question ? value.number % 2 == 0
                                                                          : value.number != 0};
    }
    ARRAY_FINI(&prepared);
    ARRAY_FINI(&expanded);
    return condition;
}
