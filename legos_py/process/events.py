"""Events as transitions: what is thrown, and who catches it."""

from __future__ import annotations

from legos_py.logic.source import InputError
from legos_py.process.diagram import Node
from legos_py.process.net import Transition
from legos_py.process.wiring import THROWS, Catcher, Scope, Wiring


class Events(Wiring):
    def _event(self, scope: Scope, node: Node) -> None:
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
                if node.kind in THROWS:
                    self._later.append(lambda t=transition: self._throw(t, scope))  # type: ignore[misc]

    def _throw(self, transition: Transition, scope: Scope) -> None:
        node = transition.node
        if node.trigger == "terminate":
            ended = scope.parent if scope.node.is_handler and scope.parent else scope
            transition.clear |= ended.inner
        elif node.trigger == "signal":
            transition.notify = tuple(self._listeners[node.topic])
        elif node.trigger == "link":
            links = [n for n in self._members[node.parent] if n.trigger == "link" and n.kind not in THROWS]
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

    def _catch(self, catcher: Catcher, owner: Scope, host_is_hidden: bool) -> None:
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
