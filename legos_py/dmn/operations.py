"""FEEL's operators, on concrete and symbolic values alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from legos_py.dmn.values import DAY, Cases, Context, Items, Scalar, Unknown, Value, kind_of, scalar
from legos_py.dmn.world import World
from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.definitions import Formula
from legos_py.logic.syntax import Var

# A few numbers stay apart, so that multiplying by one of them is still linear.
_NUMBERS_APART = 8
_MAX_POWER_BITS = 200_000
_SUMS = {  # the kinds of a, b and a + b
    ("number", "number"): "number",
    ("duration", "duration"): "duration",
    ("months", "months"): "months",
    ("date and time", "duration"): "date and time",
}


class Unsupported(Exception):
    """The value cannot be computed. The argument, if any, names the cause."""


class Operations:
    def __init__(self, world: World) -> None:
        self.world, self.terms = world, world.terms

    def cases(self, value: Value) -> Sequence[tuple[Formula, Value]]:
        if type(value) is Cases:
            return [
                (self.terms.both(outer, inner), part)
                for outer, case in value.cases
                for inner, part in self.cases(case)
            ]
        if type(value) is Unknown and (null := self.world.is_null(value)) is not False:
            return [(True, None)] if null is True else [(null, None), (self.terms.no(null), value)]
        return ((True, value),)

    def merge(self, cases: Iterable[tuple[Formula, Value]]) -> Value:
        """The value whose condition holds. Exactly one does."""
        terms = self.terms
        groups: dict[tuple[type, Value], list[Formula]] = {}
        for outer, case in cases:
            if outer is True:
                return case
            for inner, value in case.cases if type(case) is Cases else ((True, case),):
                if (condition := terms.both(outer, inner)) is not False:
                    groups.setdefault((type(value), value), []).append(condition)
        kept = [(terms.any(conditions), value) for (_, value), conditions in groups.items()]
        for kind, apart in (("boolean", 1), ("number", _NUMBERS_APART)):
            alike = [(condition, self.term(value)) for condition, value in kept if kind_of(value) == kind]
            if len(alike) > apart:
                if kind == "boolean":
                    term = terms.any([terms.both(*case) for case in alike])
                else:
                    term = alike[-1][1]
                    for condition, number in alike[:-1]:
                        term = terms.choose(condition, number, term)
                kept = [case for case in kept if kind_of(case[1]) != kind]
                kept.append((terms.any([condition for condition, _ in alike]), scalar(kind, term)))
        return Cases(tuple(kept)) if len(kept) > 1 else kept[0][1] if kept else None

    def choose(self, condition: Formula, a: Value, b: Value) -> Value:
        return self.merge([(condition, a), (self.terms.no(condition), b)])

    def lift(self, function: Callable[..., Value], *values: Value) -> Value:
        """Apply a function of plain values to each combination of cases."""
        if not any(type(value) is Cases or type(value) is Unknown for value in values):
            return function(*values)
        combinations: list[tuple[Formula, tuple[Value, ...]]] = [(True, ())]
        for value in values:
            combinations = [
                (condition, (*earlier, case))
                for outer, earlier in combinations
                for inner, case in self.cases(value)
                if (condition := self.terms.both(outer, inner)) is not False
            ]
        return self.merge([(condition, function(*args)) for condition, args in combinations])

    def term(self, value: Value) -> Formula:
        return (
            value.term if type(value) is Scalar else self.world.code(value) if type(value) is str else value
        )

    def typed(self, value: Value, kind: str) -> Value:
        return self.world.view(value, kind) if type(value) is Unknown else value

    def holds(self, value: Value, truth: bool = True) -> Formula:
        """When is it that Boolean? Null is neither."""
        if type(value) is bool:
            return value is truth
        cases = [(condition, self.typed(case, "boolean")) for condition, case in self.cases(value)]
        return self.terms.any(
            self.terms.both(condition, self.terms.compare("=", self.term(case), truth))
            for condition, case in cases
            if kind_of(case) == "boolean"
        )

    def logical(self, true: Formula, false: Formula) -> Value:
        """True, false, or otherwise null."""
        return self.choose(self.terms.any([true, false]), scalar("boolean", true), None)

    def is_null(self, value: Value) -> Formula:
        for _, case in self.cases(value):
            if type(case) is Unknown:
                self.world.knowledge.nullable.add(case.path)
        return self.terms.any([condition for condition, case in self.cases(value) if case is None])

    def member(self, value: Value, name: str) -> Value:
        def of(value: Value) -> Value:
            match value:
                case Context():
                    return value.get(name)
                case Unknown(origin, path):
                    return Unknown(origin, (*path, name))
                case Items(items):
                    return Items(tuple((condition, self.member(item, name)) for condition, item in items))
                case Scalar(kind) if kind not in ("number", "string", "boolean"):
                    raise Unsupported(f"the property '{name}' of a {kind}")
            return None

        return self.lift(of, value)

    def compare(self, op: str, a: Value, b: Value, is_juel: bool = False) -> Value:
        if type(a) is type(b) is Fraction:
            return OPERATIONS[op](a, b)
        if op in ("=", "!=") and (a is None or b is None):
            null = self.is_null(b if a is None else a)
            return scalar("boolean", null if op == "=" else self.terms.no(null))
        return self.lift(lambda a, b: self._compare(op, a, b, is_juel), a, b)

    def _alike(self, a: Value, b: Value) -> tuple[Value, Value]:
        kinds = self.world.knowledge.kinds
        known = (kinds.get(value.path) for value in (a, b) if type(value) is Unknown)
        kind = kind_of(a) or kind_of(b) or next(filter(None, known), None)
        if kind == "list":
            raise Unsupported("an unknown list")
        a, b = (self.world.view(v, kind or "number", not kind) if type(v) is Unknown else v for v in (a, b))
        return a, b

    def _compare(self, op: str, a: Value, b: Value, is_juel: bool) -> Value:
        is_equality = op in ("=", "!=")
        if a is None or b is None:
            return (a is b) == (op == "=") if is_equality else False if is_juel else None
        if type(a) in (Context, Items) or type(b) in (Context, Items):
            if not is_equality:
                return None
            same = self._same_structure(a, b)
            return scalar("boolean", same if op == "=" else self.terms.no(same))
        a, b = self._alike(a, b)
        kind = kind_of(a)
        if kind != kind_of(b) or (kind == "boolean" and not is_equality):
            if is_juel:
                raise Unsupported("JUEL's conversion between types")
            return None
        if type(a) is type(b) is str:
            return OPERATIONS[op](a, b)
        if kind == "string" and not is_equality:
            raise Unsupported("the order of unknown strings")
        return scalar("boolean", self.terms.compare(op, self.term(a), self.term(b)))

    def _same_structure(self, a: Value, b: Value) -> Formula:
        if type(a) is Unknown or type(b) is Unknown:
            raise Unsupported("equality with an unknown list or context")
        if type(a) is not type(b):
            return False
        if type(a) is Context:
            if dict(a.entries).keys() != dict(b.entries).keys():
                return False
            pairs = [(value, b.get(key)) for key, value in a.entries]
        elif not (a.is_fixed and b.is_fixed):
            if a.items and b.items:
                raise Unsupported("equality of lists of unknown length")
            return self.terms.no(self.terms.any([condition for condition, _ in (*a.items, *b.items)]))
        elif len(a.items) != len(b.items):
            return False
        else:
            pairs = [(x, y) for (_, x), (_, y) in zip(a.items, b.items, strict=True)]
        return self.terms.all([self.holds(self.compare("=", x, y)) for x, y in pairs])

    def calculate(self, op: str, a: Value, b: Value) -> Value:
        return self.lift(lambda a, b: self._calculate(op, a, b), a, b)

    def _calculate(self, op: str, a: Value, b: Value) -> Value:
        if a is None or b is None:
            return None
        if op in "+-":
            if any(kind_of(v) in ("duration", "months") for v in (a, b)):
                kinds = self.world.knowledge.kinds
                if any(type(v) is Unknown and v.path not in kinds for v in (a, b)):
                    raise Unsupported("adding a duration to a value of unknown type")
                a, b = (self.typed(v, kinds[v.path]) if type(v) is Unknown else v for v in (a, b))
            return self._add(op, *self._alike(a, b))
        a, b = self.typed(a, "number"), self.typed(b, "number")
        if op == "*" and kind_of(a) == "number":
            a, b = b, a
        kind, x, y = kind_of(a), self.term(a), self.term(b)
        if kind in ("duration", "months") and kind == kind_of(b) and op == "/":
            kind = "number"
        elif kind_of(b) != "number" or kind not in ("number", "duration", "months"):
            return None
        if type(y) is Var and (op != "*" or type(x) is Var):
            raise Unsupported(f"the non-linear operator '{op}'")
        if op in ("*", "/"):
            if op == "/" and y == 0:
                return None
            return scalar(kind, self.terms.calculate("*", x, y if op == "*" else 1 / y))
        if type(x) is Var or kind != "number":
            raise Unsupported(f"the non-linear operator '{op}'")
        if op == "%":
            return x - y * int(x / y) if y else None
        size = x.numerator.bit_length() + x.denominator.bit_length()
        if y.denominator != 1 or size * abs(y) > _MAX_POWER_BITS:
            raise Unsupported("'**' with a fractional or huge exponent")
        return None if x == 0 and y < 0 else x**y

    def _add(self, op: str, a: Value, b: Value) -> Value:
        if op == "+" and kind_of(a) in ("duration", "months"):
            a, b = b, a
        left, right = kind_of(a) or "", kind_of(b) or ""
        if left == right == "string" and op == "+":
            if type(a) is type(b) is str:
                return a + b
            raise Unsupported("joining unknown strings")
        x, y = self.term(a), self.term(b)
        if (left, right) in _SUMS:
            return scalar(_SUMS[left, right], self.terms.calculate(op, x, y))
        if left == right and left in ("date", "time", "date and time") and op == "-":
            unit = Fraction(DAY if left == "date" else 1)
            return Scalar("duration", self.terms.calculate("*", self.terms.calculate(op, x, y), unit))
        if (left, right) == ("date", "duration") and type(y) is not Var and y % DAY == 0:
            return Scalar("date", self.terms.calculate(op, x, y / DAY))
        if left in ("date", "time", "date and time") and right not in ("number", "string", "boolean", ""):
            raise Unsupported(f"'{op}' on a {left} and a {right}")
        return None
