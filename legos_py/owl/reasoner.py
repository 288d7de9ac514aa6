"""Consistency and entailment: open-world, without unique names, and incremental.

An answer needs a finite model or a refutation in hand. Nothing here assumes that
models are finite, so an ontology that has only infinite ones stays undecided.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from legos_py.logic.limits import allow_nesting
from legos_py.logic.source import InputError, InternalError, Undecided
from legos_py.owl.clauses import Clausifier
from legos_py.owl.domain import Domain
from legos_py.owl.entailment import counterexamples
from legos_py.owl.grounding import EQUAL, THING, Grounding
from legos_py.owl.ontology import Ontology
from legos_py.owl.search import Search
from legos_py.owl.syntax import OWL, UNREAD, Axiom, NotUnderstood, leaves, show
from legos_py.smt import Deadline

_GAPS_SHOWN = 5
_ASSERTIONS = {"C": "ClassAssertion", "R": "ObjectPropertyAssertion", "P": "DataPropertyAssertion"}


class Premise(NamedTuple):
    """An axiom, and where it comes from if that is not the ontology."""

    axiom: Axiom
    source: Any = None

    def __str__(self) -> str:
        return show(self.axiom) if self.source is None else f"{show(self.axiom)}  [{self.source}]"


class Consistency(NamedTuple):
    """`consistent` is None, with a `reason`, if that is undecided."""

    consistent: bool | None
    reason: str | None = None
    justification: tuple[Premise, ...] = ()
    minimal: bool = False  # no premise of the justification can be left out

    def to_json(self) -> dict[str, Any]:
        if self.consistent is False:
            premises = [str(premise) for premise in self.justification]
            return {"consistent": False, "justification": premises, "minimal": self.minimal}
        return {"consistent": True} if self.consistent else {"consistent": None, "reason": self.reason}

    def __str__(self) -> str:
        if self.consistent is not False:
            return "consistent" if self.consistent else f"undecided: {self.reason}"
        title = "inconsistent, because of" + (":" if self.minimal else " (perhaps not all are needed):")
        return "\n  ".join([title, *map(str, self.justification)])


class Reasoner:
    """A growing knowledge base. `timeout` is for each question. Not for use by two threads at once."""

    def __init__(
        self, ontology: Ontology | None = None, *, timeout: float | None = 60, solver: str = "z3"
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise InputError.at(None, "the timeout must be a positive number of seconds")
        allow_nesting()
        self._timeout, self._solver = timeout, solver
        self._ground = Grounding(solver)
        self._domain = Domain(self._ground)
        self._clausifier = Clausifier(self._ground, self._domain)
        self._definitions: list[Premise] = self._ground.journal.track([])
        self._search = Search(self._ground, self._domain, solver)
        self._domain.individual("_:anything")  # no domain is empty
        self.add(ontology.axioms if ontology else ())

    def add(self, axioms: Iterable[Axiom], source: Any = None) -> None:
        self._add([Premise(axiom, source) for axiom in axioms])

    def _add(self, premises: Sequence[Premise]) -> None:
        for premise in sorted(premises, key=lambda premise: premise.axiom[0] != "DatatypeDefinition"):
            if premise.axiom[0] == "DatatypeDefinition":
                self._definitions.append(premise)
            self._clausifier.add(premise.axiom, premise)

    def push(self) -> None:
        self._search.push()

    def pop(self) -> None:
        """Take back all that was added since the matching `push`."""
        self._search.pop()

    def keep(self) -> None:
        """In place of `pop`: what was added stays, with all that was derived from it."""
        self._search.keep()

    @contextmanager
    def assuming(self, axioms: Iterable[Axiom] = (), source: Any = None) -> Iterator[None]:
        self.push()
        try:
            self.add(axioms, source)
            yield
        finally:
            self.pop()

    def is_consistent(self, deadline: Deadline | None = None) -> bool:
        """Raises `Undecided`, also if the axioms that are understood have a model and there are others."""
        if not self._search.has_model(deadline or Deadline(self._timeout)):
            return False
        self._refuse_gaps()
        return True

    def _refuse_gaps(self) -> None:
        if self._ground.gaps:
            gaps = [
                f"{premise} is not understood: {why}" for premise, why in dict.fromkeys(self._ground.gaps)
            ]
            more = f"; and {len(gaps) - _GAPS_SHOWN} more" if len(gaps) > _GAPS_SHOWN else ""
            raise Undecided("; ".join(gaps[:_GAPS_SHOWN]) + more)

    def check(self) -> Consistency:
        try:
            if self.is_consistent():
                return Consistency(True)
        except Undecided as error:
            return Consistency(None, str(error))
        # The verdict is in, so it should not wait long for a shorter reason.
        deadline = Deadline(self._timeout and max(self._timeout / 10, 1))
        premises = list(dict.fromkeys([*self._definitions, *self._ground.origins(deadline)]))
        needed = self._minimise(premises, deadline)
        found = premises if needed is None else needed
        return Consistency(False, None, tuple(sorted(found, key=_reading_order)), needed is not None)

    def _minimise(self, premises: list[Premise], deadline: Deadline) -> list[Premise] | None:
        """A minimal inconsistent part of the premises by QuickXplain, or None if time runs out."""
        fresh = Reasoner(solver=self._solver)

        def needed(rest: list[Premise], is_new: bool) -> list[Premise]:
            if is_new and not fresh._search.has_model(deadline):
                return []
            if len(rest) <= 1:
                return rest
            early, late = rest[: len(rest) // 2], rest[len(rest) // 2 :]
            late = under(early, late)
            return under(late, early) + late

        def under(taken: list[Premise], rest: list[Premise]) -> list[Premise]:
            with fresh.assuming():
                fresh._add(taken)
                return needed(rest, bool(taken))

        try:
            found = needed(premises, False)
            fresh._add(found)
            if fresh._search.has_model(deadline):
                raise InternalError("a justification is consistent")
        except Undecided:
            return None
        return found

    def suspects(self) -> list[Premise]:
        """After an inconsistency: premises that suffice for it, found without any search."""
        return self._ground.origins()

    def entails(self, axiom: Axiom) -> bool:
        """Raises `Undecided`."""
        if axiom[0] == UNREAD:
            raise Undecided(f"{axiom[1]} is not understood: {axiom[2]}")
        with suppress(NotUnderstood):
            if any(sort == "I" and leaf.startswith("_:") for sort, leaf in leaves(axiom)):
                raise Undecided(f"entailment of {show(axiom)} is not supported: it has a blank node")
        deadline = Deadline(self._timeout)
        try:
            leaves(axiom)
            cases = list(counterexamples(axiom))
        except NotUnderstood as error:
            raise Undecided(f"{show(axiom)} is not understood: {error}") from None
        # What is derived under an assumption is taken back with it, so the next question would start afresh.
        self._ground.saturate(deadline)
        for case in cases:
            with self.assuming(case, "the question"):
                if self.is_consistent(deadline):
                    return False
        return True

    def facts(self, about: str | None = None, using: Container[str] | None = None) -> list[Axiom]:
        """The entailed assertions, perhaps only about one individual or with some classes and properties."""
        deadline, domain, matched = Deadline(self._timeout), self._domain, self._ground.matched
        if not self.is_consistent(deadline):
            raise InputError.at(None, "the knowledge base is inconsistent, so every fact follows from it")
        names: dict[int, Any] = {e: name for name, e in domain.elements.items() if name != "_:anything"}
        keys: Any = self._clausifier.predicates.items()
        meanings = {predicate: key for key, predicate in keys if key[0] in _ASSERTIONS}
        meanings |= {THING: ("C", OWL + "Thing"), EQUAL: ("=", OWL + "sameAs")}
        # What is entailed is true in the model that was just found, and so has been matched.
        atoms = [
            atom
            for atom in (matched if about is None else matched.mentioning(domain.elements.get(about, -1)))
            if atom[0] in meanings and atom[1] in names and atom[-1] in names
            if about in (None, names[atom[1]]) and (using is None or meanings[atom[0]][1] in using)
        ]
        with self.assuming():
            entailed = self._search.entailed(list(dict.fromkeys(atoms)), deadline)
            self._refuse_gaps()
        found = []
        for atom in filter(entailed.__contains__, dict.fromkeys(atoms)):
            sort, iri = meanings[atom[0]]
            args = [domain.spellings.get(element) or names[element] for element in atom[1:]]
            found.append(("SameIndividual", *args) if sort == "=" else (_ASSERTIONS[sort], iri, *args))
        return found


def _reading_order(premise: Premise) -> tuple[Any, ...]:
    """The ontology first. Sources of one type are ordered."""
    return (premise.source is not None, type(premise.source).__name__, premise.source or "", str(premise))
