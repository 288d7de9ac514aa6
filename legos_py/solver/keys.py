"""Keys: columns on which no two different rows of a relation may agree.

All existentials that fix a key to the same terms can share one witness. That relies on the requirement
which states the key, so the witness's clause is conditional on it and it appears in cores.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from legos_py.solver.compiled import conjuncts
from legos_py.solver.problem import Body, Call, Node, Relation


class Key(NamedTuple):
    columns: tuple[int, ...]
    requirement: Node | None  # None if the columns are the row's whole identity


class Keys:
    def __init__(self, requirements: Iterable[Node]) -> None:
        self._bans: dict[Relation, list[tuple[Node, Call]]] = {}
        self._found: dict[tuple[Relation, frozenset[int]], Key | None] = {}
        for requirement in requirements:
            for part in conjuncts(requirement.body):
                if not isinstance(part, int) and part[0] == "not" and (pair := _pair(requirement, part[1])):
                    assert pair.node.relation is not None
                    self._bans.setdefault(pair.node.relation, []).append((requirement, pair))

    def among(self, relation: Relation, columns: Collection[int]) -> Key | None:
        """A key within these columns, as small as we can find."""
        question = (relation, frozenset(columns))
        if question not in self._found:
            self._found[question] = self._search(
                relation, sorted(c for c in columns if c < relation.identity)
            )
        return self._found[question]

    def _search(self, relation: Relation, columns: list[int]) -> Key | None:
        for requirement, pair in self._bans.get(relation, ()):
            if len(columns) < relation.identity and _is_key(pair, relation, columns):
                for column in list(columns):
                    if _is_key(pair, relation, fewer := [other for other in columns if other != column]):
                        columns = fewer
                return Key(tuple(columns), requirement)
        return Key(tuple(columns), None) if len(columns) == relation.identity else None


def _pair(root: Node, slot: Body) -> Call | None:
    """The inner call of `exists a in R. exists b in R. <no quantifiers>`, if the slot holds that."""
    if not isinstance(slot, int) or slot < root.first_call:
        return None
    outer = root.calls[slot - root.first_call].node
    if outer.kind != "exists" or outer.parameters or outer.body != outer.first_call or not outer.calls:
        return None
    inner = outer.calls[0].node
    assert outer.relation is not None
    is_pair = inner.kind == "exists" and inner.relation is outer.relation and not inner.calls
    return outer.calls[0] if is_pair and not outer.relation.is_values else None


def _is_key(pair: Call, relation: Relation, columns: list[int]) -> bool:
    """Is every pair of rows banned that agrees on `columns` and differs on some other?"""
    others = frozenset(range(relation.identity)) - set(columns)

    def forcing(body: Body, wanted: bool) -> frozenset[int]:
        """The other columns on which a difference is enough to give the body that value."""
        if isinstance(body, int):
            return frozenset()
        if body[0] == "not":
            return forcing(body[1], not wanted)
        if body[0] in ("and", "or"):
            parts = [forcing(part, wanted) for part in body[1:]]
            return (
                others.intersection(*parts)
                if (body[0] == "and") == wanted
                else frozenset[int]().union(*parts)
            )
        if body[0] == "=" and isinstance(body[1], int) and isinstance(body[2], int):
            outer, inner = sorted(body[1:])
            if outer < len(pair.args) <= inner and (column := pair.args[outer]) == inner - len(pair.args):
                if column in others:
                    return frozenset() if wanted else frozenset([column])
                return others if wanted and column < relation.identity else frozenset()
        return frozenset()

    return forcing(pair.node.body, True) == others
