"""Builds checked FOL* trees, folding what is constant. No term here is ever undefined."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.syntax import (
    FALSE,
    TRUE,
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    conjunction,
    constant,
    disjunction,
    map_children,
    operands,
    sort_of,
    walk,
)

OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED = {"=": "=", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


def all_of(parts: Iterable[Expr]) -> Expr:
    return conjunction(dict.fromkeys(operands("and", conjunction(parts))))


def any_of(parts: Iterable[Expr]) -> Expr:
    return disjunction(dict.fromkeys(operands("or", disjunction(parts))))


def negated(expr: Expr) -> Expr:
    """The negation, pushed down as far as the quantifiers."""
    match expr:
        case Const():
            return constant(not expr.value)
        case Op("not"):
            return expr.args[0]
        case Op("and" | "or"):
            return (disjunction if expr.op == "and" else conjunction)(map(negated, expr.args))
        case Op("->", (given, then)):
            return conjunction([given, negated(then)])
        case Op(op) if op in OPPOSITE:
            return Op(OPPOSITE[op], expr.args)
    return Op("not", (expr,))


def implication(given: Expr, then: Expr) -> Expr:
    if isinstance(given, Const) or isinstance(then, Const):
        return disjunction([negated(given), then])
    return Op("->", (given, then))


def choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    """`if`. On formulas it recovers the `and` and `or` that Python turned into jumps."""
    if condition == TRUE or then == otherwise:
        return then
    if condition == FALSE:
        return otherwise
    if sort_of(then).kind != "bool":
        return Op("if", (condition, then, otherwise))
    if isinstance(otherwise, Const):
        return any_of([negated(condition), then]) if otherwise.value else all_of([condition, then])
    if isinstance(then, Const):
        return any_of([condition, otherwise]) if then.value else all_of([negated(condition), otherwise])
    for op, join in (("and", all_of), ("or", any_of)):
        left, right = operands(op, then), operands(op, otherwise)
        if shared := set(left) & set(right):
            rest = [join(part for part in side if part not in shared) for side in (left, right)]
            return join([choice(condition, *rest), *(part for part in left if part in shared)])
    return any_of([all_of([condition, then]), all_of([negated(condition), otherwise])])


def operation(op: str, *args: Expr) -> Expr:
    match op:
        case "and" | "or":
            return (all_of if op == "and" else any_of)(args)
        case "not":
            return negated(*args)
        case "->":
            return implication(*args)
        case "if":
            return choice(*args)
        case "+":
            args = tuple(part for arg in args for part in operands("+", arg))
    known = [arg.value for arg in args if isinstance(arg, Const)]
    if len(known) == len(args):
        return constant(OPERATIONS[op](*known))
    if op == "+":
        total = OPERATIONS[op](*known)
        args = (*[arg for arg in args if not isinstance(arg, Const)], *([constant(total)] if total else []))
        return args[0] if len(args) == 1 else Op(op, args)
    if op in MIRRORED and isinstance(args[0], Const):
        return Op(MIRRORED[op], args[::-1])
    return Op(op, args)


def quantified(op: str, name: str, effect: str, body: Expr) -> Expr:
    if isinstance(body, Const) and body.value is (op == "forall"):
        return body
    if body == FALSE:
        return Op("not", (Quantifier("exists", name, effect, TRUE),))
    return Quantifier(op, name, effect, body)


def as_existential(expr: Expr) -> Quantifier | None:
    match expr:
        case Quantifier("exists"):
            return expr
        case Op("not", (Quantifier("forall", name, effect, body),)):
            return Quantifier("exists", name, effect, negated(body))
    return None


def name_at(depth: int) -> str:
    return f"e{depth}"


def renamed(expr: Expr, names: Mapping[str, str], depth: int, fresh: Callable[[int], str] = name_at) -> Expr:
    """Free objects get their `names`, and each binder is named for its depth."""
    if isinstance(expr, Field):
        return Field(names.get(expr.owner, expr.owner), expr.name, expr.sort)
    if isinstance(expr, Quantifier | Aggregate):
        names = {**names, expr.name: fresh(depth)}
        expr, depth = replace(expr, name=names[expr.name]), depth + 1
    return map_children(expr, lambda child: renamed(child, names, depth, fresh))


def renamed_apart(expr: Expr) -> Expr:
    numbers = count(1)
    return renamed(expr, {}, 0, lambda _: f"x{next(numbers)}")


def reads(expr: Expr, field: str) -> bool:
    return any(isinstance(part, Field) and part.name == field for part in walk(expr))


def binders(expr: Expr) -> list[Quantifier | Aggregate]:
    return [part for part in walk(expr) if isinstance(part, Quantifier | Aggregate)]
