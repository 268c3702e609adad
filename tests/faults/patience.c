/* Work that takes long, or never ends. */
#include <unistd.h>

#include "base/clock.h"
#include "tests/faults/rig.h"

static void run_long_kernel(cl_ulong effort)
{
    cl_mem data = empty_buffer(VERDICT_SIZE);

    OK(enqueue_group(rig.remote[0], maker(rig.make, data, VERDICT_SIZE, effort, effort * 100000),
                     NULL, NULL));
    OK(clFinish(rig.remote[0]));
    OK(try_judging(rig.remote[0], data, VERDICT_SIZE, effort));
}

/* Much for a compiler, and little to send. */
static void run_long_build(cl_ulong effort)
{
    static const char head[] =
        "#define TEN(x) x x x x x x x x x x\n"
        "#define MUCH TEN(TEN(TEN(value ^= *spare; *spare += value; value ^= *spare - value;)))\n"
        "kernel void store(global ulong *to, ulong value) { *to = value; }\n"
        "kernel void ballast(volatile global ulong *spare, ulong value) {\n";
    char *source = host_zeros(sizeof(head) + effort * sizeof("MUCH ") + 1);
    char *end = stpcpy(source, head);
    cl_device_id device = device_of(rig.remote[0]);

    for (cl_ulong i = 0; i < effort; i++)
        end = stpcpy(end, "MUCH ");
    *end = '}';
    cl_program program = program_from(source);
    OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    kernel_of(program, "store");
}

/* slow kernel|build MILLISECONDS: raises the effort until one piece of work has taken that long. */
void scenario_slow(char **words)
{
    void (*run)(cl_ulong) = strcmp(words[0], "build") == 0 ? run_long_build : run_long_kernel;
    uint64_t wanted = strtoul(words[1], NULL, 10) * MILLISECONDS, taken = 0;

    made_on(rig.remote[0], VERDICT_SIZE, 0); /* so that no kernel's time is a compiler's */
    for (cl_ulong effort = 1; taken < wanted; effort *= MIN(wanted / taken + 1, 16)) {
        uint64_t start = clock_now();

        run(effort);
        taken = clock_now() - start;
    }
    OK(try_judging(rig.remote[0], made_on(rig.remote[0], VERDICT_SIZE, 1), VERDICT_SIZE, 1));
}

/* endless return|_exit: ends in that way while every worker runs a kernel. */
void scenario_endless(char **words)
{
    cl_event running[MAX_DEVICES] = {0};

    for (size_t i = 0; i < rig.remote_count; i++) {
        cl_mem data = made_on(rig.remote[i], VERDICT_SIZE, 0);

        running[i] = launch_after(rig.remote[i], maker(rig.make, data, VERDICT_SIZE, 0, FOREVER),
                                  GROUP_SIZE, NULL);
    }
    linger();
    hold("running");
    for (size_t i = 0; i < rig.remote_count; i++)
        assert_true(status_of(running[i]) > CL_COMPLETE);
    if (strcmp(words[0], "_exit") == 0)
        _exit(0);
}
