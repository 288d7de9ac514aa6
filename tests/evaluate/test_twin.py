"""The evaluator and the monitor against the definitions, on random formulas and traces."""

import os
from itertools import product
from random import Random

import pytest
from exhaustive import FACTS
from random_specs import Generator
from slow_evaluator import Slow

import legos_py as legos
from legos_py.evaluate import Evaluator, find_violation, planner, stream
from legos_py.logic.source import Source
from legos_py.logic.trace import Event, TimePoint
from legos_py.monitor import Monitor
from legos_py.monpoly.formulas import read_policy
from legos_py.monpoly.signature import read_signature
from legos_py.smt import open_backend

ROUNDS = int(os.environ.get("LEGOS_ROUNDS", 80))
EVENTS = "sort S event A() event B(x: int[0, 1]) event C(s: S)"


@pytest.fixture(autouse=True)
def forget_at_once(monkeypatch):
    monkeypatch.setattr(stream, "FORGET_EVERY", 1)


def random_trace(random, facts, length, strict=False):
    trace, stamp = [], 0
    for _ in range(random.randint(1, length)):
        stamp += random.choice((strict, strict, 1, 1, 2, 3))
        trace.append((stamp, [fact for fact in facts if random.random() < 0.3]))
    return trace


def theory_of(formula, strict=False):
    return legos.parse(f"{'time strict' * strict} {EVENTS} requirement r: {formula}").theory


def stepped(monitor, trace):
    reports = []
    for stamp, events in trace:
        monitor.peek(stamp + 1, FACTS if "A" in monitor.events else ())
        foreseen = monitor.peek(stamp, events)
        reports += (new := monitor.step(stamp, events))
        assert sorted(map(repr, foreseen)) == sorted(map(repr, new))
    return reports


def test_replay(monkeypatch):
    with open_backend() as backend:
        for seed in range(ROUNDS * 2):
            random = Random(seed)
            monkeypatch.setattr(planner, "_SHORT_TRACE", seed % 2 * 100)  # long traces have other plans
            text = Generator(random).statement()
            theory, trace = theory_of(text), random_trace(random, FACTS, 5)
            formula = theory.requirements[0].formula
            points = [
                TimePoint(t, tuple(Event(e, (), values) for e, values in events)) for t, events in trace
            ]
            evaluator = Evaluator(tuple(points), theory.events, backend)
            expected = Slow(trace, theory.events).value(formula, 0, {})
            assert evaluator.holds(formula) == expected, (seed, text, trace)
            if not expected:
                assert find_violation(formula, evaluator).point < len(trace)


def bounded_objects(random, generator):
    """A formula in the style of FOL*, where comparisons keep objects near each other in time."""
    limits = ["d.time <= e.time + 2", "d.time < e.time", "@d <= @e", "@d = @e + 1", "e.time - d.time < 3"]
    limits += ["@d > @e", "d.time >= e.time + 1", "not d.time > e.time", "@e - 2 <= @d", "d.time = e.time"]
    scope = {"e": random.choice("ABC"), "d": random.choice(("A", "B", "C", "time"))}
    near = " and ".join(random.sample(limits, 2))
    body = f"(at {random.choice('ed')}. {generator.formula(2, scope)})"
    inner = random.choice(
        [f"exists d in {scope['d']}. {near} and {body}", f"forall d in {scope['d']}. {near} -> {body}"]
        + [f"count(d in {scope['d']} if {near} and {body}) < 2"] * (scope["d"] != "time")
    )
    return f"forall e in {scope['e']}. {inner}"


@pytest.mark.parametrize("style", ["always", "objects", "any"])
def test_monitor(style):
    for seed in range(ROUNDS):
        random = Random(seed)
        generator, strict = Generator(random, aggregates=seed % 2), seed % 5 == 0
        generator.metric = True
        text = {
            "always": lambda r, g: f"always {g.formula(r.randint(2, 4), {})}",
            "objects": bounded_objects,
            "any": lambda r, g: g.statement(),
        }[style](random, generator)
        theory, trace = theory_of(text, strict), random_trace(random, FACTS, 12, int(strict))
        formula, slow, case = theory.requirements[0].formula, Slow(trace, theory.events), (seed, text, trace)

        whole = Monitor.of_theory(theory, end="complete")
        broken = {report.point for report in stepped(whole, trace) + whole.finish()}
        assert (not broken) == slow.value(formula, 0, {}), case
        if style == "always":
            assert broken == {i for i in range(len(trace)) if not slow.value(formula.args[0], i, {})}, case

        # What is called violated on a beginning of the trace stays so; what is not mentioned stays met.
        cut = random.randint(1, len(trace))
        part = Monitor.of_theory(theory)
        reports = stepped(part, trace[:cut]) + part.finish()
        assert {report.point for report in reports if report.status == "violated"} <= broken, case
        if not any(part in text for part in ("*)", "always (", "eventually (", "until (", " in ")):
            unbounded = any(f"{op} " in text[7:] for op in ("always", "eventually", "until"))
            if style == "always" and not unbounded:
                assert {point for point in broken if point < cut} <= {report.point for report in reports}, (
                    case
                )


