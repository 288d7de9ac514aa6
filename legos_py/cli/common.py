"""What the commands share: reading a specification, the solver's options, and printing results."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from legos_py.analysis import Result, Status
from legos_py.logic.source import read_source
from legos_py.logic.theory import Theory
from legos_py.spec.loading import read_theory
from legos_py.spec.parser import Parser, legos_parser

_Command = TypeVar("_Command", bound=Callable[..., Any])
COLOURS = {Status.OK: "green", Status.FAILED: "red", Status.UNDECIDED: "yellow"}


def load_theory(path: str) -> Theory:
    return read_theory(read_source(path), Parser(legos_parser(store=True)))


def json_option(command: _Command) -> _Command:
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")(
        command
    )


def search_options(command: _Command) -> _Command:
    """Each is named after the field of `Options` that it sets."""
    options = [
        click.option(
            "--bound", type=click.IntRange(0), metavar="K", help="Consider only traces of at most K events."
        ),
        click.option("--minimal", is_flag=True, help="Prove that each trace has the fewest events."),
        click.option(
            "--timeout", type=float, default=60, metavar="S", help="Seconds for each question (default 60)."
        ),
        click.option("--seed", type=int, default=0, help="Seed of the SMT solver's choices."),
        click.option(
            "--solver", default="z3", metavar="NAME", help="The SMT solver: z3 (default), cvc5 or pysmt-z3."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def print_result(result: Result) -> None:
    click.echo(f"{result.title}: {click.style(result.verdict, fg=COLOURS[result.status], bold=True)}")
    if details := result.details():
        click.echo(details)


def print_summary(results: Sequence[Result]) -> None:
    """One closing line that counts the verdicts, and names the questions that need attention."""
    groups: dict[tuple[Status, str], list[str]] = {}
    for result in results:
        groups.setdefault((result.status, result.verdict), []).append(result.name)
    parts = [
        click.style(
            f"{verdict}: {len(names) if status == Status.OK else ', '.join(names)}", fg=COLOURS[status]
        )
        for (status, verdict), names in sorted(groups.items())
    ]
    click.echo(f"\n{len(results)} questions. {'; '.join(parts)}")
