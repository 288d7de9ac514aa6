"""Times `legos check` on folders of specifications with expected answers."""

import argparse
import re
import shutil
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks import families
from benchmarks.harness import report
from benchmarks.harness.cases import SUITE, Case, read_folder
from benchmarks.harness.figures import Figure, figure, figures
from benchmarks.harness.legos import Legos
from benchmarks.harness.measure import measure
from benchmarks.harness.systems import BASELINES, COMMAND, ROOT, SMALL_EXAMPLE, Run, Systems, warm_up

_REPEATS = 5


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks solver", description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", metavar="FOLDER[:SECONDS]", help="default: our suite and generated families")
    add("--corpus", type=Path, metavar="DIR", help="add DIR/legos, DIR/semantics and DIR/ltlf:5")
    add("--only", default="", metavar="REGEX", help="only cases whose folder/file/question/mode matches")
    add("--timeout", type=float, default=60, metavar="S", help="CPU seconds for each case (default 60)")
    add("--memory", type=int, default=4096, metavar="MB", help="address space for each case (default 4096)")
    add("--jobs", type=int, default=1, metavar="N", help="cases at a time (default 1)")
    add("--legos", type=Path, metavar="DIR", help="a checkout of LEGOS, to time in the same run")
    add("--legos-python", type=Path, default=sys.executable, metavar="FILE", help="the Python that runs it")
    add("--baselines", nargs="*", choices=BASELINES, help="time these as well (default: both)")
    add("--baseline-bound", type=int, default=10, metavar="K", help="the naive grounding's (default 10)")
    add("--baseline-timeout", type=float, default=10, metavar="S", help="for each baseline (default 10)")
    add("--compare", type=Path, metavar="FILE", help="the results.json of an earlier run")
    add("--out", type=Path, default=ROOT / "benchmarks" / "results", metavar="DIR", help="for the reports")
    return parser


def run(args: list[str]) -> list[Figure]:
    parser = _parser()
    options = parser.parse_args(args)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if min(options.timeout, options.baseline_timeout, options.memory, options.jobs) <= 0:
                raise ValueError("limits and the number of jobs must be positive")
            cases = _cases(options, Path(scratch))
            earlier = report.read_json(options.compare) if options.compare else {}
            systems = _systems(options, Path(scratch))
            options.out.mkdir(parents=True, exist_ok=True)
        except (OSError, ValueError, re.error) as error:
            parser.error(str(error))
        warm_up()
        start_up = [] if options.folders or options.only else [_small_example()]
        results = _measure(cases, systems, options.jobs)
    rows = [*figures(results, earlier), *start_up]
    if len(results) < len(cases):
        rows.append(
            figure("interrupted: cases done", len(results), f"of {len(cases)}", "all", False, wrong=True)
        )
    text = report.case_table(results, earlier)
    print(text, end="\n\n")
    (options.out / "table.md").write_text(text + "\n", encoding="utf-8")
    report.write_json(options.out / "results.json", results, rows, options.jobs)
    if find_spec("matplotlib") is None:
        print("There is no cactus plot without the extra `benchmarks`.", file=sys.stderr)
    elif results:
        report.draw_cactus(options.out / "cactus.svg", results)
    return rows


def _cases(options: argparse.Namespace, scratch: Path) -> list[Case]:
    folders = list(options.folders)
    if not folders:
        families.write(scratch / "families")
        folders = [str(SUITE), str(scratch / "families")]
    if options.corpus:
        folders += [str(options.corpus / name) for name in ("legos", "semantics", "ltlf:5")]
    cases = []
    for folder in folders:
        timed = re.fullmatch(r"(.+):(\d+(?:\.\d+)?)", folder)
        cases += (
            read_folder(Path(timed[1]), float(timed[2]))
            if timed
            else read_folder(Path(folder), options.timeout)
        )
    cases = [case for case in cases if re.search(options.only, case.name)]
    if not cases:
        raise ValueError("there is no case to run")
    if len({case.name for case in cases}) < len(cases):
        raise ValueError("two cases have the same folder name, file, question, mode and bound")
    return cases


def _systems(options: argparse.Namespace, scratch: Path) -> Systems:
    # Not resolved: a virtual environment's Python is a link.
    python = Path(shutil.which(options.legos_python) or options.legos_python).absolute()
    return Systems(
        options.memory,
        Legos(options.legos, python, scratch / "peer") if options.legos else None,
        () if options.baselines is None else tuple(options.baselines or BASELINES),
        options.baseline_bound,
        options.baseline_timeout,
    )


def _small_example() -> Figure:
    runs = [measure([*COMMAND, SMALL_EXAMPLE], 60, cwd=ROOT) for _ in range(_REPEATS)]
    wall, cpu = median(run.wall for run in runs), median(run.seconds for run in runs)
    failed = any(run.code not in (0, 1) or run.err for run in runs)
    name, unit = f"{SMALL_EXAMPLE.name} from the shell", f"s on the clock ({cpu:.2f} of CPU)"
    return figure(name, wall, unit, "< 0.4", wall < 0.4 and not failed, wrong=failed)


def _measure(cases: list[Case], systems: Systems, jobs: int) -> dict[Case, dict[str, Run]]:
    """After Ctrl-C, the cases that were done before it."""
    done: dict[Case, dict[str, Run]] = {}
    stopped = threading.Event()
    # A baseline looks for any trace, so it runs in only one mode of a question.
    with_baselines = {(c.file, c.question, c.bound): c for c in reversed(cases)}.values()

    def work(case: Case) -> None:
        runs = {}
        for system, run in systems.runs(case, case in with_baselines):
            if stopped.is_set():
                return
            runs[system] = run
        done[case] = runs
        notes = [
            f"{name} {report.show(r)} {r.note if r.status == 'error' else ''}" for name, r in runs.items()
        ]
        print(f"[{len(done)}/{len(cases)}] {case.name}: {' '.join(notes)}", file=sys.stderr)

    with ThreadPoolExecutor(jobs) as pool:
        # The longest first, so that none is left to run alone at the end.
        try:
            list(pool.map(work, sorted(cases, key=lambda case: -(case.recorded or 0))))
        except KeyboardInterrupt:
            stopped.set()
            pool.shutdown(cancel_futures=True)
    return {case: done[case] for case in cases if case in done}
