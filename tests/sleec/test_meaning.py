import pytest
from sleec_texts import parse


@pytest.mark.parametrize(
    ("rule", "pattern", "is_possible"),
    [
        ("B", "when A then not B", False),
        ("B within 1 minute", "when A then not B within 60 seconds", False),
        ("B within 1 minute", "when A then not B within 59 seconds", True),
        ("B within 1.5 Hours", "when A then not B within 90 minutes", False),
        ("B within L days", "when A then not B within 9 days", True),
        ("not B within [2 seconds, 4 seconds]", "when A then B within [4 seconds, 4 seconds]", False),
        ("not B within [2 seconds, 4 seconds]", "when A then B within 1 second", True),
        ("B within -5 seconds", "exists A", False),
        ("B eventually", "when A then not B within 9 weeks", True),
        ("not B eventually", "when A then B within [9 days, 10 days]", False),
        ("B within {n} * 2 seconds", "when A and {n} = 3 then not B within 6 seconds", False),
        ("B within {n} * 2 seconds", "when A and {n} = 3 then not B within 5 seconds", True),
        ("B within {n} seconds", "when A and {n} = 0 then not B", False),
        ("B unless {p} then C unless {q} then D", "when A and {p} and {q} then not C", True),
        ("B unless {p} then C unless {q} then D", "when A and not {p} and {q} then not D", False),
        ("B unless {p}", "when A and {p} then B", True),
        ("B unless {p} then {C unless {q} then D}", "when A and not {p} and {q} then not B", False),
        ("{B unless {p}} unless {q} then C", "when A and {p} and {q} then not C", False),
        ("B else C", "when A then not B", True),
        ("B else C", "when A then not B while not C", False),
        ("B within 5 seconds otherwise C", "when A then not B eventually while not C within 4 seconds", True),
        (
            "B within 5 seconds otherwise C",
            "when A then not B eventually while not C within 5 seconds",
            False,
        ),
        (
            "B within 5 seconds otherwise {C unless {p}}",
            "when A and not {p} then not B eventually while not C eventually",
            True,
        ),
        (
            "B within 5 seconds otherwise C unless {p}",
            "when A and not {p} then not B eventually while not C eventually",
            False,
        ),
        ("not B within 5 seconds otherwise C", "when A then B while not C eventually", False),
        ("B unless {s} > low", "when A and {s} <> high then not B", True),
        ("B unless {s} > mid", "when A and high > {s} then not B", False),
        ("B unless {s} = {t}", "when A and {s} = high then not B", False),
        ("B unless {s} = {t}", "when A and {s} = mid and {t} = large then not B", True),
        ("B unless {n} < {m}", "when A and {n} = 0 and {m} = 0 then not B", False),
        ("B unless {n} < {m}", "when A and {n} = 0 then not B", True),
        ("B", "exists A and {n} = 1 and {n} = 2", False),
        ("B unless {p} = {q}", "when A and {p} and not {q} then not B", False),
        ("not B", "exists A and {p} meanwhile (exists B and not {p})", True),
        ("A within [1 second, 2 seconds]", "exists A", False),
    ],
)
def test_responses(rule, pattern, is_possible):
    rules = parse(f"R when A then {rule}", concern=f"c {pattern}", purpose=f"g {pattern}")
    concern, purpose = rules.check_all(["c", "g"])
    assert (concern.finding, purpose.finding) == (is_possible, not is_possible)


@pytest.mark.parametrize(
    ("relation", "impossible", "possible"),
    [
        ("witness A B", "when A then not B", "when B then not A"),
        ("equal A B", "when B then not A", "when A then B"),
        ("mutualExclusive A B", "when B then A", "when B then A within 1 second"),
        ("conflict A B", "when B then A", "exists A"),
        ("happenBefore A B; forbid A true", "exists B", "exists C"),
        ("measure invariant {n} > 3", "exists A and {n} = 3", "exists A"),
        ("measure imply {p} {q}", "exists A and {p} and not {q}", "exists A and {q} and not {p}"),
        ("measure iff {p} {q}", "exists A and {q} and not {p}", "exists A and {q}"),
        ("measure opposite {p} {q}", "exists A and not {p} and not {q}", "exists A and {q}"),
        ("measure mutualExclusive {p} {q}", "exists A and {p} and {q}", "exists A and not ({p} or {q})"),
        ("causation B {p}", "when A and {p} then not B", "exists B and not {p}"),
        ("includes A {p}", "exists A and not {p}", "exists B and not {p}"),
        ("forbid A {p}", "exists A and {p}", "exists A"),
        (
            "forbid B {p}; when A then {p} until C",
            "when A then B within 5 seconds while not C within 5 seconds",
            "when A then B",
        ),
        ("forbid B {p}; when A and {q} then {p}", "when A and {q} then B eventually", "when A then B"),
        (
            "forbid B {p}; when A then {p} for 5 seconds",
            "when A then B within 4 seconds",
            "when A then B within 5 seconds",
        ),
    ],
)
def test_relations(relation, impossible, possible):
    rules = parse(concern=f"no {impossible}; yes {possible}", relation=relation)
    assert [result.answer for result in rules.check_all(["concern"])] == ["unsat", "sat"]


def test_a_rule_that_can_never_fire_names_only_the_rules_to_blame():
    rules = parse("R1 when A then B; R2 when C then D; R3 when B then not A; R4 when A then C")
    result = rules.check("conflict.R1")
    assert (result.finding, result.index, result.core, result.core_minimal) == (True, 1, ("R1", "R3"), True)
    assert "rules.sleec:10: R3 when B then not A" in str(result)


def test_only_one_of_two_equal_rules_may_go():
    first, second, weaker = parse("R1 when A then B; R2 when A then B; R3 when C then D").check_all(
        ["redundancy"]
    )
    assert (first.core, second.core, weaker.finding) == (("R2",), ("R1",), False)
    assert "only one of R1 and R2 may go" in str(first)


def test_a_weaker_rule_may_simply_go():
    result = parse("R1 when A then B; R2 when A then B within 1 day").check("redundancy.R2")
    assert result.finding and "only one" not in str(result)


def test_repeated_names_are_told_apart():
    rules = parse("R when A then B; R when A then not B; R when C then D")
    results = list(rules.check_all(["conflict"]))
    assert [(r.name, r.index, r.finding) for r in results] == [
        ("R", 1, True),
        ("R", 2, True),
        ("R", 3, False),
    ]
    assert results[0].core == ("R", "R#2")


def test_a_concern_shows_the_measures_that_matter():
    result = parse("R when A then B unless {s} > mid", concern="c when A and not {p} then not B").check("c")
    assert result.to_json()["trace"][0]["events"] == [
        {"name": "A", "args": {}},
        {"name": "measures", "args": {"p": False, "s": "high"}},
    ]


def test_a_bound_proves_no_finding():
    rules = parse("R1 when A then B; R2 when B then C", concern="c exists A")
    fires, concern = rules.check_all(["conflict.R1", "c"], bound=2)
    assert (fires.answer, fires.finding) == ("bounded-unsat", None)
    assert (concern.finding, concern.verdict) == (False, "not raised up to volume 2")
    least = rules.check("c", minimal=True)
    assert (least.volume, least.minimal) == (3, True)


def test_a_timeout_is_undecided():
    results = list(parse("R1 when A then B; R2 when C then not B").check_all(timeout=1e-9))
    assert {(result.answer, result.finding) for result in results} == {("unknown", None)}
