"""Puts known effects into a formula, which leaves a condition on the inputs or on the rest of the run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from legos_py.contracts.binders import Binder, keys_of
from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.folding import all_of, any_of, both, choice, implication, operation, opposite, quantified
from legos_py.logic.syntax import (
    COMPARISONS,
    FALSE,
    POSITION,
    TRUE,
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    constant,
    operands,
)

_Known = Mapping[str, int]  # the fact that each bound name stands for
_Index = dict[tuple[Any, ...], dict[tuple[Any, ...], list[int]]]  # facts, by their keys' unknowns and offsets


class Fact(NamedTuple):
    effect: str
    values: Mapping[str, Expr]  # the fields and the time
    condition: Expr = TRUE


def unfold(formula: Expr, facts: Sequence[Fact], *, is_whole_run: bool) -> Expr:
    """The formula on a run that starts with `facts`. What is still quantified comes after them all."""
    return _Unfolding(facts, is_whole_run).visit(formula, {})


def value_at(term: Expr, name: str, fact: Fact) -> Expr:
    """A term without binders, where `name` stands for the fact."""
    return _Unfolding([fact], True).visit(term, {name: 0})


def compared(op: str, left: Expr, right: Expr) -> Expr:
    """Also decides the likes of `x + 1 < x + 2`, as no term of a contract is ever undefined."""
    (one, a), (other, b) = _split(left), _split(right)
    return constant(OPERATIONS[op](a, b)) if one == other else Op(op, (left, right))


def _split(term: Expr) -> tuple[tuple[Expr, ...], Any]:
    """The unknown summands, and the constant."""
    match term:
        case Const():
            return (), term.value
        case Op("+", (*rest, Const(offset))):
            return tuple(rest), offset
        case Op("-", (rest, Const(offset))):
            return operands("+", rest), OPERATIONS["neg"](offset)
    return operands("+", term), 0


class _Unfolding:
    def __init__(self, facts: Sequence[Fact], is_whole_run: bool) -> None:
        self._facts, self._is_whole_run = facts, is_whole_run
        self._indexes: dict[int, tuple[tuple[Expr, ...], _Index]] = {}

    def visit(self, expr: Expr, known: _Known) -> Expr:
        match expr:
            case Field() if expr.owner in known:
                return self._facts[known[expr.owner]].values[expr.name]
            case Op("not", (part,)):
                return opposite(self.visit(part, known))
            case Op("and" | "or" as op, args):
                return (all_of if op == "and" else any_of)(self.visit(arg, known) for arg in args)
            case Op(op, (Field(one, name), Field(other))) if name == POSITION:
                if one not in known and other not in known:
                    return expr
                places = known.get(one, len(self._facts)), known.get(other, len(self._facts))
                return constant(OPERATIONS["=" if op == "same" else op](*places))
            case Op(op, args):
                return (compared if op in COMPARISONS else operation)(
                    op, *[self.visit(a, known) for a in args]
                )
            case Quantifier():
                return self._quantifier(expr, known)
            case Aggregate():
                return self._total(expr, known)
        return expr

    def _quantifier(self, expr: Quantifier, known: _Known) -> Expr:
        join, given = (all_of, implication) if expr.op == "forall" else (any_of, both)
        parts = (given(happens, self.visit(expr.body, inner)) for happens, inner in self._cases(expr, known))
        if self._is_whole_run:
            return join(parts)
        return join([*parts, quantified(expr.op, expr.name, expr.domain, self.visit(expr.body, known))])

    def _total(self, expr: Aggregate, known: _Known) -> Expr:
        parts = [
            choice(both(happens, self.visit(expr.body, inner)), self.visit(expr.term, inner), constant(0))
            for happens, inner in self._cases(expr, known)
        ]
        if not self._is_whole_run and (body := self.visit(expr.body, known)) != FALSE:
            parts.append(Aggregate("sum", expr.name, expr.domain, self.visit(expr.term, known), body))
        return operation("+", *parts)

    def _cases(self, binder: Binder, known: _Known) -> Iterator[tuple[Expr, _Known]]:
        """The facts that may count for the binder. Those whose key is surely another are never looked at."""
        places: Iterable[int]
        if self._is_whole_run and known:
            wanted, index = self._index(binder)
            unknowns, offsets = self._key(wanted, known)
            groups = (
                by.get(offsets, ()) if u == unknowns else chain(*by.values()) for u, by in index.items()
            )
            places = chain.from_iterable(groups)
        else:
            places = self._places(binder)
        return ((self._facts[place].condition, {**known, binder.name: place}) for place in places)

    def _places(self, binder: Binder) -> list[int]:
        return [place for place, fact in enumerate(self._facts) if fact.effect == binder.domain]

    def _index(self, binder: Binder) -> tuple[tuple[Expr, ...], _Index]:
        if id(binder) not in self._indexes:
            keys = keys_of(binder)
            index: _Index = {}
            for place in self._places(binder):
                unknowns, offsets = self._key(tuple(keys), {binder.name: place})
                index.setdefault(unknowns, {}).setdefault(offsets, []).append(place)
            self._indexes[id(binder)] = tuple(keys.values()), index
        return self._indexes[id(binder)]

    def _key(self, terms: Sequence[Expr], known: _Known) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        parts = [_split(self.visit(term, known)) for term in terms]
        return tuple(unknowns for unknowns, _ in parts), tuple(offset for _, offset in parts)
