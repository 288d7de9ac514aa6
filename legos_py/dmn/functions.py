"""FEEL's built-in functions and the few Java methods whose meaning is certain."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from legos_py.dmn.operations import Operations, Unsupported
from legos_py.dmn.values import (
    DAY,
    Context,
    Items,
    Scalar,
    Unknown,
    Value,
    as_decimal,
    kind_of,
    read_temporal,
    scalar,
)
from legos_py.logic.definitions import Formula

_ZERO, _ONE = Fraction(0), Fraction(1)
_TEXT, _TEXTS, _NUMBER, _NUMBERS = (str,), (str, str), (Fraction,), (Fraction, Fraction)
# These work on known arguments only.
_CONCRETE: dict[tuple[str, tuple[type, ...]], Callable[..., Any]] = {
    ("upper case", _TEXT): str.upper,
    ("lower case", _TEXT): str.lower,
    ("string length", _TEXT): lambda s: Fraction(len(s)),
    ("contains", _TEXTS): str.__contains__,
    ("starts with", _TEXTS): str.startswith,
    ("ends with", _TEXTS): str.endswith,
    ("substring before", _TEXTS): lambda s, part: s[: max(s.find(part), 0)],
    ("substring after", _TEXTS): lambda s, part: s[s.find(part) + len(part) :] if part in s else "",
    ("string", _TEXT): str,
    ("string", _NUMBER): lambda n: f"{as_decimal(n):f}",
    ("string", (bool,)): lambda b: str(b).lower(),
    ("floor", _NUMBER): lambda n: Fraction(math.floor(n)),
    ("ceiling", _NUMBER): lambda n: Fraction(math.ceil(n)),
    ("decimal", _NUMBERS): lambda n, places: round(n, int(places)) if abs(places) < 6200 else None,
    ("modulo", _NUMBERS): lambda a, b: a % b if b else None,
    ("odd", _NUMBER): lambda n: n % 2 == 1,
    ("even", _NUMBER): lambda n: n % 2 == 0,
    ("date", _TEXT): lambda s: read_temporal("date", s),
    ("date", (Fraction,) * 3): lambda y, m, d: read_temporal("date", f"{int(y):04}-{int(m):02}-{int(d):02}"),
    ("time", _TEXT): lambda s: read_temporal("time", s),
    ("date and time", _TEXT): lambda s: read_temporal("date and time", s),
    ("duration", _TEXT): lambda s: read_temporal("duration", s),
    (".equalsIgnoreCase", _TEXTS): lambda a, b: a.lower() == b.lower(),
    (".contains", _TEXTS): str.__contains__,
    (".startsWith", _TEXTS): str.startswith,
    (".endsWith", _TEXTS): str.endswith,
    (".toLowerCase", _TEXT): str.lower,
    (".toUpperCase", _TEXT): str.upper,
}


def items_of(value: Value) -> tuple[tuple[Formula, Value], ...]:
    """A value that is not a list stands for the list of just itself."""
    if type(value) is Unknown:
        raise Unsupported("an unknown list")
    return value.items if type(value) is Items else ((True, value),)


def contains(ops: Operations, values: Value, wanted: Value) -> Value:
    found = [
        ops.terms.both(condition, ops.holds(ops.compare("=", item, wanted)))
        for condition, item in items_of(values)
    ]
    return scalar("boolean", ops.terms.any(found))


def aggregate(ops: Operations, name: str, values: Value) -> Value:
    """`count`, `sum`, `min` or `max`. Of an empty list, only the count is not null."""
    items = items_of(values)
    total: Value = _ZERO if name in ("count", "sum") else None
    seen: Formula = False
    for condition, item in items:
        if name in ("count", "sum"):
            total = ops.calculate("+", total, ops.choose(condition, _ONE if name == "count" else item, _ZERO))
        else:
            beats = ops.holds(ops.compare("<" if name == "min" else ">", item, total))
            total = ops.choose(
                ops.terms.both(condition, ops.terms.any([ops.terms.no(seen), beats])), item, total
            )
        seen = ops.terms.any([seen, condition])
    return ops.choose(seen, total, None) if name == "sum" else total


def is_empty(ops: Operations, value: Value) -> Value:
    """JUEL's `empty`."""
    if type(value) is Items:
        return scalar("boolean", ops.terms.no(ops.terms.any([condition for condition, _ in value.items])))
    if type(value) is Unknown and ops.world.knowledge.kinds.get(value.path) is None:
        raise Unsupported("'empty'")
    if type(value) is Unknown:
        value = ops.typed(value, ops.world.knowledge.kinds[value.path])
    return ops.compare("=", value, "") if kind_of(value) == "string" else value in (None, Context(()))


def call(ops: Operations, name: str, *args: Value) -> Value:
    """The arguments have no cases. A method's name starts with a dot, and its object comes first."""
    match name, args:
        case "not", [value]:
            return ops.logical(ops.holds(value, False), ops.holds(value))
        case (("count" | "sum" | "min" | "max" | "mean"), [None]) | ("list contains", [None, _]):
            return None
        case (("count" | "sum" | "min" | "max" | "mean"), [_, *_]):
            values = args[0] if len(args) == 1 else Items(tuple((True, arg) for arg in args))
            if name == "mean":
                return ops.calculate("/", aggregate(ops, "sum", values), aggregate(ops, "count", values))
            return aggregate(ops, name, values)
        case ("list contains", [values, wanted]) | (".contains", [Items() as values, wanted]):
            return contains(ops, values, wanted)
        case "abs", [value] if kind_of(value := ops.typed(value, "number")) == "number":
            return ops.choose(
                ops.holds(ops.compare("<", value, _ZERO)), ops.calculate("-", _ZERO, value), value
            )
        case (("date" | "time" | "date and time"), [Scalar(kind) as value]) if kind == name:
            return value
        case "date", [Scalar("date and time", Fraction() as seconds)]:
            return Scalar("date", Fraction(seconds // DAY))
        case ".get", [Context() as context, str() as key]:
            return context.get(key)
        case ".size", [Items() as values]:
            return aggregate(ops, "count", values)
        case ".isEmpty", [Items() as values]:
            return is_empty(ops, values)
        case ".equals", [a, b] if "string" in (kind_of(a), kind_of(b)):
            return scalar("boolean", ops.holds(ops.compare("=", a, b)))
    for (known, types), function in _CONCRETE.items():
        if known == name and len(types) == len(args):
            if None in args:
                return False if name == ".equalsIgnoreCase" else None
            # In a replay this gives an unknown its value, and so the function its true result.
            kinds = [{str: "string", Fraction: "number", bool: "boolean"}[wanted] for wanted in types]
            typed = [ops.typed(arg, kind) for arg, kind in zip(args, kinds, strict=True)]
            if tuple(map(type, typed)) == types:
                return function(*typed)
    raise Unsupported(f"the {'method' if name[0] == '.' else 'function'} '{name.lstrip('.')}'")
