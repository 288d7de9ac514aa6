"""A run's table, JSON and cactus plot."""

import json
import os
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.harness.cases import Case
from benchmarks.harness.systems import BASELINES, LEGOS, OURS, Run
from benchmarks.harness.tables import cell, table

Results = Mapping[Case, Mapping[str, Run]]
_FORMAT = 1


def systems_in(results: Results) -> list[str]:
    return [name for name in (OURS, LEGOS, *BASELINES) if any(name in runs for runs in results.values())]


def show(run: Run | None) -> str:
    if run is None:
        return ""
    return {"ok": cell(run.seconds), "bounded": f"{cell(run.seconds)} (bounded)"}.get(run.status, run.status)


def case_table(results: Results, earlier: Mapping[str, Run]) -> str:
    peers = systems_in(results)[1:]
    header = [
        "case",
        "answer",
        "volume",
        "seconds",
        "own",
        "SMT",
        "MB",
        *peers,
        *(["earlier"] if earlier else []),
    ]
    rows = []
    for case, runs in results.items():
        run = runs[OURS]
        own = None if run.smt_seconds is None else run.seconds - run.smt_seconds
        row = [case.name, run.answer, run.volume, show(run), own, run.smt_seconds, round(run.megabytes)]
        rows.append(
            [*row, *(show(runs.get(peer)) for peer in peers), show(earlier.get(case.name))][: len(header)]
        )
    return table(header, rows)


def machine() -> dict[str, object]:
    cpus = Path("/proc/cpuinfo")
    lines = cpus.read_text().splitlines() if cpus.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "processor": models[0] if models else platform.machine(),
        "cores": os.cpu_count(),
        "system": platform.system(),
        "python": platform.python_version(),
        **{package: version(package) for package in ("legos-py", "z3-solver")},
    }


def write_json(path: Path, results: Results, figures: list[dict[str, Any]], jobs: int) -> None:
    cases = {
        case.name: {
            "expected": case.answer,
            "limit": case.limit,
            "runs": {system: run._asdict() for system, run in runs.items()},
        }
        for case, runs in results.items()
    }
    document = {"version": _FORMAT, "machine": machine(), "jobs": jobs, "figures": figures, "cases": cases}
    path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Run]:
    """Our own runs in an earlier file. Raises `OSError` or `ValueError`."""
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
        if document["version"] == _FORMAT:
            return {name: Run(**case["runs"][OURS]) for name, case in document["cases"].items()}
    except (KeyError, TypeError, ValueError):
        pass
    raise ValueError(f"{path} is not a results.json of this harness")


def draw_cactus(path: Path, results: Results) -> None:
    """One panel for each folder, over the cases that the table of that folder lists."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    folders = list(dict.fromkeys(case.folder for case in results))
    figure = Figure(figsize=(7, 3.2 * len(folders)), layout="constrained")
    for folder, (axes,) in zip(folders, figure.subplots(len(folders), squeeze=False), strict=True):
        part = {case: runs for case, runs in results.items() if case.folder == folder and not case.is_extra}
        for system in systems_in(part):
            tried = [runs[system] for runs in part.values() if system in runs]
            times = sorted(run.seconds for run in tried if run.is_solved)
            colour = f"C{(OURS, LEGOS, *BASELINES).index(system)}"
            label = f"{system}: {len(times)} of {len(tried)}"
            axes.plot(range(1, len(times) + 1), times, marker=".", color=colour, label=label)
        limit = max(case.limit for case in results if case.folder == folder)
        axes.set(title=folder, xlabel="questions answered", ylabel="CPU seconds for each", ylim=(0.05, limit))
        axes.set_yscale("log")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if part:
            axes.legend()
    figure.savefig(path)
