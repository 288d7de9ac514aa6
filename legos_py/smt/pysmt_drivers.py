"""Solvers for pySMT's formulas.

pySMT builds, type-checks and converts the terms. Its own solver classes have no time limit and no cores of
assumptions, and cannot open cvc5 1.5, so those parts use each solver's API.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from importlib.util import find_spec
from typing import Any, ClassVar

from legos_py.logic.source import InputError, Undecided, suggestion
from legos_py.smt.interface import Deadline, Scalar

Formula = Any  # pySMT's FNode
_UNLIMITED = 2**32 - 1
_IRRATIONAL = "the non-linear terms have an irrational solution, which a trace cannot hold"


class Driver(ABC):
    """One incremental solver for the formulas of one pySMT environment."""

    name: ClassVar[str]
    version: str

    @abstractmethod
    def __init__(self, environment: Any, seed: int, quantifiers: bool = False) -> None: ...

    @abstractmethod
    def add(self, formula: Formula) -> None: ...

    def check(self, assumptions: Sequence[Formula], deadline: Deadline, steps: int | None) -> bool | None:
        """As `Solver.check`."""
        before = self.steps() if steps else 0
        answer = self._solve(assumptions, int(min(deadline.remaining() * 1000 + 1, _UNLIMITED)), steps or 0)
        if isinstance(answer, bool):
            return answer
        deadline.remaining()
        if steps and self.steps() - before >= steps:
            return None
        raise deadline.expired() if "timeout" in answer else Undecided(f"{self.name} gave up: {answer}")

    @abstractmethod
    def _solve(self, assumptions: Sequence[Formula], milliseconds: int, steps: int) -> bool | str:
        """The answer, or why there is none. No `steps` means any number."""

    @abstractmethod
    def steps(self) -> int:
        """The effort so far, on the scale of `Backend.steps`."""

    @abstractmethod
    def core(self) -> list[str]: ...

    @abstractmethod
    def value(self, symbol: Formula) -> Scalar: ...


class _Cvc5(Driver):
    name = "cvc5"
    # Z3 takes about this many steps in the time in which cvc5 takes one.
    _STEP = 20

    def __init__(self, environment: Any, seed: int, quantifiers: bool = False) -> None:
        import cvc5
        from pysmt.solvers.cvcfive import CVC5Converter

        terms = cvc5.TermManager()
        self.version = cvc5.__version__
        self._convert = CVC5Converter(environment, terms).convert
        self._solver = cvc5.Solver(terms)
        for option in ("incremental", "produce-models", "produce-unsat-assumptions"):
            self._solver.setOption(option, "true")
        self._solver.setOption("seed", str(seed))
        self._solver.setLogic("NIRA" if quantifiers else "QF_NIRA")

    def add(self, formula: Formula) -> None:
        self._solver.assertFormula(self._convert(formula))

    def _solve(self, assumptions: Sequence[Formula], milliseconds: int, steps: int) -> bool | str:
        self._solver.setOption("tlimit-per", str(milliseconds))
        self._solver.setOption("reproducible-resource-limit", str(-(-steps // self._STEP)))
        result = self._solver.checkSatAssuming(*map(self._convert, assumptions))
        return (
            str(result.getUnknownExplanation().name).lower() if result.isUnknown() else bool(result.isSat())
        )

    def steps(self) -> int:
        return int(self._solver.getStatistics()["resource::resourceUnitsUsed"]["value"]) * self._STEP

    def core(self) -> list[str]:
        return [term.getSymbol() for term in self._solver.getUnsatAssumptions()]

    def value(self, symbol: Formula) -> Scalar:
        term = self._solver.getValue(self._convert(symbol))
        if term.isBooleanValue():
            return bool(term.getBooleanValue())
        if not term.isRealValue():
            raise Undecided(_IRRATIONAL)
        return int(term.getIntegerValue()) if term.getSort().isInteger() else Fraction(term.getRealValue())


class _Z3(Driver):
    name = "z3"

    def __init__(self, environment: Any, seed: int, quantifiers: bool = False) -> None:
        import z3
        from pysmt.solvers.z3 import Z3Converter

        self._z3 = z3
        context = z3.Context()
        self.version = z3.get_version_string()
        self._convert = Z3Converter(environment, context).convert
        self._solver = z3.Solver(ctx=context)
        self._solver.set(random_seed=seed, ctrl_c=False)
        self._model: Any = None

    def add(self, formula: Formula) -> None:
        self._solver.add(self._convert(formula))

    def _solve(self, assumptions: Sequence[Formula], milliseconds: int, steps: int) -> bool | str:
        self._solver.set(timeout=milliseconds, rlimit=min(steps, _UNLIMITED))
        result = self._solver.check(*map(self._convert, assumptions))
        self._model = None
        return (
            str(self._solver.reason_unknown()) if result == self._z3.unknown else bool(result == self._z3.sat)
        )

    def steps(self) -> int:
        return int(dict(iter(self._solver.statistics())).get("rlimit count", 0))

    def core(self) -> list[str]:
        return [term.decl().name() for term in self._solver.unsat_core()]

    def value(self, symbol: Formula) -> Scalar:
        if self._model is None:
            self._model = self._solver.model()
        term = self._model.eval(self._convert(symbol), model_completion=True)
        if self._z3.is_bool(term):
            return bool(self._z3.is_true(term))
        if self._z3.is_algebraic_value(term):
            raise Undecided(_IRRATIONAL)
        return int(term.as_long()) if term.is_int() else Fraction(term.as_fraction())


_DRIVERS: dict[str, type[Driver]] = {"cvc5": _Cvc5, "z3": _Z3, "pysmt-z3": _Z3}


def driver_named(name: str) -> type[Driver]:
    if name not in _DRIVERS:
        hint = suggestion(name, _DRIVERS) or f"; the choices are {', '.join(_DRIVERS)}"
        raise InputError.at(None, f"there is no solver named '{name}'{hint}")
    if not is_installed(name):
        raise InputError.without_extra(f"the solver {name}", name)
    return _DRIVERS[name]


def is_installed(name: str) -> bool:
    return find_spec(_DRIVERS[name].name) is not None
