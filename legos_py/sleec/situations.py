"""The search for situational conflicts: a history that has broken no rule, and that no future completes.

The causes of a conflict are firings in the history. For a set of causes, the solver proposes a history and
then looks for a future. If there is one, it becomes a plan, with its times measured from the causes, and
the next history must defeat every plan so far. When no history can, those causes never conflict.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from legos_py.analysis import Analyzer, Options
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import TRUE, Expr, Quantifier, conjunction, constant, disjunction, stamp
from legos_py.logic.theory import EventType, Statement
from legos_py.logic.trace import Trace
from legos_py.sleec.clashes import Clashes
from legos_py.sleec.history import Instant, Past, Planned, Whole, ahead, instants, pinned
from legos_py.sleec.model import INSTANT, Clause, Demand, Document, Lasts, called_for, measures_in, parts
from legos_py.sleec.reach import Reach, Slice
from legos_py.sleec.terms import both, literal, negation, operation, plus
from legos_py.sleec.translation import measure_event, vocabulary
from legos_py.smt import Backend
from legos_py.solver.driver import Goal

MAX_CAUSES = 6
# Unless the user sets the bound, sets of three causes are tried until this many histories were proposed.
_PROPOSALS_FOR_THREE = 24
_PROPOSALS_FOR_ONE_SET = 40
# Room in the past for a window whose length is a measure.
_LONGEST_READING = 10**10


class Situation(NamedTuple):
    history: tuple[Instant, ...]  # the rule fires at its last instant
    owners: frozenset[str]  # rules and relations that leave it no future


class NoneFound(NamedTuple):
    causes: int | None  # no situation has this many causes or fewer; None if there is none of any size


class _Unfinished(Undecided):
    pass


class _Scope(NamedTuple):
    causes: Sequence[Clause]  # the first fires at the present
    future: Slice
    history: Slice
    measures: frozenset[str]


class Situations:
    def __init__(self, document: Document, reach: Reach, clashes: Clashes, options: Options) -> None:
        self._document, self._reach, self._clashes = document, reach, clashes
        limits = [
            limit
            for clause in document.clauses
            for part in parts(clause.response)
            for limit in (
                part[2:] if isinstance(part, Demand) else [part.duration] if isinstance(part, Lasts) else []
            )
            if limit is not None
        ]
        lengths = [_LONGEST_READING if (n := literal(limit)) is None else abs(n) for limit in limits]
        self._offsets = {0, 1, *lengths, *(length + 1 for length in lengths)}
        self._lead_in = sum(part.low is None for c in document.clauses for part in _demands(c))
        # Time has no other landmark, so the present can be any stamp that leaves the history enough room.
        self._now = (MAX_CAUSES + self._lead_in) * (sum(lengths) + 1)
        self._past = Past(document, constant(self._now))
        self._whole = Whole(self._past)
        self._analyzer = self._prepare(options)
        self._proposals = 0

    def search(self, clause: Clause, causes: int | None, backend: Backend) -> Situation | NoneFound:
        """`causes` is the bound. Without one it is 2, and 3 where that is cheap. May raise `Undecided`."""
        for chosen, hint in self._hints(clause, causes or 2):
            if isinstance(found := self._attempt(self._scope(chosen), [], hint, backend), Situation):
                return found
        effects = map(self._clashes.effects, (clause, *self._clashes.partners(clause)))
        # Demands that leave no choice can only clash in pairs.
        is_rigid = all(one.is_rigid for one in effects)
        sets: list[tuple[Clause, ...]] = [(clause,)]
        for size in range(1, (causes or 3) + 1):
            is_extra = causes is None and size == 3
            limit = self._proposals + _PROPOSALS_FOR_THREE
            try:
                for chosen in sets:
                    stop = limit if is_extra else self._proposals + _PROPOSALS_FOR_ONE_SET
                    if situation := self._exhaust(self._scope(chosen), stop, backend):
                        return situation
            except _Unfinished:
                if is_extra:
                    return NoneFound(2)
                raise
            sets = self._larger(sets)
            if not sets or (is_rigid and size == 2):
                return NoneFound(None)
        return NoneFound(causes or 3)

    def _prepare(self, options: Options) -> Analyzer:
        document, whole = self._document, self._whole
        theory = vocabulary(document, [*document.events, *map(ahead, document.events)])
        marks = {_mark(n): EventType(_mark(n), {}, auxiliary=True) for n in range(1, MAX_CAUSES)}
        statements = []
        for item in (*document.rules, *document.relations):
            statements += [
                Statement("requirement", item.key, conjunction(map(self._past.obeyed, item.clauses))),
                Statement("requirement", ahead(item.key), conjunction(_kept(whole, c) for c in item.clauses)),
            ]
        theory = theory._replace(
            events={**theory.events, **marks}, requirements=(*statements, *theory.requirements)
        )
        return Analyzer(theory, options)

    def _hints(self, clause: Clause, bound: int) -> Iterator[tuple[tuple[Clause, ...], Expr]]:
        """Likely situations, with all causes at the present. They only save time."""
        clashes, past, now = self._clashes, self._past, self._past.now
        for partner in clashes.opponents(clause) if bound > 1 else ():
            yield (
                (clause,) if partner.clause is clause else (clause, partner.clause),
                past.condition(partner.hint, now),
            )
        if bans := clashes.remote_bans(clause):
            yield (
                (clause,),
                disjunction(both(past.some(e, now, now), past.condition(g, now)) for e, g in bans.items()),
            )
        if clashes.is_hazardous(clause):
            yield (clause,), past.condition(disjunction(clashes.effects(clause).hazards or [TRUE]), now)

    def _larger(self, sets: list[tuple[Clause, ...]]) -> list[tuple[Clause, ...]]:
        larger = {}
        for chosen in sets:
            for partner in (partner for member in chosen for partner in self._clashes.partners(member)):
                larger[tuple(sorted(map(id, (*chosen, partner))))] = (*chosen, partner)
        return list(larger.values())

    def _scope(self, causes: Sequence[Clause]) -> _Scope:
        future = self._reach.slice(event for cause in causes for event in called_for(cause.response))
        banned = [part.event for c in (*causes, *future.clauses) for part in _demands(c) if not part.wanted]
        history = self._reach.slice(
            [*(cause.trigger.event for cause in causes), *banned, *sorted(future.events)]
        )
        measures = history.measures.union(*(measures_in(cause.trigger, cause.response) for cause in causes))
        return _Scope(causes, future, history, frozenset(measures))

    def _exhaust(self, scope: _Scope, stop: int, backend: Backend) -> Situation | None:
        plans: list[Expr] = []
        while self._proposals < stop:
            found = self._attempt(scope, plans, None, backend)
            if not isinstance(found, list):
                return found
            plans += found
        names = ", ".join(cause.owner for cause in scope.causes)
        raise _Unfinished(f"the search did not settle whether firings of {names} can leave no future")

    def _attempt(
        self, scope: _Scope, plans: list[Expr], hint: Expr | None, backend: Backend
    ) -> Situation | list[Expr] | None:
        """A situation, or plans that deal with the history that was proposed, or None if none could be."""
        self._proposals += 1
        keys = set(map(measure_event, scope.measures))
        lasting = {*map(ahead, scope.future.owners), *keys}
        trace = self._solve(self._proposal(scope, plans, hint), {*scope.history.owners, *lasting}, backend)
        if trace is None:
            return None
        self._reach.confirm(trace, scope.history)
        seen = instants(trace, self._document, scope.measures)
        marked = [next(at.time for at in seen if _mark(n) in at.events) for n in range(1, len(scope.causes))]
        times = [self._now, *marked]
        history = tuple(
            at._replace(events=tuple(event for event in at.events if event in scope.history.events))
            for at in seen
            if at.time <= self._now
        )
        demands = [
            self._whole.holds(c.response, constant(t)) for c, t in zip(scope.causes, times, strict=True)
        ]
        given = pinned(self._past, history, scope.history.events, self._now)
        trace = self._solve(both(given, *demands), lasting, backend)
        if trace is None:
            shifted = tuple(at._replace(time=at.time - history[0].time) for at in history)
            return Situation(shifted, frozenset({*scope.future.owners, *(c.owner for c in scope.causes)}))
        future = [at for at in instants(trace, self._document, scope.measures) if at.time >= self._now]
        return [] if hint else [self._works(scope, plan) for plan in self._plans(future, times)]

    def _proposal(self, scope: _Scope, plans: list[Expr], hint: Expr | None) -> Expr:
        """The causes fire, all but the first could be satisfied, and no plan satisfies them all."""
        past, now, (rule, *others) = self._past, self._past.now, scope.causes
        facts = [past.occurs(rule.trigger, now, now), *map(negation, plans)]
        if hint is not None:
            facts += [hint, negation(past.some(INSTANT, None, constant(self._now - self._lead_in - 1)))]
        for number, cause in enumerate(others, 1):
            time = _time_of(number)
            facts += [past.occurs(cause.trigger, time, time), self._whole.holds(cause.response, time)]
            facts.append(operation("<" if cause is rule else "<=" if hint is None else "=", time, now))
            facts += [operation("<", _time_of(n), time) for n in range(1, number) if others[n - 1] is cause]
        formula = conjunction(facts)
        for number in range(1, len(scope.causes)):
            formula = Quantifier("exists", f"cause{number}", _mark(number), formula)
        return formula

    def _solve(self, formula: Expr, requirements: set[str], backend: Backend) -> Trace | None:
        finding = self._analyzer.satisfy(formula, Goal(), backend, requirements)
        if finding.answer == "unknown":
            raise Undecided(finding.outcome.reason)
        return finding.trace

    def _plans(self, future: list[Instant], times: list[int]) -> list[dict[Expr, Instant]]:
        """The future measured from each cause, and with each instant measured from its likeliest cause."""
        now = self._past.now

        def term(at: Instant, cause: int) -> Expr:
            start = _time_of(cause) if cause else now
            return now if at.time == self._now else plus(start, constant(at.time - times[cause]))

        def likeliest(at: Instant) -> int:
            return max(range(len(times)), key=lambda cause: (at.time - times[cause] in self._offsets, cause))

        choices = [[term(at, cause) for at in future] for cause in range(len(times))]
        choices.append([term(at, likeliest(at)) for at in future])
        return [dict(zip(terms, future, strict=True)) for terms in dict.fromkeys(map(tuple, choices))]

    def _works(self, scope: _Scope, plan: dict[Expr, Instant]) -> Expr:
        frame = Planned(self._past, plan)
        times = [self._past.now, *map(_time_of, range(1, len(scope.causes)))]
        met = [frame.holds(cause.response, time) for cause, time in zip(scope.causes, times, strict=True)]
        return both(frame.is_in_order(), *met, *[_kept(frame, clause) for clause in scope.future.clauses])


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


def _time_of(number: int) -> Expr:
    return stamp(f"cause{number}")
