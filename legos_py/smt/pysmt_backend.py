"""Other solvers, through pySMT."""

from __future__ import annotations

import time
from collections.abc import Sequence

from legos_py.smt.interface import Backend, Deadline, Scalar, Solver
from legos_py.smt.pysmt_drivers import Driver, Formula, driver_named
from legos_py.smt.pysmt_terms import SORTS, Terms


class PySmtBackend(Backend):
    def __init__(self, name: str, deadline: Deadline, seed: int) -> None:
        super().__init__(deadline, seed)
        self._driver = driver_named(name)

    def solver(self, additive: bool = False) -> Solver:
        return _PySmtSolver(self, self._driver, quantifiers=False)

    def find(self, name: str, sort: str, formula: str) -> Scalar | None:
        solver = _PySmtSolver(self, self._driver, quantifiers=True)
        solver.declare(name, sort)
        solver.add(formula)
        return solver.value(name) if solver.check() else None

    def close(self) -> None:
        """Each solver owns its terms, and frees them when it is dropped."""


class _PySmtSolver(Solver):
    def __init__(self, backend: Backend, driver: type[Driver], quantifiers: bool) -> None:
        self._backend = backend
        self._terms = Terms()
        self._driver = driver(self._terms.environment, backend.seed, quantifiers)
        self._symbols: dict[str, Formula] = {}
        # An assertion ends the solver's model, which must last until the next check.
        self._pending: list[str] = []
        self._steps = 0

    def declare(self, name: str, sort: str) -> None:
        self._symbols[name] = self._terms.make.Symbol(name, SORTS[sort])

    def add(self, formula: str) -> None:
        self._pending.append(formula)

    def check(self, assumptions: Sequence[str] = (), steps: int | None = None) -> bool | None:
        backend, started = self._backend, time.process_time()
        try:
            while self._pending:
                backend.deadline.remaining()
                self._driver.add(self._terms.read(self._pending[0], self._symbols))
                del self._pending[0]
            return self._driver.check([self._symbols[name] for name in assumptions], backend.deadline, steps)
        finally:
            before, self._steps = self._steps, self._driver.steps()
            backend.steps += self._steps - before
            backend.seconds += time.process_time() - started

    def core(self) -> list[str]:
        return self._driver.core()

    def value(self, name: str) -> Scalar:
        return self._driver.value(self._symbols[name])
