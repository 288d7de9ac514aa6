"""A worker process, and both ends of the pipes to it.

It is a plain subprocess. Forking is unsafe beside threads, and `multiprocessing` would otherwise run the
user's script again in each worker.
"""

from __future__ import annotations

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from legos_py.analysis.analyzer import Analyzer
from legos_py.analysis.parallel.board import POLL, Abandoned, Attempt, Died, Job, Unavailable
from legos_py.analysis.result import Result
from legos_py.logic.limits import allow_nesting
from legos_py.logic.source import InternalError, LegosError
from legos_py.solver.driver import Progress

_SECONDS_BETWEEN_REPORTS = 0.1


def pack(job: Job) -> bytes:
    allow_nesting()
    try:
        return pickle.dumps(job)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise Unavailable(f"the job cannot be sent to a worker: {error}") from None


class Process:
    """Starts on first use and after each loss. Its attempts share one analyzer."""

    def __init__(self, job: bytes) -> None:
        self._job = job
        self._child: subprocess.Popen[bytes] | None = None
        self._exchange: threading.Thread | None = None

    def run(
        self, attempt: Attempt, report: Callable[[Progress], None], is_wanted: Callable[[], bool]
    ) -> Result:
        requests = [attempt] if self._child else [self._job, attempt]
        self._child = child = self._child or _start()
        replies: SimpleQueue[object] = SimpleQueue()
        self._exchange = threading.Thread(target=_exchange, args=(child, requests, replies), daemon=True)
        self._exchange.start()
        try:
            while is_wanted():
                with suppress(Empty):
                    reply = replies.get(timeout=POLL)
                    if isinstance(reply, Result):
                        return reply
                    if isinstance(reply, BaseException):
                        raise reply
                    assert isinstance(reply, Progress)
                    report(reply)
            raise Abandoned
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        child, self._child = self._child, None
        if child is None:
            return
        _kill(child.pid)
        if self._exchange is not None:
            self._exchange.join()
        with suppress(OSError), child:  # closes the pipes and waits
            pass


def _start() -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Ctrl-C is the parent's to handle, and a solver that the worker starts dies with its group.
            start_new_session=True,
        )
    except OSError as error:
        raise Unavailable(f"a worker process cannot be started: {error}") from None


def _kill(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _exchange(child: subprocess.Popen[bytes], requests: list[Any], replies: SimpleQueue[object]) -> None:
    assert child.stdin is not None and child.stdout is not None
    try:
        child.stdin.writelines(map(pickle.dumps, requests))
        child.stdin.flush()
        while isinstance(reply := pickle.load(child.stdout), Progress):
            replies.put(reply)
        replies.put(reply)
    except (OSError, EOFError, pickle.UnpicklingError):
        replies.put(Died("the worker process died"))
    except Exception as error:
        replies.put(error)


def serve() -> None:
    """The worker's side: a packed job and then attempts on stdin, progress and outcomes on stdout."""
    gc.set_threshold(200_000, 20, 100)
    allow_nesting()
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    reported = 0.0

    def send(reply: object) -> None:
        data = pickle.dumps(reply)
        with suppress(OSError):  # the parent is gone, which the listener acts on
            pipe.write(data)
            pipe.flush()

    def report(progress: Progress) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            send(progress)

    job = analyzer = None
    packed = requests.get()
    while True:
        attempt = requests.get()
        try:
            job = job or _unpack(packed)
            analyzer = analyzer or Analyzer(job.theory, job.options, report)
            analyzer.options = attempt.options
            send(job.check(analyzer, job.questions[attempt.question]))
        except (LegosError, Unavailable) as error:
            send(error)
        except MemoryError:
            send(Died("the worker process ran out of memory"))
        except Exception:
            send(InternalError(f"a worker process failed\n{traceback.format_exc()}"))


def _unpack(packed: bytes) -> Job:
    try:
        job: Job = pickle.loads(packed)
    except (ImportError, AttributeError) as error:
        raise Unavailable(f"a worker cannot load the job: {error}") from None
    return job


def _listen(requests: SimpleQueue[Any]) -> None:
    """The pipe closes however the parent ends, so no worker outlives it."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except (OSError, EOFError, pickle.UnpicklingError):
        pass
    finally:
        _kill(os.getpid())
        os._exit(1)
