"""A checked specification: what every front end hands to the analyses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from legos_py.logic.sorts import Sort
from legos_py.logic.source import InputError, Span, suggestion
from legos_py.logic.syntax import Expr


class EventType(NamedTuple):
    name: str
    fields: Mapping[str, Sort]
    auxiliary: bool = False
    span: Span | None = None


class Statement(NamedTuple):
    """A closed, checked formula that is read at the first time point."""

    kind: str  # "requirement", "property" or "scenario"
    name: str
    formula: Expr
    prose: str | None = None
    span: Span | None = None


class Theory(NamedTuple):
    events: Mapping[str, EventType]
    requirements: tuple[Statement, ...] = ()
    questions: tuple[Statement, ...] = ()
    strict: bool = False  # stamps increase
    has_units: bool = False  # stamps are seconds, since the text writes durations such as 30d

    def question(self, name: str) -> Statement:
        for question in self.questions:
            if question.name == name:
                return question
        hint = suggestion(name, (question.name for question in self.questions))
        raise InputError.at(None, f"there is no property or scenario named '{name}'{hint}")
