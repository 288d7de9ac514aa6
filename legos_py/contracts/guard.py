"""A guard that allows an effect if some continuation still meets the contract."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from legos_py.analysis import Options
from legos_py.analysis.shapes import events_in
from legos_py.contracts import questions
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.binders import binders, keys_of
from legos_py.contracts.calls import Step, as_call, happens, time_point
from legos_py.contracts.english import sentence
from legos_py.contracts.questions import Answer
from legos_py.contracts.unfold import Fact, unfold, value_at
from legos_py.guards.guard import ALLOWED, Decision, Guard, Refused
from legos_py.logic.folding import all_of, both, negation, operation
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import (
    FALSE,
    STAMP,
    TRUE,
    Const,
    Expr,
    Op,
    Quantifier,
    conjunction,
    constant,
    operands,
    stamp,
)
from legos_py.logic.trace import TimePoint

_Filed = dict[tuple[object, ...], dict[Expr, None]]  # bans, by the values of their keys


class _Duty:
    """What one clause still asks of the rest of the run.

    `distinct` and `never_after` add a ban at each step, such as "no email to bob". A ban never changes,
    so it is filed under its key, and only an effect with that key is tried against it.
    """

    def __init__(self, clause: Expr) -> None:
        self._open = clause
        self._bans: dict[tuple[object, str, tuple[Expr, ...]], _Filed] = {}  # by effect, name and keys

    def after(self, fact: Fact) -> Expr:
        """What is asked after this effect, apart from the bans so far."""
        for (effect, name, keys), filed in self._bans.items():
            if effect == fact.effect:
                bans = filed.get(_values([value_at(key, name, fact) for key in keys]), ())
                if any(unfold(ban, [fact], is_whole_run=True) == FALSE for ban in bans):
                    return FALSE
        return unfold(self._open, [fact], is_whole_run=False)

    def become(self, rest: Expr) -> None:
        self._open = all_of(part for part in _apart(rest) if not self._file(part))

    def _file(self, part: Expr) -> bool:
        match part:
            case Op("not", (Quantifier("exists", name, effect, body) as banned,)) if not binders(body):
                keys = keys_of(banned)
                filed = self._bans.setdefault((effect, name, tuple(keys)), {})
                filed.setdefault(_values(list(keys.values())), {})[part] = None
                return True
        return False

    def whole(self, rest: Expr | None = None) -> Expr:
        bans = (ban for filed in self._bans.values() for bans in filed.values() for ban in bans)
        return conjunction([self._open if rest is None else rest, *bans])


def _apart(rest: Expr) -> Iterator[Expr]:
    """The conjuncts. "No effect is this or that" becomes two, if one of them may be a ban."""
    for part in operands("and", rest):
        match part:
            case Op("not", (Quantifier("exists", name, effect, body),)) if binders(body):
                *filters, last = operands("and", body)
                if not any(map(binders, filters)):
                    for way in operands("or", last):
                        yield negation(Quantifier("exists", name, effect, both(*filters, way)))
                    continue
        yield part


def _values(terms: Sequence[Expr]) -> tuple[object, ...]:
    values = tuple(term.value for term in terms if isinstance(term, Const))
    assert len(values) == len(terms)
    return values


class ContractGuard(Guard[Step]):
    def __init__(self, contract: Agreement, options: Options) -> None:
        super().__init__()
        self._contract = contract
        self._options = options.validated()
        self._is_timed = contract.is_timed
        self._duties = list(map(_Duty, contract.clauses))
        self._time = 0
        self._points: list[TimePoint] = []
        self._decided: tuple[TimePoint, Sequence[Expr]] | None = None  # by the last `_decide`
        self._is_closed = False

    def remaining(self) -> Answer:
        """Effects that would complete the run."""
        with self._lock:
            return self._continuation(_from(self._time, [duty.whole() for duty in self._duties]))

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
        left = [duty.after(fact) for duty in self._duties]
        self._decided = point, left
        blamed = [index for index, rest in enumerate(left) if rest == FALSE]
        if not blamed:
            if all(unfold(rest, [], is_whole_run=True) == TRUE for rest in left):
                return ALLOWED
            parts = _from(point.time, list(map(_Duty.whole, self._duties, left)))
            answer = self._continuation(parts)
            if answer:
                return ALLOWED
            if answer.answer == "unknown":
                raise Undecided(answer.reason)
            blamed = questions.clashing(parts, self._contract.effects, self._options)
        return Decision(False, tuple(sentence(self._contract.clauses[i]) for i in blamed if i < len(left)))

    def _advance(self, step: Step) -> None:
        assert self._decided is not None
        point, left = self._decided
        for duty, rest in zip(self._duties, left, strict=True):
            duty.become(rest)
        self._points.append(point)
        self._time = point.time

    def _continuation(self, parts: Sequence[Expr]) -> Answer:
        name = f"the rest of {self._contract.name}"
        return questions.solve(name, all_of(parts), self._contract.effects, self._options)


def _from(now: int, left: Sequence[Expr]) -> list[Expr]:
    """The duties, and last that no effect comes before now."""
    effects = sorted(events_in(conjunction(left)))
    is_later = operation(">=", stamp("e"), constant(now))
    return [*left, all_of(Quantifier("forall", "e", effect, is_later) for effect in effects if now)]
