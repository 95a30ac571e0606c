"""Each of the SDK's programs as a function of its name, for the scripts that installers write."""

import os
import signal
import sys
from typing import Callable

from . import PREFIX


def __getattr__(name: str) -> Callable[[], None]:
    program = PREFIX / "bin" / name
    if not program.is_file():
        raise AttributeError(f"{program} is missing")

    def run() -> None:
        # Python ignores these, and the programs that a tool starts would inherit that.
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        os.execv(program, [str(program), *sys.argv[1:]])

    return run
