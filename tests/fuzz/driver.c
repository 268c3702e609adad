/* Feeds a fuzz target its seeds, then a fixed series of mutations of them.
 *
 *   TARGET           run; a failure repeats under a debugger
 *   TARGET FOLDER    write the seeds there, for libFuzzer
 */
#include <string.h>

#include "base/array.h"
#include "base/util.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/unit.h"

#define RUN_COUNT 20000
#define MAX_MUTATIONS 6
#define MAX_SPAN 32

/* Replaces a few bytes with nothing, with one byte, or with a part of `donor`. */
static void mutate(struct bytes *input, const struct bytes *donor, uint64_t *random)
{
    static const unsigned char edges[] = {0, 1, 0x7f, 0x80, 0xff};
    size_t at = random_below(random, input->size + 1), from = random_below(random, donor->size + 1);
    size_t span = random_below(random, MAX_SPAN), removed = 1;
    unsigned char byte =
        random_below(random, 2) ? edges[span % COUNT_OF(edges)] : random_below(random, 256);
    struct bytes result = {0};

    bytes_append(&result, bytes_text(input), at);
    switch (random_below(random, 4)) {
    case 0:
        removed = span;
        break;
    case 1:
        bytes_append(&result, bytes_text(donor) + from, MIN(span, donor->size - from));
        removed = span % 2 ? span : 0;
        break;
    default:
        bytes_append(&result, &byte, 1);
    }
    at = MIN(at + removed, input->size);
    bytes_append(&result, bytes_text(input) + at, input->size - at);
    FUZZ_CHECK(!result.failed);
    bytes_fini(input);
    *input = result;
}

/* In a block of its exact size, so that a sanitizer sees a read past the end. */
static void run(const struct bytes *input)
{
    uint8_t *copy = malloc(MAX(input->size, 1));

    FUZZ_CHECK(copy);
    LLVMFuzzerTestOneInput(memcpy(copy, bytes_text(input), input->size), input->size);
    free(copy);
}

static void save(const struct bytes *seed, const char *folder, size_t number)
{
    struct bytes path = {0};

    bytes_printf(&path, "%s/seed-%zu", folder, number);
    FILE *file = fopen(bytes_text(&path), "w");
    FUZZ_CHECK(file && fwrite(bytes_text(seed), 1, seed->size, file) == seed->size &&
               !fclose(file));
    bytes_fini(&path);
}

int main(int argc, char **argv)
{
    ARRAY(struct bytes) seeds = {0};
    uint64_t random = 1;

    for (struct bytes seed = {0}; fuzz_seed(seeds.count, &seed); seed = (struct bytes){0}) {
        FUZZ_CHECK(!seed.failed && ARRAY_PUSH(&seeds, seed));
        run(&seed);
        if (argc > 1)
            save(&seed, argv[1], seeds.count);
    }
    FUZZ_CHECK(seeds.count);
    for (size_t i = 0; argc == 1 && i < RUN_COUNT; i++) {
        const struct bytes *seed = &seeds.items[i % seeds.count];
        struct bytes input = {0};

        bytes_append(&input, seed->data, seed->size);
        for (unsigned left = 1 + random_below(&random, MAX_MUTATIONS); left; left--)
            mutate(&input, &seeds.items[random_below(&random, seeds.count)], &random);
        run(&input);
        bytes_fini(&input);
    }
    ARRAY_EACH (seed, &seeds)
        bytes_fini(seed);
    ARRAY_FINI(&seeds);
    return 0;
}
