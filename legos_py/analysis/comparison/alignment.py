"""Two versions of a theory over one vocabulary, each with its own meaning kept."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from legos_py.logic.sorts import Sort, enumeration, integers
from legos_py.logic.source import InputError
from legos_py.logic.syntax import (
    TRUE,
    Aggregate,
    Const,
    Expr,
    Field,
    Interval,
    Op,
    Quantifier,
    Temporal,
    Var,
    conjunction,
    constant,
    disjunction,
    map_children,
    walk,
)
from legos_py.logic.theory import EventType, Statement, Theory

_DISTINCT_STAMPS = Temporal("always", (Op("not", (Temporal("next", (TRUE,), Interval(0, 0)),)),))


def align(old: Theory, new: Theory) -> tuple[Theory, Theory]:
    """What one version's declarations rule out and the other's allow becomes a requirement of the first."""
    enums = _enumerations(old, new)
    events = {
        name: _merged(old.events.get(name, event), new.events.get(name, event), enums)
        for name, event in {**old.events, **new.events}.items()
    }
    shared = Theory(events, strict=old.strict and new.strict, has_units=old.has_units or new.has_units)

    def moved(theory: Theory) -> Theory:
        requirements = [
            s._replace(formula=_widened(s.formula, events, enums, {})) for s in theory.requirements
        ]
        return shared._replace(requirements=(*requirements, *_declared_limits(theory, shared)))

    return moved(old), moved(new)


def _enumerations(*theories: Theory) -> dict[str, Sort]:
    values: dict[str, dict[str, None]] = {}
    for theory in theories:
        sorts = [sort for event in theory.events.values() for sort in event.fields.values()]
        for part in (part for statement in theory.requirements for part in walk(statement.formula)):
            if isinstance(part, Const):
                sorts.append(part.sort)
            elif isinstance(part, Quantifier) and isinstance(part.domain, Sort):
                sorts.append(part.domain)
        for sort in sorts:
            if sort.kind == "enum":
                values.setdefault(sort.name, {}).update(dict.fromkeys(sort.values))
    return {name: enumeration(name, *members) for name, members in values.items()}


def _merged(old: EventType, new: EventType, enums: Mapping[str, Sort]) -> EventType:
    def refusal() -> InputError:
        before, after = (", ".join(f"{name}: {sort}" for name, sort in e.fields.items()) for e in (old, new))
        return InputError.at(
            new.span,
            f"the versions cannot be compared: {old.name}({before}) has become {new.name}({after});"
            " only a field's range or the values of its enumeration may change",
        )

    if list(old.fields) != list(new.fields):
        raise refusal()
    fields = {}
    for name, a, b in zip(old.fields, old.fields.values(), new.fields.values(), strict=True):
        if a.kind == b.kind == "enum" and a.name == b.name:
            fields[name] = enums[a.name]
        elif a == b:
            fields[name] = a
        elif a.kind != "int" or b.kind != "int":
            raise refusal()
        elif a.low is None or b.low is None:
            fields[name] = Sort("int")
        else:
            high = None if a.high is None or b.high is None else max(a.high, b.high)
            fields[name] = integers(min(a.low, b.low), high)
    return new._replace(fields=fields)


def _widened(
    expr: Expr, events: Mapping[str, EventType], enums: Mapping[str, Sort], owners: Mapping[str, str]
) -> Expr:
    match expr:
        case Field() if owners[expr.owner] in events:
            return replace(expr, sort=events[owners[expr.owner]].fields.get(expr.name, expr.sort))
        case Const(sort=Sort(kind="enum", name=name)) | Var(sort=Sort(kind="enum", name=name)):
            return replace(expr, sort=enums[name])
        case Quantifier(domain=Sort(kind="enum") as sort) if sort != enums[sort.name]:
            wide, body = enums[sort.name], _widened(expr.body, events, enums, owners)
            guard = _within(Var(expr.name, wide), sort, wide)
            guarded = Op("->" if expr.op == "forall" else "and", (guard, body), body.span)
            return replace(expr, domain=wide, body=guarded)
        case Quantifier(domain=str(event)) | Aggregate(domain=str(event)):
            owners = {**owners, expr.name: event}
    return map_children(expr, lambda child: _widened(child, events, enums, owners))


def _declared_limits(theory: Theory, shared: Theory) -> Iterator[Statement]:
    if theory.strict and not shared.strict:
        yield Statement("requirement", "(time strict)", _DISTINCT_STAMPS)
    for event in theory.events.values():
        for name, sort in event.fields.items():
            wide = shared.events[event.name].fields[name]
            if (guard := _within(Field("e", name, wide), sort, wide)) != TRUE:
                formula = Quantifier("forall", "e", event.name, guard)
                yield Statement("requirement", f"(the sort of {event.name}.{name})", formula)


def _within(term: Expr, sort: Sort, wide: Sort) -> Expr:
    if set(sort.values) != set(wide.values):
        return disjunction(Op("=", (term, Const(value, wide))) for value in sort.values)
    ends = ((">=", sort.low, wide.low), ("<=", sort.high, wide.high))
    return conjunction(
        Op(op, (term, constant(end))) for op, end, far in ends if end is not None and end != far
    )
