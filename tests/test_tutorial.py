"""The tutorial's commands print what it shows, and its story about the pharmacy is true."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import legos_py as legos

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/tutorial.md").read_text("utf-8")
GDPR = ROOT / "examples/gdpr"


@pytest.fixture
def in_example(legos_command):
    shutil.copytree(GDPR, ".", dirs_exist_ok=True)
    return legos_command


@pytest.mark.parametrize("block", re.findall(r"```console\n(.*?)```", PAGE, re.S), ids=lambda b: b.split()[3])
def test_commands_print_what_the_page_shows(in_example, block):
    for step in block.split("$ legos ")[1:]:
        command, *shown = step.splitlines()
        result = in_example(*shlex.split(command))
        assert result.exit_code in (0, 1), result.output
        assert set(shown) <= set(result.output.splitlines()), result.output


def test_the_page_quotes_the_files():
    files = " ".join(" ".join(path.read_text("utf-8").split()) for path in GDPR.glob("*.legos"))
    quoted = re.findall(r"^    ((?:sort|event|property|requirement|    always) .*)", PAGE, re.M)
    assert quoted and all(" ".join(line.split()) in files for line in quoted)


def test_the_repairs_close_every_gap():
    results = list(legos.load(GDPR / "repaired.legos").check_all())
    assert [(result.verdict, result.vacuous) for result in results] == [("holds", False)] * 11 + [
        ("possible", False)
    ]


def test_the_log_breaks_two_duties(in_example):
    result = in_example("monitor", "duties.legos", "log.csv", "--format", "jsonl")
    reports = map(json.loads, result.stdout.splitlines())
    assert [(report["name"], report["status"], report["line"], report["date"]) for report in reports] == [
        ("withdrawal", "violated", 8, "2024-03-11T08:00:00Z"),
        ("breach_notice", "violated", 11, "2024-03-22T17:00:00Z"),
        ("access", "pending", 17, "2024-04-03T15:00:00Z"),
    ]
