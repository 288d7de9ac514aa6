"""What CSV and JSON logs share: events with named values, and how they make up time points."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import call
from typing import Any

from legos_py.evaluate.store import Row
from legos_py.logic.theory import EventType
from legos_py.monitor.text import Log, Points, folded

_TIME = ("time", "timestamp", "time:timestamp", "ts", "stamp", "datetime", "eventtime", "date")
_EVENT = (
    "event",
    "eventname",
    "eventtype",
    "name",
    "predicate",
    "concept:name",
    "activity",
    "action",
    "type",
)
_POINT = ("timepoint", "tp", "point")
_MIXED = (
    "this has the stamp of the entry before it, and only some of the log's entries name their time point;"
    " name it everywhere or nowhere, or pass --same-stamp"
)


WHOLE = object()  # in place of a time point's name: the record is all of one
# A line, a stamp, its date as written, events, and what names its time point, if anything does.
Record = tuple[int, int, str | None, list[tuple[str, Row]], Any]


class Layout:
    """Which of a row's columns, or an object's keys, say what."""

    def __init__(self, names: Sequence[str], log: Log) -> None:
        self._names = names
        self._folded = [folded(name) for name in names]
        fields = {folded(field) for event in log.events.values() for field in event.fields}
        self.time = self._find(log.options.time_column, _TIME, fields)
        self.event = self._find(log.options.event_column, _EVENT, fields)
        self.point = self._find(None, [name for name in _POINT if name not in fields], fields)
        self.date = None  # where the day has a column of its own
        if log.options.time_column is None and "time" in self._folded and "date" not in fields:
            self.date = self._find("date", (), fields)

    def _find(self, chosen: str | None, usual: Sequence[str], fields: set[str]) -> int | None:
        for name in [folded(chosen)] if chosen else sorted(usual, key=fields.__contains__):
            if name in self._folded:
                return self._only(name)
        return None

    def _only(self, name: str) -> int:
        if self._folded.count(name) > 1:
            raise ValueError(f"'{self._names[self._folded.index(name)]}' is there more than once")
        return self._folded.index(name)

    def columns(self, event: EventType, among_others: bool = True) -> list[int]:
        """Where each field is: under its own name, or else under `arg1`, `arg2` and so on."""
        found = []
        for number, field in enumerate(event.fields, 1):
            name = next((name for name in (folded(field), f"arg{number}") if name in self._folded), None)
            if name is None:
                raise ValueError(
                    f"{event.name} needs '{field}', but there is only: {', '.join(self._names)[:200]}"
                )
            found.append(self._names.index(field) if self._names.count(field) == 1 else self._only(name))
        if among_others and self.event in found:
            raise ValueError(
                f"'{self._names[self.event or 0]}' cannot name both the event and one of its fields"
            )
        return found


def time_points(records: Iterable[Record | None], log: Log) -> Points:
    """Neighbours that name the same time point share it. A record that names none gets one of its own.

    The first record decides whether the log is read both ways. One of the other kind may not share a stamp.
    """
    time, point, first, written = -1, None, 0, None
    events: dict[tuple[str, Row], int] = {}
    add_place, gap = log.places.append, int(log.strict)
    is_open = was_loose = log.options.same_stamp is None
    for record in records:
        if record is None:
            yield None
            continue
        line, stamp, date, new, named = record
        if point is not None and named != point:
            add_place((first, written, events))
            yield time, events
            point = None
        if point is None:
            if stamp < time + gap:
                raise log.out_of_order(date or str(stamp), written or str(time), stamp < time, line)
            is_loose = named is None
            if time < 0:
                log.is_ambiguous = is_open and is_loose
            elif stamp == time and is_open and not is_loose == was_loose == log.is_ambiguous:
                raise log.error(line, _MIXED)
            time, first, written, was_loose = stamp, line, date, is_loose
            if is_loose or named is WHOLE:
                if len(new) > 1:
                    _add(new, {}, line, log)
                add_place((line, date, None))
                yield time, new
                continue
            events, point = {}, named
        elif stamp != time:
            message = f"this time point already has the stamp {written or time}, and not {date or stamp}"
            raise log.error(line, message)
        _add(new, events, line, log)
    if point is not None:
        add_place((first, written, events))
        yield time, events


def _add(new: Iterable[tuple[str, Row]], events: dict[tuple[str, Row], int], line: int, log: Log) -> None:
    for event in new:
        if event in events:
            message = f"this {event[0]} is in its time point twice; see line {events[event]}"
            raise log.error(line, message)
        events[event] = line


def values_of(event: EventType, readers: Sequence[Callable[[Any], Any]], cells: Sequence[Any]) -> Row:
    """With the field's name in the error."""
    values: list[Any] = []
    try:
        values.extend(map(call, readers, cells))
    except ValueError as error:
        raise ValueError(f"{event.name}'s {list(event.fields)[len(values)]}: {error}") from None
    return tuple(values)
