"""The answer to one question, with its evidence."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from legos_py import timeline
from legos_py.logic.printer import quote, show
from legos_py.logic.source import Span
from legos_py.logic.theory import Statement, Theory
from legos_py.logic.trace import Trace, trace_to_json

if TYPE_CHECKING:
    from legos_py.analysis.analyzer import Finding
    from legos_py.evaluate import Violation

_QUOTED_LINES = 6
_QUOTED_WIDTH = 200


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


class Ruling(NamedTuple):
    """What an answer means for a kind of question other than a property or a scenario."""

    verdict: str
    status: Status


class Removals(NamedTuple):
    """Minimal sets of requirements whose removal makes a scenario possible, smallest first."""

    sets: tuple[tuple[str, ...], ...]
    complete: bool  # there is no other such set


@dataclass(frozen=True, repr=False)
class Result:
    """`answer` is `sat`, `unsat`, `bounded-unsat` or `unknown`. It says whether some trace meets the
    requirements and either shows the scenario or breaks the property."""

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
    span: Span | None = field(default=None, compare=False)  # where the question stands
    core_minimal: bool = False  # without any one member of the core there is a trace
    removals: Removals | None = None
    alternatives: tuple[Result, ...] = ()  # further traces
    ruling: Ruling | None = None  # replaces the verdict and the status
    notes: tuple[str, ...] = ()  # further remarks; they come first
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)  # further JSON keys and attributes
    listing: str | None = None  # a counterexample that is not a trace, as lines of text
    save_proof: Callable[[Finding], None] | None = field(default=None, compare=False)  # over the one on file

    @staticmethod
    def unknown(question: Statement, theory: Theory, bound: int | None, reason: str) -> Result:
        """For a question whose search did not end, or never began."""
        kind, name, _, prose, span = question
        vacuous = None if kind == "property" else False
        return Result(name, kind, "unknown", theory, prose, bound, vacuous=vacuous, reason=reason, span=span)

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["extra"][name]
        except KeyError:
            raise AttributeError(f"this result has no attribute '{name}'") from None

    @property
    def status(self) -> Status:
        if self.ruling is not None:
            return self.ruling.status
        if self.answer == "unknown":
            return Status.UNDECIDED
        is_as_wanted = (self.answer == "sat") != (self.kind == "property") and not self.vacuous
        return Status.OK if is_as_wanted else Status.FAILED

    @property
    def verdict(self) -> str:
        """The answer in the user's terms, such as `violated` or `holds up to volume 10`."""
        if self.ruling is not None:
            return self.ruling.verdict
        if self.answer == "unknown":
            return "undecided"
        if self.answer == "sat":
            return "violated" if self.kind == "property" else "possible"
        text = (
            "impossible" if self.kind != "property" else "holds only vacuously" if self.vacuous else "holds"
        )
        return f"{text} up to volume {self.bound}" if self.answer == "bounded-unsat" else text

    def to_json(self) -> dict[str, Any]:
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
            "violation": self.violation and self.violation.to_json(),
            "smt_seconds": round(self.smt_seconds, 4),
            "verdict": self.verdict,
            "core_minimal": self.core_minimal,
            "removals": self.removals
            and {"sets": list(map(list, self.removals.sets)), "complete": self.removals.complete},
            "alternatives": [other.to_json() for other in self.alternatives],
            "notes": list(self.notes),
            **self.extra,
        }

    def remarks(self) -> list[str]:
        """The evidence in sentences, apart from the timeline."""
        remarks = list(self.notes)
        if self.trace is not None:
            size = f"{self.volume} event{'' if self.volume == 1 else 's'}"
            remarks.append(f"The trace has {size}{'; none has fewer' if self.minimal else ''}.")
            if self.violation is not None:
                remarks.append(timeline.explain(self.violation, self.trace, self.theory))
        if self.core:
            needed = "; it is needed" if len(self.core) == 1 else "; each of them is needed"
            remarks.append(f"This follows from {', '.join(self.core)}{needed if self.core_minimal else ''}.")
        elif self.core is not None:
            remarks.append("This needs no requirement.")
        if self.removals is not None and self.removals.sets:
            ways = "; or ".join(" and ".join(names) for names in self.removals.sets)
            others = "" if self.removals.complete else " There may be other ways."
            remarks.append(f"To make it possible, remove {ways}.{others}")
        if self.reason:
            remarks.append(f"{self.reason[0].upper()}{self.reason[1:]}.")
        if self.needs_end:
            remarks.append(
                "The proof needs the trace to end; it says nothing about a system that runs for ever."
            )
        if self.vacuous is None and self.answer != "unknown":
            remarks.append("Whether it holds only vacuously was not decided.")
        return remarks

    def core_statements(self) -> list[Statement]:
        """The members of the core that are requirements of the theory."""
        members = set(self.core or ())
        return [statement for statement in self.theory.requirements if statement.name in members]

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}" + ("" if self.prose is None else f" {quote(self.prose)}")

    def details(self, quotes: bool = True) -> str:
        """The evidence. Without `quotes`, the core is only named."""
        parts = self.remarks()
        if quotes:
            parts += [textwrap.indent(_quoted(statement), "  ") for statement in self.core_statements()]
        if self.listing is not None:
            parts.append(self.listing)
        if self.trace is not None:
            parts.append(timeline.as_text(self.trace, self.theory, self.violation))
        for number, other in enumerate(self.alternatives, 2):
            parts += [f"Trace {number}:", other.details()]
        return textwrap.indent("\n".join(parts), "    ")

    def __str__(self) -> str:
        return f"{self.title}: {self.verdict}\n{self.details()}".rstrip()

    def __repr__(self) -> str:
        return f"<Result {self.kind} {self.name}: {self.verdict} ({self.answer})>"

    def _repr_html_(self) -> str:
        from legos_py.analysis.markup import result_html

        return result_html(self)


def _quoted(statement: Statement) -> str:
    """The statement as it stands in its file, cut short where it is long."""
    span = statement.span
    if span is None:
        prose = "" if statement.prose is None else f" {quote(statement.prose)}"
        lines = [f"{statement.kind} {statement.name}{prose}: {show(statement.formula)}"]
    else:
        first, *rest = span.text.expandtabs(4).splitlines() or [""]
        lines = [f"{span.source.name}:{span.line}: {first}", *rest]
    lines = lines if len(lines) <= _QUOTED_LINES else [*lines[: _QUOTED_LINES - 1], "    ..."]
    lines = [line if len(line) <= _QUOTED_WIDTH else f"{line[:_QUOTED_WIDTH]} ..." for line in lines]
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
