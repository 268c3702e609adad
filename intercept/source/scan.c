#include "intercept/source/scan.h"

#include "base/util.h"
#include "intercept/source/options.h"
#include "intercept/source/resolve.h"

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
    site.computed = size && operand->symbol;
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

/* Notes each outermost NAME or NAME(...) on the line. */
static void scan_probes(struct scan *scan, const struct header *header,
                        const struct clean_text *text)
{
    const struct token *line = scan->line.items;
    size_t count = scan->line.count;

    for (size_t first = 0, last; first < count; first = last + 1) {
        last = first;
        if (!line[first].symbol)
            continue;
        bool is_test = symbol_is(line[first].symbol, "defined");
        if (first + 1 < count && line[first + 1].kind == '(')
            last += token_find_close(&line[first + 1], count - first - 1) + 1;
        else
            last += is_test;
        if (last < count && !is_test)
            add_site(scan,
                     (struct site){SITE_PROBE, header, clean_text_origin(text, line[first].text),
                                   clean_text_origin(text, line[last].text + line[last].size),
                                   .word = "if"},
                     &line[first], last + 1 - first);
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

    } else if (symbol_is(word, "if") || symbol_is(word, "elif")) {
        scan_probes(scan, header, text);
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

static bool leads_to_probe(struct pool *pool, const struct token *tokens, size_t count)
{
    pool_spend(pool, 1 + count / 8);
    for (size_t i = 0; i < count; i++)
        if (tokens[i].symbol && tokens[i].symbol->marks & NAME_PROBES)
            return true;
    return false;
}

static void resolve_probes(struct scan *scan)
{
    static const char *const probes[] = {"__has_include", "__has_include_next"};
    struct pool *pool = scan->set.pool;

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        struct symbol *name = pool_symbol(pool, probes[i], strlen(probes[i]));

        if (name)
            name->marks |= NAME_PROBES;
    }
    for (bool changed = true; changed && !pool->failure;) {
        changed = false;
        ARRAY_EACH (macro, &scan->macros)
            if (leads_to_probe(pool, (*macro)->body, (*macro)->size) &&
                !((*macro)->name->marks & NAME_PROBES)) {
                (*macro)->name->marks |= NAME_PROBES;
                changed = true;
            }
    }
    ARRAY_EACH (site, &scan->sites) {
        site->probes = site->kind == SITE_PROBE && !scan_has_failed(scan) &&
                       leads_to_probe(pool, site->operand, site->operand_size);
        if (site->probes)
            resolve_site(scan, site);
    }
}

bool scan_run(struct scan *scan, const char *options)
{
    size_t scanned = 0, resolved = 0;

    if (scan_has_failed(scan))
        return false;
    scan_options(scan, options);
    /* A new file may bring definitions that let a computed include name yet another. */
    while (scanned < scan->set.headers.count && pool_spend(scan->set.pool, scan->sites.count)) {
        while (scanned < scan->set.headers.count && !scan_has_failed(scan)) {
            scan_header(scan, scan->set.headers.items[scanned++]);
            for (; resolved < scan->sites.count && !scan_has_failed(scan); resolved++) {
                struct site *site = &scan->sites.items[resolved];

                if (site->kind <= SITE_FORCED && !site->computed)
                    resolve_site(scan, site);
            }
        }
        ARRAY_EACH (site, &scan->sites)
            if (site->kind == SITE_INCLUDE && site->computed && !scan_has_failed(scan))
                resolve_site(scan, site);
        if (scan_has_failed(scan))
            return false;
    }
    resolve_probes(scan);
    return !scan_has_failed(scan);
}

void scan_fini(struct scan *scan)
{
    header_set_fini(&scan->set);
    ARRAY_FINI(&scan->sites);
    ARRAY_FINI(&scan->macros);
    ARRAY_FINI(&scan->line);
}
