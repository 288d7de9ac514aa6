"""`legos monitor`."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby
from time import gmtime, strftime
from typing import TYPE_CHECKING, Any

import click

from legos_py.cli.common import json_option, load_theory, print_json
from legos_py.logic.source import InputError
from legos_py.logic.trace import value_to_json

if TYPE_CHECKING:
    from legos_py.monitor import Monitor, Report

_LARGE_FILE = 5_000_000
_DEPENDS = (
    "depends on whether rows with one stamp happened in order or at once;"
    " say which with --same-stamp ordered or --same-stamp together"
)


@click.command("monitor")
@click.argument("policy")
@click.argument("log", default="-")
@click.option("--sig", metavar="FILE", help="The signature of a .mfotl policy (default: the one beside it).")
@click.option("--negate", is_flag=True, help="The .mfotl formula states the rule, and not its violation.")
@click.option(
    "--only", multiple=True, metavar="NAME", help="Check only this requirement or property; may be repeated."
)
@click.option("--complete", is_flag=True, help="The log is the whole trace, so nothing is pending.")
@click.option("--settled", is_flag=True, help="Report only time points whose windows have closed.")
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "jsonl", "monpoly"]),
    default="text",
    help="How reports are printed (default: text).",
)
@json_option
@click.option(
    "--log-format",
    type=click.Choice(["monpoly", "csv", "jsonl", "json"]),
    help="The log's format (default: told from its text).",
)
@click.option("--time-column", metavar="NAME", help="The column or key with the stamp.")
@click.option("--event-column", metavar="NAME", help="The column or key with the event's name.")
@click.option("--zone", metavar="ZONE", help="The zone of dates that name none, such as Europe/Oslo.")
@click.option("--date-format", metavar="FORMAT", help="How dates are spelt, such as '%d/%m/%Y %H:%M', or ms.")
@click.option("--whole-seconds", is_flag=True, help="Drop fractions of a second from stamps.")
@click.option(
    "--same-stamp",
    type=click.Choice(["ordered", "together"]),
    help="Whether rows with one stamp are a time point each, or share one (default: try both).",
)
@click.option("--ignore-unknown", is_flag=True, help="Leave out, and count, events that are not declared.")
@click.option("--trace", metavar="NAME", help="Which trace to read from the output of `legos check --json`.")
def command(
    policy: str,
    log: str,
    sig: str | None,
    negate: bool,
    only: tuple[str, ...],
    complete: bool,
    settled: bool,
    output: str,
    as_json: bool,
    log_format: str | None,
    **options: Any,
) -> None:
    """List where LOG breaks POLICY, a .legos or .mfotl file.

    Without LOG, or with -, standard input is read.
    """
    from legos_py.monitor import LogOptions

    if complete and settled:
        raise click.UsageError("--complete and --settled exclude each other")
    if as_json and output != "text":
        raise click.UsageError("--json and --format exclude each other")
    end = "complete" if complete else "settled" if settled else "monpoly" if output == "monpoly" else "open"
    monitor = _monitor(policy, sig, negate, only, end, output)
    show = {"text": _as_text, "jsonl": _as_json_lines, "monpoly": _as_monpoly}[output]
    counts, kept = Counter[str](), list[object]()
    with _progress(log) as progress:
        source = sys.stdin.buffer if log == "-" else log
        for reports in monitor.run_in_batches(source, LogOptions(log_format, **options), progress):
            counts.update(report.status for report in reports)
            if as_json:
                kept += map(_to_json, reports)
            elif output == "monpoly" and counts["unclear"]:
                line = next(report.line for report in reports if report.only_if)
                raise InputError.at(f"{log}:{line}:1", f"the verdict here {_DEPENDS}")
            elif reports:
                print("\n".join(show(reports)), flush=True)  # noqa: T201 - click.echo would strip escapes
    if as_json:
        totals = {status: counts[status] for status in ("violated", "pending", "unclear")}
        document = {"reports": kept, **totals, "time_points": monitor.time_points, "ignored": monitor.ignored}
        print_json(document)
    elif output == "text":
        points = f"{monitor.time_points:,} time point{'s' * (monitor.time_points != 1)}"
        unclear = counts["unclear"] and f", {counts['unclear']:,} unclear\nWhat is unclear {_DEPENDS}."
        click.echo(f"{points}: {counts['violated']:,} violated, {counts['pending']:,} pending{unclear or ''}")
    for name, count in monitor.ignored.items():
        click.echo(f"left out: {count:,} of the undeclared event {name!r}", err=True)
    click.get_current_context().exit(
        1 if counts["violated"] else 3 if counts["pending"] or counts["unclear"] else 0
    )


def _monitor(
    path: str, sig: str | None, negate: bool, only: tuple[str, ...], end: str, output: str
) -> Monitor:
    from legos_py.monitor import Monitor

    stem, suffix = os.path.splitext(os.path.basename(path))
    if suffix.lower() == ".mfotl" or (sig and suffix.lower() != ".legos"):
        from legos_py.monpoly.files import load_policy

        if only:
            raise click.UsageError("--only is for .legos files")
        policy = load_policy(path, sig)
        return Monitor.of_policy(policy, negate=negate, name=stem, end=end, explain=output != "monpoly")
    if sig or negate or output == "monpoly":
        raise click.UsageError("--sig, --negate and --format monpoly are for .mfotl policies")
    theory = load_theory(path)
    if not theory.requirements and all(question.kind == "scenario" for question in theory.questions):
        raise InputError.at(f"{path}:1:1", "there is no requirement or property to check")
    return Monitor.of_theory(theory, only or None, end=end)


@contextmanager
def _progress(log: str) -> Iterator[Callable[[int], None] | None]:
    if not (sys.stderr.isatty() and os.path.isfile(log) and os.path.getsize(log) > _LARGE_FILE):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("Reading the log", total=os.path.getsize(log))
        yield lambda done: bar.update(task, completed=done)


def _value(value: Any) -> Any:
    return repr(value) if value in (float("inf"), float("-inf")) else value_to_json(value)


def _to_json(report: Report) -> dict[str, Any]:
    return {**report._asdict(), "values": {name: _value(value) for name, value in report.values.items()}}


def _as_json_lines(reports: list[Report]) -> Iterator[str]:
    return (json.dumps(_to_json(report)) for report in reports)


@lru_cache(1)
def _date(stamp: int) -> str:
    """Stamps from 2001 to 2286 in seconds since 1970 are hardly ever anything else."""
    return strftime("%Y-%m-%d %H:%M:%S UTC, ", gmtime(stamp)) if 10**9 <= stamp < 10**10 else ""


def _as_text(reports: list[Report]) -> Iterator[str]:
    from legos_py.logic.printer import quote

    def show(value: object) -> str:
        if isinstance(value, str):
            return f'"{value}"' if value.isalnum() else quote(value)
        return str(_value(value)).lower()

    titled = lru_cache(None)(lambda name, prose: f"{name} {quote(prose)}" if prose else name)
    for name, status, point, time, values, prose, line, date, only_if in reports:
        when = f"{date} (" if date else f"time {time} ({_date(time)}"
        text = f"{titled(name, prose)}: {status} at {when}line {line}, time point {point})"
        if values:
            text += ": " + ", ".join([f"{variable} = {show(value)}" for variable, value in values.items()])
        yield f"{text}; violated only with --same-stamp {only_if}" if only_if else text


def _as_monpoly(reports: list[Report]) -> Iterator[str]:
    from legos_py.monpoly.files import show_tuple

    for (point, time), group in groupby(reports, lambda report: report[2:4]):
        tuples = [show_tuple(report.values.values()) if report.values else "true" for report in group]
        yield f"@{time} (time point {point}): {' '.join(tuples)}"
