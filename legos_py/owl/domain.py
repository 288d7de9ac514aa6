"""Elements: individuals, data values, and the witnesses of existentials.

An existential is first CLOSED: under an assumption, some element that is already there must do. That is the
under-approximation, and its models are finite. When the assumption is in a core, the existential is OPENED:
it gets witnesses of its own, which may still turn out equal to other elements. Before all that, one
assumption has every owner share the first witness, which costs a clause each and mostly works.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from functools import partial
from itertools import combinations, islice
from math import comb
from typing import Any, NamedTuple

from legos_py.owl.atoms import Atom
from legos_py.owl.grounding import DIFFERENT, NAMED, OPTION, SYMBOLIC, THING, WITNESS, Grounding, Rule, equal
from legos_py.owl.ranges import Range, Unknown, contains
from legos_py.owl.syntax import Literal, NotUnderstood
from legos_py.owl.values import Value, value_of

MAX_WITNESSES = 300  # for one cardinality
_MAX_COMBINATIONS = 50_000
_FEW_COMBINATIONS = 10
_PATTERN = 5
_REUSED = 3  # how many early witnesses, late ones and ancestors a closed existential may choose from


class Role(NamedTuple):
    predicate: int
    inverse: bool = False

    def link(self, a: int, b: int) -> Atom:
        return (self.predicate, b, a) if self.inverse else (self.predicate, a, b)

    def inverted(self) -> Role:
        return Role(self.predicate, not self.inverse)


class AtLeast(NamedTuple):
    size: int
    role: Role
    filler: int


class Domain:
    def __init__(self, grounding: Grounding) -> None:
        self._ground, track = grounding, grounding.journal.track
        self.elements: dict[Hashable, int] = track({})
        self.values: dict[int, Value | Unknown] = track({})
        self.spellings: dict[int, Literal] = track({})
        self.limited: dict[Role, None] = track({})  # some element may have only so many of these
        self.functional: dict[int, Any] = track({})  # data predicates, with the origin that says so
        self.crowded: list[tuple[int, Atom]] = track([])  # maximums that are checked on each model
        self._wider: dict[Role, list[Role]] = track({})
        self._apart: dict[Atom, None] = track({})
        self._alike: dict[tuple[int, int], list[str]] = track({})  # closed ones, by existential and depth
        self._kinds: dict[str, tuple[int, int]] = track({})
        self._sharers: dict[int, list[Atom]] = track({})
        self._sharing: dict[int, tuple[str, Atom]] = track({})
        self._keys: dict[Value, int] = track({})
        self._parents: dict[int, int] = track({})
        self._witnesses: dict[int, list[tuple[int, ...]]] = track({})
        self.closed: dict[str, Callable[[], None]] = track({})  # each assumption, with how to do without it
        self._opened: dict[str, None] = track({})
        grounding.add_rule(Rule(((DIFFERENT, 0, 0),)))

    def individual(self, name: str, origin: Any = None) -> int:
        element = self.elements.get(name)
        if element is None:
            element = next(self._ground.numbers)
            self.elements[name] = element
            self._ground.emit(None, (), ((THING, element),))
            if not name.startswith("_:"):
                self._ground.emit(origin, (), ((NAMED, element),))
        return element

    def constant(self, value: Value) -> int:
        if value not in self.elements:
            self.elements[value] = next(self._ground.numbers)
            self.values[self.elements[value]] = value
        return self.elements[value]

    def literal(self, literal: Literal) -> int:
        element = self.constant(value_of(literal))
        if element not in self.spellings:
            self.spellings[element] = literal
        return element

    def inside(self, range_: Range, origin: Any, element: int) -> bool | str:
        value = self.values[element]
        if isinstance(value, Value):
            return contains(range_, value)
        try:
            return value.inside(range_)
        except NotUnderstood as error:
            self._ground.gaps.append((origin, str(error)))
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
        ground = self._ground
        links = ground.matched.having(atom[0], 1, atom[1])
        ways, is_data = comb(len(links) - 1, size), atom[2] in self.values
        if not is_data and size > 1 and ways > _FEW_COMBINATIONS:
            self.crowded.append((size, atom))
        elif is_data and ways > _MAX_COMBINATIONS:
            ground.gaps.append((origin, "too many candidates for a maximum cardinality"))
        elif ways:
            for chosen in combinations(links[:-1], size):
                ground.later.append(partial(self._some_equal, (*chosen, atom)))

    def thin_out(self, skipped: int, is_true: Callable[[Atom], bool]) -> bool:
        """Rule out the ways in which a model passes a maximum. False if there are none."""
        is_passed = False
        for size, predicate, owner in dict.fromkeys((n, *atom[:2]) for n, atom in self.crowded[skipped:]):
            distinct: list[Atom] = []
            for link in filter(is_true, self._ground.matched.having(predicate, 1, owner)):
                if not any(is_true(equal(link[2], other[2])) for other in distinct):
                    distinct.append(link)
            for start in range(len(distinct) - size):
                self._some_equal(distinct[start : start + size + 1])
                is_passed = True
        return is_passed

    def _some_equal(self, links: Sequence[Atom]) -> None:
        pairs = list(combinations([link[2] for link in links], 2))
        if links[0][2] in self.values:
            self._ground.emit_tested(None, links, (), [self.same(a, b) for a, b in pairs])
            return
        self._ground.emit(None, links, [equal(a, b) for a, b in pairs])
        for a, b in pairs if len(pairs) > 1 else ():
            self._tell_apart(a, b)

    def _tell_apart(self, a: int, b: int) -> None:
        """If values show that two elements differ, say so. The solver would spend a round on each pair."""
        ground, same = self._ground, equal(a, b)
        for predicate, origin in () if same in self._apart else self.functional.items():
            mine, theirs = (ground.matched.having(predicate, 1, element) for element in (a, b))
            if mine and theirs and self.same(mine[0][2], theirs[0][2]) is False:
                self._apart[same] = None
                ground.emit(origin, (same, mine[0], theirs[0]), ())
                return

    def some_values(self, size: int, predicate: int, range_: Range, origin: Any, atom: Atom) -> None:
        ground = self._ground
        stated = [link[2] for link in ground.matched.having(predicate, 1, atom[1]) if link in ground.certain]
        fitting = (
            value for e in stated if isinstance(value := self.values[e], Value) and contains(range_, value)
        )
        if len(list(fitting)) >= size:
            return
        witnesses = [next(ground.numbers) for _ in range(size)]
        for witness in witnesses:
            self.values[witness] = Unknown(ground.script.declare, ground.script.add, self._key)
            ground.emit(None, (), ((SYMBOLIC, witness),))
            ground.emit(None, (atom,), ((predicate, atom[1], witness),))
            ground.emit_tested(None, (atom,), (), [self.inside(range_, origin, witness)])
        for a, b in combinations(witnesses, 2):
            ground.emit_tested(None, (atom,), (), [self.differ(a, b)])

    def _key(self, value: Value) -> int:
        if value not in self._keys:
            self._keys[value] = len(self._keys)
        return self._keys[value]

    def at_least(self, need: AtLeast, atom: Atom) -> None:
        ground, owner = self._ground, atom[1]
        neighbours = self._neighbours(need, owner)
        if any(all(part in ground.certain for part in _meets(need, owner, (e,))) for e in neighbours):
            return
        if atom[0] not in self._witnesses:
            self._open(need, atom)
        elif self._is_limited(need.role.inverted()):  # a shared witness would make its owners equal
            self._alone(need, atom)
        else:
            self._share(need, atom)

    def _neighbours(self, need: AtLeast, owner: int) -> list[int]:
        predicate, inverse = need.role
        links = self._ground.matched.having(predicate, 1 + inverse, owner) if need.size == 1 else ()
        return [link[2 - inverse] for link in links]

    def include(self, narrow: Role, wide: Role) -> None:
        self._ground.journal.file(self._wider, narrow, wide)
        self._ground.journal.file(self._wider, narrow.inverted(), wide.inverted())

    def _is_limited(self, role: Role) -> bool:
        roles = [role]
        for known in roles:
            roles += [wide for wide in self._wider.get(known, ()) if wide not in roles]
        return any(role in self.limited for role in roles)

    def _share(self, need: AtLeast, atom: Atom) -> None:
        ground = self._ground
        if atom[0] not in self._sharing:
            assumption = ground.script.declare("Bool")
            option: Atom = (OPTION, next(ground.numbers))
            self._sharing[atom[0]] = assumption, option
            self.closed[assumption] = partial(self._stop_sharing, need, atom[0])
            ground.emit(None, (), (option,), [f"(not {assumption})"])
        assumption, option = self._sharing[atom[0]]
        if assumption in self._opened:
            self._alone(need, atom)
            return
        ground.journal.file(self._sharers, atom[0], atom)
        ground.activate(option)
        self._provide(need, atom[1], self._witnesses[atom[0]][0], (atom, option))

    def _stop_sharing(self, need: AtLeast, predicate: int) -> None:
        for atom in self._sharers[predicate]:
            self._alone(need, atom)

    def _alone(self, need: AtLeast, atom: Atom) -> None:
        """Individuals are finitely many, so each can have its own witnesses at once."""
        (self._close if atom[1] in self._parents else self._open)(need, atom)

    def _close(self, need: AtLeast, atom: Atom) -> None:
        ground, owner, earlier = self._ground, atom[1], self._witnesses[atom[0]]
        neighbours = self._neighbours(need, owner)
        choices = [*earlier[:_REUSED], *earlier[-_REUSED:], *((e,) for e in neighbours[: 2 * _REUSED])]
        line = [owner]
        while line[-1] in self._parents:
            line.append(self._parents[line[-1]])
        choices += [(element,) for element in line[:_REUSED] if need.size == 1]
        options: list[Atom] = []
        for choice in dict.fromkeys(choices):
            options.append((OPTION, next(ground.numbers)))
            self._provide(need, owner, choice, options[-1:])
        assumption = ground.script.declare("Bool")
        self.closed[assumption] = partial(self._open, need, atom)
        self._kinds[assumption] = atom[0], len(line)
        ground.journal.file(self._alike, self._kinds[assumption], assumption)
        ground.emit(None, (atom,), options, [f"(not {assumption})"])

    def assumptions(self, skipped: int) -> list[str]:
        latest = islice(reversed(self.closed), len(self.closed) - skipped)
        return [name for name in latest if name not in self._opened][::-1]

    def open(self, core: Iterable[str], closed: Container[str]) -> None:
        """A core tells of one owner. Where several have gone the same way, the rest of `closed` follow."""
        for blamed in core:
            alike = self._alike[self._kinds[blamed]] if blamed in self._kinds else []
            is_pattern = sum(name in self._opened for name in alike) >= _PATTERN
            for name in alike if is_pattern else [blamed]:
                if name in closed and name not in self._opened:
                    self._opened[name] = None
                    self._ground.script.add(f"(not {name})")
                    self._ground.later.append(self.closed[name])

    def _open(self, need: AtLeast, atom: Atom) -> None:
        witnesses = tuple(WITNESS + next(self._ground.numbers) for _ in range(need.size))
        self._ground.journal.file(self._witnesses, atom[0], witnesses)
        for witness in witnesses:
            self._parents[witness] = atom[1]
        self._provide(need, atom[1], witnesses, (atom,))

    def _provide(self, need: AtLeast, owner: int, elements: Sequence[int], condition: Sequence[Atom]) -> None:
        for part in _meets(need, owner, elements):
            self._ground.emit(None, condition, (part,))
        for a, b in combinations(elements, 2):
            self._ground.emit(None, condition, ((DIFFERENT, a, b),))
            self._ground.emit(None, (*condition, equal(a, b)), ())  # it follows, but saves rounds


def _meets(need: AtLeast, owner: int, elements: Sequence[int]) -> list[Atom]:
    return [part for e in elements for part in ((THING, e), need.role.link(owner, e), (need.filler, e))]
