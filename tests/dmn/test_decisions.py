from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.process import decisions, element, table
from legos_py import dmn
from legos_py.logic.source import InputError


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("dmn") / "model.dmn"

    def load(*parts):
        path.write_text(decisions(*parts))
        return dmn.load(path)

    return load


def literal(text):
    return element("decision", "d", f"<literalExpression><text><![CDATA[{text}]]></text></literalExpression>")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1 + 0.2 = 0.3", True),
        ("1 / 3 + 2 ** -1", Fraction(5, 6)),
        ("1 / 0", None),
        ("missing and false", False),
        ("missing or false", None),
        ("not(missing)", None),
        ("if missing > 1 then 1 else 2", 2),
        ("n in ]1..5[", False),
        ("n in (< 2, [5..6))", True),
        ("n between 1 and 5", True),
        ("some x in [1, 7] satisfies x > n", True),
        ("sum(for x in [1, 2, 9][item < n] return x * 2)", 6),
        ('{a: 1, "b c": a + 1}.b c', 2),
        ("[1, 2, 3][-1]", 3),
        ('date("2024-02-28") + duration("P2D")', "2024-03-01"),
        ('upper case("a") + "b"', "Ab"),
        ("${!missing && n ge 5 ? 'x' : 'y'}", "x"),
        ("${missing + 1}", 1),
    ],
)
def test_expressions(load, text, expected):
    result = load(literal(text)).evaluate("d", {"n": 5})
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        *[("FIRST", 2), ("PRIORITY", 3), ("RULE ORDER", [2, 3, 1]), ("OUTPUT ORDER", [3, 1, 2])],
        *[("COLLECT/SUM", 6), ("COLLECT/MIN", 1), ("COLLECT/MAX", 3), ("COLLECT/COUNT", 3)],
    ],
)
def test_hit_policies(load, policy, expected):
    rows = [("> 0", "2"), ("", "3"), ("< 0", "9"), ("not(4, 6)", "1")]
    order = "<outputValues><text>9, 3, 1, 2</text></outputValues>"
    assert load(table("t", policy, {"n": "number"}, rows, order)).evaluate("t", {"n": 5}) == expected


@pytest.mark.parametrize(
    ("inputs", "message"),
    [({"Age": 5}, "rows 1, 2 of 't' match"), ({"age": 5}, "reads 'Age'"), ({"Age": "5"}, "not a number")],
)
def test_evaluation_says_what_is_wrong(load, inputs, message):
    with pytest.raises(InputError, match=message):
        load(table("t", "UNIQUE", {"Age": "number"}, [("<= 5", "1"), (">= 5", "2")])).evaluate("t", inputs)


def test_what_cannot_be_computed_is_refused_by_name(load):
    with pytest.raises(InputError, match="the function 'sqrt'"):
        load(literal("sqrt(2)")).evaluate()


def test_a_gap_between_integers_is_one_only_for_other_numbers(load):
    rows = [("<= 1", "1"), (">= 2", "2")]
    whole, real = (load(table("t", "UNIQUE", {"n": kind}, rows)).check()[0] for kind in ("integer", "number"))
    assert (whole.findings, real.findings) == ([], [{"rows": [], "input": {"n": 1.5}}])


numbers = st.integers(0, 3)
cells = st.one_of(
    st.just(("-", lambda v, y: True)),
    st.just(("< y", lambda v, y: v < y)),
    numbers.map(lambda n: (f"< {n}", lambda v, y: v < n)),
    numbers.map(lambda n: (f">= {n}", lambda v, y: v >= n)),
    st.builds(lambda a, b: (f"not({a}, {b})", lambda v, y: v not in (a, b)), numbers, numbers),
    st.builds(lambda a, b: (f"({a}..{b}], 0", lambda v, y: a < v <= b or v == 0), numbers, numbers),
)


@settings(max_examples=60)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(["UNIQUE", "FIRST"]))
def test_checks_agree_with_trying_every_input(load, rows, policy):
    def matching(x=0, y=0):
        return [n for n, (a, b) in enumerate(rows, 1) if a[1](x, y) and b[1](y, y)]

    model = load(table("t", policy, {"x": "integer", "y": "integer"}, [(a[0], b[0], "1") for a, b in rows]))
    found = {result.kind: result.findings for result in model.check()}
    hits = [matching(x, y) for x, y in product(range(-3, 7), repeat=2)]
    fired = {row for hit in hits for row in (hit[:1] if policy == "FIRST" else hit)}
    assert [matching(**gap["input"]) for gap in found["gap"]] == [[]] * ([] in hits)
    assert {dead["rows"][0] for dead in found["dead-row"]} == set(range(1, len(rows) + 1)) - fired
    if policy == "UNIQUE":
        assert {tuple(o["rows"]) for o in found["overlap"]} == {
            p for hit in hits for p in combinations(hit, 2)
        }
        assert all(set(o["rows"]) <= set(matching(**o["input"])) for o in found["overlap"])
