"""The options of `legos check` that ask for more evidence."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from legos_py.analysis.reasons import BRIEF, THOROUGH

_Command = TypeVar("_Command", bound=Callable[..., Any])


def reason_options(command: _Command) -> _Command:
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
        help="Work hard for minimal cores and removal sets, or skip them. By default they get a moment,"
        " unless the only output is JSON.",
    )(command)


def effort(explain: bool | None, is_for_people: bool) -> int | None:
    if explain is None:
        return BRIEF if is_for_people else None
    return THOROUGH if explain else None
