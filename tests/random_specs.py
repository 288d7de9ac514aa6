"""Random specifications that bound their own length, stamps and data, so `exhaustive` can decide them."""

import sys
from collections import Counter
from contextlib import contextmanager
from random import Random
from unittest.mock import patch

from exhaustive import LAST_STAMP, LENGTH, least_volume

import legos_py as legos
from legos_py.logic.syntax import Op
from legos_py.solver.portfolio import Earliest, Grounding, Latest, Loose, Unrolled

AIDES = (Earliest, Latest, Loose, Grounding, Unrolled)
UNARY = ("prev", "next", "once", "eventually", "historically", "always")
RELATIONS = ("=", "!=", "<", "<=", ">", ">=")
DOMAINS = {"bit": "int[0, 1]", "int": "int", "nat": "nat", "S": "S", "bool": "bool"}


class Generator:
    def __init__(self, random, aggregates=True):
        self.random = random
        # The encoding of time depends on what the formulas observe, so whole features are left out at times.
        self.metric = random.random() < 0.7
        self.steps = random.random() < 0.4
        self.aggregates = aggregates and random.random() < 0.35
        self.count = 0
        # Without temporal operators, bounding the events' stamps bounds the trace.
        self.objects_only = False

    def specification(self):
        points = [f"p{n}" for n in range(LENGTH + 1)]
        order = " and ".join(f"@p{n} < @p{n + 1}" for n in range(LENGTH))
        lines = [
            "time strict" if self.random.random() < 0.5 else "",
            "sort S event A() event B(x: int[0, 1]) event C(s: S)",
            f"requirement short: not exists {', '.join(f'{p} in time' for p in points)}. {order}",
            f"requirement early: always now <= {LAST_STAMP}" if self.metric else "",
            "requirement few: not exists a in C, b in C, c in C. a.s != b.s and a.s != c.s and b.s != c.s",
            *(f"requirement r{n}: {self.statement()}" for n in range(self.random.randint(0, 3))),
            f"{self.pick('scenario', 'property')} question: {self.statement()}",
        ]
        return "\n".join(lines)

    def specification_over_objects(self):
        self.objects_only, self.metric, self.steps = True, True, False
        early = " and ".join(f"(forall e in {event}. e.time < {LENGTH})" for event in "ABC")
        lines = self.specification().split("\n")
        return "\n".join(["time strict", lines[1], f"requirement early: {early}", *lines[4:]])

    def pick(self, *options):
        return options[self.random.randint(0, len(options) - 1)]

    def statement(self):
        if self.random.random() < 0.08:
            key = self.pick("a.x = b.x", "@a = @b")
            return f"forall a in B, b in B. {key} -> a = b"
        if self.objects_only:
            event = self.pick("A", "B", "B", "C")
            name, scope = self.bind({}, event)
            body = self.formula(self.random.randint(0, 3), scope)
            return f"{self.pick('forall', 'exists')} {name} in {event}. at {name}. {body}"
        outer = self.pick("always", "eventually", "eventually", "initially", "not always")
        return f"{outer} {self.formula(self.random.randint(1, 4), {})}"

    def interval(self):
        if not self.metric or self.random.random() < 0.4:
            return ""
        low = self.pick(0, 0, 1, 2)
        end = self.pick("*)", f"{low}]", f"{low + 1}]", f"{low + 2})")
        return f"{self.pick('[', '[', '(')}{low}, {end}"

    def bind(self, scope, kind):
        self.count += 1
        return f"v{self.count}", {**scope, f"v{self.count}": kind}

    def formula(self, depth, scope):
        if depth <= 0:
            return self.leaf(scope, depth)

        def sub(inner=scope):
            return self.formula(depth - self.pick(1, 1, 2), inner)

        temporal = () if self.objects_only else ("unary", "unary", "span", "value")
        match self.pick("not", "and", "binary", "object", "at", *temporal):
            case "not":
                return f"(not {sub()})"
            case "and":
                return f"({sub()} and {sub()})"
            case "binary":
                return f"({sub()} {self.pick('or', '->', '<->')} {sub()})"
            case "unary":
                return f"({self.pick(*UNARY[0 if self.steps else 2 :])}{self.interval()} {sub()})"
            case "span":
                return f"({sub()} {self.pick('since', 'until')}{self.interval()} {sub()})"
            case "value":
                kind = self.pick(*DOMAINS)
                name, inner = self.bind(scope, kind)
                return f"({self.pick('forall', 'exists')} {name}: {DOMAINS[kind]}. {sub(inner)})"
            case "object":
                event = self.pick("A", "B", "B", "C", "B" if self.objects_only else "time")
                name, inner = self.bind(scope, event)
                return f"({self.pick('forall', 'exists')} {name} in {event}. {sub(inner)})"
        owners = among(scope, "A", "B", "C", "time")
        return f"(at {self.pick(*owners)}. {sub()})" if owners else f"(initially {sub()})"

    def leaf(self, scope, depth):
        names = among(scope, "S") + [f"{c}.s" for c in among(scope, "C")]
        unbounded, objects = among(scope, "int", "nat"), among(scope, "A", "B", "C", "time")
        options = [
            lambda: "A()",
            lambda: self.pick("true", "false", "A()", "B(_)", "C(_)", *among(scope, "bool")),
            lambda: f"B({self.term(scope, depth)})",
        ]
        if names:
            options += [lambda: f"C({self.pick(*names)})"] * 2
            options += [lambda: f"({self.pick(*names)} {self.pick('=', '!=')} {self.pick(*names)})"]
        if unbounded:
            options += [lambda: f"B({self.pick(*unbounded)}{self.pick('', '', ' + 1', ' - 1', ' * 2')})"] * 2
            options += [lambda: f"({self.pick(*unbounded)} {self.pick(*RELATIONS)} {self.pick(0, 1, 2)})"]
        if objects:
            options += [lambda: f"({self.pick(*objects)} {self.pick('=', '!=')} {self.pick(*objects)})"]
            places = [f"@{name}" for name in objects]
            options += [lambda: f"({self.pick(*places)} {self.pick(*RELATIONS)} {self.pick('0', *places)})"]
        if scope or self.aggregates or self.metric:
            options += [
                lambda: f"({self.term(scope, depth)} {self.pick(*RELATIONS)} {self.term(scope, depth)})"
            ] * (1 + self.aggregates)
        return self.pick(*options)()

    def term(self, scope, depth):
        plain = [*among(scope, "bit"), *(f"{b}.x" for b in among(scope, "B"))] * 2 + ["0", "1", "2"]
        if self.metric:
            plain += ["now", *(f"{o}.time" for o in among(scope, "A", "B", "C", "time"))]
        if self.steps:
            plain += [f"@{o}" for o in among(scope, "A", "B", "time")]
        chance = self.random.random()
        if depth < -1 or chance < 0.55:
            return self.pick(*plain)
        if self.aggregates and chance < 0.9:
            event = self.pick("A", "B", "B", "C")
            name, inner = self.bind(scope, event)
            where = f"{name} in {event}" + self.pick(
                "", f" if {self.formula(min(depth, 0) + self.pick(-2, -1, 1), inner)}" if depth == 0 else ""
            )
            op = self.pick("count", "sum", "sum", "min", "max")
            return (
                f"count({where})"
                if op == "count"
                else f"{op}({self.term(inner, depth - 1)} - {self.pick(0, 0, 1)} for {where})"
            )
        a, b = self.term(scope, depth - 1), self.term(scope, depth - 1)
        return self.pick(
            f"({a} + {b})",
            f"({a} - {b})",
            f"(({a} - 2) / 2)",
            f"(({a} - 2) mod -2)",
            f"(if A() then {a} else {b})",
        )


