/* Each mention of a followed name grows outwards, one operator at a time, until its value is
 * plainly used up or reaches a construct that is not known to be harmless. Order and scope are
 * ignored: a name is followed throughout its function, whatever it holds at the time. */
#include "intercept/source/uses.h"

#include "intercept/source/key.h"

struct variable {
    const struct function *function;
    struct symbol *name;
};

struct search {
    const struct code *code;
    const struct function *function; /* the one being read */
    ARRAY(struct variable) variables;
    struct map seen;
};

/* The tokens from `first` to `last`, which lead to the buffer. */
struct use {
    size_t first, last;
    int64_t levels;   /* the subscripts that it takes to reach a part of the buffer; 0 for one */
    bool is_variable; /* assigning to it changes the pointer, not the buffer */
};

enum verdict {
    GROWN,
    READS,
    MAY_WRITE,
    UNDECIDED
};

static bool follow(struct search *search, const struct function *function, struct symbol *name)
{
    struct pool *pool = search->code->pool;
    struct map_entry *seen =
        map_insert(&search->seen, key_of_pair((uintptr_t)function, (uintptr_t)name));

    return name && pool_check(pool, seen) &&
           (seen->number++ ||
            POOL_PUSH(pool, &search->variables, (struct variable){function, name}));
}

static enum verdict reads_if(bool condition)
{
    return condition ? READS : MAY_WRITE;
}

static enum verdict grow(struct use *use, size_t first, size_t last, int64_t levels)
{
    *use = (struct use){first, last, levels > 0 ? levels : 0, false};
    return GROWN;
}

/* Whether it closes the parentheses of an if, a for, a while or a switch. */
static bool ends_header(const struct code *code, size_t at)
{
    return code_kind(code, at) == ')' &&
           code_word_is(code, code_partner(code, at) - 1, WORD_CONTROL);
}

/* Whether a whole expression may start after it. */
static bool is_fresh_start(const struct code *code, size_t at)
{
    return code_is_any(code, at, ";{}(,") || code_word_is(code, at, WORD_STATEMENT) ||
           ends_header(code, at);
}

static bool is_pointer_type(const struct code *code, size_t at)
{
    return code_word_is(code, at, WORD_POINTER_TYPE) && !code_word_is(code, at, WORD_TYPE);
}

/* In rising order of certainty. */
enum cast {
    NO_CAST,
    POSSIBLE_CAST,
    CAST,
    POINTER_CAST
};

static enum cast cast_ending_at(const struct code *code, size_t close)
{
    size_t open = code_partner(code, close);
    bool points = false, is_plain = true;

    if (code_kind(code, close) != ')' || !code_is_name(code, open + 1) ||
        code_is_name(code, open - 1) || ends_header(code, close))
        return NO_CAST;
    for (size_t at = open + 1; at < close; at = code_partner(code, at) + 1) {
        int kind = code_kind(code, at);

        if (kind == '[' ? code_is_name(code, at - 1)
                        : kind != TOKEN_NAME && !code_is_any(code, at, "*({"))
            return NO_CAST;
        points |= kind == '*' || is_pointer_type(code, at);
        is_plain &= kind == '*' || kind == TOKEN_NAME;
    }
    if (!is_plain)
        return POSSIBLE_CAST;
    return points ? POINTER_CAST : code_word_is(code, close - 1, WORD_TYPE) ? CAST : POSSIBLE_CAST;
}

static bool ends_operand(const struct code *code, size_t at)
{
    return code_is_name(code, at) || code_kind(code, at) == TOKEN_NUMBER ||
           code_kind(code, at) == ']' ||
           (code_kind(code, at) == ')' && cast_ending_at(code, at) == NO_CAST &&
            !ends_header(code, at));
}

/* These say which tokens a walk along one level of brackets passes over. */

static bool is_in_sum(const struct code *code, size_t at)
{
    int kind = code_kind(code, at);

    return code_is_name(code, at) || code_word_is(code, at, WORD_SIZEOF) || kind == TOKEN_NUMBER ||
           kind == TOKEN_CHARACTER || kind == TOKEN_ARROW || kind == TOKEN_STEP ||
           (code_is_any(code, at, "+-*/%.~!()[]{}") && !ends_header(code, at));
}

static bool is_in_assignment(const struct code *code, size_t at)
{
    return !code_is_any(code, at, ",;");
}

static bool is_in_conditional(const struct code *code, size_t at)
{
    return !code_is_any(code, at, ",;=") && code_kind(code, at) != TOKEN_UPDATE &&
           !code_word_is(code, at, WORD_STATEMENT) && !ends_header(code, at);
}

static bool is_in_statement(const struct code *code, size_t at)
{
    return code_kind(code, at) != ';' && !code_word_is(code, at, WORD_RETURN);
}

static bool is_in_declaration(const struct code *code, size_t at)
{
    return !code_is_any(code, at, ";}");
}

