"""Elements: individuals, data values, and the witnesses of existentials.

An existential is first CLOSED: under an assumption, some element that is already there must do. That is the
under-approximation, and its models are finite. When the assumption is in a core, the existential is OPENED:
it gets witnesses of its own, which may still turn out equal to other elements.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import combinations, islice
from math import comb
from typing import Any, NamedTuple

from legos_py.owl.grounding import NAMED, OPTION, SYMBOLIC, THING, Atom, Grounding, equal
from legos_py.owl.ranges import Range, Unknown, contains
from legos_py.owl.syntax import Literal, NotUnderstood
from legos_py.owl.values import Value, value_of

MAX_WITNESSES = 300  # for one cardinality
_MAX_COMBINATIONS = 50_000
_REUSED = 3  # how many early witnesses, late ones and ancestors a closed existential may choose from


class Role(NamedTuple):
    predicate: int
    inverse: bool = False

    def link(self, a: int, b: int) -> Atom:
        return (self.predicate, b, a) if self.inverse else (self.predicate, a, b)


class AtLeast(NamedTuple):
    size: int
    role: Role
    filler: int


class Domain:
    def __init__(self, grounding: Grounding) -> None:
        self._ground, self._journal = grounding, grounding.journal
        self.elements: dict[Hashable, int] = {}
        self.values: dict[int, Value | Unknown] = {}
        self.spellings: dict[int, Literal] = {}
        self.has_maximum = False
        self._keys: dict[Value, int] = {}
        self._parents: dict[int, int] = {}
        self._witnesses: dict[int, list[tuple[int, ...]]] = {}
        self.closed: dict[str, tuple[AtLeast, Atom]] = {}
        self._opened: dict[str, None] = {}

    def individual(self, name: str) -> int:
        element = self.elements.get(name)
        if element is None:
            element = next(self._ground.numbers)
            self._journal.put(self.elements, name, element)
            self._ground.emit(None, (), ((THING, element),))
            if not name.startswith("_:"):
                self._ground.emit(None, (), ((NAMED, element),))
        return element

    def constant(self, value: Value) -> int:
        if value not in self.elements:
            self._journal.put(self.elements, value, next(self._ground.numbers))
            self._journal.put(self.values, self.elements[value], value)
        return self.elements[value]

    def literal(self, literal: Literal) -> int:
        element = self.constant(value_of(literal))
        if element not in self.spellings:
            self._journal.put(self.spellings, element, literal)
        return element

    def inside(self, range_: Range, origin: Any, element: int) -> bool | str:
        value = self.values[element]
        if isinstance(value, Value):
            return contains(range_, value)
        try:
            return value.inside(range_)
        except NotUnderstood as error:
            self._journal.attach(self._ground.gaps, (origin, str(error)))
            return True

    def same(self, a: int, b: int) -> bool | str:
        first, second = self.values[a], self.values[b]
        if a == b or not isinstance(first, Unknown):
            return a == b or (isinstance(second, Unknown) and second.inside(first))
        return first.equals(second) if isinstance(second, Unknown) else first.inside(second)

    def differ(self, a: int, b: int) -> bool | str:
        same = self.same(a, b)
        return f"(not {same})" if isinstance(same, str) else not same

    def at_most(self, size: int, origin: Any, atom: Atom) -> None:
        """`atom` links an element to one more of those that it may have only `size` of."""
        others = self._ground.links(atom[0], atom[1])[:-1]
        if comb(len(others), size) > _MAX_COMBINATIONS:
            self._journal.attach(self._ground.gaps, (origin, "too many candidates for a maximum cardinality"))
            return
        for chosen in combinations(others, size):
            body = (*chosen, atom)
            pairs = list(combinations([link[2] for link in body], 2))
            if atom[2] in self.values:
                self._ground.emit_tested(None, body, (), [self.same(a, b) for a, b in pairs])
            else:
                self._ground.emit(None, body, [equal(a, b) for a, b in pairs])

    def some_values(self, size: int, predicate: int, range_: Range, origin: Any, atom: Atom) -> None:
        ground = self._ground
        stated = [link[2] for link in ground.links(predicate, atom[1]) if link in ground.certain]
        fitting = (
            value for e in stated if isinstance(value := self.values[e], Value) and contains(range_, value)
        )
        if len(list(fitting)) >= size:
            return
        witnesses = [next(ground.numbers) for _ in range(size)]
        for witness in witnesses:
            self._journal.put(
                self.values, witness, Unknown(ground.script.declare, ground.script.add, self._key)
            )
            ground.emit(None, (), ((SYMBOLIC, witness),))
            ground.emit(None, (atom,), ((predicate, atom[1], witness),))
            ground.emit_tested(None, (atom,), (), [self.inside(range_, origin, witness)])
        for a, b in combinations(witnesses, 2):
            ground.emit_tested(None, (atom,), (), [self.differ(a, b)])

    def _key(self, value: Value) -> int:
        if value not in self._keys:
            self._journal.put(self._keys, value, len(self._keys))
        return self._keys[value]

    def at_least(self, need: AtLeast, atom: Atom) -> None:
        ground, owner = self._ground, atom[1]
        links = ground.links(need.role.predicate, owner, need.role.inverse) if need.size == 1 else ()
        neighbours = [link[1 if need.role.inverse else 2] for link in links]
        if any(all(part in ground.certain for part in _meets(need, owner, (e,))) for e in neighbours):
            return
        earlier = self._witnesses.get(atom[0])
        # Under a maximum, a shared witness makes its owners equal. So individuals get their own.
        if earlier is None or (self.has_maximum and owner not in self._parents):
            self._open(need, atom)
            return
        choices = [*earlier[:_REUSED], *earlier[-_REUSED:], *((e,) for e in neighbours[: 2 * _REUSED])]
        element: int | None = owner
        for _ in range(_REUSED if need.size == 1 else 0):
            if element is not None:
                choices.append((element,))
                element = self._parents.get(element)
        options = []
        for choice in dict.fromkeys(choices):
            options.append((OPTION, next(ground.numbers)))
            self._provide(need, owner, choice, options[-1])
        assumption = ground.script.declare("Bool")
        self._journal.put(self.closed, assumption, (need, atom))
        ground.emit(None, (atom,), options, [f"(not {assumption})"])

    def assumptions(self, skipped: int) -> list[str]:
        latest = islice(reversed(self.closed), len(self.closed) - skipped)
        return [name for name in latest if name not in self._opened][::-1]

    def open(self, core: Iterable[str]) -> None:
        for name in core:
            if name in self.closed:
                self._journal.put(self._opened, name)
                self._ground.script.add(f"(not {name})")
                self._ground.later.append(partial(self._open, *self.closed[name]))

    def _open(self, need: AtLeast, atom: Atom) -> None:
        witnesses = tuple(next(self._ground.numbers) for _ in range(need.size))
        self._journal.file(self._witnesses, atom[0], witnesses)
        for witness in witnesses:
            self._journal.put(self._parents, witness, atom[1])
        self._provide(need, atom[1], witnesses, atom)

    def _provide(self, need: AtLeast, owner: int, elements: Sequence[int], condition: Atom) -> None:
        for part in _meets(need, owner, elements):
            self._ground.emit(None, (condition,), (part,))
        for a, b in combinations(elements, 2):
            self._ground.emit(None, (condition, equal(a, b)), ())


def _meets(need: AtLeast, owner: int, elements: Sequence[int]) -> list[Atom]:
    return [part for e in elements for part in ((THING, e), need.role.link(owner, e), (need.filler, e))]
