import json
from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "proof" / "stored"
SPEC = STORED / "rules.legos"


def test_it_says_what_was_shown(legos_command):
    run = legos_command("verify", SPEC, STORED / "bounded.proof")
    assert run.exit_code == 0
    assert run.stdout.startswith(
        "verified: scenario bounded is impossible up to volume 3\n    This follows from steps."
    )


def test_json(legos_command):
    document = json.loads(
        legos_command("verify", SPEC, STORED / "window.proof", "--json", "--solver", "z3").stdout
    )
    assert (document["verified"], document["answer"], "opened" in document["core"]) == (True, "unsat", True)
    assert document["solver"].startswith("z3")


def test_a_proof_saved_on_windows_verifies(legos_command):
    Path("p").write_text((STORED / "window.proof").read_text(), encoding="utf-8-sig", newline="\r\n")
    assert legos_command("verify", SPEC, "p").exit_code == 0


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\x00\x01", b"[]", b"[" * 100_000, (STORED / "window.proof").read_bytes()[:-40]],
    ids=["empty", "binary", "other", "deep", "cut"],
)
def test_a_damaged_file_is_refused(content, legos_command):
    Path("p").write_bytes(content)
    run = legos_command("verify", SPEC, "p")
    assert run.exit_code == 1
    assert run.stdout.startswith("not verified: p is not a proof")


def test_running_out_of_time_is_no_verification(legos_command):
    run = legos_command("verify", SPEC, STORED / "window.proof", "--timeout", "1e-9")
    assert (run.exit_code, "timeout" in run.stdout) == (1, True)


@pytest.mark.parametrize(
    ("args", "message"),
    [(["missing"], "cannot read missing"), (["p", "--solver", "cvc"], "did you mean 'cvc5'")],
)
def test_bad_usage(args, message, legos_command):
    run = legos_command("verify", SPEC, *args)
    assert (run.exit_code, message in run.stderr) == (2, True)


def test_check_writes_what_verify_accepts(legos_command):
    assert (
        legos_command("check", SPEC, "--only", "window", "--only", "bounded", "--proof", "out").exit_code == 0
    )
    assert [path.name for path in Path("out").iterdir()] == ["window.proof"]
    assert legos_command("verify", SPEC, "out/window.proof").exit_code == 0


def test_sleec(legos_command):
    rules = STORED.parents[2] / "examples" / "care_robot.sleec"
    legos_command("check", rules, "--only", "redundancy.NurseSoon", "--proof", ".")
    assert legos_command("verify", rules, "redundancy.NurseSoon.proof").exit_code == 0
    assert legos_command("verify", rules, STORED / "window.proof").exit_code == 1
    assert legos_command("export", rules, "--only", "redundancy.NurseSoon").stdout.endswith("(check-sat)\n")
