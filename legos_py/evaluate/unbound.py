"""Variables that no event binds.

A small sort is listed. A variable that is only tested for equality takes the values in the trace and one
other, since all others behave alike. Any other number stays symbolic, and the SMT solver finds it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from legos_py.evaluate.nodes import Names, Node, exists, junction, parts
from legos_py.evaluate.planner import Planner, chain, kind_of, loop
from legos_py.evaluate.store import Environment, Function
from legos_py.evaluate.symbolic import Symbolic, aggregate, apply, choice, every, lift, negation, some
from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.extended import FLOAT
from legos_py.logic.sorts import Sort
from legos_py.logic.source import Undecided
from legos_py.smt import text

_LISTED_RANGE = 256
MAX_SOLUTIONS = 1_000


def search_unbound(
    planner: Planner, pending: list[Node], bound: Names, wanted: Sequence[str], then: Function, first: str
) -> Function:
    """Goes on with a search in which no conjunct can run."""
    name, sort, values = _choose(planner, pending, bound, [*wanted, first])
    is_wanted = name in wanted
    if values is not None:
        rest = planner.search(pending, bound | {name}, wanted, then)
        is_solution = planner.search(pending, bound | {name}, (), lambda i, env: True) if is_wanted else rest

        def listed(i: int, env: Environment) -> bool:
            members, others = values(i, env)
            for env[name] in others if is_wanted else ():
                if is_solution(i, env):
                    raise Undecided(f"there are infinitely many values of '{name}'")
            for env[name] in members if is_wanted else (*members, *others):  # noqa: SIM110 - it assigns
                if rest(i, env):
                    return True
            return False

        return listed

    body = junction("and", pending)
    claim = _Symbolic(planner).function(exists(sorted(body.free - bound - {name}), body), frozenset((name,)))
    symbol = Symbolic("v", sort.kind.title())
    rest = planner.search(pending, bound | {name}, wanted, then) if is_wanted else then

    def solved(i: int, env: Environment) -> bool:
        conditions = [lift(claim(i, {**env, name: symbol})).text]
        while (
            value := planner.backend().find(symbol.text, symbol.sort, text.all_of(conditions))
        ) is not None:
            env[name] = value
            if not is_wanted:
                return bool(rest(i, env))
            if rest(i, env):
                return True
            if len(conditions) == 2 and _is_endless(planner, symbol, conditions[0]):
                raise Undecided(f"there are infinitely many values of '{name}'")
            if len(conditions) > MAX_SOLUTIONS:
                raise Undecided(f"there are more than {MAX_SOLUTIONS:,} values of '{name}'")
            conditions.append(negation(apply("=", [symbol, value])).text)
        return False

    return solved


def _is_endless(planner: Planner, symbol: Symbolic, claim: str) -> bool:
    """Do integer solutions have no bound, or do real ones fill an interval?"""
    if symbol.sort == "Int":
        is_bound = f"(forall ((v Int)) (=> {claim} (and (<= (- m) v) (<= v m))))"
        return planner.backend().find("m", "Int", is_bound) is None
    fills = f"(exists ((n Real)) (and (< m n) (forall ((v Real)) (=> (and (< m v) (< v n)) {claim}))))"
    return planner.backend().find("m", "Real", fills) is not None


def _choose(
    planner: Planner, pending: Sequence[Node], bound: Names, wanted: Sequence[str]
) -> tuple[str, Sort, Function | None]:
    """A variable, and if possible a function that gives its values and one that stands for all others."""
    body = Node("and", pending)
    nodes = list(body.walk())
    sorts = {node.data: node.sort for node in nodes if node.op == "var" and node.data in body.free - bound}
    first = None
    for name in [name for name in wanted if name in sorts] or sorts:
        sort = sorts[name]
        assert sort is not None
        if (values := _values(planner, name, sort, nodes, bound & body.free)) is not None:
            return name, sort, values
        first = first or (name, sort, None)
    assert first is not None
    if not first[1].is_number or first[1] == FLOAT:
        raise Undecided(f"no event gives '{first[0]}' its values, and they cannot be listed")
    return first


def _values(planner: Planner, name: str, sort: Sort, nodes: Sequence[Node], bound: Names) -> Function | None:
    if (members := sort.members(_LISTED_RANGE)) is not None:
        return lambda i, env: (members, ())
    if sort.high is not None or not all(_is_plain(node, name, sort) for node in nodes):
        return None
    seen = planner.want_values(kind_of(sort.kind))
    spelt = [node.data for node in nodes if node.op == "const"]
    spelt += [node.data[1] for node in nodes if node.op == "group"]

    def values(i: int, env: Environment) -> Any:
        planner.note_values()
        given = [*spelt, *[env[variable] for variable in sorted(bound) if variable in env]]
        if sort.is_number:
            known = [*seen, *[v for v in given if v is not None and not isinstance(v, str | bool | Symbolic)]]
            members = [int(v) for v in known if v % 1 == 0] if sort.kind == "int" else known
            taken, start = dict.fromkeys(members), sort.low or 0
            return taken, [next(n for n in range(start, start + len(taken) + 1) if n not in taken)]
        taken = dict.fromkeys(value for value in (*seen, *given) if isinstance(value, str))
        return taken, [next(other for n in range(1, len(taken) + 2) if (other := f"other{n}") not in taken)]

    return values


def _is_plain(node: Node, name: str, sort: Sort) -> bool:
    """Whether this node cannot tell apart the variable's values outside the trace and the formula."""
    if (
        not sort.is_number
        and node.op == "call"
        and node.data in ("i2s", "f2s", "FORMAT_DATE", "MATCHES group")
    ):
        return False
    if node.op in ("atom", "member") or not any(arg.op == "var" and arg.data == name for arg in node.args):
        return True
    if node.op == "compare" and node.data in ("=", "!="):
        return not sort.is_number or any(arg.op == "const" for arg in node.args)
    return node.op in ("if", "group") and not sort.is_number


