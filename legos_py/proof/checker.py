"""The rules of a proof. Each public method of `Checker` checks one kind of step and states its facts.

INVARIANT. For every trace that meets the premises, the symbols so far have values that make all facts so
far true, and under which each `Value` and each `Row` means what its class says. A step uses only names from
earlier steps and takes its new symbols from here, so it can extend those values. If the facts are
unsatisfiable, there is no such trace.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from legos_py.proof.format import Json, NodeReader, Refusal, read_constant
from legos_py.proof.formulas import Formulas, Row, Value, Vector
from legos_py.smt.pysmt_drivers import Formula
from legos_py.solver.problem import Node, Problem, Relation

RULES = (
    *("let", "stamp", "unfold", "instances", "witness", "extreme", "row", "shared"),
    *("minimum", "remainder", "excess"),
)
_T = TypeVar("_T")


class _Choice(NamedTuple):
    """A row was chosen as the first, in an order, of those that qualify."""

    qualifies: Callable[[Vector], Formula]
    comes_first: Callable[[Vector], Formula]


class Checker:
    def __init__(
        self, problem: Problem, nodes: NodeReader, formulas: Formulas, is_valid: Callable[[Formula], bool]
    ) -> None:
        """`is_valid` decides a side condition on its own, without the facts."""
        self.facts: list[Formula] = []
        self.needs_end = False
        self._problem, self._nodes, self._is_valid = problem, nodes, is_valid
        self._logic, self._make = formulas, formulas.make
        self._terms = {name: formulas.fresh("Int") for name in problem.constants}
        self._values: dict[str, Value] = {}
        self._rows: dict[str, Row] = {}
        self._choices: dict[str, _Choice] = {}
        self._fixed: dict[str, list[int]] = {}
        self._sums: dict[str, tuple[list[Row], Formula]] = {}
        for premise in (problem.goal, *problem.requirements.values(), *problem.axioms):
            args = tuple(self._terms[name] for name in premise.constants)
            self.facts.append(formulas.value(premise, args).symbol)

    def let(self, name: str, node: int, args: list[Json]) -> None:
        """Names a node's value on some terms."""
        value = self._logic.value(self._nodes.node(node), tuple(map(self._term, args)))
        _define(self._values, name, value)
        _define(self._terms, name, value.symbol)

    def stamp(self, name: str, index: Json) -> None:
        """Names the stamp of the time point with this index."""
        (stamp,) = self._following((self._term(index),))
        _define(self._terms, name, stamp)

    def unfold(self, name: str) -> None:
        value = self._value(name, "formula")
        self.facts.append(self._make.Iff(value.symbol, self._logic.body(value)))

    def instances(self, name: str, rows: list[str]) -> None:
        """A present row that meets the body makes an `exists` true."""
        value, make = self._value(name, "exists"), self._make
        for row in self._rows_of(value.relation, rows):
            self.facts.append(
                make.Implies(make.And(row.present, self._logic.body(value, row.terms)), value.symbol)
            )

    def witness(self, name: str, of: str, columns: list[Json], choice: str | None) -> None:
        """If an `exists` is true, a row meets its body. A finite trace has an earliest and a latest one."""
        value, logic = self._value(of, "exists"), self._logic
        row, fixed = self._new_row(name, value.relation, columns, value.symbol)
        self._demand_pins(value, row, fixed)
        self.facts.append(self._make.Implies(row.present, logic.body(value, row.terms)))
        if choice is not None:
            sign = {"earliest": 1, "latest": -1}[choice]
            self.needs_end |= choice == "latest"
            place = row.relation.place
            self._choices[name] = _Choice(
                lambda other: logic.body(value, other),
                lambda other: logic.precedes(*[place(other), place(row.terms)][::sign]),
            )

    def extreme(self, name: str, rows: list[str]) -> None:
        """None of these rows qualifies and comes before the chosen one."""
        chosen, choice, make = self._rows[name], self._choices.get(name), self._make
        if choice is None:
            raise Refusal("the row was not chosen as the earliest or the latest")
        for row in self._rows_of(chosen.relation, rows):
            beats = make.And(row.present, choice.qualifies(row.terms), choice.comes_first(row.terms))
            self.facts.append(make.Not(make.And(chosen.present, beats)))

    def row(self, name: str, relation: Json, columns: list[Json]) -> None:
        """Some row with the given columns. It is present exactly if there is one."""
        table = self._nodes.relation(relation)
        row, self._fixed[name] = self._new_row(name, table, columns, self._logic.fresh())
        if table.is_values:
            self.facts.append(self._make.Iff(row.present, self._logic.fits(row.terms, table.columns)))

    def shared(self, of: str, name: str, key: str | None) -> None:
        """If the formula `key` says that only one row has the given columns, that `row` is the witness."""
        value, row, fixed = self._value(of, "exists"), self._rows[name], self._fixed[name]
        logic, make, relation = self._logic, self._make, value.relation
        if row.relation is not relation:
            raise Refusal("the row is of another relation")
        self._demand_pins(value, row, fixed)
        a, b = logic.any_row(relation, "a"), logic.any_row(relation, "b")
        given, premises = [logic.same([a[n] for n in fixed], [b[n] for n in fixed])], [value.symbol]
        if key is not None:
            rule = self._value(key, "formula")
            premises.append(rule.symbol)
            given += [logic.body(rule), *self._instances_below(rule, (), relation, [a, b])]
        are_one = logic.same(a[: relation.identity], b[: relation.identity])
        self._demand(make.Implies(make.And(given), are_one), "the columns are not a key")
        self.facts.append(
            make.Implies(make.And(premises), make.And(row.present, logic.body(value, row.terms)))
        )

    def minimum(self, name: str, reached: str | None, undercut: str | None, inhabited: str | None) -> None:
        """No row undercuts a `min`. Some row reaches it, or none counts and it is zero."""
        value, logic, make = self._value(name, "min"), self._logic, self._make
        row = logic.any_row(value.relation)
        body, term = logic.body(value, row), logic.term(value, row)

        def some_row(of: str | None, condition: Formula) -> Formula:
            if of is None:
                self._demand(make.Not(condition), "a part of the minimum is missing")
                return make.FALSE()
            part = self._value(of, "exists")
            if part.relation is not value.relation:
                raise Refusal("a part of the minimum is of another relation")
            self._demand(
                make.Iff(logic.body(part, row), condition), "a part of the minimum says something else"
            )
            return part.symbol

        is_empty = make.And(
            make.Not(some_row(inhabited, body)), make.Equals(value.symbol, self._zero(value.node))
        )
        self.facts += [
            make.Or(some_row(reached, make.And(body, make.Equals(term, value.symbol))), is_empty),
            make.Not(some_row(undercut, make.And(body, make.LT(term, value.symbol)))),
        ]

    def remainder(self, name: str, of: str, rows: list[str], columns: list[Json], choice: str | None) -> None:
        """Counts more rows towards a sum, each once. If something is left, a new row's share has its sign.

        If no share is negative, that share is at most what is left.
        """
        value, logic, make = self._value(of, "sum"), self._logic, self._make
        relation, zero = value.relation, self._zero(value.node)
        counted, before = self._sums.get(of, ([], value.symbol))
        counted, left = list(counted), logic.fresh(value.node.sort)
        parts = [left]
        for row in self._rows_of(relation, rows):
            counts = make.And(row.present, logic.is_new(row.terms, counted), logic.body(value, row.terms))
            parts.append(make.Ite(counts, logic.term(value, row.terms), zero))
            counted.append(row._replace(present=counts))
        self._sums[of] = counted, left
        row, fixed = self._new_row(name, relation, columns, make.Not(make.Equals(left, zero)))
        self._demand_pins(value, row, fixed)
        each = logic.any_row(relation)
        counts = make.And(logic.fits(each, relation.columns), logic.body(value, each))
        never_negative = self._is_valid(make.Implies(counts, make.LE(zero, logic.term(value, each))))

        def qualifies(terms: Vector) -> Formula:
            share = logic.term(value, terms)
            sign = make.Ite(make.LT(zero, left), make.LT(zero, share), make.LT(share, zero))
            if never_negative:
                sign = make.And(make.LT(zero, share), make.LE(share, left))
            return make.And(logic.body(value, terms), logic.is_new(terms[: relation.identity], counted), sign)

        def rank(terms: Vector) -> Vector:
            return (*relation.place(terms), *terms[: relation.data])

        self.facts += [make.Equals(before, make.Plus(parts)), make.Implies(row.present, qualifies(row.terms))]
        if choice not in (None, "earliest"):
            raise ValueError(choice)
        if choice is not None:
            self._choices[name] = _Choice(
                qualifies, lambda other: logic.precedes(rank(other), rank(row.terms))
            )

    def excess(self, name: str, other: str, of: str) -> None:
        """If a sum is larger than another over the same relation, some row adds more to it."""
        sums, claim = [self._value(each, "sum") for each in (name, other)], self._value(of, "exists")
        logic, make, relation = self._logic, self._make, claim.relation
        if any(value.relation is not relation or value.node.sort != sums[0].node.sort for value in sums):
            raise Refusal("the sums are not of one relation and sort")
        row, zero = logic.any_row(relation), self._zero(sums[0].node)
        own, rival = (make.Ite(logic.body(value, row), logic.term(value, row), zero) for value in sums)
        adds_more = make.And(logic.fits(row, relation.columns), make.LT(rival, own))
        self._demand(make.Implies(adds_more, logic.body(claim, row)), "the excess says something else")
        self.facts.append(make.Or(make.LE(sums[0].symbol, sums[1].symbol), claim.symbol))

    def limit_volume(self, bound: int, names: list[str]) -> None:
        """At most `bound` of these rows are present and distinct."""
        make, logic = self._make, self._logic
        seen: dict[Relation, list[Row]] = {}
        for row in map(self._rows.__getitem__, names):
            if not row.relation.counted:
                raise Refusal("a row that does not count towards the volume is counted")
            seen.setdefault(row.relation, []).append(row)
        firsts = [
            make.And(row.present, logic.is_new(row.terms, rows[:index]))
            for rows in seen.values()
            for index, row in enumerate(rows)
        ]
        if len(firsts) > bound:
            self.facts.append(make.Not(logic.at_least(firsts, bound + 1)[bound + 1]))

    def _term(self, entry: Json) -> Formula:
        if isinstance(entry, str):
            return self._terms[entry]
        base, amount = entry
        constant = self._logic.constant(read_constant(amount))
        return constant if base is None else self._make.Plus(self._terms[base], constant)

    def _zero(self, node: Node) -> Formula:
        return self._make.Int(0) if node.sort == "Int" else self._make.Real(0)

    def _value(self, name: str, kind: str) -> Value:
        if self._values[name].node.kind != kind:
            raise Refusal(f"the step needs a node of the kind '{kind}'")
        return self._values[name]

    def _rows_of(self, relation: Relation, names: list[str]) -> Iterable[Row]:
        """An event's row also stands for its time point."""
        for row in map(self._rows.__getitem__, names):
            if row.relation is relation:
                yield row
            elif relation is self._problem.points and not row.relation.is_values:
                yield Row(relation, row.terms[row.relation.data :], row.present)
            else:
                raise Refusal("a row is of another relation")

    def _new_row(
        self, name: str, relation: Relation, given: list[Json], present: Formula
    ) -> tuple[Row, list[int]]:
        """The row, with a new symbol wherever no term is given, and the columns where one is."""
        logic, columns = self._logic, relation.columns[: relation.identity]
        terms = []
        for entry, column in zip(given, columns, strict=True):
            terms.append(logic.fresh(column.sort) if entry is None else self._term(entry))
            is_empty = column.low is not None and column.high is not None and column.low > column.high
            # An absent row's own symbols may have any values, so they too can fit.
            fits = logic.fits(terms[-1:], [column])
            self.facts.append(fits if entry is None and not is_empty else self._make.Implies(present, fits))
        if not logic.has_sorts(terms, [column.sort for column in columns]):
            raise TypeError("wrong columns")
        if not relation.is_values:
            terms += self._following(tuple(relation.place(terms)))
        for index, term in enumerate(terms):
            _define(self._terms, f"{name}.{index}", term)
        _define(self._rows, name, Row(relation, tuple(terms), present))
        return self._rows[name], [index for index, entry in enumerate(given) if entry is not None]

    def _following(self, place: Vector) -> Vector:
        """The columns that follow from a place. Where there is no time point, any values will do."""
        columns = self._problem.points.columns[self._problem.points.identity :]
        terms = tuple(self._logic.symbol(("at", place, n), column.sort) for n, column in enumerate(columns))
        self.facts.append(self._logic.fits(terms, columns))
        return terms

    def _instances_below(
        self, value: Value, row: Vector, relation: Relation, rows: list[Vector]
    ) -> list[Formula]:
        """Instances of a body's quantifiers over `relation`, on each of `rows` at each level of nesting."""
        facts = []
        for call in self._logic.calls(value, row):
            if call.node.kind == "exists" and call.relation is relation:
                for each in rows:
                    facts.append(self._make.Implies(self._logic.body(call, each), call.symbol))
                    facts += self._instances_below(call, each, relation, rows)
        return facts

    def _demand_pins(self, value: Value, row: Row, fixed: list[int]) -> None:
        if fixed:
            each = self._logic.any_row(row.relation)
            agrees = self._logic.same([each[n] for n in fixed], [row.terms[n] for n in fixed])
            claim = self._make.Implies(self._logic.body(value, each), agrees)
            self._demand(claim, "the body does not force the given columns")

    def _demand(self, condition: Formula, otherwise: str) -> None:
        if not self._is_valid(condition):
            raise Refusal(otherwise)


def _define(names: dict[str, _T], name: str, meaning: _T) -> None:
    if not isinstance(name, str) or name in names:
        raise Refusal(f"the name {name!r} is not new")
    names[name] = meaning
