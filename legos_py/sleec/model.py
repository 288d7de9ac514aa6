"""A checked SLEEC file. Conditions and durations are core terms in which each measure is a `Var`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from legos_py.logic.sorts import Sort
from legos_py.logic.source import Source, Span
from legos_py.logic.syntax import POINTS, TRUE, Const, Expr, constant, free_names

ZERO = constant(0)
INSTANT = POINTS  # the trigger of a relation that speaks of every instant


class Demand(NamedTuple):
    """The event occurs, or does not, from `low` to `high` seconds later. None is no limit."""

    event: str
    wanted: bool = True
    low: Expr | None = ZERO
    high: Expr | None = ZERO


class Fallback(NamedTuple):
    """`first` holds now, or `second` holds `delay` seconds later."""

    first: Response
    second: Response
    delay: Expr = ZERO


class Cases(NamedTuple):
    """The response of the last case whose condition is true. Nothing is required if it has none."""

    cases: tuple[tuple[Expr, Response | None], ...]


class Holds(NamedTuple):
    condition: Expr


class Lasts(NamedTuple):
    """The condition holds from now on, up to but excluding the end of `duration` or the first `end`."""

    condition: Expr
    duration: Expr | None = None
    end: Trigger | None = None


Response = Demand | Fallback | Cases | Holds | Lasts


class Trigger(NamedTuple):
    event: str
    condition: Expr = TRUE


class Clause(NamedTuple):
    """Whenever the trigger, then the response. A rule is one clause, and a relation is one or two."""

    owner: str  # the key of the rule or relation
    trigger: Trigger
    response: Response

    @property
    def is_invariant(self) -> bool:
        """It only restricts the measures of each instant, so a new instant can copy those of an old one."""
        return self.trigger.event == INSTANT and isinstance(self.response, Holds)


class Item(NamedTuple):
    """A rule or a relation. Names may repeat in a file, but keys do not."""

    name: str
    key: str
    position: int  # in its block, from 1
    span: Span
    clauses: tuple[Clause, ...]


class Pattern(NamedTuple):
    """At some occurrence of the trigger, all the responses hold."""

    trigger: Trigger
    responses: tuple[Response, ...] = ()


class Wish(NamedTuple):
    """A concern or a purpose: all its patterns occur in one trace."""

    name: str
    key: str
    position: int
    span: Span
    patterns: tuple[Pattern, ...]


class Document(NamedTuple):
    source: Source
    events: tuple[str, ...]
    measures: Mapping[str, Sort]
    rules: tuple[Item, ...]
    relations: tuple[Item, ...]
    concerns: tuple[Wish, ...]
    purposes: tuple[Wish, ...]
    warnings: tuple[str, ...] = ()

    @property
    def clauses(self) -> list[Clause]:
        return [clause for item in (*self.rules, *self.relations) for clause in item.clauses]


def literal(term: Expr | None) -> int | None:
    """The value of a constant whole number."""
    return term.value if isinstance(term, Const) and isinstance(term.value, int) else None


def parts(response: Response | None) -> Iterator[Response]:
    """The response and all responses within it."""
    if response is not None:
        yield response
    if isinstance(response, Fallback):
        yield from parts(response.first)
        yield from parts(response.second)
    elif isinstance(response, Cases):
        for _, inner in response.cases:
            yield from parts(inner)


def called_for(response: Response) -> Iterator[str]:
    """The events whose occurrence can help the response to hold."""
    for part in parts(response):
        if isinstance(part, Demand) and part.wanted:
            yield part.event
        elif isinstance(part, Lasts) and part.end is not None:
            yield part.end.event


def measures_in(trigger: Trigger, *responses: Response) -> set[str]:
    terms: list[Expr | None] = [trigger.condition]
    for part in (part for response in responses for part in parts(response)):
        match part:
            case Demand():
                terms += [part.low, part.high]
            case Cases():
                terms += [condition for condition, _ in part.cases]
            case Holds():
                terms.append(part.condition)
            case Lasts():
                terms += [part.condition, part.duration, part.end.condition if part.end else None]
    return {name for term in terms if term is not None for name in free_names(term)}
