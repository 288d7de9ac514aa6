"""Rules instantiated on the atoms met so far.

An atom is CERTAIN if it follows by rules with one conclusion from certain atoms; those never reach the
solver. Any other atom gets a symbol, and becomes ACTIVE, which lets it match rules, only when some model
needs it. Every clause follows from the rules, so a refutation is sound. A model in which all true atoms
are active satisfies every instance of every rule.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import count
from typing import Any, NamedTuple

from legos_py.owl.script import Journal, Script
from legos_py.owl.support import Clause
from legos_py.smt import Deadline
from legos_py.smt.text import any_of

Atom = tuple[int, ...]  # a predicate and one or two elements; in a rule, variables from 0 or ~element
Test = Callable[[Sequence[int]], bool | str]  # a conclusion about data values: its truth, or a formula
THING, EQUAL, NAMED, OPTION, SYMBOLIC = range(5)
_CHECK, _FORWARD, _BACKWARD, _SCAN = range(4)


class Rule(NamedTuple):
    """If all of `body`, then some of `head` or of `tests`."""

    body: tuple[Atom, ...]
    head: tuple[Atom, ...] = ()
    tests: tuple[Test, ...] = ()
    origin: Any = None


class Cause(NamedTuple):
    origin: Any
    body: Sequence[Atom]


class Grounding:
    def __init__(self, solver: str) -> None:
        self.journal = Journal()
        self.script = Script(solver)
        self.numbers = count(SYMBOLIC + 1)
        self.certain: dict[Atom, tuple[Any, Sequence[Atom]]] = {}
        self.active: dict[Atom, None] = {}
        self._symbols: dict[Atom, str] = {}
        self.atoms: dict[str, Atom] = {}
        self.clauses: list[Clause] = []
        self.handlers: dict[int, Callable[[Atom], None]] = {}
        self.later: deque[Callable[[], None]] = deque()  # work that what is certain may make needless
        self.conflicts: list[Cause] = []
        self.gaps: list[tuple[Any, str]] = []  # origins that were not used in full, and why
        self.believed: set[Atom] = set()  # a guess at the next model, which only saves rounds
        self._queue: deque[Atom] = deque()
        self._matched: dict[Atom, None] = {}
        self._index: dict[Hashable, list[Atom]] = {}
        self._mentions: dict[int, list[Atom]] = {}
        self._equal: dict[int, list[tuple[int, Atom]]] = {}
        self._triggers: dict[int, list[tuple[Rule, int]]] = {}
        self._causes: list[Cause] = []
        self._levels: list[tuple[int, deque[Atom], deque[Callable[[], None]]]] = []

    def push(self) -> None:
        self._levels.append((len(self.journal), self._queue.copy(), self.later.copy()))
        self.script.push()

    def pop(self) -> None:
        length, self._queue, self.later = self._levels.pop()
        self.journal.rewind(length)
        self.script.pop()

    def add_rule(self, rule: Rule) -> None:
        for position, atom in enumerate(rule.body):
            self.journal.file(self._triggers, atom[0], (rule, position))
        if self._matched:
            position = min(range(len(rule.body)), key=lambda i: len(self._index.get(rule.body[i][0], ())))
            for atom in self._index.get(rule.body[position][0], ()):
                self._fire(rule, position, atom)

    def links(self, predicate: int, element: int, backward: bool = False) -> Sequence[Atom]:
        return self._index.get((predicate, _BACKWARD if backward else _FORWARD, element), ())

    def emit(
        self, origin: Any, body: Sequence[Atom], head: Sequence[Atom], formulas: Sequence[str] = ()
    ) -> None:
        """The ground clause: if all of `body`, then some of `head` or of `formulas`."""
        certain = self.certain
        for atom in head:
            if atom in certain or (atom[0] == EQUAL and atom[1] == atom[2]):
                return
        if len(head) > 1 or formulas or not all(map(certain.__contains__, body)):
            self.later.append(partial(self._clause, origin, body, head, formulas))
        else:
            self._settle(origin, body, head)

    def _settle(self, origin: Any, body: Sequence[Atom], head: Sequence[Atom]) -> None:
        if not head:
            self.journal.attach(self.conflicts, Cause(origin, body))
            return
        atom = head[0]
        self.journal.put(self.certain, atom, (origin, body))
        if atom in self._symbols:
            self._write([], [self._symbols[atom]])
            self.journal.attach(self._causes, Cause(None, head))
        self.activate(atom)

    def _clause(
        self, origin: Any, body: Sequence[Atom], head: Sequence[Atom], formulas: Sequence[str]
    ) -> None:
        if any(atom in self.certain or atom in body for atom in head):
            return
        doubtful = [atom for atom in body if atom not in self.certain]
        if len(head) <= 1 and not formulas:
            if not doubtful:
                self._settle(origin, body, head)
                return
            if head and self.believed.issuperset(doubtful):
                self.activate(head[0])
        self._write([*map(self._symbol, doubtful)], [*map(self._symbol, head)], formulas)
        self.journal.attach(self._causes, Cause(origin, body))

    def _write(self, body: list[str], head: list[str], formulas: Sequence[str] = ()) -> None:
        self.script.add(any_of([*(f"(not {symbol})" for symbol in body), *head, *formulas]))
        if head:
            self.journal.attach(self.clauses, Clause(body, head, len(head) == 1 and not formulas))

    def _symbol(self, atom: Atom) -> str:
        symbol = self._symbols.get(atom)
        if symbol is None:
            symbol = self.script.declare("Bool")
            self.journal.put(self._symbols, atom, symbol)
            self.journal.put(self.atoms, symbol, atom)
        return symbol

    def activate(self, atom: Atom) -> None:
        if atom not in self.certain:
            self.believed.add(atom)
        if atom not in self.active:
            self.journal.put(self.active, atom)
            self._queue.append(atom)

    def saturate(self, deadline: Deadline) -> None:
        """It stops only between two steps, so a later call can go on."""
        steps = 0
        while not self.conflicts and (self._queue or self.later):
            steps += 1
            if not steps % 64:
                deadline.remaining()
            if self._queue:
                self._match(self._queue.popleft())
            else:
                self.later.popleft()()

    def _match(self, atom: Atom) -> None:
        predicate, journal, index = atom[0], self.journal, self._index
        if predicate == OPTION:
            return
        journal.put(self._matched, atom)
        journal.file(index, predicate, atom)
        if len(atom) == 3:
            journal.file(index, (predicate, _FORWARD, atom[1]), atom)
            journal.file(index, (predicate, _BACKWARD, atom[2]), atom)
        if predicate in self.handlers:  # no rule reads these, so equal elements need not share them
            self.handlers[predicate](atom)
            return
        for rule, position in self._triggers.get(predicate, ()):
            self._fire(rule, position, atom)
        for element in atom[1:]:
            journal.file(self._mentions, element, atom)
            for other, equation in self._equal.get(element, ()):
                self._substitute(atom, element, other, equation)
        if predicate == EQUAL:
            for element, other in (atom[1:], atom[:0:-1]):
                for known in self._mentions[element]:
                    self._substitute(known, element, other, atom)
                journal.file(self._equal, element, (other, atom))

    def _substitute(self, atom: Atom, old: int, new: int, equation: Atom) -> None:
        for place in range(1, len(atom)):
            if atom[place] == old:
                changed = (*atom[:place], new, *atom[place + 1 :])
                self.emit(None, (atom, equation), (equal(*changed[1:]) if atom[0] == EQUAL else changed,))

    def _fire(self, rule: Rule, position: int, atom: Atom) -> None:
        pattern = rule.body[position]
        if len(atom) == 3 and pattern[1] == pattern[2] and atom[1] != atom[2]:
            return
        values = [0] * (2 * len(rule.body))
        values[pattern[1]], values[pattern[-1]] = atom[1], atom[-1]
        self._join(rule, _plan(rule.body, position), values, (atom,))

    def _join(self, rule: Rule, plan: Any, values: list[int], body: tuple[Atom, ...]) -> None:
        if plan is None:
            self._conclude(rule, values, body)
            return
        mode, predicate, first, last, is_binary, rest = plan
        if mode == _CHECK:
            atom: Atom = (predicate, values[first], values[last]) if is_binary else (predicate, values[first])
            if atom in self._matched:
                self._join(rule, rest, values, (*body, atom))
            return
        key = predicate if mode == _SCAN else (predicate, mode, values[first if mode == _FORWARD else last])
        for atom in self._index.get(key, ()):
            if first != last or atom[1] == atom[-1]:
                values[first], values[last] = atom[1], atom[-1]
                self._join(rule, rest, values, (*body, atom))

    def _conclude(self, rule: Rule, values: list[int], body: tuple[Atom, ...]) -> None:
        head = []
        for pattern in rule.head:
            atom: Atom = (pattern[0], values[pattern[1]])
            if len(pattern) == 3:
                last = values[pattern[2]] if pattern[2] >= 0 else ~pattern[2]
                atom = equal(atom[1], last) if atom[0] == EQUAL else (*atom, last)
            head.append(atom)
        if rule.tests:
            self.emit_tested(rule.origin, body, head, [test(values) for test in rule.tests])
        else:
            self.emit(rule.origin, body, head)

    def emit_tested(
        self, origin: Any, body: Sequence[Atom], head: Sequence[Atom], tests: list[bool | str]
    ) -> None:
        if True not in tests:
            self.emit(origin, body, head, [test for test in tests if isinstance(test, str)])

    def origins(self) -> list[Any]:
        """After a refutation: origins that suffice for it."""
        waiting: list[Any] = list(self.conflicts[:1] or self._causes)
        found: dict[Any, None] = {}
        seen: set[Atom] = set()
        while waiting:
            origin, body = waiting.pop()
            found[origin] = None
            new = [atom for atom in body if atom in self.certain and atom not in seen]
            seen.update(new)
            waiting.extend(self.certain[atom] for atom in new)
        return [origin for origin in found if origin is not None]


def equal(a: int, b: int) -> Atom:
    return (EQUAL, a, b) if a < b else (EQUAL, b, a)


@lru_cache(maxsize=2**14)
def _plan(body: tuple[Atom, ...], position: int) -> Any:
    """The order in which to join the rest of a body, as a linked list."""
    bound = set(body[position][1:])
    left = [*body[:position], *body[position + 1 :]]
    steps = []
    while left:
        atom = min(left, key=lambda atom: (_mode(atom, bound), len(atom), atom[0] != SYMBOLIC))
        left.remove(atom)
        steps.append((_mode(atom, bound), atom[0], atom[1], atom[-1], len(atom) == 3))
        bound.update(atom[1:])
    plan: Any = None
    for step in reversed(steps):
        plan = (*step, plan)
    return plan


def _mode(atom: Atom, bound: Iterable[int]) -> int:
    if atom[1] in bound:
        return _CHECK if atom[-1] in bound else _FORWARD
    return _BACKWARD if atom[-1] in bound else _SCAN
