"""Text to Lark trees, one declaration at a time so that every syntax error is found."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import groupby, islice
from operator import itemgetter
from unicodedata import normalize

from lark import Lark, Token, Tree, UnexpectedToken

from legos_py.logic.grammars import load_grammar
from legos_py.logic.limits import MAX_NESTING
from legos_py.logic.source import Diagnostic, InputError, Source, Span, suggestion
from legos_py.spec.declarations import MAX_ERRORS, Broken, Declaration
from legos_py.spec.reader import TOO_DEEP, Reader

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
_DESCRIPTIONS = {"NAME": "a name", "STRING": "a quoted text", "$END": "the next declaration"}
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


def legos_parser(*, store: bool = False) -> Lark:
    return load_grammar("legos", store=store, lexer="basic", start=["start", "stray"])


class Parser:
    def __init__(self, lark: Lark) -> None:
        self._lark = lark
        self._spelling = {t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "str"}
        self.keywords = frozenset(name for name, text in self._spelling.items() if text.isalpha())

    def parse(self, source: Source, errors: list[Diagnostic]) -> list[Declaration]:
        """The declarations of `source`. Syntax errors are added to `errors`."""
        reader = Reader(source)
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
        for after in self._lark.lex(source.text):
            if after.type == "NAME":
                if after.value in self.keywords:
                    after.type = after.value
                elif not after.isascii():
                    # An accent may be saved as part of its letter or after it.
                    after = after.update(value=normalize("NFC", after))
            if token is not None:
                if token.type in _OPENERS and before is not None and _opens(before, token, after):
                    part += 1
                yield part, token
            before, token = token, after
        if token is not None:
            yield part, token

    def _tree(self, stream: Iterator[Token], tokens: list[Token], source: Source) -> Tree[Token]:
        """What is taken from `stream` is added to `tokens`."""
        parser = self._lark.parse_interactive(start="start")
        stack, feed = parser.parser_state.state_stack, parser.parser_state.feed_token
        try:
            for token in stream:
                tokens.append(token)
                feed(token)
                if len(stack) > _MAX_STACK:
                    raise InputError.at(Span(source, token.start_pos or 0, token.end_pos or 0), TOO_DEEP)
        except UnexpectedToken:
            index = len(tokens) - 1
            tokens += islice(stream, 1)
            raise self._explain(tokens, index, source) from None
        try:
            tree: Tree[Token] = parser.feed_eof(tokens[-1])  # type: ignore[no-untyped-call]
        except UnexpectedToken:
            raise self._explain(tokens, len(tokens), source) from None
        return tree

    def _explain(self, tokens: list[Token], index: int, source: Source) -> InputError:
        """Why `tokens[index]` cannot stand where it does."""

        def error(token: Token, message: str) -> InputError:
            return InputError.at(Span(source, token.start_pos or 0, token.end_pos or 0), message)

        expected = self._expected(tokens[:index])
        token = tokens[min(index, len(tokens) - 1)]
        # A keyword that may start a formula is only found out one token later.
        for at in range(min(index, len(tokens) - 1), max(index - 2, -1), -1):
            word = tokens[at]
            if word.type in self.keywords and self._fits_as_name(tokens, at):
                return error(word, f"'{word}' is a reserved word and cannot be used as a name")
        if index == len(tokens):
            return error(token, f"the declaration ends too early; expected {self._describe(expected)}")
        if token.type == "STRAY" and token in _RESPELLINGS:
            return error(token, f"unexpected character {token.value!r}; write {_RESPELLINGS[token]}")
        if token.type == "STRAY":
            return error(
                token,
                "this quote is not closed on its line"
                if token[0] == '"'
                else f"unexpected character {token.value!r}",
            )
        hint = ""
        words = [self._spelling[name] for name in sorted(self.keywords)]
        for word in (token, tokens[index - 1]) if index else (token,):
            if word.type == "NAME" and not hint and len(word) > 2:
                hint = suggestion(word, words)
        return error(token, f"unexpected '{token}'; expected {self._describe(expected)}{hint}")

    def _expected(self, tokens: list[Token]) -> set[str]:
        parser = self._lark.parse_interactive(start="start")
        for token in tokens:
            parser.feed_token(token)
        # Callbacks are left out, as a copy of a deeply nested tree would overflow the stack.
        parser.parser_state.value_stack[:] = [None] * len(parser.parser_state.value_stack)
        return set(parser.accepts())  # type: ignore[no-untyped-call]

    def _fits_as_name(self, tokens: list[Token], at: int) -> bool:
        parser = self._lark.parse_interactive(start="start")
        try:
            for token in (*tokens[:at], Token("NAME", "name"), *tokens[at + 1 : at + 2]):
                parser.feed_token(token)
        except UnexpectedToken:
            return False
        return True

    def _describe(self, expected: set[str]) -> str:
        parts = []
        if "NUMBER" in expected:
            return "a formula or a term" if "NOT" in expected else "a term"
        if "AND" in expected:
            parts.append("an operator")
            expected = expected - _OPERATORS - {"LPAR", "DOT"}
        if "REQUIREMENT" in expected:
            parts.append("a declaration such as 'event' or 'requirement'")
            expected = expected - _OPENERS - {"$END"}
        parts += [
            _DESCRIPTIONS.get(name) or f"'{self._spelling.get(name, name)}'" for name in sorted(expected)
        ]
        return " or ".join(parts)


@cache
def default_parser() -> Parser:
    return Parser(legos_parser())


def _opens(before: Token, keyword: Token, after: Token) -> bool:
    return (
        before.line != keyword.line
        and after.type in ("NAME", "STRING", "EVENT")
        and before.type not in ("AUXILIARY", "DOT", "IN")
    )
