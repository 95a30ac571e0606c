"""dpnp, NumPy's interface on SYCL: six operations. A later run's time is their geometric mean.

The program's own code is NumPy.
"""

import ctypes
import importlib
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import harness
import numpy as np

if harness.USES_OPENCL:
    # The wheels bring a loader of their own, which would find only Intel's driver.
    ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)
    os.environ["ONEAPI_DEVICE_SELECTOR"] = "opencl:cpu"
xp: Any = importlib.import_module("dpnp" if harness.USES_OPENCL else "numpy")

random = np.random.default_rng(1)
inputs = [random.random((2048, 2048), "f4") + 0.5 for _ in range(2)]
order = random.integers(0, 2048 * 2048, 1 << 20)

start = time.perf_counter()
x, y, places = map(xp.asarray, (*inputs, order))
flat = x.reshape(-1)
OPERATIONS: dict[str, Callable[[], Any]] = {
    "multiply and add": lambda: x * y + x,
    "exp": lambda: xp.exp(x),
    "sum of each row": lambda: xp.sum(x, axis=1),
    "cumulative sum": lambda: xp.cumsum(flat),
    "sort of each row": lambda: xp.sort(x[:256], axis=1),
    "take": lambda: xp.take(flat, places),
}


def finish(operation: Callable[[], Any]) -> Any:
    result = operation()
    if harness.USES_OPENCL:
        result.sycl_queue.wait()
    return result


results = [finish(operation) for operation in OPERATIONS.values()]
first = time.perf_counter() - start
times = harness.running_times([partial(finish, operation) for operation in OPERATIONS.values()])
for name, seconds in zip(OPERATIONS, times):
    print(f"{name}: {seconds * 1e3:.2f} ms")
arrays = [xp.asnumpy(result) if harness.USES_OPENCL else result for result in results]
# The weights make a figure depend on the order of the elements.
figures = (np.average(it, axis=-1, weights=np.arange(it.shape[-1])).mean() for it in arrays)
harness.report(first, harness.mean(times), figures)