def test_statements_do_not_forget_for_each_other():
    for seed in range(ROUNDS // 8):
        random = Random(seed)
        generator = Generator(random, aggregates=False)
        generator.metric = True
        texts = [f"requirement {name}: always {generator.formula(2, {})}" for name in "abc"]
        theory, trace = legos.parse(" ".join([EVENTS, *texts])).theory, random_trace(random, FACTS, 30)

        def reports(names, theory=theory, trace=trace):
            monitor = Monitor.of_theory(theory, names)
            return [repr(r) for r in [r for point in trace for r in monitor.step(*point)] + monitor.finish()]

        assert sorted(reports("abc")) == sorted(reports("a") + reports("b") + reports("c")), seed


NUMBERS = range(-2, 7)
SIGNATURE = read_signature(Source("t.sig", "p(int) q(int) r(int,int)"))
ROWS = [(e, (x,)) for e in "pq" for x in range(3)] + [("r", xy) for xy in product(range(2), range(3))]


def open_formula(random, depth):
    def sub():
        return open_formula(random, depth - 1)

    x, y = random.choice("xy"), random.choice("xy")
    low = random.choice((0, 0, 1))
    interval = random.choice(("", f"[{low},{low + 2}]", f"[{low},{low}]", f"[{low},*)"))
    if depth == 0:
        atoms = [f"p({x})", f"q({x})", f"r({x},{y})", "r(x,y)", f"r({x},_)", f"r(1,{x})"]
        return random.choice([*atoms, *atoms, f"p({x} + 1)", f"{x} = 1", f"(p({x}) AND {x} < 2)"])
    unary = random.choice(("PREV", "NEXT", "ONCE", "ONCE", "EVENTUALLY", "HISTORICALLY", "ALWAYS"))
    binary = random.choice(("SINCE", "UNTIL"))
    grouping = random.choice(("CNT", "MAX", "MIN"))
    return random.choice(
        [
            lambda: f"({sub()} {random.choice(('AND', 'AND', 'OR', 'AND NOT', 'IMPLIES'))} {sub()})",
            lambda: f"({sub()} AND {sub()})",
            lambda: f"({unary}{interval} {sub()})",
            lambda: f"({random.choice(('', 'NOT'))} {sub()} {binary}{interval} {sub()})",
            lambda: f"({random.choice(('EXISTS', 'FORALL'))} {x}. {sub()})",
            lambda: f"(y <- {grouping} y; x (ONCE{interval} r(x,y)) AND {sub()})",
        ]
    )()


def test_rows_of_open_formulas():
    listed = 0
    for seed in range(ROUNDS * 2):
        random = Random(seed)
        text = random.choice(("", "r(x,y) AND ", "p(x) AND NOT ")) + open_formula(
            random, random.randint(1, 3)
        )
        policy, trace = read_policy(Source("t.mfotl", text), SIGNATURE), random_trace(random, ROWS, 8)
        if text.count("<-") > 1:
            continue  # too slow for the twin
        slow, names = Slow(trace, SIGNATURE, NUMBERS), [variable.name for variable in policy.variables]
        expected = {
            (i, row)
            for i in range(len(trace))
            for row in product(NUMBERS, repeat=len(names))
            if slow.value(policy.formula, i, dict(zip(names, row, strict=True)))
        }
        monitor = Monitor.of_policy(policy, end="complete", explain=False)
        if any(NUMBERS[-1] in row for _, row in expected):
            with pytest.raises(legos.InputError, match="infinitely many"):
                [monitor.step(*point) for point in trace] + monitor.finish()
            continue
        reports = [report for point in trace for report in monitor.step(*point)] + monitor.finish()
        assert sorted((r.point, tuple(r.values.values())) for r in reports) == sorted(expected), (
            seed,
            text,
            trace,
        )
        listed += bool(expected)
    assert listed > ROUNDS // 2
