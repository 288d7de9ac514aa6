"""The slow, obvious twin of the evaluator: the definitions, on one trace, with every value tried."""

import math
from fractions import Fraction

from exhaustive import NAMES, NUMBERS, OPERATORS

from legos_py.logic.extended import GROUPINGS, Grouping
from legos_py.logic.syntax import PAST, Aggregate, At, Atom, Const, Field, Op, Quantifier, Temporal, Var


class Slow:
    """`trace` is a list of stamps, each with a list of events. `NUMBERS` and `NAMES` stand for all values."""

    def __init__(self, trace, events, numbers=NUMBERS):
        self.numbers = numbers
        self.stamps = [stamp for stamp, _ in trace]
        self.points = [set(events) for _, events in trace]
        self.events = events

    def domain(self, domain):
        if domain == "time":
            return [(i, "time", ()) for i in range(len(self.points))]
        if isinstance(domain, str):
            return [
                (i, *event) for i, point in enumerate(self.points) for event in point if event[0] == domain
            ]
        return [value for value in (*self.numbers, *NAMES, False, True) if domain.contains(value)]

    def value(self, f, i, env):
        match f:
            case Const(value):
                return value
            case Var(name):
                return env[name]
            case Field(owner, name):
                point, event, values = env[owner]
                fields = {} if event == "time" else dict(zip(self.events[event].fields, values, strict=True))
                return {"time": self.stamps[point], "@": point, **fields}[name]
            case Atom(event, args):
                return (event, tuple(self.value(arg, i, env) for arg in args)) in self.points[i]
            case At(owner, body):
                return self.value(body, env[owner][0], env)
            case Quantifier(op, name, domain, body):
                truths = (self.value(body, i, {**env, name: value}) for value in self.domain(domain))
                return any(truths) if op == "exists" else all(truths)
            case Aggregate(op, name, domain, term, body):
                scopes = [{**env, name: value} for value in self.domain(domain)]
                terms = [self.value(term, i, scope) for scope in scopes if self.value(body, i, scope)]
                if None in terms or not (terms or op == "sum"):
                    return None
                return {"sum": sum, "min": min, "max": max}[op](terms)
            case Temporal():
                return self.temporal(f, i, env)
            case Op("and" | "or" as op, args):
                return (all if op == "and" else any)(self.value(arg, i, env) for arg in args)
            case Op("same", (a, b)):
                return env[a.owner] == env[b.owner]
            case Op(op) if op in GROUPINGS:
                return self.grouping(Grouping.of(f), i, env)
        return self.operator(f.op, [self.value(arg, i, env) for arg in f.args], i)

    def operator(self, op, args, i):
        if op in ("now", "here"):
            return self.stamps[i] if op == "now" else i
        if op == "if":
            return args[1] if args[0] else args[2]
        if None in args:
            return False if op in ("=", "!=", "<", "<=", ">", ">=") else None
        whole = {
            "not": lambda: not args[0],
            "->": lambda: not args[0] or args[1],
            "<->": lambda: args[0] == args[1],
            "neg": lambda: -args[0],
            "+": lambda: sum(args),
            "*": lambda: math.prod(args),
        }
        return whole[op]() if op in whole else OPERATORS[op](*args)

    def temporal(self, f, i, env):
        if f.op == "initially":
            return self.value(f.args[0], 0, env)
        points = range(len(self.stamps))
        reach = {"prev": [i - 1], "next": [i + 1]}.get(f.op) or (
            points[: i + 1] if f.op in PAST else points[i:]
        )
        near = [j for j in reach if j in points and f.interval.holds(abs(self.stamps[j] - self.stamps[i]))]
        if f.op in ("always", "historically"):
            return all(self.value(f.args[0], j, env) for j in near)
        between = {"since": lambda j: range(j + 1, i + 1), "until": lambda j: range(i, j)}.get(
            f.op, lambda j: ()
        )
        return any(
            self.value(f.args[-1], j, env) and all(self.value(f.args[0], k, env) for k in between(j))
            for j in near
        )

    def grouping(self, g, i, env):
        scopes = [env]
        for variable in g.variables:
            scopes = [{**s, variable.name: value} for s in scopes for value in self.domain(variable.sort)]
        bag = [self.value(g.term, i, scope) for scope in scopes if self.value(g.body, i, scope)]
        summary = {"CNT": len, "SUM": sum, "MIN": min, "MAX": max, "AVG": lambda b: Fraction(sum(b), len(b))}
        result = summary[g.op](bag) if bag else g.default and g.default.value
        return result == self.value(g.result, i, env)
