"""The reader of Manchester syntax."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lark import Token

from legos_py.logic.source import InputError, Source
from legos_py.owl.names import Names
from legos_py.owl.ontology import Document, Sorts
from legos_py.owl.syntax import (
    ANY_LITERAL,
    ENTITIES,
    OWL,
    RDF,
    UNREAD,
    XSD,
    Axiom,
    Literal,
    Tree,
    build,
)
from legos_py.owl.text import parse, span_of

_FACETS = {"<": "maxExclusive", "<=": "maxInclusive", ">": "minExclusive", ">=": "minInclusive"}
_BARE_DATATYPES = ("integer", "decimal", "float", "string")
_BOUNDS = {"min": "Min", "max": "Max", "exactly": "Exact"}
# The axiom that each item of a section makes with the frame's entity. `{}` is Object or Data.
_SECTIONS = {
    "Class": {
        "SubClassOf": "SubClassOf",
        "EquivalentTo": "EquivalentClasses",
        "DisjointWith": "DisjointClasses",
    },
    "NamedIndividual": {"SameAs": "SameIndividual", "DifferentFrom": "DifferentIndividuals"},
    "Datatype": {"EquivalentTo": "DatatypeDefinition"},
    "Property": {
        "Domain": "{}PropertyDomain",
        "Range": "{}PropertyRange",
        "SubPropertyOf": "Sub{}PropertyOf",
        "EquivalentTo": "Equivalent{}Properties",
        "DisjointWith": "Disjoint{}Properties",
        "InverseOf": "Inverse{}Properties",
    },
}


def read_manchester(source: Source, base: str) -> Document:
    tree = parse("owl_manchester", source)
    names = Names(source, base)
    for prefix in _parts(tree, "prefix"):
        names.declare(*prefix.children)
    header = [child for part in _parts(tree, "header") for child in part.children]
    iris = tuple(_iri(names, child) for child in header if isinstance(child, Token))
    imports = tuple(
        _iri(names, part.children[0]) for part in header if getattr(part, "data", None) == "imported"
    )
    declared: dict[str, set[str]] = {}
    for frame in _parts(tree, "frame"):
        word, subject = _items(frame)[:2]
        if isinstance(subject, Token):
            declared.setdefault(_iri(names, subject), set()).add(ENTITIES[_entity(word)])
    return Document(iris, imports, names.prefixes, declared, lambda sorts: _Reader(names, sorts).axioms(tree))


def _iri(names: Names, token: Token) -> str:
    return names.iri(token.value, token.start_pos or 0)


def _parts(node: Any, name: str) -> list[Any]:
    return [child for child in node.children if getattr(child, "data", None) == name]


def _items(node: Any) -> list[Any]:
    return [child for child in node.children if getattr(child, "data", None) != "annotations"]


def _entity(word: Any) -> str:
    return str(word.children[0][:-1]).replace("Individual", "NamedIndividual")


class _Reader:
    def __init__(self, names: Names, sorts: Sorts) -> None:
        self._names = names
        self._sorts = sorts

    def axioms(self, tree: Any) -> Iterator[Axiom]:
        for frame in _parts(tree, "frame"):
            word, name, *sections = _items(frame)
            entity, subject = _entity(word), self._tree(name)
            if isinstance(subject, str):
                yield ("Declaration", (entity, subject))
            for section in sections:
                if entity != "AnnotationProperty":
                    yield from self._section(entity, subject, section)
        for group in _parts(tree, "group"):
            word, *items = _items(group)
            members = [self._tree(item) for item in items]
            family = "Data" if any(self._is(member, "P") for member in members) else "Object"
            yield (word.children[0][:-1].replace("Properties", f"{family}Properties"), *members)
        for rule in _parts(tree, "rule"):
            first = next(rule.scan_values(lambda _: True))
            yield (UNREAD, f"the rule at {span_of(first, self._names.source)}", "SWRL is not supported")

    def _section(self, entity: str, subject: Tree, section: Any) -> Iterator[Axiom]:
        items = _items(section)
        if section.data == "labels":
            for name, value in (item.children for item in items):
                yield ("AnnotationAssertion", self._tree(name), subject, self._tree(value))
        elif section.data == "chain":
            yield ("SubObjectPropertyOf", ("ObjectPropertyChain", *map(self._tree, items)), subject)
        elif section.data == "key":
            keys = [self._tree(item) for item in items]
            data = tuple(key for key in keys if self._is(key, "P"))
            yield ("HasKey", subject, tuple(key for key in keys if key not in data), data)
        elif section.data == "facts":
            for *negated, role, target in (item.children for item in items):
                name, value = self._tree(role), self._filler(role, target)
                family = "Data" if isinstance(value, Literal) or self._is(name, "P") else "Object"
                yield (f"{'Negative' * len(negated)}{family}PropertyAssertion", name, subject, value)
        else:
            yield from self._listed(entity, subject, items[0].children[0], items[1:])

    def _listed(self, entity: str, subject: Tree, word: Token, items: list[Any]) -> Iterator[Axiom]:
        family, title = entity.removesuffix("Property"), word[:-1]
        known = _SECTIONS.get(entity, _SECTIONS["Property"])
        if title == "Characteristics" and family != entity:
            yield from ((f"{item}{entity}", subject) for item in items)
        elif (entity, title) == ("Class", "DisjointUnionOf"):
            yield ("DisjointUnion", subject, *map(self._tree, items))
        elif (entity, title) == ("NamedIndividual", "Types"):
            yield from (("ClassAssertion", self._tree(item), subject) for item in items)
        elif title in known:
            is_data = entity == "Datatype" or (family, title) == ("Data", "Range")
            for item in items:
                yield (
                    known[title].format(family),
                    subject,
                    self._tree(item, "Data" if is_data else "Object"),
                )
        else:
            raise InputError.at(span_of(word, self._names.source), f"a {entity} frame has no '{word}'")

    def _is(self, tree: Tree, sort: str) -> bool:
        if not isinstance(tree, str):
            return False
        if sort == "D" and (
            tree.startswith((XSD, RDF)) or tree in (ANY_LITERAL, OWL + "real", OWL + "rational")
        ):
            return True
        return sort in self._sorts.get(tree, ()) or (
            sort == "P" and tree.endswith("DataProperty") and OWL in tree
        )

    def _filler(self, role: Any, node: Any) -> Tree:
        if node in ("true", "false") and not self._is(self._tree(role), "R"):
            return Literal(str(node), XSD + "boolean")
        return self._tree(node)

    def _family(self, role: Any, filler: list[Any]) -> str:
        name = self._tree(role)
        if self._is(name, "P") or self._is(name, "R"):
            return "Data" if self._is(name, "P") else "Object"
        # An undeclared property is known by the first word of its filler.
        node = filler[0] if filler else role
        while not isinstance(node, Token):
            if node.data in ("quantified", "value", "cardinality", "has_self"):
                return "Object"
            node = node.children[-1 if node.data == "complement" else 0]
        is_data = node.type in ("STRING", "NUMBER") or self._is(self._tree(node, "Data"), "D")
        return "Data" if is_data else "Object"

    def _tree(self, node: Any, family: str = "Object") -> Tree:
        if isinstance(node, Token):
            if family == "Data" and node in ("true", "false"):
                return Literal(str(node), XSD + "boolean")
            if node in ("Thing", "Nothing") and _iri(self._names, node) not in self._sorts:
                return OWL + node
            return XSD + node if family == "Data" and node in _BARE_DATATYPES else _iri(self._names, node)
        match str(node.data), *node.children:
            case ("expression" | "conjunction" | "one_of" as name, *parts):
                word = {"expression": "UnionOf", "conjunction": "IntersectionOf", "one_of": "OneOf"}[name]
                return (family + word, *(self._tree(part, family) for part in parts))
            case ("complement", _, part):
                return (f"{family}ComplementOf", self._tree(part, family))
            case ("inverse", name):
                return ("ObjectInverseOf", self._tree(name))
            case ("has_self", role):
                return ("ObjectHasSelf", self._tree(role))
            case ("value", role, target):
                value = self._filler(role, target)
                is_data = isinstance(value, Literal) or self._is(self._tree(role), "P")
                return ("DataHasValue" if is_data else "ObjectHasValue", self._tree(role), value)
            case ("quantified", role, word, part):
                family = self._family(role, [part])
                name = f"{family}{'Some' if word == 'some' else 'All'}ValuesFrom"
                return (name, self._tree(role), self._tree(part, family))
            case ("cardinality", role, word, number, *parts):
                if not number.isdigit() or len(number) > 18:
                    raise InputError.at(
                        span_of(node.children[2], self._names.source), "expected a natural number"
                    )
                family = self._family(role, parts)
                fillers = (self._tree(part, family) for part in parts)
                return build(f"{family}{_BOUNDS[word]}Cardinality", int(number), self._tree(role), *fillers)
            case ("restriction", name, *facets):
                return ("DatatypeRestriction", self._tree(name, "Data"), *map(self._tree, facets))
            case ("facet", name, value):
                iri = self._tree(name) if ":" in name else XSD + _FACETS.get(name, name)
                return ("Facet", RDF + name if name == "langRange" else iri, self._tree(value))
            case ("number", text):
                datatype = "decimal" if "." in text else "integer"
                is_float = any(letter in text for letter in "eEfF")
                return Literal(text.rstrip("fF"), XSD + ("float" if is_float else datatype))
        text, *suffix = node.children
        return self._names.literal(text, next(iter(suffix), None), node.children[-1].start_pos)
