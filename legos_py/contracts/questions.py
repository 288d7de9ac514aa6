"""Questions about contracts, put to the core's analyses and its evaluator."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement
from typing import Any

from legos_py.analysis import Analyzer, Options, Result, Status
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.calls import Call, Vocabulary, calls_in, merged
from legos_py.contracts.english import sentence
from legos_py.contracts.folding import (
    all_of,
    as_existential,
    binders,
    implication,
    negated,
    reads,
    renamed_apart,
)
from legos_py.evaluate import Evaluator
from legos_py.logic.sorts import Value
from legos_py.logic.source import InternalError
from legos_py.logic.syntax import POSITION, STAMP, Expr, Field, Op, Quantifier, operands, position, walk
from legos_py.logic.theory import Statement, Theory
from legos_py.logic.trace import TimePoint, Trace, value_to_json
from legos_py.smt import open_backend
from legos_py.timeline import show_event

_OWN_POINT = "each effect has its own time point"


@dataclass(frozen=True, repr=False)
class Answer(Result):
    """A result that is true only if the answer is yes: `unknown` is false."""

    broken: tuple[str, ...] = ()  # the clauses that the run breaks, in words
    inputs: Mapping[str, Value] | None = field(default=None, hash=False)  # those that lead to the run

    def __bool__(self) -> bool:
        return self.status == Status.OK

    @property
    def run(self) -> tuple[Call, ...] | None:
        """The example or counterexample."""
        return None if self.trace is None else tuple(calls_in(self.trace))

    @property
    def title(self) -> str:
        return self.name

    def remarks(self) -> list[str]:
        inputs = ", ".join(f"{name}={value!r}" for name, value in (self._inputs() or {}).items())
        return [*([f"With {inputs}:"] if inputs else []), *self.broken, *super().remarks()]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"broken": list(self.broken), "inputs": self._inputs()}

    def _inputs(self) -> dict[str, Any] | None:
        return None if self.inputs is None else {k: value_to_json(v) for k, v in self.inputs.items()}


def theory_of(effects: Vocabulary) -> Theory:
    return Theory({name: effect.event for name, effect in effects.items()})


def solve(name: str, parts: Mapping[str, Expr], effects: Vocabulary, options: Options) -> Answer:
    """Is there a run that meets all the named formulas? A core names some of them."""
    started = time.monotonic()
    used = sorted({str(binder.domain) for part in parts.values() for binder in binders(part)})
    # Without order, effects that share a time point can be spread out afterwards.
    is_ordered = any(map(_compares_order, parts.values()))
    required = {**parts, **({_OWN_POINT: _own_points(used)} if is_ordered else {})}
    statements = tuple(Statement("requirement", k, renamed_apart(v)) for k, v in required.items())
    theory = theory_of({effect: effects[effect] for effect in used})._replace(requirements=statements)
    result = Analyzer(theory, options).check(Statement("scenario", name, all_of([])))
    answer = Answer(**vars(result))
    if result.trace is not None:
        run = tuple(TimePoint(point.time, (event,)) for point in result.trace for event in point.events)
        if broken_clauses(Agreement(name, all_of(parts.values()), effects), run):
            raise InternalError("replay found that the solver's run does not answer the question")
        answer = replace(answer, trace=run or (TimePoint(0),))
    core = None if result.core is None else tuple(part for part in result.core if part != _OWN_POINT)
    # Every run is finite, so that a proof uses its end is no caveat.
    return replace(answer, core=core, needs_end=False, seconds=time.monotonic() - started)


def _compares_order(formula: Expr) -> bool:
    return any(
        isinstance(part, Op)
        and part.op != "same"
        and isinstance(part.args[0], Field)
        and part.args[0].name == POSITION
        for part in walk(formula)
    )


def _own_points(effects: list[str]) -> Expr:
    places = position("a"), position("b")
    rules = []
    for one, other in combinations_with_replacement(effects, 2):
        body = implication(Op("=", places), Op("same", places)) if one == other else Op("!=", places)
        rules.append(Quantifier("forall", "a", one, Quantifier("forall", "b", other, body)))
    return all_of(rules)


def example(contract: Agreement, options: Options) -> Answer:
    answer = solve(contract.name, labelled(contract), contract.effects, options)
    if answer.core is None:
        return answer
    clash = tuple(sentence(labelled(contract)[label]) for label in answer.core)
    return replace(answer, core=None, broken=clash, reason="no run meets these clauses together")


def labelled(contract: Agreement) -> dict[str, Expr]:
    return {f"clause {number}": clause for number, clause in enumerate(contract.clauses, 1)}


def implies(given: Agreement, wanted: Agreement, options: Options) -> Answer:
    effects = merged(given.effects, wanted.effects)
    # Clauses that the two have in common need no search.
    lacking = all_of(clause for clause in wanted.clauses if clause not in given.clauses)
    parts = {**labelled(given), "the opposite": negated(lacking)}
    answer = solve(f"{given.name} implies {wanted.name}", parts, effects, options)
    broken = () if answer.trace is None else broken_clauses(wanted._replace(effects=effects), answer.trace)
    return replace(answer, kind="property", core=None, broken=broken)


def check(contract: Agreement, run: Trace) -> Answer:
    started = time.monotonic()
    broken = broken_clauses(contract, run)
    verdict, theory = "sat" if broken else "unsat", theory_of(contract.effects)
    return Answer(
        contract.name, "property", verdict, theory, broken=broken, seconds=time.monotonic() - started
    )


def broken_clauses(contract: Agreement, run: Trace) -> tuple[str, ...]:
    """Each false clause in words, with the effects that are to blame."""
    theory, broken = theory_of(contract.effects), []
    with open_backend() as backend:
        evaluator = Evaluator(run or (TimePoint(0),), theory.events, backend)
        for clause in contract.clauses:
            formula = renamed_apart(clause)
            if evaluator.holds(formula):
                continue
            culprits = [
                f"effect {point + 1}, {show_event(run[point].events[0], theory)}"
                + (f" at time {run[point].time}" if reads(clause, STAMP) else "")
                for point in _culprits(negated(formula), evaluator)
            ]
            blame = f" Broken by {' and '.join(culprits)}." if culprits else " This does not hold."
            broken.append(sentence(clause) + blame)
    return tuple(broken)


def _culprits(formula: Expr, evaluator: Evaluator) -> list[int]:
    """The witnesses of the leading existentials of a true formula."""
    found: dict[str, Any] = {}
    while inner := next(filter(None, map(as_existential, operands("and", formula))), None):
        found[inner.name] = evaluator.witness(inner, 0, dict(found))
        formula = inner.body
    return sorted({occurrence.point for occurrence in found.values()})
