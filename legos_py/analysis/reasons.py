"""Evidence that costs further solving, added to a result afterwards. It never changes the answer."""

from __future__ import annotations

import time
from dataclasses import replace

from legos_py.analysis.analyzer import Analyzer
from legos_py.analysis.cores import minimise_core, smallest_removals
from legos_py.analysis.problems import goal_of
from legos_py.analysis.result import Result
from legos_py.logic.source import InputError
from legos_py.logic.theory import Statement

# Steps for each trial: about a tenth of a second, and about ten seconds.
BRIEF = 500_000
THOROUGH = 50_000_000


def add_reasons(
    analyzer: Analyzer, question: Statement, result: Result, effort: int | None = BRIEF, traces: int = 1
) -> Result:
    """With an `effort`: a minimal core and, for a scenario, removal sets. Up to `traces` traces in all.

    This work has a timeout of its own, as long as the question's.
    """
    if type(traces) is not int or traces < 1:
        raise InputError.at(None, f"the number of traces must be a whole number from 1 up, not {traces!r}")
    if not (result.core and effort) and not (result.trace and traces > 1):
        return result
    started = time.monotonic()
    with analyzer.backend() as backend:
        if result.core:
            formula = goal_of(question)
            bound = result.bound if result.answer == "bounded-unsat" else None
            core = minimise_core(analyzer, formula, result.core, backend, bound=bound, budget=effort)
            if core.finding is not None and result.save_proof is not None:
                result.save_proof(core.finding)
            needs_end = result.needs_end or core.needs_end
            result = replace(result, core=core.names, core_minimal=core.minimal, needs_end=needs_end)
            if question.kind in ("scenario", "contradiction"):
                removals = smallest_removals(
                    analyzer, formula, core.names, backend, bound=bound, budget=effort
                )
                result = replace(result, removals=removals)
        else:
            from legos_py.analysis.variety import with_alternatives

            result = with_alternatives(analyzer, question, result, traces - 1, backend)
        return replace(
            result,
            seconds=result.seconds + time.monotonic() - started,
            smt_seconds=result.smt_seconds + backend.seconds,
        )
