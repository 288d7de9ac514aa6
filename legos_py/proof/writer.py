"""Saves a proof whenever the search finds that no trace exists. Nothing here is trusted."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from legos_py.analysis.analyzer import Analyzer, Finding
from legos_py.analysis.result import Result
from legos_py.logic.files import write_atomic
from legos_py.logic.source import InputError
from legos_py.logic.theory import Statement
from legos_py.proof.extraction import Extraction
from legos_py.proof.format import EXTENSION, FORMAT, VERSION, dumps


@dataclass(frozen=True)
class ProofWriter:
    """Stands in for `Analyzer.check`, also in another process.

    If `add_reasons` later finds a smaller core for the result, it saves the proof from that core.
    """

    directory: str | os.PathLike[str]

    def __call__(self, analyzer: Analyzer, question: Statement) -> Result:
        def observe(finding: Finding) -> None:
            if finding.core is not None:
                self._saver(question, finding.answer, analyzer.options.bound)(finding)

        try:
            os.makedirs(self.directory, exist_ok=True)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError.at(None, f"cannot make the directory {self.directory}: {reason}") from None
        result = analyzer.check(question, observe=observe)
        return replace(result, save_proof=self._saver(question, result.answer, result.bound))

    def _saver(self, question: Statement, answer: str, bound: int | None) -> Callable[[Finding], None]:
        return partial(
            _save, self.path(question.name), question, bound if answer == "bounded-unsat" else None
        )

    def path(self, name: str) -> Path:
        # Names that were not read from text may hold any character.
        stem = re.sub(r"[^\w.-]", lambda match: f"%{ord(match[0]):02X}", name)
        return Path(self.directory, stem + EXTENSION)


def _save(path: Path, question: Statement, bound: int | None, finding: Finding) -> None:
    write_atomic(path, proof_text(question, finding, bound))


def proof_text(question: Statement, finding: Finding, bound: int | None) -> str:
    """The claim is made up to `bound`, even if the finding does not need one."""
    problem, encoding = finding.posed.problem, finding.posed.encoding
    is_bounded = finding.answer == "bounded-unsat"
    core = {name: problem.requirements[name] for name in finding.core or ()}
    search = finding.outcome.search
    choice = "earliest" if search.induction == "<" else "latest" if finding.needs_end else None
    extraction = Extraction(search.grounder, [problem.goal, *core.values(), *problem.axioms], choice)
    steps, nodes = extraction.steps(), extraction.nodes
    return dumps(
        {
            "format": FORMAT,
            "version": VERSION,
            "question": question.name,
            "kind": question.kind,
            "answer": "unsat" if bound is None else "bounded-unsat",
            "bound": bound,
            "goal": nodes.number(problem.goal),
            "requirements": {name: nodes.number(node) for name, node in core.items()},
            "clock": encoding.clock,
            "strings": list(encoding.strings),
            "nodes": nodes.entries,
            "steps": steps,
            "counted": extraction.counted() if is_bounded else [],
        }
    )
