"""What the real programs share. Each is started as `python NAME.py opencl|own first|running`.

It prints one line: the seconds to its first result, the seconds of a later run (or 0 for `first`),
and some figures that stand for its result. `own` is the program's own code for CPUs.
"""

import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable

USES_OPENCL = sys.argv[1] == "opencl"
KEEPS_RUNNING = sys.argv[2] == "running"
SECONDS = 8.0
LEAST_RUNS = 4
# A driver that takes longer for a script, or for a program that a script starts, has failed.
TIME_LIMIT = 120
signal.alarm(TIME_LIMIT)


def timed(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def later_half(times: list[float]) -> float:
    middle = len(times) // 2
    return statistics.median(times[middle:])


def running_times(runs: list[Callable[[], object]]) -> list[float]:
    """For each, the median of the later half of the rounds that fit in a few seconds."""
    if not KEEPS_RUNNING:
        return [0.0] * len(runs)
    rounds: list[list[float]] = []
    start = time.perf_counter()
    while len(rounds) < LEAST_RUNS or time.perf_counter() - start < SECONDS:
        rounds.append([timed(run) for run in runs])
    return [later_half(list(times)) for times in zip(*rounds)]


def mean(times: list[float]) -> float:
    return statistics.geometric_mean(times) if all(times) else 0.0


def output_of(command: list[str], good: tuple[int, ...] = (0,)) -> bytes:
    signal.alarm(0)
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, check=False, timeout=TIME_LIMIT
    )
    if done.returncode not in good:
        said = (done.stderr or done.stdout)[-2000:].decode(errors="replace")
        sys.exit(f"{command[0]} failed ({done.returncode}): {said}")
    return done.stdout


def report(first: float, running: float, figures: Iterable[float]) -> None:
    print(first, running, *(float(figure) for figure in figures))
