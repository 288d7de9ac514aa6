"""Sort inference and checking of expanded formulas. It also folds constant arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Protocol

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.sorts import BOOL, INT, REAL, Sort, integers
from legos_py.logic.source import Diagnostic, Span
from legos_py.logic.syntax import (
    COMPARISONS,
    CONNECTIVES,
    FALSE,
    POINTS,
    Aggregate,
    Atom,
    Const,
    Expr,
    Op,
    Quantifier,
    Var,
    constant,
    map_children,
    position,
    sort_of,
    walk,
)
from legos_py.logic.theory import EventType

# Stands in for a part whose mistake has been reported. It is compared by identity.
INVALID = Const(False, BOOL)
# An operator that only expanded trees have: its operand was passed for a parameter of sort `real`.
AS_REAL = "as real"
_LARGEST = 10**MAX_DIGITS


class Vocabulary(Protocol):
    events: dict[str, EventType]
    enum_values: dict[str, list[Sort]]


class Variables(Protocol):
    domains: dict[str, Sort | str | None]
    arguments: list[tuple[Expr, Sort]]
    failed: bool


class TypeChecker:
    def __init__(self, vocabulary: Vocabulary, variables: Variables, errors: list[Diagnostic]) -> None:
        self._events = vocabulary.events
        self._enum_values = vocabulary.enum_values
        self._variables = variables
        self._domains = dict(variables.domains)
        self._errors = errors

    def formula(self, expr: Expr) -> Expr:
        if None in self._domains.values():
            self._infer(expr)
        for argument, sort in self._variables.arguments:
            if not any(isinstance(part, Var) and self._domains[part.name] is None for part in walk(argument)):
                self._expect(argument, sort)
        return self._expect(expr, BOOL)

    def _infer(self, formula: Expr) -> None:
        """Atoms decide a variable's sort; then the parameters of definitions; then comparisons."""
        parts = list(walk(formula))
        self._assign(
            [
                (_as_passed(arg), sort)
                for atom in parts
                if isinstance(atom, Atom)
                for arg, sort in zip(atom.args, self._events[atom.event].fields.values(), strict=True)
            ]
        )
        self._assign(self._variables.arguments)
        while None in self._domains.values() and self._assign(
            [hint for part in parts for hint in self._hints(part)]
        ):
            pass

    def _hints(self, expr: Expr) -> list[tuple[Expr, Sort]]:
        if isinstance(expr, Atom):
            pairs = list(zip(expr.args, self._events[expr.event].fields.values(), strict=True))
        elif isinstance(expr, Op) and expr.op in COMPARISONS:
            sorts = [self._guess(arg) for arg in reversed(expr.args)]
            pairs = [(arg, sort) for arg, sort in zip(expr.args, sorts, strict=True) if sort is not None]
        elif isinstance(expr, Op) and expr.op in CONNECTIVES:
            pairs = [(arg, BOOL) for arg in expr.args]
        else:
            return []
        return [
            (variable, INT if sort.kind == "int" else sort)
            for arg, sort in pairs
            for variable in _summands(arg)
        ]

    def _guess(self, expr: Expr) -> Sort | None:
        if isinstance(expr, Var):
            domain = self._domains[expr.name]
            return domain if isinstance(domain, Sort) else None
        if isinstance(expr, Aggregate):
            return self._guess(expr.term)
        if isinstance(expr, Op) and expr.op == AS_REAL:
            return REAL
        if isinstance(expr, Op) and expr.args and expr.op not in CONNECTIVES | COMPARISONS:
            known = [sort for arg in expr.args[expr.op == "if" :] if (sort := self._guess(arg))]
            return REAL if REAL in known else known[0] if known else None
        if isinstance(expr, Const) and (expr is INVALID or self._ambiguous(expr)):
            return None
        return sort_of(expr)

    def _assign(self, hints: Sequence[tuple[Expr, Sort]]) -> bool:
        found: dict[str, Sort] = {}
        for variable, sort in hints:
            if isinstance(variable, Var) and self._domains[variable.name] is None:
                found[variable.name] = _join(found.get(variable.name, sort), sort)
        self._domains.update(found)
        return bool(found)

    def _ambiguous(self, expr: Expr) -> bool:
        return (
            isinstance(expr, Const)
            and expr.sort.kind == "enum"
            and len(self._enum_values.get(str(expr.value), ())) > 1
        )

    def _fail(self, span: Span | None, message: str) -> Const:
        self._errors.append(Diagnostic(message, span))
        self._variables.failed = True
        return INVALID

    def _expect(self, expr: Expr, wanted: Sort) -> Expr:
        checked = self.term(expr, wanted)
        if checked is INVALID:
            return checked
        found = sort_of(checked)
        if found.mixes_with(wanted) and (wanted.kind, found.kind) != ("int", "real"):
            return checked
        return self._fail(expr.span, f"expected {_describe(wanted)}, but this is {_describe(found)}")

    def term(self, expr: Expr, wanted: Sort | None = None) -> Expr:
        """`wanted` only tells apart enumerations that share a value's name."""
        match expr:
            case Const():
                if wanted is not None and self._ambiguous(expr) and expr.value in wanted.values:
                    return Const(expr.value, wanted, expr.span)
                return expr
            case Op():
                return self._operator(expr, wanted)
            case Var():
                domain = self._domains[expr.name]
                if isinstance(domain, str):
                    return self._fail(
                        expr.span,
                        f"'{expr.name}' is an object; use a field of it, or compare it with = or !=",
                    )
                return INVALID if domain is None else Var(expr.name, domain, expr.span)
            case Atom():
                pairs = zip(expr.args, self._events[expr.event].fields.values(), strict=True)
                return Atom(expr.event, tuple([self._expect(arg, sort) for arg, sort in pairs]), expr.span)
            case Quantifier():
                domain = self._domains[expr.name]
                if domain is None and not self._variables.failed:
                    self._fail(
                        expr.span,
                        f"nothing tells the sort of '{expr.name}'; state it, as in '{expr.name}: int'",
                    )
                return Quantifier(expr.op, expr.name, domain, self._expect(expr.body, BOOL), expr.span)
            case Aggregate():
                term, body = self._expect(expr.term, REAL), self._expect(expr.body, BOOL)
                return (
                    INVALID
                    if term is INVALID
                    else Aggregate(expr.op, expr.name, expr.domain, term, body, expr.span)
                )
        return map_children(expr, lambda child: self._expect(child, BOOL))

    def _operator(self, expr: Op, wanted: Sort | None) -> Expr:
        op, args, span = expr.op, expr.args, expr.span
        if op in CONNECTIVES:
            return Op(op, tuple([self._expect(arg, BOOL) for arg in args]), span)
        if op in ("=", "!=") and all(
            isinstance(a, Var) and isinstance(self._domains[a.name], str) for a in args
        ):
            same = _same_object(args, self._domains, span)
            return same if op == "=" else Op("not", (same,), span)
        if op in ("=", "!=", "if"):
            condition = [self._expect(arg, BOOL) for arg in args[:-2]]
            pair = self._alike(args[-2], args[-1], wanted if op == "if" else None)
            return INVALID if pair is None else Op(op, (*condition, *pair), span)
        args = tuple([self._expect(arg, INT if op == "mod" else REAL) for arg in args])
        if any(arg is INVALID for arg in args):
            return INVALID
        if op == AS_REAL:
            if sort_of(args[0]).kind == "real":
                return args[0]
            op, args = "+", (*args, constant(Fraction(0)))
        if op == "/" and all(sort_of(arg).kind == "int" for arg in args):
            op = "div"
        if op in ("/", "div", "mod") and isinstance(args[1], Const) and args[1].value == 0:
            return self._fail(expr.args[1].span, "division by zero")
        values = [arg.value for arg in args if isinstance(arg, Const)]
        if op in COMPARISONS or op == "now" or len(values) < len(args):
            return Op(op, args, span)
        value = OPERATIONS[op](*values)
        if max(abs(Fraction(value).numerator), Fraction(value).denominator) >= _LARGEST:
            return self._fail(span, f"this number is longer than the limit of {MAX_DIGITS} digits")
        return constant(value, span)

    def _alike(self, left: Expr, right: Expr, wanted: Sort | None) -> tuple[Expr, Expr] | None:
        """Two terms that must have one sort."""
        if self._ambiguous(left) and not self._ambiguous(right):
            pair = self._alike(right, left, wanted)
            return pair and (pair[1], pair[0])
        left = self.term(left, wanted)
        if left is INVALID:
            self.term(right)
            return None
        right = self._expect(right, REAL if sort_of(left).is_number else sort_of(left))
        return None if right is INVALID else (left, right)


