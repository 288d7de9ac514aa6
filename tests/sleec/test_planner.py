"""What is cleared without the solver, against the solver."""

import itertools
import os
import random

import pytest
from sleec_texts import parse

from legos_py.analysis import Options
from legos_py.logic.folding import negation
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import disjunction
from legos_py.sleec.conditions import Conditions
from legos_py.sleec.essence import NOTHING
from legos_py.sleec.futures import Allowance, Futures
from legos_py.sleec.reach import Reach
from legos_py.sleec.situations import Situations
from legos_py.smt import open_backend

CONDITIONS = ["{p}", "(not {p})", "{q}", "({p} and {q})", "({n} > 2)", "({n} < 3)", "({n} < 1)"]
WINDOWS = ["", "", "", "eventually", *(f"within {n} seconds" for n in (1, 2, 4))]
WINDOWS += [f"within [{a} seconds, {b} seconds]" for a, b in ((1, 2), (2, 2), (3, 5))]
RELATIONS = [f"{word} A B" for word in ("witness", "equal", "mutualExclusive", "happenBefore")]
RELATIONS += [f"{word} A {{p}}" for word in ("includes", "forbid", "causation")]
RELATIONS += [
    "measure imply {p} {q}",
    *(f"when A then {{p}} {end}" for end in ("", "until B", "for 3 seconds")),
]


def random_response(rng, depth=0):
    window = rng.choice([*WINDOWS * 3, "within {n} seconds"])
    text = f"{rng.choice(['', '', 'not'])} {rng.choice('ABC')} {window}"
    if rng.random() < 0.3 - 0.15 * depth:
        text += f" {rng.choice(['otherwise', 'else'])} {{{random_response(rng, depth + 1)}}}"
    if depth < 2 and rng.random() < 0.2:
        text += f" unless {rng.choice(CONDITIONS)}" + rng.choice(["", f" then {{{random_response(rng, 2)}}}"])
    return text


@pytest.mark.parametrize("seed", range(int(os.environ.get("LEGOS_SLEEC_SEEDS", "6"))))
def test_no_cleared_history_is_a_situation(seed):
    rng = random.Random(seed)
    guards = [*CONDITIONS, *["true"] * 9]
    lines = [
        f"R{n} when {rng.choice('ABC')} and {rng.choice(guards)} then {random_response(rng)}"
        for n in range(rng.choice([2, 3, 4]))
    ]
    rules = parse("; ".join(lines), **{"relation": rng.choice(RELATIONS)} if rng.random() < 0.4 else {})
    search = Situations(rules.document, Reach(rules.document), Options())
    others = [c for c in search._clashes._clauses if c.response != NOTHING and not c.is_invariant]
    with open_backend() as backend:

        def openings(*causes):
            return list(search._openings(causes, itertools.product(*map(search._ages, causes[1:])), backend))

        for rule in (c for item in search._fresh.rules for c in item.clauses if c.response != NOTHING):
            for causes in [(rule,), *((rule, other) for other in others)]:
                cleared = negation(disjunction(map(search._formula, openings(rule) + openings(*causes))))
                search._futures.allowance = Allowance(6, 200_000)
                try:
                    assert search._futures.situation(causes, cleared, backend) is None, str(rules)
                except Undecided:
                    continue


@pytest.mark.parametrize(
    ("rules", "answer"),
    [
        # Later measures are ours to choose, and they can end a circle.
        ("R when A then B within [1 seconds, 9 seconds]; S when B and {p} then A", "bounded-unsat"),
        ("R when A then B within 2 minutes; S when C then not B within 1 minute", "bounded-unsat"),
        # S asks for what can never happen, with or without R.
        (
            "R when A then X within 1 hour; S when C then B within 1 day; T when B then D; "
            "U when D then not B; V when D then not X",
            "bounded-unsat",
        ),
        # Whichever way S is met, it clashes without R.
        (
            "R when A then X within 1 hour; S when C then B else D; T when B then not C; "
            "U when D then not C; V when D then not X",
            "bounded-unsat",
        ),
    ],
)
def test_a_plan_spares_the_solver(rules, answer, monkeypatch):
    monkeypatch.delattr(Futures, "situation")
    assert parse(rules).check("situational.R", causes=2).answer == answer


@pytest.mark.parametrize(
    ("condition", "invariant", "expected"),
    [
        ("{n} > 4 and {n} < 6", "true", True),
        ("{n} > 4 and {n} < 5", "true", False),
        ("{s} > low and {s} < high and not {p}", "{p} or {s} = high", False),
        ("{p}", "({n} < 0 or not {p}) and {n} >= {m}", True),
        ("{n} * 2 = 14", "true", None),
        ("{n} > 4 and {n} + {m} = 100 and {m} < 1", "true", None),
    ],
)
def test_a_condition_is_decided_rightly_or_not_at_all(condition, invariant, expected):
    document = parse(
        f"R when A and ({condition}) then B", relation=f"measure invariant ({invariant})"
    ).document
    rule, relation = document.clauses
    conditions = Conditions([relation.response.condition])
    assert conditions.is_possible(conditions.number(rule.trigger.condition)) is expected
