"""Each question about a model: choose the graph that it needs, ask it, and word the result."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from legos_py.analysis import Result, Ruling
from legos_py.dmn.decider import Decider
from legos_py.dmn.world import World
from legos_py.logic.folding import negation
from legos_py.logic.source import InputError, Undecided
from legos_py.logic.syntax import Expr, Op, Temporal, walk
from legos_py.logic.theory import Statement
from legos_py.process.assumptions import assumptions_of
from legos_py.process.branching import as_linear, decide, is_about_reaching, is_existential, normal
from legos_py.process.compiler import compile_net
from legos_py.process.diagram import Diagram
from legos_py.process.graph import Graph, Setting, TooLarge, View, explore
from legos_py.process.linear import Alphabet, NeedsEveryOrder, refute
from legos_py.process.questions import Inquiry, answer, limited, up_to
from legos_py.process.rules import CTL, Rules
from legos_py.process.soundness import Check
from legos_py.smt import Backend, Deadline, open_backend

MAX_STATES = 200_000
# Without a bound from the user: a few rounds of each loop, then many if that stays cheap.
_EFFORTS = ((8, MAX_STATES), (32, 2_000), (256, 4_000))


def _narrowed(diagram: Diagram, rules: Rules) -> Diagram:
    """The diagram with the user's word for what activities write."""
    nodes = dict(diagram.nodes)
    for key, names in rules.writes.items():
        does = nodes[key].behaviour._replace(
            opens_hidden=False,
            is_hidden=False,
            closes_hidden=False,
            unknown=names,
            assumption="writes only what the rules file says",
        )
        nodes[key] = replace(nodes[key], behaviour=does)
    return diagram._replace(nodes=nodes)


