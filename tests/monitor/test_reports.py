"""What a report says about its place in the log, and about rows that share a stamp."""

import io
import json
from random import Random

import pytest

import legos_py as legos
from legos_py.monitor import LogOptions, Monitor, text

EVENTS = "event A(x: int) event B(x: int)"
AT_ONCE = "always forall x. A(x) -> B(x)"
BEFORE = "always forall x. A(x) -> once B(x)"
NOT_AFTER = "always forall x. A(x) -> not once B(x)"


def reports(formula, log, end="open", **options):
    theory = legos.parse(f'{EVENTS} requirement r "Why": {formula}').theory
    return list(Monitor.of_theory(theory, end=end).run(io.BytesIO(log.encode()), LogOptions(**options)))


def table(rows):
    return "time,event,x\n" + "\n".join(rows.split())


@pytest.mark.parametrize(
    ("log", "line", "date"),
    [
        ("Title\n\ndate,time,event,x\n1.2.2024,9:00,B,1\n\n1.2.2024,9:05,A,2\n", 6, "1.2.2024 9:05"),
        ("tp,time,event,x\n0,1,B,2\n1,2,B,3\n1,2,A,2\n1,2,A,4\n", 5, None),
        (
            '[\n{"time": "2024-01-01",\n"event":"B","x":1},\n{"time": "2024-01-02", "event": "A", "x": 2}]',
            4,
            "2024-01-02",
        ),
        ("\n\n@1 B(\n1)\n# @\n\n  @2\nA(2)\n@3", 7, None),
    ],
)
@pytest.mark.parametrize("chunk", [3, 1000])
def test_a_report_has_its_row_and_the_prose(log, line, date, chunk, monkeypatch):
    monkeypatch.setattr(text, "CHUNK", chunk)
    assert [(r.prose, r.line, r.date) for r in reports(BEFORE, log)] == [("Why", line, date)]


@pytest.mark.parametrize(
    ("formula", "rows", "expected"),
    [
        (AT_ONCE, "1,A,1 1,B,1 1,A,2", [("unclear", 2, "ordered"), ("violated", 4, None)]),
        (BEFORE, "1,B,1 1,A,1 2,A,2 2,B,2 3,A,1", [("unclear", 4, "ordered")]),
        (NOT_AFTER, "1,A,2 1,A,1 1,B,1 2,A,1", [("unclear", 3, "together"), ("violated", 5, None)]),
        (BEFORE, "1,A,1 1,A,1", [("violated", 2, None), ("violated", 3, None)]),
        ("always forall x. A(x) -> eventually[0, 5] B(x)", "1,B,1 1,A,1", [("pending", 3, None)]),
        (
            "forall a in A. count(e in A if e.time = a.time) < 2",
            "1,A,1 1,A,1 2,B,1",
            [("violated", 2, None), ("violated", 3, None)],
        ),
    ],
)
def test_what_depends_on_rows_with_one_stamp_is_unclear(formula, rows, expected):
    assert sorted([(r.status, r.line, r.only_if) for r in reports(formula, table(rows))]) == expected


def entries(*rows):
    return "\n".join(json.dumps({"time": time, "x": 1, **more}) for time, more in rows)


A, B, NAMED_B, EMPTY = {"event": "A"}, {"event": "B"}, {"event": "B", "tp": 0}, {"events": []}


@pytest.mark.parametrize("chunk", [3, 1000])
@pytest.mark.parametrize(
    "log",
    [
        "time,tp,event,x\n1,,A,1\n1,,B,1\n",
        entries((1, A), (1, B), (2, NAMED_B)),
        entries((1, A), (1, B), (2, EMPTY)),
    ],
)
def test_rows_that_name_no_time_point_are_read_both_ways(log, chunk, monkeypatch):
    monkeypatch.setattr(text, "CHUNK", chunk)
    assert [report.status for report in reports(AT_ONCE, log)] == ["unclear"]


@pytest.mark.parametrize(
    "log",
    [
        "time,tp,event,x\n1,,A,1\n1,0,B,1\n",
        entries((0, NAMED_B), (1, A), (1, B)),
        entries((0, EMPTY), (1, A), (1, B)),
        entries((0, B), (1, {"event": "A", "tp": 1}), (1, NAMED_B)),
    ],
)
def test_a_log_that_names_only_some_time_points_needs_the_option_for_a_shared_stamp(log):
    with pytest.raises(legos.InputError, match=r":3:1: .* --same-stamp"):
        reports(AT_ONCE, log)
    assert [report.status for report in reports(AT_ONCE, log, same_stamp="ordered")] == ["violated"]
    assert reports(AT_ONCE, log, same_stamp="together") == []


def test_the_default_is_what_both_readings_have(monkeypatch):
    monkeypatch.setattr(text, "CHUNK", 16)
    duties = ["prev B(x)", "next B(x)", "eventually[0, 2] B(x)", "always[0, 1] not B(x)", "eventually B(x)"]
    for seed in range(20):
        random, end = Random(seed), ("complete", "open")[seed % 2]
        formula = f"always forall x. A(x) -> {duties[seed % 5]}"
        everything = [f"{event},{x}" for event in "AB" for x in range(2)]
        log = table(" ".join(f"{t},{row}" for t in range(12) for row in random.sample(everything, t % 3)))

        def found(status, formula=formula, log=log, end=end, **options):
            return {
                (r.time, r.values["x"]) for r in reports(formula, log, end, **options) if r.status == status
            }

        ordered, together = (found("violated", same_stamp=reading) for reading in ("ordered", "together"))
        assert (found("violated"), found("unclear")) == (ordered & together, ordered ^ together), seed


def test_the_command_says_how_to_settle_it(legos_command, tmp_path):
    (tmp_path / "p.legos").write_text(f"{EVENTS} requirement r: {AT_ONCE}")
    (tmp_path / "p.sig").write_text("A(x:int) B(x:int)")
    (tmp_path / "p.mfotl").write_text("A(x) AND NOT B(x)")

    def run(*options, policy="p.legos"):
        return legos_command("monitor", tmp_path / policy, *options, input=table("1,A,1 1,B,1"))

    assert (run().exit_code, json.loads(run("--json").stdout)["unclear"]) == (3, 1)
    assert "x = 1; violated only with --same-stamp ordered" in run().stdout
    assert [run("--same-stamp", reading).exit_code for reading in ("ordered", "together")] == [1, 0]
    assert ":2:1: error: the verdict here depends" in run("--format", "monpoly", policy="p.mfotl").stderr


@pytest.mark.parametrize(("stamp", "spelling"), [("1704067200000", "ms"), ("20240101", "%Y%m%d")])
def test_other_numbers_are_not_taken_for_seconds(stamp, spelling):
    formula, log = "always forall x. A(x) -> once[0, 1d] B(x)", table(f"{stamp},A,1")
    with pytest.raises(legos.InputError, match="does not look like seconds"):
        reports(formula, log)
    with pytest.raises(legos.InputError, match="does not look like seconds"):
        reports(formula, "date,event,x\n45292,A,1")
    assert [report.time for report in reports(formula, log, date_format=spelling)] == [1_704_067_200]
