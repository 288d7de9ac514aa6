"""Lark parsers for the grammars in `grammar/`.

Building a parser's tables takes longer than most checks do. So they are kept beside the package's bytecode,
wherever Python keeps that.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lark import Lark

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# A wheel has them inside the package, and a checkout beside it.
_GRAMMARS = os.path.join(
    _PACKAGE if os.path.isdir(os.path.join(_PACKAGE, "grammar")) else os.path.dirname(_PACKAGE), "grammar"
)
TABLES = os.path.join(_PACKAGE, "__pycache__")


def grammar_text(name: str) -> str:
    with open(os.path.join(_GRAMMARS, f"{name}.lark"), encoding="utf-8") as file:
        return file.read()


def load_grammar(name: str, *, is_kept: bool = True, **options: Any) -> Lark:
    """An LALR parser for `grammar/<name>.lark`."""
    from lark import Lark

    cache = is_kept and os.path.isdir(TABLES) and os.path.join(TABLES, f"{name}.tables")
    return Lark(grammar_text(name), parser="lalr", cache=cache, import_paths=[_GRAMMARS], **options)
