"""Text to a Lark tree, or one located message about the first syntax error."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from lark import Lark, Token, Tree, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from legos_py.logic.grammars import load_grammar
from legos_py.logic.source import InputError, Source, Span, suggestion

UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
UNITS |= {f"{unit}s": seconds for unit, seconds in UNITS.items()}
UNITS |= {"sec": 1, "secs": 1, "min": 60, "mins": 60}
# Any other keyword is a name wherever only a name fits.
_RESERVED = frozenset(
    {"when", "then", "unless", "otherwise", "else", "within", "while", "meanwhile", "exists"}
    | {"and", "or", "not", "true", "false"}
)
_DESCRIPTIONS = {
    "NAME": "a name",
    "UNIT": "a unit (seconds, minutes, hours, days or weeks)",
    "$END": "the end of the file",
}
_OPERATORS = frozenset({"COMPARE", "IS", "PLUS", "MINUS", "STAR"})


@cache
def _parser() -> Lark:
    return load_grammar("sleec", lexer="basic", start=["start", "stray"], propagate_positions=True)


def parse_tree(source: Source) -> Tree[Token]:
    lark = _parser()
    spelling = {t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "str"}
    parser = lark.parse_interactive(start="start")
    tokens: list[Token] = []
    for token in lark.lex(source.text):
        _classify(token, parser)
        try:
            parser.feed_token(token)
        except UnexpectedToken:
            raise _explain(lark, spelling, tokens, token, source) from None
        tokens.append(token)
    try:
        tree: Tree[Token] = parser.feed_eof(tokens[-1] if tokens else None)  # type: ignore[no-untyped-call]
    except UnexpectedToken:
        if hint := suggestion(tokens[-1], [word for word in spelling.values() if word.endswith("_end")]):
            raise InputError.at(span_of(tokens[-1], source), f"unexpected '{tokens[-1]}'{hint}") from None
        opener = next(
            token for token in reversed(tokens) if token.endswith("_start") and token.type != "NAME"
        )
        message = f"the file ends before the '{opener.replace('_start', '_end')}' that closes this block"
        raise InputError.at(span_of(opener, source), message) from None
    return tree


def span_of(node: Token | Tree[Token], source: Source) -> Span:
    place = node if isinstance(node, Token) else node.meta
    return Span(source, place.start_pos or 0, place.end_pos or 0)


def _classify(token: Token, parser: InteractiveParser) -> None:
    if token.lower() in UNITS and _accepts(parser, "UNIT"):
        token.type = "UNIT"
    elif (
        token.isalpha()
        and token not in _RESERVED
        and not _accepts(parser, token.type)
        and _accepts(parser, "NAME")
    ):
        token.type = "NAME"


def _accepts(parser: InteractiveParser, terminal: str) -> bool:
    """LALR states list more than can really follow, so the reductions are tried on a copy of the stack."""
    table = parser.parser_state.parse_conf.parse_table.states
    stack = list(parser.parser_state.state_stack)
    while terminal in table[stack[-1]]:
        rule = table[stack[-1]][terminal][1]
        if not hasattr(rule, "expansion") or (terminal == "$END" and rule.origin.name == "start"):
            return True
        del stack[len(stack) - len(rule.expansion) :]
        stack.append(table[stack[-1]][rule.origin.name][1])
    return False


def _expected(lark: Lark, tokens: list[Token]) -> set[str]:
    parser = lark.parse_interactive(start="start")
    for token in tokens:
        parser.feed_token(token)
    choices = parser.choices()  # type: ignore[no-untyped-call]
    return {name for name in choices if name.isupper() and _accepts(parser, name)}


def _explain(
    lark: Lark, spelling: dict[str, str], before: list[Token], token: Token, source: Source
) -> InputError:
    def keyword_like(word: Token, expected: Collection[str]) -> str:
        words = [spelling[name] for name in expected if spelling.get(name, "").isidentifier()]
        return (
            suggestion(word, [*words, *(UNITS if "UNIT" in expected else ())]) if word.type == "NAME" else ""
        )

    if token.type == "STRAY":
        return InputError.at(span_of(token, source), f"unexpected character {token.value!r}")
    expected = _expected(lark, before)
    hint = keyword_like(token, expected)
    if not hint and before and before[-1].type == "NAME":
        # A mistyped keyword passes for the name of the next item, and is found out one token later.
        earlier = _expected(lark, before[:-1])
        if hint := keyword_like(before[-1], earlier):
            return InputError.at(span_of(before[-1], source), f"unexpected '{before[-1]}'{hint}")
        if expected == {"WHEN"} and token.type != "NAME" and before[-1].line == before[-2].line:
            return InputError.at(span_of(before[-1], source), f"unexpected '{before[-1]}'")
    if token == "when" and {"NAME", "RULE_END"} <= expected:
        return InputError.at(span_of(token, source), "a rule starts with its name, as in 'R1 when ...'")
    message = f"unexpected '{token}'; expected {_describe(expected, spelling)}{hint}"
    return InputError.at(span_of(token, source), message)


def _describe(expected: set[str], spelling: dict[str, str]) -> str:
    if "NUMBER" in expected and "AND" not in expected:
        return "a condition" if "NOT" in expected else "a number, a constant or a measure"
    shown = expected - _OPERATORS or expected
    return " or ".join(_DESCRIPTIONS.get(name) or f"'{spelling.get(name, name)}'" for name in sorted(shown))
