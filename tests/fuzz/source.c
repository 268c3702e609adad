/* Fuzzes the include scanner and the facts. Form feeds cut an input into the source, the options,
 * an embedded header and the files of a folder. That folder is in memory and stands in for the
 * whole disk, so no fuzzed include reads a real file. */
#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "intercept/source/disk.h"
#include "intercept/source/facts.h"
#include "intercept/source/key.h"
#include "intercept/source/lexer.h"
#include "tests/fuzz/fuzz.h"

enum {
    SOURCE,
    OPTIONS,
    EMBEDDED,
    FIRST_FILE
};

/* Each is in every folder, as if linked there. */
static const char *const names[] = {"a.h", "b.h", "c.h"};
static struct bytes parts[FIRST_FILE + COUNT_OF(names)];

static const struct bytes *find_file(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(basename(path), names[i]))
            return &parts[FIRST_FILE + i];
    return NULL;
}

/* These two keep the library's own disk.c out of the link. There are two folders. */
struct disk_entry disk_look(const char *path)
{
    const struct bytes *file = find_file(path);

    if (file)
        return (struct disk_entry){DISK_FILE, key_of_pair(file - parts, 0), file->size};
    return (struct disk_entry){DISK_FOLDER, key_of_pair(0, strchr(path, 'd') != NULL), 0};
}

ptrdiff_t disk_read(const char *path, char *data, size_t size)
{
    const struct bytes *file = find_file(path);

    FUZZ_CHECK(file && file->size == size);
    errno = EACCES;
    if (strstr(path, "private"))
        return -1;
    memcpy(data, bytes_text(file), size);
    return (ptrdiff_t)size;
}

static void check_bundle(struct source_bundle *bundle)
{
    struct source_facts *facts = source_facts_create(bundle);
    struct bytes log = {0};

    FUZZ_CHECK(text_count_lines(bytes_text(&bundle->source), bundle->source.size) ==
               text_count_lines(bytes_text(&parts[SOURCE]), parts[SOURCE].size));
    FUZZ_CHECK(!*bundle->folder == !bundle->files.count);
    ARRAY_EACH (file, &bundle->files)
        FUZZ_CHECK(!strncmp(file->path, bundle->folder, strlen(bundle->folder)) &&
                   !strstr(file->path, ".."));
    source_bundle_restore_log(bundle, bytes_text(&bundle->source), &log);
    bytes_fini(&log);
    FUZZ_CHECK(facts && !source_facts_only_reads(facts, "no kernel", "a", "int*", true));
    source_facts_destroy(facts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source_bundle bundle;
    struct bytes log = {0};

    for (size_t i = 0, part = 0; i < size; i++)
        if (data[i] == '\f' && part + 1 < COUNT_OF(parts))
            part++;
        else
            bytes_append(&parts[part], &data[i], 1);

    const struct source_file embedded = {"d/e.h", parts[EMBEDDED]};
    cl_int status =
        source_bundle_init(&bundle, &parts[SOURCE], parts[OPTIONS].data, &embedded, 1, &log);
    FUZZ_CHECK(status == (log.size ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS));
    if (status == CL_SUCCESS)
        check_bundle(&bundle);
    source_bundle_fini(&bundle);
    bytes_fini(&log);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        bytes_fini(&parts[i]);
    return 0;
}

bool fuzz_seed(size_t number, struct bytes *seed)
{
    static const char *const seeds[] = {
        "#include \"a.h\"\n#inc\\\nlude <d/e.h> /* c\n*/\r\n?\?=include \"/private/c.h\"\n%:import "
        "\"../x\"\n"
        "\f-I d -iquote'x y' -include b.h -imacros \"/z\"\f#include \"../b.h\"\n"
        "\f\xef\xbb\xbf#pragma once\n#include_next <a.h>\n\f#ifndef B_H\n#define B_H\n#include "
        "\"d/a.h\"\n#endif",

        "#ifdef cl_x\n#define F a\n#else\n#define F b\n#endif\n#pragma push_macro(\"F\")\n#include "
        "S(P/F.h)\n"
        "#define HAS(x) __has_include(#x)\n#if HAS(F.h) || __has_include_next(<c.h>)\n#include "
        "H\n#endif\n"
        "\f-D P=/d -D X(x)=#x -D S(x)=X(x) -DH=\\\"c.h\\\" -UQ\f\f#undef F\n#define F "
        "c\n\f\f#define H <b.h>",

        "typedef struct __attribute__((packed)) { int x, r[2][3]; } S; typedef global int *P;\n"
        "int f(int, P); int f(int i, const global int p[]) { return i ? p[i] : *p ^ 1; }\n"
        "kernel void k(global int *a, global S *s, int (*m)[2]) { global int *p = a + 1, *q;\n"
        "for (q = s->r[0]; q < p; q++) *a++ += f(0, &q[1]) & (int)(p)[0] + vload2(0, (P)p).x;\n"
        "switch (sizeof(a)) { case 1: p = !a ? q : p; } atomic_inc(a); printf(\"%c\", 'x'); }",

        "#define J(a, b...) a##b\n#define V(x, ...) g(x, ##__VA_ARGS__)\n#define W V\n"
        "#if (N << 1) % 3 >= -2 && !defined(Z) ? ~0u : __has_feature(x)\n#error no\n#elif 0x10 / "
        "N\n"
        "#warning w\n#endif\nkernel void k(global int *a) { _Pragma(\"unroll\") W(J(a,)<:0:>, "
        "1.e+3);\n"
        "a[0]\n#if cl_y > 1\n= 1\n#endif\n;\n#ifdef cl_z\n{ V(a); }\n#endif\n}\f-DN=2 -w",
    };

    if (number < COUNT_OF(seeds))
        bytes_printf(seed, "%s", seeds[number]);
    return number < COUNT_OF(seeds);
}
