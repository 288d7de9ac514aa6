"""`legos policy`."""

from __future__ import annotations

import os
from typing import Any

import click

from legos_py.analysis import Options
from legos_py.cli._progress import LiveProgress
from legos_py.cli._results import exit_with, print_result, print_results_json
from legos_py.cli.common import expecting, json_option, search_options
from legos_py.logic.source import InputError


@click.command("policy")
@click.option(
    "--rule", multiple=True, metavar="FILE", help="Assume this policy; its formula states the rule."
)
@click.option(
    "--violation", multiple=True, metavar="FILE", help="Assume this policy; its formula states the violation."
)
@click.option("--check-rule", metavar="FILE", help="Ask if this policy follows; its formula states the rule.")
@click.option(
    "--check-violation", metavar="FILE", help="Ask if this policy follows; its formula states the violation."
)
@click.option("--sig", metavar="FILE", help="The signature (default: the one beside each policy).")
@click.option(
    "--log", metavar="FILE", help="Write the trace, if there is one, to this new file as a MonPoly log."
)
@search_options
@json_option
def command(
    rule: tuple[str, ...],
    violation: tuple[str, ...],
    check_rule: str | None,
    check_violation: str | None,
    sig: str | None,
    log: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Ask design-time questions about MonPoly's policies.

    With only --rule and --violation: can all be kept? With only a --check option: can it be violated?
    With both: can it be violated while the others are kept?
    """
    from legos_py.monitor.questions import Reading, ask
    from legos_py.monpoly.files import load_policy, write_log

    checked = check_rule or check_violation
    if check_rule and check_violation:
        raise click.UsageError("--check-rule and --check-violation exclude each other")
    if not (rule or violation or checked):
        raise click.UsageError("name a policy with --rule, --violation, --check-rule or --check-violation")
    if log is not None and os.path.lexists(log):
        raise InputError.at(None, f"{log} already exists; --log writes only a new file")

    def read(path: str, states_violation: bool) -> Reading:
        return Reading(load_policy(expecting(".mfotl", path), sig), states_violation)

    assumed = {path: read(path, False) for path in rule}
    for path in violation:
        name = f"{path} (as a violation)" if path in rule else path
        assumed[name] = read(path, True)
    claim = (checked, read(checked, not check_rule)) if checked else None
    live = LiveProgress()
    with live.showing(checked or "satisfiable"):
        result = ask(assumed, claim, Options(**options), live.update)
    if as_json:
        print_results_json([result])
    else:
        print_result(result)
    if log is not None and result.trace is not None:
        try:
            with open(log, "x", encoding="utf-8") as file:
                file.write(write_log(result.trace))
        except OSError as error:
            raise InputError.at(None, f"cannot write {log}: {error.strerror}") from None
    exit_with([result])
