import pytest
from sleec_texts import parse

import legos_py as legos


@pytest.mark.parametrize(
    ("rules", "relation", "core"),
    [
        ("R when A then B; S when C then not B", "", "R S"),
        ("R when A then B; Twin when A then B; S when C then not B", "", "R S"),
        ("R when A then not B; S when B then not A; T when C then B", "", "R T"),
        (
            "R when A then B within 5 seconds; S when B then C; T when D then not C within 5 seconds",
            "",
            "R S T",
        ),
        ("R when A then not B; S when C then B within 1 day", "", "R S"),
        ("R when A then B; S when B then not C", "", "R S"),
        ("R when A then B within {n} seconds", "", "R"),
        (
            "R when A then B within 5 seconds otherwise C; S when D then not B within 9 seconds; "
            "T when X then not C within 9 seconds",
            "",
            "R S T",
        ),
        (
            "R when A then B within 9 seconds; S when C then not B within 4 seconds; "
            "T when D then not B within [4 seconds, 8 seconds]",
            "",
            None,
        ),
        (
            "R when A then B within 9 seconds; S when C then not B within 4 seconds; "
            "T when D then not B within [5 seconds, 9 seconds]",
            "",
            "R S T",
        ),
        ("R when A then B eventually; S when C then not B eventually", "", "R S"),
        ("R when A then not B within 2 seconds; S when C then B within [7 seconds, 9 seconds]", "", "R S"),
        (
            "R when A then not B within [5 sec, 6 sec]; S when C then B within [8 sec, 9 sec]",
            "",
            "R S",
        ),
        (
            "R when A then not B; S when C then D within 1 hour otherwise "
            "{X within 1 minute unless {p} then B within 1 day}",
            "",
            "R S",
        ),
        ("R when A then not B; S when C then not D within 1 hour otherwise B", "", "R S"),
        ("R when A then not B; S when C then D within 1 second else B within 1 hour", "", "R S"),
        ("R when A then not B; S when C then B within {n} seconds", "", "R S"),
        ("R when A then B; S when C then B; T when B then D; U when X then not D", "", "R T U"),
        ("R when A then not B", "when C then {p} until B", "R relation-1"),
        (
            "R when A then not B within [1 sec, 5 sec]; S when C then B within 9 sec",
            "forbid B {p}",
            "R S relation-1",
        ),
        (
            "R when A then not B within [1 sec, 3 sec]; S when C then not D within 9 sec otherwise B",
            "",
            "R S",
        ),
        ("R when A then B", "forbid B {p}", "R relation-1"),
        ("R when A then B", "happenBefore C B", "R relation-1"),
        (
            "R when A then B within 3 seconds",
            "includes B {p}; when C then not {p} for 1 minute",
            "R relation-1 relation-2",
        ),
        (
            "R when A then B within [3 seconds, 3 seconds]; S when C then D within [5 seconds, 5 seconds]",
            "includes B {p}; forbid D {p}",
            "R S relation-1 relation-2",
        ),
    ],
)
def test_a_situation_is_found(rules, relation, core):
    result = parse(rules, relation=relation).check("situational.R")
    assert result.finding is (core is not None)
    assert result.core == (core and tuple(core.split()))
    assert core is None or "A" in [event.name for event in result.trace[-1].events]


@pytest.mark.parametrize(
    "rules",
    [
        "R when A then B eventually; S when C then not B within 2 days",
        "R when A and {p} then B; S when C and not {p} then not B",
        "R when A and {n} > 5 then B; S when C and {n} < 3 then not B",
        "R when A then B unless {p} then not B",
        "R when A then B within 1 minute otherwise C; S when D then not B within 1 hour",
        "R when A then X; S when A then B; T when A then not B",
        "R when A then not B",
    ],
)
def test_none_exists(rules):
    result = parse(rules).check("situational.R")
    assert (result.answer, result.finding, result.bound) == ("unsat", False, None)


def test_two_bans_can_share_what_is_left_of_a_window():
    rules = parse(
        "R when A then not B within [3 sec, 3 sec]; S when C then B within 20 sec; "
        "T when D then not B within 2 sec"
    )
    assert rules.check("situational.R", causes=3).core == ("R", "S", "T")


def test_none_found_states_its_bound():
    rules = parse("R when A then B within 1 minute; S when C then not B")
    result = rules.check("situational.R")
    assert (result.answer, result.finding, result.bound) == ("bounded-unsat", False, 3)
    assert result.status == legos.Status.OK
    assert rules.check("situational.R", causes=1).verdict == "none found with up to 1 cause"
    with pytest.raises(legos.InputError, match="from 1 to 6"):
        rules.check("situational.R", causes=0)


def test_the_history_includes_what_earlier_rules_asked_for():
    result = parse("R when A then not B; S when C then B within 1 hour; T when C then D").check(
        "situational.R"
    )
    timeline = [(point.time, [event.name for event in point.events]) for point in result.trace]
    assert timeline == [(0, ["C", "D"]), (3600, ["A"])]
