"""Made-up traces. Nearly every part of a formula is true here and false there, which spares the solver."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from random import Random
from typing import NamedTuple

from legos_py.analysis.shapes import events_in
from legos_py.evaluate import Evaluator
from legos_py.evaluate.evaluator import Occurrence
from legos_py.logic.sorts import NAT, Sort, Value
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import POINTS, Atom, Const, Expr, Field, Temporal, walk
from legos_py.logic.theory import EventType, Theory
from legos_py.logic.trace import Event, TimePoint
from legos_py.smt import Backend

Scope = Mapping[str, Sort | str]


class _Plan(NamedTuple):
    points: int
    rows: int  # of each event, at most
    values: int  # of each sort, at most. With few of them, fields are often equal


class _Sample(NamedTuple):
    plan: _Plan
    evaluator: Evaluator
    objects: dict[str, list[Occurrence]]


_PLANS = tuple(_Plan(*plan) for plan in ((8, 6, 2), (1, 0, 1), (2, 4, 1), (6, 6, 30), (3, 1, 2), (5, 4, 4)))
_LOOKS = 16  # at one part in one trace


class Samples:
    """For the parts of one formula. The traces are well formed, but ignore the requirements."""

    def __init__(self, formula: Expr, theory: Theory, backend: Backend) -> None:
        self._strict, self._backend, self._random = theory.strict, backend, Random(0)
        self._constants: list[Value] = [0, 1, "a", "b"]
        read: set[str] = set()
        for part in walk(formula):
            match part:
                case Field():
                    read.add(part.name)
                case Atom():
                    read.update(theory.events[part.event].fields)
                case Const(str() as text):
                    self._constants.append(text)
                case Const(int() | Fraction() as number):
                    self._constants += (number + step for step in (0, -1, 1))
                case Temporal(interval=(low, high)):
                    self._constants += (low, (high or low) + 1)
        self._events = {name: _narrowed(theory.events[name], read) for name in events_in(formula)}
        self._pools: dict[Sort, list[Value]] = {}
        self._samples: dict[_Plan, _Sample] = {}

    def truths(self, part: Expr, free: Scope) -> set[bool]:
        """Truth values that the part has at some time point, for some values of its free variables."""
        seen: set[bool] = set()
        with suppress(Undecided):
            for truth in self._looks(part, free):
                seen.add(truth)
                if len(seen) == 2:
                    break
        return seen

    def _looks(self, part: Expr, free: Scope) -> Iterator[bool]:
        pick = self._random.choice
        for plan in _PLANS:
            self._backend.deadline.remaining()
            sample = self._samples[plan] = self._samples.get(plan) or self._sample(plan)
            choices = {
                name: sample.objects[domain] if isinstance(domain, str) else self._pool(domain, plan)
                for name, domain in free.items()
            }
            if all(choices.values()):
                for look in range(_LOOKS if free else plan.points):
                    values = {name: pick(options) for name, options in choices.items()}
                    yield sample.evaluator.holds(part, look % plan.points, values)

    def _pool(self, sort: Sort, plan: _Plan) -> list[Value]:
        if sort not in self._pools:
            ends = [end for end in (sort.low, sort.high) if end is not None]
            values = sort.members(8) or [v for v in (*self._constants, *ends, 2, 3) if sort.contains(v)]
            pool = list(dict.fromkeys(Fraction(v) if sort.kind == "real" else v for v in values))
            self._pools[sort] = self._random.sample(pool, len(pool))
        return self._pools[sort][: plan.values]

    def _sample(self, plan: _Plan) -> _Sample:
        pick = self._random.choice
        gaps = [int(pick([0, 1, *self._pool(NAT, plan)])) for _ in range(plan.points)]
        stamps = accumulate(max(gap, self._strict and index > 0) for index, gap in enumerate(gaps))
        objects = {POINTS: [Occurrence(point, POINTS, ()) for point in range(plan.points)]}
        events: list[list[Event]] = [[] for _ in gaps]
        for name, fields, _, _ in self._events.values():
            pools = [self._pool(sort, plan) for sort in fields.values()]
            rows = (
                Occurrence(self._random.randrange(plan.points), name, tuple(map(pick, pools)))
                for _ in range(plan.rows)
            )
            objects[name] = list(dict.fromkeys(rows))
            for row in objects[name]:
                events[row.point].append(Event(name, tuple(fields), row.values))
        trace = tuple(TimePoint(stamp, tuple(here)) for stamp, here in zip(stamps, events, strict=True))
        return _Sample(plan, Evaluator(trace, self._events, self._backend), objects)


def _narrowed(event: EventType, read: set[str]) -> EventType:
    """A field that the formula does not read might as well have one value throughout, so it is left out."""
    return event._replace(fields={name: sort for name, sort in event.fields.items() if name in read})
