"""Proofs of false claims are refused."""

import json
import random
from pathlib import Path

import pytest

import legos_py as legos
from legos_py.analysis import Analyzer, Options
from legos_py.proof import verify
from legos_py.proof.checker import Checker
from legos_py.proof.format import NodeList
from legos_py.proof.premises import premises
from legos_py.proof.writer import proof_text

STORED = Path(__file__).parent / "stored"
TEXT = (STORED / "rules.legos").read_text("utf-8")
THEORY = legos.parse(TEXT).theory
EVENTS = "event A(x: int, y: int) event B(x: int, y: int) auxiliary event X() "


@pytest.fixture
def check(tmp_path):
    def check(theory, proof):
        (tmp_path / "proof").write_text(json.dumps(proof))
        return verify(theory, tmp_path / "proof")

    return check


def stored(name):
    return json.loads((STORED / f"{name}.proof").read_bytes())


def forge(scenario, steps, bound=None, counted=()):
    """Denies a possible scenario, whose parts are joined by `&`.

    `goal` is unfolded. The quantifier or aggregate in part N is `qN`, and `inhabited` is a `min`'s guard.
    """
    parts = [f"({part})" for part in scenario.split("&")]
    others = " ".join(f"scenario part{n}: {part}" for n, part in enumerate(parts))
    spec, nodes = legos.parse(f"{EVENTS} scenario s: {' and '.join(parts)} {others}"), NodeList()
    assert spec.check("s", bound=bound).answer == "sat"
    goal, *lowered = (premises(spec.theory, each, [], ["index"], []).goal for each in spec.theory.questions)
    opening = [["let", "goal", nodes.number(goal), []], ["unfold", "goal"]]
    for n, part in enumerate(lowered):
        calls = sorted((call.node for call in part.calls), key=lambda node: node.kind == "exists")
        opening += [
            ["let", name, nodes.number(c), []] for name, c in zip([f"q{n}", "inhabited"], calls, strict=False)
        ]
    return spec.theory, stored("window") | {
        "question": "s",
        "kind": "scenario",
        "answer": "unsat" if bound is None else "bounded-unsat",
        "bound": bound,
        "goal": nodes.number(goal),
        "requirements": {},
        "clock": ["index"],
        "nodes": nodes.entries,
        "steps": opening + steps,
        "counted": counted,
    }


FREE, FIVE = [None] * 3, [[None, 5], None, None]
NOT_FIVE = "(exists a in A. a.x > 0) & (not exists a in A. a.x = 5)"
TWO_FIVES = "(exists a in A. a.x = 5 and a.y = 1) & (exists a in A. a.x = 5 and a.y = 2)"
WITNESS = ["witness", "w", "q0", FREE, None]
SIDE_CONDITIONS = {
    "pinned witness": (
        NOT_FIVE,
        [["witness", "w", "q0", FIVE, None], ["instances", "q1", ["w"]]],
        "does not force",
    ),
    "pinned shared row": (
        NOT_FIVE,
        [
            ["row", "k", "A", [[None, 5], [None, 0], [None, 0]]],
            ["shared", "q0", "k", None],
            ["instances", "q1", ["k"]],
        ],
        "does not force",
    ),
    "pinned remainder": (
        "sum(a.x for a in A) = 3",
        [["remainder", "w", "q0", [], [[None, 0], None, None], None]],
        "does not force",
    ),
    "no key": (
        TWO_FIVES,
        [["row", "k", "A", FIVE], ["shared", "q0", "k", None], ["shared", "q1", "k", None]],
        "not a key",
    ),
    "false key": (
        TWO_FIVES,
        [["row", "k", "A", FIVE], ["shared", "q0", "k", "goal"], ["shared", "q1", "k", "goal"]],
        "not a key",
    ),
    "another excess": (
        "count(a in A) = 2 & count(a in A if a.x = 5) = 1 & not exists a in A. a.x = 7",
        [["excess", "q0", "q1", "q2"]],
        "says something else",
    ),
    "minimum without parts": ("min(a.x for a in A) = 3", [["minimum", "q0", None, None, None]], "missing"),
    "minimum with other parts": (
        "min(a.x for a in A) = 3",
        [["minimum", "q0", *["inhabited"] * 3]],
        "says something else",
    ),
}


@pytest.mark.parametrize("case", SIDE_CONDITIONS)
def test_each_side_condition_stops_a_false_claim(case, check, monkeypatch):
    scenario, steps, reason = SIDE_CONDITIONS[case]
    theory, proof = forge(scenario, steps)
    assert reason in check(theory, proof).reason
    monkeypatch.setattr(Checker, "_demand", lambda *args: None)
    assert check(theory, proof)


ONLY_A = "(exists a in A. a.x = 5) & (not exists b in B. b.x = 5)"
ORDERED = (
    "(exists a in A. a.x > 0) & (exists a in A. a.x > 0 and @a = 1) & (exists a in A. a.x > 0 and @a = 2)"
)
OTHERS = [["witness", "u", "q1", FREE, None], ["witness", "v", "q2", FREE, None]]
EARLIEST = ["witness", "w", "q0", FREE, "earliest"]


