"""Aggregates that follow a window as it moves, so that a step costs what enters and leaves it."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import Any

from legos_py.evaluate.functions import SUMMARIES
from legos_py.evaluate.store import Environment, Function, History, Row, Store
from legos_py.logic.source import Undecided

Span = Callable[[int, Environment], tuple[int, int]]  # the first and the last time point of a window
_SCALE = 1074  # every float is a whole multiple of 2 to the minus this


class Bag:
    """One group's rows in a window. The last column is what is summed up."""

    def __init__(self, op: str, is_set: bool) -> None:
        """With `is_set`, a row counts once however many time points have it."""
        self.op, self.size = op, 0
        self.entries = deque[tuple[int, Collection[Row]]]()  # time points and their rows
        self.start = 0  # earlier time points are counted for good
        self._counts: dict[Row, int] | None = {} if is_set else None

    def change(self, rows: Collection[Row], sign: int) -> None:
        counts = self._counts
        for row in rows:
            if counts is not None:
                before = counts.pop(row, 0)
                if after := before + sign:
                    counts[row] = after
                if before and after:
                    continue
            self.size += sign
            self._change(row[-1], sign)

    def freeze(self, start: int) -> None:
        self.entries.clear()
        self.start = start

    def _change(self, value: Any, sign: int) -> None:
        pass

    def result(self) -> Any:
        return self.size


class Total(Bag):
    _total: Any = 0

    def _change(self, value: Any, sign: int) -> None:
        self._total = self._total + value if sign > 0 else self._total - value

    def result(self) -> Any:
        try:
            return self._sum() / self.size if self.op == "AVG" else self._sum()
        except OverflowError:
            raise Undecided(f"{self.op} is too large for a float") from None

    def _sum(self) -> Any:
        return self._total


class FloatTotal(Total):
    """Exact until it is read, so that it does not drift."""

    def __init__(self, op: str, is_set: bool) -> None:
        super().__init__(op, is_set)
        self._infinite = {math.inf: 0, -math.inf: 0}

    def _change(self, value: float, sign: int) -> None:
        if value in self._infinite:
            self._infinite[value] += sign
        else:
            numerator, denominator = value.as_integer_ratio()
            self._total += sign * numerator << _SCALE + 1 - denominator.bit_length()

    def _sum(self) -> Any:
        if any(self._infinite.values()):
            return SUMMARIES["SUM"]([value for value, count in self._infinite.items() if count])
        return self._total / (1 << _SCALE)


