"""Random specifications that bound their own length, stamps and data, so `exhaustive` can decide them."""

import re
import sys
from collections import Counter
from contextlib import contextmanager
from fractions import Fraction
from itertools import combinations_with_replacement, product
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from exhaustive import FACTS, LAST_STAMP, LENGTH, least_volume

import legos_py as legos
from legos_py.analysis import Analyzer
from legos_py.logic.syntax import Op
from legos_py.proof import ProofWriter, verify
from legos_py.solver.portfolio import Earliest, Grounding, Latest, Loose, Unrolled

AIDES = (Earliest, Latest, Loose, Grounding, Unrolled)
UNARY = ("prev", "next", "once", "eventually", "historically", "always")
RELATIONS = ("=", "!=", "<", "<=", ">", ">=")
DOMAINS = {"bit": "int[0, 1]", "int": "int", "nat": "nat", "S": "S", "bool": "bool"}
# The values that a field of each sort may take, as they are written. Members of S have no names.
VALUES = {
    "int": {"-1": -1, "0": 0, "1": 1, "2": 2},
    "nat": {"0": 0, "1": 1, "2": 2},
    "int[0, 1]": {"0": 0, "1": 1},
    "real": {"-1.0": Fraction(-1), "0.5": Fraction(1, 2), "1": Fraction(1), "2.0": Fraction(2)},
    "bool": {"false": False, "true": True},
    "Colour": {"red": "red", "green": "green", "blue": "blue"},
    "string": {'"u"': "u", '"v"': "v"},
    "S": {},
}
NUMERIC = ("int", "nat", "int[0, 1]", "real")


class Generator:
    """Formulas about the events A(), B(x) and C(s)."""

    facts, domains = FACTS, DOMAINS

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
            self.declarations(),
            f"requirement short: not exists {', '.join(f'{p} in time' for p in points)}. {order}",
            f"requirement early: always now <= {LAST_STAMP}" if self.metric else "",
            self.limits(),
            *(f"requirement r{n}: {self.statement()}" for n in range(self.random.randint(0, 3))),
            f"{self.pick('scenario', 'property')} question: {self.statement()}",
        ]
        return "\n".join(lines)

    def declarations(self):
        return "sort S event A() event B(x: int[0, 1]) event C(s: S)"

    def limits(self):
        """Requirements that leave only `facts`."""
        return "requirement few: not exists a in C, b in C, c in C. a.s != b.s and a.s != c.s and b.s != c.s"

    def key(self):
        return f"forall a in B, b in B. {self.pick('a.x = b.x', '@a = @b')} -> a = b"

    def specification_over_objects(self):
        self.objects_only, self.metric, self.steps = True, True, False
        early = " and ".join(f"(forall e in {event}. e.time < {LENGTH})" for event in "ABC")
        lines = self.specification().split("\n")
        return "\n".join(["time strict", lines[1], f"requirement early: {early}", *lines[4:]])

    def pick(self, *options):
        return options[self.random.randint(0, len(options) - 1)]

    def statement(self):
        if self.random.random() < 0.08:
            return self.key()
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
                kind = self.pick(*self.domains)
                name, inner = self.bind(scope, kind)
                return f"({self.pick('forall', 'exists')} {name}: {self.domains[kind]}. {sub(inner)})"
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


