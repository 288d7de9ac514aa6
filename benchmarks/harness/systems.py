"""Runs one case on each system that is compared."""

import json
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.cases import Answer, Case, judge
from benchmarks.harness.legos import Legos, read_answer
from benchmarks.harness.measure import Usage, measure

ROOT = Path(__file__).parent.parent.parent
SMALL_EXAMPLE = ROOT / "examples" / "consent.legos"
OURS, LEGOS, BASELINES = "legos-py", "LEGOS", ("naive", "quantifiers")
COMMAND = (sys.executable, "-m", "legos_py", "check")
# The kernel's limit is inexact, and start-up comes on top of our timeout. A late answer still does not count.
_GRACE = 2


def warm_up() -> None:
    """Compile the bytecode, as an installation does, and cache the grammar, as any earlier use does."""
    measure([sys.executable, "-m", "compileall", "-qq", ROOT / "legos_py", ROOT / "benchmarks"], 60)
    measure([*COMMAND, SMALL_EXAMPLE], 60, cwd=ROOT)


class Run(NamedTuple):
    """`status` is ok, wrong, unknown, timeout, memory or error; a baseline adds bounded and unsupported."""

    status: str
    seconds: float
    megabytes: float
    answer: str | None = None
    volume: int | None = None
    smt_seconds: float | None = None
    note: str | None = None

    @property
    def is_solved(self) -> bool:
        return self.status in ("ok", "bounded")

    def cost(self, case: Case) -> float:
        return self.seconds if self.is_solved else case.limit


class Systems(NamedTuple):
    megabytes: int
    legos: Legos | None = None
    baselines: tuple[str, ...] = ()
    baseline_bound: int = 10
    baseline_limit: float = 10.0

    def runs(self, case: Case, with_baselines: bool) -> Iterator[tuple[str, Run]]:
        yield OURS, self.ours(case)
        if self.legos is not None and self.legos.has(case):
            yield LEGOS, self._legos(self.legos, case)
        for method in self.baselines if with_baselines else ():
            yield method, self._baseline(method, case)

    def ours(self, case: Case) -> Run:
        command = [
            *COMMAND,
            case.file,
            "--only",
            case.question,
            "--jobs",
            1,
            "--json",
            "--timeout",
            case.limit,
        ]
        command += ["--minimal"] if case.mode == "minimal" else []
        command += [] if case.bound is None else ["--bound", case.bound]
        usage = measure(command, case.limit + _GRACE, self.megabytes, ROOT)
        return _run(usage, case.limit, _read_ours, lambda found: judge(case, found))

    def _legos(self, legos: Legos, case: Case) -> Run:
        """Only the better setting counts, so the second stops when it can no longer be that."""
        folder, commands = legos.prepare(case)
        runs, limit = [], case.limit
        for command, setting in zip(commands, ("with", "without"), strict=True):
            usage = measure(command, limit + _GRACE, self.megabytes, folder, legos.variables)
            # Its volumes count in another way and are not always least, so only its answer is judged.
            run = _run(usage, limit, read_answer, lambda found: judge(case, Answer(found.answer)))
            runs.append(run._replace(note=run.note or f"{setting} boundary-case reduction"))
            limit = run.cost(case)
        return min(runs, key=lambda run: (not run.is_solved, run.status == "error", run.seconds))

    def _baseline(self, method: str, case: Case) -> Run:
        if method == "quantifiers" and case.bound is not None:
            return Run("unsupported", 0.0, 0.0)
        bound = max(self.baseline_bound, case.known_volume or 0) if case.bound is None else case.bound
        limit = min(case.limit, self.baseline_limit)
        command = [
            sys.executable,
            "-m",
            "benchmarks.harness.baselines",
            method,
            case.file,
            case.question,
            bound,
        ]

        def status(found: Answer) -> str:
            if found.answer == "unsupported":
                return found.answer
            if found.answer == "bounded-unsat" and case.answer in ("unsat", "open"):
                return "bounded" if case.answer == "unsat" else "unknown"
            return judge(case, found)

        usage = measure(command, limit, self.megabytes, ROOT)
        return _run(usage, limit, lambda out: Answer(**json.loads(out)), status)


def _read_ours(output: str) -> Answer:
    (result,) = json.loads(output)["results"]
    return Answer(*(result[key] for key in Answer._fields))


def _run(usage: Usage, limit: float, read: Callable[[str], Answer], status: Callable[[Answer], str]) -> Run:
    run = Run("timeout", usage.seconds, usage.megabytes)
    if -usage.code in (signal.SIGKILL, signal.SIGXCPU):
        return run
    if any(sign in usage.err for sign in ("MemoryError", "out of memory", "bad_alloc")):
        return run._replace(status="memory")
    try:
        found = read(usage.out)
    except ValueError:
        found = None
    if found is None or (found.answer == "unknown" and "Traceback" in usage.err):
        lines = usage.err.strip().splitlines() or [f"exit status {usage.code}"]
        return run._replace(status="error", note=lines[-1 if "Traceback" in usage.err else 0])
    verdict = status(found)
    is_late = usage.seconds > limit or (verdict == "unknown" and usage.wall >= limit)
    return run._replace(
        status="timeout" if is_late and verdict != "wrong" else verdict,
        answer=found.answer,
        volume=found.volume,
        smt_seconds=found.smt_seconds,
    )
