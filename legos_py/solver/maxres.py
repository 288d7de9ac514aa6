"""Incremental core-guided MaxSAT: MaxRes (Narodytska and Bacchus, AAAI 2014) with unit weights.

Cores are set aside as they are found and only relaxed on demand. Without `relax` the cores are disjoint
and the correction set is merely small; with it the set is minimum. Hard and soft constraints may be
added between calls, since a core stays a core when the formula gets stronger.
"""

from __future__ import annotations

from collections.abc import Sequence

from legos_py.solver.symbols import Symbols


class MaxRes:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._softs: dict[str, None] = {}
        self._set_aside: list[list[str]] = []
        self.cost = 0  # every model of the hard constraints falsifies at least this many soft ones
        self.reasons: set[str] = set()  # the hard assumptions that `cost` rests on
        self.refutation: list[str] = []

    def add_soft(self, symbol: str) -> None:
        self._softs[symbol] = None

    def solve(
        self, hard: Sequence[str], wishes: dict[str, None], exact: bool, steps: int | None = None
    ) -> str:
        """One call of the SMT solver. It ends in one of:

        - `model`: the solver has one. If `exact`, it falsifies just `cost` soft constraints.
        - `refuted`: the assumptions in `refutation`, all from `hard`, are unsatisfiable.
        - `progress`: a core was dealt with; call again.
        - `exhausted`: the steps were used up.

        `wishes` are soft constraints without a cost. Those in a core are removed from the dictionary.
        """
        solver = self._symbols.solver
        if exact:
            self._relax()
        answer = solver.check([*hard, *self._softs, *wishes], steps)
        if answer is not False:
            return "model" if answer else "exhausted"
        core = solver.core()
        if denied := [symbol for symbol in core if symbol in wishes]:
            for symbol in denied:
                del wishes[symbol]
        elif softs := [symbol for symbol in core if symbol in self._softs]:
            self.cost += 1
            self.reasons.update(set(core) - set(softs))
            self._set_aside.append(softs)
            for symbol in softs:
                del self._softs[symbol]
        else:
            self.refutation = core
            return "refuted"
        return "progress"

    def _relax(self) -> None:
        """Let one member of each core be false for free; each further one breaks a new soft constraint."""
        for core in self._set_aside:
            all_before = core[0]
            for index, member in enumerate(core[1:], 2):
                relaxed = self._symbols.fresh("c")
                self._symbols.solver.add(f"(=> {relaxed} (or {member} {all_before}))")
                self._softs[relaxed] = None
                if index < len(core):
                    before, all_before = all_before, self._symbols.fresh("d")
                    self._symbols.solver.add(f"(=> {all_before} (and {member} {before}))")
        self._set_aside.clear()