class Checker:
    def __init__(
        self, diagram: Diagram, rules: Rules, ignore_decisions: bool, bound: int | None, timeout: float | None
    ) -> None:
        self._diagram, self._rules, self._timeout = _narrowed(diagram, rules), rules, timeout
        self._efforts = _EFFORTS if bound is None else ((bound, MAX_STATES),)
        self._net = compile_net(self._diagram)
        self._ignore_decisions = ignore_decisions
        self._used: list[Graph] = []
        self._begin()

    def _begin(self) -> None:
        """Forget what has been learnt, so that one rule's conditions do not change another's verdict."""
        world, inputs = World(), self._rules.inputs
        declarer = Decider(world)
        for path, declared in inputs:
            declarer.declare(path, declared)
            world.knowledge.declared.add(path)
        for name, declared in self._diagram.types:
            declarer.declare((name,), declared)
        self._setting = Setting(self._net, world, self._ignore_decisions, {path[0] for path, _ in inputs})
        # A rigid symbol has its value from the start, which CTL could tell from one that is chosen later.
        everything = set(range(len(self._net.transitions)))
        self._branching = replace(self._setting, repeated=everything, tracked=set())
        self._graphs: dict[tuple[View, int], tuple[tuple[int, ...], Graph]] = {}

    def built_in(self, question: Statement, check: Check) -> Result:
        def ask(backend: Backend) -> Result:
            return self._deepen(check.view, lambda inquiry: check.ask(inquiry, self._diagram), backend)

        return self._answer(question, ask)

    def rule(self, rule: Statement) -> Result:
        result = self._answer(rule, lambda backend: self._rule(rule, backend))
        if any(graph.view.conditions for graph in self._used):
            self._begin()
        return result

    def _deepen(self, view: View, ask: Callable[[Inquiry], Result], backend: Backend) -> Result:
        result, setting = None, self._branching if view.branches else self._setting
        for rounds, max_states in self._efforts:
            try:
                version, graph = self._graphs.get((view, rounds), ((), None))
                if graph is None or version != setting.version():
                    graph = explore(setting, view, rounds, max_states, backend)
                    self._graphs[view, rounds] = setting.version(), graph
                self._used.append(graph)
                inquiry = Inquiry(graph, backend)
                result = ask(inquiry)
                if result.answer in ("sat", "unsat") or inquiry.nothing_found.bound is None:
                    break
            except NeedsEveryOrder:
                return self._deepen(view._replace(visible=None), ask, backend)
            except Undecided as error:
                if result is None or not (isinstance(error, TooLarge) or result.limits):
                    raise
                break
        assert result is not None
        return result

    def _rule(self, rule: Statement, backend: Backend) -> Result:
        formula, is_property = rule.formula, rule.kind == "property"
        if any(isinstance(part, Temporal) and part.op in CTL for part in walk(formula)):
            result = (self._ctl if is_property else self._ctl_for_some_input)(normal(formula), backend)
        else:
            result = self._linear(formula if is_property else negation(formula), backend, not is_property)
        match formula:
            case Temporal("always" | "AG", [Op("->", [trigger, _])]) if (
                is_property and result.answer.endswith("unsat")
            ):
                vacuous = self._never(formula.op, trigger, backend)
                result = replace(
                    result, vacuous=vacuous, reason="its trigger never happens" if vacuous else None
                )
        return self._with_overlap(result, Alphabet(formula, self._rules))

    def _never(self, op: str, trigger: Expr, backend: Backend) -> bool | None:
        never = Temporal(op, (negation(trigger),))
        try:
            result = self._ctl(normal(never), backend) if op == "AG" else self._linear(never, backend)
        except Undecided:
            return None
        return None if result.answer == "unknown" else result.answer != "sat"

    def _with_overlap(self, result: Result, alphabet: Alphabet) -> Result:
        """Instances run one after another here, so an answer about their order is limited to that."""
        named = set().union(*alphabet.activities.values())
        owners = [o for node, o in self._net.overlapping.items() if node.id in named and node is not o]
        shared = [owner for owner in owners if owners.count(owner) > 1 or alphabet.conditions]
        if shared and result.path is None:
            return limited(result, [f"one instance of {shared[0]} at a time"])
        return result

    def _view(self, alphabet: Alphabet) -> View:
        visible = frozenset(t for t in self._net.transitions if t.is_point and alphabet.happening(t.node.id))
        return View(tuple(alphabet.conditions.values()), visible)

    def _linear(self, formula: Expr, backend: Backend, surely: bool = False) -> Result:
        alphabet = Alphabet(formula, self._rules)
        return self._deepen(
            self._view(alphabet), lambda inquiry: refute(inquiry, formula, alphabet, backend, surely), backend
        )

    def _ctl(self, formula: Expr, backend: Backend) -> Result:
        if linear := as_linear(formula):
            return self._linear(linear, backend)
        if is_existential(formula):
            # As a property, it is violated if there is no such run.
            result = self._ctl_for_some_input(formula, backend)
            opposite = {"sat": "unsat", "unknown": "unknown"}.get(result.answer, "sat")
            return limited(replace(result, answer=opposite), ())
        if isinstance(formula, Op) and (
            formula.op == "and" or (formula.op == "or" and all(map(is_existential, formula.args)))
        ):
            results = [self._ctl(part, backend) for part in formula.args]
            order = ["sat", "unknown", "bounded-unsat", "unsat"][:: 1 if formula.op == "and" else -1]
            result = min(results, key=lambda result: order.index(result.answer))
            return limited(result, [limit for r in results if result.limits for limit in r.limits])
        return self._branch(formula, False, backend)

    def _ctl_for_some_input(self, formula: Expr, backend: Backend) -> Result:
        opposite = as_linear(normal(formula, False))
        return self._linear(opposite, backend, True) if opposite else self._branch(formula, True, backend)

    def _branch(self, formula: Expr, some_input: bool, backend: Backend) -> Result:
        alphabet = Alphabet(formula, self._rules)
        view = self._view(alphabet)._replace(branches=True)
        if not is_about_reaching(formula, alphabet):
            view = view._replace(visible=None)
        return self._deepen(view, lambda inquiry: decide(inquiry, formula, alphabet, some_input), backend)

    def _answer(self, question: Statement, ask: Callable[[Backend], Result]) -> Result:
        started, self._used = time.perf_counter(), []
        with open_backend(deadline=Deadline(self._timeout)) as backend:
            try:
                result = ask(backend)
            except Undecided as error:
                result = answer("unknown", reason=str(error))
            except InputError as error:
                located = (d._replace(where=d.where or question.span) for d in error.diagnostics)
                raise InputError(*located) from None
        result = _worded(question, result, assumptions_of(self._used))
        return replace(result, seconds=time.perf_counter() - started, smt_seconds=backend.seconds)


def interrupted(question: Statement) -> Result:
    return _worded(question, answer("unknown", reason="interrupted"), [])


def _worded(question: Statement, result: Result, assumptions: list[str]) -> Result:
    result = replace(
        result,
        name=question.name,
        kind=question.kind,
        prose=question.prose,
        span=question.span,
        notes=(*result.notes, *(f"Assumption: {assumption}." for assumption in assumptions)),
        extra={**result.extra, "assumptions": assumptions},
    )
    if not result.limits:
        return result
    verdict = f"{replace(result, answer='unsat').verdict} {up_to(result.limits)}"
    return replace(result, ruling=Ruling(verdict, result.status))
