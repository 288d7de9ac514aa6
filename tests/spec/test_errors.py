import pytest

import legos_py as legos

HEAD = "sort S\nsort Role = {clerk, boss}\nevent A()\nevent B(x: int)\nevent C(s: S, r: Role)\n"


def errors(text):
    with pytest.raises(legos.InputError) as caught:
        legos.parse(text, "f.legos")
    return [str(diagnostic) for diagnostic in caught.value.diagnostics]


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("scenario q: eventually Aa()", 24, "unknown event or definition 'Aa'; did you mean 'A'?"),
        ("scenario q: eventually C(_, clerc)", 29, "did you mean 'clerk'?"),
        ("scenario q: exists c in C. c.rr = boss", 28, "'C' has no field 'rr'; did you mean 'r'?"),
        ("scenario q: eventually B(1, 2)", 24, "B(x) takes 1 argument, not 2"),
        ("scenario q: eventually B(boss)", 26, "expected an integer, but this is a value of sort Role"),
        ("scenario q: eventually B(0.5)", 26, "expected an integer"),
        ("scenario q: eventually exists x. B(x) and C(x, _)", 45, "expected a value of sort S"),
        ("scenario q: eventually exists x. A()", 24, "nothing tells the sort of 'x'"),
        ("scenario q: exists c in C. c.s < c.s", 28, "expected a number"),
        ("scenario q: A()", 13, "put 'always', 'eventually' or 'initially' before it"),
        ("scenario q: once A()", 13, "first time point only"),
        ("scenario q: now > 3", 13, "first time point only"),
        ("scenario q: forall b in B. eventually A()", 28, "write 'at b.'"),
        ("scenario q: eventually (once A() and B(1))", 25, "once (A() and B(1))  or  (once A()) and B(1)"),
        ("scenario q: always A() -> B(1)", 13, "always (A() -> B(1))  or  (always A()) -> B(1)"),
        (
            "scenario q: always (A() -> B(1) since A())",
            21,
            "(A() -> B(1)) since A()  or  A() -> (B(1) since A())",
        ),
        (
            "scenario q: always (A() until B(1) or A())",
            21,
            "(A() until B(1)) or A()  or  A() until (B(1) or A())",
        ),
        ("scenario q: eventually[3, 1] A()", 23, "ends before it starts"),
        ("scenario q: eventually[0, 3w] A()", 27, "unknown unit 'w'"),
        ("scenario q: eventually B(1 / 0)", 30, "division by zero"),
        ("scenario q: eventually (A() & A())", 29, "write and"),
        ("scenario q: eventually (A()", 27, "the declaration ends too early"),
        ("event D(count: int)", 9, "'count' is a reserved word"),
        ("event D(time: int)", 9, "'time' is a reserved word"),
        ("scenario q: eventually forall next. B(next)", 31, "'next' is a reserved word"),
        ("event D(x: Rol)", 12, "unknown sort 'Rol'; did you mean 'Role'?"),
        ("event A(x: int)", 7, "'A' is already declared"),
        ("define f(x) = f(x)", 15, "'f' is defined in terms of itself"),
        ("sort T = int[3, 2]", 13, "no values"),
        ('include "nowhere.legos"', 9, "there is no file"),
        ("scenario q: " + "not " * 300 + "true", 813, "limit of 200 levels"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_is_named_at_its_place(line, column, message):
    first = errors(HEAD + line)[0]
    assert first.startswith(f"f.legos:6:{column}: error: ")
    assert message in first.splitlines()[0]


def test_the_source_line_is_shown_with_a_caret():
    assert errors("event A()\nscenario q: always Zed()")[0].splitlines()[1:] == [
        "    scenario q: always Zed()",
        "                       ^^^",
    ]


def test_every_mistake_is_reported_once():
    found = errors(
        "event A(x int)\nevent B()\nscenario p: always (A(1) and Y() and Z())\n"
        "scenario q: always (B()\nscenario r: B()"
    )
    assert [error.split(":")[1] for error in found] == ["1", "3", "3", "4", "5"]


def test_a_variable_divisor_is_refused_by_the_solver():
    spec = legos.parse("event B(x: int)\nscenario q: exists b in B. 6 / b.x = 2")
    with pytest.raises(legos.InputError, match=r"2:32: error: the solver needs a constant"):
        spec.check("q")
