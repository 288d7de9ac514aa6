"""A node, compiled once into what the loop needs: SMT-LIB templates and Python functions.

The generated source holds only slot numbers and numerals, never users' text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property
from types import CodeType
from typing import Any

from legos_py.logic.arithmetic import quotient, remainder
from legos_py.smt import Scalar, text
from legos_py.solver.problem import Body, Node, Relation
from legos_py.solver.terms import LITERALS

POSITIVE, NEGATIVE, BOTH = 1, 2, 3
Reasons = Callable[[Any], Sequence[int]]  # from anything that gives a slot's value by index
Offset = tuple[int | None, Scalar]  # a slot, if any, plus a constant

_INFIX = {"=": "==", "<": "<", "<=": "<=", "+": "+", "-": "-", "*": "*", "/": "/", "and": "and", "or": "or"}
# Python's compiler recurses over a chain of operators, so long sums become one call.
_LONGEST_CHAIN = 20
# Its parser stops at 200 parentheses, so parts this deep are computed first, into variables.
_DEEPEST_PART = 50


class Code(dict[Node, "Compiled"]):
    """The compiled form of each node, made on first use."""

    def __init__(self) -> None:
        # Many nodes differ only in what they call, so they have one source text.
        self._compile = cache(lambda source: compile(source, "<node>", "exec"))

    def __missing__(self, node: Node) -> Compiled:
        self[node] = compiled = Compiled(node, self._compile)
        return compiled


class Compiled:
    def __init__(self, node: Node, compile_source: Callable[[str], CodeType]) -> None:
        self.node = node
        self._compile = compile_source
        self._first_call = node.first_call

    @cached_property
    def body(self) -> Callable[..., str]:
        """The body as SMT-LIB, given the text of each slot."""
        return _template(self._for_solver(self.node.body)).format

    def _for_solver(self, body: Body) -> Body:
        """An equal formula that Z3 is quicker on."""
        if isinstance(body, int) or body[0] not in ("and", "or", "not", "ite", "=", "<", "<="):
            return body
        op, *parts = body
        if op not in ("=", "<", "<="):
            return (op, *map(self._for_solver, parts))
        for side in (0, 1):
            # A choice between numbers sets off Z3's exchange of equalities between theories.
            choice, other = parts[side], parts[1 - side]
            if not isinstance(choice, int) and choice[0] == "ite" and offset(other):
                cases = [(op, other, case) if side else (op, case, other) for case in choice[2:]]
                return self._for_solver(("ite", choice[1], *cases))
        return ("same_number", *sorted(parts)) if op == "=" and self._is_join(*parts) else body

    def _is_join(self, left: Body, right: Body) -> bool:
        """Are these a parameter and a column, and numbers?"""
        if not isinstance(left, int) or not isinstance(right, int):
            return False
        (parameter, column), sorts = sorted((left, right)), self.node.parameters
        return parameter < len(sorts) <= column < self._first_call and sorts[parameter] != "Bool"

    @cached_property
    def term(self) -> Callable[..., str]:
        return _template(self.node.term).format

    @cached_property
    def signs(self) -> list[int]:
        """For each call: whether it occurs `POSITIVE`ly in the body, `NEGATIVE`ly, or `BOTH`."""
        signs = [0] * len(self.node.calls)

        def visit(body: Body, sign: int) -> None:
            if isinstance(body, int):
                if body >= self._first_call:
                    signs[body - self._first_call] |= sign
            elif body[0] not in LITERALS:
                inner = sign if body[0] in ("and", "or") else flip(sign) if body[0] == "not" else BOTH
                for operand in body[1:]:
                    visit(operand, inner)

        if signs:
            visit(self.node.body, POSITIVE if self.node.term is None else BOTH)
            if self.node.term is not None:
                visit(self.node.term, BOTH)
        return signs

    @cached_property
    def pins(self) -> dict[int, Offset]:
        """The columns that the body fixes to a parameter plus a constant, or to a constant."""
        first, pins = len(self.node.parameters), dict[int, Offset]()
        for part in conjuncts(self.node.body):
            if not isinstance(part, int) and part[0] == "=":
                sides = [offset(side) for side in part[1:]]
                for this, other in (sides, sides[::-1]):
                    is_known = other is not None and (other[0] is None or other[0] < first)
                    if (
                        this
                        and other
                        and is_known
                        and this[0] is not None
                        and first <= this[0] < self._first_call
                    ):
                        pins.setdefault(
                            this[0] - first, (other[0], other[1] - this[1] if this[1] else other[1])
                        )
        return pins

    @cached_property
    def is_never_negative(self) -> bool:
        """Of an aggregate's term."""
        slot, amount = offset(self.node.term) or (-1, 0)
        if slot is None:
            return amount >= 0
        index, columns = slot - len(self.node.parameters), self.relation.columns
        low = columns[index].low if 0 <= index < len(columns) else None
        return low is not None and low + amount >= 0

    @cached_property
    def scan(self) -> Callable[[Any, Sequence[Scalar], Any], Iterator[Any]]:
        """Of the given rows, those that meet the body; for an aggregate, each with the term's value.

        The first argument maps (node, arguments) to the node's value.
        """
        node = self.node
        parameters = "".join(f"s{slot}," for slot in range(len(node.parameters)))
        result = "row" if node.term is None else f"row, {_python(node.term, self._inline)}"
        source = f"""
def scan(world, args, rows):
    ({parameters}) = args
    for row in rows:
        if {_python(node.body, self._inline)}: yield {result}"""
        names: dict[str, Any] = _names() | {f"n{index}": call.node for index, call in enumerate(node.calls)}
        exec(self._compile(source), names)
        scan: Callable[[Any, Sequence[Scalar], Any], Iterator[Any]] = names["scan"]
        return scan

    def _inline(self, slot: int) -> str:
        parameters = len(self.node.parameters)
        if slot < self._first_call:
            return f"s{slot}" if slot < parameters else f"row[{slot - parameters}]"
        index = slot - self._first_call
        return f"world[n{index},({''.join(f'{self._inline(arg)},' for arg in self.node.calls[index].args)})]"

    @cached_property
    def reasons(self) -> tuple[Reasons, Reasons]:
        """For a false and for a true body: given each slot's value, calls whose values suffice for that."""
        return self._reasons(self.node.body, False), self._reasons(self.node.body, True)

    def _reasons(self, body: Body, wanted: bool) -> Reasons:
        inside = tuple(dict.fromkeys(self._calls_in(body)))
        if not inside or isinstance(body, int) or body[0] not in ("not", "and", "or"):
            return lambda values: inside
        if body[0] == "not":
            return self._reasons(body[1], not wanted)
        plain = [part for part in body[1:] if not any(True for _ in self._calls_in(part))]
        deep = [part for part in body[1:] if any(True for _ in self._calls_in(part))]
        plans = [self._reasons(part, wanted) for part in deep]
        if (body[0] == "and") == wanted:
            return lambda values: [call for plan in plans for call in plan(values)]
        options = list(zip(map(_test, deep[:-1]), plans, strict=False))
        if plain:
            options.insert(0, (_test((body[0], *plain)), lambda values: ()))

        def choose(values: Sequence[Scalar]) -> Sequence[int]:
            for test, plan in options:
                if test(values) == wanted:
                    return plan(values)
            return plans[-1](values)

        return choose

    def _calls_in(self, body: Body) -> Iterator[int]:
        if isinstance(body, int):
            if body >= self._first_call:
                yield body - self._first_call
        elif body[0] not in LITERALS and self.node.calls:
            for operand in body[1:]:
                yield from self._calls_in(operand)

    @property
    def relation(self) -> Relation:
        assert self.node.relation is not None
        return self.node.relation


