"""Lets events bind data and time.

`exists x. (exists e in E. e.id = x and f) and g` is `exists e in E. f and g` with `e.id` for x, and a
time point that holds an event is named by that event. The solver then ranges over a few objects and not
over all values or all time points. Formulas here use `and`, `or`, `exists`, and `not` on the rest.
"""

from __future__ import annotations

from collections.abc import Callable

from legos_py.logic.limits import MAX_EXPANSION
from legos_py.logic.sorts import BOOL, Sort
from legos_py.logic.source import InputError, Span
from legos_py.logic.syntax import (
    FALSE,
    POINTS,
    POSITION,
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Var,
    children,
    conjunction,
    constant,
    disjunction,
    map_children,
    operands,
    position,
    sort_of,
    walk,
)
from legos_py.smt import Deadline

# Binding through an `or` copies the rest of the conjunction into each branch. A time point is
# left unbound when that would copy more than this, so nested operators do not grow exponentially.
_COPY_LIMIT = 2_000
_NO_NAMES = frozenset[str]()


def negate(expr: Expr) -> Expr:
    match expr:
        case Const():
            return Const(not expr.value, BOOL)
        case Op("not"):
            return expr.args[0]
        case Op("and"):
            return disjunction([negate(arg) for arg in expr.args])
        case Op("or"):
            return conjunction([negate(arg) for arg in expr.args])
    return Op("not", (expr,))


