"""What the operators on numbers mean."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any


def quotient(a: int, b: int) -> int:
    """Division that truncates towards zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def remainder(a: int, b: int) -> int:
    return a - b * quotient(a, b)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: sum(terms),
    "*": lambda *terms: math.prod(terms),
    "-": operator.sub,
    "neg": operator.neg,
    "/": lambda a, b: Fraction(a) / b,
    "div": quotient,
    "mod": remainder,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
