"""Inputs that random testing seldom reaches, each with its right answer."""

import pytest

import legos_py as legos


def answer(text, **options):
    (result,) = legos.parse(text).check_all(**options)
    return result.answer


def translated(text):
    return str(legos.parse(text).translate())


NO_X_WITH_BOTH = "E(1, 1) and E(2, 2) and not exists x. forall y. (y = 1 or y = 2) -> E(x, y)"


@pytest.mark.parametrize("reading", [str, translated])
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (NO_X_WITH_BOTH, "sat"),
        (f"E(1, 2) and {NO_X_WITH_BOTH}", "unsat"),
        ("E(1, 1) and (next E(2, 2)) and not eventually forall y. (y = 1 or y = 2) -> E(y, y)", "sat"),
    ],
)
def test_copies_of_one_atom_keep_their_own_objects(reading, formula, expected):
    assert answer(reading(f"event E(a: int, b: int) scenario s: eventually ({formula})")) == expected


@pytest.mark.parametrize(
    "claim",
    [
        "half(3) = 1.5",
        "through(3) = 1.5",
        "itself(3) / 2 = 1.5",
        "divided(3) = 1",
        "always forall n. Whole(n) -> 2 * half(n) = n",
        "always (Amount(0.5) -> paid(_))",
    ],
)
def test_an_integer_passed_for_a_real_parameter_is_divided_exactly(claim):
    text = f"""
        event Whole(n: int)
        event Amount(x: real)
        define half(x: real) = x / 2
        define divided(x) = x / 2
        define through(x: real) = divided(x)
        define itself(x: real) = x
        define paid(x: real) = Amount(x)
        property p: {claim}"""
    assert answer(text) == "unsat"


def test_translation_avoids_the_values_of_sorts_that_no_event_has():
    text = "sort S = {e1, e2, p1, p2} event A() scenario s: exists x: S. x != p1 and eventually A()"
    assert answer(translated(text)) == "sat"


def test_a_term_that_grows_deep_as_its_variables_are_replaced():
    ones = " * 1" * 150
    text = f"event A(x: int) scenario s: exists e in A, x: int. x = e.x{ones} and x{ones} = 7"
    assert legos.parse(text).check("s").trace[0].events[0].values == (7,)
