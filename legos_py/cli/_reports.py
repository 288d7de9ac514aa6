"""`--report` and `--junit`, for any command that has results."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from legos_py.cli.common import INPUTS, Command

if TYPE_CHECKING:
    from legos_py.analysis import Result


def report_options(command: Command) -> Command:
    """Adds the parameters `report` and `junit`."""
    for name, text in (("--junit", "JUnit XML, for CI"), ("--report", "one self-contained HTML page")):
        command = click.option(
            name,
            type=click.Path(dir_okay=False, readable=False, writable=True),
            metavar="FILE",
            callback=checked_output,
            help=f"Also write the results as {text}.",
        )(command)
    return command


def checked_output(context: click.Context, parameter: click.Parameter, path: str | None) -> str | None:
    """Refuses before the search, not after it."""
    if path is None:
        return None
    if path.lower().endswith(tuple(INPUTS)):
        raise click.BadParameter(f"{path} is named like an input file, which it could overwrite")
    if path in (context.params.get("report"), context.params.get("junit")):
        raise click.BadParameter("--report and --junit need a file each")
    if not path or not os.path.isdir(os.path.dirname(path) or "."):
        raise click.BadParameter(f"there is no folder {os.path.dirname(path)!r}")
    return path


def write_reports(
    results: Sequence[Result],
    title: str,
    report: str | None,
    junit: str | None,
    figures: Mapping[str, str] | None = None,
) -> None:
    if report is None and junit is None:
        return
    from legos_py.logic.files import write_atomic
    from legos_py.report import html_report, junit_report

    if report is not None:
        write_atomic(report, html_report(results, title, figures))
    if junit is not None:
        write_atomic(junit, junit_report(results, title))
