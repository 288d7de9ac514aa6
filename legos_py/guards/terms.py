"""Terms (Definition 3). A leaf is its label; any other term is a tuple of its label and its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from legos_py.logic.source import InputError

Term = Any
Place = Any  # None at the root; otherwise the parent, the argument's index and the parent's place
MAX_DEPTH = 2_000
MAX_SIZE = 1_000_000


class Variable(str):
    __slots__ = ()


class TermText(str):
    """A compound term as the value of an event. It is its text, and keeps its structure."""

    term: Term

    def __reduce__(self) -> tuple[Any, ...]:
        return (as_value, (self.term,))


def as_value(term: Term) -> str:
    if isinstance(term, str):
        return term
    text = TermText(show_term(term))
    text.term = term
    return text


def show_term(term: Term) -> str:
    if isinstance(term, str):
        return f"?{term}" if isinstance(term, Variable) else term
    return f"{term[0]}({', '.join([show_term(arg) for arg in term[1:]])})"


def subterms(term: Term) -> Iterator[tuple[Term, Place]]:
    """Parents first, and left to right."""
    stack: list[tuple[Term, Place, int]] = [(term, None, 0)]
    for _ in range(MAX_SIZE):
        term, place, depth = stack.pop()
        if depth > MAX_DEPTH:
            break
        yield term, place
        if isinstance(term, tuple):
            for index in range(len(term) - 1, 0, -1):
                stack.append((term[index], (term, index, place), depth + 1))
        if not stack:
            return
    raise InputError.at(None, f"a term grew past the limit of {MAX_DEPTH:,} levels or {MAX_SIZE:,} parts")


def variables(term: Term) -> list[str]:
    return list(dict.fromkeys(str(part) for part, _ in subterms(term) if isinstance(part, Variable)))


def match(pattern: Term, term: Term, found: dict[str, Term]) -> bool:
    if isinstance(pattern, Variable):
        return bool(found.setdefault(pattern, term) is term or found[pattern] == term)
    if isinstance(pattern, str) or isinstance(term, str):
        return bool(pattern == term)
    return len(pattern) == len(term) and all(match(p, t, found) for p, t in zip(pattern, term, strict=True))


def substitute(pattern: Term, values: dict[str, Term]) -> Term:
    if isinstance(pattern, str):
        return values[pattern] if isinstance(pattern, Variable) else pattern
    return tuple([substitute(part, values) for part in pattern])


def replace(place: Place, term: Term) -> Term:
    """The whole term, with `term` at this place."""
    while place is not None:
        parent, index, place = place
        term = (*parent[:index], term, *parent[index + 1 :])
    return term
