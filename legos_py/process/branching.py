"""CTL. By FAIRNESS in linear.py, EG f is E[f U AG f], so everything is reachability."""

from __future__ import annotations

from collections.abc import Container, Sequence

from legos_py.analysis import Result
from legos_py.logic.definitions import Formula
from legos_py.logic.syntax import Atom, Const, Expr, Op, Temporal, walk
from legos_py.process.fixpoint import for_every_choice, product
from legos_py.process.graph import BEGIN, Edge, Move
from legos_py.process.linear import THROUGH_CHOICE, Alphabet, NeedsEveryOrder
from legos_py.process.questions import Inquiry, answer

_DUALS = {"AG": "EF", "AF": "EG", "AX": "EX", "and": "or"}
_DUALS |= {dual: op for op, dual in _DUALS.items()}
_Values = list[Formula]


def _is_plain(formula: Expr) -> bool:
    return not any(isinstance(part, Temporal) for part in walk(formula))


def normal(formula: Expr, value: bool = True) -> Expr:
    """The formula, or its negation, with `not` only on plain parts, `AU` and `EU`."""
    if _is_plain(formula):
        return formula if value else Op("not", (formula,))
    match formula:
        case Op("not", [a]):
            return normal(a, not value)
        case Op("->", [a, b]):
            return normal(Op("or", (Op("not", (a,)), b)), value)
        case Op("<->", [a, b]):
            return normal(Op("and", (Op("->", (a, b)), Op("->", (b, a)))), value)
        case Temporal("AU" | "EU" as op, args):
            until = Temporal(op, tuple(map(normal, args)))
            return until if value else Op("not", (until,))
    assert isinstance(formula, Op | Temporal)
    return type(formula)(
        formula.op if value else _DUALS[formula.op], tuple(normal(a, value) for a in formula.args)
    )


def as_linear(formula: Expr) -> Expr | None:
    """For a normal formula that speaks of each run on its own, the same in the linear operators."""
    if _is_plain(formula):
        return formula
    match formula:
        case Op("not", [Temporal("EU", [a, b])]):
            rest = as_linear(normal(b, False))
            return Op("not", (Temporal("until", (a, Op("not", (rest,)))),)) if rest and _is_plain(a) else None
        case Temporal("AF" | "AU" as op, args) if all(map(_is_plain, args)):
            return Temporal("eventually" if op == "AF" else "until", args)
        case Op("or", args) if sum(not _is_plain(arg) for arg in args) > 1:
            return None
        case Op("and" | "or" as op, args) | Temporal("AG" | "AX" as op, args):
            parts = tuple(filter(None, map(as_linear, args)))
            if len(parts) < len(args):
                return None
            if op == "AX":
                return Op("not", (Temporal("next", (Op("not", parts),)),))
            return Temporal("always", parts) if op == "AG" else Op(op, parts)
    return None


def is_existential(formula: Expr) -> bool:
    """At the top of a rule, E ranges over the inputs too."""
    if isinstance(formula, Op) and formula.op == "not":
        return isinstance(formula.args[0], Temporal) and formula.args[0].op == "AU"
    return isinstance(formula, Temporal) and formula.op.startswith("E")


def is_about_reaching(formula: Expr, alphabet: Alphabet) -> bool:
    """Is the normal formula like `AG (a -> EF b)`? Then a reduced graph will do; see `decide`."""

    def leaves(part: Expr) -> list[Expr]:
        if _is_plain(part):
            return []
        if isinstance(part, Op) and part.op in ("and", "or"):
            return [leaf for arg in part.args for leaf in leaves(arg)]
        return [part]

    def is_positive(part: Expr) -> bool:
        if isinstance(part, Op) and part.op in ("and", "or"):
            return all(map(is_positive, part.args))
        names = {atom.event for atom in walk(part) if isinstance(atom, Atom)}
        return _is_plain(part) and (isinstance(part, Atom) or names.isdisjoint(alphabet.activities))

    def is_goal(part: Expr) -> bool:
        return isinstance(part, Temporal) and part.op == "EF" and is_positive(part.args[0])

    return all(
        is_goal(part)
        or (isinstance(part, Temporal) and part.op == "AG" and all(map(is_goal, leaves(part.args[0]))))
        for part in leaves(formula)
    )


