"""Who works on which question, and which of several outcomes counts."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from heapq import heappop, heappush
from typing import NamedTuple, Protocol

from legos_py.analysis.analyzer import Analyzer
from legos_py.analysis.options import Options
from legos_py.analysis.result import Result
from legos_py.logic.theory import Statement, Theory
from legos_py.solver.driver import Progress

Check = Callable[[Analyzer, Statement], Result]

SEARCHES = 4  # the most that race on one question
POLL = 0.05  # seconds between looks at whether work is still wanted
_SECONDS_BEFORE_RACE = 1.0
_RETRIES = 1


class Job(NamedTuple):
    theory: Theory
    questions: tuple[Statement, ...]
    options: Options
    check: Check


class Attempt(NamedTuple):
    question: int
    rival: int  # 0 for the search that the user configured
    options: Options


class Abandoned(BaseException):
    """The attempt is no longer wanted. Like an interrupt, it passes through handlers of errors."""


class Died(Exception):
    """The worker was lost during the attempt."""


class Unavailable(Exception):
    """The worker cannot take up the job at all."""


class Worker(Protocol):
    def run(
        self, attempt: Attempt, report: Callable[[Progress], None], is_wanted: Callable[[], bool]
    ) -> Result:
        """Raises `Abandoned`, `Died`, `Unavailable`, or whatever the job's `check` raises."""


class _Question:
    def __init__(self) -> None:
        self.started = 0.0
        self.running: set[int] = set()
        self.rivals = 0
        self.deaths = 0
        self.is_over = False  # for the configured search
        self.best: Result | None = None
        self.final: Result | BaseException | None = None


class Board:
    """Hands out questions in order, and then rivals to the slow ones. Any thread may call any method."""

    def __init__(self, job: Job, slots: int) -> None:
        self._job = job
        self._free = slots
        self._questions = [_Question() for _ in job.questions]
        self._waiting = list(range(len(job.questions)))  # a heap
        self._lanes = 0
        self._is_closed = False
        self._changed = threading.Condition()

    def join(self) -> bool:
        """Count one more lane, unless it is too late."""
        with self._changed:
            self._lanes += not self._is_closed
            return not self._is_closed

    def leave(self) -> None:
        with self._changed:
            self._lanes -= 1
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def wants(self, attempt: Attempt) -> bool:
        return not self._is_closed and self._questions[attempt.question].final is None

    def take(self) -> Attempt | None:
        """Wait for a lane's next attempt; None if there will be no more."""
        with self._changed:
            while not self._is_closed and (self._waiting or any(q.final is None for q in self._questions)):
                if self._free and (attempt := self._next_question() or self._next_rival()):
                    return attempt
                self._changed.wait(POLL)
            return None

    def wait_or_claim(self, index: int) -> Attempt | None:
        """Wait until the question is settled, or return an attempt that no lane is there to make."""
        with self._changed:
            while self._questions[index].final is None:
                if not self._lanes and (attempt := self._next_question()):
                    return attempt
                self._changed.wait(POLL)
            return None

    def result(self, index: int) -> Result:
        final = self._questions[index].final
        assert final is not None
        if isinstance(final, BaseException):
            raise final
        return final

    def salvage(self, start: int) -> list[Result]:
        """After `close`: the results from `start` to the last settled one, with `unknown` in the gaps."""
        finals = dict(enumerate(question.final for question in self._questions))
        settled = {index: final for index, final in finals.items() if isinstance(final, Result)}
        wanted = range(start, max(settled, default=-1) + 1)
        return [settled.get(index) or self._unknown(index, "interrupted") for index in wanted]

    def finish(self, attempt: Attempt, outcome: Result | BaseException) -> None:
        with self._changed:
            question = self._questions[attempt.question]
            question.running.remove(attempt.rival)
            self._free += 1
            if self.wants(attempt):
                self._weigh(question, attempt, outcome)
                if question.final is None and question.is_over and not question.running:
                    question.final = question.best
            self._changed.notify_all()

    def _weigh(self, question: _Question, attempt: Attempt, outcome: Result | BaseException) -> None:
        if isinstance(outcome, Died | Unavailable):
            if attempt.rival:
                return
            question.deaths += isinstance(outcome, Died)
            if question.deaths <= _RETRIES:
                heappush(self._waiting, attempt.question)
                return
            outcome = self._unknown(attempt.question, f"{outcome}, also on a second try")
        if isinstance(outcome, BaseException):
            question.final = outcome
            return
        if attempt.rival:
            outcome = replace(outcome, seconds=time.monotonic() - question.started)
        question.is_over |= not attempt.rival
        lacks_proof = outcome.answer == "sat" and self._job.options.minimal and not outcome.minimal
        if outcome.answer != "unknown" and not lacks_proof:
            question.final = outcome
        else:
            # Of equals, the configured search's is kept, since its reason names the user's timeout.
            known = [outcome] if question.best is None else [outcome, question.best]
            question.best = min(known[::-1] if attempt.rival else known, key=_shortfall)

    def _next_question(self) -> Attempt | None:
        while self._waiting:
            question = self._questions[index := heappop(self._waiting)]
            if question.final is None:
                question.started = time.monotonic()
                return self._begin(Attempt(index, 0, self._job.options))
        return None

    def _next_rival(self) -> Attempt | None:
        options, now = self._job.options, time.monotonic()
        too_late = float("inf") if options.timeout is None else options.timeout - _SECONDS_BEFORE_RACE
        slow = [
            (question.rivals, index)
            for index, question in enumerate(self._questions)
            if 0 in question.running
            and question.final is None
            and question.rivals + 1 < SEARCHES
            and _SECONDS_BEFORE_RACE <= now - question.started < too_late
        ]
        if not slow:
            return None
        question = self._questions[index := min(slow)[1]]
        question.rivals += 1
        left = options.timeout and round(options.timeout - (now - question.started), 1)
        rival = options._replace(seed=(options.seed + question.rivals) % 2**32, timeout=left)
        return self._begin(Attempt(index, question.rivals, rival))

    def _begin(self, attempt: Attempt) -> Attempt:
        self._free -= 1
        self._questions[attempt.question].running.add(attempt.rival)
        return attempt

    def _unknown(self, index: int, reason: str) -> Result:
        job = self._job
        result = Result.unknown(job.questions[index], job.theory, job.options.bound, reason)
        return replace(result, seconds=time.monotonic() - self._questions[index].started)


def _shortfall(result: Result) -> tuple[bool, int]:
    return result.answer == "unknown", result.volume or 0
