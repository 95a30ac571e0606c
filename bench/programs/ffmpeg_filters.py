"""ffmpeg: five filters in a row on 720p video. A later run's time is that of one frame."""

import harness
import numpy as np

WIDTH, HEIGHT, FRAMES = 1280, 720, 60
EDGES = "0 -1 0 -1 5 -1 0 -1 0"
# The two paths round their blurs differently, which a later edge filter would magnify.
FILTERS = [f"convolution{{}}={EDGES}", "sobel{}", "dilation{}", "avgblur{}=3", "unsharp{}=5:5:1"]


def video(frames: int, output: list[str]) -> bytes:
    chain = ",".join(it.format("_opencl" if harness.USES_OPENCL else "") for it in FILTERS)
    device = []
    if harness.USES_OPENCL:
        device = ["-init_hw_device", "opencl=cpu:0.0", "-filter_hw_device", "cpu"]
        chain = f"hwupload,{chain},hwdownload,format=yuv420p"
    source = ["-f", "lavfi", "-i", f"testsrc2=size={WIDTH}x{HEIGHT},format=yuv420p"]
    work = ["-vf", chain, "-frames:v", str(frames)]
    return harness.output_of(["ffmpeg", "-v", "error", *device, *source, *work, *output, "-"])


frame: list[bytes] = []
first = harness.timed(lambda: frame.append(video(1, ["-f", "rawvideo"])))
running = 0.0
if harness.KEEPS_RUNNING:
    one, many = harness.running_times(
        [lambda: video(1, ["-f", "null"]), lambda: video(FRAMES + 1, ["-f", "null"])]
    )
    running = (many - one) / FRAMES
# The two paths treat the border differently.
luma = np.frombuffer(frame[0], "u1", WIDTH * HEIGHT).reshape(HEIGHT, WIDTH)[16:-16, 16:-16]
harness.report(first, running, [luma.mean(), luma.std()])