def decide(inquiry: Inquiry, formula: Expr, alphabet: Alphabet, some_input: bool) -> Result:
    """Is there an input that meets the normal formula (with `some_input`), or one that breaks it?

    A reduced graph keeps which goals each state can reach, so what fails there does fail. It only moves
    unnamed transitions forward, and after them no more goals are in reach than before. So what holds there
    holds everywhere, unless it fails at an unnamed time point that came after a named one and was moved
    before it. Such time points are put back wherever one may have been.
    """
    result = _Branching(inquiry, alphabet).decide(formula, some_input)
    if inquiry.graph.is_reduced and result.answer != ("unsat" if some_input else "sat"):
        again = _Branching(inquiry, alphabet, inquiry.graph.lost_points()).decide(formula, some_input)
        if again.answer != result.answer:
            raise NeedsEveryOrder
    return result


class _Branching:
    def __init__(self, inquiry: Inquiry, alphabet: Alphabet, unnamed: Container[int] = ()) -> None:
        """A time point that the rule does not name may also come in each of the states `unnamed`."""
        self._inquiry, self._alphabet, self._terms = inquiry, alphabet, inquiry.terms
        graph = inquiry.graph

        def options(number: int, label: frozenset[str] | None) -> Sequence[Move]:
            may_come = number in unnamed and label != frozenset()
            return [*graph.moves[number], *[Move([Edge(True, number, BEGIN)], False)] * may_come]

        self._states, moves = product(
            graph, None, lambda _, edge: [(True, alphabet.label(edge))], inquiry.deadline, options
        )
        self._arena = inquiry.arena(moves)
        self._beyond = [graph.is_beyond(number) for number, _ in self._states]
        # Gateways and the like take no time. Formulas are read at the other states.
        self._points = [
            label is not None and not out for (_, label), out in zip(self._states, self._beyond, strict=True)
        ]

    def decide(self, formula: Expr, some_input: bool) -> Result:
        prover, inquiry = self._inquiry.prover, self._inquiry
        is_blurred = inquiry.graph.splits and _needs_exact_states(formula)
        if some_input:
            sure = self._arena.step(0, self._value(formula, "sure"), surely=True)
            if for_every_choice(sure, inquiry.graph.world, prover) is not None:
                return answer("sat")
            # A state stands for many values of a tracked input, and one of them may be enough.
            is_blurred |= bool(inquiry.graph.setting.tracked) and _has_universal(formula)
            if not is_blurred and not prover.possible(self._arena.step(0, self._value(formula, "most"))):
                return answer("unsat", "No input has such a run.")
            return self._undecided()
        if not prover.possible(self._fails(formula, "sure")):
            return answer("unsat")
        claim = self._fails(formula, "most")
        if (model := prover.example(claim)) is None:
            is_universal = not any(map(is_existential, walk(formula)))
            return (
                inquiry.nothing_found if is_universal and inquiry.nothing_found.limits else self._undecided()
            )
        if is_blurred:
            return answer("unknown", reason="it depends on when a free choice is made")
        inner = formula.args[0] if isinstance(formula, Temporal) and formula.op == "AG" else formula
        goal = self._at_points(self._not(self._value(inner, "most")))
        run = inquiry.run(self._arena, model, claim, goal, [number for number, _ in self._states])
        return answer("sat", "The rule fails where this run stops.", run=run)

    def _undecided(self) -> Result:
        limits = self._inquiry.nothing_found.limits
        return answer(
            "unknown", reason=f"it is not settled by {' and '.join(limits)}" if limits else THROUGH_CHOICE
        )

    def _fails(self, formula: Expr, mode: str) -> Formula:
        return self._arena.step(0, self._not(self._value(formula, mode)))

    def _not(self, values: Sequence[Formula]) -> _Values:
        return list(map(self._terms.no, values))

    def _at_points(self, values: Sequence[Formula], beyond: bool = False) -> _Values:
        return [
            v if point else beyond and out
            for v, point, out in zip(values, self._points, self._beyond, strict=True)
        ]

    def _until(self, hold: _Values | None, goal: _Values, surely: bool) -> _Values:
        if hold is not None:
            hold = [value if point else True for value, point in zip(hold, self._points, strict=True)]
        return self._arena.until(goal, hold, surely)

    def _value(self, formula: Expr, mode: str) -> _Values:
        """Where it holds: for `sure`, or at `most`. The two differ at free choices and beyond the limits."""
        terms, graph = self._terms, self._inquiry.graph
        match formula:
            case Const():
                return [formula.value] * len(self._states)
            case Atom(name) if name in self._alphabet.activities:
                return [name in (label or ()) for _, label in self._states]
            case Atom(name):
                index = list(self._alphabet.conditions).index(name)
                return [bool(t := graph.states[number].truths) and t[index] for number, _ in self._states]
            case Op("not", [Temporal("AU", [a, b])]):
                never, neither = normal(b, False), normal(Op("or", (a, b)), False)
                return self._value(
                    Op("or", (Temporal("EU", (never, neither)), Temporal("EG", (never,)))), mode
                )
            case Op("not", [Temporal("EU", [a, b])]):
                return self._not(
                    self._exists("EU", [self._against(a, mode), self._against(b, mode)], mode == "sure")
                )
            case Op("not", [a]):
                return self._not(self._value(a, mode))
            case Op("->", [a, b]):
                return self._value(Op("or", (Op("not", (a,)), b)), mode)
            case Op("<->", [a, b]):
                return self._value(Op("and", (Op("->", (a, b)), Op("->", (b, a)))), mode)
            case Op(op, args):
                join = terms.all if op == "and" else terms.any
                return [join(parts) for parts in zip(*(self._value(arg, mode) for arg in args), strict=True)]
            case Temporal("AU", [a, b]):
                early = Op("not", (Temporal("EU", (normal(b, False), normal(Op("or", (a, b)), False))),))
                return self._value(Op("and", (early, Temporal("AF", (b,)))), mode)
            case Temporal("AG" | "AF" | "AX" as op, [a]):
                return self._not(self._exists(_DUALS[op], [self._not(self._value(a, mode))], mode == "sure"))
        assert isinstance(formula, Temporal)
        operands = [self._value(arg, mode) for arg in formula.args]
        return self._exists(formula.op, operands, mode == "most", surely=mode == "sure")

    def _against(self, formula: Expr, mode: str) -> _Values:
        """The value of an operand that stands under a negation."""
        return self._not(self._value(normal(formula, False), mode))

    def _exists(self, op: str, operands: list[_Values], hopeful: bool, surely: bool = False) -> _Values:
        """`hopeful` takes whatever lies beyond the limits to be as wanted."""
        last = operands[-1]
        if op == "EG":
            leaves = self._arena.until(self._at_points(self._not(last), not hopeful))
            return self._until(last, self._not(leaves), surely)
        goal = self._at_points(last, hopeful)
        if op == "EX":
            first = self._until([False] * len(goal), goal, surely)
            return [self._arena.step(state, first, surely) for state in range(len(goal))]
        return self._until(operands[0] if op == "EU" else None, goal, surely)


def _has_universal(formula: Expr) -> bool:
    return any(
        not is_existential(part) if isinstance(part, Temporal) else part.op == "not" and not _is_plain(part)
        for part in walk(formula)
        if isinstance(part, Op | Temporal)
    )


def _needs_exact_states(formula: Expr) -> bool:
    """A state that stands for several values may have two futures of which each value has only one."""
    for part in walk(formula):
        if isinstance(part, Op | Temporal):
            nested = [arg for arg in part.args if not _is_plain(arg)]
            if any(map(_has_universal, nested)) and (
                len(nested) > 1 if part.op == "or" else part.op not in ("and", "AG", "AX")
            ):
                return True
            if part.op == "not" and nested:
                return True
    return False
