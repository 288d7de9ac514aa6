import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
ENDLESS = """event Step(n: nat)
requirement r: always forall k: nat. Step(k + 1) -> once[2, *) Step(k)
scenario quick: eventually Step(0)
scenario endless: eventually Step(1000000)
"""


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["consent_repaired.legos"], 0),
        (["consent.legos"], 1),
        (["consent.legos", "--only", "erasure_in_time", "--bound", "3"], 1),
        (["consent.legos", "--only", "withdrawal"], 0),
        (["consent.legos", "--only", "withdrawl"], 2),
        (["consent.legos", "--timeout", "0"], 2),
        (["missing.legos"], 2),
    ],
)
def test_exit_status(legos_command, args, status):
    assert legos_command("check", EXAMPLES / args[0], *args[1:]).exit_code == status


def test_json_is_all_that_is_printed(legos_command):
    output = legos_command("check", EXAMPLES / "consent.legos", "--json", "--minimal").stdout
    holds, violated, *_ = json.loads(output)["results"]
    assert (holds["answer"], holds["core"], holds["trace"], holds["vacuous"]) == (
        "unsat",
        ["consent_first"],
        None,
        False,
    )
    assert (violated["answer"], violated["volume"], violated["minimal"]) == ("sat", 3, True)
    assert violated["trace"][0] == {"time": 0, "events": [{"name": "AskErasure", "args": {"who": "p1"}}]}


def test_errors_go_to_stderr(legos_command):
    Path("bad.legos").write_text("scenario q: always Oops()")
    run = legos_command("check", "bad.legos", "--json")
    assert (run.exit_code, run.stdout) == (2, "")
    assert run.stderr.startswith("bad.legos:1:20: error: ")


def test_translation_has_no_temporal_operator_and_the_same_answers(legos_command):
    text = legos_command("translate", EXAMPLES / "payments.legos").stdout
    assert not {"always", "once", "eventually"} & set(text.replace("[", " ").split())
    Path("fol.legos").write_text(text)
    answers = [
        [
            (result["answer"], result["volume"])
            for result in json.loads(legos_command("check", file, "--json", "--minimal").stdout)["results"]
        ]
        for file in ("fol.legos", EXAMPLES / "payments.legos")
    ]
    assert answers[0] == answers[1] == [("sat", 4), ("sat", 4)]


def test_progress_shows_on_a_terminal_and_ctrl_c_keeps_the_answers(tmp_path):
    (tmp_path / "s.legos").write_text(ENDLESS)
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "legos_py", "check", tmp_path / "s.legos", "--json", "--jobs", "1"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"none up to volume" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        results = json.loads(process.communicate(timeout=20)[0])["results"]
    os.close(screen)
    assert [(result["answer"], result["reason"]) for result in results] == [
        ("sat", None),
        ("unknown", "interrupted"),
    ]
    assert process.returncode == 3
