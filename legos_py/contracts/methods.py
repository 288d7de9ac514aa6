"""What can be asked of a contract. Each part is imported when it is first used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from legos_py.contracts import english
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.calls import Run
from legos_py.contracts.description import Clause, Ontology
from legos_py.contracts.names import BASE
from legos_py.logic.source import InputError

if TYPE_CHECKING:
    from legos_py.analysis import Options
    from legos_py.contracts.guard import ContractGuard
    from legos_py.contracts.questions import Answer


def _options(timeout: float | None, minimal: bool = False) -> Options:
    from legos_py.analysis import Options

    return Options(timeout=timeout, minimal=minimal)


class Methods:
    def _agreement(self) -> Agreement:
        raise NotImplementedError

    def example(self, *, minimal: bool = False, timeout: float | None = 60) -> Answer:
        """Can the contract be met? If so, the answer's `run` meets it."""
        from legos_py.contracts import questions

        return questions.example(self._agreement(), _options(timeout, minimal))

    def implies(self, other: Methods, *, minimal: bool = False, timeout: float | None = 60) -> Answer:
        """Does every run that meets this contract meet the other? If not, the answer's `run` does not."""
        from legos_py.contracts import questions

        if not isinstance(other, Methods):
            raise InputError.at(None, "expected a contract; a @contract function must be called first")
        return questions.implies(self._agreement(), other._agreement(), _options(timeout, minimal))

    def check(self, run: Run) -> Answer:
        """Does this finished run meet the contract?"""
        (answer,) = check_each([self], run)
        return answer

    def verify(
        self, program: Callable[..., Any], inputs: dict[str, Any] | None = None, *, timeout: float | None = 60
    ) -> Answer:
        """Do the effects that the program returns or yields meet the contract, whatever its arguments?

        `inputs` gives the types of parameters that have no annotation.
        """
        from legos_py.contracts import programs

        return programs.verify(self._agreement(), program, inputs or {}, _options(timeout))

    def guard(self, *, timeout: float | None = 10) -> ContractGuard:
        """A guard for one run. A step that takes longer than `timeout` to decide is refused."""
        from legos_py.contracts.guard import ContractGuard

        return ContractGuard(self._agreement(), _options(timeout))

    def summary(self) -> str:
        """Plain English, a line for each clause."""
        return english.summary(self._agreement())

    def clauses(self) -> tuple[Clause, ...]:
        """Each clause in words and in description logic, and how far that rendering can be trusted."""
        return Ontology(self._agreement(), BASE).clauses

    def manchester(self, run: Run | None = None, *, base: str = BASE) -> str:
        """An ontology in Manchester syntax. With a run, it says that the closed run meets the contract."""
        from legos_py.contracts import documents

        return documents.manchester(Ontology(self._agreement(), base), run)

    def turtle(self, run: Run | None = None, *, base: str = BASE) -> str:
        """The same ontology as Turtle. With a run, it is also the data for `shacl`."""
        from legos_py.contracts import documents

        return documents.turtle(Ontology(self._agreement(), base), run)

    def shacl(self, *, base: str = BASE) -> str:
        """Shapes, as Turtle, to which a run conforms exactly when it meets the contract."""
        from legos_py.contracts import shacl

        return shacl.shapes(self._agreement(), base)


def check_each(contracts: Sequence[Methods], run: Run) -> Iterator[Answer]:
    """Yields `check` for each contract. The run is read once, and may have any effect that one knows."""
    from legos_py.contracts import questions

    if contracts:
        yield from questions.check([contract._agreement() for contract in contracts], run)
