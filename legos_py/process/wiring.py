"""What the translations of all elements share: scopes, places, messages and signals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from legos_py.dmn.expressions import Expression
from legos_py.logic.source import InputError
from legos_py.process.diagram import Diagram, Flow, Node
from legos_py.process.net import Place, Transition

_MAX_PLACES = 100_000
_JOINS = ("parallelGateway", "inclusiveGateway")
THROWS = ("endEvent", "intermediateThrowEvent")
Exits = tuple[tuple[Flow, int], ...]


@dataclass(eq=False)
class Scope:
    """One process, sub-process or loop. It runs while `active` is marked, and ends when `inner` is empty."""

    node: Node
    space: str
    parent: Scope | None
    active: int
    inner: set[int] = field(default_factory=set)
    entries: dict[object, int] = field(default_factory=dict)  # by node id, or by a flow into a join
    catchers: list[Catcher] = field(default_factory=list)  # its event sub-processes, then its boundary events
    risky: set[int] = field(default_factory=set)  # a token here is in code that may throw
    handling: set[int] = field(default_factory=set)  # an interrupting event sub-process runs
    overlaps: Node | None = None
    is_call: bool = False

    def chain(self) -> list[Scope]:
        return [self, *(self.parent.chain() if self.parent else ())]


@dataclass(eq=False)
class Catcher:
    event: Node
    arrival: int
    scope: Scope | None  # what it interrupts; None for a plain task
    watch: int
    busy: tuple[int, ...] = ()

    def fire(self, transition: Transition) -> None:
        transition.put += (self.arrival,)
        if self.event.interrupts:
            transition.clear |= self.scope.inner if self.scope else set()
            if self.event.kind == "boundaryEvent":
                transition.take += (self.watch,)


class Wiring:
    def __init__(self, diagram: Diagram) -> None:
        self._nodes = nodes = diagram.nodes
        self._places: list[Place] = []
        self._transitions: list[Transition] = []
        self._later: list[Callable[[], None]] = []  # what needs every scope's places
        self._flags: dict[int, list[int]] = defaultdict(list)  # they last as long as the key's token
        self._listeners: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._overlapping: dict[Node, Node] = {}
        self._members: dict[str, list[Node]] = defaultdict(list)
        self._boundary: dict[str, list[Node]] = defaultdict(list)
        for node in nodes.values():
            self._members[node.parent].append(node)
            self._boundary[node.host].append(node)
        self._in: dict[str, list[Flow]] = defaultdict(list)
        self._out: dict[str, list[Flow]] = defaultdict(list)
        for flow in diagram.flows:
            self._out[flow.source].append(flow)
            self._in[flow.target].append(flow)
        self._sent: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._received: dict[str, list[tuple[tuple[int, ...], str]]] = defaultdict(list)
        for flow in diagram.messages:
            if flow.target in nodes:
                # A pool without elements, or a pool's border, sends whenever it is asked to.
                places = (self._place(nodes[flow.target], "message"),) if flow.source in nodes else ()
                self._received[flow.target].append((places, flow.id))
                self._sent[flow.source] += [(place, flow.id) for place in places]
        self._signals = {n.topic for n in nodes.values() if n.trigger == "signal" and n.kind in THROWS} - {""}
        self._written = {
            pair for n in nodes.values() for states in n.behaviour.output_sets for pair in states
        }

    def _place(self, node: Node, role: str, scope: Scope | None = None) -> int:
        if len(self._places) >= _MAX_PLACES:
            raise InputError.at(node.where, f"with its calls, the model has over {_MAX_PLACES:,} parts")
        self._places.append(Place(node, role))
        for outer in scope.chain() if scope else ():
            outer.inner.add(len(self._places) - 1)
        return len(self._places) - 1

    def _flag(self, node: Node, watch: int) -> int:
        self._flags[watch].append(self._place(node, "flag"))
        return self._flags[watch][-1]

    def _expire_flags(self, transition: Transition) -> None:
        flags = {
            flag for place in (*transition.take, *transition.clear) for flag in self._flags.get(place, ())
        }
        signals = {flag for listeners in self._listeners.values() for _, flag in listeners}
        if signals.isdisjoint(transition.take):
            # A signal that has arrived is not overtaken.
            transition.empty |= signals & {f for place in transition.take for f in self._flags.get(place, ())}
        transition.clear |= flags

    def _add(self, node: Node, scope: Scope, **fields: Any) -> Transition:
        transition = Transition(node, scope.space, **fields)
        if transition.behaviour.call or any(flow.condition for flow, _ in transition.exits):
            transition.failed = self._place(node, "failed", scope)
        self._transitions.append(transition)
        return transition

    def _entry(self, scope: Scope, node: Node, flow: Flow | None = None) -> int:
        key = flow if flow and node.kind in _JOINS else node.id
        if key not in scope.entries:
            scope.entries[key] = self._place(node, "waiting", scope)
        return scope.entries[key]

    def _exits(self, scope: Scope, node: Node) -> Exits:
        return tuple(
            (flow, self._entry(scope, self._nodes[flow.target], flow)) for flow in self._out[node.id]
        )

    def _starts(self, container: Node) -> tuple[list[Node], list[Node]]:
        """Its start events, or if there is none, the elements that no flow leads to."""
        members = self._members[container.id]
        events = [node for node in members if node.kind == "startEvent"]
        loose = [n for n in members if not (self._in[n.id] or n.host or n.is_handler or n.trigger == "link")]
        return events, [] if events else loose

    def _finish(self, transition: Transition, scope: Scope) -> None:
        def wait() -> None:
            transition.empty |= scope.inner

        self._later.append(wait)

    def _triggers(
        self, node: Node, watch: int
    ) -> list[tuple[tuple[int, ...], tuple[str, ...], Expression | None]]:
        """The ways in which what it waits for can come: the tokens taken, the flows drawn, the condition."""
        if node.trigger == "signal" and node.topic in self._signals:
            self._listeners[node.topic].append((watch, flag := self._flag(node, watch)))
            return [((flag,), (), None)]
        condition = node.condition if node.condition and node.condition.tree else None
        return [(take, (flow,), None) for take, flow in self._received[node.id]] or [((), (), condition)]

    def _sources(self, scope: Scope, node: Node) -> list[tuple[int, tuple[str, ...]]]:
        """Where its token may wait: on its own entry, or on that of an event-based gateway."""
        races = [flow for flow in self._in[node.id] if self._nodes[flow.source].kind == "eventBasedGateway"]
        places = [(self._entry(scope, self._nodes[flow.source]), (flow.id,)) for flow in races]
        return [(self._entry(scope, node), ()), *places]

    def _send(self, transition: Transition) -> None:
        for place, flow in self._sent[transition.node.id]:
            transition.put += (place,)
            transition.flows += (flow,)
