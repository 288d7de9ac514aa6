"""The search for situational conflicts: which sets of causes to try, and how far to go.

A cause is one firing of a rule or relation in the history. The first is the rule in question, at the present.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from legos_py.analysis import Options
from legos_py.logic.folding import both, either, operation
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import TRUE, Expr, disjunction
from legos_py.sleec.clashes import Clashes, Partner
from legos_py.sleec.essence import Essence
from legos_py.sleec.futures import MAX_CAUSES, Allowance, Futures, Situation, time_of
from legos_py.sleec.model import Clause, Document
from legos_py.sleec.reach import Reach
from legos_py.smt import Backend


class NoneFound(NamedTuple):
    causes: int | None  # no situation has this many causes or fewer; None if there is none of any size


_GUESS = Allowance(3, 1_000_000)
_USUAL = Allowance(400, None)  # for one and two causes
_EXTRA = Allowance(24, 1_000_000)  # for three, unless the user asks for them
_UNLIMITED = Allowance(float("inf"), None)


class Situations:
    def __init__(
        self, document: Document, reach: Reach, is_possible: Callable[[Expr], bool], options: Options
    ) -> None:
        essence = Essence(document, reach)
        self._fresh = essence.document(fresh=True)
        self._clashes = Clashes(essence.document(fresh=False).clauses, Reach(self._fresh), is_possible)
        self._futures = Futures(document, self._fresh, options)

    def search(self, position: int, causes: int | None, backend: Backend) -> Situation | NoneFound:
        """For the rule at this position. With no bound on the causes, it goes as far as is cheap."""
        clashes, clause = self._clashes, self._fresh.rules[position - 1].clauses[0]
        if clashes.is_safe(clause):
            return NoneFound(None)
        for chosen, hint in self._guesses(clause, causes or MAX_CAUSES):
            with self._trying(_GUESS, backend):
                if situation := self._futures.situation(chosen, hint, backend):
                    return situation
        # Demands that leave no choice can only clash in pairs.
        is_rigid = all(clashes.effects(one).is_rigid for one in (clause, *clashes.partners(clause)))
        sets: list[tuple[Clause, ...]] = [(clause,)]
        self._futures.allowance = _UNLIMITED if causes else _USUAL
        for size in range(1, (causes or 2) + 1):
            if situation := self._among(sets, backend):
                return situation
            sets = self._larger(sets)
            if not sets or (is_rigid and size == 2) or clause.owner in self._futures.never_fire:
                return NoneFound(None)
        # A set takes two histories at least: one for a plan, and one to find that nothing defeats it.
        if causes is None and 2 * len(sets) <= _EXTRA.histories:
            with self._trying(_EXTRA, backend):
                return self._among(sets, backend) or NoneFound(3)
        return NoneFound(causes or 2)

    @contextmanager
    def _trying(self, allowance: Allowance, backend: Backend) -> Iterator[None]:
        """For optional work: it ends quietly when the allowance does, but not at a timeout."""
        self._futures.allowance = allowance
        try:
            yield
        except Undecided:
            backend.deadline.remaining()

    def _among(self, sets: list[tuple[Clause, ...]], backend: Backend) -> Situation | None:
        found = (self._futures.situation(chosen, self._necessary(chosen), backend) for chosen in sets)
        return next(filter(None, found), None)

    def _guesses(self, clause: Clause, bound: int) -> Iterator[tuple[tuple[Clause, ...], Expr]]:
        """Likely situations, with a short history in which the causes fire together."""
        is_recent = self._futures.is_recent()
        opponents = [p for p in self._clashes.opponents(clause) if p.clause.owner != clause.owner]
        groups = [[partner] for partner in opponents]
        if len(opponents) > 1 and not self._clashes.effects(clause).is_rigid:
            groups.append(opponents[: MAX_CAUSES - 1])
        for group in groups:
            if len(group) < bound:
                hints = [self._together(partner, number) for number, partner in enumerate(group, 1)]
                yield (clause, *(partner.clause for partner in group)), both(*hints, is_recent)
        if self._futures.lead_in:
            yield (clause,), both(self._necessary((clause,)), is_recent)

    def _together(self, partner: Partner, number: int = 1) -> Expr:
        past = self._futures.past
        return both(operation("=", time_of(number), past.now), past.condition(partner.hint, past.now))

    def _necessary(self, causes: tuple[Clause, ...]) -> Expr:
        """What must be true if these causes, and no fewer, leave no future."""
        clashes, past, now, (clause, *others) = (
            self._clashes,
            self._futures.past,
            self._futures.past.now,
            causes,
        )
        opponents = clashes.opponents(clause)
        if not others:
            bans = [
                both(past.some(e, now, now), past.condition(g, now))
                for e, g in clashes.remote_bans(clause).items()
            ]
            itself = [partner.hint for partner in opponents if partner.clause.owner == clause.owner]
            return either(past.condition(either(clashes.hazard(clause), *itself), now), *bans)
        if len(others) == 1 and all(clashes.effects(cause).is_rigid for cause in causes):
            return disjunction(
                self._together(partner) for partner in opponents if partner.clause is others[0]
            )
        return TRUE

    def _larger(self, sets: list[tuple[Clause, ...]]) -> list[tuple[Clause, ...]]:
        larger = {}
        for chosen in sets:
            for partner in (partner for member in chosen for partner in self._clashes.partners(member)):
                larger[tuple(sorted(map(id, (*chosen, partner))))] = (*chosen, partner)
        # Different rules conflict more often than two firings of one.
        return sorted(larger.values(), key=lambda chosen: -len({cause.owner for cause in chosen}))
