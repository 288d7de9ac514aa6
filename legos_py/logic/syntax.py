"""Terms and formulas of MFOTL and FOL*, as one family of immutable trees.

A formula is a term of sort `bool`. FOL* is the fragment without `Atom`, `Temporal` and `At`.
Spans take no part in equality.

CHECKED TREES. The passes below `spec` rely on this: names are resolved, every `Var`, `Field`, `Const`
and `Quantifier` has its sort, and no binder hides another of the same name.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from legos_py.logic.sorts import BOOL, INT, NAT, REAL, STRING, Sort, Value
from legos_py.logic.source import Span

POINTS = "time"  # stands for an event in `forall p in time`: the time points themselves
STAMP = "time"  # the field `e.time`
POSITION = "@"  # the field `@e`: how many time points come before e's

COMPARISONS = frozenset({"=", "!=", "<", "<=", ">", ">="})
CONNECTIVES = frozenset({"not", "and", "or", "->", "<->"})
PAST = frozenset({"prev", "once", "historically", "since"})
FUTURE = frozenset({"next", "eventually", "always", "until"})


class Interval(NamedTuple):
    """The distances from `low` to `high`, both included. It is empty if `high < low`."""

    low: int = 0
    high: int | None = None

    def holds(self, distance: int) -> bool:
        return self.low <= distance and (self.high is None or distance <= self.high)


ANY_TIME = Interval()


@dataclass(frozen=True, slots=True)
class Const:
    value: Value
    sort: Sort
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Var:
    """A variable over values."""

    name: str
    sort: Sort | None = None
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Field:
    """A field, the `STAMP` or the `POSITION` of the object named `owner`."""

    owner: str
    name: str
    sort: Sort | None = None
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Op:
    """A connective, a comparison or arithmetic.

    `and`, `or`, `+` and `*` take any number of operands. `neg` is unary minus, `div` is `/` on
    integers, `if` has a condition and two branches, and `now` has no operands. `same` says that two
    objects, given as the `POSITION` field of each, are one occurrence of one event.
    """

    op: str
    args: tuple[Expr, ...]
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Atom:
    """The event is in the current time point."""

    event: str
    args: tuple[Expr, ...]
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Temporal:
    """One of `PAST` or `FUTURE`, or `initially`."""

    op: str
    args: tuple[Expr, ...]
    interval: Interval = ANY_TIME
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class At:
    owner: str
    body: Expr
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Quantifier:
    """`forall` or `exists`, over all values of a sort or over the objects of the event so named."""

    op: str
    name: str
    domain: Sort | str | None
    body: Expr
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Aggregate:
    """`sum`, `min` or `max` of `term` over the objects that meet `body`. A count is a sum of ones."""

    op: str
    name: str
    domain: str
    term: Expr
    body: Expr
    span: Span | None = field(default=None, compare=False, repr=False)


Expr = Const | Var | Field | Op | Atom | Temporal | At | Quantifier | Aggregate

TRUE = Const(True, BOOL)
FALSE = Const(False, BOOL)
NOW = Op("now", ())


def constant(value: Value, span: Span | None = None) -> Const:
    return Const(value, {bool: BOOL, int: INT, Fraction: REAL, str: STRING}[type(value)], span)


def stamp(owner: str) -> Field:
    return Field(owner, STAMP, NAT)


def position(owner: str) -> Field:
    return Field(owner, POSITION, NAT)


def children(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, Op | Atom | Temporal):
        return expr.args
    if isinstance(expr, Quantifier | At):
        return (expr.body,)
    return (expr.term, expr.body) if isinstance(expr, Aggregate) else ()


def map_children(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    match expr:
        case Op():
            return Op(expr.op, tuple([change(arg) for arg in expr.args]), expr.span)
        case Quantifier():
            return Quantifier(expr.op, expr.name, expr.domain, change(expr.body), expr.span)
        case Atom():
            return Atom(expr.event, tuple([change(arg) for arg in expr.args]), expr.span)
        case Temporal():
            return Temporal(expr.op, tuple([change(arg) for arg in expr.args]), expr.interval, expr.span)
        case At():
            return At(expr.owner, change(expr.body), expr.span)
        case Aggregate():
            return Aggregate(expr.op, expr.name, expr.domain, change(expr.term), change(expr.body), expr.span)
    return expr


def walk(expr: Expr) -> Iterator[Expr]:
    """Every subtree, parents first and left to right."""
    stack = [expr]
    while stack:
        expr = stack.pop()
        yield expr
        stack.extend(reversed(children(expr)))


def free_names(expr: Expr) -> set[str]:
    """The free variables of a checked tree, over values and over objects."""
    used: set[str] = set()
    bound: set[str] = set()
    for part in walk(expr):
        if isinstance(part, Var):
            used.add(part.name)
        elif isinstance(part, Field | At):
            used.add(part.owner)
        elif isinstance(part, Quantifier | Aggregate):
            bound.add(part.name)
    return used - bound


def sort_of(expr: Expr) -> Sort:
    """The sort of a checked term."""
    match expr:
        case Const() | Var() | Field():
            assert expr.sort is not None
            return expr.sort
        case Aggregate():
            return REAL if sort_of(expr.term).kind == "real" else INT
        case Op(op=op) if op not in CONNECTIVES and op not in COMPARISONS and op != "same":
            sorts = [sort_of(arg) for arg in (expr.args[1:] if op == "if" else expr.args)]
            if op == "if" and not sorts[0].is_number:
                return sorts[0]
            return REAL if op == "/" or any(sort.kind == "real" for sort in sorts) else INT
    return BOOL


def conjunction(parts: Iterable[Expr]) -> Expr:
    return _junction("and", parts)


def disjunction(parts: Iterable[Expr]) -> Expr:
    return _junction("or", parts)


def operands(op: str, expr: Expr) -> tuple[Expr, ...]:
    """`expr` read as an `and` or an `or` of one or more parts."""
    return expr.args if isinstance(expr, Op) and expr.op == op else (expr,)


def _junction(op: str, parts: Iterable[Expr]) -> Expr:
    neutral = op == "and"
    kept: list[Expr] = []
    for part in parts:
        if not isinstance(part, Const):
            kept.extend(operands(op, part))
        elif part.value is not neutral:
            return part
    if len(kept) == 1:
        return kept[0]
    return Op(op, tuple(kept)) if kept else Const(neutral, BOOL)
