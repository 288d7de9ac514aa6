"""Building SMT-LIB terms."""

from collections.abc import Sequence
from fractions import Fraction


def literal(value: bool | int | Fraction) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value < 0:
        return f"(- {literal(-value)})"
    if isinstance(value, int):
        return str(value)
    return f"{value}.0" if value.denominator == 1 else f"(/ {value.numerator}.0 {value.denominator}.0)"


def all_of(parts: Sequence[str]) -> str:
    return _fold("and", parts, "true")


def any_of(parts: Sequence[str]) -> str:
    return _fold("or", parts, "false")


def total(parts: Sequence[str], zero: str = "0") -> str:
    return _fold("+", parts, zero)


def same_number(left: str, right: str) -> str:
    """As two bounds. Z3 also keeps each `=` in its congruence closure, which many pairs of rows slow."""
    return f"(and (<= {left} {right}) (<= {right} {left}))"


def truncating(op: str, dividend: str, divisor: int) -> str:
    """`div` or `mod` that truncates towards zero; SMT-LIB's own keep the remainder non-negative."""
    size = abs(divisor)
    term = f"(let ((n {dividend})) (ite (>= n 0) ({op} n {size}) (- ({op} (- n) {size}))))"
    return f"(- {term})" if op == "div" and divisor < 0 else term


def within(term: str, low: int | None, high: int | None) -> list[str]:
    below = [] if low is None else [f"(<= {literal(low)} {term})"]
    return below if high is None else [*below, f"(<= {term} {literal(high)})"]


def _fold(op: str, parts: Sequence[str], neutral: str) -> str:
    if len(parts) > 1:
        return f"({op} {' '.join(parts)})"
    return parts[0] if parts else neutral
