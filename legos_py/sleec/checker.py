"""Answers the questions of one file. They share the translation, the back end and each other's traces."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cached_property

from legos_py.analysis import Analyzer, Options, Progress, Result
from legos_py.analysis.analyzer import Finding
from legos_py.analysis.cores import Core, minimise_core
from legos_py.evaluate import Evaluator
from legos_py.logic.source import InputError, InternalError, Undecided
from legos_py.logic.syntax import Expr
from legos_py.logic.trace import Trace
from legos_py.sleec.findings import Findings
from legos_py.sleec.futures import MAX_CAUSES, Situation
from legos_py.sleec.history import Instant, pinned
from legos_py.sleec.model import Document, Item, Trigger, measures_in
from legos_py.sleec.questions import Question
from legos_py.sleec.reach import Reach
from legos_py.sleec.situations import NoneFound, Situations
from legos_py.sleec.translation import Frame, measure_event, theory_of
from legos_py.smt import Deadline
from legos_py.solver.driver import Goal

# A back end keeps its solvers until it is closed.
_QUESTIONS_PER_BACKEND = 24
# About a second's work.
_SIDE_STEPS = 5_000_000


class Checker:
    """A context manager, for one thread at a time."""

    def __init__(
        self,
        document: Document,
        options: Options,
        causes: int | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        if causes is not None and (type(causes) is not int or not 1 <= causes <= MAX_CAUSES):
            raise InputError.at(None, f"causes must be a whole number from 1 to {MAX_CAUSES}, not {causes!r}")
        self._document, self._options, self._causes = document, options, causes
        self._analyzer = Analyzer(theory_of(document), options, progress)
        self._frame, self._reach = Frame(document), Reach(document)
        self.findings = Findings(document, self._analyzer.theory, self._reach)
        self._keys = set(map(measure_event, document.measures))
        self._backend = self._analyzer.backend()
        self._asked = 0
        self._witnesses: dict[str, list[Trace]] = {}
        self._impossible: dict[Trigger, Finding] = {}  # proofs that these never fire
        self._redundancies: dict[str, Finding] = {}
        self._known: dict[str, tuple[tuple[Instant, ...], Core]] = {}

    def __enter__(self) -> Checker:
        return self

    def __exit__(self, *exception: object) -> None:
        self._backend.close()

    def check(self, question: Question) -> Result:
        self._asked += 1
        if self._asked % _QUESTIONS_PER_BACKEND == 0:
            self._backend.close()
            self._backend = self._analyzer.backend()
        backend, started = self._backend, time.monotonic()
        backend.deadline, spent = Deadline(self._options.timeout), backend.seconds
        try:
            result = self._situational(question) if question.kind == "situational" else self._plain(question)
        except Undecided as error:
            result = self.findings.undecided(question, str(error))
        return replace(result, seconds=time.monotonic() - started, smt_seconds=backend.seconds - spent)

    def _plain(self, question: Question) -> Result:
        options, formula = self._options, question.formula(self._frame)
        if question.kind in ("conflict", "purpose") and (trace := self._witness(question, formula)):
            return self.findings.witnessed(question, trace, options.bound)
        finding = (
            self._redundancy(question) if question.kind == "redundancy" else self._solve(question, formula)
        )
        result = self._analyzer.result(self.findings.statement(question, formula), finding)
        if finding.trace is not None and question.kind != "redundancy":
            self._remember(finding.trace)
        if finding.core is None:
            return self.findings.solved(question, result)
        core = Core(tuple(name for name in finding.core if name not in self._keys), False)
        if question.kind != "concern" and finding.answer == "unsat":
            core = self._minimised(formula, core.names)
        result = replace(
            result, core=core.names, core_minimal=core.minimal, needs_end=result.needs_end or core.needs_end
        )
        notes = (
            self._rivals(question, formula, core.names)
            if question.kind == "redundancy" and finding.answer == "unsat"
            else []
        )
        return self.findings.solved(question, result, notes)

    def _solve(self, question: Question, formula: Expr, without: Collection[str] = ()) -> Finding:
        trigger = question.patterns[0].trigger
        for wider in (Trigger(trigger.event), trigger):
            if (known := self._impossible.get(wider)) and set(without).isdisjoint(known.core or ()):
                return known
        part, options = self._reach.slice(question.events()), self._options
        measures = part.measures.union(*(measures_in(p.trigger, *p.responses) for p in question.patterns))
        is_read = question.kind == "concern" or options.minimal
        goal = Goal(options.bound, options.minimal, polish=is_read)
        requirements = (part.owners | set(map(measure_event, measures))).difference(without)
        finding = self._analyzer.satisfy(formula, goal, self._backend, requirements)
        if finding.trace is not None:
            self._reach.confirm(finding.trace, part)
        elif question.kind == "conflict" and finding.answer == "unsat":
            self._impossible[trigger] = finding
        return finding

    def _remember(self, trace: Trace) -> None:
        """The trace satisfies all rules and relations, so it may answer other questions."""
        for event in {event.name for point in trace for event in point.events}:
            self._witnesses.setdefault(event, []).append(trace)

    def _witness(self, question: Question, formula: Expr) -> Trace | None:
        known = () if self._options.minimal else self._witnesses.get(question.patterns[0].trigger.event, ())
        events = self._analyzer.theory.events
        return next(
            (trace for trace in known if Evaluator(trace, events, self._backend).holds(formula)), None
        )

    def _minimised(self, formula: Expr, core: Iterable[str], keep: Iterable[str] = ()) -> Core:
        return minimise_core(
            self._analyzer,
            formula,
            list(core),
            self._backend,
            keep={*self._keys, *keep},
            budget=_SIDE_STEPS,
        )

    def _redundancy(self, question: Question) -> Finding:
        key = question.item.key
        finding = self._redundancies.get(key) or self._solve(question, question.formula(self._frame), [key])
        if finding.answer != "unknown":
            self._redundancies[key] = finding
        return finding

    def _rivals(self, question: Question, formula: Expr, core: Collection[str]) -> list[str]:
        """What to say if a rule that makes this one redundant is redundant as well."""
        notes, key = [], question.item.key
        for rule in self._document.rules:
            answer = self._redundancy(Question("redundancy", rule)).answer if rule.key in core else "sat"
            if answer != "sat":
                is_proved = answer == "unsat"
                is_needed = self._solve(question, formula, [key, rule.key]).answer == "sat"
                notes.append(self.findings.rivalry(key, rule.key, is_proved and is_needed))
        return notes

    @cached_property
    def _situations(self) -> Situations:
        return Situations(self._document, self._reach, self._options)

    def _situational(self, question: Question) -> Result:
        rule = question.item
        assert isinstance(rule, Item)
        if rule.key not in self._known:
            found = self._situations.search(rule.position, self._causes, self._backend)
            if isinstance(found, NoneFound):
                return self.findings.none_found(question, found.causes)
            self._prove(rule, found)
        return self.findings.situation(question, *self._known[rule.key])

    def _prove(self, rule: Item, situation: Situation) -> None:
        """Show again, with the plain translation of the rules, that the history has no future."""
        history, frame = situation.history, self._frame
        now = history[-1].time
        happened = [event for instant in history for event in instant.events]
        clauses = [clause for clause in self._document.clauses if clause.owner in situation.owners]
        formula = pinned(frame, history, clauses, now - 1)
        finding = self._analyzer.satisfy(
            formula, Goal(polish=False), self._backend, situation.owners | self._keys
        )
        if finding.answer == "sat":
            raise InternalError(f"a situation that was found for '{rule.key}' has a future after all")
        if finding.core is None:
            raise Undecided(finding.outcome.reason)
        others = self._minimised(formula, finding.core, [rule.key])
        order = [statement.name for statement in self._analyzer.theory.requirements]
        names = tuple(name for name in order if name == rule.key or name in others.names)
        known = self._known[rule.key] = (
            history,
            Core(names, others.minimal, finding.needs_end or others.needs_end),
        )
        # The same situation convicts each other needed rule that fires in it only at the last instant.
        for other in self._document.rules if others.minimal else ():
            trigger = other.clauses[0].trigger
            if other.key in names and happened.count(trigger.event) == 1 and history[-1].fires(trigger):
                self._known.setdefault(other.key, known)
