"""The answer to one question, with its evidence."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from html import escape
from typing import Any

from legos_py import timeline
from legos_py.evaluate import Violation
from legos_py.logic.theory import Theory
from legos_py.logic.trace import Trace, trace_to_json


class Status(IntEnum):
    """Also the exit status of a command."""

    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def overall_status(statuses: Iterable[Status]) -> Status:
    seen = set(statuses)
    return next(
        (status for status in (Status.BAD_INPUT, Status.FAILED, Status.UNDECIDED) if status in seen),
        Status.OK,
    )


@dataclass(frozen=True, repr=False)
class Result:
    """`answer` is about the formula that was solved: the requirements with the scenario, or with the
    negated property. It is `sat`, `unsat`, `bounded-unsat` or `unknown`."""

    name: str
    kind: str
    answer: str
    theory: Theory = field(compare=False)
    prose: str | None = None
    bound: int | None = None
    trace: Trace | None = None
    volume: int | None = None
    minimal: bool = False  # no trace has a smaller volume
    violation: Violation | None = None
    core: tuple[str, ...] | None = None  # requirements that suffice for the answer
    vacuous: bool | None = False  # None if that could not be decided
    needs_end: bool = False  # the proof uses that a trace has a last time point
    ruled_out: int | None = None  # there is no trace of this volume or less
    reason: str | None = None  # why it is unknown, vacuous or not proved minimal
    seconds: float = field(default=0.0, compare=False)
    smt_seconds: float = field(default=0.0, compare=False)  # CPU time inside the SMT solver

    @property
    def status(self) -> Status:
        if self.answer == "unknown":
            return Status.UNDECIDED
        is_as_wanted = (self.answer == "sat") != (self.kind == "property") and not self.vacuous
        return Status.OK if is_as_wanted else Status.FAILED

    @property
    def verdict(self) -> str:
        """The answer in the user's terms, such as `violated` or `holds up to volume 10`."""
        if self.answer == "unknown":
            return "undecided"
        if self.answer == "sat":
            return "violated" if self.kind == "property" else "possible"
        text = (
            "impossible" if self.kind != "property" else "holds only vacuously" if self.vacuous else "holds"
        )
        return f"{text} up to volume {self.bound}" if self.answer == "bounded-unsat" else text

    def to_json(self) -> dict[str, Any]:
        violation = self.violation and {**self.violation._asdict(), "values": dict(self.violation.values)}
        return {
            "name": self.name,
            "kind": self.kind,
            "answer": self.answer,
            "volume": self.volume,
            "minimal": self.minimal,
            "trace": None if self.trace is None else trace_to_json(self.trace),
            "core": None if self.core is None else list(self.core),
            "vacuous": self.vacuous,
            "reason": self.reason,
            "seconds": round(self.seconds, 4),
            "prose": self.prose,
            "bound": self.bound,
            "ruled_out": self.ruled_out,
            "needs_end": self.needs_end,
            "violation": violation,
            "smt_seconds": round(self.smt_seconds, 4),
        }

    def remarks(self) -> list[str]:
        """The evidence in sentences, apart from the timeline."""
        remarks = []
        if self.trace is not None:
            size = f"{self.volume} event{'' if self.volume == 1 else 's'}"
            remarks.append(f"The trace has {size}{'; none has fewer' if self.minimal else ''}.")
            if self.violation is not None:
                remarks.append(timeline.explain(self.violation, self.trace, self.theory))
        if self.core is not None:
            remarks.append(
                f"This follows from {', '.join(self.core)}." if self.core else "This needs no requirement."
            )
        if self.reason is not None:
            remarks.append(f"{self.reason[0].upper()}{self.reason[1:]}.")
        if self.needs_end:
            remarks.append(
                "The proof needs the trace to end; it says nothing about a system that runs for ever."
            )
        if self.vacuous is None and self.answer != "unknown":
            remarks.append("Whether it holds only vacuously was not decided.")
        return remarks

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}" + ("" if self.prose is None else f' "{self.prose}"')

    def details(self) -> str:
        table = [] if self.trace is None else [timeline.as_text(self.trace, self.theory, self.violation)]
        return textwrap.indent("\n".join([*self.remarks(), *table]), "    ")

    def __str__(self) -> str:
        return f"{self.title}: {self.verdict}\n{self.details()}".rstrip()

    def __repr__(self) -> str:
        return f"<Result {self.kind} {self.name}: {self.verdict} ({self.answer})>"

    def _repr_html_(self) -> str:
        table = "" if self.trace is None else timeline.as_html(self.trace, self.theory, self.violation)
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self.remarks())
        return f"<div><p>{escape(self.title)}: <b>{self.verdict}</b></p>{remarks}{table}</div>"
