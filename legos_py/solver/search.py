"""The approximation loop of Feng, Marsso, Sabetzadeh and Chechik (CAV 2023).

We differ from the paper in three ways. One solver holds both approximations: the under-approximation is
the over-approximation with "this object adds nothing to D" assumed for every object. Universals are
instantiated only where a candidate trace breaks them. And the MaxSAT problem whose correction set says
which objects are really needed is solved incrementally, across rounds.
"""

from __future__ import annotations

from typing import NamedTuple

from legos_py.logic.source import InternalError
from legos_py.smt import Backend
from legos_py.solver.candidate import Candidate
from legos_py.solver.compiled import POSITIVE, Code
from legos_py.solver.domain import Object
from legos_py.solver.grounding import Ground, Grounder
from legos_py.solver.induction import Hypotheses
from legos_py.solver.limits import compare_sums, limit_at_last_rows, limits_in_play
from legos_py.solver.maxres import MaxRes
from legos_py.solver.problem import Node, Problem, Relation
from legos_py.solver.refinement import Refinement
from legos_py.solver.solution import Solution, size
from legos_py.solver.symbols import Model
from legos_py.solver.world import World

# How often an object that only ever equals a member of D joins it all the same. Otherwise it could be
# equal to ever newer members, and never get instances of its own.
_FAIRNESS_PERIOD = 4
_ROUNDS_BEFORE_LIMITS = 4
# Weights of our own work against the SMT solver's steps, so that a budget covers both.
_STEPS_PER_INSTANCE = 30


class Refutation(NamedTuple):
    core: tuple[str, ...]
    needs_end: bool = False  # it uses that every trace has a last time point


class Search:
    def __init__(
        self,
        problem: Problem,
        backend: Backend,
        code: Code,
        induction: str | None = None,
        reuses: bool = True,
    ) -> None:
        self.problem = problem
        self.induction = induction
        self.grounder = Grounder(
            problem, backend.solver(problem.is_additive), code, induction, backend.deadline
        )
        self.exact = False  # find minimum correction sets, so that `lower` can reach the least volume
        self.rounds = 0
        self.steps = 0
        self.largest = 0  # the volume of the largest candidate so far
        self._backend = backend
        self._code = code
        self._reuses = reuses
        self._maxres = MaxRes(self.grounder.symbols)
        self._wishes: dict[str, None] = {}
        self._remainders: dict[Ground, str] = {}
        self._has_extreme: set[Relation] = set()
        self._roots: dict[Node, Ground] = {}
        self._lazy = dict.fromkeys([*problem.requirements.values(), *problem.axioms])
        goal = self._assume(problem.goal)
        self._hypotheses = Hypotheses(self.grounder, goal, induction) if induction else None
        if induction:
            self._assume(self.grounder.deriver.occurs_or_not(problem.points))

    @property
    def lower(self) -> int:
        """No trace has a smaller volume."""
        return self._maxres.cost

    def advance(self, steps: int | None = None) -> Solution | Refutation | None:
        """Call the SMT solver once, and act on its answer."""
        before = self._backend.steps + self.grounder.instantiations * _STEPS_PER_INSTANCE
        self._update_assumptions()
        hard = [root.name for root in self._roots.values()] + [self.grounder.lemmas_hold]
        outcome = self._maxres.solve(hard, self._wishes, self.exact, steps)
        result: Solution | Refutation | None = None
        if outcome == "refuted":
            result = self._refutation()
        elif outcome == "model":
            result = self._examine_model()
        self.steps += self._backend.steps + self.grounder.instantiations * _STEPS_PER_INSTANCE - before
        return result

    def _examine_model(self) -> Solution | None:
        self.rounds += 1
        problem, grounder = self.problem, self.grounder
        model = Model(grounder.symbols)
        claims = [*self._roots.values(), *(self._hypotheses.grounds if self._hypotheses else ())]
        candidate = Candidate(claims, model, grounder.domain, problem.points, self._code)
        world = World(problem, candidate.tables(), self._code, self._backend)
        self.largest = max(self.largest, size(world.tables))
        broken = [
            node
            for node in (*self._roots, *self._lazy)
            if not world[node, tuple([model[c] for c in node.constants])]
        ]
        state = (len(grounder.domain.members), len(self._roots), grounder.instantiations)
        self._expand_domain(candidate)
        if broken:
            self._refine(candidate, world, broken)
            if state == (len(grounder.domain.members), len(self._roots), grounder.instantiations):
                raise InternalError("a candidate trace is wrong, but nothing refines the approximation")
        self.steps += world.work
        return None if broken else Solution(world.tables, {name: model[name] for name in problem.constants})

    def _refine(self, candidate: Candidate, world: World, broken: list[Node]) -> None:
        grounder, code = self.grounder, self._code
        refinement = Refinement(grounder, candidate, world, code)
        for universal in candidate.universals:
            refinement.refute(universal)
        for total in candidate.sums:
            refinement.cover(total)
        for root in [self._assume(node) for node in broken if node in self._lazy]:
            assert root.witness is not None
            refinement.descend(root, root.witness, False)
        for root in self._roots.values():
            refinement.anticipate(root)
        if self._hypotheses:
            self._hypotheses.extend()
        if self.rounds >= _ROUNDS_BEFORE_LIMITS:
            compare_sums(grounder, candidate, world, code)
        if self.rounds == _ROUNDS_BEFORE_LIMITS:
            limits = limits_in_play(grounder, self.problem.requirements.values(), self._assume)
            limit_at_last_rows(grounder, limits, code)
            for limit in limits:
                refinement.instantiate_everywhere(limit)

    def _expand_domain(self, candidate: Candidate) -> None:
        newcomers: list[Object] = candidate.newcomers
        if self.rounds % _FAIRNESS_PERIOD == 0:
            newcomers = candidate.merged[:1] + newcomers
        for newcomer in newcomers:
            self.grounder.domain.join(newcomer)
            if not self._reuses:
                continue
            adds_nothing = self.grounder.domain.adds_nothing(newcomer)
            if newcomer.relation.counted:
                self._maxres.add_soft(adds_nothing)
            else:
                self._wishes[adds_nothing] = None

    def _assume(self, node: Node) -> Ground:
        self._lazy.pop(node, None)
        self._roots[node] = root = self.grounder.ground(node, node.constants)
        self.grounder.require(root, POSITIVE)
        return root

    def _update_assumptions(self) -> None:
        for relation in list(self.grounder.domain.of) if self.induction else ():
            if relation not in self._has_extreme:
                self._has_extreme.add(relation)
                self._assume(self.grounder.deriver.occurs_or_not(relation))
        while relied_on := [node for node in self.grounder.key_requirements if node in self._lazy]:
            self._assume(relied_on[0])
        for total, no_remainder in self.grounder.sums.items():
            if self._remainders.get(total) != no_remainder:
                self._wishes.pop(self._remainders.get(total, ""), None)
                self._remainders[total] = no_remainder
                self._wishes[no_remainder] = None

    def _refutation(self) -> Refutation:
        core = self._maxres.refutation
        return Refutation(self._names(set(core)), self.induction == ">" and self.grounder.lemmas_hold in core)

    def core_of_lower_bound(self) -> tuple[str, ...]:
        return self._names(self._maxres.reasons)

    def _names(self, symbols: set[str]) -> tuple[str, ...]:
        """Requirements with one formula are one assumption; the first of them stands for it."""
        used = {node for node, root in self._roots.items() if root.name in symbols} - {self.problem.goal}
        names: dict[Node, str] = {}
        for name, node in self.problem.requirements.items():
            if node in used:
                names.setdefault(node, name)
        return tuple(names.values())
