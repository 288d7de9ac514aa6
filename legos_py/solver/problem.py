"""The solver's input: FOL* over tables of numbers, with every quantifier closed into a node.

A node's body is a tree of tuples `(operator, operand, ...)` whose leaves are constants and SLOTS.
A slot is an index into: the node's parameters, then the columns of its bound row, then the results of
its calls. A call names another node and the slots that are its arguments.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from legos_py.smt import Scalar

BEYOND = "beyond"  # a constant that is larger than every number in the trace

Row = tuple[Scalar, ...]
Body = Any  # a slot, or a tuple; see above
_T = TypeVar("_T")


class Column(NamedTuple):
    sort: str  # Bool, Int or Real
    low: int | None = None
    high: int | None = None
    is_name: bool = (
        False  # only compared for equality. Rows hold names from 0 up, so negative ones are unused
    )


class Relation:
    """A table's shape: `data` columns, then the ones that place a row in time.

    The first `ordering` of those order rows lexicographically, and any others follow from them. With no
    place at all it is the set of all values of its one column.
    """

    __slots__ = ("columns", "counted", "data", "identity", "is_values", "name")

    def __init__(
        self, name: str, columns: tuple[Column, ...], data: int, ordering: int, counted: bool
    ) -> None:
        self.name = name
        self.columns = columns
        self.data = data
        self.identity = data + ordering  # rows that agree on this many columns are one object
        self.counted = counted
        self.is_values = ordering == 0

    def place(self, row: Sequence[_T]) -> Sequence[_T]:
        return row[self.data : self.identity]


Tables = Mapping[Relation, Sequence[Row]]


class Call(NamedTuple):
    node: Node
    args: tuple[int, ...]


class Node:
    """A function of its parameters. Equal nodes are one object. By `kind`, its value is:

    - `formula`: `body`.
    - `exists`: whether some row of `relation` meets `body`.
    - `sum`, `min`: that of `term` over the rows that meet `body`; 0 if there are none.
    """

    __slots__ = ("body", "calls", "constants", "kind", "number", "parameters", "relation", "sort", "term")

    def __init__(
        self,
        number: int,
        kind: str,
        sort: str,
        parameters: tuple[str, ...],
        relation: Relation | None,
        calls: tuple[Call, ...],
        body: Body,
        term: Body | None,
        constants: tuple[str, ...],
    ) -> None:
        self.number = number
        self.kind = kind
        self.sort = sort
        self.parameters = parameters  # their sorts
        self.relation = relation
        self.calls = calls
        self.body = body
        self.term = term
        self.constants = constants  # for a closed formula: the problem's constants that are its parameters

    @property
    def first_call(self) -> int:
        """The slot of the first call's result."""
        return len(self.parameters) + (len(self.relation.columns) if self.relation else 0)


class Problem(NamedTuple):
    """Is there a finite set of rows that satisfies the goal, the requirements and the axioms?"""

    goal: Node
    requirements: Mapping[str, Node]
    axioms: tuple[Node, ...]
    relations: tuple[Relation, ...]
    points: Relation  # holds the place of every row of every relation, and any further time points
    constants: tuple[str, ...]  # integer unknowns
    names: tuple[int, ...]  # the names that formulas spell out
    is_additive: bool = False  # no products or quotients, which lets the SMT solver use simpler methods
    is_indexed: bool = False  # a place starts with the number of earlier time points

    def events_used(self) -> list[Relation]:
        used = {node.relation for node in self.nodes()}
        return [relation for relation in self.relations if relation in used and relation is not self.points]

    def nodes(self) -> set[Node]:
        """Those that the goal and the requirements use."""
        return reachable([self.goal, *self.requirements.values()])


def reachable(roots: Iterable[Node]) -> set[Node]:
    found: set[Node] = set()
    todo = list(roots)
    while todo:
        if (node := todo.pop()) not in found:
            found.add(node)
            todo += [call.node for call in node.calls]
    return found
