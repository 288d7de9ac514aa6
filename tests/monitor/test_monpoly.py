import io
import re

import pytest

from legos_py import InputError
from legos_py.analysis import Options
from legos_py.logic.source import Source
from legos_py.monitor import Monitor
from legos_py.monitor.questions import Reading, ask
from legos_py.monpoly.formulas import read_policy
from legos_py.monpoly.signature import read_signature

EVENTS = read_signature(Source("t.sig", "a() b() c()+ p(int) q(n:int)- r(int,int) s(string) f(float) S(int)"))


def policy(text):
    return read_policy(Source("t.mfotl", text), EVENTS)


def rows(text, log, end="complete"):
    reports = Monitor.of_policy(policy(text), end=end, explain=False).run(io.BytesIO(log.encode()))
    return [(report.point, *report.values.values()) for report in reports]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("ONCE a() AND b()", "ONCE (a() AND b())"),
        ("a() AND ONCE b() OR c()", "a() AND (ONCE (b() OR c()))"),
        ("NOT ONCE a() AND b()", "NOT (ONCE (a() AND b()))"),
        ("a() IMPLIES b() SINCE c()", "(a() IMPLIES b()) SINCE c()"),
        ("a() IMPLIES b() IMPLIES c() EQUIV a()", "(a() IMPLIES (b() IMPLIES c())) EQUIV a()"),
        ("ONCE a() SINCE b() UNTIL[0,1] c()", "(ONCE a()) SINCE (b() UNTIL[0,1] c())"),
        ("y <- CNT x p(x) SINCE q(x)", "y <- CNT x (p(x) SINCE q(x))"),
        ("y = x * 7 MOD 4 + 1", "y = x * (7 MOD (4 + 1))"),
        ("ONCE(1,1m) a() (* one *) # two", "ONCE[2,59] a()"),
        ("LET d(u) = p(u) IN d(3) AND a()", "p(3) AND a()"),
        ("∀x. p(x) → ⧫[0,∞) ¬q(x) ∧ true", "FORALL x. p(x) IMPLIES ONCE NOT q(x) AND TRUE"),
        ("S(x) S[0,3] Y X (a() U G a())", "S(x) SINCE[0,3] PREV NEXT (a() UNTIL ALWAYS a())"),
        ("a() T b()", "NOT (NOT a() SINCE NOT b())"),
        ("p(F) AND F = G", "p(F) AND (F = G)"),
    ],
)
def test_precedence_and_spellings(text, meaning):
    assert policy(text).formula == policy(meaning).formula


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(x) AND\n s(x)", "t.mfotl:2:4: error: expected string, but this is int"),
        ("p(x, 1)", "takes 1 argument"),
        ("pp(x)", "did you mean 'p'"),
        ("p(x) and a()", "keywords are in upper case"),
        ("p(x) AND", "ends too early"),
        ("ONCE[2,2) a()", "interval is empty"),
        ("LET d(x) = r(x,y) IN a()", "must be the free variables"),
        ("LET d(x) = p(x) AND s(x) IN a()", "expected string"),
        ("y <- SUM x s(x)", "needs numbers"),
        ("y <- SUM z p(x)", "not a free variable"),
        ('s(x) AND x MATCHES r"\\(a"', "malformed"),
        ("LETPAST d() = a() IN d()", "LETPAST"),
        ("MATCHP[0,1] (a())", "MFODL"),
        ("(* a()", "never closed"),
        ("NOT " * 300 + "a()", "limit of 200 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        policy(text)


@pytest.mark.parametrize(
    ("text", "log", "expected"),
    [
        ("(NOT q(x)) AND p(x)", "@0 p(1)(2) q(2)", [(0, 1)]),
        ("p(x) AND NOT (x = 1 OR x = 2 OR x = 3 OR x = 4 OR q(x))", "@0 p(2)(5)(6) q(6)", [(0, 5)]),
        ("p(x) AND (x = 1 OR x = 2 OR x = 3 OR x = 4 OR q(x))", "@0 p(2)(5)(6) q(6)", [(0, 2), (0, 6)]),
        ("p(x + 1)", "@0 p(5)", [(0, 4)]),
        ("a() AND 0 < x AND x < 3", "@0 @1 a", [(1, 1), (1, 2)]),
        ("HISTORICALLY p(x)", "@0 p(1)(2) @1 p(2)(3)", [(0, 1), (0, 2), (1, 2)]),
        ("p(x) AND EVENTUALLY q(x)", "@0 p(1)(2) @900 q(2)", [(0, 2)]),
        ("p(x) SINCE r(y,x)", "@0 r(1,2)", [(0, 1, 2)]),
        ("r(x,y) AND z = x / y AND NOT y = 0", "@0 r(-7,2)(1,0)", [(0, -7, 2, -3)]),
        ("y <- SUM x ONCE p(x)", "@0 @1 p(5) @2 p(5)", [(0, 0), (1, 5), (2, 5)]),
        ("y <- SUM x ONCE p(x) AND tp(i)", "@1 p(5) @2 p(5)", [(0, 5), (1, 10)]),
        ("y <- MED v; k r(k,v)", "@0 r(1,1)(1,4)(2,9)", [(0, 2.5, 1), (0, 9.0, 2)]),
        ('s(x) AND x MATCHES r"^\\([a-c]+\\)(" (y)', '@0 s("ab(")("xab(")', [(0, "ab(", "ab")]),
        ("f(x) AND y = f2s(x) AND d = FORMAT_DATE(x)", "@0 f(86400)", [(0, 86400.0, "86400.", "1970-01-02")]),
    ],
)
def test_rows(text, log, expected):
    assert rows(text, log) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NOT p(x)", "infinitely many values of 'x'"),
        ("x > 3", "infinitely many"),
        ("r(x,y) AND x / y = 1", "no value"),
    ],
)
def test_what_has_no_answer_is_an_error(text, message):
    with pytest.raises(InputError, match=message):
        rows(text, "@0 r(1,0)")


