"""`legos diff`."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import click

from legos_py.analysis import Options
from legos_py.cli._reports import report_options, write_reports
from legos_py.cli._results import COLOURS, print_result
from legos_py.cli.common import json_option, load_theory, print_json, say, search_options


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option("--properties", is_flag=True, help="Compare the properties instead of the requirements.")
@search_options
@report_options
@json_option
def command(
    old: str, new: str, properties: bool, as_json: bool, report: str | None, junit: str | None, **options: Any
) -> None:
    """Compare two versions of a specification.

    NEW is stronger than OLD, weaker, equivalent or neither.
    Exit status: 0 equivalent; 1 they differ; 3 undecided.
    """
    from legos_py.analysis.comparison import compare_stepwise

    steps = compare_stepwise(load_theory(old), load_theory(new), Options(**options), properties)
    comparison = next(steps)
    with suppress(KeyboardInterrupt):
        for latest in steps:
            comparison = latest
    if as_json:
        print_json(comparison.to_json())
    else:
        click.secho(f"{comparison.verdict}.", fg=COLOURS[comparison.status], bold=True)
        for note in comparison.notes:
            say(note)
        for result in comparison.results:
            print_result(result)
    write_reports(comparison.results, f"{old} to {new}: {comparison.verdict}", report, junit)
    click.get_current_context().exit(int(comparison.status))
