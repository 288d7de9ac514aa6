"""Contracts in plain English. The words come from the formula alone, so they cannot disagree with it."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from legos_py.contracts.agreement import Agreement
from legos_py.contracts.binders import as_existential, binders, renamed
from legos_py.contracts.names import decimal
from legos_py.logic.folding import MIRRORED, all_of
from legos_py.logic.printer import quote
from legos_py.logic.syntax import (
    POSITION,
    TRUE,
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    constant,
    free_names,
    operands,
    position,
)

_Labels = Mapping[str, str]  # what each effect in scope is called; "" where there is only one
_COMPARED = {"=": "", "!=": "not ", "<": "less than ", "<=": "at most ", ">": "more than ", ">=": "at least "}
_ORDERED = {"<": "comes before", "<=": "does not come after", "same": "is"}
_SIGNS = {
    "+": "plus",
    "-": "minus",
    "*": "times",
    "div": "divided, without remainder, by",
    "mod": "remainder on division by",
}


def summary(contract: Agreement) -> str:
    return "\n".join(map(sentence, contract.clauses))


def sentence(clause: Expr) -> str:
    if isinstance(clause, Const):
        return "Anything may happen." if clause.value else "No run is allowed."
    text = phrase(clause, {})
    lead = len(text) - len(text.lstrip("("))
    return f"{text[:lead]}{text[lead].upper()}{text[lead + 1 :]}."


def phrase(expr: Expr, labels: _Labels) -> str:
    match expr:
        case Const():
            return "anything goes" if expr.value else "this is impossible"
        case Field():
            return f"{_value(expr, labels)} is true"
        case Op("not", (Field() as flag,)):
            return f"{_value(flag, labels)} is false"
        case Op("not", (Op("same", (Field(one), Field(other))),)):
            return f"{labels[one]} is not {labels[other]}"
        case Op("not", (Quantifier("exists") as inner,)):
            return _distinct(inner, labels) or f"there is no {_those(inner, inner.body, labels)}"
        case Op("and" | "or"):
            return _junction(expr, labels)
        case Op("->", (given, then)):
            return f"if {_part(given, labels)}, then {_part(then, labels)}"
        case Quantifier("forall", _, _, body):
            given, then = body.args if isinstance(body, Op) and body.op == "->" else (TRUE, body)
            inner_labels = _labelled(expr, labels)
            return f"for every {_those(expr, given, labels, True)}, {phrase(then, inner_labels)}"
        case Op(op, (Field(one, name), Field(other))) if name == POSITION:
            if op not in _ORDERED:
                op, one, other = MIRRORED[op], other, one
            return f"{labels[one]} {_ORDERED[op]} {labels[other]}"
        case Op(op, (left, right)) if op in _COMPARED:
            return f"{_value(left, labels)} is {_COMPARED[op]}{_value(right, labels)}"
    some = as_existential(expr)
    assert some is not None
    return f"there is at least one {_those(some, some.body, labels)}"


def _part(expr: Expr, labels: _Labels) -> str:
    """In parentheses if it would be unclear where it ends."""
    is_compound = isinstance(expr, Op) and expr.op in ("and", "or", "->") and not _listed(expr, labels)
    is_open = isinstance(expr.args[0] if isinstance(expr, Op) and expr.op == "not" else expr, Quantifier)
    text = phrase(expr, labels)
    return f"({text})" if is_compound or (is_open and binders(expr)[0].body != TRUE) else text


def _junction(expr: Op, labels: _Labels) -> str:
    return _listed(expr, labels) or f" {expr.op} ".join(_part(arg, labels) for arg in expr.args)


def listed_values(expr: Op) -> tuple[Expr, list[Const]] | None:
    """The term and the constants, if an `or` says that it is one of them, or an `and` that it is none."""
    wanted = "=" if expr.op == "or" else "!="
    pairs = [arg.args for arg in expr.args if isinstance(arg, Op) and arg.op == wanted]
    values = [value for subject, value in pairs if subject == pairs[0][0] and isinstance(value, Const)]
    return (pairs[0][0], values) if len(values) == len(expr.args) else None


def _listed(expr: Op, labels: _Labels) -> str | None:
    found = listed_values(expr) if expr.op != "->" else None
    if found is None:
        return None
    values = ", ".join(_value(value, labels) for value in found[1])
    return f"{_value(found[0], labels)} is {'one' if expr.op == 'or' else 'none'} of {values}"


def _labelled(binder: Quantifier | Aggregate, labels: _Labels) -> _Labels:
    is_alone = not labels and len(binders(binder)) == 1
    number = len(labels)
    return {**labels, binder.name: "" if is_alone else chr(ord("A") + number % 26) + "'" * (number // 26)}


def _those(binder: Quantifier | Aggregate, condition: Expr, labels: _Labels, closed: bool = False) -> str:
    inner = _labelled(binder, labels)
    head = f"{binder.domain} call {inner[binder.name]}".rstrip()
    if condition == TRUE:
        return head
    return f"{head} where {_part(condition, inner) if closed else phrase(condition, inner)}"


def _distinct(outer: Quantifier, labels: _Labels) -> str | None:
    """The words for `distinct`, if the pair that must not exist is of that form."""
    *filters, inner = operands("and", outer.body)
    if labels or len(binders(outer)) != 2 or not isinstance(inner, Quantifier):
        return None
    a, b = outer.name, inner.name
    others = [renamed(part, {a: b}, 0) for part in filters]
    rest = [part for part in operands("and", inner.body) if part not in others]
    different = Op("not", (Op("same", (position(a), position(b))),))
    is_pair = inner.op == "exists" and inner.domain == outer.domain and rest[:1] == [different]
    if not is_pair or len(rest) + len(others) != len(operands("and", inner.body)):
        return None
    keys = [
        part.args[0]
        for part in rest[1:]
        if isinstance(part, Op)
        and part.op == "="
        and free_names(part.args[0]) == {a}
        and renamed(part.args[0], {a: b}, 0) == part.args[1]
    ]
    if not keys or len(keys) != len(rest) - 1:
        return None
    among = f" where {_part(all_of(filters), {a: ''})}" if filters else ""
    shared = " and the same ".join(_operand(key, {a: ""}) for key in keys)
    return f"no two {outer.domain} calls{among} have the same {shared}"


def numeral(number: int | Fraction) -> str:
    return decimal(Fraction(number)) or str(number)


def _operand(expr: Expr, labels: _Labels) -> str:
    return f"({_value(expr, labels)})" if isinstance(expr, Op) and expr.op != "if" else _value(expr, labels)


def _value(expr: Expr, labels: _Labels) -> str:
    match expr:
        case Const(str() as text):
            return quote(text)
        case Const(int() | Fraction() as value):
            return numeral(value)
        case Field(owner, name):
            return f"{labels[owner]}'s {name}" if labels[owner] else name
        case Aggregate():
            inner = _labelled(expr, labels)
            calls = f"{expr.domain} calls {inner[expr.name]}".rstrip()
            calls += "" if expr.body == TRUE else f" (where {phrase(expr.body, inner)})"
            if expr.term == constant(1):
                return f"the number of {calls}"
            return f"the total {_operand(expr.term, inner)} of all {calls}"
        case Op("if", (condition, then, otherwise)):
            one, other = _operand(then, labels), _operand(otherwise, labels)
            return f"({one} if {_part(condition, labels)}, else {other})"
        case Op("neg", (operand,)):
            return f"minus {_operand(operand, labels)}"
    assert isinstance(expr, Op)
    return f" {_SIGNS[expr.op]} ".join(_operand(arg, labels) for arg in expr.args)
