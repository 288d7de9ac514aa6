"""What `legos kb` and `legos guard` share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from legos_py.cli.common import json_option, print_json
from legos_py.logic.source import Source, Undecided, read_source

_Command = TypeVar("_Command", bound=Callable[..., Any])


def ontology_options(command: _Command) -> _Command:
    options = [
        click.argument("ontology"),
        click.option("--import", "imports", multiple=True, metavar="FILE", help="A further ontology file."),
        click.option(
            "--timeout", type=float, default=60, metavar="S", help="Seconds for each question (default 60)."
        ),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def text_or_file(argument: str, name: str) -> Source:
    """`@FILE` stands for the file's text."""
    return read_source(argument[1:]) if argument.startswith("@") else Source(name, argument)


def answer(as_json: bool, document: object, text: object, status: int = 0) -> None:
    if as_json:
        print_json(document)
    else:
        click.echo(str(text))
    click.get_current_context().exit(status)


@contextmanager
def or_undecided(as_json: bool, key: str) -> Iterator[None]:
    try:
        yield
    except Undecided as error:
        answer(as_json, {key: None, "reason": str(error)}, f"undecided: {error}", 3)
