"""Answers as results in the author's terms: rules by name and line, and timelines with measures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from legos_py.analysis import Result, Ruling, Status
from legos_py.analysis.cores import Core
from legos_py.logic.printer import show_duration
from legos_py.logic.syntax import Expr
from legos_py.logic.theory import EventType, Statement, Theory
from legos_py.logic.trace import Event, TimePoint, Trace
from legos_py.sleec.history import Instant, instants
from legos_py.sleec.model import INSTANT, Document, measures_in
from legos_py.sleec.questions import KINDS, Question
from legos_py.sleec.reach import Reach

_MEANINGS = {
    "conflict": "Whenever {} fires, some rule or relation is broken.",
    "redundancy": "Whatever breaks {} also breaks another rule or a relation, or cannot happen.",
    "concern": "The rules allow this timeline, in which {} happens.",
    "purpose": "The rules allow no timeline that achieves {}.",
}


class Findings:
    def __init__(self, document: Document, theory: Theory, reach: Reach) -> None:
        self._document, self._theory, self._reach = document, theory, reach
        self._snapshot = "{measures}" if "measures" in document.events else "measures"

    def statement(self, question: Question, formula: Expr) -> Statement:
        return Statement("scenario", question.name, formula, span=question.item.span)

    def undecided(self, question: Question, reason: str) -> Result:
        return self._ruled(question, replace(self._blank("unknown"), reason=reason))

    def witnessed(self, question: Question, trace: Trace, bound: int | None) -> Result:
        return self.solved(question, replace(self._blank("sat"), trace=trace, bound=bound))

    def solved(self, question: Question, result: Result, notes: Sequence[str] = ()) -> Result:
        if result.trace is not None:
            result = self._shown(
                question, result, instants(result.trace, self._document, self._document.measures)
            )
        result = self._ruled(question, result)
        if not result.finding:
            return result
        meaning = _MEANINGS[question.kind].format(question.item.key)
        span = question.item.span
        place = f"{span.source.name}:{span.line}: {' '.join(span.text.split())}"
        place = "".join(c if c.isprintable() else " " for c in place)
        is_quoted = question.kind == "conflict" and question.item.key in (result.core or ())
        return replace(result, notes=(*([] if is_quoted else [place]), meaning, *notes))

    def rivalry(self, rule: str, other: str, is_certain: bool) -> str:
        if is_certain:
            return f"{other} is redundant too, but only one of {rule} and {other} may go."
        return f"{other} may be redundant too: remove only one rule at a time, and check again."

    def none_found(self, question: Question, causes: int | None) -> Result:
        if causes is None:
            return self._ruled(question, self._blank("unsat"))
        result = self._ruled(question, replace(self._blank("bounded-unsat"), bound=causes))
        verdict = f"none found with up to {causes} cause{'' if causes == 1 else 's'}"
        return replace(result, ruling=Ruling(verdict, Status.OK))

    def situation(self, question: Question, history: Sequence[Instant], core: Core) -> Result:
        now = show_duration(history[-1].time, True)
        note = (
            f"The timeline below has broken no rule, and {question.item.key} fires at time {now}."
            " Whatever happens from then on, a rule or relation is broken."
        )
        result = replace(self._blank("sat"), core=core.names, needs_end=core.needs_end, notes=(note,))
        return self._ruled(question, self._shown(question, result, history))

    def _blank(self, answer: str) -> Result:
        return Result("", "", answer, self._theory)

    def _ruled(self, question: Question, result: Result) -> Result:
        kind, item = KINDS[question.kind], question.item
        if result.answer == "unknown":
            finding, ruling = None, Ruling("undecided", Status.UNDECIDED)
        elif result.answer == "bounded-unsat" and not kind.sat_is_finding:
            # A longer timeline may still clear the item.
            finding, ruling = (
                None,
                Ruling(f"undecided: no timeline up to volume {result.bound}", Status.UNDECIDED),
            )
        else:
            finding = (result.answer == "sat") == kind.sat_is_finding
            verdict = kind.if_sat if result.answer == "sat" else kind.if_unsat
            verdict += f" up to volume {result.bound}" if result.answer == "bounded-unsat" else ""
            ruling = Ruling(verdict, Status.FAILED if finding else Status.OK)
        extra = {
            "index": item.position,
            "finding": finding,
            "question": question.name,
            "line": item.span.line,
        }
        return replace(result, name=item.name, kind=question.kind, ruling=ruling, extra=extra, span=item.span)

    def _shown(self, question: Question, result: Result, timeline: Sequence[Instant]) -> Result:
        """With one entry at each instant for the measures that the question or a triggered rule reads."""
        happened = {INSTANT, *(event for instant in timeline for event in instant.events)}
        clauses = [clause for event in happened for clause in self._reach.triggered[event]]
        clauses += [clause for clause in self._document.clauses if clause.owner in (result.core or ())]
        read = {name for clause in clauses for name in measures_in(clause.trigger, clause.response)}
        read.update(*(measures_in(pattern.trigger, *pattern.responses) for pattern in question.patterns))
        names = tuple(name for name in timeline[0].measures if name in read)
        trace = []
        for instant in timeline:
            events = [Event(name, (), ()) for name in instant.events]
            snapshot = Event(self._snapshot, names, tuple(instant.measures[name] for name in names))
            trace.append(TimePoint(instant.time, (*events, snapshot) if names else tuple(events)))
        sorts = {name: self._document.measures[name] for name in names}
        types = {**self._theory.events, self._snapshot: EventType(self._snapshot, sorts, auxiliary=True)}
        size = sum(len(instant.events) for instant in timeline)
        return replace(result, trace=tuple(trace), volume=size, theory=self._theory._replace(events=types))
