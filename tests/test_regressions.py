"""Inputs that random testing seldom reaches, each with its right answer."""

import pytest

import legos_py as legos
from legos_py.analysis.problems import Problems
from legos_py.evaluate import Evaluator
from legos_py.logic.source import Undecided
from legos_py.logic.trace import TimePoint
from legos_py.smt import Deadline, open_backend
from legos_py.solver.compiled import Code
from legos_py.solver.search import Search
from legos_py.translate.lowering import Lowering
from legos_py.translate.temporal import translate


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


def test_irrational_roots_are_no_evidence_about_rationals():
    assert answer("scenario s: forall x: real. x >= 0 -> exists y: real. y * y = x") in ("unsat", "unknown")
    assert answer("scenario s: forall x: real. exists y: real. 2 * y > x") == "sat"


LARGE = "event A(a: int, b: int) scenario s: eventually forall a: int[0, 15], b: int[0, 15]. A(a, b)"


def test_every_pass_before_the_search_stops_at_the_deadline():
    theory = legos.parse(LARGE).theory
    formula = theory.questions[0].formula
    problems = Problems(theory)
    posed = problems.pose(formula)
    with pytest.raises(Undecided):
        translate(formula, theory, Deadline(0))
    with pytest.raises(Undecided):
        Lowering(posed.encoding).lower(translate(formula, theory), None, Deadline(0))
    with open_backend("z3", Deadline(0), 0) as backend, pytest.raises(Undecided):
        Search(posed.problem, backend, Code())


def test_a_timeout_during_translation_is_unknown():
    result = legos.parse(LARGE).check("s", timeout=1e-9, bound=3)
    assert (result.answer, result.ruled_out) == ("unknown", None)
    assert result.reason.startswith("timeout")


def test_the_evaluator_takes_no_irrational_root():
    theory = legos.parse("scenario q: forall x: real. x >= 0 -> exists y: real. y * y = x").theory
    with open_backend() as backend, pytest.raises(Undecided, match="irrational"):
        Evaluator((TimePoint(0),), theory.events, backend).holds(theory.questions[0].formula)


@pytest.mark.parametrize("number", [float("nan"), float("inf")])
def test_a_number_that_is_not_finite_is_bad_input(number):
    with pytest.raises(legos.InputError, match="cannot be part of a formula"):
        legos.formulas.now + number


def test_diff_refuses_a_rule_set_by_name():
    rules = legos.parse("def_start event A def_end rule_start R1 when A then A rule_end", "r.sleec")
    with pytest.raises(legos.InputError, match=r"two \.legos specifications"):
        legos.parse("event A()").diff(rules)


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("e.x < (if e.b then 1 else (if e.x > 5 then 7 else 0)) and e.x > 5", "sat"),
        ("(if e.b then 1 else (if e.x > 5 then 7 else 0)) < e.x and not e.b and e.x = 6", "unsat"),
        ("e.b = (if e.x = 1 then not e.b else e.b) and e.x = 1", "unsat"),
    ],
)
def test_a_choice_keeps_its_side_of_a_comparison(claim, expected):
    assert answer(f"event E(x: int, b: bool) scenario s: exists e in E. {claim}") == expected
