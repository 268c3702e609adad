#include "intercept/source/scan.h"

#include "base/util.h"
#include "intercept/source/options.h"

static struct definition *add_definition(struct scan *scan, const struct macro *macro, size_t tag)
{
    struct pool *pool = scan->set.pool;
    struct definition *definition = macro ? pool_allocate(pool, sizeof(*definition)) : NULL;

    if (!definition || !POOL_PUSH(pool, &scan->macros, macro))
        return NULL;
    *definition = (struct definition){macro->name->data, macro, tag};
    macro->name->data = definition;
    return definition;
}

static void add_site(struct scan *scan, struct site site, const struct token *operand, size_t size)
{
    site.operand = pool_copy(scan->set.pool, operand, size * sizeof(*operand));
    site.operand_size = size;
    site.computed = size && operand->kind != TOKEN_STRING && operand->kind != '<';
    POOL_PUSH(scan->set.pool, &scan->sites, site);
}

static void scan_options(struct scan *scan, const char *options)
{
    struct pool *pool = scan->set.pool;
    const char *at = options;

    for (struct build_option option; option_next(pool, &at, &option);) {
        if (option.kind == OPTION_DEFINE) {
            struct macro *macro = option_macro(pool, option.unquoted);

            /* The last -D of a name is the one that counts. */
            if (macro)
                macro->name->data = NULL;
            add_definition(scan, macro, 0);
            if (strcmp(option.unquoted, option.verbatim) != 0)
                add_definition(scan, option_macro(pool, option.verbatim), 0);
        } else if (option.kind == OPTION_INCLUDE || option.kind == OPTION_MACROS) {
            const char *name = pool_printf(pool, "\"%s\"", option.unquoted);
            struct site site = {SITE_FORCED, scan->set.headers.items[0], option.begin - options,
                                option.end - options, .word = option.flag};

            if (name)
                add_site(scan, site,
                         &(struct token){.text = name, .size = strlen(name), .kind = TOKEN_STRING},
                         1);
        }
    }
}

/* Notes each NAME(...) on the line that may be a probe. A macro's parameters are not known yet,
 * so in a definition only a literal name counts. */
static void scan_probes(struct scan *scan, const struct header *header,
                        const struct clean_text *text, bool in_definition)
{
    const struct token *line = scan->line.items;

    for (size_t i = in_definition; i + 3 < scan->line.count; i++) {
        size_t close = i + 2;

        if (!line[i].symbol || line[i + 1].kind != '(' || symbol_is(line[i].symbol, "defined") ||
            (in_definition && line[close].kind != TOKEN_STRING && line[close].kind != '<'))
            continue;
        for (size_t depth = 1; close < scan->line.count && pool_spend(scan->set.pool, 1); close++)
            if (!(depth += (line[close].kind == '(') - (line[close].kind == ')')))
                break;
        if (close == scan->line.count || scan->set.pool->failure)
            return;
        add_site(scan,
                 (struct site){SITE_PROBE, header, clean_text_origin(text, line[i].text),
                               clean_text_origin(text, line[close].text) + 1,
                               .name = line[i].symbol},
                 &line[i + 2], close - i - 2);
    }
}

static void scan_pragma(struct scan *scan, struct site site)
{
    const struct token *line = scan->line.items;

    if (scan->line.count && symbol_is(line->symbol, "once")) {
        site.kind = SITE_ONCE;
    } else if (scan->line.count >= 4 && line[2].kind == TOKEN_STRING &&
               (symbol_is(line->symbol, "push_macro") || symbol_is(line->symbol, "pop_macro"))) {
        site.kind = SITE_SAVE;
        site.word = line->symbol->text;
        site.name = pool_symbol(scan->set.pool, line[2].text + 1, line[2].size - 2);
    } else {
        return;
    }
    add_site(scan, site, NULL, 0);
}

