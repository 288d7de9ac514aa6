"""Kinds of effect, calls of them, and recorded runs."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.sorts import NAT, REAL, Sort, Value, enumeration
from legos_py.logic.source import InputError, suggestion
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event, TimePoint, Trace
from legos_py.spec.formulas import as_sort

Nat = Annotated[int, NAT]


class EffectType(NamedTuple):
    name: str
    fields: Mapping[str, Sort]
    iri: str | None = None
    field_iris: Mapping[str, str] = {}

    @property
    def event(self) -> EventType:
        return EventType(self.name, self.fields)


Vocabulary = Mapping[str, EffectType]


class Call(NamedTuple):
    """One effect. Under `verify`, its arguments, time and condition may be symbolic."""

    name: str
    args: Mapping[str, Any]
    time: Any = None
    condition: Any = True

    def when(self, condition: Any) -> Call:
        """The same call, made only if the condition holds."""
        return self._replace(condition=condition if self.condition is True else self.condition & condition)

    def __repr__(self) -> str:
        args = {**self.args, **({} if self.time is None else {"time": self.time})}
        return f"{self.name}({', '.join(f'{name}={value!r}' for name, value in args.items())})"


Step = Call | Event | Mapping[str, Any]
Run = Iterable[Step | TimePoint]


def merged(one: Vocabulary, other: Vocabulary) -> Vocabulary:
    if one is other or not one or not other:
        return one or other
    for name in one.keys() & other.keys():
        if one[name] != other[name]:
            raise InputError.at(None, f"the effect '{name}' is declared twice, in different ways")
    return {**one, **other}


def checked_iri(iri: str) -> str:
    if not re.fullmatch(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]+', iri):
        raise InputError.at(None, f"{iri!r} is not an absolute IRI")
    return iri


def sort_for(name: str, kind: Any) -> Sort:
    """The sort of the field or input so named, from a type annotation."""
    if not name.isidentifier() or name.startswith("_") or name == "time":
        raise InputError.at(None, f"{name!r} cannot name a field or an input")
    if get_origin(kind) is Annotated:
        kind, *notes = get_args(kind)
        kind = next((note for note in notes if isinstance(note, Sort | range)), kind)
    is_enum = isinstance(kind, type) and issubclass(kind, StrEnum)
    values = list(kind) if is_enum else get_args(kind) if get_origin(kind) is Literal else ()
    if values and all(isinstance(value, str) for value in values):
        return enumeration("choice", *sorted(map(str, values)))
    try:
        return REAL if kind in (float, Decimal) else as_sort(kind)
    except InputError:
        kinds = "str, int, Nat, bool, float, Decimal, Fraction, a range, a Literal of strings or a StrEnum"
        raise InputError.at(None, f"'{name}' has the type {kind!r}; use {kinds}") from None


def parameters(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Sort]:
    """The sorts of a function's parameters. Those `given` replace its annotations."""
    names, title = inspect.signature(function).parameters, getattr(function, "__name__", "the function")
    try:
        kinds = (
            given
            if names.keys() <= given.keys()
            else get_type_hints(function, include_extras=True) | {**given}
        )
    except (NameError, TypeError) as error:
        raise InputError.at(None, f"the annotations of {title} cannot be read: {error}") from None
    for name in given.keys() - names.keys():
        raise InputError.at(None, f"{title} has no parameter '{name}'{suggestion(name, names)}")
    for name, parameter in names.items():
        if name not in kinds or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            raise InputError.at(None, f"the parameter '{parameter}' of {title} needs one name and a type")
    return {name: sort_for(name, kinds[name]) for name in names}


def exact(value: Any) -> Value:
    """A float is the decimal that it prints as, and a `timedelta` or `datetime` is seconds."""
    if type(value) in (str, int, bool, Fraction):
        return value  # type: ignore[no-any-return]
    if isinstance(value, datetime) and value.tzinfo is not None:
        value -= datetime(1970, 1, 1, tzinfo=UTC)
    if isinstance(value, timedelta):
        whole = value.days * 86_400 + value.seconds
        value = whole + Fraction(value.microseconds, 10**6) if value.microseconds else whole
    elif isinstance(value, float | Decimal):
        number = Decimal(str(value))
        if number.is_finite() and abs(number.adjusted()) < MAX_DIGITS:
            value = Fraction(number)
    elif isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | Fraction):
        return value.numerator if value.denominator == 1 else value
    raise InputError.at(
        None, f"{value!r} is not a text, a truth value, a finite number or a time with its zone"
    )


def describe(sort: Sort) -> str:
    if sort.kind == "enum":
        return f"one of {', '.join(map(repr, sort.values))}"
    if sort.low is not None:
        return f"a whole number from {sort.low} " + ("up" if sort.high is None else f"to {sort.high}")
    return {"bool": "true or false", "int": "a whole number", "real": "a number"}.get(sort.kind, "a text")


