"""The proof file. docs/proofs.md describes it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from legos_py.smt import Scalar
from legos_py.solver.problem import Body, Call, Column, Node, Relation

FORMAT = "legos-proof"
VERSION = 1
EXTENSION = ".proof"
LITERALS = ("bool", "int", "real")

Json = Any
_KINDS = {"formula": ("Bool",), "exists": ("Bool",), "sum": ("Int", "Real"), "min": ("Int", "Real")}


class Refusal(Exception):
    """The proof does not show its claim."""


def dumps(proof: Mapping[str, Json]) -> str:
    """JSON with one node or step on each line."""

    def show(key: str, value: Json) -> str:
        if key in ("nodes", "steps"):
            return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f'"{key}": {show(key, value)}' for key, value in proof.items()) + "\n}\n"


def write_constant(value: Scalar) -> Json:
    return str(value) if isinstance(value, Fraction) else value


def read_constant(value: Json) -> Scalar:
    if isinstance(value, int):
        return value
    if not re.fullmatch(r"-?[0-9]+(/[1-9][0-9]*)?", value):
        raise ValueError(value)
    return Fraction(value)


def write_relation(relation: Relation) -> Json:
    return list(relation.columns[0][:3]) if relation.is_values else relation.name


class NodeList:
    """Nodes in the file's form, each after those that it calls. Equal content has one number."""

    def __init__(self) -> None:
        self.entries: list[Json] = []
        self._by_node: dict[Node, int] = {}
        self._by_content: dict[str, int] = {}

    def number(self, node: Node) -> int:
        if node not in self._by_node:
            entry = {
                "kind": node.kind,
                "sort": node.sort,
                "parameters": node.parameters,
                "relation": node.relation and write_relation(node.relation),
                "calls": [[self.number(call.node), *call.args] for call in node.calls],
                "body": _write_body(node.body),
                "term": None if node.term is None else _write_body(node.term),
            }
            self._by_node[node] = number = self._by_content.setdefault(repr(entry), len(self.entries))
            if number == len(self.entries):
                self.entries.append(entry)
        return self._by_node[node]


class NodeReader:
    """Makes the nodes of a file, over the relations of a specification."""

    def __init__(self, relations: Mapping[str, Relation]) -> None:
        self._nodes: list[Node] = []
        self._relations = relations
        self._values: dict[Column, Relation] = {}

    def node(self, number: Json) -> Node:
        return self._nodes[_natural(number)]

    def relation(self, entry: Json) -> Relation:
        if isinstance(entry, str):
            if entry not in self._relations:
                raise Refusal(f"the specification has no event named {entry!r}")
            return self._relations[entry]
        sort, low, high = entry
        if not all(limit is None or (sort == "Int" and type(limit) is int) for limit in (low, high)):
            raise ValueError(entry)
        column = Column(sort, low, high)
        return self._values.setdefault(column, Relation("", (column,), 1, 0, False))

    def read(self, entry: Json) -> None:
        kind, sort = entry["kind"], entry["sort"]
        relation = None if kind == "formula" else self.relation(entry["relation"])
        if sort not in _KINDS[kind] or (sort != "Bool" and relation is not None and relation.is_values):
            raise ValueError(entry)
        self._nodes.append(
            Node(
                len(self._nodes),
                kind,
                sort,
                tuple(entry["parameters"]),
                relation,
                tuple(
                    Call(self.node(callee), tuple(map(_natural, args))) for callee, *args in entry["calls"]
                ),
                _read_body(entry["body"]),
                None if sort == "Bool" else _read_body(entry["term"]),
                (),
            )
        )


def _write_body(body: Body) -> Json:
    if isinstance(body, int):
        return body
    if body[0] in LITERALS:
        return [body[0], write_constant(body[1])]
    return [body[0], *map(_write_body, body[1:])]


def _read_body(entry: Json) -> Body:
    if not isinstance(entry, list):
        return _natural(entry)
    op, *operands = entry
    return (op, *map(read_constant if op in LITERALS else _read_body, operands))


def _natural(value: Json) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(value)
    return value
