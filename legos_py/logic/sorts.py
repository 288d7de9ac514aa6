"""Sorts, and the Python values that stand for their members."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

# Strings, enumeration values and members of opaque sorts are all `str`.
Value = bool | int | Fraction | str
Kind = Literal["bool", "int", "real", "string", "enum", "opaque"]


class Sort(NamedTuple):
    kind: Kind
    name: str = ""
    low: int | None = None
    high: int | None = None
    values: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "real")

    def members(self, at_most: int) -> Sequence[Value] | None:
        """Every value of a Boolean sort, an enumeration, or a range no larger than `at_most`."""
        if self.kind == "bool":
            return (False, True)
        if self.kind == "enum":
            return self.values
        if self.low is not None and self.high is not None and self.high - self.low < at_most:
            return range(self.low, self.high + 1)
        return None

    def contains(self, value: object) -> bool:
        if isinstance(value, bool):
            return self.kind == "bool"
        if isinstance(value, str):
            return self.kind in ("string", "opaque") or value in self.values
        if isinstance(value, int) and self.kind == "int":
            return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)
        return isinstance(value, int | Fraction) and self.kind == "real"

    def mixes_with(self, other: Sort) -> bool:
        return self == other or (self.is_number and other.is_number)

    def __str__(self) -> str:
        if self.name:
            return self.name
        if self.low is None:
            return self.kind
        if self.high is None:
            return "nat" if self.low == 0 else f"int[{self.low}, *)"
        return f"int[{self.low}, {self.high}]"


BOOL = Sort("bool")
INT = Sort("int")
NAT = Sort("int", low=0)
REAL = Sort("real")
STRING = Sort("string")


def opaque(name: str) -> Sort:
    """A sort with infinitely many values that can only be compared for equality."""
    return Sort("opaque", name)


def enumeration(name: str, *values: str) -> Sort:
    return Sort("enum", name, values=values)


def integers(low: int, high: int | None = None) -> Sort:
    """The integers from `low` to `high`, both included."""
    return Sort("int", low=low, high=high)
