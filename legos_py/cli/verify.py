"""`legos verify`."""

from __future__ import annotations

import click

from legos_py.cli.common import json_option, load_theory, print_json


@click.command("verify")
@click.argument("spec")
@click.argument("proof")
@click.option("--solver", metavar="NAME", help="cvc5 or z3. Default: cvc5 if it is installed.")
@click.option("--timeout", type=float, default=600, metavar="S", help="Seconds for the check (default 600).")
@json_option
def command(spec: str, proof: str, solver: str | None, timeout: float, as_json: bool) -> None:
    """Check a PROOF from `legos check --proof` against SPEC, a .legos or a .sleec file.

    Exit status: 0 if it shows its claim about SPEC, else 1.
    """
    from legos_py.cli._sleec import load_rules
    from legos_py.proof import verify

    theory = load_rules(spec).theory_for if spec.lower().endswith(".sleec") else load_theory(spec)
    verification = verify(theory, proof, solver=solver, timeout=timeout)
    if as_json:
        print_json(verification.to_json())
    else:
        click.echo(str(verification))
    click.get_current_context().exit(0 if verification else 1)
