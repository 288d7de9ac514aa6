"""BPMN XML to a `Diagram`. What we have no meaning for is refused, by id and name."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from os import PathLike

from legos_py.dmn.expressions import Feel
from legos_py.dmn.model import Model, Type
from legos_py.dmn.xml import Element, attribute, child, children, label, read_xml, tag, text, where
from legos_py.logic.source import Diagnostic, InputError
from legos_py.process.behaviours import Behaviours, extensions, has_listener
from legos_py.process.conditions import Expressions
from legos_py.process.diagram import (
    ACTIVITIES,
    EVENTS,
    GATEWAYS,
    Diagram,
    Flow,
    Loop,
    Node,
    Shape,
    variable_name,
)

_REFUSED = ("complexGateway", "transaction", "adHocSubProcess", "implicitThrowEvent", "choreography")
_CAUGHT = ("message", "timer", "signal", "conditional")
_TRIGGERS = {
    "startEvent": (*_CAUGHT, "error", "escalation"),
    "boundaryEvent": (*_CAUGHT, "error", "escalation"),
    "intermediateCatchEvent": (*_CAUGHT, "link"),
    "intermediateThrowEvent": ("message", "signal", "escalation", "link"),
    "endEvent": ("message", "signal", "escalation", "error", "terminate"),
}
_FIELD_TYPES = {"long": Type("number", whole=True), "boolean": Type("boolean"), "string": Type("string")}


def read_diagram(path: str | PathLike[str], models: Sequence[Model] = ()) -> Diagram:
    root = read_xml(path, "BPMN")
    reader = _Reader(root, models)
    for element in children(root, *_REFUSED):
        reader.refuse(element, f"a {tag(element)} is not supported")
    for process in children(root, "process"):
        reader.scope(process, "")
    messages = [reader.flow(e) for c in children(root, "collaboration") for e in children(c, "messageFlow")]
    reader.check_links()
    if reader.errors:
        raise InputError(*reader.errors)
    if all(node.kind == "process" for node in reader.nodes.values()):
        raise InputError.at(f"{path}:1:1", "there is no process with any element to check")
    types = tuple(
        (variable_name(field.get("id", "")), _FIELD_TYPES.get(field.get("type"), Type()))
        for field in root.iter("{*}formField", "{*}formProperty")
    )
    planes = tuple(tuple(reader.shapes(plane)) for plane in root.iter("{*}BPMNPlane"))
    return Diagram(str(path), reader.nodes, tuple(reader.flows), tuple(messages), types, planes)


def _reference(element: Element, name: str) -> str:
    return attribute(element, name).rpartition(":")[2]


class _Reader:
    def __init__(self, root: Element, models: Sequence[Model]) -> None:
        own = root.tag.rpartition("}")[0] + "}*"
        self._elements = {e.get("id"): e for e in root.iter(own) if e.get("id")}
        names = [label(e) for e in root.iter("{*}dataObject", "{*}dataObjectReference", "{*}property")]
        names += [decision.name for model in models for decision in model.decisions.values()]
        self._expressions = Expressions(Feel(names), root.get("expressionLanguage", ""))
        self._behaviours = Behaviours(self._elements, self._expressions, models)
        self._pools = {_reference(e, "processRef"): label(e) for e in root.iter("{*}participant")}
        self.nodes: dict[str, Node] = {}
        self.flows: list[Flow] = []
        self.errors: list[Diagnostic] = []
        self._flow_elements: list[Element] = []

    def refuse(self, element: Element, why: str) -> None:
        name = f" '{label(element)}'" if label(element) else ""
        self.errors.append(
            Diagnostic(f"{tag(element)}{name} (id {element.get('id')}): {why}", where(element))
        )

    def scope(self, element: Element, parent: str) -> None:
        key = element.get("id", "")
        if not parent:
            self.nodes[key] = Node(key, self._pools.get(key) or label(element), "process", where(element))
        for part in element:
            kind = tag(part)
            if kind == "sequenceFlow":
                self.flows.append(self.flow(part))
                self._flow_elements.append(part)
            elif kind in (*ACTIVITIES, *EVENTS, *GATEWAYS):
                if part.get("id") in (None, *self.nodes.keys() & {part.get("id")}):
                    self.refuse(part, "it needs an id of its own")
                self.nodes[part.get("id")] = self._node(part, key)
                if kind == "subProcess":
                    self.scope(part, key)
            elif kind in _REFUSED or kind.endswith(("Task", "Gateway", "Event", "Activity")):
                self.refuse(part, "this kind of element is not supported")

    def flow(self, element: Element) -> Flow:
        key, source = element.get("id", ""), _reference(element, "sourceRef")
        condition = self._expressions.of(child(element, "conditionExpression"))
        is_default = bool(key) and attribute(self._elements.get(source), "default") == key
        target = _reference(element, "targetRef")
        return Flow(key, label(element), source, target, condition, is_default, has_listener(element))

    def check_links(self) -> None:
        if self.errors:
            return
        for flow, element in zip(self.flows, self._flow_elements, strict=True):
            ends = [self.nodes.get(key) for key in (flow.source, flow.target)]
            if ends[0] is None or ends[1] is None or not ends[0].parent == ends[1].parent != "":
                self.refuse(element, "it must join two elements of one process or sub-process")
            elif (
                ends[1].kind in ("startEvent", "boundaryEvent")
                or ends[1].is_handler
                or ends[0].kind == "endEvent"
            ):
                self.refuse(element, f"no flow can lead from {ends[0]} to {ends[1]}")
        for node in self.nodes.values():
            host = self.nodes.get(node.host)
            if node.kind == "boundaryEvent" and not (
                host and host.kind in ACTIVITIES and host.parent == node.parent
            ):
                self.refuse(self._elements[node.id], "it is not attached to an activity")

    def _node(self, element: Element, parent: str) -> Node:
        kind = tag(element)
        definitions = [e for e in element if tag(e).endswith("EventDefinition")]
        definitions += [self._elements.get(text(e), e) for e in children(element, "eventDefinitionRef")]
        definition = definitions[0] if definitions else None
        trigger = "" if definition is None else tag(definition).removesuffix("EventDefinition")
        if definitions[1:]:
            self.refuse(element, "an event with several triggers is not supported")
        elif trigger and trigger not in _TRIGGERS.get(kind, ()):
            self.refuse(element, f"a {trigger} event is not supported here")
        elif element.get("isForCompensation") == "true":
            self.refuse(element, "compensation is not supported")
        elif element.get("eventGatewayType") == "Parallel":
            self.refuse(element, "a parallel event-based gateway is not supported")
        elif {element.get("startQuantity", "1"), element.get("completionQuantity", "1")} - {"0", "1"}:
            self.refuse(element, "a start or completion quantity above 1 is not supported")
        topic = _reference(definition, f"{trigger}Ref")
        if (named := self._elements.get(topic)) is not None:
            topic = attribute(named, f"{trigger}Code") or (trigger == "signal" and label(named)) or topic
        if trigger == "link":
            topic = label(definition) or label(element)
        called = next(iter(extensions(element, "calledElement")), None)
        return Node(
            element.get("id", ""),
            label(element),
            kind,
            where(element),
            parent,
            trigger,
            topic,
            self._expressions.of(child(definition, "condition")),
            trigger == "error"
            or "false" not in (element.get("cancelActivity"), element.get("isInterrupting")),
            not (text(definition, "timeDuration") or text(definition, "timeDate")),
            _reference(element, "attachedToRef"),
            element.get("triggeredByEvent") == "true",
            attribute(called, "processId") or _reference(element, "calledElement"),
            self._loop(element),
            self._behaviours.of(element, trigger),
        )

    def _loop(self, element: Element) -> Loop | None:
        if (marker := child(element, "standardLoopCharacteristics")) is not None:
            limit = marker.get("loopMaximum", "")
            condition = self._expressions.of(child(marker, "loopCondition"))
            most = int(limit) if limit.isdecimal() and int(limit) else None
            return Loop(condition, marker.get("testBefore") == "true", most=most)
        if (marker := child(element, "multiInstanceLoopCharacteristics")) is None:
            return None
        size = text(marker, "loopCardinality").strip("$#{}= ")
        count = int(size) if size.isdecimal() else None
        least = min(count or 0, 1) if text(marker, "completionCondition") else count or 0
        zeebe = next(iter(extensions(marker, "loopCharacteristics")), None)
        names = [attribute(zeebe, name) for name in ("inputElement", "outputCollection")]
        names += [attribute(marker, "elementVariable"), attribute(child(marker, "inputDataItem"), "name")]
        local = tuple(variable_name(name) for name in (*names, "loopCounter") if name)
        return Loop(None, True, least, count, marker.get("isSequential") != "true", local)

    def shapes(self, plane: Element) -> Iterator[Shape]:
        for shape in children(plane, "BPMNShape", "BPMNEdge"):
            key = _reference(shape, "bpmnElement")
            points = _corners(child(shape, "Bounds")) or tuple(
                (_number(point, "x"), _number(point, "y")) for point in children(shape, "waypoint")
            )
            if (element := self._elements.get(key)) is not None and points[1:]:
                name = label(element) or text(element, "text")
                box = _corners(child(shape, "BPMNLabel", "Bounds"))
                yield Shape(key, tag(element), name, points, box, shape.get("isExpanded") == "true")


def _number(element: Element, name: str) -> float:
    try:
        number = float(element.get(name, "0"))
    except ValueError:
        return 0.0  # a verdict does not depend on the drawing
    return number if math.isfinite(number) else 0.0


def _corners(bounds: Element) -> tuple[tuple[float, float], ...]:
    if bounds is None:
        return ()
    x, y, width, height = (_number(bounds, name) for name in ("x", "y", "width", "height"))
    return (x, y), (x + width, y + height)
