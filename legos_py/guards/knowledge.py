"""The front door: an ontology and a mapping, and the guards and answers that they give."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike

from legos_py.guards.conditions import Conditions
from legos_py.guards.derivation import DerivedGuards
from legos_py.guards.events import checked
from legos_py.guards.guarded import make_guard
from legos_py.guards.guided import KnowledgeGuard
from legos_py.guards.mapping import FromEvent
from legos_py.guards.mapping_files import read_mapping
from legos_py.guards.rewriting import RewriteSystem
from legos_py.guards.stepwise import StepwiseGuard
from legos_py.logic.source import InputError, Source, Undecided, read_source
from legos_py.logic.trace import Event
from legos_py.owl import Ontology, Reasoner, load_ontology
from legos_py.owl.queries import Answers, run_query
from legos_py.owl.syntax import Axiom


class Knowledge:
    """It never changes, so threads can share one. `timeout` is in seconds, for each step or question."""

    def __init__(
        self,
        ontology: Ontology,
        mapping: str | Source,
        rules: RewriteSystem | None = None,
        *,
        timeout: float | None = 60,
        solver: str = "z3",
    ) -> None:
        source = Source("<mapping>", mapping) if isinstance(mapping, str) else mapping
        self.mapping = read_mapping(source, ontology, rules.events if rules else {})
        self._timeout, self._solver = timeout, solver
        verdict = self.reasoner().check()
        if verdict.consistent is False:
            raise InputError.at(None, f"no step could be allowed: the ontology alone is {verdict}")

    @classmethod
    def load(
        cls,
        ontology: str | PathLike[str],
        mapping: str | PathLike[str],
        rules: RewriteSystem | None = None,
        *,
        imports: Iterable[str | PathLike[str]] = (),
        timeout: float | None = 60,
        solver: str = "z3",
    ) -> Knowledge:
        return cls(
            load_ontology(ontology, imports), read_source(mapping), rules, timeout=timeout, solver=solver
        )

    def guided(self) -> StepwiseGuard:
        """A new guard that asks the reasoner at each step."""
        return KnowledgeGuard(self.mapping, self._timeout, self._solver)

    @cached_property
    def derived(self) -> DerivedGuards:
        """The local guards of a matching mapping. Raises `Undecided` if they cannot be found in full."""
        return DerivedGuards(self.mapping, self._timeout, self._solver)

    def guarded(self, evaluation: str = "native") -> StepwiseGuard:
        """A new guard that evaluates the derived guards, `native` or by `smt`."""
        return make_guard(self.derived, evaluation)

    def guard(self) -> StepwiseGuard:
        """A new guard: a derived one if that is possible, and otherwise a guided one."""
        return self.guarded() if self._is_derivable else self.guided()

    @cached_property
    def _is_derivable(self) -> bool:
        try:
            return self.mapping.is_matching and self.derived is not None
        except Undecided:
            return False

    def axioms(self, trace: Iterable[Event]) -> Iterator[tuple[FromEvent | str, Iterable[Axiom]]]:
        """What the trace maps to: each event or matching rule with its axioms."""
        mapping = self.mapping
        events = [checked(event, mapping.events) if mapping.events else event for event in trace]
        for number, event in enumerate(events, 1):
            yield FromEvent(number, event), mapping.axioms_of(event, number)
        for rule in mapping.matched(events, Conditions(mapping.events, self._timeout, self._solver)):
            yield rule.name, rule.body

    def reasoner(self, trace: Iterable[Event] = ()) -> Reasoner:
        """A new reasoner with the ontology and what the trace maps to."""
        reasoner = Reasoner(self.mapping.ontology, timeout=self._timeout, solver=self._solver)
        for source, axioms in self.axioms(trace):
            reasoner.add(axioms, source)
        return reasoner

    def query(self, trace: Iterable[Event], sparql: str | Source) -> Answers:
        """SPARQL over the facts that the trace's knowledge base entails."""
        source = Source("<query>", sparql) if isinstance(sparql, str) else sparql
        return run_query(self.reasoner(trace), self.mapping.ontology, source)
