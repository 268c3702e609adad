/* Builds each program natively, then from its bundle in another folder with the originals gone.
 * Both must compute the expected VALUE. */
#include <unistd.h>

#include "tests/source/fixture.h"

#define KERNEL "\nkernel void k(global int *out) { *out = VALUE; }\n"
#define MAX_FILES 8
#define STRINGIFY "#define TEXT(x) #x\n#define NAME(x) TEXT(x)\n"

/* Drivers differ in what they accept. */
enum {
    ON_ALL,
    ON_POCL,
    ON_OCLGRIND
};

/* An @ in any text stands for the working directory. */
static const struct program {
    const char *name;
    const char *options;
    const char *source;
    struct {
        const char *path; /* with + first for an embedded header */
        const char *text; /* with > first for a link's target */
    } files[MAX_FILES];
    int value, oclgrind_value; /* the second if it differs */
    int builds_natively;
    bool only_natively; /* else the bundle builds on every driver */
} programs[] = {
    {"folders in every spelling",
     "-Ia -I b -DX=8 -I@/c -I ./d/../d/",
     "#include <a.h>\n#include \"b.h\"\n#include <c.h>\n#include <d.h>\n#define VALUE A + B + C + "
     "D + X",
     {{"a/a.h", "#define A 1"},
      {"b/b.h", "#define B 2"},
      {"c/c.h", "#define C 4"},
      {"d/d.h", "#define D 16"}},
     .value = 31},
    {"quoted folders",
     "-I \"a b\" -I\"@/c  d\" -Io'brien",
     "#include <a.h>\n#include <c.h>\n#include <o.h>\n#define VALUE A + C + O",
     {{"a b/a.h", "#define A 1"}, {"c  d/c.h", "#define C 2"}, {"o'brien/o.h", "#define O 4"}},
     .value = 7,
     .builds_natively = ON_OCLGRIND},
    {"one name in several folders",
     "-I first -I second",
     "#include <x.h>\n#include <near.h>\n#define VALUE FIRST + SECOND",
     {{"first/x.h", "#define FIRST 1"},
      {"second/x.h", "#define SECOND 2"},
      {"second/near.h", "#include \"x.h\""}},
     .value = 3},
    {"the working directory, in each driver's order",
     "-I sub",
     "#include \"q.h\"\n#include <a.h>\n#define VALUE Q + A",
     {{"q.h", "#define Q 1"},
      {"sub/q.h", "#define Q 2"},
      {"a.h", "#define A 10"},
      {"sub/a.h", "#define A 20"}},
     .value = 11,
     .oclgrind_value = 21},
    {"the working directory from a header",
     "",
     "#include \"sub/a.h\"",
     {{"sub/a.h", "#include <b.h>"}, {"b.h", "#define VALUE 5"}},
     .value = 5,
     .builds_natively = ON_POCL},
    {"parent folders, absolute paths and links",
     "",
     "#include \"@/x/y/a.h\"\n#include \"link/../c.h\"\n#include \"alias.h\"\n#define VALUE B + C "
     "+ D",
     {{"x/y/a.h", "#include \"../../z/b.h\""},
      {"z/b.h", "#define B 1"},
      {"link", ">x/y"},
      {"x/c.h", "#define C 2"},
      {"c.h", "#define C 100"},
      {"alias.h", ">z/real.h"},
      {"z/real.h", "#include \"d.h\""},
      {"d.h", "#define D 4"}},
     .value = 7},
    {"guards, once and cycles",
     "",
     "enum { ZERO,\n#include \"a.h\"\n#include \"./b.h\"\n#include \"o.h\"\n#include \"sub/o.h\"\n"
     "#include \"sub/../o.h\"\n#include \"b.h\"\nVALUE };",
     {{"a.h", "#ifndef A_H\n#define A_H\n#include \"b.h\"\nA,\n#endif"},
      {"b.h", "#pragma once\n#include \"a.h\"\nB,"},
      {"o.h", "#pragma once\nO,"},
      {"sub/o.h", ">../o.h"}},
     .value = 4},
    {"splices, comments and odd spellings",
     "",
     "\xef\xbb\xbf#inc\\\nlude \\  \r\n \"a.h\" // c\r\n/* x\n */ # /* y\n*/ include /**/ \"b.h\" "
     "/*\n*/\n"
     "%:include \"c.h\"\n?\?=include \"d.h\"\n// \\\n#include \"bad.h\"\n/*\n#include "
     "\"bad.h\"\n*/\n"
     "#if 0\ndon't /*\n#endif\n#include \"sub//e.h\"\nenum { VALUE = __LINE__ * 1000 + A + B + C + "
     "D + E };",
     {{"a.h", "\xef\xbb\xbf#pragma once\r\n#include \\\r\n\"empty.h\"\r\nenum { A = 100 * __LINE__ "
              "};\r\n"},
      {"b.h", "\r#include \"empty.h\"\r#define B 1\r"},
      {"c.h", "#define C 2"},
      {"d.h", "#define D 4"},
      {"sub/e.h", "#define E 8 // no newline"},
      {"empty.h", ""},
      {"bad.h", "#error included"}},
     .value = 19415},
    {"__FILE__ is the user's path",
     "-I sub",
     "#include <a\\b.h>",
     {{"sub/a\\b.h", "enum { VALUE = sizeof(__FILE__) };"}},
     .value = sizeof("sub/a\\b.h")},
    {"__has_include",
     "-I sub",
     STRINGIFY
     "#define HAS(x) __has_include(#x)\n#define WHICH <s.h>\n#define HAS_IT __has_include(WHICH)\n"
     "#define NOT(x) !(x)\n#define h broken\n"
     "#if __has_include(<s.h>) && !__has_include(\"none.h\") && "
     "!__has_include(\"@/none.h\")\n#undef h\n"
     "#if HAS(sub/s.h) && defined HAS_IT && HAS_IT && NOT(HAS(none.h)) && "
     "__has_include(NAME(a.h))\n"
     "#include \"a.h\"\n#endif\n#endif",
     {{"sub/s.h", "#error included"}, {"a.h", "#define VALUE 6"}},
     .value = 6},
    {"#include_next",
     "-I a -I b",
     "#include <x.h>\n#define VALUE A + B",
     {{"a/x.h", "#define A 1\n#if __has_include_next(<x.h>)\n#include_next <x.h>\n#endif"},
      {"b/x.h", "#if !__has_include_next(<x.h>)\n#define B 2\n#endif"}},
     .value = 3},
    {"-include",
     "-include sub/a.h -I other -include b.h",
     "#define VALUE A + B",
     {{"sub/a.h", "#include \"c.h\""}, {"sub/c.h", "#define A 1"}, {"other/b.h", "#define B 2"}},
     .value = 3,
     .builds_natively = ON_OCLGRIND,
     .only_natively = true},
    {"names computed as hashcat does",
     "-D INCLUDE_PATH=@/OpenCL -D XM2S(x)=#x -D M2S(x)=XM2S(x)",
     "#include M2S(INCLUDE_PATH/inc_vendor.h)\nenum { ZERO,\n#include COMPARE_M\nVALUE = M + "
     "__LINE__ };",
     {{"OpenCL/inc_vendor.h", "#define COMPARE_M M2S(INCLUDE_PATH/inc_comp.cl)"},
      {"OpenCL/inc_comp.cl", "M = 10,"}},
     .value = 14},
    {"names that depend on the device",
     "-I .",
     STRINGIFY "#if __OPENCL_VERSION__ < 100\n#define ONE \"bad.h\"\n#define DIR "
               "no\n#else\n#define ONE \\\n<a.h>\n"
               "#define DIR sub\n#endif\n#ifndef __OPENCL_VERSION__\n#define b "
               "bad\n#endif\n#define JOIN(x, y) x##y\n"
               "#include ONE\n#include NAME(DIR/b.h)\n#include NAME(JOIN(c, 1).h)\nenum { VALUE = "
               "A + B + C + 100 * __LINE__ };",
     {{"a.h", "#define A 1"},
      {"sub/b.h", "#define B 2"},
      {"c1.h", "#define C 4"},
      {"bad.h", "#error included"},
      {"no/b.h", "#error included"},
      {"sub/bad.h", "#error included"}},
     .value = 1807},
    {"a name that is defined again and again",
     "-DFILE=a -DFILE=b",
     STRINGIFY "enum { VALUE = 0\n#include \"take.h\"\n#pragma push_macro(\"FILE\")\n#undef "
               "FILE\n#define FILE a\n"
               "#include \"take.h\"\n#undef FILE\n#define FILE c\n#include \"take.h\"\n#pragma "
               "pop_macro(\"FILE\")\n"
               "#include \"take.h\"\n};",
     {{"take.h", "#include NAME(FILE.h)"}, {"a.h", "+ 1"}, {"b.h", "+ 10"}, {"c.h", "+ 100"}},
     .value = 121},
    {"missing files in skipped branches",
     "",
     "#ifdef NEVER\n#include <none.h>\n#include \"/none.h\"\n#include NONE\n#include\n#endif\n"
     "#include \"a.h\"",
     {{"a.h", "#define VALUE 3"}},
     .value = 3},
    {"embedded headers come first",
     "-I disk",
     "#include \"lib/a.h\"\n#include <c.h>\n#include \"d.h\"\n#define VALUE B + C + D",
     {{"+lib/a.h", "#include \"b.h\""},
      {"+lib/b.h", "#define B 1"},
      {"+c.h", "#define C 2"},
      {"disk/c.h", "#error included"},
      {"disk/d.h", "#define D 4"}},
     .value = 7,
     .builds_natively = ON_POCL},
};

