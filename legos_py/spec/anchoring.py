"""Finds formulas that are read at the first time point although their author cannot have meant that."""

from collections.abc import Iterator

from legos_py.logic.source import Diagnostic
from legos_py.logic.syntax import PAST, Aggregate, At, Atom, Expr, Op, Quantifier, Temporal, children

_ADVICE = "would be read at the first time point only; put 'always', 'eventually' or 'initially' before it"


def check_anchoring(expr: Expr, owner: str | None = None) -> Iterator[Diagnostic]:
    """`owner` is the nearest enclosing object variable."""
    match expr:
        case At() | Temporal(op="initially"):
            pass
        case Temporal() | Atom() | Op(op="now") if owner is not None:
            message = f"this does not count from '{owner}'; write 'at {owner}.' or 'initially' before it"
            yield Diagnostic(message, expr.span)
        case Temporal():
            if expr.op in PAST:
                yield Diagnostic(f"'{expr.op}' {_ADVICE}", expr.span)
        case Atom():
            yield Diagnostic(f"'{expr.event}' {_ADVICE}", expr.span)
        case Op(op="now"):
            yield Diagnostic(f"'now' {_ADVICE}", expr.span)
        case _:
            if isinstance(expr, Quantifier | Aggregate) and isinstance(expr.domain, str):
                owner = expr.name
            for child in children(expr):
                yield from check_anchoring(child, owner)
