"""The Python API's front door."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import TYPE_CHECKING

from legos_py.analysis import Analyzer, Options, Progress, Result
from legos_py.analysis.reasons import THOROUGH, add_reasons
from legos_py.logic.printer import show_theory
from legos_py.logic.source import InputError, Source, read_source
from legos_py.logic.theory import Statement, Theory
from legos_py.spec.loading import read_theory
from legos_py.translate.temporal import translate_theory

if TYPE_CHECKING:
    from legos_py.analysis.comparison import Comparison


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
        explain: bool = False,
        traces: int = 1,
        progress: Callable[[Progress], None] | None = None,
    ) -> Result:
        """Answer one property or scenario. `progress` is called after each step of the search.

        `explain` minimises the core and finds removal sets; `traces` asks for further, different traces.
        """
        options = Options(bound, minimal, timeout, vacuity, seed, solver)
        return _answer(
            Analyzer(self._theory, options, progress), self._theory.question(name), explain, traces
        )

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
        explain: bool = False,
        traces: int = 1,
    ) -> Iterator[Result]:
        """Answer these questions (default: all) in order, translating the requirements only once."""
        questions = (
            self._theory.questions if names is None else [self._theory.question(name) for name in names]
        )
        analyzer = Analyzer(self._theory, Options(bound, minimal, timeout, vacuity, seed, solver))
        return (_answer(analyzer, question, explain, traces) for question in questions)

    def lint(
        self, *, bound: int | None = None, timeout: float | None = 10, seed: int = 0, solver: str = "z3"
    ) -> tuple[Result, ...]:
        """Slips that show without a property, and checks that are undecided. The timeout is for each."""
        from legos_py.analysis.lint import lint

        return tuple(lint(self._theory, Options(bound, timeout=timeout, seed=seed, solver=solver)))

    def diff(
        self,
        new: Specification,
        *,
        properties: bool = False,
        bound: int | None = None,
        minimal: bool = False,
        timeout: float | None = 60,
        seed: int = 0,
        solver: str = "z3",
    ) -> Comparison:
        """Whether the requirements of `new` are stronger than these, weaker, equivalent or neither."""
        from legos_py.analysis.comparison import compare

        if not isinstance(new, Specification):
            raise InputError.at(None, "diff compares two .legos specifications")
        options = Options(bound, minimal, timeout, seed=seed, solver=solver)
        return compare(self._theory, new.theory, options, properties)

    def report(self, results: Iterable[Result] | None = None, title: str = "Requirements check") -> str:
        """One self-contained HTML page about these results (default: every question, explained)."""
        from legos_py.report import html_report

        return html_report(self.check_all(explain=True) if results is None else results, title)

    def junit(self, results: Iterable[Result] | None = None, title: str = "Requirements check") -> str:
        """JUnit XML for these results (default: every question)."""
        from legos_py.report import junit_report

        return junit_report(self.check_all() if results is None else results, title)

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


def _answer(analyzer: Analyzer, question: Statement, explain: bool, traces: int) -> Result:
    return add_reasons(analyzer, question, analyzer.check(question), THOROUGH if explain else None, traces)


def load(path: str | PathLike[str]) -> Specification:
    """Read a `.legos` file. Raises `InputError` with every mistake in it."""
    return Specification(read_theory(read_source(path)))


def parse(text: str, name: str = "<text>") -> Specification:
    """Read `.legos` text. `name` appears in errors, and includes are relative to it."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Specification(read_theory(Source(name, lines)))
