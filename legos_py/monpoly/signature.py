"""`.sig` files."""

from __future__ import annotations

import os
import re

from legos_py.logic.extended import FLOAT
from legos_py.logic.sorts import INT, STRING, Sort
from legos_py.logic.source import InputError, Source, Span, suggestion
from legos_py.logic.syntax import STAMP
from legos_py.logic.theory import EventType

BUILT_IN = {"tp": 1, "ts": 1, "tpts": 2}
_SORTS = {"int": INT, "float": FLOAT, "string": STRING}
# WhyEnf marks with + or - what an enforcer may cause or suppress.
_DECLARATION = re.compile(r"([\w/:'-]+)\s*\(([^()]*)\)[+-]?\s*")
_FIELD = re.compile(r"\s*(?:([\w/'-]+)\s*:\s*)?(\w+)\s*")


def read_signature(source: Source) -> dict[str, EventType]:
    """A field without a label of its own is called `arg1`, `arg2` and so on."""
    text = re.sub(r"#[^\n]*", lambda comment: " " * len(comment[0]), source.text)
    events: dict[str, EventType] = {}
    at = len(text) - len(text.lstrip())
    while at < len(text):
        found = _DECLARATION.match(text, at)
        if found is None:
            raise InputError.at(
                Span(source, at, at + 1), "expected a declaration such as name(int, who:string)"
            )
        name, span = found[1], Span(source, *found.span(1))
        if name in events or name in BUILT_IN:
            raise InputError.at(span, f"'{name}' is already declared")
        events[name] = EventType(name, _fields(found[2], source, found.start(2)), span=span)
        at = found.end()
    return events


def _fields(text: str, source: Source, at: int) -> dict[str, Sort]:
    labels, sorts = [], []
    for part in text.split(",") if text.strip() else ():
        span, found = Span(source, at, at + len(part)), _FIELD.fullmatch(part)
        if found is None:
            raise InputError.at(span, "expected a type, or label:type")
        if found[2] not in _SORTS:
            raise InputError.at(span, f"the types are int, float and string{suggestion(found[2], _SORTS)}")
        labels.append(found[1] or "")
        sorts.append(_SORTS[found[2]])
        at += len(part) + 1
    fields = {}
    for number, (label, sort) in enumerate(zip(labels, sorts, strict=True), 1):
        name = label
        if not label.isidentifier() or labels.count(label) > 1 or label == STAMP:
            name = f"arg{number}"
            while name in labels:
                name += "_"
        fields[name] = sort
    return fields


def signature_beside(policy: str, advice: str = "name the signature with --sig") -> str:
    """The `.sig` file with the policy's name, or the only one in its folder."""
    own = os.path.splitext(policy)[0] + ".sig"
    folder = os.path.dirname(policy)
    if os.path.isfile(own):
        return own
    others = [name for name in os.listdir(folder or ".") if name.endswith(".sig")]
    if len(others) != 1:
        raise InputError.at(f"{policy}:1:1", f"there is no {own}; {advice}")
    return os.path.join(folder, others[0])
