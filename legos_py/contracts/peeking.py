"""Finds users' code that could tell a symbolic value from a real one without calling any of its methods."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from os.path import dirname, sep
from types import CodeType, FrameType
from typing import Any

from legos_py.logic.source import InputError

IMPURE = "this function does not do the same each time; it may depend only on its arguments"
_PEEKING = frozenset({"type", "isinstance", "id", "hasattr", "callable", "vars", "dir"})
_STANDARD = (dirname(dis.__file__) + sep, "<frozen")


class Symbolic:
    """A stand-in for a value or an effect."""

    def _is_in(self, values: Iterable[Any]) -> Any:
        return any(self == value for value in values)


@contextmanager
def watching() -> Iterator[None]:
    """Afterwards, check each function that this thread entered with a symbolic value in reach."""
    called: dict[CodeType, None] = {}

    def note(frame: FrameType, event: str, arg: object) -> None:
        code = frame.f_code
        is_trusted = str(frame.f_globals.get("__name__")).startswith("legos_py.") or (
            code.co_filename.startswith(_STANDARD) and "-packages" not in code.co_filename
        )
        if not is_trusted and code not in called and _has_symbol(frame.f_locals.values(), 3):
            called[code] = None

    previous = sys.gettrace()
    sys.settrace(note)
    try:
        yield
    finally:
        sys.settrace(previous)
    for code in called:
        _check(code)


def _has_symbol(values: Iterable[object], depth: int) -> bool:
    for value in values:
        if isinstance(value, Symbolic):
            return True
        inside = value if isinstance(value, tuple | list | dict) else getattr(value, "__dict__", ())
        if depth and _has_symbol(inside.values() if isinstance(inside, dict) else inside, depth - 1):
            return True
    return False


def _check(code: CodeType) -> None:
    for before, step in pairwise(dis.get_instructions(code)):
        if step.opname == "IS_OP" and not (before.opname == "LOAD_CONST" and before.argval is None):
            problem = "'is' cannot be captured; write == or !="
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in _PEEKING:
            problem = f"{step.argval}() cannot be captured"
        elif step.opname == "MATCH_CLASS" or (step.opname == "LOAD_ATTR" and step.argval == "__class__"):
            problem = "a test of a value's class cannot be captured"
        elif step.opname == "STORE_GLOBAL" or (
            step.opname == "STORE_DEREF" and step.argval in code.co_freevars
        ):
            problem = IMPURE
        else:
            continue
        line = (step.positions and step.positions.lineno) or code.co_firstlineno
        raise InputError.at(f"{code.co_filename}:{line}:1", problem)
