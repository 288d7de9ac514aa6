import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import legos_py as legos
from legos_py.analysis.replay import Replay
from legos_py.logic.syntax import TRUE
from legos_py.logic.trace import Event, TimePoint
from legos_py.smt import open_backend
from legos_py.translate.encoding import Encoding

EXAMPLES = Path(__file__).parents[2] / "examples"
CHAIN = "event Step(n: nat) requirement r: always forall k: nat. Step(k + 1) -> once[2, *) Step(k)\n"


def check(text, **options):
    return legos.parse(text).check("q", **options)


def test_a_timeout_is_unknown_with_the_volume_ruled_out():
    started = time.monotonic()
    result = check(CHAIN + "scenario q: eventually Step(1000000)", bound=999_999, timeout=1)
    assert time.monotonic() - started < 10
    assert result.answer == "unknown"
    assert result.reason == f"timeout after 1 s; no trace has volume {result.ruled_out} or less"


@pytest.mark.parametrize(("bound", "answer"), [(0, "bounded-unsat"), (5, "bounded-unsat"), (6, "sat")])
def test_the_bound_is_exact(bound, answer):
    result = check(CHAIN + "scenario q: eventually Step(5)", bound=bound)
    assert result.answer == answer
    assert result.core == (("r",) if bound == 5 else result.core)


@pytest.mark.parametrize(
    ("requirement", "question", "vacuous", "needs_end"),
    [
        ("always not A()", "always (A() -> B())", True, False),
        ("always not A()", "always not A()", False, False),
        ("always not A()", "forall a in A. a.time > 3", True, False),
        ("always not A()", "not exists a in A. true", False, False),
        ("always (A() -> B())", "always (A() -> once B())", False, False),
        ("(eventually A()) and always not A()", "always not B()", True, False),
        ("always (A() -> once[1, *) A())", "always (A() -> B())", True, False),
        ("always (A() -> eventually[1, 9] A())", "always (A() -> B())", True, True),
        ("always (A() -> eventually[1, 9] (A() or B()))", "always (A() -> eventually B())", False, True),
    ],
)
def test_vacuity_and_the_end_of_the_trace(requirement, question, vacuous, needs_end):
    result = check(f"event A() event B() requirement r: {requirement} property q: {question}")
    assert (result.answer, result.vacuous, result.needs_end) == ("unsat", vacuous, needs_end)
    assert ("needs the trace to end" in str(result)) == needs_end


def test_a_trigger_beyond_the_bound_is_vacuous():
    result = check(CHAIN + "property q: always (Step(30) -> false)", bound=3)
    assert (result.answer, result.vacuous) == ("bounded-unsat", True)


def test_a_key_that_witnesses_share_is_in_the_core():
    result = check(
        """event E(id: int, x: int)
        requirement key: forall a in E, b in E. a.id = b.id -> a = b
        requirement other: forall a in E. a.x < 10
        scenario q: (exists a in E. a.id = 1 and a.x > 0) and (exists a in E. a.id = 1 and a.x < 0)"""
    )
    assert result.core == ("key",)


def test_checks_do_not_touch_each_other():
    spec = legos.load(EXAMPLES / "consent.legos")
    alone = [spec.check(name) for name in spec.questions]
    assert list(spec.check_all(spec.questions[::-1]))[::-1] == alone
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(spec.check, spec.questions * 3)) == alone * 3


def test_a_trace_that_fails_its_replay_is_no_verdict(monkeypatch):
    monkeypatch.setattr(Encoding, "trace", lambda *args: (TimePoint(0),))
    with pytest.raises(legos.InternalError, match="replay"):
        check("event A() scenario q: eventually A()")


@pytest.mark.parametrize("rule", ["always now < 5", "always not B()", "count(b in B) = 0"])
def test_replay_does_not_carry_a_truth_over_to_other_stamps_or_events(rule):
    theory = legos.parse(f"event A() event B() requirement r: {rule}").theory
    replay, point = Replay(theory), TimePoint(9) if "now" in rule else TimePoint(0, (Event("B", (), ()),))
    with open_backend() as backend:
        replay.confirm((TimePoint(0),), TRUE, ["r"], None, backend)
        with pytest.raises(legos.InternalError, match="breaks 'r'"):
            replay.confirm((point,), TRUE, ["r"], None, backend)


def test_a_violation_names_its_part_moment_and_values():
    result = check(
        """event Ask(id: int[7, 7]) event Done(id: int)
        requirement r: always forall i. Ask(i) -> (now = 1h and eventually[0, 2d] Done(i))
        property q: always forall i. Ask(i) -> eventually[0, 1d] Done(i)"""
    )
    assert result.trace[result.violation.point].events[-1].name == "Ask"
    assert "At time 1h, `eventually[0, 1d] Done(i)` is false for i = 7; the window is 1h to 1d 1h." in str(
        result
    )


def test_users_text_stays_text_in_a_notebook():
    page = check('event T(t: string) scenario q "<b>": eventually T("<script>")')._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("limit", "demand"),
    [
        ("count(e in E) <= 500", "count(e in E) > 600"),
        (
            "forall a in E. count(e in E if e.id = a.id) <= 500",
            "exists a in E. count(e in E if e.id = a.id) > 600",
        ),
    ],
)
def test_a_limit_on_a_sum_applies_before_a_trace_reaches_it(limit, demand):
    assert check(f"event E(id: int) requirement limit: {limit} scenario q: {demand}", timeout=20).core == (
        "limit",
    )
