"""All minimal inconsistent choices among groups of axioms, by MARCO (Liffiton and others, 2016).

`analysis.cores` shrinks one core of requirements and tolerates undecided trials. A guard needs every core,
of axioms that only the reasoner can judge.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from legos_py.logic.source import Undecided
from legos_py.owl.atoms import Atom
from legos_py.owl.clauses import Clausifier
from legos_py.owl.domain import Domain
from legos_py.owl.grounding import Cause, Grounding
from legos_py.owl.ontology import Ontology
from legos_py.owl.reasoner import Reasoner
from legos_py.owl.script import Script
from legos_py.owl.syntax import Axiom
from legos_py.smt import Deadline
from legos_py.smt.text import any_of

Choice = frozenset[int]


def minimal_inconsistent_sets(
    ontology: Ontology, groups: Sequence[Sequence[Axiom]], timeout: float | None = 60, solver: str = "z3"
) -> list[Choice]:
    """Sets of indexes into `groups`. Raises `Undecided`: a partial list would allow too much."""
    deadline = Deadline(timeout)
    reasoner = Reasoner(ontology, solver=solver)
    if not reasoner.is_consistent(deadline):
        return [frozenset()]
    if _core(reasoner, groups, frozenset(range(len(groups))), deadline) is None:
        return []
    found: list[Choice] = []
    for scope in _scopes(ontology, groups, deadline):
        _marco(reasoner, groups, scope, found, deadline, Script(solver))
    return sorted(found, key=sorted)


def _core(
    reasoner: Reasoner, groups: Sequence[Sequence[Axiom]], choice: Choice, deadline: Deadline
) -> Choice | None:
    """None if the choice is consistent; otherwise the part that the refutation used."""
    with reasoner.assuming():
        for index in sorted(choice):
            reasoner.add(groups[index], index)
        if reasoner.is_consistent(deadline):
            return None
        return choice & {premise.source for premise in reasoner.suspects()}


def _marco(
    reasoner: Reasoner,
    groups: Sequence[Sequence[Axiom]],
    scope: Choice,
    found: list[Choice],
    deadline: Deadline,
    unexplored: Script,
) -> None:
    chosen = {index: unexplored.declare("Bool") for index in sorted(scope)}
    cores: list[Choice] = []

    def exclude(core: Choice) -> None:
        cores.append(core)
        unexplored.add(any_of([f"(not {chosen[index]})" for index in sorted(core)]))

    for core in found:
        if core <= scope:
            exclude(core)
    while unexplored.check((), deadline):
        seed = frozenset(index for index, symbol in chosen.items() if unexplored.value(symbol))
        for index in chosen:  # a largest seed that is consistent rules out the most
            if not any(core <= seed | {index} for core in cores):
                seed |= {index}
        used = _core(reasoner, groups, seed, deadline)
        if used is None:
            unexplored.add(any_of([chosen[index] for index in sorted(scope - seed)]))
            continue
        for index in sorted(used):
            if index in used:
                used = _core(reasoner, groups, used - {index}, deadline) or used
        found.append(used)
        exclude(used)
    unexplored.close()


class _AllDerivations(Grounding):
    """Goes on past contradictions, and keeps every way to derive each atom. It is for Horn rules only."""

    def __init__(self) -> None:
        super().__init__("z3")
        self.derivations: dict[Atom | None, list[Cause]] = {}

    def emit(
        self, origin: Any, body: Sequence[Atom], head: Sequence[Atom], formulas: Sequence[str] = ()
    ) -> None:
        if len(head) > 1 or formulas or (head and head[0][0] in self.handlers):
            raise Undecided("not Horn")
        self.derivations.setdefault(head[0] if head else None, []).append(Cause(origin, body))
        if head:
            super().emit(origin, body, head)

    def rests_on(self, atom: Atom, predicate: int) -> bool:
        return False  # among fewer groups it may have another cause

    def cones(self) -> Iterator[Choice]:
        """For each contradiction, the origins behind any of its derivations."""
        for clash in self.derivations.get(None, ()):
            if all(atom in self.certain for atom in clash.body):
                causes, seen = [clash], set[Atom]()
                for cause in causes:
                    for atom in set(cause.body) - seen:
                        seen.add(atom)
                        causes += self.derivations[atom]
                yield frozenset(cause.origin for cause in causes if cause.origin is not None)


def _scopes(ontology: Ontology, groups: Sequence[Sequence[Axiom]], deadline: Deadline) -> list[Choice]:
    """Sets such that each minimal inconsistent one lies within one of them.

    MARCO visits every maximal consistent set, and k independent conflicts make 2**k of those.
    """
    everything = [frozenset(range(len(groups)))]
    ground = _AllDerivations()
    clausifier = Clausifier(ground, Domain(ground))
    axioms = [
        (axiom, index) for index, group in [(None, ontology.axioms), *enumerate(groups)] for axiom in group
    ]
    try:
        for axiom, index in sorted(axioms, key=lambda pair: pair[0][0] != "DatatypeDefinition"):
            if axiom[0] == "HasKey":  # merely naming an individual can then matter
                return everything
            clausifier.add(axiom, index)
        clausifier.add(("Declaration", ("NamedIndividual", "_:anything")), None)
        ground.saturate(deadline)
    except Undecided:
        return everything
    return (
        everything if ground.gaps else sorted(set(ground.cones()), key=lambda cone: (len(cone), sorted(cone)))
    )
