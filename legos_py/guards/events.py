"""Checking a program's events against their declarations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from math import isfinite, prod
from typing import Any

from legos_py.logic.sorts import Sort
from legos_py.logic.source import InputError, suggestion
from legos_py.logic.syntax import Var
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event

MAX_CANDIDATES = 10_000


def checked(event: Event, events: Mapping[str, EventType]) -> Event:
    """The event with its fields in their declared order. A misspelt event would slip past every rule."""
    if not isinstance(event, Event):
        raise InputError.at(None, f"expected an event, as event('Name', field=value) makes, not {event!r}")
    declared = events.get(event.name)
    if declared is None:
        raise InputError.at(None, f"there is no event '{event.name}'{suggestion(event.name, events)}")
    sorts = declared.fields
    if event.fields == tuple(sorts) and all(map(Sort.contains, sorts.values(), event.values)):
        return event
    args: dict[str, Any] = event.args
    if args.keys() != sorts.keys():
        raise InputError.at(
            None, f"'{event.name}' has the fields ({', '.join(sorts)}), not ({', '.join(args)})"
        )
    for name, sort in sorts.items():
        if sort.kind == "real" and isinstance(args[name], float) and isfinite(args[name]):
            args[name] = Fraction(repr(args[name]))
        if not sort.contains(args[name]):
            raise InputError.at(None, f"'{name}' of '{event.name}' must be a {sort}, not {args[name]!r}")
    return Event(event.name, tuple(sorts), tuple(args[name] for name in sorts))


def every_event(events: Mapping[str, EventType]) -> Iterator[Event]:
    for declared in events.values():
        ranges = [sort.members(MAX_CANDIDATES) or () for sort in declared.fields.values()]
        if not 0 < prod(map(len, ranges)) <= MAX_CANDIDATES:
            raise InputError.at(None, f"'{declared.name}' has too many values to list; pass the candidates")
        yield from (Event(declared.name, tuple(declared.fields), values) for values in product(*ranges))


def arguments(event: EventType, prefix: str = "_") -> tuple[Var, ...]:
    """A variable for each field."""
    return tuple(
        Var(f"{prefix}{event.name}_{index}", sort) for index, sort in enumerate(event.fields.values())
    )
