"""Shared SMT terms over unknown values. A constant is a Python `bool` or `Fraction`, and folds at once.

Equal terms are one object, so a term can stand for exponentially many paths and still be a cheap key.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from legos_py.logic.arithmetic import OPERATIONS

Formula = Any  # a Term or a constant
_NONE: frozenset[Term] = frozenset()


class Symbol(NamedTuple):
    """What an unknown is when it is read as `kind`."""

    origin: tuple[Any, ...]  # who chose it; empty for an input
    path: tuple[str, ...]
    kind: str


class Term:
    __slots__ = ("args", "is_bool", "number", "op", "symbols")

    def __init__(self, op: str, args: tuple[Any, ...], is_bool: bool, number: int) -> None:
        self.op, self.args, self.is_bool, self.number = op, args, is_bool, number
        self.symbols = frozenset([self]) if op == "symbol" else _NONE
        for arg in args:
            if type(arg) is Term and not arg.symbols <= self.symbols:
                self.symbols = self.symbols | arg.symbols if self.symbols else arg.symbols

    def __hash__(self) -> int:
        return self.number  # so that sets are walked in the same order in every run

    @property
    def symbol(self) -> Symbol:
        symbol: Symbol = self.args[0]
        return symbol


def symbols_of(formula: Formula) -> frozenset[Term]:
    return formula.symbols if type(formula) is Term else _NONE


def parts(formula: Formula, known: Container[Term]) -> Iterator[Term]:
    """The subterms that are not known, operands first. The caller makes each one known as it comes."""
    stack = [formula] if type(formula) is Term else []
    while stack:
        term = stack[-1]
        if term in known:
            stack.pop()
        elif missing := [arg for arg in term.args if type(arg) is Term and arg not in known]:
            stack += missing
        else:
            yield stack.pop()


class Terms:
    def __init__(self) -> None:
        self._terms: dict[tuple[str, tuple[Any, ...]], Term] = {}

    def _make(self, op: str, args: tuple[Any, ...], is_bool: bool = True) -> Term:
        term = self._terms.get((op, args))
        if term is None:
            term = self._terms[op, args] = Term(op, args, is_bool, len(self._terms))
        return term

    def symbol(self, symbol: Symbol) -> Term:
        return self._make("symbol", (symbol,), symbol.kind in ("boolean", "null"))

    def no(self, formula: Formula) -> Formula:
        if type(formula) is not Term:
            return not formula
        return formula.args[0] if formula.op == "not" else self._make("not", (formula,))

    def all(self, formulas: Iterable[Formula]) -> Formula:
        return self._junction("and", True, formulas)

    def any(self, formulas: Iterable[Formula]) -> Formula:
        return self._junction("or", False, formulas)

    def both(self, a: Formula, b: Formula) -> Formula:
        return b if a is True else a if b is True else self._junction("and", True, (a, b))

    def _junction(self, op: str, neutral: bool, formulas: Iterable[Formula]) -> Formula:
        kept: dict[Term, None] = {}
        for formula in formulas:
            if type(formula) is Term:
                kept[formula] = None
            elif formula is not neutral:
                return not neutral
        if len(kept) < 2:
            return next(iter(kept), neutral)
        if any(term.op == "not" and term.args[0] in kept for term in kept):
            return not neutral
        return self._make(op, tuple(sorted(kept, key=hash)))

    def choose(self, condition: Formula, a: Formula, b: Formula) -> Formula:
        """Between two numbers."""
        if type(condition) is not Term:
            return a if condition else b
        return a if a == b else self._make("ite", (condition, a, b), False)

    def compare(self, op: str, a: Formula, b: Formula) -> Formula:
        if type(a) is not Term and type(b) is not Term:
            return OPERATIONS[op](a, b)
        if op in ("!=", ">", ">="):
            return self.no(self.compare({"!=": "=", ">": "<=", ">=": "<"}[op], a, b))
        if a is b:
            return op != "<"
        if type(a) is not Term:
            return self.compare({"=": "=", "<": ">", "<=": ">="}[op], b, a)
        if type(b) is bool:
            return a if b else self.no(a)
        return self._make(op, (a, b))

    def calculate(self, op: str, a: Formula, b: Formula) -> Formula:
        """`+`, `-`, or `*` by a constant."""
        if type(a) is not Term and type(b) is not Term:
            return OPERATIONS[op](a, b)
        if op == "-" and type(b) is not Term:
            op, b = "+", -b
        if op != "-" and type(a) is not Term:
            a, b = b, a
        if op != "-" and type(b) is not Term:
            # Folding constants lets a counter that goes up and down come back to the same term.
            if a.op == op and type(a.args[1]) is not Term:
                a, b = a.args[0], OPERATIONS[op](a.args[1], b)
            if b == (op == "*"):
                return a
        return self._make(op, (a, b), False)

    def substitution(self, values: Mapping[Term, Formula] | Callable[[Term], Formula]) -> Callable[..., Any]:
        """A function that replaces symbols. With a constant for each symbol, it evaluates."""
        done: dict[Term, Formula] = {}

        def substitute(formula: Formula) -> Formula:
            for term in parts(formula, done):
                if term.op == "symbol":
                    done[term] = values(term) if callable(values) else values.get(term, term)
                else:
                    done[term] = self._apply(term.op, [done[a] if type(a) is Term else a for a in term.args])
            return done[formula] if type(formula) is Term else formula

        return substitute

    def _apply(self, op: str, args: list[Formula]) -> Formula:
        if op in ("and", "or"):
            return self._junction(op, op == "and", args)
        if op == "not":
            return self.no(*args)
        if op == "ite":
            return self.choose(*args)
        return self.calculate(op, *args) if op in "+-*" else self.compare(op, *args)
