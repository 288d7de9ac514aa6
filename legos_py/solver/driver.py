"""Runs the search to a verdict: bounds, least traces and budgets."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from legos_py.logic.source import Undecided
from legos_py.smt import Backend
from legos_py.solver.compiled import Code
from legos_py.solver.portfolio import aides
from legos_py.solver.problem import Problem
from legos_py.solver.search import Refutation, Search
from legos_py.solver.solution import Improver, Solution, size

_SHORTEST_SLICE = 400_000
# What a trace that need not be minimal may cost to shrink.
_SHRINK_STEPS = 30_000


class Goal(NamedTuple):
    bound: int | None = None
    minimal: bool = False
    polish: bool = True  # someone will read the trace
    budget: int | None = None  # in steps; past it the answer is `unknown`


class Progress(NamedTuple):
    rounds: int
    objects: int  # the size of the domain
    ruled_out: int | None  # no trace has this volume or less
    best: int | None  # the volume of the smallest trace so far


class Outcome(NamedTuple):
    answer: str
    solution: Solution | None
    is_least: bool
    refutation: Refutation | None
    reason: str | None
    progress: Progress
    search: Search  # the one that gave the answer


def solve(
    problem: Problem,
    goal: Goal,
    backend: Backend,
    code: Code,
    report: Callable[[Progress], None] | None = None,
) -> Outcome:
    """Raises `Undecided` only if time runs out before the search has begun."""
    return _Run(problem, goal, backend, code, report).outcome()


class _Run:
    def __init__(
        self,
        problem: Problem,
        goal: Goal,
        backend: Backend,
        code: Code,
        report: Callable[[Progress], None] | None,
    ) -> None:
        self._problem, self._goal, self._backend, self._code, self._report = (
            problem,
            goal,
            backend,
            code,
            report,
        )
        self._main = self._last = Search(problem, backend, code)
        self._aides = aides(self._main, backend, code)
        self._best: Solution | None = None
        self._stop_at = goal.budget

    def outcome(self) -> Outcome:
        refutation = reason = None
        try:
            answer, refutation = self._decide()
        except Undecided as error:
            answer, reason = "unknown" if self._best is None else "sat", str(error)
        if self._best is not None and self._goal.polish:
            improver = Improver(self._problem, self._code, self._backend, self._best)
            with suppress(Undecided):
                improver.drop_rows()
                improver.simplify_values()
            self._best = improver.solution
        is_least = self._best is not None and size(self._best.tables) <= self._lower()
        if answer == "sat" and (is_least or not self._goal.minimal):
            reason = None
        return Outcome(answer, self._best, is_least, refutation, reason, self._progress(), self._last)

    def _decide(self) -> tuple[str, Refutation | None]:
        main, bound = self._main, self._goal.bound
        while True:
            result = self._advance()
            if isinstance(result, Refutation):
                return "unsat", result
            if result is not None:
                self._keep(result)
            if self._best is not None and (size(self._best.tables) <= self._lower() or not self._goal.polish):
                return "sat", None
            # Only the main search's lower bound comes with a core and a proof.
            if bound is not None and main.lower > bound:
                self._last = main
                return "bounded-unsat", Refutation(main.core_of_lower_bound())
            main.exact = self._best is not None or (bound is not None and main.largest > bound)
            if self._report is not None:
                self._report(self._progress())

    def _advance(self) -> Solution | Refutation | None:
        main, lower, bound = self._main, self._lower(), self._goal.bound
        best = None if self._best is None else size(self._best.tables)
        for aide in self._aides if bound is None or lower <= bound else ():
            allowance = int(aide.share(lower, best) * main.steps)
            if aide.steps < allowance:
                result = aide.advance(self._slice(allowance), lower, best)
                self._last = aide.search or main
                return result
        self._last = main
        return main.advance(self._slice(main.steps // 2))

    def _keep(self, solution: Solution) -> None:
        goal, main = self._goal, self._main
        if goal.bound is not None and size(solution.tables) > goal.bound:
            return
        if self._best is None and not goal.minimal:
            self._stop_at = self._steps() + _SHRINK_STEPS + main.steps // 8
        if self._best is None or size(solution.tables) < size(self._best.tables):
            self._best = solution

    def _lower(self) -> int:
        return max(self._main.lower, *(aide.lower for aide in self._aides))

    def _steps(self) -> int:
        return self._main.steps + sum(aide.steps for aide in self._aides)

    def _slice(self, share: int) -> int:
        """The most that one SMT call may take, so that no search starves the others."""
        steps = self._steps()
        # Powers of two, because changing the solver's limit is slow.
        longest = max(_SHORTEST_SLICE, 1 << share.bit_length())
        if self._stop_at is None:
            return longest
        if steps >= self._stop_at:
            raise Undecided("the budget of steps ran out")
        return min(longest, 1 << (self._stop_at - steps).bit_length())

    def _progress(self) -> Progress:
        main, lower = self._main, self._lower()
        best = None if self._best is None else size(self._best.tables)
        return Progress(main.rounds, len(main.grounder.domain.members), lower - 1 if lower else None, best)
