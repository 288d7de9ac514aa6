"""Mappings from traces to knowledge bases: matching, transducing and direct (Definitions 7, 12 and 14)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple
from urllib.parse import quote

from legos_py.guards.conditions import Conditions
from legos_py.guards.guard import show_event
from legos_py.guards.terms import TermText, as_value
from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.syntax import Expr
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event
from legos_py.owl.ontology import Ontology
from legos_py.owl.syntax import OWL, XSD, Axiom, Literal

TRACE = "urn:legos:trace#"
VALUES = "urn:legos:value#"
# Definition 13.
TRACE_AXIOMS: tuple[Axiom, ...] = (
    *(("Declaration", ("Class", TRACE + name)) for name in ("Event", "Match", "Term")),
    *(("Declaration", ("ObjectProperty", TRACE + name)) for name in ("match", "term")),
    *(("Declaration", ("DataProperty", TRACE + name)) for name in ("var", "label", "value")),
    ("FunctionalDataProperty", TRACE + "appliesRule"),
    ("AsymmetricObjectProperty", TRACE + "next"),
)


@dataclass(frozen=True, slots=True)
class Own:
    """In a transducing body: the event's individual, or with a name a fresh one for this event."""

    name: str = ""


@dataclass(frozen=True, slots=True)
class Parameter:
    """In a transducing body: a field's value, as an individual or as a literal."""

    index: int
    is_literal: bool = False
    datatype: str | None = None


class MatchingRule(NamedTuple):
    name: str
    condition: Expr  # read at the first event, like any named `.legos` formula
    body: tuple[Axiom, ...]


class FromEvent(NamedTuple):
    """The source of an axiom."""

    number: int
    event: Event

    def __str__(self) -> str:
        return f"event {self.number}: {show_event(self.event)}"


@dataclass(frozen=True)
class TraceMapping:
    """The union of its parts. `ontology` has the axioms that the mapping takes for granted."""

    ontology: Ontology
    events: Mapping[str, EventType]
    matching: tuple[MatchingRule, ...] = ()
    transducing: Mapping[str, tuple[Axiom, ...]] = field(default_factory=dict)
    links: tuple[str, ...] = ()
    is_direct: bool = False

    @property
    def is_matching(self) -> bool:
        return not (self.transducing or self.links or self.is_direct)

    def matched(self, trace: Sequence[Event], conditions: Conditions) -> list[MatchingRule]:
        if not (self.matching and trace):
            return []
        return list(compress(self.matching, conditions.values([r.condition for r in self.matching], trace)))

    def axioms_of(self, event: Event, number: int) -> list[Axiom]:
        """What the event adds as the trace's step `number`, counted from 1."""
        axioms = [self._fill(axiom, event, number) for axiom in self.transducing.get(event.name, ())]
        if number > 1:
            pair = (f"{TRACE}e{number - 1}", f"{TRACE}e{number}")
            axioms += [("ObjectPropertyAssertion", role, *pair) for role in self.links]
        return [*axioms, *self._direct(event, number)] if self.is_direct else axioms

    def _fill(self, tree: Any, event: Event, number: int) -> Any:
        if isinstance(tree, tuple):
            return tuple([part if type(part) is str else self._fill(part, event, number) for part in tree])
        if isinstance(tree, Own):
            return f"{TRACE}e{number}" + (tree.name and f".{tree.name}")
        if not isinstance(tree, Parameter):
            return tree
        value = event.values[tree.index]
        if not tree.is_literal:
            return self._individual(value)
        return Literal(_spelling(value, tree.datatype), tree.datatype) if tree.datatype else _literal(value)

    def _individual(self, value: object) -> str:
        """The ontology's individual of that name if there is one; the same value always gives the same."""
        text = _literal(value).text
        return self.ontology.find(text, "I") or VALUES + quote(text, safe="(),", errors="surrogatepass")

    def _direct(self, event: Event, number: int) -> Iterator[Axiom]:
        this = f"{TRACE}e{number}"
        yield ("ClassAssertion", TRACE + "Event", this)
        yield ("DataPropertyAssertion", TRACE + "appliesRule", this, Literal(event.name))
        for index, (name, value) in enumerate(event.args.items(), 1):
            pair = f"{TRACE}match{number}_{index}"
            yield ("ClassAssertion", TRACE + "Match", pair)
            yield ("ObjectPropertyAssertion", TRACE + "match", this, pair)
            yield ("DataPropertyAssertion", TRACE + "var", pair, Literal(name))
            yield ("DataPropertyAssertion", TRACE + "value", pair, _literal(value))
            yield ("ObjectPropertyAssertion", TRACE + "term", pair, self._individual(value))
            yield from self._structure(value)

    def _structure(self, value: object) -> Iterator[Axiom]:
        label, *args = value.term if isinstance(value, TermText) else [_literal(value).text]
        this = self._individual(value)
        yield ("ClassAssertion", TRACE + "Term", this)
        yield ("DataPropertyAssertion", TRACE + "label", this, Literal(label))
        for index, arg in enumerate(map(as_value, args), 1):
            yield ("ObjectPropertyAssertion", f"{TRACE}argument{index}", this, self._individual(arg))
            yield from self._structure(arg)


def _literal(value: object) -> Literal:
    if isinstance(value, bool):
        return Literal(str(value).lower(), XSD + "boolean")
    if isinstance(value, int | Fraction):
        return Literal(str(value), XSD + "integer" if value.denominator == 1 else OWL + "rational")
    if isinstance(value, float):
        return Literal(repr(value).replace("inf", "INF").replace("nan", "NaN"), XSD + "double")
    return Literal(str.__str__(value) if isinstance(value, str) else str(value))


def _spelling(value: object, datatype: str) -> str:
    if isinstance(value, Fraction) and datatype != OWL + "rational":
        with localcontext(prec=MAX_DIGITS):
            text = format(Decimal(value.numerator) / value.denominator, "f")
        if Fraction(text) == value or datatype in (XSD + "float", XSD + "double"):
            return text
    return _literal(value).text
