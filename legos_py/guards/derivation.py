"""From a matching mapping to one local guard for each rule (Theorem 1, Definition 10, Proposition 1)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from legos_py.guards.conditions import Conditions
from legos_py.guards.events import arguments
from legos_py.guards.mapping import MatchingRule, TraceMapping
from legos_py.guards.past import at_last_event, is_past
from legos_py.guards.unfolding import simplify, unfold
from legos_py.logic.folding import always, both, eventually, negation, previously, quantify
from legos_py.logic.printer import show
from legos_py.logic.source import InputError, Undecided
from legos_py.logic.syntax import (
    FALSE,
    NOW,
    TRUE,
    Atom,
    Expr,
    Interval,
    Op,
    Quantifier,
    Temporal,
    Var,
    conjunction,
    constant,
    disjunction,
    map_children,
    operands,
    walk,
)
from legos_py.logic.theory import Statement, Theory
from legos_py.logic.trace import Event
from legos_py.owl.cores import minimal_inconsistent_sets
from legos_py.owl.reasoner import Premise, Reasoner


class Clause(NamedTuple):
    """Part of a rule's guard: it keeps these mapping rules from all holding after the new event."""

    formula: Expr
    conflict: tuple[str, ...]


class Determinism(NamedTuple):
    """If it is False, the guards of both `rules` hold after the allowed `trace`."""

    deterministic: bool | None
    trace: tuple[Event, ...] = ()
    rules: tuple[str, ...] = ()
    reason: str | None = None

    def __str__(self) -> str:
        if self.deterministic is not False:
            return "deterministic" if self.deterministic else f"determinism is undecided: {self.reason}"
        after = (
            f"after {', '.join(event.name for event in self.trace)}" if self.trace else "as the first step"
        )
        return f"not deterministic: {' and '.join(self.rules)} are both allowed {after}"


class DerivedGuards:
    """A guard is a `.legos` formula. It is read at the new event, after a trace that is allowed."""

    def __init__(self, mapping: TraceMapping, timeout: float | None, solver: str) -> None:
        if not mapping.is_matching:
            raise InputError.at(None, "guards are derived from a mapping that has only 'whenever' rules")
        self.events = mapping.events
        self.timeout, self.solver = timeout, solver
        self._mapping = mapping
        self._justifications: dict[tuple[str, ...], tuple[Premise, ...]] = {}
        rules = mapping.matching
        found = minimal_inconsistent_sets(mapping.ontology, [rule.body for rule in rules], timeout, solver)
        self.conflicts = tuple(tuple(rules[index].name for index in sorted(choice)) for choice in found)
        self.clauses = _local_guards(rules, self.conflicts, mapping)
        self.guards = {
            name: conjunction(c.formula for c in clauses) for name, clauses in self.clauses.items()
        }

    @cached_property
    def is_past_time(self) -> bool:
        return all(map(is_past, self.guards.values()))

    def justification(self, conflict: tuple[str, ...]) -> tuple[Premise, ...]:
        if conflict not in self._justifications:
            reasoner = Reasoner(self._mapping.ontology, timeout=self.timeout, solver=self.solver)
            for rule in self._mapping.matching:
                if rule.name in conflict:
                    reasoner.add(rule.body, rule.name)
            self._justifications[conflict] = reasoner.check().justification
        return self._justifications[conflict]

    def happens(self, rule: str) -> Expr:
        names = arguments(self.events[rule], "_new_")
        return quantify("exists", names, Atom(rule, names))

    def theory(self) -> Theory:
        """Past-time guards as requirements, each named by its rule and its clause's number."""
        requirements = [
            Statement(
                "requirement",
                f"{rule}_{index}",
                always(Op("->", (self.happens(rule), clause.formula))),
            )
            for rule, clauses in self.clauses.items()
            for index, clause in enumerate(clauses)
        ]
        return Theory(self.events, tuple(requirements), strict=True)

    def determinism(self) -> Determinism:
        """Whether at most one rule's guard holds after every allowed trace, whatever the term is."""
        if not self.is_past_time:
            return Determinism(None, reason="a guard has no past-time form")
        try:
            trace = Conditions(self.events, self.timeout, self.solver).satisfying(
                conjunction(self._two_choices())
            )
        except Undecided as error:
            return Determinism(None, reason=str(error))
        if trace is None:
            return Determinism(True)
        rules = sorted({event.name for event in trace[-1].events})[:2]
        return Determinism(False, tuple(point.events[0] for point in trace[:-1]), tuple(rules))

    def _two_choices(self) -> Iterator[Expr]:
        """A run whose last time point has two allowed events. A guard sees only its own event there."""
        happens = [self.happens(rule) for rule in self.events]
        two = disjunction(map(conjunction, combinations(happens, 2)))
        goes_on = Temporal("next", (TRUE,))
        step = conjunction([disjunction(happens), negation(two), Temporal("next", (TRUE,), Interval(1, 1))])
        yield Op("=", (NOW, constant(0)))
        yield always(Op("->", (goes_on, step)))
        yield eventually(both(negation(goes_on), two))
        yield from (statement.formula for statement in self.theory().requirements)
        for event in self.events.values():
            first, second = arguments(event, "_a_"), arguments(event, "_b_")
            twice = both(Atom(event.name, first), Atom(event.name, second))
            same = conjunction(Op("=", pair) for pair in zip(first, second, strict=True))
            yield always(quantify("forall", (*first, *second), Op("->", (twice, same))))

    def to_json(self) -> dict[str, Any]:
        guards = {rule: show_guard(guard) for rule, guard in self.guards.items()}
        return {"conflicts": [list(conflict) for conflict in self.conflicts], "guards": guards}

    def __str__(self) -> str:
        conflicts = [f"  {{{', '.join(conflict)}}}" for conflict in self.conflicts] or ["  none"]
        guards = [f"  {rule}: {show_guard(guard)}" for rule, guard in self.guards.items()]
        return "\n".join(
            ["Minimal inconsistent sets:", *conflicts, "Guards, read at the new event:", *guards]
        )


