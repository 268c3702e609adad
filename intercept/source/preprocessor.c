#include "intercept/source/preprocessor.h"

#include "base/util.h"
#include "intercept/source/choices.h"
#include "intercept/source/condition.h"
#include "intercept/source/names.h"
#include "intercept/source/options.h"
#include "intercept/source/unit.h"

#define MAX_DEPTH 400 /* a computed include takes two */
#define QUESTION_OF_QUOTES 2

struct conditional {
    bool active, settled; /* `settled`: no later branch can be taken */
    uint64_t merged;      /* the latest question that it merged on, or 0 */
    size_t bracket;       /* the one that was open there */
};

enum outcome {
    GOING,
    DOUBT,
    REFUSED_BY_DRIVER,
    MUST_FORK
};

struct preprocessor {
    struct macro_scope scope;
    struct pool *pool;
    const struct source_bundle *bundle;
    struct unit *units; /* the bundle's files, then its source */
    struct map forks;   /* the questions that cannot be merged on */
    choice_list choices;

    /* The present run. */
    enum outcome outcome;
    ARRAY(struct conditional) conditionals;
    ARRAY(struct symbol *) changed;
    token_list pending, expanded;
    struct unit *unit;
    unsigned depth;
    uint64_t serial;
    struct code code;
};

static void run_unit(struct preprocessor *self, struct unit *unit);

static void stop(struct preprocessor *self, enum outcome outcome)
{
    if (self->outcome == GOING)
        self->outcome = outcome;
}

static struct conditional *innermost(struct preprocessor *self)
{
    return &self->conditionals.items[self->conditionals.count - 1];
}

static bool is_merging(struct preprocessor *self)
{
    ARRAY_EACH (conditional, &self->conditionals)
        if (conditional->merged)
            return true;
    return false;
}

/* For something that cannot be done in a merged branch. */
static void forbid_merging(struct preprocessor *self)
{
    ARRAY_EACH (conditional, &self->conditionals)
        if (conditional->merged) {
            pool_check(self->pool, map_insert(&self->forks, conditional->merged));
            stop(self, MUST_FORK);
        }
}

/* Whether a _Pragma with no bearing on the analysis starts here. */
static bool is_idle_pragma(const struct token *at, const struct token *end)
{
    static const char *const words[] = {"_macro", "once", "weak", "extname", "attribute"};

    if (end - at < 4 || at[1].kind != '(' || at[2].kind != TOKEN_STRING || at[3].kind != ')')
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (memmem(at[2].text, at[2].size, words[i], strlen(words[i])))
            return false;
    return true;
}

/* Text waits until the macros change, since a macro's arguments may span conditionals. */
static bool flush_as(struct preprocessor *self, bool optional)
{
    token_list *out = &self->expanded;

    out->count = 0;
    bool fine = macro_expand(&self->scope, self->pending.items, self->pending.count, out);
    self->pending.count = 0;
    for (size_t i = 0; fine && i < out->count; i++) {
        const struct token *token = &out->items[i];

        if (token->symbol && *token->text == '_' && symbol_is(token->symbol, "_Pragma")) {
            fine = is_idle_pragma(token, out->items + out->count);
            i += 3;
        } else {
            fine = code_append(&self->code, token, optional);
        }
    }
    if (!fine) {
        forbid_merging(self);
        stop(self, DOUBT);
    }
    return fine;
}

static bool flush(struct preprocessor *self)
{
    return flush_as(self, is_merging(self));
}

static void check_merge(struct preprocessor *self, const struct conditional *conditional)
{
    if (flush(self) &&
        (!code_is_between_statements(&self->code) || self->code.open != conditional->bracket)) {
        pool_check(self->pool, map_insert(&self->forks, conditional->merged));
        stop(self, MUST_FORK);
    }
}

static void enter_branch(struct preprocessor *self, struct condition condition)
{
    struct conditional *conditional = innermost(self);

    if (condition.question && !map_find(&self->forks, condition.question)) {
        bool optional = is_merging(self);

        conditional->merged = condition.question;
        flush_as(self, optional);
        conditional->bracket = self->code.open;
        check_merge(self, conditional);
        conditional->active = true;
        return;
    }
    if (condition.question)
        condition.holds =
            condition.holds == choices_ask(&self->choices, self->pool, condition.question, 2);
    conditional->active = conditional->settled = condition.holds;
}

static struct condition evaluate(struct preprocessor *self, const struct piece *piece)
{
    if (piece->kind == PIECE_ELSE)
        return (struct condition){.holds = true};
    if (piece->kind == PIECE_IF || piece->kind == PIECE_ELIF)
        return condition_of_tokens(&self->scope, piece->tokens, piece->count, self->serial++);
    if (!piece->count || !piece->tokens->symbol) {
        stop(self, DOUBT);
        return (struct condition){0};
    }
    struct condition condition = condition_of_defined(piece->tokens->symbol);
    condition.holds ^= piece->kind == PIECE_IFNDEF;
    return condition;
}