class DataGenerator(Generator):
    """Events with random fields of every sort, auxiliary events, and definitions.

    With `inline`, the same random choices give the same specification with each definition written out.
    """

    def __init__(self, random, inline=False):
        super().__init__(random)
        self.inline, self.copies, self.definitions = inline, 0, []
        self.domains = {"bit": "int[0, 1]", **{sort: sort for sort in VALUES if sort != "int[0, 1]"}}
        self.fields, self.rows, self.facts = {}, {}, []
        sorts = random.sample(list(VALUES), self.pick(1, 2, 2, 3))  # few, so that fields can be joined
        for event, size in zip("ABC", self.pick((1, 2, 2), (1, 3, 1), (0, 4, 1), (0, 3, 2)), strict=True):
            self.choose_rows(event, size, sorts)

    def choose_rows(self, event, size, sorts):
        """Up to `size` facts. A field of the sort S takes two values in each row."""
        fields = [self.pick(*sorts) for _ in range(self.pick(0, 1) if size < 2 else self.pick(1, 2, 2, 3))]
        while size and 2 ** fields.count("S") > size:
            fields.remove("S")
        self.fields[event] = dict(zip("xyz", fields, strict=False))
        rows = list(product(*(VALUES[sort] or [None] for sort in fields)))
        self.rows[event] = self.random.sample(rows, min(len(rows), size // 2 ** fields.count("S")))
        for row in self.rows[event]:
            columns = [[VALUES[s][v]] if v else "uv" for s, v in zip(fields, row, strict=True)]
            self.facts += [(event, values) for values in product(*columns)]

    def declarations(self):
        lines = ["sort S sort Colour = {red, green, blue}"]
        for event, fields in self.fields.items():
            listed = ", ".join(f"{name}: {sort}" for name, sort in fields.items())
            lines.append(f"{self.pick('', '', '', 'auxiliary ')}event {event}({listed})")
        return " ".join(lines + [self.definition() for _ in range(self.pick(0, 0, 1, 2))])

    def limits(self):
        parts = []
        for event, rows in self.rows.items():
            cases = [[f"e.{n} = {v}" for n, v in zip("xyz", row, strict=False) if v] for row in rows]
            body = " or ".join(f"({' and '.join(case) or 'true'})" for case in cases)
            parts.append(f"(forall e in {event}. {body or 'false'})")
        places = [(e, name) for e, fields in self.fields.items() for name in among(fields, "S")]
        for (e, a), (f, b), (g, c) in combinations_with_replacement(places, 3):
            parts.append(
                f"(forall a in {e}, b in {f}, c in {g}. a.{a} = b.{b} or a.{a} = c.{c} or b.{b} = c.{c})"
            )
        return f"requirement few: {' and '.join(parts)}"

    def key(self):
        event = self.pick("B", "B", "C")
        same = [f"a.{name} = b.{name}" for name in self.fields[event]] + ["@a = @b"]
        same += ["a.time = b.time"] * self.metric
        given = " and ".join(self.random.sample(same, self.pick(1, min(2, len(same)))))
        return f"forall a in {event}, b in {event}. {given} -> {self.pick('a = b', 'a = b', *same)}"

    def definition(self):
        """Its variables have the names that the statements use too, so a careless expansion captures them."""
        name, kind = f"f{len(self.definitions)}", self.pick("formula", "formula", "term")
        sorts = [self.pick("int", "real", "bool", "Colour", "string") for _ in range(self.pick(1, 2))]
        scope = {f"w{n}": f"{sort} term" if sort in NUMERIC else sort for n, sort in enumerate(sorts)}
        body = self.formula(self.pick(1, 2), scope) if kind == "formula" else self.term(scope, 0)
        self.count = 0
        self.definitions.append((name, kind, sorts, body))
        parameters = ", ".join(f"w{n}: {sort}" for n, sort in enumerate(sorts))
        return "" if self.inline else f"define {name}({parameters}) = {body}"

    def call(self, kind, scope, depth):
        name, _, sorts, body = self.pick(*(d for d in self.definitions if d[1] == kind))
        args = [
            self.term(scope, depth - 1, sort == "real") if sort in NUMERIC else self.value(sort, scope)
            for sort in sorts
        ]
        if not self.inline:
            return f"{name}({', '.join(args)})"
        self.copies += 1
        args = [f"({arg} + 0.0)" if sort == "real" else arg for arg, sort in zip(args, sorts, strict=True)]
        body = re.sub(r"\b(v[\d_]+)", rf"\1_{self.copies}", body)
        return "(" + re.sub(r"\bw(\d)", lambda match: args[int(match[1])], body) + ")"

    def columns(self, scope, *sorts):
        owners = among(scope, *self.fields)
        return [f"{owner}.{name}" for owner in owners for name in among(self.fields[scope[owner]], *sorts)]

    def value(self, sort, scope):
        """A name or a constant. None if the sort has neither."""
        known = (among(scope, sort) + self.columns(scope, sort)) * 3 + list(VALUES[sort])
        return self.pick(*known, *['"w"'] * (sort == "string")) if known else None

    def atom(self, scope, depth):
        event, args = self.pick("A", "B", "B", "C"), []
        for sort in self.fields[event].values():
            if self.random.random() < 0.25:
                args.append("_")
            elif sort not in NUMERIC:
                args.append(self.value(sort, scope) or "_")
            else:
                free = [v + self.pick("", "", " + 1", " * 2") for v in among(scope, "int", "nat")]
                free += among(scope, "real") * (sort == "real")
                args.append(self.pick(*free * 2, self.term(scope, depth - 1, sort == "real")))
        return f"{event}({', '.join(args)})"

    def leaf(self, scope, depth):
        def compared(left, right, relations=RELATIONS):
            return f"({left} {self.pick(*relations)} {right})"

        options = [lambda: self.atom(scope, depth)] * 3
        options += [lambda: compared(self.term(scope, depth), self.term(scope, depth))] * (
            1 + self.aggregates
        )
        for sort in ("bool", "Colour", "string", "S"):
            if known := among(scope, sort) + self.columns(scope, sort):
                options += [
                    lambda s=sort, k=known: compared(self.pick(*k), self.value(s, scope), ("=", "!="))
                ]
                options += [lambda k=known: self.pick(*k)] * (sort == "bool")
        if free := among(scope, "int", "nat", "real"):
            others = [*VALUES["real"], *self.columns(scope, *NUMERIC)]
            options += [lambda: compared(self.pick(*free), self.pick(*others))]
        if len(reals := among(scope, "real")) > 1:
            options += [lambda: compared(*self.random.sample(reals, 2))]
        if objects := among(scope, "A", "B", "C", "time"):
            options += [lambda: compared(self.pick(*objects), self.pick(*objects), ("=", "!="))]
            options += [lambda: compared(f"@{self.pick(*objects)}", f"@{self.pick(*objects)}")]
        if depth >= 0 and any(kind == "formula" for _, kind, _, _ in self.definitions):
            options += [lambda: self.call("formula", scope, depth)] * 2
        return self.pick(*options)()

    def term(self, scope, depth, real=True):
        """Without `real`, an integer."""
        real = real and self.random.random() < 0.8
        plain = among(scope, "bit", "int term", *["real term"] * real)
        plain = (plain + self.columns(scope, *NUMERIC[: 3 + real])) * 3 + ["0", "1", "2"] + ["0.5"] * real
        if self.metric:
            plain += ["now", *(f"{o}.time" for o in among(scope, "A", "B", "C", "time"))]
        chance = self.random.random()
        if depth < -1 or chance < 0.5:
            return self.pick(*plain)
        if real and depth == 0 and chance < 0.6 and any(d[1] == "term" for d in self.definitions):
            return self.call("term", scope, depth)
        if self.aggregates and chance < 0.85:
            event = self.pick("A", "B", "B", "C")
            name, inner = self.bind(scope, event)
            where = f"{name} in {event}" + self.pick("", f" if {self.leaf(inner, -2)}")
            op = self.pick("count", "sum", "sum", "min", "max")
            return f"count({where})" if op == "count" else f"{op}({self.term(inner, -1, real)} for {where})"
        a, b = self.term(scope, depth - 1, real), self.term(scope, depth - 1, real)
        return self.pick(
            f"({a} + {b})",
            f"({a} - {b})",
            f"({a} / {self.pick(2, -2, 3, *[1.5] * real)})",
            f"({a} * {self.pick(2, -1, *[0.5] * real)})",
            f"(if {self.leaf(scope, -2)} then {a} else {b})",
        )


def among(scope, *kinds):
    return [name for name, kind in scope.items() if kind in kinds]


def compare_with_exhaustive_search(text, random, facts=FACTS, plain=None):
    """The answer, the least volume, the core and the translation's read-back must all be right.

    `plain` says the same as `text` without definitions.
    """
    spec = legos.parse(text)
    theory = (spec if plain is None else legos.parse(plain)).theory
    (question,) = theory.questions
    goal = Op("not", (question.formula,)) if question.kind == "property" else question.formula
    formulas = {statement.name: statement.formula for statement in theory.requirements}
    least = least_volume([*formulas.values(), goal], theory, facts)
    subject = legos.parse(str(spec.translate())) if random.random() < 0.25 else spec
    result = subject.check("question", minimal=True, vacuity=False, timeout=30)
    assert (result.answer, result.volume, result.minimal) == (
        ("unsat", None, False) if least is None else ("sat", least, True)
    ), text
    if least is None:
        assert least_volume([*(formulas[name] for name in result.core), goal], theory, facts) is None, text
    elif least > 0 and random.random() < 0.3:
        assert spec.check("question", bound=least - 1, vacuity=False).answer == "bounded-unsat", text
        assert spec.check("question", bound=least).volume == least, text
    return result


def sample(seed, with_data, over_objects):
    """The arguments of `compare_with_exhaustive_search`."""
    random = Random(seed)
    generators = (
        [DataGenerator(random), DataGenerator(Random(seed), True)] if with_data else [Generator(random)]
    )
    text, *plain = (g.specification_over_objects() if over_objects else g.specification() for g in generators)
    return text, random, generators[0].facts, *plain


def check_proof(text):
    theory = legos.parse(text).theory
    with TemporaryDirectory() as directory:
        writer = ProofWriter(directory)
        writer(Analyzer(theory), theory.question("question"))
        verification = verify(theory, writer.path("question"), solver="z3", timeout=30)
    assert verification, verification.reason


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
        text, *rest = sample(seed, with_data=seed % 3 > 0, over_objects=seed % 5 == 0)
        try:
            with aide_first(AIDES[seed % 7] if seed % 7 < len(AIDES) else None):
                answer = compare_with_exhaustive_search(text, *rest).answer
            if answer == "unsat" and seed % 2:
                check_proof(text)
            tally[answer] += 1
        except Exception as error:
            tally["FAILED"] += 1
            sys.stdout.write(f"seed {seed}: {error!r:.200}\n{text}\n")
        if (seed + 1 - first) % 500 == 0 or seed + 1 == first + count:
            sys.stdout.write(f"{seed + 1 - first} specifications: {dict(tally)}\n")
            sys.stdout.flush()
    return bool(tally["FAILED"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
