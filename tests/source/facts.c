/* Which uses of a pointer count as reads, case by case. */
#include "tests/source/fixture.h"

/* Each is about `a` in kernel k(global int *a, global int *b, int n). */
struct use {
    const char *body;
    const char *before, *options;
};

#define RECORD                                                                                     \
    "typedef struct { int x; int4 v; int row[4]; int grid[2][2]; } S;\n#define s ((global S "      \
    "*)a)\n"
#define GET "int get(int i, const global int *p) { return p[i]; }\n"
#define PUT "void put(int i, const global int *p) { ((global int *)p)[i] = 1; }\n"

static const struct use reads[] = {
    {.body = ""},
    {.body = "b[a[0]] = a[n] * a[1] + *a - *(a + 1) + (n + a)[2] + -a[3];"},
    {.body = "b[0] = n & a[0] | (n >> 1) & a[1] | b[1] & *a | get_global_id(0) & a[2];"},
    {.body = "b[0] = (float)a[0] + (float)(a)[1] + max(a[0], (a[1]));"},
    {.body = "if (a) b[0] = !a || a == b || b < a + n || (a ? 1 : 2) || sizeof(a) || sizeof *a;"},
    {.body = "if (a[0]) ++n; while (*a) n--;"},
    {.body = "vstore4(vload4(0, a) + vload4(n, &a[4]), 0, b); prefetch(a + n, 4);"},
    {.body = "local int t[4]; async_work_group_copy(t, a, 4, 0);"},
    {.body = "b[0] = ((global int4 *)a)[0].x + (*(const global int4 *)(a + 4)).s01.y;"},
    {.body =
         "const global int *row = a + n * 4, *end = row + 4; while (row < end) *b++ += *row++;"},
    {.body = "global int *p; p = n ? a : a + 1; p += n; ++p; b[0] = p[0];"},
    {.body = "for (global int *p = a; p != a + n; p++) b[0] += *p;"},
    {.body = "a += n; a = b; b[0] = 1;"},
    {.body = "T t; t.a = 1; (&t)->a = 2; // a[0] = 1;\n printf(\"a[0] = 1\");"},
    {"b[0] = s->x + s[1].v.y + s->row[n] + s->grid[0][1] + *s->row; S t = s[0]; t.x = 1;", RECORD,
     ""},
    {"pointer p = (pointer)a; b[0] = *p;", "typedef global int *pointer;", ""},
    {"b[0] = get(n, a) + get(0, &a[1]); put(a[0], b);", GET PUT, ""},
    {"b[0] = twice(a);",
     "int twice(global int p[]);\n" GET "int twice(global int p[]) { return 2 * get(0, p); }", ""},
    {"b[0] = get(0, a);", "#ifdef cl_khr_fp64\n" GET "#else\n" GET "#endif\n", ""},
    {"SET(b, AT(a, 1));", "#define AT(p, i) (p)[i]\n#define SET(p, ...) *(p) = __VA_ARGS__\n", ""},
    {"b[0] = JOIN(vload, 2)(0, a).x; JOIN(b, )[0] = 1;", "#define JOIN(x, y) x##y\n", ""},
    {"OP(a, b);",
     "#if MODE == 1 && !defined OFF\n#define OP(x, y) *x = *y\n#else\n#define OP(x, y) *y = "
     "*x\n#endif\n",
     "-DMODE=2"},
    {"\n#if WIDTH > 1\n*a = 1;\n#endif\n", "#ifndef WIDTH\n#define WIDTH 1\n#endif\n", ""},
    {"b[0] = LOAD(a);",
     "#ifdef __FAST__\n#define LOAD(p) *p\n#else\n#define LOAD(p) p[0]\n#endif\n", ""},
    {.body = "b[0] =\n#if __OPENCL_VERSION__ > 120\na[0]\n#else\na[1]\n#endif\n;"},
    {.body = "\n#if 0\n*a = 1;\n#include <none.h>\n#endif\n_Pragma(\"unroll\") for (;;) *b = *a;"},
    {"b[0] = get(0, a);", "#include \"get.h\"\n#include \"get.h\"\n", ""},
    {"b[0] = get(0, a);", "#define NAME \"get.h\"\n#include NAME\n", ""},
    {"", "#ifndef __OPENCL_VERSION__\n#include <stdint.h>\n#endif\n", ""},
    {"", "kernel void other(global int *a) { *a = 1; }", ""},
};

