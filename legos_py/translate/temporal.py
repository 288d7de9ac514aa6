"""Removes temporal operators and event atoms by quantifying over time points and objects.

Each operator becomes its textbook definition. `binding` then replaces the time points and values
that some event provides, which leaves the FOL* that one would write by hand.
"""

from __future__ import annotations

from collections.abc import Iterator

from legos_py.logic.sorts import Sort
from legos_py.logic.syntax import (
    ANY_TIME,
    FALSE,
    PAST,
    POINTS,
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
    conjunction,
    constant,
    disjunction,
    map_children,
    position,
    stamp,
    walk,
)
from legos_py.logic.theory import Theory
from legos_py.smt import Deadline
from legos_py.translate.binding import Binder, negate

# These pairs only say "strictly earlier" or "strictly later", which needs no count of time points.
_STRICT = {("prev", "once"), ("prev", "since"), ("next", "eventually"), ("next", "until")}


def translate(formula: Expr, theory: Theory, deadline: Deadline | None = None) -> Expr:
    """A closed MFOTL formula as FOL* with `exists` as its only quantifier and no `->`."""
    return _Translator(formula, theory, set(), deadline).at(formula, None)


def translate_theory(theory: Theory) -> Theory:
    """The same theory in FOL*, for people to read."""
    values = {value for sort in _sorts_in(theory) for value in sort.values}
    requirements, questions = (
        tuple(
            s._replace(formula=_with_forall(_Translator(s.formula, theory, values).at(s.formula, None)))
            for s in statements
        )
        for statements in (theory.requirements, theory.questions)
    )
    return theory._replace(requirements=requirements, questions=questions)


def _sorts_in(theory: Theory) -> Iterator[Sort]:
    for event in theory.events.values():
        yield from event.fields.values()
    for statement in (*theory.requirements, *theory.questions):
        for part in walk(statement.formula):
            if isinstance(part, Const):
                yield part.sort
            elif isinstance(part, Quantifier) and isinstance(part.domain, Sort):
                yield part.domain


def _with_forall(expr: Expr) -> Expr:
    """Respell `not exists x. a and not b` as `forall x. a -> b`."""
    match expr:
        case Op("not", (Quantifier() as quantifier,)):
            body = quantifier.body
            if isinstance(body, Quantifier):
                inner = _with_forall(negate(body))
                if isinstance(inner, Quantifier):
                    return Quantifier("forall", quantifier.name, quantifier.domain, inner)
            elif isinstance(body, Op) and body.op in ("and", "not"):
                *guard, last = body.args if body.op == "and" else (body,)
                if isinstance(last, Op) and last.op in ("not", "or"):
                    while (
                        guard
                        and isinstance(guard[-1], Op)
                        and guard[-1].op == "not"
                        and isinstance(guard[-1].args[0], Quantifier)
                    ):
                        last = conjunction([guard.pop(), last])
                    claim = _with_forall(negate(last))
                    claim = Op("->", (_with_forall(conjunction(guard)), claim)) if guard else claim
                    return Quantifier("forall", quantifier.name, quantifier.domain, claim)
    return map_children(expr, _with_forall)


class _Translator:
    """A time point is named by an object variable that lies in it; None is the first one."""

    def __init__(
        self, formula: Expr, theory: Theory, reserved: set[str], deadline: Deadline | None = None
    ) -> None:
        self._events = theory.events
        self._taken = {part.name for part in walk(formula) if isinstance(part, Quantifier | Aggregate)}
        self._taken |= reserved
        self._count = 0
        self._binder = Binder(formula.span, self._fresh, deadline or Deadline(None))

    def _fresh(self, letter: str) -> str:
        self._count += 1
        name = f"{letter}{self._count}"
        return self._fresh(letter) if name in self._taken else name

    def at(self, expr: Expr, here: str | None) -> Expr:
        match expr:
            case Op("and" | "or" | "not" | "->"):
                args = [self.at(arg, here) for arg in expr.args]
                if expr.op == "and":
                    return conjunction(args)
                if expr.op == "not":
                    return negate(args[0])
                return disjunction([negate(args[0]), args[1]] if expr.op == "->" else args)
            case Quantifier():
                body = self.at(expr.body, here)
                if expr.op == "exists":
                    return self._binder.exists(expr.name, expr.domain, body)
                return negate(self._binder.exists(expr.name, expr.domain, negate(body)))
            case At():
                return self.at(expr.body, expr.owner)
            case Temporal("initially"):
                return self.at(expr.args[0], None)
            case Temporal(op, (Temporal() as inner,)) if (
                op,
                inner.op,
            ) in _STRICT and expr.interval == inner.interval == ANY_TIME:
                return self._temporal(inner, here, is_strict=True)
            case Temporal():
                return self._temporal(expr, here)
            case Atom():
                name = self._fresh("e")
                fields = self._events[expr.event].fields.items()
                equalities = [
                    Op("=", (Field(name, field, sort), self.at(arg, here)))
                    for (field, sort), arg in zip(fields, expr.args, strict=True)
                ]
                return Quantifier(
                    "exists",
                    name,
                    expr.event,
                    conjunction([Op("=", (position(name), _index(here))), *equalities]),
                )
            case Op("here"):
                return _index(here)
            case Op("now"):
                if here is not None:
                    return stamp(here)
                first = self._fresh("p")
                return Aggregate("min", first, POINTS, stamp(first), TRUE)
        return map_children(expr, lambda child: self.at(child, here))

    def _temporal(self, expr: Temporal, here: str | None, is_strict: bool = False) -> Expr:
        """With `is_strict`, the current time point is left out."""
        op, (low, high) = expr.op, expr.interval
        is_dual = op in ("always", "historically")
        if high is not None and high < low:
            return TRUE if is_dual else FALSE
        if here is None and (op in PAST or expr.interval != ANY_TIME):
            first = self._fresh("p")
            is_first = Op("=", (position(first), constant(0)))
            return self._binder.exists(
                first, POINTS, conjunction([is_first, self._temporal(expr, first, is_strict)])
            )
        there = self._fresh("p")
        earlier, later = (there, here) if op in PAST else (here, there)
        parts: list[Expr] = []
        if op in ("prev", "next"):
            successor = constant(1) if earlier is None else Op("+", (position(earlier), constant(1)))
            parts.append(Op("=", (_index(later), successor)))
        elif is_strict or (earlier is not None and low == 0):
            # A positive distance already implies the order.
            parts.append(Op("<" if is_strict else "<=", (_index(earlier), _index(later))))
        if earlier is not None and later is not None:
            if low > 0:
                parts.append(Op("<=", (_shifted(earlier, low), stamp(later))))
            if high is not None:
                parts.append(Op("<=", (stamp(later), _shifted(earlier, high))))
        target = self.at(expr.args[-1], there)
        parts.append(negate(target) if is_dual else target)
        if op in ("since", "until"):
            between = self._fresh("p")
            after, before = ("<", "<") if is_strict else ("<", "<=") if op == "since" else ("<=", "<")
            gap = (
                [] if earlier is None and not is_strict else [Op(after, (_index(earlier), position(between)))]
            )
            gap += [Op(before, (position(between), _index(later)))]
            broken = conjunction([*gap, negate(self.at(expr.args[0], between))])
            parts.append(negate(self._binder.exists(between, POINTS, broken)))
        found = self._binder.exists(there, POINTS, conjunction(parts))
        return negate(found) if is_dual else found


def _index(point: str | None) -> Expr:
    return constant(0) if point is None else position(point)


def _shifted(point: str, distance: int) -> Expr:
    return Op("+", (stamp(point), constant(distance))) if distance else stamp(point)
