"""Two simpler ways to decide the FOL* that our solver gets. Each is one call of Z3.

    python -m benchmarks.harness.baselines naive|quantifiers FILE QUESTION BOUND

Every node becomes an SMT-LIB macro. The two differ only in what a relation is.
"""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations, pairwise

import z3

from legos_py.analysis.problems import Problems
from legos_py.cli.common import load_theory
from legos_py.logic.syntax import Op
from legos_py.smt import text
from legos_py.solver.compiled import Code
from legos_py.solver.problem import Node, Problem, Relation


class Unsupported(Exception):
    pass


def _apply(function: str, args: Sequence[str]) -> str:
    return f"({function} {' '.join(args)})" if args else function


def _binders(names: Sequence[str], sorts: Sequence[str]) -> str:
    return f"({' '.join(f'({name} {sort})' for name, sort in zip(names, sorts, strict=True))})"


def _sorts(relation: Relation | None) -> list[str]:
    return [column.sort for column in relation.columns] if relation else []


def _in_range(row: Sequence[str], relation: Relation) -> list[str]:
    cells = zip(row, relation.columns, strict=True)
    return [bound for cell, column in cells for bound in text.within(cell, column.low, column.high)]


class Encoder(ABC):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.lines = [f"(declare-const {name} Int)" for name in problem.constants]
        self._defined: set[Node] = set()

    @abstractmethod
    def declare(self, relation: Relation, name: str) -> None: ...

    @abstractmethod
    def over_rows(self, node: Node, parameters: list[str], row: list[str]) -> str:
        """The value of a node that ranges over a relation's rows, from the macros `bodyN` and `termN`."""

    def script(self) -> str:
        problem = self.problem
        for number, relation in enumerate(dict.fromkeys([problem.points, *problem.relations])):
            self.declare(relation, f"r{number}")
        for root in (problem.goal, *problem.requirements.values(), *problem.axioms):
            self.require(self._call(root, root.constants))
        return "\n".join(self.lines)

    def require(self, formula: str) -> None:
        self.lines.append(f"(assert {formula})")

    def _call(self, node: Node, args: Sequence[str]) -> str:
        if node not in self._defined:
            self._defined.add(node)
            self._define(node)
        return _apply(f"node{node.number}", args)

    def _define(self, node: Node) -> None:
        known = [f"s{slot}" for slot in range(node.first_call)]
        parameters, row = known[: len(node.parameters)], known[len(node.parameters) :]
        slots = known + [self._call(call.node, [known[arg] for arg in call.args]) for call in node.calls]
        binders, compiled = _binders(known, [*node.parameters, *_sorts(node.relation)]), Code()[node]
        self.lines.append(f"(define-fun body{node.number} {binders} Bool {compiled.body(*slots)})")
        if node.term is not None:
            self.lines.append(f"(define-fun term{node.number} {binders} {node.sort} {compiled.term(*slots)})")
        value = _apply(f"body{node.number}", known)
        if node.relation is not None and node.relation.is_values:
            claim = text.all_of([*_in_range(row, node.relation), value])
            value = f"(exists {_binders(row, _sorts(node.relation))} {claim})"
        elif node.relation is not None:
            value = self.over_rows(node, parameters, row)
        self.lines.append(
            f"(define-fun node{node.number} {_binders(parameters, node.parameters)} {node.sort} {value})"
        )