static const struct use doubts[] = {
    {.body = "a[0] = 1;"},
    {.body = "*a += 1;"},
    {.body = "a[n]++;"},
    {.body = "--*a;"},
    {.body = "(*a)++;"},
    {.body = "*a++ = 1;"},
    {.body = "*++a = 1;"},
    {.body = "n[a] = 1;"},
    {.body = "if (n) (a[0]) = 1;"},
    {.body = "if (n) ; else (a)[0] <<= 1;"},
    {.body = "*(n, a) = 1;"},
    {.body = "*(n ? a : b) = 1;"},
    {.body = "*(a ?: b) = 1;"},
    {.body = "*(a += 1) = 1;"},
    {.body = "*(b = a) = 1;"},
    {.body = "*&a[0] = 1;"},
    {.body = "a<:0:> = 1;"},
    {.body = "a?\?(0?\?) = 1;"},
    {.body = "a[0] +\\\n= 1;"},
    {.body = "a\xc2\xa0[0] = 1;"},
    {.body = "((global int4 *)a)->xy = 1;"},
    {.body = "b[0] = 1; b = a;"},
    {.body = "global int *p = b, *q = a; p = q; n * n, *p = 1;"},
    {.body = "global int *p; global int **q = &p; *q = a; *p = 1;"},
    {.body = "global int **q = &a; **q = 1;"},
    {.body = "global int *t[] = {a}; *t[0] = 1;"},
    {.body = "struct { global int *p; } t; t.p = a; *t.p = 1;"},
    {.body = "b[0] = (long)a;"},
    {.body = "b[0] = (size_t)&a[0];"},
    {.body = "b[0] = (ptrdiff_t)&a[0];"},
    {.body = "long p = a; *(global int *)((n) * p) = 1;"},
    {.body = "(*(global int (*)[4])&a[0])[1] = 1;"},
    {.body = "global int (*p)[4]; p = a; b = p[0]; *b = 1;"},
    {.body = "b = (int2){1, 2}.x + a; *b = 1;"},
    {.body = "vstore4((int4)1, 0, a);"},
    {.body = "atomic_inc(a);"},
    {.body = "(atomic_inc)(a)[b];"},
    {.body = "frexp(1.0f, &a[1]);"},
    {.body = "local int t[4]; async_work_group_copy(a, t, 4, 0);"},
    {.body = "*({ a; }) = 1;"},
    {.body = "_Generic(0, int: a[0]) = 1;"},
    {.body = "__builtin_choose_expr(1, a[0], n) = 1;"},
    {.body = "b = &__extension__ a[0]; *b = 1;"},
    {.body = "__asm__(\"\" : \"=m\"(a[0]));"},
    {.body = "^{ *a = 1; }();"},
    {.body = "global int *p __attribute__((cleanup(f))); p = a;"},
    {.body = "extern global int *p; p = a;"},
    {"p = a; f();", "global int *p; void f(void) { *p = 1; }", ""},
    {"p = a; f();", "global int *(p); void f(void) { *p = 1; }", ""},
    {"s->x = 1;", RECORD, ""},
    {"b = s->row; *b = 1;", RECORD, ""},
    {"b = s->grid[1]; *b = 1;", RECORD, ""},
    {"s->row[0]++;", RECORD, ""},
    {"b = *(global row *)a; *b = 1;", "typedef int row[4];", ""},
    {"f(a);", "void f(global int m[][4]) { global int *p = m[0]; *p = 1; }", ""},
    {"put(0, a);", GET PUT, ""},
    {"*same(a) = 1;", "global int *same(global int *p) { return p; }", ""},
    {"*same(a) = 1;", "global int *same(global int *p) { return 0, p; }", ""},
    {"f(n ? 0, b : a, b);", "void f(global int *p, global int *q) { *p = *q; }", ""},
    {"linked(a);", "void linked(const global int *p);", ""},
    {"vload_mine(0, a);", "", ""},
    {"get(0, a);", "int get(int, const global int *);\n#ifdef cl_x\n" GET "#endif\n", ""},
    {"atom_inc(a);", "#ifdef cl_x\nint atom_inc(global int *p) { return *p; }\n#endif\n", ""},
    {"f(a);",
     "#ifdef cl_x\nvoid f(global int *p) {}\n#else\nvoid f(global int *p) { *p = 1; }\n#endif\n",
     ""},
    {"f(a);",
     "#define O __attribute__((overloadable))\nO void f(global int *);\nO void f(local int *p) {}",
     ""},
    {"f(a);", "__attribute__((weak)) void f(global int *p) {}", ""},
    {"GO;", "#define GO a[0] = 1\n", ""},
    {"GO;", "", "-DGO=*a=1"},
    {"GO;", "", "-D GO=\"*a = 1\""},
    {"a[0] IS 1;", "#define IS =\n", ""},
    {"JOIN(a, )[0] JOIN(+, =) 1;", "#define JOIN(x, y) x##y\n", ""},
    {"J(W, __OPENCL_VERSION__);",
     "#define W300 *a = 1\n#define I(x, y) x##y\n#define J(x, y) I(x, y)\n", ""},
    {"OPEN a[0]) = 1;", "#define OPEN (\n", ""},
    {"END", "#define END } void f(void) {\n#undef END\n#define END *a = 1;\n", ""},
    {"OP(a);", "#ifdef FAST\n#define OP(x) *x = 1\n#else\n#define OP(x) *x\n#endif\n", ""},
    {"OP(a);", "#ifndef M_PI\n#define M_PI 3\n#define OP(x)\n#else\n#define OP(x) *x = 1\n#endif\n",
     ""},
    {"W;",
     "#define W *a = 1\n#pragma push_macro(\"W\")\n#undef W\n#define W\n#pragma pop_macro(\"W\")\n",
     ""},
    {.body = "a[0]\n#ifdef cl_x\n+ 1;\n#else\n= 1;\n#endif\n"},
    {.body = "\n#if defined cl_x\n#elif VENDOR == 2\n*a = 1;\n#endif\n"},
    {.body = "\n#if -1 > 0u\n*a = 1;\n#endif\n"},
    {.body = "\n#if 'a' == 97\n*a = 1;\n#endif\n"},
    {.body = "\n#warning /*\n*a = 1;\n// */\n"},
    {"F\n#if 1\n(a[0] = 1);\n#endif\n", "void F(int);\n#define F(x)\n", ""},
    {"", "#include <none.h>\n", ""},
    {"", "#ifdef cl_x\n#include <none.h>\n#endif\n", ""},
    {"", "#ifdef cl_x\nkernel void k(global int *a) { *a = 1; }\n#endif\n", ""},
    {"", "#ifdef cl_x\nkernel void (k)(global int *a) { *a = 1; }\n#endif\n", ""},
    {"global int &r = a[0]; r = 1;", "", "-cl-std=CLC++"},
    {.body = "{"},
};

