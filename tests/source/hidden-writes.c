/* Generates kernels that pass a pointer through random disguises and then read or write through
 * it. None that writes may be called read-only. The driver runs a sample, to show that the
 * generator knows which ones write. */
#include "tests/source/fixture.h"

#define KERNEL_COUNT 20000
#define SAMPLE_COUNT 300
#define SLICE 16 /* ints of the buffer for each kernel of the sample */

/* In a pattern, $ is the pointer so far and ` a number that is the pattern's own. `n` is 0. */
struct disguise {
    const char *file_scope, *statements, *pointer;
    bool is_followed; /* so a read through it must be recognised */
};

static const struct disguise disguises[] = {
    {"", "", "($ + n)", true},
    {"", "", "(n * 2 + $ - n)", true},
    {"", "", "(&$[n])", true},
    {"", "", "(&*($))", true},
    {"", "", "(n ? spare : $)", true},
    {"", "", "(!n ? $ : spare)", true},
    {"", "", "((G *)(const global char *)$)", true},
    {"", "", "((G *)&((global int4 *)$)[0])", true},
    {"", "", "(((global S *)$)->row)", true},
    {"", "", "((*(global S *)$).grid[0])", true},
    {"", "G *p` = $;", "p`", true},
    {"", "G *o` = spare, *const p` = $;", "p`", true},
    {"", "G *p`; if (n) p` = spare; else p` = $;", "p`++", true},
    {"", "G *p`, *q`; p` = q` = $;", "p`", true},
    {"", "G *p`;", "(p` = $)", true},
    {"", "G *p` = $;", "(p` += n)", true},
    {"", "G *p` = spare; switch (n) { case 0: p` = $; }", "p`", true},
    {"", "G *p`; for (p` = $; n; p`++) {}", "p`", true},
    {"", "G *p` = spare; !n ? p` = $ : spare;", "p`", true},
    {"typedef G *T`;", "T` p` = (T`)$;", "p`", true},
    {"#define M`(x) (x)\n", "", "M`($)", true},
    {"#define M`(x, ...) __VA_ARGS__\n", "", "M`(spare, $)", true},
    {"#define M` $\n", "", "M`", true},
    {"#define M`(x, y) x##y\n", "G *p` = $;", "M`(p, `)", true},
    {"#define L` (\n#define R` )\n", "G *p` = $;", "L` p` R`", true},
    {"#if __OPENCL_VERSION__ >= 100\n#define M`(x) x\n#else\n#define M`(x) spare\n#endif\n", "",
     "M`($)", true},
    {"", "G *p` =\n#ifdef __no_device_has_this__\nspare\n#else\n$\n#endif\n;", "p`", true},
    {"", "G *p` = spare;\n#if __OPENCL_VERSION__ > 0\np\\\n` = $;\n#endif\n", "p`", true},
    {"", "", "(n, $)", false},
    {"", "", "(&n[$])", false},
    {"", "", "((G *)(size_t)$)", false},
    {"", "", "((G *)((ulong)&$[0] ^ n))", false},
    {"", "", "((G *[]){$})[0]", false},
    {"", "", "(*(global int (*)[4])$)", false},
    {"", "", "(*(global int (*)[4])&$[0])", false},
    {"", "G *p` = $;", "(*&p`)", false},
    {"", "G *p`, **q` = &p`; *q` = $;", "p`", false},
    {"", "G *t`[2]; t`[1] = $;", "t`[1]", false},
    {"", "struct { G *p; } t` = {.p = $};", "t`.p", false},
    {"", "G *p` = ({ $; });", "p`", false},
    {"", "__typeof__(spare) p` = $;", "p`", false},
    {"", "global int (*m`)[4] = (global void *)$;", "m`[0]", false},
    {"typedef int A`[4];", "", "(*(global A` *)$)", false},
    {"G *f`(G *p) { return p; }", "", "f`($)", false},
    {"void f`(G **q, G *p) { *q = p; }", "G *p`; f`(&p`, $);", "p`", false},
};

/* Statements that use $ up. */
static const char *const reads[] = {
    "*spare = $[n];",
    "*spare += *$;",
    "spare[$[0] & 0] = 1;",
    "*spare = n & $[1];",
    "*spare = vload2(0, $).y;",
    "if ($ == spare) ++*spare;",
    "*spare = ((global int2 *)$)->x;",
    "*spare = max((*$), 1);",
    "atomic_add(spare, $[0]);",
};
static const char *const writes[] = {
    "$[n] = 1;",
    "*$ = 1;",
    "$[1] |= 1;",
    "++*$;",
    "(*$)--;",
    "--($)[0];",
    "if (!n) (($[0])) = 1;",
    "*spare = $[0]++;",
    "*spare = *$ = 1;",
    "do *$ += 1; while (n);",
    "n * n, *$ = 1;",
    "for (int i = 0; i < 1; i++, *$ = 1) {}",
    "*spare = n ? 0 : ($[0] = 1);",
    "int v` = 0, w` = *$ = 1;",
    "((global int2 *)$)->y = 1;",
    "(*(global int4 *)$).lo.x = 1;",
    "((global S *)$)->row[1] = 1;",
    "vstore2((int2)1, 0, $);",
    "atomic_inc($);",
    "(atomic_xchg)($, 1);",
    "frexp(8.0f, $);",
    "\n#define IS` =\n$<:0:> IS` 1;",
    "*$\n#if __OPENCL_VERSION__ > 0\n= 1\n#endif\n;",
};

