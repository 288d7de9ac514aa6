"""The reader of OWL/XML, and of the catalogs that say where imports are."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from urllib.parse import urljoin
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from legos_py.logic.limits import MAX_NESTING
from legos_py.logic.source import InputError
from legos_py.owl.names import blank_node, typed_literal
from legos_py.owl.ontology import Document, sorts_in
from legos_py.owl.syntax import ENTITIES, OWL, PREFIXES, RDF, XSD, Literal, Tree, build

_XML = "{http://www.w3.org/XML/1998/namespace}"


@contextmanager
def _located(name: str) -> Iterator[None]:
    try:
        yield
    except ElementTree.ParseError as error:
        line, column = error.position
        raise InputError.at(f"{name}:{line}:{column + 1}", str(error).partition(": line")[0]) from None
    except (LookupError, ValueError) as error:
        raise InputError.at(f"{name}:1:1", f"cannot read it as OWL: {error}") from None


def is_owl_xml(data: bytes, name: str) -> bool:
    """False for RDF/XML. Any other XML is refused, since RDF/XML would take it for harmless facts."""
    with _located(name):
        _, root = next(ElementTree.iterparse(BytesIO(data), events=("start",)))
    if any(key.startswith(f"{{{RDF}}}") for key in (root.tag, *root.attrib)):
        return False
    if _tag(root) != "Ontology":
        raise InputError.at(f"{name}:1:1", f"this is neither RDF/XML nor OWL/XML: its root is <{_tag(root)}>")
    return True


def read_catalog(data: bytes, name: str) -> dict[str, str]:
    with _located(name):
        entries = ElementTree.fromstring(data).iterfind(".//{*}uri")
        return {entry.get("name", ""): entry.get("uri", "") for entry in entries}


def read_owl_xml(data: bytes, name: str, base: str) -> Document:
    with _located(name):
        root = ElementTree.fromstring(data)
        reader = _Reader(root, base)
        imports = tuple((part.text or "").strip() for part in root if _tag(part) == "Import")
        axioms = [reader.tree(part) for part in root if _tag(part) not in ("Prefix", "Import", "Annotation")]
    if not all(isinstance(axiom, tuple) for axiom in axioms):
        raise InputError.at(f"{name}:1:1", "a name or a literal stands where an axiom should")
    iris = tuple(root.attrib[key] for key in ("ontologyIRI", "versionIRI") if key in root.attrib)
    return Document(iris, imports, reader.prefixes, sorts_in(axioms), lambda _: axioms)


def _tag(element: Element) -> str:
    return element.tag.removeprefix(f"{{{OWL}}}")


class _Reader:
    def __init__(self, root: Element, base: str) -> None:
        self._document = base
        self._base = root.get(_XML + "base") or root.get("ontologyIRI") or base
        stated = {part.get("name", ""): part.get("IRI", "") for part in root if _tag(part) == "Prefix"}
        self.prefixes = {**PREFIXES, **stated}

    def tree(self, element: Element, depth: int = 0) -> Tree:
        if depth > MAX_NESTING:
            raise ValueError(f"it is nested more than {MAX_NESTING} levels deep")
        tag, text = _tag(element), element.text or ""
        if tag in ENTITIES:
            if "IRI" in element.attrib:
                return self._absolute(element.attrib["IRI"])
            return self._expand(element.get("abbreviatedIRI", ""))
        if tag in ("IRI", "AbbreviatedIRI"):
            return (self._absolute if tag == "IRI" else self._expand)(text.strip())
        if tag == "AnonymousIndividual":
            return blank_node(element.get("nodeID", ""), self._document)
        if tag == "Literal":
            datatype = element.get("datatypeIRI", XSD + "string")
            if element.get(_XML + "lang") or datatype == RDF + "PlainLiteral":
                return Literal(text, language=element.get(_XML + "lang", ""))
            return typed_literal(text, datatype)
        children = [child for child in element if _tag(child) != "Annotation"]
        args = [self.tree(child, depth + 1) for child in children]
        if tag == "Declaration" and len(args) == 1:
            return (tag, (_tag(children[0]), args[0]))
        if tag == "FacetRestriction":
            return ("Facet", element.get("facet", ""), *args)
        if tag == "HasKey" and args:
            keys = [(_tag(child) == "DataProperty", arg) for child, arg in zip(children, args, strict=True)]
            lists = [tuple(arg for is_data, arg in keys[1:] if is_data == wanted) for wanted in (False, True)]
            return (tag, args[0], *lists)
        if "cardinality" in element.attrib:
            if not element.attrib["cardinality"].strip().isdigit():
                raise ValueError(f"the cardinality '{element.attrib['cardinality']}' is not a natural number")
            args.insert(0, int(element.attrib["cardinality"]))
        return build(tag, *args)

    def _absolute(self, iri: str) -> str:
        return self._base.partition("#")[0] + iri if iri.startswith("#") else urljoin(self._base, iri)

    def _expand(self, name: str) -> str:
        prefix, _, rest = name.partition(":") if ":" in name else ("", "", name)
        if not name or prefix not in self.prefixes:
            raise ValueError(f"the prefix of '{name}' is not declared" if name else "an entity has no IRI")
        return self.prefixes[prefix] + rest
