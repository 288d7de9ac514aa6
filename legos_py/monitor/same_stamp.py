"""Rows with one stamp may have happened in the order of the log, or together. The log does not say which.

So it is read both ways, and what is violated in only one of them is `unclear`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from legos_py.evaluate.store import Point, Row
from legos_py.evaluate.stream import Report
from legos_py.monitor.places import Place, Places

_Key = tuple[Any, ...]  # a statement's name, a stamp, and values


class Merger:
    """Makes time points of the rows with one stamp. An event's second row goes into a second time point."""

    def __init__(self) -> None:
        self.time = -1  # the stamp of the rows that are open
        self._open: list[tuple[int, str | None, dict[tuple[str, Row], int]]] = []
        self._repeats: dict[tuple[str, Row], int] = {}

    def add(self, points: Sequence[Point], places: Sequence[Place], kept: list[Place]) -> list[Point]:
        """The time points that are complete now. Their places go into `kept`."""
        done: list[Point] = []
        layers = self._open
        for (time, events), (line, date, _) in zip(points, places, strict=True):
            if time != self.time:
                done += self.close(kept)
                self.time = time
                layers.append((line, date, {}))
            first = layers[0][2]
            for event in events:
                if event not in first:
                    first[event] = line
                    continue
                self._repeats[event] = layer = self._repeats.get(event, 0) + 1
                if layer == len(layers):
                    layers.append((line, date, {}))
                layers[layer][2][event] = line
        return done

    def close(self, kept: list[Place]) -> list[Point]:
        done: list[Point] = [(self.time, events) for _, _, events in self._open]
        kept += [
            (line, date, events if [*events.values()] != [line] else None)
            for line, date, events in self._open
        ]
        self.time = -1
        self._open.clear()
        self._repeats.clear()
        return done


class Agreement:
    """Holds back each reading's reports until the other has had its say about that stamp."""

    def __init__(self, rows: Places, points: Places) -> None:
        """The places of the ordered reading, and those of the other."""
        self._rows, self._points, self._streams = rows, points, (rows.stream, points.stream)
        self._held: dict[_Key, tuple[list[Report], list[Report]]] = {}
        self._agreed: set[_Key] = set()

    def add(self, ordered: Iterable[Report], together: Iterable[Report]) -> list[Report]:
        """The violations that both readings have."""
        found = [freed for report in self._rows.locate(ordered) for freed in self._hold(report, 0)]
        alone = []  # only these are worth the search for their rows
        for report in together:
            if self._is_confirmed(self._key(report), report, 1):
                found += self._hold(report, 1)
            else:
                alone.append(report)
        return found + [freed for report in self._points.locate(alone) for freed in self._hold(report, 1)]

    def awaits_together(self) -> bool:
        """The ordered reading has a violation about which the other has not spoken."""
        return any(report.status == "violated" for ordered, _ in self._held.values() for report in ordered)

    def _is_confirmed(self, key: _Key, report: Report, side: int) -> bool:
        others = self._held[key][1 - side] if key in self._held else ()
        return key in self._agreed or (
            report.status == "violated" and any(r.status == "violated" for r in others)
        )

    def _hold(self, report: Report, side: int) -> list[Report]:
        """The ordered reading's reports that this one sets free."""
        key = self._key(report)
        held = self._held.setdefault(key, ([], []))
        held[side].append(report)
        if not self._is_confirmed(key, report, side):
            return []
        self._agreed.add(key)
        return self._held.pop(key)[0]

    def _key(self, report: Report) -> _Key:
        # A running total is not the same after each row as after all of them.
        computed, items = self._streams[0].computed[report.name], report.values.items()
        return (report.name, report.time, *[item for item in items if item[0] not in computed])

    def disputed(self, has_ended: bool = False, is_decided: bool = False) -> list[Report]:
        """The rest, at stamps that both readings are done with, or everywhere if all `is_decided`."""
        undecided: dict[str, int] = {}
        for stream in () if is_decided else self._streams:
            for name, time in stream.unsettled_stamps(has_ended):
                undecided[name] = min(time, undecided.get(name, time))

        def is_done(key: _Key) -> bool:
            return key[0] not in undecided or key[1] < undecided[key[0]]

        self._agreed = {key for key in self._agreed if not is_done(key)}
        found = []
        for key in list(filter(is_done, self._held)):
            held = self._held.pop(key)
            unclear = [
                report._replace(status="unclear", only_if=reading)
                for reading, reports in zip(("ordered", "together"), held, strict=True)
                for report in reports
                if report.status == "violated"
            ]
            found += unclear or held[0] or held[1]
        return found
