import json
import sys
from pathlib import Path

import pytest

import legos_py as legos
from benchmarks import families
from benchmarks.__main__ import main
from benchmarks.harness.baselines import decide
from benchmarks.harness.cases import SUITE, Answer, Case, judge, read_folder
from benchmarks.harness.figures import figures
from benchmarks.harness.legos import Legos
from benchmarks.harness.measure import measure
from benchmarks.harness.systems import LEGOS, OURS, Run, Systems

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the harness needs POSIX")

SMALL = """event A(x: nat) event B(x: nat)
requirement r: always forall x. A(x) -> once[1, 5] B(x)
property follows: always forall x. A(x) -> once B(x)
property quick: always forall x. A(x) -> once[0, 4] B(x)
scenario three: sum(a.x for a in A if a.x <= 2) = 5 and min(a.x for a in A) = 1
scenario below: min(a.x for a in A) < min(b.x for b in B)
scenario free: eventually (exists n: int. A(3) and n > 3 and not A(n) and prev B(3))
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "small.legos").write_text(SMALL)
    return tmp_path


def table(folder, *rows):
    lines = ["file question answer least_volume", *(f"small.legos {row}" for row in rows)]
    (folder / "expected.tsv").write_text("\n".join(lines).replace(" ", "\t"))
    return str(folder)


def test_a_run_reports_and_fails_on_a_wrong_answer(folder, capsys, monkeypatch):
    monkeypatch.setattr("benchmarks.solver.warm_up", lambda: None)
    out, cases = folder / "out", table(folder, "follows unsat -", "quick sat 3")
    assert main(["solver", cases, "--out", str(out), "--jobs", "2"]) == 1
    document = json.loads((out / "results.json").read_text())
    follows, quick = (case["runs"][OURS] for case in document["cases"].values())
    assert (follows["status"], quick["status"], quick["volume"]) == ("ok", "wrong", 2)
    # Under a CPU limit the clock moves in ticks, so a short solve can read as zero.
    assert 0 <= follows["smt_seconds"] < follows["seconds"] and follows["megabytes"] > 10
    assert (out / "table.md").read_text() in capsys.readouterr().out
    again = ["--only", "follows", "--compare", str(out / "results.json"), "--baselines", "naive"]
    assert main(["solver", cases, "--out", str(out), "--baseline-bound", "2", *again]) == 0
    printed = capsys.readouterr().out
    assert "earlier run: total" in printed and "(bounded)" in printed
    pytest.importorskip("matplotlib")
    assert "naive: 1 of 1" in (out / "cactus.svg").read_text()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("quick maybe -", "expected.tsv:2: the answer"),
        ("quick", "no value for 'answer'"),
        ("quick sat x", ":2:"),
    ],
)
def test_bad_tables_are_located(folder, capsys, row, message):
    with pytest.raises(SystemExit):
        main(["solver", table(folder, row)])
    assert message in capsys.readouterr().err


def test_a_bad_question_is_an_error(folder):
    run = Systems(4096).ours(Case(folder / "small.legos", "absent", "sat"))
    assert run.status == "error" and "absent" in run.note


def test_limits():
    spinning = measure([sys.executable, "-c", "while True: pass"], 1)
    assert spinning.code < 0 and 0 < spinning.seconds < 5
    if sys.platform == "linux":
        assert "MemoryError" in measure([sys.executable, "-c", "bytearray(2**29)"], 60, megabytes=256).err


@pytest.mark.parametrize(
    ("found", "status"),
    [
        (Answer("sat", 3, True), "ok"),
        (Answer("sat", 3, False), "unknown"),
        (Answer("sat", 2, False), "wrong"),
        (Answer("sat", 4, True), "wrong"),
        (Answer("sat", 3, True, vacuous=True), "wrong"),
        (Answer("unsat"), "wrong"),
        (Answer("unknown"), "unknown"),
    ],
)
def test_judging(found, status):
    assert judge(Case(Path("f"), "q", "sat", "minimal", least_volume=3, vacuous=False), found) == status


@pytest.mark.parametrize(
    ("method", "question", "bound", "answer"),
    [
        ("naive", "follows", 2, "bounded-unsat"),
        ("naive", "quick", 1, "bounded-unsat"),
        ("naive", "quick", 2, "sat"),
        ("naive", "three", 4, "bounded-unsat"),
        ("naive", "three", 5, "sat"),
        ("naive", "below", 3, "bounded-unsat"),
        ("naive", "free", 2, "sat"),
        ("quantifiers", "follows", 0, "unsat"),
        ("quantifiers", "quick", 0, "sat"),
        ("quantifiers", "three", 0, "unsupported"),
    ],
)
def test_baselines(folder, method, question, bound, answer):
    assert decide(method, str(folder / "small.legos"), question, bound) == answer


def test_figures_count_an_unanswered_question_at_its_limit():
    def case(question, aggregates=False, **fields):
        return Case(Path("legos/f"), question, "sat", aggregates=aggregates, **fields)

    def runs(ours, peer):
        made = [Run("ok", time, 50.0) if time else Run("timeout", 61.0, 600.0) for time in (ours, peer)]
        return dict(zip((OURS, LEGOS), made, strict=True))

    results = {
        case("a"): runs(1.0, None),
        case("b"): runs(1.0, 15.0),
        case("c"): runs(None, 2.0),
        case("d", True, mode="minimal"): runs(2.0, 12.0),
        case("e", True, mode="minimal"): runs(None, None),
        case("e", True, is_extra=True): {OURS: Run("ok", 1.0, 50.0)},
        case("g", None, restates="b"): {OURS: Run("ok", 2.5, 50.0)},
    }
    found = {row["case"]: (row["value"], row["met"]) for row in figures(results, {})}
    assert found["no aggregates: total of 3"] == (77 / 62, "NO")
    assert found["no aggregates: geometric mean of the 2 that take LEGOS 5 s"] == (pytest.approx(30), "yes")
    assert found["no aggregates: slower than LEGOS"] == (1, "NO")
    assert found["no aggregates: most memory"] == (600, "NO")
    assert found["aggregates: total of those"] == (6, "yes")
    assert found["aggregates: LEGOS's timeouts answered, any trace"] == (1, "yes")
    assert found["f in MFOTL"] == (2.5, "NO")


def test_the_peer_runs_in_a_copy_and_its_better_setting_counts(tmp_path, monkeypatch):
    files = {
        "Analyzer/analyzer.py": "",
        "BST/trans_domain_template.txt": "LIMIT = {amount}",
        "BST/trans_rule_template.txt": "import sys, analyzer\nfrom {domain_file} import LIMIT\n"
        "assert LIMIT is None and sys.argv[1] == 't'\n"
        "print('opt vol is {i}' if sys.argv[3] == 'f' else 'bounded UNSAT')",
    }
    checkout = tmp_path / "checkout"
    for name, text in files.items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text)
    monkeypatch.setattr(Systems, "ours", lambda self, case: None)
    systems = Systems(4096, Legos(checkout, Path(sys.executable), tmp_path / "scratch"))
    run = dict(systems.runs(Case(Path("legos/f"), "bs2", "sat", "minimal", aggregates=False), False))[LEGOS]
    assert (run.status, run.volume, run.note) == ("ok", 2, "without boundary-case reduction")
    assert sum(path.is_file() for path in checkout.rglob("*")) == len(files)


@pytest.mark.parametrize(
    "member",
    [families.counter(6), families.relay(6), families.rulebook(20), families.dialogue(3)],
    ids=lambda member: member.family,
)
def test_families_have_the_answers_they_state(member):
    spec = legos.parse(member.text)
    for question, volume in member.volumes.items():
        result = spec.check(question, minimal=True)
        assert (result.answer, result.volume) == ("unsat" if volume is None else "sat", volume)
        assert not result.vacuous


def test_written_families_can_be_read_and_overwrite_nothing_else(tmp_path, folder):
    assert main(["families", str(tmp_path / "new")]) == 0
    cases = read_folder(tmp_path / "new")
    assert {(case.family, case.size) for case in cases} >= {("rulebook", 1000), ("scaled_aviation", 86_400)}
    assert "const UNIT = 86400\n" in (tmp_path / "new" / "scaled_aviation_86400.legos").read_text()
    with pytest.raises(SystemExit):
        main(["families", str(folder)])


@pytest.mark.parametrize("file", sorted(SUITE.glob("*.legos")), ids=lambda file: file.stem)
def test_suite(file):
    """The quick cases are solved here; the rest are the benchmark's."""
    spec, cases = legos.load(file), [case for case in read_folder(SUITE) if case.file == file.resolve()]
    assert {case.question for case in cases} == {question.name for question in spec.theory.questions}
    for case in cases if file.stem in ("healthcare", "business", "publishing") else ():
        result = spec.check(case.question, minimal=case.mode == "minimal")
        assert judge(case, Answer(result.answer, result.volume, result.minimal)) == "ok", case.name