class Quantifiers(Encoder):
    """A relation is an uninterpreted predicate, so it may be infinite."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._names: dict[Relation | None, str] = {}

    def declare(self, relation: Relation, name: str) -> None:
        self._names[relation] = name
        self.lines.append(f"(declare-fun {name} ({' '.join(_sorts(relation))}) Bool)")
        if relation is not self.problem.points:
            row = [f"s{index}" for index in range(len(relation.columns))]
            placed = _apply(self._names[self.problem.points], row[relation.data :])
            self.require(
                f"(forall {_binders(row, _sorts(relation))} (=> {self._has(relation, row)} {placed}))"
            )

    def over_rows(self, node: Node, parameters: list[str], row: list[str]) -> str:
        if node.kind != "exists":
            raise Unsupported
        assert node.relation is not None
        body = _apply(f"body{node.number}", parameters + row)
        return f"(exists {_binders(row, _sorts(node.relation))} (and {self._has(node.relation, row)} {body}))"

    def _has(self, relation: Relation, row: list[str]) -> str:
        return text.all_of([_apply(self._names[relation], row), *_in_range(row, relation)])


class Naive(Encoder):
    """A relation is `bound` rows that may be absent, and every quantifier is written out over all of them."""

    def __init__(self, problem: Problem, bound: int) -> None:
        super().__init__(problem)
        self._bound = bound
        self._rows: dict[Relation | None, list[tuple[str, list[str]]]] = {}

    def script(self) -> str:
        script = super().script()
        counted = [rows for relation, rows in self._rows.items() if relation and relation.counted]
        volume = text.total([f"(ite {present} 1 0)" for rows in counted for present, _ in rows])
        return f"{script}\n(assert (<= {volume} {self._bound}))"

    def declare(self, relation: Relation, name: str) -> None:
        # The volume does not limit time points or auxiliary events, so they get room in proportion.
        count = self._bound if relation.counted else 2 * self._bound + 2
        rows = self._rows[relation] = [
            (f"{name}_{n}", [f"{name}_{n}_{index}" for index in range(len(relation.columns))])
            for n in range(count)
        ]
        for present, row in rows:
            for symbol, sort in zip([present, *row], ["Bool", *_sorts(relation)], strict=True):
                self.lines.append(f"(declare-const {symbol} {sort})")
            self.require(text.all_of(_in_range(row, relation)))
            if relation is not self.problem.points:
                points = self._rows[self.problem.points]
                places = [f"(and {other} {_equal(row[relation.data :], place)})" for other, place in points]
                self.require(f"(=> {present} {text.any_of(places)})")
        for (earlier, _), (later, _) in pairwise(rows):
            self.require(f"(=> {later} {earlier})")
        for (_, one), (present, other) in combinations(rows, 2):
            self.require(f"(=> {present} (not {_equal(one, other)}))")

    def over_rows(self, node: Node, parameters: list[str], row: list[str]) -> str:
        rows = self._rows[node.relation]
        hits = [f"(and {present} {_apply(f'body{node.number}', parameters + row)})" for present, row in rows]
        if node.kind == "exists":
            return text.any_of(hits)
        terms = [_apply(f"term{node.number}", parameters + row) for _, row in rows]
        zero = "0.0" if node.sort == "Real" else "0"
        if node.kind == "sum":
            return text.total(
                [f"(ite {hit} {term} {zero})" for hit, term in zip(hits, terms, strict=True)], zero
            )
        steps = [
            f"(let ((least (ite (and {hit} (or (not seen) (< {term} least))) {term} least)) "
            f"(seen (or seen {hit}))) "
            for hit, term in zip(hits, terms, strict=True)
        ]
        return f"(let ((least {zero}) (seen false)) {''.join(steps)}least{')' * len(steps)})"


def _equal(one: Sequence[str], other: Sequence[str]) -> str:
    return text.all_of([f"(= {a} {b})" for a, b in zip(one, other, strict=True)])


def decide(method: str, file: str, name: str, bound: int) -> str:
    theory = load_theory(file)
    question = theory.question(name)
    formula = Op("not", (question.formula,)) if question.kind == "property" else question.formula
    problem = Problems(theory).pose(formula).problem
    solver = z3.Solver(ctx=z3.Context())
    try:
        solver.from_string((Naive(problem, bound) if method == "naive" else Quantifiers(problem)).script())
    except Unsupported:
        return "unsupported"
    answer = str(solver.check())
    return "bounded-unsat" if (method, answer) == ("naive", "unsat") else answer


if __name__ == "__main__":
    print(json.dumps({"answer": decide(*sys.argv[1:4], int(sys.argv[4]))}))
