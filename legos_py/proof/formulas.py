"""What nodes and rows mean, as pySMT formulas."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from legos_py.proof.format import LITERALS, NodeList
from legos_py.smt.pysmt_drivers import Formula
from legos_py.smt.pysmt_terms import SORTS, Terms
from legos_py.solver.problem import Body, Column, Node, Relation

Vector = tuple[Formula, ...]


class Value(NamedTuple):
    """`symbol` is the value of `node` on `args`."""

    node: Node
    args: Vector
    symbol: Formula

    @property
    def relation(self) -> Relation:
        if self.node.relation is None:
            raise TypeError("not a quantifier")
        return self.node.relation


class Row(NamedTuple):
    """If `present`, the relation has a row with these terms."""

    relation: Relation
    terms: Vector
    present: Formula


class Formulas(Terms):
    def __init__(self) -> None:
        super().__init__()
        self.nodes = NodeList()
        self._symbols: dict[object, Formula] = {}

    def fresh(self, sort: str = "Bool") -> Formula:
        return self.make.FreshSymbol(SORTS[sort])

    def symbol(self, meaning: object, sort: str) -> Formula:
        """The one symbol for this meaning."""
        if meaning not in self._symbols:
            self._symbols[meaning] = self.fresh(sort)
        return self._symbols[meaning]

    def has_sorts(self, terms: Iterable[Formula], sorts: Iterable[str]) -> bool:
        return [self.sort_of(term) for term in terms] == [SORTS[sort] for sort in sorts]

    def value(self, node: Node, args: Vector) -> Value:
        if not self.has_sorts(args, node.parameters):
            raise TypeError("wrong arguments")
        return Value(node, args, self.symbol((self.nodes.number(node), args), node.sort))

    def any_row(self, relation: Relation, name: str = "a") -> Vector:
        """Terms about which no fact is stated, so what follows for them follows for every row."""
        return tuple(self.symbol((name, n, c.sort), c.sort) for n, c in enumerate(relation.columns))

    def calls(self, value: Value, row: Vector = ()) -> list[Value]:
        known = value.args + row
        return [self.value(call.node, tuple(known[arg] for arg in call.args)) for call in value.node.calls]

    def body(self, value: Value, row: Vector = ()) -> Formula:
        return self._filled(value.node.body, self._slots(value, row))

    def term(self, value: Value, row: Vector) -> Formula:
        return self._filled(value.node.term, self._slots(value, row))

    def _slots(self, value: Value, row: Vector) -> Vector:
        return (*value.args, *row, *[call.symbol for call in self.calls(value, row)])

    def _filled(self, body: Body, slots: Vector) -> Formula:
        if isinstance(body, int):
            return slots[body]
        if body[0] in LITERALS:
            return self.constant(body[1])
        args = [self._filled(operand, slots) for operand in body[1:]]
        if body[0] in ("div", "mod"):
            dividend, divisor = args
            quotient = self._truncated(dividend, divisor.constant_value())
            return (
                quotient
                if body[0] == "div"
                else self.make.Minus(dividend, self.make.Times(divisor, quotient))
            )
        return self.operators["-" if body[0] == "neg" else body[0]](*args)

    def _truncated(self, dividend: Formula, divisor: int) -> Formula:
        make, size = self.make, self.make.Int(abs(divisor))
        below_zero = self.negative(make.Div(self.negative(dividend), size))
        quotient = make.Ite(make.LE(make.Int(0), dividend), make.Div(dividend, size), below_zero)
        return quotient if divisor > 0 else self.negative(quotient)

    def fits(self, terms: Sequence[Formula], columns: Sequence[Column]) -> Formula:
        make, conditions = self.make, []
        for term, column in zip(terms, columns, strict=True):
            if column.low is not None:
                conditions.append(make.LE(make.Int(column.low), term))
            if column.high is not None:
                conditions.append(make.LE(term, make.Int(column.high)))
        return make.And(conditions)

    def same(self, left: Iterable[Formula], right: Iterable[Formula]) -> Formula:
        return self.make.And([self.equal(a, b) for a, b in zip(left, right, strict=True) if a is not b])

    def precedes(self, left: Sequence[Formula], right: Sequence[Formula]) -> Formula:
        """The strict lexicographic order, with false before true."""
        make = self.make
        result = make.FALSE()
        for a, b in reversed(list(zip(left, right, strict=True))):
            if self.has_sorts([a], ["Bool"]):
                result = make.And(make.Implies(a, b), make.Or(make.And(make.Not(a), b), result))
            else:
                result = make.And(make.LE(a, b), make.Or(make.LT(a, b), result))
        return result

    def is_new(self, terms: Vector, others: Iterable[Row]) -> Formula:
        """None of the others is present and starts with these terms."""
        make, width = self.make, len(terms)
        return make.Not(
            make.Or([make.And(row.present, self.same(terms, row.terms[:width])) for row in others])
        )

    def at_least(self, conditions: Sequence[Formula], limit: int) -> list[Formula]:
        """For each n up to `limit` and their number: that n or more of the conditions hold.

        This is a totalizer. Solvers refute it much faster than a sum of ones and zeros.
        """
        make = self.make
        if len(conditions) < 2:
            return [make.TRUE(), *conditions]
        half = len(conditions) // 2
        left, right = self.at_least(conditions[:half], limit), self.at_least(conditions[half:], limit)
        return [
            make.Or([make.And(a, right[n - i]) for i, a in enumerate(left) if 0 <= n - i < len(right)])
            for n in range(min(limit, len(conditions)) + 1)
        ]
