"""What `legos kb` and `legos guard` share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from legos_py.cli.common import Command, expecting, json_option, print_json, say, timeout_option
from legos_py.logic.source import Source, Undecided, read_source

if TYPE_CHECKING:
    from legos_py.owl import Ontology


def ontology_options(command: Command) -> Command:
    options = [
        click.argument("ontology"),
        click.option(
            "--import", "imports", multiple=True, metavar="FILE", help="A further ontology; may be repeated."
        ),
        timeout_option(),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def read_ontology(path: str, imports: tuple[str, ...] = ()) -> Ontology:
    from legos_py.owl import load_ontology

    return load_ontology(expecting(".owl", path), imports)


def text_or_file(argument: str, name: str) -> Source:
    """`@FILE` stands for the file's text."""
    return read_source(argument[1:]) if argument.startswith("@") else Source(name, argument)


def answer(as_json: bool, document: object, text: object, status: int = 0) -> None:
    if as_json:
        print_json(document)
    else:
        say(str(text))
    click.get_current_context().exit(status)


@contextmanager
def or_undecided(as_json: bool, key: str) -> Iterator[None]:
    try:
        yield
    except Undecided as error:
        answer(as_json, {key: None, "reason": str(error)}, f"undecided: {error}", 3)
