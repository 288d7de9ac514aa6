"""Nodes evaluated on concrete tables."""

from __future__ import annotations

from collections.abc import Iterator

from legos_py.logic.source import Undecided
from legos_py.smt import Backend, Scalar, text
from legos_py.solver.compiled import Code
from legos_py.solver.expansion import Expansion, typed
from legos_py.solver.problem import Body, Node, Problem, Row, Tables, reachable
from legos_py.solver.terms import LITERALS

_WORK_BETWEEN_CLOCK_READS = 20_000
# A few numbers are tried in Python before the SMT solver is asked for one.
_TRIALS = 60


class World(dict[tuple[Node, Row], Scalar]):
    """Maps a node and its arguments to its value."""

    def __init__(self, problem: Problem, tables: Tables, code: Code, backend: Backend) -> None:
        self.tables = tables
        self.work = 0
        self._problem = problem
        self._code = code
        self._backend = backend
        self._next_clock_read = _WORK_BETWEEN_CLOCK_READS
        self._expansion: Expansion | None = None

    def __missing__(self, call: tuple[Node, Row]) -> Scalar:
        node, args = call
        relation = node.relation
        value: Scalar
        if relation is not None and relation.is_values:
            value = self.find_value(node, args) is not None
        elif not (rows := ((),) if relation is None else self.tables.get(relation)):
            value = False if node.sort == "Bool" else 0
        else:
            self._spend(len(rows))
            found = self._code[node].scan(self, args, rows)
            if node.sort == "Bool":
                value = next(found, None) is not None
            else:
                terms = [term for _, term in found]
                value = sum(terms) if node.kind == "sum" else min(terms, default=0)
        self[call] = value
        return value

    def _spend(self, work: int) -> None:
        self.work += work + 1
        if self.work > self._next_clock_read:
            self._next_clock_read = self.work + _WORK_BETWEEN_CLOCK_READS
            self._backend.deadline.remaining()

    def matches(self, node: Node, args: Row) -> Iterator[Row]:
        """The rows that meet the body; for an `exists` over all values, just one."""
        relation = self._code[node].relation
        if relation.is_values:
            value = self.find_value(node, args)
            return iter(() if value is None else [(value,)])
        rows = self.tables.get(relation, ())
        self._spend(len(rows))
        found = self._code[node].scan(self, args, rows) if rows else iter(())
        return found if node.term is None else (row for row, _ in found)

    def find_value(self, node: Node, args: Row) -> Scalar | None:
        column = self._code[node].relation.columns[0]
        near = [arg for arg, sort in zip(args, node.parameters, strict=True) if sort == column.sort]
        for relation, rows in self.tables.items():
            for index, other in enumerate(relation.columns):
                if other.is_name == column.is_name and other.sort == column.sort:
                    near += [row[index] for row in rows]
        if column.is_name:
            # All names that nothing mentions behave alike, so one stands for them.
            trials = [
                next(name for name in range(-1, -len(args) - 2, -1) if name not in args),
                *near,
                *self._problem.names,
            ]
        else:
            trials = [
                value + step for value in list(dict.fromkeys(near))[: _TRIALS // 3] for step in (0, 1, -1)
            ]
            trials = [
                v
                for v in trials
                if (column.low is None or column.low <= v) and (column.high is None or v <= column.high)
            ]
        self._spend(len(trials))
        found = next(self._code[node].scan(self, args, [(value,) for value in dict.fromkeys(trials)]), None)
        if found is not None:
            value: Scalar = found[0]
            return value
        if column.is_name:
            return None
        if not self._problem.is_additive and _may_rest_on_roots(node):
            raise Undecided("a product under nested quantifiers over reals may need an irrational value")
        if self._expansion is None:
            tables = {
                relation: [
                    ("true", [typed(value, c.sort) for value, c in zip(row, relation.columns, strict=True)])
                    for row in rows
                ]
                for relation, rows in self.tables.items()
            }
            self._expansion = Expansion(tables, self._code, self._inline, self._backend.deadline)
        body = self._expansion.body(node, [*map(typed, args, node.parameters), "v0"], 1)[0]
        return self._backend.find(
            "v0", column.sort, text.all_of([*text.within("v0", column.low, column.high), body])
        )

    def _inline(self, term: str, sort: str) -> str:
        self._spend(len(term) // 10)
        return term


def _may_rest_on_roots(node: Node) -> bool:
    """The SMT solver's reals include irrational ones, and it does not show those of inner quantifiers."""
    inner = [
        other
        for other in reachable(call.node for call in node.calls)
        if other.relation and other.relation.is_values and other.relation.columns[0].sort == "Real"
    ]
    return any(_has_product(part) for other in reachable(inner) for part in (other.body, other.term))


def _has_product(body: Body | None) -> bool:
    if not isinstance(body, tuple) or body[0] in LITERALS:
        return False
    unknowns = [part for part in body[1:] if isinstance(part, int) or part[0] not in LITERALS]
    return (body[0] == "*" and len(unknowns) > 1) or any(map(_has_product, unknowns))
