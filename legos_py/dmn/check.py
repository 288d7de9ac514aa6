"""Gaps, overlaps and rows that never fire. Each example is evaluated concretely before it is shown."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from legos_py.analysis import Result, Ruling, Status
from legos_py.analysis.prover import Example, open_prover
from legos_py.dmn.boxes import Rows, members
from legos_py.dmn.decider import Decider, Firing
from legos_py.dmn.model import SINGLE_HIT, Decision, Model, Table, pieces
from legos_py.dmn.values import Unknown, as_json, plain
from legos_py.dmn.world import Replay, World, nested
from legos_py.logic.source import Undecided
from legos_py.logic.theory import Theory

MAX_EXAMPLES = 20
_KINDS = ("gap", "overlap", "dead-row")
_Finding = tuple[tuple[int, ...], Example | None]  # rows and an input


def check_decision(model: Model, decision: Decision, timeout: float | None) -> Iterator[Result]:
    for table in pieces(decision.logic):
        if isinstance(table, Table):
            yield from _TableCheck(model, decision, table).results(timeout)


def _unknown(name: str) -> Unknown:
    return Unknown((), (name,))


class _TableCheck:
    def __init__(self, model: Model, decision: Decision, table: Table) -> None:
        self._model, self._decision, self._table = model, decision, table
        self._world = World()

    def _evaluate(self, world: World) -> Firing:
        decider = Decider(world)
        decider.decide(self._model, self._decision, _unknown)
        return next(firing for firing in reversed(decider.firings) if firing.table is self._table)

    def results(self, timeout: float | None) -> Iterator[Result]:
        started = time.perf_counter()
        version, decision = None, self._decision
        if decision.logic is self._table:
            # Once the columns' types are known, one pass over the rows is usually enough.
            header = decision._replace(logic=replace(self._table, rows=()))
            Decider(self._world).decide(self._model, header, _unknown)
        try:
            while version != self._world.knowledge.version():
                version = self._world.knowledge.version()
                self._firing = self._evaluate(self._world)
        except StopIteration:
            yield self._result(
                "gap", "unknown", started, reason="the outputs that order its rows are not constants"
            )
            return
        with open_prover(self._world.terms, self._world.domain, timeout) as self._prover:
            self._rows = self._firing.boxes or Rows(self._firing.matches, self._world)
            searches = (self._gaps, self._overlaps, self._dead_rows)
            for kind, search in zip(_KINDS, searches, strict=True):
                if self._applies(kind):
                    yield self._answer(kind, search, started)
                    started = time.perf_counter()

    def _applies(self, kind: str) -> bool:
        if kind == "overlap":
            return self._table.policy in ("UNIQUE", "ANY")
        return kind != "gap" or self._table.policy in SINGLE_HIT

    def _gaps(self) -> Iterator[_Finding]:
        has_default = any(output.default for output in self._table.outputs)
        if not has_default and (values := self._rows.example(self._prover, (), -1)) is not None:
            yield (), values

    def _overlaps(self) -> Iterator[_Finding]:
        decider, outputs = Decider(self._world), self._firing.outputs
        for first in range(len(outputs)):
            self._prover.deadline.remaining()
            for second in members(self._rows.neighbours(first) >> first << first):
                differ = True
                if self._table.policy == "ANY":
                    differ = decider.terms.no(
                        decider.holds(decider.compare("=", outputs[first], outputs[second]))
                    )
                if (
                    differ
                    and (values := self._rows.example(self._prover, (first, second), also=differ)) is not None
                ):
                    yield (first, second), values

    def _dead_rows(self) -> Iterator[_Finding]:
        ranks, stronger = self._firing.ranks, 0
        for row in sorted(range(len(ranks)), key=ranks.__getitem__):
            self._prover.deadline.remaining()
            if self._rows.example(self._prover, (row,), stronger & self._rows.neighbours(row)) is None:
                yield (row,), self._rows.example(self._prover, (row,))
            if self._table.policy in ("FIRST", "PRIORITY"):
                stronger |= 1 << row

    def _answer(self, kind: str, search: Callable[[], Iterator[_Finding]], started: float) -> Result:
        try:
            found = list(islice(search(), MAX_EXAMPLES + 1))
        except Undecided as error:
            return self._result(kind, "unknown", started, reason=str(error))
        examples = [e for rows, values in found[:MAX_EXAMPLES] if (e := self._replay(kind, rows, values))]
        if found and not examples:
            reason = "the examples rest on an expression that is not linear or not understood"
            return self._result(kind, "unknown", started, reason=reason)
        lines = [line for line, _ in examples] + ["There are more."] * (len(found) > MAX_EXAMPLES)
        findings = [finding for _, finding in examples]
        return self._result(kind, "sat" if found else "unsat", started, findings, "\n".join(lines) or None)

    def _replay(
        self, kind: str, rows: tuple[int, ...], values: Example | None
    ) -> tuple[str, dict[str, Any]] | None:
        numbers = [row + 1 for row in rows]
        if values is None:
            return f"No input matches row {numbers[0]}.", {"rows": numbers, "input": None}
        world = Replay(self._world, self._prover.completion(values))
        firing = self._evaluate(world)
        inputs = nested(world.values())
        finding = {"rows": numbers, "input": plain(inputs)}
        is_real = all(firing.matches[row] for row in rows)
        if kind == "gap":
            is_real, line = not any(firing.matches), "No row matches"
        elif kind == "overlap":
            is_real, line = is_real and firing.fails, f"Rows {numbers[0]} and {numbers[1]} both match"
        elif not is_real or firing.fires[rows[0]]:
            return f"Row {numbers[0]} never fires.", {**finding, "input": None}
        else:
            finding["winner"] = winner = list(firing.fires).index(True) + 1
            line = f"Row {numbers[0]} never fires: row {winner} wins on"
        free = "".join(f", if {path[0]} is {as_json(v)}" for path, v in world.values(world.origin).items())
        return (f"{line} {as_json(inputs)}{free}", finding) if is_real else None

    def _result(
        self,
        kind: str,
        answer: str,
        started: float,
        findings: list[dict[str, Any]] | None = None,
        listing: str | None = None,
        reason: str | None = None,
    ) -> Result:
        assumptions = [*self._world.assumptions, *self._world.declarations()]
        rulings = {"sat": Ruling("found", Status.FAILED), "unsat": Ruling("none", Status.OK)}
        return Result(
            self._table.name,
            kind,
            answer,
            Theory({}),
            reason=reason,
            seconds=time.perf_counter() - started,
            ruling=rulings.get(answer),
            notes=tuple(f"Assumes that {assumption}." for assumption in self._world.assumptions),
            extra={"findings": findings or [], "assumptions": assumptions},
            listing=listing,
        )
