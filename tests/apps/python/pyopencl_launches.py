"""Launches kernels through PyOpenCL's layers: a kernel's own call, and the arithmetic of its arrays."""
import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1]))
fill = pyopencl.Program(queue.context, "kernel void fill(global float *x) { x[get_global_id(0)] = 1; }").build().fill
values = pyopencl.array.empty(queue, 16, numpy.float32)


def step():
    fill(queue, (16,), None, values.data)  # site: kernel
    return values + values  # site: array


for _ in range(5):
    result = step()
assert result.get().sum() == 32  # site: read
