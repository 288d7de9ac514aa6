"""Runs a Python function on symbolic values, once for each way through its branches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from types import CellType, FunctionType
from typing import Any, NoReturn, TypeVar

from legos_py.contracts.calls import Vocabulary, merged
from legos_py.contracts.peeking import IMPURE, Symbolic, watching
from legos_py.logic.limits import allow_nesting
from legos_py.logic.source import InputError
from legos_py.logic.syntax import Expr, children, constant

MAX_DECISIONS = 30_000  # over all the runs of one function
MAX_PATH = 250

_Value = TypeVar("_Value")
_SCALARS = (str, int, float, Decimal, Fraction)


@dataclass
class _Path:
    script: list[tuple[Expr, bool]]  # decisions to repeat; later ones are false
    depth: int
    taken: dict[Expr, bool] = field(default_factory=dict)
    effects: Vocabulary = field(default_factory=dict)
    failure: str | None = None  # kept, since the function may catch the exception


_current: ContextVar[_Path | None] = ContextVar("path", default=None)


def is_running() -> bool:
    return _current.get() is not None


def depth() -> int:
    """How many effects the enclosing lambdas have bound."""
    path = _current.get()
    return path.depth if path else 0


def refuse(message: str) -> NoReturn:
    if path := _current.get():
        path.failure = path.failure or message
    raise InputError.at(None, message)


def decide(condition: Expr, effects: Vocabulary) -> bool:
    path = _current.get()
    if path is None:
        refuse(
            "a contract has no truth value: combine contracts with &, | and ~, or with and, or and not "
            "in a @contract function"
        )
    path.effects = merged(path.effects, effects)
    step = len(path.taken)
    if step >= MAX_PATH:
        refuse(f"one way through this function has more than the limit of {MAX_PATH:,} decisions; use one_of")
    return path.taken.setdefault(condition, step < len(path.script) and path.script[step][1])


def as_decided(expr: Expr) -> Expr:
    """`a and b` gives `a` itself when that is false, and this way through the function knows that it is."""
    path = _current.get()
    return constant(path.taken[expr]) if path and expr in path.taken else expr


def _weight(condition: Expr) -> int:
    """A decision counts once for each level of its condition, since a loop builds ever deeper terms."""
    return max((1 + _weight(part) for part in children(condition) if children(part)), default=1)


def explore(
    function: Callable[..., Any],
    run: Callable[[Callable[..., Any]], _Value],
    join: Callable[[Expr, _Value, _Value], _Value],
    *,
    binds: int = 0,
    sees_values: bool = True,
) -> tuple[_Value, Vocabulary]:
    """`run` calls the function; `join` is `if` on its results. Also gives the effects its decisions name."""
    allow_nesting()
    code = getattr(function, "__code__", None)
    where = f"{code.co_filename}:{code.co_firstlineno}:1" if code else None
    function = _with_searchable_collections(function) if sees_values else function
    level, left = depth() + binds, MAX_DECISIONS
    effects: Vocabulary = {}

    def follow(script: list[tuple[Expr, bool]]) -> tuple[list[tuple[Expr, bool]], _Value]:
        nonlocal left, effects
        path = _Path(script, level)
        token = _current.set(path)
        try:
            value = run(function)
        except InputError:
            raise
        except Exception as error:
            failure = path.failure or f"on symbolic values this raises {type(error).__name__}: {error}"
            raise InputError.at(where, failure) from error
        finally:
            _current.reset(token)
        taken, effects = list(path.taken.items()), merged(effects, path.effects)
        left -= sum(_weight(condition) for condition, _ in taken)
        if path.failure:
            raise InputError.at(where, path.failure)
        if taken[: len(script)] != script:
            raise InputError.at(where, IMPURE)
        if left < 0:
            raise InputError.at(
                where,
                f"this function branches past the limit of {MAX_DECISIONS:,} decisions; "
                "&, |, one_of() and when() do not branch",
            )
        return taken, value

    def branch(script: list[tuple[Expr, bool]]) -> _Value:
        taken, value = follow(script)
        if not script and follow([]) != (taken, value):
            raise InputError.at(where, IMPURE)
        for step in reversed(range(len(script), len(taken))):
            condition = taken[step][0]
            value = join(condition, branch([*taken[:step], (condition, True)]), value)
        return value

    try:
        with watching() if sees_values else nullcontext():
            value = branch([])
    except InputError as error:
        path = _current.get()
        if path is not None:
            path.failure = path.failure or error.diagnostics[0].message
        raise InputError(
            *(d._replace(where=d.where or where) for d in error.diagnostics)
        ) from error.__cause__
    return value, effects


def in_fixed_order(values: Iterable[Any]) -> list[Any]:
    """A set's own order differs from one process to the next."""
    if isinstance(values, set | frozenset) and all(isinstance(value, _SCALARS) for value in values):
        return sorted(values, key=lambda value: (isinstance(value, str), value))
    return list(values)


def _searchable(kind: Any) -> Any:
    def contains(self: Any, item: object) -> Any:
        return item._is_in(self) if isinstance(item, Symbolic) else kind.__contains__(self, item)

    def items(self: Any) -> Iterator[Any]:
        return iter(in_fixed_order(kind(kind.__iter__(self))))

    return type(kind.__name__, (kind,), {"__contains__": contains, "__iter__": items})


_COLLECTIONS = {kind: _searchable(kind) for kind in (list, tuple, set, frozenset)}


def _with_searchable_collections(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy in which `in` is one decision. A set would hash, and a list branch on each item."""
    if not isinstance(function, FunctionType):
        return function

    def swap(value: Any) -> Any:
        # An empty list may be one that the function's helpers fill, so it is not copied.
        is_plain = type(value) in _COLLECTIONS and value != [] and all(isinstance(v, _SCALARS) for v in value)
        return _COLLECTIONS[type(value)](value) if is_plain else value

    def cell(old: CellType) -> CellType:
        with suppress(ValueError):  # not assigned yet
            if (value := swap(old.cell_contents)) is not old.cell_contents:
                return CellType(value)
        return old

    code, names = function.__code__, function.__globals__
    copy = FunctionType(
        code.replace(co_consts=tuple(swap(c) if type(c) is frozenset else c for c in code.co_consts)),
        {**names, **{name: swap(names[name]) for name in code.co_names if name in names}},
        function.__name__,
        tuple(map(swap, function.__defaults__ or ())),
        tuple(map(cell, function.__closure__ or ())),
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
