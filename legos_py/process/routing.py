"""Which outgoing flows a transition takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from legos_py.dmn.expressions import Expression
from legos_py.dmn.interpreter import excerpt
from legos_py.dmn.world import World
from legos_py.logic.definitions import Formula
from legos_py.logic.source import Undecided
from legos_py.process.net import Transition

_MAX_WAYS = 4_096


def routes(
    transition: Transition, holds: Callable[[Expression], Formula], world: World
) -> Iterator[tuple[Formula, tuple[int, ...] | None]]:
    """Exits that may be taken together, or None if there is none."""
    terms = world.terms
    flows = [flow for flow, _ in transition.exits]
    default = tuple(way for way, flow in enumerate(flows) if flow.is_default)
    is_gateway = transition.is_choice or transition.node.kind == "inclusiveGateway"
    has_conditions = any(flow.condition for flow in flows)
    guards: dict[int, Formula] = {}  # None for a free choice
    for way, flow in enumerate(flows):
        if flow.is_default:
            continue
        if flow.condition and flow.condition.tree:
            guards[way] = holds(flow.condition)
        elif flows[1:] and (
            flow.condition or transition.is_choice or (is_gateway and (flow.name or not has_conditions))
        ):
            guards[way] = None
        else:
            guards[way] = True
    is_free = None in guards.values()
    if is_free:
        texts = [flows[w].condition or flows[w].name for w, guard in guards.items() if guard is None]
        labels = [excerpt(text if isinstance(text, str) else text.text) for text in texts if text]
        labels = [label for label in labels if label != "``"]
        what = "the way on" if flows[0].id or flows[0].source != flows[0].target else "the number of rounds"
        among = f" ({', '.join(labels)})" if labels else ""
        world.assumptions[f"{world.place}{what}{among} is a free choice"] = ""
    if transition.is_choice:
        rest: Formula = True
        for way, guard in guards.items():
            yield terms.both(rest, True if guard is None else guard), (way,)
            rest = rest if guard is None else terms.both(rest, terms.no(guard))
        if default or not is_free:
            yield rest, default or (None if flows else ())
        return
    ways: list[tuple[Formula, tuple[int, ...]]] = [(True, ())]
    for way, guard in guards.items():
        yes, no = (True, True) if guard is None else (guard, terms.no(guard))
        ways = [
            (joint, taken + more)
            for earlier, taken in ways
            for condition, more in ((yes, (way,)), (no, ()))
            if (joint := terms.both(earlier, condition)) is not False
        ]
        if len(ways) > _MAX_WAYS:
            raise Undecided(f"{transition.node} has over {_MAX_WAYS:,} combinations of outgoing flows")
    for guard, taken in ways:
        if not any(flows[way].condition or is_gateway for way in taken):
            taken += default
        if taken or not is_free:
            yield guard, taken or (None if flows else ())
