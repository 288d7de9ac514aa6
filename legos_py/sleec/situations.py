"""The search for situational conflicts: which sets of causes to try, and how far to go.

A cause is one firing of a rule or relation in the history. The first is the rule in question, at the present.
The planner clears most histories of each set, and the solver decides the rest.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, product
from math import inf
from typing import NamedTuple

from legos_py.analysis import Options
from legos_py.logic.folding import both, negation, operation, within
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import TRUE, Expr, constant, disjunction
from legos_py.sleec.clashes import Clashes
from legos_py.sleec.conditions import Conditions
from legos_py.sleec.duties import Ban, Remnant, remnants
from legos_py.sleec.essence import Essence
from legos_py.sleec.futures import MAX_CAUSES, Allowance, Futures, Situation, time_of
from legos_py.sleec.model import Clause, Document, Holds
from legos_py.sleec.planner import Case, failures
from legos_py.sleec.present import Rules
from legos_py.sleec.reach import Reach
from legos_py.smt import Backend

Causes = tuple[Clause, ...]


class NoneFound(NamedTuple):
    causes: int | None  # no situation has this many causes or fewer; None if there is none of any size


class _Opening(NamedTuple):
    """Histories that the planner could not clear."""

    case: Case
    ages: tuple[Remnant | None, ...]  # of each cause but the first. None if it fires at the present


_GUESS = Allowance(1, 1_000_000)
_USUAL = Allowance(400, None)  # for one and two causes
_EXTRA = Allowance(24, 1_000_000)  # for three, unless the user asks for them
_UNLIMITED = Allowance(inf, None)
_EXTRA_SETS = 12
_GUESSES, _OPENINGS = 2, 24  # for each set of causes


class Situations:
    def __init__(self, document: Document, reach: Reach, options: Options) -> None:
        essence = Essence(document, reach)
        self._fresh = essence.document(fresh=True)
        invariants = [clause.response for clause in document.clauses if clause.is_invariant]
        self._conditions = Conditions(one.condition for one in invariants if isinstance(one, Holds))
        ahead = Reach(self._fresh)
        self._clashes = Clashes(essence.document(fresh=False).clauses, ahead, self._conditions)
        self._rules = Rules(ahead, self._conditions)
        self._futures = Futures(document, self._fresh, options)

    def search(self, position: int, causes: int | None, backend: Backend) -> Situation | NoneFound:
        """For the rule at this position. With no bound on the causes, it goes as far as is cheap."""
        clashes, clause = self._clashes, self._fresh.rules[position - 1].clauses[0]
        if clashes.is_safe(clause):
            return NoneFound(None)
        bound, partners = causes or 2, clashes.partners(clause)
        # Demands that leave no choice can only clash in pairs.
        is_rigid = all(clashes.effects(one).is_rigid for one in (clause, *partners))
        sets: list[Causes] = [(clause,)]
        if bound > 1:
            # Different rules conflict more often than two firings of one.
            sets += [(clause, other) for other in sorted(partners, key=lambda c: c.owner == clause.owner)]
        # A choice is often blocked by a different rule on each side.
        opponents = [other for other in clashes.opponents(clause) if other.owner != clause.owner]
        crowd = (clause, *opponents)[: causes or MAX_CAUSES]
        allowance = _UNLIMITED if causes else _USUAL
        if situation := self._among(sets, allowance, backend, crowd if len(crowd) > 2 else ()):
            return situation
        if not partners or (is_rigid and bound > 1) or clause.owner in self._futures.never_fire:
            return NoneFound(None)
        sets = sets[1:]
        for _ in range(2, bound):
            sets = list(self._larger(sets, backend))
            if situation := self._among(sets, allowance, backend):
                return situation
        sets = [] if causes else list(islice(self._larger(sets, backend), _EXTRA_SETS + 1))
        if 0 < len(sets) <= _EXTRA_SETS:
            try:
                return self._among(sets, _EXTRA, backend) or NoneFound(3)
            except Undecided:
                backend.deadline.remaining()
        return NoneFound(bound)

    def _larger(self, sets: list[Causes], backend: Backend) -> Iterator[Causes]:
        seen = set()
        for chosen in sets:
            backend.deadline.remaining()
            for partner in (partner for member in chosen for partner in self._clashes.partners(member)):
                if (key := tuple(sorted(map(id, (*chosen, partner))))) not in seen:
                    seen.add(key)
                    yield (*chosen, partner)

    def _among(
        self, sets: list[Causes], allowance: Allowance, backend: Backend, crowd: Causes = ()
    ) -> Situation | None:
        """A guess at each set comes first, as a conflict is found much sooner than it is ruled out."""
        unsettled = []
        for chosen in sets:
            openings = self._openings(chosen, product(*map(self._ages, chosen[1:])), backend)
            if first := list(islice(openings, _GUESSES)):
                if situation := self._guess(chosen, first, backend):
                    return situation
                unsettled.append((chosen, first, openings))
        if crowd:
            together = self._openings(crowd, [(None,) * (len(crowd) - 1)], backend)
            if situation := self._guess(crowd, islice(together, _GUESSES), backend):
                return situation
        self._futures.allowance = allowance
        for chosen, first, openings in unsettled:
            every = [*first, *islice(openings, _OPENINGS)]
            given = TRUE if next(openings, None) else disjunction(map(self._formula, every))
            if situation := self._futures.situation(chosen, given, backend):
                return situation
        return None

    def _ages(self, cause: Clause) -> list[Remnant | None]:
        return [None, *remnants(self._rules.duty(cause)[1])]

    def _openings(
        self, chosen: Causes, choices: Iterable[tuple[Remnant | None, ...]], backend: Backend
    ) -> Iterator[_Opening]:
        rule, *others = chosen
        for ages in choices:
            backend.deadline.remaining()
            firing = [cause for cause, age in zip(others, ages, strict=True) if age is None]
            if len(set(map(id, firing))) == len(firing) and all(c.owner != rule.owner for c in firing):
                for case in failures(self._rules, rule, firing, [age.duty for age in ages if age]):
                    yield _Opening(case, ages)

    def _guess(self, chosen: Causes, openings: Iterable[_Opening], backend: Backend) -> Situation | None:
        """One history for each opening, with the least time left, against the rules that were in the way."""
        for opening in openings:
            ages = tuple(age and _tightest(age) for age in opening.ages)
            given = self._formula(opening._replace(ages=ages))
            self._futures.allowance = _GUESS
            try:
                if situation := self._futures.situation(chosen, given, backend, opening.case.rules):
                    return situation
            except Undecided:
                backend.deadline.remaining()
        return None

    def _formula(self, opening: _Opening) -> Expr:
        past, present = self._futures.past, opening.case.present
        facts = [past.condition(self._conditions.formula(present.guards), past.now)]
        for event, occurs in present.events.items():
            happens = past.some(event, past.now, past.now)
            facts.append(happens if occurs else negation(happens))
        for number, age in enumerate(opening.ages, 1):
            youngest, oldest = (age.youngest, age.oldest) if age else (0, 0)
            low, high = (
                None if seconds == inf else operation("-", past.now, constant(int(seconds)))
                for seconds in (oldest, youngest)
            )
            facts.append(within(time_of(number), low, high))
            for guard, after in age.guards if age else ():
                then = operation("+", time_of(number), constant(int(after)))
                facts.append(past.condition(self._conditions.formula([guard]), then))
        return both(*facts)


def _tightest(age: Remnant) -> Remnant:
    if age.oldest == inf:
        return age
    seconds = age.youngest if isinstance(age.duty, Ban) else age.oldest
    return age._replace(youngest=seconds, oldest=seconds)
