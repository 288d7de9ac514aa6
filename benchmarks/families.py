"""Generated problems that grow in one respect each. `python -m benchmarks families FOLDER` writes them."""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness.cases import SUITE, TABLE, read_folder

LENGTHS = (25, 50, 100, 200)
REQUIREMENTS = (10, 100, 1000)
SCALES = (1, 60, 86_400)
DEPTHS = (2, 4, 8, 16)
_RELEVANT = 10
_UNIT = "const UNIT = 1\n"


class Member(NamedTuple):
    family: str
    size: int
    text: str
    volumes: dict[str, int | None]  # for each question, the least volume; None if there is no trace


def counter(length: int) -> Member:
    """One requirement that has to be applied `length` times."""
    text = f"""event Step(n: nat)
requirement follows: always forall n. Step(n) and n > 0 -> once[1, 10] Step(n - 1)
property stays_low: always not Step({length - 1})
"""
    return Member("counter", length, text, {"stays_low": length})


def relay(length: int) -> Member:
    """`length` kinds of event, each of which needs the one before."""
    lines = ["sort Parcel", *(f"event Hub{n}(parcel: Parcel)" for n in range(length))]
    lines += [
        f"requirement leg{n}: always forall p. Hub{n}(p) -> once[1, 10] Hub{n - 1}(p)"
        for n in range(1, length)
    ]
    lines.append(f"scenario arrives: eventually Hub{length - 1}(_)\n")
    return Member("relay", length, "\n".join(lines), {"arrives": length})


def rulebook(count: int) -> Member:
    """Ten deadlines in a row, scattered among `count` requirements that share their events."""
    others = [
        "always forall c. Task{n}(c, _) -> eventually[0, {d}] Done{n}(c)",
        "always forall c. Done{n}(c) -> once[1, {d}] Stage{s}(c)",
        "always forall c, x. Task{n}(c, x) and x > {d} -> ((not Done{n}(c)) since Stage{s}(c))",
        "always forall c. Stage{s}(c) and (once Task{n}(c, _)) -> not eventually[0, {d}] Done{n}(c)",
    ]
    lines = ["sort Case", *(f"event Stage{s}(case: Case)" for s in range(_RELEVANT + 1))]
    for n in range(count):
        stage, offset = divmod(n, count // _RELEVANT)
        if offset == 0:
            formula = f"always forall c. Stage{stage}(c) -> eventually[1, 3] Stage{stage + 1}(c)"
        else:
            lines.append(f"event Task{n}(case: Case, size: nat) event Done{n}(case: Case)")
            formula = others[n % len(others)].format(n=n, d=2 + n % 29, s=n % _RELEVANT)
        lines.append(f"requirement rule{n}: {formula}")
    for name, limit in (("in_time", 3 * _RELEVANT), ("early", 3 * _RELEVANT - 1)):
        lines.append(
            f"property {name}: always forall c. Stage0(c) -> eventually[0, {limit}] Stage{_RELEVANT}(c)"
        )
    return Member("rulebook", count, "\n".join(lines) + "\n", {"in_time": None, "early": _RELEVANT + 1})


def dialogue(depth: int) -> Member:
    """One requirement with `depth` pairs of `forall` and `exists`, each under a temporal operator."""
    lines, nested = [], "true"
    for n in range(depth, 0, -1):
        lines.append(f"event Ask{n}(topic: int, question: int) event Reply{n}(question: int, answer: int)")
        topic = f"a{n - 1}" if n > 1 else "0"
        nested = (
            f"(forall q{n}. Ask{n}({topic}, q{n}) -> "
            f"eventually[1, 5] (exists a{n}. Reply{n}(q{n}, a{n}) and a{n} > q{n} and {nested}))"
        )
        if n > 1:
            lines.append(f"requirement probe{n}: always forall a. Reply{n - 1}(_, a) -> Ask{n}(a, _)")
    lines.append(f"requirement answered: always {nested}")
    for name, limit in (("in_time", 5 * depth), ("early", 5 * depth - 1)):
        lines.append(f"property {name}: always (Ask1(0, _) -> eventually[0, {limit}] Reply{depth}(_, _))")
    return Member("dialogue", depth, "\n".join(lines) + "\n", {"in_time": None, "early": 2 * depth})


def scaled(name: str, factor: int) -> Member:
    """A case of the suite with every time constant multiplied."""
    cases = [case for case in read_folder(SUITE) if case.file.stem == name]
    before, unit, after = cases[0].file.read_text(encoding="utf-8").partition(_UNIT)
    assert unit, f"{name} does not write its durations with UNIT"
    text = f"{before}const UNIT = {factor}\n{after}"
    return Member(f"scaled_{name}", factor, text, {case.question: case.least_volume for case in cases})


def members() -> Iterator[Member]:
    yield from map(counter, LENGTHS)
    yield from map(relay, LENGTHS)
    yield from map(rulebook, REQUIREMENTS)
    yield from map(dialogue, DEPTHS)
    yield from (scaled(name, factor) for name in ("healthcare", "aviation") for factor in SCALES)


def write(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for family, size, text, volumes in members():
        file = f"{family}_{size}.legos"
        (folder / file).write_text(text, encoding="utf-8")
        for question, volume in volumes.items():
            rows.append(
                [file, question, "any", "unsat" if volume is None else "sat", volume or "-", family, size]
            )
    with open(folder / TABLE, "w", encoding="utf-8", newline="") as table:
        header = ["file", "question", "mode", "answer", "least_volume", "family", "size"]
        csv.writer(table, delimiter="\t", lineterminator="\n").writerows([header, *rows])
    return len(rows)


def run(args: list[str]) -> list[dict[str, Any]]:
    parser = argparse.ArgumentParser("python -m benchmarks families", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder, or one that this command wrote")
    folder = parser.parse_args(args).folder
    if any(folder.glob("*")) and not (folder / f"counter_{LENGTHS[0]}.legos").exists():
        parser.error(f"{folder} holds other files")
    return [{"case": f"written to {folder}", "value": write(folder), "unit": "questions"}]
