"""The checks that need no rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from legos_py.analysis import Result
from legos_py.logic.definitions import Formula
from legos_py.logic.source import InternalError, Undecided
from legos_py.process.diagram import ACTIVITIES, Diagram, Node
from legos_py.process.graph import HALT, View, crowded
from legos_py.process.net import Marking
from legos_py.process.questions import Inquiry, answer, up_to
from legos_py.process.runs import Run
from legos_py.process.steps import NO_EXIT, NO_ROW

_Key = TypeVar("_Key")


class Check(NamedTuple):
    prose: str
    ask: Callable[[Inquiry, Diagram], Result]
    view: View = View()


def _at(inquiry: Inquiry, marking: Marking, *roles: str) -> list[Node]:
    places = [inquiry.graph.setting.net.places[place] for place in marking]
    return list(
        dict.fromkeys(place.node for place in places if place.role in roles and place.node.kind != "process")
    )


def _listed(nodes: Iterable[object]) -> str:
    return ", ".join(map(str, nodes))


def _ends(inquiry: Inquiry) -> list[int]:
    graph = inquiry.graph
    return [n for n, moves in enumerate(graph.moves) if not moves and not graph.is_beyond(n)]


def _search(
    inquiry: Inquiry,
    suspects: Iterable[tuple[int, Formula, list[Node]]],
    sentence: str,
    confirms: Callable[[Run], bool] = lambda _: True,
) -> Result:
    """Suspects are states, each with the condition under which it is at fault, and the elements to blame."""
    terms = inquiry.terms
    groups: dict[tuple[Node, ...], dict[int, Formula]] = defaultdict(dict)
    for state, condition, nodes in suspects:
        groups[tuple(nodes)][state] = condition
    runs: list[Run] = []
    elements: list[Node] = []
    shown, doubt = 0, None
    for blamed, states in groups.items():
        if runs and set(blamed) <= set(elements):
            continue
        claim = terms.any([terms.both(inquiry.reached[state], when) for state, when in states.items()])
        if (model := inquiry.prover.example(claim)) is not None:
            goal = [states.get(state, False) for state in range(len(inquiry.reached))]
            try:
                runs.append(inquiry.run(inquiry.plain, model, claim, goal))
            except Undecided as error:
                inquiry.deadline.remaining()
                doubt = answer("unknown", reason=str(error))
            else:
                elements += [node for node in blamed if node not in elements]
                shown = shown or len(elements)
    if not runs:
        return doubt or inquiry.nothing_found
    if not confirms(runs[0]):
        raise InternalError("the replay of a run does not have the fault")
    others = [f"Other runs do so at {_listed(elements[shown:])}."] if elements[shown:] else []
    return answer("sat", sentence.format(_listed(elements[:shown])), *others, run=runs[0], elements=elements)


def _deadlock(inquiry: Inquiry, diagram: Diagram) -> Result:
    def is_stuck(run: Run) -> bool:
        return all(transition.may_wait for transition in inquiry.graph.setting.net.enabled(run.marking))

    markings = [(number, inquiry.graph.states[number].marking) for number in _ends(inquiry)]
    suspects = [
        (number, True, _at(inquiry, marking, "waiting") or _at(inquiry, marking, "active"))
        for number, marking in markings
        if _at(inquiry, marking, "waiting", "active") and not _at(inquiry, marking, "failed")
    ]
    return _search(inquiry, suspects, "The run waits for ever at {}.", is_stuck)


def _failure(why: str, sentence: str) -> Callable[[Inquiry, Diagram], Result]:
    def ask(inquiry: Inquiry, diagram: Diagram) -> Result:
        suspects = [
            (edge.target, True, [edge.cause.node])
            for edges in inquiry.plain.edges
            for edge in edges
            if edge.outcome and edge.outcome.failure == why
        ]
        return _search(inquiry, suspects, sentence)

    return ask


def _never(inquiry: Inquiry, conditions: dict[_Key, list[Formula]]) -> list[_Key]:
    """The keys none of whose conditions can hold. One example usually settles many."""
    terms, prover = inquiry.terms, inquiry.prover
    pending = {key: terms.any(options) for key, options in conditions.items()}
    never = set()
    while pending:
        # The last is likely to have the longest run before it.
        key, condition = pending.popitem()
        if (model := prover.example(condition)) is None:
            never.add(key)
        elif model:
            holds = terms.substitution(prover.completion(model))
            pending = {other: rest for other, rest in pending.items() if not holds(rest)}
    return [key for key in conditions if key in never]


def _unreached(inquiry: Inquiry, names: list[str], nodes: list[Node], sentence: str) -> Result:
    if not names:
        return answer("unsat")
    if limits := inquiry.nothing_found.limits:
        return answer("unknown", reason=f"no run with {up_to(limits)} gets to {_listed(names)}")
    return answer("sat", sentence.format(_listed(names)), elements=nodes)


def _dead_activities(inquiry: Inquiry, diagram: Diagram) -> Result:
    conditions: dict[Node, list[Formula]] = {n: [] for n in diagram.nodes.values() if n.kind in ACTIVITIES}
    places = inquiry.graph.setting.net.places
    for source, edges in enumerate(inquiry.plain.edges):
        for edge in edges:
            if edge.outcome and edge.cause != HALT and source:
                # A sub-process that is always interrupted is not dead: it starts.
                starts = any(places[place].role == "active" for place in edge.cause.put)
                if edge.cause.node in conditions and (edge.cause.is_point or starts):
                    conditions[edge.cause.node].append(
                        inquiry.terms.both(inquiry.reached[source], edge.guard)
                    )
    dead = _never(inquiry, conditions)
    return _unreached(inquiry, list(map(str, dead)), dead, "No run executes {}.")


def _dead_flows(inquiry: Inquiry, diagram: Diagram) -> Result:
    flows = {flow.id: flow for flow in diagram.flows if flow.condition or flow.is_default}
    conditions: dict[str, list[Formula]] = {key: [] for key in flows}
    for source, edges in enumerate(inquiry.plain.edges):
        for edge in edges:
            for flow in edge.outcome.flows if edge.outcome else ():
                if flow.id in conditions:
                    conditions[flow.id].append(inquiry.terms.both(inquiry.reached[source], edge.guard))
    dead = [flows[key] for key in _never(inquiry, conditions)]
    names = [f"'{flow.name or flow.id}' from {diagram.nodes[flow.source]}" for flow in dead]
    return _unreached(inquiry, names, [diagram.nodes[flow.source] for flow in dead], "No run takes {}.")


def _livelock(inquiry: Inquiry, diagram: Diagram) -> Result:
    ends = inquiry.plain.until([not moves for moves in inquiry.graph.moves])
    states = inquiry.graph.states
    suspects: list[tuple[int, Formula, list[Node]]] = [
        (number, inquiry.terms.no(ends[number]), [])
        for number in range(1, len(states))
        if ends[number] is not True and any(edge.target <= number for edge in inquiry.plain.edges[number])
    ]
    return _search(inquiry, suspects, "From here on the run goes round for ever.")


def _two_tokens(inquiry: Inquiry, diagram: Diagram) -> Result:
    twice = [(n, _at(inquiry, crowded(s.marking, 2), "waiting")) for n, s in enumerate(inquiry.graph.states)]
    return _search(inquiry, [(n, True, nodes) for n, nodes in twice if nodes], "Two tokens arrive at {}.")


def _lost_messages(inquiry: Inquiry, diagram: Diagram) -> Result:
    left = [(n, _at(inquiry, inquiry.graph.states[n].marking, "message")) for n in _ends(inquiry)]
    return _search(
        inquiry, [(n, True, nodes) for n, nodes in left if nodes], "A message for {} is never read."
    )


CHECKS = {
    "no_deadlock": Check("No run waits for ever", _deadlock),
    "no_stuck_gateway": Check("Some condition always holds", _failure(NO_EXIT, "No condition holds at {}.")),
    "no_dead_activity": Check("Some run executes each activity", _dead_activities),
    "no_failed_decision": Check(
        "No table breaks its hit policy", _failure(NO_ROW, "The decision of {} fails.")
    ),
}
FURTHER_CHECKS = {
    "no_livelock": Check("Every run can end", _livelock),
    "no_dead_flow": Check("No condition is always false", _dead_flows),
    "no_double_token": Check("No flow holds two tokens", _two_tokens, View(counts_tokens=True)),
    "no_lost_message": Check("Every message is read", _lost_messages),
}
