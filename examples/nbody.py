#!/usr/bin/python3
"""The gravity on each star of a cloud, in PyOpenCL, with a share of the stars on each device."""

import sys

import numpy as np
import numpy.typing as npt
import pyopencl as cl

STARS = 2048
SOFTENING = 0.01

SOURCE = """
kernel void gravity(global const float4 *stars, int count, int first, float softening,
                    global float *pulls)
{
    float3 here = stars[first + get_global_id(0)].xyz, pull = 0;

    for (int i = 0; i < count; i++) {
        float3 way = stars[i].xyz - here;
        pull += stars[i].w * way * pown(rsqrt(dot(way, way) + softening), 3);
    }
    vstore3(pull, get_global_id(0), pulls);
}
"""

# A star is a row of x, y, z and mass; a pull is a row of x, y and z.
Rows = npt.NDArray[np.float32]


def on_devices(stars: Rows) -> Rows:
    context = cl.Context(cl.get_platforms()[0].get_devices())
    gravity = cl.Program(context, SOURCE).build().gravity
    gravity.set_scalar_arg_dtypes([None, np.int32, np.int32, np.float32, None])
    source = cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=stars)
    pulls = np.zeros((len(stars), 3), np.float32)
    reads = []
    first = 0
    for index, share in enumerate(np.array_split(pulls, context.num_devices)):
        queue = cl.CommandQueue(context, context.devices[index])
        result = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, share.nbytes)
        gravity(queue, (len(share),), None, source, len(stars), first, SOFTENING, result)
        reads.append(cl.enqueue_copy(queue, share, result, is_blocking=False))
        queue.flush()
        print(f"Device {index} ({queue.device.name}): stars {first} to {first + len(share) - 1}")
        first += len(share)
    cl.wait_for_events(reads)
    return pulls


def on_host(stars: Rows) -> Rows:
    pulls = np.zeros((len(stars), 3), np.float32)
    for pull, star in zip(pulls, stars, strict=True):
        ways = stars[:, :3].astype(np.float64) - star[:3]
        pull[:] = (stars[:, 3] * ((ways**2).sum(axis=1) + SOFTENING) ** -1.5) @ ways
    return pulls


def main() -> int:
    stars = np.random.default_rng(1).random((STARS, 4), np.float32)
    pulls, expected = on_devices(stars), on_host(stars)
    wrong = np.count_nonzero(~np.isclose(pulls, expected, 0, 1e-4 * abs(expected).max()))
    if wrong:
        print(f"WRONG: {wrong} of {pulls.size} values differ from the host's")
        return 1
    print(f"Correct: all {pulls.size} values match the host's")
    return 0


if __name__ == "__main__":
    sys.exit(main())
