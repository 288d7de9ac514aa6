"""`legos process`."""

from __future__ import annotations

from dataclasses import replace

import click

from legos_py.analysis import Result
from legos_py.cli._reports import report_options, write_reports
from legos_py.cli._results import collect, exit_with, print_result, print_summary
from legos_py.cli.common import expecting, json_option, timeout_option


@click.group("process")
def command() -> None:
    """Check BPMN processes with their DMN decisions."""


@command.command("check")
@click.argument("model")
@click.option(
    "--dmn", multiple=True, metavar="FILE", help="Decisions that the process calls; may be repeated."
)
@click.option("--rules", metavar="FILE", help="Compliance rules.")
@click.option(
    "--only", multiple=True, metavar="NAME", help="Answer only this rule or check; may be repeated."
)
@click.option("--soundness", is_flag=True, help="Also run every check that needs no rule.")
@click.option(
    "--ignore-decisions", is_flag=True, help="Let any row of a table fire, and name the false alarms."
)
@click.option(
    "--bound", type=click.IntRange(1), metavar="K", help="Rounds of a loop whose data never repeats."
)
@timeout_option()
@report_options
@json_option
def check(
    model: str,
    dmn: tuple[str, ...],
    rules: str | None,
    only: tuple[str, ...],
    soundness: bool,
    ignore_decisions: bool,
    bound: int | None,
    timeout: float,
    report: str | None,
    junit: str | None,
    as_json: bool,
) -> None:
    """Check MODEL against compliance rules.

    Without rules, look for deadlocks, stuck gateways, dead activities and failed decisions.
    """
    from legos_py.process import load
    from legos_py.process.checker import interrupted

    process = load(expecting(".bpmn", model), dmn)
    loaded = None if rules is None else process.load_rules(rules)
    questions, said = process.questions(loaded, only, soundness), set[str]()

    def show(result: Result) -> None:
        # Most assumptions are the same for every verdict, and are spelt out once.
        repeated = said.intersection(note for note in result.notes if note.startswith("Assumption"))
        notes = [note for note in result.notes if note not in repeated]
        notes += [f"It rests on {len(repeated)} of the assumptions above."] * bool(repeated)
        print_result(replace(result, notes=tuple(notes)))
        said.update(result.notes)

    answers = process.results(loaded, questions, ignore_decisions, bound, timeout)
    results = collect(answers, as_json, show, lambda answered: map(interrupted, questions[answered:]))
    if not as_json and len(results) > 1:
        print_summary(results)
    write_reports(results, model, report, junit, process.figures(results) if report else None)
    exit_with(results)
