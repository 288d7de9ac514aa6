"""Text to declarations, one at a time so that every syntax error is found."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, islice
from operator import itemgetter
from typing import Any
from unicodedata import normalize

from legos_py.logic.limits import MAX_NESTING
from legos_py.logic.source import Diagnostic, InputError, Source, Span, suggestion
from legos_py.spec.declarations import MAX_ERRORS, Broken, Declaration
from legos_py.spec.machine import END, Machine, Token, Tree
from legos_py.spec.reader import TOO_DEEP, Reader
from legos_py.spec.tables import Tables, load_tables

# No level of nesting takes this many entries, so deep input is refused before its tree is built.
_MAX_STACK = 10 * MAX_NESTING
# After an error, the next declaration is looked for among this many tokens.
_MAX_SKIPPED = 20_000
_OPENERS = frozenset(
    {
        "SORT",
        "CONST",
        "EVENT",
        "AUXILIARY",
        "DEFINE",
        "REQUIREMENT",
        "PROPERTY",
        "SCENARIO",
        "INCLUDE",
        "TIME",
    }
)
_DESCRIPTIONS = {"NAME": "a name", "STRING": "a quoted text", END: "the next declaration"}
_OPERATORS = {
    "AND",
    "OR",
    "IMPLIES",
    "IFF",
    "SINCE",
    "UNTIL",
    "EQUAL",
    "RELATION",
    "PLUS",
    "MINUS",
    "STAR",
    "SLASH",
    "MOD",
}
_RESPELLINGS = {"&": "and", "∧": "and", "|": "or", "∨": "or", "!": "not", "¬": "not", "~": "not", "→": "->"}  # noqa: RUF001
_RESPELLINGS |= {"≤": "<=", "≥": ">=", "≠": "!=", "∀": "forall", "∃": "exists", "%": "mod"}
_RESPELLINGS |= dict.fromkeys("'“”‘’", '"')  # noqa: RUF001


class Parser:
    def __init__(self, tables: Tables, reader: type[Reader] = Reader) -> None:
        self._tables, self._reader = tables, reader
        self._pattern = re.compile(tables.pattern)
        self._spelling = tables.spelling
        self.keywords = frozenset(name for name, text in self._spelling.items() if text.isalpha())
        # A keyword's name is its upper case, which may be written too.
        self._kinds = {word: name for name in self.keywords for word in (name, self._spelling[name])}

    def parse(self, source: Source, errors: list[Diagnostic]) -> list[Declaration]:
        """The declarations of `source`. Syntax errors are added to `errors`."""
        reader = self._reader(source)
        declarations: list[Declaration] = []
        for _, group in groupby(self._tokens(source), itemgetter(0)):
            tokens: list[Token] = []
            try:
                declarations += reader.declarations(self._tree(map(itemgetter(1), group), tokens, source))
            except InputError as error:
                errors += error.diagnostics
                tokens += [token for _, token in islice(group, _MAX_SKIPPED)]
                if len(errors) >= MAX_ERRORS or next(group, None) is not None:  # noqa: B031
                    raise InputError(*errors) from None
                names = tokens if tokens[0].type == "SORT" else tokens[:3]
                declarations.append(Broken(frozenset(map(str, names))))
        return declarations

    def _tokens(self, source: Source) -> Iterator[tuple[int, Token]]:
        """Each with the number of its part. A part starts where a declaration's keyword starts a line."""
        part, before, token = 0, None, None
        ignored, kinds = self._tables.ignored, self._kinds
        for match in self._pattern.finditer(source.text):
            kind: Any = match.lastgroup
            if kind in ignored:
                continue
            text = match[0]
            if kind == "NAME":
                # An accent may be saved as part of its letter or after it.
                kind, text = kinds.get(text, kind), text if text.isascii() else normalize("NFC", text)
            after = Token(text)
            after.type = kind
            after.start, after.end = match.span()
            if token is not None:
                if token.type in _OPENERS and before is not None and _opens(source, before, token, after):
                    part += 1
                yield part, token
            before, token = token, after
        if token is not None:
            yield part, token

    def _tree(self, stream: Iterator[Token], tokens: list[Token], source: Source) -> Tree:
        """What is taken from `stream` is added to `tokens`."""
        machine = Machine(self._tables)
        for token in stream:
            tokens.append(token)
            if not machine.feed(token.type, token):
                index = len(tokens) - 1
                tokens += islice(stream, 1)
                raise self._explain(tokens, index, source)
            if len(machine.states) > _MAX_STACK:
                raise InputError.at(Span(source, token.start, token.end), TOO_DEEP)
        if not machine.feed(END):
            raise self._explain(tokens, len(tokens), source)
        tree: Tree = machine.values[-1]
        return tree

    def _explain(self, tokens: list[Token], index: int, source: Source) -> InputError:
        """Why `tokens[index]` cannot stand where it does."""

        def error(token: Token, message: str) -> InputError:
            return InputError.at(Span(source, token.start, token.end), message)

        machine = self._after(token.type for token in tokens[:index])
        assert machine is not None
        expected = machine.expected()
        token = tokens[min(index, len(tokens) - 1)]
        # A keyword that may start a formula is only found out one token later.
        for at in range(min(index, len(tokens) - 1), max(index - 2, -1), -1):
            word = tokens[at]
            if word.type in self.keywords and self._fits_as_name(tokens, at):
                return error(word, f"'{word}' is a reserved word and cannot be used as a name")
        if index == len(tokens):
            return error(token, f"the declaration ends too early; expected {self._describe(expected)}")
        if token.type == "STRAY" and token in _RESPELLINGS:
            return error(token, f"unexpected character {str(token)!r}; write {_RESPELLINGS[token]}")
        if token.type == "STRAY":
            return error(
                token,
                "this quote is not closed on its line"
                if token[0] == '"'
                else f"unexpected character {str(token)!r}",
            )
        hint = ""
        words = [self._spelling[name] for name in sorted(self.keywords)]
        for word in (token, tokens[index - 1]) if index else (token,):
            if word.type == "NAME" and not hint and len(word) > 2:
                hint = suggestion(word, words)
        return error(token, f"unexpected '{token}'; expected {self._describe(expected)}{hint}")

    def _after(self, kinds: Iterable[str]) -> Machine | None:
        machine = Machine(self._tables)
        return machine if all(map(machine.feed, kinds)) else None

    def _fits_as_name(self, tokens: list[Token], at: int) -> bool:
        kinds = [token.type for token in tokens[: at + 2]]
        kinds[at] = "NAME"
        return self._after(kinds) is not None

    def _describe(self, expected: set[str]) -> str:
        parts = []
        if "NUMBER" in expected:
            return "a formula or a term" if "NOT" in expected else "a term"
        if "AND" in expected:
            parts.append("an operator")
            expected = expected - _OPERATORS - {"LPAR", "DOT"}
        if "REQUIREMENT" in expected:
            parts.append("a declaration such as 'event' or 'requirement'")
            expected = expected - _OPENERS - {END}
        parts += [
            _DESCRIPTIONS.get(name) or f"'{self._spelling.get(name, name)}'" for name in sorted(expected)
        ]
        return " or ".join(parts)


@cache
def default_parser() -> Parser:
    return Parser(load_tables("legos"))


def _opens(source: Source, before: Token, keyword: Token, after: Token) -> bool:
    return (
        source.text.find("\n", before.end, keyword.start) >= 0
        and after.type in ("NAME", "STRING", "EVENT")
        and before.type not in ("AUXILIARY", "DOT", "IN")
    )
