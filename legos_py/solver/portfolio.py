"""The searches that help the main one, and how they share the steps with it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import inf

from legos_py.smt import Backend
from legos_py.solver.compiled import Code
from legos_py.solver.problem import Problem
from legos_py.solver.search import Refutation, Search
from legos_py.solver.slots import Slots, grounding_cost
from legos_py.solver.solution import Solution
from legos_py.solver.unrolling import Unrolling, unrolling_cost

# Most problems are done before the domain has grown for this many rounds; lemmas would only slow them down.
_ROUNDS_BEFORE_INDUCTION = 16
# Steps understate what a round costs in Python. A variant pays for that once a short proof would be done.
_FREE_CALLS, _STEPS_PER_CALL = 15, 20_000
# About a third of a second.
_STEPS_BEFORE_LOOSE = 2_000_000
_STEPS_BEFORE_HELP = 100_000
# Z3 cannot be interrupted while it reads a formula, and this much takes it about half a second.
_LARGEST_GROUNDING = 1_500_000


class Aide(ABC):
    """It runs whenever it has used less than its share of the main search's steps."""

    def __init__(self, main: Search, backend: Backend, code: Code) -> None:
        self.steps = 0
        self.lower = 0  # no trace has a smaller volume
        self.search: Search | None = None
        self._main, self._backend, self._code = main, backend, code
        self._problem: Problem = main.problem

    @abstractmethod
    def share(self, lower: int, best: int | None) -> float:
        """`best` is the volume of the smallest trace so far."""

    @abstractmethod
    def advance(self, steps: int, lower: int, best: int | None) -> Solution | Refutation | None: ...


class _Variant(Aide):
    """The same loop without the soft constraints, whose cores are the costly part of a round."""

    _induction: str | None = None
    _calls = 0

    def advance(self, steps: int, lower: int, best: int | None) -> Solution | Refutation | None:
        if self.search is None:
            self.search = Search(self._problem, self._backend, self._code, self._induction, reuses=False)
        result = self.search.advance(steps)
        self._calls += 1
        self.steps = self.search.steps + _STEPS_PER_CALL * max(0, self._calls - _FREE_CALLS)
        return result


class Earliest(_Variant):
    """Ends the chase after "each one needs an earlier one". Such proofs are short, so the share is small."""

    _induction = "<"

    def share(self, lower: int, best: int | None) -> float:
        main = self._main
        if best is not None:
            return 0
        # Rounds with sums are too slow to wait for many of them.
        if main.grounder.sums and main.steps > _STEPS_BEFORE_HELP:
            return 1 / 8
        growth = min(main.rounds, max(len(main.grounder.domain.members), main.rounds // 2))
        return 1 / 16 if growth >= _ROUNDS_BEFORE_INDUCTION else 0


class Latest(Earliest):
    """Where formulas step to the next time point, that the last one has none is often the whole proof."""

    _induction = ">"

    def share(self, lower: int, best: int | None) -> float:
        is_stepping = self._problem.is_indexed and self._main.steps > _STEPS_BEFORE_HELP
        return 1 / 3 if best is None and is_stepping else super().share(lower, best)


class Loose(_Variant):
    """Its traces are larger, but easier to find when a small one is a tight fit."""

    def share(self, lower: int, best: int | None) -> float:
        if best is not None or self._main.steps < _STEPS_BEFORE_LOOSE:
            return 0
        return 1 if self._main.grounder.sums else 1 / 8


class Grounding(Aide):
    """Tries volumes a little above the lower bound and below the best trace's. Each slot more costs a lot."""

    _slots: Slots | None = None
    _cost = (-1, 0.0)

    def _volume(self, lower: int, best: int | None) -> int:
        is_current = self._slots is not None and self._slots.volume >= lower
        volume = self._slots.volume if self._slots and is_current else lower + lower // 4 + 1
        return volume if best is None else min(volume, best - 1)

    def share(self, lower: int, best: int | None) -> float:
        volume = self._volume(lower, best)
        if best is None and not self._main.grounder.sums:
            return 0
        if self._slots is None or self._slots.volume != volume:
            if self._cost[0] != volume:
                self._cost = (volume, grounding_cost(self._problem, volume))
            if self._cost[1] > min(_LARGEST_GROUNDING, self._main.steps):
                return 0
        return 1 / 6 if best is None else 4

    def advance(self, steps: int, lower: int, best: int | None) -> Solution | None:
        volume, before = self._volume(lower, best), self._backend.steps
        if self._slots is None or self._slots.volume != volume:
            self._slots = Slots(self._problem, self._backend, self._code, volume)
            self.steps += int(self._cost[1])
        result = self._slots.solve(volume, steps)
        # Its steps are mostly the simplex's, which are several times quicker than the main search's.
        self.steps += (self._backend.steps - before) // 6
        if result is False:
            self.lower = volume + 1
        return result if isinstance(result, Solution) else None


class Unrolled(Aide):
    """Tries traces of 3, 6, 12, ... time points."""

    _length = 3
    _unrolling: Unrolling | None = None
    _cost: float | None = None

    def share(self, lower: int, best: int | None) -> float:
        if best is not None or self._main.steps < _STEPS_BEFORE_HELP:
            return 0
        if self._cost is None:
            self._cost = unrolling_cost(self._problem, self._length)
        return 1 / 2 if self._cost <= min(_LARGEST_GROUNDING, self._main.steps) else 0

    def advance(self, steps: int, lower: int, best: int | None) -> Solution | None:
        before = self._backend.steps
        if self._unrolling is None:
            self._unrolling = Unrolling(self._problem, self._backend, self._code, self._length)
            self.steps += int(self._cost or 0)
        result = self._unrolling.solve(steps)
        self.steps += self._backend.steps - before
        if result is not None:
            # A solution may still be too large for the bound; longer traces are then no better.
            self._length, self._unrolling, self._cost = 2 * self._length, None, inf if result else None
        return result if isinstance(result, Solution) else None


def aides(main: Search, backend: Backend, code: Code) -> list[Aide]:
    kinds: list[type[Aide]] = [Earliest, Latest, Loose, Grounding, Unrolled]
    return [kind(main, backend, code) for kind in kinds]
