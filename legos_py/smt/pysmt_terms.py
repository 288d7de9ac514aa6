"""SMT-LIB terms as pySMT formulas. pySMT's own reader knows neither `div` nor `mod`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from typing import Any

from pysmt.environment import Environment
from pysmt.typing import BOOL, INT, REAL

from legos_py.logic.limits import allow_nesting
from legos_py.smt.interface import Scalar
from legos_py.smt.pysmt_drivers import Formula

SORTS = {"Bool": BOOL, "Int": INT, "Real": REAL}
_TOKEN = re.compile(r"[()]|[^\s()]+")


class Terms:
    """A pySMT environment of its own, with SMT-LIB's operators by name."""

    def __init__(self) -> None:
        allow_nesting()
        self.environment = Environment()
        self.make = make = self.environment.formula_manager
        self.sort_of = self.environment.stc.get_type
        self.operators: dict[str, Callable[..., Formula]] = {
            "and": make.And,
            "or": make.Or,
            "not": make.Not,
            "=>": make.Implies,
            "ite": make.Ite,
            "=": self.equal,
            "distinct": lambda a, b: make.Not(self.equal(a, b)),
            "<": make.LT,
            "<=": make.LE,
            ">": make.GT,
            ">=": make.GE,
            "+": make.Plus,
            "-": lambda a, *rest: reduce(make.Minus, rest, a) if rest else self.negative(a),
            "*": make.Times,
            "/": lambda a, b: make.Div(make.ToReal(a), make.ToReal(b)),
            "div": make.Div,
            "mod": lambda a, b: make.Minus(a, make.Times(b, make.Div(a, b))),
            "to_real": make.ToReal,
        }

    def constant(self, value: Scalar) -> Formula:
        if isinstance(value, bool):
            return self.make.Bool(value)
        return self.make.Int(value) if isinstance(value, int) else self.make.Real(value)

    def equal(self, a: Formula, b: Formula) -> Formula:
        return self.make.Iff(a, b) if self.sort_of(a) is BOOL else self.make.Equals(a, b)

    def negative(self, term: Formula) -> Formula:
        number: Callable[[Any], Formula] = self.make.Int if self.sort_of(term) is INT else self.make.Real
        if term.is_int_constant() or term.is_real_constant():
            return number(-term.constant_value())
        return self.make.Minus(number(0), term)

    def read(self, text: str, symbols: dict[str, Formula]) -> Formula:
        tokens = iter(_TOKEN.findall(text))
        return self._term(next(tokens), tokens, symbols)

    def _term(self, token: str, tokens: Iterator[str], symbols: dict[str, Formula]) -> Formula:
        if token in symbols:
            return symbols[token]
        if token in ("true", "false"):
            return self.make.Bool(token == "true")
        if token != "(":
            return self.constant(Fraction(token) if "." in token else int(token))
        head = next(tokens)
        if head in ("let", "exists", "forall"):
            return self._binder(head, tokens, symbols)
        args = []
        while (token := next(tokens)) != ")":
            args.append(self._term(token, tokens, symbols))
        return self.operators[head](*args)

    def _binder(self, head: str, tokens: Iterator[str], symbols: dict[str, Formula]) -> Formula:
        bound = {}
        next(tokens)
        while next(tokens) == "(":
            name, first = next(tokens), next(tokens)
            bound[name] = (
                self._term(first, tokens, symbols) if head == "let" else self.make.FreshSymbol(SORTS[first])
            )
            next(tokens)
        body = self._term(next(tokens), tokens, symbols | bound)
        next(tokens)
        if head == "let":
            return body
        return (self.make.Exists if head == "exists" else self.make.ForAll)(list(bound.values()), body)
