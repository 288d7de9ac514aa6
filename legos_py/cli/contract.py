"""`legos contract`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING

import click

from legos_py.analysis import Result, Status, overall_status
from legos_py.cli.common import json_option, print_json, print_result, timeout_option
from legos_py.logic.source import InputError

if TYPE_CHECKING:
    from legos_py.contracts import Contract

_minimal = click.option("--minimal", is_flag=True, help="Prove that each run has the fewest effects.")
_RELATIONS = {
    ("unsat", "unsat"): "equivalent to",
    ("unsat", "sat"): "stricter than",
    ("sat", "unsat"): "looser than",
    ("sat", "sat"): "incomparable with",
}


@click.group("contract")
def command() -> None:
    """Summarise, render, compare and check effect contracts.

    MODULE is a Python file, and is run. A NAME is one of its contracts, or a call such as 'max_spend(5)'.
    Without names, every contract that needs no arguments is taken.
    """


def _contracts(module: str, names: Sequence[str]) -> dict[str, Contract]:
    from legos_py.contracts.loading import Module

    loaded = Module(module)
    return {name: loaded.contract(name) for name in names or loaded.ready()}


@contextmanager
def _blaming(file: str | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(d._replace(where=d.where or file) for d in error.diagnostics)) from None


def _report(results: Sequence[Result], as_json: bool, status: Status | None = None, **more: object) -> None:
    if as_json:
        print_json({**more, "results": [result.to_json() for result in results]})
    else:
        for result in results:
            print_result(result)
    overall = overall_status(result.status for result in results)
    click.get_current_context().exit(int(overall if status is None else status))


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
            click.echo(f"    {clause.english}")
            if logic:
                click.echo(f"        {clause.manchester}\n        {clause.mark}: {clause.reason}")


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
    """Write the contracts, taken together, as an ontology or as SHACL shapes."""
    from legos_py.contracts.loading import read_run
    from legos_py.contracts.names import BASE

    if run and syntax == "shacl":
        raise click.UsageError("shapes hold no run; write the run with --format turtle")
    contracts = _contracts(module, names)
    whole = reduce(and_, contracts.values()).named(" and ".join(contracts))
    with _blaming(run):
        click.echo(getattr(whole, syntax)(*([read_run(run)] if run else []), base=base or BASE), nl=False)


@command.command()
@click.argument("module")
@click.argument("names", nargs=-1)
@_minimal
@timeout_option()
@json_option
def example(module: str, names: tuple[str, ...], minimal: bool, timeout: float, as_json: bool) -> None:
    """Find a run that meets each contract."""
    contracts = _contracts(module, names).values()
    _report([contract.example(minimal=minimal, timeout=timeout) for contract in contracts], as_json)


@command.command()
@click.argument("module")
@click.argument("first")
@click.argument("second")
@_minimal
@timeout_option()
@json_option
def compare(module: str, first: str, second: str, minimal: bool, timeout: float, as_json: bool) -> None:
    """Does each contract imply the other? The exit status is 0 if FIRST implies SECOND."""
    contracts = _contracts(module, (first, second))
    one, other = contracts[first], contracts[second]
    there, back = (a.implies(b, minimal=minimal, timeout=timeout) for a, b in ((one, other), (other, one)))
    relation = _RELATIONS.get((there.answer, back.answer))
    if relation and not as_json:
        click.echo(f"{first} is {relation} {second}")
    _report([there, back], as_json, there.status, relation=relation and relation.split()[0])


@command.command()
@click.argument("module")
@click.argument("names", nargs=-1)
@click.option("--run", required=True, metavar="FILE", help="The recorded run, as JSON or JSON Lines.")
@json_option
def check(module: str, names: tuple[str, ...], run: str, as_json: bool) -> None:
    """Does a recorded run meet each contract?"""
    from legos_py.contracts import check_each
    from legos_py.contracts.loading import read_run

    contracts, calls = _contracts(module, names), read_run(run)
    with _blaming(run):
        results = check_each(list(contracts.values()), calls)
    _report(results, as_json)
