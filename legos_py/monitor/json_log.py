"""JSON Lines, and the traces that `legos check --json` prints."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from legos_py.evaluate.store import Row
from legos_py.logic.limits import MAX_FILE_BYTES
from legos_py.logic.sorts import Sort
from legos_py.monitor.cells import Clock, value_reader
from legos_py.monitor.records import Layout, Record, values_of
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
    return lambda value: read(value if type(value) is str else _text(value))


class _Entries:
    """An entry is a time point, with `time` and `events`, or one event with its time."""

    def __init__(self, log: Log) -> None:
        self._log, self._clock = log, Clock(log)
        self._layouts: dict[tuple[str, ...], tuple[Layout, dict[tuple[str, bool], list[int]]]] = {}
        self._readers: dict[str, list[Callable[[str], Any]]] = {
            name: [_reader(sort) for sort in event.fields.values()] for name, event in log.events.items()
        }

    def _layout(self, entry: Any) -> tuple[Layout, dict[tuple[str, bool], list[int]]]:
        if not isinstance(entry, dict):
            raise ValueError('expected an object such as {"time": 1, "event": "Login", "who": "ann"}')
        keys = tuple(entry)
        if keys not in self._layouts:
            if len(self._layouts) > _MAX_LAYOUTS:
                self._layouts.clear()
            self._layouts[keys] = (Layout(keys, self._log), {})
        return self._layouts[keys]

    def record(self, entry: Any, line: int, context: str = "") -> Record:
        try:
            layout = self._layout(entry)[0]
            if layout.time is None:
                raise ValueError("this has no 'time'; --time-column names another key")
            values = list(entry.values())
            stamp = self._clock.stamp(_text(values[layout.time]).strip())
            if "events" not in entry:
                point = None if layout.point is None else values[layout.point]
                self._log.is_ambiguous = layout.point is None
                return (
                    line,
                    stamp,
                    self._clock.date,
                    self._event(entry, line),
                    stamp if self._log.merges else point,
                )
            if not isinstance(entry["events"], list):
                raise ValueError("'events' must be a list")
            events = [event for item in entry["events"] for event in self._event(item, line)]
            return line, stamp, self._clock.date, events, None
        except ValueError as error:
            raise self._log.error(line, f"{context}{error}") from None

    def _event(self, entry: Any, line: int) -> list[tuple[str, Row]]:
        column = self._layout(entry)[0].event
        if column is None:
            raise ValueError("this has no 'event'; --event-column names another key")
        spelling = _text(list(entry.values())[column])
        if (name := self._log.spelt(spelling)) is None:
            self._log.unknown(spelling, line)
            return []
        event, args = self._log.events[name], entry.get("args")
        if isinstance(args, list):
            if len(args) != len(event.fields):
                raise ValueError(f"{name} has {len(args)} values, but is declared with {len(event.fields)}")
        else:
            is_flat = not isinstance(args, dict)
            layout, columns = self._layout(entry if is_flat else args)
            if (name, is_flat) not in columns:
                columns[name, is_flat] = layout.columns(event, is_flat)
            values = list((entry if is_flat else args).values())
            args = [values[column] for column in columns[name, is_flat]]
        return [(name, tuple(values_of(event, self._readers[name], args)))]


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
