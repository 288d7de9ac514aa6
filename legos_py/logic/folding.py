"""Builders of checked trees that work out at once whatever is constant.

Each gives a tree that means what the plain one would, also where a term is undefined: the `min` or
`max` of nothing, or a division by zero. A comparison with such a term is false, even with `!=`, so
`not a < b` is `a >= b` only if both sides are always defined. `negation` never turns a comparison
round, and `opposite` does so only then. Neither spans nor the floats of `extended` are provided for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.sorts import Sort
from legos_py.logic.syntax import (
    FALSE,
    TRUE,
    Aggregate,
    Const,
    Expr,
    Op,
    Quantifier,
    Temporal,
    Var,
    children,
    conjunction,
    constant,
    disjunction,
    map_children,
    operands,
    sort_of,
)

OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED = {"=": "=", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_DIVISIONS = ("/", "div", "mod")


def both(*parts: Expr) -> Expr:
    return conjunction(parts)


def either(*parts: Expr) -> Expr:
    return disjunction(parts)


def all_of(parts: Iterable[Expr]) -> Expr:
    """A conjunction without repeats, at the price of hashing each part."""
    return conjunction(dict.fromkeys(operands("and", conjunction(parts))))


def any_of(parts: Iterable[Expr]) -> Expr:
    return disjunction(dict.fromkeys(operands("or", disjunction(parts))))


def negation(formula: Expr) -> Expr:
    if isinstance(formula, Const):
        return FALSE if formula.value else TRUE
    return formula.args[0] if isinstance(formula, Op) and formula.op == "not" else Op("not", (formula,))


def opposite(formula: Expr) -> Expr:
    """The negation, pushed through `and`, `or` and `->`, and into comparisons of defined terms."""
    match formula:
        case Op("and" | "or" as op, args):
            return (disjunction if op == "and" else conjunction)(map(opposite, args))
        case Op("->", (given, then)):
            return both(given, opposite(then))
        case Op(op, args) if op in OPPOSITE and all(map(_is_defined, args)):
            return Op(OPPOSITE[op], args)
    return negation(formula)


def _is_defined(term: Expr) -> bool:
    match term:
        case Aggregate("min" | "max"):
            return False
        case Op(op, (_, divisor)) if op in _DIVISIONS and not (isinstance(divisor, Const) and divisor.value):
            return False
    return all(map(_is_defined, children(term)))


def implication(given: Expr, then: Expr) -> Expr:
    if isinstance(given, Const) or isinstance(then, Const):
        return either(negation(given), then)
    return Op("->", (given, then))


def choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    """`if`. Between formulas, it is written with connectives."""
    if condition == TRUE or then == otherwise:
        return then
    if condition == FALSE:
        return otherwise
    if sort_of(then).kind != "bool":
        return Op("if", (condition, then, otherwise))
    if isinstance(then, Const):
        return either(condition, otherwise) if then.value else both(opposite(condition), otherwise)
    if otherwise == TRUE:
        return either(opposite(condition), then)
    return either(both(condition, then), both(opposite(condition), otherwise))


def operation(op: str, *args: Expr) -> Expr:
    """Any `Op`. The constants of a sum are added up into its last operand."""
    match op, args:
        case "and", _:
            return conjunction(args)
        case "or", _:
            return disjunction(args)
        case "not", _:
            return negation(*args)
        case "->", _:
            return implication(*args)
        case "<->", (Const(value), other) | (other, Const(value)):
            return other if value else negation(other)
        case "if", _:
            return choice(*args)
        case "+", _:
            return _sum([part for arg in args for part in operands("+", arg)])
    values = [arg.value for arg in args if isinstance(arg, Const)]
    if len(values) == len(args) and op in OPERATIONS and (op not in _DIVISIONS or values[1]):
        return constant(OPERATIONS[op](*values))
    return Op(op, args)


def _sum(terms: Sequence[Expr]) -> Expr:
    rest: list[Expr] = [term for term in terms if not isinstance(term, Const)]
    total = OPERATIONS["+"](*[term.value for term in terms if isinstance(term, Const)])
    if total or not rest:
        rest.append(constant(total))
    return rest[0] if len(rest) == 1 else Op("+", tuple(rest))


def within(term: Expr, low: Expr | None, high: Expr | None) -> Expr:
    """Both limits are included, and None is no limit."""
    if low is not None and low == high:
        return operation("=", term, low)
    limits = [(low, term), (term, high)]
    return conjunction(operation("<=", a, b) for a, b in limits if a is not None and b is not None)


def quantified(op: str, name: str, domain: Sort | str | None, body: Expr) -> Expr:
    """Every sort has a value, but an event may have no object."""
    if isinstance(body, Const) and (isinstance(domain, Sort) or body.value is (op == "forall")):
        return body
    return Quantifier(op, name, domain, body)


def quantify(op: str, variables: Sequence[Var], body: Expr) -> Expr:
    """`forall` or `exists` over each variable, the first outermost."""
    for variable in reversed(variables):
        body = quantified(op, variable.name, variable.sort, body)
    return body


def always(formula: Expr) -> Expr:
    return formula if isinstance(formula, Const) else Temporal("always", (formula,))


def eventually(formula: Expr) -> Expr:
    return formula if isinstance(formula, Const) else Temporal("eventually", (formula,))


def previously(formula: Expr) -> Expr:
    return FALSE if formula == FALSE else Temporal("prev", (formula,))


def map_folded(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """`map_children`, and then an operator or a quantifier folds."""
    if isinstance(expr, Op):
        return operation(expr.op, *[change(arg) for arg in expr.args])
    if isinstance(expr, Quantifier):
        return quantified(expr.op, expr.name, expr.domain, change(expr.body))
    return map_children(expr, change)


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """With values for free variables. No binder in `expr` may have a name that is used in `values`."""
    if isinstance(expr, Var):
        return values.get(expr.name, expr)
    return map_folded(expr, lambda part: substitute(part, values))
