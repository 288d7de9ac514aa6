"""Questions about values alone: can a quantifier-free formula hold, and for which values?

With no events there is nothing to approximate, so the many small questions about one set of definitions go
straight to one incremental solver.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from legos_py.logic.definitions import Definitions, Formula
from legos_py.logic.sorts import BOOL, INT
from legos_py.logic.syntax import Var
from legos_py.smt import Backend, Deadline, Solver, open_backend, text

Example = dict[Var, bool | Fraction]
Domain = Callable[[Var], Formula]  # what is known about a free variable on its own
# Definitions slow down every later question, so a solver is replaced once most of them are for others.
_CROWDED = 300
# Nearly every question takes fewer steps, and a check that is known to be short costs less to start.
_BRIEF = 100_000


class Prover:
    """Its methods raise `Undecided` at the deadline."""

    def __init__(self, definitions: Definitions, domain: Domain, backend: Backend) -> None:
        self._definitions, self._domain, self._backend = definitions, domain, backend
        self.deadline = backend.deadline
        self._solver: Solver | None = None
        self._is_additive = True
        self._written: dict[str, str] = {}  # the names that the solver has, and how it spells them
        self._answers: dict[str, bool] = {}
        self._examples: dict[str, Example] = {}
        self._spare: Example = {}

    def possible(self, formula: Formula) -> bool:
        if type(formula) is not Var:
            return bool(formula)
        if formula.name not in self._answers:
            self._check(formula)
        return self._answers[formula.name]

    def example(self, formula: Formula) -> Example | None:
        """Values of the formula's free variables that make it true."""
        if type(formula) is not Var:
            return {} if formula else None
        if formula.name not in self._examples and self._answers.get(formula.name, True):
            solver = self._check(formula)
            if self._answers[formula.name]:
                self._examples[formula.name] = {
                    variable: (bool if variable.sort == BOOL else Fraction)(solver.value(variable.name))
                    for variable in self._definitions.free(formula)
                }
        return self._examples.get(formula.name)

    def completion(self, example: Example) -> Callable[[Var], bool | Fraction]:
        """The example's values, and for any other variable one from its domain."""

        def value(variable: Var) -> bool | Fraction:
            if variable in example:
                return example[variable]
            if variable not in self._spare:
                allowed = self.example(self._domain(variable)) or {}
                self._spare[variable] = allowed.get(variable, variable.sort != BOOL and Fraction(0))
            return self._spare[variable]

        return value

    def _check(self, formula: Var) -> Solver:
        is_additive = not self._definitions.multiplies
        if self._solver is None or is_additive != self._is_additive or self._is_crowded(formula):
            self._solver, self._is_additive, self._written = (
                self._backend.solver(is_additive),
                is_additive,
                {},
            )
        question = [self._write(self._solver, formula)]
        answer = self._solver.check(question, _BRIEF)
        self._answers[formula.name] = bool(self._solver.check(question) if answer is None else answer)
        return self._solver

    def _is_crowded(self, formula: Var) -> bool:
        needed: set[str] = set()
        for part, _ in self._definitions.parts(formula, needed):
            needed.add(part.name)
            if len(self._written) < _CROWDED + 20 * len(needed):
                return False
        return True

    def _write(self, solver: Solver, formula: Var) -> str:
        written, domains = self._written, []
        for part, body in self._definitions.parts(formula, written):
            name, sort = part.name, "Bool" if part.sort == BOOL else "Int" if part.sort == INT else "Real"
            solver.declare(name, sort)
            written[name] = f"(to_real {name})" if sort == "Int" else name
            if body is None:
                domains.append(self._domain(part))
            else:
                args: tuple[Any, ...] = body.args
                operands = " ".join(
                    [written[a.name] if type(a) is Var else text.literal(a.value) for a in args]
                )
                solver.add(f"(= {name} ({'ite' if body.op == 'if' else body.op} {operands}))")
        for domain in domains:
            if type(domain) is Var:
                solver.add(self._write(solver, domain))
        return written[formula.name]


@contextmanager
def open_prover(definitions: Definitions, domain: Domain, timeout: float | None) -> Iterator[Prover]:
    with open_backend(deadline=Deadline(timeout)) as backend:
        yield Prover(definitions, domain, backend)
