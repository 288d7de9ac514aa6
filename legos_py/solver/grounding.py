"""The over-approximation: clauses about ground quantifiers, added to one incremental solver.

SOUNDNESS. Take any trace that satisfies the assumed formulas. Give each ground symbol its true value on
that trace, and each witness the values of a row that meets the body. Then every clause added here is
true. So a refutation refutes every trace, of any size.
"""

from __future__ import annotations

from typing import NamedTuple

from legos_py.smt import Deadline, Solver, text
from legos_py.solver.compiled import BOTH, NEGATIVE, POSITIVE, Code, flip
from legos_py.solver.derived import Deriver
from legos_py.solver.domain import Domain, Object
from legos_py.solver.expansion import precedes
from legos_py.solver.keys import Key, Keys
from legos_py.solver.problem import Node, Problem, Relation
from legos_py.solver.symbols import Symbols

_INSTANCES_BETWEEN_CLOCK_READS = 200


class Instance(NamedTuple):
    """A node's body on one object: the term in each slot, and the ground form of each call."""

    subject: Object | None
    slots: tuple[str, ...]
    calls: tuple[Ground, ...]


class Ground:
    """A node applied to terms. The symbol `name` stands for its value."""

    __slots__ = (
        "args",
        "ascending",
        "excesses",
        "extensions",
        "instances",
        "key",
        "keyed",
        "lemma",
        "name",
        "node",
        "remainder",
        "shares",
        "signs",
        "witness",
    )

    def __init__(self, node: Node, args: tuple[str, ...], name: str) -> None:
        self.node = node
        self.args = args
        self.name = name
        self.signs = 0  # the directions in which clauses tie `name` to its meaning
        self.witness: Instance | None = None
        self.instances: dict[Object, Instance] = {}
        self.keyed: Instance | None = None  # on the only object that could meet the body
        self.key: Key | None = None
        self.lemma: Ground | None = None
        self.remainder = name  # of a sum: what rows outside `instances` contribute
        self.shares: dict[Object, str] = {}  # of a sum: the symbol that says each of `instances` counts
        self.ascending: list[Object] = []  # of a sum: its own witnesses among them
        self.excesses: dict[Ground, Ground] = {}  # of a sum: what is true if it exceeds another sum
        # Of a sum: each witness so far, and how many objects were counted before it.
        self.extensions: list[tuple[int, Instance]] = []


