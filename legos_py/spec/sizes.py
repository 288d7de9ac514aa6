"""How large formulas will be with their definitions expanded, worked out without expanding them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from legos_py.logic.limits import MAX_EXPANSION, MAX_NESTING
from legos_py.logic.source import InputError
from legos_py.logic.syntax import Aggregate, Atom, Expr, Quantifier, Var, children
from legos_py.spec.declarations import Definition

TOO_LARGE = f"with its definitions expanded, the specification has more than {MAX_EXPANSION:,} parts"


def check_expansion(formulas: Iterable[Expr], definitions: Mapping[str, Definition]) -> None:
    """Refuses at once what the expander would refuse only after building most of it."""
    macros = {name: definition for name, definition in definitions.items() if not definition.is_const}
    # For each definition: its own parts under None, and how often it copies each parameter.
    known: dict[str, Counter[str | None]] = {}

    def body_size(name: str, depth: int) -> Counter[str | None]:
        if name not in known:
            known[name] = Counter()  # a definition that uses itself is the expander's to report
            size: Counter[str | None] = Counter()
            add(macros[name].body, 1, frozenset(p.name for p in macros[name].parameters), size, depth)
            known[name] = size
        return known[name]

    def add(
        expr: Expr, copies: int, parameters: frozenset[str], size: Counter[str | None], depth: int
    ) -> None:
        size[None] += copies
        if depth > MAX_NESTING:
            return
        name = expr.name if isinstance(expr, Var) else expr.event if isinstance(expr, Atom) else ""
        if isinstance(expr, Var) and name in parameters:
            size[name] += copies
        elif name in macros and not (isinstance(expr, Var) and macros[name].parameters):
            body = body_size(name, depth + 1)
            size[None] += copies * body[None]
            for parameter, arg in zip(macros[name].parameters, children(expr), strict=False):
                add(arg, copies * (1 + body[parameter.name]), parameters, size, depth + 1)
        else:
            inner = parameters - {expr.name} if isinstance(expr, Quantifier | Aggregate) else parameters
            for child in children(expr):
                add(child, copies, inner, size, depth + 1)
        if size[None] > MAX_EXPANSION:
            raise InputError.at(expr.span, TOO_LARGE)

    total: Counter[str | None] = Counter()
    for name in macros:
        body_size(name, 0)
    for formula in formulas if macros else ():
        add(formula, 1, frozenset(), total, 0)
