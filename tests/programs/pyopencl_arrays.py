"""Checks PyOpenCL's array operations against NumPy, and prints a digest of each result."""

import hashlib
import warnings

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl import clmath
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

# PyOpenCL builds from source again, with only a warning, if it cannot use a cached binary.
warnings.filterwarnings("error", message="(?s).*(caching failed|cache)")


def show(name, result, expected):
    result = result.get()
    np.testing.assert_allclose(result, expected, rtol=1e-4 if result.dtype.kind == "f" else 0)
    print(name, hashlib.sha256(result.tobytes()).hexdigest())


context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)
x, y = random.random((2, 300_007), np.float32)
n = random.integers(0, 1000, 300_007, np.int32)
device_x, device_y, device_n = (cla.to_device(queue, values) for values in (x, y, n))

show("arithmetic", 2 * device_x + clmath.sin(device_y), 2 * x + np.sin(y))
show("slice", device_n[1001:5002] + 7, n[1001:5002] + 7)
show("gather", cla.take(device_x, device_n), x[n])
show("sum", cla.sum(device_n), n.sum())
show("dot", cla.dot(device_x, device_y), x.astype(np.float64) @ y)

# The 8-byte scalar is the size of a buffer handle.
above = ReductionKernel(context, np.int64, "0", "a + b", "v[i] > limit", "const int *v, long limit")
show("reduction", above(device_n, np.int64(500)), (n > 500).sum())

running_sum = InclusiveScanKernel(context, np.int32, "a + b", "0")
show("scan", running_sum(device_n.copy()), n.cumsum())
