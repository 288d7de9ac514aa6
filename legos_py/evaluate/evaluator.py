"""The meaning of checked formulas on a complete trace. Each tree is turned into closures once."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from legos_py.evaluate.guards import guards
from legos_py.evaluate.symbolic import Symbolic, aggregate, apply, choice, every, lift, negation, some
from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.sorts import Sort, Value
from legos_py.logic.syntax import (
    COMPARISONS,
    PAST,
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
    free_names,
    walk,
)
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Trace
from legos_py.smt import Backend, text

_ENUMERATED_RANGE = 256


class Occurrence(NamedTuple):
    """The value of an object variable."""

    point: int
    event: str
    values: tuple[Value, ...]


Environment = dict[str, Any]
_Function = Callable[[int, Environment], Any]
_Objects = Mapping[str, str]  # the event of each object variable in scope


class Evaluator:
    def __init__(self, trace: Trace, events: Mapping[str, EventType], backend: Backend) -> None:
        """The back end is only asked about quantifiers over numbers that no event binds."""
        self.stamps = [point.time for point in trace]
        self._events = events
        self._backend = backend
        self._rows: list[dict[str, list[tuple[Value, ...]]]] = [{} for _ in trace]
        self._objects: dict[str, list[Occurrence]] = {name: [] for name in events}
        self._objects[POINTS] = [Occurrence(index, POINTS, ()) for index in range(len(trace))]
        self._texts: dict[Sort, dict[Value, None]] = {}
        for index, point in enumerate(trace):
            for name, _, values in dict.fromkeys(point.events):
                self._rows[index].setdefault(name, []).append(values)
                self._objects[name].append(Occurrence(index, name, values))
                for value, sort in zip(values, events[name].fields.values(), strict=True):
                    if isinstance(value, str):
                        self._texts.setdefault(sort, {})[value] = None
        self._functions: dict[int, tuple[Expr, _Function]] = {}

    def holds(self, formula: Expr, point: int = 0, environment: Environment | None = None) -> bool:
        environment = environment or {}
        return bool(self._compile(formula, _objects_in(environment))(point, environment))

    def witness(self, expr: Quantifier, point: int, environment: Environment) -> Any:
        """A value that makes an `exists` true or a `forall` false, or None."""
        objects = _objects_in(environment)
        values = self._range(expr, objects)
        if values is None:
            return self._search_number(expr, self._body(expr, objects), point, environment)
        body = self._body(expr, objects)
        return next(
            (v for v in values(point, environment) if body(point, {**environment, expr.name: v})), None
        )

    def window(self, expr: Temporal, point: int) -> Sequence[int]:
        """The time points that the operator looks at, nearest first."""
        stamps, (low, high), now = self.stamps, expr.interval, self.stamps[point]
        if expr.op == "initially":
            return (0,)
        if expr.op in ("prev", "next"):
            other = point - 1 if expr.op == "prev" else point + 1
            return (
                (other,) if 0 <= other < len(stamps) and expr.interval.holds(abs(stamps[other] - now)) else ()
            )
        if expr.op in PAST:
            oldest = 0 if high is None else bisect_left(stamps, now - high)
            return range(min(point, bisect_right(stamps, now - low) - 1), oldest - 1, -1)
        end = len(stamps) if high is None else bisect_right(stamps, now + high)
        return range(max(point, bisect_left(stamps, now + low)), end)

    def _compile(self, expr: Expr, objects: _Objects) -> _Function:
        if id(expr) not in self._functions:
            self._functions[id(expr)] = (expr, self._function(expr, objects))
        return self._functions[id(expr)][1]

    def _function(self, expr: Expr, objects: _Objects) -> _Function:
        match expr:
            case Field(owner, name):
                if name == STAMP:
                    return lambda i, env: self.stamps[env[owner].point]
                if name == POSITION:
                    return lambda i, env: env[owner].point
                column = self._column(objects[owner], name)
                return lambda i, env: env[owner].values[column]
            case Op():
                return self._operator(expr, objects)
            case Const(value):
                return lambda i, env: value
            case Var(name):
                return lambda i, env: env[name]
            case Atom():
                return self._atom(expr, objects)
            case At(owner):
                body = self._compile(expr.body, objects)
                return lambda i, env: body(env[owner].point, env)
            case Temporal():
                return self._remembered(expr, self._temporal(expr, objects))
            case Quantifier():
                return self._remembered(expr, self._quantifier(expr, objects))
        return self._remembered(expr, self._aggregate(expr, objects))

    def _column(self, event: str, field: int | str) -> int:
        return field if isinstance(field, int) else list(self._events[event].fields).index(field)

    def _remembered(self, expr: Expr, function: _Function) -> _Function:
        names, memory = sorted(free_names(expr)), dict[object, Any]()

        def remembered(i: int, env: Environment) -> Any:
            key = (i, *[env[name] for name in names])
            if key not in memory:
                self._backend.deadline.remaining()
                memory[key] = function(i, env)
            return memory[key]

        return remembered

    def _operator(self, expr: Op, objects: _Objects) -> _Function:
        op, args = expr.op, [self._compile(arg, objects) for arg in expr.args]
        match op, expr.args:
            case "now", _:
                return lambda i, env: self.stamps[i]
            case "same", (Field(owner=one), Field(owner=other)):
                return lambda i, env: env[one] == env[other]
            case "not", _:
                return lambda i, env: negation(args[0](i, env))
            case "and", _:
                return lambda i, env: every(arg(i, env) for arg in args)
            case "or", _:
                return lambda i, env: some(arg(i, env) for arg in args)
            case "->", _:
                return lambda i, env: (
                    (given := args[0](i, env)) is False or some((negation(given), args[1](i, env)))
                )
            case "if", _:
                return lambda i, env: choice(*[arg(i, env) for arg in args])
            case _, (Field() | Const(), Field() | Const()) if op in COMPARISONS:
                compare, (left, right) = OPERATIONS[op], args
                return lambda i, env: compare(left(i, env), right(i, env))
        op = "=" if op == "<->" else op
        return lambda i, env: apply(op, [arg(i, env) for arg in args])

    def _atom(self, expr: Atom, objects: _Objects) -> _Function:
        args = [self._compile(arg, objects) for arg in expr.args]

        def atom(i: int, env: Environment) -> Any:
            rows = self._rows[i].get(expr.event)
            if not rows:
                return False
            values = tuple([arg(i, env) for arg in args])
            if Symbolic not in map(type, values):
                return values in rows
            return some(every(apply("=", pair) for pair in zip(values, row, strict=True)) for row in rows)

        return atom

    def _temporal(self, expr: Temporal, objects: _Objects) -> _Function:
        target = self._compile(expr.args[-1], objects)
        if len(expr.args) == 1:
            combine = every if expr.op in ("always", "historically") else some
            return lambda i, env: combine(target(j, env) for j in self.window(expr, i))
        invariant, step = self._compile(expr.args[0], objects), -1 if expr.op == "since" else 1

        def chances(i: int, env: Environment) -> Iterator[Any]:
            unbroken: Any = True
            for j in self.window(expr, i):
                unbroken = every((unbroken, *[invariant(k, env) for k in range(i, j, step)]))
                if unbroken is False:
                    return
                yield every((unbroken, target(j, env)))
                i = j

        return lambda i, env: some(chances(i, env))

    def _aggregate(self, expr: Aggregate, objects: _Objects) -> _Function:
        inner = {**objects, expr.name: expr.domain}
        body, term = self._compile(expr.body, inner), self._compile(expr.term, inner)

        def evaluate(i: int, env: Environment) -> Any:
            scopes = ({**env, expr.name: occurrence} for occurrence in self._objects[expr.domain])
            return aggregate(
                expr.op, [(c, term(i, scope)) for scope in scopes if (c := body(i, scope)) is not False]
            )

        return evaluate

    def _body(self, expr: Quantifier, objects: _Objects) -> _Function:
        """The body of `exists`, or the negated body of `forall`."""
        body = self._compile(
            expr.body, {**objects, expr.name: expr.domain} if isinstance(expr.domain, str) else objects
        )
        return body if expr.op == "exists" else lambda i, env: negation(body(i, env))

    def _quantifier(self, expr: Quantifier, objects: _Objects) -> _Function:
        body, values, name = self._body(expr, objects), self._range(expr, objects), expr.name
        outer = free_names(expr)

        def exists(i: int, env: Environment) -> Any:
            if values is not None:
                return some(body(i, {**env, name: value}) for value in values(i, env))
            if not any(type(env[variable]) is Symbolic for variable in outer):
                return self._search_number(expr, body, i, env) is not None
            variable, claim = _claim(expr, body, i, env)
            return Symbolic(f"(exists (({variable.text} {variable.sort})) {claim})", "Bool")

        return exists if expr.op == "exists" else lambda i, env: negation(exists(i, env))

    def _search_number(self, expr: Quantifier, body: _Function, i: int, env: Environment) -> Any:
        variable, claim = _claim(expr, body, i, env)
        return self._backend.find(variable.text, variable.sort, claim)

    def _range(
        self, expr: Quantifier, objects: _Objects
    ) -> Callable[[int, Environment], Iterable[Any]] | None:
        """Finitely many values that decide the quantifier; None for a number that no event binds."""
        sort = expr.domain
        if isinstance(sort, str):
            return lambda i, env: self._objects[sort]
        assert sort is not None
        sources = guards(expr.name, expr.body, expr.op == "exists", objects)
        if sources is not None:
            columns = [(event, self._column(event, field), here) for event, field, here in sources]
            return lambda i, env: [
                value
                for value in dict.fromkeys(
                    row[column]
                    for event, column, here in columns
                    for row in (
                        self._rows[i].get(event, ()) if here else [o.values for o in self._objects[event]]
                    )
                )
                if sort.contains(value)
            ]
        if (members := sort.members(_ENUMERATED_RANGE)) is not None:
            return lambda i, env: members
        if sort.is_number:
            return None
        spelt = [part.value for part in walk(expr) if isinstance(part, Const) and part.sort == sort]

        def names(i: int, env: Environment) -> Iterable[Value]:
            known = dict.fromkeys(
                [*self._texts.get(sort, ()), *spelt, *[v for v in env.values() if isinstance(v, str)]]
            )
            # All other values behave alike, so one stands for them.
            return [
                *known,
                next(name for n in range(1, len(known) + 2) if (name := f"other{n}") not in known),
            ]

        return names


def _objects_in(environment: Environment) -> _Objects:
    return {name: value.event for name, value in environment.items() if isinstance(value, Occurrence)}


def _claim(expr: Quantifier, body: _Function, i: int, env: Environment) -> tuple[Symbolic, str]:
    assert isinstance(expr.domain, Sort)
    variable = Symbolic(f"v{len(env)}", expr.domain.kind.title())
    holds = lift(body(i, {**env, expr.name: variable})).text
    return variable, text.all_of([*text.within(variable.text, expr.domain.low, expr.domain.high), holds])
