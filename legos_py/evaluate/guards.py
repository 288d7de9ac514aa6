"""Finds the columns of events that a variable's value must come from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from legos_py.logic.syntax import (
    POINTS,
    POSITION,
    STAMP,
    At,
    Atom,
    Expr,
    Field,
    Op,
    Quantifier,
    Temporal,
    Var,
)


class Guard(NamedTuple):
    event: str
    field: int | str
    here: bool  # the event is in the current time point, and not just somewhere


def guards(
    name: str, expr: Expr, truth: bool, objects: Mapping[str, str], here: bool = True
) -> list[Guard] | None:
    """If `expr` has `truth`, the variable has a value from one of these. None if it need not."""
    match expr:
        case Atom() if truth:
            places = [
                index for index, arg in enumerate(expr.args) if isinstance(arg, Var) and arg.name == name
            ]
            return [Guard(expr.event, places[0], here)] if places else None
        case Op("=", (Var(variable), Field(owner, field)) | (Field(owner, field), Var(variable))) if truth:
            is_data = variable == name and field not in (STAMP, POSITION) and objects[owner] != POINTS
            return [Guard(objects[owner], field, False)] if is_data else None
        case Op("not"):
            return guards(name, expr.args[0], not truth, objects, here)
        case Op("and" | "or" | "->"):
            truths = [not truth, truth] if expr.op == "->" else [truth] * len(expr.args)
            found = [guards(name, arg, t, objects, here) for arg, t in zip(expr.args, truths, strict=True)]
            usable = [part for part in found if part is not None]
            if (expr.op == "and") == truth:
                return min(usable, key=lambda part: not all(guard.here for guard in part), default=None)
            return [guard for part in usable for guard in part] if len(usable) == len(found) else None
        case Quantifier() if (expr.op == "exists") == truth:
            inner = {**objects, expr.name: expr.domain} if isinstance(expr.domain, str) else objects
            return guards(name, expr.body, truth, inner, here)
        case At():
            return guards(name, expr.body, truth, objects, False)
        case Temporal() if expr.op == "initially" or (expr.op in ("always", "historically")) != truth:
            return guards(name, expr.args[-1], truth, objects, False)
    return None