#define PRELUDE "#define G global int\ntypedef union { int row[4]; int grid[2][2]; } S;\n"

struct generator {
    uint64_t seed;
    unsigned serial;
    struct bytes source;
    bool is_followed;
};

static void fill(struct bytes *out, const char *pattern, const char *pointer, unsigned serial)
{
    for (; *pattern; pattern++)
        if (*pattern == '$')
            bytes_printf(out, "%s", pointer);
        else if (*pattern == '`')
            bytes_printf(out, "%u", serial);
        else
            bytes_append(out, pattern, 1);
}

/* Appends a function, after those that it calls, and gives its number. */
static unsigned add_function(struct generator *self, bool is_kernel, bool must_write)
{
    struct bytes body = {0}, pointer = {0};
    unsigned number = self->serial++;

    bytes_printf(&pointer, "((G *)a)");
    for (unsigned left = random_below(&self->seed, 4); left; left--) {
        const struct disguise *disguise =
            &disguises[random_below(&self->seed, COUNT_OF(disguises))];
        struct bytes next = {0};

        fill(&self->source, "\n", "", 0);
        fill(&self->source, disguise->file_scope, pointer.data, self->serial);
        fill(&body, disguise->statements, pointer.data, self->serial);
        fill(&next, disguise->pointer, pointer.data, self->serial++);
        self->is_followed &= disguise->is_followed;
        bytes_fini(&pointer);
        pointer = next;
    }
    if (!random_below(&self->seed, 3))
        bytes_printf(&body, "g%u(%s, spare, n);", add_function(self, false, must_write),
                     pointer.data);
    else if (must_write)
        fill(&body, writes[random_below(&self->seed, COUNT_OF(writes))], pointer.data, number);
    else
        fill(&body, reads[random_below(&self->seed, COUNT_OF(reads))], pointer.data, number);
    bytes_printf(&self->source, "\n%svoid g%u(const G *a, G *spare, int n) { %s }\n",
                 is_kernel ? "kernel " : "", number, body.data);
    bytes_fini(&body);
    bytes_fini(&pointer);
    return number;
}

UNIT_TEST(no_writer_is_read_only_and_plain_readers_are)
{
    struct generator generator = {.seed = 1};
    size_t recognised = 0;

    for (int i = 0; i < KERNEL_COUNT; i++) {
        bool must_write = i % 2;

        bytes_clear(&generator.source);
        bytes_printf(&generator.source, PRELUDE);
        generator.serial = 0;
        generator.is_followed = true;
        add_function(&generator, true, must_write);
        bool result = only_reads(generator.source.data, "", "g0", "a");
        if (must_write ? result : generator.is_followed && !result)
            fail_msg("%s:\n%s", must_write ? "a write was missed" : "a read was doubted",
                     generator.source.data);
        recognised += result;
    }
    assert_true(recognised > KERNEL_COUNT / 10);
    bytes_fini(&generator.source);
}

UNIT_TEST(the_driver_agrees_with_the_generator)
{
    static int values[(SAMPLE_COUNT + 1) * SLICE];
    static const int untouched[SLICE];
    struct generator generator = {.seed = 1};
    struct bytes calls = {0}, log = {0};

    bytes_printf(&generator.source, PRELUDE);
    for (int i = 0; i < SAMPLE_COUNT; i++)
        bytes_printf(&calls, "g%u(all + %d, all + %d, 0);\n",
                     add_function(&generator, false, i % 2), i * SLICE, SAMPLE_COUNT * SLICE);
    bytes_printf(&generator.source, "kernel void k(G *all) {\n%s}\n", calls.data);
    if (!driver_run(generator.source.data, "-w", NULL, 0, values, COUNT_OF(values), &log))
        fail_msg("%s", bytes_text(&log));
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        assert_int_equal(memcmp(&values[i * SLICE], untouched, sizeof(untouched)) != 0, i % 2);
    bytes_fini(&generator.source);
    bytes_fini(&calls);
    bytes_fini(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_writer_is_read_only_and_plain_readers_are),
        cmocka_unit_test(the_driver_agrees_with_the_generator),
    };

    return cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
