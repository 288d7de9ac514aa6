"""Sliding aggregates against the general plans, on logs too long for the slow twin."""

import os
from random import Random

import pytest

import legos_py as legos
from legos_py.evaluate import shortcuts, stream, tally
from legos_py.logic.source import Source
from legos_py.monitor import Monitor
from legos_py.monpoly.formulas import read_policy
from legos_py.monpoly.signature import read_signature

ROUNDS = int(os.environ.get("LEGOS_ROUNDS", 20))
SIGNATURE = read_signature(Source("t.sig", "p(u:int,a:int) q(u:int,a:int) f(u:int,a:float) t(u:int)"))
EVENTS = "event p(u: int, a: int) event q(u: int, a: int) event t(u: int)"


def random_point(random, time, events):
    rows = [(e, (random.randrange(3), random.randrange(-2, 4))) for e in "ppq" if random.random() < 0.4]
    rows += [("t", (random.randrange(4),))] * (random.random() < 0.2)
    if "f" in events and random.random() < 0.5:
        rows.append(("f", (random.randrange(3), random.choice((0.1, 0.7, -2.5, 1e16, 5e-324)))))
    return time, rows


def grouping(random):
    interval = random.choice(("[0,3]", "[1,6]", "[2,2]", "", "[2,*)"))
    body = random.choice(
        [
            f"ONCE{interval} p(u,a)",
            f"ONCE{interval} (p(u,a) AND tp(i))",
            f"ONCE{interval} (f(u,a) AND ts(i))",
            f"ONCE{interval} (p(u,a) AND NOT EVENTUALLY[0,2] t(u))",
            f"(ONCE{interval} (p(u,a) OR q(u,a))) AND a > 0",
            "EVENTUALLY[0,3] p(u,a)",
            f"EXISTS b. ONCE{interval} (p(u,a) AND q(u,b))",
            f"(NOT q(u,a)) SINCE{interval} p(u,a)",
            f"((NOT t(u)) AND NOT q(u,a)) SINCE{interval} p(u,a)",
        ]
    )
    op = random.choice(("CNT", "SUM", "AVG", "MED", "MIN", "MAX"))
    limit = "1.0" if op in ("AVG", "MED") or ("f(" in body and op != "CNT") else "1"
    total = (
        f"(s <- {op} a{random.choice(('; u', '; u', ''))} {body}){random.choice(('', f' AND s > {limit}'))}"
    )
    around = ["{}", "{}", "t(u) AND {}", "t(0) AND {}", "t(u) AND EVENTUALLY[0,2] {}", "PREV {}"]
    policy = read_policy(Source("t.mfotl", random.choice(around).format(total)), SIGNATURE)
    return lambda end: Monitor.of_policy(policy, end=end)


def windows(random):
    def window():
        interval, row = random.choice(("[0,3]", "[1,6]", "", "[2,*)")), random.choice(("p(u,a)", "q(a,u)"))
        operator = random.choice(("ONCE", "ONCE", "(NOT q(u,a)) SINCE", "(NOT t(u)) SINCE", "q(u,a) SINCE"))
        return random.choice([f"({operator}{interval} {row})"] * 3 + [f"(EVENTUALLY[0,2] {row})"])

    trigger, sign = random.choice(("", "", "t(0) AND")), random.choice(("", "NOT"))
    text = f"{trigger} {window()} AND {sign} {window()} AND a < 3"
    policy = read_policy(Source("t.mfotl", text), SIGNATURE)
    return lambda end: Monitor.of_policy(policy, end=end)


