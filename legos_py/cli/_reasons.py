"""The options of `legos check` that ask for more evidence."""

from __future__ import annotations

import click

from legos_py.analysis.reasons import BRIEF, THOROUGH
from legos_py.cli.common import Command


def reason_options(command: Command) -> Command:
    """Adds the parameters `explain` and `traces`."""
    command = click.option(
        "--traces",
        type=click.IntRange(1),
        default=1,
        metavar="N",
        help="Show up to N really different traces for each question.",
    )(command)
    return click.option(
        "--explain/--no-explain",
        default=None,
        help="Work hard for minimal cores and removal sets, and quote every core; or skip that work."
        " By default it gets a moment, unless the only output is JSON.",
    )(command)


def effort(explain: bool | None, is_for_people: bool) -> int | None:
    if explain is None:
        return BRIEF if is_for_people else None
    return THOROUGH if explain else None
