"""What a formula is about, whatever its variables are called."""

from __future__ import annotations

from dataclasses import replace

from legos_py.logic.syntax import (
    POINTS,
    POSITION,
    STAMP,
    Aggregate,
    At,
    Atom,
    Expr,
    Field,
    Quantifier,
    Var,
    map_children,
    walk,
)


def events_in(formula: Expr) -> list[str]:
    """The events that a closed formula can see, in the order of their first mention."""
    found: dict[str, None] = {}
    for part in walk(formula):
        if isinstance(part, Atom):
            found[part.event] = None
        elif isinstance(part, Quantifier | Aggregate) and isinstance(part.domain, str):
            found[part.domain] = None
    return [name for name in found if name != POINTS]


def shape(formula: Expr, *, any_fields: bool = False) -> str:
    """A text that two closed formulas share if they differ only in the names of their variables.

    With `any_fields` their fields may differ too, which keeps only whether each is satisfiable on its own.
    """
    names: dict[str, str] = {}
    fields: dict[str, str] = {}
    any_fields = any_fields and not any(isinstance(part, Atom) for part in walk(formula))

    def renamed(expr: Expr) -> Expr:
        if isinstance(expr, Quantifier | Aggregate):
            expr = replace(expr, name=names.setdefault(expr.name, f"%{len(names)}"))
        elif isinstance(expr, Var):
            expr = replace(expr, name=names[expr.name])
        elif isinstance(expr, Field | At):
            expr = replace(expr, owner=names[expr.owner])
        if any_fields and isinstance(expr, Field) and expr.name not in (STAMP, POSITION):
            expr = replace(expr, name=fields.setdefault(expr.name, f"%{len(fields)}"))
        return map_children(expr, renamed)

    return repr(renamed(formula))
