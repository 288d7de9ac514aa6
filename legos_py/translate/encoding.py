"""How traces are tables of numbers: the columns of each relation, and the way back to a trace."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from legos_py.logic.sorts import Sort, Value
from legos_py.logic.syntax import (
    COMPARISONS,
    POINTS,
    POSITION,
    STAMP,
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    children,
)
from legos_py.logic.theory import Theory
from legos_py.logic.trace import Event, TimePoint, Trace
from legos_py.smt import Scalar
from legos_py.solver.problem import Column, Relation, Tables


class Observed(NamedTuple):
    """What FOL* formulas can tell about time. What they cannot tell needs no column."""

    stamps: bool = False
    order: bool = False  # of time points that share a stamp
    indices: bool = False  # how many time points lie between two

    def __or__(self, other: Observed) -> Observed:
        return Observed(self.stamps or other.stamps, self.order or other.order, self.indices or other.indices)


def is_position(expr: Expr) -> bool:
    return isinstance(expr, Field) and expr.name == POSITION


def compares_places(expr: Expr) -> bool:
    """Is this a comparison that only asks for the order of two objects, or for the first time point?"""
    if not isinstance(expr, Op) or not (expr.op in COMPARISONS or expr.op == "same"):
        return False
    places = [
        is_position(arg) or (isinstance(arg, Const) and type(arg.value) is int and arg.value == 0)
        for arg in expr.args
    ]
    return all(places) and any(map(is_position, expr.args))


def observed(formula: Expr) -> Observed:
    stamps = order = indices = False
    stack = [formula]
    while stack:
        expr = stack.pop()
        if isinstance(expr, Field):
            stamps |= expr.name == STAMP
            indices |= expr.name == POSITION
        elif compares_places(expr):
            order = True
        else:
            order |= isinstance(expr, Aggregate) and expr.op == "sum"
            stack += children(expr)
    return Observed(stamps, order, indices)


def clock_for(seen: Observed, strict: bool) -> tuple[str, ...]:
    """The fewest columns that place an object in time."""
    if seen.indices:
        return ("index", "stamp") if seen.stamps else ("index",)
    return ("stamp", "step") if seen.stamps and seen.order and not strict else ("stamp",)


def column(sort: Sort) -> Column:
    match sort.kind:
        case "bool" | "real":
            return Column(sort.kind.title())
        case "int":
            return Column("Int", sort.low, sort.high)
        case "enum":
            return Column("Int", 0, len(sort.values) - 1)
    return Column("Int", 0, None, is_name=True)


class Encoding:
    def __init__(self, theory: Theory, clock: tuple[str, ...]) -> None:
        self.theory = theory
        self.clock = clock
        # With an index, the stamp follows from it and takes no part in the order.
        ordering = 1 if clock[0] == "index" else len(clock)
        place = tuple(Column("Int", 0) for _ in clock)
        self.points = Relation(POINTS, place, 0, ordering, counted=False)
        self.relations = {POINTS: self.points}
        for name, event in theory.events.items():
            data = tuple(map(column, event.fields.values()))
            self.relations[name] = Relation(
                name, data + place, len(data), ordering, counted=not event.auxiliary
            )
        self.columns = {
            name: {field: i for i, field in enumerate(e.fields)} for name, e in theory.events.items()
        }
        self.strings: dict[str, int] = {}

    def code(self, value: Value, sort: Sort) -> Scalar:
        if not isinstance(value, str):
            return value
        return (
            sort.values.index(value)
            if sort.kind == "enum"
            else self.strings.setdefault(value, len(self.strings))
        )

    def trace(self, tables: Tables, strings: Iterable[int]) -> Trace:
        """`strings` are the codes of the string constants in the problem that was solved."""
        found: dict[tuple[Scalar, ...], list[tuple[str, tuple[Scalar, ...]]]] = {}
        for name, relation in self.relations.items():
            for row in sorted(tables.get(relation, ())):
                events = found.setdefault(row[relation.data :], [])
                if relation is not self.points:
                    events.append((name, row[: relation.data]))
        spelt = list(self.strings)
        names = _Names({code: spelt[code] for code in strings})
        when = self.clock.index("stamp") if "stamp" in self.clock else 0
        points = []
        for place in sorted(found):
            happened = []
            for name, row in found[place]:
                fields = self.theory.events[name].fields
                happened.append(Event(name, tuple(fields), tuple(map(names.value, row, fields.values()))))
            points.append(TimePoint(int(place[when]), tuple(happened)))
        return tuple(points) or (TimePoint(0),)


class _Names:
    """Gives the values of opaque sorts and free strings short names, in order of appearance."""

    def __init__(self, constants: Mapping[int, str]) -> None:
        self._constants = constants
        self._names: dict[tuple[Sort, Scalar], str] = {}
        self._used = set(constants.values())

    def value(self, code: Scalar, sort: Sort) -> Value:
        if sort.kind in ("bool", "int"):
            return code
        if sort.kind == "real":
            return Fraction(code)
        if sort.kind == "enum":
            return sort.values[int(code)]
        if sort.kind == "string" and code in self._constants:
            return self._constants[int(code)]
        if (sort, code) not in self._names:
            letter = sort.name[0].lower() if sort.name else "text"
            name = next(
                name for n in range(1, len(self._used) + 2) if (name := f"{letter}{n}") not in self._used
            )
            self._names[sort, code] = name
            self._used.add(name)
        return self._names[sort, code]
