"""Concrete traces."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from legos_py.logic.sorts import Value
from legos_py.logic.theory import EventType


class Event(NamedTuple):
    name: str
    fields: tuple[str, ...]
    values: tuple[Value, ...]

    @property
    def args(self) -> dict[str, Value]:
        return dict(zip(self.fields, self.values, strict=True))


class TimePoint(NamedTuple):
    time: int
    events: tuple[Event, ...] = ()


Trace = tuple[TimePoint, ...]


def volume(trace: Trace, events: Mapping[str, EventType]) -> int:
    return sum(not events[event.name].auxiliary for point in trace for event in point.events)


def value_to_json(value: Value) -> Any:
    """A real is a JSON number if that spelling is exact, and otherwise text such as "1/3"."""
    if not isinstance(value, Fraction):
        return value
    if value.denominator == 1:
        return value.numerator
    return float(value) if abs(value) < 2**53 and Fraction(repr(float(value))) == value else str(value)


def trace_to_json(trace: Trace) -> list[dict[str, Any]]:
    return [
        {
            "time": point.time,
            "events": [
                {"name": event.name, "args": {k: value_to_json(v) for k, v in event.args.items()}}
                for event in point.events
            ],
        }
        for point in trace
    ]
