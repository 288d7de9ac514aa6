"""A path of the state graph as a concrete run: values from the solver, then a replay without symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from legos_py.analysis.prover import Prover
from legos_py.dmn.decider import ANY_ROW, Firing
from legos_py.dmn.interpreter import Interpreter
from legos_py.dmn.values import as_json, plain
from legos_py.dmn.world import Replay, World, nested
from legos_py.logic.definitions import Formula
from legos_py.logic.source import Undecided
from legos_py.process.diagram import Node
from legos_py.process.graph import BEGIN, HALT, Edge, Graph, State, observe
from legos_py.process.net import Marking
from legos_py.process.steps import Outcome

_NOT_REAL = "the only runs found rest on values that an expression we cannot reason about does not give"


class Step(NamedTuple):
    node: Node
    is_point: bool
    flows: tuple[str, ...]  # ids
    via: tuple[str, ...]  # the labels or conditions of the flows that were chosen
    rows: tuple[tuple[str, tuple[int, ...]], ...]  # each table, with its rows that fired
    values: dict[str, Any]  # what hidden code or a free choice gave
    failure: str
    truths: tuple[bool, ...]

    def __str__(self) -> str:
        details = [f"{table} fires {_rows(rows)}" for table, rows in self.rows]
        details += [f"{name} = {as_json(value)}" for name, value in self.values.items()]
        details += [f"takes {label}" for label in self.via] + [self.failure] * bool(self.failure)
        title = self.node.name or f"{self.node.kind} {self.node.id}"
        return title + (f": {'; '.join(details)}" if details else "")


def _rows(rows: tuple[int, ...]) -> str:
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows))}" if rows else "no row"


class Run(NamedTuple):
    inputs: dict[str, Any]
    steps: tuple[Step, ...]
    first_truths: tuple[bool, ...]
    marking: Marking

    def listing(self) -> str:
        shown = [s for s in self.steps if s.is_point or s.via or s.failure or s.values]
        inputs = [f"Inputs: {as_json(self.inputs)}"] if self.inputs else []
        return "\n".join([*inputs, *(f"{number}. {step}" for number, step in enumerate(shown, 1))])

    def to_json(self) -> dict[str, Any]:
        points = [step for step in self.steps if step.is_point]
        return {
            "volume": len(points),
            "trace": [
                {"time": time, "events": [{"name": step.node.title, "args": plain(step.values)}]}
                for time, step in enumerate(points)
            ],
            "inputs": plain(self.inputs),
            "fired": [{"table": table, "rows": list(rows)} for s in self.steps for table, rows in s.rows],
            "path": [
                {"id": s.node.id, "name": s.node.name, "completes": s.is_point, "flows": list(s.flows)}
                for s in self.steps
                if s.node.kind != "process"
            ],
        }


def concrete_run(
    graph: Graph, path: Sequence[Edge], states: Sequence[State], claim: Formula, prover: Prover
) -> Run:
    """`states` are the path's targets. Raises `Undecided` if no real values follow the path."""
    terms = graph.world.terms
    wanted = [claim, *(edge.guard for edge in path)]
    for state, (_, outcome, _, truths) in zip(states, _follow(graph, path, World(graph.world)), strict=True):
        wanted.append(outcome.guard)
        wanted += [
            terms.compare("=", a, b) for a, b in zip(truths, state.truths, strict=False) if type(b) is bool
        ]
    if (model := prover.example(terms.all(wanted))) is None:
        raise Undecided(_NOT_REAL)
    world = Replay(graph.world, prover.completion(model))
    replayed = list(_follow(graph, path, world))
    steps = []
    for edge, (origin, outcome, firings, truths) in zip(path, replayed, strict=True):
        if outcome.guard is not True:
            raise Undecided(_NOT_REAL)
        if edge.cause not in (BEGIN, HALT):
            values = {
                ".".join(key if source[2:] else (key[0], *key[2:])): value
                for source in dict.fromkeys(s.origin for s in world.used if s.origin[:2] == origin)
                for key, value in world.values(source).items()
                if not key[0].startswith(ANY_ROW)
            }
            is_choice = len(outcome.flows) < len(edge.cause.exits)
            labels = [
                f.name or (f.condition and f.condition.text) or f.id for f in outcome.flows if is_choice
            ]
            rows = [(f.table.name, tuple(row for row, on in enumerate(f.fires, 1) if on)) for f in firings]
            flows = (*edge.cause.flows, *(flow.id for flow in outcome.flows if flow.id))
            is_point = edge.cause.is_point and not outcome.failure
            via = tuple(f"'{label}'" for label in labels if label)
            steps.append(
                Step(
                    edge.cause.node,
                    is_point,
                    flows,
                    via,
                    tuple(dict.fromkeys(rows)),
                    values,
                    outcome.failure,
                    truths,
                )
            )
    return Run(nested(world.values()), tuple(steps), replayed[0][3], replayed[-1][1].marking)


def _follow(
    graph: Graph, path: Sequence[Edge], world: World
) -> Iterator[tuple[tuple[Any, ...], Outcome, list[Firing], tuple[Formula, ...]]]:
    setting, terms = graph.setting, world.terms
    net, stepper, observer = setting.net, setting.stepper(world), Interpreter(world)
    outcome = Outcome(True, net.start, stepper.initial(), ())
    for number, edge in enumerate(path):
        origin: tuple[Any, ...] = ()
        firings: list[Firing] = []
        marking, store = outcome.marking, outcome.store
        if edge.cause is HALT:
            ways = [o for t in net.enabled(marking) for o in stepper.fire(t, marking, store, (t.index, 0))[0]]
            outcome = outcome._replace(guard=terms.no(terms.any([way.guard for way in ways])))
        elif edge.cause is not BEGIN:
            assert edge.outcome is not None and edge.cause.is_enabled(frozenset(marking))
            index = edge.cause.index
            origin = (index, number if index in setting.repeated else 0)
            outcomes, firings = stepper.fire(edge.cause, marking, store, origin)
            if not (same := [option for option in outcomes if option.key == edge.outcome.key]):
                raise Undecided(_NOT_REAL)
            outcome = same[0]
        yield origin, outcome, firings, tuple(observe(graph.view.conditions, outcome.store, net, observer))
