"""Lark parsers for the grammars in `grammar/`."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lark import Lark

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def load_grammar(name: str, *, store: bool = False, **options: Any) -> Lark:
    """An LALR parser for `grammar/<name>.lark`.

    Building the tables takes longer than most checks do. With `store`, which only the command line
    asks for, they are kept beside the package's bytecode, where every later call finds them.
    """
    from lark import Lark

    checkout = os.path.join(os.path.dirname(_PACKAGE), "grammar")
    wheel = os.path.join(_PACKAGE, "grammar")
    with open(
        os.path.join(wheel if os.path.isdir(wheel) else checkout, f"{name}.lark"), encoding="utf-8"
    ) as file:
        grammar = file.read()
    tables = os.path.join(_PACKAGE, "__pycache__", f"{name}.tables")
    if store:
        with suppress(OSError):
            os.makedirs(os.path.dirname(tables), exist_ok=True)
    return Lark(grammar, parser="lalr", cache=tables if store or os.path.exists(tables) else False, **options)
