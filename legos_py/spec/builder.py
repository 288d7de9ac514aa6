"""A specification declared from Python."""

from __future__ import annotations

from typing import Any

from legos_py.logic import sorts
from legos_py.logic.source import InputError
from legos_py.spec.declarations import (
    Declaration,
    EventDeclaration,
    Flag,
    Parameter,
    SortDeclaration,
    StatementDeclaration,
)
from legos_py.spec.formulas import EventSymbol, SortLike, SortSymbol, as_sort, tree
from legos_py.spec.resolver import resolve
from legos_py.spec.specification import Specification


class Builder:
    """Collects declarations; `build` checks them as a file's would be."""

    def __init__(self, *, strict: bool = False, seconds: bool = False) -> None:
        """`strict` is `time strict`. With `seconds`, timelines show stamps as days, hours and so on."""
        self._declarations: list[Declaration] = [
            Flag(name) for name, on in (("strict", strict), ("units", seconds)) if on
        ]

    def sort(self, name: str, *values: str) -> SortSymbol:
        """An enumeration, or an opaque sort if no values are given."""
        members = tuple(Parameter(_checked(value), None, None) for value in values)
        self._declarations.append(SortDeclaration(_checked(name), members or None, None))
        return SortSymbol(sorts.enumeration(name, *dict.fromkeys(values)) if values else sorts.opaque(name))

    def event(self, name: str, /, **fields: SortLike) -> EventSymbol:
        return self._event(name, fields, auxiliary=False)

    def auxiliary_event(self, name: str, /, **fields: SortLike) -> EventSymbol:
        return self._event(name, fields, auxiliary=True)

    def requirement(self, name: str, formula: Any, prose: str | None = None) -> None:
        self._statement("requirement", name, formula, prose)

    def property(self, name: str, formula: Any, prose: str | None = None) -> None:
        self._statement("property", name, formula, prose)

    def scenario(self, name: str, formula: Any, prose: str | None = None) -> None:
        self._statement("scenario", name, formula, prose)

    def build(self) -> Specification:
        return Specification(resolve(self._declarations, []))

    def _event(self, name: str, fields: dict[str, SortLike], auxiliary: bool) -> EventSymbol:
        parameters = tuple(Parameter(_checked(field), as_sort(sort), None) for field, sort in fields.items())
        self._declarations.append(EventDeclaration(_checked(name), parameters, auxiliary, None))
        return EventSymbol(name)

    def _statement(self, kind: str, name: str, formula: Any, prose: str | None) -> None:
        self._declarations.append(
            StatementDeclaration(_checked(name), kind, prose, tree(formula), None, None)
        )


def _checked(name: str) -> str:
    if not name.isidentifier() or name in ("time", "_"):
        raise InputError.at(None, f"{name!r} cannot be used as a name")
    return name
