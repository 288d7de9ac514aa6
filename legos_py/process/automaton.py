"""A linear rule as a deterministic automaton over time points, by formula progression."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from legos_py.logic.syntax import PAST, Atom, Const, Expr, Op, Temporal, walk


class _Duty(NamedTuple):
    """At the next time point, this part of the rule must have this value."""

    part: int
    value: bool
    is_strong: bool  # there must be a next time point


_Options = frozenset[frozenset[_Duty]]  # any one set of duties will do
_MET: _Options = frozenset([frozenset()])
_BROKEN: _Options = frozenset()


class Memory(NamedTuple):
    options: _Options
    past: frozenset[int] | None  # the parts about the past that were true; None before the first point

    @property
    def accepts(self) -> bool:
        """The rule holds if the run ends here."""
        return any(not any(duty.is_strong for duty in duties) for duties in self.options)

    @property
    def is_broken(self) -> bool:
        return not self.options


def _some(alternatives: Iterable[_Options]) -> _Options:
    options = frozenset().union(*alternatives)
    return frozenset(duties for duties in options if not any(other < duties for other in options))


def _every(requirements: Iterable[_Options]) -> _Options:
    result = _MET
    for options in requirements:
        result = _some([frozenset(a | b for a in result for b in options)])
    return result


class Automaton:
    def __init__(self, formula: Expr) -> None:
        self._parts = list(dict.fromkeys(walk(formula)))
        self._number = {part: number for number, part in enumerate(self._parts)}
        self._past = [part for part in self._parts if isinstance(part, Temporal) and part.op in PAST]
        self._steps: dict[tuple[Memory, frozenset[str]], Memory] = {}
        self.start = Memory(frozenset([frozenset([_Duty(0, True, True)])]), None)

    def after(self, memory: Memory, events: frozenset[str]) -> Memory:
        if (memory, events) not in self._steps:
            options = _some(
                _every(self._now(self._parts[duty.part], duty.value, memory, events) for duty in duties)
                for duties in memory.options
            )
            past = frozenset(
                self._number[part]
                for part in self._past
                if options not in (_MET, _BROKEN)
                and self._now(part.args[0] if part.op == "prev" else part, True, memory, events)
            )
            self._steps[memory, events] = Memory(options, past)
        return self._steps[memory, events]

    def _now(self, part: Expr, value: bool, memory: Memory, events: frozenset[str]) -> _Options:
        """What is left to do if `part` is to have this value at a time point with these events."""

        def now(inner: Expr, wanted: bool = value) -> _Options:
            return self._now(inner, wanted, memory, events)

        def fact(truth: bool) -> _Options:
            return _MET if truth == value else _BROKEN

        def later(inner: Expr, is_strong: bool) -> _Options:
            return frozenset([frozenset([_Duty(self._number[inner], value, is_strong == value)])])

        some, every = (_some, _every) if value else (_every, _some)
        before = fact(self._number[part] in (memory.past or ()))
        match part:
            case Const():
                return fact(bool(part.value))
            case Atom():
                return fact(part.event in events)
            case Op("not", [a]):
                return now(a, not value)
            case Op("and" | "or"):
                return (every if part.op == "and" else some)(map(now, part.args))
            case Op("->", [a, b]):
                return some([now(a, not value), now(b)])
            case Op("<->", [a, b]):
                return _some(_every([now(a, side), now(b, side == value)]) for side in (True, False))
            case Temporal("next", [a]):
                return later(a, True)
            case Temporal("eventually", [a]):
                return some([now(a), later(part, True)])
            case Temporal("always", [a]):
                return every([now(a), later(part, False)])
            case Temporal("until", [a, b]):
                return some([now(b), every([now(a), later(part, True)])])
            case Temporal("once", [a]):
                return some([now(a), before])
            case Temporal("historically", [a]):
                return now(a) if memory.past is None else every([now(a), before])
            case Temporal("since", [a, b]):
                return some([now(b), every([now(a), before])])
        assert isinstance(part, Temporal) and part.op == "prev"
        return before
