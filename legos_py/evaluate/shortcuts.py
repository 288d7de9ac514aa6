"""Shapes of formulas that have a faster plan on a long trace. Each method gives None for any other shape."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from legos_py.evaluate import temporal, terms
from legos_py.evaluate.nodes import (
    NOTHING,
    Names,
    Node,
    is_point,
    junction,
    limits_of,
    parts,
    range_of,
    reads_the_clock,
)
from legos_py.evaluate.store import Environment, Function, History, Row, picker
from legos_py.evaluate.tally import Feed, Groups, Span, Tally, bags
from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.extended import FLOAT
from legos_py.logic.syntax import POINTS

if TYPE_CHECKING:
    from legos_py.evaluate.planner import Planner, Source

_PLAIN = frozenset({"const", "var", "compare", "not", "and", "or", "if", "stamp", "now", "here"})
_Keyed = tuple[Tally, Sequence[Node]]  # objects by group, and the outer terms that name a group


def _is_plain(node: Node) -> bool:
    """It looks at no event and always has a value, so it needs no guard to run before it."""
    return all(_is_total(part) if part.op == "call" else part.op in _PLAIN for part in node.walk())


def _is_total(call: Node) -> bool:
    if call.data in ("/", "div", "mod"):
        return call.args[1].op == "const" and call.args[1].data != 0
    return call.data in OPERATIONS


def _depends_only_on(names: Names, node: Node) -> bool:
    return node.free <= names and _is_plain(node) and not reads_the_clock(node)


def _emptied(node: Node, totals: list[Node]) -> Node:
    """With each aggregate's value on no objects in its place. They are added to `totals`."""
    if node.op == "aggregate":
        totals.append(node)
        return Node("const", data=0 if node.data[0] == "sum" else None)
    if node.op not in ("not", "compare", "call"):
        return node
    return Node(node.op, [_emptied(arg, totals) for arg in node.args], node.data)


