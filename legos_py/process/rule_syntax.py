"""The text of rules to unchecked trees, by the `.legos` parser with a few more forms."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from legos_py.logic.limits import allow_nesting
from legos_py.logic.source import Diagnostic, Source
from legos_py.logic.syntax import Expr, Op, Temporal, Var
from legos_py.spec.declarations import SortName
from legos_py.spec.machine import Token
from legos_py.spec.parser import Parser
from legos_py.spec.reader import Reader
from legos_py.spec.tables import load_tables


class Input(NamedTuple):
    path: Expr
    sort: SortName | Var  # the name of a `Var` is a list of values in braces


class Writes(NamedTuple):
    activity: Expr
    variables: tuple[Expr, ...]


def parse_rules(source: Source, errors: list[Diagnostic]) -> list[Any]:
    """Statements, `Input`s and `Writes`. FEEL in braces is a `Var`, and `a.b` is the `Op` named `.`."""
    allow_nesting()
    return _parser().parse(source, errors)


class _Reader(Reader):
    def _declaration(self, tree: Any) -> Any:
        first, *rest = tree.children
        if tree.data == "input":
            sort: Any = self._leaf(rest[0]) if isinstance(rest[0], Token) else self._sort(rest[0])
            return Input(self._expr(first), sort)
        if tree.data == "writes":
            return Writes(self._leaf(first), tuple(self._leaf(name) for name in rest if name != "nothing"))
        return super()._declaration(tree)

    def _leaf(self, token: Token) -> Expr:
        if token.type in ("NAME", "BRACES"):
            return Var(token.strip("`"), None, self._span(token))
        return super()._leaf(token)

    def _branch(self, tree: Any) -> Expr:
        parts, span = tree.children, self._span(tree)
        if tree.data == "path":
            return Op(".", tuple(map(self._leaf, parts)), span)
        if tree.data == "path_until":
            return Temporal(f"{parts[0][0]}U", tuple(map(self._expr, parts[1:3])), span=span)
        return super()._branch(tree)


@cache
def _parser() -> Parser:
    return Parser(load_tables("process_rules", "legos"), _Reader)
