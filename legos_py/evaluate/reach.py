"""How far a formula looks ahead and back on a trace that is still growing."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping

from legos_py.evaluate.nodes import (
    TRUE,
    Node,
    events_of,
    exists,
    is_point,
    junction,
    negated,
    parts,
    range_of,
    sometime,
)
from legos_py.evaluate.planner import Planner
from legos_py.evaluate.store import History
from legos_py.logic.syntax import Interval

Points = Mapping[str, int]  # the time points of the objects in scope
_AHEAD = ("next", "eventually", "until")


class Lookahead:
    """A formula is settled at a time point if no continuation of the trace is within its reach."""

    def __init__(self, planner: Planner, strict: bool) -> None:
        self._store, self._strict = planner.store, strict
        self._looks_ahead: dict[Node, bool] = {}

    def looks_ahead(self, node: Node) -> bool:
        if node not in self._looks_ahead:
            own = node.op in _AHEAD or node.op == "settled"
            if node.op == "occurs":
                own = not any(
                    limit.is_upper and limit.offset <= -(limit.on_stamps and not self._strict)
                    for limit in node.data.limits
                )
            self._looks_ahead[node] = own or any(map(self.looks_ahead, node.args))
        return self._looks_ahead[node]

    def first_unsettled(self, node: Node, start: int, end: int, anchor: str = "") -> int:
        """`anchor` is an object in the time point at which the formula is read."""
        if not self.looks_ahead(node):
            return max(start, end)

        def is_open(i: int) -> bool:
            return not self.is_settled(node, i, {anchor: i})

        return (
            start if start >= end or is_open(start) else bisect_left(range(end), True, start + 1, key=is_open)
        )

    def is_settled(self, node: Node, i: int, points: Points) -> bool:
        store = self._store
        if not self.looks_ahead(node):
            return True
        if node.op == "settled":
            return bool(node.data(i, points))
        if node.op == "at":
            i = points[node.args[0].data] if node.args[0].op == "var" else 0
        elif node.op in ("prev", "next"):
            i += 1 if node.op == "next" else -1
            if not 0 <= i < store.end:
                return i < 0
        elif node.op in _AHEAD:
            if node.data.high is None or not self._has_passed(i, node.data.high):
                return False
            i = store.window(node.op, node.data)(i)[1]
        elif node.op != "occurs" and (occurs := range_of(node)) is not None:
            places = [
                (limit, i if limit.anchor is None else points[limit.anchor])
                for limit in occurs.data.limits
                if limit.is_upper
            ]
            if not any(
                self._has_passed(at, limit.offset) if limit.on_stamps else at + limit.offset < store.end
                for limit, at in places
            ):
                return False
            last = store.within([limit for limit, _ in places], i, points)[1]
            if last < store.start:
                return True
            points = {**points, occurs.args[0].data: last}
        return all(self.is_settled(arg, i, points) for arg in node.args)

    def can_be_early(self, node: Node) -> bool:
        """Might it be certain before it is settled? A missed deadline is not, nor is an aggregate."""
        if not self.looks_ahead(node):
            return False
        if node.op == "and":
            return any(map(self.can_be_early, node.args))
        claim = node.args[0] if node.op == "not" else node
        if claim is not node and claim.op == "eventually":
            return self.looks_ahead(claim.args[0]) or not claim.data.holds(claim.data.low)
        if claim is not node and claim.op == "exists" and range_of(claim) is not None:
            return any(map(self.looks_ahead, parts("and", claim.args[0])[1:]))
        return claim.op not in ("compare", "group")

    def _has_passed(self, point: int, distance: int) -> bool:
        return self._store.stamp(point) + distance < self._store.stamps[-1] + self._strict

    def _settled(self, node: Node) -> Node:
        settled = Node("settled", data=lambda i, points: self.is_settled(node, i, points))
        settled.free = frozenset(filter(is_point, node.free))
        return settled

    def biased(self, node: Node, certain: bool, deadlines_only: bool = False) -> Node:
        """True where `node` is certain to be true however the trace goes on; or else where it still can be.

        With `deadlines_only`, what has no deadline and has not happened counts as not happening.
        """
        if not self.looks_ahead(node) or node.op == "occurs":
            return node
        if node.op == "not":
            return negated(self.biased(node.args[0], not certain, deadlines_only))
        if node.op not in ("and", "or", "exists", "at", "prev", "once", "since", *_AHEAD):
            if certain:
                return junction("and", [node, self._settled(node)])
            if deadlines_only and not all(map(_has_deadline, node.walk())):
                return node
            return junction("or", [node, negated(self._settled(node))])
        args = [self.biased(arg, certain, deadlines_only) for arg in node.args]
        seen = _rebuilt(node, args)
        occurs = range_of(node)
        if certain or (deadlines_only and not _has_deadline(occurs or node)):
            return seen
        if occurs is not None:
            is_open = negated(self._settled(exists(node.data, occurs)))
        elif node.op in _AHEAD and (node.data.high is None or node.data.low <= node.data.high):
            is_open = negated(self._settled(Node(node.op, (TRUE,), node.data)))
            if node.op == "until":
                broken = sometime("eventually", negated(args[0]), Interval(0, node.data.high))
                is_open = junction("and", [is_open, negated(broken)])
        else:
            return seen
        return junction("or", [seen, is_open])


def _has_deadline(node: Node) -> bool:
    if node.op == "occurs":
        return any(limit.is_upper for limit in node.data.limits)
    return node.op not in ("eventually", "until") or node.data.high is not None


def _rebuilt(node: Node, args: list[Node]) -> Node:
    """The node itself if nothing changed, so that it keeps its history."""
    if args == list(node.args):
        return node
    if node.op in ("and", "or"):
        return junction(node.op, args)
    if node.op in ("once", "eventually"):
        return sometime(node.op, args[0], node.data)
    return exists(node.data, args[0]) if node.op == "exists" else Node(node.op, args, node.data)


def forget(planner: Planner, lookahead: Lookahead, roots: Iterable[tuple[Node, int, str]]) -> None:
    """Drops all that the formulas do not need at their time points or later. Each comes with its anchor."""
    store = planner.store
    histories: dict[Node, list[tuple[Node, History]]] = {}
    for (operator, operand), history in planner.histories.items():
        histories.setdefault(operator, []).append((operand, history))
    floors: dict[History, tuple[int, bool]] = {}

    def through_histories(node: Node, i: int, floor: int, keep_latest: bool) -> int:
        needed = floor
        for operand, history in histories.get(node, ()):
            history.fill(lookahead.first_unsettled(operand, history.filled, i + 1) - 1)
            floors[history] = min(floors.get(history, (floor, keep_latest)), (floor, keep_latest))
            needed = min(needed, oldest(operand, min(history.filled, i), {}))
        return needed

    def oldest(node: Node, i: int, points: Points) -> int:
        needed = oldest(planner.rewritten[node], i, points) if node in planner.rewritten else i
        if node.op == "at":
            i = points[node.args[0].data] if node.args[0].op == "var" else 0
        elif node.op == "prev":
            i = max(0, i - 1)
        elif node.op in ("once", "since", "eventually", "until"):
            first, last = store.window(node.op, node.data)(i)
            first = i if node.op in _AHEAD else min(first, i)
            sums_up = node.op not in _AHEAD and node.data.high is None and node not in planner.scanned
            needed = through_histories(node, i, max(0, last) if sums_up else first, sums_up)
            if node not in planner.scanned:
                return needed
            i = first
        elif node.op != "occurs" and (occurs := range_of(node)) is not None:
            first, last = store.within(occurs.data.limits, i, points)
            first = max(store.start, min(first, last))
            if node in histories:
                sums_up = all(limit.is_upper for limit in occurs.data.limits)
                needed = min(i, through_histories(node, i, max(first, last) if sums_up else first, sums_up))
                if occurs not in histories:
                    return needed
            needed = min(needed, through_histories(occurs, i, first, False))
            points = {**points, occurs.args[0].data: first}
        return min([needed, i, *[oldest(arg, i, points) for arg in node.args]])

    last = store.end - 1
    needs = [(node, oldest(node, min(i, last), {anchor: min(i, last)})) for node, i, anchor in roots]
    needed = dict.fromkeys(store.tables, last)  # by event, so that one open duty does not keep them all
    for node, point in needs:
        needed |= {event: min(needed[event], point) for event in events_of(node)}
    for key, history in list(planner.histories.items()):
        if history not in floors:
            del planner.histories[key]
        elif history not in planner.breaches:
            history.forget(*floors[history])
    for breach, target in planner.breaches.items():
        if breach in floors:
            before, keep_latest = floors[breach]
            if keep_latest and target.filled >= before and set(breach.names) <= set(target.names):
                target.cut_off(breach, before)
                keep_latest = False
            breach.forget(before, keep_latest)
    planner.note_values()
    store.forget(max(min([last, *[point for _, point in needs]]), store.start), needed)
