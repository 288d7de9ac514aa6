"""An axiom follows if each way of breaking it is inconsistent."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise, permutations

from legos_py.owl.syntax import ANY_LITERAL, NOTHING, THING, Axiom, NotUnderstood, Tree

_A, _B = "_:refuting a", "_:refuting b"


def counterexamples(axiom: Axiom) -> Iterator[list[Axiom]]:
    match axiom:
        case ("ClassAssertion", tree, individual):
            yield [("ClassAssertion", ("ObjectComplementOf", tree), individual)]
        case ("ObjectPropertyAssertion" | "DataPropertyAssertion" as name, *args):
            yield [("Negative" + name, *args)]
        case ("NegativeObjectPropertyAssertion" | "NegativeDataPropertyAssertion" as name, *args):
            yield [(name.removeprefix("Negative"), *args)]
        case ("SameIndividual", *names):
            yield from ([("DifferentIndividuals", *pair)] for pair in pairwise(names))
        case ("DifferentIndividuals", *names):
            yield from ([("SameIndividual", *pair)] for pair in combinations(names, 2))
        case ("SubClassOf", narrow, wide):
            yield [("ClassAssertion", narrow, _A), ("ClassAssertion", ("ObjectComplementOf", wide), _A)]
        case ("SubObjectPropertyOf", narrow, wide):
            chain = narrow[1:] if narrow[0] == "ObjectPropertyChain" else [narrow]
            nodes = [f"{_A}{index}" for index in range(len(chain) + 1)]
            links = [_link(role, *pair) for role, pair in zip(chain, pairwise(nodes), strict=True)]
            yield [*links, ("NegativeObjectPropertyAssertion", wide, nodes[0], nodes[-1])]
        case ("DisjointObjectProperties", *roles):
            yield from ([_link(a, _A, _B), _link(b, _A, _B)] for a, b in combinations(roles, 2))
        case ("AsymmetricObjectProperty", role):
            yield [_link(role, _A, _B), _link(role, _B, _A)]
        case _:
            for simpler in _restated(axiom):
                yield from counterexamples(simpler)


def _link(role: Tree, a: str, b: str) -> Axiom:
    return ("ObjectPropertyAssertion", role, a, b)


def _restated(axiom: Axiom) -> list[Axiom]:
    name, first, last = axiom[0], axiom[1], axiom[-1]
    inverse = ("ObjectInverseOf", first)
    match name.removesuffix("ObjectProperty"):
        case "EquivalentClasses" | "EquivalentObjectProperties":
            simpler = "SubClassOf" if name == "EquivalentClasses" else "SubObjectPropertyOf"
            return [(simpler, *pair) for pair in permutations(axiom[1:], 2)]
        case "DisjointClasses":
            return [
                ("SubClassOf", ("ObjectIntersectionOf", *pair), NOTHING)
                for pair in combinations(axiom[1:], 2)
            ]
        case "DisjointUnion":
            return [
                ("EquivalentClasses", first, ("ObjectUnionOf", *axiom[2:])),
                ("DisjointClasses", *axiom[2:]),
            ]
        case "InverseObjectProperties" | "Symmetric":
            return [("EquivalentObjectProperties", inverse, last)]
        case "Transitive":
            return [("SubObjectPropertyOf", ("ObjectPropertyChain", first, first), first)]
        case "DataPropertyDomain":
            return [("SubClassOf", ("DataSomeValuesFrom", first, ANY_LITERAL), last)]
    everywhere = {
        "ObjectPropertyDomain": ("ObjectAllValuesFrom", inverse, last),
        "ObjectPropertyRange": ("ObjectAllValuesFrom", first, last),
        "DataPropertyRange": ("DataAllValuesFrom", first, last),
        "FunctionalObjectProperty": ("ObjectMaxCardinality", 1, first, THING),
        "InverseFunctionalObjectProperty": ("ObjectMaxCardinality", 1, inverse, THING),
        "FunctionalDataProperty": ("DataMaxCardinality", 1, first, ANY_LITERAL),
        "ReflexiveObjectProperty": ("ObjectHasSelf", first),
        "IrreflexiveObjectProperty": ("ObjectComplementOf", ("ObjectHasSelf", first)),
    }
    if name not in everywhere:
        raise NotUnderstood(f"entailment of {name} is not supported")
    return [("SubClassOf", THING, everywhere[name])]
