"""Hypotheses that end a chase such as "each use is followed by another".

A witness in such a chain lies in a window of its own, so being the latest there stops nothing. The row to
argue about is the latest with the data that the chain keeps: of all, or of those up to an event of the goal.
For a chain into the past it is the earliest, of all or from that event on.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from legos_py.solver.compiled import BOTH
from legos_py.solver.domain import Object
from legos_py.solver.grounding import Ground, Grounder
from legos_py.solver.problem import Relation

_SHORTEST_CHAIN = 3
_MOST_ANCHORS = 3

_Chain = tuple[Relation, tuple[tuple[int, str], ...]]  # the columns that its rows share, with their terms


class Hypotheses:
    """Each is an `exists` that may be true or false, so it assumes nothing."""

    def __init__(self, grounder: Grounder, goal: Ground, order: str) -> None:
        self.grounds: list[Ground] = []
        self._grounder, self._order = grounder, order
        self._anchors = list(islice(_witnesses(goal), _MOST_ANCHORS))
        self._tried: set[_Chain] = set()

    def extend(self) -> None:
        """Take up the longest chain that has none yet."""
        chains = Counter(
            (subject.relation, tuple(self._grounder.pinned_data(ground)))
            for ground in self._grounder.grounds.values()
            if (subject := _subject(ground)) and subject.is_member
        )
        for chain, length in chains.most_common():
            if length >= _SHORTEST_CHAIN and chain not in self._tried:
                self._tried.add(chain)
                for anchor in (None, *self._anchors):
                    self._add(chain, anchor)
                return

    def _add(self, chain: _Chain, anchor: Object | None) -> None:
        relation, shared = chain
        place = () if anchor is None else anchor.relation.place(anchor.terms)
        order = None if anchor is None else self._order
        derived = self._grounder.deriver.has_row(relation, tuple(column for column, _ in shared), order)
        ground = self._grounder.ground(derived.node, derived.args([*(term for _, term in shared), *place]))
        self._grounder.require(ground, BOTH)
        self.grounds.append(ground)


def _subject(ground: Ground) -> Object | None:
    subject = ground.witness.subject if ground.witness and ground.node.kind == "exists" else None
    return None if subject is None or subject.relation.is_values else subject


def _witnesses(goal: Ground) -> Iterator[Object]:
    """The outermost first."""
    todo, seen = [goal], {goal}
    for ground in todo:
        if subject := _subject(ground):
            yield subject
        for call in ground.witness.calls if ground.witness else ():
            if call not in seen:
                seen.add(call)
                todo.append(call)
