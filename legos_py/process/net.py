"""The token game of a diagram: places, and transitions that move tokens and change variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from legos_py.dmn.expressions import Expression
from legos_py.dmn.interpreter import STATE
from legos_py.dmn.model import Table
from legos_py.process.diagram import Behaviour, Flow, Node, variable_name

Marking = tuple[int, ...]  # sorted; a place stands once for each token


class Place(NamedTuple):
    node: Node
    role: str  # "waiting", "active", "message", "flag" or "failed"


@dataclass(eq=False)
class Transition:
    node: Node
    space: str  # the process whose variables it uses
    take: tuple[int, ...] = ()
    put: tuple[int, ...] = ()
    need: tuple[int, ...] = ()  # these are marked, and stay so
    some: frozenset[int] = frozenset()  # one of these is marked
    empty: frozenset[int] = frozenset()  # none of these is marked
    clear: frozenset[int] = frozenset()
    # An inclusive join: each incoming place, with the places from which a token may still get there.
    join: dict[int, frozenset[int]] = field(default_factory=dict)
    notify: tuple[tuple[int, int], ...] = ()  # a signal: if the first is marked, mark the second
    exits: tuple[tuple[Flow, int], ...] = ()
    is_choice: bool = False  # exactly one exit is taken
    failed: int = -1  # where the token stays if no exit or no table row is right
    flows: tuple[str, ...] = ()  # drawn as taken, beside the exits
    behaviour: Behaviour = Behaviour()  # noqa: RUF009
    condition: Expression | None = None  # it waits for this
    is_point: bool = False  # an activity completes or an event happens: a time point for rules
    is_free: bool = False  # whether it ever fires is a free choice
    is_beyond: bool = False  # it would start a second instance, which the net cannot hold
    index: int = -1
    reads: frozenset[str] = frozenset()
    assigns: frozenset[str] = frozenset()  # the model says what these become
    blurs: frozenset[str] = frozenset()  # these become unknown

    @property
    def may_wait(self) -> bool:
        """Data can keep it from firing."""
        return self.condition is not None or bool(self.behaviour.input_sets)

    @property
    def produces(self) -> set[int]:
        places = {*self.put, *(place for _, place in self.exits), *(place for _, place in self.notify)}
        return places | {self.failed} - {-1}

    def is_enabled(self, marked: frozenset[int]) -> bool:
        if not (
            marked.issuperset(self.take) and marked.issuperset(self.need) and marked.isdisjoint(self.empty)
        ):
            return False
        if self.some and marked.isdisjoint(self.some):
            return False
        return not self.join or (not marked.isdisjoint(self.join) and not self.awaited(marked))

    def awaited(self, marked: frozenset[int]) -> frozenset[int]:
        """BPMN 2.0, table 13.3: tokens that can reach an empty incoming flow but no marked one."""
        sides = [
            frozenset().union(*(up for p, up in self.join.items() if (p in marked) is b))
            for b in (False, True)
        ]
        return marked & sides[0] - sides[1]


class Net:
    def __init__(
        self,
        places: list[Place],
        transitions: list[Transition],
        start: Marking,
        overlapping: dict[Node, Node],
    ) -> None:
        self.places, self.transitions, self.start = places, transitions, start
        self.overlapping = overlapping  # elements inside something whose instances may run side by side
        self._watching: dict[int, list[Transition]] = defaultdict(list)
        for index, transition in enumerate(transitions):
            transition.index = index
            for place in transition.join or (*transition.take, *transition.need)[:1]:
                self._watching[place].append(transition)
        self._name_variables()

    def enabled(self, marking: Marking) -> list[Transition]:
        marked = frozenset(marking)
        near = dict.fromkeys(t for place in marking for t in self._watching.get(place, ()))
        return [transition for transition in near if transition.is_enabled(marked)]

    def _name_variables(self) -> None:
        """Each process has its own variables. A name that several use gets the process's in front."""
        reads = [{variable_name(name) for name in _reads(t)} for t in self.transitions]
        assigns = [set(_assigns(t.behaviour)) for t in self.transitions]
        spaces: dict[str, set[str]] = defaultdict(set)
        for transition, read, assigned in zip(self.transitions, reads, assigns, strict=True):
            for name in (*read, *assigned, *transition.behaviour.unknown):
                spaces[name].add(transition.space)
        self.keys: dict[str, dict[str, str]] = defaultdict(dict)
        for name in sorted(spaces):
            for space in spaces[name]:
                self.keys[space][name] = variable_name(f"{space}/{name}") if len(spaces[name]) > 1 else name
        for transition, read, assigned in zip(self.transitions, reads, assigns, strict=True):
            keys, does = self.keys[transition.space], transition.behaviour
            read |= {name + STATE for name in read} & keys.keys()
            transition.reads = frozenset(keys[name] for name in read)
            transition.assigns = frozenset(keys[name] for name in assigned)
            has_listener = any(flow.is_hidden for flow, _ in transition.exits)
            is_hidden = does.opens_hidden or does.is_hidden or does.closes_hidden or has_listener
            transition.blurs = frozenset(
                self.plain(transition.space) if is_hidden else map(keys.__getitem__, does.unknown)
            )

    def plain(self, space: str) -> list[str]:
        """The variables that code can write: not the states of data objects, nor our loop counters."""
        return [key for name, key in self.keys[space].items() if not name.endswith(STATE) and name[:1] != "#"]

    def live_variables(self) -> list[frozenset[str]]:
        """For each place, the variables that a token there may lead to reading before they are written."""
        live: list[frozenset[str]] = [frozenset()] * len(self.places)
        producers = defaultdict(list)
        for transition in self.transitions:
            for place in transition.produces:
                producers[place].append(transition)
        pending = dict.fromkeys(self.transitions)
        while pending:
            transition = pending.popitem()[0]
            does = transition.behaviour
            later = frozenset().union(*(live[place] for place in transition.produces))
            kills = transition.assigns - {key for key in transition.assigns if key.endswith(STATE)}
            if does.is_hidden or does.closes_hidden or does.opens_hidden:
                kills |= transition.blurs
            needed = transition.reads | later - kills
            for place in (*transition.take, *transition.need, *transition.join):
                if not needed <= live[place]:
                    live[place] |= needed
                    pending |= dict.fromkeys(producers[place])
        return live


