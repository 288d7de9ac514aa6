"""Each check asks for a trace, and its absence is the finding."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from legos_py.analysis.analyzer import Analyzer
from legos_py.analysis.lint.constants import constant_parts
from legos_py.analysis.lint.samples import Samples
from legos_py.analysis.options import Options
from legos_py.analysis.reasons import BRIEF, add_reasons
from legos_py.analysis.result import Result, Ruling, Status
from legos_py.analysis.shapes import events_in, shape
from legos_py.analysis.triggers import find_condition
from legos_py.evaluate import Evaluator
from legos_py.logic.printer import as_written
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import TRUE, Expr, Op, Quantifier, operands
from legos_py.logic.theory import Statement, Theory
from legos_py.smt import Backend, Deadline
from legos_py.solver.driver import Goal

# A backend is slow to open, and keeps the memory of its solvers until it is closed.
_SOLVES_PER_BACKEND = 50
_GLANCE = 1.0  # seconds
_UNDECIDED = Ruling("undecided", Status.UNDECIDED)


def lint(theory: Theory, options: Options) -> Iterator[Result]:
    """The findings, and the checks that are undecided. The timeout is for each check."""
    linter = _Linter(Analyzer(theory, options))
    try:
        yield from linter.results()
    finally:
        linter.close()


class _Linter:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer, self._theory = analyzer, analyzer.theory
        self._open = analyzer.backend()
        self._solves = 0
        self._glance = analyzer.backend()  # for evaluators, which outlive the solvers' back ends
        self._traces: list[tuple[set[str], Evaluator]] = []  # each meets every requirement
        self._possible: dict[str, bool | None] = {}
        self._answers: dict[str, Result | None] = {}
        self._idle: set[str] = set()  # requirements that are known to say nothing

    def results(self) -> Iterator[Result]:
        theory = self._theory
        clash = self._impossible(Statement("contradiction", "requirements", TRUE), "no trace meets them all")
        if clash is not None:
            yield clash
        for statement in (*theory.requirements, *theory.questions):
            yield from self._constants(statement)
        if clash is not None and clash.status == Status.FAILED:
            return
        for event in theory.events.values():
            happens = Quantifier("exists", "e", event.name, TRUE)
            question = Statement("dead-event", event.name, happens, None, event.span)
            if result := self._impossible(question, "can never happen"):
                yield result
        for requirement in theory.requirements:
            yield from self._triggers(requirement)
        yield from self._redundancies()

    def close(self) -> None:
        self._glance.close()
        self._open.close()

    def _glancing(self) -> Backend:
        """With its clock set to start now. What takes longer is left to the solver."""
        self._glance.deadline = Deadline(min(_GLANCE, self._analyzer.options.timeout or _GLANCE))
        return self._glance

    def _backend(self) -> Backend:
        """With its clock set to start now."""
        self._solves += 1
        if self._solves % _SOLVES_PER_BACKEND == 0:
            self._open.close()
            self._open = self._analyzer.backend()
        self._open.deadline = Deadline(self._analyzer.options.timeout)
        return self._open

    def _triggers(self, requirement: Statement) -> Iterator[Result]:
        if requirement.name in self._idle:
            return
        triggers = dict.fromkeys(map(find_condition, operands("and", requirement.formula)))
        never = 0
        for trigger in filter(None, triggers):
            question = requirement._replace(kind="never-triggered", formula=trigger.formula)
            if result := self._impossible(question, f"`{trigger.text}` can never happen"):
                never += result.status == Status.FAILED
                yield result
        if never == len(triggers):
            self._idle.add(requirement.name)

    def _redundancies(self) -> Iterator[Result]:
        """Later requirements go first, and each one found is set aside, so all of them can go together."""
        kept = {requirement.name for requirement in self._theory.requirements}
        for requirement in reversed(self._theory.requirements):
            if requirement.name not in self._idle:
                broken = Op("not", (requirement.formula,), requirement.formula.span)
                question = requirement._replace(kind="redundant", formula=broken)
                if result := self._impossible(question, "follows from the others", kept - {requirement.name}):
                    if result.status == Status.FAILED:
                        kept.remove(requirement.name)
                    yield result

    def _impossible(
        self, question: Statement, verdict: str, requirements: Collection[str] | None = None
    ) -> Result | None:
        """None if there is a trace for the question."""
        started = time.monotonic()
        if requirements is not None:
            result = self._solve(question, requirements)
        elif (key := shape(question.formula)) in self._answers:
            result = self._answers[key]
        else:
            result = self._answers[key] = None if self._is_shown(question) else self._solve(question, None)
        if result is None:
            return None
        limit = f" up to volume {result.bound}" if result.answer == "bounded-unsat" else ""
        decided = result.answer != "unknown"
        return _located(
            replace(
                result,
                name=question.name,
                kind=question.kind,
                prose=question.prose,
                span=question.span,
                ruling=Ruling(verdict + limit, Status.FAILED) if decided else _UNDECIDED,
                seconds=time.monotonic() - started,
            )
        )

    def _is_shown(self, question: Statement) -> bool:
        """By an earlier trace. Those with none of the question's events are not worth a look."""
        wanted = events_in(question.formula)
        self._glancing()
        with suppress(Undecided):
            return any(on.holds(question.formula) for has, on in self._traces if not has.isdisjoint(wanted))
        return False

    def _solve(self, question: Statement, requirements: Collection[str] | None) -> Result | None:
        analyzer = self._analyzer
        goal = Goal(analyzer.options.bound, polish=False)
        finding = analyzer.satisfy(question.formula, goal, self._backend(), requirements)
        if finding.trace is None:
            return add_reasons(analyzer, question, analyzer.result(question, finding))
        if requirements is None:
            present = {event.name for point in finding.trace for event in point.events}
            self._traces.append((present, Evaluator(finding.trace, self._theory.events, self._glance)))
        return None

    def _constants(self, statement: Statement) -> Iterator[Result]:
        samples = Samples(statement.formula, self._theory, self._glancing())
        for part, truth in constant_parts(statement.formula, samples, self._is_possible):
            text = as_written(part)
            if truth is None:
                ruling = Ruling(f"undecided for `{text}`", Status.UNDECIDED)
            else:
                ruling = Ruling(f"`{text}` is always {str(truth).lower()}", Status.FAILED)
            if truth and part is statement.formula:
                self._idle.add(statement.name)
            answer = "unknown" if truth is None else "unsat"
            yield _located(
                Result(
                    statement.name,
                    "constant",
                    answer,
                    self._theory,
                    statement.prose,
                    span=part.span or statement.span,
                    ruling=ruling,
                    extra={"part": text, "truth": truth},
                )
            )

    def _is_possible(self, formula: Expr) -> bool | None:
        key = shape(formula, any_fields=True)
        if key not in self._possible:
            goal = Goal(polish=False, budget=10 * BRIEF)
            answer = self._analyzer.satisfy(formula, goal, self._backend(), ()).answer
            self._possible[key] = None if answer == "unknown" else answer == "sat"
        return self._possible[key]


def _located(result: Result) -> Result:
    finding = None if result.status == Status.UNDECIDED else True
    return replace(
        result, extra={"finding": finding, "where": result.span and str(result.span), **result.extra}
    )
