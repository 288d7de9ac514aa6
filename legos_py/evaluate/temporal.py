"""Temporal operators and objects.

An operand that is finite on its own is evaluated once at each time point, into a `History`; the operator is
then a look-up. Any other operand is evaluated at each time point of the window.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from math import inf
from typing import TYPE_CHECKING

from legos_py.evaluate.nodes import NOTHING, Names, Node, exists, negated, parts
from legos_py.evaluate.store import Environment, Function, Row, picker
from legos_py.logic.syntax import ANY_TIME, POINTS

if TYPE_CHECKING:
    from legos_py.evaluate.planner import Planner, Source

_PAST = ("prev", "once", "since")
_NEVER = (inf,)
_Span = Callable[[int, int, Environment], bool]


def is_indexed(planner: Planner, node: Node) -> bool:
    target = node.args[-1]
    if node.op in ("prev", "next") or not planner.is_finite(target, NOTHING):
        return False
    # Indexing an operator with a wider window would copy that window at every time point.
    is_window = target.free and target.op in ("once", "eventually", "since", "until")
    return not (is_window and node.data.high is not None and node.data.high < _reach(target))


def _reach(node: Node) -> float:
    return inf if node.data.high is None else node.data.high


def _candidates(planner: Planner, node: Node) -> Callable[[int, int, Environment], Sequence[int]]:
    """The time points from a first to a last one that have an event which the target needs."""
    target = node.args[-1]
    inner, body = (target.data, target.args[0]) if target.op == "exists" else ([], target)
    atom = next((p for p in parts("and", body) if (p.args[0] if p.op == "exists" else p).op == "atom"), None)
    if atom is None or node.op in ("prev", "next"):
        return lambda first, last, env: range(first, last + 1)
    history = planner.history(node, exists(inner, atom))
    row = picker(history.names)

    def candidates(first: int, last: int, env: Environment) -> Sequence[int]:
        history.fill(last)
        points = history.points.get(row(env), ())
        return points[bisect_left(points, first) : bisect_right(points, last)]

    return candidates


def test(planner: Planner, node: Node) -> Function:
    window, past = planner.store.window(node.op, node.data), node.op in _PAST
    unbroken = [_throughout(planner, node, part) for f in node.args[:-1] for part in parts("and", f)]

    def reaches(i: int, j: int, env: Environment) -> bool:
        first, last = (j + 1, i) if past else (i, j - 1)
        for holds in unbroken if first <= last else ():  # noqa: SIM110 - a generator is slower
            if not holds(first, last, env):
                return False
        return True

    if not is_indexed(planner, node):
        planner.scanned.add(node)
        target, candidates = planner.test(node.args[-1]), _candidates(planner, node)

        def scan(i: int, env: Environment) -> bool:
            for j in candidates(*window(i), env)[:: -1 if past else 1]:
                if target(j, env):
                    return reaches(i, j, env)
            return False

        return scan if node.op in ("prev", "next") else planner.remembered(node.free, scan)

    history = planner.history(node, node.args[-1])
    known, row = history.points, picker(history.names)
    is_whole_past = past and node.data == ANY_TIME

    def ever(i: int, env: Environment) -> bool:
        if i >= history.filled:
            history.fill(i)
        return known.get(row(env), _NEVER)[0] <= i

    # The nearest time point with the target is the only one that needs trying.
    def look_up(i: int, env: Environment) -> bool:
        first, last = (0, i) if is_whole_past else window(i)
        if last >= history.filled:
            history.fill(last)
        points = known.get(row(env))
        if points is None:
            return False
        # With none on the right side, the index wraps around to one outside the window.
        nearest = points[bisect_right(points, last) - 1 if past else bisect_left(points, first) - len(points)]
        return first <= nearest <= last and (not unbroken or reaches(i, nearest, env))

    return ever if is_whole_past and not unbroken else look_up


def _throughout(planner: Planner, operator: Node, invariant: Node) -> _Span:
    """Does the invariant hold at all time points from a first to a last one?"""
    breach = negated(invariant)
    is_breach = planner.is_finite(breach, NOTHING)
    if not is_breach and not planner.is_finite(invariant, NOTHING):
        planner.scanned.add(operator)
        holds = planner.test(invariant)
        return lambda first, last, env: all(holds(k, env) for k in range(first, last + 1))
    history = planner.history(operator, breach if is_breach else invariant)
    if not is_breach:
        planner.scanned.add(operator)  # every time point of the window counts, not only the latest
    elif operator.op == "since" and is_indexed(planner, operator):
        planner.breaches[history] = planner.history(operator, operator.args[-1])
    known, row = history.points, picker(history.names)

    def throughout(first: int, last: int, env: Environment) -> bool:
        if last >= history.filled:
            history.fill(last)
        points = known.get(row(env))
        if points is None or points[-1] < first:
            return is_breach
        return bisect_right(points, last) - bisect_left(points, first) == (
            0 if is_breach else last - first + 1
        )

    return throughout


def source(planner: Planner, node: Node, bound: Names) -> Source:
    window = planner.store.window(node.op, node.data)
    names: Sequence[str]
    targets: Function
    if is_indexed(planner, node):
        history = planner.history(node, node.args[-1])
        names = [name for name in history.names if name not in bound]
        known, matching = history.points, history.matching(bound)
        new, is_whole = (
            picker([history.names.index(name) for name in names]),
            len(names) == len(history.names),
        )
        is_recent = node.data.high is not None or node.op not in _PAST

        def look_up(i: int, env: Environment) -> Collection[Row]:
            first, last = window(i)
            if last >= history.filled:
                history.fill(last)
            if is_whole and is_recent:
                return dict.fromkeys(chain.from_iterable(history.between(first, last)[1]))
            found = [r for r in matching(env) if bisect_left(known[r], first) < bisect_right(known[r], last)]
            return found if is_whole else [new(row) for row in found]

        targets = look_up
    else:
        planner.scanned.add(node)
        names, rows = planner.source(node.args[-1], bound)

        def scan(i: int, env: Environment) -> Collection[Row]:
            first, last = window(i)
            return {row: None for j in range(first, last + 1) for row in rows(j, env)}

        targets = planner.remembered(bound, scan)

    if len(node.args) == 1:
        return names, targets
    holds = planner.test(node)

    def reached(i: int, env: Environment) -> Collection[Row]:
        found = []
        for row in targets(i, env):
            env.update(zip(names, row, strict=True))
            if holds(i, env):
                found.append(row)
        return found

    return names, reached


def occurrences(planner: Planner, node: Node, bound: Names) -> Source:
    """The objects of an event that agree with the bound variables and keep to the limits."""
    store, event, limits = planner.store, node.data.event, node.data.limits
    point, *fields = [arg.data for arg in node.args]
    names = [name for name in (point, *fields) if name not in bound]

    def span(i: int, env: Environment) -> tuple[int, int]:
        planner.check_time()
        return store.within(limits, i, env)

    if event == POINTS:

        def points(i: int, env: Environment) -> Collection[Row]:
            first, last = span(i, env)
            return [(j,) for j in range(first, last + 1)]

        return names, points

    atom = next(
        (a for operator, a in planner.histories if operator is node), Node("atom", node.args[1:], event)
    )
    history = planner.history(node, atom)
    known, matching = history.points, history.matching(bound)
    new = picker([column for column, name in enumerate((point, *fields)) if name not in bound])
    is_whole = bound.isdisjoint(fields)

    def objects(i: int, env: Environment) -> Collection[Row]:
        first, last = span(i, env)
        if last >= history.filled:
            history.fill(last)
        if is_whole:
            tables = zip(*history.between(first, last), strict=True)
            return [new((j, *row)) for j, table in tables for row in table]
        return [
            new((j, *row))
            for row in matching(env)
            for j in known[row][bisect_left(known[row], first) : bisect_right(known[row], last)]
        ]

    return names, objects
