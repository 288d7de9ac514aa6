"""Rows with one stamp may have happened in the order of the log, or together. The log does not say which.

So it is read both ways, and what is violated in only one of them is `unclear`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from legos_py.evaluate.store import Point, Row
from legos_py.evaluate.stream import Report, Stream
from legos_py.monitor.places import Place

_Key = tuple[Any, ...]  # a statement's name, a stamp, and values


class Merger:
    """Makes time points of the rows with one stamp. An event's second row goes into a second time point."""

    def __init__(self) -> None:
        self._time = -1
        self._open: list[tuple[int, str | None, dict[tuple[str, Row], int]]] = []
        self._repeats: dict[tuple[str, Row], int] = {}

    def add(self, points: Sequence[Point], places: Sequence[Place], kept: list[Place]) -> list[Point]:
        """The time points that are complete now. Their places go into `kept`."""
        done: list[Point] = []
        layers = self._open
        for (time, events), (line, date, _) in zip(points, places, strict=True):
            if time != self._time:
                done += self.close(kept)
                self._time = time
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
        done: list[Point] = [(self._time, events) for _, _, events in self._open]
        kept += self._open
        self._time = -1
        self._open.clear()
        self._repeats.clear()
        return done


class Agreement:
    """Holds back each reading's reports until the other has had its say about that stamp."""

    def __init__(self, ordered: Stream, together: Stream) -> None:
        self._streams = ordered, together
        self._held: dict[_Key, tuple[list[Report], list[Report]]] = {}
        self._agreed: set[_Key] = set()

    def add(self, ordered: Iterable[Report], together: Iterable[Report]) -> list[Report]:
        """The violations that both readings have."""
        found, computed = [], self._streams[0].computed
        for side, reports in enumerate((ordered, together)):
            for report in reports:
                # A running total is not the same after each row as after all of them.
                values = [item for item in report.values.items() if item[0] not in computed[report.name]]
                key = (report.name, report.time, *values)
                if key in self._agreed:
                    found += [report] * (side == 0)
                    continue
                held = self._held.setdefault(key, ([], []))
                held[side].append(report)
                if report.status == "violated" and any(r.status == "violated" for r in held[1 - side]):
                    self._agreed.add(key)
                    found += self._held.pop(key)[0]
        return found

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
