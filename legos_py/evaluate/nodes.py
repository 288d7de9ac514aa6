"""Checked formulas in the form that the planner reads.

There is no `forall`, `always` or `historically`, and `not` stands only before what it cannot be pushed into.
An object is one variable for its time point and one for each field. The arguments of an atom are variables
and constants.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from legos_py.logic.sorts import NAT, Sort
from legos_py.logic.syntax import (
    COMPARISONS,
    CONNECTIVES,
    POINTS,
    POSITION,
    STAMP,
    Aggregate,
    At,
    Atom,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Temporal,
    Var,
    walk,
)
from legos_py.logic.theory import EventType

if TYPE_CHECKING:
    from legos_py.logic.extended import Grouping

Names = frozenset[str]
NOTHING: Names = frozenset()
Objects = Mapping[str, str]  # the event of each object variable in scope

_MIRRORED = {"<": ">", "<=": ">=", "=": "=", ">=": "<=", ">": "<"}
_NEEDS_LAST = ("exists", "once", "eventually", "since", "until")
_DUALS = {"always": "eventually", "historically": "once"}


class Node:
    """Nodes are equal only if identical. What `data` is depends on `op`:

    const: the value; var: the name; call, compare: the operator; atom: the event; occurs: a `Range`;
    member: a sort; among: a set; temporal operators: the interval; exists: the variables;
    aggregate: the operator and the variables; group: the operator and the default. Others have none.
    """

    __slots__ = ("args", "data", "free", "may_fail", "op", "sort")

    def __init__(
        self, op: str, args: Sequence[Node] = (), data: Any = None, hides: Iterable[str] = NOTHING
    ) -> None:
        self.op, self.args, self.data = op, args, data
        self.sort: Sort | None = None
        free, may_fail = NOTHING, op == "call" and data.startswith("strict")
        for arg in args:
            free = free | arg.free if free else arg.free
            may_fail |= arg.may_fail
        self.free: Names = free.difference(hides) if hides else free
        self.may_fail: bool = may_fail and op in ("call", "compare", "not")  # it divides by a variable

    def walk(self) -> Iterator[Node]:
        stack, seen = [self], set()
        while stack:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                yield node
                stack.extend(reversed(node.args))


class Limit:
    """An object's stamp or position is at most, or at least, that of `anchor` plus `offset`.

    The anchor is the variable of an outer object's time point, or None for the current one.
    """

    def __init__(self, is_upper: bool, on_stamps: bool, anchor: str | None, offset: int) -> None:
        self.is_upper, self.on_stamps, self.anchor, self.offset = is_upper, on_stamps, anchor, offset


class Range:
    def __init__(self, event: str, limits: Sequence[Limit]) -> None:
        self.event, self.limits = event, limits


TRUE, FALSE = Node("const", data=True), Node("const", data=False)


def variable(name: str, sort: Sort | None) -> Node:
    node = Node("var", data=name)
    node.sort, node.free = sort, frozenset((name,))
    return node


def parts(op: str, node: Node) -> Sequence[Node]:
    return node.args if node.op == op else (node,)


def junction(op: str, nodes: Iterable[Node]) -> Node:
    neutral, decisive = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    kept = [part for node in nodes if node is not neutral for part in parts(op, node)]
    if decisive in kept:
        return decisive
    return Node(op, kept) if len(kept) > 1 else kept[0] if kept else neutral


def negated(node: Node) -> Node:
    if node.op in ("and", "or"):
        return junction("or" if node.op == "and" else "and", map(negated, node.args))
    if node is TRUE or node is FALSE:
        return FALSE if node is TRUE else TRUE
    return node.args[0] if node.op == "not" else Node("not", (node,))


def exists(names: Sequence[str], body: Node) -> Node:
    names = [name for name in names if name in body.free]
    if body.op == "or" and names:
        return junction("or", [exists(names, part) for part in body.args])
    return Node("exists", (body,), names, names) if names else body


def equal(left: Node, right: Node) -> Node:
    return Node("compare", (left, right), "=")


def reads_the_clock(node: Node) -> bool:
    """Does the value depend on the time point at which it is read?"""
    if node.op in ("const", "var", "call", "compare", "member", "stamp", "if", "and", "or", "not", "exists"):
        return any(map(reads_the_clock, node.args))
    if node.op == "occurs":
        return any(limit.anchor is None for limit in node.data.limits)
    return node.op != "at" and (node.op != "aggregate" or any(map(reads_the_clock, node.args)))


def events_of(node: Node) -> set[str]:
    found = {
        part.data if part.op == "atom" else part.data.event
        for part in node.walk()
        if part.op in ("atom", "occurs")
    }
    return found - {POINTS}


def point_of(owner: str) -> str:
    return f"{owner}.{POSITION}"


def is_point(name: str) -> bool:
    """Only its object gives such a variable a value, so that it always names a time point that exists."""
    return name.endswith(POSITION)


def range_of(node: Node) -> Node | None:
    """The `occurs` of a quantifier or an aggregate over objects."""
    first = parts("and", node.args[-1])[0] if node.op in ("exists", "aggregate") else node
    return first if first.op == "occurs" else None


class Normaliser:
    def __init__(self, events: Mapping[str, EventType], absent: Container[str] = NOTHING) -> None:
        """The `absent` events are known not to occur."""
        self._events, self._absent = events, absent
        self._variable = cache(variable)
        self._count = 0

    def columns(self, owner: str, event: str) -> list[Node]:
        """The variables that stand for an object."""
        fields = {} if event == POINTS else self._events[event].fields
        return [
            variable(point_of(owner), NAT),
            *[self._variable(f"{owner}.{f}", s) for f, s in fields.items()],
        ]

    def node(self, expr: Expr, objects: Objects) -> Node:
        if type(expr) is Op:
            return self._operator(expr, objects)
        if type(expr) is Field:
            if expr.name == STAMP:
                return Node("stamp", (self._variable(point_of(expr.owner), NAT),))
            return self._variable(f"{expr.owner}.{expr.name}", expr.sort)
        match expr:
            case Const(value):
                return TRUE if value is True else FALSE if value is False else Node("const", data=value)
            case Var(name, sort):
                return self._variable(name, sort)
            case Atom(event, args):
                if event in self._absent:
                    return FALSE
                return self._atom(event, [self.node(arg, objects) for arg in args])
            case At(owner, body):
                return self._at(variable(point_of(owner), NAT), self.node(body, objects))
            case Temporal():
                return self._temporal(expr, objects)
            case Quantifier():
                found = exists(*self.search(expr, objects))
                return found if expr.op == "exists" else negated(found)
        assert isinstance(expr, Aggregate)
        inner = {**objects, expr.name: expr.domain}
        names, counted = self._objects(expr, self.node(expr.body, inner))
        return Node("aggregate", (self.node(expr.term, inner), counted), (expr.op, names), names)

    def search(self, expr: Quantifier, objects: Objects) -> tuple[list[str], Node]:
        """The variables and the body of `exists`, or of the negation of `forall`."""
        sort = expr.domain
        assert sort is not None
        if sort in self._absent:
            return [], FALSE
        body = self.node(expr.body, {**objects, expr.name: sort} if isinstance(sort, str) else objects)
        body = body if expr.op == "exists" else negated(body)
        if isinstance(sort, str):
            return self._objects(expr, body)
        names = [expr.name]
        if body.op == "exists" and range_of(body) is None:
            names, body = names + body.data, body.args[0]
        if sort.kind == "int" and expr.name in body.free:
            member = Node("member", (variable(expr.name, sort),), sort)
            body = junction(
                "or",
                [
                    case if self._has_sort(expr.name, sort, case) else junction("and", [case, member])
                    for case in parts("or", body)
                ],
            )
        return names, body

    def _has_sort(self, name: str, sort: Sort, body: Node) -> bool:
        """Does the body need an event that has the variable in a field of this sort?"""
        if body.op == "atom":
            sorts = self._events[body.data].fields.values()
            return any(arg.data == name and own == sort for arg, own in zip(body.args, sorts, strict=True))
        needed = body.args if body.op == "and" else body.args[-1:] if body.op in _NEEDS_LAST else ()
        return any(self._has_sort(name, sort, part) for part in needed)

    def _objects(self, binder: Quantifier | Aggregate, body: Node) -> tuple[list[str], Node]:
        assert isinstance(binder.domain, str)
        columns = self.columns(binder.name, binder.domain)
        limits = tuple(limits_of(point_of(binder.name), body, body.free))
        occurs = Node("occurs", columns, Range(binder.domain, limits))
        occurs.free |= {limit.anchor for limit in limits if limit.anchor is not None}
        return [column.data for column in columns], junction("and", [occurs, body])

    def _fresh(self, sort: Sort | None) -> Node:
        self._count += 1
        return variable(f" {self._count}", sort)

    def _atom(self, event: str, args: list[Node]) -> Node:
        equations = []
        for index, (arg, sort) in enumerate(zip(args, self._events[event].fields.values(), strict=True)):
            if arg.op not in ("var", "const") or (arg.op == "var" and is_point(arg.data)):
                args[index] = self._fresh(sort)
                equations.append(equal(args[index], arg))
        names = [equation.args[0].data for equation in equations]
        return exists(names, junction("and", [Node("atom", args, event), *equations]))

    def _at(self, point: Node, body: Node) -> Node:
        if body.op in ("and", "or"):
            return junction(body.op, [self._at(point, arg) for arg in body.args])
        if body.op == "not":
            return negated(self._at(point, body.args[0]))
        return Node("at", (point, body))

    def _temporal(self, expr: Temporal, objects: Objects) -> Node:
        args = [self.node(arg, objects) for arg in expr.args]
        if expr.op == "initially":
            return self._at(Node("const", data=0), args[0])
        if expr.op in _DUALS:
            return negated(sometime(_DUALS[expr.op], negated(args[0]), expr.interval))
        if expr.op in ("once", "eventually"):
            return sometime(expr.op, args[0], expr.interval)
        return Node(expr.op, args, expr.interval)

    def _operator(self, expr: Op, objects: Objects) -> Node:
        op = expr.op
        if op.isupper():  # MonPoly's own, which replay does not pay for
            from legos_py.logic.extended import GROUPINGS, Grouping

            if op in GROUPINGS:
                return self._group(Grouping.of(expr), objects)
        if op == "same":
            one, other = (self.columns(a.owner, objects[a.owner]) for a in expr.args if isinstance(a, Field))
            owners = {objects[arg.owner] for arg in expr.args if isinstance(arg, Field)}
            return junction("and", map(equal, one, other)) if len(owners) == 1 else FALSE
        args = [self.node(arg, objects) for arg in expr.args]
        if op == "!=" and all(arg.op in ("var", "const") for arg in args):
            return negated(equal(*args))
        if op in COMPARISONS:
            return Node("compare", args, op)
        if op not in CONNECTIVES:
            return Node(op, args) if op in ("now", "here", "if") else Node("call", args, op)
        if op in ("and", "or"):
            return junction(op, args)
        if op == "not":
            return negated(args[0])
        left, right = args
        if op == "->":
            return junction("or", [negated(left), right])
        # Spelling it out lets events bind the variables, but doubles the size at each level.
        if any(isinstance(part, Op) and part.op == "<->" for arg in expr.args for part in walk(arg)):
            return equal(left, right)
        return junction(
            "and", [junction("or", [negated(left), right]), junction("or", [left, negated(right)])]
        )

    def _group(self, grouping: Grouping, objects: Objects) -> Node:
        default = grouping.default.value if isinstance(grouping.default, Const) else None
        result, wanted = self._fresh(None), self.node(grouping.result, objects)
        term, body = self.node(grouping.term, objects), self.node(grouping.body, objects)
        names = [v.name for v in grouping.variables]
        is_new = wanted.op == "var" and wanted.data not in body.free
        group = Node("group", (wanted if is_new else result, term, body), (grouping.op, default), names)
        return group if is_new else exists([result.data], junction("and", [group, equal(result, wanted)]))


def sometime(op: str, operand: Node, interval: Any) -> Node:
    """Moves out of the operand the comparisons with outer values, which would keep it from being indexed."""
    if not operand.free:
        return Node(op, (operand,), interval)
    if operand.op == "or" and len({arg.free for arg in operand.args}) > 1:
        return junction("or", [sometime(op, arg, interval) for arg in operand.args])
    names, body = (operand.data, operand.args[0]) if operand.op == "exists" else ([], operand)
    conjuncts = parts("and", body)
    timeless = [
        part for part in conjuncts if all(n.op != "occurs" for n in part.walk()) and not reads_the_clock(part)
    ]
    inside = NOTHING.union(*[part.free for part in conjuncts if part not in timeless])
    outside = [part for part in timeless if not part.free <= inside]
    if not outside or range_of(operand) is not None:
        return Node(op, (operand,), interval)
    shared = NOTHING.union(*[part.free for part in outside])
    rest = exists(
        [n for n in names if n not in shared], junction("and", [p for p in conjuncts if p not in outside])
    )
    return exists([n for n in names if n in shared], junction("and", [Node(op, (rest,), interval), *outside]))


def limits_of(point: str, body: Node, outer: Names) -> Iterator[Limit]:
    """What the comparisons that `body` implies say about where in time an object lies."""
    for part in parts("and", body):
        if point not in part.free:
            continue
        if part.op == "exists":
            yield from limits_of(point, part.args[0], outer)
            continue
        comparison = part.args[0] if part.op == "not" else part
        if comparison.op != "compare" or comparison.data not in _MIRRORED:
            continue
        op = (
            comparison.data
            if part is comparison
            else {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}.get(comparison.data)
        )
        terms: dict[Any, int] = {}
        if op is None or not (_add(comparison.args[0], 1, terms) and _add(comparison.args[1], -1, terms)):
            continue
        offset = terms.pop(None, 0)
        on_stamps = (True, point) in terms
        sign = terms.pop((on_stamps, point), 0)
        if abs(sign) != 1 or list(terms.values()) != [-sign]:
            continue
        ((is_stamp, anchor),) = terms
        if is_stamp == on_stamps and anchor != point and (anchor is None or anchor in outer):
            op, offset = (op, -offset) if sign == 1 else (_MIRRORED[op], offset)
            if op in ("<", "<=", "="):
                yield Limit(True, on_stamps, anchor, offset - (op == "<"))
            if op in (">", ">=", "="):
                yield Limit(False, on_stamps, anchor, offset + (op == ">"))


def _add(term: Node, sign: int, terms: dict[Any, int]) -> bool:
    """Adds to a sum of stamps, positions and a constant. False if the term is anything else."""
    key: Any
    if term.op == "call" and term.data in ("+", "-"):
        signs = [sign, -sign] if term.data == "-" else [sign] * len(term.args)
        return all(_add(arg, s, terms) for arg, s in zip(term.args, signs, strict=True))
    if term.op == "const" and type(term.data) is int:
        key, sign = None, sign * term.data
    elif term.op in ("now", "here"):
        key = (term.op == "now", None)
    elif term.op == "stamp":
        key = (True, term.args[0].data)
    elif term.op == "var" and is_point(term.data):
        key = (False, term.data)
    else:
        return False
    terms[key] = terms.get(key, 0) + sign
    return True
