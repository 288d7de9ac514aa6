"""Printing results, and leaving with their status."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

import click

from legos_py.analysis import Result, Status, overall_status
from legos_py.cli.common import print_json, say
from legos_py.logic.theory import Theory

COLOURS = {Status.OK: "green", Status.FAILED: "red", Status.UNDECIDED: "yellow"}


def print_result(result: Result, quotes: bool = True) -> None:
    say(f"{result.title}: {click.style(result.verdict, fg=COLOURS[result.status], bold=True)}")
    if details := result.details(quotes):
        say(details)


def print_results_json(results: Iterable[Result]) -> None:
    print_json({"results": [result.to_json() for result in results]})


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
        print_results_json(results)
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
    say(f"\n{len(results)} questions. {'; '.join(parts)}")
