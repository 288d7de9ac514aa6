"""What `legos check` does with a `.sleec` file: it prints the findings, and one line for each analysis."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import click

from legos_py.analysis import Analyzer, Options, Result, Status
from legos_py.cli._progress import LiveProgress
from legos_py.cli._results import print_result
from legos_py.cli.common import say
from legos_py.logic.theory import Statement
from legos_py.sleec import load
from legos_py.sleec.checker import Checker
from legos_py.sleec.questions import questions_of

_HEADINGS = {
    "conflict": ("vacuous conflicts", "rule"),
    "situational": ("situational conflicts", "rule"),
    "redundancy": ("redundant rules", "rule"),
    "concern": ("concerns raised", "concern"),
    "purpose": ("purposes blocked", "purpose"),
}


def check_rules(
    file: str,
    only: Sequence[str],
    options: Options,
    *,
    quiet: bool = False,
    causes: int | None = None,
    prove: Callable[[Analyzer, Statement], object] | None = None,
) -> list[Result]:
    """With `quiet`, nothing goes to stdout. `prove` writes the proof of a question that has no trace."""
    rules, live, results = load(file), LiveProgress(), list[Result]()
    questions = questions_of(rules.document, only or None)
    for warning in rules.warnings:
        click.echo(warning, err=True)
    with Checker(rules.document, options, causes, live.update) as checker:
        try:
            for question in questions:
                with live.showing(question.name):
                    result = checker.check(question)
                    if prove and question.kind != "situational" and result.core is not None:
                        theory = rules.theory_for(question.name, result.core)
                        prove(Analyzer(theory, options), theory.question(question.name))
                results.append(result)
                if not quiet and (only or result.status != Status.OK):
                    print_result(result)
        except KeyboardInterrupt:
            results += [checker.findings.undecided(rest, "interrupted") for rest in questions[len(results) :]]
    if not quiet:
        if only or any(result.status != Status.OK for result in results):
            say()
        for kind in _HEADINGS:
            if of_kind := [result for result in results if result.kind == kind]:
                say(_summary(kind, of_kind))
    return results


def _summary(kind: str, results: Sequence[Result]) -> str:
    heading, noun = _HEADINGS[kind]
    found = [result.name for result in results if result.finding]
    undecided = [result.name for result in results if result.finding is None]
    bounds = [r.bound or 0 for r in results if r.answer == "bounded-unsat" and r.finding is False]
    verdict = ", ".join(found) or ("none found" if undecided or bounds else "none")
    remarks = [f"{len(results)} {noun}{'' if len(results) == 1 else 's'} checked"]
    if bounds:
        unit = "causes" if kind == "situational" else "events"
        remarks.append(f"{len(bounds)} searched only up to {min(bounds)} {unit}")
    if undecided:
        remarks.append(f"undecided: {', '.join(undecided)}")
    return f"{heading}: {verdict} ({'; '.join(remarks)})"
