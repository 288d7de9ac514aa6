"""Opens a specification in whichever of our languages it is written."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, cast

from legos_py.spec import specification

if TYPE_CHECKING:
    from legos_py.spec.specification import Specification


def load(path: str | os.PathLike[str]) -> Specification:
    """Read a `.legos` file. For a `.sleec` file the result is a `RuleSet`, which is checked the same way.

    Raises `InputError` with every mistake in the file.
    """
    return cast("Specification", _front_end(os.fspath(path)).load(path))


def parse(text: str, name: str = "<text>") -> Specification:
    """As `load`, from text. `name` tells the language and appears in errors; includes are relative to it."""
    return cast("Specification", _front_end(name).parse(text, name))


def _front_end(name: str) -> Any:
    if not name.lower().endswith(".sleec"):
        return specification
    from legos_py import sleec

    return sleec
