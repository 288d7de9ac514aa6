"""Each question about a model: choose the graph that it needs, ask it, and word the result."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from legos_py.analysis import Result, Ruling, Status
from legos_py.dmn.decider import Decider
from legos_py.dmn.world import World
from legos_py.logic.source import Undecided
from legos_py.logic.syntax import Expr, Op, Temporal, walk
from legos_py.logic.theory import Statement, Theory
from legos_py.process.assumptions import assumptions_of
from legos_py.process.branching import Branching, as_linear, is_existential, normal
from legos_py.process.compiler import compile_net
from legos_py.process.diagram import Diagram
from legos_py.process.graph import Graph, Setting, TooLarge, View, explore
from legos_py.process.linear import Alphabet, NeedsEveryOrder, refute
from legos_py.process.questions import Finding, Inquiry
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
        def ask(backend: Backend) -> Finding:
            return self._deepen(check.view, lambda inquiry: check.ask(inquiry, self._diagram), backend)

        return self._answer(question, ask)

    def rule(self, rule: Statement) -> Result:
        result = self._answer(rule, lambda backend: self._rule(rule, backend))
        if any(graph.view.conditions for graph in self._used):
            self._begin()
        return result

    def _deepen(self, view: View, ask: Callable[[Inquiry], Finding], backend: Backend) -> Finding:
        finding, setting = None, self._branching if view.branches else self._setting
        for rounds, max_states in self._efforts:
            try:
                version, graph = self._graphs.get((view, rounds), ((), None))
                if graph is None or version != setting.version():
                    graph = explore(setting, view, rounds, max_states, backend)
                    self._graphs[view, rounds] = setting.version(), graph
                self._used.append(graph)
                inquiry = Inquiry(graph, backend)
                finding = ask(inquiry)
                is_open = finding.holds is None or finding.limits
                if not is_open or inquiry.nothing_found.rounds is None:
                    break
            except Undecided as error:
                if finding is None or not (isinstance(error, TooLarge) or finding.holds):
                    raise
                break
        assert finding is not None
        return finding

    def _rule(self, rule: Statement, backend: Backend) -> Finding:
        formula = rule.formula
        if any(isinstance(part, Temporal) and part.op in CTL for part in walk(formula)):
            decide = self._ctl if rule.kind == "property" else self._ctl_for_some_input
            finding = decide(normal(formula), backend)
        elif rule.kind == "scenario":
            finding = self._exists(Op("not", (formula,)), backend)
        else:
            finding = self._linear(formula, backend)
        match formula:
            case Temporal("always" | "AG", [Op("->", [trigger, _])]) if (
                finding.holds and rule.kind == "property"
            ):
                finding = finding._replace(vacuous=self._never(formula.op, trigger, backend))
        return self._with_overlap(finding, Alphabet(formula, self._rules))

    def _never(self, op: str, trigger: Expr, backend: Backend) -> bool | None:
        never = Temporal(op, (Op("not", (trigger,)),))
        try:
            return (self._ctl(normal(never), backend) if op == "AG" else self._linear(never, backend)).holds
        except Undecided:
            return None

    def _with_overlap(self, finding: Finding, alphabet: Alphabet) -> Finding:
        """Instances run one after another here, so an answer about their order is limited to that."""
        named = set().union(*alphabet.activities.values())
        owners = [o for node, o in self._net.overlapping.items() if node.id in named and node is not o]
        shared = [owner for owner in owners if owners.count(owner) > 1 or alphabet.conditions]
        if shared and finding.run is None and finding.holds is not None:
            return finding._replace(limits=(*finding.limits, f"one instance of {shared[0]} at a time"))
        return finding

    def _linear(self, formula: Expr, backend: Backend, surely: bool = False) -> Finding:
        alphabet = Alphabet(formula, self._rules)
        visible = frozenset(t for t in self._net.transitions if t.is_point and alphabet.happening(t.node.id))
        view = View(tuple(alphabet.conditions.values()), visible)

        def ask(inquiry: Inquiry) -> Finding:
            return refute(inquiry, formula, alphabet, backend, surely)

        try:
            return self._deepen(view, ask, backend)
        except NeedsEveryOrder:
            return self._deepen(view._replace(visible=None), ask, backend)

    def _exists(self, opposite: Expr, backend: Backend) -> Finding:
        finding = self._linear(opposite, backend, surely=True)
        return finding if finding.holds is None else finding._replace(holds=not finding.holds)

    def _ctl(self, formula: Expr, backend: Backend) -> Finding:
        if linear := as_linear(formula):
            return self._linear(linear, backend)
        if is_existential(formula):
            return self._ctl_for_some_input(formula, backend)
        if isinstance(formula, Op) and (
            formula.op == "and" or (formula.op == "or" and all(map(is_existential, formula.args)))
        ):
            findings = [self._ctl(part, backend) for part in formula.args]
            decisive = formula.op == "or"
            settled = [finding for finding in findings if finding.holds is decisive and not finding.limits]
            open_ = [finding for finding in findings if finding.holds is None or finding.limits]
            return (settled or sorted(open_, key=lambda f: f.holds is (not decisive)) or findings)[0]
        return self._branch(formula, False, backend)

    def _ctl_for_some_input(self, formula: Expr, backend: Backend) -> Finding:
        opposite = as_linear(normal(formula, False))
        return self._exists(opposite, backend) if opposite else self._branch(formula, True, backend)

    def _branch(self, formula: Expr, some_input: bool, backend: Backend) -> Finding:
        alphabet = Alphabet(formula, self._rules)
        view = View(tuple(alphabet.conditions.values()), None, branches=True)
        return self._deepen(
            view, lambda inquiry: Branching(inquiry, alphabet).decide(formula, some_input), backend
        )

    def _answer(self, question: Statement, ask: Callable[[Backend], Finding]) -> Result:
        started, self._used = time.perf_counter(), []
        with open_backend(deadline=Deadline(self._timeout)) as backend:
            try:
                finding = ask(backend)
            except Undecided as error:
                finding = Finding(None, reason=str(error))
        result = _result(question, finding, assumptions_of(self._used))
        return replace(result, seconds=time.perf_counter() - started, smt_seconds=backend.seconds)


def interrupted(question: Statement) -> Result:
    return _result(question, Finding(None, reason="interrupted"), [])


def _result(question: Statement, finding: Finding, assumptions: list[str]) -> Result:
    is_property = question.kind == "property"
    within = f"up to {' and '.join(finding.limits)}"
    if finding.limits and finding.holds is not is_property:
        finding = Finding(None, reason=f"no run with {within} shows that it holds")
    answer = "unknown" if finding.holds is None else "sat" if finding.holds != is_property else "unsat"
    ruling = None
    if finding.limits:
        answer, word = "bounded-unsat", "holds only vacuously" if finding.vacuous else "holds"
        is_fine = is_property and not finding.vacuous
        ruling = Ruling(
            f"{word if is_property else 'impossible'} {within}", Status.OK if is_fine else Status.FAILED
        )
    return Result(
        question.name,
        question.kind,
        answer,
        Theory({}),
        question.prose,
        bound=finding.rounds,
        vacuous=finding.vacuous,
        reason=finding.reason or ("its trigger never happens" if finding.vacuous else None),
        span=question.span,
        ruling=ruling,
        notes=(*finding.notes, *(f"Assumption: {assumption}." for assumption in assumptions)),
        extra={
            "inputs": None,
            "fired": None,
            "path": None,
            **(finding.run.to_json() if finding.run else {}),
            "elements": [node.id for node in finding.elements],
            "assumptions": assumptions,
        },
        listing=finding.run.listing() if finding.run else None,
    )
