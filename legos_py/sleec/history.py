"""Traces in SLEEC's terms, and what responses mean on a history and its futures.

To reason about both at once, each event has two names: its own in the history, which runs up to the
present instant, and `ahead(name)` in the future, which starts at that same instant.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from legos_py.logic.folding import both, either, negation, operation, substitute, within
from legos_py.logic.sorts import Value
from legos_py.logic.syntax import TRUE, Const, Expr, conjunction, constant, disjunction
from legos_py.logic.trace import Trace
from legos_py.sleec.model import (
    INSTANT,
    Clause,
    Demand,
    Document,
    Trigger,
    called_for,
    measures_in,
    parts,
)
from legos_py.sleec.translation import Claim, Frame, always, default, measure_event


class Instant(NamedTuple):
    time: int
    events: tuple[str, ...]
    measures: Mapping[str, Value]

    def fires(self, trigger: Trigger) -> bool:
        values = {name: constant(value) for name, value in self.measures.items()}
        return trigger.event in self.events and substitute(trigger.condition, values) == TRUE


def ahead(event: str) -> str:
    return f"{event}'"


def instants(trace: Trace, document: Document, measures: Collection[str]) -> list[Instant]:
    """The trace with these measures spelt out at each instant."""
    found = []
    for point in trace:
        # Of a Boolean's two rows, the true one counts.
        stored = {event.name: event.values[0] for event in sorted(point.events) if event.values}
        values = {
            name: stored.get(measure_event(name), default(sort))
            for name, sort in document.measures.items()
            if name in measures
        }
        found.append(Instant(point.time, tuple(e.name for e in point.events if not e.values), values))
    return found


def pinned(frame: Frame, history: Sequence[Instant], clauses: Collection[Clause], until: int) -> Expr:
    """As far as the clauses can tell, the history happens, and nothing else helps them up to `until`."""
    helpful = {INSTANT, *(event for clause in clauses for event in called_for(clause.response))}
    read = {name for clause in clauses for name in measures_in(clause.trigger, clause.response)}
    demanded = {p.event for clause in clauses for p in parts(clause.response) if isinstance(p, Demand)}
    facts = []
    for event in sorted({*helpful, *demanded, *(clause.trigger.event for clause in clauses)}):
        times = [constant(at.time) for at in history if event == INSTANT or event in at.events]
        facts += [frame.some(event, time, time) for time in times]
        if event in helpful:
            facts.append(negation(frame.some(event, None, constant(until), _none_of(times))))
    for at in history:
        facts += [frame.valued(m, value, constant(at.time)) for m, value in at.measures.items() if m in read]
    return conjunction(facts)


def _none_of(times: Sequence[Expr]) -> Claim:
    return lambda time: conjunction(operation("!=", time, other) for other in times)


class Past(Frame):
    """A response holds unless the history has broken it. A deadline at the present can still be met."""

    def __init__(self, document: Document, now: Expr) -> None:
        super().__init__(document)
        self.now = now

    def some(self, event: str, low: Expr | None, high: Expr | None, claim: Claim = always) -> Expr:
        return super().some(event, low, high, lambda time: both(within(time, None, self.now), claim(time)))

    def pending(self, time: Expr, deadline: Expr | None) -> Expr:
        return (
            TRUE
            if deadline is None
            else either(within(deadline, self.now, None), within(time, self.now, None))
        )

    def unseen(self, time: Expr) -> Expr:
        return operation(">", time, self.now)


class Whole(Frame):
    """The history together with a future that the solver chooses."""

    def __init__(self, past: Past) -> None:
        super().__init__(past.document)
        self._numbers = past._numbers
        self.history = past

    def future(self, event: str, low: Expr | None, high: Expr | None, claim: Claim = always) -> Expr:
        now = self.history.now
        name, start = (INSTANT, operation("+", now, constant(1))) if event == INSTANT else (ahead(event), now)
        return super().some(name, low, high, lambda time: both(within(time, start, None), claim(time)))

    def some(self, event: str, low: Expr | None, high: Expr | None, claim: Claim = always) -> Expr:
        return either(self.history.some(event, low, high, claim), self.future(event, low, high, claim))


class Planned(Whole):
    """The history together with a given future, whose times are terms."""

    def __init__(self, past: Past, plan: Mapping[Expr, Instant]) -> None:
        super().__init__(past)
        self._plan = plan
        self._later = {time: instant for time, instant in plan.items() if time != past.now}

    def is_in_order(self) -> Expr:
        """The planned instants lie ahead, and no two are the same."""
        times = list(self._later)
        return conjunction(
            both(operation(">", time, self.history.now), _none_of(times[:index])(time))
            for index, time in enumerate(times)
        )

    def future(self, event: str, low: Expr | None, high: Expr | None, claim: Claim = always) -> Expr:
        times = (
            self._later
            if event == INSTANT
            else [t for t, at in self._plan.items() if ahead(event) in at.events]
        )
        found = [both(within(time, low, high), claim(time)) for time in times]
        return disjunction(found)

    def reading(self, terms: Sequence[Expr], time: Expr, use: Callable[..., Expr]) -> Expr:
        if time not in self._later:
            return super().reading(terms, time, use)
        sorts = self.document.measures
        values = {name: Const(value, sorts[name]) for name, value in self._later[time].measures.items()}
        return use(*[substitute(term, values) for term in terms])
