"""Questions about contracts, put to the core's analyses and its evaluator."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations_with_replacement, permutations
from typing import Any

from legos_py import analysis
from legos_py.analysis import Options, Result, Status
from legos_py.analysis.shapes import events_in
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.binders import as_existential, binders, reads, renamed, renamed_apart
from legos_py.contracts.calls import Call, Run, Vocabulary, calls_in, merged, trace_of
from legos_py.contracts.english import numeral, sentence
from legos_py.evaluate import Evaluator
from legos_py.evaluate.evaluator import Occurrence
from legos_py.logic.folding import all_of, implication, opposite
from legos_py.logic.sorts import NAT, Value
from legos_py.logic.source import InternalError
from legos_py.logic.syntax import (
    POSITION,
    STAMP,
    TRUE,
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Var,
    constant,
    free_names,
    operands,
    position,
    sort_of,
    walk,
)
from legos_py.logic.theory import Statement, Theory
from legos_py.logic.trace import TimePoint, Trace, value_to_json
from legos_py.timeline import show_event

_CORE_STEPS = 1_000_000  # a fraction of a second; past it, every clause is named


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


def solve(name: str, formula: Expr, effects: Vocabulary, options: Options) -> Answer:
    """Is there a run that meets the formula?"""
    started = time.monotonic()
    goal = renamed_apart(all_of([formula, *_part_within_whole(formula)]))
    result = analysis.Analyzer(_theory_for(formula, effects), options).check(
        Statement("scenario", name, goal)
    )
    answer = Answer(**vars(result))
    if result.trace is not None:
        run = tuple(TimePoint(point.time, (event,)) for point in result.trace for event in point.events)
        if run != result.trace and broken_clauses(Agreement(name, formula, effects), run):
            raise InternalError("replay found that the solver's run does not answer the question")
        answer = replace(answer, trace=run or (TimePoint(0),))
    # Every run is finite, so that a proof uses its end is no caveat.
    return replace(answer, core=None, needs_end=False, seconds=time.monotonic() - started)


def clashing(parts: Sequence[Expr], effects: Vocabulary, options: Options) -> list[int]:
    """Which of these formulas, that no run meets together, are enough for that."""
    everything = [index for index, part in enumerate(parts) if part != TRUE]
    if len(everything) < 2:
        return everything
    theory = _theory_for(all_of(parts), effects)
    named = [Statement("requirement", str(index), renamed_apart(parts[index])) for index in everything]
    analyzer = analysis.Analyzer(theory._replace(requirements=(*theory.requirements, *named)), options)
    with analyzer.backend() as backend:
        core = analyzer.satisfy(TRUE, analysis.Goal(polish=False, budget=_CORE_STEPS), backend).core
    return [index for index in everything if core is None or str(index) in core]


def _theory_for(formula: Expr, effects: Vocabulary) -> Theory:
    used = sorted(events_in(formula))
    theory = theory_of({effect: effects[effect] for effect in used})
    if not _compares_order(formula):  # then effects that share a time point can be spread out afterwards
        return theory
    return theory._replace(
        requirements=(Statement("requirement", "apart", renamed_apart(_own_points(used))),)
    )


def _part_within_whole(formula: Expr) -> Iterator[Expr]:
    """A narrower `where` never adds up to more. The solver would find that out one effect at a time."""
    closed = (renamed(part, {}, 0) for part in binders(formula) if not free_names(part))
    totals = dict.fromkeys(part for part in closed if isinstance(part, Aggregate) and _only_grows(part))
    for part, whole in permutations(totals, 2):
        is_narrower = set(operands("and", whole.body)) <= {TRUE, *operands("and", part.body)}
        if is_narrower and (part.domain, part.term) == (whole.domain, whole.term):
            yield Op("<=", (part, whole))


def _only_grows(total: Aggregate) -> bool:
    low = sort_of(total.term).low if isinstance(total.term, Field) else None
    return total.term == constant(1) or (low is not None and low >= 0)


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
    answer = solve(contract.name, contract.formula, contract.effects, options)
    if answer.answer != "unsat":
        return answer
    clash = tuple(
        sentence(contract.clauses[i]) for i in clashing(contract.clauses, contract.effects, options)
    )
    return replace(answer, broken=clash, reason="no run meets these clauses together" if clash[1:] else None)


def implies(given: Agreement, wanted: Agreement, options: Options) -> Answer:
    started, effects = time.monotonic(), merged(given.effects, wanted.effects)
    lacking = all_of(_unproved(wanted.clauses, given._replace(effects=effects), options.validated()))
    if options.timeout is not None:
        options = options._replace(
            timeout=max(options.timeout - (time.monotonic() - started), options.timeout / 2)
        )
    name = f"{given.name} implies {wanted.name}"
    answer = solve(name, all_of([given.formula, opposite(lacking)]), effects, options)
    broken = () if answer.trace is None else broken_clauses(wanted._replace(effects=effects), answer.trace)
    return replace(answer, kind="property", broken=broken, seconds=time.monotonic() - started)


def _unproved(clauses: Sequence[Expr], given: Agreement, options: Options) -> list[Expr]:
    """Drops the clauses that follow singly from the given ones about related effects, which is far quicker
    than one search for a breach of any. It takes at most half the time, and stops at a likely breach."""
    premises = {clause: set(events_in(clause)) for clause in given.clauses}
    left = [clause for clause in clauses if clause not in premises]
    if len(left) < 2:
        return left
    share = options._replace(minimal=False, timeout=options.timeout and options.timeout / 2 / len(left))
    for clause in tuple(left):
        related = set(events_in(clause))
        while more := [kinds for kinds in premises.values() if kinds & related and kinds - related]:
            related = related.union(*more)
        relevant = [premise for premise, kinds in premises.items() if kinds & related]
        answer = solve("", all_of([*relevant, opposite(clause)]), given.effects, share).answer
        if answer == "sat":
            break
        if answer == "unsat":
            left.remove(clause)
    return left


def check(contracts: Sequence[Agreement], run: Run) -> Iterator[Answer]:
    """An answer for each contract. The run is read and indexed once."""
    started = time.monotonic()
    effects = reduce(merged, (contract.effects for contract in contracts))
    trace, theory = trace_of(run, effects, any(c.is_timed for c in contracts)), theory_of(effects)
    evaluator = Evaluator(trace or (TimePoint(0),), theory.events)
    for contract in contracts:
        broken = tuple(_broken(contract, trace, evaluator, theory))
        verdict, seconds = "sat" if broken else "unsat", time.monotonic() - started
        yield Answer(contract.name, "property", verdict, theory, broken=broken, seconds=seconds)
        started = time.monotonic()


def broken_clauses(contract: Agreement, run: Trace) -> tuple[str, ...]:
    (answer,) = check([contract], run)
    return answer.broken


def _broken(contract: Agreement, run: Trace, evaluator: Evaluator, theory: Theory) -> Iterator[str]:
    """Each false clause in words, with the effects that are to blame."""
    for clause in contract.clauses:
        formula = renamed_apart(clause)
        if not evaluator.holds(formula):
            culprits = [
                f"effect {point + 1}, {show_event(run[point].events[0], theory)}"
                + (f" at time {run[point].time}" if reads(clause, STAMP) else "")
                for point in _culprits(opposite(formula), evaluator, run)
            ]
            blame = f"Broken by {' and '.join(culprits)}." if culprits else _measured(formula, evaluator)
            yield f"{sentence(clause)} {blame}"


def _measured(formula: Expr, evaluator: Evaluator) -> str:
    match formula:
        case Op(_, (Aggregate() as total, Const())):
            is_total = Op("=", (Var("total", sort_of(total)), total))
            found = evaluator.witness(Quantifier("exists", "total", sort_of(total), is_total), 0, {})
            return f"In this run it is {numeral(found)}."
    return "This does not hold."


def _culprits(formula: Expr, evaluator: Evaluator, run: Trace) -> list[int]:
    """The places of witnesses for the leading existentials of a true formula."""
    found: dict[str, Occurrence] = {}
    while inner := next(filter(None, map(as_existential, operands("and", formula))), None):
        # Asking for a number lets the evaluator join, where it would try each object in turn.
        placed = replace(inner, body=all_of([inner.body, Op("=", (Var("place", NAT), position(inner.name)))]))
        place = evaluator.witness(Quantifier("exists", "place", NAT, placed), 0, dict(found))
        (event,) = run[place].events
        found[inner.name], formula = Occurrence(place, event.name, event.values), inner.body
    return sorted({occurrence.point for occurrence in found.values()})
