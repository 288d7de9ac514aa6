"""What a back end must offer."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from legos_py.logic.source import Undecided

Scalar = bool | int | Fraction
_OVERTIME = 0.4


class Deadline:
    """A moment on the wall clock after which work stops with `Undecided`."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self._end = float("inf") if seconds is None else time.monotonic() + seconds

    def remaining(self) -> float:
        """The seconds left, which are positive."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise self.expired()
        return left

    def extended(self, seconds: float) -> Deadline:
        later = Deadline(self.seconds)
        later._end = self._end + seconds
        return later

    def expired(self) -> Undecided:
        return Undecided(f"timeout after {self.seconds:g} s")


class Solver(ABC):
    """An incremental solver for quantifier-free arithmetic. Assertions are never retracted."""

    @abstractmethod
    def declare(self, name: str, sort: str) -> None:
        """`sort` is `Bool`, `Int` or `Real`."""

    @abstractmethod
    def add(self, formula: str) -> None: ...

    @abstractmethod
    def check(self, assumptions: Sequence[str] = (), steps: int | None = None) -> bool | None:
        """Are the assertions satisfiable with these Boolean symbols true?

        None means that `steps` were used up. Raises `Undecided` at the deadline or if the solver gives up.
        """

    @abstractmethod
    def core(self) -> list[str]:
        """After False: assumptions that are unsatisfiable together."""

    @abstractmethod
    def value(self, name: str) -> Scalar:
        """After True: a symbol's value. It stays available until the next `check`."""


class Backend(ABC):
    """Makes the solvers of one analysis, and adds up what they cost. Not for use by two threads at once."""

    def __init__(self, deadline: Deadline, seed: int) -> None:
        self.deadline = deadline
        self.seed = seed
        self.seconds = 0.0
        self.steps = 0  # a repeatable measure of effort, in the manner of Z3's `rlimit`

    @abstractmethod
    def solver(self, additive: bool = False) -> Solver:
        """`additive` promises that no term multiplies or divides; a back end may be faster for it."""

    @abstractmethod
    def find(self, name: str, sort: str, formula: str) -> Scalar | None:
        """A value of the one free symbol that makes `formula` true. The formula may have quantifiers."""

    @abstractmethod
    def close(self) -> None: ...

    @contextmanager
    def overtime(self) -> Iterator[None]:
        """Allow a little time past the deadline, to check and explain an answer that came just before it."""
        deadline = self.deadline
        self.deadline = deadline.extended(_OVERTIME)
        try:
            yield
        finally:
            self.deadline = deadline

    def __enter__(self) -> Backend:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_backend(name: str = "z3", deadline: Deadline | None = None, seed: int = 0) -> Backend:
    """`z3` is Z3's own API. Any other name is a solver that pySMT drives."""
    if name == "z3":
        from legos_py.smt.z3_backend import Z3Backend

        return Z3Backend(deadline or Deadline(None), seed)
    from legos_py.smt.pysmt_backend import PySmtBackend

    return PySmtBackend(name, deadline or Deadline(None), seed)
