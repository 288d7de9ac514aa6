"""Symbolic objects, and the domain D of those over which the search ranges."""

from __future__ import annotations

from collections.abc import Collection

from legos_py.solver.problem import Relation
from legos_py.solver.symbols import Symbols


class Object:
    """A row of terms. It is in the trace if the Boolean symbol `present` is true."""

    __slots__ = ("differs_from", "is_member", "links", "present", "relation", "terms")

    def __init__(self, relation: Relation, terms: tuple[str, ...], present: str) -> None:
        self.relation = relation
        self.terms = terms
        self.present = present
        self.is_member = False  # of D
        self.links = 0  # how many rows of its kind lead to it, each the reason for the next
        self.differs_from: Collection[Object] = ()  # as clauses already say, where both are present

    def row_for(self, relation: Relation) -> tuple[str, ...]:
        """Its terms as a row of its own relation, or of the time points."""
        return self.terms if relation is self.relation else self.terms[self.relation.data :]


class Domain:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self.members: list[Object] = []
        self.of: dict[Relation, list[Object]] = {}

    def join(self, newcomer: Object) -> None:
        newcomer.is_member = True
        self.of.setdefault(newcomer.relation, []).append(newcomer)
        self.members.append(newcomer)

    def adds_nothing(self, newest: Object) -> str:
        """A symbol that says: the newest member is absent, or equals an older one.

        With all of these true we have the under-approximation. The fewest that must be false are the
        fewest distinct, present members that the over-approximation allows.
        """
        peers = self.of[newest.relation][:-1]
        older = [(peer.present, peer.terms) for peer in peers if peer not in newest.differs_from]
        reused = self._symbols.fresh("r")
        is_repeated = self._symbols.one_of(newest.relation, newest.terms, older)
        self._symbols.solver.add(f"(=> (and {reused} {newest.present}) {is_repeated})")
        return reused
