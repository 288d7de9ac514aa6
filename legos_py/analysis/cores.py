"""Minimal sets of requirements: those that rule a formula out, and those whose removal lets it in."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from math import inf
from typing import NamedTuple

from legos_py.analysis.analyzer import Analyzer, Finding
from legos_py.analysis.result import Removals
from legos_py.logic.syntax import Expr
from legos_py.smt import Backend
from legos_py.solver.driver import Goal

# The sets to try can be exponentially many even when no solving is left to do.
_MAX_CANDIDATES = 20_000
# A large core needs many trials, and together they may cost this many times the budget of one.
_BUDGETS_IN_ALL = 8


class Core(NamedTuple):
    names: tuple[str, ...]
    minimal: bool  # without any one of `names`, a trace was found and replayed
    needs_end: bool = False  # dropping a member took a proof that uses the end of the trace
    finding: Finding | None = None  # the refutation from `names`, if a member was dropped


def minimise_core(
    analyzer: Analyzer,
    formula: Expr,
    core: Collection[str],
    backend: Backend,
    *,
    bound: int | None = None,
    keep: Collection[str] = (),
    budget: int | None = None,
) -> Core:
    """Shrink `core`, which together with `keep` admits no trace for `formula` (up to `bound`, if given).

    The requirements in `keep` are always assumed and never named. `budget` limits the steps of each trial.
    A member whose trial is undecided stays, and the core is then not called minimal. So does one
    that is not tried because the earlier trials took too many steps.
    """
    names = [name for name in core if name not in keep]
    doubtful: set[str] = set()
    last = None
    stop_at = inf if budget is None else backend.steps + _BUDGETS_IN_ALL * budget
    for name in names[::-1]:
        if name not in names:
            continue
        if backend.steps > stop_at:
            doubtful.add(name)
            continue
        others = [other for other in names if other != name]
        finding = analyzer.satisfy(
            formula, Goal(bound, polish=False, budget=budget), backend, {*others, *keep}
        )
        if finding.core is not None:
            names, last = [other for other in others if other in finding.core], finding
        elif finding.answer != "sat":
            doubtful.add(name)
    return Core(tuple(names), doubtful.isdisjoint(names), last is not None and last.needs_end, last)


def smallest_removals(
    analyzer: Analyzer,
    formula: Expr,
    core: Collection[str],
    backend: Backend,
    *,
    bound: int | None = None,
    budget: int | None = None,
    at_most: int = 10,
) -> Removals:
    """Reiter's hitting-set tree: a removal must take a member out of every core, and `core` is the first."""
    order = [statement.name for statement in analyzer.theory.requirements]
    cores = [tuple(core)]
    found: list[frozenset[str]] = []
    undecided: list[frozenset[str]] = []
    queue = deque([frozenset[str]()])
    seen = set(queue)

    def without(removed: frozenset[str]) -> Finding:
        return analyzer.satisfy(
            formula, Goal(bound, polish=False, budget=budget), backend, set(order) - removed
        )

    while queue and len(seen) < _MAX_CANDIDATES:
        removed = queue.popleft()
        if any(smaller <= removed for smaller in (*found, *undecided)):
            continue
        missed = next((names for names in cores if removed.isdisjoint(names)), None)
        if missed is None:
            if max(len(found), len(undecided)) == at_most:
                queue.append(removed)
                break
            finding = without(removed)
            if finding.core is None:
                (found if finding.answer == "sat" else undecided).append(removed)
                continue
            cores.append(missed := finding.core)
        larger = [candidate for name in missed if (candidate := removed | {name}) not in seen]
        seen.update(larger)
        queue.extend(larger)
    sets = tuple(tuple(name for name in order if name in removed) for removed in found)
    return Removals(sets, not queue and not undecided)
