"""Symbolic objects, and the domain D of those over which the search ranges."""

from __future__ import annotations

from legos_py.smt import text
from legos_py.solver.problem import Relation
from legos_py.solver.symbols import Symbols


class Object:
    """A row of terms. It is in the trace if the Boolean symbol `present` is true."""

    __slots__ = ("duplicate", "first", "present", "relation", "terms")

    def __init__(self, relation: Relation, terms: tuple[str, ...], present: str) -> None:
        self.relation = relation
        self.terms = terms
        self.present = present
        self.duplicate: str | None = None  # once in D: that it equals an older, present member
        self.first: str | None = None

    def row_for(self, relation: Relation) -> tuple[str, ...]:
        """Its terms as a row of its own relation, or of the time points."""
        return self.terms if relation is self.relation else self.terms[self.relation.data :]


class Domain:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self.members: list[Object] = []
        self.of: dict[Relation, list[Object]] = {}

    def join(self, newcomer: Object) -> str:
        """Add an object. The symbol returned says that it adds nothing: it is absent, or an older member.

        With all of these true we have the under-approximation. The fewest that must be false are the
        fewest distinct, present members that the over-approximation allows.
        """
        peers = self.of.setdefault(newcomer.relation, [])
        newcomer.duplicate = self.equals_one_of(newcomer, peers)
        peers.append(newcomer)
        self.members.append(newcomer)
        reused = self._symbols.fresh("r")
        self._symbols.solver.add(f"(=> (and {reused} {newcomer.present}) {newcomer.duplicate})")
        return reused

    def equals_one_of(self, subject: Object, others: list[Object]) -> str:
        options = []
        for other in others:
            conditions = self._symbols.equalities(subject.terms, other.terms)
            if conditions is not None:
                options.append(text.all_of([other.present, *conditions]))
        return text.any_of(options)

    def is_first(self, member: Object) -> str:
        """A symbol that is true exactly if the member is present and no older one equals it."""
        if member.first is None:
            member.first = self._symbols.fresh("f")
            self._symbols.solver.add(f"(= {member.first} (and {member.present} (not {member.duplicate})))")
        return member.first
