"""The reader of mapping files. Their conditions and declarations are `.legos` text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from lark import Token

from legos_py.guards.mapping import TRACE, TRACE_AXIOMS, VALUES, MatchingRule, Own, Parameter, TraceMapping
from legos_py.logic.source import Diagnostic, InputError, Source, Span, suggestion
from legos_py.logic.theory import EventType, Theory
from legos_py.owl.ontology import Ontology
from legos_py.owl.syntax import SIGNATURES, XSD, Axiom, Literal, NotUnderstood, Tree, build
from legos_py.owl.text import parse, span_of, text_of
from legos_py.owl.values import value_of
from legos_py.spec import declarations
from legos_py.spec.parser import default_parser
from legos_py.spec.resolver import resolve


def read_mapping(source: Source, ontology: Ontology, events: Mapping[str, EventType]) -> TraceMapping:
    """`events` are the rewrite rules' events, if there are rules. The file may declare its own."""
    tree = parse("mapping", source)
    parts: dict[str, list[Any]] = {
        name: [] for name in ("matching", "transducing", "link", "direct", "individuals")
    }
    for part in tree.children:
        if not isinstance(part, Token):
            parts[part.data].append(part.children)
    theory = _theory(tree, source, events)
    if len(theory.questions) != len(parts["matching"]) or theory.requirements:
        raise InputError.at(f"{source.name}:1:1", "a mapping has no requirements, properties or scenarios")
    if not any(parts[name] for name in parts if name != "individuals"):
        raise InputError.at(f"{source.name}:1:1", "the mapping maps nothing, so it would allow every step")
    new = [
        VALUES + name for _, *names in parts["individuals"] for name in names if not ontology.find(name, "I")
    ]
    given = [
        *(("Declaration", ("NamedIndividual", iri)) for iri in new),
        *(TRACE_AXIOMS if parts["direct"] else ()),
    ]
    prefixes = {"trace": TRACE, "value": VALUES, **ontology.prefixes}
    ontology = Ontology([*ontology.axioms, *given], prefixes)
    links = [ontology.resolve(str(name), "R", span_of(name, source)) for _, name in parts["link"]]
    matching = []
    for question, children in zip(theory.questions, parts["matching"], strict=True):
        body = _Body(source, ontology, None, question.name).axioms(children)
        matching.append(MatchingRule(question.name, question.formula, body))
    transducing: dict[str, tuple[Axiom, ...]] = {}
    for children in parts["transducing"]:
        name = str(children[1])
        if name not in theory.events:
            raise InputError.at(
                span_of(children[1], source), f"there is no event '{name}'{suggestion(name, theory.events)}"
            )
        earlier = transducing.get(name, ())
        scope = f"{len(earlier)}." if earlier else ""
        transducing[name] = earlier + _Body(source, ontology, theory.events[name], scope).axioms(children)
    ontology = Ontology([*ontology.axioms, *(("AsymmetricObjectProperty", role) for role in links)], prefixes)
    links += [TRACE + "next"] * bool(parts["direct"])
    return TraceMapping(
        ontology, theory.events, tuple(matching), transducing, tuple(links), bool(parts["direct"])
    )


def _theory(tree: Any, source: Source, events: Mapping[str, EventType]) -> Theory:
    """Everything else is blanked out, so that places in the `.legos` text are places in the file."""
    text = ["\n" if character == "\n" else " " for character in source.text]
    for token in tree.scan_values(lambda token: token.type in ("LEGOS", "WHENEVER")):
        text[token.start_pos : token.end_pos] = "scenario" if token.type == "WHENEVER" else token
    errors: list[Diagnostic] = []
    found = default_parser().parse(Source(source.name, "".join(text)), errors)
    for declaration in found:
        if isinstance(declaration, declarations.Include):
            errors.append(Diagnostic("a mapping cannot include a file", declaration.span))
        elif isinstance(declaration, declarations.EventDeclaration) and events:
            errors.append(Diagnostic("the rewrite rules declare the events", declaration.span))
    for event in events.values():
        fields = tuple(declarations.Parameter(name, sort, None) for name, sort in event.fields.items())
        found.append(declarations.EventDeclaration(event.name, fields, False, None))
    try:
        return resolve(found, errors)
    except InputError as error:
        placed = [
            Diagnostic(message, where._replace(source=source) if isinstance(where, Span) else where)
            for message, where in error.diagnostics
        ]
        raise InputError(*placed) from None


