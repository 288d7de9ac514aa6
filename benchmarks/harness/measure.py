"""One command in a fresh process, under limits on CPU time and memory. Needs a POSIX system."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

# CPU time is the limit. The clock only ends a process that waits for ever.
_WALL_FACTOR, _WALL_MARGIN = 10, 30


class Usage(NamedTuple):
    code: int  # negative for a signal
    out: str
    err: str
    seconds: float  # user and system time
    wall: float
    megabytes: float  # the peak of resident memory


def measure(
    command: Sequence[object],
    seconds: float,
    megabytes: int = 4096,
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Usage:
    memory = f"ulimit -v {megabytes * 1024}; " if sys.platform == "linux" else ""
    limited = ["sh", "-c", f'ulimit -c 0; ulimit -t {math.ceil(seconds)}; {memory}exec "$@"', "sh"]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        started = time.monotonic()
        process = subprocess.Popen(
            [*limited, *map(str, command)],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            cwd=cwd,
            env={**os.environ, **(variables or {})},
        )
        watchdog = threading.Timer(
            seconds * _WALL_FACTOR + _WALL_MARGIN, os.kill, (process.pid, signal.SIGKILL)
        )
        watchdog.start()
        try:
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            watchdog.cancel()
            process.kill()
        wall = time.monotonic() - started
        out.seek(0)
        err.seek(0)
        return Usage(
            process.returncode,
            out.read().decode(errors="replace"),
            err.read().decode(errors="replace"),
            used.ru_utime + used.ru_stime,
            wall,
            used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        )
