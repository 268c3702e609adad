/* What a bundle holds, and what it refuses. */
#include <sys/stat.h>
#include <unistd.h>

#include "intercept/source/headers.h"
#include "tests/source/fixture.h"

static bool ships(struct source_bundle *bundle, const char *part)
{
    ARRAY_EACH (file, &bundle->files)
        if (strstr(file->text.data, part))
            return true;
    return false;
}

static void expect_refusal(const char *source, const char *reason)
{
    struct bytes text = bytes_of(source), log = {0};
    struct source_bundle bundle;

    assert_int_equal(source_bundle_init(&bundle, &text, NULL, NULL, 0, &log),
                     CL_BUILD_PROGRAM_FAILURE);
    if (!strstr(bytes_text(&log), reason))
        fail_msg("wanted \"%s\" in \"%s\"", reason, bytes_text(&log));
    bytes_fini(&log);
}

UNIT_TEST(source_without_includes_is_left_alone)
{
    static const char *const sources[] = {"", "kernel void k() {}", "// #include \"a.h\"\n",
                                          "constant char *s = \"/*\"; /*\n#include \"a.h\"\n*/"};

    write_file("a.h", "");
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct source_bundle bundle = bundle_of(sources[i], " -I x  -DA");

        assert_string_equal(bytes_text(&bundle.source), sources[i]);
        assert_string_equal(bundle.options.data, " -I x  -DA");
        assert_string_equal(bundle.folder, "");
        assert_int_equal(bundle.files.count, 0);
        source_bundle_fini(&bundle);
    }
}

UNIT_TEST(options_other_than_paths_stay_byte_for_byte)
{
    static const char *const rows[][2] = {
        {"-DA=\"x -Iy\"\t-Isub  -w", "-DA=\"x -Iy\"\t  -w"},
        {"-D B=$(id);`id`|'a b' -I sub -D C=\\\"q\\\"", "-D B=$(id);`id`|'a b'  -D C=\\\"q\\\""},
        {"-I 'with space' \"-Isub\" -I with\\ space -cl-std=CL1.2", "   -cl-std=CL1.2"},
        {"-isystem sub -D -Inot_a_folder", " -D -Inot_a_folder"},
        {"-Isub -DOPEN=\" -I", " -DOPEN=\" -I"},
    };

    write_file("sub/s.h", "");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct source_bundle bundle = bundle_of("#include <s.h>", rows[i][0]);
        struct bytes expected = {0};

        assert_int_equal(bundle.files.count, 1);
        bytes_printf(&expected, "-I %s %s", bundle.folder, rows[i][1]);
        assert_string_equal(bundle.options.data, expected.data);
        bytes_fini(&expected);
        source_bundle_fini(&bundle);
    }
}

UNIT_TEST(a_quoted_definition_is_read_both_ways)
{
    static const char *const options[] = {"-DH=\"q.h\"", "-DH=\\\"q.h\\\"", "-D H='\"q.h\"'"};

    write_file("q.h", "wanted");
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct source_bundle bundle = bundle_of("#include H", options[i]);

        assert_true(ships(&bundle, "wanted"));
        source_bundle_fini(&bundle);
    }
}

UNIT_TEST(only_named_regular_files_are_shipped)
{
    write_file("dir/named.h", "wanted");
    write_file("dir/other.h", "secret");
    write_file("dir/probed.h", "secret");
    assert_int_equal(mkfifo("dir/pipe.h", 0600) || symlink("loop.h", "dir/loop.h"), 0);
    struct source_bundle bundle =
        bundle_of("#include <named.h>\n#include <pipe.h>\n#include <loop.h>\n#include \"dir\"\n"
                  "#include <opencl-c.h>\n#if __has_include(<probed.h>)\n#endif\n",
                  "-Idir");

    assert_int_equal(bundle.files.count, 1);
    assert_true(ships(&bundle, "wanted"));
    assert_non_null(strstr(bundle.source.data, "#include <opencl-c.h>"));
    source_bundle_fini(&bundle);
}

UNIT_TEST(the_folder_follows_the_files)
{
    struct source_bundle bundles[3];

    for (size_t i = 0; i < COUNT_OF(bundles); i++) {
        enter_new_folder();
        write_file("a.h", i < 2 ? "one" : "two");
        bundles[i] = bundle_of("#include \"a.h\"", NULL);
    }
    assert_string_equal(bundles[0].options.data, bundles[1].options.data);
    assert_string_not_equal(bundles[0].options.data, bundles[2].options.data);
    for (size_t i = 0; i < COUNT_OF(bundles); i++)
        source_bundle_fini(&bundles[i]);
}

