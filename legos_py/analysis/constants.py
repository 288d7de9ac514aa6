"""Parts of a formula that have one truth value in every trace, whatever the requirements say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from legos_py.logic.sorts import BOOL, Sort
from legos_py.logic.syntax import (
    POSITION,
    STAMP,
    Aggregate,
    At,
    Atom,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Temporal,
    Var,
    children,
    free_names,
    map_children,
    sort_of,
    walk,
)

_Scope = dict[str, Sort | str | None]


class Constant(NamedTuple):
    part: Expr
    truth: bool | None  # None if it is undecided


def constant_parts(formula: Expr, is_possible: Callable[[Expr], bool | None]) -> Iterator[Constant]:
    """The innermost constant parts. `is_possible` decides a closed formula without requirements.

    Text that a definition puts in several places counts only if it is constant in all of them.
    """
    copies = Counter(part.span for part in walk(formula) if _can_be_a_slip(part))
    uses: dict[object, list[Constant | None]] = {}

    def visit(expr: Expr, scope: _Scope) -> Constant | None:
        """A finding in the part that would only be repeated for what contains it."""
        inner = {**scope, expr.name: expr.domain} if isinstance(expr, Quantifier | Aggregate) else scope
        below = [(child, found) for child in children(expr) if (found := visit(child, inner))]
        is_list = isinstance(expr, Op) and expr.op in ("and", "or") and len(below) < len(expr.args)
        for child, found in below:
            if not (is_list and found == Constant(child, isinstance(expr, Op) and expr.op == "and")):
                return found
        if not _can_be_a_slip(expr):
            return None
        verdict = _judge(expr, scope, is_possible)
        uses.setdefault(expr.span or id(expr), []).append(verdict)
        # Constants may meet in one use of a definition on purpose, and must not hide a slip around it.
        return verdict if expr.span is None or copies[expr.span] == 1 else None

    visit(formula, {})
    for first, *others in uses.values():
        if first is not None and all(other is not None and other.truth == first.truth for other in others):
            yield first


def _can_be_a_slip(expr: Expr) -> bool:
    if isinstance(expr, Const | Var | Field | At) or sort_of(expr) != BOOL:
        return False
    if isinstance(expr, Atom):
        return not all(isinstance(arg, Var) for arg in expr.args)
    return not (isinstance(expr, Op) and expr.op == "not")


def _judge(expr: Expr, scope: _Scope, is_possible: Callable[[Expr], bool | None]) -> Constant | None:
    free = free_names(expr)
    depends_on_time = any(
        isinstance(part, Atom | Temporal) or (isinstance(part, Op) and part.op == "now")
        for part in walk(expr)
    )
    undecided = False
    for truth in (False, True):
        closed = Op("not", (expr,)) if truth else expr
        closed = Temporal("eventually", (closed,)) if depends_on_time else closed
        for name in reversed(scope):
            if name in free:
                closed = Quantifier("exists", name, scope[name], closed, expr.span)
        possible = is_possible(closed)
        if possible is False:
            return Constant(expr, truth)
        undecided |= possible is None
    return Constant(expr, None) if undecided else None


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
