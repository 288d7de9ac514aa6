"""Term rewriting systems (Definitions 4 and 5), and their runs under a guard (Definitions 8 and 11)."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from legos_py.guards.guard import Guard
from legos_py.guards.stepwise import StepwiseGuard
from legos_py.guards.terms import Term, Variable, as_value, match, replace, substitute, subterms, variables
from legos_py.logic.limits import allow_nesting
from legos_py.logic.sorts import STRING
from legos_py.logic.source import InputError, Undecided
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event

MAX_LENGTH = 1_000
_REMEMBERED_STATES = 2**16
Terms = tuple[Term, ...]  # the terms that one trace may have led to


class RewriteRule(NamedTuple):
    name: str
    head: Term
    body: Term
    recorded: tuple[str, ...]  # the variables that are the event's fields


class Counts(NamedTuple):
    """The numbers of allowed traces of length 1, 2, and so on, and of steps refused as undecided."""

    traces: tuple[int, ...]
    undecided: int = 0


class RewriteSystem:
    def __init__(self, start: Term, rules: Sequence[RewriteRule]) -> None:
        allow_nesting()
        self.start = start
        self.rules = tuple(rules)
        self.events = {
            rule.name: EventType(rule.name, dict.fromkeys(rule.recorded, STRING)) for rule in rules
        }
        self._fresh = [[v for v in variables(rule.body) if v not in variables(rule.head)] for rule in rules]
        terms = [start, *(term for rule in rules for term in (rule.head, rule.body))]
        labels = [part for term in terms for part, _ in subterms(term) if type(part) is str]
        # A fresh symbol is its variable, this mark and the step's number, so no label may look like that.
        self._mark = "_"
        while any(label.rstrip("0123456789").endswith(self._mark) for label in labels):
            self._mark += "_"
        self._labels = {_label(rule.head) for rule in rules}
        self._anywhere = any(isinstance(rule.head, Variable) for rule in rules)

    def steps(self, terms: Terms, number: int) -> list[tuple[Event, Terms]]:
        """Each event that can be the trace's step `number`, counted from 1, and where it leads."""
        places = [
            (part, place)
            for term in terms
            for part, place in subterms(term)
            if self._anywhere or _label(part) in self._labels
        ]
        found: dict[Event, list[Term]] = {}
        for rule, fresh in zip(self.rules, self._fresh, strict=True):
            for part, place in places:
                values: dict[str, Term] = {}
                if match(rule.head, part, values):
                    for name in fresh:
                        values[name] = f"{name}{self._mark}{number}"
                    event = Event(
                        rule.name, rule.recorded, tuple([as_value(values[v]) for v in rule.recorded])
                    )
                    found.setdefault(event, []).append(replace(place, substitute(rule.body, values)))
        return [(event, tuple(dict.fromkeys(results))) for event, results in found.items()]

    def count(self, guard: StepwiseGuard, length: int) -> Counts:
        """Visits every allowed trace of at most this length."""
        return self.explore(guard, length, None)

    def traces(self, guard: StepwiseGuard, length: int) -> list[tuple[Event, ...]]:
        """The allowed traces of exactly this length."""
        found: list[tuple[Event, ...]] = []
        self.explore(guard, length, found.append)
        return found

    def explore(
        self, guard: StepwiseGuard, length: int, visit: Callable[[tuple[Event, ...]], object] | None
    ) -> Counts:
        """As `count`, and `visit` is called with each trace of the full length."""
        _check_length(length)
        counts, undecided = [0] * length, 0
        steps, push, pop = lru_cache(_REMEMBERED_STATES)(self.steps), guard.push, guard.pop

        def extend(terms: Terms, trace: tuple[Event, ...]) -> None:
            nonlocal undecided
            depth = len(trace)
            for event, results in steps(terms, depth + 1):
                try:
                    if push(event):
                        counts[depth] += 1
                        if depth + 1 < length:
                            extend(results, (*trace, event))
                        elif visit is not None:
                            visit((*trace, event))
                except Undecided:
                    undecided += 1
                finally:
                    pop()

        with guard.exploring():
            if length:
                extend((self.start,), ())
        return Counts(tuple(counts), undecided)

    def simulate(self, guard: Guard[Event], length: int, seed: int = 0) -> Iterator[tuple[Event, Term]]:
        """Commit random allowed steps to a new guard, until none is left or the trace has this length."""
        _check_length(length)
        chance, term = random.Random(seed), self.start
        for number in range(1, length + 1):
            steps = self.steps((term,), number)
            chance.shuffle(steps)
            step = next((step for step in steps if guard.allows(step[0])), None)
            if step is None:
                return
            guard.commit(step[0])
            term = chance.choice(step[1])
            yield step[0], term


def _label(term: Term) -> str:
    return term if isinstance(term, str) else str(term[0])


def _check_length(length: int) -> None:
    if not 0 <= length <= MAX_LENGTH:
        raise InputError.at(None, f"the length must be from 0 to {MAX_LENGTH:,}")
