"""The rules that can matter to a question.

Take the events that a question calls for, those that their rules call for, and so on. Deleting all other
events from a trace breaks none of those rules, and the remaining rules then never fire. So they can be left
out without changing an answer or a least volume.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from legos_py.logic.source import InternalError
from legos_py.logic.trace import Trace
from legos_py.sleec.model import (
    INSTANT,
    ZERO,
    Clause,
    Demand,
    Document,
    Fallback,
    Lasts,
    Response,
    called_for,
    measures_in,
    parts,
)


class Slice(NamedTuple):
    events: frozenset[str]
    clauses: tuple[Clause, ...]

    @property
    def owners(self) -> set[str]:
        return {clause.owner for clause in self.clauses}

    @property
    def measures(self) -> set[str]:
        return {name for clause in self.clauses for name in measures_in(clause.trigger, clause.response)}


class Reach:
    def __init__(self, document: Document) -> None:
        self.triggered: dict[str, list[Clause]] = {event: [] for event in (*document.events, INSTANT)}
        for clause in document.clauses:
            self.triggered[clause.trigger.event].append(clause)

    def slice(self, events: Iterable[str]) -> Slice:
        queue = list(dict.fromkeys([*events, INSTANT]))
        seen, clauses = set(queue), []
        for event in queue:
            for clause in self.triggered[event]:
                clauses.append(clause)
                for called in called_for(clause.response):
                    if called not in seen:
                        seen.add(called)
                        queue.append(called)
        return Slice(frozenset(seen), tuple(clauses))

    @cached_property
    def endless(self) -> set[str]:
        """The events on a circle of rules in which some event must come later than its trigger."""
        return {
            event
            for event, clauses in self.triggered.items()
            for clause in clauses
            if any(map(_waits, parts(clause.response)))
            and event in self.slice(called_for(clause.response)).events
        }

    def confirm(self, trace: Trace, part: Slice) -> None:
        """Replay covered the slice's rules, so no other rule may fire."""
        for event in (event.name for point in trace for event in point.events):
            if self.triggered.get(event) and event not in part.events:
                raise InternalError(f"the solver's trace has the event '{event}', which nothing calls for")


def _waits(response: Response) -> bool:
    if isinstance(response, Demand):
        return response.wanted and response.low not in (ZERO, None)
    return isinstance(response, Lasts) or (isinstance(response, Fallback) and response.delay != ZERO)
