"""Small random models against a plain simulation that tries every value and every order."""

import operator
from collections import defaultdict
from itertools import product
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.process import bpmn, decision_task, decisions, element, flow, table
from legos_py import process

VALUES = range(3)
OPS = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
GATEWAYS = {"xor": "exclusiveGateway", "and": "parallelGateway", "or": "inclusiveGateway"}
# d is 2 if x is below y, else 0 if x is 0, else 1.
TABLE = table("t", "FIRST", {"x": "integer"}, [("< y", "2"), ("0", "0"), ("-", "1")])

conditions = st.tuples(st.sampled_from("xxyd"), st.sampled_from(list(OPS)), st.sampled_from([0, 1, 2, "y"]))
kinds = st.sampled_from(["xor", "xor", "and", "or"])
blocks = st.recursive(
    st.sampled_from([("task",), ("task",), ("decide",), ("ask",), ("copy",)]),
    lambda inner: st.one_of(
        st.tuples(st.just("then"), inner, inner),
        st.tuples(
            st.just("split"), kinds, st.none() | kinds, conditions, st.none() | conditions, inner, inner
        ),
        st.tuples(st.just("loop"), conditions, inner),
    ),
    max_leaves=5,
)
small_blocks = blocks.filter(lambda block: str(block).count("(") < 7)


def text_of(condition):
    return " ".join(map(str, condition))


def is_true(condition, data):
    name, op, other = condition
    return OPS[op](data[name], data.get(other, other))


class Model:
    def __init__(self, block):
        self.kinds, self.flows = {"start": "start", "end": "end"}, []
        first, last = self._add(("then", ("decide",), block))
        self.flows += [("start", first, None), (last, "end", None)]
        self.tasks = [node for node, kind in self.kinds.items() if kind in ("task", "decide", "ask", "copy")]

    def _node(self, kind):
        self.kinds[name := f"n{len(self.kinds)}"] = kind
        return name

    def _add(self, block):
        match block:
            case ("then", a, b):
                a, b = self._add(a), self._add(b)
                self.flows.append((a[1], b[0], None))
                return a[0], b[1]
            case ("loop", condition, body):
                merge, body, test, leave = (
                    self._node("xor"),
                    self._add(body),
                    self._node("xor"),
                    self._node("xor"),
                )
                self.flows += [(merge, body[0], None), (body[1], test, None)]
                self.flows += [(test, merge, condition), (test, leave, "default")]
                return merge, leave
            case ("split", kind, other, first, second, a, b):
                split, join = self._node(kind), self._node(other or kind)
                for body, condition in ((a, first), (b, second or "default")):
                    entry, last = self._add(body)
                    self.flows += [(split, entry, None if kind == "and" else condition), (last, join, None)]
                return split, join
        return (self._node(block[0]),) * 2

    def xml(self):
        copy = '<extensionElements><zeebe:script expression="= x" resultVariable="y"/></extensionElements>'
        parts = [flow(a, b, f"= {text_of(c)}" if isinstance(c, tuple) else None) for a, b, c in self.flows]
        for node, kind in self.kinds.items():
            default = {c: f"{a}-{b}" for a, b, c in self.flows if a == node and c == "default"}
            tags = {**GATEWAYS, "start": "startEvent", "end": "endEvent", "task": "task", "ask": "userTask"}
            if kind in tags:
                parts.append(element(tags[kind], node, **default))
            else:
                parts.append(
                    decision_task(node, "t", "d") if kind == "decide" else element("scriptTask", node, copy)
                )
        return bpmn(*parts)

    def declarations(self):
        writes = [f"activity {node} writes x\n" for node in self.tasks if self.kinds[node] == "ask"]
        return "input x: int[0, 2]\ninput y: int[0, 2]\ninput d: int[0, 2]\n" + "".join(writes)


class State(NamedTuple):
    tokens: tuple  # indices of flows; -1 is a token that is stuck
    data: tuple
    done: str | None  # what has just completed; None between time points


def reaches(model, flow_index, targets, gateway):
    seen, stack = set(), [flow_index]
    while stack:
        if (index := stack.pop()) in targets:
            return True
        if index not in seen and (node := model.flows[index][1]) != gateway:
            seen.add(index)
            stack += [i for i, f in enumerate(model.flows) if f[0] == node]
    return False


