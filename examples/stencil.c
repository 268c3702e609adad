/* Heat diffusion on a grid with cold edges, cut into a slab of rows for each device.
 *
 *     stencil [WIDTH [ROWS_A_DEVICE [STEPS]]]
 *
 * After each step, neighbours exchange one row each way. The host only enqueues: events order the
 * devices among themselves. The time goes to stderr, so that the output is the same on every run.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "common.h"

#define RATE 0.2

static const char source[] =
    "kernel void diffuse(global const float *in, global float *out, float rate)\n"
    "{\n"
    "    size_t x = get_global_id(0), width = get_global_size(0);\n"
    "    size_t at = (get_global_id(1) + 1) * width + x;\n"
    "    float left = x > 0 ? in[at - 1] : 0, right = x + 1 < width ? in[at + 1] : 0;\n"
    "    out[at] = in[at] + rate * (left + right + in[at - width] + in[at + width] - 4 * in[at]);\n"
    "}\n";

struct grid {
    size_t width, rows, height; /* `rows` in a slab, `height` in all */
};

/* Each buffer holds the slab's rows between two halo rows. Steps go from one to the other. */
struct slab {
    cl_mem cells[2];
    cl_kernel kernels[2];
    cl_event computed; /* the latest step's kernel */
    cl_event sent[2];  /* the latest copies of its rows into the halos above and below */
};

/* The start is a sum of two sine modes. A step only scales each, so every later state has a closed
 * form. The fine mode changes enough from step to step that a stale halo would show. */
static void solve(const struct grid *grid, size_t steps, float *cells)
{
    double *across = allocate(grid->width, sizeof(double));

    for (size_t mode = 0; mode < 2; mode++) {
        size_t waves_x = 1 + mode * (grid->width / 16), waves_y = 1 + mode * (grid->height / 23);
        double a = M_PI * waves_x / (grid->width + 1), b = M_PI * waves_y / (grid->height + 1);
        double scale = pow(1 - RATE * (4 - 2 * cos(a) - 2 * cos(b)), steps);

        for (size_t x = 0; x < grid->width; x++)
            across[x] = sin(a * (x + 1));
        for (size_t y = 0; y < grid->height; y++) {
            double height = scale * sin(b * (y + 1));
            float *row = cells + y * grid->width;

            for (size_t x = 0; x < grid->width; x++)
                row[x] = (mode ? row[x] : 0) + height * across[x];
        }
    }
    free(across);
}

/* `cells` starts at the slab's upper halo. */
static void slab_init(struct slab *slab, const struct setup *setup, cl_command_queue queue,
                      const struct grid *grid, const float *cells)
{
    size_t size = (grid->rows + 2) * grid->width * sizeof(float);
    const float zero = 0, rate = RATE;

    for (int i = 0; i < 2; i++)
        slab->cells[i] = setup_buffer(setup, CL_MEM_READ_WRITE, size);
    for (int i = 0; i < 2; i++) {
        slab->kernels[i] = setup_kernel(setup, "diffuse");
        CHECK(clSetKernelArg(slab->kernels[i], 0, sizeof(cl_mem), &slab->cells[i]));
        CHECK(clSetKernelArg(slab->kernels[i], 1, sizeof(cl_mem), &slab->cells[1 - i]));
        CHECK(clSetKernelArg(slab->kernels[i], 2, sizeof(rate), &rate));
    }
    CHECK(clEnqueueWriteBuffer(queue, slab->cells[0], CL_FALSE, 0, size, cells, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, slab->cells[1], &zero, sizeof(zero), 0, size, 0, NULL, NULL));
}

/* Lets go of an event, if there is one, and returns the place for the next. */
static cl_event *renew(cl_event *event)
{
    if (*event)
        CHECK(clReleaseEvent(*event));
    *event = NULL;
    return event;
}

static void slab_fini(struct slab *slab)
{
    renew(&slab->computed);
    for (int i = 0; i < 2; i++) {
        renew(&slab->sent[i]);
        CHECK(clReleaseKernel(slab->kernels[i]));
        CHECK(clReleaseMemObject(slab->cells[i]));
    }
}

