"""FEEL's values. Null, Booleans, numbers and strings are None, `bool`, `Fraction` and `str`.

The classes here are the other values. They may depend on unknowns, and all can be hashed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Context as Precision
from decimal import Decimal
from fractions import Fraction
from typing import Any

from legos_py.logic.definitions import Formula
from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.source import InputError
from legos_py.logic.syntax import Var
from legos_py.logic.trace import value_to_json

Value = Any
DAY = 86_400
# Dates count days, the duration `months` counts months, and the others count seconds.
TEMPORAL = ("date", "time", "date and time", "duration", "months")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DURATION = re.compile(
    r"(-?)P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"
)


@dataclass(frozen=True, slots=True)
class Scalar:
    """A `number`, `string` or `boolean` given by a term, or a `TEMPORAL` value."""

    kind: str
    term: Formula


@dataclass(frozen=True, slots=True)
class Unknown:
    """A value of which not even the type is known until it is used."""

    origin: tuple[Any, ...]
    path: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Context:
    entries: tuple[tuple[str, Value], ...]

    def get(self, name: str) -> Value:
        return next((value for key, value in self.entries if key == name), None)


@dataclass(frozen=True, slots=True)
class Items:
    """A list, of those items whose condition holds."""

    items: tuple[tuple[Formula, Value], ...]

    @property
    def is_fixed(self) -> bool:
        return all(condition is True for condition, _ in self.items)


@dataclass(frozen=True, slots=True)
class Cases:
    """One of several values. Exactly one condition holds."""

    cases: tuple[tuple[Formula, Value], ...]


def list_of(values: Any) -> Items:
    return Items(tuple((True, value) for value in values))


def scalar(kind: str, term: Formula) -> Value:
    return Scalar(kind, term) if type(term) is Var or kind in TEMPORAL else term


def kind_of(value: Value) -> str | None:
    if type(value) is Scalar:
        return value.kind
    return {bool: "boolean", Fraction: "number", str: "string"}.get(type(value))


def ingredients(value: Value) -> Iterator[Var | Unknown]:
    """The formulas and unknowns in a value."""
    match value:
        case Var() | Unknown():
            yield value
        case Scalar(_, term):
            yield from ingredients(term)
        case Context(pairs) | Items(pairs) | Cases(pairs):
            for first, second in pairs:
                yield from ingredients(first)
                yield from ingredients(second)


def read_temporal(kind: str, text: str) -> Scalar | None:
    """ISO 8601 text as a value, or null. A time without an offset is taken as UTC."""
    try:
        if kind == "date":
            return Scalar(kind, Fraction((date.fromisoformat(text) - _EPOCH.date()).days))
        if kind in ("time", "date and time"):
            moment = (
                datetime.combine(_EPOCH, time.fromisoformat(text))
                if kind == "time"
                else datetime.fromisoformat(text)
            )
            since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
            return Scalar(kind, Fraction(since // timedelta(microseconds=1), 10**6))
        if not (match := _DURATION.fullmatch(text)):
            return None
        years, months, days, hours, minutes, seconds = (Fraction(part or 0) for part in match.groups()[1:])
    except ValueError:
        return None
    sign = -1 if match[1] else 1
    if match[2] or match[3]:
        return None if days or hours or minutes or seconds else Scalar("months", sign * (12 * years + months))
    return Scalar("duration", sign * (days * DAY + hours * 3600 + minutes * 60 + seconds))


def from_python(data: Any) -> Value:
    """Data as `json` loads it. A float stands for its shortest decimal spelling."""
    if data is None or isinstance(data, bool | str | Fraction):
        return data
    if isinstance(data, int | float | Decimal):
        number = Decimal(repr(data)) if isinstance(data, float) else Decimal(data)
        if not number.is_finite() or abs(number.adjusted()) > MAX_DIGITS:
            raise InputError.at(None, f"a number must be finite and have at most {MAX_DIGITS:,} digits")
        return Fraction(number)
    if isinstance(data, date | time):
        kind = "date and time" if isinstance(data, datetime) else "date" if isinstance(data, date) else "time"
        return read_temporal(kind, data.isoformat())
    if isinstance(data, Mapping):
        return Context(tuple((str(key), from_python(value)) for key, value in data.items()))
    if isinstance(data, list | tuple):
        return list_of(map(from_python, data))
    raise InputError.at(None, f"{data!r} is not a FEEL value")


def to_python(value: Value) -> Any:
    """A concrete value as lists, dictionaries and exact numbers. Temporal values become ISO 8601 text."""
    match value:
        case Fraction() if value.denominator == 1:
            return value.numerator
        case Context(entries):
            return {key: to_python(entry) for key, entry in entries}
        case Items(items):
            return [to_python(item) for _, item in items]
        case Scalar("months" | "duration" as kind, size):
            amount = f"{abs(size)}M" if kind == "months" else f"T{as_decimal(abs(size)):f}S"
            return f"{'-' if size < 0 else ''}P{amount}"
        case Scalar("date", days):
            return (_EPOCH + timedelta(days=int(days))).date().isoformat()
        case Scalar(kind, seconds):
            moment = _EPOCH + timedelta(microseconds=int(seconds * 10**6))
            return (moment.time() if kind == "time" else moment.replace(tzinfo=None)).isoformat()
    return value


def plain(data: Any) -> Any:
    """The result of `to_python`, for `json`."""
    if isinstance(data, dict):
        return {key: plain(value) for key, value in data.items()}
    return list(map(plain, data)) if isinstance(data, list) else value_to_json(data)


def as_decimal(number: Fraction) -> Decimal:
    """Rounded to FEEL's 34 digits."""
    return Precision(prec=34).divide(Decimal(number.numerator), Decimal(number.denominator))


def as_json(data: Any) -> str:
    """The result of `to_python` as JSON text, whose numbers do not pass through binary floats."""
    from json import dumps

    if isinstance(data, dict):
        return "{" + ", ".join(f"{as_json(key)}: {as_json(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(as_json, data)) + "]"
    return str(as_decimal(data)) if isinstance(data, Fraction) else dumps(data, ensure_ascii=False)
