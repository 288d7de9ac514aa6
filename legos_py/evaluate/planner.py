"""Turns nodes into closures over a store.

A formula whose free variables all have values becomes a test. One that is true for only finitely many values
of the others becomes a source of rows. A conjunction is a join that takes tests first and sources in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from legos_py.evaluate import temporal, terms
from legos_py.evaluate.nodes import NOTHING, Names, Node, exists, parts
from legos_py.evaluate.store import Environment, Function, History, Row, Store, picker

if TYPE_CHECKING:
    from legos_py.evaluate.shortcuts import Shortcuts
    from legos_py.logic.theory import EventType
    from legos_py.smt import Backend

Source = tuple[Sequence[str], Function]  # variables, and their rows of values, each row once
Step = Callable[[Function], Function]  # runs what follows for each solution, until that returns True

_TEMPORAL = frozenset({"prev", "next", "once", "eventually", "since", "until"})
# Sources that usually give few rows come first.
_RANK = {"atom": 1, "occurs": 2, "group": 5, "compare": 5, "not": 5} | dict.fromkeys(_TEMPORAL, 4)
_SHORT_TRACE = 100
_UNIT: tuple[Row] = ((),)


class Planner:
    def __init__(self, store: Store, events: Mapping[str, EventType], backend: Backend | None = None) -> None:
        self.store, self.events, self._backend = store, events, backend
        self.check_time: Callable[[], object] = (
            (lambda: backend.deadline.remaining()) if backend else lambda: None
        )
        self.histories: dict[tuple[Node, Node], History] = {}  # by operator and operand
        self.scanned: set[Node] = set()  # operators that read their whole window from the store
        self.seen: dict[str, dict[Any, None]] = {}  # for some kinds of sort, all values in the trace
        self.breaches: dict[History, History] = {}  # what ends a `since`, and what begins it
        self.rewritten: dict[Node, Node] = {}  # what is tested in a node's place
        self._noted = 0
        self._is_lazy = 0 < store.end < _SHORT_TRACE
        self.shortcuts: Shortcuts | None = None
        if not self._is_lazy:
            from legos_py.evaluate import shortcuts

            self.shortcuts = shortcuts.Shortcuts(self)
        self._memories: list[dict[Any, Any]] = []
        self._tests: dict[Node, Function] = {}
        self._sources: dict[tuple[Node, Names], Source] = {}
        self._finite: dict[tuple[Node, Names], bool] = {}

    def backend(self) -> Backend:
        """It is only asked about numbers that no event binds, so one of our own is opened only then."""
        if self._backend is None:
            from weakref import finalize

            from legos_py.smt import open_backend

            self._backend = open_backend()
            finalize(self, self._backend.close)
        return self._backend

    def is_finite(self, node: Node, bound: Names) -> bool:
        """Can `source` list the values of the other free variables?"""
        if node.free <= bound or node.op in ("atom", "group"):
            return True
        key = (node, bound & node.free)
        if key not in self._finite:
            self._finite[key] = self._is_finite(*key)
        return self._finite[key]

    def _is_finite(self, node: Node, bound: Names) -> bool:
        match node.op:
            case "compare" if terms.assignment(node, bound):
                return True
            case "compare" | "not":
                return self.shortcuts is not None and self.shortcuts.lists(node, bound)
            case "occurs":
                return all(limit.anchor is None or limit.anchor in bound for limit in node.data.limits)
            case "or":
                return all(arg.free | bound == node.free and self.is_finite(arg, bound) for arg in node.args)
            case "and" | "exists":
                pending = list(node.args if node.op == "and" else parts("and", node.args[0]))
                while (part := self._next(pending, bound)) is not None:
                    bound |= part.free
                return node.free <= bound
            case op if op in _TEMPORAL or op == "at":
                known = bound if op == "at" else bound | node.args[-1].free
                return self.is_finite(node.args[-1], bound) and all(a.free <= known for a in node.args[:-1])
        return False

    def _next(self, pending: list[Node], bound: Names) -> Node | None:
        """Takes out the conjunct to run next."""
        best, best_rank = None, 9
        for part in pending:
            is_test = part.free <= bound
            if part.may_fail:
                rank = 6  # after whatever might rule out a zero divisor
            elif is_test:
                rank = -2 if part.op in ("compare", "member") else -1
            elif part.op == "compare" and terms.assignment(part, bound):
                rank = 0
            else:
                rank = _RANK.get(part.op, 3)
            if rank < best_rank and (is_test or self.is_finite(part, bound)):
                best, best_rank = part, rank
                if rank == -2:
                    break
        if best is not None:
            pending.remove(best)
        return best

    def _step(self, part: Node, bound: Names, pending: Sequence[Node]) -> Step:
        if not part.free <= bound:
            if part.op == "group":
                return loop(*terms.groups(self, part, bound, pending))
            quick = self.shortcuts and bound.isdisjoint(part.free) and self.shortcuts.joined(part, pending)
            return loop(*quick or self.source(part, bound))
        if part.op == "not":
            fails = self.test(part.args[0])
            return lambda then: lambda i, env: not fails(i, env) and then(i, env)
        holds = self.test(part)
        return lambda then: holds if then is succeed else lambda i, env: holds(i, env) and then(i, env)

    def _later(self, make: Callable[[], Function]) -> Function:
        """On a short trace most of a formula never runs, so it is planned only when it is reached."""
        if not self._is_lazy:
            return make()
        made: list[Function] = []

        def deferred(i: int, env: Environment) -> Any:
            if not made:
                made.append(make())
            return made[0](i, env)

        return deferred

    def steps(self, pending: list[Node], bound: Names) -> tuple[list[Step], Names]:
        """Takes out all conjuncts that can run, and says what they bind."""
        steps = []
        while (part := self._next(pending, bound)) is not None:
            steps.append(self._step(part, bound, pending))
            bound |= part.free
        return steps, bound

    def search(
        self, conjuncts: Iterable[Node], bound: Names, wanted: Sequence[str], then: Function, first: str = ""
    ) -> Function:
        """Calls `then` with solutions until it returns True.

        It sees every value of the `wanted` variables, and some value of `first`.
        """
        pending = terms.gathered("and", conjuncts, bound)
        steps = []
        while (part := self._next(pending, bound)) is not None:
            steps.append(self._step(part, bound, pending))
            bound |= part.free
            if self._is_lazy and pending and part.op in ("atom", "occurs"):
                return chain(steps, self._later(partial(self.search, pending, bound, wanted, then, first)))
        if pending:
            from legos_py.evaluate.unbound import search_unbound

            then = search_unbound(self, pending, bound, wanted, then, first)
        return chain(steps, then)

    def test(self, node: Node) -> Function:
        """The value of a formula or a term, given all its free variables."""
        if node not in self._tests:
            self._tests[node] = self._test(node)
        return self._tests[node]

    def _test(self, node: Node) -> Function:
        match node.op:
            case "atom":
                table, row = self.store.tables[node.data], terms.row(self, node.args)
                return lambda i, env: i in table and row(env) in table[i]
            case "not":
                operand = self.test(node.args[0])
                return lambda i, env: not operand(i, env)
            case "and" | "or":
                first, *others = sorted(terms.gathered(node.op, node.args, node.free), key=_is_costly)
                later = [self._later(partial(self.test, arg)) for arg in others]
                return _junction(node.op, [self.test(first), *later])
            case "exists" if self.shortcuts and (window := self.inside_out(node)) is not node:
                return self.test(window)
            case "exists":
                if quick := self.shortcuts and self.shortcuts.over_objects(node):
                    return quick
                conjuncts = parts("and", node.args[0])
                found = self.search(conjuncts, node.free, (), succeed)
                return self.remembered(node.free, found) if conjuncts[0].op != "atom" else found
            case "at":
                point, body = map(self.test, node.args)
                return lambda i, env: body(point(i, env), env)
            case "group":
                rows = self.source(node, node.free)[1]
                return lambda i, env: bool(rows(i, env))
            case op if op in _TEMPORAL:
                return temporal.test(self, node)
        return terms.function(self, node)

    def source(self, node: Node, bound: Names) -> Source:
        """The values of the other free variables that make a finite formula true."""
        key = (node, bound & node.free)
        if key not in self._sources:
            self._sources[key] = self._source(*key)
        return self._sources[key]

    def _source(self, node: Node, bound: Names) -> Source:
        if node.op == "group":
            return terms.groups(self, node, bound)
        if node.op == "occurs":
            return temporal.occurrences(self, node, bound)
        if node.free <= bound:
            holds = self.test(node)
            return (), lambda i, env: _UNIT if holds(i, env) else ()
        match node.op:
            case "atom":
                return self._atom(node, bound)
            case "compare" if assigned := terms.assignment(node, bound):
                value = self.test(assigned[1])
                return assigned[:1], lambda i, env: () if (v := value(i, env)) is None else ((v,),)
            case "compare" | "not" if self.shortcuts:
                return self.shortcuts.compared(node, bound)
            case "at":
                point, (names, rows) = self.test(node.args[0]), self.source(node.args[1], bound)
                return names, lambda i, env: rows(point(i, env), env)
            case "or":
                names = self.source(node.args[0], bound)[0]
                cases = [reordered(self.source(arg, bound), names) for arg in node.args]
                return names, lambda i, env: {row: None for case in cases for row in case(i, env)}
            case "and" | "exists":
                names = sorted(node.free - bound)
                return names, self.solutions(node if node.op == "and" else node.args[0], bound, names)
        return temporal.source(self, node, bound)

    def solutions(self, node: Node, bound: Names, names: Sequence[str]) -> Function:
        """All values of `names` that solve any formula. Raises `Undecided` if there is no end to them."""
        key, pick = f" rows {id(node)}", picker(names)

        def note(i: int, env: Environment) -> bool:
            env[key][pick(env)] = None
            return not names

        search = self.search(parts("and", node), bound, names, note)

        def rows(i: int, env: Environment) -> Collection[Row]:
            found: dict[Row, None] = {}
            env[key] = found
            search(i, env)
            return found

        return rows

    def _atom(self, node: Node, bound: Names) -> Source:
        table = self.store.tables[node.data]
        first: dict[str, int] = {}
        given, repeats = [], []
        for column, arg in enumerate(node.args):
            if arg.free <= bound:
                given.append(column)
            elif first.setdefault(arg.data, column) != column:
                repeats.append((first[arg.data], column))
        if not given and not repeats:
            return list(first), lambda i, env: table.get(i, ())
        new, key = picker(list(first.values())), picker(given)
        wanted = terms.row(self, [node.args[column] for column in given])

        indexed: dict[int, dict[Row, list[Row]]] = {}  # by time point, and by the values that are given
        self._memories.append(indexed)

        def rows(i: int, env: Environment) -> Collection[Row]:
            if i not in table:
                return ()
            if i not in indexed:
                if len(indexed) > _SHORT_TRACE:
                    indexed.clear()
                indexed[i] = {}
                for row in table[i]:
                    if not repeats or all(row[a] == row[b] for a, b in repeats):
                        indexed[i].setdefault(key(row), []).append(new(row))
            return indexed[i].get(wanted(env), ())

        return list(first), rows

    def inside_out(self, node: Node) -> Node:
        """`exists x. once f` as `once exists x. f`, whose history has no row for each witness."""
        if node.op == "exists" and (window := node.args[0]).op in ("once", "eventually"):
            inner = exists(node.data, window.args[0])
            return self.rewritten.setdefault(node, Node(window.op, (inner,), window.data))
        return node

    def history(self, operator: Node, operand: Node) -> History:
        """An index of a formula that is finite without any values given."""
        if (operator, operand) not in self.histories:
            ahead = (self.store, operand.data) if operand.op == "atom" else None
            self.histories[operator, operand] = History(*self.source(operand, NOTHING), ahead)
        return self.histories[operator, operand]

    def remembered(self, names: Names, function: Function) -> Function:
        """Keeps nested operators from taking exponential time, and watches the clock."""
        memory: dict[Any, Any] = {}
        self._memories.append(memory)
        values, check_time = picker(list(names)), self.check_time

        def remembered(i: int, env: Environment) -> Any:
            key = (i, values(env))
            if key not in memory:
                check_time()
                if len(memory) > 100_000:
                    memory.clear()
                memory[key] = function(i, env)
            return memory[key]

        return remembered

    def changed(self) -> None:
        """Call this when the store's last time point is another one."""
        for memory in self._memories:
            memory.clear()
        self._noted = min(self._noted, self.store.end)

    def note_values(self) -> None:
        """Brings `seen` up to date. Values that are no longer in the trace do no harm."""
        new = range(self._noted, self.store.end)
        for event, table in self.store.tables.items() if new and self.seen else ():
            for column, sort in enumerate(self.events[event].fields.values()):
                if (seen := self.seen.get(kind_of(sort.kind))) is not None:
                    seen.update({row[column]: None for point in new for row in table.get(point, ())})
        self._noted = self.store.end

    def want_values(self, kind: str) -> dict[Any, None]:
        if kind not in self.seen:
            self.seen[kind], self._noted = {}, self.store.start
        return self.seen[kind]


