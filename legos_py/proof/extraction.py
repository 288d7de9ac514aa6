"""The steps of a proof, read from a search that has ended.

Only what the premises reach is kept. Leaving the rest out loses no contradiction: a ground quantifier
that is tied to its meaning in one direction only can take the value that asks for nothing, and then its
witness is absent. One that is tied in both directions can force a witness, so it is always kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from typing import NamedTuple

from legos_py.proof.format import Json, NodeList, write_constant, write_relation
from legos_py.solver.compiled import BOTH, POSITIVE
from legos_py.solver.domain import Object
from legos_py.solver.grounding import Ground, Grounder, Instance
from legos_py.solver.problem import Node

_Item = Ground | Object | str  # what a step can name; a string is the symbol of a stamp
_PREFIXES = {Ground: "g", Object: "r", str: "t"}


class _Origin(NamedTuple):
    ground: Ground | None  # that the object is a witness of
    given: list[str | None]  # for each column the term that it was fixed to
    extension: int = 0  # which of a sum's remainders it is


class Extraction:
    def __init__(self, grounder: Grounder, premises: Iterable[Node], choice: str | None) -> None:
        """`choice` says how the search chose witnesses, if the refutation relies on that."""
        self.nodes = NodeList()
        self._grounder, self._choice, self._premises = grounder, choice, set(premises)
        self._shapes = grounder.symbols.shapes
        self._origins: dict[Object, _Origin] = {}
        self._owners: dict[str, _Item] = {}
        self._columns: dict[str, int] = {}  # of each symbol that an object owns
        self._places: dict[str, str] = {}  # of each stamp
        self._names: dict[_Item, str] = {}
        self._needs: dict[_Item, list[_Item]] = {}  # of the items that are kept
        for ground in grounder.grounds.values():
            self._survey(ground)
        self._keep(g for g in grounder.grounds.values() if g.signs == BOTH or g.node in self._premises)

    def steps(self) -> list[Json]:
        steps = [self._definition(item) for item in TopologicalSorter(self._needs).static_order()]
        return steps + [step for item in self._needs if isinstance(item, Ground) for step in self._uses(item)]

    def counted(self) -> list[str]:
        return self._kept(member for member in self._grounder.domain.members if member.relation.counted)

    def _base(self, term: str) -> str | None:
        return self._shapes.get(term, (term,))[0]

    def _survey(self, ground: Ground) -> None:
        """Find out which object or ground quantifier each symbol belongs to."""
        self._owners[ground.name] = ground
        relation = ground.node.relation
        if relation is None:
            return
        known = {None, *map(self._base, ground.args)}

        def pinned(subject: Object) -> list[str | None]:
            return [
                term if self._base(term) in known else None for term in subject.terms[: relation.identity]
            ]

        if ground.node.kind == "sum":
            for index, (_, instance) in enumerate(ground.extensions):
                self._record(_subject(instance), _Origin(ground, pinned(_subject(instance)), index))
        elif (key := ground.key) is not None:
            subject = _subject(ground.witness or ground.keyed)
            given = [
                term if n in key.columns else None
                for n, term in enumerate(subject.terms[: relation.identity])
            ]
            self._record(subject, _Origin(None, given))
        elif ground.witness is not None:
            self._record(_subject(ground.witness), _Origin(ground, pinned(_subject(ground.witness))))
        if relation.is_values:
            for subject in ground.instances:
                self._origins.setdefault(subject, _Origin(None, list(subject.terms)))

    def _record(self, subject: Object, origin: _Origin) -> None:
        self._origins[subject] = origin
        for column, term in enumerate(subject.terms):
            if column >= len(origin.given):
                self._owners[term], self._places[term] = term, subject.terms[column - 1]
            elif origin.given[column] is None:
                self._owners[term], self._columns[term] = subject, column

    def _keep(self, roots: Iterable[_Item]) -> None:
        todo = list(roots)
        waiting: dict[_Item | None, list[Instance]] = {}
        while todo:
            item = todo.pop()
            if item in self._needs:
                continue
            self._names[item] = f"{_PREFIXES[type(item)]}{len(self._names)}"
            self._needs[item] = self._prerequisites(item)
            todo += self._needs[item]
            instances = waiting.pop(item, [])
            if isinstance(item, Ground):
                instances += self._witnesses(item)
                todo += item.excesses.values()
                if item.lemma is not None and item.node.kind == "min" and item.lemma.witness is not None:
                    instances.append(item.lemma.witness)
                for subject, instance in (*item.instances.items(), *self._rivals(item).items()):
                    if subject in self._needs or subject.relation.is_values:
                        instances.append(instance)
                    else:
                        waiting.setdefault(subject, []).append(instance)
            for instance in instances:
                todo += instance.calls if instance.subject is None else (instance.subject, *instance.calls)

    def _witnesses(self, ground: Ground) -> list[Instance]:
        if ground.node.kind == "sum":
            return [instance for _, instance in ground.extensions]
        key = ground.key
        rests_on_more = (
            key is not None and key.requirement is not None and key.requirement not in self._premises
        )
        return [] if ground.witness is None or rests_on_more else [ground.witness]

    def _rivals(self, ground: Ground) -> dict[Object, Instance]:
        """The objects that must not beat the witness."""
        is_chosen = self._choice is not None and ground.node.kind == "exists"
        return ground.lemma.instances if is_chosen and ground.lemma is not None else {}

    def _prerequisites(self, item: _Item) -> list[_Item]:
        needs: list[_Item] = []
        if isinstance(item, Object):
            ground, given, extension = self._origins[item]
            terms = [term for term in given if term is not None]
            if ground is not None:
                needs.append(ground)
                if ground.node.kind == "sum":
                    needs += self._newly_counted(ground, extension)
                    needs += [_subject(ground.extensions[extension - 1][1])] if extension else []
        else:
            terms = [self._places[item]] if isinstance(item, str) else list(item.args)
        return needs + [self._owners[base] for base in map(self._base, terms) if base in self._owners]

    def _newly_counted(self, ground: Ground, extension: int) -> list[Object]:
        start = ground.extensions[extension - 1][0] if extension else 0
        return list(ground.instances)[start : ground.extensions[extension][0]]

    def _kept(self, subjects: Iterable[Object]) -> list[str]:
        return [self._names[subject] for subject in subjects if subject in self._names]

    def _term(self, term: str | None) -> Json:
        if term in self._shapes:
            base, amount = self._shapes[term]
            return [self._term(base), write_constant(amount)]
        if term not in self._owners:
            return term
        name = self._names[self._owners[term]]
        return f"{name}.{self._columns[term]}" if term in self._columns else name

    def _definition(self, item: _Item) -> Json:
        name = self._names[item]
        if isinstance(item, str):
            return ["stamp", name, self._term(self._places[item])]
        if isinstance(item, Ground):
            return ["let", name, self.nodes.number(item.node), list(map(self._term, item.args))]
        ground, given, extension = self._origins[item]
        columns = list(map(self._term, given))
        if ground is None:
            return ["row", name, write_relation(item.relation), columns]
        if ground.node.kind == "sum":
            rows = self._kept(self._newly_counted(ground, extension))
            return [
                "remainder",
                name,
                self._names[ground],
                rows,
                columns,
                "earliest" if item in ground.ascending else None,
            ]
        choice = self._choice if self._kept(self._rivals(ground)) else None
        return ["witness", name, self._names[ground], columns, choice]

    def _uses(self, ground: Ground) -> Iterator[Json]:
        name, kind = self._names[ground], ground.node.kind
        if kind == "formula" and ground.witness is not None:
            yield ["unfold", name]
        elif kind == "min" and ground.lemma is not None and ground.lemma.witness is not None:
            parts: list[str | None] = [None] * 3  # reached, undercut, inhabited
            for part in ground.lemma.witness.calls:
                role = 2 if ground.name not in part.args else 0 if part.signs & POSITIVE else 1
                parts[role] = self._names[part]
            yield ["minimum", name, *parts]
        elif kind == "sum":
            for other, excess in ground.excesses.items():
                yield ["excess", name, self._names[other], self._names[excess]]
            least = None
            for index, (_, instance) in enumerate(ground.extensions):
                counted = self._newly_counted(ground, index)
                least = next((subject for subject in counted if subject in ground.ascending), least)
                if least is not None:
                    yield ["extreme", self._names[least], [self._names[_subject(instance)]]]
        elif kind == "exists":
            if rows := self._kept(ground.instances):
                yield ["instances", name, rows]
            if rows := self._kept(self._rivals(ground)):
                yield ["extreme", self._names[_subject(ground.witness)], rows]
            if (key := ground.key) is not None and self._witnesses(ground):
                rule = key.requirement and self._grounder.grounds[key.requirement, key.requirement.constants]
                yield ["shared", name, self._names[_subject(ground.witness)], rule and self._names[rule]]


def _subject(instance: Instance | None) -> Object:
    assert instance is not None and instance.subject is not None
    return instance.subject
