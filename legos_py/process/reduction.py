"""Stubborn sets (Valmari): enabled transitions that suffice, so unrelated branches do not interleave."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from legos_py.process.net import Marking, Net, Transition


class Reduction:
    def __init__(
        self,
        net: Net,
        visible: Collection[Transition],
        relevant: frozenset[str],
        counts: bool,
        branches: bool,
    ) -> None:
        """The order of `visible` transitions is kept; with `counts`, so is each place's peak of tokens.

        With `branches`, only invisible transitions go ahead of others, and one of them is sure to fire.
        """

        def index(keys: Callable[[Transition], Iterable[Any]]) -> dict[Any, set[Transition]]:
            found: dict[Any, set[Transition]] = defaultdict(set)
            for transition in net.transitions:
                for key in keys(transition):
                    found[key].add(transition)
            return found

        self.visible, self._relevant = frozenset(visible), relevant
        self._transitions, self._counts, self._branches = net.transitions, counts, branches
        self._adders = index(lambda t: t.produces)
        self._removers = index(lambda t: {*t.take, *t.clear, *t.join})
        self._needers = index(_needs)
        self._sensitive = index(_senses)
        self._readers = index(lambda t: t.reads)
        self._assigners = index(lambda t: t.assigns)
        self._blurrers = index(lambda t: t.blurs)
        self._ranks = _ranks(net, index(lambda t: {*t.take, *t.need, *t.join}))
        self._conflicts: dict[Transition, set[Transition]] = {}
        self._full: frozenset[int] = frozenset()

    def choose(
        self, enabled: list[Transition], marking: Marking, full: frozenset[int]
    ) -> Sequence[Transition]:
        """A transition that would overfill a `full` place leads out of the graph, so it counts as waiting."""
        self._full = full
        leaving = [t for t in enabled if full and self._overfills(t)]
        best = enabled = [t for t in enabled if t not in leaving]
        marked, is_enabled = frozenset(marking), set(enabled)
        # Transitions that take a token go first, which drains a place before more is put on it.
        for seed in sorted(enabled, key=lambda t: (t in self.visible, not t.take, self._ranks[t])):
            if len(best) == 1:
                break
            if not (seed.may_wait or seed.is_beyond or (self._branches and seed.is_free)):
                members = self._close(seed, marked, is_enabled, len(best))
                if members and not (self._branches and members & is_enabled & self.visible):
                    best = [t for t in enabled if t in members]
        return best + leaving

    def possible_from(self, enabled: Iterable[Transition], marking: Marking) -> set[Transition]:
        """What may fire as long as, of the transitions that are enabled now, only these do."""
        self._full, marked, found = frozenset(), frozenset(marking), set(enabled)
        waiting = {t: needs for t in self._transitions if (needs := self._enablers(t, marked))}
        while True:
            before = len(found)
            for transition, needs in waiting.items():
                if transition not in found and not any(map(found.isdisjoint, needs)):
                    found.add(transition)
            if len(found) == before:
                return found

    def _overfills(self, t: Transition) -> frozenset[int]:
        is_sure = t.failed < 0 and (
            not t.exits[1:] or (not t.is_choice and t.node.kind != "inclusiveGateway")
        )
        exits = [place for flow, place in t.exits if is_sure and not flow.is_default]
        return self._full.intersection([*t.put, *exits]).difference(t.take, t.clear, t.join)

    def _close(
        self, seed: Transition, marked: frozenset[int], enabled: set[Transition], limit: int
    ) -> set[Transition] | None:
        members, active, waiting, count = {seed}, [seed], list[Transition](), 0
        while active or waiting:
            if active:
                count += 1
                if count + len(active) > limit:
                    return None
                more = self._conflicting(active.pop())
            else:
                options = self._enablers(waiting.pop(), marked)
                more = min(
                    options, key=lambda option: (len(option & enabled - members), len(option - members))
                )
            for transition in sorted(more - members, key=lambda t: t.index):
                members.add(transition)
                (active if transition in enabled else waiting).append(transition)
        return members

    def _enablers(self, transition: Transition, marked: frozenset[int]) -> list[set[Transition]]:
        """Sets of which some member must fire before this disabled transition can."""
        options = [
            self._adders[place] for place in (*transition.take, *transition.need) if place not in marked
        ]
        options += [
            self._removers[place] for place in marked & transition.empty | self._overfills(transition)
        ]
        for places in (transition.some, transition.join):
            if places and marked.isdisjoint(places):
                options.append(_union(self._adders, places))
        if transition.join:
            # A token stops holding up the join when it moves, or when a flow that it can reach gets one.
            for place in transition.awaited(marked):
                reached = [flow for flow, upstream in transition.join.items() if place in upstream]
                options.append(self._removers[place] | _union(self._adders, reached))
        return options

    def _conflicting(self, t: Transition) -> set[Transition]:
        if t not in self._conflicts:
            found = _union(self._needers, {*t.take, *t.clear, *t.join}) | _union(self._removers, _needs(t))
            found |= _union(self._sensitive, t.produces) | _union(self._adders, _senses(t))
            if self._counts:
                found |= _union(self._adders, (*t.take, *t.join)) | _union(self._removers, t.produces)
            # Two unknown values can be written in either order.
            assigns, blurs = t.assigns & self._relevant, t.blurs & self._relevant
            found |= _union(self._readers, assigns | blurs) | _union(
                self._assigners, t.reads | assigns | blurs
            )
            found |= _union(self._blurrers, t.reads | assigns)
            self._conflicts[t] = found | self.visible if t in self.visible else found
        return self._conflicts[t]


def _ranks(net: Net, users: dict[int, set[Transition]]) -> dict[Transition, int]:
    """Reverse postorder: one branch ends before the next begins, so its gateways do not multiply states."""

    def after(places: Iterable[int]) -> Iterator[Transition]:
        return iter(sorted(_union(users, places), key=lambda t: -t.index))

    ranks: dict[Transition, int] = defaultdict(int)
    seen: set[Transition] = set()
    stack: list[tuple[Transition | None, Iterator[Transition]]] = [(None, after(net.start))]
    while stack:
        if (fresh := next((t for t in stack[-1][1] if t not in seen), None)) is not None:
            seen.add(fresh)
            stack.append((fresh, after(fresh.produces)))
        elif (done := stack.pop()[0]) is not None:
            ranks[done] = -len(ranks)
    return ranks


def _needs(t: Transition) -> set[int]:
    """Places from which removing a token may change what it does."""
    return {*t.take, *t.need, *t.some, *t.join, *(watch for watch, _ in t.notify)}


def _senses(t: Transition) -> set[int]:
    """Places on which a new token may change what it does."""
    return {*t.empty, *t.clear, *t.join, *(place for pair in t.notify for place in pair)}.union(
        *t.join.values()
    )


def _union(index: dict[Any, set[Transition]], keys: Iterable[Any]) -> set[Transition]:
    return set().union(*(index[key] for key in keys))
