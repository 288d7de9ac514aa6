"""Lark's LALR tables as plain data, so that reading a specification need not import Lark."""

from __future__ import annotations

import marshal
import os
from contextlib import suppress
from typing import Any, NamedTuple

from legos_py.logic.grammars import TABLES, grammar_text, load_grammar
from legos_py.logic.source import InputError

_FORMAT = 1


class Tables(NamedTuple):
    """For each state, `actions` maps a symbol to the next state or to a reduction.

    A reduction is `(symbol, size, label, collapses, picks)`. It takes `size` values off the stack and makes a
    tree. `picks` are its children: an index, `~index` for that value's own children, or None for an option
    that was left out. If it `collapses`, an only child stands for the tree. Without `picks`, that is certain.
    """

    pattern: str  # a named group for each terminal but the keywords
    ignored: frozenset[str]
    spelling: dict[str, str]  # of the terminals that have only one
    actions: dict[int, dict[str, Any]]
    start: int
    end: int


def load_tables(name: str, *imported: str) -> Tables:
    path = os.path.join(TABLES, f"{name}.lalr")
    key = (_FORMAT, [grammar_text(each) for each in (name, *imported)])
    with suppress(OSError, EOFError, ValueError), open(path, "rb") as file:
        made_from, stored = marshal.loads(file.read())
        if made_from == key:
            return Tables(*stored)
    from legos_py.logic.files import write_atomic

    tables = _build(name)
    with suppress(InputError):
        write_atomic(path, marshal.dumps((key, tuple(tables))))
    return tables


def _build(name: str) -> Tables:
    lark = load_grammar(name, is_kept=False, lexer="basic", start=["start", "stray"])
    table = lark.parse_interactive(start="start").parser_state.parse_conf
    reductions = {rule: _reduction(rule) for rule in lark.rules}
    spelling = {str(t.name): str(t.pattern.value) for t in lark.terminals if t.pattern.type == "str"}
    terminals = sorted(lark.terminals, key=lambda t: (-t.priority, -t.pattern.max_width, t.name))
    return Tables(
        "|".join(
            f"(?P<{t.name}>{t.pattern.to_regexp()})"
            for t in terminals
            if not spelling.get(t.name, "").isalpha()
        ),
        frozenset(map(str, lark.ignore_tokens)),
        spelling,
        {
            state: {str(symbol): reductions.get(target, target) for symbol, (_, target) in row.items()}
            for state, row in table.states.items()
        },
        table.start_state,
        table.end_state,
    )


def _reduction(rule: Any) -> tuple[Any, ...]:
    symbols, picks = enumerate(rule.expansion), list[int | None]()
    for is_left_out in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_left_out:
            picks.append(None)
            continue
        index, symbol = next(symbols)
        if not symbol.is_term:
            picks.append(~index if symbol.name.startswith("_") else index)
        elif rule.options.keep_all_tokens or not symbol.filter_out:
            picks.append(index)
    name, size = str(rule.origin.name), len(rule.expansion)
    collapses = bool(rule.options.expand1 and not rule.alias)
    is_unit = collapses and size == 1 and picks == [0]
    return name, size, str(rule.alias or name), collapses, None if is_unit else tuple(picks)