def value_for(name: str, sort: Sort, value: Any) -> Value:
    if type(value) is str and sort.kind == "string":
        return value
    try:
        number = value if type(value) is int else exact(value)
    except InputError:
        number = None
    if number is None or not sort.contains(number):
        raise InputError.at(None, f"'{name}' must be {describe(sort)}, not {_spelt(value)}")
    return Fraction(number) if sort.kind == "real" else number


def _spelt(value: Any) -> str:
    return str(value) if isinstance(value, Decimal | datetime | timedelta) else repr(value)


def effect_of(call: Call, effects: Vocabulary) -> EffectType:
    effect = effects.get(call.name)
    if effect is None:
        hint = suggestion(call.name, effects) or "; if it may happen freely, name it with beside()"
        raise InputError.at(None, f"the contract knows no effect {call.name!r}{hint}")
    if call.args.keys() != effect.fields.keys():
        for name in call.args:
            if name not in effect.fields:
                raise InputError.at(None, no_field(effect, str(name)))
        missing = next(name for name in effect.fields if name not in call.args)
        raise InputError.at(None, f"this {call.name} lacks its field '{missing}'")
    return effect


def no_field(effect: EffectType, name: str) -> str:
    hint = (
        suggestion(name, effect.fields) or f"; its declared fields are: {', '.join(effect.fields) or 'none'}"
    )
    return f"'{effect.name}' has no field {name!r}{hint}"


def as_call(step: Step, time: Any = None) -> Call:
    if isinstance(step, Call):
        return step
    if isinstance(step, Event):
        args = step.args
        return Call(step.name, args, args.pop("time", time))
    if isinstance(step, Mapping):
        for key in step:
            if key not in ("name", "args", "time"):
                raise InputError.at(None, f"{key!r} is not 'name', 'args' or 'time'; fields go under 'args'")
        name, args = step.get("name"), step.get("args", {})
        if isinstance(name, str) and isinstance(args, Mapping):
            return Call(name, args, step.get("time", time))
    raise InputError.at(
        None,
        'expected a call such as Email(addr="a"), or {"name": ..., "args": {...}} with an optional "time"',
    )


def calls_in(run: Run) -> Iterator[Call]:
    """A time point of a trace, or of its JSON, gives its events in order."""
    for step in run:
        if isinstance(step, Call):
            yield step
        elif isinstance(step, TimePoint):
            yield from (as_call(event, step.time) for event in step.events)
        elif isinstance(step, Mapping) and step.keys() == {"time", "events"} and type(step["events"]) is list:
            yield from (as_call(event, step["time"]) for event in step["events"])
        else:
            yield as_call(step)


def time_point(call: Call, effects: Vocabulary, earliest: int, is_timed: bool) -> TimePoint:
    """The checked call, alone in its time point. Times matter only to a contract that `is_timed`."""
    fields, args = effect_of(call, effects).fields, call.args
    values = tuple([value_for(name, sort, args[name]) for name, sort in fields.items()])
    time = earliest
    if is_timed:
        if call.time is None:
            raise InputError.at(None, f"the contract speaks of time, so this {call.name} needs its time")
        time = _seconds(call.time)
        if time < earliest:
            raise InputError.at(None, f"time goes back from {earliest} to {time}")
    return TimePoint(time, (Event(call.name, tuple(fields), values),))


def _seconds(time: Any) -> int:
    if type(time) is int and time >= 0:
        return time
    with suppress(ValueError, InputError):
        seconds = exact(datetime.fromisoformat(time) if isinstance(time, str) else time)
        if type(seconds) is int and seconds >= 0:
            return seconds
    # Rounding could turn a missed deadline into a met one.
    kinds = "a whole number from 0 up, or an ISO date and time with its zone and no fraction of a second"
    raise InputError.at(None, f"'time' must be {kinds}, not {_spelt(time)}")


def happens(call: Call) -> bool:
    if not isinstance(call.condition, bool):
        raise InputError.at(None, "the condition of a recorded effect must be True or False")
    return call.condition


def trace_of(run: Run, effects: Vocabulary, is_timed: bool) -> Trace:
    """One time point for each effect, and so none for the empty run."""
    points: list[TimePoint] = []
    time = 0
    try:
        for call in calls_in(run):
            if happens(call):
                points.append(time_point(call, effects, time, is_timed))
                time = points[-1].time
    except InputError as error:
        problem = error.diagnostics[0]
        raise InputError.at(
            problem.where, f"effect {len(points) + 1} of the run: {problem.message}"
        ) from None
    return tuple(points)
