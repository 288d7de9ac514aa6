"""What the readers of text syntaxes share."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from legos_py.logic.grammars import load_grammar
from legos_py.logic.limits import MAX_NESTING
from legos_py.logic.source import InputError, Source, Span
from legos_py.owl.syntax import PREFIXES, RDF, Literal


@cache
def _parser(grammar: str, start: str) -> Lark:
    return load_grammar(grammar, start=start, maybe_placeholders=False)


def parse(grammar: str, source: Source, start_rule: str = "start") -> Any:
    try:
        tree = _parser(grammar, start_rule).parse(source.text)
    except UnexpectedInput as error:
        start = error.pos_in_stream or 0
        found = str(error.token) if isinstance(error, UnexpectedToken) else source.text[start]
        if not found:
            start = len(source.text.rstrip())
        message = f"unexpected '{found[:40]}'" if found else "the text ends too early"
        raise InputError.at(Span(source, start, start + len(found)), message) from None
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for parent in level for child in parent.children if isinstance(child, Tree)]
    if level:
        raise InputError.at(f"{source.name}:1:1", f"it is nested more than {MAX_NESTING} levels deep")
    return tree


def span_of(token: Token, source: Source) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


def unquote(token: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1])


def blank_node(name: str, document: str) -> str:
    """Two files that use one label mean different nodes."""
    from zlib import crc32

    return f"_:{name.removeprefix('_:')}-{crc32(document.encode()):x}"


def typed_literal(text: str, datatype: str) -> Literal:
    if datatype == RDF + "PlainLiteral" and "@" in text:
        text, _, language = text.rpartition("@")
        return Literal(text, language=language)
    return Literal(text, datatype)


class Names:
    """The prefixes of one file."""

    def __init__(self, tree: Any, source: Source, base: str) -> None:
        self.source = source
        self._base = base
        self.prefixes = dict(PREFIXES)
        for part in tree.children:
            if isinstance(part, Tree) and part.data == "prefix":
                name, iri = map(str, part.children)
                self.prefixes[name.removesuffix(":")] = iri[1:-1]

    def iri(self, token: Token) -> str:
        if token.startswith("<"):
            return token[1:-1]
        prefix, name = token.split(":", 1) if ":" in token else ("", str(token))
        if prefix == "_":
            return blank_node(name, self._base)
        if prefix and prefix not in self.prefixes:
            problem = f"the prefix '{prefix}:' is not declared" if name else f"'{token}' cannot stand here"
            raise InputError.at(span_of(token, self.source), problem)
        return self.prefixes.get(prefix, self._base + "#") + name

    def literal(self, text: Token, suffix: Token | None = None) -> Literal:
        if suffix is None:
            return Literal(unquote(text))
        if suffix.startswith("@"):
            return Literal(unquote(text), language=suffix[1:])
        return typed_literal(unquote(text), self.iri(suffix))
