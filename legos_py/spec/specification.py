"""The Python API's front door."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from os import PathLike

from legos_py.analysis import Analyzer, Options, Progress, Result
from legos_py.logic.printer import show_theory
from legos_py.logic.source import Source, read_source
from legos_py.logic.theory import Theory
from legos_py.spec.loading import read_theory
from legos_py.translate.temporal import translate_theory


class Specification:
    """Events, requirements and questions. It never changes, so threads can share one."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory

    @property
    def theory(self) -> Theory:
        return self._theory

    @property
    def requirements(self) -> tuple[str, ...]:
        return tuple(statement.name for statement in self._theory.requirements)

    @property
    def questions(self) -> tuple[str, ...]:
        """The names of the properties and scenarios."""
        return tuple(statement.name for statement in self._theory.questions)

    def check(
        self,
        name: str,
        *,
        bound: int | None = None,
        minimal: bool = False,
        timeout: float | None = 60,
        vacuity: bool = True,
        seed: int = 0,
        solver: str = "z3",
        progress: Callable[[Progress], None] | None = None,
    ) -> Result:
        """Answer one property or scenario. `progress` is called after each step of the search."""
        options = Options(bound, minimal, timeout, vacuity, seed, solver)
        return Analyzer(self._theory, options, progress).check(self._theory.question(name))

    def check_all(
        self,
        names: Iterable[str] | None = None,
        *,
        bound: int | None = None,
        minimal: bool = False,
        timeout: float | None = 60,
        vacuity: bool = True,
        seed: int = 0,
        solver: str = "z3",
    ) -> Iterator[Result]:
        """Answer these questions (default: all) in order, translating the requirements only once."""
        questions = (
            self._theory.questions if names is None else [self._theory.question(name) for name in names]
        )
        return map(
            Analyzer(self._theory, Options(bound, minimal, timeout, vacuity, seed, solver)).check, questions
        )

    def translate(self) -> Specification:
        """The same specification in FOL*, without temporal operators."""
        return Specification(translate_theory(self._theory))

    def __str__(self) -> str:
        """`.legos` text, with constants and definitions expanded."""
        return show_theory(self._theory)

    def __repr__(self) -> str:
        return (
            f"<Specification: {len(self.requirements)} requirements; questions {', '.join(self.questions)}>"
        )


def load(path: str | PathLike[str]) -> Specification:
    """Read a `.legos` file. Raises `InputError` with every mistake in it."""
    return Specification(read_theory(read_source(path)))


def parse(text: str, name: str = "<text>") -> Specification:
    """Read `.legos` text. `name` appears in errors, and includes are relative to it."""
    return Specification(read_theory(Source(name, text.removeprefix("\ufeff"))))
