import io
import json
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

import legos_py as legos
from legos_py.monitor import Monitor
from legos_py.monitor.text import Log

EXAMPLE = Path(__file__).parents[2] / "examples" / "monitoring"
OVERDUE, MEMBERS, STRANGER = (EXAMPLE / f"{name}.mfotl" for name in ("overdue", "members_only", "stranger"))
LOG = EXAMPLE / "loans.log"


def test_an_open_deadline_is_pending_unless_the_log_is_complete(legos_command):
    result = legos_command("monitor", OVERDUE, LOG)
    assert (result.exit_code, result.stdout.splitlines()) == (
        1,
        [
            'overdue: violated at time 2 (line 2, time point 1): m = "bob", b = 23',
            'overdue: pending at time 30 (line 4, time point 3): m = "ann", b = 41',
            "4 time points: 1 violated, 1 pending",
        ],
    )
    assert "2 violated, 0 pending" in legos_command("monitor", OVERDUE, LOG, "--complete").stdout
    assert "no time points" in legos_command("monitor", OVERDUE, input="time,event\n").stderr
    assert legos_command("monitor", OVERDUE, input="@0 borrow(a,1) @21").exit_code == 3
    assert legos_command("monitor", OVERDUE, input="@0 borrow(a,1) @21 return(a,1)").exit_code == 0
    assert legos_command("monitor", MEMBERS, LOG, "--negate", "--format", "monpoly").stdout == (
        '@30 (time point 3): ("ann",41)\n'
    )


def test_included_policies_are_solved_and_monitored(legos_command):
    results = json.loads(legos_command("check", EXAMPLE / "loans.legos", "--json").stdout)["results"]
    assert [result["answer"] for result in results] == ["unsat", "sat"]
    document = json.loads(
        legos_command("monitor", EXAMPLE / "loans.legos", EXAMPLE / "loans.csv", "--json").stdout
    )
    assert [(r["name"], r["status"], r["time"], r["values"]) for r in document["reports"]] == [
        ("back_in_time", "violated", 2, {"m": "bob", "b": 23}),
        ("members_only", "violated", 30, {"m": "ann", "b": 41}),
        ("back_in_time", "pending", 30, {"m": "ann", "b": 41}),
    ]


def test_an_included_policy_does_not_capture_variables():
    text = (
        'include "overdue.mfotl" property p: forall m: int, b: int. m = b or (overdue_as_violation <-> true)'
    )
    assert legos.parse(text, str(EXAMPLE / "x.legos")).check("p").answer == "sat"


def test_a_counterexample_is_written_as_a_log(legos_command):
    assert legos_command("policy", "--rule", MEMBERS, "--check-violation", STRANGER).exit_code == 0
    assert legos_command("policy", "--rule", MEMBERS, "--violation", OVERDUE).exit_code == 0
    question = ("policy", "--violation", STRANGER, "--check-rule", MEMBERS, "--log", "found.log")
    assert legos_command(*question).exit_code == 1
    assert legos_command("monitor", MEMBERS, "found.log", "--negate", "--complete").exit_code == 1
    assert legos_command("monitor", STRANGER, "found.log", "--complete").exit_code == 0
    assert "already exists" in legos_command(*question).stderr
    assert legos_command("policy", MEMBERS).exit_code == 2


def test_what_comes_before_a_mistake_is_reported(legos_command):
    result = legos_command("monitor", STRANGER, input="@5 borrow(a,1)\n@4\n")
    assert (result.exit_code, result.stdout) == (
        2,
        'stranger: violated at time 5 (line 1, time point 0): m = "a"\n',
    )


@pytest.mark.parametrize("lines", ["@1 Erase(a);\n@2 Use(a);\n", "time,event,who\n1,Erase,a\n2,Use,a\n"])
def test_a_pipe_is_answered_before_it_closes(lines, tmp_path):
    (tmp_path / "p.legos").write_text(
        "event Erase(who: string) event Use(who: string)\n"
        "property gone: always forall s. Erase(s) -> always not Use(s)"
    )
    command = [sys.executable, "-m", "legos_py", "monitor", tmp_path / "p.legos"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(lines)
        process.stdin.flush()
        assert process.stdout.readline().startswith("gone: violated at time 1 (line ")
        assert process.communicate()[0] == "2 time points: 1 violated, 0 pending\n"


@pytest.mark.parametrize(
    "formula",
    [
        "always forall x. A(x) -> eventually[0, 5] B(x)",
        "always forall x. B(x) -> (not B(x - 1) since[0, 5] A(x))",
        "always forall x. B(x) -> prev (not B(x) since A(x))",
        "forall b in B. sum(a.x for a in A if @a < @b) >= b.x",
        "always (A(_) -> ((once B(0)) or A(0)))",
        "forall a in A. exists b in B. b.x = a.x and a.time <= b.time and b.time <= a.time + 5",
    ],
)
def test_only_the_windows_are_kept(formula):
    monitor = Monitor.of_theory(
        legos.parse(f"event A(x: int) event B(x: int) requirement r: {formula}").theory
    )
    for time in range(3000):
        assert monitor.step(time, [("B" if time % 2 else "A", (time // 2,))]) == []
    stream = monitor._stream
    assert len(stream.store.stamps) < 700
    assert sum(len(history.points) for history in stream._planner.histories.values()) < 700


def test_steps_are_checked():
    monitor = Monitor.of_theory(legos.parse("event A(x: nat) requirement r: always not A(1)").theory)
    assert monitor.is_past_time
    assert [report.values for report in monitor.peek(9, [("A", (1,))])] == [{}]
    assert monitor.step(3, [("A", (0,))]) == []
    for time, events in [(2, []), (3, [("B", ())]), (3, [("A", (-1,))]), (3, [("A", ())])]:
        with pytest.raises(legos.InputError):
            monitor.step(time, events)


class SlowPipe(io.RawIOBase):
    """Gives one line at a time."""

    def __init__(self, text):
        self._lines = iter(text.encode().splitlines(keepends=True))

    def read(self, size):
        return next(self._lines, b"")


@pytest.mark.parametrize(("late", "is_refused"), [("1,Consent", True), ("2,Consent", False)])
def test_a_pause_never_changes_a_verdict_silently(late, is_refused, monkeypatch):
    monkeypatch.setattr(Log, "has_paused", lambda log: True)
    theory = legos.parse("event Use() event Consent() property p: always (Use() -> once Consent())").theory
    reports = Monitor.of_theory(theory).run(SlowPipe(f"time,event\n1,Use\n{late}\n"))
    assert next(reports).status == "violated"
    with pytest.raises(legos.InputError, match=r":3:1.*pause") if is_refused else nullcontext():
        assert list(reports) == []


def test_a_pause_without_a_violation_splits_no_time_point(monkeypatch):
    monkeypatch.setattr(Log, "has_paused", lambda log: True)
    theory = legos.parse("event A() event B() property p: always not (A() and B())").theory
    (report,) = Monitor.of_theory(theory).run(SlowPipe("time,event\n1,A\n1,B\n"))
    assert (report.status, report.only_if) == ("unclear", "together")
