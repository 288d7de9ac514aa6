"""The symbolic state graph of a net. See TWO KINDS OF SYMBOL in facts.py."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from legos_py.analysis.prover import Prover
from legos_py.dmn.expressions import Expression
from legos_py.dmn.interpreter import MISSING, Interpreter
from legos_py.dmn.values import Unknown, Value
from legos_py.dmn.world import Symbol, World
from legos_py.logic.definitions import Formula
from legos_py.logic.source import InputError, Undecided
from legos_py.logic.syntax import Var
from legos_py.process.diagram import variable_name
from legos_py.process.facts import Facts, forget, learn, origins
from legos_py.process.net import Marking, Net, Transition
from legos_py.process.reduction import Reduction
from legos_py.process.steps import Outcome, Stepper, Store
from legos_py.smt import Backend

MAX_TOKENS = 3
BEGIN, HALT = "begin", "halt"  # the first time point; and that data lets nothing fire


class State(NamedTuple):
    marking: Marking
    store: tuple[tuple[str, Value], ...] = ()
    facts: Facts = frozenset()
    truths: tuple[Formula, ...] = ()  # of the rule's data conditions
    stop: str = ""  # why it has no moves: HALT, or the limit that it is beyond


class Edge(NamedTuple):
    guard: Formula  # over rigid symbols
    target: int
    cause: Any = None  # a Transition, BEGIN or HALT
    outcome: Outcome | None = None


class Move(NamedTuple):
    """Data and free choices pick the edge. `can` says when the move is sure to be available."""

    edges: Sequence[Edge]
    can: Formula = True


class View(NamedTuple):
    """What a question needs to see."""

    conditions: tuple[Expression, ...] = ()
    visible: frozenset[Transition] | None = frozenset()  # None asks for every interleaving
    counts_tokens: bool = False
    branches: bool = False  # it must be able to tell when a free choice is made


@dataclass
class Setting:
    """What all the graphs of one model share. The sets grow as the model is explored."""

    net: Net
    world: World
    ignore_decisions: bool
    inputs: set[str] = field(default_factory=set)
    repeated: set[int] = field(default_factory=set)  # transitions that fire twice in some run
    tracked: set[tuple[Any, ...]] = field(default_factory=set)  # rigid unknowns that meet tracked ones

    def version(self) -> tuple[int, ...]:
        return (*self.world.knowledge.version(), len(self.inputs), len(self.repeated), len(self.tracked))

    def is_tracked(self, symbol: Symbol) -> bool:
        origin, path, _ = symbol
        return (bool(origin) and origin[0] in self.repeated) or (origin, path) in self.tracked

    def stepper(self, world: World) -> Stepper:
        return Stepper(self.net, world, self.inputs, self.ignore_decisions)


def crowded(marking: Marking, tokens: int) -> Marking:
    """The places with at least so many tokens."""
    return tuple([a for a, b in zip(marking, marking[tokens - 1 :], strict=False) if a == b])


class TooLarge(Undecided):
    pass


class _Exact(World):
    def free(self, key: str, what: str) -> Unknown:
        raise InputError.at(None, f"a rule cannot use {what}")


def observe(
    conditions: Sequence[Expression], store: Store, net: Net, interpreter: Interpreter
) -> list[Formula]:
    def lookup(name: str) -> Value:
        key = variable_name(name)
        return store.get(key) if any(key in keys.values() for keys in net.keys.values()) else MISSING

    return [interpreter.holds(interpreter.evaluate(condition, lookup)) for condition in conditions]


def explore(setting: Setting, view: View, rounds: int, max_states: int, backend: Backend) -> Graph:
    """Exploring teaches us about types, inputs and loops. Only a graph that taught nothing is right."""
    while True:
        version = setting.version()
        graph = Graph(setting, view, rounds, max_states, backend)
        if setting.version() == version:
            graph.check_kinds()
            return graph


class Graph:
    def __init__(self, setting: Setting, view: View, rounds: int, max_states: int, backend: Backend) -> None:
        self.setting, self.view = setting, view
        self._rounds, self._max_states, self._deadline = rounds, max_states, backend.deadline
        self._net, self._terms = setting.net, setting.world.terms
        self.world = World(setting.world)
        self._prover = Prover(self._terms, self.world.domain, backend)
        self.stepper = setting.stepper(self.world)
        self._observer = Interpreter(_Exact(self.world))
        names = {variable_name(name) for condition in view.conditions for name in condition.names()}
        self.observed = frozenset({*names, *(f"{name}.state" for name in names)})
        self._live = self._net.live_variables()
        relevant = self.observed.union(*self._live)
        self._reduction = None
        writers = {t for t in self._net.transitions if not self.observed.isdisjoint(t.assigns | t.blurs)}
        # What is written between time points shows at the next one, whichever branch that is on.
        if view.visible is not None and all(transition.is_point for transition in writers):
            visible = view.visible | writers
            self._reduction = Reduction(self._net, visible, relevant, view.counts_tokens, view.branches)
        self.states = [State(())]
        self.moves: list[list[Move]] = [[]]
        self.splits = False  # some state stands for values that lead different ways
        self._numbers: dict[State, int] = {}
        self._parents: list[tuple[int, Any]] = [(-1, None)]
        self._skipped: dict[int, list[Transition]] = {}
        self._visits: Counter[Marking] = Counter()
        self._symbols: set[Symbol] = set()
        self._build()

    def _build(self) -> None:
        version = self.setting.version()
        self._move(0, BEGIN, [Outcome(True, self._net.start, self.stepper.initial(), ())])
        done = 1
        while True:
            while done < len(self.states):
                self._deadline.remaining()
                self._expand(done)
                done += 1
                # Start again early if this graph is both outdated and getting costly.
                if done % 1024 == 0:
                    self._find_repeats()
                    if self.setting.version() != version:
                        return
            if not (neglected := self._neglected()):
                self._find_repeats()
                return
            for number in neglected:
                self._fire(number, self._skipped.pop(number))

    def _expand(self, number: int) -> None:
        state = self.states[number]
        if state.stop:
            return
        enabled = self._net.enabled(state.marking)
        full = frozenset(crowded(state.marking, MAX_TOKENS))
        chosen = self._reduction.choose(enabled, state.marking, full) if self._reduction else enabled
        if len(chosen) < len(enabled):
            self._skipped[number] = [transition for transition in enabled if transition not in chosen]
        guards = self._fire(number, chosen)
        if enabled and all(transition.may_wait for transition in enabled):
            stuck = self._terms.no(self._terms.any(guards))
            self._move(number, HALT, [Outcome(stuck, state.marking, dict(state.store), ())])

    def _fire(self, number: int, transitions: Collection[Transition]) -> list[Formula]:
        state, guards = self.states[number], []
        for transition in transitions:
            version = 0
            if transition.index in self.setting.repeated:
                used = origins([*state.facts, *(value for _, value in state.store)], self.world)
                version = next(n for n in count() if (transition.index, n) not in used)
            outcomes, _ = self.stepper.fire(
                transition, state.marking, dict(state.store), (transition.index, version)
            )
            self._move(number, transition, outcomes)
            guards += [outcome.guard for outcome in outcomes]
        return guards

    def _move(self, source: int, cause: Any, outcomes: list[Outcome]) -> None:
        terms, edges, is_split = self._terms, [], False
        before = self.states[source].facts
        for outcome in outcomes:
            if outcome.guard is False:
                continue
            rigid, tracked = self._separate(outcome.guard)
            facts = learn(before, tracked, terms, self._prover)
            if facts is None:
                continue
            is_split |= facts != before
            live = self.observed.union(*(self._live[place] for place in outcome.marking))
            store = tuple(sorted((key, value) for key, value in outcome.store.items() if key in live))
            for known, truths in self._truths(facts, outcome.store):
                known = forget(known, [value for _, value in store], self.world, self._prover)
                state = State(outcome.marking, store, known, truths, HALT if cause is HALT else "")
                edges.append(
                    Edge(rigid, self._number(state, source, cause), cause, outcome._replace(store={}))
                )
        self.splits |= is_split
        can: Formula = True
        if cause is HALT or (cause is not BEGIN and cause.may_wait):
            can = not is_split and terms.any([edge.guard for edge in edges])
        if edges:
            self.moves[source].append(
                Move(edges, can if cause in (BEGIN, HALT) or not cause.is_free else False)
            )

    def _is_rigid(self, formula: Formula) -> bool:
        symbols = self.world.symbols_in(formula)
        self._symbols.update(symbols)
        return not any(map(self.setting.is_tracked, symbols))

    def _track(self, formula: Formula) -> None:
        setting = self.setting
        setting.tracked.update(s[:2] for s in self.world.symbols_in(formula) if not setting.is_tracked(s))

    def _separate(self, guard: Formula) -> tuple[Formula, list[Var]]:
        if self._is_rigid(guard):
            return guard, []
        rigid, tracked = list[Var](), list[Var]()
        for part in self._terms.conjuncts(guard):
            if self._is_rigid(part):
                rigid.append(part)
            else:
                self._track(part)
                tracked.append(part)
        return self._terms.all(rigid), tracked

    def _truths(self, facts: Facts, store: Store) -> list[tuple[Facts, tuple[Formula, ...]]]:
        options: list[tuple[Facts, tuple[Formula, ...]]] = [(facts, ())]
        for truth in observe(self.view.conditions, store, self._net, self._observer):
            if self._is_rigid(truth):
                options = [(known, (*earlier, truth)) for known, earlier in options]
                continue
            self._track(truth)
            options = [
                (more, (*earlier, value))
                for known, earlier in options
                for value, claim in ((True, truth), (False, self._terms.no(truth)))
                if (more := learn(known, self._terms.conjuncts(claim), self._terms, self._prover)) is not None
            ]
        return options

    def _number(self, state: State, source: int, cause: Any) -> int:
        marking = state.marking
        if isinstance(cause, Transition) and cause.is_beyond:
            state = State((), stop="instances")
        elif crowded(marking, MAX_TOKENS + 1):
            state = State((), stop="tokens")
        elif (
            state not in self._numbers
            and self._visits[marking] >= self._rounds
            and sum(step is cause for step in self._history(source)) >= self._rounds
        ):
            state = State((cause.index,), stop="rounds")
        if state not in self._numbers:
            if len(self.states) >= self._max_states:
                raise TooLarge(f"the model has over {self._max_states:,} symbolic states")
            self._numbers[state] = len(self.states)
            self._visits[marking] += 1
            self.states.append(state)
            self.moves.append([])
            self._parents.append((source, cause))
        return self._numbers[state]

    def _history(self, number: int) -> Iterator[Any]:
        while number > 0:
            number, cause = self._parents[number]
            yield cause

    def check_kinds(self) -> None:
        """An unknown has a symbol for each kind, so a rule that mistakes the kind would be about another."""
        for path, kinds in self._observer.world.readings.items():
            known = self.world.readings.get(path) or {self.world.knowledge.kinds[path]}
            if wrong := kinds - known:
                message = f"'{'.'.join(path)}' is a {min(known)}, but the rule takes it for a {min(wrong)}"
                raise InputError.at(None, message)

    def variables_read(self) -> set[str]:
        """Those whose unknown values some condition depends on."""
        return {symbol.path[0] for symbol in self._symbols} | self.observed

    def is_beyond(self, number: int) -> bool:
        return self.states[number].stop not in ("", HALT)

    @property
    def is_reduced(self) -> bool:
        return bool(self._skipped)

    def lost_points(self) -> set[int]:
        """The states in which, in another order, an invisible time point may have been the latest."""
        assert self._reduction is not None
        visible, overtaken = self._reduction.visible, set[Transition]()
        for number, skipped in self._skipped.items():
            marking = self.states[number].marking
            if any(t.is_point and t not in skipped for t in self._net.enabled(marking)):
                self._deadline.remaining()
                overtaken |= self._reduction.possible_from(skipped, marking)
        edges = [[edge for move in moves for edge in move.edges] for moves in self.moves]
        causes = {t for t in self._net.transitions if t.is_point and (t in overtaken or t not in visible)}
        found = {edge.target for leaving in edges for edge in leaving if edge.cause in causes}
        pending = list(found)
        while pending:
            for edge in edges[pending.pop()]:
                # A visible transition that fails is no time point.
                is_named = edge.cause in visible and not (edge.outcome and edge.outcome.failure)
                if not is_named and edge.target not in found:
                    found.add(edge.target)
                    pending.append(edge.target)
        return found

    def _neglected(self) -> list[int]:
        """Reduced states from which the skipped transitions might be put off for ever."""
        if not self._skipped:
            return []
        safe = [n not in self._skipped and not self.is_beyond(n) for n in range(len(self.states))]
        sources: list[list[int]] = [[] for _ in self.states]
        for number in self._skipped:
            for move in self.moves[number]:
                for edge in move.edges:
                    sources[edge.target].append(number)

        def escapes(move: Move) -> bool:
            is_sure = move.can is True and all(safe[edge.target] for edge in move.edges)
            by_choice = any(edge.guard is True and safe[edge.target] for edge in move.edges)
            return is_sure or (by_choice and not self.view.branches)

        pending = list(self._skipped)
        while pending:
            number = pending.pop()
            if not safe[number] and any(map(escapes, self.moves[number])):
                safe[number] = True
                pending += sources[number]
        # Every cycle has an edge to an earlier state.
        return [
            number
            for number in self._skipped
            if not safe[number]
            and any(
                not safe[edge.target] and (edge.target <= number or self.is_beyond(edge.target))
                for move in self.moves[number]
                for edge in move.edges
            )
        ]

    def _find_repeats(self) -> None:
        """A transition that fires twice in a run cannot give its unknowns the same names both times."""
        sites = {s.origin[0] for s in self._symbols if s.origin} - self.setting.repeated
        if not sites:
            return
        fired = [0] * len(self.states)
        pending = deque(range(len(self.states)))
        while pending:
            number = pending.popleft()
            for edge in (edge for move in self.moves[number] for edge in move.edges):
                site = edge.cause.index if isinstance(edge.cause, Transition) else -1
                bit = 1 << site if site in sites else 0
                if fired[number] & bit:
                    self.setting.repeated.add(site)
                if (fired[number] | bit) & ~fired[edge.target]:
                    fired[edge.target] |= fired[number] | bit
                    pending.append(edge.target)

    def rounds_covered(self, beyond: int) -> int:
        """No run gets to this state beyond the limit unless it fires a transition more often than this."""
        index = self.states[beyond].marking[0]
        seen: set[int] = set()
        pending = deque([(0, 0)])
        while True:
            number, times = pending.popleft()
            if number == beyond:
                return times - 1
            if number not in seen:
                seen.add(number)
                for edge in (edge for move in self.moves[number] for edge in move.edges):
                    if isinstance(edge.cause, Transition) and edge.cause.index == index:
                        pending.append((edge.target, times + 1))
                    else:
                        pending.appendleft((edge.target, times))
