"""Questions about a table's rows.

Most rows are boxes: each cell compares one input with constants. Those constants cut the input's line into
segments, and sets of segments or rows are bit masks, so most questions need no solver. The rest go to it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from operator import and_, or_

from legos_py.dmn.prover import Model, Prover
from legos_py.dmn.terms import Formula, Term, parts
from legos_py.dmn.world import World

# Covering by boxes is NP-hard. A search that takes more steps than this is left to the solver.
_SEARCH_STEPS = 200_000


def members(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def _conjuncts(formula: Formula) -> Iterator[Formula]:
    if type(formula) is Term and formula.op == "and" and len(formula.symbols) > 1:
        for part in formula.args:
            yield from _conjuncts(part)
    elif formula is not True:
        yield formula


class _Line:
    """The segments of one symbol. The odd ones are its constants, and the even ones lie between them."""

    def __init__(self, constants: set[Fraction], is_whole: bool) -> None:
        cuts = sorted(constants) or [Fraction(0)]
        self.place = {cut: 2 * index + 1 for index, cut in enumerate(cuts)}
        self.samples = [Fraction(math.ceil(cuts[0]) - 1)]
        for cut, following in zip(cuts, [*cuts[1:], None], strict=True):
            above = Fraction(math.floor(cut) + 1)
            self.samples += [cut, above if following is None or above < following else (cut + following) / 2]
        self.all = sum(
            1 << i for i, value in enumerate(self.samples) if not is_whole or value.denominator == 1
        )
        self.rows = [0] * len(self.samples)  # that accept each segment


class Rows:
    def __init__(self, matches: Sequence[Formula], world: World) -> None:
        self._matches, self._terms = matches, world.terms
        self._steps = 0
        cells = [list(_conjuncts(match)) for match in matches]
        symbols = sorted({s for match in matches if type(match) is Term for s in match.symbols}, key=hash)
        domains = {symbol: world.domain(symbol) for symbol in symbols}
        self._masks: dict[Term, int | None] = {}
        self._cut(symbols, [*(cell for row in cells for cell in row), *domains.values()], world)
        self._exact = True
        for symbol, domain in domains.items():
            if domain is not True:
                self._lines[symbol].all &= self._mask(domain)
        self._boxes: list[dict[Term, int]] = []
        self._present = 0
        for index, row in enumerate(cells):
            box = {symbol: line.all for symbol, line in self._lines.items()}
            for cell in filter(None, row):
                box[next(iter(cell.symbols))] &= self._mask(cell)
            self._boxes.append(box)
            self._present |= (False not in row and all(box.values())) << index
        self._neighbours = [self._present] * len(matches)
        for symbol in symbols:
            self._index(symbol)

    def _cut(self, symbols: Sequence[Term], formulas: Sequence[Formula], world: World) -> None:
        constants: dict[Term, set[Fraction]] = {symbol: set() for symbol in symbols}
        order = []
        for formula in formulas:
            for term in parts(formula, self._masks):
                self._masks[term] = None
                order.append(term)
                if _is_simple(term):
                    constants[term.args[0]].add(term.args[1])
        self._lines = {s: _Line(constants[s], world.is_whole(s.symbol)) for s in symbols}
        for symbol in symbols:
            if symbol.is_bool:
                self._lines[symbol].all, self._masks[symbol] = 0b110, 0b100  # sampled as 0 and 1
        for term in order:
            if _is_simple(term):
                point = 1 << self._lines[term.args[0]].place[term.args[1]]
                self._masks[term] = {"=": point, "<": point - 1, "<=": 2 * point - 1}[term.op]
            elif term.op in ("not", "and", "or") and len(term.symbols) == 1:
                masks = [mask for arg in term.args if (mask := self._masks[arg]) is not None]
                if len(masks) == len(term.args):
                    joined = reduce(or_ if term.op == "or" else and_, masks)
                    self._masks[term] = ~joined if term.op == "not" else joined

    def _mask(self, cell: Formula) -> int:
        """Segments that include all where the cell holds."""
        mask = self._masks[cell] if cell else 0
        self._exact &= mask is not None
        return -1 if mask is None else mask

    def _index(self, symbol: Term) -> None:
        line = self._lines[symbol]
        alike: dict[int, int] = {}
        for row in members(self._present):
            mask = self._boxes[row][symbol]
            alike[mask] = alike.get(mask, 0) | 1 << row
        changes = [0] * (len(line.rows) + 1)
        for mask, rows in alike.items():
            for edge in members(mask ^ mask << 1):
                changes[edge] ^= rows
        for segment in range(len(line.rows)):
            line.rows[segment] = changes[segment] ^ (line.rows[segment - 1] if segment else 0)
        for mask, rows in alike.items():
            # Two sets of segments meet only if one has a segment where a run of the other begins.
            near = reduce(or_, [line.rows[start] for start in members(mask & ~(mask << 1))])
            near |= reduce(or_, [changes[s] & line.rows[s] for s in members(mask)])
            for row in members(rows):
                self._neighbours[row] &= near

    def neighbours(self, row: int) -> int:
        """The other rows that may overlap this one."""
        return self._neighbours[row] & ~(1 << row) if self._present >> row & 1 else 0

    def example(
        self, prover: Prover, inside: Sequence[int], outside: int = 0, also: Formula = True
    ) -> Model | None:
        """An input that the rows `inside` match and those in the mask `outside` do not."""
        if any(not self._present >> row & 1 for row in inside):
            return None
        if self._exact and also is True:
            allowed = [
                (symbol, reduce(and_, [self._boxes[row][symbol] for row in inside], line.all))
                for symbol, line in self._lines.items()
            ]
            self._steps = _SEARCH_STEPS
            found = self._avoid(allowed, outside & self._present, set())
            if found is not None or self._steps > 0:
                return found
        terms, matches = self._terms, self._matches
        others = terms.any([matches[row] for row in members(outside & self._present)])
        return prover.example(terms.all([*(matches[row] for row in inside), terms.no(others), also]))

    def _avoid(self, allowed: list[tuple[Term, int]], rows: int, tried: set[tuple[int, int]]) -> Model | None:
        if not allowed:
            return None if rows else {}
        symbol, segments = allowed[0]
        line = self._lines[symbol]
        for segment in members(segments):
            self._steps -= 1
            if self._steps <= 0:
                break
            left = rows & line.rows[segment]
            if (len(allowed), left) not in tried:
                tried.add((len(allowed), left))
                if (found := self._avoid(allowed[1:], left, tried)) is not None:
                    value = line.samples[segment]
                    return {symbol: bool(value) if symbol.is_bool else value, **found}
        return None


def _is_simple(term: Term) -> bool:
    return term.op in ("=", "<", "<=") and term.args[0].op == "symbol" and type(term.args[1]) is Fraction
