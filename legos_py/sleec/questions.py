"""The questions that a file raises, and what their answers mean."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from legos_py.logic.source import InputError, suggestion
from legos_py.logic.syntax import Expr
from legos_py.sleec.model import Demand, Document, Item, Pattern, Wish, called_for, parts
from legos_py.sleec.translation import Frame


class Kind(NamedTuple):
    if_sat: str
    if_unsat: str
    sat_is_finding: bool


KINDS = {
    "conflict": Kind("can fire", "can never fire", False),
    "situational": Kind("conflicts in some situation", "conflicts in no situation", True),
    "redundancy": Kind("not redundant", "redundant", False),
    "concern": Kind("raised", "not raised", True),
    "purpose": Kind("not blocked", "blocked", False),
}


class Question(NamedTuple):
    kind: str
    item: Item | Wish

    @property
    def name(self) -> str:
        """No two questions of a file have the same."""
        return f"{self.kind}.{self.item.key}"

    @property
    def patterns(self) -> tuple[Pattern, ...]:
        if isinstance(self.item, Wish):
            return self.item.patterns
        (clause,) = self.item.clauses
        return (Pattern(clause.trigger, (clause.response,) if self.kind == "redundancy" else ()),)

    def formula(self, frame: Frame) -> Expr:
        if isinstance(self.item, Item) and self.kind == "redundancy":
            return frame.broken(self.item.clauses[0])
        return frame.matched(self.patterns)

    def events(self) -> list[str]:
        """Those whose occurrence can help the formula to hold."""
        responses = [response for pattern in self.patterns for response in pattern.responses]
        if self.kind == "redundancy":
            helpful = [p.event for r in responses for p in parts(r) if isinstance(p, Demand) and not p.wanted]
        else:
            helpful = [event for response in responses for event in called_for(response)]
        return [*(pattern.trigger.event for pattern in self.patterns), *helpful]


def questions_of(document: Document, names: Iterable[str] | None = None) -> list[Question]:
    """A name is that of a question, of an item for all its questions, or of an analysis."""
    blocks = {"concern": document.concerns, "purpose": document.purposes}
    questions = [Question(kind, item) for kind in KINDS for item in blocks.get(kind, document.rules)]
    if names is None:
        return questions
    chosen: dict[str, Question] = {}
    for name in names:
        found = [q for q in questions if name in (q.name, q.item.name, q.item.key)]
        found = found or [question for question in questions if question.kind == name]
        if not found:
            hint = suggestion(name, [word for q in questions for word in (q.name, q.item.name, q.kind)])
            raise InputError.at(None, f"there is no rule, concern or purpose for '{name}'{hint}")
        chosen |= {question.name: question for question in found}
    return list(chosen.values())
