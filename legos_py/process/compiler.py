"""A diagram to its net, after chapter 13 of BPMN 2.0."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from legos_py.dmn.expressions import Expression, constant
from legos_py.dmn.expressions import Node as Tree
from legos_py.logic.source import InputError
from legos_py.process.diagram import ACTIVITIES, EVENTS, Behaviour, Diagram, Flow, Loop, Node
from legos_py.process.net import Net, Place, Transition

_MAX_PLACES = 100_000
_JOINS = ("parallelGateway", "inclusiveGateway")
_THROWS = ("endEvent", "intermediateThrowEvent")
_Exits = tuple[tuple[Flow, int], ...]


@dataclass(eq=False)
class _Scope:
    """One process, sub-process or loop. It runs while `active` is marked, and ends when `inner` is empty."""

    node: Node
    space: str
    parent: _Scope | None
    active: int
    inner: set[int] = field(default_factory=set)
    entries: dict[object, int] = field(default_factory=dict)  # by node id, or by a flow into a join
    catchers: list[_Catcher] = field(
        default_factory=list
    )  # its event sub-processes, then its boundary events
    risky: set[int] = field(default_factory=set)  # a token here is in code that may throw
    handling: set[int] = field(default_factory=set)  # an interrupting event sub-process runs
    overlaps: Node | None = None
    is_call: bool = False

    def chain(self) -> list[_Scope]:
        return [self, *(self.parent.chain() if self.parent else ())]


@dataclass(eq=False)
class _Catcher:
    event: Node
    arrival: int
    scope: _Scope | None  # what it interrupts; None for a plain task
    watch: int
    busy: tuple[int, ...] = ()

    def fire(self, transition: Transition) -> None:
        transition.put += (self.arrival,)
        if self.event.interrupts:
            transition.clear |= self.scope.inner if self.scope else set()
            if self.event.kind == "boundaryEvent":
                transition.take += (self.watch,)


def compile_net(diagram: Diagram) -> Net:
    return _Compiler(diagram).net()


class _Compiler:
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
        self._signals = {n.topic for n in nodes.values() if n.trigger == "signal" and n.kind in _THROWS} - {
            ""
        }
        self._written = {
            pair for n in nodes.values() for states in n.behaviour.output_sets for pair in states
        }

    def net(self) -> Net:
        processes = [node for node in self._members[""] if self._members[node.id]]
        called = {node.called for node in self._nodes.values()}
        roots = [process for process in processes if process.id not in called] or processes
        start = sorted(place for process in roots for place in self._process(process))
        for finish in self._later:
            finish()
        for transition in self._transitions:
            self._expire_flags(transition)
        return Net(self._places, self._transitions, tuple(start), self._overlapping)

    def _place(self, node: Node, role: str, scope: _Scope | None = None) -> int:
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

    def _add(self, node: Node, scope: _Scope, **fields: Any) -> Transition:
        transition = Transition(node, scope.space, **fields)
        if transition.behaviour.call or any(flow.condition for flow, _ in transition.exits):
            transition.failed = self._place(node, "failed", scope)
        self._transitions.append(transition)
        return transition

    def _entry(self, scope: _Scope, node: Node, flow: Flow | None = None) -> int:
        key = flow if flow and node.kind in _JOINS else node.id
        if key not in scope.entries:
            scope.entries[key] = self._place(node, "waiting", scope)
        return scope.entries[key]

    def _exits(self, scope: _Scope, node: Node) -> _Exits:
        return tuple(
            (flow, self._entry(scope, self._nodes[flow.target], flow)) for flow in self._out[node.id]
        )

    def _starts(self, container: Node) -> tuple[list[Node], list[Node]]:
        """Its start events, or if there is none, the elements that no flow leads to."""
        members = self._members[container.id]
        events = [node for node in members if node.kind == "startEvent"]
        loose = [n for n in members if not (self._in[n.id] or n.host or n.is_handler or n.trigger == "link")]
        return events, [] if events else loose

    def _process(self, process: Node) -> tuple[int, int]:
        """Returns the places that are marked at first."""
        scope = _Scope(process, process.title, None, self._place(process, "active"))
        ready, listening = self._place(process, "flag"), self._place(process, "flag")
        self._body(scope, process)
        events, loose = self._starts(process)
        if loose:
            self._add(
                process, scope, take=(ready,), put=(scope.active, *(self._entry(scope, n) for n in loose))
            )
        for event in events:
            for take, flows, _ in self._triggers(event, listening):
                put = (scope.active, self._entry(scope, event))
                # A message or signal of the model starts an instance each time. Any other start happens once.
                need = (listening,) if take else ()
                self._add(
                    event,
                    scope,
                    take=take or (ready,),
                    need=need,
                    put=put,
                    empty=frozenset(put[:1]),
                    flows=flows,
                )
                if take:
                    self._add(event, scope, take=take, need=(scope.active,), is_beyond=True)
        self._finish(self._add(process, scope, take=(scope.active,)), scope)
        return ready, listening

    def _finish(self, transition: Transition, scope: _Scope) -> None:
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

    def _body(self, scope: _Scope, container: Node) -> None:
        members = self._members[container.id]
        for node in members:
            if scope.overlaps:
                self._overlapping[node] = scope.overlaps
            if node.is_handler:
                self._handler(scope, node)
            elif node.kind in ACTIVITIES:
                self._activity(scope, node)
            elif node.kind in EVENTS:
                self._event(scope, node)
            else:
                self._gateway(scope, node)

    def _gateway(self, scope: _Scope, node: Node) -> None:
        places = [self._entry(scope, node, flow) for flow in self._in[node.id]] or [self._entry(scope, node)]
        does = node.behaviour._replace(input_sets=(), output_sets=())
        if node.kind == "eventBasedGateway":
            for flow in self._out[node.id]:
                target = self._nodes[flow.target]
                if target.kind not in ("intermediateCatchEvent", "receiveTask") or self._needs_scope(target):
                    raise InputError.at(
                        target.where, f"{target} cannot follow the event-based gateway {node}"
                    )
            return  # the events after it compete for the token on its entry
        exits = self._exits(scope, node)
        if node.kind == "exclusiveGateway":
            self._add(node, scope, take=(places[0],), exits=exits, is_choice=True, behaviour=does)
        elif node.kind == "parallelGateway":
            exits = tuple((flow._replace(condition=None, is_default=False), place) for flow, place in exits)
            self._add(node, scope, take=tuple(places), exits=exits, behaviour=does)
        elif len(places) == 1:
            self._add(node, scope, take=tuple(places), exits=exits, behaviour=does)
        else:
            join = self._add(
                node, scope, exits=exits, behaviour=does, join=dict.fromkeys(places, frozenset())
            )
            self._later.append(lambda: self._later.append(lambda: self._look_upstream(join, scope)))

    def _look_upstream(self, join: Transition, scope: _Scope) -> None:
        before: dict[int, set[int]] = defaultdict(set)
        for transition in self._transitions:
            if transition is not join:
                for place in transition.produces & scope.inner:
                    before[place] |= scope.inner & {*transition.take, *transition.need, *transition.join}
        for place in join.join:
            seen: set[int] = set()
            stack = [place]
            while stack:
                fresh = before[stack.pop()] - seen
                seen |= fresh
                stack += fresh
            join.join[place] = frozenset(seen)

    def _sources(self, scope: _Scope, node: Node) -> list[tuple[int, tuple[str, ...]]]:
        """Where its token may wait: on its own entry, or on that of an event-based gateway."""
        races = [flow for flow in self._in[node.id] if self._nodes[flow.source].kind == "eventBasedGateway"]
        places = [(self._entry(scope, self._nodes[flow.source]), (flow.id,)) for flow in races]
        return [(self._entry(scope, node), ()), *places]

    def _send(self, transition: Transition) -> None:
        for place, flow in self._sent[transition.node.id]:
            transition.put += (place,)
            transition.flows += (flow,)

    def _event(self, scope: _Scope, node: Node) -> None:
        waits = node.kind == "intermediateCatchEvent"
        for source, taken in self._sources(scope, node):
            for take, flows, condition in self._triggers(node, source) if waits else [((), (), None)]:
                transition = self._add(
                    node,
                    scope,
                    take=(source, *take),
                    exits=self._exits(scope, node),
                    flows=(*taken, *flows),
                    behaviour=node.behaviour._replace(
                        input_sets=(), output_sets=node.behaviour.output_sets[:1]
                    ),
                    condition=condition,
                    is_point=True,
                    is_free=waits and node.trigger == "conditional" and condition is None,
                )
                self._send(transition)
                if node.kind in _THROWS:
                    self._later.append(lambda t=transition: self._throw(t, scope))  # type: ignore[misc]

    def _throw(self, transition: Transition, scope: _Scope) -> None:
        node = transition.node
        if node.trigger == "terminate":
            ended = scope.parent if scope.node.is_handler and scope.parent else scope
            transition.clear |= ended.inner
        elif node.trigger == "signal":
            transition.notify = tuple(self._listeners[node.topic])
        elif node.trigger == "link":
            links = [n for n in self._members[node.parent] if n.trigger == "link" and n.kind not in _THROWS]
            if not (targets := [link for link in links if link.topic == node.topic]):
                raise InputError.at(node.where, f"no link event catches {node}")
            transition.put += (self._entry(scope, targets[0]),)
        elif node.trigger in ("error", "escalation"):
            chain = scope.chain()
            for inner, outer in zip([None, *chain], chain, strict=False):
                fitting = [
                    catcher
                    for catcher in outer.catchers
                    if catcher.event.trigger == node.trigger and catcher.event.topic in (node.topic, "")
                    # What an event sub-process throws is not for its siblings.
                    if not (inner and inner.node.is_handler and catcher.event.kind == "startEvent")
                ]
                if fitting:
                    catcher = min(fitting, key=lambda c: (c.event.kind != "startEvent", not c.event.topic))
                    if catcher.event.interrupts:
                        transition.exits = ()
                    return catcher.fire(transition)
            if node.trigger == "error":
                transition.clear |= chain[-1].inner
        return None

    def _catch(self, catcher: _Catcher, owner: _Scope, host_is_hidden: bool) -> None:
        """The transitions by which something outside the model's own flow sets off an event."""
        event, scope = catcher.event, catcher.scope
        is_thrown = event.trigger in ("error", "escalation")
        once = () if event.interrupts or event.repeats else (self._flag(event, catcher.watch),)
        triggers = self._triggers(event, catcher.watch)

        def add() -> None:
            during = set() if scope is None else scope.risky if is_thrown else scope.inner
            if is_thrown and scope and not during and not host_is_hidden:
                return
            for take, flows, condition in triggers:
                transition = self._add(
                    event,
                    owner,
                    take=take,
                    need=(catcher.watch,),
                    put=once,
                    some=frozenset(() if host_is_hidden and is_thrown else during),
                    empty=frozenset([*once, *(() if event.interrupts else (catcher.arrival, *catcher.busy))]),
                    flows=flows,
                    condition=condition,
                    is_free=event.trigger == "conditional" and condition is None,
                )
                if scope and event.kind == "startEvent":
                    transition.empty |= scope.handling
                catcher.fire(transition)

        self._later.append(add)

    def _handler(self, scope: _Scope, node: Node) -> None:
        inner = self._open(scope, node, node)
        events = self._starts(node)[0]
        if not all(event.interrupts for event in events):
            inner.overlaps = node
        self._body(inner, node)
        for event in events:
            arrival = self._place(event, "waiting", scope)
            catcher = _Catcher(event, arrival, scope, scope.active, (inner.active,))
            scope.catchers.append(catcher)
            scope.handling |= {arrival, inner.active} if event.interrupts else set()
            self._catch(catcher, scope, False)
            self._enter(node, scope, inner, arrival, (self._entry(inner, event),))
        self._leave(node, scope, inner, ())

    def _open(self, scope: _Scope, node: Node, container: Node) -> _Scope:
        space = scope.space if container is node else f"{container.title} in {node.title}"
        active = self._place(node, "active", scope)
        return _Scope(node, space, scope, active, overlaps=scope.overlaps, is_call=container is not node)

    def _enter(
        self, node: Node, scope: _Scope, inner: _Scope, entry: int, first: tuple[int, ...]
    ) -> Transition:
        self._add(node, scope, take=(entry,), need=(inner.active,), is_beyond=True)
        does = node.behaviour
        opening = Behaviour(self._required(does), does.opens_hidden, outputs=does.inputs)
        if inner.space != scope.space:
            # A called process gets values that we do not follow.
            ready = self._place(node, "waiting", inner)
            self._add(node, inner, take=(ready,), put=first, behaviour=Behaviour(is_hidden=True))
            first, opening = (ready,), opening._replace(outputs=())
        put, empty = (inner.active, *first), frozenset([inner.active])
        return self._add(node, scope, take=(entry,), put=put, empty=empty, behaviour=opening)

    def _leave(
        self, node: Node, scope: _Scope, inner: _Scope, exits: _Exits, put: tuple[int, ...] = ()
    ) -> None:
        does = node.behaviour._replace(input_sets=(), opens_hidden=False, inputs=())
        if node.kind == "subProcess":
            # Local variables hid the outer ones, whose values we have not kept.
            does = does._replace(unknown=(*does.unknown, *(name for name, _ in node.behaviour.inputs)))
        for take, flows, _ in self._triggers(node, inner.active):
            for choice in self._output_choices(does):
                fields = {"exits": exits, "put": put, "flows": flows, "behaviour": choice, "is_point": True}
                self._finish(self._add(node, scope, take=(inner.active, *take), **fields), inner)

    def _required(self, does: Behaviour) -> tuple[tuple[tuple[str, str], ...], ...]:
        """A state that nothing in the model writes comes from outside, and is taken to be there."""
        sets = tuple(tuple(pair for pair in states if pair in self._written) for states in does.input_sets)
        return sets if all(sets) else ()

    def _output_choices(self, does: Behaviour) -> list[Behaviour]:
        if does.call or not does.output_sets:
            return [does]
        return [does._replace(output_sets=(states,)) for states in does.output_sets]

    def _needs_scope(self, node: Node) -> bool:
        return bool(node.loop or self._boundary[node.id])

    def _container(self, scope: _Scope, node: Node) -> Node | None:
        """What holds the activity's own elements. A recursive call stays a task."""
        container = self._nodes.get(node.called, node)
        callers = [outer.node for outer in scope.chain() if outer.node is not node or outer.is_call]
        is_running = any(container.id in (caller.id, caller.called) for caller in callers)
        return container if self._members[container.id] and (container is node or not is_running) else None

    def _activity(self, scope: _Scope, node: Node) -> None:
        entry, exits = self._entry(scope, node), self._exits(scope, node)
        if node.loop:
            inner: _Scope | None = self._loop(scope, node, node.loop, entry, exits)
        else:
            inner = self._round(scope, node, self._sources(scope, node), exits)
        for event in self._boundary[node.id]:
            catcher = _Catcher(event, self._entry(scope, event), inner, inner.active if inner else entry)
            if inner:
                inner.catchers.append(catcher)
            self._catch(catcher, scope, self._container(scope, node) is None)

    def _round(
        self,
        scope: _Scope,
        node: Node,
        sources: list[tuple[int, tuple[str, ...]]],
        exits: _Exits,
        put: tuple[int, ...] = (),
    ) -> _Scope | None:
        """One execution of an activity. Returns its scope if it takes more than one step."""
        container, entry = self._container(scope, node), sources[0][0]
        # A task that both sends and receives asks first, and then waits for the answer.
        asks = self._sent[node.id] and self._received[node.id] and node.kind != "receiveTask"
        if container is None and node.kind not in ("task", "manualTask"):
            for outer in scope.chain():
                outer.risky.add(entry)
        if container is None and not asks:
            does = node.behaviour._replace(input_sets=self._required(node.behaviour))
            for source, taken in sources:
                for take, flows, _ in self._triggers(node, source):
                    for choice in self._output_choices(does):
                        fields = {"exits": exits, "put": put, "flows": (*taken, *flows), "behaviour": choice}
                        self._send(self._add(node, scope, take=(source, *take), is_point=True, **fields))
            return None
        inner = self._open(scope, node, container or node)
        options: list[tuple[int, ...]] = [()]
        if container:
            self._body(inner, container)
            events, loose = self._starts(container)
            events = [event for event in events if not event.trigger] or events
            options = [(self._entry(inner, event),) for event in events]
            if container is node or loose:
                options = [tuple(self._entry(inner, start) for start in (*events, *loose))]
        for first in options:
            self._send(self._enter(node, scope, inner, entry, first))
        self._leave(node, scope, inner, exits, put)
        return inner

    def _loop(self, scope: _Scope, node: Node, loop: Loop, entry: int, exits: _Exits) -> _Scope:
        """Instances run one after another, counted if the model gives their number."""
        inner = self._open(scope, node, node)
        if loop.is_parallel:
            inner.overlaps = node
        test, begin, body, done = (self._place(node, "waiting", inner) for _ in range(4))
        counter = Tree("variable", (f"#{node.id}",), 1)
        zero = increase = Behaviour()
        if loop.most is not None:
            zero = Behaviour(outputs=((counter.args[0], constant(Fraction(0))),))
            next_one = Expression("", Tree("arithmetic", (counter, "+", constant(Fraction(1)).tree)))
            increase = Behaviour(outputs=((counter.args[0], next_one),))

        def way(place: int, op: str = "", limit: int = 0, **fields: Any) -> tuple[Flow, int]:
            test = (
                Expression("", Tree("compare", (counter, op, constant(Fraction(limit)).tree))) if op else None
            )
            return Flow("", "", node.id, node.id, test)._replace(**fields), place

        ways = [] if loop.most is None else [way(begin, "<", loop.least), way(done, ">=", loop.most)]
        ways += [way(begin, condition=loop.condition), way(done, is_default=True)]
        first = (inner.active, test if loop.tests_first else begin)
        self._add(node, scope, take=(entry,), put=first, empty=frozenset(first[:1]), behaviour=zero)
        self._add(node, scope, take=(entry,), need=first[:1], is_beyond=True)
        self._add(node, inner, take=(test,), exits=tuple(ways), is_choice=True)
        self._add(node, inner, take=(begin,), put=(body,), behaviour=increase._replace(unknown=loop.locals))
        self._round(inner, node, [(body, ())], (), (test,))
        self._add(
            node, scope, take=(done, inner.active), exits=exits, behaviour=Behaviour(unknown=loop.locals)
        )
        return inner
