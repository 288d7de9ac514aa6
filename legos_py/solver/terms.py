"""Building problems: open terms, and the table that closes them into nodes.

An open term is a tuple. `("var", name, sort)` is a variable and `("call", node, variables)` uses a
node. Constants are `("bool", b)`, `("int", n)` and `("real", q)`; they keep that form in a node's body.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.smt import Scalar
from legos_py.solver.problem import Body, Call, Column, Node, Relation

Term = tuple[Any, ...]

LITERALS = ("bool", "int", "real")
TRUE: Term = ("bool", True)
FALSE: Term = ("bool", False)
_OPPOSITE = {"<": "<=", "<=": "<"}


def number(value: Scalar) -> Term:
    return ("bool" if isinstance(value, bool) else "int" if isinstance(value, int) else "real", value)


def constant(name: str) -> Term:
    return ("var", name, "Int")


def is_nonzero_number(term: Term) -> bool:
    return term[0] in LITERALS and term[1] != 0


def to_real(term: Term) -> Term:
    return number(Fraction(term[1])) if term[0] == "int" else ("to_real", term)


def arithmetic(op: str, args: Sequence[Term]) -> Term:
    if all(arg[0] in LITERALS for arg in args):
        return number(OPERATIONS[op](*[arg[1] for arg in args]))
    return (op, *args)


def negated(term: Term) -> Term:
    if term[0] == "not":
        inner: Term = term[1]
        return inner
    if term[0] in _OPPOSITE:
        return (_OPPOSITE[term[0]], term[2], term[1])
    return number(not term[1]) if term[0] == "bool" else ("not", term)


def compare(op: str, left: Term, right: Term) -> Term:
    """Nodes only use `=`, `<` and `<=`."""
    if left[0] in LITERALS and right[0] in LITERALS:
        return number(OPERATIONS[op](left[1], right[1]))
    if op == "!=":
        return ("not", ("=", left, right))
    return (op.replace(">", "<"), right, left) if ">" in op else (op, left, right)


def compare_rows(op: str, left: Sequence[Term], right: Sequence[Term]) -> Term:
    """The lexicographic order."""
    if op in ("=", "!="):
        equal = all_of([compare("=", a, b) for a, b in zip(left, right, strict=True)])
        return equal if op == "=" else negated(equal)
    if len(left) == 1:
        return compare(op, left[0], right[0])
    decided = compare(op[0], left[0], right[0])
    return all_of(
        [compare(op[0] + "=", left[0], right[0]), any_of([decided, compare_rows(op, left[1:], right[1:])])]
    )


def all_of(parts: Iterable[Term]) -> Term:
    return _junction("and", parts, TRUE, FALSE)


def any_of(parts: Iterable[Term]) -> Term:
    return _junction("or", parts, FALSE, TRUE)


def _junction(op: str, parts: Iterable[Term], neutral: Term, absorbing: Term) -> Term:
    kept: list[Term] = []
    for part in parts:
        if part[0] == op:
            kept += part[1:]
        elif part[0] != "bool":
            kept.append(part)
        elif part == absorbing:
            return absorbing
    if len(kept) < 2:
        return kept[0] if kept else neutral
    # Parts with calls go last: evaluation tries the cheap ones first, and so does the choice of a reason.
    return (op, *sorted(kept, key=_cost))


def _cost(term: Term) -> int:
    if term[0] == "call":
        return 2
    if term[0] == "not":
        return min(_cost(term[1]), 1)
    return max(map(_cost, term[1:])) if term[0] in ("and", "or") else 0


class NodeTable:
    """Makes nodes, and gives back the existing one for a subformula that it has seen."""

    def __init__(self) -> None:
        self._nodes: dict[object, Node] = {}
        self._values: dict[Column, Relation] = {}
        self._variables = 0

    def variables(self, relation: Relation) -> list[Term]:
        """Fresh variables for a row."""
        first = self._variables
        self._variables += len(relation.columns)
        return [("var", first + index, column.sort) for index, column in enumerate(relation.columns)]

    def values(self, column: Column) -> Relation:
        """The relation that holds every value of the column."""
        if column not in self._values:
            self._values[column] = Relation(
                "", (column._replace(low=None) if column.is_name else column,), 1, 0, False
            )
        return self._values[column]

    def exists(self, relation: Relation, row: Sequence[Term], body: Term) -> Term:
        return FALSE if body == FALSE else self._close("exists", "Bool", relation, row, body, None)

    def named(self, body: Term) -> Term:
        return self._close("formula", "Bool", None, (), body, None)

    def aggregate(
        self, op: str, relation: Relation, row: Sequence[Term], body: Term, term: Term, sort: str
    ) -> Term:
        if body == FALSE:
            return number(0 if sort == "Int" else Fraction(0))
        if op == "max":
            return ("neg", self.aggregate("min", relation, row, body, arithmetic("neg", [term]), sort))
        return self._close(op, sort, relation, row, body, term)

    def closed(self, body: Term) -> Node:
        """A node for a formula whose only free variables are the problem's constants."""
        node: Node = self._close("formula", "Bool", None, (), body, None, is_closed=True)[1]
        return node

    def _close(
        self,
        kind: str,
        sort: str,
        relation: Relation | None,
        row: Sequence[Term],
        body: Term,
        term: Term | None,
        is_closed: bool = False,
    ) -> Term:
        variables: dict[Term, None] = {}
        calls: dict[Term, None] = {}
        for part in (body, term) if term else (body,):
            _collect(part, variables, calls)
        bound = set(row)
        free = tuple([variable for variable in variables if variable not in bound])
        slots = {leaf: index for index, leaf in enumerate((*free, *row, *calls))}
        shape = (
            kind,
            sort,
            tuple([variable[2] for variable in free]),
            relation,
            tuple([Call(node, tuple([slots[arg] for arg in args])) for _, node, args in calls]),
            _numbered(body, slots),
            None if term is None else _numbered(term, slots),
            tuple([variable[1] for variable in free]) if is_closed else (),
        )
        node = self._nodes.get(shape)
        if node is None:
            node = self._nodes[shape] = Node(len(self._nodes), *shape)
        return ("call", node, free)


def _collect(term: Term, variables: dict[Term, None], calls: dict[Term, None]) -> None:
    if term[0] == "var":
        variables[term] = None
    elif term[0] == "call":
        calls[term] = None
        variables.update(dict.fromkeys(term[2]))
    elif term[0] not in LITERALS:
        for operand in term[1:]:
            _collect(operand, variables, calls)


def _numbered(term: Term, slots: dict[Term, int]) -> Body:
    if term[0] in ("var", "call"):
        return slots[term]
    return term if term[0] in LITERALS else (term[0], *[_numbered(operand, slots) for operand in term[1:]])
