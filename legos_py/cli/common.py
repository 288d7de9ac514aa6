"""What the commands share: reading a specification, the solver's options, and printing results."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeVar

import click

from legos_py.analysis import Options, Result, Status, overall_status
from legos_py.logic.source import InputError, read_source
from legos_py.logic.theory import Theory

Command = TypeVar("Command", bound=Callable[..., Any])
COLOURS = {Status.OK: "green", Status.FAILED: "red", Status.UNDECIDED: "yellow"}
# The other files that users give us, by their endings: what each is, and the command that reads it.
OTHER_INPUTS = {
    ending: kind
    for endings, kind in {
        ".sleec": ("a SLEEC rule set", "check"),
        ".bpmn .rules": ("a process or its rules", "process check"),
        ".dmn": ("a decision model", "dmn"),
        ".mfotl .sig": ("a MonPoly file", "policy"),
        ".csv .jsonl .log": ("a log", "monitor POLICY LOG"),
        ".ofn .omn .owl .owx .ttl": ("an ontology", "kb"),
        ".mapping": ("a mapping", "guard"),
        ".proof": ("a proof", "verify SPEC PROOF"),
        ".py": ("a Python module", "contract"),
    }.items()
    for ending in endings.split()
}


def load_theory(path: str) -> Theory:
    from legos_py.spec.loading import read_theory

    if other := OTHER_INPUTS.get(os.path.splitext(path)[1].lower()):
        message = f"a .legos file is needed here, and this is named like {other[0]}; see `legos {other[1]}`"
        raise InputError.at(f"{path}:1:1", message)
    return read_theory(read_source(path))


def json_option(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")(
        command
    )


def timeout_option(what: str = "each question", default: float = 60) -> Callable[[Command], Command]:
    return click.option(
        "--timeout",
        type=float,
        default=default,
        metavar="S",
        callback=lambda context, parameter, seconds: Options(timeout=seconds).validated().timeout,
        help=f"Seconds for {what} (default {default}).",
    )


bound_option = click.option(
    "--bound", type=click.IntRange(0), metavar="K", help="Consider only traces of at most K events."
)


def solver_options(command: Command) -> Command:
    command = click.option(
        "--solver", default="z3", metavar="NAME", help="The SMT solver: z3 (default), cvc5 or pysmt-z3."
    )(command)
    return click.option("--seed", type=int, default=0, metavar="N", help="Seed of the SMT solver's choices.")(
        command
    )


def search_options(command: Command) -> Command:
    """Each is named after the field of `Options` that it sets."""
    minimal = click.option("--minimal", is_flag=True, help="Prove that each trace has the fewest events.")
    return bound_option(minimal(timeout_option()(solver_options(command))))


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def print_result(result: Result, quotes: bool = True) -> None:
    click.echo(f"{result.title}: {click.style(result.verdict, fg=COLOURS[result.status], bold=True)}")
    if details := result.details(quotes):
        click.echo(details)


def _remaining(answered: int) -> list[Result]:
    return [Result("checks", "remaining", "unknown", Theory({}), reason="interrupted")]


def collect(
    answers: Iterable[Result],
    as_json: bool,
    show: Callable[[Result], None] = print_result,
    unanswered: Callable[[int], Iterable[Result]] = _remaining,
) -> list[Result]:
    """Prints the results as they come, or as JSON at the end.

    After Ctrl-C, `unanswered` is given the number of results so far, and stands in for the rest.
    """
    results: list[Result] = []

    def take(source: Iterable[Result]) -> None:
        for result in source:
            results.append(result)
            if not as_json:
                show(result)

    try:
        take(answers)
    except KeyboardInterrupt:
        take(unanswered(len(results)))
    if as_json:
        print_json({"results": [result.to_json() for result in results]})
    return results


def exit_with(results: Iterable[Result]) -> NoReturn:
    click.get_current_context().exit(int(overall_status(result.status for result in results)))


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
