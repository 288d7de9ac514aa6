"""What a state remembers about the symbols that a loop may replace.

TWO KINDS OF SYMBOL. A symbol that has one value for the whole run is *rigid*. Conditions on it stay on the
edges of the state graph, so that paths merge again. Every other symbol is *tracked*: a condition on it splits
the state, which keeps it as a fact until no variable refers to the symbol any more.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from legos_py.analysis.prover import Prover
from legos_py.dmn.values import Unknown, Value, ingredients
from legos_py.dmn.world import Symbol, World
from legos_py.logic.definitions import Definitions, Formula, in_order
from legos_py.logic.syntax import Var

Facts = frozenset[Var]
Origin = tuple[Any, ...]  # a transition's index, a version, and perhaps a phase


def _unknowns(values: Iterable[Value], world: World) -> set[Symbol | Unknown]:
    found: set[Symbol | Unknown] = set()
    for value in values:
        for part in ingredients(value):
            found.update([part] if isinstance(part, Unknown) else world.symbols_in(part))
    return found


def origins(values: Iterable[Value], world: World) -> set[Origin]:
    return {unknown.origin[:2] for unknown in _unknowns(values, world)}


def learn(facts: Facts, news: list[Var], terms: Definitions, prover: Prover) -> Facts | None:
    """The facts with the news added; None if they contradict each other."""
    if not news:
        return facts
    new = terms.all(news)
    known = terms.all(_connected(facts, terms.free(new), terms))
    if not prover.possible(terms.both(known, new)):
        return None
    news = [fact for fact in news if prover.possible(terms.both(known, terms.no(fact)))]
    new = terms.all(news)
    implied = [
        fact
        for fact in in_order(facts)
        if terms.free(fact) <= terms.free(new) and not prover.possible(terms.both(new, terms.no(fact)))
    ]
    return facts.difference(implied).union(news)


def forget(facts: Facts, values: Iterable[Value], world: World, prover: Prover) -> Facts:
    """Drop what says nothing more about these values."""
    if not facts:
        return facts
    terms, used = world.terms, _unknowns(values, world)
    symbols = {v: world.symbols[v] for v in in_order({v for fact in facts for v in terms.free(fact)})}
    live = frozenset(
        variable
        for variable, s in symbols.items()
        if s in used or any(Unknown(s.origin, s.path[: n + 1]) in used for n in range(len(s.path)))
    )
    kept = set(_connected(facts, live, terms))
    present = origins(kept, world)
    # Facts about a past value add nothing if the others imply them for some value in its place.
    for past in sorted(present - origins(live, world) - {()}, reverse=True):
        old = {variable: s for variable, s in symbols.items() if s.origin[:2] == past}
        about = {fact for fact in kept if not terms.free(fact).isdisjoint(old)}
        claim, rest = terms.all(about), terms.all(kept - about)
        stand_ins: list[dict[Var, Formula]] = [
            {v: world.variable(s._replace(origin=other + s.origin[2:])) for v, s in old.items()}
            for other in sorted(present - {past})
            if other[:1] == past[:1]
        ]
        example = prover.completion(prover.example(terms.both(claim, rest)) or {})
        stand_ins.append({variable: example(variable) for variable in old})
        if any(
            not prover.possible(terms.both(rest, terms.no(terms.substitution(v)(claim)))) for v in stand_ins
        ):
            kept -= about
    return frozenset(kept)


def _connected(facts: Facts, variables: frozenset[Var], terms: Definitions) -> list[Var]:
    found: list[Var] = []
    while fresh := [fact for fact in facts if not variables.isdisjoint(terms.free(fact))]:
        found += fresh
        facts = facts.difference(fresh)
        variables = variables.union(*map(terms.free, fresh))
    return found
