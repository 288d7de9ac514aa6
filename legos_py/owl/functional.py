"""The reader of functional syntax."""

from __future__ import annotations

from typing import Any

from lark import Token

from legos_py.logic.source import Source
from legos_py.owl.ontology import Document, sorts_in
from legos_py.owl.syntax import Tree, build
from legos_py.owl.text import Names, parse


def read_functional(source: Source, base: str) -> Document:
    tree = parse("owl_functional", source)
    names = Names(tree, source, base)
    parts = [_convert(part, names) for part in tree.children if getattr(part, "data", None) != "prefix"]
    iris, imports, axioms = [], [], []
    for part in parts:
        match part:
            case str():
                iris.append(part)
            case ("Import", str(iri)):
                imports.append(iri)
            case ("Annotation", *_) | ():
                pass
            case _:
                axioms.append(part if isinstance(part, tuple) else ("Ontology", part))
    return Document(tuple(iris), tuple(imports), names.prefixes, sorts_in(axioms), lambda _: axioms)


def _convert(node: Any, names: Names) -> Tree:
    if isinstance(node, Token):
        return int(node) if node.type == "NUMBER" else names.iri(node)
    if node.data == "literal":
        return names.literal(*node.children)
    if node.data == "group":
        return tuple(_convert(child, names) for child in node.children)
    name, args = str(node.children[0]), [_convert(child, names) for child in node.children[1:]]
    if name == "DatatypeRestriction" and len(args) % 2:
        args[1:] = [("Facet", *pair) for pair in zip(args[1::2], args[2::2], strict=True)]
    return build(name, *args)
