"""CLBlast's SGEMM at 1024, untuned. Its own path is the OpenBLAS in NumPy."""

import ctypes
import time

import harness
import numpy as np
import pyopencl as cl

SIZE = 1024
ROW_MAJOR, AS_IT_IS = 101, 111
a, b, c = np.random.default_rng(1).random((3, SIZE, SIZE), "f4")
sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

start = time.perf_counter()
if harness.USES_OPENCL:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=it) for it in (a, b, c)]


def multiply() -> None:
    if not harness.USES_OPENCL:
        np.matmul(a, b, out=c)
        return
    size, zero = ctypes.c_size_t(SIZE), ctypes.c_size_t(0)
    left, right, result = ([ctypes.c_void_p(it.int_ptr), zero, size] for it in buffers)
    shape = [ROW_MAJOR, AS_IT_IS, AS_IT_IS, size, size, size]
    terms = [ctypes.c_float(1), *left, *right, ctypes.c_float(0), *result]
    status = sgemm(*shape, *terms, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
    assert status == 0, f"CLBlastSgemm returned {status}"
    queue.finish()


multiply()
first = time.perf_counter() - start
[running] = harness.running_times([multiply])
if harness.USES_OPENCL:
    cl.enqueue_copy(queue, c, buffers[2])
harness.report(first, running, (c - c.mean()).reshape(16, -1).std(axis=1).tolist() + [c[5, 7]])