class Grounder:
    def __init__(
        self, problem: Problem, solver: Solver, code: Code, induction: str | None, deadline: Deadline
    ) -> None:
        """With `induction`, each witness is the earliest (`<`) or the latest (`>`) that meets its body."""
        self.symbols = Symbols(solver)
        self.domain = Domain(self.symbols)
        self.deriver = Deriver()
        self.grounds: dict[tuple[Node, tuple[str, ...]], Ground] = {}
        self.sums: dict[Ground, str] = {}  # each with the symbol that says it has no remainder
        self.key_requirements: dict[Node, None] = {}
        self.lemmas_hold = self.symbols.fresh("lemmas")
        self.instantiations = 0
        self._add = solver.add
        self._deadline = deadline
        self._code = code
        self._points = problem.points
        self._induction = induction
        self._keys = Keys(problem.requirements.values())
        self._keyed: dict[tuple[Relation, tuple[int, ...], tuple[str, ...]], Object] = {}
        self._stamps: dict[str, tuple[str, ...]] = {}
        for constant in problem.constants:
            solver.declare(constant, "Int")

    def ground(self, node: Node, args: tuple[str, ...]) -> Ground:
        ground = self.grounds.get((node, args))
        if ground is None:
            ground = self.grounds[node, args] = Ground(node, args, self.symbols.fresh("g", node.sort))
        return ground

    def require(self, ground: Ground, signs: int) -> None:
        """Make `name` imply its meaning (`POSITIVE`), follow from it (`NEGATIVE`), or `BOTH`."""
        new = signs & ~ground.signs
        if not new:
            return
        kind = ground.node.kind
        ground.signs |= new if ground.node.sort == "Bool" else BOTH
        if kind == "exists":
            if new & POSITIVE:
                self._choose_witness(ground)
            if new & NEGATIVE and (subject := self._keyed_object(ground)[0]):
                ground.keyed = self.instantiate(ground, subject)
        elif kind == "formula":
            ground.witness = instance = self._instance(ground, None, new)
            body = self._code[ground.node].body(*instance.slots)
            self._add(
                f"({'=' if new == BOTH else '=>'} {body} {ground.name})"
                if new & NEGATIVE
                else f"(=> {ground.name} {body})"
            )
        elif kind == "min":
            meaning = self.deriver.is_minimum(ground.node)
            ground.lemma = self.ground(meaning.node, meaning.args((*ground.args, ground.name)))
            self.require(ground.lemma, POSITIVE)
            self._add(ground.lemma.name)
        else:
            self.cover(ground, [])
            if self._induction == ">":
                # Its witness is the sum's last row.
                last = self.deriver.has_share(ground.node)
                ground.lemma = self.ground(last.node, last.args(ground.args))
                self.require(ground.lemma, BOTH)

    def instantiate(self, ground: Ground, subject: Object) -> Instance:
        """If the object is present and meets the body, the `exists` is true."""
        if subject in ground.instances:
            return ground.instances[subject]
        ground.instances[subject] = instance = self._instance(ground, subject, NEGATIVE)
        self._add(
            f"(=> (and {subject.present} {self._code[ground.node].body(*instance.slots)}) {ground.name})"
        )
        return instance

    def value_object(self, relation: Relation, term: str) -> Object:
        """The object with which a quantifier over all values is instantiated."""
        identity = (relation, (0,), (term,))
        if identity not in self._keyed:
            fits = self.symbols.fresh("v")
            self._add(f"(= {fits} {text.all_of(self.symbols.range_conditions(term, relation.columns[0]))})")
            self._keyed[identity] = Object(relation, (term,), fits)
        return self._keyed[identity]

    def _instance(self, ground: Ground, subject: Object | None, signs: int) -> Instance:
        node = ground.node
        self.instantiations += 1
        if self.instantiations % _INSTANCES_BETWEEN_CLOCK_READS == 0:
            self._deadline.remaining()
        slots = (
            ground.args
            if subject is None or node.relation is None
            else ground.args + subject.row_for(node.relation)
        )
        if not node.calls:
            return Instance(subject, slots, ())
        calls = tuple(
            [self.ground(call.node, tuple([slots[arg] for arg in call.args])) for call in node.calls]
        )
        for call, sign in zip(calls, self._code[node].signs, strict=True):
            self.require(call, sign if signs == POSITIVE else flip(sign) if signs == NEGATIVE else BOTH)
        return Instance(subject, slots + tuple([call.name for call in calls]), calls)

    def _choose_witness(self, ground: Ground) -> None:
        compiled = self._code[ground.node]
        relation, premise = compiled.relation, ground.name
        subject, key = self._keyed_object(ground)
        if subject is None:
            subject = self._new_object(relation, self._pinned(ground), ground.name)
        elif key and key.requirement:
            premise = f"(and {premise} {self._rely_on(key.requirement)})"
        ground.witness = instance = self._instance(ground, subject, POSITIVE)
        self._add(f"(=> {premise} (and {subject.present} {compiled.body(*instance.slots)}))")
        place_is_open = not all(column in compiled.pins for column in range(relation.data, relation.identity))
        if self._induction and key is None and place_is_open:
            beaten = self.deriver.beaten(ground.node, self._induction)
            ground.lemma = self.ground(
                beaten.node, beaten.args((*ground.args, *relation.place(subject.terms)))
            )
            self.require(ground.lemma, NEGATIVE)
            self._add(f"(not (and {self.lemmas_hold} {ground.name} {ground.lemma.name}))")

    def _rely_on(self, requirement: Node) -> str:
        self.key_requirements[requirement] = None
        return self.ground(requirement, requirement.constants).name

    def _pinned(self, ground: Ground) -> dict[int, str]:
        return {
            column: self.symbols.plus(None if slot is None else ground.args[slot], amount)
            for column, (slot, amount) in self._code[ground.node].pins.items()
        }

    def pinned_data(self, ground: Ground) -> list[tuple[int, str]]:
        data = self._code[ground.node].relation.data
        return sorted(pin for pin in self._pinned(ground).items() if pin[0] < data)

    def _keyed_object(self, ground: Ground) -> tuple[Object | None, Key | None]:
        """The row, present or not, whose key has the terms that the body demands."""
        compiled = self._code[ground.node]
        relation = compiled.relation
        ground.key = key = None if relation.is_values else self._keys.among(relation, compiled.pins)
        if key is None:
            return None, None
        pinned = self._pinned(ground)
        identity = (relation, key.columns, tuple([pinned[column] for column in key.columns]))
        if identity not in self._keyed:
            only_key = {column: pinned[column] for column in key.columns}
            self._keyed[identity] = self._new_object(relation, only_key, self.symbols.fresh("p"))
        return self._keyed[identity], key

    def _new_object(self, relation: Relation, pinned: dict[int, str], present: str) -> Object:
        terms: list[str] = []
        conditions: list[str] = []
        for index, column in enumerate(relation.columns[: relation.identity]):
            if index in pinned:
                conditions += self.symbols.range_conditions(pinned[index], column)
            terms.append(pinned[index] if index in pinned else self.symbols.variable(column))
        if len(relation.columns) > relation.identity:
            # These follow from the place, so rows with one place share them.
            if terms[-1] not in self._stamps:
                self._stamps[terms[-1]] = tuple(
                    map(self.symbols.variable, relation.columns[relation.identity :])
                )
            terms += self._stamps[terms[-1]]
        if conditions:
            self._add(f"(=> {present} {text.all_of(conditions)})")
        return Object(relation, tuple(terms), present)

    def cover(self, ground: Ground, subjects: list[Object]) -> None:
        """Count these objects in a sum: its old remainder is their shares plus a new remainder.

        A remainder that is not zero needs a witness of its sign that is none of the objects counted so far.
        If no share is negative it is the least such row, so the witnesses of one sum ascend.
        """
        node, symbols = ground.node, self.symbols
        compiled, zero = self._code[node], "0" if node.sort == "Int" else "0.0"
        amounts = []
        for subject in subjects:
            if ground.witness is not None and subject is ground.witness.subject:
                instance, counts = ground.witness, subject.present
                ground.ascending.append(subject)
            else:
                instance, counts = self._instance(ground, subject, BOTH), symbols.fresh("f")
                is_repeated = self._is_counted(subject, ground.shares)
                is_met = f"(and {subject.present} {compiled.body(*instance.slots)})"
                self._add(f"(= {counts} (and {is_met} (not {is_repeated})))")
            ground.instances[subject], ground.shares[subject] = instance, counts
            amounts.append(symbols.choose(counts, compiled.term(*instance.slots), zero, node.sort))
        if amounts:
            before, ground.remainder = ground.remainder, symbols.fresh("s", node.sort)
            self._add(f"(= {before} (+ {' '.join(amounts)} {ground.remainder}))")
        rest, more = ground.remainder, symbols.fresh("m")
        subject = self._new_object(compiled.relation, self._pinned(ground), more)
        subject.differs_from = frozenset(ground.ascending)
        ground.witness = instance = self._instance(ground, subject, BOTH)
        ground.extensions.append((len(ground.instances), instance))
        term, others = compiled.term(*instance.slots), ground.shares
        if compiled.is_never_negative:
            claims = [f"(< {zero} {term})", f"(<= {term} {rest})"]
            if ground.ascending:
                claims += [
                    ground.ascending[-1].present,
                    precedes(compiled.relation, ground.ascending[-1].terms, subject.terms),
                ]
                others = {other: counts for other, counts in others.items() if other not in ground.ascending}
        else:
            claims = [
                f"(or (and (< {zero} {term}) (< {zero} {rest})) (and (< {term} {zero}) (< {rest} {zero})))"
            ]
        claims += [compiled.body(*instance.slots), f"(not {self._is_counted(subject, others)})"]
        self._add(f"(ite {more} {text.all_of(claims)} (= {rest} {zero}))")
        self.sums[ground] = symbols.fresh("q")
        self._add(f"(not (and {self.sums[ground]} {more}))")

    def compare(self, total: Ground, other: Ground) -> Ground:
        """If one sum is larger than another, some row adds more to it. Gives the `exists` that says so."""
        if other not in total.excesses:
            derived = self.deriver.outweighs(total.node, other.node)
            excess = self.ground(derived.node, derived.args((*total.args, *other.args)))
            total.excesses[other] = excess
            self.require(excess, POSITIVE)
            self._add(f"(or (<= {total.name} {other.name}) {excess.name})")
        return total.excesses[other]

    def _is_counted(self, subject: Object, shares: dict[Object, str]) -> str:
        counted = [(counts, other.terms) for other, counts in shares.items()]
        return self.symbols.one_of(subject.relation, subject.terms, counted)
