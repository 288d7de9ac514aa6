"""`legos check`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import click

from legos_py.analysis import Analyzer, Options, Progress, Result
from legos_py.analysis.parallel import check_many
from legos_py.analysis.reasons import add_reasons
from legos_py.cli._progress import LiveProgress
from legos_py.cli._reasons import effort, reason_options
from legos_py.cli._reports import report_options, write_reports
from legos_py.cli._results import exit_with, print_result, print_results_json, print_summary
from legos_py.cli.common import json_option, load_theory, search_options
from legos_py.logic.source import InputError
from legos_py.logic.theory import Statement, Theory

_Check = Callable[[Analyzer, Statement], Result]


@click.command("check")
@click.argument("file")
@click.option("--only", multiple=True, metavar="NAME", help="Answer only this question; may be repeated.")
@search_options
@click.option(
    "--vacuity/--no-vacuity", default=True, help="Look for vacuity when a property holds (default)."
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Worker processes (default: as many as help)."
)
@click.option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
@click.option("--proof", metavar="DIR", help="Save a proof there whenever no trace exists.")
@click.option(
    "--causes", type=click.IntRange(1, 6), metavar="K", help="SLEEC: search situations with up to K causes."
)
@reason_options
@report_options
@json_option
def command(
    file: str,
    only: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    proof: str | None,
    causes: int | None,
    explain: bool | None,
    traces: int,
    report: str | None,
    junit: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Answer every question in FILE, a .legos or a .sleec file."""
    is_sleec = file.lower().endswith(".sleec")
    if causes is not None and not is_sleec:
        raise click.UsageError("--causes is for .sleec files")
    if is_sleec and (traces > 1 or scheduler is not None or explain is not None):
        raise click.UsageError("--explain, --no-explain, --traces and --scheduler are for .legos files")
    options, prove = Options(**settings), _prover(proof, scheduler)
    if is_sleec:
        from legos_py.cli._sleec import check_rules

        results = check_rules(file, only, options, quiet=as_json, causes=causes, prove=prove)
    else:
        theory = load_theory(file)
        questions = [theory.question(name) for name in dict.fromkeys(only)] or list(theory.questions)
        if not questions:
            raise InputError.at(f"{file}:1:1", "there is no property or scenario to check")
        steps = effort(explain, is_for_people=not as_json or report is not None)
        results = []
        for result in _answers(
            theory, questions, options, jobs, scheduler, prove or Analyzer.check, steps, traces
        ):
            results.append(result)
            if not as_json:
                print_result(result, quotes=bool(explain or only or result.status) or len(questions) == 1)
        if not as_json and len(results) > 1:
            print_summary(results)
    if as_json:
        print_results_json(results)
    write_reports(results, file, report, junit)
    exit_with(results)


def _prover(directory: str | None, scheduler: str | None) -> _Check | None:
    if directory is None:
        return None
    if scheduler is not None:
        raise click.UsageError("--proof cannot be used with --scheduler: the files would stay on the workers")
    from legos_py.proof import ProofWriter

    return ProofWriter(directory)


def _answers(
    theory: Theory,
    questions: Sequence[Statement],
    options: Options,
    jobs: int | None,
    scheduler: str | None,
    check: _Check,
    steps: int | None,
    traces: int,
) -> Iterator[Result]:
    """One result for each question. After Ctrl-C, those not yet answered are `unknown`."""
    live, explainer = LiveProgress(), Analyzer(theory, options)
    waiting = list(questions)
    found: Result | None = None

    def report(name: str, progress: Progress) -> None:
        if waiting and name == waiting[0].name:
            live.update(progress)

    try:
        results = check_many(
            theory, questions, options, jobs=jobs, scheduler=scheduler, report=report, check=check
        )
        with closing(results):
            while waiting:
                with live.showing(waiting[0].name):
                    found = next(results)
                    result = add_reasons(explainer, waiting[0], found, steps, traces)
                del waiting[0]
                yield result
    except KeyboardInterrupt:
        for question in waiting:
            interrupted = Result.unknown(question, theory, options.bound, "interrupted")
            yield found if found is not None and found.name == question.name else interrupted