def test_the_end_of_the_log():
    log = "@0 @1"
    assert rows("NEXT TRUE", log, "monpoly") == [(0,), (1,)]
    assert rows("NEXT TRUE", log, "complete") == rows("NEXT TRUE", log, "settled") == [(0,)]
    assert rows("NOT NEXT NEXT a()", log, "monpoly") == [(0,)]


def answer(assumed, claim):
    rules = {f"r{n}": Reading(policy(text), False) for n, text in enumerate(assumed)}
    return ask(rules, claim and ("claim", Reading(policy(claim), False)), Options(vacuity=False)).answer


@pytest.mark.parametrize(
    ("assumed", "claim", "expected"),
    [
        (["a()", "a() IMPLIES NEXT TRUE"], None, "unsat"),
        (["p(x) IMPLIES ONCE[0,3] q(x)"], "p(x) IMPLIES ONCE[0,5] q(x)", "unsat"),
        (["p(x) IMPLIES ONCE[0,5] q(x)"], "p(x) IMPLIES ONCE[0,3] q(x)", "sat"),
        (["p(x) IMPLIES x < 5"], "(y <- MAX x ONCE p(x)) IMPLIES y < 5", "unsat"),
        (["p(x) IMPLIES x > 5"], "(y <- MIN x p(x)) IMPLIES y > 5", "sat"),
        (["p(x) IMPLIES x = 2"], "(y <- SUM x ONCE p(x)) IMPLIES y <= 2", "unsat"),
        (["p(x) IMPLIES x = 2"], "(y <- SUM x ONCE p(x) AND tp(i)) IMPLIES y <= 2", "sat"),
        ([], "(y <- CNT v; k r(k,v)) IMPLIES y > 0", "unsat"),
        ([], "tp(0) OR PREV TRUE", "unsat"),
        ([], "f(x) IMPLIES x <= 0.1", "sat"),
        ([], "NOT (f(x) AND 1.0 < x AND x < 1.0000000000000002)", "unknown"),
    ],
)
def test_questions(assumed, claim, expected):
    assert answer(assumed, claim) == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('s(x) AND x MATCHES r"a"', "regular expressions"),
        ('s(x) AND x < "b"', "order of strings"),
        ("s(x) AND s2i(x) = 1", "s2i"),
        ("f(x) AND x + 1.0 > x", "floating-point rounding"),
        ("y <- AVG x p(x)", "AVG"),
        ("y <- CNT x p(x) OR q(x)", "CNT or SUM"),
        ("r(x,y) AND x / y = 1", "divisor"),
    ],
)
def test_the_solver_refuses_by_name(text, name):
    with pytest.raises(InputError, match=name):
        answer([], text)
