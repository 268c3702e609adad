/* Fuzzes the program binary format: whatever is accepted is written back byte for byte. Each input
 * is tried as it is, and with its checksum put right so that the rest of the reader is reached. */
#include <endian.h>
#include <string.h>

#include "base/hash.h"
#include "intercept/program/binary.h"
#include "tests/fuzz/fuzz.h"

#define SEED_COUNT 3

static bool is_accepted(const void *data, size_t size)
{
    struct binary binary;
    struct bytes written = {0};
    bool claims = binary_is_clspan(data, size);
    cl_int status = binary_read(&binary, data, size);

    FUZZ_CHECK(status == CL_INVALID_BINARY || (status == CL_SUCCESS && claims));
    if (status == CL_SUCCESS) {
        binary_write(&binary, &written);
        FUZZ_CHECK(written.size == size && !memcmp(written.data, data, size));
    }
    binary_fini(&binary);
    bytes_fini(&written);
    return status == CL_SUCCESS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t start = BINARY_CHECKSUM_OFFSET + sizeof(uint64_t);
    bool was_accepted = is_accepted(data, size);

    if (size < start)
        return 0;
    uint8_t *mended = malloc(size);
    uint64_t sum = htole64(hash_bytes(HASH_START, data + start, size - start));
    FUZZ_CHECK(mended);
    memcpy(mended, data, size);
    memcpy(mended + BINARY_CHECKSUM_OFFSET, &sum, sizeof(sum));
    /* This fails too if the harness and the format disagree on the checksum. */
    FUZZ_CHECK(was_accepted == (is_accepted(mended, size) && !memcmp(mended, data, size)));
    free(mended);
    return 0;
}

/* With no kernel, then one, then two. */
bool fuzz_seed(size_t number, struct bytes *seed)
{
    struct parameter parameters[] = {
        {.form = {PARAMETER_BUFFER, 8, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE,
                  CL_KERNEL_ARG_TYPE_CONST},
         .only_reads = true,
         .name = "in",
         .type_name = "float*"},
        {.form = {.kind = PARAMETER_UNKNOWN}, .name = "", .type_name = ""},
    };
    struct signature signatures[] = {
        {.name = "scale", .may_print = true, .parameters = {.items = parameters, .count = 2}},
        {.name = "idle", .may_use_atomics = true},
    };

    if (number >= SEED_COUNT)
        return false;
    binary_write(&(struct binary){.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                                  .vendor = "vendor",
                                  .driver = {.data = "driver", .size = 6},
                                  .signatures = {.items = signatures, .count = number}},
                 seed);
    FUZZ_CHECK(is_accepted(seed->data, seed->size));
    return true;
}
