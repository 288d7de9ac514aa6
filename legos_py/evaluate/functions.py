"""MonPoly's functions and aggregations, on doubles and strings."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from legos_py.logic.arithmetic import quotient, remainder
from legos_py.logic.source import Undecided


def read_int(text: str) -> int:
    """Decimal, or with one of the prefixes `0x`, `0o` and `0b`."""
    return int(text, 0 if text.lstrip("+-")[1:2].isalpha() else 10)


def _or_zero(read: Callable[[str], Any], zero: Any) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return read(text) if text.isascii() and text == text.strip() else zero
        except ValueError:
            return zero

    return convert


def _strict(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*values: Any) -> Any:
        try:
            result = function(*values)
        except (ArithmeticError, ValueError):
            result = math.nan
        if result != result:
            raise Undecided(f"{name} has no value for {' and '.join(map(str, values))}")
        return result

    return call


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _float_text(value: float) -> str:
    text = f"{value:.12g}"
    return f"{text}." if text.lstrip("-").isdigit() else text


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(seconds=math.floor(seconds))


def _group(text: str, pattern: str, number: int) -> str | None:
    found = re.search(pattern, text)
    return found[number] if found else None


def _sum(values: list[Any]) -> Any:
    """Rounded once, so that the order of the rows does not matter."""
    return math.fsum(values) if isinstance(values[0], float) else sum(values)


def _median(values: list[Any]) -> float:
    values = sorted(values)
    return float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "float +": lambda a, b: a + b,
    "float -": lambda a, b: a - b,
    "float *": lambda a, b: a * b,
    "float /": _divide,
    "strict div": quotient,
    "strict mod": remainder,
    "i2f": float,
    "f2i": int,
    "i2s": str,
    "f2s": _float_text,
    "s2i": _or_zero(read_int, 0),
    "s2f": _or_zero(float, 0.0),
    "YEAR": lambda seconds: _date(seconds).year,
    "MONTH": lambda seconds: _date(seconds).month,
    "DAY_OF_MONTH": lambda seconds: _date(seconds).day,
    "FORMAT_DATE": lambda seconds: _date(seconds).date().isoformat(),
    "SUBSTRING": lambda part, text: part in text,
    "MATCHES": lambda text, pattern: re.search(pattern, text) is not None,
    "MATCHES group": _group,
}
FUNCTIONS = {name: _strict(f"'{name.split()[-1]}'", function) for name, function in _FUNCTIONS.items()}
_SUMMARIES: dict[str, Callable[[list[Any]], Any]] = {
    "CNT": len,
    "SUM": _sum,
    "AVG": lambda values: _sum(values) / len(values),
    "MED": _median,
    "MIN": min,
    "MAX": max,
}
SUMMARIES = {name: _strict(name, function) for name, function in _SUMMARIES.items()}
