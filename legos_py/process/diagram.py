"""A BPMN file, as immutable data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from legos_py.dmn.expressions import Expression
from legos_py.dmn.model import Decision, Model, Type

TASKS = (
    *("task", "manualTask", "userTask", "serviceTask", "scriptTask", "businessRuleTask"),
    *("sendTask", "receiveTask", "callActivity"),
)
EVENTS = ("startEvent", "endEvent", "intermediateCatchEvent", "intermediateThrowEvent", "boundaryEvent")
GATEWAYS = ("exclusiveGateway", "parallelGateway", "inclusiveGateway", "eventBasedGateway")
ACTIVITIES = (*TASKS, "subProcess")

Assignments = tuple[tuple[str, Expression], ...]
States = tuple[tuple[str, str], ...]  # data objects, each with a state


def variable_name(name: str) -> str:
    """`Special Offer` and `Special_Offer` are one variable."""
    return "_".join(name.split())


class Call(NamedTuple):
    """A link to decisions. `style` says how the engine stores their results."""

    model: Model
    decisions: tuple[Decision, ...]
    style: str
    result: str = ""
    objects: tuple[str, ...] = ()  # data objects that take the result


class Behaviour(NamedTuple):
    """What an element does to variables, in the order of these fields."""

    input_sets: tuple[States, ...] = ()  # it waits until one is available
    opens_hidden: bool = False  # code that we cannot see may write anything
    inputs: Assignments = ()  # local variables
    call: Call | None = None
    is_hidden: bool = False
    hides_locally: bool = False  # what the hidden code writes is seen only by `outputs`
    unknown: tuple[str, ...] = ()  # variables that get a value from outside
    outputs: Assignments = ()
    output_sets: tuple[States, ...] = ()
    closes_hidden: bool = False
    assumption: str = ""  # about what it leaves alone


class Loop(NamedTuple):
    condition: Expression | None  # None leaves the number of rounds free
    tests_first: bool
    least: int = 0
    most: int | None = None
    is_parallel: bool = False
    locals: tuple[str, ...] = ()  # get new values in each round


@dataclass(frozen=True, eq=False)
class Node:
    id: str
    name: str
    kind: str  # the XML element's name
    where: str
    parent: str = ""
    trigger: str = ""  # of an event: `message`, `timer` and so on
    topic: str = ""  # which signal, error, escalation or link
    condition: Expression | None = None
    interrupts: bool = True
    repeats: bool = True
    host: str = ""
    is_handler: bool = False  # an event sub-process
    called: str = ""
    loop: Loop | None = None
    behaviour: Behaviour = Behaviour()  # noqa: RUF009

    @property
    def title(self) -> str:
        return self.name or self.id

    def __str__(self) -> str:
        return f"'{self.name}' ({self.id})" if self.name else f"'{self.id}'"


class Flow(NamedTuple):
    id: str
    name: str
    source: str
    target: str
    condition: Expression | None = None
    is_default: bool = False
    is_hidden: bool = False  # it has a listener


class Shape(NamedTuple):
    """A box or a line of the drawing."""

    element: str
    kind: str
    name: str
    points: tuple[tuple[float, float], ...]  # a box's two corners, or a line's waypoints
    label: tuple[tuple[float, float], ...] = ()
    is_open: bool = False  # an expanded sub-process


class Diagram(NamedTuple):
    path: str
    nodes: Mapping[str, Node]  # processes too
    flows: tuple[Flow, ...]
    messages: tuple[Flow, ...]
    types: tuple[tuple[str, Type], ...]  # of form fields
    planes: tuple[tuple[Shape, ...], ...]
