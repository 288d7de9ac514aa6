import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from legos_py.contracts import questions

EXAMPLE = Path(__file__).parents[2] / "examples" / "contracts.py"
SOAP = '{"name": "spray", "args": {"bed": 1, "product": "soap"}}'


def test_summary(legos_command):
    found = json.loads(legos_command("contract", "summary", EXAMPLE, "--json").stdout)["contracts"]
    marks = {contract["name"]: [clause["mark"] for clause in contract["clauses"]] for contract in found}
    assert marks["label_rules"] == ["faithful OWL DL", "needs SHACL or SMT", "needs SHACL or SMT"]
    assert len(marks) == 7
    assert "is at most 7." in legos_command("contract", "summary", EXAMPLE, "water_quota(litres=7)").stdout


@pytest.mark.parametrize(
    ("first", "second", "relation", "status"),
    [
        ("label_rules", "waiting_period(3)", "stronger", 0),
        ("approved_products", "unsprayed", "weaker", 1),
        ("water_quota(5)", "water_quota(litres=5)", "equivalent", 0),
        ("unsprayed", "seedlings_spared", "neither", 1),
    ],
)
def test_compare(legos_command, first, second, relation, status):
    result = legos_command("contract", "compare", EXAMPLE, first, second, "--json")
    assert (json.loads(result.stdout)["relation"], result.exit_code) == (relation, status)


@pytest.mark.parametrize(
    "text",
    [f"[{SOAP}, {SOAP}]", f"\ufeff{SOAP}\r\n\r\n{SOAP}\r\n", f'[{{"time": 0, "events": [{SOAP}, {SOAP}]}}]'],
)
def test_check(legos_command, text):
    Path("run.json").write_text(text, encoding="utf-8")
    names = ("unsprayed", "approved_products", "no_repeat_treatment")
    result = legos_command("contract", "check", EXAMPLE, *names, "--run", "run.json", "--json")
    broken = [r["name"] for r in json.loads(result.stdout)["results"] if r["broken"]]
    assert (broken, result.exit_code) == (["unsprayed", "no_repeat_treatment"], 1)


def test_the_example_and_its_run(legos_command, capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("two_sprays: holds", "one_spray: violated", "refused"))
    run = EXAMPLE.with_name("contracts_run.jsonl")
    result = legos_command("contract", "check", EXAMPLE, "season", "--run", run, "--json")
    (broken,) = json.loads(result.stdout)["results"][0]["broken"]
    assert "effect 2, spray" in broken and "effect 5, harvest" in broken


def test_render_and_example(legos_command):
    Path("run.json").write_text(SOAP)
    render = ("contract", "render", EXAMPLE, "unsprayed")
    assert ":hasEffect only {:effect1}" in legos_command(*render, "--run", "run.json").stdout
    assert "sh:NodeShape" in legos_command(*render, "--format", "shacl").stdout
    assert legos_command("contract", "example", EXAMPLE).exit_code == 0


@pytest.mark.parametrize(
    ("command", "step", "status"),
    [(["example"], "solve", 3), (["compare"], "solve", 0), (["check", "--run", "run.json"], "_broken", 3)],
)
def test_an_interrupt_keeps_the_answers_so_far(legos_command, monkeypatch, command, step, status):
    steps = [getattr(questions, step)]

    def once(*args):
        if not steps:
            raise KeyboardInterrupt
        return steps.pop()(*args)

    monkeypatch.setattr(questions, step, once)
    Path("run.json").write_text("[]")
    result = legos_command("contract", *command, EXAMPLE, "unsprayed", "approved_products", "--json")
    first, second = json.loads(result.stdout)["results"]
    assert first["answer"] != "unknown" and result.exit_code == status
    assert (second["answer"], second["reason"]) == ("unknown", "interrupted")
    assert second["name"].startswith("approved_products") and second.keys() == first.keys()


@pytest.mark.parametrize(
    ("module", "run", "start"),
    [
        ("x = (", "[]", "m.py:1:5: error:"),
        ("x = 1\ny = z", "[]", "m.py:2:1: error: NameError"),
        ("x = 1", "[]", "m.py:1:1: error: there is no contract"),
        (
            "from legos_py.contracts import *\nc = effect('a').all(lambda e: e.b)",
            "[]",
            "m.py:2:1: error: 'a' has no",
        ),
        (EXAMPLE.read_text(), f"{SOAP}\n{{", "run.json:2:2: error: not JSON"),
        (EXAMPLE.read_text(), f"{SOAP}\n[1]", "run.json:2:1: error: effect 2"),
        (EXAMPLE.read_text(), "", "run.json:1:1: error: the file is empty"),
        (
            EXAMPLE.read_text(),
            '{"name": "mail"}',
            "run.json: error: effect 1 of the run: the contract knows no",
        ),
    ],
    ids=range(8),
)
def test_bad_input(legos_command, module, run, start):
    Path("m.py").write_text(module)
    Path("run.json").write_text(run)
    result = legos_command("contract", "check", "m.py", "--run", "run.json")
    assert result.exit_code == 2 and result.stderr.startswith(start)


def test_words_and_renderings_need_no_solver():
    code = f"""import sys
from legos_py.contracts.loading import Module
season = Module({str(EXAMPLE)!r}).contract("season")
season.summary(), season.manchester([]), season.turtle(), season.shacl()
print([name for name in sys.modules if name.startswith(("legos_py.solver", "legos_py.smt"))])"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
