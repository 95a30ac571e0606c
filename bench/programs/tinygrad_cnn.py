"""tinygrad: the gradients of a small convolutional network, for a batch of 64 pictures."""

import os
import shutil

import harness
import numpy as np

os.environ["DEV"] = "CL" if harness.USES_OPENCL else "CPU"
os.environ.setdefault("CC", next(filter(shutil.which, ["clang", "clang-19"]), "clang"))
from tinygrad import Tensor, TinyJit  # noqa: E402

random = np.random.default_rng(1)


def tensor(*shape: int) -> Tensor:
    return Tensor(random.normal(0, 0.1, shape).astype("f4"))


pictures, labels = tensor(64, 1, 28, 28), Tensor(random.integers(0, 10, 64).astype("i4"))
weights = [tensor(32, 1, 5, 5), tensor(64, 32, 5, 5), tensor(1024, 10)]


@TinyJit
def gradients() -> list[Tensor]:
    first = pictures.conv2d(weights[0]).relu().max_pool2d()
    second = first.conv2d(weights[1]).relu().max_pool2d()
    loss = (second.flatten(1) @ weights[2]).sparse_categorical_crossentropy(labels)
    return [gradient.realize() for gradient in loss.gradient(*weights)]


figures: list[float] = []


def step() -> None:
    figures[:] = [np.linalg.norm(gradient.numpy()).item() for gradient in gradients()]


harness.report(harness.timed(step), harness.running_times([step])[0], figures)
