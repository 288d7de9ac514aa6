"""A Lark tree to a checked `Document`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from lark import Token, Tree

from legos_py.logic.folding import both, either, negation
from legos_py.logic.limits import MAX_NESTING, allow_nesting
from legos_py.logic.sorts import BOOL, INT, enumeration
from legos_py.logic.source import Diagnostic, InputError, Source, suggestion
from legos_py.logic.syntax import POINTS, TRUE, Const, constant
from legos_py.sleec.expressions import Expressions, Node, equivalence
from legos_py.sleec.model import (
    INSTANT,
    ZERO,
    Cases,
    Clause,
    Demand,
    Document,
    Fallback,
    Holds,
    Item,
    Lasts,
    Pattern,
    Response,
    Trigger,
    Wish,
)
from legos_py.sleec.parser import parse_tree, span_of

_Part = TypeVar("_Part")


def read_document(source: Source) -> Document:
    """Raises `InputError` with the first syntax error, or else with each mistake in names and types."""
    allow_nesting()
    return _Reader(source).document(parse_tree(source))


def _event_name(name: str) -> str:
    """The core keeps one name for its time points."""
    return f"`{name}`" if name == POINTS else str(name)


class _Reader(Expressions):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._errors: dict[str, Diagnostic] = {}
        self._names: Counter[tuple[str, str]] = Counter()

    def document(self, tree: Node) -> Document:
        def block(kind: str, read: Callable[[Node, int], _Part]) -> tuple[_Part, ...]:
            nodes = [node for found in tree.children if found.data == kind for node in found.children]
            return tuple(self._each(nodes, read))

        block("definitions", self._define)
        if not self._errors:
            rules, relations = block("rules", self._rule), block("relations", self._relation)
            concerns = block("concerns", lambda node, position: self._wish("concern", node, position))
            purposes = block("purposes", lambda node, position: self._wish("purpose", node, position))
        if self._errors:
            raise InputError(*self._errors.values())
        if not (rules or concerns or purposes):
            message = "there is no rule to check; rules stand between 'rule_start' and 'rule_end'"
            raise InputError.at(f"{self.source.name}:1:1", message)
        events, warnings = tuple(map(_event_name, self.events)), tuple(self.warnings)
        return Document(self.source, events, self.measures, rules, relations, concerns, purposes, warnings)

    def _each(self, nodes: list[Node], read: Callable[[Node, int], _Part]) -> Iterator[_Part]:
        for position, node in enumerate(nodes, 1):
            try:
                self._check_depth(node)
                yield read(node, position)
            except InputError as error:
                # A name that is misspelt where it is declared is one mistake, however often it is used.
                self._errors.setdefault(error.diagnostics[0].message, error.diagnostics[0])

    def _check_depth(self, root: Node) -> None:
        stack = [(root, 0)]
        while stack:
            node, depth = stack.pop()
            depth += len(node.children) // 2 if node.data in ("sum", "product", "response") else 1
            if depth > MAX_NESTING:
                raise self.error(root, f"this is nested deeper than the limit of {MAX_NESTING} levels")
            stack += [(child, depth) for child in node.children if isinstance(child, Tree)]

    def _key(self, block: str, name: str) -> str:
        self._names[block, name] += 1
        return name if self._names[block, name] == 1 else f"{name}#{self._names[block, name]}"

    def _define(self, node: Node, _: int) -> None:
        token, name = node.children[0], str(node.children[0])
        if node.data == "event":
            self.events[name] = None
            return
        if node.data == "constant":
            value = self.number(node.children[1])
            if not isinstance(value, Const):
                raise self.error(node.children[1], "a constant cannot depend on a measure")
            agrees = self.constants.setdefault(name, value) == value
        else:
            kind = node.children[1]
            if isinstance(kind, Token):
                sort = BOOL if kind == "boolean" else INT
            else:
                for index, label in enumerate(kind.children):
                    if label in kind.children[:index]:
                        raise self.error(label, f"'{label}' is on this scale twice")
                sort = enumeration(name, *map(str, kind.children))
            agrees = self.measures.setdefault(name, sort) == sort
        if not agrees:
            raise self.error(token, f"the {node.data} '{name}' is already declared differently")

    def _event(self, token: Token) -> str:
        if token in self.events:
            return _event_name(token)
        if token in self.measures:
            raise self.error(token, f"'{token}' is a measure, but an event is needed here")
        raise self.error(token, f"there is no event named '{token}'{suggestion(token, self.events)}")

    def _trigger(self, node: Node) -> Trigger:
        event, condition = node.children
        return Trigger(self._event(event), TRUE if condition is None else self.condition(condition))

    def _rule(self, node: Node, position: int) -> Item:
        name, trigger, response = node.children
        key = self._key("rule", str(name))
        clause = Clause(key, self._trigger(trigger), self._response(response))
        return Item(str(name), key, position, span_of(node, self.source), (clause,))

    def _response(self, node: Node) -> Response:
        if node.data == "response":
            main, cases = self._response(node.children[0]), []
            for condition, inner in (defeater.children for defeater in node.children[1:]):
                cases.append((self.condition(condition), None if inner is None else self._response(inner)))
            return Cases(((TRUE, main), *cases)) if cases else main
        head, otherwise, alternative = node.children
        demand = self._demand(head)
        response: Response = demand
        if otherwise is not None:
            response = Fallback(demand, self._response(otherwise), demand.high or ZERO)
        return response if alternative is None else Fallback(response, self._response(alternative))

    def _demand(self, node: Node) -> Demand:
        negated, name, window, eventually = node.children
        event = self._event(name)
        if window is None:
            return Demand(event, negated is None, ZERO, ZERO if eventually is None else None)
        low, high = [ZERO, *map(self.duration, window.children)][-2:]
        return Demand(event, negated is None, low, high)

    def _wish(self, block: str, node: Node, position: int) -> Wish:
        name, pattern = node.children
        patterns = []
        while pattern is not None:
            trigger, responses, pattern = pattern.children
            found = self._trigger(trigger)
            patterns.append(
                Pattern(found, tuple(map(self._response, responses.children if responses else ())))
            )
        key = self._key(block, str(name))
        return Wish(str(name), key, position, span_of(node, self.source), tuple(patterns))

    def _relation(self, node: Node, position: int) -> Item:
        key = f"relation-{position}"
        clauses = tuple(Clause(key, trigger, response) for trigger, response in self._meaning(node))
        return Item(key, key, position, span_of(node, self.source), clauses)

    def _meaning(self, node: Node) -> list[tuple[Trigger, Response]]:
        args = node.children
        match node.data:
            case "of_events":
                one, other = self._event(args[1]), self._event(args[2])
                if args[0] == "happenBefore":
                    return [(Trigger(other), Demand(one, True, None, constant(-1)))]
                pairs = [(one, other)] if args[0] == "witness" else [(one, other), (other, one)]
                return [(Trigger(a), Demand(b, args[0] in ("witness", "equal"))) for a, b in pairs]
            case "of_measures":
                left, right = self.condition(args[1]), self.condition(args[2])
                meanings = {
                    "imply": either(negation(left), right),
                    "iff": equivalence(left, right),
                    "opposite": equivalence(left, negation(right)),
                }
                return [(Trigger(INSTANT), Holds(meanings.get(args[0], negation(both(left, right)))))]
            case "invariant":
                return [(Trigger(INSTANT), Holds(self.condition(args[0])))]
            case "of_both":
                event, condition = self._event(args[1]), self.condition(args[2])
                if args[0] == "causation":
                    return [(Trigger(INSTANT, condition), Demand(event))]
                return [(Trigger(event), Holds(negation(condition) if args[0] == "forbid" else condition))]
        start, condition = self._trigger(args[0]), self.condition(args[1])
        if node.data == "lasting":
            return [(start, Lasts(condition, self.duration(args[2])))]
        return [(start, Lasts(condition, None, None if args[2] is None else self._trigger(args[2])))]