def kind_of(kind: str) -> str:
    return "number" if kind in ("int", "real") else "name"


def succeed(i: int, env: Environment) -> bool:
    return True


def chain(steps: Sequence[Step], then: Function) -> Function:
    for step in reversed(steps):
        then = step(then)
    return then


def reordered(source: Source, names: Sequence[str]) -> Function:
    own, rows = source
    if list(own) == list(names):
        return rows
    pick = picker([own.index(name) for name in names])
    return lambda i, env: [pick(row) for row in rows(i, env)]


def loop(names: Sequence[str], rows: Function) -> Step:
    a, b, c, *_ = (*names, "", "", "")

    # The hottest code there is: assigning in the loop's head takes a fifth of the time of `update`.
    def step(then: Function) -> Function:
        def one(i: int, env: Environment) -> bool:
            for (env[a],) in rows(i, env):  # noqa: B020, SIM110
                if then(i, env):
                    return True
            return False

        def two(i: int, env: Environment) -> bool:
            for env[a], env[b] in rows(i, env):  # noqa: B020, SIM110
                if then(i, env):
                    return True
            return False

        def three(i: int, env: Environment) -> bool:
            for env[a], env[b], env[c] in rows(i, env):  # noqa: B020, SIM110
                if then(i, env):
                    return True
            return False

        def many(i: int, env: Environment) -> bool:
            for row in rows(i, env):
                env.update(zip(names, row, strict=True))
                if then(i, env):
                    return True
            return False

        return (one, two, three)[len(names) - 1] if 0 < len(names) < 4 else many

    return step


def _is_costly(node: Node) -> int:
    node = node.args[0] if node.op == "not" else node
    return 2 if node.may_fail else node.op not in ("compare", "among", "atom", "member")


def _junction(op: str, tests: Sequence[Function]) -> Function:
    half = len(tests) // 2
    if not half:
        return tests[0]
    a, b = _junction(op, tests[:half]), _junction(op, tests[half:])
    if op == "and":
        return lambda i, env: a(i, env) and b(i, env)
    return lambda i, env: a(i, env) or b(i, env)
