"""Recurring duties, each beside a near miss that must not be proved."""

import pytest

import legos_py as legos
from legos_py.analysis import Analyzer, Options
from legos_py.proof import ProofWriter, verify

RULES = """
sort Person
event Collect(who: Person) event Use(who: Person) event Erase(who: Person)
event Grant(who: Person) event Renew(who: Person)
event Start() event Review() event Stop() event Audit()
requirement idle: always forall p. Collect(p) or Use(p) -> eventually(0, 90] (Use(p) or Erase(p))
requirement yearly: always (Start() or Review() -> eventually[300, 365] (Review() or Stop()))
requirement renewed: always forall p. Renew(p) -> once[5, 30] (Grant(p) or Renew(p))
"""
RUNNING = "Audit() and (once Start()) and (not once Stop())"


@pytest.mark.parametrize(
    ("claim", "core"),
    [
        ("always forall p. Collect(p) -> eventually Erase(p)", "idle"),
        (f"always ({RUNNING} -> once[0, 365] (Review() or Start()))", "yearly"),
        ("always forall p. Renew(p) -> once Grant(p)", "renewed"),
        (
            "always forall p. Stop() and (eventually Renew(p)) and (not eventually Grant(p))"
            " -> eventually[0, 30] Renew(p)",
            "renewed",
        ),
    ],
)
def test_a_chain_of_duties_ends(claim, core, tmp_path):
    theory, writer = legos.parse(f"{RULES} property p: {claim}").theory, ProofWriter(tmp_path)
    result = writer(Analyzer(theory), theory.question("p"))
    assert result.answer == "unsat"
    assert core in result.core
    assert verify(theory, writer.path("p"))


@pytest.mark.parametrize(
    "claim",
    [
        "always forall p. Collect(p) -> eventually[0, 1000] Erase(p)",
        f"always ({RUNNING} and (once[3000, *) Start()) -> once[0, 363] (Review() or Start()))",
        "always forall p. Renew(p) -> once[0, 400] Grant(p)",
    ],
)
def test_a_long_chain_is_still_found(claim):
    assert legos.parse(f"{RULES} property p: {claim}").check("p").answer == "sat"


@pytest.mark.parametrize(("bound", "answer"), [(None, "sat"), (29, "bounded-unsat"), (30, "sat")])
def test_a_chain_that_grows_in_leaps_keeps_its_least_volume(bound, answer, tmp_path):
    theory = legos.parse("""event Step(n: nat)
        requirement order: always forall n. Step(n) and n > 0 -> once[1, 2] Step(n - 1)
        scenario far: eventually Step(29)""").theory
    writer = ProofWriter(tmp_path)
    result = writer(Analyzer(theory, Options(bound, minimal=True)), theory.question("far"))
    assert (result.answer, result.volume) == (answer, 30 if answer == "sat" else None)
    assert answer == "sat" or verify(theory, writer.path("far"))
