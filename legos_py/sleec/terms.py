"""Builders of core terms that work out at once whatever is constant."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.syntax import Const, Expr, Op, Var, conjunction, constant, disjunction


def negation(part: Expr) -> Expr:
    if isinstance(part, Const):
        return constant(not part.value)
    return part.args[0] if isinstance(part, Op) and part.op == "not" else Op("not", (part,))


def both(*parts: Expr) -> Expr:
    return conjunction(parts)


def either(*parts: Expr) -> Expr:
    return disjunction(parts)


def implies(premise: Expr, conclusion: Expr) -> Expr:
    return either(negation(premise), conclusion)


def operation(op: str, *args: Expr) -> Expr:
    """A connective, or a comparison or arithmetic with two operands or more."""
    if op in ("and", "or", "not"):
        return both(*args) if op == "and" else either(*args) if op == "or" else negation(*args)
    values = [arg.value for arg in args if isinstance(arg, Const)]
    return constant(reduce(OPERATIONS[op], values)) if len(values) == len(args) else Op(op, args)


def plus(term: Expr, amount: Expr) -> Expr:
    if isinstance(amount, Const) and amount.value == 0:
        return term
    if isinstance(amount, Const) and isinstance(term, Op) and term.op == "+" and len(term.args) == 2:
        return plus(term.args[0], operation("+", term.args[1], amount))
    return operation("+", term, amount)


def within(term: Expr, low: Expr | None, high: Expr | None) -> Expr:
    if low is not None and low == high:
        return operation("=", term, low)
    limits = [(low, term), (term, high)]
    return conjunction(operation("<=", a, b) for a, b in limits if a is not None and b is not None)


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    if isinstance(expr, Op):
        return operation(expr.op, *[substitute(arg, values) for arg in expr.args])
    return values.get(expr.name, expr) if isinstance(expr, Var) else expr


def literal(term: Expr | None) -> int | None:
    """The value of a constant whole number."""
    return term.value if isinstance(term, Const) and isinstance(term.value, int) else None
