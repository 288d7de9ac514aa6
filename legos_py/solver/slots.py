"""The full grounding for one small volume: that many sorted slots in each relation.

It has no symmetry between objects, so near the least volume it often decides what the loop finds hard.
It grows with the volume to the power of the quantifier depth, so it is only used while that is small.
"""

from __future__ import annotations

from itertools import pairwise

from legos_py.smt import Backend
from legos_py.solver.compiled import Code
from legos_py.solver.expansion import Expansion, precedes
from legos_py.solver.problem import Node, Problem, Relation
from legos_py.solver.solution import Solution
from legos_py.solver.symbols import Model, Symbols

_STEPS_PER_BODY = 100


def grounding_cost(problem: Problem, volume: int) -> float:
    """About how many steps it takes to set up; infinite unless formulas only range over counted events."""
    costs: dict[Node, float] = {}

    def cost(node: Node) -> float:
        if node not in costs:
            each = _STEPS_PER_BODY + sum(cost(call.node) for call in node.calls)
            is_plain = not node.constants and (node.relation is None or node.relation.counted)
            rows = 1 if node.relation is None else volume**2 if node.kind == "min" else volume
            costs[node] = each * max(rows, 1) if is_plain else float("inf")
        return costs[node]

    # A single axiom only says that there is a time point.
    return (
        sum(map(cost, [problem.goal, *problem.requirements.values()]))
        if len(problem.axioms) == 1
        else float("inf")
    )


class Slots:
    def __init__(self, problem: Problem, backend: Backend, code: Code, volume: int) -> None:
        self.volume = volume
        self._problem = problem
        self._symbols = symbols = Symbols(backend.solver(problem.is_additive))
        self._rows: dict[Relation, list[tuple[str, list[str]]]] = {}
        self._more_than: list[str] = []  # the i-th is true if more than i slots are taken
        for relation in problem.events_used():
            rows = [
                (symbols.fresh("p"), list(map(symbols.variable, relation.columns))) for _ in range(volume)
            ]
            for (present, row), (next_present, next_row) in pairwise(rows):
                symbols.solver.add(f"(=> {next_present} (and {present} {precedes(relation, row, next_row)}))")
            self._rows[relation] = rows
            self._count([present for present, _ in rows])
        expansion = Expansion(self._rows, code, symbols.define, backend.deadline, symbols.choose)
        for node in (problem.goal, *problem.requirements.values()):
            symbols.solver.add(expansion.value(node, ()))

    def solve(self, volume: int, steps: int) -> Solution | bool | None:
        """A solution of at most this volume, False if there is none, or None if the steps ran out."""
        within = self._symbols.fresh("k")
        for too_many in self._more_than[volume : volume + 1]:
            self._symbols.solver.add(f"(not (and {within} {too_many}))")
        answer = self._symbols.solver.check([within], steps)
        if not answer:
            return answer
        tables, points = Model(self._symbols).tables(self._rows), self._problem.points
        places = dict.fromkeys(row[relation.data :] for relation, rows in tables.items() for row in rows)
        tables[points] = list(places) or [(0,) * len(points.columns)]
        return Solution(tables, dict.fromkeys(self._problem.constants, 0))

    def _count(self, taken: list[str]) -> None:
        """Add one unary number to the total."""
        before = ["true", *self._more_than]
        self._more_than = [
            self._symbols.fresh("n") for _ in range(min(len(self._more_than) + len(taken), self.volume + 1))
        ]
        for i, earlier in enumerate(before):
            for j, these in enumerate(["true", *taken]):
                if 0 < i + j <= len(self._more_than):
                    self._symbols.solver.add(f"(=> (and {earlier} {these}) {self._more_than[i + j - 1]})")
