"""The reader of functional syntax. That is only nested lists, which a stack reads far faster than Lark.

Constructors are not checked here: the reasoner reports one that is unknown.
"""

from __future__ import annotations

import re

from legos_py.logic.limits import MAX_NESTING
from legos_py.logic.source import InputError, Source, Span
from legos_py.owl.names import Names
from legos_py.owl.ontology import Document, sorts_in
from legos_py.owl.syntax import SIGNATURES, UNREAD, Tree, build

_GAP = r"(?:\s|\#[^\n]*)*+"
_NAME = r"""[\w.-]*+:[^\s()=<>"^\#,;]*"""
_IRI = r"<[^<>\s]*>"
_TOKEN = re.compile(
    rf"""{_GAP}(?:
      (?P<name>{_NAME}|{_IRI})
    | (?P<close>\))
    | Prefix{_GAP}\({_GAP}(?P<prefix>{_NAME}){_GAP}={_GAP}(?P<meaning>{_IRI}){_GAP}\)
    | (?P<open>[A-Za-z]*+){_GAP}\(
    | (?P<text>"(?:[^"\\]|\\.)*+")
      (?:{_GAP}(?P<language>@[A-Za-z][A-Za-z0-9-]*)|{_GAP}\^\^{_GAP}(?P<datatype>{_NAME}|{_IRI}))?
    | (?P<number>[0-9]{{1,18}}\b)
    | (?P<other>\w+|.|$))""",
    re.VERBOSE | re.DOTALL,
)


def read_functional(source: Source, base: str) -> Document:
    names = Names(source, base)
    iris, imports, axioms = [], [], []
    for part in _contents(source, names):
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


def _contents(source: Source, names: Names) -> list[Tree]:
    """What stands in `Ontology(...)`."""
    contents: list[Tree] | None = None
    args: list[Tree] = []
    stack: list[tuple[str, list[Tree]]] = []
    for token in _TOKEN.finditer(source.text):
        kind = token.lastgroup or ""
        if kind == "open" and _may_open(token[kind], len(stack), contents is not None):
            stack.append((token[kind], args))
            args = []
            if len(stack) > MAX_NESTING:
                where = Span(source, *token.span(kind))
                raise InputError.at(where, f"it is nested more than {MAX_NESTING} levels deep")
        elif kind == "meaning" and not stack and contents is None:
            names.declare(token["prefix"], token[kind])
        elif kind in ("other", "open", "meaning") or not stack:
            break
        elif kind == "name":
            args.append(names.iri(token[kind], token.start(kind)))
        elif kind == "close":
            name, outer = stack.pop()
            if stack:
                outer.append(_tree(name, args))
            else:
                contents = args
            args = outer
        elif kind == "number":
            args.append(int(token[kind]))
        else:
            suffix = token["language"] or token["datatype"]
            args.append(names.literal(token["text"], suffix, token.start(kind)))
    found = token[kind] or token[0].strip()[-1:] * (kind == "open")
    if found or contents is None:
        start = token.start(kind) if found else len(source.text.rstrip())
        message = f"unexpected '{found[:40]}'" if found else "the text ends too early"
        raise InputError.at(Span(source, start, start + len(found)), message)
    return contents


def _may_open(name: str, depth: int, has_ended: bool) -> bool:
    """After a misplaced bracket, a declaration or an annotation would swallow the axioms that follow it."""
    if depth == 0:
        return name == "Ontology" and not has_ended
    return name != UNREAD and (depth == 1 or not (name in SIGNATURES["axiom"] or name == "HasKey"))


def _tree(name: str, args: list[Tree]) -> Tree:
    if name == "DatatypeRestriction" and len(args) % 2:
        args[1:] = [("Facet", *pair) for pair in zip(args[1::2], args[2::2], strict=True)]
    return build(name, *args) if name else tuple(args)
