"""The readers of rewrite rules, and of traces as people type them."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from os import PathLike
from typing import Any

from lark import Token

from legos_py.guards.events import checked
from legos_py.guards.guard import show_event
from legos_py.guards.rewriting import RewriteRule, RewriteSystem, Terms
from legos_py.guards.terms import Term, Variable, as_value, variables
from legos_py.logic.sorts import STRING, Sort, Value
from legos_py.logic.source import InputError, Source, Span, read_source, suggestion
from legos_py.logic.theory import EventType
from legos_py.logic.trace import Event
from legos_py.owl.text import parse, span_of, text_of


def load_rules(path: str | PathLike[str]) -> RewriteSystem:
    return _read_rules(read_source(path))


def parse_rules(text: str, name: str = "<rules>") -> RewriteSystem:
    return _read_rules(Source(name, text))


def _read_rules(source: Source) -> RewriteSystem:
    starts: list[Term] = []
    rules: list[RewriteRule] = []
    for part in parse("rewriting", source).children:
        where = span_of(part.children[0], source)
        if part.data == "initial":
            starts.append(_term(part.children[1], source))
            if len(starts) > 1 or variables(starts[0]):
                raise InputError.at(where, "there must be one start term, without variables")
            continue
        name, *listed, head, body = part.children
        head, body = _term(head, source), _term(body, source)
        known = variables(("", head, body))
        recorded = tuple(dict.fromkeys(str(v)[1:] for v in listed[0].children)) if listed else tuple(known)
        if unknown := [variable for variable in recorded if variable not in known]:
            raise InputError.at(where, f"the rule has no variable ?{unknown[0]}")
        if any(rule.name == name and rule.recorded != recorded for rule in rules):
            raise InputError.at(where, f"the rules named '{name}' must record the same variables")
        rules.append(RewriteRule(str(name), head, body, recorded))
    if not starts or not rules:
        raise InputError.at(f"{source.name}:1:1", "expected a 'start' term and at least one 'rule'")
    return RewriteSystem(starts[0], rules)


def _term(node: Any, source: Source) -> Term:
    first, *args = node.children
    if first.type == "VARIABLE":
        return Variable(first[1:])
    label = text_of(first, source) if first.type == "STRING" else str(first)
    return (label, *(_term(arg, source) for arg in args)) if args else label


def read_steps(source: Source, events: Mapping[str, EventType], rules: RewriteSystem | None) -> list[Event]:
    """Steps such as `Use(ann, why=orders)`. With rules, arguments that are left out are filled in."""
    trace: list[Event] = []
    terms: Terms = (rules.start,) if rules else ()
    for step in parse("rewriting", source, "steps").children:
        name, where = str(step.children[0]), span_of(step.children[0], source)
        if events and name not in events:
            raise InputError.at(where, f"there is no event '{name}'{suggestion(name, events)}")
        args = _arguments(step.children[1:], events[name].fields if events else None, where)
        if rules is not None:
            fitting = [
                (event, results)
                for event, results in rules.steps(terms, len(trace) + 1)
                if event.name == name and args.items() <= event.args.items()
            ]
            if not fitting:
                raise InputError.at(where, "no rewrite rule gives this step here")
            if len(fitting) > 1:
                raise InputError.at(
                    where, f"this could be {' or '.join(show_event(e) for e, _ in fitting[:2])}"
                )
            event, terms = fitting[0]
        else:
            event = Event(name, tuple(args), tuple(args.values()))
        try:
            trace.append(checked(event, events) if events else event)
        except InputError as error:
            raise InputError.at(where, error.diagnostics[0].message) from None
    return trace


def _arguments(nodes: list[Any], fields: Mapping[str, Sort] | None, where: Span) -> dict[str, Value]:
    args: dict[str, Value] = {}
    for index, node in enumerate(nodes):
        named = str(node.children[0]) if isinstance(node.children[0], Token) else None
        name = named or next(iter(list(fields or ())[index:]), None)
        if name is None or name in args or (fields is not None and name not in fields):
            wanted = "field=value" if fields is None else f"each of ({', '.join(fields)}) once"
            raise InputError.at(where, f"expected {wanted}")
        args[name] = _value(
            as_value(_term(node.children[-1], where.source)), fields[name] if fields else STRING
        )
    return args


def _value(text: str, sort: Sort) -> Value:
    if sort.kind == "bool":
        return {"true": True, "false": False}.get(text.lower(), text)
    try:
        if sort.is_number and "e" not in text.lower():
            return int(text) if sort.kind == "int" else Fraction(text)
    except (ValueError, ZeroDivisionError):
        pass  # `checked` says what the field needs
    return text
