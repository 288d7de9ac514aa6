"""Class expressions in negation normal form.

A concept is one of: `("class", iri, sign)`, `("one", individual, sign)`, `("self", role, sign)`,
`("and", *concepts)`, `("or", *concepts)`, `("min", n, role, concept)`, `("max", n, role, concept)`,
`("data min", n, property, data range)` and `("data max", ...)`. "All" is at most 0 of the complement.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from legos_py.owl.syntax import NOTHING, THING, Tree

Concept = tuple[Any, ...]
TOP: Concept = ("and",)
BOTTOM: Concept = ("or",)


def concept(tree: Tree) -> Concept:
    match tree:
        case str():
            return {THING: TOP, NOTHING: BOTTOM}.get(tree, ("class", tree, True))
        case ("ObjectIntersectionOf" | "ObjectUnionOf" as name, *parts):
            return junction("or" if name == "ObjectUnionOf" else "and", map(concept, parts))
        case ("ObjectComplementOf", part):
            return negate(concept(part))
        case ("ObjectOneOf", *individuals):
            return junction("or", (("one", individual, True) for individual in individuals))
        case ("ObjectHasSelf", role):
            return ("self", role, True)
        case ("ObjectHasValue", role, individual):
            return ("min", 1, role, ("one", individual, True))
        case ("ObjectSomeValuesFrom", role, filler):
            return ("min", 1, role, concept(filler))
        case ("ObjectAllValuesFrom", role, filler):
            return ("max", 0, role, negate(concept(filler)))
        case ("DataHasValue", name, literal):
            return ("data min", 1, name, ("DataOneOf", literal))
        case ("DataSomeValuesFrom", name, filler):
            return ("data min", 1, name, filler)
        case ("DataAllValuesFrom", name, filler):
            return ("data max", 0, name, ("DataComplementOf", filler))
    name, size, role, filler = tree
    prefix, filler = ("data ", filler) if name.startswith("Data") else ("", concept(filler))
    parts = [] if "Max" in name or size == 0 else [(prefix + "min", size, role, filler)]
    return junction("and", parts if "Min" in name else [*parts, (prefix + "max", size, role, filler)])


def negate(of: Concept) -> Concept:
    kind = of[0]
    if kind in ("and", "or"):
        return ("or" if kind == "and" else "and", *map(negate, of[1:]))
    if kind.endswith("min"):
        return (kind[:-3] + "max", of[1] - 1, *of[2:])
    if kind.endswith("max"):
        return (kind[:-3] + "min", of[1] + 1, *of[2:])
    return (kind, of[1], not of[2])


def junction(kind: str, parts: Iterable[Concept]) -> Concept:
    kept = dict.fromkeys(part for whole in parts for part in (whole[1:] if whole[0] == kind else [whole]))
    absorbing = BOTTOM if kind == "and" else TOP
    if absorbing in kept:
        return absorbing
    return next(iter(kept)) if len(kept) == 1 else (kind, *kept)


def concludes(of: Concept) -> bool:
    """False if the concept only forbids, so that its complement can be a rule's condition."""
    match of:
        case ("and" | "or", *parts):
            return any(map(concludes, parts))
        case ("max", 0, _, filler):
            return concludes(negate(filler))
        case ("data max", size, _, _):
            return bool(size)
        case ("class" | "one" | "self", _, sign):
            return bool(sign)
    return True
