"""Answers questions about one theory."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from legos_py.analysis.options import Options
from legos_py.analysis.problems import Posed, Problems, goal_of
from legos_py.analysis.replay import Replay
from legos_py.analysis.result import Result
from legos_py.analysis.triggers import find_trigger
from legos_py.evaluate import Evaluator, find_violation
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import TRUE, Expr
from legos_py.logic.theory import Statement, Theory
from legos_py.logic.trace import Trace, volume
from legos_py.smt import Backend, Deadline, open_backend
from legos_py.solver.compiled import Code
from legos_py.solver.driver import Goal, Outcome, Progress, solve
from legos_py.solver.search import Search

# About a second's work.
_VACUITY_STEPS = 5_000_000


class Finding(NamedTuple):
    """Whether one formula is satisfiable. A trace in it has been replayed."""

    answer: str
    trace: Trace | None
    core: tuple[str, ...] | None
    needs_end: bool
    posed: Posed
    outcome: Outcome


class Analyzer:
    """Questions share the translation and the compiled code. Use one analyzer in one thread at a time."""

    def __init__(
        self, theory: Theory, options: Options | None = None, report: Callable[[Progress], None] | None = None
    ) -> None:
        self.theory = theory
        self.options = (options or Options()).validated()
        self.problems = Problems(theory)
        self._report = report
        self._code = Code()
        self._replay = Replay(theory)
        self._possible: dict[tuple[Expr, int | None], tuple[str, bool]] = {}

    def backend(self) -> Backend:
        """A context manager for one question's solving. Its clock starts now."""
        return open_backend(self.options.solver, Deadline(self.options.timeout), self.options.seed)

    def satisfy(
        self, formula: Expr, goal: Goal, backend: Backend, requirements: Collection[str] | None = None
    ) -> Finding:
        """Is there a trace for the closed, checked formula and these requirements (default: all)?"""
        try:
            posed = self.problems.pose(formula, requirements, backend.deadline)
            outcome = solve(posed.problem, goal, backend, self._code, self._report)
        except Undecided as error:
            # Time ran out before there was a search, so an empty one stands in.
            posed = self.problems.pose(TRUE, ())
            search = Search(posed.problem, backend, self._code)
            outcome = Outcome("unknown", None, False, None, str(error), Progress(0, 0, None, None), search)
        trace = None
        if outcome.solution is not None:
            trace = posed.trace(outcome.solution.tables)
            try:
                self._replay.confirm(trace, formula, posed.problem.requirements, goal.bound, backend)
            except Undecided as error:
                trace, outcome = None, outcome._replace(answer="unknown", reason=str(error), is_least=False)
        core, needs_end = outcome.refutation or (None, False)
        return Finding(outcome.answer, trace, core, needs_end, posed, outcome)

    def check(self, question: Statement, observe: Callable[[Finding], None] | None = None) -> Result:
        """`observe` sees the finding that the answer rests on, while its search is still open."""
        started, options = time.monotonic(), self.options
        is_property = question.kind == "property"
        with self.backend() as backend:
            finding = self.satisfy(goal_of(question), Goal(options.bound, options.minimal), backend)
            if observe is not None:
                observe(finding)
            result = self.result(question, finding)
            if is_property and finding.trace is not None:
                with backend.overtime(), suppress(Undecided):
                    evaluator = Evaluator(finding.trace, self.theory.events, backend)
                    result = replace(result, violation=find_violation(question.formula, evaluator))
            elif is_property and finding.core is not None:
                result = (
                    self._with_vacuity(result, question, backend)
                    if options.vacuity
                    else replace(result, vacuous=None)
                )
            return replace(result, seconds=time.monotonic() - started, smt_seconds=backend.seconds)

    def result(self, question: Statement, finding: Finding) -> Result:
        """The finding as the answer to the question, without a violation and without looking for vacuity."""
        outcome, trace = finding.outcome, finding.trace
        ruled_out = {"unsat": None, "bounded-unsat": self.options.bound}.get(
            finding.answer, outcome.progress.ruled_out
        )
        reason = outcome.reason
        if reason is not None:
            reason = reason if trace is None else f"the least volume was not proved: {reason}"
            reason += "" if ruled_out is None else f"; no trace has volume {ruled_out} or less"
        return Result(
            question.name,
            question.kind,
            finding.answer,
            self.theory,
            prose=question.prose,
            bound=self.options.bound,
            trace=trace,
            volume=None if trace is None else volume(trace, self.theory.events),
            minimal=outcome.is_least,
            core=finding.core,
            vacuous=None if finding.answer == "unknown" and question.kind == "property" else False,
            needs_end=finding.needs_end,
            ruled_out=ruled_out,
            reason=reason,
            span=question.span,
            core_minimal=finding.core == (),
        )

    def _with_vacuity(self, result: Result, question: Statement, backend: Backend) -> Result:
        bound = result.bound if result.answer == "bounded-unsat" else None
        trigger = find_trigger(question.formula)
        answer, needs_end = self._is_possible(trigger.formula if trigger else TRUE, bound, backend)
        if answer in ("sat", "unknown"):
            return replace(result, vacuous=None if answer == "unknown" else False)
        reason = "the requirements admit no trace"
        if trigger and self._is_possible(TRUE, bound, backend)[0] in ("sat", "unknown"):
            reason = f"`{trigger.text}` can never happen"
        reason += f" up to volume {bound}" if answer == "bounded-unsat" else ""
        return replace(result, vacuous=True, reason=reason, needs_end=result.needs_end or needs_end)

    def _is_possible(self, formula: Expr, bound: int | None, backend: Backend) -> tuple[str, bool]:
        if (formula, bound) not in self._possible:
            finding = self.satisfy(formula, Goal(bound, polish=False, budget=_VACUITY_STEPS), backend)
            if finding.answer == "unknown":
                return "unknown", False
            self._possible[formula, bound] = (finding.answer, finding.needs_end)
        return self._possible[formula, bound]
