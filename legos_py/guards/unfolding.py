"""What a past-time formula says at a new event of a known rule, in terms of that event and of `prev`.

The result is a formula and not a truth value: it is the guard that users read, and an automaton's move.
"""

from __future__ import annotations

from collections.abc import Callable

from legos_py.logic.folding import all_of, any_of, both, either, map_folded, negation, operation, previously
from legos_py.logic.sorts import Sort
from legos_py.logic.syntax import (
    ANY_TIME,
    CONNECTIVES,
    FALSE,
    TRUE,
    Atom,
    Expr,
    Interval,
    Op,
    Quantifier,
    Temporal,
    Var,
)
from legos_py.logic.theory import EventType


def _is_any(expr: Expr, event: EventType) -> bool:
    """Whether `expr` is `E(_, _)`."""
    names = []
    while isinstance(expr, Quantifier) and expr.op == "exists" and isinstance(expr.domain, Sort):
        names.append(Var(expr.name, expr.domain))
        expr = expr.body
    return expr == Atom(event.name, tuple(names)) and [name.sort for name in names] == [
        *event.fields.values()
    ]


def simplify(expr: Expr, leaf: Callable[[Expr], Expr]) -> Expr:
    """Apply `leaf` to what the connectives join, and fold constants."""
    if not (isinstance(expr, Op) and expr.op in CONNECTIVES):
        return leaf(expr)
    args = [simplify(arg, leaf) for arg in expr.args]
    if expr.op == "->":
        return any_of([negation(args[0]), args[1]])
    if expr.op in ("and", "or"):
        return (all_of if expr.op == "and" else any_of)(args)
    return operation(expr.op, *args)


def unfold(formula: Expr, rule: EventType) -> Expr:
    """Stamps count steps here, so an interval is one shorter when seen from the event before."""

    def leaf(expr: Expr) -> Expr:
        match expr:
            case Atom(event) if event != rule.name:
                return FALSE
            case Atom() | Quantifier() if _is_any(expr, rule):
                return TRUE
            case Quantifier(domain=Sort()) | Op():
                return map_folded(expr, lambda part: simplify(part, leaf))
            case Temporal("prev", (body,), interval):
                return previously(body) if interval.holds(1) else FALSE
            case Temporal("historically", (body,), interval):
                return negation(leaf(Temporal("once", (negation(body),), interval)))
            case Temporal("once" | "since" as op, args, (low, high) as interval):
                shorter = Interval(max(low - 1, 0), high and high - 1) if interval != ANY_TIME else interval
                before = (
                    FALSE
                    if high is not None and high < max(low, 1)
                    else previously(Temporal(op, args, shorter))
                )
                now = simplify(args[-1], leaf) if interval.holds(0) else FALSE
                return either(now, both(*(simplify(arg, leaf) for arg in args[:-1]), before))
        return expr

    return simplify(formula, leaf)
