"""Limits too large to reach row by row, each beside a near miss that must not be proved."""

import pytest

import legos_py as legos
from legos_py.analysis import Analyzer, Options
from legos_py.proof import ProofWriter, verify

RULES = """
sort Account
event Take(account: Account, amount: int[1, *))
event Login(account: Account, failed: bool)
event Move(delta: int)
define taken(a, span) = sum(t.amount for t in Take if t.account = a and now - span < t.time and t.time <= now)
requirement daily: always forall a. Take(a, _) -> taken(a, 24) <= LIMIT
requirement each: always forall x. Take(_, x) -> x <= 2
requirement logins: count(l in Login) <= LIMIT
requirement moves: sum(m.delta for m in Move) <= LIMIT
"""
FAILED_BY = "count(f in Login if f.failed and f.time <= {}.time)".format


def specification(limit, claim):
    return legos.parse(f"const LIMIT = {limit} {RULES} property p: {claim}")


@pytest.mark.parametrize(
    ("claim", "core"),
    [
        ("always forall a. Take(a, _) -> taken(a, 12) <= LIMIT", ("daily",)),
        ("always forall a. Login(a, _) -> taken(a, 24) <= LIMIT", ("daily",)),
        ("always forall a. Login(a, _) -> count(l in Login if l.account = a) <= LIMIT", ("logins",)),
        ("always forall a. Login(a, _) -> taken(a, 10) <= taken(a, 20)", ()),
        (f"forall l in Login, m in Login. l.time <= m.time -> {FAILED_BY('l')} <= {FAILED_BY('m')}", ()),
    ],
)
def test_one_sum_bounds_another(claim, core, tmp_path):
    theory, writer = specification(100_000, claim).theory, ProofWriter(tmp_path)
    result = writer(Analyzer(theory), theory.question("p"))
    assert result.answer == "unsat"
    assert set(core) <= set(result.core)
    assert verify(theory, writer.path("p"))


@pytest.mark.parametrize(
    "claim",
    [
        "always forall a. Take(a, _) -> taken(a, 25) <= LIMIT",
        "always forall a. Login(a, _) -> taken(a, 25) <= LIMIT",
        "always forall a. Login(a, _) -> taken(a, 24) < LIMIT",
        "always forall a. Login(a, _) -> taken(a, 20) <= taken(a, 10) + LIMIT - 1",
        "sum(m.delta for m in Move if m.time < 5) <= LIMIT",
    ],
)
def test_a_sum_that_is_not_bounded_gets_a_trace(claim):
    assert specification(9, claim).check("p").answer == "sat"


def test_repeated_rows_of_a_nested_aggregate_do_not_keep_the_search_going():
    result = legos.parse("""time strict event B(x: int, y: int)
        requirement few: forall b in B. (b.x = 1 and b.y = 0) or (b.x = 2 and (b.y = -1 or b.y = 2))
        scenario s: not always (B(sum(c.y for c in B), _)
            <-> (B(_, 0) since (1 <= sum(min(a.time for b in B) for a in B))))
    """).check("s", minimal=True)
    assert (result.answer, result.volume, result.minimal) == ("sat", 1, True)


@pytest.mark.parametrize("aggregate", ["sum(t.amount for t in Take if false)", "count(t in Take if 1 > 2)"])
def test_a_sum_over_nothing_is_zero(aggregate):
    assert specification(9, f"{aggregate} = 0").check("p").answer == "unsat"


@pytest.mark.parametrize(("bound", "answer"), [(None, "sat"), (11, "bounded-unsat"), (12, "sat")])
def test_a_sum_that_grows_in_leaps_keeps_its_least_volume(bound, answer, tmp_path):
    theory, writer = specification(100, "count(l in Login) < 12").theory, ProofWriter(tmp_path)
    result = writer(Analyzer(theory, Options(bound, minimal=True, vacuity=False)), theory.question("p"))
    assert (result.answer, result.volume) == (answer, 12 if answer == "sat" else None)
    assert answer == "sat" or verify(theory, writer.path("p"))
