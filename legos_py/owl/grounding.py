"""Rules instantiated on the atoms met so far.

An atom is CERTAIN if it follows by rules with one conclusion from certain atoms; those never reach the
solver. Any other atom gets a symbol, and becomes ACTIVE, which lets it match rules, only when some model
needs it. Every clause follows from the rules, so a refutation is sound. A model in which all true atoms
are active satisfies every instance of every rule.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import count
from typing import Any, NamedTuple

from legos_py.logic.source import Undecided
from legos_py.owl.atoms import Atom, Atoms
from legos_py.owl.journal import Journal
from legos_py.owl.script import Script
from legos_py.owl.support import Clause
from legos_py.smt import Deadline
from legos_py.smt.text import any_of

Test = Callable[[Sequence[int]], bool | str]  # a conclusion about data values: its truth, or a formula
THING, EQUAL, DIFFERENT, NAMED, OPTION, SYMBOLIC = range(6)
WITNESS = 2**60  # elements from here up have no name
_CHECK, _FORWARD, _BACKWARD, _SCAN = range(4)  # the middle two are also the place that is known


class Rule(NamedTuple):
    """If all of `body`, then some of `head` or of `tests`."""

    body: tuple[Atom, ...]
    head: tuple[Atom, ...] = ()
    tests: tuple[Test, ...] = ()
    origin: Any = None


class _Trigger(NamedTuple):
    """A rule, entered at one atom of its body."""

    rule: Rule
    pattern: Atom
    plan: Any
    needed: int | None  # a class that the atom's argument at `place` must have, which rules most rules out
    place: int


class Cause(NamedTuple):
    origin: Any
    body: Sequence[Atom]


class Grounding:
    def __init__(self, solver: str) -> None:
        self.journal = Journal()
        track = self.journal.track
        self.script = Script(solver)
        self.numbers = count(SYMBOLIC + 1)
        self.certain: dict[Atom, tuple[Any, Sequence[Atom]]] = track({})
        self._active: dict[Atom, None] = track({})  # without those that were certain from the start
        self.symbols: dict[Atom, str] = track({})
        self.atoms: dict[str, Atom] = track({})
        self.clauses: list[Clause] = track([])
        self.handlers: dict[int, Callable[[Atom], None]] = track({})
        self.later: deque[Callable[[], None]] = deque()  # work that what is certain may make needless
        self.conflicts: list[Cause] = track([])
        self.gaps: list[tuple[Any, str]] = track([])  # origins that were not used in full, and why
        self.believed: set[Atom] = set()  # a guess at the next model, which only saves rounds
        self._queue: deque[Atom] = deque()
        self.matched = Atoms()
        self._equal: dict[int, list[tuple[int, Atom]]] = track({})
        self._triggers: dict[int, list[_Trigger]] = track({})
        self._causes: dict[int, Cause] = track({})  # of the script's lines
        self._levels: list[tuple[list[int], int, deque[Atom], deque[Callable[[], None]]]] = []

    def push(self) -> None:
        self._levels.append((self.journal.mark(), len(self.matched), self._queue.copy(), self.later.copy()))
        self.script.push()

    def pop(self) -> None:
        mark, matched, self._queue, self.later = self._levels.pop()
        self.journal.rewind(mark)
        self.matched.truncate(matched)
        self.script.pop()

    def keep(self) -> None:
        self._levels.pop()
        self.script.keep()

    def add_rule(self, rule: Rule) -> None:
        triggers = [_Trigger(rule, *entry) for entry in _entries(rule.body)]
        for trigger in triggers:
            self.journal.file(self._triggers, trigger.pattern[0], trigger)
        if self.matched:
            known = [self.matched.of.get(atom[0], ()) for atom in rule.body]
            position = min(range(len(known)), key=lambda index: len(known[index]))
            for atom in known[position]:
                self._fire(triggers[position : position + 1], atom)

    def rests_on(self, atom: Atom, predicate: int) -> bool:
        """Whether the atom is certain, by a rule with this predicate in its body."""
        return atom in self.certain and any(cause[0] == predicate for cause in self.certain[atom][1])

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
            self.conflicts.append(Cause(origin, body))
            return
        atom = head[0]
        self.certain[atom] = (origin, body)
        if atom in self.symbols:
            self._write(Cause(None, head), [], [self.symbols[atom]])
        if atom not in self._active:
            self._queue.append(atom)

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
        self._write(Cause(origin, body), [*map(self._symbol, doubtful)], [*map(self._symbol, head)], formulas)

    def _write(self, cause: Cause, body: list[str], head: list[str], formulas: Sequence[str] = ()) -> None:
        self._causes[len(self.script)] = cause
        self.script.add(any_of([*(f"(not {symbol})" for symbol in body), *head, *formulas]))
        if head:
            self.clauses.append(Clause(body, head, len(head) == 1 and not formulas))

    def _symbol(self, atom: Atom) -> str:
        symbol = self.symbols.get(atom)
        if symbol is None:
            symbol = self.script.declare("Bool")
            self.symbols[atom] = symbol
            self.atoms[symbol] = atom
        return symbol

    def activate(self, atom: Atom) -> None:
        if atom not in self.certain:
            self.believed.add(atom)
            if atom not in self._active:
                self._active[atom] = None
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
        predicate = atom[0]
        if predicate == OPTION:
            return
        self.matched.add(atom)
        if predicate in self.handlers:  # no rule reads these, so equal elements need not share them
            self.handlers[predicate](atom)
            return
        if predicate in self._triggers:
            self._fire(self._triggers[predicate], atom)
        for element in atom[1:] if self._equal else ():
            for other, equation in self._equal.get(element, ()):
                self._substitute(atom, element, other, equation)
        if predicate == EQUAL:
            for element, other in (atom[1:], atom[:0:-1]):
                for known in self.matched.mentioning(element):
                    if known[0] not in self.handlers:
                        self._substitute(known, element, other, atom)
                self.journal.file(self._equal, element, (other, atom))

    def _substitute(self, atom: Atom, old: int, new: int, equation: Atom) -> None:
        """Atoms flow to individuals and to earlier witnesses only. A model needs one element of each set of
        equal ones, and a thousand witnesses that equal one individual would otherwise all share their atoms.
        """
        if new > old and new >= WITNESS:
            return
        for place in range(1, len(atom)):
            if atom[place] == old:
                changed = (*atom[:place], new, *atom[place + 1 :])
                self.emit(None, (atom, equation), (equal(*changed[1:]) if atom[0] == EQUAL else changed,))

    def _fire(self, triggers: Sequence[_Trigger], atom: Atom) -> None:
        matched = self.matched
        for rule, pattern, plan, needed, place in triggers:
            if needed is not None and (needed, atom[place]) not in matched:
                continue
            if pattern[1] != pattern[-1] or atom[1] == atom[-1]:
                values = [0] * (2 * len(rule.body))
                values[pattern[1]], values[pattern[-1]] = atom[1], atom[-1]
                self._join(rule, plan, values, (atom,))

    def _join(self, rule: Rule, plan: Any, values: list[int], body: tuple[Atom, ...]) -> None:
        if plan is None:
            self._conclude(rule, values, body)
            return
        mode, predicate, first, last, is_binary, rest = plan
        if mode == _CHECK:
            atom: Atom = (predicate, values[first], values[last]) if is_binary else (predicate, values[first])
            if atom in self.matched:
                self._join(rule, rest, values, (*body, atom))
            return
        known = values[first if mode == _FORWARD else last]
        matched = self.matched
        for atom in (
            matched.of.get(predicate, ()) if mode == _SCAN else matched.having(predicate, mode, known)
        ):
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

    def origins(self, deadline: Deadline | None = None) -> list[Any]:
        """After a refutation: origins that suffice for it. Given time, the solver narrows them down."""
        lines: Iterable[int] = self._causes
        if deadline is not None and not self.conflicts:
            with suppress(Undecided):
                lines = sorted(self.script.blamed(lines, deadline))
        waiting: list[Any] = self.conflicts[:1] or [self._causes[line] for line in lines]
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


@lru_cache(maxsize=2**10)
def _entries(body: tuple[Atom, ...]) -> list[tuple[Atom, Any, int | None, int]]:
    entries = []
    for position, pattern in enumerate(body):
        plan = _plan(body, position)
        is_class = plan is not None and plan[0] == _CHECK and not plan[4]
        needed, place = (plan[1], pattern.index(plan[2], 1)) if is_class else (None, 0)
        entries.append((pattern, plan, needed, place))
    return entries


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
