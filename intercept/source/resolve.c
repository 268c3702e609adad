#include "intercept/source/resolve.h"

#include "base/util.h"
#include "intercept/source/choices.h"

/* PoCL and NVIDIA's driver search the working directory before the -I folders. */
#define WORKING_FOLDER_FIRST "(defined(POCL_DEVICE_ADDRESS_BITS) || defined(__NV_CL_C_VERSION))"

/* Each run expands the site under one choice of definitions. */
struct resolver {
    struct macro_scope scope;
    struct header_set *set;
    struct site *site;
    choice_list choices;
    ARRAY(struct symbol *) asked; /* the names that this run has looked up */
};

/* The last answer is no definition. */
static const struct definition *chosen(struct resolver *self, const struct symbol *name)
{
    const struct definition *definition;
    size_t count = 0;

    for (definition = name->data; definition; definition = definition->next)
        count++;
    pool_spend(self->scope.pool, count / 8);
    count = choices_ask(&self->choices, self->scope.pool, (uintptr_t)name, count + 1);
    for (definition = name->data; definition && count; definition = definition->next)
        count--;
    return definition;
}

static const struct macro *find_macro(struct macro_scope *scope, struct symbol *name)
{
    struct resolver *self = CONTAINER_OF(scope, struct resolver, scope);
    bool is_new = true;

    if (!name->data)
        return NULL;
    ARRAY_EACH (asked, &self->asked)
        is_new &= *asked != name;
    if (is_new)
        POOL_PUSH(scope->pool, &self->asked, name);
    const struct definition *definition = chosen(self, name);
    return definition ? definition->macro : NULL;
}

/* An expression for #if that holds when `also` does and the macros are as this run has them. */
static const char *describe_run(struct resolver *self, const char *also)
{
    struct bytes text = {0};

    if (!self->asked.count)
        return also;
    bytes_printf(&text, "%s", also ? also : "1");
    ARRAY_EACH (asked, &self->asked) {
        struct symbol *name = *asked;
        const struct definition *definition = chosen(self, name), *latest = name->data;

        bytes_printf(&text, " && %sdefined(%s)", definition ? "" : "!", name->text);
        if (!definition || !latest->tag)
            continue;
        name->marks |= NAME_SELECTS;
        if (definition->tag)
            bytes_printf(&text, " && " TAG_PREFIX "%s == %zu", name->text, definition->tag);
        else
            bytes_printf(&text, " && !defined(" TAG_PREFIX "%s)", name->text);
    }
    return pool_take_text(self->scope.pool, &text);
}

static void add_target(struct resolver *self, struct target target, const char *also)
{
    target.condition = describe_run(self, also);
    target.next = self->site->targets;
    self->site->targets = pool_copy(self->scope.pool, &target, sizeof(target));
}

/* Whether a worker might find a file of its own under this name. */
static bool leaves_bundle(const char *name)
{
    return (*name == '/' && strcmp(name, "/dev/null") != 0) || strstr(name, "../");
}

/* Its text is NULL if the tokens are no file name. */
static struct header_name read_name(struct pool *pool, const struct token *tokens, size_t count)
{
    struct header_name name = {.angled = count && *tokens->text == '<'};

    if (count && tokens->kind == TOKEN_STRING && pool_spend(pool, tokens->size / 8))
        name.text = pool_copy(pool, tokens->text + 1, tokens->size - 2);
    else if (count > 2 && tokens->kind == '<' && tokens[count - 1].kind == '>')
        name.text = macro_spell(pool, tokens + 1, count - 2, "");
    return name;
}

static void resolve_include(struct resolver *self, const struct token *tokens, size_t count)
{
    struct header_name name = read_name(self->scope.pool, tokens, count);

    if (!name.text)
        return;
    name.next = !strcmp(self->site->word, "include_next");
    const struct header *header = header_set_load(self->set, self->site->header, name);
    const struct header *other = header;
    if (self->set->order_mattered) {
        name.working_folder_last = true;
        other = header_set_load(self->set, self->site->header, name);
    }
    if (other != header)
        add_target(self, (struct target){.text = name.text, .header = other, .exists = other},
                   "!" WORKING_FOLDER_FIRST);
    if (header || leaves_bundle(name.text))
        add_target(self, (struct target){.text = name.text, .header = header, .exists = header},
                   other != header ? WORKING_FOLDER_FIRST : NULL);
}

/* Answers each __has_include that is not the driver's to answer. */
static void resolve_probe(struct resolver *self, const struct token *tokens, size_t count)
{
    struct pool *pool = self->scope.pool;
    struct target target = {0};
    token_list answered = {0};

    for (size_t i = 0; i < count; i++) {
        struct token token = tokens[i];
        bool next = symbol_is(token.symbol, "__has_include_next");

        if ((next || symbol_is(token.symbol, "__has_include")) && i + 1 < count &&
            tokens[i + 1].kind == '(' && pool_spend(pool, count / 8)) {
            size_t close = i + 1 + token_find_close(&tokens[i + 1], count - i - 1);
            struct header_name name =
                read_name(pool, &tokens[i + 2], close < count ? close - i - 2 : 0);

            name.next = next;
            bool exists = name.text && header_set_has(self->set, self->site->header, name);
            if (exists || (name.text && leaves_bundle(name.text))) {
                token = (struct token){.text = exists ? "1" : "0", .size = 1, .spaced = true};
                target.exists |= exists;
                target.text = "";
                i = close;
            }
        }
        POOL_PUSH(pool, &answered, token);
    }
    if (target.text && (target.text = macro_spell(pool, answered.items, answered.count, "")))
        add_target(self, target, NULL);
    ARRAY_FINI(&answered);
}

void resolve_site(struct scan *scan, struct site *site)
{
    struct resolver self = {
        .scope = {.pool = scan->set.pool, .find = find_macro}, .set = &scan->set, .site = site};
    void (*resolve)(struct resolver *, const struct token *, size_t) =
        site->probes ? resolve_probe : resolve_include;
    /* The words between < and > are not macros when they are written in place. */
    bool is_literal = !site->computed || (site->operand_size > 2 && site->operand[2].kind == '<' &&
                                          !site->operand->symbol->data);

    site->targets = NULL;
    do {
        self.asked.count = scan->line.count = 0;
        if (is_literal)
            resolve(&self, site->operand, site->operand_size);
        else if (macro_expand(&self.scope, site->operand, site->operand_size, &scan->line))
            resolve(&self, scan->line.items, scan->line.count);
    } while (!scan_has_failed(scan) && choices_advance(&self.choices));
    ARRAY_FINI(&self.choices);
    ARRAY_FINI(&self.asked);
}
