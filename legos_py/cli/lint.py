"""`legos lint`."""

from __future__ import annotations

import textwrap
from typing import Any

import click

from legos_py.analysis import Options, Result, Status, overall_status
from legos_py.cli._reports import report_options, write_reports
from legos_py.cli.common import json_option, load_theory, print_json, print_result


@click.command("lint")
@click.argument("file")
@click.option(
    "--bound", type=click.IntRange(0), metavar="K", help="Consider only traces of at most K events."
)
@click.option("--timeout", type=float, default=10, metavar="S", help="Seconds for each check (default 10).")
@click.option("--seed", type=int, default=0, help="Seed of the SMT solver's choices.")
@report_options
@json_option
def command(file: str, as_json: bool, report: str | None, junit: str | None, **options: Any) -> None:
    """Find slips in FILE without any property.

    They are contradictions, events that can never happen, requirements that are never triggered or follow
    from the others, and parts of formulas that are always true or always false.
    """
    from legos_py.analysis.lint import lint

    results: list[Result] = []
    for result in lint(load_theory(file), Options(**options)):
        results.append(result)
        if not as_json:
            click.echo(f"{result.span or file}: ", nl=False)
            print_result(result)
            if result.kind == "constant" and result.span is not None:
                click.echo(textwrap.indent(result.span.excerpt(), "  "))
    if as_json:
        print_json({"results": [result.to_json() for result in results]})
    else:
        found = sum(result.status == Status.FAILED for result in results)
        undecided = f"; {len(results) - found} undecided" if len(results) > found else ""
        click.echo(f"{found or 'No'} finding{'s' * (found != 1)}{undecided}.")
    write_reports(results, f"Lint of {file}", report, junit)
    click.get_current_context().exit(int(overall_status(result.status for result in results)))
