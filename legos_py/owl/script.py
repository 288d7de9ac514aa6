"""Clauses that can be taken back, on a solver whose assertions cannot."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from legos_py.smt import Backend, Deadline, Solver, open_backend

# Dead clauses slow every check, so past this many more than there are live ones the solver starts afresh.
_DEAD_CLAUSES = 2_000


class Journal(list[Callable[[], Any]]):
    """How to undo each change, latest last."""

    def put(self, table: dict[Any, Any], key: Any, value: Any = None) -> None:
        """The key must be new."""
        table[key] = value
        self.append(table.popitem)

    def attach(self, items: list[Any], item: Any) -> None:
        items.append(item)
        self.append(items.pop)

    def file(self, table: dict[Any, list[Any]], key: Any, item: Any) -> None:
        items = table.get(key)
        if items is None:
            table[key] = [item]
            self.append(table.popitem)
        else:
            items.append(item)
            self.append(items.pop)

    def rewind(self, length: int) -> None:
        while len(self) > length:
            self.pop()()


class Script:
    """The solver is opened only when there is something to ask it."""

    def __init__(self, solver: str) -> None:
        self._name = solver
        self._lines: list[tuple[str, str | None]] = []  # a symbol with its sort, or a formula
        self._starts: list[int] = []
        self._switches: dict[int, str] = {}  # for each open level, the assumption that its lines rest on
        self._numbers = count()
        self._backend: Backend | None = None
        self._solver: Solver
        self._sent = self._dead = 0

    def __len__(self) -> int:
        return len(self._lines)

    def declare(self, sort: str) -> str:
        name = f"s{next(self._numbers)}"
        self._lines.append((name, sort))
        return name

    def add(self, formula: str) -> None:
        self._lines.append((formula, None))

    def push(self) -> None:
        self._starts.append(len(self._lines))

    def pop(self) -> None:
        switch = self._switches.pop(len(self._starts), None)
        start = self._starts.pop()
        del self._lines[start:]
        if switch is not None:
            self._solver.add(f"(not {switch})")
        if self._sent > start:
            self._dead += self._sent - start
            self._sent = start
            if self._dead > start + _DEAD_CLAUSES:
                self.close()

    def check(self, assumptions: Sequence[str], deadline: Deadline) -> bool:
        if self._backend is None:
            self._backend = open_backend(self._name)
            self._finalizer = weakref.finalize(self, self._backend.close)
            self._solver = self._backend.solver()
        self._backend.deadline = deadline
        for level, end in enumerate([*self._starts, len(self._lines)]):
            if self._sent < end:
                self._send(level, end)
        return bool(self._solver.check([*self._switches.values(), *assumptions]))

    def _send(self, level: int, end: int) -> None:
        if level and level not in self._switches:
            self._switches[level] = f"s{next(self._numbers)}"
            self._solver.declare(self._switches[level], "Bool")
        for text, sort in self._lines[self._sent : end]:
            if sort is not None:
                self._solver.declare(text, sort)
            else:
                self._solver.add(f"(=> {self._switches[level]} {text})" if level else text)
        self._sent = end

    def core(self) -> list[str]:
        return self._solver.core()

    def is_true(self, symbol: str) -> bool:
        return bool(self._solver.value(symbol))

    def close(self) -> None:
        """Free the solver. A later check opens another."""
        if self._backend is not None:
            self._finalizer()
        self._backend = None
        self._switches.clear()
        self._sent = self._dead = 0
