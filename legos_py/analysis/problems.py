"""From a theory and a formula to the solver's problem. Requirements are translated once for all questions."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from legos_py.logic.limits import allow_nesting
from legos_py.logic.syntax import Const, Expr, walk
from legos_py.logic.theory import Theory
from legos_py.logic.trace import Trace
from legos_py.smt import Deadline
from legos_py.solver.problem import Problem, Tables
from legos_py.translate.encoding import Encoding, Observed, clock_for, observed
from legos_py.translate.lowering import Lowered, Lowering
from legos_py.translate.temporal import translate


class Posed(NamedTuple):
    problem: Problem
    encoding: Encoding

    def trace(self, tables: Tables) -> Trace:
        return self.encoding.trace(tables, self.problem.names)


class Problems:
    def __init__(self, theory: Theory) -> None:
        allow_nesting()
        self._theory = theory
        self._requirements = {statement.name: statement for statement in theory.requirements}
        self._translated: dict[str, tuple[Expr, Observed]] = {}
        self._lowerings: dict[tuple[str, ...], tuple[Lowering, dict[str, Lowered]]] = {}

    def pose(
        self, formula: Expr, requirements: Collection[str] | None = None, deadline: Deadline | None = None
    ) -> Posed:
        """Can the closed formula hold together with these requirements (default: all)?"""
        names = [name for name in self._requirements if requirements is None or name in requirements]
        goal = translate(formula, self._theory, deadline)
        seen = observed(goal)
        for name in names:
            if name not in self._translated:
                translated = translate(self._requirements[name].formula, self._theory, deadline)
                self._translated[name] = (translated, observed(translated))
            seen |= self._translated[name][1]
        lowering, lowered = self._lowering(clock_for(seen, self._theory.strict))
        for name in names:
            if name not in lowered:
                lowered[name] = lowering.lower(
                    self._translated[name][0], self._requirements[name].span, deadline
                )
        problem = lowering.problem(
            lowering.lower(goal, formula.span, deadline), {name: lowered[name] for name in names}
        )
        return Posed(problem, lowering.encoding)

    def _lowering(self, clock: tuple[str, ...]) -> tuple[Lowering, dict[str, Lowered]]:
        if clock not in self._lowerings:
            encoding = Encoding(self._theory, clock)
            # Numbered up front, so that an answer does not depend on which questions came before.
            for question in self._theory.questions:
                for part in walk(question.formula):
                    if isinstance(part, Const):
                        encoding.code(part.value, part.sort)
            self._lowerings[clock] = (Lowering(encoding), {})
        return self._lowerings[clock]
