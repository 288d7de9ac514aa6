"""Nodes that are made from other nodes: induction lemmas, and the meaning of `min`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from legos_py.solver.problem import Body, Node, Relation
from legos_py.solver.terms import (
    LITERALS,
    TRUE,
    NodeTable,
    Term,
    all_of,
    any_of,
    compare,
    compare_rows,
    negated,
    number,
    to_real,
)


class Derived(NamedTuple):
    node: Node
    picks: tuple[int, ...]  # its arguments, as indices into the original's parameters and then the extra ones

    def args(self, available: Sequence[str]) -> tuple[str, ...]:
        return tuple([available[index] for index in self.picks])


class Deriver:
    def __init__(self) -> None:
        self._nodes = NodeTable()
        self._made: dict[object, Derived] = {}

    def occurs_or_not(self, relation: Relation) -> Node:
        """A tautology that makes the search choose a witness for "the relation has a row" if it has one."""
        occurs = self._nodes.exists(relation, self._nodes.variables(relation), TRUE)
        return self._nodes.closed(any_of([negated(occurs), occurs]))

    def has_row(self, relation: Relation, columns: tuple[int, ...], order: str | None) -> Derived:
        """Has some row the first arguments in these columns? With `order`, it is not `<` or `>` the rest."""
        if (relation, columns, order) not in self._made:
            sorts, row = (
                [relation.columns[column].sort for column in columns],
                self._nodes.variables(relation),
            )
            inputs = _inputs([*sorts, *["Int"] * (relation.identity - relation.data)])
            body = [compare("=", row[column], term) for column, term in zip(columns, inputs, strict=False)]
            if order is not None:
                body.append(negated(compare_rows(order, relation.place(row), inputs[len(columns) :])))
            claim = self._nodes.exists(relation, row, all_of(body))
            self._made[relation, columns, order] = _derived(claim, inputs)
        return self._made[relation, columns, order]

    def beaten(self, node: Node, order: str) -> Derived:
        """Does a row whose place is `<` or `>` the extra arguments meet the body of this `exists`?"""
        if (node, order) not in self._made:
            assert node.relation is not None
            inputs = _inputs((*node.parameters, *["Int"] * (node.relation.identity - node.relation.data)))
            row = self._nodes.variables(node.relation)
            beats = compare_rows(order, node.relation.place(row), inputs[len(node.parameters) :])
            body = all_of([beats, _open(node, node.body, inputs, row)])
            self._made[node, order] = _derived(self._nodes.exists(node.relation, row, body), inputs)
        return self._made[node, order]

    def is_minimum(self, node: Node) -> Derived:
        """Is the extra argument the value of this `min`?"""
        if (node, "min") not in self._made:
            relation = node.relation
            assert relation is not None
            inputs, row = _inputs((*node.parameters, node.sort)), self._nodes.variables(relation)
            body, term = _open(node, node.body, inputs, row), _open(node, node.term, inputs, row)
            reached, undercut = (
                self._nodes.exists(relation, row, all_of([compare(op, term, inputs[-1]), body]))
                for op in ("=", "<")
            )
            is_zero = compare("=", inputs[-1], number(0) if node.sort == "Int" else to_real(number(0)))
            is_empty = all_of([is_zero, negated(self._nodes.exists(relation, row, body))])
            meaning = all_of([any_of([reached, is_empty]), negated(undercut)])
            self._made[node, "min"] = _derived(self._nodes.named(meaning), inputs)
        return self._made[node, "min"]

    def has_share(self, node: Node) -> Derived:
        """Does any row count towards this sum?"""
        if (node, "rows") not in self._made:
            assert node.relation is not None
            inputs, row = _inputs(node.parameters), self._nodes.variables(node.relation)
            body = _open(node, node.body, inputs, row)
            self._made[node, "rows"] = _derived(self._nodes.exists(node.relation, row, body), inputs)
        return self._made[node, "rows"]

    def outweighs(self, node: Node, other: Node) -> Derived:
        """Does some row add more to this sum than to the other, whose parameters are the extra arguments?

        Neither sum may have a negative share.
        """
        if (node, other) not in self._made:
            assert node.relation is not None
            inputs, row = _inputs((*node.parameters, *other.parameters)), self._nodes.variables(node.relation)
            own, rival = (
                [_open(each, part, given, row) for part in (each.body, each.term)]
                for each, given in ((node, inputs), (other, inputs[len(node.parameters) :]))
            )
            body = all_of([own[0], any_of([negated(rival[0]), ("<", rival[1], own[1])])])
            self._made[node, other] = _derived(self._nodes.exists(node.relation, row, body), inputs)
        return self._made[node, other]


def _inputs(sorts: Sequence[str]) -> list[Term]:
    return [("var", f"input{index}", sort) for index, sort in enumerate(sorts)]


def _derived(call: Term, inputs: list[Term]) -> Derived:
    return Derived(call[1], tuple([inputs.index(variable) for variable in call[2]]))


def _open(node: Node, body: Body, inputs: list[Term], row: list[Term]) -> Term:
    slots = [*inputs[: len(node.parameters)], *row]
    slots += [("call", call.node, tuple([slots[arg] for arg in call.args])) for call in node.calls]

    def visit(part: Body) -> Term:
        if isinstance(part, int):
            return slots[part]
        return tuple(part) if part[0] in LITERALS else (part[0], *map(visit, part[1:]))

    return visit(body)
