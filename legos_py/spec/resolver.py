"""Declarations to a checked theory: the tables of names, and the order of the passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from legos_py.logic.limits import MAX_EXPANSION, allow_nesting
from legos_py.logic.source import Diagnostic, InputError, Span
from legos_py.logic.syntax import STAMP
from legos_py.logic.theory import EventType, Statement, Theory
from legos_py.spec.anchoring import check_anchoring
from legos_py.spec.declarations import (
    MAX_ERRORS,
    Broken,
    Declaration,
    Definition,
    EventDeclaration,
    Flag,
    SortDeclaration,
    StatementDeclaration,
)
from legos_py.spec.expansion import BUILT_IN_SORTS, Expander, Names, Silenced
from legos_py.spec.sizes import check_expansion
from legos_py.spec.typecheck import TypeChecker

_Named = TypeVar("_Named", SortDeclaration, EventDeclaration, Definition, StatementDeclaration)


def resolve(declarations: Iterable[Declaration], errors: list[Diagnostic]) -> Theory:
    """Check the declarations. Raises `InputError` with `errors` and all that it finds itself."""
    allow_nesting()
    declarations = list(declarations)

    def table(kind: type[_Named], *taken: Iterable[str]) -> dict[str, _Named]:
        found: dict[str, _Named] = {}
        for declaration in declarations:
            if isinstance(declaration, kind):
                if declaration.name in found or any(declaration.name in names for names in taken):
                    errors.append(Diagnostic(f"'{declaration.name}' is already declared", declaration.span))
                found.setdefault(declaration.name, declaration)
        return found

    def attempt(step: Callable[[_Named], object], declaration: _Named) -> None:
        if len(errors) >= MAX_ERRORS:
            errors[:] = dict.fromkeys(errors)
        if len(errors) >= MAX_ERRORS or names.size > MAX_EXPANSION:
            return
        try:
            with suppress(Silenced):
                step(declaration)
        except InputError as error:
            errors.extend(error.diagnostics)

    sorts = table(SortDeclaration, BUILT_IN_SORTS)
    events = table(EventDeclaration)
    broken = {
        name for declaration in declarations if isinstance(declaration, Broken) for name in declaration.names
    }
    names = Names(sorts, broken)
    names.definitions = table(Definition, events, names.enum_values)
    names.broken |= set(events)
    statements: list[Statement] = []

    def add_event(declaration: EventDeclaration) -> None:
        names.events[declaration.name] = _event(declaration, names, errors)

    def add_statement(declaration: StatementDeclaration) -> None:
        expander, before = Expander(names, errors), len(errors)
        expanded = expander.statement(declaration.formula)
        formula = TypeChecker(names, expander, errors).formula(expanded)
        if len(errors) == before and not expander.failed:
            errors.extend(check_anchoring(formula))
            statements.append(
                Statement(declaration.kind, declaration.name, formula, declaration.prose, declaration.extent)
            )

    written = table(StatementDeclaration).values()
    try:
        check_expansion((statement.formula for statement in written), names.definitions)
    except InputError as error:
        raise InputError(*errors, *error.diagnostics) from None
    for sort in sorts.values():
        attempt(lambda declaration: Expander(names, errors).declared_sort(declaration), sort)
    for event in events.values():
        attempt(add_event, event)
    for statement in written:
        attempt(add_statement, statement)
    for definition in names.definitions.values():
        if definition.name not in names.used:
            attempt(lambda declaration: Expander(names, errors).unused_definition(declaration), definition)
    if errors:
        raise InputError(*sorted(dict.fromkeys(errors), key=_place)[:MAX_ERRORS])
    flags = {declaration.name for declaration in declarations if isinstance(declaration, Flag)}
    return Theory(
        names.events,
        tuple(statement for statement in statements if statement.kind == "requirement"),
        tuple(statement for statement in statements if statement.kind != "requirement"),
        strict="strict" in flags,
        has_units="units" in flags,
    )


def _event(declaration: EventDeclaration, names: Names, errors: list[Diagnostic]) -> EventType:
    fields = {}
    for name, sort, span in declaration.fields:
        if name in fields or name == STAMP:
            errors.append(Diagnostic(f"'{declaration.name}' already has a field '{name}'", span))
        assert sort is not None
        try:
            fields[name] = Expander(names, errors).sort(sort)
        except InputError as error:
            errors.extend(error.diagnostics)
    if len(fields) < len(declaration.fields):
        raise Silenced
    return EventType(declaration.name, fields, declaration.auxiliary, declaration.span)


def _place(diagnostic: Diagnostic) -> tuple[str, int]:
    where = diagnostic.where
    return (where.source.name, where.start) if isinstance(where, Span) else (where or "", 0)
