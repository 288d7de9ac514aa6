import json

import pytest
from corpus import CORPUS, needs_corpus
from random_specs import sample

import legos_py as legos
from legos_py.analysis import Analyzer, Options, Status
from legos_py.analysis.lint import lint
from legos_py.analysis.lint.samples import Samples

HEAD = "sort Colour = {red, green}\nevent A(n: nat) event B(n: nat) event P(c: Colour)\n"


def findings(text, **options):
    results = legos.parse(HEAD + text).lint(**options)
    assert all(result.finding for result in results)
    return [(result.kind, result.name, result.core) for result in results]


def test_sound_requirements_have_no_findings():
    assert findings("requirement r: always forall n. A(n) -> eventually[1, 5] (B(n) and n < 9)") == []


def test_a_contradiction_comes_alone_with_its_core_and_cures():
    (result,) = legos.parse(
        HEAD + "requirement a: eventually A(1) requirement b: eventually B(1) requirement c: always not A(_)"
    ).lint()
    assert (result.kind, result.core, result.core_minimal) == ("contradiction", ("a", "c"), True)
    assert set(result.removals.sets) == {("a",), ("c",)}


def test_a_dead_event_and_the_requirement_that_waits_for_it():
    assert findings("""
        requirement up: always forall n. A(n) -> n > 5
        requirement down: not exists a in A. a.n > 3 or a.n = 0
        requirement other: always (B(1) -> P(red))""") == [
        ("dead-event", "A", ("up", "down")),
        ("never-triggered", "up", ("up", "down")),
        ("never-triggered", "down", ("up", "down")),
    ]


@pytest.mark.parametrize(
    "big", ["always forall n. (A(n) and n > 9) -> B(n)", "forall a in A. a.n > 9 -> exists b in B. b.n = a.n"]
)
def test_a_condition_that_the_others_rule_out(big):
    text = f"requirement small: always forall n. A(n) -> n < 5\nrequirement big: {big}"
    assert findings(text) == [("never-triggered", "big", ("small",))]


def test_a_recurring_duty_is_said_to_need_the_end():
    result = legos.parse(HEAD + "requirement again: always (A(1) -> eventually[1, 9] A(1))").lint()[0]
    assert (result.kind, result.needs_end) == ("never-triggered", True)


def test_redundant_requirements_can_all_go_together():
    assert findings("""
        requirement loose: always (A(1) -> eventually[0, 9] B(1))
        requirement tight: always (A(1) -> eventually[0, 5] B(1))
        requirement twin: always (A(1) -> eventually[0, 5] B(1))""") == [
        ("redundant", "twin", ("tight",)),
        ("redundant", "loose", ("tight",)),
    ]


@pytest.mark.parametrize(
    ("formula", "part", "truth"),
    [
        ("forall a in A. exists b in B. b.n = a.n and b.time < b.time + 720", "b.time < b.time + 720", True),
        ("always forall n. A(n) -> (B(n) or n < 0)", "n < 0", False),
        ("always forall n. A(n) -> (B(n) or (n > 5 and n < 3))", "n > 5 and n < 3", False),
        ("always forall c. P(c) -> (A(1) and (c = red or c = green))", "c = red or c = green", True),
        ("always (A(1) -> (B(1) or eventually[2, 2) B(2)))", "eventually[2, 2) B(2)", False),
        ("always (A(1) -> (B(1) or B(-1)))", "B(-1)", False),
        ("always (A(1) -> once A(1))", "A(1) -> once A(1)", True),
        ("eventually A(1) ", None, None),
        ("count(a in A if a.n >= 0) < 3", "a.n >= 0", True),
    ],
)
def test_the_innermost_constant_part_is_named(formula, part, truth):
    results = legos.parse(f"{HEAD}scenario s: {formula}").lint()
    assert [(r.kind, r.part, r.truth, r.span.text) for r in results] == [
        ("constant", part, truth, part)
    ] * bool(part)


