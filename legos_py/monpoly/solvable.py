"""A policy as a closed formula that the solver treats exactly, or an error that names what it cannot."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NoReturn

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.extended import FLOAT, GROUPINGS, HERE, Grouping
from legos_py.logic.folding import negation, quantify
from legos_py.logic.sorts import REAL, STRING, Sort
from legos_py.logic.source import InputError, Span
from legos_py.logic.syntax import (
    COMPARISONS,
    CONNECTIVES,
    TRUE,
    Aggregate,
    At,
    Atom,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Temporal,
    Var,
    children,
    conjunction,
    constant,
    disjunction,
    free_names,
    map_children,
    operands,
    position,
    sort_of,
    stamp,
    walk,
)
from legos_py.logic.theory import EventType
from legos_py.monpoly.formulas import Policy

_CORE = {*OPERATIONS, *CONNECTIVES, "now", "here"}


def exact_events(events: Mapping[str, EventType]) -> dict[str, EventType]:
    """Floats become reals, which is exact for comparisons."""
    return {
        name: event._replace(fields={field: _exact(sort) for field, sort in event.fields.items()})
        for name, event in events.items()
    }


def solvable(policy: Policy, states_violation: bool, taken: set[str] | None = None) -> Expr:
    """That the policy is never broken. No new variable gets one of the `taken` names."""
    taken = set(taken or ()) | {
        part.name for part in walk(policy.formula) if isinstance(part, Var | Quantifier)
    }
    span = policy.formula.span
    formula = Op("not", (policy.formula,), span) if states_violation else policy.formula
    for variable in reversed(policy.variables):
        formula = Quantifier("forall", variable.name, variable.sort, formula, span)
    return Temporal("always", (_Rewriter(exact_events(policy.events), taken).exact(formula),), span=span)


def _exact(sort: Sort) -> Sort:
    return REAL if sort == FLOAT else sort


def _refuse(span: Span | None, what: str) -> NoReturn:
    raise InputError.at(
        span, f"the solver cannot treat {what} exactly; `legos monitor` can check it on a log"
    )


def _necessary(expr: Expr) -> Iterator[tuple[Atom, tuple[Expr, ...]]]:
    """Events that the formula needs at some time, each with what is said about the same time point."""
    for part in operands("and", expr):
        if isinstance(part, Atom):
            yield part, operands("and", expr)
        elif isinstance(part, Temporal) and part.op not in ("always", "historically"):
            yield from _necessary(part.args[-1])
        elif isinstance(part, Op) and part.op == "and":
            yield from _necessary(part)


class _Rewriter:
    def __init__(self, events: Mapping[str, EventType], taken: set[str]) -> None:
        self._events, self._taken = events, taken

    def _fresh(self, stem: str) -> str:
        name = next(name for n in range(1, len(self._taken) + 2) if (name := f"{stem}{n}") not in self._taken)
        self._taken.add(name)
        return name

    def _copy(self, expr: Expr, values: Mapping[str, Expr]) -> Expr:
        """With values for free variables, and new names for bound ones."""
        match expr:
            case Var(name):
                return values.get(name, expr)
            case Field(owner, name, sort) if isinstance(new := values.get(owner), Var):
                return Field(new.name, name, sort)
            case At(owner, body) if isinstance(new := values.get(owner), Var):
                return At(new.name, self._copy(body, values))
            case Quantifier(op, name, domain, body):
                new = Var(self._fresh(name), domain if isinstance(domain, Sort) else None)
                return Quantifier(op, new.name, domain, self._copy(body, {**values, name: new}), expr.span)
            case Aggregate(op, name, event, term, body):
                inner = {**values, name: (new := Var(self._fresh(name)))}
                return Aggregate(op, new.name, event, self._copy(term, inner), self._copy(body, inner))
        return map_children(expr, lambda child: self._copy(child, values))

    def exact(self, expr: Expr) -> Expr:
        match expr:
            case Const(value, sort) if sort == FLOAT:
                if repr(value).endswith("inf"):
                    _refuse(expr.span, "infinite floats")
                return Const(Fraction(repr(value)), REAL, expr.span)
            case Var(name, sort) if sort == FLOAT:
                return Var(name, REAL, expr.span)
            case Quantifier(op, name, sort, body) if sort == FLOAT:
                exact = self.exact(body)
                if not any(_names_a_value(part, name) for part in walk(body)):
                    _refuse(expr.span, f"the float '{name}', which no event gives a value,")
                return Quantifier(op, name, REAL, exact, expr.span)
            case Op(op) if op in GROUPINGS:
                return self._grouping(Grouping.of(expr), expr.span)
            case Op(op) if op not in _CORE:
                _refuse(expr.span, _describe(op))
        exact = map_children(expr, self.exact)
        is_order = isinstance(exact, Op) and exact.op in COMPARISONS and exact.op != "="
        if is_order and sort_of(children(exact)[0]) == STRING:
            _refuse(expr.span, "the order of strings")
        return exact

    def _grouping(self, grouping: Grouping, span: Span | None) -> Expr:
        op = grouping.op
        if op in ("AVG", "MED") or (op == "SUM" and sort_of(grouping.term) == FLOAT):
            _refuse(span, f"floating-point rounding in {op}")
        if op in ("MIN", "MAX") and sort_of(grouping.term) == STRING:
            _refuse(span, f"the order of strings in {op}")
        result, term, body = map(self.exact, (grouping.result, grouping.term, grouping.body))
        variables = [Var(v.name, _exact(sort_of(v))) for v in grouping.variables]

        def some(condition: Expr) -> Expr:
            return self._copy(quantify("exists", variables, conjunction([body, condition])), {})

        if op in ("CNT", "SUM"):
            total = self._total(constant(1) if op == "CNT" else term, variables, body, span)
            return conjunction(
                [Op("=", (result, total), span), some(TRUE) if grouping.default is None else TRUE]
            )
        beats = Op("<" if op == "MIN" else ">", (term, result))
        cases = [conjunction([some(Op("=", (term, result))), negation(some(beats))])]
        if isinstance(grouping.default, Const):
            if grouping.default.sort == FLOAT:
                _refuse(span, f"the infinite float that {op} gives on an empty set")
            cases.append(conjunction([Op("=", (result, grouping.default)), negation(some(TRUE))]))
        return disjunction(cases)

    def _total(self, term: Expr, variables: list[Var], body: Expr, span: Span | None) -> Expr:
        """A sum over rows as a sum over objects, where each row comes from one event."""
        for atom, beside in _necessary(body):
            owner = self._fresh("e")
            fields = [Field(owner, name, sort) for name, sort in self._events[atom.event].fields.items()]
            pairs: list[tuple[Expr, Expr]] = list(zip(atom.args, fields, strict=True))
            clocks = {HERE: position(owner), Op("now", ()): stamp(owner)}
            for part in beside:
                if isinstance(part, Op) and part.op == "=" and part.args[1] in clocks:
                    pairs.append((part.args[0], clocks[part.args[1]]))
            values = {arg.name: field for arg, field in pairs if isinstance(arg, Var) and arg in variables}
            if len(values) < len(variables):
                continue
            conditions: list[Expr] = [
                Op("=", (field, self._copy(arg, values)))
                for arg, field in pairs
                if field in fields and values.get(getattr(arg, "name", "")) != field
            ]
            if position(owner) not in values.values():
                # A row that several occurrences give counts for the first of them.
                other = self._fresh("e")
                alike = [
                    Op("=", (f, self._copy(f, {owner: Var(other)}))) for f in {*fields, *values.values()}
                ]
                earlier = conjunction([*sorted(alike, key=repr), Op("<", (position(other), position(owner)))])
                conditions.append(negation(Quantifier("exists", other, atom.event, earlier)))
            counted = conjunction([*conditions, self._copy(body, values)])
            return Aggregate("sum", owner, atom.event, self._copy(term, values), counted, span)
        _refuse(span, "CNT or SUM over rows that do not each come from one event")


def _names_a_value(expr: Expr, name: str) -> bool:
    binds = isinstance(expr, Atom) or (isinstance(expr, Op) and (expr.op == "=" or expr.op in GROUPINGS))
    return binds and any(name in free_names(arg) for arg in children(expr))


def _describe(op: str) -> str:
    if op.startswith("float "):
        return f"floating-point rounding in '{op[-1]}'"
    if op.startswith("strict "):
        return "a divisor that is not a non-zero constant"
    if op.startswith("MATCHES"):
        return "regular expressions (MATCHES)"
    return "SUBSTRING" if op == "SUBSTRING" else f"the conversion {op}"
