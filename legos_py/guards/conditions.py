"""Formulas on a whole trace of single events, as questions to the core."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from legos_py import analysis
from legos_py.evaluate import Evaluator
from legos_py.guards.events import arguments
from legos_py.logic.folding import always, both, eventually, implication, operation, quantify
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import NOW, Atom, Const, Expr, conjunction, constant, disjunction
from legos_py.logic.theory import EventType, Statement, Theory
from legos_py.logic.trace import Event, TimePoint, Trace


class Conditions:
    """An event's position is also its stamp."""

    def __init__(self, events: Mapping[str, EventType], timeout: float | None, solver: str) -> None:
        self._events = events
        self._options = analysis.Options(timeout=timeout, solver=solver).validated()

    @cached_property
    def _analyzer(self) -> analysis.Analyzer:
        return analysis.Analyzer(Theory(self._events, strict=True), self._options)

    def values(self, formulas: Sequence[Expr], events: Sequence[Event | None], point: int = 0) -> list[bool]:
        """By the evaluator. None stands for a time point without an event."""
        trace = tuple(TimePoint(i, () if event is None else (event,)) for i, event in enumerate(events))
        with self._analyzer.backend() as backend:
            evaluator = Evaluator(trace, self._events, backend)
            return [evaluator.holds(formula, point) for formula in formulas]

    def responsible(self, condition: Expr, events: Sequence[Event]) -> list[int]:
        """The numbers of events that still make the condition true when all others are blanked out."""
        kept = list(range(len(events)))
        size = len(kept)
        while size:
            for part in [set(kept[start : start + size]) for start in range(0, len(kept), size)]:
                rest = set(kept) - part
                if all(self.values([condition], [e if i in rest else None for i, e in enumerate(events)])):
                    kept = sorted(rest)
            size //= 2
        return [index + 1 for index in kept]

    def satisfying(self, formula: Expr) -> Trace | None:
        """Some trace with increasing stamps on which the formula holds. Raises `Undecided`."""
        result = self._analyzer.check(Statement("scenario", "guard", formula))
        if result.answer not in ("sat", "unsat"):
            raise Undecided(result.reason or "the solver gave up")
        return result.trace

    def solver_says(self, formula: Expr, events: Sequence[Event]) -> bool:
        """Is there a trace with exactly these events, where the formula holds at the last?"""
        last = constant(len(events) - 1)
        parts = [always(operation("<=", NOW, last)), eventually(both(operation("=", NOW, last), formula))]
        for declared in self._events.values():
            names, cases = arguments(declared), []
            for index, event in enumerate(events):
                if event.name == declared.name:
                    then = operation("=", NOW, constant(index))
                    values = tuple(map(Const, event.values, declared.fields.values()))
                    parts.append(eventually(both(then, Atom(event.name, values))))
                    cases.append(
                        both(then, *(operation("=", *pair) for pair in zip(names, values, strict=True)))
                    )
            only_these = implication(Atom(declared.name, names), disjunction(cases))
            parts.append(always(quantify("forall", names, only_these)))
        return self.satisfying(conjunction(parts)) is not None
