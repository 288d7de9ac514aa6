"""The Python API for SLEEC files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from os import PathLike
from typing import NoReturn

from legos_py.analysis import Options, Progress, Result, Status
from legos_py.logic.source import InputError, Source, read_source
from legos_py.logic.theory import Statement, Theory
from legos_py.sleec.checker import Checker
from legos_py.sleec.model import Document
from legos_py.sleec.questions import Question, questions_of
from legos_py.sleec.reader import read_document
from legos_py.sleec.translation import Frame, theory_of

_URGENCY = (Status.FAILED, Status.UNDECIDED, Status.OK)


class RuleSet:
    """Rules, relations, concerns and purposes. It never changes, so threads can share one."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @property
    def document(self) -> Document:
        return self._document

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(rule.name for rule in self._document.rules)

    @property
    def questions(self) -> tuple[str, ...]:
        """Names such as `redundancy.R1`."""
        return tuple(question.name for question in questions_of(self._document))

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._document.warnings

    def check(
        self,
        name: str,
        *,
        bound: int | None = None,
        minimal: bool = False,
        timeout: float | None = 60,
        causes: int | None = None,
        seed: int = 0,
        solver: str = "z3",
        progress: Callable[[Progress], None] | None = None,
    ) -> Result:
        """Answer one question. If the name stands for several, the result is the first of the worst."""
        options = Options(bound=bound, minimal=minimal, timeout=timeout, seed=seed, solver=solver)
        results = self._answers(questions_of(self._document, [name]), options.validated(), causes, progress)
        return min(results, key=lambda result: _URGENCY.index(result.status))

    def check_all(
        self,
        names: Iterable[str] | None = None,
        *,
        bound: int | None = None,
        minimal: bool = False,
        timeout: float | None = 60,
        causes: int | None = None,
        seed: int = 0,
        solver: str = "z3",
    ) -> Iterator[Result]:
        """Answer the questions, items or analyses so named (default: all), in order."""
        options = Options(bound=bound, minimal=minimal, timeout=timeout, seed=seed, solver=solver)
        return self._answers(questions_of(self._document, names), options.validated(), causes, None)

    def report(self, results: Iterable[Result] | None = None, title: str = "Rules check") -> str:
        """One self-contained HTML page about these results (default: every question)."""
        from legos_py.report import html_report

        return html_report(self.check_all() if results is None else results, title)

    def junit(self, results: Iterable[Result] | None = None, title: str = "Rules check") -> str:
        """JUnit XML for these results (default: every question)."""
        from legos_py.report import junit_report

        return junit_report(self.check_all() if results is None else results, title)

    def lint(self, **options: object) -> NoReturn:
        raise InputError.at(None, "lint is for .legos files; check_all() finds a rule set's slips")

    def diff(self, new: object, **options: object) -> NoReturn:
        raise InputError.at(None, "diff is for .legos files; check_all() analyses a rule set")

    def theory_for(self, name: str, core: Collection[str] | None = None) -> Theory:
        """A theory whose one scenario is this question, as a proof of its answer needs.

        Of the rules and relations it has those in `core` (default: all).
        """
        question = next((q for q in questions_of(self._document) if q.name == name), None)
        if question is None or question.kind == "situational":
            raise InputError.at(None, f"there is no question named '{name}' that can have a proof")
        theory = theory_of(self._document)
        left_out = {question.item.key} if question.kind == "redundancy" else set()
        if core is not None:
            left_out |= {clause.owner for clause in self._document.clauses}.difference(core)
        scenario = Statement(
            "scenario", name, question.formula(Frame(self._document)), span=question.item.span
        )
        return theory._replace(
            requirements=tuple(s for s in theory.requirements if s.name not in left_out),
            questions=(scenario,),
        )

    def _answers(
        self,
        questions: list[Question],
        options: Options,
        causes: int | None,
        progress: Callable[[Progress], None] | None,
    ) -> Iterator[Result]:
        with Checker(self._document, options, causes, progress) as checker:
            yield from map(checker.check, questions)

    def __str__(self) -> str:
        return self._document.source.text

    def __repr__(self) -> str:
        document = self._document
        return (
            f"<RuleSet: {len(document.rules)} rules, {len(document.relations)} relations,"
            f" {len(document.concerns)} concerns, {len(document.purposes)} purposes>"
        )


def load(path: str | PathLike[str]) -> RuleSet:
    """Read a `.sleec` file. Raises `InputError` if there is a mistake in it."""
    return RuleSet(read_document(read_source(path)))


def parse(text: str, name: str = "<text>") -> RuleSet:
    """Read SLEEC text. `name` appears in errors and findings."""
    return RuleSet(read_document(Source(name, text)))
