"""Checks the solver's traces with the evaluator, which shares nothing with the search."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import pairwise

from legos_py.analysis.shapes import events_in
from legos_py.evaluate import Evaluator
from legos_py.logic.source import InternalError
from legos_py.logic.syntax import Expr
from legos_py.logic.theory import Theory
from legos_py.logic.trace import Trace, volume
from legos_py.smt import Backend


class Replay:
    """A requirement sees only the stamps and its own events, and most traces lack most events.

    So its truth is remembered for traces that have none of them.
    """

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self._events: dict[str, Collection[str]] = {}
        self._without_events: dict[tuple[int, ...], dict[str, bool]] = {}

    def confirm(
        self, trace: Trace, formula: Expr, requirements: Collection[str], bound: int | None, backend: Backend
    ) -> None:
        if not self._is_well_formed(trace, bound):
            raise InternalError("the solver's trace is malformed")
        with backend.overtime():
            evaluator = Evaluator(trace, self._theory.events, backend)
            if not evaluator.holds(formula):
                raise InternalError("replay found that the solver's trace does not answer the question")
            for name in self._broken(trace, requirements, evaluator):
                raise InternalError(f"replay found that the solver's trace breaks '{name}'")

    def _broken(self, trace: Trace, requirements: Collection[str], evaluator: Evaluator) -> Iterator[str]:
        present = {event.name for point in trace for event in point.events}
        known = self._without_events.setdefault(tuple(point.time for point in trace), {})
        for _, name, formula, _, _ in self._theory.requirements:
            if name not in requirements:
                continue
            if name not in self._events:
                self._events[name] = events_in(formula)
            if not present.isdisjoint(self._events[name]):
                holds = evaluator.holds(formula)
            else:
                holds = known[name] = known[name] if name in known else evaluator.holds(formula)
            if not holds:
                yield name

    def _is_well_formed(self, trace: Trace, bound: int | None) -> bool:
        theory = self._theory
        sorts_fit = all(
            sort.contains(value)
            for point in trace
            for event in point.events
            for value, sort in zip(event.values, theory.events[event.name].fields.values(), strict=True)
        )
        time_runs = trace[0].time >= 0 and all(a.time + theory.strict <= b.time for a, b in pairwise(trace))
        return sorts_fit and time_runs and (bound is None or volume(trace, theory.events) <= bound)