static struct bytes with_folder(const char *text, const char *folder)
{
    struct bytes out = {0};

    for (bytes_append(&out, "", 0); *text; text++)
        bytes_append(&out, *text == '@' ? folder : text, *text == '@' ? strlen(folder) : 1);
    return out;
}

/* Gives how many are embedded. */
static size_t place_files(const struct program *program, struct source_file *embedded)
{
    size_t count = 0;

    for (size_t i = 0; i < MAX_FILES && program->files[i].path; i++) {
        const char *path = program->files[i].path, *text = program->files[i].text;

        if (*path == '+') {
            embedded[count++] = (struct source_file){(char *)path + 1, bytes_of(text)};
            continue;
        }
        write_file(path, text);
        if (*text == '>')
            assert_int_equal(unlink(path) || symlink(text + 1, path), 0);
    }
    return count;
}

static bool run_bundle(struct source_bundle *bundle, int *value, struct bytes *log)
{
    enter_new_folder();
    ARRAY_EACH (file, &bundle->files)
        write_file(file->path, file->text.data);
    return driver_run(bundle->source.data, bytes_text(&bundle->options), NULL, 0, value, 1, log);
}

static void builds_as_it_does_natively(void **state)
{
    const struct program *program = *state;
    int driver = driver_is_oclgrind() ? ON_OCLGRIND : ON_POCL, value = -1;
    int expected =
        driver == ON_OCLGRIND && program->oclgrind_value ? program->oclgrind_value : program->value;
    bool is_native = program->builds_natively == ON_ALL || program->builds_natively == driver;

    if (!is_native && program->only_natively)
        skip();
    const char *folder = enter_new_folder();
    struct bytes source = with_folder(program->source, folder), log = {0};
    struct bytes options = with_folder(program->options, folder);
    struct source_file embedded[MAX_FILES];
    size_t count = place_files(program, embedded);
    struct source_bundle bundle;

    bytes_printf(&source, KERNEL);
    if (is_native && (!driver_run(source.data, options.data, embedded, count, &value, 1, &log) ||
                      value != expected))
        fail_msg("natively: %d, not %d\n%s", value, expected, bytes_text(&log));
    assert_int_equal(source_bundle_init(&bundle, &source, options.data, embedded, count, &log),
                     CL_SUCCESS);
    value = -1;
    if (!run_bundle(&bundle, &value, &log) || value != expected)
        fail_msg("from the bundle: %d, not %d\n%s", value, expected, bytes_text(&log));
    source_bundle_fini(&bundle);
    bytes_fini(&source);
    bytes_fini(&options);
    bytes_fini(&log);
}

