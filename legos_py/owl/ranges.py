"""Data ranges: whether a known value is in one, and the same question about an unknown value, in SMT-LIB.

A compiled range is a `Datatype`, a `Value`, a `Between`, a `Shape`, or a tuple that starts with
`and`, `or` or `not`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from legos_py.owl.syntax import ANY_LITERAL, NotUnderstood, Tree, local_name, show
from legos_py.owl.values import DATATYPES, INFINITY, Datatype, Kind, Value, has, value_of
from legos_py.smt.text import all_of, any_of, literal, within

Range = Any
EVERYTHING: Range = ("and",)
_ORDER = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}
_HOLDS = {">=": (0, 1), ">": (1,), "<=": (-1, 0), "<": (-1,)}
_DAY = 24 * 60
# The part of XML Schema's patterns that means the same in Python. Nested repeats could take for ever.
_PLAIN_PATTERN = re.compile(
    r"([^\\^$\[\].]|\\[nrtd\\|.?*+(){}\[\]-]|\[\^?([^\\\[\]]|\\[nrtd\\.\[\]-])+\]|\.)*"
)


class Between(NamedTuple):
    """The values of these kinds whose key stands in `relation` to the bound's."""

    first: Kind
    last: Kind
    relation: str
    bound: Value


class Shape(NamedTuple):
    """A facet about the text of a value."""

    facet: str
    setting: Any


def compile_range(tree: Tree, defined: Mapping[str, Tree], within_names: tuple[str, ...] = ()) -> Range:
    def inner(part: Tree) -> Range:
        return compile_range(part, defined, within_names)

    match tree:
        case ("DataIntersectionOf" | "DataUnionOf" as name, *parts):
            return ("or" if name == "DataUnionOf" else "and", *map(inner, parts))
        case ("DataComplementOf", part):
            return ("not", inner(part))
        case ("DataOneOf", *literals):
            return ("or", *map(value_of, literals))
        case ("DatatypeRestriction", base, *facets):
            datatype = inner(base)
            if not isinstance(datatype, Datatype):
                raise NotUnderstood("only a built-in datatype can be restricted")
            return ("and", datatype, *(_facet(datatype, name, value_of(bound)) for _, name, bound in facets))
    if tree in DATATYPES:
        return DATATYPES[tree]
    if tree in defined and tree not in within_names:
        return compile_range(defined[tree], defined, (*within_names, tree))
    if tree != ANY_LITERAL:
        raise NotUnderstood(f"the datatype {show(tree)} is not supported")
    return EVERYTHING


def _facet(base: Datatype, iri: str, value: Value) -> Range:
    name, kind = local_name(iri), value.kind
    is_text = Kind.LANGUAGE <= base.last <= Kind.TAGGED or base.last == Kind.URI
    if name in _ORDER:
        relation = _ORDER[name]
        if kind <= Kind.REAL and base.last <= Kind.REAL:
            return Between(Kind.INTEGER, Kind.REAL, relation, value)
        if kind in INFINITY and base.last == kind:
            if value.key > INFINITY[kind]:
                return ("or",)
            if value.key in (-1, 0):  # the two zeros are equal in order
                value = Value(kind, -1 if relation in (">=", "<") else 0)
            return ("and", Between(kind, kind, relation, value), ("not", Value(kind, INFINITY[kind] + 1)))
        for zoned, unit in ((Kind.ZONED_TIME, 60), (Kind.ZONED_DATE, 1)):
            if {kind, base.last} <= {zoned, zoned + 1}:
                # A local moment and a zoned one are ordered only if they would be in every zone.
                other, margin = Kind(2 * zoned + 1 - kind), 14 * 60 * unit * (1 if ">" in relation else -1)
                far = Between(other, other, relation[0], Value(other, value.key + margin))
                return ("or", Between(kind, kind, relation, value), far)
    elif name in ("length", "minLength", "maxLength"):
        if kind == Kind.INTEGER and (is_text or base.last in (Kind.HEX, Kind.BASE64)):
            return Shape(name, value.key)
    elif name in ("pattern", "langRange") and is_text and Kind.LANGUAGE <= kind <= Kind.STRING:
        return Shape(name, _pattern(value.key) if name == "pattern" else value.key.lower())
    raise NotUnderstood(f"the facet {show(iri)} is not supported with this datatype and value")


