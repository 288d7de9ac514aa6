"""Effects as relations, and the contracts that can be said of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import update_wrapper
from typing import Any, Generic, ParamSpec

from legos_py.contracts import capture
from legos_py.contracts.binders import name_at, renamed
from legos_py.contracts.calls import (
    Call,
    EffectType,
    Vocabulary,
    checked_iri,
    exact,
    merged,
    no_field,
    parameters,
    sort_for,
)
from legos_py.contracts.capture import as_decided, explore, refuse
from legos_py.contracts.terms import (
    Contract,
    Record,
    Term,
    alike,
    equal,
    joined,
    number,
    tree,
    truth,
    vocabulary,
)
from legos_py.logic.folding import all_of, implication, operation, opposite, quantified
from legos_py.logic.source import InputError, suggestion
from legos_py.logic.syntax import FALSE, TRUE, Aggregate, Expr, Op, constant, position, sort_of, stamp

Selector = Callable[[Any], Any]
_Arguments = ParamSpec("_Arguments")


class Relation:
    """The effects of one kind in a run, or those of them that meet a condition."""

    def __init__(
        self, effect: EffectType, effects: Vocabulary, name: str = "", condition: Expr = TRUE
    ) -> None:
        self._type = effect
        self._effects = effects
        self._name = name  # what `condition` calls the effect
        self._condition = condition

    def __call__(self, /, *values: Any, time: Any = None, **args: Any) -> Call:
        """One effect of this kind, for a run or a guard."""
        fields = self._type.fields
        if values:
            placed = dict(zip(fields, values, strict=False))
            if len(values) > len(fields) or placed.keys() & args.keys():
                raise InputError.at(None, f"{self._type.name} takes each of ({', '.join(fields)}) once")
            args = placed | args
        return Call(self._type.name, args, time)

    def __repr__(self) -> str:
        return f"<effect {self._type.name}({', '.join(self._type.fields)})>"

    def where(self, predicate: Selector) -> Relation:
        name = name_at(capture.depth())
        (condition,), effects = _capture(predicate, truth, self)
        return Relation(self._type, effects, name, all_of([self._filter(0), condition]))

    def all(self, predicate: Selector) -> Contract:
        """True also when there are none."""
        (body,), effects = _capture(predicate, truth, self)
        return Contract(self._every(body), effects)

    def any(self, predicate: Selector = lambda _: True) -> Contract:
        (body,), effects = _capture(predicate, truth, self)
        return Contract(self._some(0, body), effects)

    def empty(self) -> Contract:
        return Contract(opposite(self._some(0, TRUE)), self._effects)

    def count(self) -> Term:
        return self.sum(lambda _: 1)

    def sum(self, selector: Selector) -> Term:
        (amount,), effects = _capture(selector, number, self)
        return Term(Aggregate("sum", _name(0), self._type.name, amount, self._filter(0)), effects)

    def distinct(self, key: Selector) -> Contract:
        """No two have the same key, which may be a tuple."""
        match, effects = self._matching(self, key)
        different = Op("not", (Op("same", (position(_name(0)), position(_name(1)))),))
        return Contract(opposite(self._some(0, self._some(1, all_of([different, match])))), effects)

    def shares_value(self, other: Relation, key: Selector) -> Contract:
        """One of these and one of the others have the same key."""
        match, effects = self._matching(other, key)
        return Contract(self._some(0, other._some(1, match)), effects)

    def followed_by(
        self, other: Relation, *, key: Selector | None = None, within: int | timedelta | None = None
    ) -> Contract:
        """After each of these comes one of the others, with the same key and at most `within` later."""
        return self._ordered(other, _name(0), _name(1), key, within)

    def preceded_by(
        self, other: Relation, *, key: Selector | None = None, within: int | timedelta | None = None
    ) -> Contract:
        """Before each of these comes one of the others, with the same key and at most `within` earlier."""
        return self._ordered(other, _name(1), _name(0), key, within)

    def never_after(
        self, other: Relation, *, key: Selector | None = None, within: int | timedelta | None = None
    ) -> Contract:
        """None of these comes after one of the others with the same key, at most `within` later."""
        match, effects = self._matching(other, key)
        earlier = other._some(1, all_of([_sequence(_name(1), _name(0), within), match]))
        return Contract(opposite(self._some(0, earlier)), effects)

    def _ordered(self, other: Relation, first: str, last: str, key: Selector | None, within: Any) -> Contract:
        match, effects = self._matching(other, key)
        return Contract(self._every(other._some(1, all_of([_sequence(first, last, within), match]))), effects)

    def _matching(self, other: Relation, key: Selector | None) -> tuple[Expr, Vocabulary]:
        if not isinstance(other, Relation):
            refuse("expected an effect, as effect() or where() gives")
        if key is None:
            return TRUE, merged(self._effects, other._effects)
        (mine, effects), (theirs, more) = _capture(key, None, self), _capture(key, None, other)
        inner = capture.depth() + 2
        pairs = zip(mine, theirs, strict=True)
        match = all_of(
            equal(renamed(a, {}, inner), renamed(b, {_name(0): _name(1)}, inner)) for a, b in pairs
        )
        return match, merged(effects, more)

    def _filter(self, level: int) -> Expr:
        return renamed(self._condition, {self._name: _name(level)}, capture.depth() + level + 1)

    def _some(self, level: int, body: Expr) -> Expr:
        return quantified("exists", _name(level), self._type.name, all_of([self._filter(level), body]))

    def _every(self, body: Expr) -> Expr:
        if body == FALSE:
            return opposite(self._some(0, TRUE))
        return quantified("forall", _name(0), self._type.name, implication(self._filter(0), body))


def _name(level: int) -> str:
    return name_at(capture.depth() + level)


def _sequence(first: str, last: str, within: Any) -> Expr:
    order = Op("<", (position(first), position(last)))
    if within is None:
        return order
    limit = exact(within)
    if type(limit) is not int or limit < 0:
        refuse(f"'within' must be a whole number of time units from 0 up, not {within!r}")
    return all_of([order, operation("<=", stamp(last), operation("+", stamp(first), constant(limit)))])


def _capture(
    function: Selector, convert: Callable[[Expr], Expr] | None, relation: Relation
) -> tuple[tuple[Expr, ...], Vocabulary]:
    """What the function gives for one effect. Without `convert` it is a key, and may be a tuple."""
    if not callable(function):
        refuse("expected a function of one effect, such as lambda e: e.amount > 0")
    record, effects = Record(_name(0), relation._type), relation._effects

    def run(function: Selector) -> tuple[Expr, ...]:
        nonlocal effects
        result = function(record)
        values = result if isinstance(result, tuple) and convert is None else (result,)
        if any(value is None or isinstance(value, Record | Relation) for value in values):
            refuse("the function must give a value or a condition, on every way through it")
        effects = merged(effects, vocabulary(*values))
        return tuple(as_decided(convert(tree(value)) if convert else tree(value)) for value in values)

    def join(condition: Expr, then: tuple[Expr, ...], otherwise: tuple[Expr, ...]) -> tuple[Expr, ...]:
        if len(then) != len(otherwise):
            refuse("a key must have the same length on every way through its function")
        return tuple(joined(condition, *alike(a, b)) for a, b in zip(then, otherwise, strict=True))

    found, decided = explore(function, run, join, binds=1)
    return tuple(renamed(part, {}, capture.depth() + 1) for part in found), merged(effects, decided)


def effect(source: str | Callable[..., Any], /, **fields: Any) -> Relation:
    """Declare an effect by its name and its fields' types, or by a function with annotated parameters."""
    name = source if isinstance(source, str) else getattr(source, "__name__", "")
    if not name.isidentifier() or name == "time":
        raise InputError.at(None, f"{name!r} cannot name an effect")
    if isinstance(source, str):
        declared = EffectType(name, {field: sort_for(field, kind) for field, kind in fields.items()})
    else:
        declared = EffectType(name, parameters(source, fields))
    return Relation(declared, {name: declared})


