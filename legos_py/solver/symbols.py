"""Ground terms. Each is the text of a symbol, a constant, or a symbol plus a constant."""

from __future__ import annotations

from collections.abc import Sequence

from legos_py.smt import Scalar, Solver, text
from legos_py.solver.expansion import SymbolicTables
from legos_py.solver.problem import Column, Relation, Row


class Symbols:
    """Keeps each term in one spelling, so that equal obligations are recognised by their text."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.shapes: dict[str, tuple[str | None, Scalar]] = {}  # of every term that is not a bare symbol
        self._columns: dict[str, Column] = {}
        self._count = 0

    def fresh(self, prefix: str, sort: str = "Bool") -> str:
        self._count += 1
        name = f"{prefix}{self._count}"
        self.solver.declare(name, sort)
        return name

    def define(self, term: str, sort: str) -> str:
        """A symbol that equals the term."""
        name = self.fresh("e", sort)
        self.solver.add(f"(= {name} {term})")
        return name

    def choose(self, condition: str, then: str, otherwise: str, sort: str) -> str:
        """A symbol for one of two numbers. An `ite` term would bring in Z3's congruence closure."""
        name = self.fresh("i", sort)
        cases = " ".join([text.same_number(name, case) for case in (then, otherwise)])
        self.solver.add(f"(ite {condition} {cases})")
        return name

    def variable(self, column: Column) -> str:
        name = self.fresh("x", column.sort)
        self._columns[name] = column
        for bound in text.within(name, column.low, column.high):
            self.solver.add(bound)
        return name

    def plus(self, term: str | None, amount: Scalar) -> str:
        """`term + amount`, or the constant `amount` if there is no term."""
        if term is not None:
            if not amount:
                return term
            term, earlier = self.shapes.get(term, (term, 0))
            amount += earlier
            if term is not None and not amount:
                return term
        spelling = text.literal(amount) if term is None else f"(+ {term} {text.literal(amount)})"
        self.shapes[spelling] = (term, amount)
        return spelling

    def range_conditions(self, term: str, column: Column) -> list[str]:
        """What it takes for the term to fit the column, leaving out what is known already."""
        base, amount = self.shapes.get(term, (term, 0))
        known = Column("Int", 0, 0) if base is None else self._columns.get(base, Column("Int"))
        low, high = column.low, column.high
        if low is not None and known.low is not None and known.low + amount >= low:
            low = None
        if high is not None and known.high is not None and known.high + amount <= high:
            high = None
        return text.within(term, low, high)

    def one_of(
        self, relation: Relation, row: Sequence[str], others: Sequence[tuple[str, Sequence[str]]]
    ) -> str:
        """That the row equals one of the others, each of which comes with a condition."""
        options = ((condition, self._equalities(relation, row, other)) for condition, other in others)
        return text.any_of(
            [text.all_of([condition, *equal]) for condition, equal in options if equal is not None]
        )

    def _equalities(self, relation: Relation, left: Sequence[str], right: Sequence[str]) -> list[str] | None:
        """What it takes for two rows to be equal; None if they cannot be."""
        conditions = []
        for a, b, column in zip(left, right, relation.columns, strict=True):
            if a != b:
                (base, amount), (other, other_amount) = self.shapes.get(a, (a, 0)), self.shapes.get(b, (b, 0))
                if base == other and amount != other_amount:
                    return None
                conditions.append(f"(= {a} {b})" if column.sort == "Bool" else text.same_number(a, b))
        return conditions


class Model(dict[str, Scalar]):
    """The values of ground terms after a satisfiable check, read on demand."""

    def __init__(self, symbols: Symbols) -> None:
        self._shapes = symbols.shapes
        self._read = symbols.solver.value

    def __missing__(self, term: str) -> Scalar:
        shape = self._shapes.get(term)
        if shape is None:
            value = self._read(term)
        else:
            value = shape[1] if shape[0] is None else self[shape[0]] + shape[1]
        self[term] = value
        return value

    def tables(self, rows: SymbolicTables) -> dict[Relation, list[Row]]:
        return {
            relation: [tuple([self[term] for term in row]) for present, row in table if self[present]]
            for relation, table in rows.items()
        }
