"""A guard that allows an effect if some continuation still meets the contract."""

from __future__ import annotations

from collections.abc import Sequence

from legos_py.analysis import Options
from legos_py.contracts import questions
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.binders import binders
from legos_py.contracts.calls import Step, as_call, happens, time_point
from legos_py.contracts.english import sentence
from legos_py.contracts.questions import Answer
from legos_py.contracts.unfold import Fact, unfold
from legos_py.guards.guard import ALLOWED, Decision, Guard, Refused
from legos_py.logic.folding import all_of, operation
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import FALSE, STAMP, TRUE, Const, Expr, Quantifier, constant, stamp
from legos_py.logic.trace import TimePoint

_Left = Sequence[Expr]  # what each clause still asks of the rest of the run


class ContractGuard(Guard[Step]):
    def __init__(self, contract: Agreement, options: Options) -> None:
        super().__init__()
        self._contract = contract
        self._options = options.validated()
        self._is_timed = contract.is_timed
        self._left: _Left = contract.clauses
        self._time = 0
        self._points: list[TimePoint] = []
        self._decided: tuple[TimePoint, _Left] | None = None  # by the last `_decide`
        self._is_closed = False

    def remaining(self) -> Answer:
        """Effects that would complete the run."""
        with self._lock:
            return self._continuation([*self._left, _not_before(self._time, self._left)])

    def close(self) -> None:
        """End the run, or raise `Refused` with what is left to do and stay open."""
        with self._lock:
            if broken := questions.broken_clauses(self._contract, tuple(self._points)):
                raise Refused("closing the run", Decision(False, broken))
            self._is_closed = True

    def _decide(self, step: Step) -> Decision:
        if self._is_closed:
            return Decision(False, ("The run is closed.",))
        call = as_call(step)
        if not happens(call):
            return Decision(False, ("Its condition is false.",))
        point = time_point(call, self._contract.effects, self._time, self._is_timed)
        sorts = self._contract.effects[call.name].fields
        values = {name: Const(value, sorts[name]) for name, value in point.events[0].args.items()}
        fact = Fact(call.name, {**values, STAMP: constant(point.time)})
        left = [unfold(rest, [fact], is_whole_run=False) for rest in self._left]
        self._decided = point, left
        blamed = [index for index, rest in enumerate(left) if rest == FALSE]
        if not blamed:
            if all(unfold(rest, [], is_whole_run=True) == TRUE for rest in left):
                return ALLOWED
            parts = [*left, _not_before(point.time, left)]
            answer = self._continuation(parts)
            if answer:
                return ALLOWED
            if answer.answer == "unknown":
                raise Undecided(answer.reason)
            blamed = questions.clashing(parts, self._contract.effects, self._options)
        return Decision(False, tuple(sentence(self._contract.clauses[i]) for i in blamed if i < len(left)))

    def _advance(self, step: Step) -> None:
        assert self._decided is not None
        point, self._left = self._decided
        self._points.append(point)
        self._time = point.time

    def _continuation(self, parts: _Left) -> Answer:
        name = f"the rest of {self._contract.name}"
        return questions.solve(name, all_of(parts), self._contract.effects, self._options)


def _not_before(now: int, left: _Left) -> Expr:
    effects = sorted({str(binder.domain) for rest in left for binder in binders(rest)})
    is_later = operation(">=", stamp("e"), constant(now))
    return all_of(Quantifier("forall", "e", effect, is_later) for effect in effects if now)
