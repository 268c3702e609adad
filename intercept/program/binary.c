#include "intercept/program/binary.h"

#include <endian.h>
#include <string.h>

#include "base/hash.h"

#define MAGIC "CLSPANPB"
#define WORD sizeof(uint64_t)
#define FORMAT_VERSION 1
#define MAX_PADDING 8

enum {
    KERNEL_MAY_PRINT = 1 << 0,
    KERNEL_MAY_USE_ATOMICS = 1 << 1,
};

static void put_number(struct bytes *out, uint64_t number)
{
    number = htole64(number);
    bytes_append(out, &number, WORD);
}

static void put_bytes(struct bytes *out, const char *data, size_t size)
{
    put_number(out, size);
    bytes_append(out, data, size);
}

static void put_text(struct bytes *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

static uint64_t checksum(const char *data, size_t size)
{
    size_t start = BINARY_CHECKSUM_OFFSET + WORD;

    return hash_bytes(HASH_START, data + start, size - start);
}

void binary_write(const struct binary *binary, struct bytes *out)
{
    bytes_clear(out);
    bytes_append(out, MAGIC, WORD);
    put_number(out, 0);
    put_number(out, FORMAT_VERSION);
    put_number(out, binary->type);
    put_text(out, binary->vendor);
    put_number(out, binary->signatures.count);
    ARRAY_EACH (signature, &binary->signatures) {
        put_text(out, signature->name);
        put_number(out, (signature->may_print ? KERNEL_MAY_PRINT : 0) |
                            (signature->may_use_atomics ? KERNEL_MAY_USE_ATOMICS : 0));
        put_number(out, signature->parameters.count);
        ARRAY_EACH (parameter, &signature->parameters) {
            put_number(out, parameter->form.kind);
            put_number(out, parameter->form.size);
            put_number(out, parameter->form.address);
            put_number(out, parameter->form.access);
            put_number(out, parameter->form.qualifiers);
            put_number(out, parameter->only_reads);
            put_text(out, parameter->name);
            put_text(out, parameter->type_name);
        }
    }
    put_bytes(out, binary->driver.data, binary->driver.size);
    bytes_append(out, MAGIC, WORD);
    if (!out->failed)
        memcpy(out->data + BINARY_CHECKSUM_OFFSET,
               &(uint64_t){htole64(checksum(out->data, out->size))}, WORD);
}

/* The first failure sticks, and everything after it reads as zero or empty. */
struct input {
    const char *next;
    size_t left;
    cl_int status;
};

static void reject(struct input *input, cl_int status)
{
    input->status = input->status ?: status;
    input->left = 0;
}

static const char *take(struct input *input, size_t size)
{
    if (size > input->left)
        reject(input, CL_INVALID_BINARY);
    if (input->status != CL_SUCCESS)
        return NULL;
    input->next += size;
    input->left -= size;
    return input->next - size;
}

static uint64_t take_number(struct input *input, uint64_t most)
{
    const char *data = take(input, WORD);
    uint64_t number = 0;

    if (data)
        memcpy(&number, data, WORD);
    if (le64toh(number) <= most)
        return le64toh(number);
    reject(input, CL_INVALID_BINARY);
    return 0;
}

static char *take_text(struct input *input)
{
    size_t size = take_number(input, input->left);
    const char *data = take(input, size);
    char *text = strndup(data ?: "", data ? size : 0);

    if (!text)
        reject(input, CL_OUT_OF_HOST_MEMORY);
    else if (strlen(text) != size)
        reject(input, CL_INVALID_BINARY);
    return text;
}

static void take_signature(struct input *input, struct signature *signature)
{
    *signature = (struct signature){.name = take_text(input)};
    uint64_t flags = take_number(input, KERNEL_MAY_PRINT | KERNEL_MAY_USE_ATOMICS);
    signature->may_print = flags & KERNEL_MAY_PRINT;
    signature->may_use_atomics = flags & KERNEL_MAY_USE_ATOMICS;

    for (uint64_t count = take_number(input, input->left); count && !input->status; count--) {
        if (!ARRAY_RESERVE(&signature->parameters, 1)) {
            reject(input, CL_OUT_OF_HOST_MEMORY);
            return;
        }
        struct parameter *parameter = &signature->parameters.items[signature->parameters.count++];
        parameter->form.kind = take_number(input, PARAMETER_SAMPLER);
        parameter->form.size = take_number(input, UINT32_MAX);
        parameter->form.address = take_number(input, UINT32_MAX);
        parameter->form.access = take_number(input, UINT32_MAX);
        parameter->form.qualifiers = take_number(input, UINT64_MAX);
        parameter->only_reads = take_number(input, 1);
        parameter->name = take_text(input);
        parameter->type_name = take_text(input);
    }
}

size_t binary_unpadded_size(const void *data, size_t size)
{
    const char *text = data;
    size_t end = size;

    while (end && size - end < MAX_PADDING && (!text[end - 1] || strchr("\r\n", text[end - 1])))
        end--;
    return end;
}

bool binary_is_clspan(const void *data, size_t size)
{
    return size >= WORD && (memcmp(data, MAGIC, WORD) == 0 ||
                            memcmp((const char *)data + size - WORD, MAGIC, WORD) == 0);
}

static void take_magic(struct input *input)
{
    const char *magic = take(input, WORD);

    if (magic && memcmp(magic, MAGIC, WORD) != 0)
        reject(input, CL_INVALID_BINARY);
}

cl_int binary_read(struct binary *binary, const void *data, size_t size)
{
    struct input input = {data, size, CL_SUCCESS};

    *binary = (struct binary){0};
    take_magic(&input);
    uint64_t sum = take_number(&input, UINT64_MAX);
    if (input.status || sum != checksum(data, size) ||
        take_number(&input, UINT64_MAX) != FORMAT_VERSION)
        return CL_INVALID_BINARY;
    binary->type = take_number(&input, UINT32_MAX);
    binary->vendor = take_text(&input);
    for (uint64_t count = take_number(&input, input.left); count && !input.status; count--) {
        if (!ARRAY_RESERVE(&binary->signatures, 1))
            return CL_OUT_OF_HOST_MEMORY;
        take_signature(&input, &binary->signatures.items[binary->signatures.count++]);
    }
    size_t driver_size = take_number(&input, input.left);
    const char *driver = take(&input, driver_size);
    if (driver)
        bytes_append(&binary->driver, driver, driver_size);
    take_magic(&input);
    if (input.left || !driver_size)
        reject(&input, CL_INVALID_BINARY);
    return binary->driver.failed ? CL_OUT_OF_HOST_MEMORY : input.status;
}

void binary_fini(struct binary *binary)
{
    free(binary->vendor);
    bytes_fini(&binary->driver);
    signatures_fini(&binary->signatures);
    *binary = (struct binary){0};
}
