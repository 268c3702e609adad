#include "intercept/program/spirv.h"

#include <byteswap.h>
#include <string.h>

#include "base/map.h"

#define MAGIC 0x07230203
#define HEADER_WORDS 5

enum {
    OP_ENTRY_POINT = 15,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_IMAGE = 25,
    OP_TYPE_SAMPLER = 26,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FUNCTION = 33,
    OP_FUNCTION = 54,
};

enum {
    STORAGE_CONSTANT = 0,
    STORAGE_LOCAL = 4,
    STORAGE_GLOBAL = 5,
    STORAGE_FUNCTION = 7, /* how a structure is passed by value */
    ACCESS_READ_ONLY = 0,
};

/* An instruction is known by the place of its first word, and 0 is none. */
struct module {
    const char *data;
    size_t words;
    bool is_swapped;
    struct map definitions; /* of types and functions, by id */
};

static uint32_t word_at(const struct module *module, size_t at)
{
    uint32_t word = 0;

    if (at < module->words)
        memcpy(&word, module->data + at * sizeof(word), sizeof(word));
    return module->is_swapped ? bswap_32(word) : word;
}

static uint32_t opcode(const struct module *module, size_t at)
{
    return at ? word_at(module, at) & UINT16_MAX : 0;
}

/* In words; 0 unless all of it is there. */
static size_t length(const struct module *module, size_t at)
{
    size_t words = word_at(module, at) >> 16;

    return at && at + words <= module->words ? words : 0;
}

/* Counted from 1. One that is missing has a value that means nothing. */
static uint32_t operand(const struct module *module, size_t at, size_t index)
{
    return index < length(module, at) ? word_at(module, at + index) : UINT32_MAX;
}

/* The definition of the id in an operand. */
static size_t follow(const struct module *module, size_t at, size_t index)
{
    const struct map_entry *entry = map_find(&module->definitions, operand(module, at, index));

    return entry ? entry->number : 0;
}

static enum parameter_kind kind_of(const struct module *module, size_t type)
{
    switch (opcode(module, type)) {
    case OP_TYPE_BOOL:
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
    case OP_TYPE_VECTOR:
    case OP_TYPE_STRUCT:
        return PARAMETER_VALUE;
    case OP_TYPE_IMAGE:
        return PARAMETER_IMAGE;
    case OP_TYPE_SAMPLER:
        return PARAMETER_SAMPLER;
    case OP_TYPE_POINTER:
        break;
    default:
        return PARAMETER_UNKNOWN;
    }
    switch (operand(module, type, 2)) {
    case STORAGE_CONSTANT:
    case STORAGE_GLOBAL:
        return PARAMETER_BUFFER;
    case STORAGE_LOCAL:
        return PARAMETER_LOCAL;
    case STORAGE_FUNCTION:
        return PARAMETER_VALUE;
    default:
        return PARAMETER_UNKNOWN;
    }
}

/* The name starts at the third operand, with its first byte lowest in each word. */
static bool has_name(const struct module *module, size_t entry_point, const char *name)
{
    for (size_t i = 0; i <= strlen(name); i++)
        if ((uint8_t)(operand(module, entry_point, 3 + i / 4) >> i % 4 * 8) != (uint8_t)name[i])
            return false;
    return true;
}

static void describe(const struct module *module, size_t entry_point, struct signature *signature)
{
    size_t function = follow(module, entry_point, 2), list = follow(module, function, 4);

    if (opcode(module, function) != OP_FUNCTION || opcode(module, list) != OP_TYPE_FUNCTION ||
        length(module, list) != 3 + signature->parameters.count)
        return;
    for (size_t i = 0; i < signature->parameters.count; i++) {
        struct parameter *parameter = &signature->parameters.items[i];
        size_t type = follow(module, list, 3 + i);
        enum parameter_kind kind = kind_of(module, type);

        if (kind == PARAMETER_UNKNOWN ||
            (parameter->form.address && parameter->form.kind != PARAMETER_NAMED))
            continue;
        parameter->form.kind = kind;
        parameter->only_reads =
            kind == PARAMETER_IMAGE
                ? operand(module, type, 9) == ACCESS_READ_ONLY
                : kind == PARAMETER_BUFFER && operand(module, type, 2) == STORAGE_CONSTANT;
    }
}

static bool find_definitions(struct module *module)
{
    for (size_t at = HEADER_WORDS; length(module, at); at += length(module, at)) {
        uint32_t code = opcode(module, at), id = operand(module, at, code == OP_FUNCTION ? 2 : 1);

        if (!id || id == UINT32_MAX ||
            (code != OP_FUNCTION && (code < OP_TYPE_BOOL || code > OP_TYPE_FUNCTION)))
            continue;
        struct map_entry *entry = map_insert(&module->definitions, id);
        if (!entry)
            return false;
        entry->number = (int64_t)at;
    }
    return true;
}

bool spirv_describe(signature_array *signatures, const void *data, size_t size)
{
    struct module module = {.data = data, .words = size / sizeof(uint32_t)};

    module.is_swapped = word_at(&module, 0) != MAGIC;
    if (word_at(&module, 0) != MAGIC)
        return true;
    bool ok = find_definitions(&module);
    for (size_t at = HEADER_WORDS; ok && length(&module, at); at += length(&module, at)) {
        if (opcode(&module, at) != OP_ENTRY_POINT)
            continue;
        ARRAY_EACH (signature, signatures)
            if (has_name(&module, at, signature->name))
                describe(&module, at, signature);
    }
    map_fini(&module.definitions);
    return ok;
}
