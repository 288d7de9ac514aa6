"""What every kind of question shares: a graph, the limits that its runs meet, and the form of an answer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from legos_py.analysis import Result
from legos_py.analysis.prover import Example, Prover
from legos_py.logic.definitions import Formula
from legos_py.logic.theory import Theory
from legos_py.process.diagram import Node
from legos_py.process.fixpoint import Arena
from legos_py.process.graph import MAX_TOKENS, Graph, Move
from legos_py.process.runs import Run, concrete_run
from legos_py.smt import Backend


def answer(
    word: str,
    *notes: str,
    run: Run | None = None,
    elements: Iterable[Node] = (),
    reason: str | None = None,
) -> Result:
    """Whether the run that was looked for exists; `elements` are at fault. The checker adds the question."""
    evidence = run.to_json() if run else {"inputs": None, "fired": None, "path": None}
    extra = {**evidence, "elements": [node.id for node in elements], "limits": []}
    listing = run.listing() if run else None
    return Result("", "property", word, Theory({}), reason=reason, notes=notes, extra=extra, listing=listing)


def limited(result: Result, limits: Iterable[str]) -> Result:
    """The result of a search that left out the runs beyond these limits."""
    limits = list(dict.fromkeys([*result.limits, *limits]))
    if not limits or result.answer == "unknown":
        return result
    if result.answer == "sat":
        return answer("unknown", reason=f"no run with {up_to(limits)} shows that it holds")
    return replace(result, answer="bounded-unsat", extra={**result.extra, "limits": limits})


def up_to(limits: Iterable[str]) -> str:
    return f"up to {' and '.join(limits)}"


class Inquiry:
    def __init__(self, graph: Graph, backend: Backend) -> None:
        self.graph, self.terms, self.deadline = graph, graph.world.terms, backend.deadline
        self.prover = Prover(self.terms, graph.world.domain, backend)

    def arena(self, moves: Sequence[Sequence[Move]]) -> Arena:
        return Arena(moves, self.terms, self.prover, self.deadline)

    @cached_property
    def plain(self) -> Arena:
        return self.arena(self.graph.moves)

    @cached_property
    def reached(self) -> list[Formula]:
        """For each state, when a run gets there."""
        return self.plain.reversed().until([number == 0 for number in range(len(self.graph.states))])

    @cached_property
    def nothing_found(self) -> Result:
        """The answer to give if no run in the graph is at fault."""
        graph = self.graph
        met = [
            n
            for n in range(len(graph.states))
            if graph.is_beyond(n) and self.prover.possible(self.reached[n])
        ]
        rounds = min((graph.rounds_covered(n) for n in met if graph.states[n].stop == "rounds"), default=None)
        texts = {
            "rounds": f"{rounds} rounds of a loop",
            "tokens": f"{MAX_TOKENS} tokens or messages in one place",
            "instances": "one instance of a process or sub-process at a time",
        }
        return limited(replace(answer("unsat"), bound=rounds), [texts[graph.states[n].stop] for n in met])

    def run(
        self,
        arena: Arena,
        model: Example,
        claim: Formula,
        goal: Sequence[Formula],
        numbers: Sequence[int] | None = None,
    ) -> Run:
        """A run to the goal. `numbers` gives the graph's state for each of a product's."""
        path = arena.path(model, goal)
        states = [self.graph.states[numbers[edge.target] if numbers else edge.target] for edge in path]
        return concrete_run(
            self.graph, path, states, self.terms.both(claim, goal[path[-1].target]), self.prover
        )
