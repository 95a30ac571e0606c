"""darktable: develops a made-up Bayer picture of 2 megapixels. Later runs time its pipeline."""

import os
import re
import tempfile
from pathlib import Path

import harness
import numpy as np
import tifffile

COPIES = 8
HOME = Path(os.environ["XDG_CACHE_HOME"]) / "darktable"


def write_raw(path: Path) -> None:
    random = np.random.default_rng(1)
    patches = np.kron(random.random((30, 40, 2, 2)), np.ones((20, 20, 1, 1))) ** 2
    mosaic = patches.transpose(0, 2, 1, 3).reshape(1200, 1600)
    counts = (mosaic * 9000 + random.normal(600, 12, mosaic.shape)).astype("u2")
    matrix = [part for it in (16, -8, -2, -10, 19, 0, 0, -1, 7) for part in (it, 10)]
    # The maker, the pattern, DNG's version, the model, black, white, and the colours.
    tags = [
        (271, "s", 0, "Test"),
        (272, "s", 0, "Bayer"),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test Bayer"),
        (50714, "H", 1, 512),
        (50717, "H", 1, 16383),
        (50721, "2i", 9, matrix),
        (50728, "2I", 3, (1, 2, 1, 1, 5, 8)),
        (50778, "H", 1, 21),
    ]
    extra = [(*tag, True) for tag in tags]
    tifffile.imwrite(path, counts, photometric=32803, metadata=None, subfiletype=0, extratags=extra)


def develop(source: Path, target: Path) -> str:
    core = ["--core", "--configdir", str(HOME), "--cachedir", str(HOME), "-d", "perf"]
    core += ["--conf", "opencl=TRUE"] if harness.USES_OPENCL else ["--disable-opencl"]
    command = ["darktable-cli", str(source), str(target), "--out-ext", "tif", *core]
    return harness.output_of(command).decode()


with tempfile.TemporaryDirectory() as name:
    raws, results = Path(name, "raw"), Path(name, "result")
    raws.mkdir()
    results.mkdir()
    for number in range(COPIES):
        write_raw(raws / f"{number}.dng")
    settings = HOME / "darktablerc"
    if not settings.exists():
        # darktable lists a CPU device as disabled when it first sees one.
        develop(raws / "0.dng", results / "unused")
        enabled = re.sub(r"(?m)^(cldevice_v4_\w+=(?:\S+ ){7})1", r"\g<1>0", settings.read_text())
        settings.write_text(enabled)
    logs: list[str] = []
    first = harness.timed(lambda: logs.append(develop(raws / "0.dng", results / "first")))
    assert ("on GPU" in logs[0]) == harness.USES_OPENCL, "darktable did not take the device"
    picture, running = tifffile.imread(results / "first.tif"), 0.0
    if harness.KEEPS_RUNNING:
        times = re.findall(r"pixel pipeline processing took (\S+) secs", develop(raws, results))
        running = harness.later_half([float(it) for it in times])
    harness.report(first, running, [*picture.mean(axis=(0, 1)), *picture.std(axis=(0, 1))])
