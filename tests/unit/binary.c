/* Users store program binaries, so these bytes must stay readable. Never change them. */
#include "intercept/program/binary.h"

#include "tests/unit/unit.h"

static const char version_1[] =
    "CLSPANPB\266\67\6\305\17\51\257\50\1\0\0\0\0\0\0\0"     /* start */
    "\4\0\0\0\0\0\0\0\6\0\0\0\0\0\0\0vendor\1\0\0\0\0\0\0\0" /* program */
    "\5\0\0\0\0\0\0\0scale\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0"  /* kernel */
    "\3\0\0\0\0\0\0\0\10\0\0\0\0\0\0\0\233\21\0\0\0\0\0\0"   /* buffer */
    "\243\21\0\0\0\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"
    "\2\0\0\0\0\0\0\0in\4\0\0\0\0\0\0\0int*"
    "\6\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\236\21\0\0\0\0\0\0" /* sampler */
    "\243\21\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
    "\1\0\0\0\0\0\0\0s\11\0\0\0\0\0\0\0sampler_t"
    "\5\0\0\0\0\0\0\0\0codeCLSPANPB"; /* end */

UNIT_TEST(version_1_is_read)
{
    struct binary binary;

    assert_int_equal(binary_read(&binary, version_1, sizeof(version_1) - 1), CL_SUCCESS);
    assert_int_equal(binary.type, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_string_equal(binary.vendor, "vendor");
    assert_int_equal(binary.driver.size, 5);
    assert_memory_equal(binary.driver.data, "\0code", 5);
    assert_int_equal(binary.signatures.count, 1);

    const struct signature *kernel = binary.signatures.items;
    assert_string_equal(kernel->name, "scale");
    assert_true(kernel->may_print && !kernel->may_use_atomics);
    assert_int_equal(kernel->parameters.count, 2);

    const struct parameter *in = kernel->parameters.items, *sampler = in + 1;
    assert_int_equal(in->form.kind, PARAMETER_BUFFER);
    assert_int_equal(in->form.size, 8);
    assert_int_equal(in->form.address, CL_KERNEL_ARG_ADDRESS_GLOBAL);
    assert_int_equal(in->form.access, CL_KERNEL_ARG_ACCESS_NONE);
    assert_int_equal(in->form.qualifiers, CL_KERNEL_ARG_TYPE_CONST);
    assert_string_equal(in->name, "in");
    assert_string_equal(in->type_name, "int*");
    assert_int_equal(sampler->form.kind, PARAMETER_SAMPLER);
    assert_true(in->only_reads && !sampler->only_reads);
    binary_fini(&binary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(version_1_is_read)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