static void scan_directive(struct scan *scan, const struct header *header,
                           const struct clean_text *text, const char *start, struct lexer *lexer)
{
    struct lexer before = *lexer;
    const struct symbol *word = lexer_next(lexer).symbol;
    bool includes =
        symbol_is(word, "include") || symbol_is(word, "include_next") || symbol_is(word, "import");
    struct token literal = {0};

    if (!word) {
        *lexer = before;
        lexer_skip_line(lexer);
        return;
    }
    before = *lexer;
    if (includes)
        literal = lexer_next_header(lexer);
    if (literal.kind != TOKEN_STRING)
        *lexer = before;
    if (!lexer_read_line(lexer, &scan->line))
        return;

    struct site site = {SITE_INCLUDE, header, clean_text_origin(text, start),
                        clean_text_origin(text, lexer->at), .word = word->text};
    if (literal.kind == TOKEN_STRING) {
        add_site(scan, site, &literal, 1);
    } else if (includes) {
        add_site(scan, site, scan->line.items, scan->line.count);
    } else if (symbol_is(word, "define")) {
        site.kind = SITE_DEFINE;
        site.tag = scan->macros.count + 1;
        if (!add_definition(scan, macro_parse(scan->set.pool, &scan->line), site.tag))
            return;
        site.name = scan->line.items->symbol;
        add_site(scan, site, NULL, 0);
        scan_probes(scan, header, text, true);
    } else if (symbol_is(word, "if") || symbol_is(word, "elif")) {
        scan_probes(scan, header, text, false);
    } else if (symbol_is(word, "pragma")) {
        scan_pragma(scan, site);
    }
}

static void scan_header(struct scan *scan, const struct header *header)
{
    struct clean_text text;

    if (!clean_text_init(&text, scan->set.pool, header->data, header->size))
        return;
    struct lexer lexer = lexer_start(scan->set.pool, &text);
    for (const char *start; !scan->set.pool->failure && (start = lexer_find_directive(&lexer));)
        scan_directive(scan, header, &text, start, &lexer);
}

/* The definition that the present run gives a name. The last answer is none. */
static const struct definition *chosen(struct scan *scan, const struct symbol *name)
{
    const struct definition *definition;
    size_t count = 0;

    for (definition = name->data; definition; definition = definition->next)
        count++;
    pool_spend(scan->set.pool, count / 8);
    count = choices_ask(&scan->choices, scan->set.pool, (uintptr_t)name, count + 1);
    for (definition = name->data; definition && count; definition = definition->next)
        count--;
    return definition;
}

static const struct macro *find_macro(struct macro_scope *scope, struct symbol *name)
{
    struct scan *scan = CONTAINER_OF(scope, struct scan, scope);
    bool is_new = true;

    if (!name->data)
        return NULL;
    ARRAY_EACH (asked, &scan->asked)
        is_new &= *asked != name;
    if (is_new)
        POOL_PUSH(scope->pool, &scan->asked, name);
    const struct definition *definition = chosen(scan, name);
    return definition ? definition->macro : NULL;
}

/* An expression for #if that holds when the macros are as the present run has them. */
static const char *describe_run(struct scan *scan)
{
    struct pool *pool = scan->set.pool;
    struct bytes text = {0};

    bytes_printf(&text, "1");
    ARRAY_EACH (asked, &scan->asked) {
        struct symbol *name = *asked;
        const struct definition *definition = chosen(scan, name), *latest = name->data;

        bytes_printf(&text, " && %sdefined(%s)", definition ? "" : "!", name->text);
        if (!definition || !latest->tag)
            continue;
        name->marks |= NAME_SELECTS;
        if (definition->tag)
            bytes_printf(&text, " && " TAG_PREFIX "%s == %zu", name->text, definition->tag);
        else
            bytes_printf(&text, " && !defined(" TAG_PREFIX "%s)", name->text);
    }
    pool_check(pool, !text.failed);
    const char *copy =
        pool_spend(pool, text.size / 8) ? pool_copy(pool, text.data, text.size) : NULL;
    bytes_fini(&text);
    return copy;
}

/* Whether a worker might find a file of its own under this name. */
static bool leaves_bundle(const char *name)
{
    return (*name == '/' && strcmp(name, "/dev/null") != 0) || strstr(name, "../");
}

