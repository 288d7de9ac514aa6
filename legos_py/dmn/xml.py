"""Modellers' XML. Elements are matched by local name, as each tool spells the namespaces its own way."""

from __future__ import annotations

from collections.abc import Iterator
from os import PathLike
from typing import Any

from legos_py.logic.source import InputError

MAX_XML_BYTES = 50_000_000
Element = Any


def read_xml(path: str | PathLike[str], notation: str) -> Element:
    """The root of a `BPMN` or `DMN` file. No entity is expanded and nothing is fetched."""
    try:
        from lxml import etree
    except ImportError:
        raise InputError.without_extra("reading BPMN and DMN", "process") from None
    start = f"{path}:1:1"
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_XML_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError.at(start, f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(data) > MAX_XML_BYTES:
        raise InputError.at(start, f"{path} is larger than the limit of {MAX_XML_BYTES:,} bytes")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root: Element = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        place = f"{path}:{error.lineno or 1}:{(error.offset or 0) + 1}"
        raise InputError.at(place, f"this is not well-formed XML: {error.msg}") from None
    if root.getroottree().docinfo.doctype:
        raise InputError.at(start, f"a {notation} file must not have a DOCTYPE; entities are not expanded")
    if tag(root) != "definitions" or notation not in root.tag.upper():
        raise InputError.at(start, f"this is not a {notation} file: its root element is {root.tag}")
    root.getroottree().docinfo.URL = str(path)
    return root


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def where(element: Element) -> str:
    return f"{element.getroottree().docinfo.URL}:{element.sourceline}:1"


def children(element: Element, *names: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterchildren(*[f"{{*}}{name}" for name in names])


def child(element: Element, *path: str) -> Element:
    """The first element down this path, or None."""
    for name in path:
        element = next(children(element, name), None)
    return element


def text(element: Element, *path: str) -> str:
    element = child(element, *path)
    return "" if element is None else (element.text or "").strip()


def attribute(element: Element, name: str) -> str:
    """An attribute in any namespace; empty if there is none."""
    pairs = () if element is None else element.attrib.items()
    return next((value.strip() for key, value in pairs if key.rpartition("}")[2] == name), "")


def label(element: Element) -> str:
    return " ".join(element.get("name", "").split())
