"""Solutions, and making them small and plain by local changes that keep every formula true."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from legos_py.smt import Backend, Scalar
from legos_py.solver.compiled import Code
from legos_py.solver.problem import BEYOND, Column, Problem, Relation, Row, Tables
from legos_py.solver.world import World

# Rows visited in all the trials of one pass: about 20 ms.
_BUDGET = 60_000


class Solution(NamedTuple):
    tables: Tables
    constants: Mapping[str, Scalar]


def size(tables: Tables) -> int:
    """The volume."""
    return sum(len(rows) for relation, rows in tables.items() if relation.counted)


class Improver:
    def __init__(self, problem: Problem, code: Code, backend: Backend, solution: Solution) -> None:
        self.solution = solution
        self._problem = problem
        self._code = code
        self._backend = backend
        self._formulas = [problem.goal, *problem.requirements.values(), *problem.axioms]
        self._work = 0

    def drop_rows(self) -> None:
        """Remove events, then empty time points, one at a time."""
        self._work, points = 0, self._problem.points
        for relation in sorted(self.solution.tables, key=lambda relation: relation is points):
            for row in reversed(self.solution.tables[relation]):
                tables = self.solution.tables
                if relation is not points or not any(
                    r[t.data :] == row for t in tables if t is not points for r in tables[t]
                ):
                    self._try(
                        self.solution._replace(
                            tables={**tables, relation: [r for r in tables[relation] if r != row]}
                        )
                    )

    def simplify_values(self) -> None:
        """Close the gaps between stamps, and move numbers towards zero."""
        self._work = 0
        stamp = 1 if len(self._problem.points.columns) > self._problem.points.identity else 0
        for index in range(len(self._values(lambda relation, column: column == relation.data + stamp))):
            self._close_gap(index, stamp)
        for value in sorted(map(int, self._values(_is_number)), key=abs):
            used = self._values(_is_number)
            free = (n for n in range(len(used) + 1) if n not in used)
            if (plain := next(free)) < abs(value) or value < 0:
                self._try(self._mapped(_is_number, lambda v, old=value, new=plain: new if v == old else v))  # type: ignore[misc]

    def _close_gap(self, index: int, stamp: int) -> None:
        def is_stamp(relation: Relation, column: int) -> bool:
            return column == relation.data + stamp

        stamps = self._values(is_stamp)
        start, gap = stamps[index], stamps[index] - (stamps[index - 1] if index else 0)
        for smaller in _shorter(int(gap), 1 if index else 0):
            cut = gap - smaller
            moved = self._mapped(is_stamp, lambda v, cut=cut: v - cut if v >= start else v)  # type: ignore[misc]
            first = {
                name: value - cut
                for name, value in moved.constants.items()
                if value == start and name != BEYOND
            }
            if self._try(moved._replace(constants={**moved.constants, **first})):
                return

    def _values(self, wanted: Callable[[Relation, int], bool]) -> list[Scalar]:
        return sorted(
            {
                row[column]
                for relation, rows in self.solution.tables.items()
                for column in range(len(relation.columns))
                if wanted(relation, column)
                for row in rows
            }
        )

    def _mapped(
        self, wanted: Callable[[Relation, int], bool], change: Callable[[Scalar], Scalar]
    ) -> Solution:
        tables: dict[Relation, list[Row]] = {}
        for relation, rows in self.solution.tables.items():
            changes = [wanted(relation, column) for column in range(len(relation.columns))]
            tables[relation] = [
                tuple([change(v) if c else v for v, c in zip(row, changes, strict=True)]) for row in rows
            ]
            self._work += len(rows) * len(changes)
        return self.solution._replace(tables=tables)

    def _try(self, trial: Solution) -> bool:
        if self._work > _BUDGET or not all(
            _fits(value, column)
            for table, rows in trial.tables.items()
            for row in rows
            for value, column in zip(row, table.columns, strict=True)
        ):
            return False
        world, steps = World(self._problem, trial.tables, self._code, self._backend), self._backend.steps
        broken = next(
            (f for f in self._formulas if not world[f, tuple([trial.constants[c] for c in f.constants])]),
            None,
        )
        self._work += world.work + 10 * len(world) + self._backend.steps - steps
        if broken is None:
            self.solution = trial
        else:
            # It is likely to be the one that the next trial breaks too.
            self._formulas.sort(key=lambda formula: formula is not broken)
        return broken is None


def _is_number(relation: Relation, index: int) -> bool:
    """Small ranges and enumerations are plain already."""
    column = relation.columns[index]
    is_small = column.low is not None and column.high is not None and column.high - column.low < 10
    return index < relation.data and column.sort == "Int" and not column.is_name and not is_small


def _fits(value: Scalar, column: Column) -> bool:
    return (column.low is None or column.low <= value) and (column.high is None or value <= column.high)


def _shorter(gap: int, least: int) -> Iterator[int]:
    """Plainer lengths than `gap`, shortest first."""
    rounded = [gap - gap % unit for unit in (86400, 3600, 60, 10)]
    return iter(sorted({length for length in (least, *rounded) if least <= length < gap}))