static void add_target(struct scan *scan, struct site *site, const struct token *tokens,
                       size_t count)
{
    struct pool *pool = scan->set.pool;
    struct header_name name = {.next = site->kind == SITE_PROBE
                                           ? site->name->marks & NAME_PROBES_NEXT
                                           : !strcmp(site->word, "include_next")};
    struct target target = {0};

    if (count && tokens->kind == TOKEN_STRING && tokens->size >= 2) {
        name.text = pool_copy(pool, tokens->text + 1, tokens->size - 2);
        pool_spend(pool, tokens->size / 8);
    } else if (count > 2 && tokens->kind == '<' && tokens[count - 1].kind == '>') {
        name.text = macro_spell(pool, tokens + 1, count - 2, "");
    }
    if (!name.text)
        return;
    name.angled = *tokens->text == '<';
    target.name = name.text;
    if (site->kind == SITE_PROBE)
        target.exists = header_set_has(&scan->set, site->header, name);
    else
        target.exists = (target.header = header_set_load(&scan->set, site->header, name));
    if (!target.exists && !leaves_bundle(name.text))
        return;
    target.condition = site->computed ? describe_run(scan) : NULL;
    target.next = site->targets;
    site->targets = pool_copy(pool, &target, sizeof(target));
}

static bool has_failed(const struct scan *scan)
{
    return scan->set.refused || scan->set.pool->failure;
}

static void resolve(struct scan *scan, struct site *site)
{
    site->targets = NULL;
    if (!site->computed) {
        add_target(scan, site, site->operand, site->operand_size);
        return;
    }
    do {
        scan->asked.count = scan->line.count = 0;
        if (macro_expand(&scan->scope, site->operand, site->operand_size, &scan->line))
            add_target(scan, site, scan->line.items, scan->line.count);
    } while (!has_failed(scan) && choices_advance(&scan->choices));
}

/* Marks the macros that pass their argument to __has_include, however indirectly. */
static void mark_probes(struct scan *scan)
{
    static const char *const probes[] = {"__has_include", "__has_include_next"};
    struct pool *pool = scan->set.pool;

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        struct symbol *name = pool_symbol(pool, probes[i], strlen(probes[i]));

        if (name)
            name->marks |= NAME_PROBES | (i ? NAME_PROBES_NEXT : 0);
    }
    for (bool changed = true; changed && pool_spend(pool, scan->macros.count);) {
        changed = false;
        ARRAY_EACH (each, &scan->macros) {
            const struct macro *macro = *each;

            for (size_t i = 0; i < macro->size && !(macro->name->marks & NAME_PROBES); i++) {
                const struct symbol *name = macro->body[i].symbol;

                if (name && name->marks & NAME_PROBES &&
                    (macro->size == 1 || (i + 2 < macro->size && macro->uses[i + 2]))) {
                    macro->name->marks |= name->marks & (NAME_PROBES | NAME_PROBES_NEXT);
                    changed = true;
                }
            }
        }
    }
}

bool scan_run(struct scan *scan, const char *options)
{
    size_t scanned = 0, resolved = 0;

    scan->scope = (struct macro_scope){.pool = scan->set.pool, .find = find_macro};
    if (has_failed(scan))
        return false;
    scan_options(scan, options);
    /* A new file may bring definitions that let a computed include name yet another. */
    while (scanned < scan->set.headers.count && pool_spend(scan->set.pool, scan->sites.count)) {
        while (scanned < scan->set.headers.count && !has_failed(scan)) {
            scan_header(scan, scan->set.headers.items[scanned++]);
            for (; resolved < scan->sites.count && !has_failed(scan); resolved++) {
                struct site *site = &scan->sites.items[resolved];

                if (site->kind <= SITE_FORCED && !site->computed)
                    resolve(scan, site);
            }
        }
        ARRAY_EACH (site, &scan->sites)
            if (site->kind == SITE_INCLUDE && site->computed && !has_failed(scan))
                resolve(scan, site);
        if (has_failed(scan))
            return false;
    }
    mark_probes(scan);
    ARRAY_EACH (site, &scan->sites)
        if (site->kind == SITE_PROBE && site->name->marks & NAME_PROBES && !has_failed(scan))
            resolve(scan, site);
    return !has_failed(scan);
}

void scan_fini(struct scan *scan)
{
    header_set_fini(&scan->set);
    ARRAY_FINI(&scan->sites);
    ARRAY_FINI(&scan->macros);
    ARRAY_FINI(&scan->choices);
    ARRAY_FINI(&scan->asked);
    ARRAY_FINI(&scan->line);
}
