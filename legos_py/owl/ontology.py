"""An ontology with its imports, and the names in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from legos_py.logic.source import InputError, Span, suggestion
from legos_py.owl.syntax import ENTITIES, PREFIXES, Axiom, NotUnderstood, leaves, local_name

Sorts = Mapping[str, set[str]]  # for each IRI, the letters of `syntax.ENTITIES` that it is used as
_WORDS = {"C": "class", "R": "object property", "P": "data property", "I": "individual", "D": "datatype"}


class Document(NamedTuple):
    """One file. Some syntaxes can be turned into axioms only when all files' declarations are known."""

    iris: tuple[str, ...]
    imports: tuple[str, ...]
    prefixes: Mapping[str, str]
    declared: Sorts
    axioms: Callable[[Sorts], Iterable[Axiom]]


def sorts_in(axioms: Iterable[Axiom]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for axiom in axioms:
        match axiom:
            case ("Declaration", (entity, str(iri))) if entity in ENTITIES:
                found.setdefault(iri, set()).add(ENTITIES[entity])
            case _:
                with suppress(NotUnderstood):
                    for sort, leaf in leaves(axiom):
                        if sort in _WORDS:
                            found.setdefault(leaf, set()).add(sort)
    return found


class Ontology:
    def __init__(self, axioms: Iterable[Axiom], prefixes: Mapping[str, str] | None = None) -> None:
        self.axioms = tuple(dict.fromkeys(axioms))
        self.prefixes = {**PREFIXES, **(prefixes or {})}

    @cached_property
    def sorts(self) -> Sorts:
        return sorts_in(self.axioms)

    @cached_property
    def _by_local_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for iri in self.sorts:
            if not iri.startswith("_:"):
                found.setdefault(local_name(iri), []).append(iri)
        return found

    def find(self, name: str, sorts: str, where: Span | None = None) -> str | None:
        """The entity of one of these sorts that `Name`, `prefix:Name` or `<iri>` stands for."""
        prefix, colon, rest = name.partition(":")
        if name.startswith("<"):
            iris = [name[1:-1]]
        elif colon:
            iris = [self.prefixes[prefix] + rest if prefix in self.prefixes else name]
            if prefix in PREFIXES and "I" not in sorts:
                return iris[0]
        else:
            iris = self._by_local_name.get(name, [])
        iris = [iri for iri in iris if not self.sorts.get(iri, set()).isdisjoint(sorts)]
        if len(iris) > 1:
            raise InputError.at(where, f"'{name}' could be <{iris[0]}> or <{iris[1]}>; write one of those")
        return iris[0] if iris else None

    def resolve(self, name: str, sorts: str, where: Span | None = None) -> str:
        """As `find`, but an unknown name is an error: a misspelt one would constrain nothing."""
        iri = self.find(name, sorts, where)
        if iri is None:
            known = (local_name(iri) for iri, used in self.sorts.items() if not used.isdisjoint(sorts))
            wanted = " or ".join(_WORDS[sort] for sort in sorts)
            raise InputError.at(where, f"the ontology has no {wanted} '{name}'{suggestion(name, known)}")
        return iri
