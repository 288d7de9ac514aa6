"""A DMN file's decisions, as immutable data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from legos_py.dmn.expressions import Expression
from legos_py.logic.source import InputError, suggestion

SINGLE_HIT = ("UNIQUE", "ANY", "FIRST", "PRIORITY")
HIT_POLICIES = (*SINGLE_HIT, "COLLECT", "RULE ORDER", "OUTPUT ORDER")


class Type(NamedTuple):
    kind: str | None = None
    whole: bool = False
    allowed: Expression | None = None
    fields: tuple[tuple[str, Type], ...] = ()
    is_list: bool = False


class Column(NamedTuple):
    expression: Expression
    type: Type
    variable: str  # the name under which cells may read the column's value


class Output(NamedTuple):
    name: str
    priorities: tuple[Expression, ...]
    default: Expression | None


class Row(NamedTuple):
    tests: tuple[Expression, ...]
    outputs: tuple[Expression | None, ...]


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    policy: str
    aggregation: str
    columns: tuple[Column, ...]
    outputs: tuple[Output, ...]
    rows: tuple[Row, ...]


class Entries(NamedTuple):
    """A boxed context. An entry without a name is its result."""

    entries: tuple[tuple[str, Logic], ...]


class Invocation(NamedTuple):
    function: str
    bindings: tuple[tuple[str, Logic], ...]


class Elements(NamedTuple):
    """A boxed list or relation."""

    elements: tuple[Logic, ...]


Logic = Expression | Table | Entries | Invocation | Elements


def pieces(logic: Logic) -> Iterator[Logic]:
    """The logic and all that is inside it."""
    yield logic
    match logic:
        case Entries(pairs) | Invocation(_, pairs):
            for _, part in pairs:
                yield from pieces(part)
        case Elements(elements):
            for part in elements:
                yield from pieces(part)
        case Table():
            yield from (column.expression for column in logic.columns)
            yield from (output.default for output in logic.outputs if output.default)
            for row in logic.rows:
                yield from filter(None, (*row.tests, *row.outputs))


class Decision(NamedTuple):
    """A decision, or with `parameters`, a business knowledge model."""

    id: str
    name: str
    logic: Logic
    where: str
    required: tuple[str, ...] = ()  # ids
    parameters: tuple[tuple[str, Type], ...] | None = None
    variable: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    path: str
    name: str
    namespace: str
    decisions: Mapping[str, Decision]  # by id
    inputs: Mapping[str, Type]

    def find(self, name: str) -> Decision | None:
        """By id or by name."""
        wanted = " ".join(name.split())
        return self.decisions.get(name) or next(
            (d for d in self.decisions.values() if d.name == wanted), None
        )

    def decision(self, name: str) -> Decision:
        if found := self.find(name):
            return found
        names = [decision.name for decision in self.decisions.values()]
        hint = suggestion(name, names) or f"; it has {', '.join(map(repr, names)) or 'none'}"
        raise InputError.at(f"{self.path}:1:1", f"there is no decision named '{name}'{hint}")

    def provider(self, name: str, asker: Decision) -> tuple[Decision, bool] | None:
        """The decision that a name in `asker` stands for, and whether the name is one of its outputs."""
        required = [self.decisions[key] for key in asker.required if key in self.decisions]
        for decision in required:
            if name in (decision.variable, decision.name, decision.id):
                return decision, False
        for decision in required:
            # Camunda 7 and Flowable pass on the outputs of a required table by their own names.
            if isinstance(decision.logic, Table) and name in (o.name for o in decision.logic.outputs):
                return decision, len(decision.logic.outputs) > 1
        functions = (d for d in self.decisions.values() if d.parameters is not None and d.name == name)
        return next(((function, False) for function in functions), None)

    def reads(self, decision: Decision) -> set[str]:
        """The names that the decision may take from outside."""
        names: set[str] = set()
        seen, stack = {decision.id}, [decision]
        while stack:
            asker = stack.pop()
            used = {n for p in set(pieces(asker.logic)) if isinstance(p, Expression) for n in p.names()}
            used |= {p.function for p in pieces(asker.logic) if isinstance(p, Invocation)}
            for name in used:
                if (found := self.provider(name, asker)) is None:
                    names.add(name)
                elif found[0].id not in seen:
                    seen.add(found[0].id)
                    stack.append(found[0])
        return names
