"""Parse trees to declarations, with the rules about parentheses that the grammar leaves open."""

from __future__ import annotations

import json
import re
from fractions import Fraction
from typing import Any, cast

from legos_py.logic.limits import MAX_DIGITS, MAX_NESTING
from legos_py.logic.printer import UNITS
from legos_py.logic.source import InputError, Source, Span
from legos_py.logic.syntax import (
    ANY_TIME,
    POINTS,
    POSITION,
    STAMP,
    TRUE,
    Aggregate,
    At,
    Atom,
    Expr,
    Field,
    Op,
    Quantifier,
    Temporal,
    Var,
    constant,
)
from legos_py.spec.declarations import (
    Declaration,
    Definition,
    EventDeclaration,
    Flag,
    Include,
    Parameter,
    Range,
    SortDeclaration,
    SortName,
    StatementDeclaration,
)
from legos_py.spec.machine import Token, Tree

TOO_DEEP = f"this is nested deeper than the limit of {MAX_NESTING} levels"
_BINARY = {"equivalence": "<->", "implication": "->", "disjunction": "or", "conjunction": "and"}
_NUMBER = re.compile(r"([0-9.]+)(\w*)")
_QUOTED_WIDTH = 40


class Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._depth = 0
        self._has_units = False

    def declarations(self, tree: Tree) -> list[Declaration]:
        self._depth = 0
        found = [self._declaration(child) for child in tree.children]
        return [*found, Flag("units")] if self._has_units else found

    def _declaration(self, tree: Any) -> Declaration:
        match tree.data, tree.children:
            case "sort", [name, Tree(data="values", children=values)]:
                members = tuple(Parameter(str(value), None, self._span(value)) for value in values)
                return SortDeclaration(str(name), members, self._span(name))
            case "sort", [name, alias]:
                return SortDeclaration(str(name), self._sort(alias), self._span(name))
            case "const", [name, body]:
                return Definition(str(name), (), self._expr(body), True, self._span(name))
            case "define", [name, parameters, body]:
                variables = tuple(map(self._parameter, parameters.children if parameters else ()))
                return Definition(str(name), variables, self._expr(body), False, self._span(name))
            case "event", [auxiliary, name, *fields]:
                return EventDeclaration(
                    str(name), tuple(map(self._parameter, fields)), bool(auxiliary), self._span(name)
                )
            case "statement", [kind, name, prose, body]:
                label = None if prose is None else self._text(prose)
                formula = self._expr(body)
                return StatementDeclaration(
                    str(name), kind.lower(), label, formula, self._span(name), self._span(kind, body)
                )
            case "include", [path]:
                return Include(self._text(path), self._span(path))
        if tree.children[1] not in ("strict", "STRICT"):
            raise InputError.at(self._span(tree.children[1]), "only 'strict' can follow 'time'")
        return Flag("strict")

    def _parameter(self, tree: Any) -> Parameter:
        name, sort = tree.children
        return Parameter(str(name), self._sort(sort), self._span(name))

    def _sort(self, tree: Any) -> SortName | None:
        if tree is None:
            return None
        name, bounds = tree.children
        return SortName(str(name), None if bounds is None else self._range(bounds), self._span(name))

    def _range(self, tree: Any) -> Range:
        opening, low, high, closing = tree.children
        end = None if isinstance(high, Token) and high.type == "STAR" else self._expr(high)
        return Range(self._expr(low), end, opening == "(", closing == ")", self._span(tree))

    def _expr(self, tree: Any) -> Expr:
        while isinstance(tree, Tree) and tree.data == "group":
            tree = tree.children[1]
        if isinstance(tree, Token):
            return self._leaf(tree)
        self._descend(1, tree)
        expr = self._branch(tree)
        self._depth -= 1
        return expr

    def _descend(self, levels: int, tree: Any) -> None:
        self._depth += levels
        if self._depth > MAX_NESTING:
            raise InputError.at(self._span(tree), TOO_DEEP)

    def _leaf(self, token: Token) -> Expr:
        span = self._span(token)
        match token.type:
            case "NAME":
                return Var(str(token), None, span)
            case "NUMBER":
                return constant(self._number(token), span)
            case "STRING":
                return constant(self._text(token), span)
            case "NOW":
                return Op("now", (), span)
        return constant(token.type == "TRUE", span)

    def _branch(self, tree: Any) -> Expr:
        span, parts, rule = self._span(tree), tree.children, tree.data
        if rule == "field_of":
            return Field(str(parts[0]), STAMP if parts[1].type == "TIME" else str(parts[1]), None, span)
        if rule == "comparison":
            return Op(str(parts[1]), (self._expr(parts[0]), self._expr(parts[2])), span)
        if rule in _BINARY:
            for index in range(0, len(parts) - 2, 2):
                self._forbid_open_temporal(parts[index], parts[-1])
        match rule:
            case "conjunction" | "disjunction" | "implication":
                return Op(_BINARY[rule], tuple([self._expr(part) for part in parts[::2]]), span)
            case "equivalence" | "addition" | "product":
                return self._chain(parts)
            case "prefix":
                return Op("neg" if parts[0] == "-" else "not", (self._expr(parts[1]),), span)
            case "call":
                return Atom(str(parts[0]), tuple([self._expr(part) for part in parts[1:-1]]), span)
            case "position_of":
                return Field(str(parts[1]), POSITION, None, span)
            case "conditional":
                return Op("if", tuple([self._expr(part) for part in parts[1:-1]]), span)
            case "at":
                return At(str(parts[1]), self._expr(parts[2]), span)
            case "initially":
                return Temporal("initially", (self._expr(parts[1]),), ANY_TIME, span)
            case "temporal":
                return self._temporal(parts[0], parts[1], parts[2:], span)
            case "binary_temporal":
                self._forbid_shared_parentheses(parts[0], parts[1], parts[3])
                return self._temporal(parts[1], parts[2], [parts[0], parts[3]], span)
            case "quantifier":
                return self._quantifier(tree)
        op, term = ("sum", constant(1)) if rule == "count" else (parts[0].lower(), self._expr(parts[1]))
        name, event = self._object(parts[-3])
        return Aggregate(op, name, event, term, TRUE if parts[-2] is None else self._expr(parts[-2]), span)

    def _chain(self, parts: list[Any]) -> Expr:
        """Operators that group to the left. A long sum stays flat, so it counts as one level."""
        operators = [part.lower() for part in parts[1::2]]
        span = self._span(parts[0], parts[-1])
        if len(operators) > 1 and set(operators) <= {"+", "-"}:
            terms = zip(["+", *operators], map(self._expr, parts[::2]), strict=True)
            return Op("+", tuple(t if sign == "+" else Op("neg", (t,), t.span) for sign, t in terms), span)
        self._descend(len(operators) - 1, parts[0])
        result = self._expr(parts[0])
        for op, part in zip(operators, parts[2::2], strict=True):
            result = Op(op, (result, self._expr(part)), self._span(parts[0], part))
        self._depth -= len(operators) - 1
        return result

    def _temporal(self, operator: Token, interval: Any, operands: list[Any], span: Span) -> Expr:
        window: Any = ANY_TIME if interval is None else self._range(interval)
        return Temporal(operator.lower(), tuple([self._expr(operand) for operand in operands]), window, span)

    def _quantifier(self, tree: Any) -> Expr:
        keyword, *binders, last = tree.children
        self._descend(len(binders) - 1, tree)
        body = self._expr(last)
        self._depth -= len(binders) - 1
        for binder in reversed(binders):
            span = self._span(keyword if binder is binders[0] else binder, last)
            if binder.data == "object":
                body = Quantifier(keyword.lower(), *self._object(binder), body, span)
            else:
                name, sort, _ = self._parameter(binder)
                body = Quantifier(keyword.lower(), name, cast(Any, sort), body, span)
        return body

    def _object(self, tree: Any) -> tuple[str, str]:
        name, event = tree.children
        return str(name), POINTS if event.type == "TIME" else str(event)

    def _number(self, token: Token) -> int | Fraction:
        digits, unit = cast(re.Match[str], _NUMBER.match(token)).groups()
        if len(digits) > MAX_DIGITS:
            raise InputError.at(
                self._span(token), f"this number is longer than the limit of {MAX_DIGITS} digits"
            )
        if not unit:
            return Fraction(digits) if "." in digits else int(digits)
        if unit not in UNITS:
            raise InputError.at(self._span(token), f"unknown unit '{unit}'; the units are s, m, h and d")
        self._has_units = True
        amount = Fraction(digits) * UNITS[unit]
        return amount.numerator if amount.denominator == 1 else amount

    def _text(self, token: Token) -> str:
        try:
            text: str = json.loads(token, strict=False)
            text.encode()
        except ValueError:
            raise InputError.at(
                self._span(token), "unknown escape in this text; write a backslash as \\\\"
            ) from None
        return text

    def _forbid_open_temporal(self, left: Any, last: Any) -> None:
        """`left` is followed by a binary operator, and `last` ends that operator's right side."""
        while isinstance(left, Tree) and (left.data == "prefix" or left.data in _BINARY):
            left = left.children[-1]
        if isinstance(left, Tree) and left.data in ("temporal", "initially"):
            start, operand, end = self._span(left).start, self._span(left.children[-1]), self._span(last).end
            operator, inner = self._quote(start, operand.start), self._quote(operand.start, operand.end)
            rest = self._quote(operand.end, end)
            raise self._ambiguous(start, end, f"{operator} ({inner} {rest})", f"({operator} {inner}) {rest}")

    def _forbid_shared_parentheses(self, left: Any, operator: Token, right: Any) -> None:
        self._forbid_open_temporal(left, right)
        start, end = self._span(left).start, self._span(right).end
        for side in (left, right):
            if isinstance(side, Tree) and (side.data in _BINARY or side.data == "binary_temporal"):
                first, second = (
                    (side.children[-2], operator) if side is left else (operator, side.children[1])
                )
                a, b = self._span(first), self._span(second)
                # An interval belongs to the operator before it.
                middle = self._span(side.children[-1 if side is left else 0]).start
                head, tail = self._quote(start, middle), self._quote(middle, end)
                grouped_left = f"({self._quote(start, b.start)}) {self._quote(b.start, end)}"
                raise self._ambiguous(min(start, a.start), end, grouped_left, f"{head} ({tail})")

    def _ambiguous(self, start: int, end: int, one: str, other: str) -> InputError:
        return InputError.at(
            Span(self._source, start, end), f"add parentheses: do you mean  {one}  or  {other}  ?"
        )

    def _quote(self, start: int, end: int) -> str:
        text = " ".join(self._source.text[start:end].split())
        return (
            text if len(text) <= 2 * _QUOTED_WIDTH else f"{text[:_QUOTED_WIDTH]} ... {text[-_QUOTED_WIDTH:]}"
        )

    def _span(self, first: Any, last: Any = None) -> Span:
        last = first if last is None else last
        while type(first) is Tree:
            first = first.children[0]
        while type(last) is Tree:
            last = last.children[-1]
        return Span(self._source, first.start, last.end)