static bool judge(const struct use *use)
{
    struct bytes source = {0};

    write_file("get.h", "#ifndef __GET_H__\n#define __GET_H__\n" GET "#endif\n");
    bytes_printf(&source, "%s\nkernel void k(global int *a, global int *b, int n) { %s }",
                 use->before ? use->before : "", use->body);
    bool result = only_reads(source.data, use->options, "k", "a");
    bytes_fini(&source);
    return result;
}

static void is_a_read(void **state)
{
    assert_true(judge(*state));
}

static void may_be_a_write(void **state)
{
    assert_false(judge(*state));
}

UNIT_TEST(unknown_names_are_not_read_only)
{
    static const char source[] = "kernel void k(global int *a) {} void f(global int *a) {}";

    assert_true(only_reads(source, "", "k", "a"));
    assert_false(only_reads(source, "", "k", "b"));
    assert_false(only_reads(source, "", "f", "a"));
    assert_false(only_reads(source, "", "g", "a"));
}

UNIT_TEST(many_device_conditions_are_merged_or_give_up)
{
    struct bytes merged = {0}, forked = {0};

    for (int i = 0; i < 64; i++) {
        bytes_printf(&merged, "#ifdef cl_%d\nvoid f%d(void) {}\n#endif\n", i, i);
        bytes_printf(&forked, "#ifdef cl_%d\n#define M%d\n#endif\n", i, i);
    }
    assert_true(judge(&(struct use){"", merged.data, ""}));
    assert_false(judge(&(struct use){"", forked.data, ""}));
    bytes_fini(&merged);
    bytes_fini(&forked);
}

