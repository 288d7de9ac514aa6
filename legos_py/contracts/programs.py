"""Does a program's list of symbolic effects meet a contract for all inputs?"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from legos_py.analysis import Options
from legos_py.contracts import questions
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.calls import Call, EffectType, as_call, describe, effect_of, parameters, value_for
from legos_py.contracts.capture import explore, refuse
from legos_py.contracts.questions import Answer
from legos_py.contracts.terms import as_text, joined, term, tree, truth
from legos_py.contracts.unfold import Fact, compared, unfold
from legos_py.logic.folding import all_of, implication, operation, opposite, quantified, within
from legos_py.logic.sorts import NAT, Sort, Value
from legos_py.logic.source import InputError, InternalError
from legos_py.logic.syntax import STAMP, TRUE, Const, Expr, Field, constant, sort_of
from legos_py.logic.trace import TimePoint

# The inputs are the fields of one object, so a counterexample is a run with that one event.
_INPUTS = "inputs"


def verify(
    contract: Agreement, program: Callable[..., Any], given: Mapping[str, Any], options: Options
) -> Answer:
    sorts = parameters(program, given)
    fields, is_timed = dict(sorts), contract.is_timed

    def unknown_time(index: int) -> Expr:
        return Field(_INPUTS, f"time {index}", fields.setdefault(f"time {index}", NAT))

    def claim(function: Callable[..., Any]) -> Expr:
        calls = _calls(function, {name: Field(_INPUTS, name, sort) for name, sort in sorts.items()})
        facts, fits = _facts(calls, contract)
        assumed: Expr = TRUE
        if is_timed and any(STAMP not in fact.values for fact in facts):
            times = [unknown_time(index) for index in range(len(facts))]
            assumed = all_of(operation("<=", *pair) for pair in pairwise(times))
            facts = [f._replace(values={**f.values, STAMP: t}) for f, t in zip(facts, times, strict=True)]
        return implication(assumed, all_of([fits, unfold(contract.formula, facts, is_whole_run=True)]))

    holds, _ = explore(program, claim, joined)
    name = f"{getattr(program, '__name__', 'the program')} meets {contract.name}"
    failure = quantified("exists", _INPUTS, _INPUTS, opposite(holds))
    answer = questions.solve(name, failure, {_INPUTS: EffectType(_INPUTS, fields)}, options)
    answer = replace(answer, kind="property", minimal=False)
    if answer.trace is None:
        return answer
    values = min((point.events[0].args for point in answer.trace), key=lambda v: _is_met(holds, v, fields))
    return _counterexample(answer, contract, program, sorts, values)


def _is_met(claim: Expr, values: Mapping[str, Value], sorts: Mapping[str, Sort]) -> bool:
    fact = Fact(_INPUTS, {name: _constant(value, sorts[name]) for name, value in values.items()})
    return unfold(quantified("forall", _INPUTS, _INPUTS, claim), [fact], is_whole_run=True) == TRUE


def _constant(value: Value, sort: Sort) -> Expr:
    return Const(value, sort) if sort.kind == "enum" else tree(value)


def _calls(program: Callable[..., Any], inputs: Mapping[str, Expr]) -> list[Call]:
    result = program(**{name: term(expr, {}) for name, expr in inputs.items()})
    if result is None or isinstance(result, Call):
        refuse("the program must return a list of its effects, or yield them")
    return list(map(as_call, result))


def _facts(calls: Sequence[Call], contract: Agreement) -> tuple[list[Fact], Expr]:
    """Also the claim that the calls which happen have their arguments in range and their times in order."""
    facts, fits = [], []
    is_timed = contract.is_timed and any(call.time is not None for call in calls)
    for call in calls:
        sorts, args = effect_of(call, contract.effects).fields, call.args
        if is_timed:
            if call.time is None:
                refuse("give a time to every effect, or to none")
            sorts, args = {**sorts, STAMP: NAT}, {**args, STAMP: call.time}
        values = {name: _argument(name, sort, tree(args[name])) for name, sort in sorts.items()}
        facts.append(Fact(call.name, values, truth(tree(call.condition))))
        fits += [implication(facts[-1].condition, _in_range(values[name], sorts[name])) for name in sorts]
    return facts, all_of([*fits, *(_in_order(facts) if is_timed else ())])


def _in_order(facts: Sequence[Fact]) -> Iterator[Expr]:
    if all(compared("<=", a.values[STAMP], b.values[STAMP]) == TRUE for a, b in pairwise(facts)):
        return
    rivals: list[Fact] = []  # the calls that may be the latest so far
    for b in facts:
        for a in rivals:
            yield implication(
                all_of([a.condition, b.condition]), compared("<=", a.values[STAMP], b.values[STAMP])
            )
        rivals = [b] if b.condition == TRUE else [*rivals, b]


def _in_range(value: Expr, sort: Sort) -> Expr:
    return within(value, *(None if limit is None else constant(limit) for limit in (sort.low, sort.high)))


def _argument(name: str, sort: Sort, expr: Expr) -> Expr:
    if isinstance(expr, Const) and not sort.is_number:
        return _constant(value_for(name, sort, expr.value), sort)
    expr = as_text(expr) if sort.kind == "string" else expr
    found = sort_of(expr)
    if not found.mixes_with(sort) or (sort.kind, found.kind) == ("int", "real"):
        refuse(f"'{name}' must be {describe(sort)}, but this is {describe(found)}")
    return expr


def _counterexample(
    answer: Answer,
    contract: Agreement,
    program: Callable[..., Any],
    sorts: Mapping[str, Sort],
    values: Mapping[str, Value],
) -> Answer:
    """Run the program again on the values found, and judge its effects as a recorded run."""

    def known(value: Any) -> Any:
        expr = tree(value)
        assert isinstance(expr, Const)
        return expr.value

    def run(function: Callable[..., Any]) -> list[Call]:
        calls = _calls(function, {name: _constant(values[name], sort) for name, sort in sorts.items()})
        return [
            Call(
                call.name,
                {name: known(value) for name, value in call.args.items()},
                values.get(f"time {index}") if call.time is None else known(call.time),
            )
            for index, call in enumerate(calls)
            if call.condition
        ]

    calls, _ = explore(program, run, lambda condition, then, otherwise: then)
    answer = replace(answer, inputs={name: values[name] for name in sorts})
    try:
        trace = contract.trace(calls)
    except InputError as error:
        return replace(answer, trace=None, volume=None, reason=error.diagnostics[0].message)
    broken = questions.broken_clauses(contract, trace)
    if not broken:
        raise InternalError("replay found that the program meets the contract on the solver's inputs")
    theory = questions.theory_of(contract.effects)
    return replace(answer, theory=theory, trace=trace or (TimePoint(0),), volume=len(trace), broken=broken)
