"""Rules about each single run.

FAIRNESS. A run that can end does so. One that cannot breaks a rule if, from some point on, nothing that it
can still do would meet the rule.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from legos_py.analysis import Result
from legos_py.analysis.shapes import events_in
from legos_py.evaluate import Evaluator
from legos_py.logic.definitions import Formula
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import Expr
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event, TimePoint
from legos_py.process.automaton import Automaton, Memory
from legos_py.process.fixpoint import for_every_choice, product
from legos_py.process.graph import BEGIN, HALT, Edge
from legos_py.process.questions import Inquiry, answer
from legos_py.process.rules import Rules
from legos_py.process.runs import Run
from legos_py.smt import Backend

THROUGH_CHOICE = "the run that it asks for needs a free choice to go the right way"


class NeedsEveryOrder(Exception):
    """The rule can tell in which order the activities that it does not name happen."""


class Alphabet:
    """The activities and data conditions of one rule."""

    def __init__(self, formula: Expr, rules: Rules) -> None:
        names = events_in(formula)
        self.activities = {name: rules.activities[name] for name in names if name in rules.activities}
        self.conditions = {name: rules.conditions[name] for name in names if name in rules.conditions}

    def happening(self, element: str) -> frozenset[str]:
        return frozenset(name for name, ids in self.activities.items() if element in ids)

    def label(self, edge: Edge) -> frozenset[str] | None:
        """The activities of the edge's time point; None if it is not one."""
        if edge.cause is BEGIN:
            return frozenset()
        if edge.cause is HALT or not edge.cause.is_point or (edge.outcome and edge.outcome.failure):
            return None
        return self.happening(edge.cause.node.id)


def refute(inquiry: Inquiry, formula: Expr, alphabet: Alphabet, backend: Backend, surely: bool) -> Result:
    """Does some run break the formula? With `surely`, no free choice may help it to."""
    graph, terms, automaton = inquiry.graph, inquiry.terms, Automaton(formula)

    def advance(memory: Memory, edge: Edge) -> list[tuple[Formula, Hashable]]:
        if (label := alphabet.label(edge)) is None:
            return [(True, memory)]
        options: list[tuple[Formula, frozenset[str]]] = [(True, frozenset())]
        for name, truth in zip(alphabet.conditions, graph.states[edge.target].truths, strict=True):
            options = [
                (joint, events | more)
                for guard, events in options
                for side, more in ((truth, {name}), (terms.no(truth), set()))
                if (joint := terms.both(guard, side)) is not False
            ]
        results: dict[Hashable, list[Formula]] = {}
        for guard, events in options:
            after = automaton.after(memory, events | label)
            if graph.view.visible is not None and automaton.after(after, events) != after:
                raise NeedsEveryOrder
            results.setdefault(after, []).append(guard)
        return [(len(results) == 1 or terms.any(guards), after) for after, guards in results.items()]

    states: list[tuple[int, Any]]
    states, moves = product(graph, automaton.start, advance, inquiry.deadline)
    arena, numbers = inquiry.arena(moves), [number for number, _ in states]
    hopeful = arena.until([m.accepts or (graph.is_beyond(n) and not m.is_broken) for n, m in states])
    lost = [
        index > 0 and not graph.is_beyond(numbers[index]) and terms.no(h) for index, h in enumerate(hopeful)
    ]
    ended = [not moves[index] and is_lost for index, is_lost in enumerate(lost)]
    claim = arena.until(lost)[0]
    if not inquiry.prover.possible(claim):
        return inquiry.nothing_found
    if surely:
        if (
            inputs := for_every_choice(arena.until(lost, surely=True)[0], graph.world, inquiry.prover)
        ) is None:
            return answer("unknown", reason=THROUGH_CHOICE)
        pinned = [terms.compare("=", symbol, value) for symbol, value in inputs.items()]
        claim = terms.all([claim, *pinned])
    complete = terms.both(claim, arena.until(ended)[0])
    is_complete = inquiry.prover.possible(complete)
    claim, goal = (complete, ended) if is_complete else (claim, lost)
    model = inquiry.prover.example(claim)
    assert model is not None
    run = inquiry.run(arena, model, claim, goal, numbers)
    if _meets(run, formula, alphabet, backend):
        raise Undecided("the run that was found does not have that effect when it is replayed")
    notes = () if is_complete else ("The run is shown up to where its outcome is settled; it does not end.",)
    return answer("sat", *notes, run=run)


def _meets(run: Run, formula: Expr, alphabet: Alphabet, backend: Backend) -> bool:
    """By the core's evaluator, which shares nothing with the automaton."""
    points = [(frozenset[str](), run.first_truths)]
    points += [(alphabet.happening(step.node.id), step.truths) for step in run.steps if step.is_point]
    trace = []
    for time, (names, truths) in enumerate(points):
        true = [name for name, truth in zip(alphabet.conditions, truths, strict=True) if truth]
        trace.append(TimePoint(time, tuple(Event(name, (), ()) for name in (*names, *true))))
    events = {name: EventType(name, {}) for name in (*alphabet.activities, *alphabet.conditions)}
    return Evaluator(tuple(trace), events, backend).holds(formula)
