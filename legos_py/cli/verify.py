"""`legos verify`."""

from __future__ import annotations

import click

from legos_py.cli.common import json_option, load_rule_set, load_theory, print_json, say, timeout_option


@click.command("verify")
@click.argument("spec")
@click.argument("proof")
@click.option("--solver", metavar="NAME", help="cvc5 or z3. Default: cvc5 if it is installed.")
@timeout_option("the check", 600)
@json_option
def command(spec: str, proof: str, solver: str | None, timeout: float, as_json: bool) -> None:
    """Check a saved PROOF against the specification SPEC.

    SPEC is a .legos or a .sleec file, and PROOF comes from `legos check --proof`.
    Exit status: 0 if it shows its claim about SPEC, else 1.
    """
    from legos_py.proof import verify

    theory = load_rule_set(spec).theory_for if spec.lower().endswith(".sleec") else load_theory(spec)
    verification = verify(theory, proof, solver=solver, timeout=timeout)
    if as_json:
        print_json(verification.to_json())
    else:
        say(str(verification))
    click.get_current_context().exit(0 if verification else 1)
