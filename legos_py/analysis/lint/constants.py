"""Parts of a formula that have one truth value in every trace, whatever the requirements say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from legos_py.analysis.lint.samples import Samples
from legos_py.logic.sorts import BOOL, Sort
from legos_py.logic.syntax import (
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
    sort_of,
    walk,
)

_Scope = dict[str, Sort | str | None]


class Constant(NamedTuple):
    part: Expr
    truth: bool | None  # None if it is undecided


def constant_parts(
    formula: Expr, samples: Samples, is_possible: Callable[[Expr], bool | None]
) -> Iterator[Constant]:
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
        verdict = _judge(expr, scope, samples, is_possible)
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


def _judge(
    expr: Expr, scope: _Scope, samples: Samples, is_possible: Callable[[Expr], bool | None]
) -> Constant | None:
    names = free_names(expr)
    free = {name: domain for name, domain in scope.items() if name in names and domain is not None}
    seen = samples.truths(expr, free)
    if len(seen) == 2:
        return None
    depends_on_time = any(
        isinstance(part, Atom | Temporal) or (isinstance(part, Op) and part.op == "now")
        for part in walk(expr)
    )
    undecided = False
    for truth in seen or (False, True):
        closed = Op("not", (expr,)) if truth else expr
        closed = Temporal("eventually", (closed,)) if depends_on_time else closed
        for name in reversed(free):
            closed = Quantifier("exists", name, free[name], closed, expr.span)
        possible = is_possible(closed)
        if possible is False:
            return Constant(expr, truth)
        undecided |= possible is None
    return Constant(expr, None) if undecided else None
