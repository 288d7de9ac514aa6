"""Name resolution: expands constants, definitions and `_`, and gives each binder its own name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from legos_py.logic import sorts
from legos_py.logic.limits import MAX_EXPANSION, MAX_NESTING
from legos_py.logic.sorts import Sort
from legos_py.logic.source import Diagnostic, InputError, Span, suggestion
from legos_py.logic.syntax import (
    POINTS,
    POSITION,
    STAMP,
    Aggregate,
    At,
    Atom,
    Const,
    Expr,
    Field,
    Interval,
    Op,
    Quantifier,
    Temporal,
    Var,
    map_children,
)
from legos_py.logic.theory import EventType
from legos_py.spec.declarations import Definition, Range, SortDeclaration, SortName
from legos_py.spec.sizes import TOO_LARGE
from legos_py.spec.typecheck import AS_REAL, INVALID, TypeChecker

_SORTS = {"int": sorts.INT, "nat": sorts.NAT, "real": sorts.REAL, "bool": sorts.BOOL, "string": sorts.STRING}
BUILT_IN_SORTS = _SORTS | {name.upper(): sort for name, sort in _SORTS.items()}
# Each is a search through all names.
_MAX_HINTS = 20


class Silenced(Exception):
    """The declaration depends on one whose mistake has been reported."""


class Names:
    """Everything that a file declares."""

    def __init__(self, declared_sorts: Mapping[str, SortDeclaration], broken: set[str]) -> None:
        self.declared_sorts = declared_sorts
        self.broken = broken
        self.sorts: dict[str, Sort] = dict(BUILT_IN_SORTS)
        self.events: dict[str, EventType] = {}
        self.definitions: Mapping[str, Definition] = {}
        self.used: set[str] = set()
        self.size = 0
        self.constants: dict[str, Const | None] = {}  # None if it has a mistake
        self.hints: dict[tuple[str, Span | None], str] = {}
        self.enum_values: dict[str, list[Sort]] = {}
        for name, definition, _ in declared_sorts.values():
            if definition is not None and not isinstance(definition, SortName):
                self.sorts[name] = sorts.enumeration(name, *dict.fromkeys(value.name for value in definition))
                for value in self.sorts[name].values:
                    self.enum_values.setdefault(value, []).append(self.sorts[name])


class _Argument(NamedTuple):
    """What a definition's parameter stands for. Each use is expanded afresh in the caller's scope."""

    expr: Expr
    scope: _Scope
    active: tuple[str, ...]


_Scope = Mapping[str, Var | _Argument]


class Expander:
    """Expands one declaration. What it learns about variables goes to the type checker."""

    def __init__(self, names: Names, errors: list[Diagnostic]) -> None:
        self._names = names
        self._errors = errors
        self._active: tuple[str, ...] = ()  # definitions being expanded, to catch recursion
        self._depth = 0
        self._renamed: dict[str, int] = {}
        self.failed = False
        self.domains: dict[str, Sort | str | None] = {}
        self.arguments: list[tuple[Expr, Sort]] = []  # of definitions that state their sorts

    def statement(self, formula: Expr) -> Expr:
        return self._expand(formula, {})

    def unused_definition(self, definition: Definition) -> None:
        """Check its names at least; sorts depend on the arguments."""
        if definition.name in self._names.events:
            raise Silenced
        if definition.is_const:
            self._expand(Var(definition.name, None, definition.span), {})
        else:
            self._expand(Atom(definition.name, (INVALID,) * len(definition.parameters), definition.span), {})

    def declared_sort(self, declaration: SortDeclaration) -> Sort:
        name, definition, span = declaration
        if name not in self._names.sorts:
            if len(self._active) > MAX_NESTING:
                raise InputError.at(span, f"sorts are nested deeper than the limit of {MAX_NESTING} levels")
            if f"sort {name}" in self._active:
                raise InputError.at(span, f"the sort '{name}' is defined in terms of itself")
            self._active += (f"sort {name}",)
            self._names.sorts[name] = (
                self.sort(definition) if isinstance(definition, SortName) else sorts.opaque(name)
            )
            self._active = self._active[:-1]
        return self._names.sorts[name]

    def sort(self, written: SortName | Sort, scope: _Scope | None = None) -> Sort:
        if isinstance(written, Sort):
            return written
        name, bounds, span = written
        if name in self._names.declared_sorts:
            sort = self.declared_sort(self._names.declared_sorts[name])
        elif name in BUILT_IN_SORTS:
            sort = BUILT_IN_SORTS[name]
        else:
            raise self._unknown("sort", name, [*_SORTS, *self._names.declared_sorts], span)
        if bounds is None:
            return sort
        if sort != sorts.INT:
            raise InputError.at(bounds.span, "only 'int' takes a range")
        low, high = self._bounds(bounds, scope or {})
        if high is not None and high < low:
            raise InputError.at(bounds.span, "this range has no values")
        return sorts.integers(low, high)

    def _bounds(self, bounds: Range, scope: _Scope) -> tuple[int, int | None]:
        low = self._whole_number(bounds.low, scope) + bounds.low_open
        return low, None if bounds.high is None else self._whole_number(bounds.high, scope) - bounds.high_open

    def _whole_number(self, expr: Expr, scope: _Scope) -> int:
        value = self._constant(expr, scope).value
        if type(value) is not int:
            raise InputError.at(expr.span, "a bound must be a whole number")
        return value

    def _constant(self, expr: Expr, scope: _Scope) -> Const:
        expanded = self._expand(expr, scope)
        checked = TypeChecker(self._names, self, self._errors).term(expanded)
        if checked is INVALID:
            raise Silenced
        if not isinstance(checked, Const):
            raise InputError.at(expr.span, "this must be a constant")
        return checked

    def _interval(self, written: Range | Interval, scope: _Scope) -> Interval:
        if isinstance(written, Interval):
            return written
        low, high = self._bounds(written, scope)
        if low - written.low_open < 0:
            raise InputError.at(written.span, "an interval cannot start below 0")
        if high is not None and high + written.high_open < low - written.low_open:
            raise InputError.at(written.span, "this interval ends before it starts")
        return Interval(low, high)

    def _unknown(self, what: str, name: str, known: Iterable[str], span: Span | None) -> Exception:
        if name in self._names.broken and name not in self._names.events:
            return Silenced()
        if span is not None and (found := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", span.text)):
            span = Span(span.source, span.start + found.start(), span.start + found.end())
        hints = self._names.hints
        if (name, span) not in hints and len(hints) < _MAX_HINTS:
            hints[name, span] = suggestion(name, known)
        return InputError.at(span, f"unknown {what} '{name}'{hints.get((name, span), '')}")

    def _expand(self, expr: Expr, scope: _Scope) -> Expr:
        """A mistake is recorded and replaced by `INVALID`, so that the rest is still checked."""
        self._names.size += 1
        if self._names.size > MAX_EXPANSION:
            raise _Overflow(expr.span, TOO_LARGE)
        if self._depth > MAX_NESTING:
            raise _Overflow(
                expr.span,
                f"with definitions expanded, this is nested deeper than the limit of {MAX_NESTING} levels",
            )
        depth, active = self._depth, self._active
        self._depth += 1
        try:
            return self._resolve(expr, scope)
        except _Overflow:
            raise
        except InputError as error:
            self._errors += error.diagnostics
        except Silenced:
            pass
        finally:
            self._depth, self._active = depth, active
        self.failed = True
        return INVALID

    def _resolve(self, expr: Expr, scope: _Scope) -> Expr:
        match expr:
            case Field():
                return self._field(expr, scope)
            case Op():
                return Op(expr.op, tuple([self._expand(arg, scope) for arg in expr.args]), expr.span)
            case Var():
                return self._name(expr, scope)
            case Atom():
                return self._call(expr, scope)
            case Temporal():
                args = tuple([self._expand(arg, scope) for arg in expr.args])
                return Temporal(expr.op, args, self._interval(expr.interval, scope), expr.span)
            case At():
                return At(
                    self._owner(expr.owner, scope, expr.span), self._expand(expr.body, scope), expr.span
                )
            case Quantifier() | Aggregate():
                return self._binder(expr, scope)
        return map_children(expr, lambda child: self._expand(child, scope))

    def _binder(self, expr: Quantifier | Aggregate, scope: _Scope) -> Expr:
        domain: Any = expr.domain
        if not isinstance(domain, str):
            domain = None if domain is None else self.sort(domain, scope)
        elif domain == POINTS and expr.op == "sum":
            raise InputError.at(expr.span, "count and sum range over an event, not over time points")
        elif domain != POINTS and domain not in self._names.events:
            raise self._unknown("event", domain, self._names.events, expr.span)
        if expr.name in self._names.enum_values or expr.name == "_":
            raise InputError.at(
                expr.span, f"'{expr.name}' already has a meaning, so it cannot name a variable"
            )
        name = self._fresh(expr.name, domain)
        inner = {**scope, expr.name: Var(name)}
        body = self._expand(expr.body, inner)
        if isinstance(expr, Quantifier):
            return Quantifier(expr.op, name, domain, body, expr.span)
        return Aggregate(expr.op, name, domain, self._expand(expr.term, inner), body, expr.span)

    def _fresh(self, wanted: str, domain: Sort | str | None) -> str:
        name = wanted
        while name in self.domains or name in self._names.enum_values:
            self._renamed[wanted] = self._renamed.get(wanted, 1) + 1
            name = f"{wanted}_{self._renamed[wanted]}"
        self.domains[name] = domain
        return name

    def _name(self, expr: Var, scope: _Scope) -> Expr:
        name, span = expr.name, expr.span
        match scope.get(name):
            case Var(name=unique):
                return Var(unique, None, span)
            case _Argument(argument, outer, active):
                self._active = active
                return self._expand(argument, outer)
        if name in self._names.enum_values:
            return Const(name, self._names.enum_values[name][0], span)
        if name in self._names.definitions:
            return self._call(Atom(name, (), span), scope)
        if name == "_":
            raise InputError.at(span, "'_' can only stand for a whole argument of an event or a definition")
        if name in self._names.events:
            blanks = ", ".join("_" for _ in self._names.events[name].fields)
            raise InputError.at(span, f"'{name}' is an event; write {name}({blanks})")
        raise self._unknown("name", name, [*scope, *self._names.enum_values, *self._names.definitions], span)

    def _owner(self, name: str, scope: _Scope, span: Span | None) -> str:
        owner = self._name(Var(name, None, span), scope) if name in scope else None
        if owner is None:
            raise self._unknown("object", name, scope, span)
        if owner is INVALID:
            raise Silenced
        if not isinstance(owner, Var) or not isinstance(self.domains[owner.name], str):
            raise InputError.at(
                span, f"'{name}' is a value, not an object such as 'forall {name} in Event' binds"
            )
        return owner.name

    def _field(self, expr: Field, scope: _Scope) -> Expr:
        owner = self._owner(expr.owner, scope, expr.span)
        if expr.name in (STAMP, POSITION):
            return Field(owner, expr.name, sorts.NAT, expr.span)
        domain = str(self.domains[owner])
        fields = {} if domain == POINTS else self._names.events[domain].fields
        if expr.name not in fields:
            hint = suggestion(expr.name, [*fields, STAMP])
            raise InputError.at(expr.span, f"'{domain}' has no field '{expr.name}'{hint}")
        return Field(owner, expr.name, fields[expr.name], expr.span)

    def _call(self, call: Atom, scope: _Scope) -> Expr:
        names = self._names
        event = names.events.get(call.event)
        definition = None if event else names.definitions.get(call.event)
        if event is None and definition is None:
            raise self._unknown(
                "event or definition", call.event, [*names.events, *names.definitions], call.span
            )
        wanted = (
            list(event.fields) if event else [p.name for p in definition.parameters] if definition else []
        )
        if len(call.args) != len(wanted):
            count = f"{len(wanted)} argument{'s' * (len(wanted) != 1)}"
            message = f"{call.event}({', '.join(wanted)}) takes {count}, not {len(call.args)}"
            raise InputError.at(call.span, message)
        args, wildcards = list(call.args), []
        for index, arg in enumerate(args):
            if isinstance(arg, Var) and arg.name == "_":
                wildcards.append(self._fresh(f"_{wanted[index]}", None))
                # No written name has a space in it, so this one hides none.
                args[index] = Var(f"_ {index}", None, arg.span)
                scope = {**scope, f"_ {index}": Var(wildcards[-1])}
        if wildcards and len(wildcards) + self._depth > MAX_NESTING:
            raise _Overflow(
                call.span, f"each '_' counts as a level, and this is past the limit of {MAX_NESTING} levels"
            )
        if definition is None:
            result: Expr = Atom(call.event, tuple([self._expand(arg, scope) for arg in args]), call.span)
        else:
            result = self._apply(definition, args, scope, call.span)
        for name in reversed(wildcards):
            result = Quantifier("exists", name, None, result, call.span)
        return result

    def _apply(self, definition: Definition, args: list[Expr], scope: _Scope, span: Span | None) -> Expr:
        if definition.name in self._active:
            raise InputError.at(span, f"'{definition.name}' is defined in terms of itself")
        self._names.used.add(definition.name)
        inner: dict[str, Var | _Argument] = {}
        for parameter, arg in zip(definition.parameters, args, strict=True):
            if parameter.name in inner:
                raise InputError.at(parameter.span, f"there is already a parameter '{parameter.name}'")
            # Checked here as well, since the body may never use it.
            expanded = self._expand(arg, scope)
            sort = None if parameter.sort is None else self.sort(parameter.sort)
            if sort is not None:
                self.arguments.append((expanded, sort))
            # An integer becomes a real here, or `/` in the body would truncate it.
            passed = Op(AS_REAL, (arg,), arg.span) if sort == sorts.REAL else arg
            inner[parameter.name] = _Argument(passed, scope, self._active)
        self._active += (definition.name,)
        if not definition.is_const:
            return self._expand(definition.body, inner)
        constants = self._names.constants
        if definition.name not in constants:
            constants[definition.name] = None
            constants[definition.name] = self._constant(definition.body, inner)
        if (value := constants[definition.name]) is None:
            raise Silenced
        return Const(value.value, value.sort, span)


class _Overflow(InputError):
    """A limit was passed; unlike other mistakes, it ends the declaration's expansion."""

    def __init__(self, span: Span | None, message: str) -> None:
        super().__init__(Diagnostic(message, span))
