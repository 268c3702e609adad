/* Every file gets a name of its own in one flat folder, and every include is rewritten to that
 * name, so that no search is left to the driver. A line that needs more than a line in its place
 * includes a small file that holds the rest, which keeps all line numbers as they were. */
#include "intercept/source/bundle.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/util.h"
#include "intercept/source/names.h"
#include "intercept/source/options.h"
#include "intercept/source/resolve.h"

#define MAX_MILLION_STEPS 10

struct writer {
    struct source_bundle *bundle;
    struct scan *scan;
    struct pool *pool;
};

/* Files are numbered from 1, the headers first. Gives 0 when out of memory. */
static size_t add_file(struct writer *writer, struct bytes *text)
{
    if (pool_check(writer->pool, !text->failed) &&
        POOL_PUSH(writer->pool, &writer->bundle->files, (struct source_file){.text = *text}))
        return writer->bundle->files.count;
    bytes_fini(text);
    return 0;
}

/* Makes diagnostics and __FILE__ speak of the user's file. */
static void write_origin(struct bytes *out, const struct header *header, size_t line)
{
    bytes_printf(out, "#line %zu \"", line);
    for (const char *c = header->path ? header->path : "<source>"; *c; c++)
        if ((unsigned char)*c < ' ' || strchr("\"\\?", *c))
            bytes_printf(out, "\\%03o", (unsigned char)*c);
        else
            bytes_append(out, c, 1);
    bytes_printf(out, "\"\n");
}

static void write_original(struct bytes *out, const struct site *site)
{
    bytes_append(out, site->header->data + site->begin, site->end - site->begin);
}

static void write_use(struct bytes *out, const struct site *site, const struct target *target)
{
    const char *word = strcmp(site->word, "import") ? "include" : "import";

    if (site->probes)
        bytes_printf(out, "(%s)", target->text);
    else if (target->header)
        bytes_printf(out, "#%s \"" FILE_NAME "\"", word, target->header->number);
    else if (strchr(target->text, '"'))
        bytes_printf(out, "#%s <" ABSENT "%s>", word, target->text);
    else
        bytes_printf(out, "#%s \"" ABSENT "%s\"", word, target->text);
}

/* Lets the driver pick among a computed name's targets, and failing that compute it itself. Two
 * readings of one -D share a condition, so the files that exist come first. */
static void write_selection(struct bytes *out, const struct site *site, size_t line)
{
    bool is_probe = site->kind == SITE_PROBE;

    bytes_printf(out, is_probe ? "(" : "#if 0\n");
    for (int exists = 1; exists >= 0; exists--)
        for (const struct target *target = site->targets; target; target = target->next) {
            if (target->exists != exists)
                continue;
            bytes_printf(out, is_probe ? "%s ? " : "#elif %s\n", target->condition);
            if (!is_probe)
                write_origin(out, site->header, line);
            write_use(out, site, target);
            bytes_printf(out, is_probe ? " : " : "\n");
        }
    if (!is_probe) {
        bytes_printf(out, "#else\n");
        write_origin(out, site->header, line);
    }
    write_original(out, site);
    bytes_printf(out, is_probe ? ")" : "\n\n#endif\n");
}

/* Replaces a directive with the include of a file that does its work. */
static void write_detour(struct writer *writer, struct bytes *out, const struct site *site,
                         size_t line)
{
    struct bytes text = {0};

    write_origin(&text, site->header, line);
    if (site->kind == SITE_INCLUDE) {
        write_selection(&text, site, line);
    } else {
        const char *name = site->name->text;

        write_original(&text, site);
        if (site->kind == SITE_SAVE)
            bytes_printf(&text, "\n\n#pragma %s(\"" TAG_PREFIX "%s\")\n", site->word, name);
        else
            bytes_printf(&text, "\n\n#undef " TAG_PREFIX "%s\n#define " TAG_PREFIX "%s %zu\n", name,
                         name, site->tag);
    }
    bytes_printf(out, "#include \"" FILE_NAME "\"", add_file(writer, &text));
}

static bool needs_rewriting(const struct site *site)
{
    if (site->kind == SITE_DEFINE || site->kind == SITE_SAVE)
        return site->name->marks & NAME_SELECTS;
    if (site->kind == SITE_ONCE)
        return site->header->first_twin;
    return site->kind != SITE_FORCED && site->targets;
}

static void write_site(struct writer *writer, struct bytes *out, const struct site *site,
                       size_t line)
{
    size_t start = out->size;

    if (site->kind == SITE_ONCE)
        bytes_printf(out, "#define CLSPAN_ONCE_%zu", site->header->first_twin->number);
    else if (site->targets && !site->targets->condition)
        write_use(out, site, site->targets);
    else if (site->kind == SITE_PROBE)
        write_selection(out, site, line);
    else
        write_detour(writer, out, site, line);
    /* Splices make up for the lines that the original spanned. */
    size_t wanted = text_count_lines(site->header->data + site->begin, site->end - site->begin);
    for (size_t count = text_count_lines(bytes_text(out) + start, out->size - start);
         count < wanted; count++)
        bytes_printf(out, " \\\n ");
}

/* Takes the header's sites from `*next` on, and leaves that at the next header's. */
static struct bytes write_header(struct writer *writer, const struct header *header, size_t *next)
{
    size_t done = header->path ? text_mark_size(header->data, header->size) : 0;
    size_t counted = 0, line = 1;
    struct bytes out = {0};