def among(scope, *kinds):
    return [name for name, kind in scope.items() if kind in kinds]


def compare_with_exhaustive_search(text, random):
    """The answer, the least volume, the core and the translation's read-back must all be right."""
    spec = legos.parse(text)
    theory, question = spec.theory, spec.theory.questions[0]
    goal = Op("not", (question.formula,)) if question.kind == "property" else question.formula
    formulas = {statement.name: statement.formula for statement in theory.requirements}
    least = least_volume([*formulas.values(), goal], theory)
    subject = legos.parse(str(spec.translate())) if random.random() < 0.25 else spec
    result = subject.check("question", minimal=True, vacuity=False, timeout=30)
    assert (result.answer, result.volume, result.minimal) == (
        ("unsat", None, False) if least is None else ("sat", least, True)
    ), text
    if least is None:
        assert least_volume([*(formulas[name] for name in result.core), goal], theory) is None, text
    elif least > 0 and random.random() < 0.3:
        assert spec.check("question", bound=least - 1, vacuity=False).answer == "bounded-unsat", text
        assert spec.check("question", bound=least).volume == least, text
    return result


@contextmanager
def aide_first(kind):
    """Small problems never wake the searches that help the main one, so give this one a head start."""
    if kind is None:
        yield
        return
    calls = Counter()

    def share(aide, lower, best):
        calls[aide] += 1
        aide._main.steps = max(aide._main.steps, 10**7)
        if calls[aide] > 30:
            return 0
        return own_share(aide, lower, best) if kind in (Grounding, Unrolled) else best is None

    own_share = kind.share
    with (
        patch.object(kind, "share", share),
        patch("legos_py.solver.driver.aides", lambda *args: [kind(*args)]),
    ):
        yield


def main(count, first=0):
    """The long run: `python tests/random_specs.py COUNT [FIRST_SEED]`."""
    tally = Counter()
    for seed in range(first, first + count):
        random = Random(seed)
        generator = Generator(random)
        text = generator.specification_over_objects() if seed % 5 == 0 else generator.specification()
        try:
            with aide_first(AIDES[seed % 7] if seed % 7 < len(AIDES) else None):
                tally[compare_with_exhaustive_search(text, random).answer] += 1
        except Exception as error:
            tally["FAILED"] += 1
            sys.stdout.write(f"seed {seed}: {error!r:.200}\n{text}\n")
        if (seed + 1 - first) % 500 == 0 or seed + 1 == first + count:
            sys.stdout.write(f"{seed + 1 - first} specifications: {dict(tally)}\n")
            sys.stdout.flush()
    return bool(tally["FAILED"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
