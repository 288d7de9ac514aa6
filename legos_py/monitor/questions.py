"""Design-time questions about MonPoly's policies."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from legos_py.analysis import Analyzer, Options, Progress, Result
from legos_py.evaluate.stream import Query
from legos_py.logic.extended import FLOAT
from legos_py.logic.folding import quantify
from legos_py.logic.source import InputError, InternalError
from legos_py.logic.syntax import TRUE, Expr, Op
from legos_py.logic.theory import EventType, Statement, Theory
from legos_py.monitor.monitor import Monitor
from legos_py.monpoly.files import write_log
from legos_py.monpoly.formulas import Policy
from legos_py.monpoly.solvable import exact_events, solvable


class Reading(NamedTuple):
    """A policy, and whether its formula states the violation of a rule or the rule itself."""

    policy: Policy
    states_violation: bool


def ask(
    assumed: Mapping[str, Reading],
    claim: tuple[str, Reading] | None = None,
    options: Options | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Do the assumed policies imply the claim? Without a claim: can they all be kept?"""
    everything = [*assumed.items(), *([claim] if claim else [])]
    events: dict[str, EventType] = {}
    for name, event in (item for _, reading in everything for item in reading.policy.events.items()):
        if list(events.setdefault(name, event).fields.values()) != list(event.fields.values()):
            raise InputError.at(event.span, f"'{name}' has other types in another signature")

    def statement(kind: str, name: str, reading: Reading) -> Statement:
        formula = solvable(reading.policy._replace(events=events), reading.states_violation)
        return Statement(kind, name, formula, span=formula.span)

    requirements = tuple(statement("requirement", *item) for item in assumed.items())
    question = statement("property", *claim) if claim else Statement("scenario", "satisfiable", TRUE)
    result = Analyzer(Theory(exact_events(events), requirements, (question,)), options, progress).check(
        question
    )
    if result.trace is None:
        return result
    # The monitor reads the log that the user will get, with the policies as they were written.
    has_floats = any(FLOAT in events[e.name].fields.values() for point in result.trace for e in point.events)
    try:
        log = write_log(result.trace).encode()
        broken = [_is_broken(reading, events, log) for _, reading in everything]
    except OverflowError:
        broken = []
    if broken == [False] * len(assumed) + [True] * bool(claim):
        return result
    if not has_floats:
        raise InternalError("the monitor does not agree with the solver's trace")
    reason = "the only trace found needs numbers that floats cannot hold"
    return replace(
        result, answer="unknown", trace=None, volume=None, minimal=False, violation=None, reason=reason
    )


def _is_broken(reading: Reading, events: Mapping[str, EventType], log: bytes) -> bool:
    policy = reading.policy
    formula: Expr = policy.formula if reading.states_violation else Op("not", (policy.formula,))
    formula = quantify("exists", policy.variables, formula)
    monitor = Monitor([Query("policy", formula, (), True, False)], events, end="complete")
    return bool(list(monitor.run(io.BytesIO(log))))
