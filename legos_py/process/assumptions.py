"""What a verdict rests on, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from legos_py.process.behaviours import PLAIN_TASKS
from legos_py.process.fixpoint import has_cycle
from legos_py.process.graph import Graph


def assumptions_of(graphs: Iterable[Graph]) -> list[str]:
    return list(dict.fromkeys(assumption for graph in dict.fromkeys(graphs) for assumption in _of(graph)))


def _of(graph: Graph) -> Iterator[str]:
    read = graph.variables_read()
    yield from (text for text, unknown in graph.world.assumptions.items() if not unknown or unknown in read)
    writers: dict[str, dict[str, None]] = {}
    for transition, keys in graph.stepper.blurred.items():
        node, assumption = transition.node, transition.behaviour.assumption
        if names := sorted(keys & read):
            writers.setdefault(", ".join(names), {})[f"'{node.title}'"] = None
        if assumption.startswith("calls") or (assumption and read):
            yield assumption if assumption == PLAIN_TASKS else f"{node} {assumption}"
        if transition.is_free:
            yield f"whether the condition of {node} comes true is a free choice"
        if node.trigger in ("error", "escalation") and not (transition.is_point or transition.is_beyond):
            yield f"hidden code may set off {node}"
    for variables, nodes in writers.items():
        yield f"{', '.join(nodes)} may write any value to {variables}"
    yield from graph.world.declarations()
    if read:
        yield "an unknown value is not null unless something tests it for null"
    if has_cycle(graph):
        yield "a loop that can be left is left in the end"
