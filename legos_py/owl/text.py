"""Parsing with Lark, and its errors as ours."""

from __future__ import annotations

import json
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from legos_py.logic.grammars import load_grammar
from legos_py.logic.limits import MAX_NESTING
from legos_py.logic.source import InputError, Source, Span

_STARTS = {"rewriting": ["start", "steps"]}


@cache
def _parser(grammar: str) -> Lark:
    return load_grammar(grammar, start=_STARTS.get(grammar, "start"), maybe_placeholders=False)


def parse(grammar: str, source: Source, start_rule: str = "start") -> Any:
    try:
        tree = _parser(grammar).parse(source.text, start_rule)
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


def text_of(token: Token, source: Source) -> str:
    """A string of our own formats, which has JSON's escapes as in `.legos`. OWL's syntaxes have others."""
    try:
        return str(json.loads(token, strict=False))
    except ValueError:
        raise InputError.at(span_of(token, source), "bad escape; a backslash is written \\\\") from None
