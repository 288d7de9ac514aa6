"""The candidate trace: only those objects of a model that the formulas need."""

from __future__ import annotations

from collections.abc import Iterable

from legos_py.solver.compiled import Code
from legos_py.solver.domain import Domain, Object
from legos_py.solver.grounding import Ground, Instance
from legos_py.solver.problem import Relation, Row
from legos_py.solver.symbols import Model


class Candidate:
    """Collects what justifies the assumed formulas in a model; one alternative justifies an `or`.

    Objects with equal values are one row. A row's representative is the oldest member of D that has
    those values; instantiating only on representatives is what makes a bounded search terminate.
    """

    def __init__(
        self, roots: Iterable[Ground], model: Model, domain: Domain, points: Relation, code: Code
    ) -> None:
        self.model = model
        self.rows: dict[Relation, dict[Row, Object]] = {points: {}}
        self.universals: list[Ground] = []  # the `exists` that must stay false
        self.sums: list[Ground] = []
        self.newcomers: list[Object] = []  # representatives that are not in D
        self.merged: list[Object] = []  # other needed objects that are not in D
        self._points = points
        self._code = code
        self._domain = domain
        self._known: dict[Relation, dict[Row, Object]] = {}
        self._waiting: dict[Object, list[tuple[Ground, Instance]]] = {}
        self._representatives: set[tuple[Object, Relation | None]] = set()
        self._needed: set[Object] = set()
        self._todo = list(roots)
        seen: set[Ground] = set()
        while self._todo:
            ground = self._todo.pop()
            if ground not in seen:
                seen.add(ground)
                self._justify(ground)

    def tables(self) -> dict[Relation, list[Row]]:
        return {relation: list(rows) for relation, rows in self.rows.items()}

    def row(self, subject: Object, relation: Relation) -> Row:
        return tuple(map(self.model.__getitem__, subject.row_for(relation)))

    def _justify(self, ground: Ground) -> None:
        kind = ground.node.kind
        if kind == "exists" and not self.model[ground.name]:
            self._keep_false(ground)
            return
        if ground.lemma is not None:
            self._todo.append(ground.lemma)
        if kind == "sum":
            self._justify_sum(ground)
        elif ground.witness is not None:
            if ground.witness.subject is not None:
                self._need(ground.witness.subject)
            self._follow(ground, ground.witness, bool(self.model[ground.name]))

    def _keep_false(self, ground: Ground) -> None:
        self.universals.append(ground)
        if not ground.node.calls:
            return
        relation = ground.node.relation
        for subject, instance in ground.instances.items():
            if instance is ground.keyed or subject.relation.is_values:
                if self.model[subject.present]:
                    self._need(subject)
                    self._follow(ground, instance, False)
            elif (subject, relation) in self._representatives:
                self._follow(ground, instance, False)
            else:
                self._waiting.setdefault(subject, []).append((ground, instance))

    def _justify_sum(self, ground: Ground) -> None:
        self.sums.append(ground)
        assert ground.witness is not None
        relation, seen = self._code[ground.node].relation, set[Row]()
        for instance in (*ground.instances.values(), ground.witness):
            subject = instance.subject
            assert subject is not None
            if self.model[subject.present]:
                if counts := self.model[ground.shares.get(subject, subject.present)]:
                    self._need(subject)
                # A repeat adds nothing, and following each one's witnesses would never end.
                if instance.calls and ((row := self.row(subject, relation)) not in seen or counts):
                    seen.add(row)
                    self._todo += instance.calls

    def _follow(self, ground: Ground, instance: Instance, truth: bool) -> None:
        if instance.calls:
            values = _Slots(self.model, instance.slots)
            self._todo += [instance.calls[call] for call in self._code[ground.node].reasons[truth](values)]

    def _need(self, subject: Object) -> None:
        if subject in self._needed or subject.relation.is_values:
            return
        self._needed.add(subject)
        representative = self._add_row(subject, subject.relation)
        if not subject.is_member:
            (self.newcomers if representative is subject else self.merged).append(subject)
        if subject.relation is not self._points:
            self._add_row(representative, self._points)

    def _add_row(self, subject: Object, relation: Relation) -> Object:
        row, rows = self.row(subject, relation), self.rows.setdefault(relation, {})
        if row not in rows:
            rows[row] = representative = self._members(relation).get(row, subject)
            self._representatives.add((representative, relation))
            for ground, instance in self._waiting.get(representative, ()):
                if ground.node.relation is relation:
                    self._follow(ground, instance, False)
        return rows[row]

    def _members(self, relation: Relation) -> dict[Row, Object]:
        if relation not in self._known:
            members = self._domain.members if relation is self._points else self._domain.of.get(relation, [])
            present = [member for member in reversed(members) if self.model[member.present]]
            self._known[relation] = {self.row(member, relation): member for member in present}
        return self._known[relation]


class _Slots:
    """An instance's slot values. Each costs a call into the solver, so only those that are used are read."""

    __slots__ = ("_model", "_terms")

    def __init__(self, model: Model, terms: tuple[str, ...]) -> None:
        self._model = model
        self._terms = terms

    def __getitem__(self, slot: int) -> object:
        return self._model[self._terms[slot]]
