"""`legos dmn`."""

from __future__ import annotations

import json
from decimal import Decimal

import click

from legos_py.cli._reports import report_options, write_reports
from legos_py.cli.common import expecting, json_option, say, timeout_option
from legos_py.logic.source import InputError


@click.group("dmn")
def command() -> None:
    """Evaluate and check DMN decisions."""


@command.command("eval")
@click.argument("model")
@click.option("--decision", metavar="NAME", help="Its name or id. Default: the one that no other requires.")
@click.option("--input", "text", default="{}", metavar="JSON", help="The inputs, such as '{\"Age\": 18}'.")
@json_option
def evaluate(model: str, decision: str | None, text: str, as_json: bool) -> None:
    """Evaluate a decision of MODEL."""
    from legos_py.dmn import load, values

    try:
        inputs = json.loads(text, parse_float=Decimal, parse_int=Decimal)
    except json.JSONDecodeError as error:
        raise InputError.at(
            f"--input:{error.lineno}:{error.colno}", f"this is not JSON: {error.msg}"
        ) from None
    if not isinstance(inputs, dict):
        raise InputError.at("--input:1:1", 'the input must be a JSON object, such as {"Age": 18}')
    result, fired = load(expecting(".dmn", model)).explain(decision, inputs)
    rows = [{"table": table, "rows": list(numbers)} for table, numbers in fired]
    say(values.as_json({"result": result, "fired": rows} if as_json else result))


@command.command("check")
@click.argument("model")
@click.option("--decision", metavar="NAME", help="Check only this decision.")
@timeout_option("each table")
@report_options
@json_option
def check(
    model: str, decision: str | None, timeout: float, report: str | None, junit: str | None, as_json: bool
) -> None:
    """Find gaps, overlaps and dead rows in the tables of MODEL."""
    from legos_py.cli._results import collect, exit_with
    from legos_py.dmn import load

    results = collect(load(expecting(".dmn", model)).checks(decision, timeout=timeout), as_json)
    write_reports(results, model, report, junit)
    exit_with(results)
