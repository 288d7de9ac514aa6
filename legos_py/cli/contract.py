"""`legos contract`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING

import click

from legos_py.cli._results import collect, exit_with, print_result
from legos_py.cli.common import expecting, json_option, print_json, say, timeout_option
from legos_py.logic.source import InputError

if TYPE_CHECKING:
    from legos_py.analysis import Result
    from legos_py.contracts import Contract

_minimal = click.option("--minimal", is_flag=True, help="Prove that each run has the fewest effects.")
# Each starts with the word that `legos diff` has for it.
_RELATIONS = {
    ("unsat", "unsat"): "equivalent to",
    ("unsat", "sat"): "stronger than",
    ("sat", "unsat"): "weaker than",
    ("sat", "sat"): "neither stronger nor weaker than",
}


@click.group("contract")
def command() -> None:
    """Summarise, render, compare and check effect contracts.

    MODULE is a Python file, and is run. A NAME is one of its contracts, or a call such as 'water_quota(500)'.
    Without names, every contract that needs no arguments is taken.
    """


def _contracts(module: str, names: Sequence[str]) -> dict[str, Contract]:
    from legos_py.contracts.loading import Module

    loaded = Module(expecting(".py", module))
    return {name: loaded.contract(name) for name in names or loaded.ready()}


@contextmanager
def _blaming(file: str | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(d._replace(where=d.where or file) for d in error.diagnostics)) from None


def _undecided(names: Iterable[str], kind: str) -> Callable[[int], list[Result]]:
    """What stands in for the answers that Ctrl-C cuts off."""
    from legos_py.contracts.questions import Answer, theory_of

    rest: list[Result] = [
        Answer(name, kind, "unknown", theory_of({}), reason="interrupted") for name in names
    ]
    return lambda answered: rest[answered:]


@command.command()
@click.argument("module")
@click.argument("names", nargs=-1)
@click.option("--logic", is_flag=True, help="Add each clause's description logic, and its mark.")
@json_option
def summary(module: str, names: tuple[str, ...], logic: bool, as_json: bool) -> None:
    """Say each contract in plain English."""
    clauses = {name: contract.clauses() for name, contract in _contracts(module, names).items()}
    if as_json:
        print_json(
            {"contracts": [{"name": k, "clauses": [c._asdict() for c in v]} for k, v in clauses.items()]}
        )
        return
    for name, parts in clauses.items():
        click.secho(name, bold=True)
        for clause in parts:
            say(f"    {clause.english}")
            if logic:
                say(f"        {clause.manchester}\n        {clause.mark}: {clause.reason}")


@command.command()
@click.argument("module")
@click.argument("names", nargs=-1)
@click.option(
    "--format",
    "syntax",
    type=click.Choice(["manchester", "turtle", "shacl"]),
    default="manchester",
    help="Default: manchester.",
)
@click.option("--run", metavar="FILE", help="Add this recorded run, with its closure axioms.")
@click.option("--base", metavar="IRI", help="The namespace of the generated names.")
def render(module: str, names: tuple[str, ...], syntax: str, run: str | None, base: str | None) -> None:
    """Print the contracts as one ontology, or as SHACL shapes."""
    from legos_py.contracts.loading import read_run
    from legos_py.contracts.names import BASE

    if run and syntax == "shacl":
        raise click.UsageError("shapes hold no run; write the run with --format turtle")
    contracts = _contracts(module, names)
    whole = reduce(and_, contracts.values()).named(" and ".join(contracts))
    with _blaming(run):
        say(getattr(whole, syntax)(*([read_run(run)] if run else []), base=base or BASE), nl=False)


@command.command()
@click.argument("module")
@click.argument("names", nargs=-1)
@_minimal
@timeout_option()
@json_option
def example(module: str, names: tuple[str, ...], minimal: bool, timeout: float, as_json: bool) -> None:
    """Find a run that meets each contract."""
    contracts = _contracts(module, names)
    answers = (contract.example(minimal=minimal, timeout=timeout) for contract in contracts.values())
    exit_with(collect(answers, as_json, unanswered=_undecided(contracts, "scenario")))


@command.command()
@click.argument("module")
@click.argument("first")
@click.argument("second")
@_minimal
@timeout_option()
@json_option
def compare(module: str, first: str, second: str, minimal: bool, timeout: float, as_json: bool) -> None:
    """Compare two contracts.

    FIRST is stronger than SECOND, weaker, equivalent or neither. The exit status is 0 if it implies SECOND.
    """
    contracts = _contracts(module, (first, second))
    ways = (first, second), (second, first)
    answers = (contracts[a].implies(contracts[b], minimal=minimal, timeout=timeout) for a, b in ways)
    undecided = _undecided([f"{a} implies {b}" for a, b in ways], "property")
    there, back = collect(answers, False, (lambda _: None) if as_json else print_result, undecided)
    relation = _RELATIONS.get((there.answer, back.answer))
    if as_json:
        print_json(
            {
                "relation": relation.split()[0] if relation else "unknown",
                "results": [there.to_json(), back.to_json()],
            }
        )
    elif relation:
        say(f"\n{first} is {relation} {second}")
    exit_with([there])


@command.command()
@click.argument("module")
@click.argument("names", nargs=-1)
@click.option("--run", required=True, metavar="FILE", help="The recorded run, as JSON or JSON Lines.")
@json_option
def check(module: str, names: tuple[str, ...], run: str, as_json: bool) -> None:
    """Check a recorded run against each contract."""
    from legos_py.contracts import check_each
    from legos_py.contracts.loading import read_run

    contracts, calls = _contracts(module, names), read_run(run)
    answers = check_each(list(contracts.values()), calls)
    with _blaming(run):
        exit_with(collect(answers, as_json, unanswered=_undecided(contracts, "property")))