def with_iris(relation: Relation, iri: str | None = None, /, **fields: str) -> Relation:
    """The effect, rendered with these IRIs for its class and its fields' properties."""
    for name in fields.keys() - relation._type.fields.keys():
        raise InputError.at(None, no_field(relation._type, name))
    for given in [*fields.values(), *([] if iri is None else [iri])]:
        checked_iri(given)
    declared = relation._type._replace(iri=iri, field_iris=fields)
    return Relation(
        declared, {**relation._effects, declared.name: declared}, relation._name, relation._condition
    )


class Effects:
    """All that a program can do. A contract made from one of these effects knows the others too."""

    def __init__(self, *members: Relation | Callable[..., Any]) -> None:
        self._effects: Vocabulary = {}
        for member in members:
            relation = member if isinstance(member, Relation) else effect(member)
            self._effects = merged(self._effects, relation._effects)

    def effect(self, name: str) -> Relation:
        if name not in self._effects:
            raise InputError.at(None, f"there is no effect '{name}'{suggestion(name, self._effects)}")
        return Relation(self._effects[name], self._effects)


def no_guarantees() -> Contract:
    return Contract(TRUE, {}, "no_guarantees")


class Template(Generic[_Arguments]):
    """A function that makes a contract. In it, Python's `and`, `or`, `not` and `if` work on contracts."""

    def __init__(self, function: Callable[_Arguments, Contract]) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *args: _Arguments.args, **keywords: _Arguments.kwargs) -> Contract:
        effects: Vocabulary = {}
        # The function is run more than once, which would use up an iterator.
        values: list[Any] = [_reusable(arg) for arg in args]
        named: Mapping[str, Any] = {name: _reusable(arg) for name, arg in keywords.items()}

        def run(function: Callable[..., Any]) -> Expr:
            nonlocal effects
            result = function(*values, **named)
            if not isinstance(result, Term | bool) or sort_of(tree(result)).kind != "bool":
                refuse("a @contract function must return a contract, such as Email.count() <= 1")
            effects = merged(effects, vocabulary(result))
            return as_decided(tree(result))

        formula, decided = explore(self._function, run, joined, sees_values=False)
        return Contract(formula, merged(effects, decided), self._function.__name__)


def _reusable(value: Any) -> Any:
    return list(value) if hasattr(type(value), "__next__") else value


contract = Template
