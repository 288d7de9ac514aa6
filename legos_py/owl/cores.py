"""All minimal inconsistent choices among groups of axioms, by MARCO (Liffiton and others, 2016).

`analysis.cores` shrinks one core of requirements and tolerates undecided trials. A guard needs every core,
of axioms that only the reasoner can judge.
"""

from __future__ import annotations

from collections.abc import Sequence

from legos_py.owl.labels import horn_conflicts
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
    found = horn_conflicts(ontology.axioms, groups, deadline)
    return sorted(_marco(reasoner, groups, deadline, Script(solver)) if found is None else found, key=sorted)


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
    reasoner: Reasoner, groups: Sequence[Sequence[Axiom]], deadline: Deadline, unexplored: Script
) -> list[Choice]:
    chosen = {index: unexplored.declare("Bool") for index in range(len(groups))}
    cores: list[Choice] = []
    while unexplored.check((), deadline):
        seed = frozenset(index for index, symbol in chosen.items() if unexplored.value(symbol))
        for index in chosen:  # a largest seed that is consistent rules out the most
            if not any(core <= seed | {index} for core in cores):
                seed |= {index}
        used = _core(reasoner, groups, seed, deadline)
        if used is None:
            unexplored.add(any_of([chosen[index] for index in chosen if index not in seed]))
            continue
        for index in sorted(used):
            if index in used:
                used = _core(reasoner, groups, used - {index}, deadline) or used
        cores.append(used)
        unexplored.add(any_of([f"(not {chosen[index]})" for index in sorted(used)]))
    unexplored.close()
    return cores
