import json
from pathlib import Path

import pytest

FIVE = Path(__file__).parents[2] / "examples" / "contracts.py"
BOB = '{"name": "send_email", "args": {"addr": "bob@example.com"}}'


def test_summary(legos_command):
    found = json.loads(legos_command("contract", "summary", FIVE, "--json").stdout)["contracts"]
    assert {contract["name"]: contract["clauses"][0]["mark"] for contract in found} == {
        "no_emails": "faithful OWL DL",
        "known_recipients": "faithful OWL DL",
        "checking_only": "faithful OWL DL",
        "unique_recipients": "needs SHACL or SMT",
        "spending_limit": "needs SHACL or SMT",
    }
    assert "is at most 7." in legos_command("contract", "summary", FIVE, "max_spend(limit=7)").stdout


@pytest.mark.parametrize(
    ("first", "second", "relation", "status"),
    [
        ("max_spend(3)", "spending_limit", "stricter", 0),
        ("known_recipients", "no_emails", "looser", 1),
        ("only([])", "no_emails", "equivalent", 0),
        ("no_emails", "checking_only", "incomparable", 1),
    ],
)
def test_compare(legos_command, first, second, relation, status):
    result = legos_command("contract", "compare", FIVE, first, second, "--json")
    assert (json.loads(result.stdout)["relation"], result.exit_code) == (relation, status)


@pytest.mark.parametrize(
    "text", [f"[{BOB}, {BOB}]", f"\ufeff{BOB}\r\n\r\n{BOB}\r\n", f'[{{"time": 0, "events": [{BOB}, {BOB}]}}]']
)
def test_check(legos_command, text):
    Path("run.json").write_text(text, encoding="utf-8")
    result = legos_command("contract", "check", FIVE, "--run", "run.json", "--json")
    broken = [r["name"] for r in json.loads(result.stdout)["results"] if r["broken"]]
    assert (broken, result.exit_code) == (["no_emails", "unique_recipients"], 1)


def test_render_and_example(legos_command):
    Path("run.json").write_text(BOB)
    render = ("contract", "render", FIVE, "no_emails")
    assert ":hasEffect only {:effect1}" in legos_command(*render, "--run", "run.json").stdout
    assert "sh:NodeShape" in legos_command(*render, "--format", "shacl").stdout
    assert legos_command("contract", "example", FIVE).exit_code == 0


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
        (FIVE.read_text(), f"{BOB}\n{{", "run.json:2:2: error: not JSON"),
        (FIVE.read_text(), f"{BOB}\n[1]", "run.json:2:1: error: effect 2"),
        (FIVE.read_text(), "", "run.json:1:1: error: the file is empty"),
        (FIVE.read_text(), '{"name": "mail"}', "run.json: error: effect 1 of the run: the contract knows no"),
    ],
    ids=range(8),
)
def test_bad_input(legos_command, module, run, start):
    Path("m.py").write_text(module)
    Path("run.json").write_text(run)
    result = legos_command("contract", "check", "m.py", "--run", "run.json")
    assert result.exit_code == 2 and result.stderr.startswith(start)