class _Symbolic:
    """Like `Planner.test`, where the `unknown` variables have symbolic values."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner

    def function(self, node: Node, unknown: Names) -> Function:
        planner, unknown = self._planner, unknown & node.free
        if not unknown:
            return planner.test(node)
        if node.op != "compare" and planner.is_finite(node, node.free - unknown):
            names, rows = planner.source(node, node.free - unknown)
            return lambda i, env: some(
                every(apply("=", (env[name], value)) for name, value in zip(names, row, strict=True))
                for row in rows(i, dict(env))
            )
        if node.op == "exists":
            cases = self._cases(node.args[0], node.free, unknown)
            return lambda i, env: some(condition for condition, _ in cases(i, env))
        if node.op == "aggregate":
            cases, term = self._cases(node.args[1], node.free, unknown), self.function(node.args[0], unknown)
            return lambda i, env: aggregate(
                node.data[0], [(c, term(i, scope)) for c, scope in cases(i, env) if c is not False]
            )
        if node.op == "settled":
            return planner.test(node)
        args = [self.function(arg, unknown) for arg in node.args]
        match node.op:
            case "var":
                return planner.test(node)
            case "not":
                return lambda i, env: negation(args[0](i, env))
            case "and" | "or":
                combine = every if node.op == "and" else some
                return lambda i, env: combine(arg(i, env) for arg in args)
            case "if":
                return lambda i, env: choice(*[arg(i, env) for arg in args])
            case "at":
                return lambda i, env: args[1](args[0](i, env), env)
            case "member":
                low, high = node.data.low, node.data.high
                return lambda i, env: Symbolic(
                    text.all_of(text.within(args[0](i, env).text, low, high)), "Bool"
                )
            case "call" | "compare":
                op = node.data
                if op not in OPERATIONS:
                    raise Undecided(f"'{op.split()[-1]}' is used on a number that no event binds")
                return lambda i, env: apply(op, [arg(i, env) for arg in args])
        planner.scanned.add(node)
        return planner.remembered(node.free, self._temporal(node, args))

    def _temporal(self, node: Node, args: Sequence[Function]) -> Function:
        window = self._planner.store.window(node.op, node.data)
        step = -1 if node.op in ("prev", "once", "since") else 1

        def chances(i: int, env: Environment) -> Iterator[Any]:
            unbroken: Any = True
            first, last = window(i)
            for j in range(first, last + 1)[::step]:
                unbroken = every((unbroken, *[f(k, env) for f in args[:-1] for k in range(i, j, step)]))
                if unbroken is False:
                    return
                yield every((unbroken, args[-1](j, env)))
                i = j

        return lambda i, env: some(chances(i, env))

    def _cases(self, body: Node, bound: Names, unknown: Names) -> Function:
        """For each listed value of the body's other variables: a condition, and the variables' values."""
        planner = self._planner
        symbolic = [part for part in parts("and", body) if part.free & unknown]
        pending = [part for part in parts("and", body) if part not in symbolic]
        steps, bound = planner.steps(pending, bound)
        symbols: dict[str, Symbolic] = {}
        rest = junction("and", symbolic + pending)
        while not rest.free <= bound:
            name, sort, values = _choose(planner, [rest], bound, ())
            if values is None:
                symbols[name] = Symbolic(f"v{id(body)}_{len(symbols)}", sort.kind.title())
            else:
                steps.append(loop([name], _flat(values)))
            bound |= {name}
        condition, key = self.function(rest, unknown | frozenset(symbols)), f" cases {id(body)}"
        declared = " ".join(f"({symbol.text} {symbol.sort})" for symbol in symbols.values())

        def note(i: int, env: Environment) -> bool:
            scope = {**env, **symbols}
            holds = condition(i, scope)
            if symbols and type(holds) is Symbolic:
                holds = Symbolic(f"(exists ({declared}) {holds.text})", "Bool")
            env[key].append((holds, scope))
            return False

        search = chain(steps, note)

        def cases(i: int, env: Environment) -> list[tuple[Any, Environment]]:
            found: list[tuple[Any, Environment]] = []
            search(i, {**env, key: found})
            return found

        return cases


def _flat(values: Function) -> Function:
    return lambda i, env: [(value,) for part in values(i, env) for value in part]
