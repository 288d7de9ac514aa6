"""JSON Lines, and the traces that `legos check --json` prints."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from legos_py.evaluate.store import Row, picker
from legos_py.logic.limits import MAX_FILE_BYTES
from legos_py.logic.sorts import Sort
from legos_py.monitor.cells import Clock, value_reader
from legos_py.monitor.records import WHOLE, Layout, Record, values_of
from legos_py.monitor.text import Log

_MAX_LAYOUTS = 1_000
_BETWEEN = re.compile(r"\s*")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    raise ValueError("there is no value" if value is None else "a list or an object is not a value")


def _reader(sort: Sort) -> Callable[[Any], Any]:
    read = value_reader(sort)
    if sort.kind == "string":
        return _text
    if sort.kind == "opaque":
        return lambda value: read(_text(value))
    return lambda value: read(_text(value).strip())


class _Entries:
    """An entry is a time point, with `time` and `events`, or one event with its time."""

    def __init__(self, log: Log) -> None:
        self._log, self._clock = log, Clock(log)
        self._layout = lru_cache(_MAX_LAYOUTS)(lambda keys: Layout(keys, log))
        self._picker = lru_cache(_MAX_LAYOUTS)(self._fields)
        self._readers = {
            name: [_reader(sort) for sort in event.fields.values()] for name, event in log.events.items()
        }

    def _fields(self, keys: tuple[str, ...], name: str, is_flat: bool) -> Callable[[Any], Row]:
        return picker(
            [keys[column] for column in self._layout(keys).columns(self._log.events[name], is_flat)]
        )

    def record(self, entry: Any, line: int, context: str = "") -> Record:
        try:
            layout = self._layout(keys := _keys(entry))
            if layout.time is None:
                raise ValueError("this has no 'time'; --time-column names another key")
            stamp = self._clock.stamp(_text(entry[keys[layout.time]]).strip())
            if "events" not in entry:
                point = None if layout.point is None else entry[keys[layout.point]]
                events = self._event(entry, keys, line)
                return line, stamp, self._clock.date, events, stamp if self._log.merges else point
            if not isinstance(entry["events"], list):
                raise ValueError("'events' must be a list")
            events = [event for item in entry["events"] for event in self._event(item, _keys(item), line)]
            return line, stamp, self._clock.date, events, WHOLE
        except ValueError as error:
            raise self._log.error(line, f"{context}{error}") from None

    def _event(self, entry: Any, keys: tuple[str, ...], line: int) -> list[tuple[str, Row]]:
        column = self._layout(keys).event
        if column is None:
            raise ValueError("this has no 'event'; --event-column names another key")
        spelling = _text(entry[keys[column]])
        if (name := self._log.spelt(spelling)) is None:
            self._log.unknown(spelling, line)
            return []
        event, args = self._log.events[name], entry.get("args")
        if isinstance(args, dict):
            args = self._picker(tuple(args), name, False)(args)
        elif not isinstance(args, list):
            args = self._picker(keys, name, True)(entry)
        elif len(args) != len(event.fields):
            raise ValueError(f"{name} has {len(args)} values, but is declared with {len(event.fields)}")
        return [(name, values_of(event, self._readers[name], args))]


def _keys(entry: Any) -> tuple[str, ...]:
    if not isinstance(entry, dict):
        raise ValueError('expected an object such as {"time": 1, "event": "Login", "who": "ann"}')
    return tuple(entry)


def _decoder() -> json.JSONDecoder:
    """Numbers stay text, so that each is read exactly and by its field's sort."""
    return json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json(log: Log) -> Iterator[Record | None]:
    """Reads one object after another, whether each has a line, several lines, or a place in one list."""
    entries, decode = _Entries(log), _decoder().raw_decode
    text, at, line, has_more = "", 0, 1, True
    expected = "["  # the punctuation that may come next
    in_list = False
    while True:
        start = at
        at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        line += text.count("\n", start, at)
        if at < len(text) and text[at] in expected:
            in_list, expected = text[at] != "]", {"[": "]", ",": "", "]": "["}[text[at]]
            at += 1
            continue
        if at < len(text):
            try:
                entry, end = decode(text, at)
            except RecursionError:
                raise log.error(line, "this is nested too deeply") from None
            except json.JSONDecodeError as error:
                # No token holds a line break, so a mistake before one is not due to the cut in the text.
                if not has_more or "\n" in text[error.pos :]:
                    row = line + text.count("\n", at, error.pos)
                    where = f" (the entry starts in line {line})" if row > line else ""
                    raise log.error(row, f"this is not valid JSON: {error.msg}{where}", error.colno) from None
            else:
                if isinstance(entry, dict) and "time" not in entry and _is_document(entry):
                    for number, point in enumerate(_trace(entry, log, line)):
                        yield entries.record(point, line, f"in time point {number}, ")
                else:
                    yield entries.record(entry, line)
                line += text.count("\n", at, end)
                at, expected = end, ",]" if in_list else ""
                continue
        if not has_more:
            if in_list:
                raise log.error(line, "the list is never closed")
            return
        yield None
        more = log.more(text[at:], line)
        # A long entry is not decoded again for each small piece.
        while (
            more
            and len(more) < len(text) - at < MAX_FILE_BYTES
            and not log.is_waiting
            and (extra := log.read())
        ):
            more += extra
        text, at, has_more = text[at:] + more, 0, bool(more)


def _is_document(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("results"), list) or isinstance(entry.get("trace"), list)


def _trace(document: dict[str, Any], log: Log, line: int) -> list[Any]:
    results = document["results"] if isinstance(document.get("results"), list) else [document]
    traces = {
        str(result.get("name")): result["trace"]
        for result in results
        if isinstance(result, dict) and isinstance(result.get("trace"), list)
    }
    wanted = [trace for name, trace in traces.items() if log.options.trace in (None, name)]
    if len(wanted) != 1:
        choice = f"choose one with --trace: {', '.join(traces)}" if traces else "there is none"
        raise log.error(line, f"one trace is needed; {choice}")
    return list(wanted[0])
