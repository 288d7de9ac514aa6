"""A folded formula means what the plain one does, also where a term is undefined."""

from fractions import Fraction
from random import Random

import pytest

from legos_py.evaluate import Evaluator
from legos_py.logic.folding import map_folded, operation, opposite, quantified, quantify, substitute, within
from legos_py.logic.sorts import INT
from legos_py.logic.syntax import (
    COMPARISONS,
    FALSE,
    TRUE,
    Aggregate,
    Atom,
    Field,
    Op,
    Quantifier,
    Var,
    constant,
)
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event, TimePoint
from legos_py.smt import open_backend

X, Y, ONE = Var("x", INT), Var("y", INT), constant(1)
LEAST = Aggregate("min", "e", "E", Field("e", "n", INT), TRUE)


def term(random, depth):
    if not depth:
        return random.choice([X, LEAST, *map(constant, (0, 1, -2))])
    op = random.choice(["+", "+", "-", "if"])
    args = (term(random, depth - 1), term(random, random.randrange(depth)))
    return Op(op, (formula(random, 0), *args) if op == "if" else args)


def formula(random, depth):
    if not depth:
        compared = Op(random.choice(sorted(COMPARISONS)), (term(random, 0), term(random, 0)))
        return random.choice([TRUE, FALSE, Atom("E", (X,)), compared])
    op = random.choice(["and", "or", "->", "<->", "not", "if", "<=", "!="])
    part = term if op in COMPARISONS else formula
    return Op(op, tuple(part(random, depth - 1) for _ in range({"not": 1, "if": 3}.get(op, 2))))


def folded(expr):
    return map_folded(expr, folded)


@pytest.mark.parametrize("events", [(), (Event("E", ("n",), (1,)),)])
def test_folding_keeps_the_meaning(events):
    random = Random(0)
    with open_backend() as backend:
        evaluator = Evaluator((TimePoint(0, events),), {"E": EventType("E", {"n": INT})}, backend)
        for plain in [formula(random, 3) for _ in range(150)]:
            truth = evaluator.holds(plain, 0, {"x": 1})
            assert evaluator.holds(folded(plain), 0, {"x": 1}) == truth, plain
            assert evaluator.holds(opposite(plain), 0, {"x": 1}) != truth, plain
            assert evaluator.holds(substitute(plain, {"x": ONE})) == truth, plain


def test_only_a_comparison_of_defined_terms_is_turned_round():
    assert opposite(Op("<", (X, Op("div", (Y, ONE))))).op == ">="
    for doubtful in (LEAST, Op("div", (ONE, Y)), Op("mod", (Y, constant(0)))):
        assert opposite(Op("<", (X, doubtful))).op == "not"


def test_constants_are_worked_out():
    assert operation("+", operation("+", ONE, X), constant(-1)) == X
    assert operation("/", ONE, constant(2)) == constant(Fraction(1, 2))
    assert operation("div", ONE, constant(0)) == Op("div", (ONE, constant(0)))
    assert within(X, ONE, ONE) == Op("=", (X, ONE)) and within(X, None, None) == TRUE


def test_a_sort_has_a_value_but_an_event_may_have_no_object():
    assert quantify("exists", [X, Y], TRUE) == TRUE
    assert quantified("exists", "e", "E", TRUE) == Quantifier("exists", "e", "E", TRUE)
    assert quantified("forall", "e", "E", FALSE) == Quantifier("forall", "e", "E", FALSE)
    assert quantified("exists", "e", "E", FALSE) == FALSE
