"""The RDF names of a contract's vocabulary, and its literals."""

from __future__ import annotations

import json
import re
from fractions import Fraction
from itertools import count

from legos_py.contracts.calls import Vocabulary, checked_iri
from legos_py.logic.sorts import Sort, Value
from legos_py.logic.source import InputError

BASE = "urn:legos:contract#"
PREFIXES = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
_DATATYPES = {"bool": "xsd:boolean", "int": "xsd:integer", "real": "xsd:decimal"}
_FIXED = ("Operation", "Effect", "Contract", "hasEffect", "time", "position", "run")


class Names:
    """Names are prefixed or in angle brackets, which Manchester syntax, Turtle and SPARQL all read."""

    def __init__(self, effects: Vocabulary, base: str) -> None:
        self.base = checked_iri(base)
        self.classes: dict[str, str] = {}
        self.properties: dict[tuple[str, str], str] = {}
        self._taken = set(_FIXED)
        given = [effect.iri for effect in effects.values() if effect.iri]
        given += dict.fromkeys(iri for effect in effects.values() for iri in effect.field_iris.values())
        for iri in given:
            if given.count(iri) > 1 or iri.removeprefix(base) in _FIXED:
                raise InputError.at(None, f"the IRI {iri} names two different things")
            self._taken.add(iri.removeprefix(base))
        shared: dict[str, str] = {}
        for name, effect in sorted(effects.items()):
            title = "".join(word[:1].upper() + word[1:] for word in name.split("_"))
            self.classes[name] = f"<{effect.iri}>" if effect.iri else self.fresh(title)
            if len(set(effect.field_iris.values())) < len(effect.field_iris):
                raise InputError.at(None, f"two fields of '{name}' have the same IRI")
            for field in effect.fields:
                if field not in effect.field_iris and field not in shared:
                    shared[field] = self.fresh(field)
                iri = effect.field_iris.get(field, "")
                self.properties[name, field] = f"<{iri}>" if iri else shared[field]
            self.properties[name, "time"], self.properties[name, "@"] = ":time", ":position"

    def fresh(self, wanted: str) -> str:
        wanted = re.sub(r"[^A-Za-z0-9_]|^(?![A-Za-z])", "x", wanted)
        options = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
        name = next(option for option in options if option not in self._taken)
        self._taken.add(name)
        return f":{name}"


def datatype(sort: Sort) -> str:
    return _DATATYPES.get(sort.kind, "xsd:string")


def decimal(number: Fraction) -> str | None:
    """The exact digits, if there are finitely many."""
    places = number.denominator.bit_length()
    scaled, rest = divmod(abs(number.numerator) * 10**places, number.denominator)
    if rest:
        return None
    digits = str(scaled).rjust(places + 1, "0")
    return f"{'-' * (number < 0)}{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")


def literal(value: Value) -> str:
    """As Turtle and SPARQL write it."""
    if not isinstance(value, Fraction):
        return json.dumps(value, ensure_ascii=False)
    digits = decimal(value)
    if digits is None:
        raise InputError.at(None, f"{value} cannot be written exactly as an xsd:decimal")
    return digits if "." in digits else f"{digits}.0"
