"""What a firing can lead to, and which other firings can stand in its way.

Meeting a demand means adding an event, which fires more rules. If nothing on the way can be banned, bans
anything, repeats for ever or is impossible in itself, the events can be added to any future at all. That
proves that the rule is in no situational conflict. Otherwise the clashes say where to look for one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from legos_py.logic.folding import both, negation
from legos_py.logic.syntax import FALSE, TRUE, Expr, disjunction, free_names
from legos_py.sleec.essence import is_plain
from legos_py.sleec.model import (
    INSTANT,
    ZERO,
    Cases,
    Clause,
    Demand,
    Fallback,
    Holds,
    Lasts,
    Response,
    measures_in,
)
from legos_py.sleec.reach import Reach

# Paths can be exponentially many. Past this, each rule is followed once more, with no guard.
_GUARDED_STEPS = 200


class Effect(NamedTuple):
    guard: Expr  # true at the firing, or there is no such effect
    at_once: bool  # it concerns the instant of the firing, and no other
    depth: int  # how many rules lie between


class Effects:
    """All that a firing may call for or ban, directly or through other rules."""

    def __init__(self, clause: Clause, reach: Reach) -> None:
        self.of: dict[tuple[str, bool], list[Effect]] = {}  # by event, and whether it is wanted
        self.hazards: list[Expr] = []  # guards under which the firing may be impossible by itself
        self.later_measures: set[str] = set()  # those it may read at other instants
        self.is_rigid = True  # it leaves no choice of event or time
        self._reach = reach
        self._steps = 0
        self._unguarded: set[int] = set()
        self._add(clause.response, Effect(clause.trigger.condition, True, 0), ())

    def _add(self, response: Response | None, here: Effect, path: tuple[str, ...]) -> None:
        if response is None or here.guard == FALSE:
            return
        later = here._replace(at_once=False)
        match response:
            case Cases(cases):
                rest: Expr = TRUE
                for condition, inner in reversed(cases):
                    self._add(inner, self._given(here, both(rest, condition)), path)
                    rest = both(rest, negation(condition))
            case Fallback(first, second, delay):
                self.is_rigid = False
                self._add(first, here, path)
                self._add(second, here if delay == ZERO else later, path)
                if delay != ZERO:
                    self._record(INSTANT, True, later, path)
            case Holds(condition):
                self.hazards.append(self._given(here, negation(condition)).guard)
            case Lasts(condition, duration, end):
                self.hazards.append(here.guard)
                self.later_measures |= free_names(condition) | (measures_in(end) if end else set())
                self._record(INSTANT, False, later, path)
                if duration is not None or end is not None:
                    self._record(INSTANT if end is None else end.event, True, later, path)
            case Demand(event, wanted, low, high):
                if not is_plain(response):
                    self.hazards.append(here.guard)
                    if not here.at_once:
                        self.later_measures |= free_names(low or ZERO) | free_names(high or ZERO)
                is_now = low == high == ZERO
                if low is not None:  # no future can add to the past
                    self._record(event, wanted, here if is_now else later, path)
                    if wanted and not is_now:
                        self._record(INSTANT, True, later, path)

    def _given(self, here: Effect, condition: Expr) -> Effect:
        if here.at_once:
            return here._replace(guard=both(here.guard, condition))
        self.later_measures |= free_names(condition)
        return here

    def _record(self, event: str, wanted: bool, effect: Effect, path: tuple[str, ...]) -> None:
        self.of.setdefault((event, wanted), []).append(effect)
        self.is_rigid &= effect.at_once
        if not wanted or (effect.at_once and event in path):
            return
        self._steps += 1
        for clause in self._reach.triggered[event]:
            if clause.is_invariant:
                continue
            here = effect._replace(depth=effect.depth + 1)
            if self._steps > _GUARDED_STEPS or event in path:
                if id(clause) in self._unguarded:
                    continue
                self._unguarded.add(id(clause))
                here = here._replace(guard=TRUE, at_once=False)
            self._add(clause.response, self._given(here, clause.trigger.condition), (*path, event))


class Partner(NamedTuple):
    clause: Clause
    hint: Expr  # measures under which the two are likely to clash if they fire together
    depth: int


class Clashes:
    def __init__(self, clauses: list[Clause], reach: Reach, is_possible: Callable[[Expr], bool]) -> None:
        """`is_possible` may only say no about a condition that is false at every instant."""
        self._clauses, self._reach, self._is_possible = clauses, reach, is_possible
        self._effects: dict[int, Effects] = {}
        self._opponents: dict[int, list[Partner]] = {}

    def effects(self, clause: Clause) -> Effects:
        if id(clause) not in self._effects:
            self._effects[id(clause)] = Effects(clause, self._reach)
        return self._effects[id(clause)]

    def is_safe(self, clause: Clause) -> bool:
        return not (self.opponents(clause) or self.hazard(clause) != FALSE or self.remote_bans(clause))

    def hazard(self, clause: Clause) -> Expr:
        """True at any firing that may be impossible without a ban, or may start a chain that never ends."""
        effects = self.effects(clause)
        guards = [e.guard for event in sorted(self._reach.endless) for e in effects.of.get((event, True), ())]
        return disjunction(filter(self._is_possible, dict.fromkeys([*effects.hazards, *guards])))

    def remote_bans(self, clause: Clause) -> dict[str, Expr]:
        """Events of the history that other rules may come to ban, each with its guard."""
        bans = {}
        for (event, wanted), effects in self.effects(clause).of.items():
            guard = disjunction(
                dict.fromkeys(effect.guard for effect in effects if effect.depth and not wanted)
            )
            if self._is_possible(guard):
                bans[event] = guard
        return bans

    def opponents(self, clause: Clause) -> list[Partner]:
        """The clauses that may ban what this one calls for, or the reverse. The nearest come first."""
        if id(clause) not in self._opponents:
            found = (self._opposition(clause, other) for other in self._clauses)
            self._opponents[id(clause)] = sorted(filter(None, found), key=lambda partner: partner.depth)
        return self._opponents[id(clause)]

    def partners(self, clause: Clause) -> list[Clause]:
        """The opponents, and the clauses that may compete with this one for a later instant's measures."""
        found = [partner.clause for partner in self.opponents(clause)]
        read = self.effects(clause).later_measures
        for other in self._clauses if read else ():
            theirs = self.effects(other).later_measures
            is_tied = read & theirs or (theirs and self._reach.triggered[INSTANT])
            if is_tied and other not in found and not self.is_safe(other):
                found.append(other)
        return found

    def _opposition(self, clause: Clause, other: Clause) -> Partner | None:
        theirs = self.effects(other).of
        pairs = [
            (one, two)
            for (event, wanted), effects in self.effects(clause).of.items()
            for two in theirs.get((event, not wanted), ())
            for one in effects
        ]
        if not pairs:
            return None
        hint = disjunction(dict.fromkeys(both(one.guard, two.guard) for one, two in pairs))
        if all(one.at_once and two.at_once for one, two in pairs) and not self._is_possible(hint):
            return None
        return Partner(other, hint, min(one.depth + two.depth for one, two in pairs))
