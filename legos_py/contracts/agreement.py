"""A finished contract, as the questions and the renderings take it."""

from __future__ import annotations

from typing import NamedTuple

from legos_py.contracts.binders import reads
from legos_py.contracts.calls import Run, Vocabulary, trace_of
from legos_py.logic.syntax import STAMP, Expr, operands
from legos_py.logic.trace import Trace


class Agreement(NamedTuple):
    """`formula` is closed FOL* over effects. It uses `@` only to compare two of them."""

    name: str
    formula: Expr
    effects: Vocabulary

    @property
    def clauses(self) -> tuple[Expr, ...]:
        return operands("and", self.formula)

    @property
    def is_timed(self) -> bool:
        return reads(self.formula, STAMP)

    def trace(self, run: Run) -> Trace:
        return trace_of(run, self.effects, self.is_timed)
