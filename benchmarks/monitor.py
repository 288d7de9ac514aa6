"""Events a second and peak memory of `legos monitor`, as a whole process, on generated logs.

    python -m benchmarks monitor [--events 100000 1000000] [--formats monpoly csv jsonl] [--monpoly PATH]

Times are CPU seconds. The logs have 1,000 subjects, one event in a time point and 50 time points a stamp.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

SUBJECTS, POINTS_PER_STAMP = 1_000, 50
KINDS = ("email", "address", "phone")
RECORD, CHOICE = ("data", "record", "subject"), ("subject", "data")
FIELDS = dict.fromkeys(("ask", "delete", "use"), RECORD) | dict.fromkeys(
    ("consent", "revoke", "grounds"), CHOICE
)
POLICIES = {
    "deletion": (
        "FORALL d, r, s. ask(d, r, s) IMPLIES EVENTUALLY[0,30] delete(d, r, s)",
        ["-negate"],
    ),
    "consent": (
        "use(d, r, s) AND (NOT ONCE grounds(s, d)) AND NOT ((NOT revoke(s, d)) SINCE consent(s, d))",
        [],
    ),
    "quota": ("(n <- CNT r; s ONCE[0,500] use(d, r, s)) AND n > 32", []),
}


def events(policy: str, count: int) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Every event matters to the policy, and some break it."""
    random, asked = Random(0), list[tuple[str, ...]]()
    for index in range(count):
        data, subject = random.choice(KINDS), f"s{random.randrange(SUBJECTS)}"
        row: tuple[str, ...] = (data, f"r{random.randrange(10 * SUBJECTS)}", subject)
        if policy != "deletion":
            name = random.choices(("use", "consent", "revoke", "grounds"), (60, 30, 9, 1))[0]
            row = row if name == "use" else (subject, data)
        elif len(asked) > 200 and random.random() < 0.55:
            name, row = "delete", asked.pop(random.randrange(len(asked)))
        else:
            name = "ask"
            asked.append(row)
        yield index // POINTS_PER_STAMP, name, row


def lines(policy: str, count: int, form: str) -> Iterator[str]:
    if form == "csv":
        yield f"time,event,{','.join(RECORD)}\n"
    for time, name, row in events(policy, count):
        named = dict(zip(FIELDS[name], row, strict=True))
        if form == "monpoly":
            yield f"@{time} {name}({','.join(map(json.dumps, row))})\n"
        elif form == "csv":
            yield f"{time},{name},{','.join(named.get(field, '') for field in RECORD)}\n"
        else:
            yield json.dumps({"time": time, "event": name, **named}) + "\n"


def measure(command: list[str], output: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    with open(output, "wb") as file:
        process = subprocess.Popen(command, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(args: list[str]) -> list[dict]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks monitor")
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", default=["monpoly"], choices=["monpoly", "csv", "jsonl"])
    parser.add_argument("--monpoly", help="the MonPoly program, to time beside ours and compare with")
    options = parser.parse_args(args)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        signature, formula, log, ours, theirs = (Path(name, f) for f in ("p.sig", "p.mfotl", "log", "a", "b"))
        signature.write_text(
            "\n".join(f"{e}({', '.join(f'{f}:string' for f in fs)})" for e, fs in FIELDS.items())
        )
        for policy, (text, flags) in POLICIES.items():
            formula.write_text(text)
            command = [
                sys.executable,
                "-m",
                "legos_py",
                "monitor",
                str(formula),
                str(log),
                "--format",
                "monpoly",
            ]
            command += ["--same-stamp", "ordered", *[f"-{flag}" for flag in flags]]
            log.write_text("@0")
            measure(command, ours)  # the first call stores the parser's tables
            for form in options.formats:
                for count in options.events:
                    with open(log, "w", encoding="utf-8") as file:
                        file.writelines(lines(policy, count, form))
                    seconds, memory = measure(command, ours)
                    case = f"{policy}, {count:,} events, {form}"
                    target = "at least 100,000" if form == "monpoly" and policy != "quota" else ""
                    row = {
                        "case": case,
                        "value": round(count / seconds),
                        "unit": "events/s",
                        "target": target,
                    }
                    if options.monpoly and form == "monpoly":
                        files = ["-sig", str(signature), "-formula", str(formula), "-log", str(log)]
                        row["peer"] = round(count / measure([options.monpoly, *files, *flags], theirs)[0])
                        row["wrong"] = ours.read_bytes() != theirs.read_bytes()
                    flat = "flat" if policy == "deletion" else ""
                    rows += [
                        row,
                        {"case": f"{case}, memory", "value": round(memory), "unit": "MB", "target": flat},
                    ]
    return rows