def flip(sign: int) -> int:
    return sign if sign == BOTH else BOTH - sign


def conjuncts(body: Body) -> Sequence[Body]:
    return body[1:] if not isinstance(body, int) and body[0] == "and" else (body,)


def offset(body: Body) -> Offset | None:
    if isinstance(body, int):
        return body, 0
    if body[0] in LITERALS:
        return None, body[1]
    if body[0] in ("+", "-") and len(body) == 3:
        left, right = offset(body[1]), offset(body[2])
        if left and right and right[0] is None:
            return left[0], left[1] + right[1] if body[0] == "+" else left[1] - right[1]
        if left and right and left[0] is None and body[0] == "+":
            return right[0], left[1] + right[1]
    return None


def _template(body: Body) -> str:
    if isinstance(body, int):
        return f"{{{body}}}"
    op = body[0]
    if op in LITERALS:
        return text.literal(body[1])
    if op == "same_number":
        return text.same_number(*map(_template, body[1:]))
    if op in ("div", "mod"):
        return text.truncating(op, _template(body[1]), body[2][1])
    return f"({'-' if op == 'neg' else op} {' '.join([_template(operand) for operand in body[1:]])})"


def _python(body: Body, slot: Callable[[int], str]) -> str:
    early: list[str] = []

    def source(part: Body, depth: int) -> str:
        if isinstance(part, int):
            return slot(part)
        op = part[0]
        if op in LITERALS:
            return f"Fraction({part[1].numerator},{part[1].denominator})" if op == "real" else f"({part[1]})"
        applied = _applied(op, [source(operand, depth + 1) for operand in part[1:]])
        if depth % _DEEPEST_PART:
            return applied
        early.append(f"t{len(early)}:={applied}")
        return f"t{len(early) - 1}"

    result = source(body, 1)
    return f"({','.join(early)},{result})[-1]" if early else result


def _applied(op: str, args: list[str]) -> str:
    if op == "+" and len(args) > _LONGEST_CHAIN:
        return f"sum(({','.join(args)}))"
    if op in _INFIX:
        return f"({f' {_INFIX[op]} '.join(args)})"
    if op == "ite":
        return f"({args[1]} if {args[0]} else {args[2]})"
    return {"not": "(not {})", "neg": "(-{})", "to_real": "{}", "div": "div({},{})", "mod": "mod({},{})"}[
        op
    ].format(*args)


def _test(body: Body) -> Callable[[Sequence[Scalar]], bool]:
    if isinstance(body, int):
        return lambda values: bool(values[body])
    if body[0] == "not" and isinstance(body[1], int):
        return lambda values: not values[body[1]]
    test: Callable[[Sequence[Scalar]], bool] = eval(f"lambda v: {_python(body, 'v[{}]'.format)}", _names())
    return test


def _names() -> dict[str, Any]:
    return {"Fraction": Fraction, "div": quotient, "mod": remainder}