class Shortcuts:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._keyed: dict[Node, _Keyed | None] = {}
        self._tallies: dict[Node, Tally] = {}

    def over_objects(self, node: Node) -> Function | None:
        """An aggregate or an `exists`, whose objects are tied to the outside only by limits and equations."""
        occurs = range_of(node)
        if occurs is None or (keyed := self._objects(node, occurs)) is None:
            return None
        tally, key = keyed[0], self._row(keyed[1])
        within, limits = self._planner.store.within, occurs.data.limits
        if node.op == "exists":
            return lambda i, env: tally.has(key(i, env), *within(limits, i, env))
        if node.data[0] == "sum":
            return lambda i, env: tally.result(key(i, env), *within(limits, i, env)) or 0
        return lambda i, env: tally.result(key(i, env), *within(limits, i, env))

    def _row(self, args: Sequence[Node]) -> Function:
        if all(arg.op == "var" for arg in args):
            pick = picker([arg.data for arg in args])
            return lambda i, env: pick(env)
        values = [self._planner.test(arg) for arg in args]
        return lambda i, env: tuple([value(i, env) for value in values])

    def _objects(self, node: Node, occurs: Node) -> _Keyed | None:
        if node not in self._keyed:
            self._keyed[node] = self._by_key(node, occurs)
        return self._keyed[node]

    def _by_key(self, node: Node, occurs: Node) -> _Keyed | None:
        planner, event = self._planner, occurs.data.event
        point, *fields = [arg.data for arg in occurs.args]
        own = frozenset((point, *fields))
        op, term = ("CNT", occurs.args[0]) if node.op == "exists" else (node.data[0].upper(), node.args[0])
        if event == POINTS or not _depends_only_on(own, term) or node.args[-1].free - node.free != own:
            return None
        conditions, inner, outer = [], [], []
        for part in parts("and", node.args[-1])[1:]:
            if not _is_plain(part):
                return None
            if _depends_only_on(own, part):
                conditions.append(part)
            elif not any(limits_of(point, part, node.free)):
                if (part.op, part.data) != ("compare", "="):
                    return None
                this, other = part.args if part.args[0].free & own else part.args[::-1]
                if other.free & own or not _depends_only_on(own, this):
                    return None
                inner.append(this)
                outer.append(other)
        table, counts = planner.store.tables[event], planner.test(junction("and", conditions))
        key, value = self._row(inner), planner.test(term)

        def rows(i: int, env: Environment) -> dict[Row, list[Row]]:
            groups: dict[Row, list[Row]] = {}
            env[point] = i
            for row in table[i]:
                env.update(zip(fields, row, strict=True))
                if counts(i, env):
                    groups.setdefault(key(i, env), []).append((value(i, env),))
            return groups

        tally = Tally(rows, (planner.store, event), bags(op, False, False))
        planner.histories[node, Node("atom", occurs.args[1:], event)] = tally
        return tally, outer

    def lists(self, node: Node, bound: Names) -> bool:
        return self._compared(node, bound) is not None

    def compared(self, node: Node, bound: Names) -> Source:
        """The groups whose aggregates compare so, as those of an empty group do not."""
        feeds, names = self._compared(node, bound), sorted(node.free - bound)
        assert feeds is not None
        return names, self._where(node, names, feeds)

    def _where(self, node: Node, names: Sequence[str], feeds: Sequence[Feed]) -> Function:
        holds, pick = self._planner.test(node), picker(names)
        return Groups(names, lambda i, env: pick(env) if holds(i, env) else None, feeds).rows

    def _compared(self, node: Node, bound: Names) -> list[Feed] | None:
        names, totals, feeds = sorted(node.free - bound), list[Node](), []
        empty = _emptied(node, totals)
        if not _depends_only_on(NOTHING, empty) or self._planner.test(empty)(0, {}):
            return None
        for total in totals:
            if (occurs := range_of(total)) is None or (keyed := self._objects(total, occurs)) is None:
                return None
            keys = [term.data for term in keyed[1] if term.op == "var" and not is_point(term.data)]
            if sorted(keys) != names or len(keys) < len(keyed[1]):
                return None
            span = partial(self._planner.store.within, occurs.data.limits)
            feeds.append(Feed(keyed[0], span, picker([keys.index(name) for name in names])))
        return feeds

    def joined(self, window: Node, beside: Iterable[Node]) -> Source | None:
        """A window's rows, without those that fail the conjuncts `beside` it which can be followed."""
        names, tests = sorted(window.free), [window]
        if (feeds := self._feeds(window, names)) is None:
            return None
        for part in beside:
            if _depends_only_on(window.free, part):
                tests.append(part)
            elif part.free == window.free and (
                more := self._feeds(part.args[0] if part.op == "not" else part, names)
            ):
                tests.append(part)
                feeds += more
        if len(tests) == 1 and window.op != "since":
            return None
        return names, self._where(junction("and", tests), names, feeds)

    def _feeds(self, window: Node, keys: Sequence[str]) -> list[Feed] | None:
        """All that an indexed operator depends on, if each history has the keys."""
        planner = self._planner
        if window.op not in ("once", "eventually", "since") or not temporal.is_indexed(planner, window):
            return None
        planner.test(window)  # which makes its histories
        target, span = planner.history(window, window.args[-1]), planner.store.window(window.op, window.data)
        spans: dict[History, Span] = {target: lambda i, env: span(i)}
        spans |= {
            breach: lambda i, env: (0, i) for breach, ended in planner.breaches.items() if ended is target
        }
        if window in planner.scanned or not all(set(keys) <= set(history.names) for history in spans):
            return None
        return [Feed(h, s, picker([h.names.index(name) for name in keys])) for h, s in spans.items()]

    def groups(self, node: Node, bound: Names, beside: Iterable[Node]) -> Source | None:
        """MonPoly's aggregation of a window, for one group or for all.

        Groups that fail the conjuncts `beside` it may be left out.
        """
        result, _, body = node.args
        keys = sorted(body.free & node.free)
        is_one = bound.issuperset(keys)
        if not is_one and not bound.isdisjoint(keys):
            return None
        found = self._window(node, keys) or (None if keys and is_one else self._since(node, keys))
        if found is None:
            return None
        one, feeds = found
        if keys and is_one:
            return [result.data], one
        names = [*keys, result.data]
        filters = [part for part in beside if _depends_only_on(node.free, part)]
        passes, pick = self._planner.test(junction("and", filters)), picker(names)

        def row(i: int, env: Environment) -> Any:
            for (env[result.data],) in one(i, env):  # noqa: B020
                if passes(i, env):
                    return pick(env)
            return None

        return names, Groups(keys, row, feeds).rows

    def _window(self, node: Node, keys: Sequence[str]) -> tuple[Function, list[Feed]] | None:
        planner, (op, default), (_, term, body) = self._planner, node.data, node.args
        body = planner.inside_out(body)
        windows = [part for part in parts("and", body) if part.op in ("once", "eventually")]
        if len(windows) != 1 or term.op != "var" or not temporal.is_indexed(planner, window := windows[0]):
            return None
        conditions = [part for part in parts("and", body) if part is not window]
        if not all(_depends_only_on(window.free, part) for part in (term, *conditions)):
            return None
        if node not in self._tallies:
            operand = junction("and", [window.args[0], *conditions])
            names, source = planner.source(operand, NOTHING)
            group = picker([names.index(name) for name in keys])
            arranged = picker([*range(len(names)), names.index(term.data)])

            def rows(i: int, env: Environment) -> dict[Row, list[Row]]:
                groups: dict[Row, list[Row]] = {}
                for row in source(i, env):
                    groups.setdefault(group(row), []).append(arranged(row))
                return groups

            self._tallies[node] = Tally(rows, None, bags(op, True, term.sort == FLOAT))
            # A node of its own keeps it apart from the operand's plain history.
            planner.histories[window, Node("and", (operand,))] = self._tallies[node]
        tally, key, span = self._tallies[node], picker(keys), planner.store.window(window.op, window.data)
        empty = () if default is None else ((default,),)

        def one(i: int, env: Environment) -> Sequence[Row]:
            value = tally.result(key(env), *span(i))
            return empty if value is None else ((value,),)

        return one, [Feed(tally, lambda i, env: span(i))]

    def _since(self, node: Node, keys: Sequence[str]) -> tuple[Function, list[Feed]] | None:
        """Of what has begun and has not ended."""
        planner, (_, term, body) = self._planner, node.args
        if (
            body.op != "since"
            or not _depends_only_on(body.free, term)
            or not planner.is_finite(body, NOTHING)
        ):
            return None
        feeds = self._feeds(body, keys)
        return None if feeds is None else (terms.each_group(planner, node, frozenset(keys))[1], feeds)
