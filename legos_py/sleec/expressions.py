"""Conditions and numbers: their names are resolved and their types checked."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from lark import Token

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.folding import both, either, negation, operation
from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.sorts import BOOL, INT, Sort
from legos_py.logic.source import InputError, Source, suggestion
from legos_py.logic.syntax import Const, Expr, Var, constant, disjunction, free_names, sort_of
from legos_py.sleec.model import literal
from legos_py.sleec.parser import UNITS, span_of

Node = Any  # a Lark tree; the grammar fixes which of its children are tokens
# The translation of one comparison or duration doubles with each measure in it.
MAX_MEASURES_IN_TERM = 6
_COMPARISONS = {"<>": "!=", "==": "=", "≤": "<=", "≥": ">=", "≠": "!="}


class Expressions:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.events: dict[str, None] = {}
        self.measures: dict[str, Sort] = {}
        self.constants: dict[str, Expr] = {}
        self.warnings: list[str] = []

    def error(self, node: Token | Node, message: str) -> InputError:
        return InputError.at(span_of(node, self.source), message)

    def condition(self, node: Node) -> Expr:
        return self._typed(node, BOOL)

    def number(self, node: Node) -> Expr:
        return self._typed(node, INT)

    def duration(self, node: Node) -> Expr:
        amount, unit = node.children
        factor = UNITS[unit.lower()]
        if amount.data != "number":
            value = self.number(amount)
            return self._limited(value if factor == 1 else operation("*", value, constant(factor)), node)
        seconds = self._literal(amount.children[0]) * factor
        if seconds.denominator != 1:
            raise self.error(node, "a duration must be a whole number of seconds")
        return constant(int(seconds))

    def _text(self, node: Node) -> str:
        return " ".join(span_of(node, self.source).text.split())

    def _typed(self, node: Node, wanted: Sort) -> Expr:
        term = self._term(node)
        if sort_of(term).kind != wanted.kind:
            found = {"bool": "true or false", "int": "a number", "enum": "on a scale"}[sort_of(term).kind]
            need = "a condition is needed here; compare it" if wanted == BOOL else "a number is needed here"
            raise self.error(node, f"'{self._text(node)}' is {found}, but {need}")
        return term

    def _limited(self, term: Expr, node: Node) -> Expr:
        if len(free_names(term)) > MAX_MEASURES_IN_TERM:
            raise self.error(node, f"this has more than the limit of {MAX_MEASURES_IN_TERM} measures")
        return term

    def _literal(self, token: Token) -> Fraction:
        if len(token) > MAX_DIGITS:
            raise self.error(token, f"this number has more than the limit of {MAX_DIGITS:,} digits")
        return Fraction(str(token))

    def _term(self, node: Node) -> Expr:
        first = node.children[0]
        match node.data:
            case "group":
                return self._term(first)
            case "number":
                if (value := self._literal(first)).denominator != 1:
                    raise self.error(node, "numeric measures and constants are whole numbers")
                return constant(int(value))
            case "truth":
                return constant(first == "true")
            case "name" | "reading":
                return self._name(first, braced=node.data == "reading")
            case "minus":
                return operation("-", constant(0), self.number(first))
            case "negated":
                return negation(self.condition(first))
            case "comparison":
                return self._comparison(node)
            case "condition":
                words = node.children[1::2]
                if other := next((word for word in words if word != words[0]), None):
                    raise self.error(other, "'and' mixed with 'or' has two readings; add parentheses")
                return operation(str(words[0]), *map(self.condition, node.children[::2]))
        total = self.number(first)
        for op, operand in zip(node.children[1::2], node.children[2::2], strict=True):
            total = operation(str(op), total, self.number(operand))
            if abs(literal(total) or 0).bit_length() > MAX_DIGITS * 10 // 3:
                raise self.error(node, f"this number has more than the limit of {MAX_DIGITS:,} digits")
        return total

    def _name(self, token: Token, braced: bool) -> Expr:
        name = str(token)
        if name in self.constants and not (braced and name in self.measures):
            return self.constants[name]
        if name in self.measures:
            return Var(name, self.measures[name])
        if name in self.events:
            raise self.error(token, f"'{name}' is an event, and a condition can only read measures")
        if owner := next((measure for measure, sort in self.measures.items() if name in sort.values), None):
            raise self.error(token, f"'{name}' is a label; compare it with {{{owner}}}")
        hint = suggestion(name, [*self.measures, *(() if braced else self.constants)])
        raise self.error(token, f"there is no measure {'' if braced else 'or constant '}named '{name}'{hint}")

    def _comparison(self, node: Node) -> Expr:
        left, sign, right = node.children
        op = _COMPARISONS.get(sign, str(sign))
        scales = [self._scale(left), self._scale(right)]
        if scale := scales[0] or scales[1]:
            ranks = [self._ranks(side, scale) for side in (left, right)]
            return disjunction(
                both(case, disjunction(other for j, other in enumerate(ranks[1]) if OPERATIONS[op](i, j)))
                for i, case in enumerate(ranks[0])
            )
        one = self._term(left)
        if sort_of(one) != BOOL:
            return self._limited(operation(op, one, self.number(right)), node)
        if op not in ("=", "!="):
            raise self.error(left, f"'{self._text(left)}' is true or false, but a number is needed here")
        same = equivalence(one, self.condition(right))
        return same if op == "=" else negation(same)

    def _scale(self, node: Node) -> Var | None:
        node = _bare(node)
        sort = self.measures.get(node.children[0]) if node.data in ("name", "reading") else None
        return Var(str(node.children[0]), sort) if sort and sort.kind == "enum" else None

    def _ranks(self, node: Node, scale: Var) -> list[Expr]:
        """For each rank, when this side of a comparison with the scale has it."""
        node, labels = _bare(node), sort_of(scale).values
        if node.data == "name" and node.children[0] in labels:
            return [constant(label == node.children[0]) for label in labels]
        if measure := self._scale(node):
            sort = sort_of(measure)
            return [operation("=", measure, Const(label, sort)) for label in sort.values]
        text = self._text(node)
        message = f"'{text}' is not on the scale of {{{scale.name}}} ({', '.join(labels)})"
        # SLEEC gives a label its rank wherever it is used, and published rule sets rely on that.
        ranks = {sort.values.index(text) for sort in self.measures.values() if text in sort.values}
        if len(ranks) == 1 and (rank := ranks.pop()) < len(labels):
            where = span_of(node, self.source)
            self.warnings.append(f"{where}: warning: {message}; by its rank it is read as '{labels[rank]}'")
            return [constant(index == rank) for index in range(len(labels))]
        raise self.error(node, message + suggestion(text, labels))


def equivalence(one: Expr, other: Expr) -> Expr:
    return either(both(one, other), both(negation(one), negation(other)))


def _bare(node: Node) -> Node:
    while node.data == "group":
        node = node.children[0]
    return node
