"""Processes and tables of a given size, from the file to the verdicts. The writers also serve the tests."""

from __future__ import annotations

import random
import tempfile
import time
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from legos_py import dmn, process


def element(kind: str, key: str, inside: str = "", **attributes: str) -> str:
    """`camunda_class="x"` stands for `camunda:class="x"`."""
    written = "".join(f" {name.replace('_', ':')}={quoteattr(value)}" for name, value in attributes.items())
    return f'<{kind} id="{key}"{written}>{inside}</{kind}>'


def flow(source: str, target: str, condition: str | None = None, **attributes: str) -> str:
    inside = "" if condition is None else f"<conditionExpression>{escape(condition)}</conditionExpression>"
    return element(
        "sequenceFlow", f"{source}-{target}", inside, sourceRef=source, targetRef=target, **attributes
    )


def chain(*keys: str) -> str:
    return "".join(flow(a, b) for a, b in pairwise(keys))


def bpmn(*parts: str, outside: str = "") -> str:
    return (
        '<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" '
        'xmlns:camunda="http://camunda.org/schema/1.0/bpmn" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">'
        f'\n<process id="main">\n{chr(10).join(parts)}\n</process>{outside}</definitions>'
    )


def decision_task(key: str, decision: str, result: str) -> str:
    link = f'<zeebe:calledDecision decisionId="{decision}" resultVariable="{result}"/>'
    return element("businessRuleTask", key, f"<extensionElements>{link}</extensionElements>")


def table(
    name: str, policy: str, inputs: dict[str, str], rows: Iterable[Sequence[str]], extra: str = ""
) -> str:
    """`inputs` gives each column's type. A row's last cell is its output."""

    def cell(kind: str, text: str, attributes: str = "") -> str:
        return f"<{kind}{attributes}><text>{escape(text)}</text></{kind}>"

    head = "".join(
        f"<input>{cell('inputExpression', k, f' typeRef={v!r}')}</input>" for k, v in inputs.items()
    )
    body = "".join(
        f"<rule>{''.join(cell('inputEntry', test) for test in tests)}{cell('outputEntry', output)}</rule>\n"
        for *tests, output in rows
    )
    hit, _, aggregation = policy.partition("/")
    logic = element(
        "decisionTable",
        f"{name}_table",
        f"{head}<output>{extra}</output>{body}",
        hitPolicy=hit,
        aggregation=aggregation,
    )
    return element("decision", name, logic, name=name)


def decisions(*parts: str) -> str:
    return (
        f'<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/">\n{"".join(parts)}</definitions>'
    )


def parallel(branches: int) -> str:
    parts = [
        element("startEvent", "start"),
        element("endEvent", "end"),
        chain("start", "fork"),
        chain("join", "end"),
    ]
    parts += [element("parallelGateway", "fork"), element("parallelGateway", "join")]
    for n in range(branches):
        parts += [
            element("userTask", f"a{n}"),
            element("serviceTask", f"b{n}"),
            chain("fork", f"a{n}", f"b{n}", "join"),
        ]
    return bpmn(*parts)


def sequence(length: int, rng: random.Random) -> tuple[str, str]:
    """Each decision reads two of four shared inputs, and a gateway reads its result."""
    parts, tables = [element("startEvent", "m0"), element("endEvent", "end"), chain(f"m{length}", "end")], []
    for n in range(length):
        x, y = rng.sample(["age", "income", "score", "term"], 2)
        a, b = rng.randrange(1, 1000), rng.randrange(1, 1000)
        rows = [(f"< {a}", "-", '"low"'), (f">= {a}", f"< {b}", '"middle"'), (f">= {a}", f">= {b}", '"high"')]
        tables.append(table(f"t{n}", "UNIQUE", {x: "integer", y: "integer"}, rows))
        parts += [decision_task(f"d{n}", f"t{n}", f"r{n}"), chain(f"m{n}", f"d{n}", f"g{n}")]
        parts += [element("exclusiveGateway", f"g{n}"), element("exclusiveGateway", f"m{n + 1}")]
        for level in ("low", "middle", "high"):
            task = f"{level}{n}"
            parts += [
                element("task", task),
                flow(f"g{n}", task, f'= r{n} = "{level}"'),
                chain(task, f"m{n + 1}"),
            ]
    return bpmn(*parts), decisions(*tables)


def partition(size: int, policy: str, rng: random.Random) -> str:
    """Five inputs cut at random into `size` boxes. Then some rows grow and some shrink."""
    boxes = [[(0, 10_000)] * 5]
    while len(boxes) < size:
        box, column = rng.choice(boxes), rng.randrange(5)
        low, high = box[column]
        if high - low > 3:
            cut = rng.randrange(low + 1, high)
            boxes.append([*box[:column], (cut, high), *box[column + 1 :]])
            box[column] = (low, cut)
    for box, change in zip(rng.sample(boxes, 6), (1, 1, 1, -1, -1, -1), strict=True):
        column = min(range(5), key=lambda c: box[c][1])
        box[column] = (box[column][0], box[column][1] + change)

    def test(low: int, high: int) -> str:
        return (
            f"[{low}..{high})"
            if low > 0 and high < 10_000
            else f">= {low}"
            if low
            else f"< {high}"
            if high < 10_000
            else "-"
        )

    rows = [[*(test(*side) for side in box), str(number)] for number, box in enumerate(boxes)]
    return decisions(table("big", policy, {f"x{n}": "number" for n in range(5)}, rows))


def run(args: list[str]) -> list[dict]:
    """The one optional argument is a seed."""
    rng = random.Random(int(args[0]) if args else 0)
    rows = []

    def measure(case: str, limit: int, ask) -> None:
        started = time.process_time()
        answers = [result.answer for result in ask()]
        if not set(answers) <= {"sat", "unsat"}:
            raise RuntimeError(f"{case}: {answers}")
        rows.append(
            {"case": case, "value": time.process_time() - started, "unit": "s", "target": f"< {limit} s"}
        )

    with tempfile.TemporaryDirectory() as folder:
        model, tables = Path(folder, "model.bpmn"), Path(folder, "model.dmn")

        def check(rules: str, *files: Path):
            loaded = process.load(model, files)
            return loaded.check() + loaded.check(loaded.parse_rules(rules))

        model.write_text(parallel(20))
        measure(
            "20 parallel branches",
            1,
            lambda: check("property p: response(a0, b0) property q: precedence(a3, b17)"),
        )
        measure("20 parallel branches, AG EF", 1, lambda: check("property p: AG EF end property q: AG EF b0"))
        for path, text in zip((model, tables), sequence(30, rng), strict=True):
            path.write_text(text)
        rules = "property p: exclusion(low2, high27) property q: always (score > 500 -> eventually high29)"
        measure("30 decisions over shared inputs", 5, lambda: check(rules, tables))
        for policy in ("UNIQUE", "FIRST"):
            tables.write_text(partition(1000, policy, rng))
            measure(f"table of 1,000 rows, {policy}", 5, lambda: dmn.load(tables).check())
    return rows
