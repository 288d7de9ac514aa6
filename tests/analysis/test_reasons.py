"""Cores, removal sets, violations and further traces."""

import itertools
import random

import pytest
from corpus import CORPUS, needs_corpus
from exhaustive import least_volume
from random_specs import Generator

import legos_py as legos
from legos_py.analysis import Analyzer, Options
from legos_py.analysis.cores import minimise_core
from legos_py.analysis.problems import goal_of
from legos_py.analysis.reasons import add_reasons
from legos_py.analysis.variety import _cases
from legos_py.logic.syntax import Op, conjunction, disjunction

CHAIN = """
event A() event B() event C()
requirement ab "A is followed by B": always (A() -> eventually[0, 2] B())
requirement bc: always (B() -> eventually[0, 2] C())
requirement ac: always (A() -> eventually[0, 3] C())
requirement no_c: always not C()
property soon: always (A() -> eventually[0, 4] C())
scenario starts: eventually A()
"""


def answer_with(spec, name, names, bound=None):
    kept = tuple(r for r in spec.theory.requirements if r.name in names)
    smaller = legos.Specification(spec.theory._replace(requirements=kept))
    return smaller.check(name, bound=bound, vacuity=False).answer


def assert_minimal(spec, result):
    bound = result.bound if result.answer == "bounded-unsat" else None
    assert answer_with(spec, result.name, result.core, bound) in ("unsat", result.answer)
    for member in result.core:
        assert answer_with(spec, result.name, set(result.core) - {member}, bound) == "sat"


def kinds(result):
    return {event.name for point in result.trace for event in point.events}


def test_a_core_whose_trials_were_cut_short_is_not_called_minimal(monkeypatch):
    monkeypatch.setattr("legos_py.analysis.cores._BUDGETS_IN_ALL", 0)
    spec = legos.parse(CHAIN)
    analyzer, formula = Analyzer(spec.theory), goal_of(spec.theory.question("soon"))
    with analyzer.backend() as backend:
        core = minimise_core(analyzer, formula, ["ab", "bc"], backend, budget=10**7)
    assert (core.names, core.minimal) == (("ab", "bc"), False)


def test_a_core_with_spare_members_is_shrunk():
    spec = legos.parse(CHAIN)
    analyzer, formula = Analyzer(spec.theory), goal_of(spec.theory.question("soon"))
    with analyzer.backend() as backend:
        assert minimise_core(analyzer, formula, spec.requirements, backend)[:2] in [
            (("ab", "bc"), True),
            (("ac",), True),
        ]
        assert minimise_core(analyzer, formula, ["ab", "bc", "no_c"], backend, keep=["bc"]).names == ("ab",)


def test_a_core_is_not_called_minimal_without_proof():
    spec = legos.parse(CHAIN)
    assert not spec.check("soon").core_minimal
    result = spec.check("soon")
    late = Analyzer(spec.theory, Options(timeout=1e-9))
    explained = add_reasons(late, spec.theory.question("soon"), result)
    assert (explained.answer, explained.core, explained.core_minimal) == ("unsat", result.core, False)


def test_the_core_is_shown_in_the_source_with_its_prose():
    text = str(legos.parse(CHAIN.replace("requirement ac", "# "), "chain.legos").check("soon", explain=True))
    assert "This follows from ab, bc; each of them is needed." in text
    assert 'chain.legos:3: requirement ab "A is followed by B": always (A() -> eventually[0, 2] B())' in text


def test_a_bounded_core_is_minimal_for_its_bound():
    spec = legos.parse("""
        event A(x: int) event B()
        requirement many: count(a in A) >= 4
        requirement other: always not B()
        scenario any: true""")
    result = spec.check("any", bound=2, explain=True)
    assert (result.answer, result.core, result.core_minimal) == ("bounded-unsat", ("many",), True)
    assert result.removals == ((("many",),), True)


def test_removal_sets_come_smallest_first():
    result = legos.parse(CHAIN).check("starts", explain=True)
    first, *others = result.removals.sets
    assert (first, set(others), result.removals.complete) == (("no_c",), {("ab", "ac"), ("bc", "ac")}, True)
    assert "To make it possible, remove no_c; or " in str(result)
    assert result.to_json()["removals"]["sets"][0] == ["no_c"]


def test_a_cut_list_of_removal_sets_says_so():
    steps = "".join(f"requirement r{n}: always (E({n}) -> E({n + 1}))\n" for n in range(12))
    spec = legos.parse(f"event E(n: int)\n{steps}scenario s: eventually (E(0) and not E(12))")
    removals = spec.check("s", explain=True).removals
    assert (len(removals.sets), removals.complete) == (10, False)


def random_rule(chance):
    cause, effect = chance.sample("ABC", 2)
    response = chance.choice(["", "not ", "eventually[0, 1] ", "eventually[1, 2] ", "always not ", "once "])
    return f"always ({cause}() -> {response}{effect}())"


@pytest.mark.parametrize("seed", range(4))
def test_cores_and_removal_sets_agree_with_solving_every_subset(seed):
    chance, result = random.Random(seed), None
    while result is None or not result.core:
        rules = "".join(f"requirement r{n}: {random_rule(chance)}\n" for n in range(4))
        spec = legos.parse(f"event A() event B() event C() {rules} scenario s: eventually A()")
        result = spec.check("s", explain=True)
    assert result.core_minimal and result.removals.complete
    assert_minimal(spec, result)
    names = frozenset(spec.requirements)
    subsets = [frozenset(s) for size in range(5) for s in itertools.combinations(names, size)]
    cures = [removed for removed in subsets if answer_with(spec, "s", names - removed) == "sat"]
    assert set(map(frozenset, result.removals.sets)) == {c for c in cures if not any(d < c for d in cures)}


