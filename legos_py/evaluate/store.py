"""The time points that are still needed, and indexes of where formulas hold in them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from legos_py.evaluate.nodes import Limit
from legos_py.logic.syntax import Interval

Row = tuple[Any, ...]
Point = tuple[int, Iterable[tuple[str, Row]]]  # a stamp, and each event's name and values
Environment = dict[str, Any]
Function = Callable[[int, Environment], Any]  # of a time point and the variables' values


def picker(keys: Sequence[Any]) -> Callable[[Any], Row]:
    """`itemgetter`, but always giving a tuple."""
    if len(keys) == 1:
        key = keys[0]
        return lambda source: (source[key],)
    return itemgetter(*keys) if keys else lambda source: ()


class Store:
    """The time points from `start` up to `end`. They keep their numbers when earlier ones are forgotten."""

    def __init__(self, events: Iterable[str]) -> None:
        """Only these events are kept."""
        self.stamps: list[int] = []
        self.start = self.end = 0
        # Dictionaries serve as ordered sets, so that witnesses do not depend on hashing. A lone row, which
        # is the usual case, is in a tuple: that is a fifth of the size.
        self.tables: dict[str, dict[int, Any]] = {event: {} for event in events}

    def extend(self, points: Iterable[Point]) -> None:
        point, tables, add_stamp = self.end, self.tables, self.stamps.append
        for stamp, events in points:
            add_stamp(stamp)
            for event, row in events:
                if event in tables:
                    table = tables[event]
                    if point not in table:
                        table[point] = (row,)
                    elif type(table[point]) is tuple:
                        table[point] = dict.fromkeys((*table[point], row))
                    else:
                        table[point][row] = None
            point += 1
        self.end = point

    def drop_last(self) -> None:
        self.end -= 1
        self.stamps.pop()
        for table in self.tables.values():
            table.pop(self.end, None)

    def forget(self, before: int, events_before: Mapping[str, int]) -> None:
        for event, table in self.tables.items():
            points = list(table)
            for point in points[: bisect_left(points, events_before[event])]:
                del table[point]
        del self.stamps[: before - self.start]
        self.start = before

    def stamp(self, point: int) -> int:
        return self.stamps[point - self.start]

    def window(self, op: str, interval: Interval) -> Callable[[int], tuple[int, int]]:
        """From a time point to the first and the last one that the operator looks at."""
        stamps, (low, high) = self.stamps, interval

        def neighbour(i: int) -> tuple[int, int]:
            j = i - 1 if op == "prev" else i + 1
            is_near = 0 <= j < self.end and interval.holds(abs(self.stamp(j) - self.stamp(i)))
            return (j, j) if is_near else (i + 1, i)

        def past(i: int) -> tuple[int, int]:
            start = self.start
            now = stamps[i - start]
            return (
                0 if high is None else start + bisect_left(stamps, now - high),
                start + bisect_right(stamps, now - low) - 1 if low else i,
            )

        def future(i: int) -> tuple[int, int]:
            start = self.start
            now = stamps[i - start]
            return (
                start + bisect_left(stamps, now + low) if low else i,
                (self.end if high is None else start + bisect_right(stamps, now + high)) - 1,
            )

        return neighbour if op in ("prev", "next") else past if op in ("once", "since") else future

    def within(self, limits: Iterable[Limit], i: int, points: Mapping[str, Any]) -> tuple[int, int]:
        """The first and the last time point that keep to the limits."""
        first, last = 0, self.end - 1
        stamps, start = self.stamps, self.start
        for limit in limits:
            point = i if limit.anchor is None else points[limit.anchor]
            if not limit.on_stamps:
                point += limit.offset
            elif limit.is_upper:
                point = start + bisect_right(stamps, stamps[point - start] + limit.offset) - 1
            else:
                point = start + bisect_left(stamps, stamps[point - start] + limit.offset)
            if limit.is_upper:
                last = point if point < last else last
            elif point > first:
                first = point
        return first, last


class History:
    """For each row of values, the time points before `filled` at which a formula holds of it."""

    def __init__(self, names: Sequence[str], rows: Function, ahead: tuple[Store, str] | None) -> None:
        """With `ahead`, the rows come straight from that event, and all in the store are read at once."""
        self.names = names
        self.points: dict[Row, list[int]] = {}
        self.filled = 0
        self.followers: list[Callable[[History, list[Any]], None]] = []  # told of the tables that are dropped
        self._rows, self._ahead = rows, ahead
        self._marks: list[int] = []  # the time points that have rows
        self._tables: list[Any] = []  # and their rows
        self._indexes: dict[tuple[int, ...], tuple[Callable[[Row], Row], dict[Row, dict[Row, None]]]] = {}

    def matching(self, bound: Container[str]) -> Callable[[Environment], Iterable[Row]]:
        """The rows that agree with the values of the bound variables."""
        points, given = self.points, [name for name in self.names if name in bound]
        if not given:
            return lambda env: points
        values = picker(given)
        if len(given) == len(self.names):
            return lambda env: [row] if (row := values(env)) in points else ()
        columns = tuple(map(self.names.index, given))
        if columns not in self._indexes:
            key, index = self._indexes[columns] = picker(columns), {}
            for row in points:
                index.setdefault(key(row), {})[row] = None
        index = self._indexes[columns][1]
        return lambda env: index.get(values(env), ())

    def fill(self, last: int) -> None:
        rows, points, indexes = self._rows, self.points, self._indexes.values()
        end = last + 1 if self._ahead is None else self._ahead[0].end
        new: Iterable[int] = range(self.filled, end)
        if self._ahead is not None:
            new = filter(self._ahead[0].tables[self._ahead[1]].__contains__, new)
        env: Environment = {}
        for point in new:
            if table := rows(point, env):
                self._marks.append(point)
                self._tables.append(table)
                for row in table:
                    if known := points.get(row):
                        known.append(point)
                        continue
                    points[row] = [point]
                    for key, index in indexes:
                        index.setdefault(key(row), {})[row] = None
                self.filled = point + 1
        self.filled = max(self.filled, end)

    def between(self, first: int, last: int) -> tuple[list[int], list[Collection[Row]]]:
        """The time points that have rows, and those rows."""
        span = slice(bisect_left(self._marks, first), bisect_right(self._marks, last))
        return self._marks[span], self._tables[span]

    def rewind(self, filled: int) -> None:
        dropped = slice(bisect_left(self._marks, filled), None)
        for row in chain.from_iterable(self._tables[dropped]):
            self.points[row].pop()
            if not self.points[row]:
                self._drop(row)
        self.filled = filled
        self._drop_tables(dropped)

    def forget(self, before: int, keep_latest: bool) -> None:
        """With `keep_latest`, each row keeps the last of its forgotten time points."""
        count = bisect_left(self._marks, before)
        known, drop = self.points, self._drop if self._indexes else self.points.pop
        for row in set(chain.from_iterable(self._tables[:count])):
            points = known[row]
            if keep_latest or points[-1] >= before:
                del points[: bisect_left(points, before) - keep_latest]
            else:
                drop(row)
        self._drop_tables(slice(count))

    def cut_off(self, breach: History, before: int) -> None:
        """Drops the forgotten time points that a breach has followed. `since` has no more use for either."""
        matching = self.matching(breach.names)
        for row in set(chain.from_iterable(breach.between(0, before - 1)[1])):
            latest = breach.points[row][bisect_left(breach.points[row], before) - 1]
            for own in list(matching(dict(zip(breach.names, row, strict=True)))):
                points = self.points[own]
                del points[: bisect_left(points, latest)]
                if not points:
                    self._drop(own)

    def _drop_tables(self, span: slice) -> None:
        for follower in self.followers:
            follower(self, self._tables[span])
        del self._marks[span], self._tables[span]

    def _drop(self, row: Row) -> object:
        for key, index in self._indexes.values():
            rows = index[key(row)]
            del rows[row]
            if not rows:
                del index[key(row)]
        return self.points.pop(row)