def successors(model, state):
    data = dict(zip("xyd", state.data, strict=True))
    for node in {model.flows[i][1] if i >= 0 else "start" for i in state.tokens if i != -1}:
        kind = model.kinds[node]
        incoming = {i for i, f in enumerate(model.flows) if f[1] == node} or {-2}
        marked = incoming & set(state.tokens)
        takes = [{index} for index in marked]
        if kind == "and":
            takes = [marked] if marked == incoming else []
        elif kind == "or" and marked:
            waits = any(
                reaches(model, t, incoming - marked, node) and not reaches(model, t, marked, node)
                for t in state.tokens
                if t >= 0
            )
            takes = [] if waits else [marked]
        outgoing = {i: f[2] for i, f in enumerate(model.flows) if f[0] == node}
        put = [i for i, c in outgoing.items() if c is None or (c != "default" and is_true(c, data))]
        put = put[:1] if kind == "xor" else put
        put = put or [i for i, c in outgoing.items() if c == "default"] or [-1] * bool(outgoing)
        x, y, d = state.data
        results = {
            "ask": [(value, y, d) for value in VALUES],
            "copy": [(x, x, d)],
            "decide": [(x, y, 2 if x < y else 0 if x == 0 else 1)],
        }
        for take, result in product(takes, results.get(kind, [state.data])):
            tokens = list(state.tokens)
            for index in take:
                tokens.remove(index)
            yield State(tuple(sorted(tokens + put)), result, None if kind in GATEWAYS else node)


def simulate(model):
    """Each state's successors, and the first states. None if tokens pile up or there are too many."""
    first = [State((-2,), data, "") for data in product(VALUES, repeat=3)]
    graph, stack = {}, list(first)
    while stack:
        if (state := stack.pop()) not in graph:
            if (
                len(state.tokens) > 4
                or len(graph) > 2500
                or (-1 in state.tokens[:-1] and "or" in model.kinds.values())
            ):
                return None, first
            graph[state] = set(successors(model, state))
            stack += graph[state]
    return graph, first


def backwards(graph, goal, through=None):
    sources = defaultdict(list)
    for state in graph if through is None else through:
        for after in graph[state]:
            sources[after].append(state)
    found, stack = set(goal), list(goal)
    while stack:
        fresh = set(sources[stack.pop()]) - found
        found |= fresh
        stack += fresh
    return found


def satisfying(graph, formula):
    """Textbook CTL, on paths that leave every cycle that can be left."""
    points = {state for state in graph if state.done is not None}
    op, *args = formula
    if op == "did":
        return {state for state in points if state.done == args[0]}
    if op == "data":
        return {state for state in points if is_true(args[0], dict(zip("xyd", state.data, strict=True)))}
    if op in ("AG", "AF", "AX"):
        return points - satisfying(graph, ({"AG": "EF", "AF": "EG", "AX": "EX"}[op], ("not", args[0])))
    if op == "AU":
        never = ("not", args[1])
        return points - satisfying(
            graph, ("or", ("EG", never), ("EU", never, ("and", never, ("not", args[0]))))
        )
    a, b = (
        (satisfying(graph, arg) for arg in (args[0], args[-1]))
        if args[1:]
        else [satisfying(graph, args[0])] * 2
    )
    between = graph.keys() - points
    if op == "EX":
        soon = backwards(graph, a, between)
        return {state for state in points if graph[state] & soon}
    if op == "EG":
        return points & backwards(graph, graph.keys() - backwards(graph, points - a), between | a)
    if op in ("EF", "EU"):
        return points & backwards(graph, b, None if op == "EF" else between | a)
    return {"not": points - a, "and": a & b, "or": a | b, "->": points - a | b}[op]


def written(formula):
    op, *args = formula
    if op in ("did", "data"):
        return args[0] if op == "did" else f"({text_of(args[0])})"
    parts = [written(arg) for arg in args]
    if op in ("AU", "EU"):
        return f"{op[0]}[{parts[0]} U {parts[1]}]"
    return f"({parts[0]} {op} {parts[1]})" if parts[1:] else f"({op} {parts[0]})"


def formulas(model, unary, binary):
    atoms = st.tuples(st.just("did"), st.sampled_from(model.tasks)) | st.tuples(st.just("data"), conditions)
    return st.recursive(
        atoms,
        lambda inner: (
            st.tuples(st.sampled_from(unary), inner) | st.tuples(st.sampled_from(binary), inner, inner)
        ),
        max_leaves=3,
    )


def runs(graph, state):
    rests = [rest for after in graph[state] for rest in runs(graph, after)] or [()]
    return {(state, *rest) if state.done is not None else rest for rest in rests}


