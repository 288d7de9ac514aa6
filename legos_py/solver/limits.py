"""Reasoning about limits on sums.

Left to itself the loop finds a sum's rows one by one, and no candidate breaks "at most 500" until it has 501.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from legos_py.solver.candidate import Candidate
from legos_py.solver.compiled import NEGATIVE, Code
from legos_py.solver.grounding import Ground, Grounder
from legos_py.solver.problem import Node, Row
from legos_py.solver.world import World


def limits_in_play(
    grounder: Grounder, requirements: Iterable[Node], assume: Callable[[Node], Ground]
) -> list[Ground]:
    """Assume the requirements about sums over what the search is summing, and give their universals."""
    summed = {total.node.relation for total in grounder.sums}

    def sums_up(node: Node) -> bool:
        return any(call.node.kind == "sum" and call.node.relation in summed for call in node.calls)

    limits = []
    for node in requirements if summed else ():
        if sums_up(node) or any(sums_up(call.node) for call in node.calls):
            root = assume(node)
            assert root.witness is not None
            limits += [
                ground
                for ground in root.witness.calls
                if ground.node.kind == "exists" and ground.signs & NEGATIVE and sums_up(ground.node)
            ]
    return limits


def compare_sums(grounder: Grounder, candidate: Candidate, world: World, code: Code) -> None:
    """Where a sum counts only rows that another counts too, it is not the larger of the two."""
    model = candidate.model
    rows: dict[Ground, set[Row]] = {
        total: set(world.matches(total.node, tuple([model[arg] for arg in total.args])))
        for total in candidate.sums
    }
    for total in rows:
        for other in rows:
            is_wrong = model[other.name] < model[total.name] and rows[total] <= rows[other]
            if is_wrong and _are_comparable(total, other, code):
                grounder.compare(total, other)


def limit_at_last_rows(grounder: Grounder, limits: list[Ground], code: Code) -> None:
    """A limit that is checked at each row bounds any sum whose rows it all counts at the last of them."""
    for total in list(grounder.sums):
        has_rows = total.lemma
        if has_rows is None or has_rows.witness is None or (last := has_rows.witness.subject) is None:
            continue
        for limit in limits:
            if limit.node.relation is last.relation:
                for other in grounder.instantiate(limit, last).calls:
                    if _are_comparable(total, other, code):
                        excess = grounder.compare(total, other).witness
                        assert excess is not None and excess.subject is not None
                        for claim in filter(None, (has_rows, has_rows.lemma)):
                            grounder.instantiate(claim, excess.subject)


def _are_comparable(total: Ground, other: Ground, code: Code) -> bool:
    a, b = total.node, other.node
    is_alike = b.kind == "sum" and (a.relation, a.sort) == (b.relation, b.sort) and total is not other
    return is_alike and code[a].is_never_negative and code[b].is_never_negative
