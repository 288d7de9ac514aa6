"""Formulas on a trace that arrives piece by piece."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from legos_py.evaluate.nodes import (
    FALSE,
    Names,
    Node,
    Normaliser,
    events_of,
    is_point,
    junction,
    parts,
    range_of,
    reads_the_clock,
)
from legos_py.evaluate.planner import Planner, reordered
from legos_py.evaluate.reach import Lookahead, forget
from legos_py.evaluate.store import Function, Point, Row, Store
from legos_py.logic.source import InputError, Undecided
from legos_py.logic.syntax import ANY_TIME, POINTS, Expr
from legos_py.logic.theory import EventType

# Working out what can be forgotten costs as much as some dozens of time points do.
FORGET_EVERY = 512


class Report(NamedTuple):
    """A time point at which a statement is `violated`, or at which the verdict is still `pending`.

    It is `unclear` if that depends on how rows with one stamp are read.
    """

    name: str
    status: str
    point: int
    time: int
    values: dict[str, Any]
    prose: str | None = None
    line: int | None = None  # in the log
    date: str | None = None  # as the log wrote it
    only_if: str | None = None  # the reading that violates what is unclear: "ordered" or "together"


class Query(NamedTuple):
    """A formula that is true where something is wrong."""

    name: str
    formula: Expr
    columns: Sequence[str] = ()  # its free variables
    everywhere: bool = False  # it is read at every time point, and not only at the first
    explain: bool = True  # also report the values of its outermost `exists`
    prose: str | None = None


class _Case(NamedTuple):
    name: str
    node: Node
    columns: Sequence[str]
    explaining: Sequence[str]
    everywhere: bool
    prose: str | None
    anchor: str = ""  # the variable for the time point of an object that is in the current one


class _Plan(NamedTuple):
    node: Node
    names: Sequence[str]
    rows: Function


def _cases(case: _Case) -> Iterator[_Case]:
    """Takes apart what is outermost, so that each time point and each value is reported for itself."""
    node = case.node
    occurs = range_of(node)
    if node.op == "or" and not case.columns:
        for part in node.args:
            yield from _cases(case._replace(node=part))
    elif node.op == "exists" and occurs is None:
        yield from _cases(case._replace(node=node.args[0], explaining=[*case.explaining, *node.data]))
    elif case.everywhere:
        yield case
    elif node.op == "at" and node.args[0].op == "const":
        yield from _cases(case._replace(node=node.args[1]))
    elif node.op == "eventually" and node.data == ANY_TIME:
        yield from _cases(case._replace(node=node.args[0], everywhere=True))
    elif occurs is not None and not reads_the_clock(node):
        point, *fields = occurs.args
        here = [] if occurs.data.event == POINTS else [Node("atom", fields, occurs.data.event)]
        body = junction("and", [*here, *parts("and", node.args[0])[1:]])
        yield _Case(case.name, body, (), [*case.explaining, *node.data], True, case.prose, point.data)
    else:
        yield case


def _triggers(node: Node) -> Iterator[str]:
    if node.op == "atom":
        yield node.data
    elif node.op in ("and", "or", "exists"):
        for arg in node.args:
            yield from _triggers(arg)


def _computed(node: Node) -> Iterator[str]:
    for part in node.walk():
        is_equation = part.op == "compare" and part.data == "="
        if part.op == "group" or (is_equation and any(arg.op in ("here", "aggregate") for arg in part.args)):
            yield from [arg.data for arg in part.args[: 1 + is_equation] if arg.op == "var"]


class _Watch:
    """One case, decided up to the time point `next`."""

    def __init__(self, case: _Case, planner: Planner, lookahead: Lookahead, open_ended: bool) -> None:
        self.case, self._planner = case, planner
        self.next = 0
        self._bound: Names = frozenset((case.anchor,))
        self.can_be_early = lookahead.can_be_early(case.node)
        self.exact = self.certain = self.possible = self._plan(case.node)
        if open_ended and lookahead.looks_ahead(case.node):
            self.certain = self._plan(FALSE, ())
            with suppress(Undecided):
                self.certain = self._plan(lookahead.biased(case.node, True))
            self.possible = self._loose_plan(lookahead.biased(case.node, False, deadlines_only=True))

    def _plan(self, node: Node, columns: Sequence[str] | None = None) -> _Plan:
        planner, bound = self._planner, self._bound
        if columns is None:
            listed = planner.steps(list(parts("and", node)), bound)[1]
            listed |= {n.data for n in node.walk() if n.sort is not None and n.sort.kind in ("bool", "enum")}
            shown = [n for n in self.case.explaining if n in listed & node.free and n[0] not in " _"]
            columns = [*self.case.columns, *[name for name in shown if not is_point(name)]]
        if not node.free.issuperset(columns):
            # The formula does not depend on the others, so it has all their values or none.
            name = next(name for name in columns if name not in node.free)
            some = self._plan(node, ()).rows

            def endless(i: int, env: dict[str, Any]) -> Sequence[Row]:
                if some(i, env):
                    raise Undecided(f"there are infinitely many values of '{name}'")
                return ()

            return _Plan(node, columns, endless)
        if node.free - bound == set(columns) and planner.is_finite(node, bound):
            return _Plan(node, columns, reordered(planner.source(node, bound), columns))
        return _Plan(node, columns, planner.solutions(node, bound, columns))

    def _loose_plan(self, node: Node) -> _Plan:
        """What the future may still bring can be any value; such variables are left out."""
        pending = list(parts("and", node))
        listed = self._planner.steps(pending, self._bound)[1]
        names = [name for name in self.exact.names if name in listed]
        if not self._planner.is_finite(self.case.node, self._bound):
            with suppress(Undecided):
                return self._plan(node, names)
        return self._plan(
            junction("and", [part for part in parts("and", node) if part not in pending]), names
        )

    def end(self, store: Store) -> int:
        return store.end if self.case.everywhere else min(1, store.end)

    def run(self, plan: _Plan, status: str, end: int, found: list[Report]) -> None:
        store, name, anchor = self._planner.store, self.case.name, self.case.anchor
        names, rows, prose = plan.names, plan.rows, self.case.prose
        env: dict[str, Any] = {}
        points: Iterable[int] = range(self.next, end)
        for part in parts("and", plan.node):
            if part.op == "atom":
                points = filter(store.tables[part.data].__contains__, points)
                break
        i = 0
        try:
            for i in points:
                env[anchor] = i
                if table := rows(i, env):
                    time = store.stamps[i - store.start]
                    for row in sorted(table) if len(table) > 1 else table:
                        found.append(Report(name, status, i, time, dict(zip(names, row, strict=True)), prose))
        except Undecided as error:
            raise InputError.at(None, f"{name}, at time point {i} (time {store.stamp(i)}): {error}") from None


class Stream:
    def __init__(
        self,
        queries: Iterable[Query],
        events: Mapping[str, EventType],
        strict: bool = False,
        open_ended: bool = True,
    ) -> None:
        """Without `open_ended`, `early`, `peek` and `pending` are not used."""
        normaliser, cases = Normaliser(events), list[_Case]()
        for query in queries:
            node = normaliser.node(query.formula, {})
            case = _Case(query.name, node, query.columns, (), query.everywhere, query.prose)
            cases += _cases(case) if query.explain else [case]
        used = {event for case in cases for event in events_of(case.node)}
        self.store = Store(event for event in events if event in used)
        self._planner = Planner(self.store, events)
        self._lookahead = Lookahead(self._planner, strict)
        self._watches = []
        for case in cases:
            try:
                self._watches.append(_Watch(case, self._planner, self._lookahead, open_ended))
            except Undecided as error:
                raise InputError.at(None, f"{case.name} cannot be monitored: {error}") from None
        self.looks_ahead = any(self._lookahead.looks_ahead(case.node) for case in cases)
        self.triggers: dict[str, set[str]] = {}  # by statement: the events that set it off
        self.computed: dict[str, set[str]] = {}  # and the variables that hold aggregates or count time points
        for case in cases:
            self.triggers.setdefault(case.name, set()).update(_triggers(case.node))
            self.computed.setdefault(case.name, set()).update(_computed(case.node))
        self._is_single = len(cases) == 1
        self._forgotten_at = self._reported_size = 0
        self._reported: set[tuple[Any, ...]] = set()

    def _unfinished(self) -> list[_Watch]:
        return [watch for watch in self._watches if watch.case.everywhere or watch.next == 0]

    @property
    def settled(self) -> int:
        """Nothing more will be reported before this time point."""
        return min([watch.next for watch in self._unfinished()], default=self.store.end)

    def unsettled_stamps(self, has_ended: bool) -> Iterator[tuple[str, int]]:
        """Statements, each with a stamp from which on it may still be reported."""
        store = self.store
        for watch in self._unfinished():
            if watch.next < store.end or not has_ended:
                yield watch.case.name, store.stamp(min(watch.next, store.end - 1)) if store.end else 0

    def feed(self, points: Iterable[Point], last: int | None = None) -> Iterator[Report]:
        """Adds time points, and gives the violations at those that are now settled, up to `last`."""
        store = self.store
        store.extend(points)
        self._planner.changed()
        found: list[Report] = []
        with self._keeping() as failures:
            for watch in self._watches:
                end = watch.end(store) if last is None else min(watch.end(store), last + 1)
                end = self._lookahead.first_unsettled(watch.case.node, watch.next, end, watch.case.anchor)
                watch.run(watch.exact, "violated", end, found)
                watch.next = end
            if store.end >= self._forgotten_at + FORGET_EVERY:
                self._forget()
        yield from self._new(found)
        for failure in failures:
            raise failure

    @contextmanager
    def _keeping(self) -> Iterator[list[InputError]]:
        """Holds back an error until what was found before it has been reported."""
        failures: list[InputError] = []
        try:
            yield failures
        except InputError as error:
            failures.append(error)
        except Undecided as error:
            failures.append(InputError.at(None, f"before time point {self.store.end}: {error}"))

    def _forget(self) -> None:
        self._watches = self._unfinished()
        roots = [
            (node, watch.next, watch.case.anchor)
            for watch in self._watches
            for node in {watch.exact.node, watch.certain.node, watch.possible.node}
        ]
        forget(self._planner, self._lookahead, roots)
        # While nothing can be dropped, trying gets rarer.
        self._forgotten_at = self.store.end + len(self.store.stamps) // 4

    @contextmanager
    def _tentatively(self) -> Iterator[None]:
        """Whatever is worked out about unsettled time points is undone afterwards."""
        for (_, operand), history in self._planner.histories.items():
            if not self._lookahead.looks_ahead(operand):
                history.fill(self.store.end - 1)
        marks = [(history, history.filled) for history in self._planner.histories.values()]
        try:
            yield
        finally:
            for history, filled in marks:
                history.rewind(filled)
            self._planner.changed()

    def early(self) -> list[Report]:
        """The violations at unsettled time points that are certain already. Each is only reported once."""
        found: list[Report] = []
        with self._tentatively():
            for watch in self._watches:
                if watch.can_be_early:
                    watch.run(watch.certain, "violated", watch.end(self.store), found)
        return self._new(found)

    def peek(self, point: Point) -> list[Report]:
        """What would become certain with this time point."""
        found: list[Report] = []
        with self._tentatively():
            self.store.extend([point])
            self._planner.changed()
            try:
                for watch in self._watches:
                    watch.run(watch.certain, "violated", watch.end(self.store), found)
            finally:
                self.store.drop_last()
        return self._new(found, note=False)

    def pending(self) -> list[Report]:
        """All that remains, if the trace might have gone on."""
        violated, found = self.early(), list[Report]()
        with self._tentatively():
            for watch in self._watches:
                watch.run(watch.possible, "pending", watch.end(self.store), found)
        return sorted(violated + self._new(found), key=lambda report: report.point)

    def complete(self) -> list[Report]:
        """All that remains, if the trace ends here."""
        found: list[Report] = []
        for watch in self._watches:
            watch.run(watch.exact, "violated", watch.end(self.store), found)
        return self._new(found)

    def _new(self, found: list[Report], note: bool = True) -> list[Report]:
        """In order of time, without what was reported early or by another case of the same statement."""
        if not found:
            return found
        found.sort(key=lambda report: report.point)
        settled = self.settled
        if self._is_single and not self._reported and found[-1].point < settled:
            return found
        keyed: dict[tuple[Any, ...], Report] = {}
        for report in found:
            if (key := (report.point, report.name, *report.values.items())) not in self._reported:
                keyed.setdefault(key, report)
        if note:
            self._reported.update(keyed)
            if len(self._reported) > 2 * self._reported_size:
                self._reported = {key for key in self._reported if key[0] >= settled}
                self._reported_size = len(self._reported)
        return list(keyed.values())