static void run_if(struct preprocessor *self, const struct piece *piece)
{
    bool skipped = !innermost(self)->active;

    if (pool_spend(self->pool, self->conditionals.count / 8) &&
        POOL_PUSH(self->pool, &self->conditionals, (struct conditional){.settled = skipped}) &&
        !skipped)
        enter_branch(self, evaluate(self, piece));
}

static void run_else(struct preprocessor *self, const struct piece *piece)
{
    struct conditional *conditional = innermost(self);

    if (self->conditionals.count == 1) {
        stop(self, DOUBT);
        return;
    }
    if (conditional->merged)
        check_merge(self, conditional);
    conditional->active = false;
    if (piece->kind == PIECE_ENDIF)
        self->conditionals.count--;
    else if (!conditional->settled)
        enter_branch(self, evaluate(self, piece));
}

static void set_macro(struct preprocessor *self, struct symbol *name, struct macro *macro)
{
    forbid_merging(self);
    if (!name) {
        stop(self, DOUBT);
    } else if (flush(self) && POOL_PUSH(self->pool, &self->changed, name)) {
        name->macro = macro;
        name->marks |= WORD_UNDEFINED; /* which counts only while there is no macro */
    }
}

static void run_define(struct preprocessor *self, const struct piece *piece)
{
    set_macro(self, piece->macro ? piece->macro->name : NULL, piece->macro);
}

static void run_undef(struct preprocessor *self, const struct piece *piece)
{
    set_macro(self, piece->count ? piece->tokens->symbol : NULL, NULL);
}

static void include(struct preprocessor *self, const char *name, size_t name_size)
{
    size_t size;
    const struct source_file *file = source_bundle_find(self->bundle, name, &size);

    if (file && size == name_size && self->depth < MAX_DEPTH)
        run_unit(self, &self->units[file - self->bundle->files.items]);
    else
        stop(self, DOUBT);
}

static void run_include(struct preprocessor *self, const struct piece *piece)
{
    if (piece->count && piece->tokens->kind == TOKEN_STRING)
        include(self, piece->tokens->text + 1, piece->tokens->size - 2);
    else
        stop(self, DOUBT);
}

static void run_pragma(struct preprocessor *self, const struct piece *piece)
{
    for (size_t i = 0; i < piece->count; i++)
        if (word_is(piece->tokens[i].symbol, WORD_UNSAFE_ATTRIBUTE))
            stop(self, DOUBT);
    if (piece->count && symbol_is(piece->tokens->symbol, "once")) {
        forbid_merging(self);
        self->unit->once = true;
    }
}

static void run_error(struct preprocessor *self, const struct piece *piece)
{
    (void)piece;
    if (!is_merging(self))
        stop(self, REFUSED_BY_DRIVER);
}

static void run_doubtful(struct preprocessor *self, const struct piece *piece)
{
    (void)piece;
    stop(self, DOUBT);
}

static void run_text(struct preprocessor *self, const struct piece *piece)
{
    token_list *pending = &self->pending;

    if (pool_spend(self->pool, piece->count / 4) &&
        pool_check(self->pool, ARRAY_RESERVE(pending, piece->count))) {
        memcpy(pending->items + pending->count, piece->tokens, piece->count * sizeof(struct token));
        pending->items[pending->count].after_directive = true;
        pending->count += piece->count;
    }
}

static void (*const runners[])(struct preprocessor *self, const struct piece *piece) = {
    [PIECE_TEXT] = run_text,        [PIECE_DEFINE] = run_define,   [PIECE_UNDEF] = run_undef,
    [PIECE_INCLUDE] = run_include,  [PIECE_PRAGMA] = run_pragma,   [PIECE_ERROR] = run_error,
    [PIECE_UNKNOWN] = run_doubtful, [PIECE_IF] = run_if,           [PIECE_IFDEF] = run_if,
    [PIECE_IFNDEF] = run_if,        [PIECE_ELIF] = run_else,       [PIECE_ELSE] = run_else,
    [PIECE_ENDIF] = run_else,       [PIECE_UNSAFE] = run_doubtful,
};

