"""Turtle and RDF/XML to triples, through rdflib."""

from __future__ import annotations

import logging
import re
import threading
from typing import Any
from xml.sax import SAXParseException

import rdflib
from rdflib.plugins.parsers.notation3 import BadSyntax

from legos_py.logic.source import InputError
from legos_py.owl.names import blank_node, typed_literal
from legos_py.owl.ontology import Document
from legos_py.owl.rdf_axioms import Triple, TripleReader
from legos_py.owl.syntax import XSD, Literal

_SETTING = threading.Lock()


class _Collector(rdflib.Graph):
    """Keeps the file's order, and builds no indexes."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.found: list[Any] = []

    def add(self, triple: Any) -> Any:
        self.found.append(triple)
        return self


def read_rdf(data: bytes, syntax: str, name: str, base: str) -> Document:
    graph = _parse(data, syntax, name, base)
    blanks: dict[Any, str] = {}

    def plain(node: Any) -> Any:
        if isinstance(node, rdflib.Literal):
            if node.language:
                return Literal(str(node), language=node.language)
            return typed_literal(str(node), str(node.datatype or XSD + "string"))
        if isinstance(node, rdflib.BNode):
            return blanks.get(node) or blanks.setdefault(node, blank_node(f"b{len(blanks)}", base))
        return str(node)

    triples: list[Triple] = [(plain(s), str(p), plain(o)) for s, p, o in graph.found]
    if any(isinstance(subject, Literal) for subject, _, _ in triples):
        raise InputError.at(f"{name}:1:1", "a literal is the subject of a triple")
    return TripleReader(triples).document({prefix: str(iri) for prefix, iri in graph.namespaces()})


def _parse(data: bytes, syntax: str, name: str, base: str) -> _Collector:
    graph = _Collector()
    # By default rdflib rewrites literals and loses time zones and digits. Its only switch is global.
    with _SETTING:
        before, rdflib.NORMALIZE_LITERALS = rdflib.NORMALIZE_LITERALS, False
        # It also logs a traceback for each bad literal, which the reasoner reports better.
        log, drop = logging.getLogger("rdflib.term"), lambda record: False
        log.addFilter(drop)
        try:
            graph.parse(data=data, format=syntax, publicID=base)
        except SAXParseException as error:
            where = f"{name}:{error.getLineNumber()}:{(error.getColumnNumber() or 0) + 1}"
            raise InputError.at(where, error.getMessage()) from None
        except BadSyntax as error:
            raise InputError.at(f"{name}:{error.lines + 1}:1", f"bad Turtle: {error._why}") from None
        except Exception as error:  # rdflib's parsers also fail with assertions and index errors
            place = re.match(r".*?:(\d+):(\d+): (.*)", str(error))
            line, column, message = place.groups() if place else (1, 1, f"cannot read it as RDF: {error}")
            raise InputError.at(f"{name}:{line}:{column}", str(message)[:200]) from None
        finally:
            rdflib.NORMALIZE_LITERALS = before
            log.removeFilter(drop)
    return graph