    if (header->first_twin) {
        write_origin(&out, header, 1);
        bytes_printf(&out, "#ifndef CLSPAN_ONCE_%zu\n", header->first_twin->number);
    }
    if (header->path)
        write_origin(&out, header, 1);
    for (; *next < writer->scan->sites.count; ++*next) {
        const struct site *site = &writer->scan->sites.items[*next];

        if (site->header != header)
            break;
        if (!needs_rewriting(site))
            continue;
        line += text_count_lines(header->data + counted, site->begin - counted);
        counted = site->begin;
        bytes_append(&out, header->data + done, site->begin - done);
        write_site(writer, &out, site, line);
        done = site->end;
    }
    bytes_append(&out, header->data + done, header->size - done);
    if (header->first_twin)
        bytes_printf(&out, "\n\n#endif\n");
    pool_check(writer->pool, !out.failed);
    return out;
}

static void name_files(struct writer *writer)
{
    struct source_bundle *bundle = writer->bundle;
    uint64_t hash = HASH_START;

    ARRAY_EACH (file, &bundle->files)
        hash = hash_bytes(hash, file->text.data, file->text.size + 1);
    if (bundle->files.count)
        (void)snprintf(bundle->folder, sizeof(bundle->folder), BUNDLE_PREFIX "%016" PRIx64, hash);
    for (size_t i = 0; i < bundle->files.count; i++) {
        struct bytes path = {0};

        bytes_printf(&path, "%s/" FILE_NAME, bundle->folder, i + 1);
        pool_check(writer->pool, !path.failed);
        bundle->files.items[i].path = path.data;
    }
}

/* The user's folders mean nothing on a worker, or something else. */
static void write_options(struct writer *writer, const char *options)
{
    struct source_bundle *bundle = writer->bundle;
    struct bytes *out = &bundle->options;
    const struct site *forced = writer->scan->sites.items;
    const char *at = options, *done = options;

    if (*bundle->folder)
        bytes_printf(out, "-I %s ", bundle->folder);
    for (struct build_option option; option_next(writer->pool, &at, &option);) {
        const struct target *target = NULL;

        if (option.kind == OPTION_INCLUDE || option.kind == OPTION_MACROS)
            target = forced++->targets;
        if (option.kind > OPTION_LAST_FOLDER && !target)
            continue;
        bytes_append(out, done, option.begin - done);
        done = option.end;
        if (target && target->header)
            bytes_printf(out, "%s %s/" FILE_NAME, option.flag, bundle->folder,
                         target->header->number);
        else if (target)
            bytes_printf(out, "%s " ABSENT "%s", option.flag, option.verbatim);
    }
    bytes_append(out, done, strlen(done));
}

static void write_bundle(struct writer *writer, const char *options)
{
    struct source_bundle *bundle = writer->bundle;
    const struct header_set *set = &writer->scan->set;
    size_t next = 0;

    for (size_t i = 1; i < set->headers.count; i++)
        if (!add_file(writer, &(struct bytes){0}))
            return;
    bundle->source = write_header(writer, set->headers.items[0], &next);
    for (size_t i = 1; i < set->headers.count; i++) {
        struct bytes text = write_header(writer, set->headers.items[i], &next);

        bundle->files.items[i - 1].text = text;
    }
    if (writer->pool->failure)
        return;
    name_files(writer);
    write_options(writer, options);
}

/* A quick look that settles it for most programs. */
static bool may_include(struct pool *pool, const struct bytes *source, const char *options)
{
    struct clean_text text;

    return strstr(options, "include") || strstr(options, "-imacros") ||
           !clean_text_init(&text, pool, bytes_text(source), source->size) ||
           memmem(text.data, text.size, "include", strlen("include")) ||
           memmem(text.data, text.size, "import", strlen("import"));
}

static bool does_include(struct scan *scan)
{
    ARRAY_EACH (site, &scan->sites)
        if (site->kind <= SITE_FORCED || site->probes)
            return true;
    return false;
}

cl_int source_bundle_init(struct source_bundle *bundle, const struct bytes *source,
                          const char *options, const struct source_file *embedded,
                          size_t embedded_count, struct bytes *log)
{
    struct pool pool = {.work = MAX_MILLION_STEPS * (size_t)1000000};
    struct scan scan = {0};
    cl_int status = CL_SUCCESS;
    bool scanned = true;

    *bundle = (struct source_bundle){0};
    options = options ? options : "";
    if (may_include(&pool, source, options)) {
        header_set_init(&scan.set, &pool, source, options, embedded, embedded_count, log);
        scanned = scan_run(&scan, options);
    }
    if (scanned && does_include(&scan)) {
        write_bundle(&(struct writer){.bundle = bundle, .scan = &scan, .pool = &pool}, options);
    } else if (scanned) {
        bytes_append(&bundle->source, source->data, source->size);
        bytes_append(&bundle->options, options, strlen(options));
    }
    if (pool.failure == POOL_NO_WORK)
        bytes_printf(log,
                     "clspan: finding the included files: past the limit of %d million steps\n",
                     MAX_MILLION_STEPS);
    if (pool.failure == POOL_NO_MEMORY || bundle->source.failed || bundle->options.failed)
        status = CL_OUT_OF_HOST_MEMORY;
    else if (pool.failure || !scanned)
        status = CL_BUILD_PROGRAM_FAILURE;
    if (status != CL_SUCCESS)
        source_bundle_fini(bundle);
    scan_fini(&scan);
    pool_fini(&pool);
    return status;
}

void source_bundle_fini(struct source_bundle *bundle)
{
    ARRAY_EACH (file, &bundle->files) {
        free(file->path);
        bytes_fini(&file->text);
    }
    ARRAY_FINI(&bundle->files);
    bytes_fini(&bundle->source);
    bytes_fini(&bundle->options);
    bundle->folder[0] = '\0';
}