def _pattern(text: str) -> re.Pattern[str]:
    if _PLAIN_PATTERN.fullmatch(text) and not re.search(r"\(\?|[*+?}][?+]|[*+}|][^()]*\)[*+{]", text):
        try:
            return re.compile(
                re.sub(r"\\.|\[(\\.|[^\]])*\]|\.", lambda m: r"[^\r\n]" if m[0] == "." else m[0], text)
            )
        except re.error:
            pass
    raise NotUnderstood("this pattern is not supported")


def contains(range_: Range, value: Value) -> bool:
    match range_:
        case Datatype():
            return has(range_, value)
        case Value():
            return range_ == value
        case Between(first, last, relation, bound):
            return (
                first <= value.kind <= last
                and (value.key > bound.key) - (value.key < bound.key) in _HOLDS[relation]
            )
        case Shape(facet, setting):
            text, tag = value.key if value.kind == Kind.TAGGED else (value.key, "")
            if facet == "pattern":
                return setting.fullmatch(text) is not None
            if facet == "langRange":
                return bool(tag) and (setting == "*" or f"{tag}-".startswith(f"{setting}-"))
            return bool(
                (facet == "maxLength" or len(text) >= setting)
                and (facet == "minLength" or len(text) <= setting)
            )
        case ("not", part):
            return not contains(part, value)
    return (all if range_[0] == "and" else any)(contains(part, value) for part in range_[1:])


class Unknown:
    """A value that the solver chooses: its kind, key and zone are symbols."""

    def __init__(
        self, declare: Callable[[str], str], add: Callable[[str], None], number: Callable[[Value], int]
    ) -> None:
        self._add, self._number = add, number
        self._kind, self._key, self._zone = declare("Int"), declare("Real"), declare("Int")
        whole = declare("Int")
        is_whole = f"(= {self._key} (to_real {whole}))"
        add(all_of(within(self._kind, 0, int(Kind.OTHER))))
        limits = {
            Kind.INTEGER: [],
            Kind.BOOLEAN: within(whole, 0, 1),
            Kind.ZONED_DATE: [],
            Kind.LOCAL_DATE: [],
        }
        limits |= {kind: within(whole, -top - 1, top + 1) for kind, top in INFINITY.items()}
        for kind, bounds in limits.items():
            add(f"(=> {self._is(kind, kind)} {all_of([is_whole, *bounds])})")
        is_zoned = any_of([self._is(kind, kind) for kind in (Kind.ZONED_TIME, Kind.ZONED_DATE)])
        add(f"(ite {is_zoned} {all_of(within(self._zone, -14 * 60, 14 * 60))} (= {self._zone} 0))")
        is_midnight = f"(= (+ {whole} {self._zone}) (* {_DAY} {declare('Int')}))"
        add(f"(=> {self._is(Kind.ZONED_DATE, Kind.LOCAL_DATE)} {is_midnight})")

    def _is(self, first: Kind, last: Kind) -> str:
        return all_of(within(self._kind, int(first), int(last)))

    def _compare(self, relation: str, value: Value) -> str:
        key = value.key if isinstance(value.key, int | Fraction) else self._number(value)
        if value.kind <= Kind.REAL:
            # Other numbers of the dense kinds can be moved a little, to where that kind has a member.
            is_it = f"(and {self._is(Kind.INTEGER, Kind.REAL)} (= {self._key} {literal(Fraction(key))}))"
            self._add(f"(=> {is_it} {self._is(value.kind, value.kind)})")
        return f"({relation} {self._key} {literal(Fraction(key))})"

    def equals(self, other: Unknown) -> str:
        pairs = ((self._kind, other._kind), (self._key, other._key), (self._zone, other._zone))
        return all_of([f"(= {a} {b})" for a, b in pairs])

    def inside(self, range_: Range) -> str:
        match range_:
            case Datatype(first, last, low, high):
                ends = [(">=", low), ("<=", high)]
                bounds = [self._compare(op, Value(Kind.INTEGER, end)) for op, end in ends if end is not None]
                return all_of([self._is(first, last), *bounds])
            case Value(kind, _, zone):
                in_zone = f"(= {self._zone} {literal(zone)})"
                return all_of([self._is(kind, kind), self._compare("=", range_), in_zone])
            case Between(first, last, relation, bound):
                return f"(and {self._is(first, last)} {self._compare(relation, bound)})"
            case Shape(facet):
                raise NotUnderstood(f"the facet {facet} is supported only on values that are stated")
            case ("not", part):
                return f"(not {self.inside(part)})"
        return (all_of if range_[0] == "and" else any_of)([self.inside(part) for part in range_[1:]])
