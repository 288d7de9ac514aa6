"""The reasoner against OWL's direct semantics, written out as first-order formulas for Z3."""

import itertools
import random
import re
from contextlib import suppress

import pytest
import z3

from legos_py.logic.source import Undecided
from legos_py.owl import Ontology, Reasoner
from legos_py.owl.cores import minimal_inconsistent_sets
from legos_py.owl.syntax import CHARACTERISTICS, THING


def role(r):
    name = r.choice("rs")
    return ("ObjectInverseOf", name) if r.random() < 0.3 else name


def concept(r, depth=2):
    if depth == 0 or r.random() < 0.3:
        return r.choice(["A", "B", "C", "A", "B", THING, ("ObjectOneOf", r.choice("abc"))])
    inner = concept(r, depth - 1)
    return r.choice(
        [
            ("ObjectComplementOf", inner),
            ("ObjectComplementOf", inner),
            ("ObjectIntersectionOf", inner, concept(r, depth - 1)),
            ("ObjectUnionOf", inner, concept(r, depth - 1)),
            ("ObjectSomeValuesFrom", role(r), inner),
            ("ObjectAllValuesFrom", role(r), inner),
            (f"Object{r.choice(['Min', 'Max'])}Cardinality", r.randint(0, 2), role(r), inner),
            r.choice([("ObjectHasValue", role(r), r.choice("abc")), ("ObjectHasSelf", role(r))]),
        ]
    )


def axiom(r, depth=2):
    a, b = r.sample("abc", 2)
    return r.choice(
        [
            *[("SubClassOf", concept(r, depth), concept(r, depth))] * 3,
            *[("ClassAssertion", concept(r, depth), a)] * 3,
            *[("ObjectPropertyAssertion", role(r), a, b)] * 2,
            ("NegativeObjectPropertyAssertion", role(r), a, b),
            (r.choice(["SameIndividual", "DifferentIndividuals"]), a, b),
            (f"{r.choice(CHARACTERISTICS)}ObjectProperty", role(r)),
            ("SubObjectPropertyOf", ("ObjectPropertyChain", role(r), role(r)), role(r)),
        ]
    )


class Semantics:
    def __init__(self):
        self.sort = z3.DeclareSort("U")

    def fresh(self, count):
        return [z3.FreshConst(self.sort) for _ in range(count)]

    def name(self, name):
        return z3.Const(name, self.sort)

    def link(self, role, x, y):
        if isinstance(role, tuple):
            return self.link(role[1], y, x)
        return z3.Function(role, self.sort, self.sort, z3.BoolSort())(x, y)

    def member(self, tree, x):
        match tree:
            case str():
                return z3.BoolVal(True) if tree == THING else z3.Function(tree, self.sort, z3.BoolSort())(x)
            case ("ObjectOneOf", a):
                return x == self.name(a)
            case ("ObjectComplementOf", c):
                return z3.Not(self.member(c, x))
            case ("ObjectIntersectionOf" | "ObjectUnionOf" as op, c, d):
                return (z3.Or if "Union" in op else z3.And)(self.member(c, x), self.member(d, x))
            case ("ObjectHasValue", r, a):
                return self.link(r, x, self.name(a))
            case ("ObjectHasSelf", r):
                return self.link(r, x, x)
            case ("ObjectSomeValuesFrom", r, c):
                return self.member(("ObjectMinCardinality", 1, r, c), x)
            case ("ObjectAllValuesFrom", r, c):
                return self.member(("ObjectMaxCardinality", 0, r, ("ObjectComplementOf", c)), x)
            case ("ObjectMaxCardinality", n, r, c):
                return z3.Not(self.member(("ObjectMinCardinality", n + 1, r, c), x))
        _, n, r, c = tree
        ys = self.fresh(n)
        parts = [z3.And(self.link(r, x, y), self.member(c, y)) for y in ys]
        return z3.Exists(ys, z3.And(*parts, z3.Distinct(ys))) if n else z3.BoolVal(True)

    def holds(self, tree):
        x, y, z = self.fresh(3)
        match tree:
            case ("SubClassOf", c, d):
                return z3.ForAll(x, z3.Implies(self.member(c, x), self.member(d, x)))
            case ("ClassAssertion", c, a):
                return self.member(c, self.name(a))
            case (kind, r, a, b):
                return self.link(r, self.name(a), self.name(b)) == (not kind.startswith("Negative"))
            case ("SubObjectPropertyOf", (_, r, s), t):
                body = z3.Implies(z3.And(self.link(r, x, y), self.link(s, y, z)), self.link(t, x, z))
            case (kind, a, b):
                return (self.name(a) == self.name(b)) == (kind == "SameIndividual")
            case (kind, r):
                xy, yx, xx, xz, yz = (
                    self.link(r, *pair) for pair in [(x, y), (y, x), (x, x), (x, z), (y, z)]
                )
                body = {
                    "Functional": z3.Implies(z3.And(xy, xz), y == z),
                    "InverseFunctional": z3.Implies(z3.And(xz, yz), x == y),
                    "Reflexive": xx,
                    "Irreflexive": z3.Not(xx),
                    "Symmetric": z3.Implies(xy, yx),
                    "Asymmetric": z3.Not(z3.And(xy, yx)),
                    "Transitive": z3.Implies(z3.And(xy, yz), xz),
                }[kind.removesuffix("ObjectProperty")]
        return z3.ForAll([x, y, z], body)


