"""What holds for several commands alike."""

import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

from legos_py.analysis import lint
from legos_py.cli import legos
from legos_py.dmn.api import Decisions
from legos_py.process.api import Process

EXAMPLES = Path(__file__).parents[2] / "examples"
RENTAL = EXAMPLES / "car_rental" / "car_rental"
SPEC = """event Ask() event Reply()
requirement prompt: always (Ask() -> eventually[0, 5] Reply())
requirement calm: always (Reply() -> now > 3)
property answered: always (Ask() -> eventually Reply())
scenario hasty: eventually (Reply() and now = 1)
"""


def interrupt_after_one(monkeypatch, owner, name):
    original = getattr(owner, name)

    def interrupted(*args, **options):
        yield from islice(original(*args, **options), 1)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, interrupted)


def test_an_interrupted_process_check_lists_every_rule(legos_command, monkeypatch):
    interrupt_after_one(monkeypatch, Process, "results")
    run = legos_command(
        "process", "check", f"{RENTAL}.bpmn", "--dmn", f"{RENTAL}.dmn", "--rules", f"{RENTAL}.rules", "--json"
    )
    first, *rest = json.loads(run.stdout)["results"]
    assert (run.exit_code, first["answer"]) == (3, "unsat")
    assert [(result["answer"], result["reason"]) for result in rest] == [("unknown", "interrupted")] * 4
    assert rest[-1]["name"] == "both_fees" and rest[-1].keys() == first.keys()


@pytest.mark.parametrize(
    ("owner", "name", "command", "status"),
    [
        (Decisions, "checks", ["dmn", "check", f"{RENTAL}.dmn"], 3),
        (lint, "lint", ["lint", EXAMPLES / "consent_repaired.legos"], 1),
    ],
)
def test_an_interrupt_keeps_the_findings(legos_command, monkeypatch, owner, name, command, status):
    interrupt_after_one(monkeypatch, owner, name)
    run = legos_command(*command, "--json")
    assert [result["answer"] for result in json.loads(run.stdout)["results"]] == ["unsat", "unknown"]
    assert run.exit_code == status


def test_only_cores_that_need_attention_are_quoted(legos_command):
    Path("a.legos").write_text(SPEC)
    text = legos_command("check", "a.legos", "--jobs", 1).stdout
    assert "follows from prompt" in text and "requirement prompt" not in text and "requirement calm" in text
    for options in (["--explain"], ["--only", "answered"]):
        assert "requirement prompt" in legos_command("check", "a.legos", "--jobs", 1, *options).stdout


@pytest.mark.parametrize(
    "command", [["export", "--only", "hasty", "-o"], ["check", "--report"], ["lint", "--junit"]]
)
@pytest.mark.parametrize("name", ["a.legos", "log.csv"])
def test_output_never_replaces_an_input(legos_command, command, name):
    for file in ("a.legos", name):
        Path(file).write_text(SPEC)
    assert legos_command(*command, name, "a.legos").exit_code == 2
    assert Path(name).read_text() == SPEC


@pytest.mark.parametrize(
    ("command", "file", "hint"),
    [
        ("lint", "care_robot.sleec", "`legos check`"),
        ("check", "car_rental/car_rental.bpmn", "`legos process check`"),
        ("monitor", "gdpr/log.csv", "`legos monitor POLICY LOG`"),
        ("kb check", "consent.legos", "`legos check`"),
        ("contract summary", "consent.legos", "`legos check`"),
        ("policy --rule", "consent.legos", "`legos check`"),
        ("dmn eval", "car_rental/car_rental.bpmn", "`legos process check`"),
        ("process check", "car_rental/car_rental.dmn", "`legos dmn`"),
    ],
)
def test_a_file_of_another_kind_gets_one_error_that_names_its_command(legos_command, command, file, hint):
    run = legos_command(*command.split(), EXAMPLES / file)
    assert run.exit_code == 2 and run.stderr.count("error:") == 1 and hint in run.stderr


@pytest.mark.parametrize("command", ["check a", "lint a", "verify a b", "dmn check a", "process check a"])
@pytest.mark.parametrize("seconds", ["0", "nan"])
def test_a_bad_timeout_is_refused_in_the_same_words(legos_command, command, seconds):
    run = legos_command(*command.split(), "--timeout", seconds)
    assert run.exit_code == 2 and run.stderr.startswith("error: the timeout must be a positive number")


@pytest.mark.parametrize(
    ("file", "option"), [("consent.legos", "--causes"), ("care_robot.sleec", "--traces")]
)
def test_an_option_that_would_do_nothing_is_refused(legos_command, file, option):
    run = legos_command("check", EXAMPLES / file, option, 2)
    assert run.exit_code == 2 and option in run.stderr


def test_one_report_never_replaces_the_other(legos_command):
    run = legos_command("check", EXAMPLES / "consent.legos", "--report", "out", "--junit", "out")
    assert run.exit_code == 2 and "a file each" in run.stderr


@pytest.mark.parametrize("group", [[], ["contract"], ["dmn"], ["guard"], ["kb"], ["process"]])
def test_no_summary_in_the_help_is_cut_short(legos_command, group):
    listed = legos_command(*group, "--help", terminal_width=78).stdout.partition("Commands:")[2]
    assert listed and "..." not in listed


def test_the_manual_names_every_command():
    page = (EXAMPLES.parent / "docs/commands.md").read_text("utf-8")
    assert [name for name in legos.list_commands(None) if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "command",
    [
        "translate consent.legos",
        "monitor gdpr/duties.legos gdpr/log.csv",
        "kb check geology/geology.ofn",
    ],
)
def test_a_command_that_asks_no_question_loads_no_analysis(command):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "legos_py", *command.split()],
        cwd=EXAMPLES,
        capture_output=True,
        text=True,
    )
    assert run.stdout and "legos_py.logic" in run.stderr
    assert "legos_py.analysis" not in run.stderr and "legos_py.solver" not in run.stderr


def test_a_closed_pipe_costs_neither_the_report_nor_the_status(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["check", EXAMPLES / "consent_repaired.legos", "--report", tmp_path / "r.html"]
    done = subprocess.run(
        [sys.executable, "-m", "legos_py", *arguments], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "holds" in (tmp_path / "r.html").read_text("utf-8")
