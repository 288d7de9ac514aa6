"""`legos export`."""

from __future__ import annotations

import click

from legos_py.cli._reports import checked_output
from legos_py.cli.common import bound_option, load_rule_set, load_theory, say
from legos_py.logic.files import write_atomic
from legos_py.logic.source import InputError


@click.command("export")
@click.argument("file")
@click.option("--only", metavar="NAME", help="The question, if FILE has several.")
@bound_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    callback=checked_output,
    help="Write the script here instead of printing it.",
)
def command(file: str, only: str | None, bound: int | None, output: str | None) -> None:
    """Print a question of FILE as an SMT-LIB script."""
    from legos_py.analysis.export import to_smtlib

    if not file.lower().endswith(".sleec"):
        theory = load_theory(file)
    elif only is None:
        raise InputError.at(f"{file}:1:1", "choose a question with --only")
    else:
        theory = load_rule_set(file).theory_for(only)
    if only is None and len(theory.questions) != 1:
        names = ", ".join(question.name for question in theory.questions)
        message = f"choose a question with --only: {names}" if names else "there is no property or scenario"
        raise InputError.at(f"{file}:1:1", message)
    script = to_smtlib(theory, theory.questions[0] if only is None else theory.question(only), bound)
    if output is None:
        say(script, nl=False)
    else:
        write_atomic(output, script)
