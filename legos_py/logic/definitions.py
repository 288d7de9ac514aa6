"""Quantifier-free formulas whose parts are shared through named definitions.

A condition that stands for exponentially many paths is too large for a tree. So each `Op` gets a name, a
`Var`, and its operands are names, free variables and constants. Equal operations get the very same `Var`.
A value that is known needs no name: the builders take and give it as a plain `bool` or `Fraction`.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.folding import MIRRORED, OPPOSITE
from legos_py.logic.sorts import BOOL, REAL, Sort
from legos_py.logic.syntax import Const, Op, Var

Formula = Any  # a Var or a known value
_NONE: frozenset[Var] = frozenset()


class Definitions:
    def __init__(self) -> None:
        # Names are the keys, because a string keeps its hash.
        self._bodies: dict[str, Op] = {}
        self._free: dict[str, frozenset[Var]] = {}
        self._named: dict[tuple[Any, ...], Var] = {}
        self.multiplies = False

    def variable(self, sort: Sort) -> Var:
        """A new free variable. Names sort in the order in which they were made."""
        variable = Var(f"t{len(self._free):08}", sort)
        self._free[variable.name] = frozenset([variable])
        return variable

    def body(self, formula: Formula) -> Op | None:
        """What the name stands for; None for a free variable or a value."""
        return self._bodies.get(formula.name) if type(formula) is Var else None

    def free(self, formula: Formula) -> frozenset[Var]:
        """The free variables, through all definitions."""
        return self._free[formula.name] if type(formula) is Var else _NONE

    def parts(self, formula: Formula, known: Container[str]) -> Iterator[tuple[Var, Op | None]]:
        """The names that are not known, with their bodies, operands first. The caller makes each known."""
        stack = [formula] if type(formula) is Var else []
        while stack:
            if (name := stack[-1].name) in known:
                stack.pop()
            elif (body := self._bodies.get(name)) and (
                missing := [arg for arg in body.args if type(arg) is Var and arg.name not in known]
            ):
                stack += missing
            else:
                yield stack.pop(), body

    def conjuncts(self, formula: Formula) -> list[Var]:
        if (body := self.body(formula)) and body.op == "and":
            return [part for arg in body.args for part in self.conjuncts(arg)]
        return [formula] if type(formula) is Var else []

    def _define(self, op: str, args: Sequence[Formula], sort: Sort = BOOL) -> Var:
        key = (op, *[arg.name if type(arg) is Var else arg for arg in args])
        if (name := self._named.get(key)) is None:
            free = _NONE
            for arg in args:
                if type(arg) is Var and not (more := self._free[arg.name]) <= free:
                    free = free | more if free else more
            name = self._named[key] = Var(f"t{len(self._free):08}", sort)
            self._free[name.name] = free
            self._bodies[name.name] = Op(op, tuple([a if type(a) is Var else Const(a, REAL) for a in args]))
        return name

    def no(self, formula: Formula) -> Formula:
        if type(formula) is not Var:
            return not formula
        body = self._bodies.get(formula.name)
        return body.args[0] if body and body.op == "not" else self._define("not", (formula,))

    def all(self, formulas: Iterable[Formula]) -> Formula:
        return self._junction("and", True, formulas)

    def any(self, formulas: Iterable[Formula]) -> Formula:
        return self._junction("or", False, formulas)

    def both(self, a: Formula, b: Formula) -> Formula:
        return b if a is True else a if b is True else self._junction("and", True, (a, b))

    def _junction(self, op: str, neutral: bool, formulas: Iterable[Formula]) -> Formula:
        kept: dict[str, Var] = {}
        for formula in formulas:
            if type(formula) is Var:
                kept[formula.name] = formula
            elif formula is not neutral:
                return not neutral
        if len(kept) < 2:
            return next(iter(kept.values()), neutral)
        for name in kept:
            if (negation := self._named.get(("not", name))) and negation.name in kept:
                return not neutral
        return self._define(op, [kept[name] for name in sorted(kept)])

    def choose(self, condition: Formula, a: Formula, b: Formula) -> Formula:
        """Between two numbers."""
        if type(condition) is not Var:
            return a if condition else b
        return a if a == b else self._define("if", (condition, a, b), REAL)

    def compare(self, op: str, a: Formula, b: Formula) -> Formula:
        """The bodies are `=`, `<` and `<=`, and a constant comes second."""
        if type(a) is not Var:
            return self.compare(MIRRORED[op], b, a) if type(b) is Var else OPERATIONS[op](a, b)
        if op in ("!=", ">", ">="):
            return self.no(self.compare(OPPOSITE[op], a, b))
        if a is b:
            return op != "<"
        if type(b) is bool:
            return a if b else self.no(a)
        return self._define(op, (a, b))

    def calculate(self, op: str, a: Formula, b: Formula) -> Formula:
        """`+`, `-`, or `*` by a constant."""
        if type(a) is not Var and type(b) is not Var:
            return OPERATIONS[op](a, b)
        if op == "-" and type(b) is not Var:
            op, b = "+", -b
        if op != "-" and type(a) is not Var:
            a, b = b, a
        if op != "-" and type(b) is not Var:
            # Folding constants lets a counter that goes up and down come back to the same name.
            if (body := self.body(a)) and body.op == op and type(last := body.args[1]) is Const:
                a, b = body.args[0], OPERATIONS[op](last.value, b)
            if b == (op == "*"):
                return a
        self.multiplies |= op == "*"
        return self._define(op, (a, b), REAL)

    def substitution(self, values: Mapping[Var, Formula] | Callable[[Var], Formula]) -> Callable[..., Any]:
        """A function that replaces free variables. With a value for each, it evaluates."""
        done: dict[str, Formula] = {}

        def substitute(formula: Formula) -> Formula:
            for part, body in self.parts(formula, done):
                if body is None:
                    done[part.name] = values(part) if callable(values) else values.get(part, part)
                else:
                    args: tuple[Any, ...] = body.args
                    new = [done[arg.name] if type(arg) is Var else arg.value for arg in args]
                    done[part.name] = self._apply(body.op, new)
            return done[formula.name] if type(formula) is Var else formula

        return substitute

    def _apply(self, op: str, args: list[Formula]) -> Formula:
        if op in ("and", "or"):
            return self._junction(op, op == "and", args)
        if op == "not":
            return self.no(*args)
        if op == "if":
            return self.choose(*args)
        return self.calculate(op, *args) if op in "+-*" else self.compare(op, *args)


def in_order(variables: Iterable[Var]) -> list[Var]:
    """A set's order changes from one run of Python to the next, and would change the examples."""
    return sorted(variables, key=lambda variable: variable.name)
