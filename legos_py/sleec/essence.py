"""Rules without the demands that any future can be made to meet.

An event is harmless if nothing bans it and its own rules only call for harmless events, without end. Such
events can always be added, so a history has a future exactly if it has one without these demands.
"""

from __future__ import annotations

from legos_py.logic.syntax import TRUE
from legos_py.sleec.model import (
    INSTANT,
    ZERO,
    Cases,
    Clause,
    Demand,
    Document,
    Fallback,
    Holds,
    Item,
    Lasts,
    Response,
    literal,
    parts,
)
from legos_py.sleec.reach import Reach

NOTHING = Holds(TRUE)


class Essence:
    def __init__(self, document: Document, reach: Reach) -> None:
        self._document = document
        every = [part for clause in document.clauses for part in parts(clause.response)]
        bans = [part for part in every if isinstance(part, Demand) and not part.wanted]
        self._banned = {ban.event for ban in bans}
        self._banned_for_ever = {ban.event for ban in bans if ban.high is None or not is_plain(ban)}
        if any(isinstance(part, Lasts) for part in every):
            self._banned.add(INSTANT)
        self._quiet = set(reach.triggered) - reach.endless  # their own rules ask for nothing but the harmless
        while loud := {
            event
            for event in self._quiet
            for clause in reach.triggered[event]
            if not clause.is_invariant and self._lean(clause.response, True) is not None
        }:
            self._quiet -= loud

    def document(self, *, fresh: bool) -> Document:
        """`fresh` is for firings that have missed no deadline yet, so that every alternative is open."""

        def lean(item: Item) -> Item:
            clauses = [
                Clause(c.owner, c.trigger, self._lean(c.response, fresh) or NOTHING) for c in item.clauses
            ]
            return item._replace(clauses=tuple(clauses))

        document = self._document
        return document._replace(
            rules=tuple(map(lean, document.rules)), relations=tuple(map(lean, document.relations))
        )

    def _is_harmless(self, event: str) -> bool:
        return event in self._quiet and event not in self._banned

    def _lean(self, response: Response | None, fresh: bool) -> Response | None:
        match response:
            case Cases(cases):
                lean = tuple((condition, self._lean(inner, fresh)) for condition, inner in cases)
                return Cases(lean) if any(inner is not None for _, inner in lean) else None
            case Fallback(first, second, delay):
                is_reached = delay == ZERO or (self._is_harmless(INSTANT) and (literal(delay) or -1) >= 0)
                rest = self._lean(second, fresh)
                if fresh and (self._lean(first, True) is None or (rest is None and is_reached)):
                    return None
                # An earlier firing may have missed either side. A late fallback is missed last.
                is_late = isinstance(first, Demand) and delay != ZERO
                is_free = rest is None and is_reached and (is_late or self._lean(first, False) is None)
                return None if is_free else Fallback(first, (rest or NOTHING) if fresh else second, delay)
            case Demand(event, True, _, high) if is_plain(response) and (
                high == ZERO or self._is_harmless(INSTANT)
            ):
                outlasts_bans = high is None and event in self._quiet and event not in self._banned_for_ever
                return None if outlasts_bans or self._is_harmless(event) else response
        return response


def is_plain(demand: Demand) -> bool:
    """Its window is fixed, is not empty, and does not reach into the past."""
    start, stop = literal(demand.low), literal(demand.high)
    return start is not None and start >= 0 and (demand.high is None or (stop is not None and stop >= start))
