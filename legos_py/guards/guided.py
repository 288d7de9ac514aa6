"""The guided system's premise (Definition 8): the extended trace maps to a consistent knowledge base."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from legos_py.guards.conditions import Conditions
from legos_py.guards.mapping import FromEvent, MatchingRule, TraceMapping
from legos_py.guards.stepwise import StepwiseGuard
from legos_py.logic.source import Undecided
from legos_py.logic.trace import Event
from legos_py.owl.reasoner import Reasoner


class KnowledgeGuard(StepwiseGuard):
    """One reasoner lives as long as the guard, so an event's facts cost only their own consequences."""

    def __init__(self, mapping: TraceMapping, timeout: float | None, solver: str) -> None:
        super().__init__(mapping.events)
        self._mapping = mapping
        self._reasoner = Reasoner(mapping.ontology, timeout=timeout, solver=solver)
        self._conditions = Conditions(mapping.events, timeout, solver)
        self._trace: list[Event] = []
        self._settle()

    def push(self, event: Event) -> bool:
        self._reasoner.push()
        self._trace.append(event)
        number = len(self._trace)
        self._reasoner.add(self._mapping.axioms_of(event, number), FromEvent(number, event))
        if not self._mapping.matching:
            return self._reasoner.is_consistent()
        # A condition can become false again, so its body is never kept.
        with self._reasoner.assuming():
            self._add_matched()
            return self._reasoner.is_consistent()

    def pop(self) -> None:
        self._trace.pop()
        self._reasoner.pop()

    def _add_matched(self) -> list[MatchingRule]:
        rules = self._mapping.matched(self._trace, self._conditions)
        for rule in rules:
            self._reasoner.add(rule.body, rule.name)
        return rules

    def _advance(self, step: Event) -> None:
        self._reasoner.keep()
        if self._mapping.matching:
            self._settle()

    def _settle(self) -> None:
        """Draw the consequences now, or each later trial would draw them and take them back."""
        with suppress(Undecided):
            self._reasoner.is_consistent()

    def _reasons(self, event: Event) -> Iterator[str]:
        with self._reasoner.assuming():
            rules = self._add_matched()
            verdict = self._reasoner.check()
        yield from map(str, verdict.justification)
        if not verdict.minimal:
            yield "(time ran out, so perhaps not all of these are needed)"
        sources = {premise.source for premise in verdict.justification}
        for rule in rules:
            if rule.name in sources:
                numbers = self._conditions.responsible(rule.condition, self._trace)
                events = (str(FromEvent(number, self._trace[number - 1])) for number in numbers)
                yield f"{rule.name} holds because of {', '.join(events) or 'what the trace lacks'}"
