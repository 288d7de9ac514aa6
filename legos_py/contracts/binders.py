"""Finding and renaming the quantifiers and sums of a contract."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count

from legos_py.logic.folding import opposite
from legos_py.logic.syntax import (
    Aggregate,
    Expr,
    Field,
    Op,
    Quantifier,
    free_names,
    map_children,
    operands,
    walk,
)

Binder = Quantifier | Aggregate


def as_existential(expr: Expr) -> Quantifier | None:
    match expr:
        case Quantifier("exists"):
            return expr
        case Op("not", (Quantifier("forall", name, effect, body),)):
            return Quantifier("exists", name, effect, opposite(body))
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


def binders(expr: Expr) -> list[Binder]:
    return [part for part in walk(expr) if isinstance(part, Quantifier | Aggregate)]


def keys_of(binder: Binder) -> dict[Expr, Expr]:
    """Terms of the bound effect alone, each with what it must equal for the effect to make a difference."""
    keys = {}
    for part in operands("and", opposite(binder.body) if binder.op == "forall" else binder.body):
        if isinstance(part, Op) and part.op == "=":
            for key, wanted in (part.args, part.args[::-1]):
                if free_names(key) == {binder.name} and binder.name not in free_names(wanted):
                    keys[key] = wanted
    return keys
