"""FEEL and JUEL text to trees."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput

from legos_py.dmn.values import read_temporal
from legos_py.logic.grammars import load_grammar
from legos_py.logic.limits import MAX_DIGITS, MAX_NESTING, allow_nesting

_STRING = r'"(?:[^"\\]|\\.)*"|`[^`]*`'
_PLAIN = re.compile(r"[^\W\d]\w*")
_SPELLINGS = {
    "==": "=",
    "eq": "=",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "div": "/",
    "mod": "%",
}
_BUILT_IN_NAMES = ("date and time", "years and months duration")
# `]1..5[` is `(1..5)`. Left as it is, its last bracket would open an index.
_OUTWARD = re.compile(rf"{_STRING}|(?P<close>\[(?=\s*(?:$|[,)])))|(?:^|(?<=[,(])|(?<=\bin))\s*(?P<open>\])")
_WRAPPED = re.compile(r"[$#]\{([^{}]*)\}", re.DOTALL)


class Node(NamedTuple):
    op: str
    args: tuple[Any, ...]
    depth: int = 0


class Expression(NamedTuple):
    """`tree` is None for text that is not understood: prose, a script, or a part of FEEL that we lack."""

    text: str
    tree: Node | None
    is_juel: bool = False

    def names(self) -> set[str]:
        """The variables that it may read."""
        return {node.args[0] for node in walk(self.tree) if node.op in ("variable", "call")}


def walk(tree: Node | None) -> Iterator[Node]:
    stack = [tree] if tree else []
    while stack:
        node = stack.pop()
        yield node
        stack += [arg for arg in node.args if type(arg) is Node]


def _unquoted(token: str) -> str:
    def character(match: re.Match[str]) -> str:
        escape = match[1]
        if len(escape) > 1:
            return chr(int(escape[1:], 16))
        return {"n": "\n", "t": "\t", "r": "\r"}.get(escape, escape if escape in "\"'\\" else match[0])

    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", character, token[1:-1])


class _Trees(Transformer[Token, Any]):
    def __default__(self, rule: str, parts: list[Any], meta: Any) -> Any:
        if rule.startswith("_"):
            return super().__default__(rule, parts, meta)  # type: ignore[no-untyped-call]
        if rule in ("true", "false", "null"):
            return Node("constant", ({"true": True, "false": False}.get(rule),))
        if rule != "interval":
            parts = [part for part in parts if not (type(part) is Token and part in "()[]")]
        if rule in ("group", "single") and len(parts) == 1:
            return parts[0]
        if rule == "negative":
            parts = parts[1:]
            if parts[0].op == "constant" and type(parts[0].args[0]) is Fraction:
                return Node("constant", (-parts[0].args[0],))
        args = tuple(_SPELLINGS.get(part, str(part)) if type(part) is Token else part for part in parts)
        depth = 1 + max((arg.depth for arg in args if type(arg) is Node), default=0)
        if depth > MAX_NESTING:
            raise ValueError
        return Node(str(rule), args, depth)

    def name(self, words: list[Token]) -> str:
        return " ".join(words).strip("`")

    def number(self, tokens: list[Token]) -> Node:
        if len(tokens[0]) > MAX_DIGITS:
            raise ValueError
        return Node("constant", (Fraction(tokens[0]),))

    def string(self, tokens: list[Token]) -> Node:
        return Node("constant", (_unquoted(tokens[0]),))

    def moment(self, tokens: list[Token]) -> Node:
        values = (
            read_temporal(kind, tokens[0][1:-1]) for kind in ("date", "duration", "date and time", "time")
        )
        return Node("constant", (next(filter(None, values), None),))

    def entry(self, parts: list[Any]) -> Node:
        key, value = parts
        return Node("entry", (_unquoted(key) if type(key) is Token else key, value), value.depth)


@cache
def _parser(language: str) -> Lark:
    allow_nesting()
    starts = ["single", "tests"] if language == "feel" else ["single"]
    return load_grammar(language, start=starts, lexer="basic", transformer=_Trees())


def _parse(language: str, start: str, text: str) -> Node | None:
    try:
        tree: Any = _parser(language).parse(text, start=start)
    except (UnexpectedInput, ValueError):
        return None
    assert isinstance(tree, Node)
    return tree


def juel(text: str, inside: str | None = None) -> Expression:
    return Expression(text, _parse("juel", "single", text if inside is None else inside), True)


def constant(value: Any) -> Expression:
    return Expression(str(value), Node("constant", (value,)))


def template(text: str) -> Expression:
    """`${...}`, or else literal text."""
    if match := _WRAPPED.fullmatch(text):
        return juel(text, match[1])
    return Expression(text, None) if "${" in text or "#{" in text else constant(text)


class Feel:
    """A FEEL name may contain spaces, hyphens and keywords, so reading one needs the declared names."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.declared = names = set(names)
        odd = {
            name for name in (*names, *_BUILT_IN_NAMES) if _PLAIN.match(name) and not _PLAIN.fullmatch(name)
        }
        spelt = [
            r"\s+".join(map(re.escape, name.split())) for name in sorted(odd, key=lambda n: (-len(n), n))
        ]
        # A declared name that is only the start of a longer one is left alone.
        after = r"(?!\w)(?!\s+(?!(?:and|or|in|then|else|between|satisfies|return)\b)[^\W\d])"
        self._names = re.compile(rf"{_STRING}|(?<!\w)(?P<name>{'|'.join(spelt)}){after}")
        self._known: dict[tuple[str, str], Expression] = {}

    def expression(self, text: str) -> Expression:
        return template(text) if text.startswith(("${", "#{")) else self._read("single", text)

    def tests(self, text: str) -> Expression:
        """A table's input cell. No tests at all is the wildcard."""
        if text in ("", "-"):
            return Expression("-", Node("tests", ()))
        if text.startswith(("${", "#{")):
            whole = template(text)
            return whole._replace(tree=whole.tree and Node("tests", (Node("condition", (whole.tree,)),)))
        return self._read("tests", text)

    def _read(self, start: str, text: str) -> Expression:
        if (start, text) not in self._known:
            plain = self._names.sub(lambda m: f"`{' '.join(m[0].split())}`" if m["name"] else m[0], text)
            if ".." in plain:
                plain = _OUTWARD.sub(lambda m: ")" if m["close"] else "(" if m["open"] else m[0], plain)
            self._known[start, text] = Expression(text, _parse("feel", start, plain))
        return self._known[start, text]
