"""The value of a FEEL or JUEL expression. With concrete variables it is concrete; otherwise it has terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from legos_py.dmn import functions
from legos_py.dmn.expressions import Expression, Node, walk
from legos_py.dmn.operations import Operations, Unsupported
from legos_py.dmn.values import Context, Items, Unknown, Value, kind_of, list_of, scalar
from legos_py.dmn.world import World
from legos_py.logic.definitions import Formula

Scope = Callable[[str], Value]
MISSING: Any = object()  # what a scope gives for a name that it does not have
STATE = ".state"  # after a data object's name: the variable that holds its state
_ZERO = Fraction(0)


def extended(scope: Scope, values: dict[str, Value]) -> Scope:
    return lambda name: values[name] if name in values else scope(name)


def excerpt(text: str) -> str:
    text = " ".join(text.split())
    return f"`{text if len(text) <= 80 else text[:77] + '...'}`"


class Interpreter(Operations):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._source = Expression("", None)
        self._trail: tuple[object, ...] = ()  # tells apart evaluations of one node with other variables
        self._free: dict[object, Unknown] = {}

    def evaluate(self, expression: Expression, scope: Scope) -> Value:
        if expression.tree is None:
            return self.world.free(repr((self._trail, expression.text)), excerpt(expression.text))
        outer, self._source = self._source, expression
        try:
            return self._value(expression.tree, scope)
        finally:
            self._source = outer

    def passes(self, value: Value, tests: Expression, scope: Scope) -> Formula:
        """Does the value pass a cell's unary tests?"""
        if tests.tree is None:
            return self.holds(self.world.free(repr((self._trail, tests.text)), excerpt(tests.text)))
        outer, self._source = self._source, tests
        try:
            return not tests.tree.args or self._passes(value, tests.tree, scope)
        finally:
            self._source = outer

    @contextmanager
    def within(self, part: object) -> Iterator[None]:
        outer, self._trail = self._trail, (*self._trail, part)
        try:
            yield
        finally:
            self._trail = outer

    @contextmanager
    def apart(self, part: object) -> Iterator[None]:
        """For what is evaluated once, whoever asks for it first."""
        outer, self._trail = self._trail, (part,)
        try:
            yield
        finally:
            self._trail = outer

    def _unknown(self, node: Node, error: Unsupported) -> Unknown:
        # `a.ok()` and `!a.ok()` on one gateway are about the same call, so the key is the node alone.
        key = (self.world.origin, self._trail, node)
        if key not in self._free:
            what = f"{error} in {excerpt(self._source.text)}"
            self._free[key] = self.world.free(repr(key[1:]), what)
        return self._free[key]

    def _passes(self, value: Value, test: Node, scope: Scope, truth: bool = True) -> Formula:
        """When the test is true, or with `truth` off, when it is false. A test may also be null."""
        terms, args = self.terms, test.args
        some, every = (terms.any, terms.all) if truth else (terms.all, terms.any)

        def compare(op: str, other: Node) -> Formula:
            return self.holds(self.compare(op, value, self._value(other, scope)), truth)

        def equals(other: Value) -> Value:
            if type(other) is Items and type(value) is not Items:
                return functions.contains(self, other, value)
            if type(other) is Unknown and self.world.knowledge.kinds.get(other.path) == "list":
                raise Unsupported("an unknown list")
            return self.compare("=", value, other)

        try:
            match test.op:
                case "tests" | "group" | "items":
                    return some(self._passes(value, part, scope, truth) for part in args)
                case "call" if args[0] == "not":
                    return self._passes(value, Node("tests", args[1:]), scope, not truth)
                case "test":
                    return compare(*args)
                case "constant":
                    return compare("=", test)
                case "interval":
                    above, below = ">=" if args[0] == "[" else ">", "<=" if args[3] == "]" else "<"
                    return every([compare(above, args[1]), compare(below, args[2])])
                case "either" | "both" if args[0].op in ("test", "interval", "either", "both"):
                    join = some if test.op == "either" else every
                    return join([self._passes(value, part, scope, truth) for part in args])
            if test.op == "condition" or Node("variable", ("?",), 1) in walk(test):
                body = args[0] if test.op == "condition" else test
                return self.holds(self._value(body, extended(scope, {"?": value, "cellInput": value})), truth)
            if test.op in ("compare", "both", "either", "between", "within", "some", "every") and not any(
                kind_of(case) == "boolean" for _, case in self.cases(value)
            ):
                return self.holds(self._value(test, scope), truth)
            return self.holds(self.lift(equals, self._value(test, scope)), truth)
        except Unsupported as error:
            return self.holds(self._unknown(test, error), truth)

    def _value(self, node: Node, scope: Scope) -> Value:
        if node.op == "constant":
            return node.args[0]
        try:
            return self._compute(node, scope)
        except Unsupported as error:
            return self._unknown(node, error)

    def _truths(self, node: Node, scope: Scope) -> tuple[Formula, Formula]:
        """When it is true, and when it is false. JUEL takes null for false."""
        value = self._value(node, scope)
        if self._source.is_juel and any(kind_of(case) == "string" for _, case in self.cases(value)):
            raise Unsupported("JUEL's conversion between types")
        true = self.holds(value)
        return true, self.terms.no(true) if self._source.is_juel else self.holds(value, False)

    def _compute(self, node: Node, scope: Scope) -> Value:
        terms, args, is_juel = self.terms, node.args, self._source.is_juel

        def value(part: Node) -> Value:
            return self._value(part, scope)

        match node.op:
            case "variable":
                if (found := scope(args[0])) is MISSING or callable(found):
                    raise Unsupported(f"the name '{args[0]}'")
                return found
            case "member":
                is_state = args[0].op == "variable" and args[1].lower() == "state"
                if is_state and (state := scope(args[0].args[0] + STATE)) is not MISSING:
                    return state
                owner = value(args[0])
                if is_juel and any(type(c) is Items or kind_of(c) for _, c in self.cases(owner)):
                    raise Unsupported(f"the Java property '{args[1]}'")
                return self.member(owner, args[1])
            case "compare":
                return self.compare(args[1], value(args[0]), value(args[2]), is_juel)
            case "arithmetic" | "negative":
                a, op, b = (
                    (value(args[0]), args[1], value(args[2])) if args[1:] else (_ZERO, "-", value(args[0]))
                )
                if is_juel:
                    a, b = (self.lift(_juel_number, side) for side in (a, b))
                return self.calculate(op, a, b)
            case "both" | "either":
                true, false = self._truths(args[0], scope)
                if (false if node.op == "both" else true) is True:
                    return node.op == "either"
                trues, falses = zip((true, false), self._truths(args[1], scope), strict=True)
                true = terms.all(trues) if node.op == "both" else terms.any(trues)
                if all(t is terms.no(f) for t, f in zip(trues, falses, strict=True)):
                    return scalar("boolean", true)
                return self.logical(true, terms.any(falses) if node.op == "both" else terms.all(falses))
            case "negation":
                return scalar("boolean", self._truths(args[0], scope)[1])
            case "choose":
                true = self._truths(args[0], scope)[0]
                if type(true) is bool:
                    return value(args[1 if true else 2])
                return self.choose(true, value(args[1]), value(args[2]))
            case "between" | "within":
                test = args[1] if node.op == "within" else Node("interval", ("[", *args[1:], "]"))
                subject = value(args[0])
                return self.logical(*(self._passes(subject, test, scope, truth) for truth in (True, False)))
            case "items":
                return list_of(map(value, args))
            case "context":
                entries: dict[str, Value] = {}
                for entry in args:
                    entries[entry.args[0]] = self._value(entry.args[1], extended(scope, entries))
                return Context(tuple(entries.items()))
            case "some" | "every" | "each":
                return self.lift(lambda values: self._iterate(node, values, scope), value(args[1]))
            case "index":
                return self.lift(lambda values: self._index(values, args[1], scope), value(args[0]))
            case "empty":
                subject = value(args[0])
                self.is_null(subject)
                return self.lift(lambda case: functions.is_empty(self, case), subject)
            case "call" if callable(function := scope(args[0])):
                with self.within(node):
                    return function(*map(value, args[1:]))
            case "call" if not is_juel:
                return self.lift(
                    lambda *values: functions.call(self, args[0], *values), *map(value, args[1:])
                )
            case "method":
                values = map(value, (args[0], *args[2:]))
                return self.lift(lambda *values: functions.call(self, f".{args[1]}", *values), *values)
        raise Unsupported(f"the function '{args[0]}'" if node.op == "call" else "a range as a value")

    def _iterate(self, node: Node, values: Value, scope: Scope) -> Value:
        if values is None:
            return None
        results = []
        for position, (condition, item) in enumerate(functions.items_of(values)):
            with self.within(position):
                results.append((condition, self._value(node.args[2], extended(scope, {node.args[0]: item}))))
        if node.op == "each":
            return Items(tuple(results))
        terms = self.terms
        if node.op == "some":
            return scalar("boolean", terms.any([terms.both(c, self.holds(result)) for c, result in results]))
        broken = [terms.both(c, terms.no(self.holds(result))) for c, result in results]
        return scalar("boolean", terms.no(terms.any(broken)))

    def _index(self, values: Value, inside: Node, scope: Scope) -> Value:
        """`list[2]`, `list[item > 2]` or `map['key']`."""
        if values is None:
            return None
        if inside.op in ("compare", "both", "either", "between", "within", "call"):
            kept = []
            for position, (condition, item) in enumerate(functions.items_of(values)):
                if type(item) not in (Context, Fraction, str, bool) and kind_of(item) is None:
                    raise Unsupported("a filter on unknown items")
                names = {"item": item, **dict(item.entries if type(item) is Context else ())}
                with self.within(position):
                    test = self._value(inside, extended(scope, names))
                if kind_of(test) == "number":
                    raise Unsupported("a computed index")
                kept.append((self.terms.both(condition, self.holds(test)), item))
            return Items(tuple(pair for pair in kept if pair[0] is not False))
        index = self._value(inside, scope)
        if type(index) is str:
            return self.member(values, index)
        if type(index) is not Fraction:
            raise Unsupported("an unknown index")
        items = functions.items_of(values)
        if self._source.is_juel:
            index += 1
        before: Value = _ZERO
        cases = []
        for condition, item in items if index > 0 else reversed(items):
            cases.append(
                (self.terms.both(condition, self.holds(self.compare("=", before, abs(index) - 1))), item)
            )
            before = self.calculate("+", before, self.choose(condition, Fraction(1), _ZERO))
        return self.merge([*cases, (self.terms.no(self.terms.any([c for c, _ in cases])), None)])


def _juel_number(value: Value) -> Value:
    if kind_of(value) == "string":
        raise Unsupported("JUEL's conversion between types")
    return _ZERO if value is None else value
