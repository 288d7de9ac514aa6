"""A DMN file, for Python users and the command line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from legos_py.dmn.decider import Decider
from legos_py.dmn.interpreter import MISSING
from legos_py.dmn.model import Decision, Model, Table, Type, pieces
from legos_py.dmn.reader import read_model
from legos_py.dmn.values import Context, Unknown, Value, as_json, from_python, kind_of, to_python
from legos_py.dmn.world import World
from legos_py.logic.source import InputError, suggestion

if TYPE_CHECKING:
    from legos_py.analysis import Result


class Evaluation(NamedTuple):
    result: Any
    rows: tuple[tuple[str, tuple[int, ...]], ...]  # each table that was used, and its rows that fired


class _Certain(World):
    """Refuses, by name, whatever would be a free choice."""

    def free(self, key: str, what: str) -> Unknown:
        raise InputError.at(self.place, f"cannot evaluate {what}")


class _Strict(Decider):
    """Engines turn an input of the wrong type into null, which reads like an answer."""

    def conform(self, value: Value, declared: Type) -> Value:
        value = super().conform(value, declared)
        if declared.kind and not declared.is_list and kind_of(value) not in (None, declared.kind):
            raise InputError.at(self.world.place, f"{as_json(to_python(value))} is not a {declared.kind}")
        return value


class Decisions:
    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def names(self) -> list[str]:
        return [decision.name for decision in self.model.decisions.values() if decision.parameters is None]

    def evaluate(self, decision: str | None = None, inputs: Mapping[str, Any] | None = None) -> Any:
        """The result, with numbers as `int` or `Fraction`. The default is the last decision."""
        return self.explain(decision, inputs).result

    def explain(self, decision: str | None = None, inputs: Mapping[str, Any] | None = None) -> Evaluation:
        chosen = self._last() if decision is None else self.model.decision(decision)
        given: Context = from_python(dict(inputs or {}))
        values = dict(given.entries)
        reads = self.model.reads(chosen)

        def outside(name: str) -> Value:
            if name in values:
                return values[name]
            if hint := suggestion(name, values.keys() - reads - self.model.inputs.keys()):
                wrong = hint.removeprefix("; did you mean ").removesuffix("?")
                raise InputError.at(
                    chosen.where, f"'{chosen.name}' reads '{name}', but the input has {wrong}"
                )
            return MISSING if name.endswith(".state") else None

        world = _Certain()
        world.place = chosen.where
        decider = _Strict(world)
        result = decider.decide(self.model, chosen, outside)
        for firing in decider.firings:
            if firing.fails:
                rows = ", ".join(str(row) for row, match in enumerate(firing.matches, 1) if match)
                message = f"rows {rows} of '{firing.table.name}' match, but it is {firing.table.policy}"
                raise InputError.at(chosen.where, message)
        fired = [
            (f.table.name, tuple(row for row, on in enumerate(f.fires, 1) if on)) for f in decider.firings
        ]
        return Evaluation(to_python(result), tuple(fired))

    def check(self, decision: str | None = None, *, timeout: float | None = 60) -> list[Result]:
        """Gaps, overlaps and dead rows of each table. The timeout is for each table."""
        return list(self.checks(decision, timeout=timeout))

    def checks(self, decision: str | None = None, *, timeout: float | None = 60) -> Iterator[Result]:
        from legos_py.dmn.check import check_decision

        chosen = [*self.model.decisions.values()] if decision is None else [self.model.decision(decision)]
        if not any(isinstance(piece, Table) for one in chosen for piece in pieces(one.logic)):
            raise InputError.at(f"{self.model.path}:1:1", "there is no decision table to check")
        for one in chosen:
            yield from check_decision(self.model, one, timeout)

    def _last(self) -> Decision:
        decisions = self.model.decisions.values()
        required = {key for decision in decisions for key in decision.required}
        last = [d for d in decisions if d.id not in required and d.parameters is None]
        if len(last) != 1:
            names = ", ".join(map(repr, self.names)) or "none"
            raise InputError.at(f"{self.model.path}:1:1", f"name the decision to evaluate; there are {names}")
        return last[0]


def load(path: str | PathLike[str]) -> Decisions:
    return Decisions(read_model(path))
