"""Keys: columns on which no two different rows of a relation may agree.

All existentials that fix a key to the same terms can share one witness. That relies on the requirement
which states the key, so the witness's clause is conditional on it and it appears in cores.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.solver.compiled import offset
from legos_py.solver.problem import Body, Node, Relation

_Cell = tuple[int, int] | None  # which of the two rows, and the column; None is an unknown value
_Cases = frozenset[int]
_NONE: _Cases = frozenset()


class Key(NamedTuple):
    columns: tuple[int, ...]
    requirement: Node | None  # None if the columns are the row's whole identity


class Keys:
    def __init__(self, requirements: Iterable[Node]) -> None:
        self._about_pairs: dict[Relation | None, dict[Node, None]] = {}
        self._stated: dict[Relation, list[Key]] = {}
        self._found: dict[tuple[Relation, frozenset[int]], Key | None] = {}
        for requirement in requirements:
            for outer, _ in requirement.calls:
                if any(inner.relation is outer.relation for inner, _ in outer.calls):
                    self._about_pairs.setdefault(outer.relation, {})[requirement] = None

    def among(self, relation: Relation, columns: Collection[int]) -> Key | None:
        """A key within these columns, as small as we can find."""
        question = (relation, frozenset(columns))
        if question not in self._found:
            self._found[question] = self._search(
                relation, sorted(c for c in columns if c < relation.identity)
            )
        return self._found[question]

    def _search(self, relation: Relation, columns: list[int]) -> Key | None:
        for key in self._stated.get(relation, ()):
            if set(key.columns) <= set(columns):
                return key
        for requirement in self._about_pairs.get(relation, ()) if len(columns) < relation.identity else ():
            if _TwoRows(relation, columns).break_(requirement):
                for column in list(columns):
                    if _TwoRows(relation, fewer := [other for other in columns if other != column]).break_(
                        requirement
                    ):
                        columns = fewer
                self._stated.setdefault(relation, []).append(Key(tuple(columns), requirement))
                return self._stated[relation][-1]
        return Key(tuple(columns), None) if len(columns) == relation.identity else None


class _TwoRows:
    """What follows from there being two different rows that agree on some columns.

    Each other column is a case. For a column of the place: it is the first of those to differ, and the first
    row's is smaller. For a column of data: it differs, and the places are equal.
    """

    def __init__(self, relation: Relation, agreed: Sequence[int]) -> None:
        self._relation = relation
        self._cases = frozenset(range(relation.identity)) - set(agreed)

    def break_(self, requirement: Node) -> bool:
        return (
            self._forcing(requirement, requirement.body, [None] * requirement.first_call, False)
            == self._cases
        )

    def _forcing(self, node: Node, body: Body, cells: list[_Cell], wanted: bool) -> _Cases:
        """The cases in which the body is sure to have the wanted value."""
        if isinstance(body, int):
            if body < len(cells) or not wanted:
                return _NONE
            inner, args = node.calls[body - len(cells)]
            if inner.kind != "exists" or inner.relation is not self._relation:
                return _NONE
            rows = ([(row, column) for column in range(len(self._relation.columns))] for row in (0, 1))
            return _NONE.union(
                *(self._forcing(inner, inner.body, [*(cells[a] for a in args), *row], True) for row in rows)
            )
        if body[0] == "not":
            return self._forcing(node, body[1], cells, not wanted)
        if body[0] in ("and", "or"):
            parts = (self._forcing(node, part, cells, wanted) for part in body[1:])
            if (body[0] == "and") != wanted:
                return _NONE.union(*parts)
            cases = self._cases
            for part in parts:
                if not (cases := cases & part):
                    break
            return cases
        return self._comparison(body, cells, wanted) if body[0] in ("=", "<", "<=") else _NONE

    def _comparison(self, body: Body, cells: list[_Cell], wanted: bool) -> _Cases:
        (left, a), (right, b) = (offset(side) or (None, 0) for side in body[1:])
        one, other = (None if slot is None or slot >= len(cells) else cells[slot] for slot in (left, right))
        if one is None or other is None or one[1] != other[1] or one[1] >= self._relation.identity:
            return _NONE
        op, column, data = body[0], one[1], self._relation.data
        if one == other or column not in self._cases:
            return self._cases if OPERATIONS[op](a, b) == wanted else _NONE
        if column < data:
            return frozenset([column]) if op == "=" and a == b and not wanted else _NONE
        cases = {
            case for case in self._cases if (case < data or case > column) and OPERATIONS[op](a, b) == wanted
        }
        # In this column's own case the left side is smaller or larger by 1 or by any more; try both ends.
        gaps = (-1, -float("inf")) if one[0] == 0 else (1, float("inf"))
        may_meet = op == "=" and (b - a) * gaps[0] >= 1
        if not may_meet and all(OPERATIONS[op](gap, b - a) == wanted for gap in gaps):
            cases.add(column)
        return frozenset(cases)
