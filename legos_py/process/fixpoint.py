"""Reachability in a graph whose edges have guards. The answer for a state is a condition on rigid symbols."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from legos_py.analysis.prover import Example, Prover
from legos_py.dmn.world import World
from legos_py.logic.definitions import Definitions, Formula, in_order
from legos_py.process.graph import Edge, Graph, Move, TooLarge
from legos_py.smt import Deadline

_MAX_PRODUCT = 1_000_000


class Arena:
    """State 0 is the root."""

    def __init__(
        self, moves: Sequence[Sequence[Move]], terms: Definitions, prover: Prover, deadline: Deadline
    ) -> None:
        self.moves, self._terms, self._prover, self._deadline = moves, terms, prover, deadline
        self.edges = [[edge for move in options for edge in move.edges] for options in moves]
        self._components = list(_components(self.edges))

    def reversed(self) -> Arena:
        back: list[list[Edge]] = [[] for _ in self.moves]
        for source, edges in enumerate(self.edges):
            for edge in edges:
                back[edge.target].append(Edge(edge.guard, source))
        return Arena([[Move(edges)] for edges in back], self._terms, self._prover, self._deadline)

    def step(self, state: int, values: Sequence[Formula], surely: bool = False) -> Formula:
        """Some successor has the value. With `surely`, whatever the free choices are."""
        terms = self._terms
        if not surely:
            return terms.any([terms.both(edge.guard, values[edge.target]) for edge in self.edges[state]])
        return terms.any(
            terms.all([move.can, *(terms.any([terms.no(e.guard), values[e.target]]) for e in move.edges)])
            for move in self.moves[state]
        )

    def until(
        self, goal: Sequence[Formula], hold: Sequence[Formula] | None = None, surely: bool = False
    ) -> list[Formula]:
        """E[hold U goal]."""
        terms = self._terms
        values: list[Formula] = [False] * len(goal)
        for component in self._components:
            self._deadline.remaining()
            is_cycle = len(component) > 1 or any(e.target == component[0] for e in self.edges[component[0]])
            while True:
                grown = []
                for state in component:
                    if values[state] is not True:
                        onward = goal[state] is not True and self.step(state, values, surely)
                        value = terms.any(
                            [goal[state], terms.both(True if hold is None else hold[state], onward)]
                        )
                        if value is not values[state]:
                            grown.append(terms.both(value, terms.no(values[state])))
                            values[state] = value
                if not is_cycle or not self._prover.possible(terms.any(grown)):
                    break
        return values

    def path(
        self, model: Example, goal: Sequence[Formula], hold: Sequence[Formula] | None = None
    ) -> list[Edge]:
        """A shortest way to the goal for these values, which are known to have one."""
        value = self._terms.substitution(self._prover.completion(model))
        reached: dict[int, tuple[int, Edge] | None] = {0: None}
        pending = deque([0])
        while not value(goal[state := pending.popleft()]):
            for edge in self.edges[state] if hold is None or value(hold[state]) else ():
                if edge.target not in reached and value(edge.guard):
                    reached[edge.target] = (state, edge)
                    pending.append(edge.target)
        path = []
        while step := reached[state]:
            state, edge = step
            path.append(edge)
        return path[::-1]


def product(
    graph: Graph,
    start: Hashable,
    advance: Callable[[Any, Edge], list[tuple[Formula, Hashable]]],
    deadline: Deadline,
    options: Callable[[int, Any], Sequence[Move]] | None = None,
) -> tuple[list[tuple[int, Any]], list[list[Move]]]:
    """The graph with a memory that each edge changes. `options` replaces the moves of a state."""
    terms = graph.world.terms
    states: list[tuple[int, Any]] = [(0, start)]
    numbers = {states[0]: 0}
    moves: list[list[Move]] = []
    for state, memory in states:
        deadline.remaining()
        if len(states) > _MAX_PRODUCT:
            raise TooLarge(f"the model with the rule has over {_MAX_PRODUCT:,} states")
        moves.append([])
        for move in options(state, memory) if options else graph.moves[state]:
            edges = []
            for edge in move.edges:
                for condition, after in (
                    [(True, memory)] if graph.is_beyond(edge.target) else advance(memory, edge)
                ):
                    if (guard := terms.both(edge.guard, condition)) is not False:
                        if (key := (edge.target, after)) not in numbers:
                            numbers[key] = len(states)
                            states.append(key)
                        edges.append(Edge(guard, numbers[key], edge.cause, edge.outcome))
            moves[-1].append(Move(edges, move.can))
    return states, moves


def for_every_choice(formula: Formula, world: World, prover: Prover) -> Example | None:
    """Inputs that make the formula true whatever hidden code does, if a few guesses find some."""
    terms, wanted = world.terms, formula
    variables = in_order(terms.free(formula))
    for _ in range(32):
        if (model := prover.example(wanted)) is None:
            return None
        value = prover.completion(model)
        inputs = {s: value(s) for s in variables if not world.symbols[s].origin}
        against = prover.example(terms.no(terms.substitution(inputs)(formula)))
        if against is None:
            return inputs
        value = prover.completion(model | against)
        hidden = {s: value(s) for s in variables if s not in inputs}
        wanted = terms.both(wanted, terms.substitution(hidden)(formula))
    return None


def has_cycle(graph: Graph) -> bool:
    edges = [[edge for move in moves for edge in move.edges] for moves in graph.moves]
    return any(len(component) > 1 for component in _components(edges))


def _components(edges: Sequence[Sequence[Edge]]) -> Iterator[list[int]]:
    """Tarjan's strongly connected components, successors first."""
    order, low = [-1] * len(edges), [0] * len(edges)
    stack: list[int] = []
    counter = 0
    for root in range(len(edges)):
        work = [(root, iter(edges[root]))] if order[root] < 0 else []
        while work:
            state, rest = work[-1]
            if order[state] < 0:
                order[state] = low[state] = counter = counter + 1
                stack.append(state)
            for edge in rest:
                if order[edge.target] < 0:
                    work.append((edge.target, iter(edges[edge.target])))
                    break
                low[state] = min(low[state], low[edge.target])
            else:
                work.pop()
                if work:
                    low[work[-1][0]] = min(low[work[-1][0]], low[state])
                if low[state] == order[state]:
                    component: list[int] = []
                    while component[-1:] != [state]:
                        component.append(stack.pop())
                        low[component[-1]] = len(edges) + 1
                    yield component
