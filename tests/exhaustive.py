"""The slow, obvious twin of the solver: the definitions, applied to every small trace at once.

For fixed stamps, a trace is a choice of which events are in which time point. A formula's value is the
set of those choices where it holds, kept as the bits of one integer. A term's value maps each number that
it can take to such a set. Nothing here comes from the translator, the solver or the evaluator.
"""

import math
import operator
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import combinations, combinations_with_replacement, pairwise, product

from legos_py.logic.syntax import (
    ANY_TIME,
    NOW,
    Aggregate,
    At,
    Atom,
    Const,
    Field,
    Op,
    Quantifier,
    Temporal,
    Var,
    sort_of,
    walk,
)

LENGTH = 3
LAST_STAMP = 3
FACTS = [("A", ()), ("B", (0,)), ("B", (1,)), ("C", ("u",)), ("C", ("v",))]
# The generator only compares unbounded variables with small constants, so these stand for all values.
NUMBERS = range(-4, 6)
NAMES = ("u", "v", "w", "x", "y", "z")
# Where a real variable can change a formula's value, apart from the values of the other real variables.
REALS = tuple(map(Fraction, ("-1", "0", "1/2", "1", "2")))

OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: Fraction(a) / b,
    "div": lambda a, b: math.trunc(Fraction(a, b)),
    "mod": lambda a, b: int(math.fmod(a, b)),
}


@cache
def universe(counted):
    """Everything, the set for each choice, and the set for each volume. `counted` has a flag per choice."""
    size, has, volumes = 1, [], [1]
    for counts in counted:
        has = [bits | bits << size for bits in has] + [((1 << size) - 1) << size]
        without, with_it = [*volumes, 0], [0, *volumes] if counts else [*volumes, 0]
        volumes = [low | high << size for low, high in zip(without, with_it, strict=True)]
        size *= 2
    return (1 << size) - 1, has, volumes


def least_volume(formulas, theory, facts=FACTS):
    """None if no small trace of these facts satisfies all the formulas."""
    best = None
    events = tuple((e.name, tuple(e.fields), e.auxiliary) for e in theory.events.values())
    # If no formula looks at stamps, one choice of them stands for all.
    parts = [part for formula in formulas for part in walk(formula)]
    is_timed = any(
        getattr(part, "interval", ANY_TIME) != ANY_TIME
        or part == NOW
        or (isinstance(part, Field) and part.name == "time")
        for part in parts
    )
    for length in range(1, LENGTH + 1):
        choose = combinations if theory.strict else combinations_with_replacement
        for stamps in choose(range(LAST_STAMP + 1), length) if is_timed else [(0,) * length]:
            traces = traces_of(stamps, tuple(facts), events)
            models = traces.everything
            for formula in formulas:
                models = models and models & models_of(formula, traces)
            if models:
                volume = next(v for v, bits in enumerate(traces.volumes) if bits & models)
                best = volume if best is None else min(best, volume)
    return best


@lru_cache(2000)
def models_of(formula, traces):
    return traces.holds(formula, 0, {})


@lru_cache(100)
def traces_of(stamps, facts, events):
    return Traces(stamps, facts, events)


