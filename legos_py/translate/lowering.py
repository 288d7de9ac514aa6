"""FOL* trees to the solver's nodes: values become numbers, and positions become columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from legos_py.logic.limits import MAX_EXPANSION
from legos_py.logic.sorts import Sort
from legos_py.logic.source import InputError, Span
from legos_py.logic.syntax import (
    COMPARISONS,
    POSITION,
    STAMP,
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    Var,
    children,
    sort_of,
)
from legos_py.smt import Deadline
from legos_py.solver import terms
from legos_py.solver.problem import BEYOND, Node, Problem, Relation
from legos_py.solver.terms import NodeTable, Term, all_of, any_of, compare, negated, number
from legos_py.translate.axioms import ORIGIN, axioms
from legos_py.translate.encoding import Encoding, column, compares_places

# Larger ranges are treated like `int`: the search finds the values that matter.
_EXPANDED_RANGE = 16
# A formula this deep inside a node gets a node of its own, since compiled code has a nesting limit.
_NODE_DEPTH = 24
_PARTS_BETWEEN_CLOCK_READS = 1_000

_Scope = Mapping[str, tuple[Relation | None, Sequence[Term]]]


class Lowered(NamedTuple):
    node: Node
    strings: frozenset[int]
    has_free_numbers: bool
    has_origin: bool
    has_products: bool


class Lowering:
    """Lowers the formulas of one theory. Equal subformulas, up to renaming, become one node."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self._nodes = NodeTable()
        self._strings: set[int] = set()
        self._has_free_numbers = self._has_origin = self._has_products = False
        self._depth = self._size = 0
        self._span: Span | None = None
        self._deadline = Deadline(None)

    def lower(self, formula: Expr, span: Span | None, deadline: Deadline | None = None) -> Lowered:
        self._strings = set()
        self._has_free_numbers = self._has_origin = self._has_products = False
        self._depth = self._size = 0
        self._span, self._deadline = span, deadline or Deadline(None)
        node = self._nodes.closed(self._formula(formula, {}))
        return Lowered(
            node, frozenset(self._strings), self._has_free_numbers, self._has_origin, self._has_products
        )

    def problem(self, goal: Lowered, requirements: Mapping[str, Lowered]) -> Problem:
        parts = [goal, *requirements.values()]
        has_free_numbers = any(part.has_free_numbers for part in parts)
        facts = axioms(self._nodes, self.encoding, any(part.has_origin for part in parts), has_free_numbers)
        return Problem(
            goal=goal.node,
            requirements={name: part.node for name, part in requirements.items()},
            axioms=tuple(map(self._nodes.closed, facts)),
            relations=tuple(self.encoding.relations.values()),
            points=self.encoding.points,
            constants=(ORIGIN, BEYOND) if has_free_numbers else (ORIGIN,),
            names=tuple(sorted(frozenset[int]().union(*(part.strings for part in parts)))),
            is_indexed=self.encoding.clock[0] == "index",
            is_additive=not any(part.has_products for part in parts),
        )

    def _formula(self, expr: Expr, scope: _Scope) -> Term:
        self._size += 1
        self._limit(self._size)
        if self._size % _PARTS_BETWEEN_CLOCK_READS == 0:
            self._deadline.remaining()
        if isinstance(expr, Quantifier):
            return self._exists(expr, scope)
        if not isinstance(expr, Op):
            return self._term(expr, scope)
        if expr.op in COMPARISONS or expr.op == "same":
            return self._comparison(expr, scope)
        self._depth += 1
        args = [self._formula(arg, scope) for arg in expr.args]
        self._depth -= 1
        match expr.op:
            case "not":
                result = negated(args[0])
            case "and":
                result = all_of(args)
            case "or":
                result = any_of(args)
            case "<->":
                result = ("=", *args)
            case _:
                result = ("ite", *args)
        return self._nodes.named(result) if self._depth % _NODE_DEPTH == _NODE_DEPTH - 1 else result

    def _limit(self, size: int) -> None:
        if size > MAX_EXPANSION:
            message = f"with its finite sorts expanded, this is past the limit of {MAX_EXPANSION:,} parts"
            raise InputError.at(self._span, message)

    def _exists(self, expr: Quantifier, scope: _Scope) -> Term:
        if isinstance(expr.domain, str):
            relation = self.encoding.relations[expr.domain]
            row = self._nodes.variables(relation)
            return self._nodes.exists(
                relation, row, self._formula(expr.body, {**scope, expr.name: (relation, row)})
            )
        assert expr.domain is not None
        members = expr.domain.members(_EXPANDED_RANGE)
        if members is not None:
            before, cases = self._size, list[Term]()
            for member in members:
                code = number(self.encoding.code(member, expr.domain))
                cases.append(self._formula(expr.body, {**scope, expr.name: (None, [code])}))
                # Every case is as large as the first, so a refusal need not wait for the rest.
                self._limit(before + (self._size - before) // len(cases) * len(members))
            return any_of(cases)
        self._has_free_numbers |= expr.domain.is_number
        relation = self._nodes.values(column(expr.domain))
        row = self._nodes.variables(relation)
        return self._nodes.exists(relation, row, self._formula(expr.body, {**scope, expr.name: (None, row)}))

    def _comparison(self, expr: Op, scope: _Scope) -> Term:
        if compares_places(expr):
            return self._order(expr, scope)
        sorts = [sort_of(arg) for arg in expr.args]
        left, right = self._operands(expr.args, sorts, scope)
        guards = [self._defined(arg, scope) for arg in expr.args if not isinstance(arg, Field | Const)]
        return all_of([*guards, compare(expr.op, left, right)])

    def _order(self, expr: Op, scope: _Scope) -> Term:
        places = []
        for arg in expr.args:
            if isinstance(arg, Field):
                relation, row = scope[arg.owner]
                assert relation is not None
                places.append(row[: relation.identity] if expr.op == "same" else relation.place(row))
            else:
                clock = self.encoding.clock
                self._has_origin |= clock[0] == "stamp"
                places.append(
                    [number(0)] if clock[0] == "index" else [terms.constant(ORIGIN), number(0)][: len(clock)]
                )
        return terms.compare_rows("=" if expr.op == "same" else expr.op, *places)

    def _defined(self, expr: Expr, scope: _Scope) -> Term:
        """That no `min` or `max` which the term's value depends on is empty."""
        if not isinstance(expr, Op | Aggregate) or not _has_extremum(expr):
            return terms.TRUE
        if isinstance(expr, Aggregate):
            relation = self.encoding.relations[expr.domain]
            row = self._nodes.variables(relation)
            inner = {**scope, expr.name: (relation, row)}
            body, defined = self._formula(expr.body, inner), self._defined(expr.term, inner)
            all_defined = negated(self._nodes.exists(relation, row, all_of([body, negated(defined)])))
            return all_of(
                [all_defined, terms.TRUE if expr.op == "sum" else self._nodes.exists(relation, row, body)]
            )
        if sort_of(expr).kind == "bool":
            return terms.TRUE
        if expr.op == "if":
            return (
                "ite",
                self._formula(expr.args[0], scope),
                *[self._defined(arg, scope) for arg in expr.args[1:]],
            )
        return all_of([self._defined(arg, scope) for arg in expr.args])

    def _operands(
        self, args: Sequence[Expr], sorts: Sequence[Sort], scope: _Scope, real: bool = False
    ) -> list[Term]:
        """Terms of one SMT sort: if one is real, the integers among them are converted."""
        lowered = [self._term(arg, scope) for arg in args]
        if real or any(sort.kind == "real" for sort in sorts):
            return [
                t if sort.kind == "real" else terms.to_real(t) for t, sort in zip(lowered, sorts, strict=True)
            ]
        return lowered

    def _term(self, expr: Expr, scope: _Scope) -> Term:
        match expr:
            case Field():
                relation, row = scope[expr.owner]
                assert relation is not None
                if expr.name in (STAMP, POSITION):
                    return row[
                        relation.data + self.encoding.clock.index("stamp" if expr.name == STAMP else "index")
                    ]
                return row[self.encoding.columns[relation.name][expr.name]]
            case Const():
                code = self.encoding.code(expr.value, expr.sort)
                if expr.sort.kind == "string":
                    self._strings.add(int(code))
                return number(code)
            case Var():
                return scope[expr.name][1][0]
            case Aggregate():
                relation = self.encoding.relations[expr.domain]
                row = self._nodes.variables(relation)
                inner = {**scope, expr.name: (relation, row)}
                body, term = self._formula(expr.body, inner), self._term(expr.term, inner)
                return self._nodes.aggregate(expr.op, relation, row, body, term, column(sort_of(expr)).sort)
        if not isinstance(expr, Op) or sort_of(expr).kind == "bool":
            return self._formula(expr, scope)
        args = expr.args[expr.op == "if" :]
        lowered = self._operands(args, [sort_of(arg) for arg in args], scope, real=expr.op == "/")
        if expr.op == "if":
            return ("ite", self._formula(expr.args[0], scope), *lowered)
        if expr.op in ("/", "div", "mod") and not terms.is_nonzero_number(lowered[1]):
            raise InputError.at(args[1].span or self._span, "the solver needs a constant, non-zero divisor")
        self._has_products |= expr.op in ("*", "/", "div", "mod")
        return terms.arithmetic(expr.op, lowered)


def _has_extremum(expr: Expr) -> bool:
    return (isinstance(expr, Aggregate) and expr.op != "sum") or any(map(_has_extremum, children(expr)))
