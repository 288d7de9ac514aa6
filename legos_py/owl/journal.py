"""Tables that only grow, so that going back to an earlier state is cutting them to their earlier sizes."""

from __future__ import annotations

from typing import Any, TypeVar

Table = TypeVar("Table", bound=dict[Any, Any] | list[Any])


class Journal:
    """An undo step for each change would be most of a long-lived guard's memory."""

    def __init__(self) -> None:
        self._tables: list[Any] = []
        self._filed: list[list[Any]] = []

    def track(self, table: Table) -> Table:
        """The table may get new entries at its end, and must change in no other way."""
        self._tables.append(table)
        return table

    def file(self, table: dict[Any, list[Any]], key: Any, item: Any) -> None:
        """Add to one of the lists in a tracked table."""
        items = table.setdefault(key, [])
        items.append(item)
        self._filed.append(items)

    def mark(self) -> list[int]:
        return [*map(len, self._tables), len(self._filed)]

    def rewind(self, mark: list[int]) -> None:
        while len(self._filed) > mark[-1]:
            self._filed.pop().pop()
        for table, size in zip(self._tables, mark, strict=False):
            if len(table) > size:
                truncate(table, size)


def truncate(table: dict[Any, Any] | list[Any], size: int) -> None:
    if isinstance(table, list):
        del table[size:]
    else:
        for _ in range(len(table) - size):
            table.popitem()
