#include <limits.h>

#include "base/util.h"
#include "tests/unit/unit.h"

UNIT_TEST(a_command_line_splits_as_in_a_shell_and_nothing_expands)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"  mpiexec\t-iface  v0\n", "mpiexec|-iface|v0"},
        {"'/my tools/run' \"a b\" c\\ d", "/my tools/run|a b|c d"},
        {"a '' b", "a||b"},
        {"x='1 2'\"3\"", "x=1 23"},
        {"\"it's\" 'a\\b' \"a\\\"b\\n\"", "it's|a\\b|a\"b\\n"},
        {"$HOME `id` $(id) * ~ a;b #c", "$HOME|`id`|$(id)|*|~|a;b|#c"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        string_array words = {0};
        struct bytes error = {0};

        assert_true(strings_split(&words, cases[i][0], &error));
        expect_strings(&words, cases[i][1]);
        strings_fini(&words);
    }
}

UNIT_TEST(joined_words_split_into_the_same_words)
{
    static const char alphabet[] = "a '\"\\$\n%";
    uint64_t seed = 1;

    for (int round = 0; round < 2000; round++) {
        string_array words = {0}, again = {0};
        struct bytes line = {0}, error = {0};

        for (unsigned count = random_below(&seed, 4); count > 0; count--) {
            char word[6];

            for (size_t i = 0; i < sizeof(word); i++)
                word[i] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
            assert_true(strings_add(&words, (struct text){word, random_below(&seed, 7)}, &error));
        }
        strings_join(&words, &line);
        assert_true(strings_split(&again, bytes_text(&line), &error));
        assert_int_equal(again.count, words.count);
        for (size_t i = 0; i < MIN(words.count, again.count); i++)
            assert_string_equal(again.items[i], words.items[i]);
        strings_fini(&words);
        strings_fini(&again);
        bytes_fini(&line);
    }
}

UNIT_TEST(a_number_is_digits_within_its_bound)
{
    static const char *const refused[] = {"",   "-1",  "+1",         "1.0",
                                          "1x", "0x1", "4294967296", "18446744073709551617"};
    unsigned number;

    assert_true(text_to_number(text_of("010"), 10, &number));
    assert_int_equal(number, 10);
    assert_false(text_to_number(text_of("11"), 10, &number));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(text_to_number(text_of(refused[i]), UINT_MAX, &number));
}

UNIT_TEST(a_refusal_quotes_briefly_and_without_control_characters)
{
    struct bytes error = {0};
    char text[1000];

    assert_false(text_refuse(&error, text_of("a\x1b[2J\n%s"), "is %d", 7));
    expect_error(&error, "'a\\x1b[2J\\x0a%s' is 7");
    memset(text, 'x', sizeof(text));
    text_refuse(&error, (struct text){text, sizeof(text)}, "is long");
    assert_in_range(error.size, 20, 100);
    expect_error(&error, "x...' is long");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_line_splits_as_in_a_shell_and_nothing_expands),
        cmocka_unit_test(joined_words_split_into_the_same_words),
        cmocka_unit_test(a_number_is_digits_within_its_bound),
        cmocka_unit_test(a_refusal_quotes_briefly_and_without_control_characters),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