class Ordered(Bag):
    def __init__(self, op: str, is_set: bool) -> None:
        super().__init__(op, is_set and op == "MED")
        self._values: list[Any] = []

    def _change(self, value: Any, sign: int) -> None:
        if sign > 0:
            insort(self._values, value)
        else:
            del self._values[bisect_right(self._values, value) - 1]

    def freeze(self, start: int) -> None:
        super().freeze(start)
        if self.op != "MED":
            del self._values[1:-1]

    def result(self) -> Any:
        values = self._values
        if self.op == "MED":
            return SUMMARIES["MED"]([values[(self.size - 1) // 2], values[self.size // 2]])
        return values[0 if self.op == "MIN" else -1]


def bags(op: str, is_set: bool, is_float: bool) -> Callable[[], Bag]:
    kind = Bag if op == "CNT" else Ordered if op not in ("SUM", "AVG") else FloatTotal if is_float else Total
    return lambda: kind(op, is_set)


class Tally(History):
    """A history of groups, where each time point's table maps a group to its rows."""

    def __init__(self, rows: Function, ahead: tuple[Store, str] | None, new_bag: Callable[[], Bag]) -> None:
        super().__init__((), rows, ahead)
        self._new_bag = new_bag
        self._bags: dict[Row, Bag] = {}

    def has(self, key: Row, first: int, last: int) -> bool:
        if last >= self.filled:
            self.fill(last)
        points = self.points.get(key, ())
        return bisect_left(points, first) < bisect_right(points, last)

    def result(self, key: Row, first: int, last: int) -> Any:
        """None if the group has no rows in that window."""
        if last >= self.filled:
            self.fill(last)
        if last < first or key not in self.points:
            return None
        bag = self._moved(key, first, last)
        return bag.result() if bag.size else None

    def _moved(self, key: Row, first: int, last: int) -> Bag:
        bag = self._bags.get(key) or self._bags.setdefault(key, self._new_bag())
        points, entries, first = self.points[key], bag.entries, max(first, bag.start)
        while entries and entries[0][0] < first:
            bag.change(entries.popleft()[1], -1)
        while entries and entries[-1][0] > last:
            bag.change(entries.pop()[1], -1)
        start = bisect_left(points, first)
        if entries:
            if points[start] < entries[0][0]:
                earlier = points[start : bisect_left(points, entries[0][0])]
                entries.extendleft([self._enter(bag, key, point) for point in reversed(earlier)])
            start = bisect_right(points, entries[-1][0])
        for point in points[start : bisect_right(points, last)]:
            entries.append(self._enter(bag, key, point))
        return bag

    def _enter(self, bag: Bag, key: Row, point: int) -> tuple[int, Collection[Row]]:
        rows = self._tables[bisect_left(self._marks, point)][key]
        bag.change(rows, 1)
        return point, rows

    def _keys(self, first: int, last: int) -> set[Row]:
        return set(chain.from_iterable(self.between(first, last)[1]))

    def rewind(self, filled: int) -> None:
        for key in self._keys(filled, self.filled):
            bag = self._bags.get(key)
            while bag and bag.entries and bag.entries[-1][0] >= filled:
                bag.change(bag.entries.pop()[1], -1)
        super().rewind(filled)

    def forget(self, before: int, keep_latest: bool) -> None:
        """With `keep_latest`, every window starts at the beginning, so what is forgotten stays counted."""
        before = min(before, self.filled)
        for key in self._keys(0, before - 1):
            if keep_latest:
                self._moved(key, 0, before - 1).freeze(before)
            elif self.points[key][-1] < before:
                self._bags.pop(key, None)
        super().forget(before, keep_latest)


class Feed:
    """A history that groups depend on, and the window of it that they last saw."""

    def __init__(self, history: History, span: Span, key: Callable[[Row], Row] = tuple) -> None:
        self.history, self.span, self.key = history, span, key
        self.first, self.last = 0, -1


class Groups:
    """The rows of all groups. Only those whose feeds have changed are worked out again."""

    def __init__(self, names: Sequence[str], row: Function, feeds: Sequence[Feed]) -> None:
        """`row` gives a group's row or None. A group that has names and is in no feed has none."""
        self._names, self._row, self._feeds = names, row, feeds
        self._rows: dict[Row, Row] = {}
        self._stale: dict[Row, None] = {} if names else {(): None}
        for feed in feeds:
            feed.history.followers.append(self._losing)

    def _losing(self, history: History, tables: Iterable[Collection[Row]]) -> None:
        for feed in self._feeds:
            if feed.history is history:
                feed.last = min(feed.last, history.filled - 1)
                self._stale.update(dict.fromkeys(map(feed.key, chain.from_iterable(tables))))
        # If nobody asks for long, groups that are gone must not pile up.
        if self._names and len(self._stale) > 2 * sum(len(feed.history.points) for feed in self._feeds):
            self._rows = {}
            self._stale = {feed.key(row): None for feed in self._feeds for row in feed.history.points}

    def rows(self, i: int, env: Environment) -> Collection[Row]:
        stale = self._stale
        for feed in self._feeds:
            history, (first, last) = feed.history, feed.span(i, env)
            if last >= history.filled:
                history.fill(last)
            for old, new in ((feed.first, first), (feed.last + 1, last + 1)):
                if old != new:
                    for table in history.between(min(old, new), max(old, new) - 1)[1]:
                        stale.update(dict.fromkeys(map(feed.key, table)))
            feed.first, feed.last = first, last
        if stale:
            scope = dict(env)
            for key in stale:
                scope.update(zip(self._names, key, strict=True))
                if (row := self._row(i, scope)) is None:
                    self._rows.pop(key, None)
                else:
                    self._rows[key] = row
            stale.clear()
        return list(self._rows.values())
