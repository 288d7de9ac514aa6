"""What a state remembers about the symbols that a loop may replace.

TWO KINDS OF SYMBOL. A symbol that has one value for the whole run is *rigid*. Conditions on it stay on the
edges of the state graph, so that paths merge again. Every other symbol is *tracked*: a condition on it splits
the state, which keeps it as a fact until no variable refers to the symbol any more.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from legos_py.dmn.prover import Prover
from legos_py.dmn.terms import Formula, Term, Terms
from legos_py.dmn.values import Unknown, Value, ingredients

Facts = frozenset[Term]
Origin = tuple[Any, ...]  # a transition's index, a version, and perhaps a phase


def conjuncts(formula: Formula) -> list[Term]:
    if type(formula) is not Term:
        return []
    return [part for arg in formula.args for part in conjuncts(arg)] if formula.op == "and" else [formula]


def origins(values: Iterable[Value]) -> set[Origin]:
    found = (part for value in values for part in ingredients(value))
    return {(part.origin if isinstance(part, Unknown) else part.symbol.origin)[:2] for part in found}


def learn(facts: Facts, news: list[Term], terms: Terms, prover: Prover) -> Facts | None:
    """The facts with the news added; None if they contradict each other."""
    if not news:
        return facts
    new = terms.all(news)
    known = terms.all(_connected(facts, set(new.symbols) if type(new) is Term else set()))
    if not prover.possible(terms.both(known, new)):
        return None
    news = [fact for fact in news if prover.possible(terms.both(known, terms.no(fact)))]
    new = terms.all(news)
    implied = [
        f
        for f in facts
        if news and f.symbols <= new.symbols and not prover.possible(terms.both(new, terms.no(f)))
    ]
    return facts.difference(implied).union(news)


def forget(facts: Facts, values: Iterable[Value], terms: Terms, prover: Prover) -> Facts:
    """Drop what says nothing more about these values."""
    if not facts:
        return facts
    parts = {part for value in values for part in ingredients(value)}
    symbols = {symbol for fact in facts for symbol in fact.symbols}
    live = {
        s
        for s in symbols
        if s in parts
        or any(Unknown(s.symbol.origin, s.symbol.path[: n + 1]) in parts for n in range(len(s.symbol.path)))
    }
    kept = set(_connected(facts, set(live)))
    present = {s.symbol.origin[:2] for fact in kept for s in fact.symbols}
    # Facts about a past value add nothing if the others imply them for some value in its place.
    for past in sorted(present - {s.symbol.origin[:2] for s in live} - {()}, reverse=True):
        old = [s for s in symbols if s.symbol.origin[:2] == past]
        about = {fact for fact in kept if not fact.symbols.isdisjoint(old)}
        claim, rest = terms.all(about), terms.all(kept - about)
        stand_ins: list[dict[Term, Formula]] = [
            {s: terms.symbol(s.symbol._replace(origin=other + s.symbol.origin[2:])) for s in old}
            for other in sorted(present - {past})
            if other[:1] == past[:1]
        ]
        example = prover.completion(prover.example(terms.both(claim, rest)) or {})
        stand_ins.append({s: example(s) for s in old})
        if any(
            not prover.possible(terms.both(rest, terms.no(terms.substitution(v)(claim)))) for v in stand_ins
        ):
            kept -= about
    return frozenset(kept)


def _connected(facts: Facts, symbols: set[Term]) -> list[Term]:
    found: list[Term] = []
    while fresh := [fact for fact in facts if not symbols.isdisjoint(fact.symbols)]:
        found += fresh
        facts = facts.difference(fresh)
        symbols = symbols.union(*(fact.symbols for fact in fresh))
    return found
