"""Conditions on the measures of one instant, numbered so that sets of them are cheap to compare."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import islice

from legos_py.logic.folding import negation, substitute
from legos_py.logic.sorts import BOOL, Sort, Value
from legos_py.logic.syntax import COMPARISONS, TRUE, Const, Expr, Op, Var, conjunction, free_names, walk

Guard = int  # a condition's number; that of its negation has the other sign
ALWAYS = 1
_VALUES_TRIED = 300


class Conditions:
    def __init__(self, invariants: Iterable[Expr]) -> None:
        self._numbers: dict[Expr, Guard] = {TRUE: ALWAYS, negation(TRUE): -ALWAYS}
        self._formulas = {guard: formula for formula, guard in self._numbers.items()}
        self._reads: dict[Guard, set[str]] = {ALWAYS: set(), -ALWAYS: set()}
        self._known: dict[frozenset[Guard], bool | None] = {}
        self._invariants = [self.number(formula) for formula in invariants]

    def number(self, formula: Expr) -> Guard:
        if formula not in self._numbers:
            number = len(self._numbers)
            for guard, meaning in ((number, formula), (-number, negation(formula))):
                self._numbers[meaning], self._formulas[guard] = guard, meaning
                self._reads[guard] = free_names(formula)
        return self._numbers[formula]

    def formula(self, guards: Iterable[Guard]) -> Expr:
        return conjunction(self._formulas[guard] for guard in sorted(guards))

    def reads(self, guard: Guard) -> set[str]:
        return self._reads[guard]

    def tied(self, guard: Guard, others: Collection[Guard]) -> frozenset[Guard]:
        """The guard, with those others and invariants that shared measures link it to."""
        found, read = {guard}, self._reads[guard]
        rest = [*others, *self._invariants]
        while linked := [other for other in rest if not read.isdisjoint(self._reads[other])]:
            found.update(linked)
            read = read.union(*[self._reads[other] for other in linked])
            rest = [other for other in rest if other not in found]
        return frozenset(found)

    def is_possible(self, guard: Guard, given: Collection[Guard] = ()) -> bool | None:
        """Can the guard be true as well, where the given ones can? None if that is not plain to see."""
        tied = self.tied(guard, given)
        if tied not in self._known:
            self._known[tied] = _is_satisfiable(self.formula(tied))
        return self._known[tied]


def _is_satisfiable(formula: Expr) -> bool | None:
    """By trying values. The solver would take a hundred times as long, and there are thousands of these."""
    stack, is_complete = [formula], True
    for _ in range(_VALUES_TRIED):
        if not stack:
            return False if is_complete else None
        formula = stack.pop()
        if formula == TRUE:
            return True
        for measure in islice((part for part in walk(formula) if isinstance(part, Var)), 1):
            assert measure.sort is not None
            values, are_all = _values(measure.name, measure.sort, formula)
            is_complete &= are_all
            stack += [substitute(formula, {measure.name: Const(value, measure.sort)}) for value in values]
    return None


def _values(measure: str, sort: Sort, formula: Expr) -> tuple[Iterable[Value], bool]:
    """Values to try, and whether the formula tells no other value from all of them."""
    if sort == BOOL or sort.kind == "enum":
        return sort.values or (False, True), True
    uses, limits = 0, []
    for part in walk(formula):
        match part:
            case Var(name):
                uses += name == measure
            case Op(op, (Var(name), Const(int(limit))) | (Const(int(limit)), Var(name))):
                limits += [limit] if name == measure and op in COMPARISONS else []
    return sorted({limit + step for limit in limits or [0] for step in (-1, 0, 1)}), uses == len(limits)
