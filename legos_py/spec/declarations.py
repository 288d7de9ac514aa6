"""Declarations as they were written, before names are resolved.

Their formulas are unchecked trees: any name is a `Var`, any call an `Atom`, and the sorts and
intervals in them may still hold constants' names.
"""

from __future__ import annotations

from typing import NamedTuple

from legos_py.logic.sorts import Sort
from legos_py.logic.source import Span
from legos_py.logic.syntax import Expr

MAX_ERRORS = 100  # reading stops after this many


class Range(NamedTuple):
    """An interval of time or of integers. `high` is None for `*`."""

    low: Expr
    high: Expr | None
    low_open: bool
    high_open: bool
    span: Span | None


class SortName(NamedTuple):
    name: str
    range: Range | None
    span: Span | None


class Parameter(NamedTuple):
    name: str
    sort: SortName | Sort | None
    span: Span | None


class SortDeclaration(NamedTuple):
    name: str
    definition: SortName | tuple[Parameter, ...] | None  # an alias, an enumeration, or opaque
    span: Span | None


class EventDeclaration(NamedTuple):
    name: str
    fields: tuple[Parameter, ...]
    auxiliary: bool
    span: Span | None


class Definition(NamedTuple):
    """A `const` or a `define`."""

    name: str
    parameters: tuple[Parameter, ...]
    body: Expr
    is_const: bool
    span: Span | None


class StatementDeclaration(NamedTuple):
    name: str
    kind: str
    prose: str | None
    formula: Expr
    span: Span | None  # the name
    extent: Span | None  # the whole declaration


class Include(NamedTuple):
    path: str
    span: Span


class Broken(NamedTuple):
    """A declaration with a syntax error. Uses of its names raise no further errors."""

    names: frozenset[str]


class Flag(NamedTuple):
    name: str  # "strict" or "units"


Declaration = SortDeclaration | EventDeclaration | Definition | StatementDeclaration | Include | Broken | Flag