static void enqueue_step(const struct setup *setup, const struct grid *grid, struct slab *slabs,
                         size_t step)
{
    size_t range[] = {grid->width, grid->rows}, row = grid->width * sizeof(float);
    size_t in = step % 2, out = 1 - in;

    /* Waiting for the neighbours to fetch their halos keeps a slab from overwriting them. */
    for (cl_uint i = 0; i < setup->count; i++) {
        struct slab *slab = &slabs[i];
        cl_event waits[2];
        cl_uint count = 0;

        for (int side = 0; side < 2; side++)
            if (slab->sent[side])
                waits[count++] = slab->sent[side];
        CHECK(clEnqueueNDRangeKernel(setup->queues[i], slab->kernels[in], 2, NULL, range, NULL,
                                     count, count ? waits : NULL, renew(&slab->computed)));
        CHECK(clFlush(setup->queues[i]));
    }
    /* Each device fetches its own halos, so its queue puts them before its next kernel. OpenCL
     * leaves a buffer undefined if one queue uses it while another changes it, so the two copies
     * across a border take turns, and so do a slab's two borders: even ones first, then odd. */
    for (cl_uint parity = 0; parity < 2; parity++) {
        for (cl_uint i = parity; i + 1 < setup->count; i += 2) {
            struct slab *upper = &slabs[i], *lower = &slabs[i + 1];
            cl_event waits[3] = {lower->computed};
            cl_uint count = 1;

            if (parity)
                waits[count++] = upper->sent[0];
            if (parity && i + 2 < setup->count)
                waits[count++] = lower->sent[1];
            CHECK(clEnqueueCopyBuffer(setup->queues[i], lower->cells[out], upper->cells[out], row,
                                      (grid->rows + 1) * row, row, count, waits,
                                      renew(&lower->sent[0])));
            CHECK(clFlush(setup->queues[i]));
            CHECK(clEnqueueCopyBuffer(setup->queues[i + 1], upper->cells[out], lower->cells[out],
                                      grid->rows * row, 0, row, 1, &lower->sent[0],
                                      renew(&upper->sent[1])));
            CHECK(clFlush(setup->queues[i + 1]));
        }
    }
}

/* Waits for every device, and returns the time in seconds. */
static double finish(const struct setup *setup)
{
    struct timespec now;

    for (cl_uint i = 0; i < setup->count; i++)
        CHECK(clFinish(setup->queues[i]));
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static void simulate(const struct setup *setup, const struct grid *grid, size_t steps, float *cells)
{
    struct slab *slabs = allocate(setup->count, sizeof(*slabs));
    size_t share = grid->rows * grid->width;

    for (cl_uint i = 0; i < setup->count; i++)
        slab_init(&slabs[i], setup, setup->queues[i], grid, cells + i * share - grid->width);
    /* The first step is not timed, since drivers finish compiling at the first launch. */
    enqueue_step(setup, grid, slabs, 0);
    double start = finish(setup);
    for (size_t step = 1; step < steps; step++)
        enqueue_step(setup, grid, slabs, step);
    double seconds = finish(setup) - start;
    if (steps > 1)
        (void)fprintf(stderr, "%.3f ms a step, %.0f million cells a second\n",
                      1e3 * seconds / (steps - 1),
                      1e-6 * share * setup->count * (steps - 1) / seconds);

    for (cl_uint i = 0; i < setup->count; i++) {
        CHECK(clEnqueueReadBuffer(setup->queues[i], slabs[i].cells[steps % 2], CL_TRUE,
                                  grid->width * sizeof(float), share * sizeof(float),
                                  cells + i * share, 0, NULL, NULL));
        slab_fini(&slabs[i]);
        setup_print_device(setup, i);
        printf("rows %zu to %zu\n", i * grid->rows, (i + 1) * grid->rows - 1);
    }
    free(slabs);
}

int main(int argc, char **argv)
{
    struct grid grid = {.width = size_argument(argc, argv, 1, 1024, 1 << 20),
                        .rows = size_argument(argc, argv, 2, 512, 1 << 20)};
    size_t steps = size_argument(argc, argv, 3, 100, 1000000), wrong = 0;
    struct setup setup;

    setup_init(&setup, source);
    grid.height = grid.rows * setup.count;
    size_t total = grid.width * grid.height;
    /* With a cold row above and below, for the outer halos. */
    float *padded = allocate(total + 2 * grid.width, sizeof(float)), *cells = padded + grid.width;
    float *expected = allocate(total, sizeof(float));

    solve(&grid, 0, cells);
    simulate(&setup, &grid, steps, cells);
    setup_fini(&setup);

    /* Diffusion damps errors, so at worst each step's rounding adds to the last. */
    solve(&grid, steps, expected);
    for (size_t i = 0; i < total; i++)
        wrong += !(fabsf(cells[i] - expected[i]) <= 5e-7 * (steps + 2));
    free(expected);
    free(padded);
    return report(wrong, total);
}