@needs_corpus
@pytest.mark.parametrize("name", ["phim", "bank_transactions"])
def test_minimal_cores_of_case_studies_need_every_member(name):
    spec = legos.load(CORPUS / "legos" / f"{name}.legos")
    minimal = [r for r in spec.check_all(explain=True, vacuity=False) if r.core and r.core_minimal]
    assert minimal
    for result in minimal:
        assert_minimal(spec, result)


def test_a_violation_names_the_part_the_moment_and_the_values():
    result = legos.parse("""
        event Ask(n: int) event Log(n: int) event Reply(n: int)
        requirement logged: always forall n. Ask(n) -> (Log(n) and n = 7 and now = 10)
        property p: always forall n. Ask(n) -> (Log(n) and eventually[2, 5] Reply(n))""").check("p")
    violation = result.to_json()["violation"]
    assert (violation["part"], violation["values"], violation["window"]) == (
        "eventually[2, 5] Reply(n)",
        {"n": "7"},
        [12, 15],
    )
    assert result.trace[violation["point"]].time == 10


def test_further_traces_break_other_parts_and_other_cases():
    result = legos.parse("""
        event Ask() event Phone() event Log() event Reply()
        property p: always ((Ask() or Phone()) -> (Log() and Reply()))""").check("p", traces=9)
    seen = {(r.violation.part, *sorted(kinds(r) & {"Ask", "Phone"})) for r in (result, *result.alternatives)}
    assert {event for _, event in seen} == {"Ask", "Phone"}
    assert "No further trace" in str(result)


def test_each_part_that_can_fail_alone_gets_a_trace():
    result = legos.parse("""
        event Ask() event Log() event Reply()
        requirement one: always (Ask() -> (Log() or Reply()))
        property p: always (Ask() -> (Log() and Reply()))""").check("p", traces=5)
    assert sorted(r.violation.part for r in (result, *result.alternatives)) == ["Log()", "Reply()"]


def test_never_and_too_late_are_different():
    spec = legos.parse("event Ask() event Reply() property p: always (Ask() -> eventually[0, 5] Reply())")
    result = spec.check("p", traces=5)
    assert [kinds(r) for r in (result, *result.alternatives)] == [{"Ask"}, {"Ask", "Reply"}]
    assert result.alternatives[0].violation.part == "eventually[0, 5] Reply()"


def test_further_traces_take_other_routes_and_are_not_renamings():
    result = legos.parse("""
        sort Person sort Way = {post, mail, fax}
        event Tell(who: Person, how: Way) event Visit(who: Person) event Done(who: Person)
        requirement r: always forall p. Done(p) -> once (Tell(p, post) or Tell(p, mail) or Visit(p))
        scenario s: eventually Done(_)""").check("s", traces=9)
    routes = [
        {event.args.get("how", event.name) for point in r.trace for event in point.events} - {"Done"}
        for r in (result, *result.alternatives)
    ]
    assert sorted(map(sorted, routes)) == [["Visit"], ["mail"], ["post"]]
    assert "Unlike trace 1, it has no " in str(result)


@pytest.mark.parametrize("truth", [False, True])
def test_the_cases_of_a_formula_add_up_to_it(truth):
    chance, split = random.Random(1), 0
    while split < 6:
        theory = legos.parse(Generator(chance, aggregates=False).specification()).theory
        formula = theory.questions[0].formula
        cases = [case for part in _cases(formula, truth, False) for case in _cases(part, truth, True)]
        if len(cases) > 1:
            split += 1
            joined = (disjunction if truth else conjunction)(cases)
            assert least_volume([Op("not", (Op("<->", (formula, joined)),))], theory) is None


@pytest.mark.parametrize("traces", [0, 1.5, "2"])
def test_the_number_of_traces_is_checked(traces):
    with pytest.raises(legos.InputError, match="number of traces"):
        legos.parse(CHAIN).check("soon", traces=traces)


@pytest.mark.parametrize(
    ("duty", "ending", "lapse"),
    [
        ("C() -> (not B() since A())", "; `not B()` fails at 2.", 1),
        ("A() -> (not B() until C())", "; `not B()` fails at 2.", 1),
        ("B() -> (not A() since C())", "; it looks at the whole past up to 2.", None),
        ("B() -> once C()", "; it looks at the whole past up to 2.", None),
        ("C() -> (not B() since[0, 1] A())", "; the window is 3 to 4.", None),
    ],
)
def test_a_violation_says_what_cut_a_duty_off_and_invents_no_deadline(duty, ending, lapse):
    result = legos.parse(f"""
        time strict event A() event B() event C()
        requirement r: initially (A() and now = 0 and next[2, 2] (B() and next[2, 2] C()))
        requirement only: always ((A() -> now = 0) and (B() -> now = 2) and (C() -> now = 4))
        property p: always ({duty})""").check("p")
    assert result.remarks()[1].endswith(ending)
    assert result.to_json()["violation"]["lapse"] == (lapse and {"part": "not B()", "point": lapse})
