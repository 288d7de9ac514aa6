"""The part of a model that its clauses need. A solver also makes atoms true for no reason."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from legos_py.smt import Scalar


class Clause(NamedTuple):
    """Symbols: if all of `body`, then some of `head`, or else a formula about something other than atoms."""

    body: Sequence[str]
    head: Sequence[str]
    is_definite: bool  # it has one conclusion and no formula


def supported(
    clauses: Sequence[Clause], value: Callable[[str], Scalar], fixed: Mapping[str, Scalar]
) -> dict[str, None]:
    """With only these symbols true, and those true in `fixed`, every clause still holds."""
    chosen: dict[str, None] = {}
    waiting: dict[str, list[Clause]] = {}
    ready = list(clauses)
    choices: list[Sequence[str]] = []

    def choose(symbol: str) -> None:
        if symbol not in chosen:
            chosen[symbol] = None
            ready.extend(waiting.pop(symbol, ()))

    while ready or choices:
        while ready:
            clause = ready.pop()
            for symbol in clause.body:
                if symbol not in chosen and not fixed.get(symbol):
                    waiting.setdefault(symbol, []).append(clause)
                    break
            else:
                if clause.is_definite:
                    choose(clause.head[0])
                else:
                    choices.append(clause.head)
        if choices and not any(symbol in chosen for symbol in choices[-1]):
            for symbol in choices[-1]:
                if value(symbol):
                    choose(symbol)
                    break
        del choices[-1:]
    return chosen
