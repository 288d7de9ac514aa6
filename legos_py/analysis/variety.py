"""Further traces that are not just an earlier one with other names, other times or more events."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from legos_py.analysis.analyzer import Analyzer
from legos_py.analysis.result import Result
from legos_py.evaluate import Evaluator, find_violation
from legos_py.logic.printer import show_value
from legos_py.logic.sorts import Sort, Value
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import (
    PAST,
    TRUE,
    At,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Temporal,
    conjunction,
    disjunction,
    map_children,
    walk,
)
from legos_py.logic.theory import Statement, Theory
from legos_py.logic.trace import Trace
from legos_py.smt import Backend
from legos_py.solver.driver import Goal

_MAX_CASES = 32


class _Feature(NamedTuple):
    """That an event happens, perhaps with this value in a field."""

    event: str
    field: str | None = None
    value: Const | None = None

    def absent(self) -> Expr:
        body: Expr = TRUE
        if self.field is not None and self.value is not None:
            body = Op("=", (Field("e", self.field, self.value.sort), self.value))
        return Op("not", (Quantifier("exists", "e", self.event, body),))

    def __str__(self) -> str:
        if self.value is None:
            return self.event
        return f"{self.event} with {self.field} = {show_value(self.value.value, self.value.sort)}"


def with_alternatives(
    analyzer: Analyzer, question: Statement, result: Result, count: int, backend: Backend
) -> Result:
    """Adds up to `count` traces to a `sat` result."""
    assert result.trace is not None
    found: list[Result] = []
    notes = result.notes
    try:
        found.extend(islice(_alternatives(analyzer, question, result.trace, backend), count))
        if len(found) < count:
            notes += ("No further trace meets another case or does without one of the events shown.",)
    except Undecided as error:
        notes += (f"The search for further traces is undecided: {error}.",)
    return replace(result, alternatives=tuple(found), notes=notes)


def _alternatives(
    analyzer: Analyzer, question: Statement, first: Trace, backend: Backend
) -> Iterator[Result]:
    """Each trace meets a case that no earlier one meets, or lacks a feature of each earlier one that does."""
    theory, options = analyzer.theory, analyzer.options
    is_property = question.kind == "property"
    named = _named_values(theory, question)
    traces = [(Evaluator(first, theory.events, backend), _features(first, theory, named))]
    cases = [
        (case, part)
        for part in _cases(question.formula, not is_property, False)
        for case in _cases(part, not is_property, True)
    ]
    doubt = None
    while cases:
        # Cases that few traces have shown go first.
        rivals = [
            [index for index, (on, _) in enumerate(traces) if on.holds(case) != is_property]
            for case, _ in cases
        ]
        choice = min(range(len(cases)), key=lambda index: len(rivals[index]))
        case, part = cases[choice]
        wanted = [Op("not", (case,), case.span) if is_property else case]
        wanted += [disjunction(feature.absent() for feature in traces[i][1]) for i in rivals[choice]]
        finding = analyzer.satisfy(conjunction(wanted), Goal(options.bound, options.minimal), backend)
        if finding.trace is None:
            doubt = finding.outcome.reason if finding.answer == "unknown" else doubt
            del cases[choice]
            continue
        evaluator = Evaluator(finding.trace, theory.events, backend)
        features = _features(finding.trace, theory, named)
        notes = tuple(
            f"Unlike trace {i + 1}, it has no {next(f for f in traces[i][1] if f not in features)}."
            for i in rivals[choice]
        )
        traces.append((evaluator, features))
        other_case = f"It {'breaks the property' if is_property else 'meets the scenario'} in another case."
        yield replace(
            analyzer.result(question, finding),
            violation=find_violation(part, evaluator) if is_property else None,
            notes=notes or (other_case,),
            # The search was only among the traces that differ.
            minimal=False,
            ruled_out=None,
            reason=None,
        )
    if doubt is not None:
        raise Undecided(doubt)


def _cases(expr: Expr, truth: bool, by_timing: bool) -> list[Expr]:
    """Formulas such that `expr` has this truth exactly if one of them has.

    `by_timing` also tells what never happens from what happens at the wrong time.
    """
    found = [expr]
    match expr:
        case Op("not", (operand,)):
            found = [Op("not", (case,), expr.span) for case in _cases(operand, not truth, by_timing)]
        case Op("and" | "or") if (expr.op == "or") == truth:
            found = [case for arg in expr.args for case in _cases(arg, truth, by_timing)]
        case Op("<->", (left, right)) if not truth:
            found = [Op("->", pair, expr.span) for pair in ((left, right), (right, left))]
        case Op("and" | "or" | "->") if not (expr.op == "->" and truth):
            parts = [
                _cases(arg, truth or (expr.op, index) == ("->", 0), by_timing)
                for index, arg in enumerate(expr.args)
            ]
            found = [Op(expr.op, args, expr.span) for args in islice(product(*parts), _MAX_CASES + 1)]
        case Temporal("eventually" | "once" | "until" | "since") if by_timing and not truth:
            ever = Temporal("once" if expr.op in PAST else "eventually", expr.args[-1:])
            found = found if ever == expr else [ever, Op("or", (expr, Op("not", (ever,))))]
        case Quantifier(body=operand) | At(body=operand) | Temporal(args=(operand,)) if _splits(expr, truth):
            found = [_around(expr, case) for case in _cases(operand, truth, by_timing)]
    return found if len(found) <= _MAX_CASES else [expr]


def _splits(expr: Quantifier | At | Temporal, truth: bool) -> bool:
    """Whether one value or time point is enough to give it this truth."""
    if isinstance(expr, At) or expr.op in ("initially", "prev", "next"):
        return truth or isinstance(expr, At) or expr.op == "initially"
    return (expr.op in ("exists", "eventually", "once")) == truth


def _around(expr: Expr, operand: Expr) -> Expr:
    return map_children(expr, lambda _: operand)


def _named_values(theory: Theory, question: Statement) -> set[tuple[Sort, Value]]:
    """A value that no formula names is as good as any other."""
    return {
        (part.sort, part.value)
        for statement in (*theory.requirements, question)
        for part in walk(statement.formula)
        if isinstance(part, Const) and part.sort.kind in ("enum", "string")
    }


def _features(trace: Trace, theory: Theory, named: set[tuple[Sort, Value]]) -> list[_Feature]:
    events = [event for point in trace for event in point.events if not theory.events[event.name].auxiliary]
    features = [_Feature(event.name) for event in events]
    for event in events:
        for (field, sort), value in zip(theory.events[event.name].fields.items(), event.values, strict=True):
            if (sort, value) in named:
                features.append(_Feature(event.name, field, Const(value, sort)))
    return list(dict.fromkeys(features))
