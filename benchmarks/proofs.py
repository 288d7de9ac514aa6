"""What proofs cost: `python -m benchmarks proofs [FILE.legos[:QUESTION[:BOUND]] ...]`.

With no argument it measures the examples.
"""

from __future__ import annotations

import tempfile
import time
from pathlib import Path
from typing import Any

import legos_py as legos
from legos_py.analysis import Analyzer, Options
from legos_py.proof import ProofWriter, verify

EXAMPLES = Path(__file__).parent.parent / "examples"
REPEATS = 3


def run(args: list[str]) -> list[dict[str, Any]]:
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        writer = ProofWriter(directory)
        for case in args or map(str, sorted(EXAMPLES.glob("*_repaired.legos"))):
            file, name, bound = [*case.split(":"), "", ""][:3]
            theory = legos.load(file).theory
            # Without the search for vacuity, which would make the proof's share look smaller.
            options = Options(bound=int(bound) if bound else None, vacuity=False)
            plain = proving = checking = size = 0.0
            refused = 0
            for question in [theory.question(name)] if name else theory.questions:
                if Analyzer(theory, options).check(question).core is None:
                    continue
                times: dict[Any, list[float]] = {Analyzer.check: [], writer: []}
                for _ in range(REPEATS):
                    for check, taken in times.items():
                        started = time.process_time()
                        check(Analyzer(theory, options), question)
                        taken.append(time.process_time() - started)
                plain += min(times[Analyzer.check])
                proving += min(times[writer])
                started = time.process_time()
                refused += not verify(theory, writer.path(question.name))
                checking += time.process_time() - started
                size += writer.path(question.name).stat().st_size
            if plain:
                label = " ".join(filter(None, [Path(file).stem, name, bound]))
                figures = [
                    ("writing proofs adds", 100 * (proving / plain - 1), "%", "at most 30"),
                    ("solving", plain, "s", ""),
                    ("verifying", checking, "s", "none refused"),
                    ("size", size / 1000, "kB", ""),
                ]
                rows += [
                    {
                        "case": f"{label}: {what}",
                        "value": round(value, 3),
                        "unit": unit,
                        "target": target,
                        "wrong": refused,
                    }
                    for what, value, unit, target in figures
                ]
    return rows