def holds(formula, run, at):
    op, *args = formula
    a, b = (lambda i, f=f: holds(f, run, i) for f in (args[0], args[-1]))
    later, earlier = range(at, len(run)), range(at + 1)
    return {
        "did": lambda: run[at].done == args[0],
        "data": lambda: is_true(args[0], dict(zip("xyd", run[at].data, strict=True))),
        "not": lambda: not a(at),
        "and": lambda: a(at) and b(at),
        "->": lambda: not a(at) or b(at),
        "next": lambda: at + 1 < len(run) and a(at + 1),
        "prev": lambda: at > 0 and a(at - 1),
        "always": lambda: all(map(a, later)),
        "eventually": lambda: any(map(a, later)),
        "once": lambda: any(map(a, earlier)),
        "until": lambda: any(b(j) and all(map(a, range(at, j))) for j in later),
        "since": lambda: any(b(j) and all(map(a, range(j + 1, at + 1))) for j in earlier),
    }[op]()


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    (folder / "t.dmn").write_text(decisions(TABLE))

    def check(model, rule="", **options):
        (folder / "m.bpmn").write_text(model.xml())
        loaded = process.load(folder / "m.bpmn", folder / "t.dmn")
        results = loaded.check(loaded.parse_rules(model.declarations() + rule), bound=6, **options)
        return {result.name: result for result in results}

    return check


def assert_agrees(result, expected, model, may_be_undecided):
    if result.answer == "unknown":
        assert may_be_undecided or " up to " in result.reason or " by " in result.reason, (
            result.reason,
            model.xml(),
        )
    elif result.answer != "bounded-unsat" or "tokens" not in result.verdict:
        assert (result.answer != "sat") == expected, (str(result), model.xml())


@settings(max_examples=40)
@given(blocks.map(Model))
def test_the_checks_without_rules_agree(check, model):
    graph, _ = simulate(model)
    if graph is None:
        return
    ends = {state for state in graph if not graph[state]}
    expected = {
        "no_deadlock": not any(state.tokens and -1 not in state.tokens for state in ends),
        "no_stuck_gateway": not any(-1 in state.tokens for state in graph),
        "no_dead_activity": {state.done for state in graph} >= set(model.tasks),
        "no_livelock": backwards(graph, ends) == graph.keys(),
    }
    for name, result in check(model, only=expected).items():
        assert_agrees(result, expected[name], model, False)


@settings(max_examples=25)
@given(blocks.map(Model), st.sampled_from(["AG", "AF", "EF", "EG"]), st.data())
def test_ctl_agrees(check, model, outer, data):
    inner = formulas(model, ["not", "AG", "AF", "AX", "EF", "EG", "EX"], ["and", "or", "->", "AU", "EU"])
    formula = (outer, data.draw(inner))
    graph, first = simulate(model)
    if graph is not None and len(graph) < 700:
        true = satisfying(graph, formula)
        expected = (all if outer[0] == "A" else any)(state in true for state in first)
        result = check(model, f"property p: {written(formula)}")["p"]
        assert_agrees(result, expected, model, "ask" in model.kinds.values())


@settings(max_examples=15)
@given(
    st.tuples(
        st.just("split"), st.just("and"), kinds, conditions, conditions, small_blocks, small_blocks
    ).map(Model),
    st.data(),
)
def test_what_stays_in_reach_agrees(check, model, data):
    atoms = st.tuples(st.just("did"), st.sampled_from([*model.tasks, "end"])) | st.tuples(
        st.just("data"), conditions
    )
    goal = st.tuples(st.just("EF"), atoms | st.tuples(st.sampled_from(["and", "or"]), atoms, atoms))
    trigger = atoms | st.tuples(st.just("not"), atoms)
    formula = ("AG", data.draw(goal | st.tuples(st.sampled_from(["->", "or"]), trigger | goal, goal)))
    graph, first = simulate(model)
    if graph is not None and len(graph) < 1500:
        result = check(model, f"property p: {written(formula)}")["p"]
        assert_agrees(result, satisfying(graph, formula) >= set(first), model, "ask" in model.kinds.values())


@settings(max_examples=40)
@given(
    blocks.filter(lambda b: "loop" not in str(b)).map(Model),
    st.sampled_from(["always", "eventually"]),
    st.data(),
)
def test_linear_rules_agree(check, model, outer, data):
    future = formulas(model, ["not", "next", "always", "eventually"], ["and", "->", "until"])
    formula = (outer, data.draw(future | formulas(model, ["not", "prev", "once"], ["and", "->", "since"])))
    graph, first = simulate(model)
    if graph is not None and len(graph) < 700:
        expected = all(holds(formula, run, 0) for state in first for run in runs(graph, state))
        assert_agrees(check(model, f"property p: {written(formula)}")["p"], expected, model, False)
