"""Shapes on which a plain grounding explodes, at sizes where the answer is known."""

import itertools
import random

import pytest

from legos_py.logic.source import Source
from legos_py.owl import Ontology, Reasoner, parse_ontology
from legos_py.owl.cores import minimal_inconsistent_sets
from legos_py.owl.queries import run_query
from legos_py.owl.syntax import THING


def each(template, count):
    return " ".join(template.format(i=i, next=i + 1) for i in range(count))


def ontology(*parts):
    return parse_ontology(f"Prefix(:=<u:>) Ontology({' '.join(parts)})")


def rows(loaded, query):
    return run_query(Reasoner(loaded), loaded, Source("query", query)).rows


def test_a_query_tells_forced_choices_from_free_ones():
    loaded = ontology(
        "SubClassOf(:S ObjectUnionOf(:A :B)) SubClassOf(:A :P) SubClassOf(:B :P)",
        "ClassAssertion(ObjectComplementOf(:B) :s7)",
        each("ClassAssertion(:S :s{i})", 110),
    )
    assert len(rows(loaded, "SELECT ?x {?x a :P}")) == 110
    assert rows(loaded, "SELECT ?x {?x a :S FILTER EXISTS {?x a :A}}") == (("u:s7",),)
    assert rows(loaded, "SELECT ?x {?x a :B}") == ()


def test_what_follows_from_a_shared_witness_is_not_entailed():
    loaded = ontology(
        "SubClassOf(:S ObjectSomeValuesFrom(:r :C)) SubClassOf(:C ObjectSomeValuesFrom(:r :D))",
        "SubClassOf(ObjectSomeValuesFrom(:r :E) :F) ClassAssertion(ObjectAllValuesFrom(:r :E) :s3)",
        "SubClassOf(ObjectSomeValuesFrom(:r ObjectSomeValuesFrom(:r :D)) :G)",
        each("ClassAssertion(:S :s{i})", 30),
    )
    assert rows(loaded, "SELECT ?x {?x a :F}") == (("u:s3",),)
    assert len(rows(loaded, "SELECT ?x {?x a :G}")) == 30


@pytest.mark.parametrize(("levels", "is_consistent"), [(":a :b", True), (":a", False)])
def test_witnesses_that_equal_one_individual_equal_each_other(levels, is_consistent):
    loaded = ontology(
        f"SubClassOf(:S ObjectMinCardinality(2 :r ObjectOneOf({levels}))) FunctionalObjectProperty(:s)",
        "SubClassOf(:S ObjectSomeValuesFrom(:s ObjectOneOf(:a :b))) DifferentIndividuals(:a :b)",
        "ObjectPropertyAssertion(:s :s1 :a) ClassAssertion(ObjectAllValuesFrom(:s ObjectOneOf(:b)) :s2)",
        each("ClassAssertion(:S :s{i})", 40),
    )
    assert Reasoner(loaded).is_consistent() == is_consistent


@pytest.mark.parametrize(("different", "is_consistent"), [(0, True), (12, True), (13, False)])
def test_a_large_maximum(different, is_consistent):
    loaded = ontology(
        "ClassAssertion(ObjectMaxCardinality(12 :seats) :room)",
        each("ObjectPropertyAssertion(:seats :room :p{i})", 24),
        f"DifferentIndividuals(:room {each(':p1{i}', min(different, 10))} {each(':p2{i}', different - 10)})",
    )
    assert Reasoner(loaded).is_consistent() == is_consistent


@pytest.mark.parametrize("seed", range(8))
def test_a_maximum_is_a_colouring(seed, monkeypatch):
    monkeypatch.setattr("legos_py.owl.domain._FEW_COMBINATIONS", 0)
    monkeypatch.setattr("legos_py.owl.search._WORTH_EXTENDING", 1)
    r, edges = random.Random(seed), []
    reasoner = Reasoner(Ontology([("ClassAssertion", ("ObjectMaxCardinality", 3, "r", THING), "x")]))
    for node in range(7):
        edges += [(other, node) for other in range(node) if r.random() < 0.55]
        reasoner.add([("ObjectPropertyAssertion", "r", "x", f"n{node}")])
        reasoner.add(("DifferentIndividuals", f"n{a}", f"n{b}") for a, b in edges if b == node)
        colourings = itertools.product(range(3), repeat=node + 1)
        assert reasoner.is_consistent() == any(all(c[a] != c[b] for a, b in edges) for c in colourings)


def test_a_justification_among_many_choices_is_minimal():
    loaded = ontology(
        "SubClassOf(:S ObjectUnionOf(:A :B)) DisjointClasses(:A :C) DisjointClasses(:B :C)",
        each("ClassAssertion(:S :s{i})", 300),
        "ClassAssertion(:C :s110)",
    )
    assert len(Reasoner(loaded).check().justification) == 5


def test_a_shortcut_in_a_transitive_chain_is_a_conflict_of_its_own():
    loaded = Ontology([("TransitiveObjectProperty", "r"), ("IrreflexiveObjectProperty", "r")])
    groups = [[("ObjectPropertyAssertion", "r", *pair)] for pair in ("ab", "bc", "ca", "ac")]
    assert minimal_inconsistent_sets(loaded, groups) == [{0, 1, 2}, {2, 3}]
    chain = ontology("TransitiveObjectProperty(:r)", each("ObjectPropertyAssertion(:r :n{i} :n{next})", 40))
    assert len(Reasoner(chain).facts(using={"u:r"})) == 40 * 41 // 2
