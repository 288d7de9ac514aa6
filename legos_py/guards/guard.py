"""What every guard offers to a program."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from legos_py.logic.printer import quote
from legos_py.logic.source import InputError, LegosError, Undecided
from legos_py.logic.trace import Event

Step = TypeVar("Step")


def event(name: str, /, **args: Any) -> Event:
    return Event(name, tuple(args), tuple(args.values()))


class Decision(NamedTuple):
    """True if the step is allowed. A step that is `undecided` is refused."""

    allowed: bool
    reasons: tuple[str, ...] = ()
    undecided: bool = False

    def __bool__(self) -> bool:
        return self.allowed

    def __str__(self) -> str:
        verdict = "allowed" if self.allowed else "undecided, so refused" if self.undecided else "refused"
        return "\n  ".join([verdict, *self.reasons])


ALLOWED = Decision(True)


def _undecided(error: Undecided) -> Decision:
    return Decision(False, (str(error),), undecided=True)


class Refused(LegosError):
    """`commit` did not take the step, and the guard is as it was."""

    def __init__(self, step: object, decision: Decision) -> None:
        super().__init__(step, decision)
        self.step = step
        self.decision = decision

    def __str__(self) -> str:
        step = self.step
        return f"{show_event(step) if isinstance(step, Event) else step} is {self.decision}"


def show_event(event: Event) -> str:
    """In the spelling of steps and traces, so that it can be typed back in."""

    def show(value: object) -> str:
        return (
            quote(value)
            if isinstance(value, str)
            else str(value).lower()
            if type(value) is bool
            else str(value)
        )

    return f"{event.name}({', '.join(f'{field}={show(value)}' for field, value in event.args.items())})"


class Guard(ABC, Generic[Step]):
    """Decides each step against the steps committed so far. Threads may share one.

    Only `commit` decides and acts at once: another thread may commit after `allows` has answered.
    A subclass's hooks are called with the lock held.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._steps: list[Step] = []

    @abstractmethod
    def _decide(self, step: Step) -> Decision:
        """Changes nothing that a later answer depends on. May raise `Undecided` or `InputError`."""

    @abstractmethod
    def _advance(self, step: Step) -> None:
        """Take in a step that was just allowed."""

    def _allows(self, step: Step) -> bool:
        """Override it where a bare answer is cheaper than one with reasons."""
        return self._decide(step).allowed

    def _take(self, step: Step) -> Decision:
        """Decide, and advance if that is allowed. Override it where the two can share their work."""
        decision = self._decide(step)
        if decision.allowed:
            self._advance(step)
        return decision

    def _candidates(self) -> Iterable[Step]:
        raise InputError.at(None, "this guard cannot list every step; pass the candidates")

    @property
    def trace(self) -> tuple[Step, ...]:
        with self._lock:
            return tuple(self._steps)

    def allows(self, step: Step) -> bool:
        with self._lock:
            try:
                return self._allows(step)
            except Undecided:
                return False

    def check(self, step: Step) -> Decision:
        """Whether the step is allowed and, if it is not, why."""
        with self._lock:
            try:
                return self._decide(step)
            except Undecided as error:
                return _undecided(error)

    def allowed(self, candidates: Iterable[Step] | None = None) -> list[Step]:
        """The candidates that could come next, all judged against the same trace."""
        with self._lock:
            return list(filter(self.allows, self._candidates() if candidates is None else candidates))

    def commit(self, step: Step) -> None:
        """Take the step, or raise `Refused`."""
        with self._lock:
            try:
                decision = self._take(step)
            except Undecided as error:
                decision = _undecided(error)
            if not decision.allowed:
                raise Refused(step, decision)
            self._steps.append(step)