class _Body:
    def __init__(self, source: Source, ontology: Ontology, event: EventType | None, scope: str) -> None:
        self._source, self._ontology, self._event, self._scope = source, ontology, event, scope
        self._fresh: list[str] = []

    def axioms(self, children: list[Any]) -> tuple[Axiom, ...]:
        fresh, *facts = (child for child in children if not isinstance(child, Token))
        self._fresh = list(map(str, fresh.children))
        return tuple(map(self._fact, facts))

    def _error(self, node: Any, message: str) -> InputError:
        return InputError.at(self._span(node), message)

    def _span(self, node: Any) -> Span:
        return span_of(node, self._source) if isinstance(node, Token) else self._span(node.children[0])

    def _fact(self, node: Any) -> Axiom:
        if node.data == "equation":
            a, sign, b = node.children
            return (
                "SameIndividual" if sign == "=" else "DifferentIndividuals",
                self._tree(a, "I"),
                self._tree(b, "I"),
            )
        *negated, call = node.children
        name, *args = call.children
        if name in SIGNATURES["axiom"] and not negated:
            return tuple(self._tree(call, "axiom"))
        if len(args) == 1:
            iri = self._tree(name, "C")
            return (
                "ClassAssertion",
                ("ObjectComplementOf", iri) if negated else iri,
                self._tree(args[0], "I"),
            )
        if len(args) != 2:
            raise self._error(name, "a class takes one argument, and a property two")
        iri = self._ontology.resolve(str(name), "RP", self._span(name))
        family, sort = ("Data", "L") if "P" in self._ontology.sorts.get(iri, ()) else ("Object", "I")
        kind = f"{'Negative' * len(negated)}{family}PropertyAssertion"
        return (kind, iri, self._tree(args[0], "I"), self._tree(args[1], sort))

    def _tree(self, node: Any, sort: str) -> Tree:
        if sort == "L":
            return self._literal(node)
        if isinstance(node, Token):
            if sort == "I":
                return self._individual(node)
            return self._ontology.resolve(str(node), "R" if sort == "H" else sort, self._span(node))
        name, *args = node.children
        if sort == "N" and name.isdigit():
            return int(name)
        sorts = SIGNATURES.get(sort, {}).get(name) if node.data == "call" else None
        if sorts is None or "F" in sorts:
            raise self._error(node, "this cannot stand here" + "; expected an individual" * (sort == "I"))
        if sorts.endswith("+"):
            sorts = sorts[:-1].ljust(len(args), sorts[-2])
        if len(args) != len(sorts) and not (name.endswith("Cardinality") and len(args) == 2):
            raise self._error(node, f"{name} takes {len(sorts)} arguments")
        return build(str(name), *map(self._tree, args, sorts))

    def _individual(self, token: Token) -> Tree:
        if token.type == "PARAMETER":
            return Parameter(self._field(token))
        if token in self._fresh:
            return Own(self._scope + token) if self._event else f"{TRACE}{self._scope}.{token}"
        if token == "this" and self._event:
            return Own()
        return self._ontology.resolve(str(token), "I", self._span(token))

    def _field(self, token: Token) -> int:
        fields = list(self._event.fields) if self._event else []
        if token[1:] not in fields:
            problem = (
                f"'{self._event.name}' has no such field" if self._event else "only an 'on' rule has fields"
            )
            raise self._error(token, problem + suggestion(token[1:], fields))
        return fields.index(token[1:])

    def _literal(self, node: Any) -> Tree:
        first, *rest = [node] if isinstance(node, Token) else node.children
        is_typed = rest and getattr(rest[0], "type", None) == "NAME"
        datatype = self._tree(rest[0], "D") if is_typed else None
        if first.type == "PARAMETER":
            return Parameter(self._field(first), True, datatype)
        if first.type == "STRING":
            literal = Literal(
                text_of(first, self._source),
                datatype or XSD + "string",
                rest[0][1:] if rest and not is_typed else "",
            )
        elif first.type == "NUMBER" or first in ("true", "false"):
            literal = Literal(str(first), XSD + ("decimal" if first.type == "NUMBER" else "boolean"))
        else:
            raise self._error(first, "a data property takes a text, a number, true, false or a ?field")
        try:
            value_of(literal)
        except NotUnderstood as error:
            raise self._error(first, str(error)) from None
        return literal