class Traces:
    def __init__(self, stamps, facts, events):
        self.stamps = stamps
        self.fields = {name: fields for name, fields, _ in events}
        auxiliary = {name for name, _, is_auxiliary in events if is_auxiliary}
        choices = list(product(range(len(stamps)), facts))
        self.everything, has, self.volumes = universe(tuple(fact[0] not in auxiliary for _, fact in choices))
        self.has = dict(zip(choices, has, strict=True))

    def no(self, bits):
        return self.everything ^ bits

    def objects(self, event):
        if event == "time":
            return [((i, ("time", ())), self.everything) for i in range(len(self.stamps))]
        return [(key, bits) for key, bits in self.has.items() if key[1][0] == event]

    def holds(self, f, i, env):
        match f:
            case Op("not", (a,)):
                return self.no(self.holds(a, i, env))
            case Op("and" | "or" as op, args):
                return reduce(
                    operator.and_ if op == "and" else operator.or_, (self.holds(a, i, env) for a in args)
                )
            case Op("->", (a, b)):
                return self.no(self.holds(a, i, env)) | self.holds(b, i, env)
            case Op("<->", (a, b)):
                return self.no(self.holds(a, i, env) ^ self.holds(b, i, env))
            case Op("same", (a, b)):
                return self.everything * (env[a.owner] == env[b.owner])
            case Atom(event, args):
                cases = product(*(self.term(arg, i, env).items() for arg in args))
                return union(
                    reduce(
                        operator.and_,
                        (bits for _, bits in case),
                        self.has.get((i, (event, tuple(v for v, _ in case))), 0),
                    )
                    for case in cases
                )
            case At(owner, body):
                return self.holds(body, env[owner][0], env)
            case Quantifier(op, name, domain, body):
                if isinstance(domain, str):
                    cases = self.objects(domain)
                else:
                    cases = [(value, self.everything) for value in values_of(domain, env)]
                flip = self.no if op == "forall" else lambda bits: bits
                return flip(
                    union(bits & flip(self.holds(body, i, {**env, name: value})) for value, bits in cases)
                )
            case Temporal():
                return self.temporal(f, i, env)
        return self.value(f, i, env).get(True, 0)

    def temporal(self, f, i, env):
        if f.op == "initially":
            return self.holds(f.args[0], 0, env)
        points = range(len(self.stamps))
        reach = {"prev": [i - 1], "next": [i + 1]}.get(f.op) or (
            points[: i + 1] if f.op in ("once", "historically", "since") else points[i:]
        )
        low, high = f.interval
        near = [
            j
            for j in reach
            if j in points and low <= abs(self.stamps[j] - self.stamps[i]) <= (99 if high is None else high)
        ]
        if f.op in ("always", "historically"):
            return self.no(union(self.no(self.holds(f.args[0], j, env)) for j in near))
        between = {"since": lambda j: range(j + 1, i + 1), "until": lambda j: range(i, j)}.get(
            f.op, lambda j: ()
        )
        return union(
            reduce(
                operator.and_,
                (self.holds(f.args[0], k, env) for k in between(j)),
                self.holds(f.args[-1], j, env),
            )
            for j in near
        )

    def term(self, t, i, env):
        if sort_of(t).kind == "bool" and not isinstance(t, Const | Var):
            bits = self.holds(t, i, env)
            return {True: bits, False: self.no(bits)}
        return self.value(t, i, env)

    def value(self, t, i, env):
        """Traces on which the term is an empty min or max are in none of the sets."""
        match t:
            case Const(value):
                return {value: self.everything}
            case Var(name):
                return {env[name]: self.everything}
            case Field(owner, name):
                point, (event, values) = env[owner]
                row = dict(zip(self.fields.get(event, ()), values, strict=True))
                return {{"time": self.stamps[point], "@": point, **row}[name]: self.everything}
            case Op("now"):
                return {self.stamps[i]: self.everything}
            case Op("neg", (a,)):
                return {-value: bits for value, bits in self.term(a, i, env).items()}
            case Op("if", (c, a, b)):
                yes = self.holds(c, i, env)
                branches = ((a, yes), (b, self.no(yes)))
                return merge(
                    (v, bits & when) for x, when in branches for v, bits in self.term(x, i, env).items()
                )
            case Aggregate(op, name, event, term, body):
                combine = {"sum": operator.add, "min": min, "max": max}[op]
                result = {0 if op == "sum" else None: self.everything}
                for subject, present in self.objects(event):
                    counts = present & self.holds(body, i, {**env, name: subject})
                    shares = self.term(term, i, {**env, name: subject})
                    result = merge(
                        [(old, bits & self.no(counts)) for old, bits in result.items()]
                        + [
                            (share if old is None else combine(old, share), bits & counts & when)
                            for old, bits in result.items()
                            for share, when in shares.items()
                        ]
                    )
                result.pop(None, None)
                return result
        return reduce(
            lambda left, right: merge(
                (OPERATORS[t.op](a, b), x & y) for a, x in left.items() for b, y in right.items()
            ),
            (self.term(arg, i, env) for arg in t.args),
        )


def values_of(sort, env):
    if sort.kind == "real":
        # Reals are only put in order, so one value in each gap stands for the gap.
        marks = sorted({*REALS, *(value for value in env.values() if isinstance(value, Fraction))})
        return [marks[0] - 1, *marks, *((a + b) / 2 for a, b in pairwise(marks)), marks[-1] + 1]
    return sort.values or [v for v in (*NUMBERS, *NAMES, False, True) if sort.contains(v)]


def union(sets):
    return reduce(operator.or_, sets, 0)


def merge(cases):
    merged = {}
    for value, bits in cases:
        if bits:
            merged[value] = merged.get(value, 0) | bits
    return merged
