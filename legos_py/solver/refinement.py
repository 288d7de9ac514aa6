"""Model-based instantiation: a universal is instantiated only on the rows where the candidate breaks it."""

from __future__ import annotations

from fractions import Fraction

from legos_py.smt import Scalar
from legos_py.solver.candidate import Candidate
from legos_py.solver.compiled import NEGATIVE, Code
from legos_py.solver.domain import Object
from legos_py.solver.grounding import Ground, Grounder, Instance
from legos_py.solver.problem import BEYOND, Relation
from legos_py.solver.world import World

_MOST_PAIRED = 16
_LONG_CHAIN, _LONGEST_LEAP = 8, 16


class Refinement:
    """One round's instantiations."""

    def __init__(self, grounder: Grounder, candidate: Candidate, world: World, code: Code) -> None:
        self._grounder = grounder
        self._candidate = candidate
        self._model = candidate.model
        self._world = world
        self._code = code
        self._done: set[Ground] = set()

    def refute(self, ground: Ground) -> None:
        """Instantiate an `exists` that should be false on each row that makes it true."""
        if ground in self._done:
            return
        self._done.add(ground)
        relation = self._code[ground.node].relation
        args = tuple(map(self._model.__getitem__, ground.args))
        keyed = ground.keyed and ground.keyed.subject
        for row in self._world.matches(ground.node, args):
            if relation.is_values:
                subjects = self._values(ground, relation, row[0])
            elif keyed and self._is_in_model(keyed) and self._candidate.row(keyed, relation) == row:
                subjects = [keyed]
            else:
                subjects = [self._candidate.rows[relation][row]]
            for subject in subjects:
                is_new = subject not in ground.instances
                instance = self._grounder.instantiate(ground, subject)
                if subject is subjects[0]:
                    self.descend(ground, instance, True)
                if is_new:
                    self._follow_chain(ground, subject)

    def _follow_chain(self, ground: Ground, subject: Object) -> None:
        """A long chain of rows that each need another is likely to go on, so it grows by a quarter."""
        ahead = min(subject.links // 4, _LONGEST_LEAP) if subject.links >= _LONG_CHAIN else 0
        for _ in range(1 + ahead):
            calls = self._grounder.instantiate(ground, subject).calls
            needed = (call.witness.subject for call in calls if call.witness and call.node.kind == "exists")
            for other in needed:
                if other and other.relation is ground.node.relation and other not in ground.instances:
                    other.links, subject = subject.links + 1, other
                    break
            else:
                return

    def anticipate(self, root: Ground) -> None:
        """A plain constraint that some rows have broken will be broken by the others too.

        One on pairs of rows is completed only while they are few.
        """
        assert root.witness is not None
        for ground in root.witness.calls:
            if not ground.instances or ground.node.kind != "exists":
                continue
            rows = self._candidate.rows.get(self._code[ground.node].relation, {}).values()
            if not ground.node.calls:
                self.instantiate_everywhere(ground)
            elif len(ground.instances) > 1 and len(rows) <= _MOST_PAIRED and _is_on_pairs(ground):
                for subject in rows:
                    for inner in self._grounder.instantiate(ground, subject).calls:
                        self.instantiate_everywhere(inner)

    def instantiate_everywhere(self, ground: Ground) -> None:
        for subject in self._candidate.rows.get(self._code[ground.node].relation, {}).values():
            self._grounder.instantiate(ground, subject)

    def cover(self, ground: Ground) -> None:
        """Make a sum count the witness of its remainder, and the rows that it has missed."""
        assert ground.witness is not None and ground.witness.subject is not None
        relation, candidate = self._code[ground.node].relation, self._candidate
        subjects = [ground.witness.subject] if self._model[ground.witness.subject.present] else []
        seen = {
            candidate.row(other, relation)
            for other in (*ground.instances, *subjects)
            if self._model[other.present]
        }
        args = tuple(map(self._model.__getitem__, ground.args))
        subjects += [
            candidate.rows[relation][row] for row in self._world.matches(ground.node, args) if row not in seen
        ]
        if subjects:
            has_remainder = subjects[0] is ground.witness.subject
            self._grounder.cover(ground, subjects)
            # A sum that has needed many rows is likely to need more, so it grows by a quarter.
            for _ in range(len(ground.ascending) // 4 if has_remainder else 0):
                self._grounder.cover(ground, [ground.witness.subject])

    def descend(self, ground: Ground, instance: Instance, truth: bool) -> None:
        """The body has `truth` on the candidate and should not. Refuting the reasons now saves rounds."""
        if not instance.calls:
            return
        node = ground.node
        values = [self._model[term] for term in instance.slots[: node.first_call]]
        values += [self._world[call.node, tuple([values[arg] for arg in call.args])] for call in node.calls]
        for index in self._code[node].reasons[truth](values):
            call, value = instance.calls[index], bool(values[node.first_call + index])
            if call.node.kind == "exists" and value:
                self.refute(call)
            elif call.node.kind == "formula" and call.witness is not None and call not in self._done:
                self._done.add(call)
                self.descend(call, call.witness, value)

    def _is_in_model(self, subject: Object) -> bool:
        # An object made in this round has no values yet, and the walk has not asked for its presence.
        return bool(self._model.get(subject.present))

    def _values(self, ground: Ground, relation: Relation, value: Scalar) -> list[Object]:
        """Terms for a counter-value. A symbolic one rules out more models than the number itself does."""
        column, symbols = relation.columns[0], self._grounder.symbols
        for subject in ground.instances:
            if self._model[subject.terms[0]] == value:
                return [subject]
        sources = [
            term
            for term, sort in zip(ground.args, ground.node.parameters, strict=True)
            if sort == column.sort
        ]
        for table, rows in self._candidate.rows.items():
            alike = [
                i
                for i, other in enumerate(table.columns)
                if (other.sort, other.is_name) == (column.sort, column.is_name)
            ]
            sources += [subject.row_for(table)[index] for subject in rows.values() for index in alike]
        unit: Scalar = Fraction(1) if column.sort == "Real" else 1
        steps = (0,) if column.is_name else (0, unit, -unit)
        near = (
            symbols.plus(term, step)
            for step in steps
            for term in sources
            if self._model[term] + step == value
        )
        terms = [next(near, None) or symbols.plus(None, value * unit)]
        if not column.is_name:
            terms.append(symbols.plus(None, value * unit))
            if column.sort == "Int" and (column.low is None or column.high is None):
                terms.append(BEYOND)
        return [self._grounder.value_object(relation, term) for term in terms]


def _is_on_pairs(outer: Ground) -> bool:
    return all(
        (inner.node.kind, inner.node.relation, inner.signs) == ("exists", outer.node.relation, NEGATIVE)
        and not inner.node.calls
        and inner.keyed is None
        for inner in next(iter(outer.instances.values())).calls
    )
