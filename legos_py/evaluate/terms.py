"""Terms, comparisons and aggregations. None is the value of an empty `min` or `max`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from legos_py.evaluate.nodes import Names, Node, is_point, negated, parts
from legos_py.evaluate.store import Environment, Function, Row, picker
from legos_py.logic.arithmetic import OPERATIONS

if TYPE_CHECKING:
    from legos_py.evaluate.planner import Planner, Source

_LONG_LIST = 5
_BINARY = {"+": operator.add, "*": operator.mul}


def row(planner: Planner, args: Sequence[Node]) -> Callable[[Environment], Row]:
    """The values of variables and constants."""
    if all(arg.op == "var" for arg in args):
        return picker([arg.data for arg in args])
    return lambda env: tuple([env[arg.data] if arg.op == "var" else arg.data for arg in args])


def assignment(node: Node, bound: Names) -> tuple[str, Node] | None:
    """The one variable without a value that an equation determines, and a term for it."""
    if node.data != "=" or len(node.free - bound) != 1:
        return None
    for this, other in (node.args, node.args[::-1]):
        while other.free <= bound and this.op == "call" and this.data in ("+", "-") and len(this.args) == 2:
            left, right = this.args
            if right.free <= bound:
                this, other = left, Node("call", (other, right), "-" if this.data == "+" else "+")
            elif left.free <= bound:
                this, other = right, Node("call", (other, left) if this.data == "+" else (left, other), "-")
            else:
                break
        if this.op == "var" and this.data not in bound and not is_point(this.data) and other.free <= bound:
            return this.data, other
    return None


def gathered(op: str, operands: Iterable[Node], bound: Names) -> list[Node]:
    """With a long `x = 1 or x = 2 or ...`, or its negation, as one look-up in a set."""
    rest = list(operands)
    if len(rest) < _LONG_LIST:
        return rest
    known = bound.union(*[part.free for part in rest if op == "and" and part.op in ("atom", "occurs")])
    kept, sets = [], dict[str, tuple[Node, set[Any]]]()
    for part in rest:
        test = part if op == "or" else negated(part) if part.op == "not" else None
        if test and test.op == "compare" and test.data == "=" and test.free <= known:
            name, value = test.args
            if (name.op, value.op) == ("var", "const"):
                sets.setdefault(name.data, (name, set()))[1].add(value.data)
                continue
        kept.append(part)
    among = [Node("among", (name,), values) for name, values in sets.values()]
    return [*kept, *(among if op == "or" else map(negated, among))]


def function(planner: Planner, node: Node) -> Function:
    store, data = planner.store, node.data
    if node.op == "aggregate":
        quick = planner.shortcuts and planner.shortcuts.over_objects(node)
        return quick or planner.remembered(node.free, _aggregate(planner, node))
    if node.op == "settled":
        return data  # type: ignore[no-any-return]
    if node.op == "compare" and (quick := _plain_comparison(node)):
        return quick
    args = [planner.test(arg) for arg in node.args]
    match node.op:
        case "const":
            return lambda i, env: data
        case "var":
            return lambda i, env: env[data]
        case "now":
            return lambda i, env: store.stamps[i - store.start]
        case "here":
            return lambda i, env: i
        case "stamp":
            point = node.args[0].data
            return lambda i, env: store.stamps[env[point] - store.start]
        case "if":
            return lambda i, env: args[1 if args[0](i, env) else 2](i, env)
        case "among":
            name = node.args[0].data
            return lambda i, env: env[name] in data
        case "member":
            name = node.args[0].data
            return lambda i, env: env[name] % 1 == 0 and data.contains(int(env[name]))
    if data in OPERATIONS:
        apply = _BINARY[data] if data in _BINARY and len(args) == 2 else OPERATIONS[data]
    else:
        from legos_py.evaluate.functions import FUNCTIONS

        apply = FUNCTIONS[data]
    undefined, divides = False if node.op == "compare" else None, data in ("/", "div", "mod")
    if len(args) != 2:
        return lambda i, env: None if None in (values := [arg(i, env) for arg in args]) else apply(*values)
    left, right = args

    def binary(i: int, env: Environment) -> Any:
        a, b = left(i, env), right(i, env)
        return undefined if a is None or b is None or (divides and b == 0) else apply(a, b)

    return binary


def _plain_comparison(node: Node) -> Function | None:
    (left, right), compare = node.args, OPERATIONS[node.data]
    a, b = left.data, right.data
    if left.op != "var" or right.op not in ("var", "const"):
        return None
    return (
        (lambda i, env: compare(env[a], env[b])) if right.op == "var" else lambda i, env: compare(env[a], b)
    )


def _aggregate(planner: Planner, node: Node) -> Function:
    (op, names), term, key = node.data, planner.test(node.args[0]), f" terms {id(node)}"

    def note(i: int, env: Environment) -> None:
        env[key].append(term(i, env))

    search = planner.search(parts("and", node.args[1]), node.free, names, note)

    def aggregate(i: int, env: Environment) -> Any:
        env[key] = values = list[Any]()
        search(i, env)
        if None in values:
            return None
        return sum(values) if op == "sum" else (min if op == "min" else max)(values, default=None)

    return aggregate


def groups(planner: Planner, node: Node, bound: Names, beside: Iterable[Node] = ()) -> Source:
    """MonPoly's aggregation. Groups that fail the conjuncts `beside` it may be left out."""
    result = node.args[0].data
    given = (bound & node.free) - {result}
    quick = planner.shortcuts and planner.shortcuts.groups(node, given, beside)
    names, table = quick or each_group(planner, node, given)
    if result not in bound:
        return names, table
    return names[:-1], lambda i, env: [found[:-1] for found in table(i, env) if found[-1] == env[result]]


def each_group(planner: Planner, node: Node, given: Names) -> Source:
    """A row for each group, with its result last."""
    from legos_py.evaluate.functions import SUMMARIES

    (op, default), (result, term, body) = node.data, node.args
    summary = SUMMARIES[op]
    if planner.is_finite(body, given):
        columns, rows = planner.source(body, given)
    else:
        columns = sorted(body.free - given)
        rows = planner.solutions(body, given, columns)
    keys = [name for name in columns if name in node.free]
    key, evaluate = picker([columns.index(name) for name in keys]), planner.test(term)
    column = columns.index(term.data) if term.op == "var" and term.data in columns else None

    def results(i: int, env: Environment) -> Collection[Row]:
        bags: dict[Row, list[Any]] = {}
        for values in rows(i, env):
            if column is None:
                env.update(zip(columns, values, strict=True))
            bags.setdefault(key(values), []).append(evaluate(i, env) if column is None else values[column])
        if not bags and default is not None:
            return [(default,)]
        return [(*group, summary(bag)) for group, bag in bags.items()]

    return [*keys, result.data], planner.remembered(given, results)
