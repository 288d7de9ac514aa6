"""The ontology of a contract, and the closure of a run, as Manchester syntax and as Turtle."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from legos_py.contracts import classes
from legos_py.contracts.calls import Run
from legos_py.contracts.classes import Owl, junction, named, restriction
from legos_py.contracts.description import HAS_EFFECT, Ontology
from legos_py.contracts.names import PREFIXES
from legos_py.logic.sorts import NAT

_TYPES = {
    "Class": "owl:Class",
    "ObjectProperty": "owl:ObjectProperty",
    "DataProperty": "owl:DatatypeProperty",
    "Individual": "owl:NamedIndividual",
}
_PREDICATES = {
    "SubClassOf": "rdfs:subClassOf",
    "EquivalentTo": "owl:equivalentClass",
    "DisjointWith": "owl:disjointWith",
    "Domain": "rdfs:domain",
    "Range": "rdfs:range",
    "Types": "a",
    "Characteristics": "a",
}


class _Frame(NamedTuple):
    """An entity and what is said of it, under a Manchester keyword or else a property."""

    kind: str
    name: str
    entries: Sequence[tuple[str, Owl]]


def _comment(text: str) -> tuple[str, Owl]:
    return "rdfs:comment", classes.data(text)


def _schema(ontology: Ontology) -> Iterator[_Frame]:
    names, effect = ontology.names, named(":Effect")
    yield _Frame("ObjectProperty", HAS_EFFECT, [("Domain", named(":Operation")), ("Range", effect)])
    for role in dict.fromkeys([*names.properties.values(), ":time", ":position"]):
        yield _Frame("DataProperty", role, [("Characteristics", Owl("Functional", "owl:FunctionalProperty"))])
    yield _Frame("Class", ":Operation", [("DisjointWith", effect)])
    timed = [("SubClassOf", restriction(":time", "some", classes.data_range(NAT)))]
    yield _Frame("Class", ":Effect", timed if ontology.contract.is_timed else [])
    for name, kind in names.classes.items():
        entries = [("SubClassOf", effect)]
        for field, sort in ontology.contract.effects[name].fields.items():
            values = restriction(names.properties[name, field], "some", classes.data_range(sort))
            entries.append(("SubClassOf", values))
        entries += [("DisjointWith", named(other)) for other in names.classes.values() if other < kind]
        yield _Frame("Class", kind, entries)
    for name, words in ontology.in_words.items():
        yield _Frame("Class", name, [_comment(words)])
    for (name, definition), clause in zip(ontology.definitions.items(), ontology.clauses, strict=True):
        notes = _comment(clause.english), _comment(f"{clause.mark}: {clause.reason}")
        yield _Frame("Class", name, [*notes, ("EquivalentTo", definition)])
    whole = junction("and", map(named, [":Operation", *ontology.definitions]))
    yield _Frame(
        "Class", ":Contract", [("rdfs:label", classes.data(ontology.contract.name)), ("EquivalentTo", whole)]
    )


def _closed_run(ontology: Ontology, run: Run) -> Iterator[_Frame]:
    """The run has these effects and no others. They differ, since `:position` is functional."""
    names, effects = ontology.names, []
    is_timed = ontology.contract.is_timed
    for number, (time, (event,)) in enumerate(ontology.contract.trace(run), 1):
        effects.append(named(names.fresh(f"effect{number}")))
        entries = [("Types", named(names.classes[event.name])), (":position", classes.data(number))]
        entries += [(":time", classes.data(time))] if is_timed else []
        entries += [(names.properties[event.name, k], classes.data(v)) for k, v in event.args.items()]
        yield _Frame("Individual", effects[-1].turtle, entries)
    closure = restriction(HAS_EFFECT, "only", classes.members(effects, "owl:Class"))
    types = [("Types", kind) for kind in (named(":Operation"), named(":Contract"), closure)]
    yield _Frame("Individual", ":run", [*types, *((HAS_EFFECT, effect) for effect in effects)])


def _frames(ontology: Ontology, run: Run | None) -> list[_Frame]:
    return [*_schema(ontology), *(() if run is None else _closed_run(ontology, run))]


def manchester(ontology: Ontology, run: Run | None) -> str:
    base = ontology.names.base
    blocks = ["\n".join(f"Prefix: {name}: <{iri}>" for name, iri in {"": base, **PREFIXES}.items())]
    blocks.append(f"Ontology: <{base.rstrip('#')}>")
    for kind, name, entries in _frames(ontology, run):
        lines = [f"{kind}: {name}"]
        for key, value in entries:
            section = "Annotations" if key.startswith("rdfs:") else "Facts"
            lines.append(f"    {f'{key}:' if key in _PREDICATES else f'{section}: {key}'} {value.manchester}")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def turtle(ontology: Ontology, run: Run | None) -> str:
    base = ontology.names.base
    blocks = ["\n".join(f"@prefix {name}: <{iri}> ." for name, iri in {"": base, **PREFIXES}.items())]
    blocks.append(f"<{base.rstrip('#')}> a owl:Ontology .")
    for kind, name, entries in _frames(ontology, run):
        lines = [f"{_PREDICATES.get(key, key)} {value.turtle}" for key, value in entries]
        blocks.append(" ;\n    ".join([f"{name} a {_TYPES[kind]}", *lines]) + " .")
    return "\n\n".join(blocks) + "\n"
