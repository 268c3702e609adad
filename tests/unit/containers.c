#include "base/list.h"
#include "base/map.h"
#include "base/packet.h"
#include "tests/unit/unit.h"

#define KEYS 300

UNIT_TEST(an_empty_map_finds_nothing_and_refuses_key_zero)
{
    struct map map = {0};

    assert_null(map_find(&map, 1));
    map_remove(&map, 1);
    assert_null(map_insert(&map, 0));
    assert_non_null(map_insert(&map, 1));
    assert_null(map_find(&map, 0));
    map_remove(&map, 0);
    assert_int_equal(map.count, 1);
    map_fini(&map);
    assert_null(map_get(&map, 1));
}

/* Keys are multiples of `stride`. In the model, 0 stands for absent. */
static void check_map_against_model(uint64_t stride, unsigned keys)
{
    int64_t model[KEYS] = {0};
    struct map map = {0};
    uint64_t seed = stride;

    for (int64_t step = 1; step <= 5000; step++) {
        unsigned chosen = random_below(&seed, keys);
        size_t count = 0;

        if (random_below(&seed, 2)) {
            struct map_entry *entry = map_insert(&map, (chosen + 1) * stride);

            assert_int_equal(entry->number, model[chosen]);
            entry->number = model[chosen] = step;
        } else {
            map_remove(&map, (chosen + 1) * stride);
            model[chosen] = 0;
        }
        for (unsigned i = 0; i < keys; i++) {
            const struct map_entry *entry = map_find(&map, (i + 1) * stride);

            assert_int_equal(entry ? entry->number : -1, model[i] ? model[i] : -1);
            count += model[i] != 0;
        }
        assert_int_equal(map.count, count);
    }
    map_fini(&map);
}

UNIT_TEST(a_map_agrees_with_a_model)
{
    static const uint64_t strides[] = {1, 64, 4096, 832040, UINT64_C(1) << 32, UINT64_C(1) << 54};

    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        /* A small table has runs that wrap around its end. */
        check_map_against_model(strides[i], 8);
        check_map_against_model(strides[i], KEYS);
    }
}

UNIT_TEST(an_array_keeps_its_items_as_it_grows)
{
    ARRAY(int) array = {0};
    int next = 0;

    for (int i = 0; i < 1000; i++)
        assert_true(ARRAY_PUSH(&array, i));
    ARRAY_EACH (item, &array)
        assert_int_equal(*item, next++);
    assert_int_equal(next, 1000);
    ARRAY_SWAP_OUT(&array, &array.items[3]);
    assert_int_equal(array.count, 999);
    assert_int_equal(array.items[3], 999);
    ARRAY_FINI(&array);
    ARRAY_EACH (item, &array)
        fail();
}

UNIT_TEST(bytes_stay_terminated)
{
    struct bytes bytes = {0};

    assert_string_equal(bytes_text(&bytes), "");
    bytes_append(&bytes, NULL, 0);
    bytes_append(&bytes, "abc", 2);
    bytes_printf(&bytes, "%d", 42);
    assert_string_equal(bytes_text(&bytes), "ab42");
    for (size_t size = 5; size < 300; size++) {
        bytes_append(&bytes, "x", 1);
        assert_int_equal(strlen(bytes_text(&bytes)), size);
    }
    bytes_clear(&bytes);
    assert_string_equal(bytes_text(&bytes), "");
    bytes_fini(&bytes);
}

UNIT_TEST(a_failure_of_bytes_sticks_until_they_are_cleared)
{
    struct bytes bytes = {0};

    bytes_printf(&bytes, "kept");
    assert_null(bytes_extend(&bytes, SIZE_MAX - 2));
    bytes_printf(&bytes, "lost");
    assert_true(bytes.failed);
    assert_string_equal(bytes_text(&bytes), "kept");
    bytes_clear(&bytes);
    bytes_printf(&bytes, "new");
    assert_false(bytes.failed);
    assert_string_equal(bytes_text(&bytes), "new");
    bytes_fini(&bytes);
}

struct letter {
    char value;
    struct link link;
};

static void expect_letters(const struct list *list, const char *expected)
{
    const char *next = expected;

    LIST_EACH (struct letter, letter, list, link)
        assert_int_equal(letter->value, *next++);
    assert_int_equal(*next, '\0');
    for (struct link *link = list->last; link; link = link->previous)
        assert_int_equal(CONTAINER_OF(link, struct letter, link)->value, *--next);
    assert_ptr_equal(next, expected);
}

UNIT_TEST(a_list_loses_its_first_middle_and_last_while_it_is_walked)
{
    struct letter letters[5];
    struct list list = {0};

    for (int i = 0; i < 5; i++) {
        letters[i].value = (char)('a' + i);
        list_append(&list, &letters[i].link);
    }
    expect_letters(&list, "abcde");
    LIST_EACH (struct letter, letter, &list, link)
        if (strchr("ace", letter->value))
            list_remove(&list, &letter->link);
    expect_letters(&list, "bd");
    assert_ptr_equal(list_pop(&list), &letters[1].link);
    assert_ptr_equal(list_pop(&list), &letters[3].link);
    assert_null(list_pop(&list));
    expect_letters(&list, "");
}

static void count_recycling(struct packet *packet)
{
    packet->size++;
}

UNIT_TEST(a_packet_is_recycled_by_its_last_release)
{
    struct packet packet = {.references = 1, .recycle = count_recycling};

    packet_release(packet_retain(&packet));
    assert_int_equal(packet.size, 0);
    packet_release(&packet);
    assert_int_equal(packet.size, 1);
    packet_release(NULL);
}

UNIT_TEST(a_new_packet_is_aligned)
{
    struct packet *packet = packet_create(13);

    assert_int_equal(packet->size, 13);
    assert_int_equal((uintptr_t)packet->data % 8, 0);
    memset(packet->data, 1, packet->size);
    packet_release(packet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_map_finds_nothing_and_refuses_key_zero),
        cmocka_unit_test(a_map_agrees_with_a_model),
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows),
        cmocka_unit_test(bytes_stay_terminated),
        cmocka_unit_test(a_failure_of_bytes_sticks_until_they_are_cleared),
        cmocka_unit_test(a_list_loses_its_first_middle_and_last_while_it_is_walked),
        cmocka_unit_test(a_packet_is_recycled_by_its_last_release),
        cmocka_unit_test(a_new_packet_is_aligned),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
