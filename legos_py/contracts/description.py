"""A contract as description logic. What OWL cannot say becomes a class that is defined only in words."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from legos_py.contracts import classes, english
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.binders import as_existential, binders, reads
from legos_py.contracts.classes import NOTHING, THING, Owl, complement, junction, named, restriction
from legos_py.contracts.names import Names, decimal
from legos_py.contracts.shacl import obstacle
from legos_py.logic.folding import OPPOSITE, opposite
from legos_py.logic.sorts import Value
from legos_py.logic.syntax import POSITION, Aggregate, Const, Expr, Field, Op, Quantifier, constant, walk

HAS_EFFECT = ":hasEffect"
_MAX_CARDINALITY = 2**31 - 1  # the OWL API, and so most reasoners, keep it in a Java int


class Mark(StrEnum):
    FAITHFUL = "faithful OWL DL"
    EXPLANATION = "explanation only"
    SHACL_OR_SMT = "needs SHACL or SMT"


class Clause(NamedTuple):
    english: str
    manchester: str
    mark: Mark
    reason: str


class Ontology:
    def __init__(self, contract: Agreement, base: str) -> None:
        self.contract = contract
        self.names = Names(contract.effects, base)
        self.in_words: dict[str, str] = {}  # the classes without a definition
        self.definitions: dict[str, Owl] = {}  # a class for each clause
        clauses = []
        for number, clause in enumerate(contract.clauses, 1):
            self._gaps: list[tuple[Mark, str]] = []
            rendering = self.definitions[self.names.fresh(f"Clause{number}")] = self._class(clause, None)
            mark = max((mark for mark, _ in self._gaps), key=list(Mark).index, default=Mark.FAITHFUL)
            reason = "; ".join(dict.fromkeys(reason for _, reason in self._gaps))
            if reason and (problem := obstacle(clause)):
                reason += f"; it has no shape either, since {problem}"
            reason = reason or "it only counts effects and compares their fields with constants"
            clauses.append(Clause(english.sentence(clause), rendering.manchester, mark, reason))
        self.clauses = tuple(clauses)

    def _class(self, expr: Expr, effect: Quantifier | Aggregate | None) -> Owl:
        """The operations for which `expr` holds or, under a binder, the effects."""
        match expr:
            case Const():
                return THING if expr.value else NOTHING
            case Op("and" | "or"):
                subject, values = english.listed_values(expr) or (None, [])
                if effect and isinstance(subject, Field) and (found := self._among(subject, values, effect)):
                    return found if expr.op == "or" else complement(found)
                return junction(expr.op, [self._class(arg, effect) for arg in expr.args])
            case Op("->", (given, then)):
                return junction("or", [self._class(opposite(given), effect), self._class(then, effect)])
        rendering = self._of_effect(expr, effect) if effect else self._of_operation(expr)
        if rendering is not None:
            return rendering
        self._gaps.append(_gap(expr))
        name = self.names.fresh(f"InWords{len(self.in_words) + 1}")
        words = english.phrase(expr, {effect.name: ""} if effect else {})
        self.in_words[name] = f"{f'A {effect.domain} call' if effect else 'An operation'} where {words}."
        return named(name)

    def _of_operation(self, expr: Expr) -> Owl | None:
        if len(binders(expr)) != 1:
            return None
        if some := as_existential(expr):
            return restriction(HAS_EFFECT, "some", self._filler(some))
        if some := as_existential(opposite(expr)):
            return complement(restriction(HAS_EFFECT, "some", self._filler(some)))
        match expr:
            case Op(op, (Aggregate() as total, Const(int() | Fraction() as limit))) if total.term == constant(
                1
            ):
                return self._counted(op, limit, self._filler(total)) if limit < _MAX_CARDINALITY else None
        return None

    def _filler(self, binder: Quantifier | Aggregate) -> Owl:
        kind = named(self.names.classes[str(binder.domain)])
        return junction("and", [kind, self._class(binder.body, binder)])

    def _counted(self, op: str, limit: int | Fraction, filler: Owl) -> Owl:
        if op == "!=":
            return complement(self._counted("=", limit, filler))
        if op == "=":
            is_possible = limit >= 0 and limit.denominator == 1
            return classes.cardinality(HAS_EFFECT, "exactly", int(limit), filler) if is_possible else NOTHING
        op, whole = _inclusive(op, limit)
        if whole < 0:
            return THING if op == ">=" else NOTHING
        return classes.cardinality(HAS_EFFECT, "min" if op == ">=" else "max", whole, filler)

    def _of_effect(self, expr: Expr, effect: Quantifier | Aggregate) -> Owl | None:
        """Each field has exactly one value, so `some` and `not some` are true opposites."""
        match expr:
            case Field():
                return self._among(expr, [constant(True)], effect)
            case Op("not", (Field() as flag,)):
                return self._among(flag, [constant(False)], effect)
            case Op("=" | "!=", (Field() as field, Const() as value)):
                found = self._among(field, [value], effect)
                return found and (found if expr.op == "=" else complement(found))
            case Op(op, (Field(sort=sort) as field, Const(int() | Fraction() as limit))) if sort:
                if sort.kind == "real" and decimal(Fraction(limit)) is None:
                    return None
                bound = _inclusive(op, limit) if sort.kind == "int" else (op, Fraction(limit))
                return restriction(self._property(field, effect), "some", classes.bounded(sort, [bound]))
        return None

    def _among(self, field: Field, constants: Sequence[Const], effect: Quantifier | Aggregate) -> Owl | None:
        values: list[Value] = [const.value for const in constants]
        if field.sort and field.sort.kind == "real":
            values = [Fraction(value) for value in values]
        if any(isinstance(value, Fraction) and decimal(value) is None for value in values):
            return None
        allowed = classes.members(list(map(classes.data, values)), "rdfs:Datatype")
        return restriction(self._property(field, effect), "some", allowed)

    def _property(self, field: Field, effect: Quantifier | Aggregate) -> str:
        return self.names.properties[str(effect.domain), field.name]


def _inclusive(op: str, limit: int | Fraction) -> tuple[str, int]:
    """The same bound on whole numbers, as `<=` or `>=`."""
    return {
        "<": ("<=", ceil(limit) - 1),
        "<=": ("<=", floor(limit)),
        ">": (">=", floor(limit) + 1),
        ">=": (">=", ceil(limit)),
    }[op]


def _gap(expr: Expr) -> tuple[Mark, str]:
    found = binders(expr)
    if not found:
        return Mark.EXPLANATION, (
            "OWL compares a field only with a decimal or text constant, so the condition is a class in words"
        )
    if any(isinstance(part, Aggregate) and part.term != constant(1) for part in found):
        reason = "OWL cannot add up values"
    elif any(
        isinstance(p, Op) and p.op in OPPOSITE and reads(p, POSITION) and not binders(p) for p in walk(expr)
    ):
        reason = "OWL cannot compare the order or the times of two effects"
    elif any(len(binders(part)) > 1 for part in found):
        reason = "a class expression cannot compare one effect with another"
    else:
        reason = "OWL compares a count only with a constant below 2^31"
    return Mark.SHACL_OR_SMT, reason
