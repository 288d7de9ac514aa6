"""The words of a `.mfotl` file, and its parse tree."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from functools import cache

from lark import Lark, Token, Tree, UnexpectedToken

from legos_py.logic.extended import GROUPINGS
from legos_py.logic.grammars import load_grammar
from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.source import InputError, Source, Span

FUNCTIONS = (
    "i2f",
    "f2i",
    "i2s",
    "s2i",
    "f2s",
    "s2f",
    "r2s",
    "s2r",
    "YEAR",
    "MONTH",
    "DAY_OF_MONTH",
    "FORMAT_DATE",
)
_SPELLINGS = {
    "TRUE": "TRUE \N{DOWN TACK}",
    "FALSE": "FALSE ⊥",
    "NOT": "NOT ¬",
    "_AND": "AND ∧",
    "_OR": "OR \N{LOGICAL OR}",
    "IMPLIES": "IMPLIES →",
    "IFF": "↔",
    "EXISTS": "EXISTS ∃",
    "FORALL": "FORALL ∀",
    "PREV": "PREV PREVIOUS ●",
    "NEXT": "NEXT ○",
    "ONCE": "ONCE ⧫",
    "EVENTUALLY": "EVENTUALLY SOMETIMES ◊",
    "HISTORICALLY": "HISTORICALLY PAST_ALWAYS ■",
    "ALWAYS": "ALWAYS □",
    "_LET": "LET",
    "_IN": "IN",
    "_MATCHES": "MATCHES",
    "FUNCTION": " ".join(FUNCTIONS),
    "GROUPING": " ".join(GROUPINGS),
    "RELATION": "<= >= < >",
} | {word: word for word in ("EQUIV", "SINCE", "UNTIL", "MOD", "SUBSTRING")}
_WORDS = {word: kind for kind, words in _SPELLINGS.items() for word in words.split()}
# MonPoly reads these as names, so they are WhyMon's operators only where no name could stand.
_WHYMON = {"true": "TRUE", "false": "FALSE", "Y": "PREV", "X": "NEXT", "F": "EVENTUALLY", "G": "ALWAYS"}
_WHYMON |= {"GLOBALLY": "ALWAYS", "GLOBALLY_PAST": "HISTORICALLY"}
_WHYMON_INFIX = {"S": "SINCE", "U": "UNTIL", "T": "TRIGGER", "R": "RELEASE"}
_WHYMON_INFIX |= {word: word for word in ("TRIGGER", "RELEASE", "IFF")}
_REFUSED = {"LETPAST": "LETPAST (recursive definitions) is not supported"} | {
    word: f"{word} (MFODL's regular expressions over time) is not supported"
    for word in ("MATCHF", "MATCHP", "FORWARD", "BACKWARD", "|>", "<|", "▷", "◁")
}
_TIMED = (
    "PREV",
    "NEXT",
    "ONCE",
    "EVENTUALLY",
    "HISTORICALLY",
    "ALWAYS",
    "SINCE",
    "UNTIL",
    "TRIGGER",
    "RELEASE",
)
INTERVAL = re.compile(r"([\[(])\s*(\d+)([smhd]?)\s*,\s*(?:(\d+)([smhd]?)|\*|INFINITY|∞)\s*([\])])")
_SPACE = re.compile(r"(?:\s+|#[^\n]*|\(\*.*?\*\))*", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<REGEX>r"(?:[^"\\]|\\.)*")|(?P<STRING>"(?:[^"\\]|\\.)*")
    |(?P<NUMBER>[0-9]+(?:\.[0-9]*|(?![\w/:'"-])))|(?P<NAME>[A-Za-z0-9_][A-Za-z0-9_/:'"-]*)
    |<-|<=|>=|\|>|<\||.""",
    re.VERBOSE | re.DOTALL,
)
_AFTER_A_TERM = re.compile(r"[=<>,.;+*/-]|(MOD|SUBSTRING|MATCHES)\b")


@cache
def _parser() -> tuple[Lark, dict[str, str]]:
    lark = load_grammar("monpoly", lexer="basic", propagate_positions=True)
    return lark, {terminal.pattern.value: terminal.name for terminal in lark.terminals}


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _tokens(source: Source, predicates: Container[str], punctuation: Mapping[str, str]) -> Iterator[Token]:
    text = source.text
    at, previous, defined = _skip(text, 0), "", set[str]()
    variables, in_groups = set[str](), False
    while at < len(text):
        found = (previous in _TIMED and INTERVAL.match(text, at)) or _TOKEN.match(text, at)
        assert found is not None
        word, span, after = found[0], Span(source, *found.span()), _skip(text, found.end())
        kind = (
            "INTERVAL"
            if found.re is INTERVAL
            else _WORDS.get(word) or found.lastgroup or punctuation.get(word)
        )
        if word in _REFUSED:
            raise InputError.at(span, _REFUSED[word])
        if text.startswith("(*", at):
            raise InputError.at(span, "this comment is never closed")
        if kind is None:
            hint = {
                "?": "; write variables without it",
                "!": "; write NOT a = b",
                '"': "; the text is never closed",
            }
            raise InputError.at(span, f"unexpected {word!r}{hint.get(word, '')}")
        if kind in ("NUMBER", "INTERVAL") and len(word) > MAX_DIGITS:
            raise InputError.at(span, f"this number is longer than the limit of {MAX_DIGITS} digits")
        if kind == "NAME":
            is_call = (word in predicates or word in defined) and text.startswith("(", after)
            if previous == "_LET":
                defined.add(word)
            elif in_groups and not (is_call and after == found.end()):
                kind = "GROUP"
            elif word in _WHYMON_INFIX and previous in ("RPAR", "TRUE", "FALSE", "NUMBER", "STRING"):
                kind = _WHYMON_INFIX[word]
            elif previous in ("GROUPING", "COMMA", "EXISTS", "FORALL") or _AFTER_A_TERM.match(text, after):
                variables.add(word)
            elif word in _WHYMON and not is_call and word not in variables:
                is_formula = word in ("true", "false") or text[after : after + 1] not in (")", "")
                kind = _WHYMON[word] if is_formula and previous not in ("EQUAL", "RELATION") else kind
        yield Token(kind, word, at, 1, 1, 1, 1, found.end())
        in_groups = kind == "SEMICOLON" or (previous, kind) == ("GROUP", "COMMA")
        at, previous = after, kind


def parse(source: Source, predicates: Container[str]) -> Tree[Token]:
    lark, punctuation = _parser()
    parser = lark.parse_interactive("")
    token = None
    try:
        for token in _tokens(source, predicates, punctuation):
            parser.feed_token(token)
        tree: Tree[Token] = parser.feed_eof(token)  # type: ignore[no-untyped-call]
    except UnexpectedToken as error:
        if token is None or error.token.type == "$END":
            end = len(source.text.rstrip())
            message = "there is no formula" if token is None else "the formula ends too early"
            raise InputError.at(Span(source, max(0, end - 1), end), message) from None
        hint = "; keywords are in upper case" if token.upper() in _WORDS and token.islower() else ""
        hint = "; an interval is written as [0,5], [1h,2d) or [3,*)" if token == "[" else hint
        raise InputError.at(
            Span(source, token.start_pos or 0, token.end_pos or 0), f"unexpected '{token}'{hint}"
        ) from None
    return tree
