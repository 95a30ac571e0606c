"""OpenCV: fourteen operations on a full-HD picture. A later run's time is their geometric mean."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import harness
import numpy as np

os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:0" if harness.USES_OPENCL else "disabled"
import cv2  # noqa: E402

noise = np.random.default_rng(1).integers(0, 256, (135, 240, 3), "u1")
picture = np.kron(noise, np.ones((8, 8, 1), "u1"))
plane = np.ascontiguousarray(picture[:, :, 0])

start = time.perf_counter()
assert cv2.ocl.useOpenCL() == harness.USES_OPENCL, "OpenCV did not take the device"
colour, grey, square = map(cv2.UMat, (picture, plane, plane[:512, :512].astype("f4") / 255))
turn = np.array([[0.9, 0.1, 5], [-0.1, 0.9, 40]])
OPERATIONS: list[Callable[[], Any]] = [
    lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
    lambda: cv2.GaussianBlur(colour, (7, 7), 1.5),
    lambda: cv2.Sobel(grey, cv2.CV_32F, 1, 0),
    lambda: cv2.resize(colour, (1280, 720)),
    lambda: cv2.warpAffine(grey, turn, (1920, 1080)),
    lambda: cv2.medianBlur(grey, 3),
    lambda: cv2.dilate(grey, np.ones((5, 5), "u1")),
    lambda: cv2.Canny(grey, 50, 150),
    lambda: cv2.equalizeHist(grey),
    lambda: cv2.bilateralFilter(grey, 5, 30, 3),
    lambda: cv2.pyrDown(colour),
    lambda: cv2.dft(square, flags=cv2.DFT_COMPLEX_OUTPUT),
    lambda: cv2.gemm(square, square, 1, square, 0),
    lambda: cv2.moments(grey)["m21"],
]


def finish(operation: Callable[[], Any]) -> Any:
    result = operation()
    cv2.ocl.finish()
    return result


results = [finish(operation) for operation in OPERATIONS]
first = time.perf_counter() - start
running = harness.mean(harness.running_times([partial(finish, it) for it in OPERATIONS]))
results = [finish(operation) for operation in OPERATIONS]
arrays = [result.get() if isinstance(result, cv2.UMat) else result for result in results]
harness.report(first, running, (np.abs(array).mean(dtype="f8") for array in arrays))
