"""The trigger E of a formula that says "whenever E, then f"."""

from __future__ import annotations

from typing import NamedTuple

from legos_py.logic.printer import as_written
from legos_py.logic.syntax import POINTS, TRUE, Const, Expr, Op, Quantifier, Temporal, disjunction


class Trigger(NamedTuple):
    formula: Expr  # closed: that E happens
    text: str


def find_trigger(formula: Expr) -> Trigger | None:
    """A conjunction has a trigger if each of its parts has one: that any of them happens."""
    match formula:
        case Op("and"):
            parts = [trigger for arg in formula.args if (trigger := find_trigger(arg))]
            if len(parts) == len(formula.args):
                return Trigger(
                    disjunction(p.formula for p in parts), " or ".join(dict.fromkeys(p.text for p in parts))
                )
        case Quantifier("forall", _, str(event), body) | Op(
            "not", (Quantifier("exists", _, str(event), body),)
        ):
            if event != POINTS and not isinstance(body, Const):
                return Trigger(Quantifier("exists", "e", event, TRUE), event)
        case _:
            return _premise(formula, False)
    return None


def find_condition(formula: Expr) -> Trigger | None:
    """Like `find_trigger`, but for `forall e in E. g -> f` it is g and not just the event."""
    return _premise(formula, isinstance(formula, Quantifier)) or find_trigger(formula)


def _premise(expr: Expr, is_recurring: bool) -> Trigger | None:
    match expr:
        case Temporal("always" | "initially") if inner := _premise(
            expr.args[0], is_recurring or expr.op == "always"
        ):
            dual = "eventually" if expr.op == "always" else expr.op
            return inner._replace(formula=Temporal(dual, (inner.formula,), expr.interval))
        case Quantifier("forall") if inner := _premise(expr.body, is_recurring):
            return inner._replace(formula=Quantifier("exists", expr.name, expr.domain, inner.formula))
        case Op("->", (premise, _)) if is_recurring:
            return Trigger(premise, as_written(premise))
    return None
