"""Axioms, as trees of OWL's functional syntax.

A tree is a tuple of its constructor's name and its arguments. A leaf is an IRI, a blank node's name
(which starts with `_:`), a number or a `Literal`. The only tuples without a name are `HasKey`'s two lists.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

Tree = Any
Axiom = tuple[Any, ...]

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
THING, NOTHING, ANY_LITERAL = OWL + "Thing", OWL + "Nothing", RDFS + "Literal"

UNREAD = "Unread"  # (UNREAD, text): part of a file that could not be made into an axiom
CHARACTERISTICS = (
    "Functional", "InverseFunctional", "Reflexive", "Irreflexive", "Symmetric", "Asymmetric", "Transitive",
)  # fmt: skip
ENTITIES = {
    "Class": "C", "ObjectProperty": "R", "DataProperty": "P",
    "NamedIndividual": "I", "Datatype": "D", "AnnotationProperty": "A",
}  # fmt: skip
WITHOUT_MEANING = frozenset(
    {"Declaration", "AnnotationAssertion", "SubAnnotationPropertyOf"}
    | {"AnnotationPropertyDomain", "AnnotationPropertyRange"}
)

# What each constructor takes: a Class, a Role, a data Property, an Individual, a Data range, a Literal,
# a Number, a role cHain or a Facet. `+` repeats the last.
_BOUNDS = ("Min", "Max", "Exact")
SIGNATURES: dict[str, dict[str, str]] = {
    "axiom": {
        "SubClassOf": "CC", "EquivalentClasses": "C+", "DisjointClasses": "C+", "DisjointUnion": "CC+",
        "SubObjectPropertyOf": "HR", "EquivalentObjectProperties": "R+", "DisjointObjectProperties": "R+",
        "InverseObjectProperties": "RR", "ObjectPropertyDomain": "RC", "ObjectPropertyRange": "RC",
        "SubDataPropertyOf": "PP", "EquivalentDataProperties": "P+", "DisjointDataProperties": "P+",
        "DataPropertyDomain": "PC", "DataPropertyRange": "PD", "FunctionalDataProperty": "P",
        "DatatypeDefinition": "DD", "SameIndividual": "I+", "DifferentIndividuals": "I+",
        "ClassAssertion": "CI", "ObjectPropertyAssertion": "RII", "NegativeObjectPropertyAssertion": "RII",
        "DataPropertyAssertion": "PIL", "NegativeDataPropertyAssertion": "PIL",
        **{f"{name}ObjectProperty": "R" for name in CHARACTERISTICS},
    },
    "C": {
        "ObjectIntersectionOf": "C+", "ObjectUnionOf": "C+", "ObjectComplementOf": "C", "ObjectOneOf": "I+",
        "ObjectSomeValuesFrom": "RC", "ObjectAllValuesFrom": "RC", "ObjectHasValue": "RI",
        "ObjectHasSelf": "R", "DataSomeValuesFrom": "PD", "DataAllValuesFrom": "PD", "DataHasValue": "PL",
        **{f"Object{bound}Cardinality": "NRC" for bound in _BOUNDS},
        **{f"Data{bound}Cardinality": "NPD" for bound in _BOUNDS},
    },
    "D": {
        "DataIntersectionOf": "D+", "DataUnionOf": "D+", "DataComplementOf": "D", "DataOneOf": "L+",
        "DatatypeRestriction": "DF+",
    },
    "R": {"ObjectInverseOf": "R"},
    "H": {"ObjectInverseOf": "R", "ObjectPropertyChain": "R+"},
    "F": {"Facet": "AL"},
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Literal:
    text: str
    datatype: str = XSD + "string"
    language: str = ""


_LEAVES: dict[str, type] = {"L": Literal, "N": int, "F": tuple, "axiom": tuple}


class NotUnderstood(Exception):  # never leaves this package: it makes an answer undecided
    """Why an axiom cannot be used."""


def build(name: str, *args: Tree) -> Axiom:
    """A tree from the arguments as functional syntax and OWL/XML write them."""
    while args and isinstance(args[0], tuple) and args[0][:1] == ("Annotation",):
        args = args[1:]
    if name.endswith("Cardinality") and len(args) == 2:
        args = (*args, THING if name.startswith("Object") else ANY_LITERAL)
    return (name, *args)


def leaves(tree: Tree, sort: str = "axiom") -> list[tuple[str, Tree]]:
    """Each leaf with its sort. Raises `NotUnderstood` if the tree is not OWL 2."""
    if not isinstance(tree, tuple):
        if not isinstance(tree, _LEAVES.get(sort, str)):
            raise NotUnderstood("an argument is of the wrong kind")
        return [("R" if sort == "H" else sort, tree)]
    args = tree[1:]
    sorts = SIGNATURES[sort].get(tree[0]) if tree and sort in SIGNATURES else None
    if sorts is None:
        match tree:
            case ("HasKey", owner, tuple(roles), tuple(properties)) if sort == "axiom":
                sorts, args = "C" + "R" * len(roles) + "P" * len(properties), (owner, *roles, *properties)
            case _:
                raise NotUnderstood("it is not an OWL 2 axiom")
    elif sorts[-1] == "+":
        sorts = sorts[:-1].ljust(len(args), sorts[-2])
    if len(sorts) != len(args):
        raise NotUnderstood(f"{tree[0]} has the wrong number of arguments")
    found: list[tuple[str, Tree]] = []
    for wanted, arg in zip(sorts, args, strict=False):
        found += [(wanted, arg)] if type(arg) is str and wanted in "CRPID" else leaves(arg, wanted)
    return found


def local_name(iri: str) -> str:
    return iri[max(map(iri.rfind, "#/:")) + 1 :]


def show(tree: Tree) -> str:
    """Functional syntax, with short names."""
    if isinstance(tree, tuple):
        if tree[0] == UNREAD:
            return str(tree[1])
        if tree[0] == "HasKey" and len(tree) == 4:
            return f"HasKey({show(tree[1])} {' '.join(_show_list(part) for part in tree[2:])})"
        return f"{tree[0]}{_show_list(tree[1:])}"
    if isinstance(tree, Literal):
        text = '"' + tree.text.replace("\\", "\\\\").replace('"', '\\"') + '"'
        if tree.language:
            return f"{text}@{tree.language}"
        return text if tree.datatype == XSD + "string" else f"{text}^^{show(tree.datatype)}"
    if isinstance(tree, int) or tree.startswith("_:"):
        return str(tree)
    prefix = next((f"{name}:" for name, iri in PREFIXES.items() if tree.startswith(iri)), "")
    return prefix + (local_name(tree) or f"<{tree}>")


def _show_list(trees: Tree) -> str:
    return f"({' '.join(show(tree) if tree != () else '()' for tree in trees)})"
