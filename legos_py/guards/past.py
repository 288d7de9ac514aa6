"""A condition on a whole trace, restated as a past-time formula that is read at the last event.

It only rewrites formulas. The monitor could not take them as they are: it gives no verdict about the future
until the trace has ended.
"""

from __future__ import annotations

from collections.abc import Mapping

from legos_py.guards.events import arguments
from legos_py.logic.folding import both, negation, previously, quantify
from legos_py.logic.syntax import (
    ANY_TIME,
    CONNECTIVES,
    PAST,
    POINTS,
    TRUE,
    Aggregate,
    At,
    Atom,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Temporal,
    Var,
    conjunction,
    map_children,
    operands,
    walk,
)
from legos_py.logic.theory import EventType

_MIRROR = {"eventually": "once", "next": "prev"}


def is_past(expr: Expr) -> bool:
    return not any(
        isinstance(part, Field | At | Aggregate)
        or (isinstance(part, Temporal) and part.op not in PAST)
        or (isinstance(part, Quantifier) and isinstance(part.domain, str))
        for part in walk(expr)
    )


def at_last_event(condition: Expr, events: Mapping[str, EventType]) -> Expr:
    """A part that has no past-time form here stays under `initially`, and needs the whole trace."""
    found: Expr | None = None
    match condition:
        case Const():
            return condition
        case Op(op) if op in CONNECTIVES:
            return map_children(condition, lambda part: at_last_event(part, events))
        case Quantifier(domain=domain) if not isinstance(domain, str):
            return map_children(condition, lambda part: at_last_event(part, events))
        case Quantifier("exists"):
            found = _ordered_events(condition, events)
        case Temporal("always", (body,), interval) if interval == ANY_TIME and is_past(body):
            found = Temporal("historically", (body,))
        case Temporal("eventually", (body,), interval) if interval == ANY_TIME:
            found = _mirrored(body, TRUE)
        case Temporal("initially", (body,)):
            found = _mirrored(body, negation(previously(TRUE)))
    return found or Temporal("initially", (condition,))


def _mirrored(formula: Expr, before: Expr) -> Expr | None:
    """`A and eventually B` somewhere is `B and once A` somewhere."""
    parts = operands("and", formula)
    here = conjunction([*filter(is_past, parts), before])
    match [part for part in parts if not is_past(part)]:
        case []:
            return Temporal("once", (here,))
        case [Temporal(op, (body,), interval)] if op in _MIRROR:
            return _mirrored(body, Temporal(_MIRROR[op], (here,), interval))
    return None


def _ordered_events(condition: Expr, events: Mapping[str, EventType]) -> Expr | None:
    """`exists a in A, b in B. @a < @b and a.x = b.y`: one chain of events, with equations between fields."""
    kinds: dict[str, EventType] = {}
    while (
        isinstance(condition, Quantifier) and condition.op == "exists" and isinstance(condition.domain, str)
    ):
        if condition.domain == POINTS:
            return None
        kinds[condition.name], condition = events[condition.domain], condition.body
    values: dict[tuple[str, str], Expr] = {
        (owner, field): name
        for owner, kind in kinds.items()
        for field, name in zip(kind.fields, arguments(kind, f"_{owner}_"), strict=True)
    }
    earlier: dict[str, tuple[str, bool]] = {}
    for part in () if condition == TRUE else operands("and", condition):
        if (order := _order(part)) is not None and order[1] not in earlier:
            earlier[order[1]] = (order[0], order[2])
        elif not _equate(part, values):
            return None
    chain = [owner for owner in kinds if owner not in {name for name, _ in earlier.values()}][:1]
    while chain and chain[-1] in earlier and len(chain) <= len(kinds):
        chain.append(earlier[chain[-1]][0])
    if sorted(chain) != sorted(kinds) or chain[-1] in earlier:
        return None
    uses = list(values.values())
    formula: Expr = TRUE
    for owner in reversed(chain):
        args = tuple(values[owner, field] for field in kinds[owner].fields)
        unshared = [arg for arg in args if isinstance(arg, Var) and uses.count(arg) == 1]
        if owner in earlier:
            formula = previously(formula if earlier[owner][1] else Temporal("once", (formula,)))
        formula = both(quantify("exists", unshared, Atom(kinds[owner].name, args)), formula)
    shared = [arg for arg in dict.fromkeys(uses) if isinstance(arg, Var) and uses.count(arg) > 1]
    return Temporal("once", (quantify("exists", shared, formula),))


def _order(part: Expr) -> tuple[str, str, bool] | None:
    """The earlier object, the later one, and whether they are neighbours."""
    match part:
        case Op("<" | ">" as op, (Field(a, "@" | "time" as name), Field(b, other))) if name == other:
            return (a, b, False) if op == "<" else (b, a, False)
        case Op("=", (Field(b, "@"), Op("+", (Field(a, "@"), Const(1))))) | Op(
            "=", (Op("+", (Field(a, "@"), Const(1))), Field(b, "@"))
        ):
            return (a, b, True)
    return None


def _equate(part: Expr, values: dict[tuple[str, str], Expr]) -> bool:
    if not (isinstance(part, Op) and part.op == "="):
        return False
    sides = [values.get((side.owner, side.name)) if isinstance(side, Field) else side for side in part.args]
    for old, new in (sides, sides[::-1]):
        if (
            isinstance(old, Var)
            and old in values.values()
            and isinstance(new, Var | Const)
            and (isinstance(new, Const) or (new.sort == old.sort and new in values.values()))
        ):
            values.update({key: new for key, value in values.items() if value == old})
            return True
    return False
