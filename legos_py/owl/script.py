"""Clauses that can be taken back, on a solver whose assertions cannot."""

from __future__ import annotations

import re
import weakref
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from legos_py.logic.source import InternalError
from legos_py.smt import Backend, Deadline, Scalar, Solver, open_backend
from legos_py.smt.text import literal

# Dead clauses slow every check, so past this many more than there are live ones the solver starts afresh.
_DEAD_CLAUSES = 500
_SYMBOL = re.compile(r"s\d+")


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

    def keep(self) -> None:
        """The latest level becomes part of the one before it."""
        switch = self._switches.pop(len(self._starts), None)
        self._starts.pop()
        if switch is not None:
            self._assert(len(self._starts), switch)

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
        for text, sort in self._lines[self._sent : end]:
            if sort is not None:
                self._solver.declare(text, sort)
            else:
                self._assert(level, text)
        self._sent = end

    def _assert(self, level: int, formula: str) -> None:
        if level and level not in self._switches:
            self._switches[level] = f"s{next(self._numbers)}"
            self._solver.declare(self._switches[level], "Bool")
        self._solver.add(f"(=> {self._switches[level]} {formula})" if level else formula)

    def core(self) -> list[str]:
        return self._solver.core()

    def blamed(self, lines: Iterable[int], deadline: Deadline) -> set[int]:
        """Of an unsatisfiable script: enough of these lines to make it so, with all the other lines."""
        marks = {line: f"line{line}" for line in lines}
        with open_backend(self._name, deadline) as backend:
            solver = backend.solver()
            for line, (text, sort) in enumerate(self._lines):
                if sort is not None:
                    solver.declare(text, sort)
                elif line in marks:
                    solver.declare(marks[line], "Bool")
                    solver.add(f"(=> {marks[line]} {text})")
                else:
                    solver.add(text)
            if solver.check(list(marks.values())):
                raise InternalError("a refuted script is satisfiable")
            core = set(solver.core())
        return {line for line, mark in marks.items() if mark in core}

    def value(self, symbol: str) -> Scalar:
        return self._solver.value(symbol)

    def lines_from(self, start: int) -> list[tuple[str, str | None]]:
        return self._lines[start:]

    def close(self) -> None:
        """Free the solver. A later check opens another."""
        if self._backend is not None:
            self._finalizer()
        self._backend = None
        self._switches.clear()
        self._sent = self._dead = 0


class Extension:
    """The lines of a script from `start` on, with earlier symbols fixed to a model of the earlier lines.

    A model of it extends that model, at a cost that does not depend on the earlier lines. Having none
    proves nothing. `scratch` does the solving, and the caller pushes and pops it.
    """

    def __init__(self, script: Script, start: int, fixed: Mapping[str, Scalar], scratch: Script) -> None:
        self._script, self._copied, self._fixed, self._scratch = script, start, fixed, scratch
        self._names: dict[str, str] = {}

    def check(self, assumptions: Sequence[str], deadline: Deadline) -> bool:
        for text, sort in self._script.lines_from(self._copied):
            if sort is not None:
                self._names[text] = self._scratch.declare(sort)
            else:
                self._scratch.add(_SYMBOL.sub(self._rename, text))
        self._copied = len(self._script)
        return self._scratch.check([self._names[name] for name in assumptions], deadline)

    def _rename(self, symbol: re.Match[str]) -> str:
        return self._names.get(symbol[0]) or literal(self._fixed[symbol[0]])

    def core(self) -> list[str]:
        core = set(self._scratch.core())
        return [name for name, renamed in self._names.items() if renamed in core]

    def value(self, symbol: str) -> Scalar:
        return self._scratch.value(self._names[symbol]) if symbol in self._names else self._fixed[symbol]