def expressions_of(transition: Transition) -> list[Expression]:
    does = transition.behaviour
    conditions = (transition.condition, *(flow.condition for flow, _ in transition.exits))
    return [*filter(None, conditions), *(expression for _, expression in (*does.inputs, *does.outputs))]


def output_names(does: Behaviour) -> list[str]:
    """The variables that a call writes under the names that its DMN file gives them."""
    if does.call is None or does.call.style not in ("outputs", "named"):
        return []
    decision = does.call.decisions[0]
    names = [output.name for output in decision.logic.outputs] if isinstance(decision.logic, Table) else []
    return [name for name in (*names, decision.name if does.call.style == "named" else decision.id) if name]


def _reads(transition: Transition) -> Iterator[str]:
    does = transition.behaviour
    for expression in expressions_of(transition):
        yield from expression.names()
    yield from (name + STATE for states in does.input_sets for name, _ in states)
    if does.call:
        for decision in does.call.decisions:
            yield from does.call.model.reads(decision)
        if does.call.style == "outputs":
            yield from output_names(does)  # Flowable leaves them alone if no row matches


def _assigns(does: Behaviour) -> Iterator[str]:
    yield from (name for name, _ in does.outputs)
    yield from (name + STATE for states in does.output_sets for name, _ in states)
    if does.call:
        yield from does.call.objects
        yield from map(variable_name, output_names(does))
        if does.call.result and does.call.style != "local":
            yield does.call.result
