"""A diagram to its net, after chapter 13 of BPMN 2.0."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from typing import Any

from legos_py.dmn.expressions import Expression, constant
from legos_py.dmn.expressions import Node as Tree
from legos_py.logic.source import InputError
from legos_py.process.diagram import ACTIVITIES, EVENTS, Behaviour, Diagram, Flow, Loop, Node
from legos_py.process.events import Events
from legos_py.process.net import Net, Transition
from legos_py.process.wiring import Catcher, Exits, Scope


def compile_net(diagram: Diagram) -> Net:
    return _Compiler(diagram).net()


class _Compiler(Events):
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

    def _process(self, process: Node) -> tuple[int, int]:
        """Returns the places that are marked at first."""
        scope = Scope(process, process.title, None, self._place(process, "active"))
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

    def _body(self, scope: Scope, container: Node) -> None:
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

    def _gateway(self, scope: Scope, node: Node) -> None:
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

    def _look_upstream(self, join: Transition, scope: Scope) -> None:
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

    def _handler(self, scope: Scope, node: Node) -> None:
        inner = self._open(scope, node, node)
        events = self._starts(node)[0]
        if not all(event.interrupts for event in events):
            inner.overlaps = node
        self._body(inner, node)
        for event in events:
            arrival = self._place(event, "waiting", scope)
            catcher = Catcher(event, arrival, scope, scope.active, (inner.active,))
            scope.catchers.append(catcher)
            scope.handling |= {arrival, inner.active} if event.interrupts else set()
            self._catch(catcher, scope, False)
            self._enter(node, scope, inner, arrival, (self._entry(inner, event),))
        self._leave(node, scope, inner, ())

    def _open(self, scope: Scope, node: Node, container: Node) -> Scope:
        space = scope.space if container is node else f"{container.title} in {node.title}"
        active = self._place(node, "active", scope)
        return Scope(node, space, scope, active, overlaps=scope.overlaps, is_call=container is not node)

    def _enter(
        self, node: Node, scope: Scope, inner: Scope, entry: int, first: tuple[int, ...]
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

    def _leave(self, node: Node, scope: Scope, inner: Scope, exits: Exits, put: tuple[int, ...] = ()) -> None:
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

    def _container(self, scope: Scope, node: Node) -> Node | None:
        """What holds the activity's own elements. A recursive call stays a task."""
        container = self._nodes.get(node.called, node)
        callers = [outer.node for outer in scope.chain() if outer.node is not node or outer.is_call]
        is_running = any(container.id in (caller.id, caller.called) for caller in callers)
        return container if self._members[container.id] and (container is node or not is_running) else None

    def _activity(self, scope: Scope, node: Node) -> None:
        entry, exits = self._entry(scope, node), self._exits(scope, node)
        if node.loop:
            inner: Scope | None = self._loop(scope, node, node.loop, entry, exits)
        else:
            inner = self._round(scope, node, self._sources(scope, node), exits)
        for event in self._boundary[node.id]:
            catcher = Catcher(event, self._entry(scope, event), inner, inner.active if inner else entry)
            if inner:
                inner.catchers.append(catcher)
            self._catch(catcher, scope, self._container(scope, node) is None)

    def _round(
        self,
        scope: Scope,
        node: Node,
        sources: list[tuple[int, tuple[str, ...]]],
        exits: Exits,
        put: tuple[int, ...] = (),
    ) -> Scope | None:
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

    def _loop(self, scope: Scope, node: Node, loop: Loop, entry: int, exits: Exits) -> Scope:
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
