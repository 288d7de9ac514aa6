"""Formulas built from Python values. They are checked, like text, when a specification is built."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn

from legos_py.logic.sorts import Sort
from legos_py.logic.source import InputError
from legos_py.logic.syntax import (
    ANY_TIME,
    FALSE,
    NOW,
    POSITION,
    TRUE,
    Aggregate,
    At,
    Atom,
    Expr,
    Field,
    Interval,
    Op,
    Quantifier,
    Temporal,
    Var,
    constant,
    operands,
)

Duration = int | timedelta
Within = tuple[Duration, Duration | None] | None


def _binary(op: str, *, swapped: bool = False) -> Callable[[Term, Any], Term]:
    def method(self: Term, other: Any) -> Term:
        args = (tree(other), self._tree) if swapped else (self._tree, tree(other))
        if op in ("and", "or", "+"):
            return Term(Op(op, (*operands(op, args[0]), *operands(op, args[1]))))
        return Term(Op(op, args))

    return method


class Term:
    """A term or formula. `& | ~ >>` are and, or, not and implies; comparisons and arithmetic are as usual."""

    def __init__(self, expr: Expr) -> None:
        self._tree = expr

    __and__, __rand__ = _binary("and"), _binary("and", swapped=True)
    __or__, __ror__ = _binary("or"), _binary("or", swapped=True)
    __rshift__, __rrshift__ = _binary("->"), _binary("->", swapped=True)
    __add__, __radd__ = _binary("+"), _binary("+", swapped=True)
    __sub__, __rsub__ = _binary("-"), _binary("-", swapped=True)
    __mul__, __rmul__ = _binary("*"), _binary("*", swapped=True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", swapped=True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", swapped=True)
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __eq__, __ne__ = _binary("="), _binary("!=")  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __invert__(self) -> Term:
        return Term(Op("not", (self._tree,)))

    def __neg__(self) -> Term:
        return Term(Op("neg", (self._tree,)))

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a formula has no truth value in Python; write &, | and ~, with each comparison in parentheses"
        )


class Variable(Term):
    """A variable over values, or over the objects of an event; an object's fields are its attributes."""

    def __init__(self, name: str, domain: Sort | str | None) -> None:
        super().__init__(Var(name))
        self._name = name
        self._domain = domain

    def __getattr__(self, field: str) -> Term:
        if field.startswith("_"):
            raise AttributeError(field)
        return Term(Field(self._name, field))


class EventSymbol:
    """Call it for an atom. `...` is the wildcard `_`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *args: Any) -> Term:
        return Term(Atom(self.name, tuple(Var("_") if arg is ... else tree(arg) for arg in args)))


class SortSymbol:
    """A declared sort. An enumeration's values are its attributes."""

    def __init__(self, sort: Sort) -> None:
        self._sort = sort

    def __getattr__(self, value: str) -> Term:
        if value.startswith("_") or value not in self._sort.values:
            raise AttributeError(f"the sort {self._sort} has no value '{value}'")
        return Term(Var(value))


SortLike = Sort | SortSymbol | type[int] | type[bool] | type[str] | type[Fraction] | range


def as_sort(sort: SortLike) -> Sort:
    if isinstance(sort, Sort):
        return sort
    if isinstance(sort, SortSymbol):
        return sort._sort
    if isinstance(sort, range) and sort.step == 1 and sort:
        return Sort("int", low=sort.start, high=sort.stop - 1)
    if sort in (int, bool, str, Fraction):
        return constant(sort()).sort
    raise InputError.at(
        None, f"{sort!r} is not a sort; use int, bool, str, Fraction, a range or a declared sort"
    )


def tree(value: Any) -> Expr:
    if isinstance(value, Term):
        return value._tree
    if isinstance(value, timedelta):
        return constant(_seconds(value))
    if isinstance(value, float | Decimal) and Decimal(value).is_finite():
        return constant(Fraction(str(value)))
    if type(value) in (bool, int, str, Fraction):
        return constant(value)
    raise InputError.at(None, f"{value!r} cannot be part of a formula")


