"""The `legos` command. Each subcommand is the `command` of the module with its name, loaded on use."""

from __future__ import annotations

import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from legos_py.logic.grammars import TABLES
from legos_py.logic.source import InputError, Undecided


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (name.removesuffix(".py") for name in os.listdir(__path__[0]) if name.endswith(".py"))
        return sorted(name for name in modules if not name.startswith("_") and name != "common")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        is_known = cmd_name in self.list_commands(ctx)
        return import_module(f"legos_py.cli.{cmd_name}").command if is_known else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(str(error), err=True)
            ctx.exit(2)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            message = "interrupted"
        except MemoryError:
            message = "out of memory, so there is no verdict"
        except Undecided as error:
            message = f"undecided: {error}"
        except Exception as error:
            # Python's own exit status would be 1, which here means "violated".
            message = f"internal error, so there is no verdict: {error!r}. Please report it with your input."
        click.echo(message, err=True)
        raise click.exceptions.Exit(3)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="legos-py")
def legos() -> None:
    """Check requirements against the law before the system exists.

    Exit status: 0 no finding; 1 something is violated, vacuous or impossible; 2 bad input;
    3 something is undecided or pending.
    """


def main() -> None:
    # Formulas are many small, long-lived objects; collecting them often costs a tenth of a short run.
    gc.set_threshold(200_000, 20, 100)
    # Numbers in the input are limited already, but their products may be longer.
    sys.set_int_max_str_digits(0)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A command keeps its parser's tables even where Python is told to write no bytecode.
    with suppress(OSError):
        os.makedirs(TABLES, exist_ok=True)
    try:
        legos(prog_name="legos")
    finally:
        # The process is about to end, so spare the last collection the walk over them.
        gc.freeze()
