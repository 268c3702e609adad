#include "intercept/source/words.h"

#include "base/util.h"

/* Words are separated by spaces. A star at either end stands for anything. */
static const struct {
    unsigned marks;
    const char *words;
} classes[] = {
    {WORD_CONTROL, "if for while switch"},
    {WORD_STATEMENT, "else do case default goto"},
    {WORD_STATEMENT | WORD_RETURN, "return"},
    {WORD_SIZEOF, "sizeof vec_step _Alignof __alignof __alignof__"},
    {WORD_RECORD, "struct union enum"},
    {WORD_TYPE, "bool char uchar short ushort int uint long ulong half float double signed "
                "unsigned size_t"},
    {WORD_TYPEDEF, "typedef"},
    {WORD_EXTERN, "extern __private_extern__"},
    {WORD_KERNEL, "kernel __kernel kernel_exec __kernel_exec"},
    {WORD_ATTRIBUTE, "__attribute __attribute__"},
    {WORD_OVERLOADABLE, "overloadable __overloadable__"},
    {WORD_UNSAFE | WORD_ATOMIC, "asm __asm __asm__"},
    {WORD_UNSAFE, "typeof typeof_unqual __typeof* __auto_type _Generic __extension__ __real "
                  "__real__ __imag __imag__ __builtin_*"},
    {WORD_UNSAFE_ATTRIBUTE, "alias __alias__ weak* __weak* cleanup __cleanup__ ifunc __ifunc__ "
                            "redefine_extname attribute push_macro pop_macro"},
    {WORD_READS_FIRST, "prefetch intel_sub_group_block_read*"},
    {WORD_READS_SECOND,
     "vload2 vload3 vload4 vload8 vload16 vload_half vload_half2 vload_half3 "
     "vload_half4 vload_half8 vload_half16 vloada_half vloada_half2 vloada_half3 vloada_half4 "
     "vloada_half8 vloada_half16 async_work_group_copy async_work_group_strided_copy"},
    {WORD_MAY_WRITE, "vstore* atom* async_* fract frexp modf sincos remquo lgamma_r to_* *_pipe "
                     "enqueue_* capture_event* intel_* amd_* arm_* _*"},
    {WORD_ATOMIC, "atom_* *atomic* *Atomic* __sync_* __nvvm_atom*"},
    {WORD_PRINTS, "*printf*"},
    {WORD_RESERVED, "_* cl_* cles_* CL_* CLK_* FLT_* DBL_* HALF_* FP_* M_* HUGE_VAL* INFINITY NAN "
                    "NULL MAXFLOAT CHAR_* SCHAR_* UCHAR_* SHRT_* USHRT_* INT_* UINT_* LONG_* "
                    "ULONG_* ATOMIC_* MAX_WORK_DIM IMG_* POCL_* LLVM_* CLANG_* true false"},
};

static bool matches(const struct symbol *name, const char *word, size_t size)
{
    bool any_start = word[0] == '*', any_end = word[size - 1] == '*';

    word += any_start;
    size -= any_start + any_end;
    if (name->size < size || (name->size > size && !any_start && !any_end))
        return false;
    if (any_start && any_end)
        return memmem(name->text, name->size, word, size);
    return !memcmp(name->text + (any_start ? name->size - size : 0), word, size);
}

static bool is_listed(const struct symbol *name, const char *words)
{
    for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' '))
        if (matches(name, words, size))
            return true;
    return false;
}

void word_classify(struct symbol *name)
{
    name->marks |= WORD_CLASSIFIED;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (is_listed(name, classes[i].words))
            name->marks |= classes[i].marks;
    /* Include guards often trespass on the compiler's names. */
    if (is_listed(name, "*_H *_H_ *_H__ *_h *_h_ *_h__ *_CL *_CL_ *_CL__ *_INCLUDED*"))
        name->marks &= ~WORD_RESERVED;
}
