"""Checks a proof file against a specification."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

from legos_py.logic.limits import allow_nesting
from legos_py.logic.source import InputError, Undecided
from legos_py.logic.theory import Statement, Theory
from legos_py.proof.format import FORMAT, VERSION, Json, NodeReader, Refusal
from legos_py.proof.premises import premises
from legos_py.smt import Deadline
from legos_py.smt.pysmt_drivers import Driver, Formula, driver_named, is_installed

MAX_PROOF_BYTES = 100_000_000


@dataclass(frozen=True)
class Verification:
    """Whether a proof shows its claim about a specification. It is true if it does."""

    verified: bool
    reason: str | None = None  # why not
    name: str | None = None
    kind: str | None = None
    answer: str | None = None
    bound: int | None = None
    core: tuple[str, ...] = ()
    needs_end: bool = False
    steps: int = 0
    solver: str | None = None
    seconds: float = 0.0

    def __bool__(self) -> bool:
        return self.verified

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"core": list(self.core), "seconds": round(self.seconds, 4)}

    def __str__(self) -> str:
        if not self.verified:
            return f"not verified: {self.reason}"
        verdict = "holds" if self.kind == "property" else "is impossible"
        lines = [
            f"verified: {self.kind} {self.name} {verdict}"
            + ("" if self.bound is None else f" up to volume {self.bound}"),
            f"This follows from {', '.join(self.core)}." if self.core else "This needs no requirement.",
            *(["The proof needs the trace to end."] if self.needs_end else []),
            f"Its {self.steps} steps were checked with {self.solver}.",
        ]
        return "\n    ".join(lines)


def verify(
    theory: Theory | Callable[[str], Theory],
    path: str | os.PathLike[str],
    *,
    solver: str | None = None,
    timeout: float | None = 600,
) -> Verification:
    """The default solver is cvc5, or Z3 if that is not installed. An unreadable file is an `InputError`.

    Where each question has its own theory, as in SLEEC, pass the function from a question's name to it.
    """
    if timeout is not None and not timeout > 0:
        raise InputError.at(None, f"the timeout must be a positive number of seconds, not {timeout!r}")
    allow_nesting()
    started = time.monotonic()
    driver = driver_named(solver or ("cvc5" if is_installed("cvc5") else "z3"))
    try:
        proof = _read(path)
        result = _verify(_theory_of(proof, theory), proof, driver, Deadline(timeout))
    except Refusal as refusal:
        result = Verification(False, str(refusal))
    except Undecided as error:
        result = Verification(False, f"the check was not finished: {error}")
    return replace(result, seconds=time.monotonic() - started)


def _read(path: str | os.PathLike[str]) -> Json:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_PROOF_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError.at(
            f"{path}:1:1", f"cannot read {path}: {getattr(error, 'strerror', error)}"
        ) from None
    if len(data) > MAX_PROOF_BYTES:
        raise InputError.at(f"{path}:1:1", f"{path} is larger than the limit of {MAX_PROOF_BYTES:,} bytes")
    try:
        proof = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path} is not a proof, or is damaged: {error}") from None
    if not isinstance(proof, dict) or proof.get("format") != FORMAT:
        raise Refusal(f"{path} is not a proof")
    if proof.get("version") != VERSION:
        raise Refusal(
            f"the proof has version {proof.get('version')!r}, and this release reads version {VERSION}"
        )
    return proof


def _theory_of(proof: Json, source: Theory | Callable[[str], Theory]) -> Theory:
    if isinstance(source, Theory):
        return source
    try:
        return source(str(proof.get("question")))
    except InputError as error:
        raise Refusal(error.diagnostics[0].message) from None


def _verify(theory: Theory, proof: Json, driver: type[Driver], deadline: Deadline) -> Verification:
    # pySMT is slow to import, and writing proofs does not need it.
    from legos_py.proof.checker import RULES, Checker
    from legos_py.proof.formulas import Formulas

    with _reading("the claim"):
        question, bound = _claim(theory, proof)
        core, clock, strings = list(proof["requirements"]), list(proof["clock"]), list(proof["strings"])
        entries, steps = list(proof["nodes"]), list(proof["steps"])
        if not all(isinstance(text, str) for text in (*core, *clock, *strings)):
            raise TypeError
    problem = premises(theory, question, core, clock, strings)
    nodes = NodeReader({relation.name: relation for relation in problem.relations})
    formulas = Formulas()
    for number, entry in enumerate(entries):
        with _reading(f"node {number}"):
            nodes.read(entry)
            formulas.nodes.number(nodes.node(number))
    with _reading("the claim"):
        stated = [(f"{question.kind} {question.name}", problem.goal, proof["goal"])]
        stated += [(f"requirement {n}", problem.requirements[n], proof["requirements"][n]) for n in core]
        for label, node, number in stated:
            if formulas.nodes.number(node) != formulas.nodes.number(nodes.node(number)):
                raise Refusal(f"{label} is not the formula that the proof is about")
    judge = driver(formulas.environment, 0)

    @cache
    def is_valid(condition: Formula) -> bool:
        return judge.check([formulas.make.Not(condition)], deadline, None) is False

    checker = Checker(problem, nodes, formulas, is_valid)
    for number, step in enumerate(steps, 1):
        deadline.remaining()
        with _reading(f"step {number}"):
            rule, *args = step
            if rule not in RULES:
                raise Refusal(f"there is no rule named {rule!r}")
            getattr(checker, rule)(*args)
    if bound is not None:
        with _reading("the list of counted rows"):
            checker.limit_volume(bound, proof["counted"])
    refuter = driver(formulas.environment, 0)
    refuter.add(formulas.make.And(checker.facts))
    if refuter.check([], deadline, None) is not False:
        raise Refusal("the steps lead to no contradiction")
    claim = (question.name, question.kind, proof["answer"], bound, tuple(core))
    return Verification(
        True, None, *claim, checker.needs_end, len(steps), f"{refuter.name} {refuter.version}"
    )


def _claim(theory: Theory, proof: Json) -> tuple[Statement, int | None]:
    name, kind, bound = proof["question"], proof["kind"], proof["bound"]
    if bound is not None and (type(bound) is not int or bound < 0):
        raise ValueError(bound)
    if proof["answer"] != ("unsat" if bound is None else "bounded-unsat"):
        raise Refusal("the answer does not fit the bound")
    for question in theory.questions:
        if (question.kind, question.name) == (kind, name):
            return question, bound
    raise Refusal(
        f"the specification has no {'property' if kind == 'property' else 'scenario'} named {name!r}"
    )


@contextmanager
def _reading(part: str) -> Iterator[None]:
    """Whatever is wrong with a part of the file is a refusal that names it."""
    from pysmt.exceptions import PysmtException

    try:
        yield
    except Refusal as refusal:
        raise refusal if part == "the claim" else Refusal(f"{part}: {refusal}") from None
    except KeyError as error:
        raise Refusal(f"{part} needs {error}, which is not defined") from None
    except (TypeError, ValueError, IndexError, AttributeError, AssertionError, RuntimeError, PysmtException):
        raise Refusal(f"{part} is malformed") from None
