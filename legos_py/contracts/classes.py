"""OWL class expressions and data ranges, each with its spelling in Manchester syntax and in Turtle."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from legos_py.contracts.names import datatype, literal
from legos_py.logic.sorts import Sort, Value

_FACETS = {"<": "maxExclusive", "<=": "maxInclusive", ">": "minExclusive", ">=": "minInclusive"}
_CARDINALITIES = {"min": "minQualified", "max": "maxQualified", "exactly": "qualified"}


class Owl(NamedTuple):
    manchester: str
    turtle: str
    is_atomic: bool = False

    @property
    def operand(self) -> str:
        return self.manchester if self.is_atomic else f"({self.manchester})"


def named(name: str) -> Owl:
    return Owl(name, name, True)


THING, NOTHING = named("owl:Thing"), named("owl:Nothing")


def data(value: Value) -> Owl:
    if isinstance(value, str):
        escaped = value.replace("\\", "\\\\").replace('"', '\\"')
        return Owl(f'"{escaped}"^^xsd:string', literal(value), True)
    if type(value) is int:
        return named(literal(value))
    kind = "boolean" if isinstance(value, bool) else "decimal"
    return Owl(f'"{literal(value)}"^^xsd:{kind}', literal(value), True)


def junction(op: str, parts: Iterable[Owl]) -> Owl:
    neutral = THING if op == "and" else NOTHING
    kept = [part for part in parts if part != neutral]
    if len(kept) < 2:
        return kept[0] if kept else neutral
    kind = "intersectionOf" if op == "and" else "unionOf"
    return Owl(f" {op} ".join(part.operand for part in kept), f"[ a owl:Class ; owl:{kind} {_list(kept)} ]")


def complement(part: Owl) -> Owl:
    return Owl(f"not {part.operand}", f"[ a owl:Class ; owl:complementOf {part.turtle} ]")


def members(parts: Sequence[Owl], kind: str) -> Owl:
    """`kind` is `owl:Class` for individuals and `rdfs:Datatype` for literals."""
    if not parts:
        return NOTHING
    text = ", ".join(part.manchester for part in parts)
    return Owl(f"{{{text}}}", f"[ a {kind} ; owl:oneOf {_list(parts)} ]", True)


def bounded(sort: Sort, bounds: Sequence[tuple[str, Value]]) -> Owl:
    kind = datatype(sort)
    if not bounds:
        return named(kind)
    facets = " ".join(f"[ xsd:{_FACETS[op]} {data(value).turtle} ]" for op, value in bounds)
    return Owl(
        f"{kind}[{', '.join(f'{op} {data(value).manchester}' for op, value in bounds)}]",
        f"[ a rdfs:Datatype ; owl:onDatatype {kind} ; owl:withRestrictions ( {facets} ) ]",
        True,
    )


def data_range(sort: Sort) -> Owl:
    if sort.kind == "enum":
        return members(list(map(data, sort.values)), "rdfs:Datatype")
    return bounded(sort, [(op, n) for op, n in ((">=", sort.low), ("<=", sort.high)) if n is not None])


def restriction(role: str, op: str, filler: Owl) -> Owl:
    """`op` is `some` or `only`."""
    kind = "someValuesFrom" if op == "some" else "allValuesFrom"
    return Owl(
        f"{role} {op} {filler.operand}",
        f"[ a owl:Restriction ; owl:onProperty {role} ; owl:{kind} {filler.turtle} ]",
    )


def cardinality(role: str, op: str, number: int, filler: Owl) -> Owl:
    return Owl(
        f"{role} {op} {number} {filler.operand}",
        f"[ a owl:Restriction ; owl:onProperty {role} ; owl:{_CARDINALITIES[op]}Cardinality "
        f'"{number}"^^xsd:nonNegativeInteger ; owl:onClass {filler.turtle} ]',
    )


def _list(parts: Iterable[Owl]) -> str:
    return f"( {' '.join(part.turtle for part in parts)} )"
