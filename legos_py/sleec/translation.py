"""SLEEC to FOL*.

An event has no fields, and stamps increase strictly, so a time point is an instant. Each measure is an
auxiliary event with one field. Where it is absent, the measure has its default: false, 0 or its first
label. So every instant has a value for every measure, and a trace lists only those that matter.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import count

from legos_py.logic.folding import both, either, negation, operation, substitute, within
from legos_py.logic.sorts import BOOL, Sort, Value
from legos_py.logic.syntax import (
    FALSE,
    TRUE,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Var,
    conjunction,
    constant,
    free_names,
    stamp,
    walk,
)
from legos_py.logic.theory import EventType, Statement, Theory
from legos_py.sleec.model import (
    INSTANT,
    ZERO,
    Cases,
    Clause,
    Demand,
    Document,
    Fallback,
    Holds,
    Lasts,
    Pattern,
    Response,
    Trigger,
)

VALUE = "value"
Claim = Callable[[Expr], Expr]  # a formula about the instant that a term names


def measure_event(measure: str) -> str:
    """Also the name of the requirement that the measure has one value at a time."""
    return f"{{{measure}}}"


def default(sort: Sort) -> Value:
    return sort.values[0] if sort.kind == "enum" else False if sort == BOOL else 0


def always(_: Expr) -> Expr:
    return TRUE


class Frame:
    """Writes what responses mean on a whole trace. Subclasses judge them on a part of one."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._numbers = count()

    def some(self, event: str, low: Expr | None, high: Expr | None, claim: Claim = always) -> Expr:
        """The event, or any `INSTANT`, occurs between the limits at an instant that meets the claim."""
        return self.exists(event, lambda name: both(within(stamp(name), low, high), claim(stamp(name))))

    def pending(self, time: Expr, deadline: Expr | None) -> Expr:
        """A demand made at `time` can still be met later. Nothing comes after a whole trace."""
        return FALSE

    def unseen(self, time: Expr) -> Expr:
        """Nothing is known yet about this instant."""
        return FALSE

    def exists(self, event: str, body: Callable[[str], Expr]) -> Expr:
        name = f"x{next(self._numbers)}"
        formula = body(name)
        return FALSE if formula == FALSE else Quantifier("exists", name, event, formula)

    def condition(self, condition: Expr, time: Expr) -> Expr:
        if isinstance(condition, Op) and condition.op in ("and", "or", "not"):
            mentioned = free_names(condition)
            if len(mentioned) > 1 or any(self.document.measures[name] == BOOL for name in mentioned):
                return operation(condition.op, *[self.condition(part, time) for part in condition.args])
        return self.reading([condition], time, lambda value: value)

    def reading(self, terms: Sequence[Expr], time: Expr, use: Callable[..., Expr]) -> Expr:
        """`use` applied to the terms, with their measures read at `time`."""
        measure = next((part.name for term in terms for part in walk(term) if isinstance(part, Var)), None)
        if measure is None:
            return use(*terms)
        sort = self.document.measures[measure]

        def given(value: Expr) -> Expr:
            return self.reading([substitute(term, {measure: value}) for term in terms], time, use)

        def stored(claim: Claim) -> Expr:
            return self.exists(
                measure_event(measure),
                lambda name: both(within(stamp(name), time, time), claim(Field(name, VALUE, sort))),
            )

        if sort == BOOL:
            is_true = stored(lambda value: operation("=", value, TRUE))
            return either(both(is_true, given(TRUE)), both(negation(is_true), given(FALSE)))
        by_default = given(Const(default(sort), sort))
        if by_default == TRUE:
            return negation(stored(lambda value: negation(given(value))))
        return either(stored(given), both(negation(stored(always)), by_default))

    def occurs(self, trigger: Trigger, low: Expr | None, high: Expr | None, claim: Claim = always) -> Expr:
        return self.some(
            trigger.event, low, high, lambda time: both(self.condition(trigger.condition, time), claim(time))
        )

    def obeyed(self, clause: Clause, low: Expr | None = None) -> Expr:
        """The response holds wherever the clause fires, from `low` on."""
        return negation(
            self.occurs(clause.trigger, low, None, lambda time: negation(self.holds(clause.response, time)))
        )

    def broken(self, clause: Clause) -> Expr:
        return self.occurs(clause.trigger, None, None, lambda time: self.holds(clause.response, time, False))

    def matched(self, patterns: Iterable[Pattern]) -> Expr:
        def one(pattern: Pattern) -> Expr:
            return self.occurs(
                pattern.trigger,
                None,
                None,
                lambda time: conjunction(self.holds(response, time) for response in pattern.responses),
            )

        return conjunction(map(one, patterns))

    def holds(self, response: Response | None, time: Expr, truth: bool = True) -> Expr:
        """With `truth` false: that it fails. A late fallback then needs an instant at which to fail."""
        match response:
            case None:
                return constant(truth)
            case Fallback(first, second, delay):

                def later(amount: Expr) -> Expr:
                    return self._instant(
                        operation("+", time, amount), lambda then: self.holds(second, then, truth)
                    )

                rest = (
                    self.holds(second, time, truth) if delay == ZERO else self.reading([delay], time, later)
                )
                return (either if truth else both)(self.holds(first, time, truth), rest)
            case Cases(cases):
                formula: Expr = constant(truth)
                for condition, inner in cases:
                    applies = self.condition(condition, time)
                    formula = both(
                        either(negation(applies), self.holds(inner, time, truth)), either(applies, formula)
                    )
                return formula
            case Demand():
                limits = [response.low or ZERO, response.high or ZERO]
                formula = self.reading(
                    limits, time, lambda low, high: self._demand(response, time, low, high)
                )
            case Holds(condition):
                formula = self.condition(condition, time)
            case Lasts():
                formula = self._lasts(response, time)
        return formula if truth else negation(formula)

    def _instant(self, time: Expr, claim: Claim = always) -> Expr:
        return either(self.unseen(time), self.some(INSTANT, time, time, claim))

    def _demand(self, demand: Demand, time: Expr, low: Expr, high: Expr) -> Expr:
        end = None if demand.high is None else operation("+", time, high)
        found = self.some(demand.event, None if demand.low is None else operation("+", time, low), end)
        if not demand.wanted:
            return negation(found)
        return found if demand.low is None else either(found, self.pending(time, end))

    def _lasts(self, response: Lasts, time: Expr) -> Expr:
        def lapses(then: Expr) -> Expr:
            end = response.end
            over = FALSE if end is None else either(self.occurs(end, time, then), self.pending(then, then))
            return negation(either(self.condition(response.condition, then), over))

        def throughout(amount: Expr) -> Expr:
            end = operation("+", time, amount)
            return both(
                self._instant(end),
                negation(self.some(INSTANT, time, operation("+", end, constant(-1)), lapses)),
            )

        if response.duration is None:
            return negation(self.some(INSTANT, time, None, lapses))
        return self.reading([response.duration], time, throughout)

    def valued(self, measure: str, value: Value, time: Expr) -> Expr:
        sort = self.document.measures[measure]
        return self.condition(operation("=", Var(measure, sort), Const(value, sort)), time)


def vocabulary(document: Document, events: Iterable[str]) -> Theory:
    """The events and the measures, with the requirements that give a measure one value at a time."""
    types = {name: EventType(name, {}) for name in events}
    keys = []
    for measure, sort in document.measures.items():
        name = measure_event(measure)
        types[name] = EventType(name, {VALUE: sort}, auxiliary=True)
        if sort != BOOL:  # a Boolean is true where some row says so
            differ = Op("!=", (Field("a", VALUE, sort), Field("b", VALUE, sort)))
            pair = Quantifier("exists", "b", name, both(Op("=", (stamp("a"), stamp("b"))), differ))
            keys.append(Statement("requirement", name, negation(Quantifier("exists", "a", name, pair))))
    return Theory(types, tuple(keys), strict=True, has_units=True)


def theory_of(document: Document) -> Theory:
    frame, theory = Frame(document), vocabulary(document, document.events)
    statements = [
        Statement("requirement", item.key, conjunction(map(frame.obeyed, item.clauses)), span=item.span)
        for item in (*document.rules, *document.relations)
    ]
    return theory._replace(requirements=(*statements, *theory.requirements))
