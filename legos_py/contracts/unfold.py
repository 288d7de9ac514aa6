"""Puts known effects into a formula, which leaves a condition on the inputs or on the rest of the run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.folding import all_of, any_of, choice, implication, operation, quantified
from legos_py.logic.syntax import (
    FALSE,
    POSITION,
    TRUE,
    Aggregate,
    Expr,
    Field,
    Op,
    Quantifier,
    constant,
)


class Fact(NamedTuple):
    effect: str
    values: Mapping[str, Expr]  # the fields and the time
    condition: Expr = TRUE


def unfold(formula: Expr, facts: Sequence[Fact], *, is_whole_run: bool) -> Expr:
    """The formula on a run that starts with `facts`. What is still quantified comes after them all."""
    later = len(facts)

    def visit(expr: Expr, known: Mapping[str, int]) -> Expr:
        match expr:
            case Op(op, (Field(one, name), Field(other))) if name == POSITION:
                if one not in known and other not in known:
                    return expr
                places = known.get(one, later), known.get(other, later)
                return constant(OPERATIONS["=" if op == "same" else op](*places))
            case Op("and" | "or" as op, args):
                return (all_of if op == "and" else any_of)(visit(arg, known) for arg in args)
            case Op():
                return operation(expr.op, *[visit(arg, known) for arg in expr.args])
            case Field() if expr.owner in known:
                return facts[known[expr.owner]].values[expr.name]
            case Quantifier() | Aggregate():
                return binder(expr, known)
        return expr

    def binder(expr: Quantifier | Aggregate, known: Mapping[str, int]) -> Expr:
        cases = [
            (f.condition, {**known, expr.name: i}) for i, f in enumerate(facts) if f.effect == expr.domain
        ]
        if isinstance(expr, Aggregate):
            parts = [
                choice(all_of([happens, visit(expr.body, inner)]), visit(expr.term, inner), constant(0))
                for happens, inner in cases
            ]
            if not is_whole_run and (body := visit(expr.body, known)) != FALSE:
                parts.append(Aggregate("sum", expr.name, expr.domain, visit(expr.term, known), body))
            return operation("+", *parts)
        rest = (
            []
            if is_whole_run
            else [quantified(expr.op, expr.name, str(expr.domain), visit(expr.body, known))]
        )
        if expr.op == "forall":
            return all_of(
                [*(implication(happens, visit(expr.body, inner)) for happens, inner in cases), *rest]
            )
        return any_of([*(all_of([happens, visit(expr.body, inner)]) for happens, inner in cases), *rest])

    return visit(formula, {})
