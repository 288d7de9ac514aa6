"""Where unknown values come from: symbols during a search, a model's values during a replay."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from legos_py.dmn.values import DAY, TEMPORAL, Unknown, Value, scalar, to_python
from legos_py.logic.definitions import Definitions, Formula
from legos_py.logic.sorts import BOOL, INT, REAL
from legos_py.logic.syntax import Var

Path = tuple[str, ...]
_SPACING = 10**6  # between the codes of strings, so that a solver does not pick one by chance
# So that examples can be written down: the years 1 to 9999, and one day.
_RANGES = {
    "date": (-719_162, 2_932_896),
    "date and time": (-719_162 * DAY, 2_932_896 * DAY),
    "time": (0, DAY - 1),
}


class Symbol(NamedTuple):
    """What a free variable stands for: an unknown, read as `kind`."""

    origin: tuple[Any, ...]  # who chose it; empty for an input
    path: Path
    kind: str


@dataclass
class Knowledge:
    """What the model's expressions have shown about each unknown. Whoever sees it change starts again."""

    kinds: dict[Path, str] = field(default_factory=dict)
    nullable: set[Path] = field(default_factory=set)
    whole: dict[Path, bool] = field(default_factory=dict)
    allowed: dict[Path, dict[str, Callable[[Value], Formula]]] = field(default_factory=dict)
    declared: set[Path] = field(default_factory=set)  # by the user, whose word is final

    def version(self) -> tuple[int, ...]:
        sizes = map(len, (self.kinds, self.nullable, self.whole))
        return (*sizes, sum(self.whole.values()), sum(map(len, self.allowed.values())))


class World:
    def __init__(self, like: World | None = None) -> None:
        self.terms: Definitions = like.terms if like else Definitions()
        self.knowledge: Knowledge = like.knowledge if like else Knowledge()
        self._codes: dict[str, Fraction] = like._codes if like else {}
        self.symbols: dict[Var, Symbol] = like.symbols if like else {}
        self._variables: dict[Symbol, Var] = like._variables if like else {}
        self.assumptions: dict[str, str] = {}  # each with the start of its unknown's path, if it has one
        self.readings: dict[Path, set[str]] = {}  # the kinds as which each unknown was read
        self.origin: tuple[Any, ...] = ("hidden",)  # of the unknowns that `free` makes
        self.place = ""  # for assumptions: what is being evaluated

    def code(self, string: str) -> Fraction:
        """Strings are only compared for equality, so numbers stand for them."""
        if string not in self._codes:
            self._codes[string] = Fraction((len(self._codes) + 1) * _SPACING)
        return self._codes[string]

    def free(self, key: str, what: str) -> Unknown:
        """The value of something that cannot be computed. Within one origin, equal keys give equal values."""
        self.assumptions[f"{self.place}{what} is a free choice"] = what
        return Unknown(self.origin, (what, key))

    def view(self, unknown: Unknown, kind: str, is_guess: bool = False) -> Value:
        if not is_guess:
            self.knowledge.kinds.setdefault(unknown.path, kind)
            self.readings.setdefault(unknown.path, set()).add(kind)
        return scalar(kind, self._read(Symbol(unknown.origin, unknown.path, kind)))

    def is_null(self, unknown: Unknown) -> Formula:
        if unknown.path not in self.knowledge.nullable:
            return False
        return self._read(Symbol(unknown.origin, unknown.path, "null"))

    def _read(self, symbol: Symbol) -> Any:
        return self.variable(symbol)

    def variable(self, symbol: Symbol) -> Var:
        is_whole = symbol.kind in TEMPORAL or (
            symbol.kind == "number" and self.knowledge.whole.get(symbol.path)
        )
        sort = BOOL if symbol.kind in ("boolean", "null") else INT if is_whole else REAL
        variable = self._variables.get(symbol)
        if variable is None or variable.sort is not sort:
            variable = self._variables[symbol] = self.terms.variable(sort)
            self.symbols[variable] = symbol
        return variable

    def symbols_in(self, formula: Formula) -> list[Symbol]:
        return [self.symbols[variable] for variable in self.terms.free(formula)]

    def domain(self, term: Var) -> Formula:
        """What the model declares about a symbol's values."""
        _, path, kind = self.symbols[term]
        limits = [
            self.terms.compare(op, term, Fraction(limit))
            for op, limit in zip((">=", "<="), _RANGES.get(kind, ()), strict=False)
        ]
        if kind == self.knowledge.kinds.get(path) and (tests := self.knowledge.allowed.get(path)):
            limits.append(self.terms.any([test(scalar(kind, term)) for test in tests.values()]))
        return self.terms.all(limits)

    def declarations(self) -> list[str]:
        """The assumptions about the values of variables."""
        mixed = [
            f"{'.'.join(path)} is read as a {' and as a '.join(sorted(kinds))}, each a free choice"
            for path, kinds in self.readings.items()
            if len(kinds) > 1
        ]
        return mixed + [
            f"{'.'.join(path)} keeps to its declared values: {' or '.join(tests)}"
            for path, tests in self.knowledge.allowed.items()
        ]


class Replay(World):
    """Every unknown has the value that a model gives it, so evaluation is concrete."""

    def __init__(self, like: World, model: Callable[[Var], bool | Fraction]) -> None:
        super().__init__(like)
        self._model = model
        self._strings = {code: string for string, code in self._codes.items()}
        self._others = 0
        self.used: dict[Symbol, Value] = {}

    def _read(self, symbol: Symbol) -> Any:
        value: Any = self._model(self._variables.get(symbol) or self.variable(symbol))
        if symbol.kind == "string":
            while value not in self._strings:
                self._others += 1
                other = "other" if self._others == 1 else f"other {self._others}"
                if other not in self._codes:
                    self._strings[value] = other
            value = self._strings[value]
        if symbol.kind != "null" or value:
            self.used[symbol] = None if symbol.kind == "null" else scalar(symbol.kind, value)
        return value

    def values(self, origin: tuple[Any, ...] = ()) -> dict[Path, Any]:
        """The values from this origin that were read."""
        return {s.path: to_python(value) for s, value in self.used.items() if s.origin == origin}


def nested(values: Mapping[Path, Any]) -> dict[str, Any]:
    """Values by path, as the contexts that `legos dmn eval` takes."""
    root: dict[str, Any] = {}
    for path, value in values.items():
        context = root
        for name in path[:-1]:
            if not isinstance(context.get(name), dict):
                context[name] = {}
            context = context[name]
        context.setdefault(path[-1], value)
    return root
