"""Decides whether some firings, the causes, can leave a history without a future.

The solver proposes a history that has broken no rule and in which the causes fire, and then looks for a
future. If there is one, it becomes a plan, with its times measured from the causes, and the next history
must defeat every plan so far. When no history can, those causes never conflict.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from legos_py.analysis import Analyzer, Options
from legos_py.analysis.analyzer import Finding
from legos_py.logic.folding import both, either, negation, operation
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import FALSE, Expr, Quantifier, conjunction, constant, stamp, walk
from legos_py.logic.theory import EventType, Statement
from legos_py.sleec.essence import NOTHING
from legos_py.sleec.history import Instant, Past, Planned, Whole, ahead, instants, pinned
from legos_py.sleec.model import Clause, Demand, Document, Lasts, called_for, literal, parts
from legos_py.sleec.reach import Reach, Slice
from legos_py.sleec.translation import measure_event, vocabulary
from legos_py.smt import Backend
from legos_py.solver.driver import Goal

MAX_CAUSES = 6
# Room in the past for a window whose length is a measure.
_LONGEST_READING = 10**10


class Situation(NamedTuple):
    history: tuple[Instant, ...]  # the rule fires at its last instant
    owners: frozenset[str]  # rules and relations that leave it no future


class Allowance(NamedTuple):
    histories: float  # how many may still be proposed
    steps: int | None  # for each call of the solver


class _Scope(NamedTuple):
    causes: Sequence[Clause]  # the first fires at the present
    future: Slice
    history: Slice
    measures: frozenset[str]


class _Branch(NamedTuple):
    """The conflicts that use all the `needed` rules in the future, and none but the `allowed` ones."""

    needed: frozenset[str]
    allowed: frozenset[str]
    facts: list[Expr]  # about the history: what was given, and that each plan so far fails


class Futures:
    def __init__(self, document: Document, fresh: Document, options: Options) -> None:
        """`fresh` has the rules as they bear on firings in the future."""
        self._document, self._fresh, self._options = document, fresh, options
        self._reach, self._ahead = Reach(document), Reach(fresh)
        every = [part for clause in document.clauses for part in parts(clause.response)]
        limits = [limit for part in every if isinstance(part, Demand) for limit in (part.low, part.high)]
        lead_in = sum(part.low is None for part in every if isinstance(part, Demand))
        limits += [part.duration for part in every if isinstance(part, Lasts)]
        lengths = [_LONGEST_READING if (n := literal(limit)) is None else abs(n) for limit in limits if limit]
        self._offsets = {0, 1, *lengths, *(length + 1 for length in lengths)}
        # Time has no other landmark, so the present can be any stamp that leaves the history enough room.
        self._now = (MAX_CAUSES + lead_in) * (sum(lengths) + 1)
        self.past = Past(document, constant(self._now))
        self._whole = Whole(self.past)
        self.allowance = Allowance(0, None)
        self.never_fire: set[str] = set()  # in a history that has broken no rule
        self._probed: set[str] = set()

    @cached_property
    def _analyzer(self) -> Analyzer:
        document, whole = self._document, self._whole
        theory = vocabulary(document, [*document.events, *map(ahead, document.events)])
        marks = {_mark(n): EventType(_mark(n), {}, auxiliary=True) for n in range(1, MAX_CAUSES)}
        formulas = {
            item.key: conjunction(map(self.past.obeyed, item.clauses))
            for item in (*document.rules, *document.relations)
        }
        for item in (*self._fresh.rules, *self._fresh.relations):
            formulas[ahead(item.key)] = conjunction(_kept(whole, clause) for clause in item.clauses)
        statements = [Statement("requirement", name, formula) for name, formula in formulas.items()]
        theory = theory._replace(
            events={**theory.events, **marks}, requirements=(*statements, *theory.requirements)
        )
        return Analyzer(theory, self._options)

    def _scope(self, causes: Sequence[Clause], given: Expr, rules: Collection[str] | None) -> _Scope:
        future = self._ahead.slice(event for cause in causes for event in called_for(cause.response))
        kept = [c for c in future.clauses if rules is None or c.owner in rules or c.is_invariant]
        future = future._replace(clauses=tuple(c for c in kept if c.response != NOTHING))
        mentioned = {part.domain for part in walk(given) if isinstance(part, Quantifier)}
        events = [
            *(cause.trigger.event for cause in causes),
            *filter(mentioned.__contains__, self._document.events),
        ]
        for clause in (*causes, *future.clauses):
            events += [*called_for(clause.response), *(part.event for part in _demands(clause))]
        history = self._reach.slice(events)
        return _Scope(causes, future, history, frozenset(history.measures))

    def situation(
        self, causes: Sequence[Clause], given: Expr, backend: Backend, rules: Collection[str] | None = None
    ) -> Situation | None:
        """A situation with these causes in which `given` is true, or None if there is none.

        Only the `rules` (default: all) count in the future.
        """
        if given == FALSE or any(cause.owner in self.never_fire for cause in causes):
            return None
        scope = self._scope(causes, given, rules)
        ending = conjunction(map(self._ends, sorted(scope.future.events & self._ahead.endless)))
        branches = [_Branch(frozenset(), frozenset(scope.future.owners), [given])]
        while branches:
            if self.allowance.histories <= 0:
                raise Undecided(
                    "the search for a situation did not settle; a bound on the causes lets it go on"
                )
            self.allowance = self.allowance._replace(histories=self.allowance.histories - 1)
            needed, allowed, facts = branches[-1]
            if (proposed := self._propose(scope, facts, needed, backend)) is None:
                branches.pop()
                continue
            history, times = proposed
            happened = pinned(self.past, history, [*causes, *scope.future.clauses], self._now)
            own, *others = (
                self._whole.holds(c.response, constant(t)) for c, t in zip(scope.causes, times, strict=True)
            )
            finding = self._solve(scope, both(happened, ending, own, *others), map(ahead, allowed), backend)
            if finding.trace is not None:
                if self.allowance.histories <= 0:
                    continue
                future = [
                    at
                    for at in instants(finding.trace, self._document, scope.measures)
                    if at.time >= self._now
                ]
                facts += [negation(self._works(scope, plan, allowed)) for plan in self._plans(future, times)]
                continue
            used = {name for name in allowed if ahead(name) in (finding.core or ())}
            # Is there a future once the first cause is waived? If not, other rules are to blame.
            core = (
                self._solve(scope, both(happened, ending, *others), map(ahead, used), backend).core
                if others and used - needed
                else None
            )
            if core is None:
                shifted = tuple(at._replace(time=at.time - history[0].time) for at in history)
                return Situation(shifted, frozenset({*used, *(cause.owner for cause in scope.causes)}))
            blamed = sorted(name for name in used - needed if ahead(name) in core)
            branches[-1:] = [_Branch(needed.union(blamed), allowed, facts)]
            branches += [
                _Branch(needed.union(blamed[:n]), allowed - {name}, [*facts]) for n, name in enumerate(blamed)
            ]
        return None

    def _ends(self, event: str) -> Expr:
        """True of every future, which is finite. Saying so spares the solver a long chase."""
        future = self._whole.future

        def is_last(time: Expr) -> Expr:
            return negation(future(event, operation("+", time, constant(1)), None))

        return either(negation(future(event, None, None)), future(event, None, None, is_last))

    def _propose(
        self, scope: _Scope, facts: list[Expr], needed: frozenset[str], backend: Backend
    ) -> tuple[list[Instant], list[int]] | None:
        """A history in which the causes fire and all but the first have a future, and when they fire."""
        past, now, (rule, *others) = self.past, self.past.now, scope.causes
        facts = [past.occurs(rule.trigger, now, now), *facts]
        for number, cause in enumerate(others, 1):
            time = time_of(number)
            facts += [past.occurs(cause.trigger, time, time), self._whole.holds(cause.response, time)]
            if cause.owner == rule.owner:
                facts.append(operation("<", time, now))
            facts += [operation("<", time_of(n), time) for n in range(1, number) if others[n - 1] is cause]
        formula = conjunction(facts)
        for number in range(1, len(scope.causes)):
            formula = Quantifier("exists", f"cause{number}", _mark(number), formula)
        finding = self._solve(scope, formula, [*scope.history.owners, *map(ahead, needed)], backend)
        if (trace := finding.trace) is None:
            if finding.outcome.search.induction:
                self._probe(scope, backend)
            return None
        self._reach.confirm(trace, scope.history)
        seen = [at for at in instants(trace, self._document, scope.measures) if at.time <= self._now]
        times = [next(at.time for at in seen if _mark(n) in at.events) for n in range(1, len(scope.causes))]
        history = [
            at._replace(events=tuple(e for e in at.events if e in scope.history.events)) for at in seen
        ]
        return history, [self._now, *times]

    def _probe(self, scope: _Scope, backend: Backend) -> None:
        """A proof by induction is dear, and often shows that a rule cannot fire at all. Ask that once."""
        rules = {rule.key for rule in self._document.rules}
        for cause in scope.causes:
            if cause.owner in rules - self._probed:
                self._probed.add(cause.owner)
                fires = self.past.occurs(cause.trigger, None, None)
                if self._solve(scope, fires, scope.history.owners, backend).trace is None:
                    self.never_fire.add(cause.owner)

    def _solve(self, scope: _Scope, formula: Expr, rules: Iterable[str], backend: Backend) -> Finding:
        finding = self._analyzer.satisfy(
            formula,
            Goal(budget=self.allowance.steps),
            backend,
            {*rules, *map(measure_event, scope.measures)},
        )
        if finding.answer == "unknown":
            raise Undecided(finding.outcome.reason)
        return finding

    def _plans(self, future: list[Instant], times: list[int]) -> list[dict[Expr, Instant]]:
        """The future measured from each cause, and with each instant measured from its likeliest cause."""
        now = self.past.now

        def term(at: Instant, cause: int) -> Expr:
            start = time_of(cause) if cause else now
            return now if at.time == self._now else operation("+", start, constant(at.time - times[cause]))

        def likeliest(at: Instant) -> int:
            return max(range(len(times)), key=lambda cause: (at.time - times[cause] in self._offsets, cause))

        choices = [[term(at, cause) for at in future] for cause in range(len(times))]
        choices.append([term(at, likeliest(at)) for at in future])
        return [dict(zip(terms, future, strict=True)) for terms in dict.fromkeys(map(tuple, choices))]

    def _works(self, scope: _Scope, plan: dict[Expr, Instant], rules: frozenset[str]) -> Expr:
        frame = Planned(self.past, plan)
        times = [self.past.now, *map(time_of, range(1, len(scope.causes)))]
        met = [frame.holds(cause.response, time) for cause, time in zip(scope.causes, times, strict=True)]
        return both(
            frame.is_in_order(),
            *met,
            *[_kept(frame, clause) for clause in scope.future.clauses if clause.owner in rules],
        )


def _kept(frame: Whole, clause: Clause) -> Expr:
    """The response holds wherever the future fires the clause."""

    def fails(time: Expr) -> Expr:
        return both(
            frame.condition(clause.trigger.condition, time), negation(frame.holds(clause.response, time))
        )

    return negation(frame.future(clause.trigger.event, None, None, fails))


def _demands(clause: Clause) -> Iterator[Demand]:
    return (part for part in parts(clause.response) if isinstance(part, Demand))


def _mark(number: int) -> str:
    """An event that shows in a trace when the cause with this number fires."""
    return f"cause {number}"


def time_of(number: int) -> Expr:
    return stamp(f"cause{number}")
