"""SPARQL over what a knowledge base entails."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from legos_py.logic.source import InputError, Source, Span
from legos_py.owl.loading import need_rdflib
from legos_py.owl.ontology import Ontology
from legos_py.owl.reasoner import Reasoner
from legos_py.owl.syntax import NOTHING, OWL, RDF, RDFS, THING, WITHOUT_MEANING, XSD, Literal, show

_BARE_NAME = re.compile(
    r"""\"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|<[^<>\s]*>|#.*|[?$@]\w+|[\w.-]*:[\w-]*|(\w+)\b(?!\s*\()"""
)
_KEYWORDS = "select where distinct optional union minus filter order group by limit offset values as in not"
_DECLARED_AS = {"DataProperty": OWL + "DatatypeProperty", "Datatype": RDFS + "Datatype"}


class Answers(NamedTuple):
    """A cell is an IRI, a `Literal` or None. `ASK` has one column, `ask`, with a `bool`."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]

    def to_json(self) -> dict[str, Any]:
        rows = [[cell.text if isinstance(cell, Literal) else cell for cell in row] for row in self.rows]
        return {"columns": list(self.columns), "rows": rows}

    def __str__(self) -> str:
        lines = [self.columns, *([_show_cell(cell) for cell in row] for row in self.rows)]
        return "\n".join("\t".join(line) for line in lines)


def _show_cell(cell: Any) -> str:
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else show(cell)


def run_query(reasoner: Reasoner, ontology: Ontology, source: Source) -> Answers:
    """Raises `Undecided` rather than give a part of the answer."""
    need_rdflib("SPARQL")
    import rdflib

    query = _prepare(source, ontology)
    graph = rdflib.Graph()
    wants_hierarchy = RDFS + "subClassOf" in map(str, _parts(query.algebra))
    for triple in _triples(reasoner, ontology, _vocabulary(query.algebra), wants_hierarchy):
        graph.add(tuple(map(_to_rdflib, triple)))
    try:
        result: Any = graph.query(query)
        rows = [] if result.type == "ASK" else [tuple(map(_from_rdflib, row)) for row in result]
    except Exception as error:  # rdflib raises plain exceptions
        message = f"rdflib cannot evaluate this query: {str(error)[:80]}"
        raise InputError.at(f"{source.name}:1:1", message) from None
    if result.type == "ASK":
        return Answers(("ask",), ((bool(result.askAnswer),),))
    columns = tuple(map(str, result.vars)) if result.type == "SELECT" else ("subject", "predicate", "object")
    is_ordered = any(getattr(part, "name", None) == "OrderBy" for part in _parts(query.algebra))
    return Answers(columns, tuple(rows if is_ordered else sorted(rows, key=_natural_order)))


def _natural_order(row: tuple[Any, ...]) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), _show_cell(cell)) for cell in row]


def _prepare(source: Source, ontology: Ontology) -> Any:
    from rdflib.plugins.sparql import prepareQuery

    def qualified(match: re.Match[str]) -> str:
        name = match[1]
        if not name or name == "a" or name in f"{_KEYWORDS} {_KEYWORDS.upper()}".split():
            return match[0]
        iri = ontology.find(name, "CRPI", Span(source, *match.span()))
        return f"<{iri}>" if iri else name

    failures = []
    # Bare names are not SPARQL, so they are looked up only if the query does not parse as it stands.
    for rewrite in (str, lambda text: _BARE_NAME.sub(qualified, text)):
        text = rewrite(source.text)
        try:
            query = prepareQuery(text, initNs=ontology.prefixes)
        except Exception as error:  # rdflib raises plain exceptions
            failures.append(error)
            continue
        if any(
            getattr(part, "name", None) in ("ServiceGraphPattern", "DatasetClause", "Graph")
            for part in _parts(query.algebra)
        ):
            message = "SERVICE, FROM and GRAPH are refused: a query reads this knowledge base only"
            raise InputError.at(f"{source.name}:1:1", message)
        return query
    where = f"{source.name}:{getattr(failures[0], 'lineno', 1)}:{getattr(failures[0], 'col', 1)}"
    raise InputError.at(
        where, f"bad query, or a name that the ontology lacks: {str(failures[0]).partition('  (at')[0]}"
    )


def _parts(node: Any) -> Iterator[Any]:
    yield node
    if isinstance(node, dict | list | tuple | set):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _parts(child)
    # The parts of a property path are attributes, and so is the translated pattern of an EXISTS.
    for name in ("path", "arg", "args", "graph"):
        if name in getattr(node, "__dict__", ()):
            yield from _parts(getattr(node, name))


def _vocabulary(algebra: Any) -> set[str] | None:
    """The classes and properties whose facts the query can read, or None if it can read any."""
    from rdflib import URIRef

    found = set()
    for part in _parts(algebra):
        for terms in dict.get(part, "triples") or () if isinstance(part, dict) else ():
            for predicate, value in zip(terms[1::3], terms[2::3], strict=True):
                name = value if str(predicate) == RDF + "type" else predicate
                if not isinstance(name, URIRef):
                    return None
                found.add(str(name))
    return None if algebra.name == "DescribeQuery" else found


def _triples(
    reasoner: Reasoner, ontology: Ontology, using: set[str] | None, wants_hierarchy: bool
) -> Iterator[tuple[Any, ...]]:
    notes = (axiom for axiom in ontology.axioms if axiom[0] in WITHOUT_MEANING)
    for axiom in (*reasoner.facts(using=using), *notes):
        match axiom:
            case ("ClassAssertion", str(name), individual):
                yield (individual, RDF + "type", name)
            case ("SameIndividual", a, b):
                yield from ((a, OWL + "sameAs", b), (b, OWL + "sameAs", a))
            case ("Declaration", (entity, str(name))):
                yield (name, RDF + "type", _DECLARED_AS.get(entity, OWL + entity))
            case (str(kind), str(name), str(subject), str() | Literal() as value) if kind.endswith(
                "Assertion"
            ):
                yield (subject, name, value)
    classes = [iri for iri, sorts in ontology.sorts.items() if "C" in sorts] if wants_hierarchy else []
    for narrow in classes:
        with reasoner.assuming([("ClassAssertion", narrow, "_:member")]):
            wider = [NOTHING, THING, *classes]
            if reasoner.is_consistent():
                wider = [fact[1] for fact in reasoner.facts("_:member") if fact[0] == "ClassAssertion"]
        yield from ((narrow, RDFS + "subClassOf", wide) for wide in wider)


def _to_rdflib(node: Any) -> Any:
    import rdflib

    if not isinstance(node, Literal):
        return rdflib.BNode(node[2:]) if node.startswith("_:") else rdflib.URIRef(node)
    is_plain = node.language or node.datatype == XSD + "string"
    return rdflib.Literal(node.text, lang=node.language or None, datatype=None if is_plain else node.datatype)


def _from_rdflib(node: Any) -> Any:
    import rdflib

    if isinstance(node, rdflib.Literal):
        return Literal(str(node), str(node.datatype or XSD + "string"), node.language or "")
    return None if node is None else node.n3() if isinstance(node, rdflib.BNode) else str(node)
