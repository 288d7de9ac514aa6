"""The value of a decision: tables under each hit policy, boxed expressions and required decisions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from legos_py.dmn.boxes import Rows, members
from legos_py.dmn.expressions import Expression, Node, walk
from legos_py.dmn.functions import aggregate
from legos_py.dmn.interpreter import MISSING, Interpreter, Scope, extended
from legos_py.dmn.model import SINGLE_HIT, Decision, Elements, Entries, Invocation, Logic, Model, Table, Type
from legos_py.dmn.operations import Unsupported
from legos_py.dmn.values import (
    TEMPORAL,
    Context,
    Items,
    Unknown,
    Value,
    kind_of,
    list_of,
    read_temporal,
)
from legos_py.dmn.world import World
from legos_py.logic.definitions import Formula
from legos_py.logic.source import InputError

ANY_ROW = "the row that fires in"
_MAX_CALL_DEPTH = 40
_FEW_ROWS = 12


class Firing(NamedTuple):
    """One evaluation of a table. Each sequence has an entry for each row."""

    table: Table
    matches: Sequence[Formula]
    fires: Sequence[Formula]
    outputs: Sequence[Value]
    ranks: Sequence[tuple[int, ...]]  # under a single-hit policy, the least one that matches wins
    fails: Formula  # the hit policy is broken
    boxes: Rows | None  # if the table was long enough to need them


class Decider(Interpreter):
    def __init__(self, world: World, *, any_row: bool = False) -> None:
        """With `any_row`, the tests of tables are ignored."""
        super().__init__(world)
        self._any_row = any_row
        self._depth = 0
        self.firings: list[Firing] = []

    def decide(self, model: Model, decision: Decision, outside: Scope) -> Value:
        results: dict[str, Value] = {}

        def scope_of(asker: Decision) -> Scope:
            def lookup(name: str) -> Value:
                if (found := model.provider(name, asker)) is None:
                    value = outside(name)
                    return self.conform(value, model.inputs[name]) if name in model.inputs else value
                provider, is_output = found
                if provider.parameters is not None:
                    return lambda *args, **named: call(provider, *args, **named)
                if provider.id not in results:
                    with self.apart(provider.id):
                        results[provider.id] = self._logic(provider.logic, scope_of(provider))
                return self.member(results[provider.id], name) if is_output else results[provider.id]

            return lookup

        def call(function: Decision, /, *args: Value, **named: Value) -> Value:
            if self._depth >= _MAX_CALL_DEPTH:
                raise InputError.at(
                    function.where, f"'{function.name}' recurses over {_MAX_CALL_DEPTH} calls deep"
                )
            types = dict(function.parameters or ())
            given = dict(zip(types, args, strict=False)) | named
            values = {name: self.conform(given.get(name), declared) for name, declared in types.items()}
            self._depth += 1
            try:
                return self._logic(function.logic, extended(scope_of(function), values))
            finally:
                self._depth -= 1

        if decision.parameters is not None:
            return call(decision, *[outside(name) for name, _ in decision.parameters])
        return self._logic(decision.logic, scope_of(decision))

    def conform(self, value: Value, declared: Type) -> Value:
        """Text in the place of a date becomes one, and an unknown is noted to have this type."""
        if type(value) is Unknown:
            self.declare(value.path, declared)
        elif type(value) is str and declared.kind in TEMPORAL:
            return read_temporal(declared.kind, value) or value
        elif type(value) is Context and declared.fields:
            types = dict(declared.fields)
            return Context(tuple((k, self.conform(v, types.get(k, Type()))) for k, v in value.entries))
        elif type(value) is Items and declared.is_list:
            single = declared._replace(is_list=False)
            return Items(tuple((condition, self.conform(item, single)) for condition, item in value.items))
        return value

    def declare(self, path: tuple[str, ...], declared: Type) -> None:
        knowledge = self.world.knowledge
        if path in knowledge.declared:
            return
        if declared.is_list:
            knowledge.kinds[path] = "list"
            return
        for name, part in declared.fields:
            self.declare((*path, name), part)
        if declared.kind:
            knowledge.kinds.setdefault(path, declared.kind)
        if declared.kind == "number":
            knowledge.whole[path] = declared.whole and knowledge.whole.get(path, True)
        tests = declared.allowed
        if tests and tests.tree and not tests.names() - set(TEMPORAL):
            if Node("constant", (None,)) in walk(tests.tree):
                knowledge.nullable.add(path)
            tester = Interpreter(World(self.world))
            allowed = knowledge.allowed.setdefault(path, {})
            allowed.setdefault(tests.text, lambda value: tester.passes(value, tests, lambda _: MISSING))

    def _logic(self, logic: Logic, scope: Scope) -> Value:
        match logic:
            case Table():
                return self._table(logic, scope)
            case Elements(elements):
                return list_of([self._logic(element, scope) for element in elements])
            case Entries(entries):
                values: dict[str, Value] = {}
                for name, part in entries:
                    with self.within(name):
                        values[name] = self._logic(part, extended(scope, values))
                return values[""] if "" in values else Context(tuple(values.items()))
            case Invocation(name, bindings):
                if not callable(function := scope(name)):
                    return self.world.free(name, f"the invocation of '{name}'")
                return function(**{key: self._logic(part, scope) for key, part in bindings})
        return self.evaluate(logic, scope)

    def _table(self, table: Table, scope: Scope) -> Value:
        terms = self.terms
        inputs = [self.conform(self.evaluate(c.expression, scope), c.type) for c in table.columns]
        matches = self._any_rows(table) if self._any_row else self._matches(table, inputs, scope)
        outputs = [
            None if match is False else self._output(table, row.outputs, scope)
            for match, row in zip(matches, table.rows, strict=True)
        ]
        live = [row for row, match in enumerate(matches) if match is not False]
        ranks: list[tuple[int, ...]] = [(row,) for row in range(len(matches))]
        if table.policy in ("PRIORITY", "OUTPUT ORDER") and not self._any_row:
            for row in live:
                if (priority := self._priority(table, outputs[row], scope)) is None:
                    return self.world.free(table.name, f"the order of the computed outputs of '{table.name}'")
                ranks[row] = (*priority, row)
            live.sort(key=ranks.__getitem__)
        fires = list(matches)
        clashes = []
        # In a long table most rows cannot overlap, which the solver would be slow to find out.
        boxes = Rows(matches, self.world) if table.policy in SINGLE_HIT and len(live) > _FEW_ROWS else None
        for row, beaten in self._rivals(matches, live, boxes) if table.policy in SINGLE_HIT else ():
            fires[row] = terms.both(matches[row], terms.no(beaten))
            if table.policy == "UNIQUE":
                clashes.append(terms.both(matches[row], beaten))
        hits = [(fires[row], outputs[row]) for row in live]
        some = terms.any([matches[row] for row in live])
        default = None
        if any(output.default for output in table.outputs) and some is not True:
            default = self._output(table, [output.default for output in table.outputs], scope)
        if table.policy in SINGLE_HIT:
            result = self.merge([*hits, (terms.no(some), default)])
            if table.policy == "ANY":
                agrees = [self.holds(self.compare("=", outputs[row], result)) for row in live]
                clashes = [
                    terms.both(matches[row], terms.no(same)) for row, same in zip(live, agrees, strict=True)
                ]
        elif table.aggregation:
            try:
                result = aggregate(self, table.aggregation, Items(tuple(h for h in hits if h[1] is not None)))
            except Unsupported as error:
                result = self.world.free(table.name, f"{error} in '{table.name}'")
            result = result if default is None else self.choose(some, result, default)
        else:
            result = self.choose(some, Items(tuple(hits)), default)
        fails = not self._any_row and terms.any(clashes)
        self.firings.append(Firing(table, matches, fires, outputs, ranks, fails, boxes))
        return result

    def _rivals(
        self, matches: Sequence[Formula], order: Sequence[int], boxes: Rows | None
    ) -> Iterator[tuple[int, Formula]]:
        """Each row, with the condition that one before it matches too."""
        earlier: Formula = False
        passed = 0
        for row in order:
            near = passed & boxes.neighbours(row) if boxes else passed
            is_sparse = near.bit_count() <= _FEW_ROWS
            yield row, self.terms.any([matches[other] for other in members(near)]) if is_sparse else earlier
            earlier, passed = self.terms.any([earlier, matches[row]]), passed | 1 << row

    def _matches(self, table: Table, inputs: Sequence[Value], scope: Scope) -> list[Formula]:
        scopes = [
            extended(scope, {c.variable: value}) for c, value in zip(table.columns, inputs, strict=True)
        ]
        known: dict[tuple[int, int], Formula] = {}

        def passes(column: int, cell: Expression) -> Formula:
            if (column, id(cell)) not in known:
                with self.within((table.name, column)):
                    known[column, id(cell)] = self.passes(inputs[column], cell, scopes[column])
            return known[column, id(cell)]

        return [self.terms.all(passes(*cell) for cell in enumerate(row.tests)) for row in table.rows]

    def _any_rows(self, table: Table) -> list[Formula]:
        what = f"{ANY_ROW} '{table.name}'"
        matches = [self.holds(self.world.free(str(row), what)) for row in range(len(table.rows))]
        if table.policy in SINGLE_HIT and matches and not any(output.default for output in table.outputs):
            matches[-1] = True
        return matches

    def _output(self, table: Table, cells: Sequence[Expression | None], scope: Scope) -> Value:
        values = [None if cell is None else self.evaluate(cell, scope) for cell in cells]
        if len(values) == 1:
            return values[0]
        return Context(
            tuple((output.name, value) for output, value in zip(table.outputs, values, strict=True))
        )

    def _priority(self, table: Table, result: Value, scope: Scope) -> tuple[int, ...] | None:
        """Where each output stands in its list of values; None if that depends on unknowns."""
        places = []
        for output in table.outputs:
            value = result if len(table.outputs) == 1 else result.get(output.name)
            passed = [self.passes(value, test, scope) for test in output.priorities]
            if any(type(test) is not bool for test in passed) or (passed and not kind_of(value) and value):
                return None
            places.append([*passed, True].index(True))
        return tuple(places)
