"""A guard from the past-time requirements of a specification."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

from legos_py.guards.events import checked, every_event
from legos_py.guards.guard import ALLOWED, Decision, Guard
from legos_py.logic.printer import as_written
from legos_py.logic.sorts import Value
from legos_py.logic.source import InputError, suggestion
from legos_py.logic.trace import Event, TimePoint
from legos_py.monitor import Monitor
from legos_py.spec.specification import Specification


class RequirementGuard(Guard[Event | TimePoint]):
    """A step is a `TimePoint`, or one event, which gets its stamp from `clock`.

    Refusing steps cannot enforce a duty about the future. Such requirements are in `left_out`, and
    asking for one by name is an error.
    """

    def __init__(
        self, spec: Specification, names: Iterable[str] | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        super().__init__()
        self._theory, self._clock = spec.theory, clock
        self._statements = {statement.name: statement for statement in spec.theory.requirements}
        wanted = list(self._statements if names is None else [names] if isinstance(names, str) else names)
        for name in wanted:
            if name not in self._statements:
                raise InputError.at(
                    None, f"there is no requirement '{name}'{suggestion(name, self._statements)}"
                )
        self.enforced = tuple(name for name in wanted if Monitor.of_theory(spec.theory, [name]).is_past_time)
        self.left_out = tuple(name for name in self._statements if name not in self.enforced)
        future = [name for name in wanted if name in self.left_out]
        if future and names is not None:
            raise InputError.at(self._statements[future[0]].span, f"'{future[0]}' speaks of the future")
        if not self.enforced:
            raise InputError.at(
                None, "there is no past-time requirement, so the guard would allow every step"
            )
        self._monitor = Monitor.of_theory(spec.theory, self.enforced)
        self._earliest = 0

    def commit(self, step: Event | TimePoint) -> None:
        with self._lock:
            super().commit(self._point(step))  # the clock is read once

    def _point(self, step: Event | TimePoint) -> TimePoint:
        if not isinstance(step, TimePoint):
            step = TimePoint(max(int(self._clock()), self._earliest), (step,))
        return TimePoint(step.time, tuple([checked(event, self._theory.events) for event in step.events]))

    def _rows(self, step: Event | TimePoint) -> tuple[int, list[tuple[str, tuple[Value, ...]]]]:
        point = self._point(step)
        return point.time, [(event.name, event.values) for event in point.events]

    def _decide(self, step: Event | TimePoint) -> Decision:
        reasons = []
        for report in self._monitor.peek(*self._rows(step)):
            statement = self._statements[report.name]
            values = ", ".join(f"{name} = {value!r}" for name, value in report.values.items())
            text = statement.prose or as_written(statement.formula)
            reasons.append(f"{report.name} would be broken{values and ' for '}{values}: {text}")
        return Decision(False, tuple(reasons)) if reasons else ALLOWED

    def _advance(self, step: Event | TimePoint) -> None:
        stamp, rows = self._rows(step)
        self._monitor.step(stamp, rows)
        self._earliest = stamp + self._theory.strict

    def _candidates(self) -> Iterable[Event]:
        return every_event(self._theory.events)
