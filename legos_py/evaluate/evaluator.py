"""The meaning of checked formulas on a complete trace."""

# Annotations are not postponed here: a NamedTuple would compile each at start-up.
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from legos_py.evaluate.nodes import Normaliser, Objects, parts
from legos_py.evaluate.planner import Planner, succeed
from legos_py.evaluate.store import Environment, Function, Store
from legos_py.logic.sorts import Value
from legos_py.logic.syntax import PAST, POINTS, Expr, Quantifier, Temporal
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Trace
from legos_py.smt import Backend

__all__ = ["Environment", "Evaluator", "Occurrence"]


class Occurrence(NamedTuple):
    """The value of an object variable."""

    point: int
    event: str
    values: tuple[Value, ...]


class Evaluator:
    def __init__(self, trace: Trace, events: Mapping[str, EventType], backend: Backend | None = None) -> None:
        """The back end is only asked about numbers that no event binds. Without one, it opens its own."""
        self._store = Store(events)
        self._store.extend((point.time, [(e.name, e.values) for e in point.events]) for point in trace)
        self.stamps = self._store.stamps
        self._normaliser = Normaliser(
            events, {name for name, table in self._store.tables.items() if not table}
        )
        self._planner = Planner(self._store, events, backend)
        self._tests: dict[int, tuple[Expr, Function]] = {}

    def holds(self, formula: Expr, point: int = 0, environment: Environment | None = None) -> bool:
        objects, values = self._unpacked(environment or {})
        if id(formula) not in self._tests:
            self._tests[id(formula)] = (formula, self._planner.test(self._normaliser.node(formula, objects)))
        return bool(self._tests[id(formula)][1](point, values))

    def witness(self, expr: Quantifier, point: int, environment: Environment) -> Any:
        """A value that makes an `exists` true or a `forall` false, or None."""
        sort = expr.domain
        assert sort is not None
        if isinstance(sort, str):
            wanted = expr.op == "exists"
            found = (
                o
                for o in self._objects(sort)
                if self.holds(expr.body, point, {**environment, expr.name: o}) == wanted
            )
            return next(found, None)
        objects, values = self._unpacked(environment)
        values.pop(expr.name, None)
        names, body = self._normaliser.search(expr, objects)
        for case in parts("or", body):
            scope = dict(values)
            if self._planner.search(parts("and", case), case.free.difference(names), (), succeed, expr.name)(
                point, scope
            ):
                return scope.get(
                    expr.name, (sort.members(1) or [(sort.low or 0) if sort.is_number else "other1"])[0]
                )
        return None

    def window(self, expr: Temporal, point: int) -> Sequence[int]:
        """The time points that the operator looks at, nearest first."""
        if expr.op == "initially":
            return (0,)
        op = expr.op if expr.op in ("prev", "next") else "once" if expr.op in PAST else "eventually"
        first, last = self._store.window(op, expr.interval)(point)
        return range(first, last + 1)[:: -1 if expr.op in PAST else 1]

    def _objects(self, event: str) -> list[Occurrence]:
        if event == POINTS:
            return [Occurrence(point, POINTS, ()) for point in range(self._store.end)]
        return [Occurrence(p, event, row) for p, rows in self._store.tables[event].items() for row in rows]

    def _unpacked(self, environment: Environment) -> tuple[Objects, Environment]:
        objects, values = {}, dict(environment)
        for name, value in environment.items():
            if isinstance(value, Occurrence):
                objects[name] = value.event
                columns = self._normaliser.columns(name, value.event)
                values.update(zip([c.data for c in columns], (value.point, *value.values), strict=True))
        return objects, values
