"""What MonPoly's formulas have beyond the core's operators.

The evaluator takes all of it. `monpoly.solvable` rewrites or refuses it before the solver sees a formula.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from legos_py.logic.sorts import Sort
from legos_py.logic.source import Span
from legos_py.logic.syntax import Expr, Op, Quantifier, Var

FLOAT = Sort("real", "float")  # doubles, where `real` is exact
HERE = Op("here", ())  # how many time points come before the current one
GROUPINGS = frozenset({"CNT", "SUM", "AVG", "MED", "MIN", "MAX"})


class Grouping(NamedTuple):
    """`result` is `op` of `term` over the set of values of `variables` that make `body` true.

    On the empty set it is `default`, and without a default the formula is false.
    """

    op: str
    result: Expr
    term: Expr
    variables: Sequence[Var]
    body: Expr
    default: Expr | None

    def formula(self, span: Span | None) -> Op:
        """As a tree that the general passes can walk: quantifiers bind the variables."""
        rows: Expr = Op("row", (self.term, self.body))
        for variable in reversed(self.variables):
            rows = Quantifier("exists", variable.name, variable.sort, rows)
        return Op(self.op, (self.result, rows, *([] if self.default is None else [self.default])), span)

    @classmethod
    def of(cls, formula: Op) -> Grouping:
        result, rows, *default = formula.args
        variables = []
        while isinstance(rows, Quantifier):
            assert isinstance(rows.domain, Sort)
            variables.append(Var(rows.name, rows.domain))
            rows = rows.body
        assert isinstance(rows, Op)
        return cls(formula.op, result, rows.args[0], variables, rows.args[1], default[0] if default else None)