def _seconds(duration: Duration) -> int:
    if isinstance(duration, timedelta) and not duration.microseconds:
        return duration // timedelta(seconds=1)
    if type(duration) is not int:
        raise InputError.at(None, f"{duration!r} is not a whole number of time units")
    return duration


def var(name: str, domain: SortLike | EventSymbol | None = None) -> Variable:
    """A variable over a sort (inferred if left out), or over the objects of an event."""
    if not name.isidentifier():
        raise InputError.at(None, f"{name!r} cannot name a variable")
    return Variable(
        name, domain.name if isinstance(domain, EventSymbol) else None if domain is None else as_sort(domain)
    )


def _quantify(op: str, variables: Variable | Sequence[Variable], body: Any) -> Term:
    expr = tree(body)
    for variable in reversed([variables] if isinstance(variables, Variable) else variables):
        expr = Quantifier(op, variable._name, variable._domain, expr)
    return Term(expr)


def forall(variables: Variable | Sequence[Variable], body: Any) -> Term:
    return _quantify("forall", variables, body)


def exists(variables: Variable | Sequence[Variable], body: Any = True) -> Term:
    return _quantify("exists", variables, body)


def _temporal(op: str, within: Within, *args: Any) -> Term:
    interval = (
        ANY_TIME
        if within is None
        else Interval(_seconds(within[0]), None if within[1] is None else _seconds(within[1]))
    )
    if interval.low < 0 or (interval.high is not None and interval.high < interval.low):
        raise InputError.at(None, f"{within!r} is not an interval of time")
    return Term(Temporal(op, tuple(map(tree, args)), interval))


def _unary(op: str) -> Callable[..., Term]:
    def operator(formula: Any, within: Within = None) -> Term:
        """`within` is `(low, high)`, both included; `high` may be None."""
        return _temporal(op, within, formula)

    operator.__name__ = op
    return operator


always, eventually, next_ = _unary("always"), _unary("eventually"), _unary("next")
historically, once, prev = _unary("historically"), _unary("once"), _unary("prev")
now = Term(NOW)


def since(invariant: Any, start: Any, within: Within = None) -> Term:
    return _temporal("since", within, invariant, start)


def until(invariant: Any, end: Any, within: Within = None) -> Term:
    return _temporal("until", within, invariant, end)


def initially(formula: Any) -> Term:
    return _temporal("initially", None, formula)


def at(subject: Variable, formula: Any) -> Term:
    return Term(At(subject._name, tree(formula)))


def position(subject: Variable) -> Term:
    """`@e`: the number of time points before the object's."""
    return Term(Field(subject._name, POSITION))


def iff(left: Any, right: Any) -> Term:
    return Term(Op("<->", (tree(left), tree(right))))


def if_(condition: Any, then: Any, otherwise: Any) -> Term:
    return Term(Op("if", (tree(condition), tree(then), tree(otherwise))))


def all_of(*formulas: Any) -> Term:
    return Term(Op("and", (TRUE, TRUE, *map(tree, formulas))))


def any_of(*formulas: Any) -> Term:
    return Term(Op("or", (FALSE, FALSE, *map(tree, formulas))))


def _aggregate(op: str, term: Any, over: Variable, where: Any) -> Term:
    if not isinstance(over._domain, str):
        raise InputError.at(
            None, f"an aggregate ranges over objects; make '{over._name}' with var(name, Event)"
        )
    return Term(Aggregate(op, over._name, over._domain, tree(term), tree(where)))


def count(over: Variable, where: Any = True) -> Term:
    return _aggregate("sum", 1, over, where)


def sum_(term: Any, over: Variable, where: Any = True) -> Term:
    return _aggregate("sum", term, over, where)


def min_(term: Any, over: Variable, where: Any = True) -> Term:
    return _aggregate("min", term, over, where)


def max_(term: Any, over: Variable, where: Any = True) -> Term:
    return _aggregate("max", term, over, where)
