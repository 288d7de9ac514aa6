"""What the commands share: their input files and their options. It imports no analysis."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from legos_py.logic.source import InputError, read_source

if TYPE_CHECKING:
    from legos_py.logic.theory import Theory
    from legos_py.sleec import RuleSet

Command = TypeVar("Command", bound=Callable[..., Any])
# The files that users give us, by their endings: what each is, and the command that reads it.
INPUTS = {
    ending: kind
    for endings, kind in {
        ".legos": ("a .legos file", "check"),
        ".sleec": ("a SLEEC rule set", "check"),
        ".bpmn": ("a process", "process check"),
        ".rules": ("the rules of a process", "process check"),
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


def expecting(ending: str, path: str) -> str:
    """The path, unless it is named like another kind of input than the files with this ending."""
    wanted = INPUTS[ending]
    found = INPUTS.get(os.path.splitext(path)[1].lower(), wanted)
    if found != wanted:
        message = f"{wanted[0]} is needed here, and this is named like {found[0]}; see `legos {found[1]}`"
        raise InputError.at(f"{path}:1:1", message)
    return path


def load_theory(path: str) -> Theory:
    from legos_py.spec.loading import read_theory

    return read_theory(read_source(expecting(".legos", path)))


def load_rule_set(path: str) -> RuleSet:
    from legos_py.sleec import load

    return load(path)


def json_option(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")(
        command
    )


def timeout_option(what: str = "each question", default: float = 60) -> Callable[[Command], Command]:
    def validated(context: click.Context, parameter: click.Parameter, seconds: float) -> float:
        if seconds != default:
            from legos_py.analysis import Options

            Options(timeout=seconds).validated()
        return seconds

    return click.option(
        "--timeout",
        type=float,
        default=default,
        metavar="S",
        callback=validated,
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


def say(text: str = "", *, nl: bool = True) -> None:
    """A reader that stops early, as `head` does, must not cost the reports or the exit status."""
    try:
        click.echo(text, nl=nl)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_json(document: object) -> None:
    say(json.dumps(document, indent=2))