def objects(random):
    anchor = random.choice(("now", "now", "d.time"))
    limits = [
        f"e.time < {anchor}",
        f"e.time <= {anchor}",
        f"e.time + 2 < {anchor}",
        f"e.time <= {anchor} + 2",
    ]
    conditions = [random.choice(limits + ["@e <= @d"] * (anchor != "now"))]
    conditions += random.choice(([], [f"e.time > {anchor} - 5"], [f"e.time / 4 = {anchor} / 4"]))
    conditions += random.choice(([], ["e.a > 0"])) + random.choice(([], ["e.u = u"], ["e.u = u"]))
    among = " and ".join(conditions)
    claim = random.choice(
        [f"{op}(e.a for e in p if {among}) {c} 2" for op in ("sum", "min", "max") for c in ("<", ">=", "!=")]
        + [f"count(e in p if {among}) < 3", f"exists e in p. {among}"] * 3
        + [f"max(e.a for e in p if {among}) < 1 + count(e in q if {among})"] * 2
        + [f"count(e in p if {among}) <= 1 + count(e in q if {among})"] * 2
    )
    claim = random.choice(("{}", "not ({})")).format(claim)
    near = "u = d.u and @d < @c and d.time + 3 > c.time"
    around = [
        "forall d in q. forall u: int. u = d.u -> {}",
        f"forall c in t, d in q. forall u: int. ({near}) -> {{}}",
    ]
    if anchor == "now":
        around = [
            "always forall u: int. t(u) -> {}",
            "always forall u: int. {}",
            "always forall u: int. t(u) -> once[0, 3] ({})",
        ]
    theory = legos.parse(f"{EVENTS} requirement r: {random.choice(around).format(claim)}").theory
    return lambda end: Monitor.of_theory(theory, end=end)


def watched(monitor, seed, shown):
    random, time, reports = Random(seed), 0, []
    for _ in range(40):
        time += random.choice((0, 0, 1, 1, 2, 7))
        if random.random() < 0.3:
            monitor.peek(*random_point(random, time + random.randrange(3), monitor.events))
        reports += monitor.step(*random_point(random, time, monitor.events))
    return {shown(report) for report in reports + monitor.finish()}


@pytest.mark.parametrize("style", [grouping, windows, objects])
def test_shortcuts_change_no_verdict(style, monkeypatch):
    # A shortcut also names the group that an aggregate over objects fails for.
    shown = repr if style is not objects else lambda report: report[:3]
    taken = 0
    for seed in range(ROUNDS):
        new_monitor, end = style(Random(seed)), ("open", "complete")[seed % 2]
        with monkeypatch.context() as patch:
            patch.setattr(shortcuts, "Shortcuts", lambda planner: None)
            expected = watched(new_monitor(end), seed, shown)
        with monkeypatch.context() as patch:
            patch.setattr(stream, "FORGET_EVERY", 1)
            monitor = new_monitor(end)
            histories = monitor._stream._planner.histories.values()
            taken += any(isinstance(h, tally.Tally) or h.followers for h in histories)
            assert watched(monitor, seed, shown) == expected, seed
    assert taken > ROUNDS // 2


def test_an_infinite_float_leaves_the_window():
    policy = read_policy(Source("t.mfotl", "s <- SUM a ONCE[0,1] f(u,a)"), SIGNATURE)
    monitor = Monitor.of_policy(policy)
    values = [float("inf"), 0.1, 0.2]
    sums = [monitor.step(time, [("f", (0, value))])[0].values["s"] for time, value in enumerate(values)]
    assert sums == [float("inf"), float("inf"), 0.1 + 0.2]


@pytest.mark.parametrize(
    "text",
    [
        "(ONCE p(u,a)) AND (NOT t(u)) AND (6 / a = 3 OR u = 7)",
        "(s <- SUM a; u ONCE p(u,a)) AND (NOT t(u)) AND (6 / s = 3 OR u = 7)",
        "(ONCE (f(u,a) AND u > 1)) AND (NOT ONCE (f(u,a) AND t(u))) AND a / a > 0.5",
        "s <- SUM a (ONCE (f(u,a) AND NOT t(u))) AND a / a > 0.5",
    ],
)
def test_no_shortcut_divides_before_the_guard(text):
    monitor = Monitor.of_policy(read_policy(Source("t.mfotl", text), SIGNATURE))
    events = [("p", (1, 0)), ("p", (2, 2)), ("f", (1, 0.0)), ("f", (2, 2.0)), ("t", (1,))]
    assert [set(report.values.values()) for report in monitor.step(0, events)] == [{2}]
