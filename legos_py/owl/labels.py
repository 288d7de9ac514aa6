"""The minimal inconsistent choices among Horn axioms, by labels as in de Kleer's ATMS (1986).

MARCO visits every maximal consistent choice, and k independent conflicts make 2**k of those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Any

from legos_py.owl.atoms import Atom
from legos_py.owl.clauses import Clausifier
from legos_py.owl.domain import Domain
from legos_py.owl.grounding import Cause, Grounding
from legos_py.owl.syntax import Axiom
from legos_py.smt import Deadline

_CLASH: Atom = ()


class _NotHorn(Exception):
    pass


class _AllDerivations(Grounding):
    """Goes on past contradictions, and keeps every way to derive each atom. An origin is a set, in bits."""

    def __init__(self) -> None:
        super().__init__("z3")
        self.derivations: dict[Atom, list[Cause]] = defaultdict(list)

    def emit(
        self, origin: Any, body: Sequence[Atom], head: Sequence[Atom], formulas: Sequence[str] = ()
    ) -> None:
        if len(head) > 1 or formulas or (head and head[0][0] in self.handlers):
            raise _NotHorn
        self.derivations[head[0] if head else _CLASH].append(Cause(origin or 0, body))
        if head:
            super().emit(origin, body, head)

    def rests_on(self, atom: Atom, predicate: int) -> bool:
        return False  # among fewer groups it may have another cause


def horn_conflicts(
    given: Sequence[Axiom], groups: Sequence[Sequence[Axiom]], deadline: Deadline
) -> list[frozenset[int]] | None:
    """None if the axioms leave choices, or some of them act in ways that a derivation does not show."""
    ground = _AllDerivations()
    clausifier = Clausifier(ground, Domain(ground))
    axioms = [(axiom, 0) for axiom in sorted(given, key=lambda axiom: axiom[0] != "DatatypeDefinition")]
    axioms += [(axiom, 1 << index) for index, group in enumerate(groups) for axiom in group]
    if any(axiom[0] == "HasKey" or (bit and axiom[0] == "DatatypeDefinition") for axiom, bit in axioms):
        return None
    try:
        for axiom, bit in [(("Declaration", ("NamedIndividual", "_:anything")), 0), *axioms]:
            clausifier.add(axiom, bit)
        ground.saturate(deadline)
    except _NotHorn:
        return None
    if ground.gaps:
        return None
    conflicts = _least_causes(ground.derivations, deadline)
    return [frozenset(index for index in range(len(groups)) if bits >> index & 1) for bits in conflicts]


def _least_causes(derivations: dict[Atom, list[Cause]], deadline: Deadline) -> list[int]:
    """Smaller sets come first, so each that enters an atom's label is minimal."""
    uses: dict[Atom, list[tuple[Atom, Cause]]] = {_CLASH: []}
    waiting: list[tuple[int, int, Atom]] = []
    for head in (relevant := [_CLASH]):
        for cause in derivations[head]:
            if not cause.body:
                heappush(waiting, (cause.origin.bit_count(), cause.origin, head))
            for atom in cause.body:
                if atom not in uses:
                    relevant.append(atom)
                uses.setdefault(atom, []).append((head, cause))
    labels: dict[Atom, list[int]] = {atom: [] for atom in uses}

    def is_new(bits: int, atom: Atom) -> bool:
        return all(known & ~bits for known in labels[atom]) and all(known & ~bits for known in labels[_CLASH])

    while waiting:
        _, bits, atom = heappop(waiting)
        deadline.remaining()
        if is_new(bits, atom):
            labels[atom].append(bits)
            for head, (origin, body) in uses[atom]:
                unions = {bits | origin}
                for other in body:
                    if other != atom:
                        deadline.remaining()
                        unions = {union | known for union in unions for known in labels[other]}
                for union in unions:
                    if is_new(union, head):
                        heappush(waiting, (union.bit_count(), union, head))
    return labels[_CLASH]
