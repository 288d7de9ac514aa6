"""Reading an ontology in any of five syntaxes, with its imports. Nothing is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from os import PathLike
from pathlib import Path
from urllib.parse import unquote, urlsplit

from legos_py.logic.limits import MAX_INCLUDES, allow_nesting
from legos_py.logic.source import InputError, Source
from legos_py.owl.ontology import Document, Ontology
from legos_py.owl.syntax import UNREAD, Axiom

MAX_ONTOLOGY_BYTES = 50_000_000
_SUFFIXES = (".owl", ".rdf", ".ttl", ".omn", ".ofn", ".owx", ".nt")
# Editors save every syntax as `.owl`, so the text decides and the suffix does not.
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!|[\w:.-]+\s+[\w:]+\s*=)|\xff\xfe<|\xfe\xff\0<")
_COMMENTS = r"(?:\s|#[^\n]*)*+"
_FUNCTIONAL = re.compile(_COMMENTS + r"(Prefix|Ontology)\s*\(")
_MANCHESTER = re.compile(_COMMENTS + r"(Prefix|Ontology|Class|[A-Z]\w+Property|Datatype|Individual):\s")


def load_ontology(path: str | PathLike[str], imports: Iterable[str | PathLike[str]] = ()) -> Ontology:
    """The file at `path`, the files in `imports`, and whatever they import from local files."""
    files = {Path(file).resolve(): _read_file(Path(file)) for file in (path, *imports)}
    missing: list[Axiom] = []
    beside: dict[Path, Document | None] = {}
    waiting = list(files)
    for file in waiting:
        for iri in files[file].imports:
            if any(iri in document.iris for document in files.values()):
                continue
            found = _locate(iri, file.parent, beside)
            if found is None:
                missing.append(_missing(iri))
            elif found not in files:
                if len(files) >= MAX_INCLUDES:
                    raise InputError.at(f"{path}:1:1", f"it imports more than {MAX_INCLUDES:,} files")
                files[found] = beside.get(found) or _read_file(found)
                waiting.append(found)
    return _combine(list(files.values()), missing, str(path))


def parse_ontology(text: str, name: str = "<ontology>") -> Ontology:
    document = _read(text.encode(), name, "urn:legos:ontology")
    return _combine([document], [_missing(iri) for iri in document.imports], name)


def _missing(iri: str) -> Axiom:
    return (UNREAD, f"Import(<{iri}>)", "no local file holds it, and nothing is fetched")


def _combine(documents: list[Document], missing: list[Axiom], name: str) -> Ontology:
    declared: dict[str, set[str]] = {}
    prefixes: dict[str, str] = {}
    for document in reversed(documents):
        prefixes.update(document.prefixes)
        for iri, sorts in document.declared.items():
            declared.setdefault(iri, set()).update(sorts)
    try:
        axioms = [axiom for document in documents for axiom in document.axioms(declared)]
    except RecursionError:
        raise InputError.at(f"{name}:1:1", "an expression is nested too deeply") from None
    return Ontology([*axioms, *missing], prefixes)


def _locate(iri: str, folder: Path, beside: dict[Path, Document | None]) -> Path | None:
    for candidate in _stated_places(iri, folder):
        if candidate.is_file():
            return candidate.resolve()
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() in _SUFFIXES and file.is_file():
            if file not in beside:
                beside[file] = None
                with suppress(InputError):  # a broken neighbour is not the import
                    beside[file] = _read_file(file)
            if (document := beside[file]) and iri in document.iris:
                return file
    return None


def _stated_places(iri: str, folder: Path) -> Iterator[Path]:
    from urllib.request import url2pathname

    from legos_py.owl.owl_xml import read_catalog

    catalog = folder / "catalog-v001.xml"  # as Protégé writes it
    entries = read_catalog(_bytes(catalog), str(catalog)) if catalog.is_file() else {}
    with suppress(ValueError):
        place = urlsplit(entries.get(iri, iri))
        if place.scheme in ("", "file") and not place.netloc and not unquote(place.path).startswith("//"):
            yield folder / url2pathname(place.path)


def _bytes(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_ONTOLOGY_BYTES + 1)
    except OSError as error:
        raise InputError.at(f"{path}:1:1", f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_ONTOLOGY_BYTES:
        raise InputError.at(f"{path}:1:1", f"{path} is larger than the limit of {MAX_ONTOLOGY_BYTES:,} bytes")
    return data


def _read_file(path: Path) -> Document:
    return _read(_bytes(path), str(path), path.resolve().as_uri())


def _read(data: bytes, name: str, base: str) -> Document:
    allow_nesting()
    if _XML.match(data):
        from legos_py.owl.owl_xml import is_owl_xml, read_owl_xml

        if is_owl_xml(data, name):
            return read_owl_xml(data, name, base)
        return _read_rdf(data, "xml", name, base)
    try:
        source = Source(name, TextIOWrapper(BytesIO(data), "utf-8-sig").read())
    except UnicodeDecodeError:
        raise InputError.at(f"{name}:1:1", f"{name} is not UTF-8 text; save it as UTF-8") from None
    if re.fullmatch(_COMMENTS, source.text):
        raise InputError.at(f"{name}:1:1", "the ontology is empty")
    if _FUNCTIONAL.match(source.text):
        from legos_py.owl.functional import read_functional

        return read_functional(source, base)
    if _MANCHESTER.match(source.text):
        from legos_py.owl.manchester import read_manchester

        return read_manchester(source, base)
    return _read_rdf(source.text.encode(), "turtle", name, base)


def _read_rdf(data: bytes, syntax: str, name: str, base: str) -> Document:
    need_rdflib(f"reading {name}")
    from legos_py.owl.rdf_graphs import read_rdf

    return read_rdf(data, syntax, name, base)


def need_rdflib(purpose: str) -> None:
    from importlib.util import find_spec

    if find_spec("rdflib") is None:
        raise InputError.without_extra(purpose, "kb")
