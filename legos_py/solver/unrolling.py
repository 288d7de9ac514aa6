"""The grounding for traces of a few numbered time points, with at most one event of each kind in each.

It can only find solutions. Where formulas step from one time point to the next, it finds them by
propositional reasoning, while the loop has to work out which of its symbolic points are neighbours.
"""

from __future__ import annotations

from legos_py.smt import Backend
from legos_py.solver.compiled import Code
from legos_py.solver.expansion import Expansion
from legos_py.solver.problem import Node, Problem, Relation
from legos_py.solver.solution import Solution
from legos_py.solver.symbols import Model, Symbols

_STEPS_PER_BODY = 50


def unrolling_cost(problem: Problem, length: int) -> float:
    """About how many steps it takes to set up; infinite where it does not apply."""
    if not problem.is_indexed or any(node.relation and node.relation.is_values for node in problem.nodes()):
        return float("inf")
    # A node is written out on every row, once for each choice of the rows that its parameters come from.
    seen: set[tuple[Node, tuple[int, ...]]] = set()
    todo = [(node, (0,) * len(node.parameters)) for node in (problem.goal, *problem.requirements.values())]
    while todo:
        node, sources = item = todo.pop()
        if item not in seen:
            seen.add(item)
            slots = [*sources, *[len(sources) + 1] * (node.first_call - len(sources))]
            for call in node.calls:
                renumbered = {0: 0}
                todo.append(
                    (
                        call.node,
                        tuple([renumbered.setdefault(slots[arg], len(renumbered)) for arg in call.args]),
                    )
                )
    return _STEPS_PER_BODY * sum(float(length) ** min(9, 1 + max(sources, default=0)) for _, sources in seen)


class Unrolling:
    def __init__(self, problem: Problem, backend: Backend, code: Code, length: int) -> None:
        self.length = length
        self._problem = problem
        self._symbols = symbols = Symbols(backend.solver(problem.is_additive))
        points = problem.points
        places = [
            (symbols.fresh("p"), [symbols.plus(None, index), *map(symbols.variable, points.columns[1:])])
            for index in range(length)
        ]
        self._rows: dict[Relation, list[tuple[str, list[str]]]] = {points: places}
        for relation in problem.events_used():
            self._rows[relation] = []
            for exists, place in places:
                present = symbols.fresh("p")
                symbols.solver.add(f"(=> {present} {exists})")
                self._rows[relation].append(
                    (present, [*map(symbols.variable, relation.columns[: relation.data]), *place])
                )
        for constant in problem.constants:
            symbols.solver.declare(constant, "Int")
        expansion = Expansion(self._rows, code, symbols.define, backend.deadline, symbols.choose)
        for node in (problem.goal, *problem.requirements.values(), *problem.axioms):
            symbols.solver.add(expansion.value(node, node.constants))

    def solve(self, steps: int) -> Solution | bool | None:
        """A solution, False if there is none of this shape, or None if the steps ran out."""
        if not (answer := self._symbols.solver.check((), steps)):
            return answer
        model = Model(self._symbols)
        return Solution(model.tables(self._rows), {name: model[name] for name in self._problem.constants})
