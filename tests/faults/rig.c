#include "tests/faults/rig.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define PATTERN(i, term) ((cl_uint)(i)*2654435761U + (term))

struct rig rig;

const char rig_source[] =
    "#define PATTERN(i, term) ((uint)(i) * 2654435761u + (term))\n"
    "#define MY_WORDS(i) \\\n"
    "    ulong i = get_global_id(0) * words / 64; i < (get_global_id(0) + 1) * words / 64; i++\n"
    "kernel void make(global uint *data, ulong words, uint term, ulong spins) {\n"
    "    for (volatile ulong i = 0; i < spins; i++) continue;\n"
    "    for (MY_WORDS(i)) data[i] = PATTERN(i, term);\n"
    "}\n"
    "kernel void judge(global uint *verdict, global const uint *data, ulong words, uint term) {\n"
    "    uint wrong = 0;\n"
    "    for (MY_WORDS(i)) wrong += data[i] != PATTERN(i, term);\n"
    "    verdict[get_global_id(0)] = PATTERN(get_global_id(0), term) + wrong;\n"
    "}\n"
    "kernel void count(global uint *sums, global const uint *terms) {\n"
    "    sums[get_global_id(0)] += terms[get_global_id(0)];\n"
    "}\n"
    "kernel void stall(volatile global const uint *flag) {\n"
    "    while (!*flag) continue;\n"
    "}\n";

static void CL_CALLBACK count_notice(const char *text, const void *data, size_t size, void *user)
{
    (void)data, (void)size, (void)user;
    rig.notices += strncmp(text, "clspan: ", strlen("clspan: ")) == 0;
}

void rig_open(void)
{
    cl_platform_id platform;

    OK(clGetPlatformIDs(1, &platform, NULL));
    fx.clspan = strcmp(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "clspan") == 0;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    fx.context = NEW(clCreateContextFromType, properties, CL_DEVICE_TYPE_ALL, count_notice, NULL);
    fx.device_count = INFO(cl_uint, clGetContextInfo, fx.context, CL_CONTEXT_NUM_DEVICES);
    OK(clGetContextInfo(fx.context, CL_CONTEXT_DEVICES, sizeof(fx.devices), fx.devices, NULL));
    fx.device = fx.devices[0];

    rig.local = NULL;
    rig.remote_count = 0;
    for (cl_uint i = 0; i < fx.device_count; i++) {
        fx.queues[i] = new_queue(fx.devices[i], 0);
        if (fx.clspan && node_of(fx.devices[i]))
            rig.remote[rig.remote_count++] = fx.queues[i];
        else
            rig.local = fx.queues[i];
    }
    rig.program = built_program(rig_source, NULL);
    rig.make = kernel_of(rig.program, "make");
    rig.judge = kernel_of(rig.program, "judge");
}

void pattern_write(cl_uint *data, size_t size, cl_uint term)
{
    for (size_t i = 0; i < size / WORD; i++)
        data[i] = PATTERN(i, term);
}

bool pattern_is(const cl_uint *data, size_t size, cl_uint term)
{
    for (size_t i = 0; i < size / WORD; i++)
        if (data[i] != PATTERN(i, term))
            return false;
    return true;
}

cl_int enqueue_group(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *done)
{
    size_t items = GROUP_SIZE;

    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, after != NULL,
                                  after ? &after : NULL, done);
}

cl_kernel maker(cl_kernel make, cl_mem data, size_t size, cl_uint term, cl_ulong spins)
{
    return WITH_ARGS(make, MEM(data), ARG(cl_ulong, size / WORD), UINT(term), ARG(cl_ulong, spins));
}

cl_kernel judge(cl_mem verdict, cl_mem data, size_t size, cl_uint term)
{
    return WITH_ARGS(rig.judge, MEM(verdict), MEM(data), ARG(cl_ulong, size / WORD), UINT(term));
}

cl_mem made_on(cl_command_queue queue, size_t size, cl_uint term)
{
    cl_mem data = empty_buffer(size);

    OK(enqueue_group(queue, maker(rig.make, data, size, term, 0), NULL, NULL));
    OK(clFinish(queue));
    return data;
}

cl_int try_judging(cl_command_queue queue, cl_mem data, size_t size, cl_uint term)
{
    cl_uint seen[GROUP_SIZE] = {0};
    cl_int status;
    cl_mem verdict = clCreateBuffer(fx.context, 0, VERDICT_SIZE, NULL, &status);

    if (!verdict)
        return status;
    status = enqueue_group(queue, judge(verdict, data, size, term), NULL, NULL)
                 ?: clEnqueueReadBuffer(queue, verdict, true, 0, VERDICT_SIZE, seen, 0, NULL, NULL);
    assert_true(status != CL_SUCCESS || pattern_is(seen, VERDICT_SIZE, term));
    OK(clReleaseMemObject(verdict));
    return status;
}

void say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    assert_true(vdprintf(STDOUT_FILENO, format, arguments) > 0);
    va_end(arguments);
}

bool hold(const char *word)
{
    char newline;

    say("%s\n", word);
    return read(STDIN_FILENO, &newline, 1) == 1;
}

bool is_told_to_stop(void)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}
