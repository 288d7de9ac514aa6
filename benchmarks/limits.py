"""How reading and translating grow with the input, and how quickly oversized input is refused."""

import gc
import tempfile
import time
from pathlib import Path

import legos_py as legos
from legos_py.analysis.problems import Problems
from tests.oversized import REFUSED, check_under_caps

USUAL = 200


def requirements(size: int) -> str:
    events = "".join(f"event E{n}(who: Person, amount: nat)\n" for n in range(size + 1))
    rules = "".join(
        f"requirement r{n}: always forall p, a. (E{n}(p, a) and a > {n}) -> once[0, 5d] E{n + 1}(p, _)\n"
        for n in range(size)
    )
    return f"sort Person\n{events}{rules}scenario s: eventually E0(_, _)"


def one_formula(size: int) -> str:
    parts = " and ".join(f"(A({n}) -> once[0, {n}] exists x. B(x) and x > {n})" for n in range(size))
    return f"event A(x: int) event B(x: int) scenario s: always ({parts})"


def definitions(size: int) -> str:
    lines = "".join(
        f"const C{n} = {n} define d{n}(x) = once[0, C{n}] B(x + C{n})\n"
        f"requirement r{n}: always forall x. A(x) -> d{n}(x)\n"
        for n in range(size)
    )
    return f"event A(x: int) event B(x: int)\n{lines}scenario s: eventually A(1)"


def cost(text: str) -> tuple[float, float]:
    """CPU seconds to read, and to translate as far as the solver's input."""
    gc.collect()
    started = time.process_time()
    theory = legos.parse(text).theory
    read = time.process_time()
    Problems(theory).pose(theory.questions[0].formula)
    return read - started, time.process_time() - read


def run(args: list[str]) -> list[dict]:
    rows = []
    for make in (requirements, one_formula, definitions):
        small, large = (
            [min(times) for times in zip(*(cost(make(size)) for _ in range(2)), strict=True)]
            for size in (USUAL, 10 * USUAL)
        )
        for step, before, after in zip(("reading", "translating"), small, large, strict=True):
            case = f"{step} 10 times the input: {make.__name__.replace('_', ' ')}"
            rows.append({"case": case, "value": after / before, "unit": "times", "target": "about 10"})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "big.legos")
        for name, (write, message) in REFUSED.items():
            path.write_text(write())
            finished, seconds = check_under_caps(path)
            row = {"case": f"refusing {name}", "value": seconds, "unit": "CPU s", "target": "under 2"}
            rows.append(row | {"wrong": message not in finished.stderr})
    return rows