/* The furthest token that a walk from `at` reaches, to the left (-1) or the right (1). */
static size_t walk(const struct code *code, size_t at, int direction,
                   bool (*passes)(const struct code *code, size_t at))
{
    while (!code_is_any(code, at + direction, direction < 0 ? "([{" : ")]}") &&
           passes(code, at + direction) && pool_spend(code->pool, 1))
        at = code_partner(code, at + direction);
    return at;
}

/* Whether the name is being declared. In no expression do two names stand side by side, nor is a
 * product assigned to. */
static bool is_declared_at(const struct code *code, size_t name)
{
    size_t at = name;

    for (; code_is_name(code, at - 1) || code_kind(code, at - 1) == '*'; at--)
        if (code_is_name(code, at - 1) &&
            (code_is_name(code, at) || code_kind(code, name + 1) == '='))
            return true;
        else if (!pool_spend(code->pool, 1))
            return false;
    if (code_kind(code, at - 1) != ',')
        return false;
    at = walk(code, at, -1, is_in_declaration);
    return code_is_name(code, at) && code_is_name(code, at + 1);
}

/* An integer could hold the pointer too, and do with it what a pointer cannot. */
static bool is_declared_pointer(const struct code *code, size_t name)
{
    size_t at = name - 1;

    while (code_is_name(code, at) && !is_pointer_type(code, at) && pool_spend(code->pool, 1))
        at--;
    return code_kind(code, at) == '*' || code_is_name(code, at) || code_kind(code, name + 1) == '[';
}

static enum verdict apply_postfix(const struct code *code, struct use *use)
{
    size_t next = use->last + 1;
    struct map_entry *rank;

    switch (code_kind(code, next)) {
    case '[':
        return grow(use, use->first, code_partner(code, next), use->levels - 1);
    case '.':
    case TOKEN_ARROW:
        if (code_kind(code, next + 1) != TOKEN_NAME)
            return MAY_WRITE;
        rank = map_find(&code->member_ranks, (uintptr_t)code->tokens.items[next + 1].symbol);
        return grow(use, use->first, next + 1, rank ? rank->number : 0);
    case TOKEN_STEP:
        return use->is_variable ? grow(use, use->first, next, 1) : MAY_WRITE;
    case '(':
        return MAY_WRITE;
    default:
        return UNDECIDED;
    }
}

static enum verdict apply_parentheses(const struct code *code, struct use *use)
{
    size_t open = use->first - 1;

    if (code_kind(code, open) != '(' || code_partner(code, open) != use->last + 1 ||
        code_is_name(code, open - 1) || code_word_is(code, open - 1, WORD_CONTROL))
        return UNDECIDED;
    /* After other brackets, they may be those of a call. */
    if (use->levels && code_is_any(code, open - 1, ")]") && cast_ending_at(code, open - 1) < CAST &&
        !ends_header(code, open - 1))
        return MAY_WRITE;
    use->first--;
    use->last++;
    return GROWN;
}

static enum verdict apply_prefix(const struct code *code, struct use *use)
{
    size_t before = use->first - 1;
    int kind = code_kind(code, before), next = code_kind(code, use->last + 1);

    if (kind == TOKEN_STEP)
        return use->is_variable ? grow(use, before, use->last, 1) : MAY_WRITE;
    if (kind == '&' && !ends_operand(code, before - 1))
        return use->levels ? MAY_WRITE : grow(use, before, use->last, 1);
    if (!use->levels)
        return reads_if(next != '=' && next != TOKEN_UPDATE);
    if (kind == '*')
        return grow(use, before, use->last, use->levels - 1);
    if (kind == '!' || code_word_is(code, before, WORD_SIZEOF))
        return READS;
    if (kind == ')' && !ends_header(code, before))
        return cast_ending_at(code, before) == POINTER_CAST
                   ? grow(use, code_partner(code, before), use->last, 1)
                   : MAY_WRITE;
    return UNDECIDED;
}

static enum verdict apply_operator(const struct code *code, struct use *use)
{
    int next = code_kind(code, use->last + 1);
    int left = token_precedence(code_kind(code, use->first - 1)), right = token_precedence(next);
    int tightest = left > right ? left : right;

    if (next == '=')
        return reads_if(use->is_variable);
    if (next == TOKEN_UPDATE)
        return use->is_variable
                   ? grow(use, use->first, walk(code, use->last, 1, is_in_assignment), 1)
                   : MAY_WRITE;
    if (tightest == token_precedence('+'))
        return grow(use, walk(code, use->first, -1, is_in_sum), walk(code, use->last, 1, is_in_sum),
                    use->levels);
    if (tightest)
        return reads_if(tightest <= token_precedence(TOKEN_AND) ||
                        tightest == token_precedence(TOKEN_EQUAL) ||
                        tightest == token_precedence('<'));
    if (next == '?')
        return READS;
    if (code_is_any(code, use->first - 1, "?:"))
        return grow(use, walk(code, use->first, -1, is_in_conditional),
                    walk(code, use->last, 1, is_in_assignment), use->levels);
    return UNDECIDED;
}

