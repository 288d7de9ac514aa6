"""The text of rules to unchecked trees, by the `.legos` parser with a few more forms."""

from __future__ import annotations

from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token

from legos_py.logic.grammars import load_grammar
from legos_py.logic.limits import allow_nesting
from legos_py.logic.source import Diagnostic, InputError, Source
from legos_py.logic.syntax import Expr, Op, Temporal, Var
from legos_py.spec.declarations import MAX_ERRORS, SortName
from legos_py.spec.parser import Parser
from legos_py.spec.reader import Reader


class Input(NamedTuple):
    path: Expr
    sort: SortName | Var  # the name of a `Var` is a list of values in braces


class Writes(NamedTuple):
    activity: Expr
    variables: tuple[Expr, ...]


def rules_parser(*, store: bool = False) -> Lark:
    folders = [str(parent / "grammar") for parent in Path(__file__).parents[1:3]]
    return load_grammar(
        "process_rules", store=store, lexer="basic", start=["start", "stray"], import_paths=folders
    )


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


class _Parser(Parser):
    def parse(self, source: Source, errors: list[Diagnostic]) -> list[Any]:
        reader, declarations = _Reader(source), []
        for _, group in groupby(self._tokens(source), itemgetter(0)):
            try:
                declarations += reader.declarations(self._tree(map(itemgetter(1), group), [], source))
            except InputError as error:
                errors += error.diagnostics
                if len(errors) >= MAX_ERRORS:
                    break
        return declarations


@cache
def _parser() -> _Parser:
    return _Parser(rules_parser())
