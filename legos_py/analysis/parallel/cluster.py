"""Attempts as tasks on a Dask cluster.

Each task drives a worker process as a local lane does. Dask cannot stop a thread, and this way a search that
is cancelled ends at once, and one that crashes does not take the Dask worker down.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import closing
from importlib import import_module
from typing import Any
from uuid import uuid4

from legos_py.analysis.parallel.board import POLL, Abandoned, Attempt, Died, Job, Unavailable
from legos_py.analysis.parallel.process import Process, pack
from legos_py.analysis.result import Result
from legos_py.logic.source import InputError
from legos_py.solver.driver import Progress

_PATIENCE = 10.0  # seconds to wait for the scheduler, and for a cluster without workers to get one
_SECONDS_BETWEEN_COUNTS = 1.0
_TOPIC = "legos-progress"


class Cluster:
    def __init__(self, address: str, job: Job) -> None:
        try:
            self._dask = import_module("distributed")
        except ImportError:
            raise InputError.without_extra("a scheduler", "dask") from None
        try:
            self._job = pack(job)
            self._client = self._dask.Client(address, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError, Unavailable) as error:
            raise InputError.at(None, f"cannot use the Dask scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            self.close()
            raise InputError.at(None, f"the Dask scheduler at {address} has no workers") from None
        self.threads: int = max(1, sum(self._client.nthreads().values()))
        self._counted = self._staffed = time.monotonic()
        self._listeners: dict[str, Callable[[Progress], None]] = {}
        self._client.subscribe_topic(_TOPIC, self._hear)

    def close(self) -> None:
        self._client.close()

    def run(
        self, attempt: Attempt, report: Callable[[Progress], None], is_wanted: Callable[[], bool]
    ) -> Result:
        key, heard = f"legos-{uuid4().hex}", list[Progress]()
        self._listeners[key] = heard.append
        future = None
        try:
            self._require_workers()
            future = self._client.submit(_task, self._job, tuple(attempt), key=key)
            while not future.done():
                if not is_wanted():
                    raise Abandoned
                while heard:
                    report(heard.pop(0))
                self._require_workers()
                time.sleep(POLL)
            outcome: Result | Exception = future.result()
        except self._dask.KilledWorker:
            raise Died("the Dask worker died") from None
        except (CancelledError, OSError):
            raise Died("the connection to the Dask scheduler was lost") from None
        finally:
            del self._listeners[key]
            if future is not None:
                future.release()
        if isinstance(outcome, Unavailable):
            raise InputError.at(None, f"on the Dask cluster, {outcome}")
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _require_workers(self) -> None:
        """Dask would wait for ever."""
        if self._client.status != "running":
            raise ConnectionError
        if (now := time.monotonic()) - self._counted >= _SECONDS_BETWEEN_COUNTS:
            self._counted = now
            if self._client.nthreads():
                self._staffed = now
            elif now - self._staffed > _PATIENCE:
                self._counted = 0.0
                raise Died("the Dask cluster has no workers left")

    def _hear(self, event: tuple[float, Any]) -> None:
        key, *progress = event[1]
        if listener := self._listeners.get(key):
            listener(Progress(*progress))


def _task(job: bytes, attempt: tuple[Any, ...]) -> Result | Exception:
    """Errors are returned, since Dask would log each as a failure of its own."""
    worker = import_module("distributed").get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        task = worker.state.tasks.get(key)
        return task is not None and task.state != "cancelled" and not worker.status.name.startswith("clos")

    with closing(Process(job)) as process:
        try:
            return process.run(Attempt(*attempt), lambda p: worker.log_event(_TOPIC, [key, *p]), is_wanted)
        except Abandoned:
            return Died("the Dask worker was shut down")
        except Exception as error:
            return error