UNIT_TEST(the_first_embedded_header_of_a_name_counts)
{
    const struct source_file embedded[] = {
        {"./x/a.h", bytes_of("first")}, {"x/a.h", bytes_of("second")}, {"b.h", bytes_of("unused")}};
    struct bytes source = bytes_of("#include \"x/y/../a.h\""), log = {0};
    struct source_bundle bundle;

    assert_int_equal(source_bundle_init(&bundle, &source, "", embedded, 3, &log), CL_SUCCESS);
    assert_int_equal(bundle.files.count, 1);
    assert_true(ships(&bundle, "first"));
    source_bundle_fini(&bundle);
}

UNIT_TEST(a_log_gets_the_users_paths_back)
{
    struct bytes log = {0}, restored = {0};

    write_file("sub/s.h", "");
    struct source_bundle bundle = bundle_of("#include <s.h>", "-Isub");
    bytes_printf(&log, "%s:2: clspan-9.h clspan-", bundle.files.items->path);
    source_bundle_restore_log(&bundle, log.data, &restored);
    assert_string_equal(restored.data, "sub/s.h:1: clspan-9.h clspan-");
    source_bundle_fini(&bundle);
    bytes_fini(&log);
    bytes_fini(&restored);
}

UNIT_TEST(depth_is_limited)
{
    struct bytes path = {0}, text = {0};

    for (int i = 0; i <= MAX_INCLUDE_DEPTH; i++) {
        bytes_clear(&path);
        bytes_clear(&text);
        bytes_printf(&path, "%d.h", i);
        bytes_printf(&text, "#include \"%d.h\"", i + 1);
        write_file(path.data, text.data);
    }
    struct source_bundle bundle = bundle_of("#include \"1.h\"", "");
    assert_int_equal(bundle.files.count, MAX_INCLUDE_DEPTH);
    expect_refusal("#include \"0.h\"", "200.h: past the limit of 200 nested includes");
    source_bundle_fini(&bundle);
    bytes_fini(&path);
    bytes_fini(&text);
}

UNIT_TEST(the_number_of_files_is_limited)
{
    struct bytes path = {0}, source = {0};

    for (int i = 0; i <= MAX_HEADERS; i++) {
        bytes_clear(&path);
        bytes_printf(&path, "many/%d.h", i);
        bytes_printf(&source, "#include \"%s\"\n", path.data);
        write_file(path.data, "");
    }
    expect_refusal(source.data, "10000.h: past the limit of 10000 included files");
    bytes_fini(&path);
    bytes_fini(&source);
}

UNIT_TEST(size_is_limited)
{
    write_file("huge.h", "");
    assert_int_equal(truncate("huge.h", MAX_HEADER_MIB * MIB + 1), 0);
    expect_refusal("#include \"huge.h\"", "huge.h: past the limit of 64 MiB");
}

UNIT_TEST(expansion_is_limited)
{
    struct bytes doubling = {0}, branching = {0};

    for (int i = 0; i < 60; i++) {
        bytes_printf(&doubling, "#define M%d M%d M%d\n", i, i + 1, i + 1);
        bytes_printf(&branching, "#define M%d a M%d\n#define M%d b M%d\n", i, i + 1, i, i + 1);
    }
    bytes_printf(&doubling, "#include M0");
    bytes_printf(&branching, "#include M0");
    expect_refusal(doubling.data, "million steps");
    expect_refusal(branching.data, "million steps");
    bytes_fini(&doubling);
    bytes_fini(&branching);
}

UNIT_TEST(hashcat_gets_its_includes)
{
    if (access("/usr/share/hashcat/OpenCL/m00000_a0-pure.cl", R_OK))
        skip();
    struct source_bundle bundle =
        bundle_of("#include M2S(INCLUDE_PATH/m00000_a0-pure.cl)",
                  "-D INCLUDE_PATH=/usr/share/hashcat/OpenCL -D XM2S(x)=#x -D M2S(x)=XM2S(x)");
    assert_true(ships(&bundle, "void md5_transform ("));
    assert_false(ships(&bundle, "void sha1_transform ("));
    source_bundle_fini(&bundle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_without_includes_is_left_alone),
        cmocka_unit_test(options_other_than_paths_stay_byte_for_byte),
        cmocka_unit_test(a_quoted_definition_is_read_both_ways),
        cmocka_unit_test(only_named_regular_files_are_shipped),
        cmocka_unit_test(the_folder_follows_the_files),
        cmocka_unit_test(the_first_embedded_header_of_a_name_counts),
        cmocka_unit_test(a_log_gets_the_users_paths_back),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(the_number_of_files_is_limited),
        cmocka_unit_test(size_is_limited),
        cmocka_unit_test(expansion_is_limited),
        cmocka_unit_test(hashcat_gets_its_includes),
    };

    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
