"""Questions about a table's rows.

Most rows are boxes: each cell compares one input with constants. Those constants cut the input's line into
segments, and sets of segments or rows are bit masks, so most questions need no solver. The rest go to it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import and_, or_, xor
from typing import TYPE_CHECKING

from legos_py.dmn.world import World
from legos_py.logic.definitions import Formula, in_order
from legos_py.logic.sorts import BOOL, INT
from legos_py.logic.syntax import Const, Op, Var

if TYPE_CHECKING:
    from legos_py.analysis.prover import Example, Prover

# Covering by boxes is NP-hard. A search that takes more steps than this is left to the solver.
_SEARCH_STEPS = 200_000


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class _Line:
    """The segments of one symbol. The odd ones are its constants, and the even ones lie between them."""

    def __init__(self, symbol: Var, constants: set[Fraction]) -> None:
        self.symbol = symbol
        cuts = sorted(constants) or [Fraction(0)]
        self.place = {cut: 2 * index + 1 for index, cut in enumerate(cuts)}
        self.samples = [Fraction(math.ceil(cuts[0]) - 1)]
        for cut, following in zip(cuts, [*cuts[1:], None], strict=True):
            above = Fraction(math.floor(cut) + 1)
            self.samples += [cut, above if following is None or above < following else (cut + following) / 2]
        self.all = sum(
            1 << i for i, value in enumerate(self.samples) if symbol.sort != INT or value.denominator == 1
        )
        if symbol.sort == BOOL:
            self.all = 0b110  # sampled as 0 and 1
        self.rows = [0] * len(self.samples)  # that accept each segment


class Rows:
    def __init__(self, matches: Sequence[Formula], world: World) -> None:
        self._matches, self._terms = matches, world.terms
        self._steps = 0
        cells = [list(self._cells(match)) for match in matches]
        symbols = in_order(frozenset[Var]().union(*map(self._terms.free, matches)))
        domains = {symbol.name: world.domain(symbol) for symbol in symbols}
        self._masks: dict[str, int | None] = {}
        self._cut(symbols, [*(cell for row in cells for cell in row), *domains.values()])
        self._exact = True
        for symbol, domain in domains.items():
            if domain is not True:
                self._lines[symbol].all &= self._mask(domain)
        self._boxes: list[dict[str, int]] = []
        self._present = 0
        for index, row in enumerate(cells):
            box = {symbol: line.all for symbol, line in self._lines.items()}
            for cell in filter(None, row):
                box[next(iter(self._terms.free(cell))).name] &= self._mask(cell)
            self._boxes.append(box)
            self._present |= (False not in row and all(box.values())) << index
        self._neighbours = [self._present] * len(matches)
        for name in self._lines:
            self._index(name)

    def _cells(self, formula: Formula) -> Iterator[Formula]:
        body = self._terms.body(formula)
        if body and body.op == "and" and len(self._terms.free(formula)) > 1:
            for part in body.args:
                yield from self._cells(part)
        elif formula is not True:
            yield formula

    def _cut(self, symbols: Sequence[Var], formulas: Sequence[Formula]) -> None:
        constants: dict[str, set[Fraction]] = {symbol.name: set() for symbol in symbols}
        bounds, junctions = [], []
        for formula in formulas:
            for part, body in self._terms.parts(formula, self._masks):
                self._masks[part.name] = None
                match body:
                    case Op("=" | "<" | "<=" as op, (Var(name), Const(Fraction() as limit))) if (
                        name in constants
                    ):
                        constants[name].add(limit)
                        bounds.append((part.name, op, name, limit))
                    case Op("not" | "and" | "or" as op, args) if len(self._terms.free(part)) == 1:
                        junctions.append((part.name, op, args))
        self._lines = {symbol.name: _Line(symbol, constants[symbol.name]) for symbol in symbols}
        self._masks |= {symbol.name: 0b100 for symbol in symbols if symbol.sort == BOOL}
        for part_name, op, name, limit in bounds:
            point = 1 << self._lines[name].place[limit]
            self._masks[part_name] = {"=": point, "<": point - 1, "<=": 2 * point - 1}[op]
        for name, op, args in junctions:
            masks = [m for arg in args if isinstance(arg, Var) and (m := self._masks[arg.name]) is not None]
            if len(masks) == len(args):
                joined = reduce(or_ if op == "or" else and_, masks)
                self._masks[name] = ~joined if op == "not" else joined

    def _mask(self, cell: Formula) -> int:
        """Segments that include all where the cell holds."""
        mask = self._masks[cell.name] if cell else 0
        self._exact &= mask is not None
        return -1 if mask is None else mask

    def _index(self, symbol: str) -> None:
        line = self._lines[symbol]
        alike: dict[int, int] = {}
        for row in members(self._present):
            mask = self._boxes[row][symbol]
            alike[mask] = alike.get(mask, 0) | 1 << row
        changes = [0] * (len(line.rows) + 1)
        for mask, rows in alike.items():
            for edge in members(mask ^ mask << 1):
                changes[edge] ^= rows
        line.rows = list(accumulate(changes[:-1], xor))
        begun, lasting = list(accumulate(line.rows, or_)), list(accumulate(line.rows[::-1], or_))[::-1]
        for mask, rows in alike.items():
            near, edges = 0, list(members(mask ^ mask << 1))
            for start, stop in zip(edges[::2], edges[1::2], strict=True):
                near |= line.rows[start] if stop - start == 1 else begun[stop - 1] & lasting[start]
            for row in members(rows):
                self._neighbours[row] &= near

    def neighbours(self, row: int) -> int:
        """The other rows that may overlap this one."""
        return self._neighbours[row] & ~(1 << row) if self._present >> row & 1 else 0

    def example(
        self, prover: Prover, inside: Sequence[int], outside: int = 0, also: Formula = True
    ) -> Example | None:
        """An input that the rows `inside` match and those in the mask `outside` do not."""
        if any(not self._present >> row & 1 for row in inside):
            return None
        allowed = [
            (line, reduce(and_, [self._boxes[row][symbol] for row in inside], line.all))
            for symbol, line in self._lines.items()
        ]
        if not all(segments for _, segments in allowed):
            return None
        if self._exact and also is True:
            self._steps = _SEARCH_STEPS
            found = self._avoid(allowed, outside & self._present, set())
            if found is not None or self._steps > 0:
                return found
        terms, matches = self._terms, self._matches
        others = terms.any([matches[row] for row in members(outside & self._present)])
        return prover.example(terms.all([*(matches[row] for row in inside), terms.no(others), also]))

    def _avoid(
        self, allowed: list[tuple[_Line, int]], rows: int, tried: set[tuple[int, int]]
    ) -> Example | None:
        if not allowed:
            return None if rows else {}
        line, segments = allowed[0]
        for segment in members(segments):
            self._steps -= 1
            if self._steps <= 0:
                break
            left = rows & line.rows[segment]
            if (len(allowed), left) not in tried:
                tried.add((len(allowed), left))
                if (found := self._avoid(allowed[1:], left, tried)) is not None:
                    value = line.samples[segment]
                    return {line.symbol: bool(value) if line.symbol.sort == BOOL else value, **found}
        return None
