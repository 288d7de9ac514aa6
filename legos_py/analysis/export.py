"""A question's FOL* problem as an SMT-LIB script that is satisfiable exactly if the problem is.

A relation is a number of rows and one function from row numbers for each column, so every model is a finite
trace. All symbols are generated, and users' names appear only in comments, as JSON strings.
"""

from __future__ import annotations

import json

from legos_py.analysis.problems import Problems, goal_of
from legos_py.logic.theory import Statement, Theory
from legos_py.smt import text
from legos_py.solver.compiled import Code
from legos_py.solver.problem import Node, Problem, Relation


def to_smtlib(theory: Theory, question: Statement, bound: int | None = None) -> str:
    problem, encoding = Problems(theory).pose(goal_of(question))
    meaning = "violated" if question.kind == "property" else "possible"
    within = "" if bound is None else f" by a trace of at most {bound} events"
    script = _Script(problem)
    script.lines += [
        f"; sat exactly if the {question.kind} {json.dumps(question.name)} is {meaning}{within}",
        *[f"; {code} is the string {json.dumps(string)}" for string, code in encoding.strings.items()],
        "(set-info :smt-lib-version 2.6)",
        "(set-logic ALL)",
        *[f"(declare-const {constant} Int)" for constant in problem.constants],
    ]
    for relation in script.tables:
        fields = [] if relation is problem.points else list(theory.events[relation.name].fields)
        script.declare(relation, [*fields, *encoding.clock])
    if bound is not None:
        sizes = [f"{table}.size" for relation, table in script.tables.items() if relation.counted]
        script.lines.append(f"(assert (<= {text.total(sizes)} {bound}))")
    for axiom in problem.axioms:
        script.require(axiom, "true of every trace")
    for name, node in problem.requirements.items():
        script.require(node, f"requirement {json.dumps(name)}")
    script.require(problem.goal, "the negated property" if question.kind == "property" else "the scenario")
    return "\n".join([*script.lines, "(check-sat)", ""])


class _Script:
    def __init__(self, problem: Problem) -> None:
        self.lines: list[str] = []
        relations = dict.fromkeys([problem.points, *problem.relations])
        self.tables = {relation: f"t{index}" for index, relation in enumerate(relations)}
        self._points = problem.points
        self._summed = {node.relation for node in problem.nodes() if node.kind == "sum"}
        self._code = Code()
        self._functions: dict[Node, str] = {}

    def declare(self, relation: Relation, labels: list[str]) -> None:
        table, row, other = self.tables[relation], self._row(relation, "i"), self._row(relation, "j")
        self.lines += [
            f"; {table} is {json.dumps(relation.name)} with the columns {json.dumps(labels)}",
            f"(declare-const {table}.size Int)",
            *[f"(declare-fun {table}.{n} (Int) {column.sort})" for n, column in enumerate(relation.columns)],
        ]
        facts = [
            bound
            for term, column in zip(row, relation.columns, strict=True)
            for bound in text.within(term, column.low, column.high)
        ]
        if relation is not self._points:
            self.lines.append(f"(declare-fun {table}.point (Int) Int)")
            point = f"({table}.point i)"
            facts += [
                self._has(self._points, point),
                _same(row[relation.data :], self._row(self._points, point)),
            ]
        twins = _same(row[: relation.identity], other[: relation.identity])
        self.lines += [
            f"(assert (<= 0 {table}.size))",
            f"(assert (forall ((i Int)) (=> {self._has(relation, 'i')} {text.all_of(facts)})))",
        ]
        # Only a sum can tell that a row is listed twice, and ruling that out makes models hard to find.
        if relation in self._summed:
            self.lines.append(
                f"(assert (forall ((i Int) (j Int)) (not (and (<= 0 i) (< i j) (< j {table}.size) {twins}))))"
            )

    def require(self, node: Node, comment: str) -> None:
        self.lines.append(f"; {comment}")
        claim = _apply(self._function(node), list(node.constants))
        self.lines.append(f"(assert {claim})")

    def _row(self, relation: Relation, index: str) -> list[str]:
        if relation.is_values:
            return [index]
        return [f"({self.tables[relation]}.{n} {index})" for n in range(len(relation.columns))]

    def _has(self, relation: Relation, index: str) -> str:
        if relation.is_values:
            return text.all_of(text.within(index, relation.columns[0].low, relation.columns[0].high))
        return f"(and (<= 0 {index}) (< {index} {self.tables[relation]}.size))"

    def _function(self, node: Node) -> str:
        if node in self._functions:
            return self._functions[node]
        relation, compiled = node.relation, self._code[node]
        args = [f"p{n}" for n in range(len(node.parameters))]
        slots = args + ([] if relation is None else self._row(relation, "i"))
        slots += [_apply(self._function(call.node), [slots[arg] for arg in call.args]) for call in node.calls]
        self._functions[node] = name = f"f{len(self._functions)}"
        parameters = [f"({arg} {sort})" for arg, sort in zip(args, node.parameters, strict=True)]
        value = body = compiled.body(*slots)
        if relation is not None and node.kind == "exists":
            sort = relation.columns[0].sort if relation.is_values else "Int"
            value = f"(exists ((i {sort})) (and {self._has(relation, 'i')} {body}))"
        elif relation is not None:
            # Recursion over the rows up to i.
            term, zero = compiled.term(*slots), "0" if node.sort == "Int" else "0.0"
            signature = f"({' '.join([*parameters, '(i Int)'])})"
            before, any_before = (_apply(f"{name}.{part}", [*args, "(- i 1)"]) for part in ("upto", "any"))
            step = f"(+ {before} (ite {body} {term} {zero}))"
            if node.kind == "min":
                found = f"(ite (< i 0) false (or {body} {any_before}))"
                self.lines.append(f"(define-fun-rec {name}.any {signature} Bool {found})")
                step = f"(ite (and {body} (=> {any_before} (< {term} {before}))) {term} {before})"
            self.lines.append(
                f"(define-fun-rec {name}.upto {signature} {node.sort} (ite (< i 0) {zero} {step}))"
            )
            value = _apply(f"{name}.upto", [*args, f"(- {self.tables[relation]}.size 1)"])
        self.lines.append(f"(define-fun {name} ({' '.join(parameters)}) {node.sort} {value})")
        return name


def _apply(function: str, args: list[str]) -> str:
    return f"({function} {' '.join(args)})" if args else function


def _same(left: list[str], right: list[str]) -> str:
    return text.all_of([f"(= {a} {b})" for a, b in zip(left, right, strict=True)])
