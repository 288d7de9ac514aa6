"""CPU time of all five SLEEC analyses, beside the peer's, each as one process for each file.

    python -m benchmarks sleec [--peer CHECKOUT [--peer-python PYTHON]] [--rules N] FILE...

CHECKOUT is a copy of github.com/NickF0211/LEGOs, and PYTHON has its requirements installed. The peer runs
each analysis through the function that its own front end calls. The last case is a random file of N rules
(300; 0 for none), which the peer is not given.
"""

import argparse
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_EXAMPLE = Path(__file__).parent.parent / "examples" / "care_robot.sleec"
_TARGET = 10
_PEER = """
import sys
import SleecNorm, sleecParser

text = open(sys.argv[1], encoding="utf-8").read()
sleecParser.check_input_conflict(text)
sleecParser.check_input_red(text)
if "concern_start" in text:
    sleecParser.check_input_concerns(text)
if "purpose_start" in text:
    sleecParser.check_input_purpose(text)
SleecNorm.check_situational_conflict(text)
"""


def random_rules(count: int, seed: int = 0) -> str:
    """Groups of twenty events that mostly lead on to the next group, with some shared events and circles."""
    rng, events, measures = random.Random(seed), count * 4 // 3 + 20, count // 3 + 1

    def condition() -> str:
        m = rng.randrange(measures)
        return f"{{m{m}}} > {rng.randrange(100)}" if m % 4 == 0 else f"{rng.choice(['', 'not '])}{{m{m}}}"

    def demand(trigger: int, has_fallback: bool = False) -> str:
        near, shared = trigger + rng.randrange(-2, 26 - trigger % 20), -1 - rng.randrange(events // 40 + 1)
        (event,) = rng.choices([near, shared, rng.randrange(events)], [78, 15, 7])
        text = f"{'not ' if rng.random() < 0.15 else ''}E{event % events}"
        if has_fallback or rng.random() < 0.45:
            text += f" within {rng.choice([1, 2, 5, 10, 30])} {rng.choice(['seconds', 'minutes', 'hours'])}"
        return f"{text} otherwise {{{demand(trigger)}}}" if has_fallback else text

    lines = ["def_start", *(f"event E{e}" for e in range(events))]
    lines += [f"measure m{m}: {'boolean' if m % 4 else 'numeric'}" for m in range(measures)]
    lines += ["def_end", "rule_start"]
    for number in range(count):
        trigger = rng.randrange(events // 20) * 20 + rng.randrange(15)
        guard = f" and {condition()}" if rng.random() < 0.55 else ""
        lines.append(f"R{number} when E{trigger}{guard} then {demand(trigger, rng.random() < 0.1)}")
        while rng.random() < 0.25:
            lines.append(f"unless {condition()}" + rng.choice(["", f" then {{{demand(trigger)}}}"]))
    return "\n".join([*lines, "rule_end"])


def cpu_seconds(command: list[str], statuses: tuple[int, ...], **options) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in statuses or "Traceback" in done.stderr:
        raise SystemExit(f"{command[-1]}: exit status {done.returncode}\n{done.stderr[-2000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peer_seconds(checkout: Path, python: str, file: Path) -> float:
    # The peer reads its grammar from the working directory, and writes its proofs there.
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(checkout / "Sleec" / "sleec-gramar.tx", scratch)
        path = os.pathsep.join(str(checkout / part) for part in ("Sleec", "Analyzer"))
        return cpu_seconds(
            [python, "-c", _PEER, str(file)], (0,), cwd=scratch, env={**os.environ, "PYTHONPATH": path}
        )


def run(args: list[str]) -> list[dict]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks sleec")
    parser.add_argument("files", nargs="*", type=Path, default=[_EXAMPLE], metavar="FILE")
    parser.add_argument("--peer", type=Path, metavar="CHECKOUT")
    parser.add_argument("--peer-python", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--rules", type=int, default=300, metavar="N")
    options = parser.parse_args(args)
    ours = [sys.executable, "-m", "legos_py", "check"]
    cpu_seconds([*ours, str(_EXAMPLE)], (0, 1))  # the first run stores the parser's tables
    rows = []
    for file in options.files:
        seconds = cpu_seconds([*ours, str(file)], (0, 1))
        rows.append(
            {
                "case": file.name,
                "value": round(seconds, 2),
                "unit": "CPU s",
                "target": "a tenth of the peer's",
            }
        )
        if options.peer:
            theirs = peer_seconds(
                options.peer.resolve(), os.path.abspath(options.peer_python), file.resolve()
            )
            rows[-1]["peer"] = round(theirs, 2)
            speedup = round(theirs / seconds, 1)
            rows.append(
                {"case": f"{file.name}, speed-up", "value": speedup, "unit": "x", "target": f">= {_TARGET}"}
            )
    if options.rules:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "random.sleec")
            file.write_text(random_rules(options.rules), encoding="utf-8")
            seconds = round(cpu_seconds([*ours, str(file)], (0, 1)), 2)
        rows.append(
            {"case": f"{options.rules} random rules", "value": seconds, "unit": "CPU s", "target": "seconds"}
        )
    return rows
