"""Formulas on a whole trace of single events: by the evaluator, or by the SMT solver."""

from __future__ import annotations

import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property

from legos_py.analysis import Analyzer, Options
from legos_py.evaluate import Evaluator
from legos_py.guards.events import as_trace
from legos_py.guards.mapping import MatchingRule
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import (
    NOW,
    Atom,
    Const,
    Expr,
    Op,
    Quantifier,
    Temporal,
    Var,
    conjunction,
    constant,
    disjunction,
)
from legos_py.logic.theory import EventType, Theory
from legos_py.logic.trace import Event, TimePoint, Trace
from legos_py.smt import Backend, Deadline, open_backend
from legos_py.solver.driver import Goal


def arguments(event: EventType, prefix: str = "_") -> tuple[Var, ...]:
    return tuple(
        Var(f"{prefix}{event.name}_{index}", sort) for index, sort in enumerate(event.fields.values())
    )


def quantify(op: str, names: Sequence[Var], body: Expr) -> Expr:
    for name in reversed(names):
        body = Quantifier(op, name.name, name.sort, body)
    return body


class Conditions:
    def __init__(self, events: Mapping[str, EventType], timeout: float | None, solver: str) -> None:
        self._events, self._timeout, self._solver = events, timeout, solver

    @cached_property
    def _backend(self) -> Backend:
        backend = open_backend(self._solver)
        weakref.finalize(self, backend.close)
        return backend

    def evaluator(self, trace: Trace) -> Evaluator:
        self._backend.deadline = Deadline(self._timeout)
        return Evaluator(trace, self._events, self._backend)

    def matched(self, rules: Sequence[MatchingRule], events: Sequence[Event]) -> list[MatchingRule]:
        if not rules or not events:
            return []
        evaluator = self.evaluator(as_trace(events))
        return [rule for rule in rules if evaluator.holds(rule.condition)]

    def responsible(self, condition: Expr, events: Sequence[Event]) -> list[int]:
        """The numbers of events that still make the condition true when all others are blanked out."""
        kept = list(range(len(events)))
        size = len(kept)
        while size:
            for part in [set(kept[start : start + size]) for start in range(0, len(kept), size)]:
                rest = set(kept) - part
                trace = tuple(TimePoint(i, (event,) if i in rest else ()) for i, event in enumerate(events))
                if self.evaluator(trace).holds(condition):
                    kept = sorted(rest)
            size //= 2
        return [index + 1 for index in kept]

    @cached_property
    def _analyzer(self) -> Analyzer:
        return Analyzer(
            Theory(self._events, strict=True), Options(timeout=self._timeout, solver=self._solver)
        )

    def satisfying(self, formula: Expr) -> Trace | None:
        """Some trace with increasing stamps on which the formula holds. Raises `Undecided`."""
        with self._analyzer.backend() as backend:
            finding = self._analyzer.satisfy(formula, Goal(None, False), backend)
        if finding.answer not in ("sat", "unsat"):
            raise Undecided(finding.outcome.reason or "the solver gave up")
        return finding.trace

    def solver_says(self, formula: Expr, events: Sequence[Event]) -> bool:
        """Is there a trace with exactly these events, where the formula holds at the last?"""
        last = constant(len(events) - 1)
        parts = [_always(Op("<=", (NOW, last))), _eventually(Op("=", (NOW, last)), formula)]
        for declared in self._events.values():
            names, cases = arguments(declared), []
            for index, event in enumerate(events):
                if event.name == declared.name:
                    then = Op("=", (NOW, constant(index)))
                    values = tuple(map(Const, event.values, declared.fields.values()))
                    parts.append(_eventually(then, Atom(event.name, values)))
                    cases.append(
                        conjunction([then, *(Op("=", pair) for pair in zip(names, values, strict=True))])
                    )
            parts.append(
                _always(quantify("forall", names, Op("->", (Atom(declared.name, names), disjunction(cases)))))
            )
        return self.satisfying(conjunction(parts)) is not None


def _always(formula: Expr) -> Expr:
    return Temporal("always", (formula,))


def _eventually(*parts: Expr) -> Expr:
    return Temporal("eventually", (conjunction(parts),))
