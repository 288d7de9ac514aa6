"""Triples to axioms, after "OWL 2 Mapping to RDF Graphs". A triple that fits no pattern is reported."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from legos_py.owl.ontology import Document, Sorts
from legos_py.owl.syntax import (
    ANY_LITERAL,
    CHARACTERISTICS,
    ENTITIES,
    NOTHING,
    OWL,
    RDF,
    RDFS,
    THING,
    UNREAD,
    XSD,
    Axiom,
    Literal,
    NotUnderstood,
    Tree,
    build,
    show,
)

Triple = tuple[str, str, Any]

_TYPE = RDF + "type"
_DECLARATIONS = {
    OWL + "Class": "Class", RDFS + "Class": "Class", OWL + "ObjectProperty": "ObjectProperty",
    OWL + "DatatypeProperty": "DataProperty", OWL + "AnnotationProperty": "AnnotationProperty",
    OWL + "OntologyProperty": "AnnotationProperty", OWL + "NamedIndividual": "NamedIndividual",
    RDFS + "Datatype": "Datatype", OWL + "DataRange": "Datatype",
}  # fmt: skip
_CHARACTERISTICS = {f"{OWL}{name}Property": name for name in CHARACTERISTICS}
_SILENT_TYPES = {RDF + "Property", RDF + "List", RDFS + "Resource"} | {
    OWL + name
    for name in ("Ontology", "Restriction", "Axiom", "Annotation", "DeprecatedClass", "DeprecatedProperty")
}
_ANNOTATIONS = {RDFS + name for name in ("label", "comment", "seeAlso", "isDefinedBy")} | {
    OWL + name
    for name in ("versionInfo", "deprecated", "priorVersion", "backwardCompatibleWith", "incompatibleWith")
}
_HEADER = {
    OWL + name
    for name in ("imports", "versionIRI", "annotatedSource", "annotatedProperty", "annotatedTarget")
}
_BOOLEAN = {OWL + "intersectionOf": "IntersectionOf", OWL + "unionOf": "UnionOf", OWL + "oneOf": "OneOf"}
_CARDINALITIES = {
    OWL + "minCardinality": "Min", OWL + "maxCardinality": "Max", OWL + "cardinality": "Exact",
    OWL + "minQualifiedCardinality": "Min", OWL + "maxQualifiedCardinality": "Max",
    OWL + "qualifiedCardinality": "Exact",
}  # fmt: skip
_VALUES = {OWL + "someValuesFrom": "SomeValuesFrom", OWL + "allValuesFrom": "AllValuesFrom"}
_CONSTRUCTORS = {*_BOOLEAN, *_CARDINALITIES, *_VALUES} | {
    OWL + name for name in ("complementOf", "datatypeComplementOf", "withRestrictions", "hasValue", "hasSelf")
}  # fmt: skip
_PROPERTY_AXIOMS = {
    RDFS + "subPropertyOf": "Sub{}PropertyOf", OWL + "equivalentProperty": "Equivalent{}Properties",
    OWL + "propertyDisjointWith": "Disjoint{}Properties",
}  # fmt: skip
_GROUPS = {
    OWL + "AllDisjointClasses": "DisjointClasses", OWL + "AllDifferent": "DifferentIndividuals",
    OWL + "AllDisjointProperties": "Disjoint{}Properties",
}  # fmt: skip
_DATATYPES = {ANY_LITERAL, OWL + "real", OWL + "rational"} | {
    RDF + name for name in ("PlainLiteral", "XMLLiteral", "langString", "HTML")
}  # fmt: skip


def _is_blank(node: Any) -> bool:
    return isinstance(node, str) and node.startswith("_:")


def _is_reserved(iri: str) -> bool:
    return iri.startswith((OWL, RDF, RDFS, XSD)) and not iri.endswith(("ObjectProperty", "DataProperty"))


class TripleReader:
    def __init__(self, triples: Iterable[Triple]) -> None:
        self._triples = dict.fromkeys(triples)
        self._about: dict[Any, dict[str, list[Any]]] = {}
        for subject, predicate, value in self._triples:
            self._about.setdefault(subject, {}).setdefault(predicate, []).append(value)
        self._mentioned = {*self._about, *(value for _, _, value in self._triples)}
        self._used: set[Triple] = set()
        self._open: set[str] = set()
        self._size = 0
        self._sorts: Sorts = {}
        self._data: set[str] = set()

    def document(self, prefixes: Mapping[str, str]) -> Document:
        declared: dict[str, set[str]] = {}
        iris: list[str] = []
        imports: list[str] = []
        for subject, predicate, value in self._triples:
            if predicate == _TYPE and value in _DECLARATIONS:
                declared.setdefault(subject, set()).add(ENTITIES[_DECLARATIONS[value]])
            elif (predicate, value) == (_TYPE, OWL + "Ontology"):
                iris.append(subject)
            elif predicate in (OWL + "versionIRI", OWL + "imports"):
                (imports if predicate == OWL + "imports" else iris).append(str(getattr(value, "text", value)))
        return Document(tuple(iris), tuple(imports), prefixes, declared, self._axioms)

    def _axioms(self, sorts: Sorts) -> Iterator[Axiom]:
        self._sorts = sorts
        self._find_data_properties()
        left: list[tuple[Triple, str]] = []
        for triple in self._triples:
            try:
                self._size = 0
                yield from list(self._read(*triple))
            except NotUnderstood as error:
                self._open.clear()
                left.append((triple, str(error)))
        for triple, why in left:
            if why or triple not in self._used:
                yield (
                    UNREAD,
                    f"the triple {' '.join(map(show, triple))}",
                    why or "it is part of no OWL 2 axiom",
                )

    def _find_data_properties(self) -> None:
        """An undeclared property is a data property if it is used as one, or is related to one."""
        found = {OWL + "topDataProperty", OWL + "bottomDataProperty"}
        found.update(iri for iri, sorts in self._sorts.items() if "P" in sorts)
        links = []
        for subject, predicate, value in self._triples:
            is_data = isinstance(value, Literal)
            if predicate == RDFS + "range" and self._is_data_range(value):
                found.add(subject)
            elif predicate in _PROPERTY_AXIOMS:
                links += [(subject, value), (value, subject)]
            elif predicate in (*_VALUES, OWL + "onDataRange", OWL + "hasValue"):
                if is_data or self._is_data_range(value):
                    found.update(self._about[subject].get(OWL + "onProperty", ()))
            elif is_data and not self._is_annotation(predicate):
                found.add(predicate)
        while new := {
            b for a, b in links if a in found and b not in found and "R" not in self._sorts.get(a, ())
        }:
            found |= new
        self._data = {iri for iri in found if "R" not in self._sorts.get(iri, ())}

    def _is_data_range(self, node: Any, depth: int = 0) -> bool:
        if not isinstance(node, str) or depth > 20:
            return False
        if node.startswith(XSD) or node in _DATATYPES or "D" in self._sorts.get(node, ()):
            return True
        about = self._about.get(node, {}) if _is_blank(node) else {}
        cells = [cell for name in _BOOLEAN for cell in about.get(name, ())]
        firsts = [first for cell in cells for first in self._about.get(cell, {}).get(RDF + "first", ())]
        return OWL + "onDatatype" in about or any(
            isinstance(first, Literal) or self._is_data_range(first, depth + 1) for first in firsts[:1]
        )

    def _is_annotation(self, node: Any) -> bool:
        sorts = self._sorts.get(node, set())
        return node in _ANNOTATIONS or ("A" in sorts and sorts.isdisjoint("RP"))

    def _family(self, *properties: Any) -> str:
        return "Data" if any(name in self._data for name in properties) else "Object"

    def _read(self, subject: str, predicate: str, value: Any) -> Iterator[Axiom]:
        """Raises `NotUnderstood` without a reason for a triple that may be part of another's axiom."""
        if predicate == _TYPE:
            yield from self._typing(subject, value)
        elif predicate in _HEADER:
            return
        elif self._is_annotation(predicate) or not _is_reserved(predicate):
            yield self._fact(subject, predicate, value)
        elif predicate in _CONSTRUCTORS:
            tree = self._construct(subject, predicate, value)
            if not _is_blank(subject):
                yield (
                    "DatatypeDefinition" if self._is_data_range(subject) else "EquivalentClasses",
                    subject,
                    tree,
                )
        elif predicate in (*_PROPERTY_AXIOMS, RDFS + "domain", RDFS + "range"):
            yield from self._property_axiom(subject, predicate, value)
        else:
            yield from self._other_axiom(subject, predicate, value)

    def _fact(self, subject: str, predicate: str, value: Any) -> Axiom:
        is_literal, sorts = isinstance(value, Literal), self._sorts.get(predicate, ())
        fits = is_literal == (predicate in self._data)
        # On a class or a property, an undeclared one that no axiom mentions is a note, such as a date.
        is_note = (
            not sorts and predicate not in self._mentioned and not self._sorts.get(subject, {"I"}) & {"I"}
        )
        is_header = OWL + "Ontology" in self._about[subject].get(_TYPE, ())
        if (
            self._is_annotation(predicate)
            or is_header
            or (is_note and is_literal)
            or ("A" in sorts and not fits)
        ):
            return ("AnnotationAssertion", predicate, subject, value)
        if not fits and sorts:
            raise NotUnderstood(f"{show(predicate)} takes {'individuals' if is_literal else 'literals'}")
        if not fits and predicate in self._mentioned:
            raise NotUnderstood(f"{show(predicate)} is used with both individuals and literals")
        return (f"{'Data' if is_literal else 'Object'}PropertyAssertion", predicate, subject, value)

    def _typing(self, subject: str, kind: Any) -> Iterator[Axiom]:
        if kind in _DECLARATIONS:
            if not _is_blank(subject):
                yield ("Declaration", (_DECLARATIONS[kind], subject))
        elif kind in _CHARACTERISTICS:
            if self._is_annotation(subject):
                raise NotUnderstood("an annotation property has no characteristics")
            yield (f"{_CHARACTERISTICS[kind]}{self._family(subject)}Property", self._role(subject))
        elif kind in _GROUPS:
            key = "distinctMembers" if OWL + "distinctMembers" in self._about[subject] else "members"
            members = self._list(self._one(subject, OWL + key))
            read = {OWL + "AllDisjointClasses": self._tree, OWL + "AllDisjointProperties": self._role}.get(
                kind
            )
            if members:
                yield (
                    _GROUPS[kind].format(self._family(*members)),
                    *(map(read, members) if read else members),
                )
        elif kind == OWL + "NegativePropertyAssertion":
            is_data = OWL + "targetValue" in self._about[subject]
            keys = ("assertionProperty", "sourceIndividual", "targetValue" if is_data else "targetIndividual")
            role, source, target = (self._one(subject, OWL + key) for key in keys)
            yield (
                f"Negative{'Data' if is_data else 'Object'}PropertyAssertion",
                self._role(role),
                source,
                target,
            )
        elif kind not in _SILENT_TYPES:
            if isinstance(kind, str) and kind.startswith(OWL) and kind not in (THING, NOTHING):
                raise NotUnderstood(f"OWL 2 has no {show(kind)}")
            if isinstance(kind, str) and kind.startswith("http://www.w3.org/2003/11/swrl#"):
                raise NotUnderstood("SWRL is not supported")
            yield ("ClassAssertion", self._tree(kind), subject)

    def _property_axiom(self, subject: str, predicate: str, value: Any) -> Iterator[Axiom]:
        if self._is_annotation(subject) or (
            predicate == RDFS + "subPropertyOf" and self._is_annotation(value)
        ):
            return
        if _is_reserved(subject) or (predicate in _PROPERTY_AXIOMS and _is_reserved(str(value))):
            raise NotUnderstood("it gives built-in vocabulary a new meaning")
        family, role = self._family(subject), self._role(subject)
        if predicate in _PROPERTY_AXIOMS:
            if family != self._family(value):
                raise NotUnderstood("it relates an object property to a data property")
            yield (_PROPERTY_AXIOMS[predicate].format(family), role, self._role(value))
        elif value != RDFS + "Resource":
            end = predicate.removeprefix(RDFS).capitalize()
            if end == "Range" and family == "Data" and self._allows_any_literal(value):
                value = ANY_LITERAL
            if end == "Range" and self._is_data_range(value) != (family == "Data"):
                raise NotUnderstood("the range does not fit the kind of property")
            yield (f"{family}Property{end}", role, self._tree(value))

    def _allows_any_literal(self, node: Any) -> bool:
        """Vocabularies write "a term of this class, or any literal" as one union."""
        unions = self._about.get(node, {}).get(OWL + "unionOf", ()) if _is_blank(node) else ()
        return len(unions) == 1 and ANY_LITERAL in self._list(unions[0])

    def _other_axiom(self, subject: str, predicate: str, value: Any) -> Iterator[Axiom]:
        match show(predicate):
            case "rdfs:subClassOf":
                yield ("SubClassOf", self._tree(subject), self._tree(value))
            case "owl:equivalentClass":
                name = "DatatypeDefinition" if self._is_data_range(value) else "EquivalentClasses"
                yield (name, self._tree(subject), self._tree(value))
            case "owl:disjointWith":
                yield ("DisjointClasses", self._tree(subject), self._tree(value))
            case "owl:disjointUnionOf":
                yield ("DisjointUnion", subject, *map(self._tree, self._list(value)))
            case "owl:inverseOf":
                if self._family(subject, value) == "Data":
                    raise NotUnderstood("a data property has no inverse")
                if not _is_blank(subject):
                    yield ("InverseObjectProperties", subject, self._role(value))
            case "owl:propertyChainAxiom":
                if self._family(subject, *self._list(value)) == "Data":
                    raise NotUnderstood("a chain cannot have a data property")
                chain = ("ObjectPropertyChain", *map(self._role, self._list(value)))
                yield ("SubObjectPropertyOf", chain, self._role(subject))
            case "owl:hasKey":
                keys = self._list(value)
                roles = tuple(self._role(key) for key in keys if key not in self._data)
                yield ("HasKey", self._tree(subject), roles, tuple(key for key in keys if key in self._data))
            case "owl:sameAs":
                yield ("SameIndividual", subject, value)
            case "owl:differentFrom":
                yield ("DifferentIndividuals", subject, value)
            case "rdf:first" | "rdf:rest":
                pass  # a list says nothing by itself
            case "rdf:value":
                yield self._fact(subject, predicate, value)
            case _:
                raise NotUnderstood

    def _one(self, subject: Any, predicate: str) -> Any:
        values = self._about.get(subject, {}).get(predicate, ())
        if len(values) != 1:
            raise NotUnderstood(f"it needs one {show(predicate)}, and has {len(values)}")
        self._used.add((subject, predicate, values[0]))
        return values[0]

    def _list(self, cell: Any) -> list[Any]:
        items: dict[Any, Any] = {}
        while cell != RDF + "nil":
            if cell in items:
                raise NotUnderstood("its list has no end")
            items[cell] = self._one(cell, RDF + "first")
            cell = self._one(cell, RDF + "rest")
        return list(items.values())

    def _role(self, node: Any) -> Tree:
        if self._is_annotation(node):
            raise NotUnderstood(f"{show(node)} is an annotation property")
        return ("ObjectInverseOf", self._one(node, OWL + "inverseOf")) if _is_blank(node) else node

    def _tree(self, node: Any) -> Tree:
        """A class expression or a data range."""
        self._size += 1
        if self._size > 100_000:  # shared blank nodes can stand for a tree of exponential size
            raise NotUnderstood("its expression has more than 100,000 parts")
        if not _is_blank(node):
            return THING if node == RDFS + "Resource" else node
        about = self._about.get(node, {})
        parts = [(name, value) for name in about if name in _CONSTRUCTORS for value in about[name]]
        if not parts and {OWL + "onProperty", OWL + "onDatatype"}.isdisjoint(about):
            return node  # a class without a name
        if len(parts) != 1 or node in self._open:
            raise NotUnderstood("a blank node must be exactly one expression, and not contain itself")
        self._open.add(node)
        tree = self._construct(node, *parts[0])
        self._open.remove(node)
        return tree

    def _construct(self, node: str, predicate: str, value: Any) -> Tree:
        if predicate in _BOOLEAN:
            family, members = "Data" if self._is_data_range(node) else "Object", self._list(value)
            if not members:
                everything = ANY_LITERAL if family == "Data" else THING
                return everything if "inter" in predicate else (f"{family}ComplementOf", everything)
            is_enumeration = predicate == OWL + "oneOf"
            return (family + _BOOLEAN[predicate], *(members if is_enumeration else map(self._tree, members)))
        if predicate.endswith("omplementOf"):
            is_data = predicate != OWL + "complementOf" or self._is_data_range(value)
            return ("DataComplementOf" if is_data else "ObjectComplementOf", self._tree(value))
        if predicate == OWL + "withRestrictions":
            pairs = [(cell, name) for cell in self._list(value) for name in self._about.get(cell, ())]
            facets = [("Facet", name, self._one(cell, name)) for cell, name in pairs]
            return ("DatatypeRestriction", self._one(node, OWL + "onDatatype"), *facets)
        name = self._one(node, OWL + "onProperty")
        family, role = self._family(name), self._role(name)
        if predicate in _VALUES:
            return (family + _VALUES[predicate], role, self._tree(value))
        if predicate == OWL + "hasValue":
            return (f"{family}HasValue", role, value)
        text = value.text.strip() if isinstance(value, Literal) else ""
        if predicate == OWL + "hasSelf" and text in ("true", "1"):
            return ("ObjectHasSelf", role)
        if predicate == OWL + "hasSelf" or not text.isdecimal() or len(text) > 18:
            raise NotUnderstood(f"{show(value)} is no value for {show(predicate)}")
        on = OWL + ("onDataRange" if family == "Data" else "onClass")
        fillers = [self._tree(self._one(node, on))] if "ualified" in predicate else []
        return build(f"{family}{_CARDINALITIES[predicate]}Cardinality", int(text), role, *fillers)