static enum verdict assign(struct search *search, struct use *use)
{
    const struct code *code = search->code;
    size_t target = use->first - 2;

    if (!code_is_name(code, target) || code_word_is(code, target, WORD_UNTRACKED) ||
        !follow(search, search->function, code->tokens.items[target].symbol))
        return MAY_WRITE;
    if (is_declared_at(code, target))
        return READS;
    return is_fresh_start(code, target - 1) || code_is_any(code, target - 1, "=?:")
               ? grow(use, target, use->last, 1)
               : MAY_WRITE;
}

static bool follow_parameter(struct search *search, const struct function *function, size_t place)
{
    size_t at = function->parameters;
    struct symbol *name = NULL;

    for (size_t i = 0; i <= place; i++) {
        if (code_kind(search->code, at++) == ')' || !pool_spend(search->code->pool, 1))
            return false;
        name = code_read_parameter(search->code, &at);
    }
    return follow(search, function, name);
}

static enum verdict pass(struct search *search, const struct use *use, size_t open)
{
    const struct code *code = search->code;
    struct symbol *callee = code->tokens.items[open - 1].symbol;
    struct map_entry *last = map_find(&code->last_function, (uintptr_t)callee);
    size_t place = 0;
    bool is_certain = false;

    for (size_t at = open + 1; at < use->first && pool_spend(code->pool, 1);
         at = code_partner(code, at) + 1)
        place += code_kind(code, at) == ',';
    for (size_t number = last ? last->number : 0; number;) {
        const struct function *function = &code->functions.items[number - 1];

        if (!follow_parameter(search, function, place))
            return MAY_WRITE;
        is_certain |= !code->tokens.items[function->body].optional && !code->overloads;
        number = function->namesake;
    }
    /* The call may also reach a function that is linked in, or a built-in one. */
    if (is_certain || word_is(callee, WORD_DECLARED))
        return reads_if(is_certain);
    return reads_if((last && !word_is(callee, WORD_MAY_WRITE)) ||
                    (place < 2 && word_is(callee, place ? WORD_READS_SECOND : WORD_READS_FIRST)));
}

/* For a pointer that no operator is waiting for. */
static enum verdict hand_over(struct search *search, struct use *use)
{
    const struct code *code = search->code;
    size_t open = code->tokens.items[use->first].parent;

    if (code_kind(code, use->first - 1) == '=')
        return assign(search, use);
    if (!is_fresh_start(code, use->first - 1) || !code_is_any(code, use->last + 1, ",;)"))
        return MAY_WRITE;
    if (code_kind(code, open) == '(')
        return code_is_name(code, open - 1) ? pass(search, use, open)
                                            : reads_if(code_word_is(code, open - 1, WORD_CONTROL));
    /* A statement's value is dropped; an initializer has no semicolon. */
    return reads_if(
        code_kind(code, walk(code, use->last, 1, is_in_statement) + 1) == ';' &&
        !code_word_is(code, walk(code, use->first, -1, is_in_statement) - 1, WORD_RETURN));
}

static bool mention_only_reads(struct search *search, size_t at)
{
    static enum verdict (*const steps[])(const struct code *code, struct use *use) = {
        apply_postfix, apply_parentheses, apply_prefix, apply_operator, NULL};
    const struct code *code = search->code;
    struct use use = {at, at, 1, true};
    enum verdict verdict = GROWN;

    if (code_kind(code, at - 1) == '.' || code_kind(code, at - 1) == TOKEN_ARROW)
        return true;
    if (at < search->function->body || is_declared_at(code, at))
        return is_declared_pointer(code, at);
    while (verdict == GROWN && pool_spend(code->pool, 1)) {
        verdict = UNDECIDED;
        for (size_t i = 0; verdict == UNDECIDED; i++)
            verdict = steps[i] ? steps[i](code, &use) : hand_over(search, &use);
    }
    return verdict == READS;
}

bool uses_only_read(const struct code *code, const struct function *function, struct symbol *name)
{
    struct search search = {.code = code};
    bool reads = follow(&search, function, name);

    for (size_t i = 0; reads && i < search.variables.count; i++) {
        struct variable variable = search.variables.items[i];
        size_t begin = variable.function->parameters,
               end = code_partner(code, variable.function->body);

        search.function = variable.function;
        reads = pool_spend(code->pool, (end - begin) / 32);
        for (size_t at = begin; reads && at < end; at++)
            reads =
                code->tokens.items[at].symbol != variable.name || mention_only_reads(&search, at);
    }
    ARRAY_FINI(&search.variables);
    map_fini(&search.seen);
    return reads && !code->pool->failure;
}
