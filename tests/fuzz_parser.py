"""Feeds damaged specifications to the reader: `python tests/fuzz_parser.py [COUNT] [SEED]`.

Each must be refused with a located error, or else print as text that reads back, and get an answer.
"""

import random
import re
import sys
import traceback
from collections import Counter
from pathlib import Path

from random_specs import Generator

import legos_py as legos
from legos_py.logic.source import Span

ROOT = Path(__file__).parent.parent
TOKEN = re.compile(r'"[^"\n]*"|[0-9]+\.[0-9]\w*|\w+|<->|->|[<>!]=|\s+|.', re.S)
WORDS = re.findall(r'"([^"\s\\]+)"', (ROOT / "grammar/legos.lark").read_text("utf-8"))
ODD = [
    "_",
    "0",
    "-1",
    "0.5",
    "1e9",
    "30d",
    "0.1s",
    "9" * 400,
    "nat",
    "real",
    "bool",
    "string",
    "strict",
    "é",
    "²",
]
ODD += [
    '"',
    '"a"',
    '"\\',
    '"\\ud800"',
    '"\\u0000"',
    "\0",
    "\r",
    "\ufeff",
    "\u2028",
    "#",
    "<=",
    "!=",
    "ALWAYS",
]
FAMILIES = [
    family.split()
    for family in (
        "and or -> <-> since until",
        "= != < <= > >= + - * / mod",
        "not prev next once eventually historically always initially",
        "forall exists",
        "sum min max",
        "int nat real bool string",
        "requirement property scenario",
    )
]
DECLARATIONS = """
sort Level = int[0, N] sort Mode = {on, off} sort Other = {off, idle} const N = 2 * 3 const T = 1.5h
auxiliary event Set(mode: Mode, level: Level) event Pay(amount: real, note: string, ok: bool)
define high(x: Level) = x > N / 2 define busy = once[0, T] Set(on, _)
requirement r "prose": always forall m, l. Set(m, l) -> (high(l) or not busy)
requirement t: sum(p.amount * 2 for p in Pay if p.note != "x") <= 10.5 + max(s.level mod 2 for s in Set)
property p: forall s in Set. at s. (Pay((if s.mode = off then 1 else 0.5), _, true) until(0, 5] now > @s)
"""
SEEDS = [DECLARATIONS, *(path.read_text("utf-8") for path in sorted(ROOT.glob("examples/*.legos")))]
SEEDS = [re.sub("#.*", "", text) for text in SEEDS if "include" not in text]


def kin(token, tokens):
    for family in FAMILIES:
        if token in family:
            return family
    if token[0].isalnum():
        return [t for t in tokens if t[0].isalnum() and t not in WORDS] + ODD[:8]
    return [token + " "]


def damaged(chance):
    pick = chance.random()
    text = (
        DECLARATIONS
        if pick < 0.4
        else chance.choice(SEEDS)
        if pick < 0.6
        else Generator(chance).specification()
    )
    tokens = [token for token in TOKEN.findall(text) if token == "\n" or token.strip()]
    for _ in range(chance.choice([1, 1, 1, 2, 3, 10])):
        at, other = chance.randrange(len(tokens)), chance.randrange(len(tokens))
        if chance.random() < 0.6:
            # Damage that still parses reaches the later passes.
            tokens[at] = chance.choice(kin(tokens[at], tokens))
            continue
        tokens[at : at + chance.choice([0, 1, 1, 1, 4])] = chance.choice(
            [
                [],
                [chance.choice(WORDS)],
                [chance.choice(ODD)],
                [chr(chance.randrange(0x3000))],
                tokens[other : other + chance.randrange(12)],
                [tokens[at]] * chance.choice([2, 300]),
            ]
        )
        tokens = tokens or ["#"]
    return " ".join(tokens)


def attempt(text):
    """`refused` or `answered`; anything else is raised."""
    try:
        spec = legos.parse(text)
    except legos.InputError as error:
        assert str(error) and all(isinstance(d.where, Span | str) for d in error.diagnostics)
        return "refused"
    assert legos.parse(str(spec)).questions == spec.questions
    try:
        results = list(spec.check_all(spec.questions[:1], timeout=0.3, vacuity=False))
    except legos.InputError as error:
        assert str(error)
        return "refused"
    assert all(str(result) and result.to_json() for result in results) and spec.report(results)
    return "answered"


def main(count=20_000, seed=0):
    chance, outcomes = random.Random(seed), Counter()
    for _ in range(count):
        text = damaged(chance)
        try:
            outcomes[attempt(text)] += 1
        except Exception:
            outcomes["crashed"] += 1
            sys.stdout.write(f"{text!r}\n{traceback.format_exc(limit=-3)}\n")
    sys.stdout.write(f"{dict(outcomes)}\n")
    return int("crashed" in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
