"""Whether a new version of a policy allows fewer traces than the old one, more, the same or others."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import Any

from legos_py.analysis.analyzer import Analyzer
from legos_py.analysis.comparison.alignment import align
from legos_py.analysis.options import Options
from legos_py.analysis.reasons import add_reasons
from legos_py.analysis.result import Result, Ruling, Status
from legos_py.analysis.shapes import shape
from legos_py.logic.source import InputError
from legos_py.logic.theory import Statement, Theory

_RELATIONS: dict[tuple[bool | None, bool | None], str] = {
    (True, True): "equivalent",
    (True, False): "stronger",
    (False, True): "weaker",
    (False, False): "neither",
}
_SENTENCES = {
    (True, True): "is equivalent to the old",
    (True, False): "is stronger than the old",
    (False, True): "is weaker than the old",
    (False, False): "is neither stronger nor weaker than the old",
    (True, None): "is at least as strong as the old; whether it is stronger is undecided",
    (None, True): "is at most as strong as the old; whether it is weaker is undecided",
    (False, None): "allows a trace that the old forbids; the other direction is undecided",
    (None, False): "forbids a trace that the old allows; the other direction is undecided",
    (None, None): "could not be compared with the old in either direction",
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """`results` has one for each requirement that the other version does not have word for word."""

    results: tuple[Result, ...]
    notes: tuple[str, ...] = ()

    @property
    def new_implies_old(self) -> bool | None:
        return self._follows("old")

    @property
    def old_implies_new(self) -> bool | None:
        return self._follows("new")

    def _follows(self, kind: str) -> bool | None:
        answers = {result.answer for result in self.results if result.kind == kind}
        return False if "sat" in answers else None if "unknown" in answers else True

    @property
    def relation(self) -> str:
        """The new version is `stronger`, `weaker`, `equivalent` or `neither`, or that is `unknown`."""
        return _RELATIONS.get((self.new_implies_old, self.old_implies_new), "unknown")

    @property
    def bound(self) -> int | None:
        """The volume up to which the relation is proved; None if it rests on no bound."""
        bounded = (r for r in self.results if r.answer == "bounded-unsat" and self._follows(r.kind))
        return next((result.bound for result in bounded), None)

    @property
    def status(self) -> Status:
        directions = (self.new_implies_old, self.old_implies_new)
        return Status.FAILED if False in directions else Status.UNDECIDED if None in directions else Status.OK

    @property
    def verdict(self) -> str:
        limit = "" if self.bound is None else f" (on traces up to volume {self.bound})"
        return f"The new version {_SENTENCES[self.new_implies_old, self.old_implies_new]}{limit}"

    def to_json(self) -> dict[str, Any]:
        keys = ("relation", "new_implies_old", "old_implies_new", "bound")
        return {key: getattr(self, key) for key in keys} | {
            "notes": list(self.notes),
            "results": [result.to_json() for result in self.results],
        }

    def __str__(self) -> str:
        return "\n".join([f"{self.verdict}.", *self.notes, *map(str, self.results)])

    def __repr__(self) -> str:
        return f"<Comparison: {self.relation}>"

    def _repr_html_(self) -> str:
        head = "".join(f"<p>{escape(line)}</p>" for line in (f"{self.verdict}.", *self.notes))
        return head + "".join(result._repr_html_() for result in self.results)


def compare(old: Theory, new: Theory, options: Options, properties: bool = False) -> Comparison:
    """Compares the requirements or, with `properties`, the properties in their place."""
    return deque(compare_stepwise(old, new, options, properties), 1)[0]


def compare_stepwise(old: Theory, new: Theory, options: Options, properties: bool) -> Iterator[Comparison]:
    """What would be known if the work were interrupted now. The last one is the whole comparison."""
    options = options._replace(vacuity=False).validated()
    notes = []
    if properties:
        old, new = (theory._replace(requirements=_properties(theory)) for theory in (old, new))
    elif {shape(s.formula) for s in _properties(old)} != {shape(s.formula) for s in _properties(new)}:
        notes.append("The properties differ as well; only the requirements were compared.")
    if not old.requirements and not new.requirements:
        hint = "property" if properties else "requirement; to compare properties, ask for `properties`"
        raise InputError.at(None, f"neither version has a {hint}")
    for name, event in {**old.events, **new.events}.items():
        if (name in old.events) != (name in new.events):
            version, other = ("old", "new") if name in old.events else ("new", "old")
            notes.append(
                f"Only the {version} version has the {'auxiliary ' * event.auxiliary}event {name};"
                f" the {other} one allows it at any time."
            )
    old, new = align(old, new)
    directions = {"old": _claims(old, new), "new": _claims(new, old)}
    results = {
        (kind, q.name): _ruled(Result.unknown(q, theory, options.bound, "interrupted"), kind)
        for kind, theory in directions.items()
        for q in theory.questions
    }
    yield Comparison(tuple(results.values()), tuple(notes))
    for kind, theory in directions.items():
        analyzer = Analyzer(theory, options)
        for question in theory.questions:
            result = analyzer.check(question)
            results[kind, question.name] = _ruled(result, kind)
            yield Comparison(tuple(results.values()), tuple(notes))
            results[kind, question.name] = _ruled(add_reasons(analyzer, question, result), kind)
    yield Comparison(tuple(results.values()), tuple(notes))


def _properties(theory: Theory) -> tuple[Statement, ...]:
    return tuple(question for question in theory.questions if question.kind == "property")


def _claims(version: Theory, other: Theory) -> Theory:
    """The other version, with the requirements that it lacks as its properties."""
    stated = {shape(statement.formula) for statement in other.requirements}
    lacking = (s._replace(kind="property") for s in version.requirements if shape(s.formula) not in stated)
    return other._replace(questions=tuple(lacking))


def _ruled(result: Result, kind: str) -> Result:
    other = "new" if kind == "old" else "old"
    limit = f" up to volume {result.bound}" if result.answer == "bounded-unsat" else ""
    ruling = {
        "sat": Ruling(f"the {other} version allows a trace that breaks it", Status.FAILED),
        "unknown": Ruling("undecided", Status.UNDECIDED),
    }.get(result.answer, Ruling(f"follows from the {other} version{limit}", Status.OK))
    return replace(result, kind=kind, ruling=ruling, vacuous=False)