def _local_guards(
    rules: tuple[MatchingRule, ...], conflicts: tuple[tuple[str, ...], ...], mapping: TraceMapping
) -> Mapping[str, tuple[Clause, ...]]:
    conditions = {rule.name: at_last_event(rule.condition, mapping.events) for rule in rules}
    wholes = [
        simplify(conjunction(conditions[name] for name in conflict), lambda part: part)
        for conflict in conflicts
    ]
    # The trace so far is allowed, so it met no conflict. Each set here cannot be true as a whole.
    ruled_out = [
        {previously(part) for part in operands("and", case)}
        for whole in wholes
        for case in operands("or", whole)
    ]
    false = {part for parts in ruled_out if len(parts) == 1 for part in parts}
    clauses = {}
    for event in mapping.events.values():
        found: dict[Expr, Clause] = {}
        for conflict, whole in zip(conflicts, wholes, strict=True):
            breach = simplify(unfold(whole, event), lambda part: FALSE if part in false else part)
            breach = disjunction(
                case
                for case in operands("or", breach)
                if not any(parts <= set(operands("and", case)) for parts in ruled_out)
            )
            if breach != FALSE:
                found.setdefault(breach, Clause(negation(breach), conflict))
        clauses[event.name] = tuple(found.values())
    return clauses


def show_guard(guard: Expr) -> str:
    return show(_with_wildcards(guard))


def _with_wildcards(expr: Expr) -> Expr:
    expr = map_children(expr, _with_wildcards)
    if isinstance(expr, Quantifier) and expr.op == "exists" and isinstance(expr.body, Atom):
        own = Var(expr.name, expr.domain if not isinstance(expr.domain, str) else None)
        if own in expr.body.args and list(walk(expr.body)).count(own) == 1 and expr.name.startswith("_"):
            return map_children(expr.body, lambda arg: Var("_") if arg == own else arg)
    return expr