@pytest.mark.parametrize(
    ("scenario", "steps", "reason"),
    [
        (ONLY_A, [WITNESS, ["instances", "q1", ["w"]]], "another relation"),
        (ONLY_A, [["row", "k", "B", FIVE], ["shared", "q0", "k", None]], "another relation"),
        (ONLY_A, [["witness", "w", "q0", [["w.0", 1], None, None], None]], "not defined"),
        (ONLY_A, [["unfold", "q0"]], "kind 'formula'"),
        (ONLY_A, [["limit_volume", 0, []]], "no rule"),
        (ONLY_A, [["let", "origin", 0, []]], "not new"),
        (ONLY_A, [["witness", "w", "q0", [[None, True], None, None], None]], "malformed"),
        (TWO_FIVES, [WITNESS, ["witness", "w", "q1", FREE, None]], "not new"),
        (TWO_FIVES, [WITNESS, ["shared", "q1", "w", None]], "not defined"),
        (ORDERED, [*OTHERS, WITNESS, ["extreme", "w", ["u"]]], "not chosen"),
        (ORDERED, [*OTHERS, EARLIEST, ["witness", "w", "q0", FREE, "latest"]], "not new"),
        (
            ORDERED,
            [
                *OTHERS,
                EARLIEST,
                ["witness", "z", "q0", FREE, "latest"],
                *[["extreme", r, ["u", "v"]] for r in "wz"],
            ],
            "no contradiction",
        ),
        (
            "not exists n: nat. n < 0",
            [["row", "n", ["Int", 0, None], [[None, -1]]], ["instances", "q0", ["n"]]],
            "no contradiction",
        ),
        (
            "(exists a in A. true) & count(a in A) = 1",
            [
                WITNESS,
                ["remainder", "r", "q1", ["w", "w"], FREE, None],
                ["remainder", "s", "q1", ["w"], FREE, None],
            ],
            "no contradiction",
        ),
        (
            "(exists a in A. a.x = 5) & sum(a.x for a in A) = 1",
            [WITNESS, ["remainder", "r", "q1", ["w"], FREE, None]],
            "no contradiction",
        ),
    ],
)
def test_a_wrong_step_is_refused(scenario, steps, reason, check):
    assert reason in check(*forge(scenario, steps)).reason


def test_the_volume_counts_each_row_once_and_no_auxiliary_one(check):
    twice = forge("exists a in A. true", [WITNESS, ["witness", "v", "q0", FREE, None]], 1, ["w", "w", "v"])
    assert "no contradiction" in check(*twice).reason
    auxiliary = forge("exists x in X. true", [["witness", "w", "q0", [None], None]], 0, ["w"])
    assert "does not count" in check(*auxiliary).reason


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("bounded", {"bound": 4}, "no contradiction"),
        ("bounded", {"bound": None, "answer": "unsat"}, "no contradiction"),
        ("bounded", {"answer": "unsat"}, "does not fit the bound"),
        ("bounded", {"bound": -1}, "malformed"),
        ("window", {"requirements": {}}, "no contradiction"),
        ("window", {"steps": []}, "no contradiction"),
        ("window", {"question": "key"}, "not the formula"),
        ("window", {"kind": "scenario"}, "no scenario named 'window'"),
        ("window", {"clock": ["index"]}, "encoding of time"),
        ("window", {"version": 2}, "version 2"),
        ("window", {"format": "other"}, "not a proof"),
        ("window", {"nodes": None}, "malformed"),
    ],
)
def test_a_changed_claim_is_refused(name, change, reason, check):
    assert reason in check(THEORY, stored(name) | change).reason


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        ("window", "once[1, 30]", "once[1, 40]", "requirement opened is not the formula"),
        ("window", "once[0, 31]", "once[0, 29]", "property window is not the formula"),
        ("window", "requirement opened", "property opened", "no requirement named 'opened'"),
        ("strings", 'Note("heavy", 0.5', 'Note("light", 0.5', "not the formula"),
        ("large_sum", "int[-5, 5]", "int[-6, 5]", "no contradiction"),
        ("bounded", "event Step", "auxiliary event Step", "does not count"),
    ],
)
def test_a_changed_specification_is_refused(name, old, new, reason, check):
    assert reason in check(legos.parse(TEXT.replace(old, new)).theory, stored(name)).reason


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("key", "o.time < p.time", "o.time + 1 < p.time"),
        ("bounded", "Step(3)", "Step(2)"),
        ("extremes", ") > max", ") + 1 > max"),
        ("small_sum", "p.amount = 4", "p.amount = 2"),
    ],
)
def test_no_mutant_shows_a_false_claim(name, old, new, check):
    """The steps of a search that found a trace, changed at random. None may verify or crash."""
    theory, bound = legos.parse(TEXT.replace(old, new)).theory, stored(name)["bound"]
    findings, question = [], theory.question(name)
    assert Analyzer(theory, Options(timeout=None)).check(question, findings.append).answer == "sat"
    answer, core = stored(name)["answer"], tuple(stored(name)["requirements"])
    text = proof_text(question, findings[0]._replace(answer=answer, core=core), bound)
    assert "no contradiction" in check(theory, json.loads(text)).reason
    chance = random.Random(0)
    for _ in range(50):
        proof = json.loads(text)
        spots = list(places(proof[chance.choice(["steps", "steps", "steps", "nodes"])]))
        holder, key = chance.choice(spots)
        alike = [other[at] for other, at in spots if type(other[at]) is type(holder[key])]
        odd = [None, -1, True, "latest", "earliest", [], [None, 0], 0.5, {}]
        holder[key] = json.loads(json.dumps(chance.choice(alike if chance.random() < 0.7 else odd)))
        assert not check(theory, proof)
