"""What a firing can lead to, and which other firings can stand in its way.

Meeting a demand means adding an event, which fires more rules. If nothing on the way can be banned, bans
anything, repeats for ever or is impossible in itself, the events can be added to any future at all. That
proves that the rule is in no situational conflict. Otherwise the clashes say where to look for one.
"""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from legos_py.logic.folding import both, negation
from legos_py.logic.syntax import TRUE, Expr, free_names
from legos_py.sleec.conditions import Conditions, Guard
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

# Paths can be exponentially many. Past this, each event is followed once more, with no guard.
_GUARDED_STEPS = 50


class Effect(NamedTuple):
    guards: frozenset[Guard] | None  # true at the firing. None if it may concern another instant
    depth: int  # how many rules lie between


class Effects:
    """All that a firing may call for or ban, directly or through other rules."""

    def __init__(self, clause: Clause, reach: Reach, conditions: Conditions) -> None:
        self.of: dict[tuple[str, bool], list[Effect]] = {}  # by event, and whether it is wanted
        self.is_hazardous = False  # it may be impossible by itself, or ban an event of the history
        self.is_rigid = True  # it leaves no choice of event or time
        self.later_measures: set[str] = set()  # those it may read at other instants
        self._reach, self._conditions = reach, conditions
        self._queue = deque([(clause, Effect(frozenset(), 0))])
        self._steps = 0
        while self._queue:
            clause, here = self._queue.popleft()
            self._add(clause.response, self._given(here, clause.trigger.condition))

    def _add(self, response: Response | None, here: Effect | None) -> None:
        if response is None or here is None:
            return
        later = Effect(None, here.depth)
        match response:
            case Cases(cases):
                rest: Expr = TRUE
                for condition, inner in reversed(cases):
                    self._add(inner, self._given(here, both(rest, condition)))
                    rest = both(rest, negation(condition))
            case Fallback(first, second, delay):
                self.is_rigid = False
                self._add(first, here)
                self._add(second, here if delay == ZERO else later)
                if delay != ZERO:
                    self._record(INSTANT, True, later)
            case Holds(condition):
                self.is_hazardous |= self._given(here, negation(condition)) is not None
            case Lasts(condition, duration, end):
                self.is_hazardous = True
                self.later_measures |= free_names(condition) | (measures_in(end) if end else set())
                self._record(INSTANT, False, later)
                if duration is not None or end is not None:
                    self._record(INSTANT if end is None else end.event, True, later)
            case Demand(event, wanted, low, high):
                if not is_plain(response):
                    self.is_hazardous = True
                    if here.guards is None:
                        self.later_measures |= free_names(low or ZERO) | free_names(high or ZERO)
                is_now = low == high == ZERO
                if low is not None:  # no future can add to the past
                    self._record(event, wanted, here if is_now else later)
                    if wanted and not is_now:
                        self._record(INSTANT, True, later)

    def _given(self, here: Effect, condition: Expr) -> Effect | None:
        guard = self._conditions.number(condition)
        if self._conditions.is_possible(guard, here.guards or ()) is False:
            return None
        if here.guards is not None:
            return Effect(here.guards | {guard}, here.depth)
        self.later_measures |= self._conditions.reads(guard)
        return here

    def _record(self, event: str, wanted: bool, effect: Effect) -> None:
        known, guards = self.of.setdefault((event, wanted), []), effect.guards
        self.is_hazardous |= event in self._reach.endless if wanted else effect.depth > 0
        if any(one.guards is None or (guards is not None and one.guards <= guards) for one in known):
            return
        self._steps += 1
        if self._steps > _GUARDED_STEPS:
            effect = Effect(None, effect.depth)
        known.append(effect)
        self.is_rigid &= effect.guards is not None
        if wanted:
            deeper = Effect(effect.guards, effect.depth + 1)
            self._queue += [(c, deeper) for c in self._reach.triggered[event] if not c.is_invariant]


class Clashes:
    def __init__(self, clauses: list[Clause], reach: Reach, conditions: Conditions) -> None:
        self._clauses, self._reach, self._conditions = clauses, reach, conditions
        self._effects: dict[int, Effects] = {}
        self._opponents: dict[int, list[Clause]] = {}
        self._having: dict[tuple[str, bool], list[Clause]] = {}
        for clause in clauses:
            for key in self.effects(clause).of:
                self._having.setdefault(key, []).append(clause)

    def effects(self, clause: Clause) -> Effects:
        if id(clause) not in self._effects:
            self._effects[id(clause)] = Effects(clause, self._reach, self._conditions)
        return self._effects[id(clause)]

    def is_safe(self, clause: Clause) -> bool:
        return not (self.effects(clause).is_hazardous or self.opponents(clause))

    def opponents(self, clause: Clause) -> list[Clause]:
        """The clauses that may ban what this one calls for, or the reverse. The nearest come first."""
        if id(clause) not in self._opponents:
            depths: dict[int, int] = {}
            for (event, wanted), ours in self.effects(clause).of.items():
                for other in self._having.get((event, not wanted), ()):
                    theirs = self.effects(other).of[event, not wanted]
                    depth = ours[0].depth + theirs[0].depth
                    if depth < depths.get(id(other), depth + 1) and any(
                        self._can_meet(one, two) for one in ours for two in theirs
                    ):
                        depths[id(other)] = depth
            found = [other for other in self._clauses if id(other) in depths]
            self._opponents[id(clause)] = sorted(found, key=lambda other: depths[id(other)])
        return self._opponents[id(clause)]

    def partners(self, clause: Clause) -> list[Clause]:
        """The opponents, and the clauses that may compete with this one for a later instant's measures."""
        found = {id(other): other for other in self.opponents(clause)}
        read = self.effects(clause).later_measures
        for other in self._clauses if read else ():
            theirs = self.effects(other).later_measures
            is_tied = not read.isdisjoint(theirs) or (theirs and self._reach.triggered[INSTANT])
            if is_tied and not self.is_safe(other):
                found.setdefault(id(other), other)
        return list(found.values())

    def _can_meet(self, one: Effect, two: Effect) -> bool:
        if one.guards is None or two.guards is None:
            return True
        every = one.guards | two.guards
        return all(self._conditions.is_possible(guard, every) is not False for guard in two.guards)
