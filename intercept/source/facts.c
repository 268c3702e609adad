#include "intercept/source/facts.h"

#include "intercept/source/key.h"
#include "intercept/source/preprocessor.h"
#include "intercept/source/uses.h"

/* A tenth of a second or so, which is less than any driver takes over that much source. */
#define MAX_STEPS 8000000

struct source_facts {
    struct map writes;  /* by kernel and argument: whether some run may store through it */
    bool doubtful;      /* some of the code is not understood, and has no part in `writes` */
    struct map kernels; /* in how many runs each is certainly defined by code that is understood */
    int64_t runs;
    bool uses_atomics, prints, renames_samplers;
};

static uint64_t key_of(const char *kernel, const char *argument)
{
    return key_of_pair(key_of_bytes(kernel, strlen(kernel)),
                       key_of_bytes(argument, strlen(argument)));
}

static void study_kernel(struct source_facts *facts, const struct code *code,
                         const struct function *kernel)
{
    const struct code_token *tokens = code->tokens.items;
    const char *kernel_name = tokens[kernel->parameters - 1].symbol->text;
    struct map_entry *defined = map_insert(&facts->kernels, key_of(kernel_name, ""));

    if (pool_check(code->pool, defined) && !tokens[kernel->body].optional &&
        defined->number == facts->runs)
        defined->number++;
    for (size_t at = kernel->parameters; at++ < code_partner(code, kernel->parameters);) {
        size_t begin = at;
        struct symbol *name = code_read_parameter(code, &at);

        /* Of a parameter that is not understood, any word may be the name. */
        for (size_t i = begin; i < at; i++) {
            struct symbol *word = tokens[i].symbol;

            if (!word || (name && word != name))
                continue;
            struct map_entry *entry = map_insert(&facts->writes, key_of(kernel_name, word->text));
            if (pool_check(code->pool, entry) && !entry->number)
                entry->number = !name || !uses_only_read(code, kernel, name);
        }
    }
}

/* A typedef may have its words in any order, and typeof can take a sampler's type anywhere. */
static bool renames_samplers(const struct code *code)
{
    bool in_typedef = false, in_sampler = false, has_sampler = false, has_typeof = false;

    ARRAY_EACH (token, &code->tokens) {
        if (token->kind == ';' || token->kind == '{')
            in_typedef = in_sampler = false;
        in_typedef |= word_is(token->symbol, WORD_TYPEDEF);
        in_sampler |= symbol_is(token->symbol, "sampler_t");
        has_sampler |= in_sampler;
        has_typeof |= word_is(token->symbol, WORD_UNSAFE) && strstr(token->symbol->text, "typeof");
        if ((in_typedef && in_sampler) || (has_typeof && has_sampler))
            return true;
    }
    return false;
}

static void study(struct code *code, void *context)
{
    struct source_facts *facts = context;

    ARRAY_EACH (token, &code->tokens) {
        facts->uses_atomics |= word_is(token->symbol, WORD_ATOMIC);
        facts->prints |= word_is(token->symbol, WORD_PRINTS);
    }
    facts->renames_samplers |= renames_samplers(code);
    facts->doubtful = facts->doubtful || !code_finish(code);
    ARRAY_EACH (function, &code->functions)
        if (function->is_kernel && !facts->doubtful)
            study_kernel(facts, code, function);
    facts->runs++;
}

static void forget_kernels(struct source_facts *facts)
{
    map_fini(&facts->writes);
    map_fini(&facts->kernels);
}

struct source_facts *source_facts_create(const struct source_bundle *bundle)
{
    struct source_facts *facts = calloc(1, sizeof(*facts));
    struct pool pool = {.work = MAX_STEPS};

    if (facts && !preprocess_bundle(&pool, bundle, study, facts))
        facts->doubtful = facts->uses_atomics = facts->prints = facts->renames_samplers = true;
    if (facts && facts->doubtful)
        forget_kernels(facts);
    pool_fini(&pool);
    if (pool.failure != POOL_NO_MEMORY)
        return facts;
    source_facts_destroy(facts);
    return NULL;
}

bool source_facts_add(struct source_facts **sum, const struct source_facts *part)
{
    static const struct source_facts unknown = {
        .doubtful = true, .uses_atomics = true, .prints = true, .renames_samplers = true};
    struct source_facts *facts = *sum = *sum ?: calloc(1, sizeof(*facts));

    if (!facts)
        return false;
    part = part ?: &unknown;
    facts->doubtful |= part->doubtful;
    facts->uses_atomics |= part->uses_atomics;
    facts->prints |= part->prints;
    facts->renames_samplers |= part->renames_samplers;
    for (size_t i = 0; i < part->writes.capacity; i++) {
        const struct map_entry *from = &part->writes.entries[i];
        struct map_entry *to = map_insert(&facts->writes, from->key);

        if (to)
            to->number |= from->number;
        else if (from->key)
            return false;
    }
    /* A sum has no runs, so each kernel that it lists is defined in all of them. */
    for (size_t i = 0; i < part->kernels.capacity; i++) {
        const struct map_entry *from = &part->kernels.entries[i];

        if (from->key && from->number == part->runs && !map_insert(&facts->kernels, from->key))
            return false;
    }
    return true;
}

void source_facts_destroy(struct source_facts *facts)
{
    if (facts)
        forget_kernels(facts);
    free(facts);
}

bool source_facts_only_reads(const struct source_facts *facts, const char *kernel,
                             const char *argument, const char *type_name, bool is_const)
{
    const struct map_entry *entry = map_find(&facts->writes, key_of(kernel, argument));

    /* Neither proves anything, since a cast overrides both. */
    (void)type_name;
    (void)is_const;
    /* Code that is not understood may hold the kernel, unless other code certainly does. */
    return entry && !entry->number &&
           (!facts->doubtful || map_find(&facts->kernels, key_of(kernel, "")));
}

bool source_facts_may_use_atomics(const struct source_facts *facts)
{
    return facts->uses_atomics;
}

bool source_facts_may_rename_samplers(const struct source_facts *facts)
{
    return facts->renames_samplers;
}

bool source_facts_may_print(const struct source_facts *facts)
{
    return facts->prints;
}
