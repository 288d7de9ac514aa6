"""The guarded system's premise (Definition 11): the derived guards, with no knowledge base at run time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from legos_py.guards.conditions import Conditions
from legos_py.guards.derivation import Clause, DerivedGuards, show_guard
from legos_py.guards.stepwise import StepwiseGuard
from legos_py.guards.unfolding import simplify, unfold
from legos_py.logic.source import InputError
from legos_py.logic.syntax import ANY_TIME, FALSE, TRUE, Const, Expr, Temporal
from legos_py.logic.trace import Event

_MAX_MEMORIES = 500
_MAX_STATES = 100_000


def make_guard(derived: DerivedGuards, evaluation: str) -> StepwiseGuard:
    if evaluation not in ("native", "smt"):
        raise InputError.at(None, f"guards are evaluated 'native' or 'smt', not {evaluation!r}")
    if evaluation == "native" and derived.is_past_time:
        updates = _updates(derived)
        if updates is not None:
            return AutomatonGuard(derived, updates)
        with suppress(InputError):  # the monitor refuses some formulas, and the evaluator none
            return MonitoredGuard(derived)
    return EvaluatedGuard(derived, evaluation == "smt")


def _explain(derived: DerivedGuards, event: Event, broken: Iterable[Clause]) -> Iterator[str]:
    for clause in broken:
        yield f"{event.name} needs: {show_guard(clause.formula)}"
        yield f"otherwise {' and '.join(clause.conflict)} would hold, and these contradict each other:"
        yield from (f"  {premise}" for premise in derived.justification(clause.conflict))


class EvaluatedGuard(StepwiseGuard):
    """Reads the guard on the whole trace at each step."""

    def __init__(self, derived: DerivedGuards, by_solver: bool = False) -> None:
        super().__init__(derived.events)
        self._derived, self._by_solver = derived, by_solver
        self._conditions = Conditions(derived.events, derived.timeout, derived.solver)
        self._trace: list[Event] = []

    def push(self, event: Event) -> bool:
        self._trace.append(event)
        return not self._broken(event)

    def pop(self) -> None:
        self._trace.pop()

    def _broken(self, event: Event) -> list[Clause]:
        clauses, trace = self._derived.clauses[event.name], self._trace
        if self._by_solver or not clauses:
            return [clause for clause in clauses if not self._conditions.solver_says(clause.formula, trace)]
        values = self._conditions.values([clause.formula for clause in clauses], trace, len(trace) - 1)
        return [clause for clause, holds in zip(clauses, values, strict=True) if not holds]

    def _advance(self, step: Event) -> None:
        pass

    def _reasons(self, event: Event) -> Iterator[str]:
        return _explain(self._derived, event, self._broken(event))


class MonitoredGuard(EvaluatedGuard):
    """For past-time guards about data: the monitor keeps what they need of the trace."""

    def __init__(self, derived: DerivedGuards) -> None:
        from legos_py.monitor import Monitor

        super().__init__(derived)
        self._monitor = Monitor.of_theory(derived.theory())

    def _broken(self, event: Event) -> list[Clause]:
        stamp = len(self._trace) - 1
        if stamp > self._monitor.time_points:  # it can try out one step, and enumeration tries several
            return super()._broken(event)
        names = {report.name for report in self._monitor.peek(stamp, [(event.name, event.values)])}
        clauses = self._derived.clauses[event.name]
        return [clause for index, clause in enumerate(clauses) if f"{event.name}_{index}" in names]

    def _advance(self, step: Event) -> None:
        self._monitor.step(len(self._trace) - 1, [(step.name, step.values)])


class _State:
    """Which of the formulas that guards ask about with `prev` held at the latest event."""

    __slots__ = ("moves", "true")

    def __init__(self, true: frozenset[Expr]) -> None:
        self.true = true
        self.moves: dict[str, tuple[bool, _State]] = {}

    def holds(self, formula: Expr) -> bool:
        def leaf(part: Expr) -> Expr:
            return part if not isinstance(part, Temporal) else TRUE if part.args[0] in self.true else FALSE

        return simplify(formula, leaf) == TRUE


class AutomatonGuard(StepwiseGuard):
    """For guards that look at no field: a finite automaton, whose moves are worked out on first use.

    The monitor could evaluate these too, but a look-up is about seven times faster than its step, and can be
    taken back to any depth.
    """

    def __init__(self, derived: DerivedGuards, updates: dict[Expr, dict[str, Expr]]) -> None:
        super().__init__(derived.events)
        self._derived, self._updates = derived, updates
        self._states: dict[frozenset[Expr], _State] = {}
        self._path = [_State(frozenset())]

    def push(self, event: Event) -> bool:
        state = self._path[-1]
        is_allowed, following = state.moves.get(event.name) or self._move(state, event.name)
        self._path.append(following)
        return is_allowed

    def pop(self) -> None:
        self._path.pop()

    def _move(self, state: _State, rule: str) -> tuple[bool, _State]:
        true = frozenset(memory for memory, update in self._updates.items() if state.holds(update[rule]))
        move = state.holds(self._derived.guards[rule]), self._states.get(true) or _State(true)
        if len(self._states) < _MAX_STATES:
            self._states[true], state.moves[rule] = move[1], move
        return move

    def _advance(self, step: Event) -> None:
        del self._path[0]

    def _reasons(self, event: Event) -> Iterator[str]:
        clauses = self._derived.clauses[event.name]
        return _explain(
            self._derived, event, (clause for clause in clauses if not self._path[-2].holds(clause.formula))
        )


def _updates(derived: DerivedGuards) -> dict[Expr, dict[str, Expr]] | None:
    """For each formula to remember, its value after each rule. None if some guard needs more than that."""
    updates: dict[Expr, dict[str, Expr]] = {}
    leaves: list[Expr] = []

    def note(part: Expr) -> Expr:
        leaves.append(part)
        return part

    for guard in derived.guards.values():
        simplify(guard, note)
    for leaf in leaves:
        match leaf:
            case Temporal("prev", (memory,), interval) if (
                interval == ANY_TIME and len(updates) < _MAX_MEMORIES
            ):
                if memory not in updates:
                    updates[memory] = {
                        rule.name: simplify(unfold(memory, rule), note) for rule in derived.events.values()
                    }
            case Const():
                pass
            case _:
                return None
    return updates