class Binder:
    def __init__(self, span: Span | None, fresh: Callable[[str], str], deadline: Deadline) -> None:
        """`fresh` gives an unused name that starts with the given letter."""
        self._span = span
        self._fresh = fresh
        self._deadline = deadline
        self._facts: dict[int, tuple[Expr, frozenset[str], int, frozenset[str]]] = {}

    def exists(self, name: str, domain: Sort | str | None, body: Expr) -> Expr:
        """`exists name: domain. body`, without the quantifier where an event can stand in for it."""
        assert domain is not None
        if isinstance(body, Const) and not body.value:
            return FALSE
        if isinstance(domain, str) and domain != POINTS:
            return Quantifier("exists", name, domain, body)
        result = self._bind(name, domain, body)
        if self._measure(result)[1] > MAX_EXPANSION:
            raise InputError.at(
                self._span, f"translated to FOL*, this has more than the limit of {MAX_EXPANSION:,} parts"
            )
        return result

    def _bind(self, name: str, domain: Sort | str, body: Expr) -> Expr:
        self._deadline.remaining()
        parts = operands("and", body)
        inside = [part for part in parts if name in self._measure(part)[0]]
        outside = [part for part in parts if name not in self._measure(part)[0]]
        # Sorts have values and traces have time points, so an unused variable needs no quantifier.
        return conjunction([*outside, self._eliminate(name, domain, inside)]) if inside else body

    def _eliminate(self, name: str, domain: Sort | str, parts: list[Expr]) -> Expr:
        for index, part in enumerate(parts):
            if (value := self._equated(name, domain, part)) is not None:
                rest = self._replace(conjunction(parts[:index] + parts[index + 1 :]), name, value)
                return conjunction([*_membership(value, domain), rest])
        binders = [index for index, part in enumerate(parts) if self._binds(name, domain, part)]
        if binders:
            index = min(binders, key=lambda index: not isinstance(parts[index], Quantifier))
            binder, before, after = parts[index], parts[:index], parts[index + 1 :]

            def around(part: Expr) -> Expr:
                return self._bind(name, domain, conjunction([*before, part, *after]))

            if isinstance(binder, Quantifier):
                # The other parts move into its scope, and one may hold a copy of it.
                if any(binder.name in self._measure(part)[2] for part in before + after):
                    binder = self._renamed(binder)
                return Quantifier("exists", binder.name, binder.domain, around(binder.body))
            branches = operands("or", binder)
            copied = (len(branches) - 1) * sum(self._measure(part)[1] for part in before + after)
            if copied <= (_COPY_LIMIT if domain == POINTS else MAX_EXPANSION):
                return disjunction([around(branch) for branch in branches])
        elif len(parts) == 1 and any(self._binds(name, domain, part) for part in operands("or", parts[0])):
            return disjunction([self._bind(name, domain, branch) for branch in operands("or", parts[0])])
        return Quantifier("exists", name, domain, conjunction(parts))

    def _renamed(self, binder: Quantifier) -> Quantifier:
        name = self._fresh(binder.name[0])
        value = Var(name, binder.domain) if isinstance(binder.domain, Sort) else position(name)
        return Quantifier(binder.op, name, binder.domain, self._replace(binder.body, binder.name, value))

    def _binds(self, name: str, domain: Sort | str, expr: Expr) -> bool:
        """Does `expr` imply that the variable equals some term?"""
        if name not in self._measure(expr)[0]:
            return False
        match expr:
            case Quantifier():
                return self._binds(name, domain, expr.body)
            case Op("and"):
                return any(self._binds(name, domain, arg) for arg in expr.args)
            case Op("or"):
                return all(self._binds(name, domain, arg) for arg in expr.args)
        return self._equated(name, domain, expr) is not None

    def _equated(self, name: str, domain: Sort | str, expr: Expr) -> Expr | None:
        """The term that the equation `expr` gives the variable; for a time point, another's position."""
        if not isinstance(expr, Op) or expr.op != "=":
            return None
        for this, other in (expr.args, expr.args[::-1]):
            if name in self._measure(other)[0]:
                continue
            if isinstance(domain, str):
                if (
                    all(isinstance(side, Field) and side.name == POSITION for side in expr.args)
                    and name in self._measure(this)[0]
                ):
                    return other
            elif sort_of(other).kind == domain.kind and not any(
                isinstance(p, Quantifier | Aggregate) for p in walk(other)
            ):
                solved = self._solve(name, this, other)
                if solved is not None and sort_of(solved).kind == domain.kind:
                    return solved
        return None

    def _solve(self, name: str, this: Expr, other: Expr) -> Expr | None:
        """The variable's value, if `this = other` has it once, under nothing but sums."""
        if isinstance(this, Var):
            return other if this.name == name else None
        if not isinstance(this, Op) or this.op not in ("+", "-", "neg"):
            return None
        places = [index for index, arg in enumerate(this.args) if name in self._measure(arg)[0]]
        if len(places) != 1 or any(isinstance(part, Quantifier | Aggregate) for part in walk(this)):
            return None
        inner, rest = this.args[places[0]], this.args[: places[0]] + this.args[places[0] + 1 :]
        if this.op == "neg":
            return self._solve(name, inner, Op("neg", (other,)))
        if this.op == "-":
            return self._solve(name, inner, Op("-", (*rest, other)) if places[0] else Op("+", (other, *rest)))
        return self._solve(name, inner, Op("-", (other, rest[0] if len(rest) == 1 else Op("+", rest))))

    def _replace(self, expr: Expr, name: str, value: Expr) -> Expr:
        if name not in self._measure(expr)[0]:
            return expr
        if isinstance(expr, Var):
            return value
        if isinstance(expr, Field):
            assert isinstance(value, Field)
            return Field(value.owner, expr.name, expr.sort, expr.span)
        changed = map_children(expr, lambda child: self._replace(child, name, value))
        # A Boolean variable may have become a constant, or a formula that is not in our shape.
        match changed:
            case Op("and"):
                return conjunction(changed.args)
            case Op("or"):
                return disjunction(changed.args)
            case Op("not"):
                return negate(changed.args[0])
        return changed

    def _measure(self, expr: Expr) -> tuple[frozenset[str], int, frozenset[str]]:
        """The free variables of a tree, its size, and the variables that it binds."""
        known = self._facts.get(id(expr))
        if known is None:
            if isinstance(expr, Var | Field):
                return frozenset((expr.name if isinstance(expr, Var) else expr.owner,)), 1, _NO_NAMES
            measures = [self._measure(child) for child in children(expr)]
            free = _NO_NAMES.union(*[names for names, _, _ in measures])
            bound = _NO_NAMES.union(*[names for _, _, names in measures])
            if isinstance(expr, Quantifier | Aggregate):
                free, bound = free - {expr.name}, bound | {expr.name}
            # The tree is kept so that its id is not reused.
            known = self._facts[id(expr)] = (expr, free, 1 + sum([size for _, size, _ in measures]), bound)
        return known[1:]


def _membership(value: Expr, domain: Sort | str) -> list[Expr]:
    """What must hold of `value` to be in the variable's sort."""
    if isinstance(domain, str):
        return []
    own = sort_of(value)
    conditions: list[Expr] = []
    if domain.low is not None and (own.low is None or own.low < domain.low):
        conditions.append(Op("<=", (constant(domain.low), value)))
    if domain.high is not None and (own.high is None or own.high > domain.high):
        conditions.append(Op("<=", (value, constant(domain.high))))
    return conditions