def _same_object(args: Sequence[Expr], domains: Mapping[str, object], span: Span | None) -> Expr:
    left, right = (arg.name for arg in args if isinstance(arg, Var))
    if domains[left] != domains[right]:
        return FALSE
    return Op("=" if domains[left] == POINTS else "same", (position(left), position(right)), span)


def _as_passed(expr: Expr) -> Expr:
    return _as_passed(expr.args[0]) if isinstance(expr, Op) and expr.op == AS_REAL else expr


def _summands(expr: Expr) -> list[Expr]:
    if isinstance(expr, Op) and expr.op in ("+", "-", "*", "/", "mod", "neg", "if", AS_REAL):
        return [variable for arg in expr.args[expr.op == "if" :] for variable in _summands(arg)]
    return [expr]


def _join(a: Sort, b: Sort) -> Sort:
    """The least sort that covers both. If there is none, checking reports the clash at its place."""
    if a.kind == b.kind == "int":
        if a.low is None or b.low is None:
            return INT
        return integers(min(a.low, b.low), None if a.high is None or b.high is None else max(a.high, b.high))
    return REAL if a.is_number and b.is_number else a


def _describe(sort: Sort) -> str:
    if sort.kind == "bool":
        return "a formula"
    return {"int": "an integer", "real": "a number", "string": "a string"}.get(
        sort.kind, f"a value of sort {sort}"
    )