UNIT_TEST(atomics_and_printf_are_noticed)
{
    static const struct {
        const char *source;
        bool uses_atomics, prints;
    } rows[] = {
        {"void f(int atoms) { /* printf */ }\n#if 0\natomic_inc\n#endif", false, false},
        {"void f(global int *p) { atom_add(p, 1); }", true, false},
        {"#define A(x) ato##x\nvoid f(global int *p) { A(mic_inc)(p); }", true, false},
        {"void f(void) {\n#ifdef cl_x\npri\\\nntf(\"\");\n#endif\n}", false, true},
        {"#include <none.h>", true, true},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct source_bundle bundle = bundle_of(rows[i].source, "");
        struct source_facts *facts = source_facts_create(&bundle);

        assert_int_equal(source_facts_may_use_atomics(facts), rows[i].uses_atomics);
        assert_int_equal(source_facts_may_print(facts), rows[i].prints);
        source_facts_destroy(facts);
        source_bundle_fini(&bundle);
    }
}

static void add_source(struct source_facts **sum, const char *source)
{
    struct source_bundle bundle = bundle_of(source ?: "", "");
    struct source_facts *part = source ? source_facts_create(&bundle) : NULL;

    assert_true(source_facts_add(sum, part));
    source_facts_destroy(part);
    source_bundle_fini(&bundle);
}

UNIT_TEST(linked_parts_keep_only_certain_proofs)
{
#define READER "kernel void k(global int *a) { int x = *a; }\n"
#define MERGED "#ifdef cl_khr_fp64\n" READER "#endif\n"
#define FORKED "#ifdef cl_khr_fp64\n#define X\n" READER "#endif\n"
    static const struct {
        const char *first, *second; /* NULL has no source */
        bool only_reads, prints, renames_samplers;
    } rows[] = {
        {READER, "void f(sampler_t s) {} typedef long T;", true, false, false},
        {READER, "void f(void) { printf(\"\"); }", true, true, false},
        {READER, NULL, true, true, true},
        {MERGED, "sampler_t typedef S;", true, false, true},
        {MERGED, "kernel void k(global int *a) { *a = 1; }", false, false, false},
        {MERGED, "constant sampler_t s = 0; typedef __typeof__(s) S;", false, false, true},
        {MERGED, NULL, false, true, true},
        {FORKED, NULL, false, true, true},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct source_facts *sum = NULL;

        add_source(&sum, rows[i].first);
        add_source(&sum, rows[i].second);
        assert_int_equal(source_facts_only_reads(sum, "k", "a", "int*", false), rows[i].only_reads);
        assert_int_equal(source_facts_may_print(sum), rows[i].prints);
        assert_int_equal(source_facts_may_rename_samplers(sum), rows[i].renames_samplers);
        source_facts_destroy(sum);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_names_are_not_read_only),
        cmocka_unit_test(many_device_conditions_are_merged_or_give_up),
        cmocka_unit_test(atomics_and_printf_are_noticed),
        cmocka_unit_test(linked_parts_keep_only_certain_proofs),
    };

    return RUN_TABLE(reads, is_a_read) | RUN_TABLE(doubts, may_be_a_write) |
           cmocka_run_group_tests(tests, fixture_open, fixture_close);
}
