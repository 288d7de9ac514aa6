"""Where in the log a report's time point stands."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from legos_py.evaluate.store import Row
from legos_py.evaluate.stream import Report, Stream

Lines = Mapping[tuple[str, Row], int]  # of a time point's events
# A time point's first line, its date as written, and the lines of its events if it has several rows.
Place = tuple[int, str | None, Lines | None]


class Places:
    """Those of a stream's time points that may still be reported."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self._start = 0
        self.kept: list[Place] = []

    def locate(self, reports: Iterable[Report]) -> list[Report]:
        """The time points that the stream has settled are then forgotten."""
        located = []
        indexes: dict[tuple[int, str], dict[Any, set[int]]] = {}
        for name, status, point, time, values, prose, *_ in reports:
            line, date, lines = self.kept[point - self._start]
            if lines is not None:
                if (point, name) not in indexes:
                    indexes[point, name] = _by_value(lines, self.stream.triggers[name])
                line = _best(indexes[point, name], values.values(), line)
            located.append(Report(name, status, point, time, values, prose, line, date))
        count = self.stream.settled - self._start
        if 2 * count > len(self.kept):
            del self.kept[:count]
            self._start += count
        return located


def _by_value(lines: Lines, events: set[str]) -> dict[Any, set[int]]:
    """The lines of those events; all are under None."""
    index: dict[Any, set[int]] = {}
    for (event, row), line in lines.items():
        if event in events:
            for value in (None, *row):
                index.setdefault(value, set()).add(line)
    return index


def _best(index: Mapping[Any, set[int]], values: Iterable[Any], otherwise: int) -> int:
    """The first row that sets the rule off and has the reported values, as far as any has."""
    lines = index.get(None, {otherwise})
    for value in values:
        lines = lines & index.get(value, lines) or lines
    return min(lines)
