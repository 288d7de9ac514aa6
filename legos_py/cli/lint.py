"""`legos lint`."""

from __future__ import annotations

import textwrap
from typing import Any

import click

from legos_py.analysis import Options, Result, Status
from legos_py.cli._reports import report_options, write_reports
from legos_py.cli._results import collect, exit_with, print_result
from legos_py.cli.common import bound_option, json_option, load_theory, say, solver_options, timeout_option


@click.command("lint")
@click.argument("file")
@bound_option
@timeout_option("each check", 10)
@solver_options
@report_options
@json_option
def command(file: str, as_json: bool, report: str | None, junit: str | None, **options: Any) -> None:
    """Find slips in FILE without any property.

    They are contradictions, events that can never happen, requirements that are never triggered or follow
    from the others, and parts of formulas that are always true or always false.
    """
    from legos_py.analysis.lint import lint

    def show(result: Result) -> None:
        say(f"{result.span or file}: ", nl=False)
        print_result(result)
        if result.kind == "constant" and result.span is not None:
            say(textwrap.indent(result.span.excerpt(), "  "))

    results = collect(lint(load_theory(file), Options(**options)), as_json, show)
    if not as_json:
        found = sum(result.status == Status.FAILED for result in results)
        undecided = f"; {len(results) - found} undecided" if len(results) > found else ""
        say(f"{found or 'No'} finding{'s' * (found != 1)}{undecided}.")
    write_reports(results, f"Lint of {file}", report, junit)
    exit_with(results)
