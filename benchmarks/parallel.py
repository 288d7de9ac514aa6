"""Time on the clock for whole files, with the default number of jobs and with one."""

import argparse
import json
from pathlib import Path

from benchmarks.harness.cases import SUITE
from benchmarks.harness.figures import Figure, figure
from benchmarks.harness.measure import measure
from benchmarks.harness.systems import COMMAND, ROOT, SMALL_EXAMPLE, warm_up
from benchmarks.harness.tables import cell

_CPU_LIMIT = 3600


def run(args: list[str]) -> list[Figure]:
    parser = argparse.ArgumentParser("python -m benchmarks parallel", description=__doc__)
    default = [SMALL_EXAMPLE, SUITE / "healthcare.legos", SUITE / "aviation.legos"]
    parser.add_argument("files", nargs="*", type=Path, default=default)
    files = parser.parse_args(args).files
    warm_up()
    rows = []
    for file in files:
        command = [*COMMAND, file.resolve(), "--minimal", "--json"]
        alone, spread = (measure(command + jobs, _CPU_LIMIT, cwd=ROOT) for jobs in (["--jobs", 1], []))
        if not (alone.out and spread.out):
            parser.error(alone.err or spread.err)
        answers = [[result["answer"] for result in json.loads(u.out)["results"]] for u in (alone, spread)]
        differ = any(a != b and "unknown" not in (a, b) for a, b in zip(*answers, strict=True))
        unit = "s, with ANSWERS THAT DIFFER" if differ else "s"
        rows.append(
            figure(file.name, spread.wall, unit, peer=f"{cell(alone.wall)} s with one job", wrong=differ)
        )
    return rows
