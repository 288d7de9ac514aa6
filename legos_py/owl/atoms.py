"""The atoms that rules have been matched with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

Atom = tuple[int, ...]  # a predicate and one or two elements; in a rule, variables from 0 or ~element
_Index = dict[int, list[Atom]]


class Atoms(dict[Atom, None]):
    """An index is built when it is first asked for, and then kept up. Most are never needed."""

    def __init__(self) -> None:
        self.of: defaultdict[int, list[Atom]] = defaultdict(list)
        self._indexes: dict[int, dict[int, _Index]] = {}
        self._mentions: _Index | None = None

    def add(self, atom: Atom) -> None:
        self[atom] = None
        self.of[atom[0]].append(atom)
        if atom[0] in self._indexes:
            for place, index in self._indexes[atom[0]].items():
                index.setdefault(atom[place], []).append(atom)
        if self._mentions is not None:
            for element in atom[1:]:
                self._mentions.setdefault(element, []).append(atom)

    def truncate(self, size: int) -> None:
        for _ in range(len(self) - size):
            atom = self.popitem()[0]
            _unfile(self.of, atom[0])
            if atom[0] in self._indexes:
                for place, index in self._indexes[atom[0]].items():
                    _unfile(index, atom[place])
                if atom[0] not in self.of:  # the predicate may be gone with its last atom
                    del self._indexes[atom[0]]
            if self._mentions is not None:
                for element in atom[1:]:
                    _unfile(self._mentions, element)

    def having(self, predicate: int, place: int, element: int) -> Sequence[Atom]:
        """The atoms of the predicate with this element as their argument 1 or 2."""
        if predicate not in self.of:
            return ()
        indexes = self._indexes.get(predicate) or self._indexes.setdefault(predicate, {})
        if place not in indexes:
            index = indexes[place] = {}
            for atom in self.of[predicate]:
                index.setdefault(atom[place], []).append(atom)
        return indexes[place].get(element, ())

    def mentioning(self, element: int) -> Sequence[Atom]:
        if self._mentions is None:
            self._mentions = {}
            for atom in self:
                for other in atom[1:]:
                    self._mentions.setdefault(other, []).append(atom)
        return self._mentions.get(element, ())


def _unfile(index: _Index, key: int) -> None:
    atoms = index[key]
    atoms.pop()
    if not atoms:
        del index[key]
