"""Questions about terms, put to the solver interface."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from legos_py.dmn.terms import Formula, Term, parts, symbols_of
from legos_py.dmn.world import World
from legos_py.smt import Backend, Solver, text

Model = dict[Term, bool | Fraction]
# Definitions slow down every later question, so a solver is replaced once most of them are for others.
_CROWDED = 300


class Prover:
    def __init__(self, world: World, backend: Backend) -> None:
        self._world, self._backend = world, backend
        self._solver: Solver | None = None
        self._names: dict[Term, str] = {}
        self._answers: dict[Term, bool] = {}
        self._spare: Model = {}
        self._examples: dict[Term, Model] = {}

    def possible(self, formula: Formula) -> bool:
        if type(formula) is not Term:
            return bool(formula)
        if formula not in self._answers:
            if self._solver is None or self._is_crowded(formula):
                self._solver, self._names = self._backend.solver(), {}
            self._answers[formula] = bool(self._solver.check([self._define(self._solver, formula)]))
        return self._answers[formula]

    def _is_crowded(self, formula: Term) -> bool:
        needed: set[Term] = set()
        for term in parts(formula, needed):
            needed.add(term)
            if len(self._names) < _CROWDED + 20 * len(needed):
                return False
        return True

    def example(self, formula: Formula) -> Model | None:
        """Values of the formula's symbols that make it true."""
        if type(formula) is not Term:
            return {} if formula else None
        if self._answers.get(formula) is False:
            return None
        if formula in self._examples:
            return self._examples[formula]
        self._answers.pop(formula, None)
        if not self.possible(formula):
            return None
        assert self._solver is not None
        values = {symbol: self._solver.value(f"t{symbol.number}") for symbol in formula.symbols}
        self._examples[formula] = {s: bool(v) if s.is_bool else Fraction(v) for s, v in values.items()}
        return self._examples[formula]

    def completion(self, model: Model) -> Callable[[Term], bool | Fraction]:
        """The model's values, and for any other symbol one that its declaration allows."""

        def value(symbol: Term) -> bool | Fraction:
            if symbol in model:
                return model[symbol]
            if symbol not in self._spare:
                allowed = self.example(self._world.domain(symbol)) or {}
                self._spare[symbol] = allowed.get(symbol, False if symbol.is_bool else Fraction(0))
            return self._spare[symbol]

        return value

    def _define(self, solver: Solver, formula: Term) -> str:
        names, world = self._names, self._world
        domains = []
        for term in parts(formula, names):
            name = names[term] = f"t{term.number}"
            if term.op == "symbol" and world.is_whole(term.symbol):
                solver.declare(name, "Int")
                names[term] = f"(to_real {name})"
            else:
                solver.declare(name, "Bool" if term.is_bool else "Real")
            if term.op == "symbol":
                domains.append(world.domain(term))
            else:
                args = " ".join([names[a] if type(a) is Term else text.literal(a) for a in term.args])
                solver.add(f"(= {name} ({term.op} {args}))")
        for domain in domains:
            if symbols_of(domain):
                solver.add(self._define(solver, domain))
        return names[formula]
