"""From a theory and a formula to the solver's problem. Requirements are translated once for all questions."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from legos_py.logic.limits import allow_nesting
from legos_py.logic.sorts import STRING
from legos_py.logic.source import Span
from legos_py.logic.syntax import TRUE, Const, Expr, Op, walk
from legos_py.logic.theory import Statement, Theory
from legos_py.logic.trace import Trace
from legos_py.smt import Deadline
from legos_py.solver.problem import Node, Problem, Tables
from legos_py.translate.encoding import Encoding, Observed, clock_for, observed
from legos_py.translate.lowering import Lowered, Lowering
from legos_py.translate.temporal import translate


class Posed(NamedTuple):
    problem: Problem
    encoding: Encoding

    def trace(self, tables: Tables) -> Trace:
        return self.encoding.trace(tables, self.problem.names)


class Translated(NamedTuple):
    goal: Expr
    span: Span | None
    requirements: list[str]
    seen: Observed  # by the goal and these requirements together


def goal_of(question: Statement) -> Expr:
    """What a trace for the question must meet: a scenario, or the negation of a property."""
    formula = question.formula
    return Op("not", (formula,), formula.span) if question.kind == "property" else formula


class Problems:
    def __init__(self, theory: Theory, strings: Sequence[str] = ()) -> None:
        """`strings` get the first codes, in this order."""
        allow_nesting()
        self._theory, self._strings = theory, strings
        self._requirements = {statement.name: statement for statement in theory.requirements}
        self._translated: dict[str, tuple[Expr, Observed]] = {}
        # A core is minimised by asking about one goal again and again.
        self._latest: tuple[Expr, Expr, Observed] | None = None
        self._lowerings: dict[tuple[str, ...], tuple[Lowering, dict[str, Lowered]]] = {}

    def pose(
        self, formula: Expr, requirements: Collection[str] | None = None, deadline: Deadline | None = None
    ) -> Posed:
        """Can the closed formula hold together with these requirements (default: all)?"""
        translated = self.translate(formula, requirements, deadline)
        return self.lower(translated, clock_for(translated.seen, self._theory.strict), deadline)

    def translate(
        self, formula: Expr, requirements: Collection[str] | None, deadline: Deadline | None = None
    ) -> Translated:
        names = [name for name in self._requirements if requirements is None or name in requirements]
        if self._latest is None or self._latest[0] is not formula:
            goal = translate(formula, self._theory, deadline)
            self._latest = (formula, goal, observed(goal))
        _, goal, seen = self._latest
        for name in names:
            if name not in self._translated:
                translated = translate(self._requirements[name].formula, self._theory, deadline)
                self._translated[name] = (translated, observed(translated))
        seen = reduce(or_, {self._translated[name][1] for name in names}, seen)
        return Translated(goal, formula.span, names, seen)

    def lower(
        self, translated: Translated, clock: tuple[str, ...], deadline: Deadline | None = None
    ) -> Posed:
        lowering, lowered = self._lowering(clock)
        for name in translated.requirements:
            if name not in lowered:
                lowered[name] = lowering.lower(
                    self._translated[name][0], self._requirements[name].span, deadline
                )
        goal = lowering.lower(translated.goal, translated.span, deadline)
        problem = lowering.problem(goal, {name: lowered[name] for name in translated.requirements})
        return Posed(problem, lowering.encoding)

    def every_axiom(self, clock: tuple[str, ...]) -> tuple[Node, ...]:
        """Those that any problem with this clock may be given. All of them hold on every trace."""
        lowering = self._lowering(clock)[0]
        plain = lowering.lower(TRUE, None)
        full = plain._replace(has_origin=True, has_free_numbers=True)
        return lowering.problem(full, {}).axioms + lowering.problem(plain, {}).axioms

    def _lowering(self, clock: tuple[str, ...]) -> tuple[Lowering, dict[str, Lowered]]:
        if clock not in self._lowerings:
            encoding = Encoding(self._theory, clock)
            for string in self._strings:
                encoding.code(string, STRING)
            # Numbered up front, so that an answer does not depend on which questions came before.
            for question in self._theory.questions:
                for part in walk(question.formula):
                    if isinstance(part, Const):
                        encoding.code(part.value, part.sort)
            self._lowerings[clock] = (Lowering(encoding), {})
        return self._lowerings[clock]
