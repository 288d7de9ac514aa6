"""Firing one transition. The search does so on symbolic values, and the replay on concrete ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from legos_py.dmn.decider import Decider, Firing
from legos_py.dmn.expressions import Expression
from legos_py.dmn.interpreter import MISSING, STATE, Scope
from legos_py.dmn.model import SINGLE_HIT, Table
from legos_py.dmn.values import Context, Items, Unknown, Value, kind_of, list_of
from legos_py.dmn.world import World
from legos_py.logic.definitions import Formula
from legos_py.process.diagram import Call, Flow, States, variable_name
from legos_py.process.net import Marking, Net, Transition, output_names
from legos_py.process.routing import routes

Store = dict[str, Value]  # a variable that is missing has not been set
NO_EXIT, NO_ROW = "no condition holds", "several rows match where only one may"


class Outcome(NamedTuple):
    guard: Formula
    marking: Marking
    store: Store
    key: tuple[Any, ...]  # names it among the outcomes of its transition
    flows: tuple[Flow, ...] = ()
    failure: str = ""


class Stepper:
    def __init__(self, net: Net, world: World, inputs: set[str], ignore_decisions: bool) -> None:
        """`inputs` grows by each variable that the model reads before it writes it."""
        self._net, self._world, self._terms, self.inputs = net, world, world.terms, inputs
        self.decider = Decider(world, any_row=ignore_decisions)
        self._assigned = frozenset().union(*(transition.assigns for transition in net.transitions))
        self.blurred: dict[Transition, set[str]] = {}

    def initial(self) -> Store:
        """Variables that only the model writes start as null. All others are inputs."""
        keys = sorted({key for keys in self._net.keys.values() for key in keys.values()})
        return {key: Unknown((), (key,)) for key in keys if key in self.inputs or key not in self._assigned}

    def fire(
        self, transition: Transition, marking: Marking, store: Store, origin: tuple[Any, ...]
    ) -> tuple[list[Outcome], list[Firing]]:
        """What may happen, under guards that cover every case in which the transition can fire."""
        self._world.origin, self._world.place = origin, f"in {transition.node}, "
        self._transition, self._store, self._locals = transition, dict(store), dict[str, Value]()
        self._keys = self._net.keys[transition.space]
        self._before = store
        firings = self.decider.firings = []
        self._clashes: list[Formula] = []
        terms, does = self._terms, transition.behaviour
        ready = terms.any([self._has(states) for states in does.input_sets]) if does.input_sets else True
        if transition.condition:
            ready = terms.both(ready, self._holds(transition.condition))
        if ready is False:
            return [], firings
        choices = self._act()
        fails = terms.any([*self._clashes, *(firing.fails for firing in firings)])
        outcomes = [self._failure(terms.both(ready, fails), marking, NO_ROW)] if fails is not False else []
        ready, acted = terms.both(ready, terms.no(fails)), self._store
        for index, (chosen, states) in enumerate(choices):
            self._store = acted | {self._keys[name + STATE]: state for name, state in states}
            for guard, taken in routes(transition, self._holds, self._world):
                guard = terms.all([ready, chosen, guard])
                if taken is None:
                    outcomes.append(self._failure(guard, marking, NO_EXIT)._replace(key=(index, NO_EXIT)))
                    continue
                flows = tuple(transition.exits[way][0] for way in taken)
                after = self._store
                if any(flow.is_hidden for flow in flows):
                    after = after | self._unknowns(self._net.plain(transition.space), "flow")
                moved = self._move(marking, [*transition.put, *(transition.exits[way][1] for way in taken)])
                outcomes.append(Outcome(guard, moved, after, (index, taken), flows))
        return [outcome for outcome in outcomes if outcome.guard is not False], firings

    def _failure(self, guard: Formula, marking: Marking, why: str) -> Outcome:
        """The element does not complete, so it writes nothing."""
        return Outcome(guard, self._move(marking, [self._transition.failed]), self._before, (why,), (), why)

    def _move(self, marking: Marking, put: list[int]) -> Marking:
        transition, tokens = self._transition, list(marking)
        for place in (*transition.take, *transition.join.keys() & tokens):
            tokens.remove(place)
        tokens = [place for place in tokens if place not in transition.clear]
        put += [flag for watch, flag in transition.notify if watch in tokens and flag not in tokens]
        return tuple(sorted(tokens + put))

    def _lookup(self, name: str) -> Value:
        name = variable_name(name)
        if name in self._locals:
            return self._locals[name]
        if (key := self._keys.get(name)) is None:
            return MISSING
        if key not in self._store and not name.endswith(STATE):
            self.inputs.add(key)
        return self._store.get(key)

    def _holds(self, condition: Expression) -> Formula:
        return self.decider.holds(self.decider.evaluate(condition, self._lookup))

    def _has(self, states: States) -> Formula:
        decider = self.decider
        return self._terms.all(
            decider.holds(decider.compare("=", self._lookup(n + STATE), s)) for n, s in states
        )

    def _unknowns(self, keys: Iterable[str], phase: str) -> Store:
        values = {key: Unknown((*self._world.origin, phase), (key,)) for key in keys}
        self.blurred.setdefault(self._transition, set()).update(values)
        return values

    def _act(self) -> Sequence[tuple[Formula, States]]:
        """Change the variables. Returns the output sets, each with the condition for it."""
        does, keys, store = self._transition.behaviour, self._keys, self._store
        everything = self._net.plain(self._transition.space) if self._transition.blurs else []
        if does.opens_hidden:
            store |= self._unknowns(everything, "before")
        for name, expression in does.inputs:
            with self.decider.within(name):
                self._locals[name] = self.decider.evaluate(expression, self._lookup)
        choices: Sequence[tuple[Formula, States]] = [(True, states) for states in does.output_sets or [()]]
        if does.call:
            result = self._decide(does.call)
            if does.output_sets[1:]:
                choices = self._choose_set(result, does.output_sets)
        store |= self._unknowns(
            everything if does.is_hidden else [keys[name] for name in does.unknown], "code"
        )
        if does.is_hidden:
            self._locals = {}
        scope: Scope = self._lookup
        if does.hides_locally:
            scope = partial(self.decider.member, self._world.free("", "its result"))
        for name, expression in does.outputs:
            with self.decider.within(name):
                store[keys[name]] = self.decider.evaluate(expression, scope)
            self._locals.pop(name, None)
        if does.closes_hidden:
            store |= self._unknowns(everything, "after")
        self._locals = {}
        return choices

    def _decide(self, call: Call) -> Value:
        decider, store, keys = self.decider, self._store, self._keys
        results = [decider.decide(call.model, decision, self._lookup) for decision in call.decisions]
        if not results:
            return None
        if call.style == "local":
            self._locals |= {
                variable_name(d.name): value for d, value in zip(call.decisions, results, strict=True)
            }
            self._locals[call.result] = results[0]
        result, logic = results[0], call.decisions[0].logic
        columns = [output.name for output in logic.outputs] if isinstance(logic, Table) else [""]
        is_list = isinstance(logic, Table) and logic.policy not in SINGLE_HIT and not logic.aggregation

        def record(value: Value) -> Value:
            if columns[1:] or not columns[0]:
                return value
            return decider.lift(lambda case: None if case is None else Context(((columns[0], case),)), value)

        def rows(value: Value) -> Value:
            return list_of(()) if value is None else value if is_list else list_of([value])

        def records(value: Value) -> Value:
            found = rows(value)
            return Items(tuple((c, record(v)) for c, v in found.items)) if type(found) is Items else found

        def single(value: Value) -> Value:
            if not is_list or type(value) is not Items:
                return value
            # Camunda 7 fails if there are several rows, which `fire` reports.
            seen: Formula = False
            cases = []
            for condition, item in value.items:
                cases.append((self._terms.both(condition, self._terms.no(seen)), item))
                self._clashes.append(self._terms.both(condition, seen))
                seen = self._terms.any([seen, condition])
            return decider.merge([*cases, (self._terms.no(seen), None)])

        shapes = {
            "singleEntry": single,
            "singleResult": lambda value: record(single(value)),
            "collectEntries": rows,
            "resultList": records,
        }
        if call.result and call.style != "local":
            store[keys[call.result]] = (
                decider.lift(shapes[call.style], result) if call.style in shapes else result
            )
        for name in output_names(self._transition.behaviour):
            key = keys[variable_name(name)]
            value = decider.member(result, name) if name in columns and columns[1:] else result
            keeps = decider.is_null(result) if call.style == "outputs" else False
            store[key] = decider.choose(keeps, store.get(key), value)
        for name in call.objects:
            if name != call.result and name not in map(
                variable_name, output_names(self._transition.behaviour)
            ):
                store[keys[name]] = result if is_list else record(result)
        return result

    def _choose_set(self, result: Value, sets: Sequence[States]) -> list[tuple[Formula, States]]:
        """As in the paper, the decision picks the output set by naming a state."""
        decider = self.decider

        def state(value: Value) -> Value:
            if type(value) is Context:
                named = [entry for key, entry in value.entries if key.lower().rpartition(".")[2] == "state"]
                return named[0] if named else Unknown((), ())
            return value

        cases = decider.cases(decider.lift(state, result))
        if any(value is not None and kind_of(value) != "string" for _, value in cases):
            self._world.assumptions[f"{self._world.place}the output set is a free choice"] = ""
            return [(True, states) for states in sets]
        chosen = decider.merge(cases)
        named = [
            self._terms.any(decider.holds(decider.compare("=", chosen, s)) for _, s in states)
            for states in sets
        ]
        return [*zip(named, sets, strict=True), (self._terms.no(self._terms.any(named)), ())]
