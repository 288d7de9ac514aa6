"""Nodes as SMT-LIB, with every quantifier over objects written out on a fixed set of rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from legos_py.smt import Deadline, Scalar, text
from legos_py.solver.compiled import Code
from legos_py.solver.problem import Node, Relation

# For each relation, distinct rows: the condition that the row is present, and its terms.
SymbolicTables = Mapping[Relation, Sequence[tuple[str, Sequence[str]]]]


def _ite(condition: str, then: str, otherwise: str, sort: str) -> str:
    return f"(ite {condition} {then} {otherwise})"


class Expansion:
    def __init__(
        self,
        tables: SymbolicTables,
        code: Code,
        name: Callable[[str, str], str],
        deadline: Deadline,
        choose: Callable[[str, str, str, str], str] = _ite,
    ) -> None:
        """`name` is given each node's text and sort, and returns that text or a symbol that equals it."""
        self._tables = tables
        self._code = code
        self._name = name
        self._deadline = deadline
        self._choose = choose
        self._known: dict[tuple[Node, tuple[str, ...], int], str] = {}

    def value(self, node: Node, args: tuple[str, ...], depth: int = 0) -> str:
        """`depth` is the number of enclosing quantifiers over values, which stay quantifiers."""
        if (node, args, depth) not in self._known:
            self._deadline.remaining()
            self._known[node, args, depth] = self._name(self._expand(node, args, depth), node.sort)
        return self._known[node, args, depth]

    def body(self, node: Node, known: Sequence[str], depth: int) -> tuple[str, str]:
        """The body and the term, given the parameters and the row."""
        slots = [
            *known,
            *[self.value(call.node, tuple([known[arg] for arg in call.args]), depth) for call in node.calls],
        ]
        compiled = self._code[node]
        return compiled.body(*slots), "" if node.term is None else compiled.term(*slots)

    def _expand(self, node: Node, args: tuple[str, ...], depth: int) -> str:
        relation = node.relation
        if relation is None:
            return self.body(node, args, depth)[0]
        if relation.is_values:
            name, column = f"v{depth}", relation.columns[0]
            claim = [
                *text.within(name, column.low, column.high),
                self.body(node, [*args, name], depth + 1)[0],
            ]
            return f"(exists (({name} {column.sort})) {text.all_of(claim)})"
        cases = []
        for present, row in self._tables.get(relation, ()):
            body, term = self.body(node, [*args, *row], depth)
            cases.append((f"(and {present} {body})", term))
        if node.kind == "exists":
            return text.any_of([counts for counts, _ in cases])
        result = zero = typed(0, node.sort)
        if node.kind == "sum":
            return text.total([self._choose(counts, term, zero, node.sort) for counts, term in cases], zero)
        for counts, term in cases:
            is_least = text.all_of([counts, *[f"(=> {other} (<= {term} {rival}))" for other, rival in cases]])
            result = f"(ite {is_least} {term} {result})"
        return result


def typed(value: Scalar, sort: str) -> str:
    return text.literal(Fraction(value) if sort == "Real" else value)


def precedes(relation: Relation, left: Sequence[str], right: Sequence[str]) -> str:
    """The lexicographic order of rows: by place, then by data."""
    order = "false"
    for index in reversed([*range(relation.data, relation.identity), *range(relation.data)]):
        a, b = left[index], right[index]
        if relation.columns[index].sort == "Bool":
            order = f"(and (=> {a} {b}) (or (distinct {a} {b}) {order}))"
        elif a != b:
            order = f"(and (<= {a} {b}) (or (< {a} {b}) {order}))"
    return order
