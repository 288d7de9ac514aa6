"""`legos translate`."""

import click

from legos_py.cli.common import load_theory, say


@click.command("translate")
@click.argument("file")
def command(file: str) -> None:
    """Print FILE in FOL*, with no temporal operator left."""
    from legos_py.logic.printer import show_theory
    from legos_py.translate.temporal import translate_theory

    say(show_theory(translate_theory(load_theory(file))), nl=False)