/* The bundle does not build, and its restored log holds `part` and none of the bundle's names. */
static void expect_log(const char *source, const char *options, const char *part)
{
    struct source_bundle bundle = bundle_of(source, options);
    struct bytes log = {0}, restored = {0};

    assert_false(run_bundle(&bundle, &(int){0}, &log));
    source_bundle_restore_log(&bundle, bytes_text(&log), &restored);
    if (!strstr(restored.data, part) || strstr(restored.data, "clspan-"))
        fail_msg("wanted \"%s\" in:\n%s", part, restored.data);
    source_bundle_fini(&bundle);
    bytes_fini(&log);
    bytes_fini(&restored);
}

UNIT_TEST(errors_name_the_users_file_and_line)
{
    write_file("sub/a.h", "#define B \\\n\"b.h\"\n#include B\n");
    write_file("sub/b.h", "\n\n  wrong x;\n");
    expect_log("#include <a.h>\n", "-I sub", "sub/b.h:3:3");
}

UNIT_TEST(a_file_that_only_the_worker_has_is_not_found)
{
    static const char source[] = "#include \"../late.h\"\n" KERNEL;
    struct source_bundle bundle = bundle_of(source, "");
    struct bytes log = {0};

    write_file("../late.h", "#define VALUE 1\n");
    assert_false(run_bundle(&bundle, &(int){0}, &log));
    assert_int_equal(unlink("../late.h"), 0);
    expect_log(source, "", "'../late.h' file not found");
    source_bundle_fini(&bundle);
    bytes_fini(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_name_the_users_file_and_line),
        cmocka_unit_test(a_file_that_only_the_worker_has_is_not_found),
    };

    return RUN_TABLE(programs, builds_as_it_does_natively) |
           cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
