"""Names and literals, as the readers of ontologies find them."""

from __future__ import annotations

import re
from zlib import crc32

from legos_py.logic.source import InputError, Source, Span
from legos_py.owl.syntax import PREFIXES, RDF, Literal


def unquote(token: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if "\\" in token else token[1:-1]


def blank_node(name: str, document: str) -> str:
    """Two files that use one label mean different nodes."""
    return f"_:{name.removeprefix('_:')}-{crc32(document.encode()):x}"


def typed_literal(text: str, datatype: str) -> Literal:
    if datatype == RDF + "PlainLiteral" and "@" in text:
        text, _, language = text.rpartition("@")
        return Literal(text, language=language)
    return Literal(text, datatype)


class Names:
    """The prefixes of one file. `start` is where a name stands in it."""

    def __init__(self, source: Source, base: str) -> None:
        self.source = source
        self._base = base
        self.prefixes = dict(PREFIXES)
        self._known: dict[str, str] = {}

    def declare(self, prefix: str, iri: str) -> None:
        self.prefixes[prefix.removesuffix(":")] = iri[1:-1]

    def iri(self, text: str, start: int) -> str:
        return self._known.get(text) or self._known.setdefault(text, self._expand(str(text), start))

    def _expand(self, text: str, start: int) -> str:
        if text.startswith("<"):
            return text[1:-1]
        prefix, name = text.split(":", 1) if ":" in text else ("", text)
        if prefix == "_":
            return blank_node(name, self._base)
        if prefix and prefix not in self.prefixes:
            problem = f"the prefix '{prefix}:' is not declared" if name else f"'{text}' cannot stand here"
            raise InputError.at(Span(self.source, start, start + len(text)), problem)
        return self.prefixes.get(prefix, self._base + "#") + name

    def literal(self, text: str, suffix: str | None, start: int) -> Literal:
        """`suffix` is a language with its `@`, or a datatype, which stands at `start`."""
        if suffix is None:
            return Literal(unquote(text))
        if suffix.startswith("@"):
            return Literal(unquote(text), language=suffix[1:])
        return typed_literal(unquote(text), self.iri(suffix, start))
