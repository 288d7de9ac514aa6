"""What a proof may assume: the specification's own statements, translated afresh."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from legos_py.analysis.problems import Problems, goal_of
from legos_py.logic.theory import Statement, Theory
from legos_py.proof.format import Refusal
from legos_py.solver.problem import Problem
from legos_py.translate.encoding import Observed, clock_for


def premises(
    theory: Theory, question: Statement, core: Sequence[str], clock: Sequence[str], strings: Sequence[str]
) -> Problem:
    """The question with the core alone, encoded as it was when the other requirements were there too."""
    known = {statement.name for statement in theory.requirements}
    for name in core:
        if name not in known:
            raise Refusal(f"the specification has no requirement named {name!r}")
    problems = Problems(theory, strings)
    translated = problems.translate(goal_of(question), core)
    more = product((False, True), repeat=len(translated.seen))
    if tuple(clock) not in [clock_for(translated.seen | Observed(*extra), theory.strict) for extra in more]:
        raise Refusal("the proof's encoding of time does not fit the statements")
    problem = problems.lower(translated, tuple(clock)).problem
    # Which axioms the search was given depends on the other requirements.
    axioms = problems.every_axiom(tuple(clock))
    constants = sorted({*problem.constants, *(name for axiom in axioms for name in axiom.constants)})
    return problem._replace(axioms=axioms, constants=tuple(constants))