def expected(formulas):
    solver = z3.SimpleSolver()
    solver.set(rlimit=200_000)
    solver.add(formulas)
    return {"sat": True, "unsat": False}.get(str(solver.check()))


def compare(seed):
    """Grows one knowledge base by trials, as a guard does. Returns the verdicts that were compared."""
    r, semantics, reasoner, kept, compared = random.Random(seed), Semantics(), Reasoner(timeout=1), [], []
    reasoner.add(("Declaration", ("NamedIndividual", name)) for name in "abc")
    for _ in range(5):
        new = [axiom(r) for _ in range(3)]
        wanted = expected([semantics.holds(tree) for tree in kept + new])
        reasoner.push()
        reasoner.add(new)
        verdict = reasoner.check()
        (reasoner.keep if verdict.consistent else reasoner.pop)()
        if verdict.consistent is not None and wanted is not None:
            assert verdict.consistent == wanted, (seed, kept + new)
            compared.append(wanted)
        if verdict.consistent:
            kept += new
        elif verdict.minimal:
            formulas = [semantics.holds(premise.axiom) for premise in verdict.justification]
            assert expected(formulas) is not True
            for fewer in itertools.combinations(formulas, len(formulas) - 1):
                assert expected(list(fewer)) is not False
    with suppress(Undecided):
        stated = [fact for fact in reasoner.facts() if fact[1] in ("A", "r") and fact[2] == "a"]
        asked = [("ClassAssertion", "A", "a"), *(("ObjectPropertyAssertion", "r", "a", b) for b in "abc")]
        assert set(stated) == set(filter(reasoner.entails, asked)), (seed, kept)
    question = axiom(r)
    wanted = expected([*map(semantics.holds, kept), z3.Not(semantics.holds(question))])
    try:
        assert reasoner.entails(question) != wanted, (seed, kept, question)
    except Undecided:
        compared.append(None)
    return compared


@pytest.mark.parametrize("extend_from", [1, 100])
def test_verdicts_justifications_and_entailment_follow_the_semantics(extend_from, monkeypatch):
    monkeypatch.setattr("legos_py.owl.search._WORTH_EXTENDING", extend_from)
    verdicts = [verdict for seed in range(extend_from, extend_from + 10) for verdict in compare(seed)]
    assert verdicts.count(True) > 10
    assert verdicts.count(False) > 5


@pytest.mark.parametrize("seed", range(12))
def test_core_guided_enumeration_finds_what_trying_every_subset_finds(seed):
    r = random.Random(seed)
    ontology = Ontology([("AsymmetricObjectProperty", "r"), ("DisjointClasses", "A", "B")])
    # Counting and chains can force an infinite model, and then there is no answer to compare.
    trees = (
        t for t in iter(lambda: axiom(r, seed % 2), None) if not re.search("Func|Max|Chain|Trans", str(t))
    )
    groups = [[next(trees), next(trees)] for _ in range(6)]
    reasoner, least = Reasoner(ontology), []
    for size in range(len(groups) + 1):
        for choice in map(frozenset, itertools.combinations(range(len(groups)), size)):
            with reasoner.assuming(tree for index in choice for tree in groups[index]):
                if not any(known <= choice for known in least) and not reasoner.is_consistent():
                    least.append(choice)
    assert minimal_inconsistent_sets(ontology, groups) == sorted(least, key=sorted)


def test_independent_conflicts_do_not_multiply():
    links = [
        ("ObjectPropertyAssertion", "r", *pair)
        for i in range(30)
        for pair in [("a", f"b{i}"), (f"b{i}", "a")]
    ]
    found = minimal_inconsistent_sets(
        Ontology([("AsymmetricObjectProperty", "r")]), [[link] for link in links]
    )
    assert found == [{2 * i, 2 * i + 1} for i in range(30)]
