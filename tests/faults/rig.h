/* What the scenarios share: a context over the available devices, kernels that make and check a
 * pattern, and a dialogue with the test that runs the program. It fills in the API suites' `fx`,
 * and like that belongs to the main thread. A failed assertion ends the program. */
#ifndef CLSPAN_TESTS_FAULTS_RIG_H
#define CLSPAN_TESTS_FAULTS_RIG_H

#include "tests/api/work.h"

#define VERDICT_SIZE (GROUP_SIZE * WORD)
#define FOREVER UINT64_MAX /* as a number of spins */

extern struct rig {
    cl_program program;
    cl_kernel make, judge;
    cl_command_queue local; /* on a device in this process, or NULL */
    cl_command_queue remote[MAX_DEVICES];
    size_t remote_count;
    atomic_int notices; /* calls of the context's callback */
} rig;

extern const char rig_source[];

/* Everything that it makes is kept, so release_kept undoes it. */
void rig_open(void);

/* Each term gives a pattern that differs in every word from those of the others. */
void pattern_write(cl_uint *data, size_t size, cl_uint term);
bool pattern_is(const cl_uint *data, size_t size, cl_uint term);

/* One work-group. `after` and `done` may be NULL. */
cl_int enqueue_group(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *done);
/* Writes the pattern, after spinning. */
cl_kernel maker(cl_kernel make, cl_mem data, size_t size, cl_uint term, cl_ulong spins);
/* Gives `verdict` the term's pattern if `data` has it. */
cl_kernel judge(cl_mem verdict, cl_mem data, size_t size, cl_uint term);

/* A kept buffer with the pattern, made by a kernel that has ended. */
cl_mem made_on(cl_command_queue queue, size_t size, cl_uint term);
/* Runs the judge and waits. Returns the first error; without one, the data must be right. */
cl_int try_judging(cl_command_queue queue, cl_mem data, size_t size, cl_uint term);

void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says the word, and waits until the test sends a line or, for false, closes the pipe. */
bool hold(const char *word);
bool is_told_to_stop(void);

/* The scenarios. Each takes the words that follow its name. */
void scenario_work(char **words);
void scenario_loss(char **words);
void scenario_slow(char **words);
void scenario_endless(char **words);
void scenario_flood(char **words);
void scenario_held(char **words);
void scenario_exhaust(char **words);
void scenario_soak(char **words);
void scenario_churn(char **words);
void scenario_huge(char **words);

#endif
