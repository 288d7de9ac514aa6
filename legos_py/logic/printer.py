"""Checked formulas and theories as `.legos` text that reads back with the same meaning."""

from __future__ import annotations

import json
import re
import textwrap
from fractions import Fraction

from legos_py.logic.sorts import Sort, Value
from legos_py.logic.syntax import (
    ANY_TIME,
    COMPARISONS,
    POSITION,
    TRUE,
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
    constant,
    walk,
)
from legos_py.logic.theory import Theory

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}

# Temporal operators and quantifiers have level 0, so as operands they are always in parentheses.
_LEVELS = {"<->": 1, "->": 2, "or": 3, "and": 4, "not": 5, "+": 7, "-": 7, "neg": 9}
_LEVELS |= dict.fromkeys((*COMPARISONS, "same"), 6) | dict.fromkeys(("*", "/", "div", "mod"), 8)
_SPELLING = {"div": "/"}
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|#.*')
_QUOTED_WIDTH = 160


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def show_value(value: Value, sort: Sort) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return quote(value) if sort.kind == "string" else value
    return str(value)


def show_duration(amount: int, has_units: bool) -> str:
    """`90000` as `1d 1h` if stamps are seconds."""
    if not has_units or amount == 0:
        return str(amount)
    parts = []
    for unit, size in UNITS.items():
        count, amount = divmod(amount, size)
        if count:
            parts.append(f"{count}{unit}")
    return " ".join(parts)


def show(expr: Expr, level: int = 0) -> str:
    """`expr` as the operand of an operator that binds at `level`."""
    text, own = _show(expr)
    return f"({text})" if own < level else text


def as_written(expr: Expr) -> str:
    """The user's own spelling on one line, if there is one, cut short where it is long."""
    text = (
        " ".join(line.strip() for line in _COMMENT.sub(r"\1", expr.span.text).splitlines())
        if expr.span
        else show(expr)
    )
    return text if len(text) <= _QUOTED_WIDTH else f"{text[:_QUOTED_WIDTH]} ..."


def _show(expr: Expr) -> tuple[str, int]:
    match expr:
        case Const(value=Fraction() as value):
            text = f"{value.numerator}.0"
            return (text, 9) if value.denominator == 1 else (f"{text} / {value.denominator}", 8)
        case Const():
            return show_value(expr.value, expr.sort), 9
        case Var():
            return expr.name, 10
        case Field():
            return f"@{expr.owner}" if expr.name == POSITION else f"{expr.owner}.{expr.name}", 10
        case Atom():
            return f"{expr.event}({', '.join(map(show, expr.args))})", 10
        case Temporal(args=(left, right)):
            return f"{show(left, 5)} {expr.op}{_interval(expr.interval)} {show(right, 5)}", 0
        case Temporal():
            return f"{expr.op}{_interval(expr.interval)} {show(expr.args[0], 5)}", 0
        case At():
            return f"at {expr.owner}. {show(expr.body)}", 0
        case Quantifier():
            return _quantifier(expr), 0
        case Aggregate():
            where = f"{expr.name} in {expr.domain}" + ("" if expr.body == TRUE else f" if {show(expr.body)}")
            counts = expr.op == "sum" and expr.term == constant(1)
            return f"count({where})" if counts else f"{expr.op}({show(expr.term, 1)} for {where})", 10
    return _operator(expr)


def _operator(expr: Op) -> tuple[str, int]:
    match expr.op, expr.args:
        case "now" | "here", _:
            return expr.op, 10
        case "if", (condition, then, otherwise):
            return f"(if {show(condition)} then {show(then)} else {show(otherwise)})", 10
        case "same", (Field(owner=left), Field(owner=right)):
            return f"{left} = {right}", 6
        case "not", (operand,):
            return f"not {show(operand, 5)}", 5
        case "neg", (operand,):
            return f"-{show(operand, 10)}", 9
    level = _LEVELS[expr.op]
    first = show(expr.args[0], level if level in (7, 8) else level + 1)
    rest = [show(arg, level + 1) for arg in expr.args[1:]]
    return f" {_SPELLING.get(expr.op, expr.op)} ".join([first, *rest]), level


def _quantifier(expr: Quantifier) -> str:
    binders = []
    body: Expr = expr
    while isinstance(body, Quantifier) and body.op == expr.op:
        binders.append(f"{body.name}{' in' if isinstance(body.domain, str) else ':'} {body.domain}")
        body = body.body
    return f"{expr.op} {', '.join(binders)}. {show(body)}"


def _interval(interval: Interval) -> str:
    if interval == ANY_TIME:
        return ""
    if interval.high is None:
        return f"[{interval.low}, *)"
    return f"[{interval.low}, {interval.high}]" if interval.low <= interval.high else "[0, 0)"


def show_theory(theory: Theory) -> str:
    statements = (*theory.requirements, *theory.questions)
    sorts = [sort for event in theory.events.values() for sort in event.fields.values()]
    for part in (part for statement in statements for part in walk(statement.formula)):
        if isinstance(part, Const):
            sorts.append(part.sort)
        elif isinstance(part, Quantifier) and isinstance(part.domain, Sort):
            sorts.append(part.domain)
    head = ["time strict"] if theory.strict else []
    for sort in dict.fromkeys(sort for sort in sorts if sort.name):
        head.append(f"sort {sort}" + (f" = {{{', '.join(sort.values)}}}" if sort.values else ""))
    for event in theory.events.values():
        fields = ", ".join(f"{name}: {sort}" for name, sort in event.fields.items())
        head.append(f"{'auxiliary ' if event.auxiliary else ''}event {event.name}({fields})")
    blocks = ["\n".join(head)] if head else []
    for statement in statements:
        prose = "" if statement.prose is None else f" {quote(statement.prose)}"
        text = show(statement.formula)
        # A line break inside a string literal would change it.
        lines = (
            [text]
            if '"' in text
            else textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False)
        )
        blocks.append("\n    ".join([f"{statement.kind} {statement.name}{prose}:", *lines]))
    return "\n\n".join(blocks) + "\n"
