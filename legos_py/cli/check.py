"""`legos check`."""

from __future__ import annotations

from typing import Any

import click

from legos_py.analysis import Analyzer, Options, Result, overall_status
from legos_py.cli.common import json_option, load_theory, print_json, print_result, search_options
from legos_py.cli.progress import LiveProgress
from legos_py.logic.source import InputError


@click.command("check")
@click.argument("file")
@click.option("--only", multiple=True, metavar="NAME", help="Answer only this question; may be repeated.")
@search_options
@click.option(
    "--vacuity/--no-vacuity", default=True, help="Look for vacuity when a property holds (default)."
)
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Worker processes.")
@json_option
def command(file: str, only: tuple[str, ...], jobs: int | None, as_json: bool, **options: Any) -> None:
    """Answer every property and scenario in FILE."""
    theory = load_theory(file)
    questions = [theory.question(name) for name in dict.fromkeys(only)] or list(theory.questions)
    if not questions:
        raise InputError.at(f"{file}:1:1", "there is no property or scenario to check")
    live = LiveProgress()
    analyzer = Analyzer(theory, Options(**options), live.update)
    results: list[Result] = []
    try:
        for question in questions:
            with live.showing(question.name):
                results.append(analyzer.check(question))
            if not as_json:
                print_result(results[-1])
    except KeyboardInterrupt:
        for question in questions[len(results) :]:
            vacuous = None if question.kind == "property" else False
            results.append(
                Result(
                    question.name,
                    question.kind,
                    "unknown",
                    theory,
                    question.prose,
                    vacuous=vacuous,
                    reason="interrupted",
                )
            )
            if not as_json:
                print_result(results[-1])
    if as_json:
        print_json({"results": [result.to_json() for result in results]})
    click.get_current_context().exit(int(overall_status(result.status for result in results)))