def test_an_idle_comparison_does_not_hide_a_slip_beside_it():
    results = legos.parse(HEAD + "scenario s: exists a in A. 0 <= a.n and a.n > 5 and a.n < 3").lint()
    assert [result.truth for result in results] == [True, False]


def test_a_definition_is_judged_by_all_its_uses():
    text = "define small(n) = n < 5\nrequirement r: always forall n. A(n) -> (small(n) and small(3))"
    assert findings(text) == []


@pytest.mark.parametrize("seed", range(6))
def test_made_up_traces_hide_no_finding(seed, monkeypatch):
    theory = legos.parse(sample(seed, with_data=True, over_objects=False)[0]).theory
    theory = theory._replace(requirements=())
    with_samples = [result.verdict for result in lint(theory, Options(timeout=None))]
    monkeypatch.setattr(Samples, "truths", lambda *args: set())
    assert [result.verdict for result in lint(theory, Options(timeout=None))] == with_samples


def test_made_up_traces_keep_strict_time():
    results = legos.parse(f"time strict {HEAD}scenario s: eventually (A(1) or next[0, 0] true)").lint()
    assert [(result.part, result.truth) for result in results] == [("next[0, 0] true", False)]


def test_ordinary_parts_need_no_search(monkeypatch):
    monkeypatch.setattr("legos_py.analysis.lint.checks._GLANCE", 1e6)
    calls, satisfy = [], Analyzer.satisfy
    monkeypatch.setattr(Analyzer, "satisfy", lambda *args: calls.append(args[4]) or satisfy(*args))
    assert findings("scenario s: always forall n. A(n) -> eventually[0, 5] B(n)", timeout=None) == []
    assert () not in calls


def test_a_requirement_is_named_once_however_many_of_its_parts_wait_for_a_dead_event():
    assert findings("""
        requirement never: always not A(_)
        requirement r: (forall a in A. a.n > 1) and (forall a in A. a.n < 9)""") == [
        ("dead-event", "A", ("never",)),
        ("never-triggered", "r", ("never",)),
    ]


def test_a_finding_that_rests_on_a_bound_says_so():
    spec = legos.parse(HEAD + "requirement r: always (A(_) -> (count(b in B) >= 4))")
    assert spec.lint() == ()
    assert spec.lint(bound=2)[0].verdict == "can never happen up to volume 2"


def test_running_out_of_time_is_undecided():
    results = legos.parse(HEAD + "requirement r: always (A(1) -> B(1))").lint(timeout=1e-9)
    assert {(result.status, result.finding) for result in results} == {(Status.UNDECIDED, None)}


def test_the_command(legos_command, tmp_path):
    (tmp_path / "clean.legos").write_text(HEAD)
    (tmp_path / "slip.legos").write_text(HEAD + "requirement r:\n  always forall n. A(n) -> (B(n) or n < 0)")
    clean, slip = legos_command("lint", "clean.legos"), legos_command("lint", "slip.legos")
    assert (clean.exit_code, clean.stdout, slip.exit_code) == (0, "No findings.\n", 1)
    assert slip.stdout.startswith("slip.legos:4:37: constant r: `n < 0` is always false\n")
    output = legos_command("lint", "slip.legos", "--json", "--report", "r.html", "--junit", "r.xml").stdout
    assert json.loads(output)["results"][0]["where"] == "slip.legos:4:37"
    assert all("n &lt; 0" in (tmp_path / name).read_text() for name in ("r.html", "r.xml"))


@needs_corpus
def test_the_deadline_that_is_always_met():
    results = lint(legos.load(CORPUS / "legos/covidfree.legos").theory, Options())
    assert ("r8", "`d2.time < d2.time + 720` is always true") in ((r.name, r.verdict) for r in results)


@needs_corpus
def test_the_model_in_which_nothing_can_happen():
    results = lint(legos.load(CORPUS / "legos/air_traffic_vacuous.legos").theory, Options())
    dead = next(result for result in results if result.kind == "dead-event")
    assert (dead.name, dead.answer) == ("Model", "unsat")
