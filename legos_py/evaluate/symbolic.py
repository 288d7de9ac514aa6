"""Operations on values that may depend on a number which no event binds.

Such a value is SMT-LIB text. Everything else is computed at once. None is an empty `min` or `max`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import COMPARISONS
from legos_py.smt import text


class Symbolic(NamedTuple):
    text: str
    sort: str
    defined: str = "true"


def lift(value: Any, sort: str | None = None) -> Symbolic:
    if value is None:
        return lift(0, sort)._replace(defined="false")
    if isinstance(value, str):
        value = int.from_bytes(b"\1" + value.encode())
    if not isinstance(value, Symbolic):
        value = Symbolic(text.literal(value), {bool: "Bool", int: "Int", Fraction: "Real"}[type(value)])
    assert isinstance(value, Symbolic)
    return (
        Symbolic(f"(to_real {value.text})", "Real", value.defined)
        if (value.sort, sort) == ("Int", "Real")
        else value
    )


def _alike(values: Sequence[Any], real: bool = False) -> list[Symbolic]:
    real = real or any(lift(value).sort == "Real" for value in values)
    return [lift(value, "Real" if real else None) for value in values]


def negation(value: Any) -> Any:
    return Symbolic(f"(not {value.text})", "Bool") if type(value) is Symbolic else not value


def some(values: Iterable[Any]) -> Any:
    open_ = []
    for value in values:
        if value is True:
            return True
        if value is not False:
            open_.append(value.text)
    return Symbolic(text.any_of(open_), "Bool") if open_ else False


def every(values: Iterable[Any]) -> Any:
    open_ = []
    for value in values:
        if value is False:
            return False
        if value is not True:
            open_.append(value.text)
    return Symbolic(text.all_of(open_), "Bool") if open_ else True


def choice(condition: Any, then: Any, otherwise: Any) -> Any:
    if type(condition) is not Symbolic:
        return then if condition else otherwise
    a, b = _alike([then, otherwise])
    return Symbolic(
        f"(ite {condition.text} {a.text} {b.text})", a.sort, f"(ite {condition.text} {a.defined} {b.defined})"
    )


def apply(op: str, values: Sequence[Any]) -> Any:
    """A comparison or arithmetic."""
    if None in values:
        return False if op in COMPARISONS else None
    if Symbolic not in map(type, values):
        if op in ("/", "div", "mod") and values[1] == 0:
            return None
        return OPERATIONS[op](*values)
    args = _alike(values, real=op == "/")
    defined = text.all_of([arg.defined for arg in args if arg.defined != "true"])
    if op in ("/", "div", "mod") and (type(values[1]) is Symbolic or values[1] == 0):
        raise Undecided("a number that no event binds is used with a divisor that is not a non-zero constant")
    if op == "*" and args[0].sort == "Real" and sum(type(value) is Symbolic for value in values) > 1:
        # The SMT solver's reals include irrational ones; ours do not.
        raise Undecided("a product of reals that no event binds may need an irrational value")
    if op in ("div", "mod"):
        return Symbolic(text.truncating(op, args[0].text, values[1]), "Int", defined)
    term = f"({ {'neg': '-', '!=': 'distinct'}.get(op, op) } {' '.join(arg.text for arg in args)})"
    if op in COMPARISONS:
        return Symbolic(f"(and {defined} {term})", "Bool")
    return Symbolic(term, args[0].sort, defined)


def aggregate(op: str, cases: Sequence[tuple[Any, Any]]) -> Any:
    """`cases` has, for each object, whether it counts and what it contributes."""
    if op == "sum":
        return apply("+", [0, 0, *[choice(counts, term, 0) for counts, term in cases]])
    if all(counts is True and type(term) is not Symbolic for counts, term in cases):
        terms = [term for _, term in cases]
        return None if not terms or None in terms else (min if op == "min" else max)(terms)
    result = None
    for counts, term in cases:
        beats = (some([negation(c), apply("<=" if op == "min" else ">=", [term, t])]) for c, t in cases)
        result = choice(every([counts, *beats]), term, result)
    return result
