#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hosts.h"
#include "tests/unit/unit.h"

static bool read_content(string_array *hosts, struct text content, struct bytes *error)
{
    int file = memfd_create("hosts", 0);
    char path[64];

    assert_int_equal(write(file, content.start, content.size), content.size);
    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    bool ok = hosts_read_file(hosts, path, error);
    close(file);
    return ok;
}

static void expect_refusal(struct text content, const char *part)
{
    string_array hosts = {0};
    struct bytes error = {0};

    assert_false(read_content(&hosts, content, &error));
    assert_int_equal(hosts.count, 0);
    expect_error(&error, part);
}

UNIT_TEST(a_file_gives_the_same_hosts_however_it_is_written)
{
    static const char *const files[] = {
        "gpu1\ngpu2\n",
        "gpu1\ngpu2",
        "gpu1\r\ngpu2\r\n",
        "gpu1\rgpu2\r",
        "\xef\xbb\xbfgpu1\n\xef\xbb\xbfgpu2\n",
        "# K\xf6ln's rack\n\n  gpu1  # first\n\t\n\tgpu2#second\n#gpu3\n",
        "gpu1:4\ngpu2:128\n",
        "gpu1:2 binding=user:0,1\ngpu2\n",
        "gpu1 slots=4\ngpu2\tslots=4 max_slots=8\n",
        "gpu1 Slots = 4\ngpu2 np=16\n",
        "gpu1\ngpu1\ngpu2\ngpu1\ngpu2\n",
        "gpu1\nGPU1\ngpu2\nGpu2:4\n",
        "gpu1, gpu2,\n",
    };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        string_array hosts = {0};
        struct bytes error = {0};

        if (!read_content(&hosts, text_of(files[i]), &error))
            fail_msg("file %zu: %s", i, bytes_text(&error));
        expect_strings(&hosts, "gpu1|gpu2");
        strings_fini(&hosts);
    }
}

UNIT_TEST(a_list_takes_commas_spaces_and_lines)
{
    static const char *const cases[][2] = {
        {"b,a", "b|a"},
        {" a , b,,c, ", "a|b|c"},
        {"a a b\nc", "a|b|c"},
        {"a:2,b slots=2,c", "a|b|c"},
        {"Node_1.example,10.0.0.2,3com", "Node_1.example|10.0.0.2|3com"},
        {"ada@a:2,b user=bob,ada@A", "ada@a|bob@b"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        string_array hosts = {0};
        struct bytes error = {0};

        assert_true(hosts_parse_list(&hosts, cases[i][0], &error));
        expect_strings(&hosts, cases[i][1]);
        strings_fini(&hosts);
    }
}

UNIT_TEST(a_malformed_line_is_named_with_its_cause)
{
    static const char *const cases[][2] = {
        {"-v", "line 1: '-v' is not a host name"},
        {"a\r\n\r\nb;c", "line 3: 'b;c' is not a host name"},
        {"$HOST", "'$HOST' is not a host name"},
        {"me@-v", "'-v' is not a host name"},
        {"-l@a", "'-l' is not a user name"},
        {"a user=-l", "'-l' is not a user name"},
        {"@a", "'' is not a user name"},
        {"a@b@c", "'b@c' is not a host name"},
        {":4", "'' is not a host name"},
        {"a:", "'' is not a count"},
        {"a:0", "'0' is not a count"},
        {"a slots=many", "'many' is not a count"},
        {"a 4", "'4' follows a host"},
        {"a,4", "'4' is not a host name"},
        {"My nodes", "'nodes' follows a host"},
        {"slots=4", "'slots' is an attribute with no host"},
        {"a port=2222", "'port' is not a host attribute"},
        {"a ifhn=a-ib", "'ifhn' is not a host attribute"},
        {"node[1-4]", "write a range out"},
        {"::1", "IPv6"},
        {"a\xc2\xa0", "'a\\xc2\\xa0' is not a host name"},
        {"ada@a\nbob@a", "line 2: 'bob@a' is already listed as 'ada@a'"},
        {"", "names no host"},
        {"\n# all down\n\n", "names no host"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(text_of(cases[i][0]), cases[i][1]);
    expect_refusal((struct text){"\xff\xfeg\0\n\0", 6}, "UTF-16");
}

UNIT_TEST(a_file_that_cannot_be_read_is_named)
{
    static const char *const cases[][2] = {
        {"/nonexistent/hosts", "cannot read /nonexistent/hosts: No such file"},
        {"/", "cannot read /: Is a directory"},
        {"/dev/zero", "/dev/zero is larger than the limit of 32 MiB"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        string_array hosts = {0};
        struct bytes error = {0};

        assert_false(hosts_read_file(&hosts, cases[i][0], &error));
        expect_error(&error, cases[i][1]);
    }
}

UNIT_TEST(the_limits_are_exact_and_repeats_do_not_count)
{
    struct bytes content = {0}, error = {0};
    string_array hosts = {0};

    for (int i = 0; i < 16 * HOSTS_MAX; i++)
        bytes_printf(&content, "n%0*d\n", i % HOSTS_MAX ? 1 : HOSTS_NAME_MAX - 1, i % HOSTS_MAX);
    assert_true(read_content(&hosts, text_of(bytes_text(&content)), &error));
    assert_int_equal(hosts.count, HOSTS_MAX);
    strings_fini(&hosts);
    bytes_printf(&content, "extra\n");
    expect_refusal(text_of(bytes_text(&content)), "'extra' is past the limit of 4096 hosts");

    bytes_clear(&content);
    bytes_printf(&content, "n%0*d", HOSTS_NAME_MAX, 0);
    expect_refusal(text_of(bytes_text(&content)), "longer than the limit of 253");
    bytes_fini(&content);
}

UNIT_TEST(no_list_yields_an_option_or_shell_syntax)
{
    static const char *const pieces[] = {"a", "b", "c.d", "a", "7", "-", "@", ":", ",",     ",",
                                         " ", "=", "\n",  "#", ";", "$", "'", "/", " user="};
    unsigned accepted = 0;
    uint64_t seed = 1;

    for (int round = 0; round < 50000; round++) {
        struct bytes list = {0}, error = {0};
        string_array hosts = {0};

        for (unsigned count = random_below(&seed, 8); count > 0; count--)
            bytes_printf(&list, "%s", pieces[random_below(&seed, COUNT_OF(pieces))]);
        bool ok = hosts_parse_list(&hosts, bytes_text(&list), &error);
        assert_int_equal(ok, hosts.count > 0);
        assert_int_equal(ok, error.size == 0);
        ARRAY_EACH (host, &hosts) {
            assert_int_equal(strspn(*host, "abcd.7-@"), strlen(*host));
            assert_non_null(strchr("abc7", **host));
            assert_null(strstr(*host, "@-"));
        }
        accepted += ok;
        strings_fini(&hosts);
        bytes_fini(&list);
        bytes_fini(&error);
    }
    assert_true(accepted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_gives_the_same_hosts_however_it_is_written),
        cmocka_unit_test(a_list_takes_commas_spaces_and_lines),
        cmocka_unit_test(a_malformed_line_is_named_with_its_cause),
        cmocka_unit_test(a_file_that_cannot_be_read_is_named),
        cmocka_unit_test(the_limits_are_exact_and_repeats_do_not_count),
        cmocka_unit_test(no_list_yields_an_option_or_shell_syntax),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
