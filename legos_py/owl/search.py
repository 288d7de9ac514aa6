"""The search for a finite model: solve, ground what the model needs, and open what a core blames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from legos_py.logic.source import Undecided
from legos_py.owl.atoms import Atom
from legos_py.owl.domain import Domain
from legos_py.owl.grounding import Grounding
from legos_py.owl.journal import truncate
from legos_py.owl.script import Extension, Script
from legos_py.owl.support import supported
from legos_py.smt import Deadline, Scalar

# An ontology with only infinite models would otherwise grow until the deadline, or without one for ever.
MAX_CLAUSES = 3_000_000
_MAX_EXTENSION_OPENINGS = 10  # the old model may have only infinite extensions
_WORTH_EXTENDING = 100  # lines; a smaller script is solved again as quickly
_DENIED_AT_ONCE = 100  # each core costs a check with all the others as assumptions


class _Model(NamedTuple):
    """Values of symbols, and how much there was of each thing when they were found."""

    values: dict[str, Scalar]  # an extension of the model adds to these
    symbols: int = 0
    lines: int = 0
    clauses: int = 0
    closed: int = 0
    crowded: int = 0


class Search:
    def __init__(self, ground: Grounding, domain: Domain, solver: str) -> None:
        self._ground, self._domain = ground, domain
        self._scratch = Script(solver)
        self._models = [_Model({})]  # the latest one of each level

    def push(self) -> None:
        self._ground.push()
        self._models.append(self._models[-1])

    def pop(self) -> None:
        self._ground.pop()
        self._models.pop()
        truncate(self._models[-1].values, self._models[-1].symbols)

    def keep(self) -> None:
        self._ground.keep()
        del self._models[-2]

    def has_model(self, deadline: Deadline) -> bool:
        ground, known = self._ground, self._models[-1]
        ground.believed.clear()
        ground.saturate(deadline)
        if ground.conflicts or (len(ground.script), len(self._domain.crowded)) == (
            known.lines,
            known.crowded,
        ):
            return not ground.conflicts
        with self._solving():
            return self._extend(known, deadline) or self._search(ground.script, _Model({}), deadline)

    @contextmanager
    def _solving(self) -> Iterator[None]:
        try:
            yield
        except Undecided:
            for script in (self._ground.script, self._scratch):
                script.close()  # its timeout has shrunk to nothing
            raise

    def _extend(self, known: _Model, deadline: Deadline) -> bool:
        if known.lines < _WORTH_EXTENDING:
            return False
        self._scratch.push()
        try:
            return self._search(
                Extension(self._ground.script, known.lines, known.values, self._scratch), known, deadline
            )
        finally:
            self._scratch.pop()

    def _search(
        self, problem: Script | Extension, fixed: _Model, deadline: Deadline, assumed: Sequence[str] = ()
    ) -> bool:
        ground, domain, solved, openings = self._ground, self._domain, fixed.lines, 0
        chosen: dict[str, None] = {}

        def is_true(atom: Atom) -> bool:
            symbol = ground.symbols.get(atom, "")
            return atom in ground.certain or symbol in chosen or bool(fixed.values.get(symbol))

        while True:
            ground.saturate(deadline)
            if ground.conflicts:
                return False
            if len(ground.script) == solved:
                if domain.thin_out(fixed.crowded, is_true):
                    continue
                self._remember(problem, fixed, chosen)
                return True
            if len(ground.script) > MAX_CLAUSES:
                raise Undecided(f"no finite model or refutation was found within {MAX_CLAUSES:,} clauses")
            closed = domain.assumptions(fixed.closed)
            ground.believed.clear()
            if problem.check([*assumed, *closed], deadline):
                solved = len(ground.script)
                chosen = supported(ground.clauses[fixed.clauses :], problem.value, fixed.values)
                for symbol in chosen:
                    ground.activate(ground.atoms[symbol])
                continue
            core = set(problem.core())
            if core.isdisjoint(closed) or not problem.check(assumed, deadline):
                return False
            openings += 1
            if isinstance(problem, Extension) and openings > _MAX_EXTENSION_OPENINGS:
                return False
            domain.open((name for name in closed if name in core), set(closed))

    def _remember(self, problem: Script | Extension, fixed: _Model, chosen: dict[str, None]) -> None:
        ground, domain, values = self._ground, self._domain, fixed.values
        for text, sort in ground.script.lines_from(fixed.lines):
            if sort is not None:
                values[text] = text in chosen if text in ground.atoms else problem.value(text)
        tables: list[Sized] = [values, ground.script, ground.clauses, domain.closed, domain.crowded]
        self._models[-1] = _Model(values, *map(len, tables))

    def entailed(self, atoms: Sequence[Atom], deadline: Deadline) -> set[Atom]:
        """After `has_model`: those that hold in every model. Each new model is to lack many at once."""
        ground = self._ground
        found = {atom for atom in atoms if atom in ground.certain}
        doubtful: dict[str, Atom] = {}
        for atom in atoms:
            if atom not in found and self._holds(atom):
                denial = ground.script.declare("Bool")
                ground.script.add(f"(not (and {denial} {ground.symbols[atom]}))")
                doubtful[denial] = atom

        def deniable(denials: list[str]) -> list[str]:
            while denials and not ground.script.check(denials, deadline):
                *others, last = [name for name in ground.script.core() if name in doubtful]
                denials.remove(last)
                if not others:
                    found.add(doubtful.pop(last))
            return denials

        with self._solving():
            while names := list(doubtful):
                size = _DENIED_AT_ONCE
                batches = [deniable(names[start : start + size]) for start in range(0, len(names), size)]
                denials = deniable(list(chain(*batches))) if len(batches) > 1 else batches[0]
                if denials and self._search(ground.script, _Model({}), deadline, denials):
                    doubtful = {name: atom for name, atom in doubtful.items() if self._holds(atom)}
        return found

    def _holds(self, atom: Atom) -> bool:
        ground = self._ground
        return atom in ground.certain or bool(self._models[-1].values.get(ground.symbols.get(atom, "")))
