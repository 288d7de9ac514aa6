"""Responses as duties over plain numbers, and what can be left of a duty after some time."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from legos_py.logic.folding import both, negation
from legos_py.logic.syntax import TRUE, Expr
from legos_py.sleec.conditions import ALWAYS, Conditions, Guard
from legos_py.sleec.model import Cases, Demand, Fallback, Holds, Lasts, Response, literal

_MOST_REMNANTS = 30


class Need(NamedTuple):
    event: str
    low: float
    high: float


class Ban(NamedTuple):
    event: str
    low: float
    high: float


class Choice(NamedTuple):
    first: Duty
    second: Duty


class Branches(NamedTuple):
    """No two of the guards are true together."""

    branches: tuple[tuple[Guard, Duty], ...]


class Later(NamedTuple):
    """There is an instant some `low` to `high` seconds on, not of our choosing, at which the duty holds."""

    low: float
    high: float
    duty: Duty


class Stay(NamedTuple):
    """The duty holds now, and the guard is true at all later instants."""

    guard: Guard
    duty: Duty


class Lost(NamedTuple):
    """It cannot be met, or else it is too irregular to say how."""

    is_certain: bool
    event: str | None = None  # it needs this in a window that starts at once and has a measure for its length


Duty = Need | Ban | Choice | Branches | Later | Stay | Lost
MET, BROKEN, UNCLEAR = Branches(()), Lost(True), Lost(False)


def duty_of(response: Response | None, conditions: Conditions) -> Duty:
    """Whatever meets the duty meets the response."""
    match response:
        case None:
            return MET
        case Cases(cases):
            branches = []
            rest: Expr = TRUE
            for condition, inner in reversed(cases):
                if (duty := duty_of(inner, conditions)) is not MET:
                    branches.append((conditions.number(both(rest, condition)), duty))
                rest = both(rest, negation(condition))
            return Branches(tuple(branches))
        case Fallback(first, second, delay):
            seconds, other = literal(delay), duty_of(second, conditions)
            if seconds != 0:
                other = UNCLEAR if seconds is None or seconds < 0 else Later(seconds, seconds, other)
            return Choice(duty_of(first, conditions), other)
        case Holds(condition):
            guard = conditions.number(condition)
            return MET if guard == ALWAYS else Branches(((-guard, BROKEN),))
        case Lasts(condition, duration, end):
            guard, seconds = conditions.number(condition), literal(duration)
            if duration is None:
                return Stay(guard, Branches(((-guard, BROKEN if end is None else UNCLEAR),)))
            if seconds is None or seconds <= 0:
                return UNCLEAR
            return Stay(guard, Branches(((-guard, BROKEN), (guard, Later(seconds, seconds, MET)))))
    return _demanded(response)


def _demanded(demand: Demand) -> Duty:
    low = -inf if demand.low is None else literal(demand.low)
    high = inf if demand.high is None else literal(demand.high)
    if not demand.wanted:
        return UNCLEAR if low is None or low < 0 else Ban(demand.event, low, inf if high is None else high)
    if low is None or high is None:
        return Lost(False, demand.event if low == 0 else None)
    return Need(demand.event, low, high)


class Remnant(NamedTuple):
    """What is left of a duty that arose from `youngest` to `oldest` seconds ago, or something stricter."""

    duty: Duty
    youngest: float
    oldest: float
    guards: tuple[tuple[Guard, float], ...] = ()  # each was true so many seconds after it arose


def remnants(duty: Duty) -> list[Remnant]:
    """All that a history which has not broken the duty can leave of it, a second or more later."""
    return [remnant for remnant in _outcomes(duty) if remnant.duty is not BROKEN]


def _outcomes(duty: Duty) -> list[Remnant]:
    found = [remnant for remnant in _aged(duty) if remnant.youngest <= remnant.oldest]
    return found if len(found) <= _MOST_REMNANTS else [Remnant(UNCLEAR, 1, inf)]


def _aged(duty: Duty) -> Iterator[Remnant]:
    match duty:
        case Need(event, low, high) if high == inf:
            yield Remnant(Need(event, 0, inf), max(1, low), inf)
            yield Remnant(Later(1, low - 1, Need(event, 0, inf)), 1, low - 1)
        case Need(event, low, high):
            if high >= max(1, low):
                yield Remnant(Need(event, 0, 0), high, high)
                yield Remnant(Need(event, 0, 1), max(1, low), high - 1)
                yield Remnant(Later(1, low - 1, Need(event, 0, high - low)), 1, low - 1)
            yield Remnant(BROKEN, 1 if high < low else max(1, high + 1), inf)
        case Ban(event, _, high):
            yield Remnant(Ban(event, 0, high - 1), 1, high)
            yield Remnant(BROKEN, 1, inf)
        case Branches(branches):
            for guard, inner in branches:
                yield from (one._replace(guards=((guard, 0), *one.guards)) for one in _outcomes(inner))
        case Later(delay, _, inner):
            yield Remnant(Later(1, delay - 1, inner), 1, delay - 1)
            yield Remnant(inner, delay, delay)
            for one in _outcomes(inner):
                guards = tuple((guard, after + delay) for guard, after in one.guards)
                yield Remnant(one.duty, one.youngest + delay, one.oldest + delay, guards)
            yield Remnant(BROKEN, delay + 1, inf)  # the history has no such instant
        case Choice(first, second):
            others = _outcomes(second)
            for one, two in ((one, two) for one in _outcomes(first) for two in others):
                alive = [side.duty for side in (one, two) if side.duty is not BROKEN] or [BROKEN]
                yield Remnant(
                    Choice(*alive) if len(alive) == 2 else alive[0],
                    max(one.youngest, two.youngest),
                    min(one.oldest, two.oldest),
                    one.guards + two.guards,
                )
        case Stay(guard, Branches((lapse, (_, Later(seconds))))):
            yield Remnant(Stay(guard, Branches((lapse, (guard, Later(1, seconds - 1, MET))))), 1, seconds - 1)
        case Stay():
            yield Remnant(duty, 1, inf)
        case Lost(False, str(event)):
            yield from (Remnant(left, 1, inf) for left in (Need(event, 0, 0), Need(event, 0, 1), BROKEN))
        case Lost():
            yield Remnant(duty, 1, inf)
