from fractions import Fraction
from itertools import combinations

import pytest
from corpus import CORPUS, needs_corpus, rows
from hypothesis import given, settings
from hypothesis import strategies as st
from random_specs import Generator

import legos_py as legos
from legos_py.logic.source import InputError, Undecided
from legos_py.smt import Deadline, pysmt_drivers, text
from legos_py.smt.pysmt_backend import PySmtBackend

needs_cvc5 = pytest.mark.skipif(not pysmt_drivers.is_installed("cvc5"), reason="cvc5 is not installed")
each_solver = pytest.mark.parametrize("name", [pytest.param("cvc5", marks=needs_cvc5), "pysmt-z3"])


def solver_of(backend, **sorts):
    solver = backend.solver()
    for symbol, sort in sorts.items():
        solver.declare(symbol, sort)
    return solver


@each_solver
def test_values_cores_and_increments(name):
    solver = solver_of(PySmtBackend(name, Deadline(None), 7), a="Bool", b="Bool", c="Bool", n="Int", q="Real")
    solver.add(f"(=> a (and (= n (- {10**30})) (= (* 3.0 q) (- (/ 1.0 2.0)))))")
    assert solver.check(["a"]) is True
    solver.add("(=> b (distinct (< n 0) a))")
    assert [repr(solver.value(symbol)) for symbol in "anq"] == ["True", str(-(10**30)), "Fraction(-1, 6)"]
    assert solver.check(["c", "a", "b"]) is False
    assert sorted(solver.core()) == ["a", "b"]
    assert solver.check(["b"]) is True


@each_solver
@pytest.mark.parametrize(
    ("sort", "formula", "value"),
    [
        ("Int", f"(= v {text.truncating('div', '(- 7)', 2)})", -3),
        ("Int", f"(= v {text.truncating('mod', '(- 7)', -2)})", -1),
        ("Int", "(and (> v 4) (< v 7) (not (exists ((w Int)) (= v (* 2 w)))))", 5),
        ("Int", "(forall ((w Int)) (< w v))", None),
        ("Real", "(= (+ v v) (to_real 4))", Fraction(2)),
    ],
)
def test_find(name, sort, formula, value):
    found = PySmtBackend(name, Deadline(None), 0).find("v", sort, formula)
    assert (found, type(found)) == (value, type(value))


def pigeonhole(backend):
    pigeons = [f"p{n}" for n in range(16)]
    solver = solver_of(backend, hard="Bool", **dict.fromkeys(pigeons, "Int"))
    facts = [f"(and (< 0 {p}) (< {p} 16))" for p in pigeons]
    facts += [f"(not (= {p} {q}))" for p, q in combinations(pigeons, 2)]
    solver.add(f"(=> hard {text.all_of(facts)})")
    return solver


@each_solver
def test_the_deadline_stops_a_hard_check(name):
    with pytest.raises(Undecided, match="timeout"):
        pigeonhole(PySmtBackend(name, Deadline(0.3), 0)).check(["hard"])


@each_solver
def test_a_solver_goes_on_after_its_steps_ran_out(name):
    backend = PySmtBackend(name, Deadline(None), 0)
    solver = pigeonhole(backend)
    assert [solver.check(["hard"], steps=100_000) for _ in range(2)] == [None, None]
    assert backend.steps >= 200_000
    solver.add("(not hard)")
    assert (solver.check(), solver.check(["hard"])) == (True, False)


def test_unknown_and_missing_solvers_are_named(monkeypatch):
    with pytest.raises(InputError, match="no solver named 'msat'; the choices are cvc5"):
        PySmtBackend("msat", Deadline(None), 0)
    monkeypatch.setattr(pysmt_drivers, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"legos-py\[cvc5\]"):
        PySmtBackend("cvc5", Deadline(None), 0)


@needs_cvc5
@settings(max_examples=25)
@given(random=st.randoms(use_true_random=True))
def test_cvc5_agrees_with_z3(random):
    spec = legos.parse(Generator(random).specification())
    ours, theirs = (
        spec.check("question", minimal=True, vacuity=False, timeout=None, solver=name)
        for name in ("z3", "cvc5")
    )
    assert (theirs.answer, theirs.volume) == (ours.answer, ours.volume), str(spec)


@needs_corpus
@needs_cvc5
@pytest.mark.parametrize("row", rows("semantics/expected.tsv"), ids=lambda row: row["question"])
def test_cvc5_on_the_corpus(row):
    bound = None if row["bound"] == "-" else int(row["bound"])
    spec = legos.load(CORPUS / "semantics" / row["file"])
    result = spec.check(
        row["question"], bound=bound, minimal=True, vacuity=False, timeout=None, solver="cvc5"
    )
    assert (result.answer, str(result.volume).replace("None", "-")) == (row["answer"], row["least_volume"])
