"""Axioms to rules. A subexpression gets its own predicate, on the side of the rule that keeps it Horn."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import Any

from legos_py.owl.atoms import Atom
from legos_py.owl.concepts import TOP, Concept, concept, concludes, junction, negate
from legos_py.owl.domain import MAX_WITNESSES, AtLeast, Domain, Role
from legos_py.owl.grounding import EQUAL, NAMED, SYMBOLIC, THING, Grounding, Rule, Test, equal
from legos_py.owl.ranges import Range, compile_range
from legos_py.owl.syntax import ANY_LITERAL, OWL, UNREAD, WITHOUT_MEANING, Axiom, NotUnderstood, Tree, leaves
from legos_py.owl.values import DATATYPES, Kind, Value

X, Y, Z = 0, 1, 2
_TOP_DATA = OWL + "topDataProperty"
# Past this many disjoint classes, numbering them is cheaper than a rule for each pair.
_PAIRWISE = 8


class Clausifier:
    def __init__(self, grounding: Grounding, domain: Domain) -> None:
        self._ground, self._domain, track = grounding, domain, grounding.journal.track
        self.predicates: dict[Hashable, int] = track({})
        self.datatypes: dict[str, Tree] = track({})
        self._origin: Any = None

    def add(self, axiom: Axiom, origin: Any) -> None:
        """What is not understood becomes a gap. The rules made up to there do follow from the axiom."""
        self._origin = origin
        try:
            if axiom[0] == UNREAD:
                raise NotUnderstood(axiom[2])
            if axiom[0] not in WITHOUT_MEANING:
                leaves(axiom)
                self._add(axiom)
            elif axiom[0] == "Declaration" and len(axiom) == 2:
                match axiom[1]:
                    case ("NamedIndividual", str(name)):
                        self._individual(name)
        except NotUnderstood as error:
            self._ground.gaps.append((origin, str(error)))

    def _add(self, axiom: Axiom) -> None:
        individual = self._individual
        match axiom:
            case ("ClassAssertion", tree, name):
                self._fact((self._conclusion(concept(tree)), individual(name)))
            case ("ObjectPropertyAssertion", role, a, b):
                self._fact(self._role(role).link(individual(a), individual(b)))
            case ("DataPropertyAssertion", name, a, literal):
                self._fact((self._data(name), individual(a), self._domain.literal(literal)))
            case ("NegativeObjectPropertyAssertion", role, a, b):
                self._ground.emit(self._origin, (self._role(role).link(individual(a), individual(b)),), ())
            case ("NegativeDataPropertyAssertion", name, a, literal):
                self._add(("ClassAssertion", ("ObjectComplementOf", ("DataHasValue", name, literal)), a))
            case ("SameIndividual", *names):
                for a, b in pairwise(map(individual, names)):
                    self._fact(equal(a, b))
            case ("DifferentIndividuals", *names):
                tag = self._numbering()
                for number, name in enumerate(names):
                    self._fact((tag, individual(name), self._number(number)))
            case ("SubClassOf", narrow, wide):
                self._state([negate(concept(narrow)), concept(wide)])
            case ("EquivalentClasses", *trees):
                for a, b in _ring(trees):
                    self._add(("SubClassOf", a, b))
            case ("DisjointClasses", *trees):
                self._disjoint([negate(concept(tree)) for tree in trees])
            case ("DisjointUnion", whole, *parts):
                self._add(("EquivalentClasses", whole, ("ObjectUnionOf", *parts)))
                self._add(("DisjointClasses", *parts))
            case ("HasKey", owner, roles, properties):
                self._key(owner, roles, properties)
            case ("DatatypeDefinition", name, definition):
                if not isinstance(name, str) or name in (*DATATYPES, ANY_LITERAL, *self.datatypes):
                    raise NotUnderstood("the datatype is defined already")
                self.datatypes[name] = definition
            case (name, *args):
                (self._data_axiom if "Data" in name else self._role_axiom)(name, args)

    def _role_axiom(self, name: str, args: list[Tree]) -> None:
        if name in ("ObjectPropertyDomain", "ObjectPropertyRange"):
            edge = self._role(args[0]).link(*((X, Y) if name.endswith("Domain") else (Y, X)))
            self._state([concept(args[1])], [edge])
            return
        if name == "SubObjectPropertyOf":
            is_chain = isinstance(args[0], tuple) and args[0][0] == "ObjectPropertyChain"
            chain = [self._role(tree) for tree in (args[0][1:] if is_chain else args[:1])]
            if args[1] != OWL + "topObjectProperty":
                links = [role.link(index, index + 1) for index, role in enumerate(chain)]
                self._rule(links, [self._role(args[1]).link(0, len(chain))])
                if len(chain) == 1:
                    self._domain.include(chain[0], self._role(args[1]))
            return
        roles = [self._role(tree) for tree in args]
        link = roles[0].link
        match name.removesuffix("ObjectProperty"):
            case "EquivalentObjectProperties":
                for a, b in _ring(roles):
                    self._rule([a.link(X, Y)], [b.link(X, Y)])
                    self._domain.include(a, b)
            case "InverseObjectProperties" | "Symmetric":
                for a, b in _ring(roles):
                    self._rule([a.link(X, Y)], [b.link(Y, X)])
                    self._domain.include(a, b.inverted())
            case "DisjointObjectProperties":
                for a, b in combinations(roles, 2):
                    self._rule([a.link(X, Y), b.link(X, Y)])
            case "Functional" | "InverseFunctional":
                role = roles[0].inverted() if name.startswith("Inverse") else roles[0]
                self._rule([role.link(X, Y), role.link(X, Z)], [(EQUAL, Y, Z)])
                self._domain.limited[role] = None
            case "Reflexive":
                self._rule([(THING, X)], [link(X, X)])
            case "Irreflexive":
                self._rule([link(X, X)])
            case "Asymmetric":
                self._rule([link(X, Y), link(Y, X)])
            case other:
                assert other == "Transitive"
                self._transitive(Role(roles[0].predicate))

    def _transitive(self, role: Role) -> None:
        """Paths grow by single steps only, so that a chain costs its square and not its cube."""
        ground, step = self._ground, next(self._ground.numbers)
        self._rule(
            [role.link(X, Y)], [(step, X, Y)], [lambda at: ground.rests_on(role.link(at[X], at[Y]), step)]
        )
        self._rule([(step, X, Y), role.link(Y, Z)], [role.link(X, Z)])

    def _data_axiom(self, name: str, args: list[Tree]) -> None:
        match name, *args:
            case ("DataPropertyDomain", property_, tree):
                self._state([concept(tree)], [(self._data(property_), X, Y)])
            case ("DataPropertyRange", property_, tree):
                self._rule([(self._data(property_), X, Y)], tests=[self._inside(self._range(tree), Y)])
            case ("FunctionalDataProperty", property_):
                self._functional(self._data(property_), self._origin)
            case ("SubDataPropertyOf", narrow, wide):
                if wide != _TOP_DATA:
                    self._rule([(self._data(narrow), X, Y)], [(self._data(wide), X, Y)])
            case ("EquivalentDataProperties", *_):
                for a, b in _ring([self._data(tree) for tree in args]):
                    self._rule([(a, X, Y)], [(b, X, Y)])
            case _:
                for a, b in combinations(map(self._data, args), 2):
                    self._rule([(a, X, Y), (b, X, Z)], tests=[_comparing(self._domain.differ, Y, Z)])

    def _key(self, owner: Tree, roles: Sequence[Tree], properties: Sequence[Tree]) -> None:
        member = self._name(
            ("member", owner), lambda name: self._define([negate(concept(owner))], [], [(name, X)])
        )
        body: list[Atom] = [(predicate, x) for x in (X, Y) for predicate in (member, NAMED)]
        for shared, role in enumerate(map(self._role, roles), Z):
            body += [role.link(X, shared), role.link(Y, shared), (NAMED, shared)]
        for shared, predicate in enumerate(map(self._data, properties), Z + len(roles)):
            body += [(predicate, X, shared), (predicate, Y, shared)]
            # A value that the solver chooses may be one that another individual has.
            clash = ((SYMBOLIC, 1), (predicate, 0, 1), (predicate, 2, 3))
            differ = _comparing(self._domain.differ, 1, 3)
            self._ground.add_rule(Rule(clash, ((predicate, 0, 3),), (differ,)))
        self._rule(body, [(EQUAL, X, Y)])

    def _disjoint(self, complements: list[Concept]) -> None:
        if len(complements) <= _PAIRWISE:
            for pair in combinations(complements, 2):
                self._state(pair)
            return
        tag = self._numbering()
        for number, complement in enumerate(complements):
            self._state([complement], [], [(tag, X, ~self._number(number))])

    def _numbering(self) -> int:
        """A functional data property, so that things with different numbers are different."""
        predicate = next(self._ground.numbers)
        self._functional(predicate, None)
        return predicate

    def _number(self, number: int) -> int:
        return self._domain.constant(Value(Kind.INTEGER, number))

    def _functional(self, predicate: int, origin: Any) -> None:
        self._domain.functional.setdefault(predicate, origin)
        same = _comparing(self._domain.same, Y, Z)
        self._ground.add_rule(Rule(((predicate, X, Y), (predicate, X, Z)), (), (same,), origin))

    def _individual(self, name: str) -> int:
        return self._domain.individual(name, self._origin)

    def _fact(self, atom: Atom) -> None:
        self._ground.emit(self._origin, (), (atom,))

    def _rule(self, body: Iterable[Atom], head: Iterable[Atom] = (), tests: Iterable[Test] = ()) -> None:
        self._ground.add_rule(Rule(tuple(body), tuple(head), tuple(tests), self._origin))

    def _state(self, parts: Iterable[Concept], body: Sequence[Atom] = (), head: Sequence[Atom] = ()) -> None:
        self._clause(parts, body, head, self._origin)

    def _define(self, parts: Iterable[Concept], body: Sequence[Atom], head: Sequence[Atom] = ()) -> None:
        """A rule about a new predicate. It constrains nothing else, so it has no origin."""
        self._clause(parts, body, head, None)

    def _clause(
        self, parts: Iterable[Concept], body: Sequence[Atom], head: Sequence[Atom], origin: Any
    ) -> None:
        """If `body`, then some of `head`, or X is in one of `parts`. Y is taken if `body` has it."""
        whole = junction("or", parts)
        if whole[0] == "and":
            for part in whole[1:]:
                self._clause([part], body, head, origin)
            return
        body, head = list(body), list(head)
        for part in whole[1:] if whole[0] == "or" else [whole]:
            if concludes(part):
                head.append(self._concluded(part))
            else:
                body.append(self._required(part))
        self._ground.add_rule(Rule(tuple(body) or ((THING, X),), tuple(head), (), origin))

    def _concluded(self, part: Concept) -> Atom:
        """An atom that implies the concept at X."""
        match part:
            case ("one", name, _):
                return (EQUAL, X, ~self._individual(name))
            case ("self", role, _):
                return self._role(role).link(X, X)
            case ("data min", 1, name, ("DataOneOf", literal)):
                return (self._data(name), X, ~self._domain.literal(literal))
        return (self._conclusion(part), X)

    def _required(self, part: Concept) -> Atom:
        """An atom that holds at X if the concept does not."""
        match part:
            case ("class", iri, _):
                return (self._name(("C", iri)), X)
            case ("self", role, _):
                return self._role(role).link(X, X)
        return (self._name(("unless", part), lambda name: self._unfold(part, [], [(name, X)])), X)

    def _conclusion(self, part: Concept) -> int:
        if part == TOP:
            return THING
        if part[0] == "class" and part[2]:
            return self._name(("C", part[1]))
        return self._name(("then", part), lambda name: self._imply(name, part))

    def _imply(self, name: int, part: Concept) -> None:
        match part:
            case ("min", 1, role, ("one", individual, True)):
                self._link_to(name, self._role(role), individual)
            case ("min" | "data min", size, _, _) if size > MAX_WITNESSES:
                raise NotUnderstood(f"it needs more than {MAX_WITNESSES} values of one property")
            case ("min", size, role, filler):
                self._defer(
                    name,
                    partial(self._domain.at_least, AtLeast(size, self._role(role), self._conclusion(filler))),
                )
            case ("data min", size, property_, tree) if size > 1 or tree[0] != "DataOneOf" or len(tree) > 2:
                need = (size, self._data(property_), self._range(tree), self._origin)
                self._defer(name, partial(self._domain.some_values, *need))
            case _:
                self._unfold(part, [(name, X)], [])

    def _defer(self, predicate: int, handle: Callable[[Atom], None]) -> None:
        ground = self._ground
        ground.handlers[predicate] = lambda atom: ground.later.append(partial(handle, atom))

    def _link_to(self, name: int, role: Role, individual: str) -> None:
        body = ((name, X), (self._required(("one", individual, False))[0], Y))
        self._ground.add_rule(Rule(body, (role.link(X, Y),)))

    def _unfold(self, part: Concept, body: list[Atom], head: list[Atom]) -> None:
        """As `_define`, but it looks inside the concept."""
        match part:
            case ("one", name, False) if head:
                self._ground.emit(None, (), ((head[0][0], self._individual(name)),))
            case ("max", size, role, filler):
                if size:
                    self._domain.limited[self._role(role)] = None
                # The filler is read at X, so the owner becomes Y.
                body, head = [(atom[0], Y) for atom in body], [(atom[0], Y) for atom in head]
                self._define(
                    [negate(filler)], [*body, self._role(role).link(Y, X)], head + self._counted(size, Y, X)
                )
            case ("data max", size, name, tree):
                link, outside = (self._data(name), X, Y), self._inside(("not", self._range(tree)), Y)
                self._ground.add_rule(Rule((*body, link), (*head, *self._counted(size, X, Y)), (outside,)))
            case _:
                self._define([part], body, head)

    def _counted(self, size: int, owner: int, member: int) -> list[Atom]:
        if size == 0:
            return []
        predicate = next(self._ground.numbers)
        self._ground.handlers[predicate] = partial(self._domain.at_most, size, self._origin)
        return [(predicate, owner, member)]

    def _name(self, key: Hashable, define: Callable[[int], None] | None = None) -> int:
        predicate = self.predicates.get(key)
        if predicate is None:
            predicate = next(self._ground.numbers)
            if define is not None:
                define(predicate)
            self.predicates[key] = predicate
        return predicate

    def _role(self, tree: Tree) -> Role:
        if not isinstance(tree, str):
            return self._role(tree[1]).inverted()
        return Role(self._name(("R", tree), partial(self._new_property, tree)))

    def _data(self, iri: str) -> int:
        if iri == _TOP_DATA:
            raise NotUnderstood("OWL 2 allows owl:topDataProperty only as a superproperty")
        return self._name(("P", iri), partial(self._new_property, iri))

    def _new_property(self, iri: str, predicate: int) -> None:
        if ("R", iri) in self.predicates or ("P", iri) in self.predicates:
            raise NotUnderstood("one name is used as an object property and as a data property")
        if iri == OWL + "topObjectProperty":
            self._ground.add_rule(Rule(((THING, X), (THING, Y)), ((predicate, X, Y),)))
        elif iri in (OWL + "bottomObjectProperty", OWL + "bottomDataProperty"):
            self._ground.add_rule(Rule(((predicate, X, Y),)))

    def _range(self, tree: Tree) -> Range:
        return compile_range(tree, self.datatypes)

    def _inside(self, range_: Range, variable: int) -> Test:
        domain, origin = self._domain, self._origin
        return lambda values: domain.inside(range_, origin, values[variable])


def _comparing(compare: Callable[[int, int], bool | str], a: int, b: int) -> Test:
    return lambda values: compare(values[a], values[b])


def _ring(items: Sequence[Any]) -> Iterable[tuple[Any, Any]]:
    return pairwise([*items, items[0]])