static void run_unit(struct preprocessor *self, struct unit *unit)
{
    struct unit *outer = self->unit;
    size_t conditional_count = self->conditionals.count;

    if (unit->once)
        return;
    self->unit = unit;
    self->depth++;
    for (size_t i = 0; i < unit->count && self->outcome == GOING && pool_spend(self->pool, 1); i++)
        if (innermost(self)->active || unit->pieces[i].kind >= PIECE_IF)
            runners[unit->pieces[i].kind](self, &unit->pieces[i]);
    if (self->conditionals.count != conditional_count)
        stop(self, DOUBT);
    self->depth--;
    self->unit = outer;
}

/* C++ has references, and the others may define or include something unseen. */
static bool is_idle_option(const char *option)
{
    static const char *const starts[] = {"-x", "-X", "-Wp,", "--", "@"};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(option, starts[i], strlen(starts[i])))
            return false;
    return !strstr(option, "++");
}

static void run_options(struct preprocessor *self, enum option_kind first, enum option_kind last)
{
    struct pool *pool = self->pool;
    const char *at = bytes_text(&self->bundle->options);

    for (struct build_option option; pool_spend(pool, 16) && option_next(pool, &at, &option);) {
        const char *value = option.unquoted;

        pool_spend(pool, (option.end - option.begin) / 4);
        if (option.kind < first || option.kind > last)
            continue;
        if (strcmp(value, option.verbatim) != 0 &&
            choices_ask(&self->choices, pool, QUESTION_OF_QUOTES, 2))
            value = option.verbatim;
        if (option.kind == OPTION_INCLUDE) {
            include(self, value, strlen(value));
        } else if (option.kind == OPTION_DEFINE) {
            run_define(self, &(struct piece){.macro = option_macro(pool, value)});
        } else if (option.kind == OPTION_UNDEFINE) {
            set_macro(self, pool_symbol(pool, value, strlen(value)), NULL);
        } else if (option.kind == OPTION_MACROS || !is_idle_option(value)) {
            stop(self, DOUBT);
        }
    }
}

static void run(struct preprocessor *self)
{
    static const char *const foreign[] = {"__cplusplus", "__CUDACC__", "__CUDA_ARCH__"};
    size_t file_count = self->bundle->files.count;

    ARRAY_EACH (name, &self->changed) {
        (*name)->macro = NULL;
        (*name)->marks &= ~WORD_UNDEFINED;
    }
    for (size_t i = 0; i <= file_count; i++)
        self->units[i].once = false;
    self->outcome = GOING;
    self->changed.count = self->conditionals.count = self->pending.count = self->serial = 0;
    if (!pool_spend(self->pool, file_count) || !code_restart(&self->code) ||
        !POOL_PUSH(self->pool, &self->conditionals, (struct conditional){.active = true}))
        return;
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        set_macro(self, pool_symbol(self->pool, foreign[i], strlen(foreign[i])), NULL);
    run_options(self, OPTION_MACROS, OPTION_OTHER);
    run_options(self, OPTION_INCLUDE, OPTION_INCLUDE);
    run_unit(self, &self->units[file_count]);
    if (self->outcome == GOING)
        flush(self);
}

static const struct macro *find_macro(struct macro_scope *scope, struct symbol *name)
{
    (void)scope;
    return name->macro;
}

/* The driver may have replaced its own macro first, and so form a name that is not seen here. */
static bool may_paste(struct symbol *name)
{
    bool is_suffix = name->text[0] == '_' && name->text[1] != '_';

    return name->macro || !word_is(name, is_suffix ? WORD_TESTED : WORD_TESTED | WORD_RESERVED);
}

bool preprocess_bundle(struct pool *pool, const struct source_bundle *bundle,
                       void (*visit)(struct code *code, void *context), void *context)
{
    size_t file_count = bundle->files.count;
    struct preprocessor self = {.scope = {pool, find_macro, may_paste},
                                .pool = pool,
                                .bundle = bundle,
                                .units =
                                    pool_allocate(pool, (file_count + 1) * sizeof(struct unit)),
                                .code.pool = pool};
    bool visited = false;

    for (size_t i = 0; i <= file_count && !pool->failure; i++)
        unit_init(&self.units[i], pool,
                  i < file_count ? &bundle->files.items[i].text : &bundle->source);
    while (!pool->failure) {
        run(&self);
        if (self.outcome == GOING && !pool->failure) {
            visit(&self.code, context);
            visited = true;
        }
        if (self.outcome == MUST_FORK)
            self.choices.count = 0;
        else if (self.outcome == DOUBT || !choices_advance(&self.choices))
            break;
    }
    map_fini(&self.forks);
    ARRAY_FINI(&self.choices);
    ARRAY_FINI(&self.conditionals);
    ARRAY_FINI(&self.changed);
    ARRAY_FINI(&self.pending);
    ARRAY_FINI(&self.expanded);
    code_fini(&self.code);
    return visited && self.outcome != DOUBT && !pool->failure;
}
