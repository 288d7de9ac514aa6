"""Time on the clock: what spare cores gain on whole files, and by racing other seeds on one slow question."""

import argparse
import json
from pathlib import Path
from typing import Any

from benchmarks.harness.cases import SUITE
from benchmarks.harness.figures import Figure, figure
from benchmarks.harness.measure import measure
from benchmarks.harness.systems import COMMAND, ROOT, SMALL_EXAMPLE, warm_up
from benchmarks.harness.tables import cell

_CPU_LIMIT = 3600
# Seconds. A rival starts after one, so it cannot help a question that is much quicker than this.
_SLOW = 1.5
# Rivals take the seeds just after the user's. These keep the runs of one question independent.
_SEED_SPACING = 100


def run(args: list[str]) -> list[Figure]:
    parser = argparse.ArgumentParser("python -m benchmarks parallel", description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, default=[SMALL_EXAMPLE, *sorted(SUITE.glob("*.legos"))]
    )
    parser.add_argument("--seeds", type=int, default=3, help="runs of each slow question (default 3)")
    parser.add_argument("--timeout", type=float, default=15, help="seconds for each question (default 15)")
    parser.add_argument("--any", action="store_true", help="ask for any trace instead of a least one")
    options = parser.parse_args(args)
    warm_up()
    rows, races = [], []
    for file in options.files:
        command = [*COMMAND, file.resolve(), "--json", "--timeout", options.timeout]
        command += ["--minimal"] * (not options.any)
        whole = _Pair(command)
        rows.append(_figure(file.name, [whole]))
        for name in (result["name"] for result in whole.alone if result["seconds"] >= _SLOW):
            # Fresh seeds, since the first run picked the question for being unlucky.
            seeds = range(_SEED_SPACING, _SEED_SPACING * (options.seeds + 1), _SEED_SPACING)
            pairs = [_Pair([*command, "--only", name, "--seed", seed]) for seed in seeds]
            rows.append(_figure(f"{file.name}: racing on {name}", pairs))
            races += pairs
    return rows + ([_figure(f"racing: all {len(races)} runs", races)] if races else [])


class _Pair:
    """One command with one job, and with the default number."""

    def __init__(self, command: list[Any]) -> None:
        usages = [measure(command + jobs, _CPU_LIMIT, cwd=ROOT) for jobs in (["--jobs", 1], [])]
        for usage in usages:
            if not usage.out:
                raise SystemExit(usage.err)
        self.walls = [usage.wall for usage in usages]
        self.alone, self.spread = (json.loads(usage.out)["results"] for usage in usages)


def _figure(case: str, pairs: list[_Pair]) -> Figure:
    alone, spread = (sum(pair.walls[index] for pair in pairs) for index in (0, 1))
    both = [results for pair in pairs for results in zip(pair.alone, pair.spread, strict=True)]
    differ = any(len({a["answer"], b["answer"]} - {"unknown"}) > 1 for a, b in both)
    open_alone, open_spread = (
        sum(results[index]["answer"] == "unknown" for results in both) for index in (0, 1)
    )
    unit = f"times faster ({cell(spread)} s, {open_spread} unknown){', with ANSWERS THAT DIFFER' * differ}"
    peer = f"{cell(alone)} s, {open_alone} unknown, with one job"
    return figure(case, alone / spread, unit, peer=peer, wrong=differ)
