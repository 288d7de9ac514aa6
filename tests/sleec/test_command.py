import json
from pathlib import Path

import pytest
from sleec_texts import parse, text

import legos_py as legos

EXAMPLE = Path(__file__).parents[2] / "examples" / "care_robot.sleec"


def test_a_clean_file_prints_a_line_for_each_analysis(legos_command):
    Path("a.sleec").write_text(text("R1 when A then B; R2 when B then C", purpose="g exists A"))
    done = legos_command("check", "a.sleec")
    assert done.exit_code == 0
    assert done.stdout.splitlines() == [
        "vacuous conflicts: none (2 rules checked)",
        "situational conflicts: none (2 rules checked)",
        "redundant rules: none (2 rules checked)",
        "purposes blocked: none (1 purpose checked)",
    ]


def test_the_example_has_its_findings(legos_command):
    done = legos_command("check", EXAMPLE, "--json", "--report", "r.html", "--junit", "r.xml")
    found = [(r["kind"], r["index"], r["name"]) for r in json.loads(done.stdout)["results"] if r["finding"]]
    assert done.exit_code == 1
    assert found == [
        ("situational", 1, "GetHelp"),
        ("situational", 3, "QuietNights"),
        ("redundancy", 6, "NurseSoon"),
        ("concern", 2, "MissedDose"),
    ]
    assert "not SoundAlarm within 8 hours" in Path("r.html").read_text(encoding="utf-8")
    assert Path("r.xml").read_text(encoding="utf-8").count("<failure") == 4
    assert legos.load(EXAMPLE).check("NurseSoon").kind == "redundancy"


def test_a_proof_holds_for_its_own_rules_only(legos_command):
    Path("a.sleec").write_text(text("R1 when A then B; R2 when A then B within 5 seconds"))
    Path("b.sleec").write_text(text("R1 when A then C; R2 when A then B within 5 seconds"))
    assert legos_command("check", "a.sleec", "--proof", "proofs").exit_code == 1
    (proof,) = Path("proofs").iterdir()
    assert [legos_command("verify", spec, proof).exit_code for spec in ("a.sleec", "b.sleec")] == [0, 1]


def test_only_takes_a_rule_and_refuses_a_stranger(legos_command):
    done = legos_command("check", EXAMPLE, "--only", "Privacy")
    assert (done.exit_code, done.stdout.count(" Privacy: ")) == (0, 3)
    done = legos_command("check", EXAMPLE, "--only", "Privcy")
    assert done.exit_code == 2 and "did you mean 'Privacy'" in done.stderr


def test_a_proof_rests_on_the_rules_that_are_named(legos_command):
    Path("a.sleec").write_text(
        text("R1 when A then B; R2 when A then C; R3 when C then B; R4 when A then B within 5 seconds")
    )
    done = legos_command("check", "a.sleec", "--only", "redundancy.R4", "--proof", "proofs", "--json")
    (proof,) = Path("proofs").iterdir()
    assert (
        list(json.loads(proof.read_text())["requirements"]) == json.loads(done.stdout)["results"][0]["core"]
    )


def test_lint_and_diff_point_to_check(legos_command):
    for arguments in (["lint", EXAMPLE], ["diff", EXAMPLE, EXAMPLE]):
        done = legos_command(*arguments)
        assert done.exit_code == 2 and "SLEEC" in done.stderr and "legos check" in done.stderr
    rules = legos.load(EXAMPLE)
    for call in (rules.lint, lambda: rules.diff(rules)):
        with pytest.raises(legos.InputError, match="check_all"):
            call()


def test_a_rule_set_writes_its_reports():
    rules = parse("R1 when A then B; R2 when A then B within 5 seconds")
    assert "B within 5 seconds" in rules.report() and rules.junit().count("<failure") == 1
