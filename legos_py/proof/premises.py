"""What a proof may assume: the specification's own statements, translated afresh."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from legos_py.logic.syntax import Op
from legos_py.logic.theory import Statement, Theory
from legos_py.proof.format import Refusal
from legos_py.solver.problem import Node, Problem
from legos_py.translate.encoding import Encoding, Observed, clock_for, observed
from legos_py.translate.lowering import Lowering
from legos_py.translate.temporal import translate


def premises(
    theory: Theory, question: Statement, core: Sequence[str], clock: Sequence[str], strings: Sequence[str]
) -> Problem:
    """The question with the core alone, encoded as it was when the other requirements were there too."""
    statements = {statement.name: statement for statement in theory.requirements}
    for name in core:
        if name not in statements:
            raise Refusal(f"the specification has no requirement named {name!r}")
    formula = question.formula
    goal = translate(Op("not", (formula,), formula.span) if question.kind == "property" else formula, theory)
    formulas = {name: translate(statements[name].formula, theory) for name in core}
    seen = observed(goal)
    for translated in formulas.values():
        seen |= observed(translated)
    more = product((False, True), repeat=len(seen))
    if tuple(clock) not in [clock_for(seen | Observed(*extra), theory.strict) for extra in more]:
        raise Refusal("the proof's encoding of time does not fit the statements")
    encoding = Encoding(theory, tuple(clock))
    for string in strings:
        encoding.strings.setdefault(string, len(encoding.strings))
    lowering = Lowering(encoding)
    lowered = lowering.lower(goal, question.span)
    requirements = {name: lowering.lower(formulas[name], statements[name].span) for name in core}
    problem = lowering.problem(lowered._replace(has_origin=True, has_free_numbers=True), requirements)
    # Which axioms the search was given depends on the other requirements. All of them hold on every trace.
    plain: tuple[Node, ...] = lowering.problem(lowered._replace(has_origin=False), {}).axioms
    return problem._replace(axioms=problem.axioms + plain)
