"""Runs the workers, and hands their results back in order.

A LANE is a thread that takes attempts from the `Board` and has one worker make them. While there is no lane,
the caller's own thread answers the questions.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from functools import partial

from legos_py.analysis.analyzer import Analyzer
from legos_py.analysis.options import Options
from legos_py.analysis.parallel.board import (
    SEARCHES,
    Abandoned,
    Attempt,
    Board,
    Check,
    Job,
    Unavailable,
    Worker,
)
from legos_py.analysis.result import Result
from legos_py.logic.source import InputError
from legos_py.logic.theory import Statement, Theory
from legos_py.solver.driver import Progress

Report = Callable[[str, Progress], None]
_NewWorker = Callable[[], AbstractContextManager[Worker]]

# A few times what it takes to start a worker, so that files that are nearly done do not wait for one.
_SECONDS_ALONE = 1.0


def check_many(
    theory: Theory,
    questions: Iterable[Statement],
    options: Options,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: Report | None = None,
    check: Check = Analyzer.check,
) -> Generator[Result, None, None]:
    """The questions' results, in order. Closing the generator stops every worker.

    After Ctrl-C, answers that were waiting for their turn come out before the `KeyboardInterrupt` does.

    At most `jobs` searches run at a time. With 1 they run in this process. With None the work starts here,
    and spreads over the cores once it proves slow. `scheduler` is the address of a Dask scheduler.

    Spare workers race other seeds on a slow question, so its trace, but not its verdict, can differ between
    runs. `check` can therefore run twice at once and be killed at any point: it should return what it makes
    and not write files. `report` is called from other threads, but by one at a time.
    """
    if jobs is not None and (type(jobs) is not int or jobs < 1):
        raise InputError.at(None, f"the number of jobs must be a whole number from 1 up, not {jobs!r}")
    return _results(Job(theory, tuple(questions), options.validated(), check), jobs, scheduler, report)


def _results(
    job: Job, jobs: int | None, scheduler: str | None, report: Report | None
) -> Generator[Result, None, None]:
    new_worker: _NewWorker
    with ExitStack() as stack:
        if scheduler is None:
            slots, new_worker = jobs or _cores(), partial(_process, job)
        else:
            from legos_py.analysis.parallel.cluster import Cluster

            cluster = stack.enter_context(closing(Cluster(scheduler, job)))
            slots, new_worker = jobs or cluster.threads, lambda: nullcontext(cluster)
        run = stack.enter_context(closing(_Run(job, slots, new_worker, report)))
        if scheduler is not None or (jobs or 1) > 1:
            run.open_lanes()
        elif slots > 1:
            timer = threading.Timer(_SECONDS_ALONE, run.open_lanes)
            timer.daemon = True
            stack.callback(timer.cancel)
            timer.start()
        for index in range(len(job.questions)):
            try:
                result = run.result(index)
            except KeyboardInterrupt:
                run.close()
                yield from run.board.salvage(index)
                raise
            yield result


class _Run:
    def __init__(self, job: Job, slots: int, new_worker: _NewWorker, report: Report | None) -> None:
        self._job, self._slots, self._new_worker, self._report = job, slots, new_worker, report
        self.board = Board(job, slots)
        self._lanes: list[threading.Thread] = []
        self._opening, self._reporting = threading.Lock(), threading.Lock()
        self._analyzer: Analyzer | None = None
        self._own: Attempt | None = None

    def result(self, index: int) -> Result:
        while (attempt := self.board.wait_or_claim(index)) is not None:
            self._own = attempt
            self._analyzer = self._analyzer or Analyzer(
                self._job.theory, self._job.options, self._own_progress
            )
            try:
                self.board.finish(attempt, self._job.check(self._analyzer, self._job.questions[index]))
            except Abandoned as error:
                self.board.finish(attempt, error)
        return self.board.result(index)

    def open_lanes(self) -> None:
        with self._opening:
            for _ in range(min(self._slots, len(self._job.questions) * SEARCHES)):
                if self.board.join():
                    self._lanes.append(threading.Thread(target=self._lane, daemon=True))
                    self._lanes[-1].start()

    def close(self) -> None:
        self.board.close()
        with self._opening:
            for lane in self._lanes:
                lane.join()

    def _lane(self) -> None:
        board = self.board
        with ExitStack() as stack:
            stack.callback(board.leave)
            worker = None
            while (attempt := board.take()) is not None:
                try:
                    worker = worker or stack.enter_context(self._new_worker())
                    progress, is_wanted = partial(self._progress, attempt), partial(board.wants, attempt)
                    board.finish(attempt, worker.run(attempt, progress, is_wanted))
                except BaseException as error:
                    board.finish(attempt, error)
                    if isinstance(error, Unavailable):
                        return

    def _own_progress(self, progress: Progress) -> None:
        assert self._own is not None
        if not self.board.wants(self._own):
            raise Abandoned
        self._progress(self._own, progress)

    def _progress(self, attempt: Attempt, progress: Progress) -> None:
        if self._report is not None and not attempt.rival:
            with self._reporting:
                self._report(self._job.questions[attempt.question].name, progress)


def _process(job: Job) -> AbstractContextManager[Worker]:
    from legos_py.analysis.parallel.process import Process, pack

    return closing(Process(pack(job)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
