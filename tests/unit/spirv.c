/* Argument kinds from SPIR-V, without a driver. */
#include "intercept/program/spirv.h"

#include <byteswap.h>

#include "tests/unit/unit.h"

/* clang-format off */
static const uint32_t module[] = {
    0x07230203, 0x00010000, 0, 15, 0,         /* SPIR-V 1.0, ids below 15 */
    0x0005000f, 6, 14, 0x646e696b, 0x73,      /* EntryPoint Kernel %14 "kinds" */
    0x00040015, 1, 64, 0,                     /* %1 = TypeInt 64 */
    0x00020013, 2,                            /* %2 = TypeVoid */
    0x00040020, 3, 5, 1,                      /* %3 = TypePointer CrossWorkgroup %1 */
    0x00040020, 4, 0, 1,                      /* %4 = TypePointer UniformConstant %1 */
    0x00040020, 5, 4, 1,                      /* %5 = TypePointer Workgroup %1 */
    0x0003001e, 6, 1,                         /* %6 = TypeStruct %1 */
    0x00040020, 7, 7, 6,                      /* %7 = TypePointer Function %6 */
    0x000a0019, 8, 2, 1, 0, 0, 0, 0, 0, 0,    /* %8 = TypeImage 2D ReadOnly */
    0x000a0019, 9, 2, 1, 0, 0, 0, 0, 0, 1,    /* %9 = TypeImage 2D WriteOnly */
    0x0002001a, 10,                           /* %10 = TypeSampler */
    0x00020025, 11,                           /* %11 = TypeQueue */
    0x000c0021, 12, 2,                        /* %12 = TypeFunction %2 */
        1, 3, 4, 5, 7, 8, 9, 10, 11,
    0x00050036, 2, 14, 0, 12,                 /* %14 = Function %12 */
};
/* clang-format on */

#define ALL "vbBlvIis?"
#define NONE "?????????"

/* A letter for each parameter's kind, and a capital if it is only read. The module is copied so
 * that a sanitizer sees where it ends. */
static const char *kinds(const void *data, size_t size, char *name, struct parameter_form given)
{
    static char letters[sizeof(ALL)];
    struct parameter parameters[sizeof(ALL) - 1];
    struct signature kernel = {.name = name,
                               .parameters = {.items = parameters, .count = COUNT_OF(parameters)}};
    void *copy = malloc(size ?: 1);

    assert_non_null(copy);
    for (size_t i = 0; i < COUNT_OF(parameters); i++)
        parameters[i] = (struct parameter){.form = given};
    assert_true(spirv_describe(&(signature_array){.items = &kernel, .count = 1},
                               memcpy(copy, data, size), size));
    free(copy);
    for (size_t i = 0; i < COUNT_OF(parameters); i++)
        letters[i] = (parameters[i].only_reads ? "!VNBLIS" : "?vnblis")[parameters[i].form.kind];
    return letters;
}

static const struct parameter_form unknown;

UNIT_TEST(kinds_are_read_in_either_byte_order)
{
    uint32_t swapped[COUNT_OF(module)];

    for (size_t i = 0; i < COUNT_OF(module); i++)
        swapped[i] = bswap_32(module[i]);
    assert_string_equal(kinds(module, sizeof(module), "kinds", unknown), ALL);
    assert_string_equal(kinds(swapped, sizeof(module), "kinds", unknown), ALL);
}

UNIT_TEST(other_kernels_and_the_drivers_answers_are_left_alone)
{
    struct parameter_form local = {.kind = PARAMETER_LOCAL, .address = CL_KERNEL_ARG_ADDRESS_LOCAL};

    assert_string_equal(kinds(module, sizeof(module), "kind", unknown), NONE);
    assert_string_equal(kinds(module, sizeof(module), "kinds_and_more", unknown), NONE);
    assert_string_equal(kinds(module, sizeof(module), "kinds", local), "lllllllll");
}

UNIT_TEST(truncated_modules_say_nothing)
{
    for (size_t size = 0; size < sizeof(module); size++)
        assert_string_equal(kinds(module, size, "kinds", unknown), NONE);
}

UNIT_TEST(damaged_words_give_no_wrong_kind)
{
    uint32_t damaged[COUNT_OF(module)];

    for (size_t at = 0; at < COUNT_OF(module); at++) {
        memcpy(damaged, module, sizeof(module));
        damaged[at] = UINT32_MAX;
        const char *found = kinds(damaged, sizeof(damaged), "kinds", unknown);
        for (size_t i = 0; found[i]; i++)
            assert_true(found[i] == '?' || found[i] == ALL[i] ||
                        (found[i] == 'i' && ALL[i] == 'I'));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_are_read_in_either_byte_order),
        cmocka_unit_test(other_kernels_and_the_drivers_answers_are_left_alone),
        cmocka_unit_test(truncated_modules_say_nothing),
        cmocka_unit_test(damaged_words_give_no_wrong_kind),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
