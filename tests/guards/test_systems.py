import json
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from corpus import CORPUS, needs_corpus

import legos_py as legos
from legos_py.guards import Knowledge, Refused, RequirementGuard, event, load_rules, parse_rules
from legos_py.guards.guarded import AutomatonGuard, MonitoredGuard
from legos_py.guards.rule_files import read_steps
from legos_py.guards.terms import show_term
from legos_py.logic.source import Source
from legos_py.logic.trace import TimePoint
from legos_py.owl import parse_ontology

EXAMPLES = Path(__file__).parents[2] / "examples"
GEOLOGY = EXAMPLES / "geology"
RULES = load_rules(GEOLOGY / "layers.rules")
ORDERED = (3, 11, 36, 124, 404, 1348, 4352, 14240, 45600, 147232)
NEIGHBOURS = (3, 11, 38, 141, 509, 1895, 6951, 25909, 95737, 357039)
SMALL = parse_ontology("Ontology(DisjointClasses(:A :B) FunctionalDataProperty(:p) SameIndividual(:x :x))")


def geology(ontology, mapping):
    return Knowledge.load(GEOLOGY / ontology, GEOLOGY / f"{mapping}.mapping", RULES)


@pytest.mark.parametrize(
    ("ontology", "mapping", "counts"),
    [
        ("transitive.ofn", "transducing", ORDERED[:7]),
        ("geology.ofn", "transducing", NEIGHBOURS[:7]),
        ("geology.ofn", "matching", ORDERED[:4]),
        ("direct.omn", "direct", ORDERED[:4]),
    ],
)
def test_guided_counts(ontology, mapping, counts):
    assert RULES.count(geology(ontology, mapping).guided(), len(counts)) == (counts, 0)


@pytest.mark.parametrize(("mapping", "counts"), [("matching", ORDERED), ("neighbours", NEIGHBOURS)])
def test_guarded_counts(mapping, counts):
    knowledge = geology("geology.ofn", mapping)
    assert isinstance(knowledge.guard(), AutomatonGuard)
    assert RULES.count(knowledge.guarded(), 10) == (counts, 0)
    assert RULES.count(knowledge.guarded("smt"), 3) == (counts[:3], 0)


@needs_corpus
@pytest.mark.parametrize("suffix", ["ttl", "omn"])
@pytest.mark.parametrize(("name", "counts"), [("paper", NEIGHBOURS), ("paper_transitive", ORDERED)])
def test_the_papers_own_ontology(name, suffix, counts):
    knowledge = geology(CORPUS / f"owl/geology/{name}.{suffix}", "transducing")
    assert RULES.count(knowledge.guided(), 5).traces == counts[:5]


def test_the_command(legos_command):
    def run(name, mapping, *args):
        files = ["--rules", GEOLOGY / "layers.rules", "--mapping", GEOLOGY / f"{mapping}.mapping"]
        result = legos_command("guard", name, GEOLOGY / "transitive.ofn", *files, *args, "--json")
        return result.exit_code, json.loads(result.stdout or "null")

    _, derived = run("derive", "matching")
    assert derived["conflicts"] == [["trex_then_stego"]]
    assert derived["guards"]["depositStego"] == "not (prev (once depositTRex(_)))"
    assert (derived["guards"]["erode"], derived["deterministic"]) == ("true", False)
    assert run("enumerate", "transducing", "-n", 3) == (0, {"counts": [3, 11, 36], "undecided": 0})
    status, refusal = run("explain", "matching", "depositTRex erode deposit depositStego")
    assert (status, refusal["step"]) == (1, 4)
    assert refusal["reasons"][-1].endswith('event 1: depositTRex(v="v_1"), event 4: depositStego(v="v_4")')
    assert run("explain", "matching", "erode")[0] == run("derive", "transducing")[0] == 2
    names = [step["name"] for step in run("simulate", "matching", "-n", 40)[1]["trace"]]
    assert len(names) == 40
    assert "depositStego" not in names[names.index("depositTRex") :]
    query = "SELECT ?l WHERE {?l a Layer. ?l during Jurassic}"
    _, answers = run("query", "transducing", "depositStego deposit depositStego depositTRex", query)
    assert answers["rows"] == [["urn:legos:trace#e1"], ["urn:legos:trace#e3"]]


def test_rules_rewrite_any_subterm_and_make_fresh_symbols():
    rules = parse_rules("start pair(f(a, a), f(a, n_1))  rule r: f(?x, ?x) -> g(?x, ?n)  rule s(): a -> b")
    steps = {step: list(map(show_term, terms)) for step, terms in rules.steps((rules.start,), 1)}
    assert steps[event("r", x="a", n="n__1")] == ["pair(g(a, n__1), f(a, n_1))"]
    assert (len(steps), len(steps[event("s")])) == (2, 3)


def test_the_direct_mapping_keeps_the_structure_of_terms():
    rules = parse_rules("start top(f(a, b))  rule r: top(?t) -> done")
    knowledge = Knowledge(SMALL, "map directly", rules)
    (trace,) = rules.traces(knowledge.guided(), 1)
    query = "SELECT ?v ?l WHERE { ?m trace:var ?v; trace:term/trace:argument2/trace:label ?l }"
    assert knowledge.query(trace, query).to_json()["rows"] == [["t", "b"]]


def test_determinism():
    alternate = """event a() event b()
        whenever twice: eventually ((a() and (prev a())) or (b() and (prev b()))) |-> { A(x), B(x) }"""
    assert Knowledge(SMALL, alternate).derived.determinism()[:3] == (False, (), ("a", "b"))
    first = "whenever late: initially b() |-> { A(x), B(x) }"
    assert Knowledge(SMALL, alternate + first).derived.determinism().deterministic is True
    third = "event c() whenever early: eventually (c() and not prev b()) |-> { A(x), B(x) }"
    found = Knowledge(SMALL, alternate + first + third).derived.determinism()
    assert (found.trace[-1].name, found.rules) == ("b", ("a", "c"))


def test_a_derived_guard_about_data_uses_the_monitor():
    mapping = """event Ban(who: string) event Use(who: string)
        whenever misuse: exists b in Ban, u in Use. @b < @u and b.who = u.who |-> { A(x), B(x) }"""
    guard = Knowledge(SMALL, mapping).guard()
    assert isinstance(guard, MonitoredGuard)
    guard.commit(event("Ban", who="ann"))
    assert guard.allowed(event("Use", who=who) for who in ("ann", "ben")) == [event("Use", who="ben")]


def test_a_refusal_leaves_the_guard_unchanged_among_threads():
    guard = Knowledge(SMALL, "event Set(key: string, n: int[0, 3]) on Set |-> { p(?key, ?n) }").guard()

    def attempt(number):
        try:
            guard.commit(event("Set", n=number % 4, key=f"k{number // 4}"))
        except Refused as refusal:
            return len(refusal.decision.reasons)

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(attempt, range(80)))
    assert (outcomes.count(None), outcomes.count(3)) == (20, 60)
    assert len({step.args["key"] for step in guard.trace}) == len(guard.trace) == 20
    for bad in (event("Sett"), event("Set", key="k"), event("Set", key="k", n=4)):
        with pytest.raises(legos.InputError):
            guard.commit(bad)


def test_an_undecided_step_is_refused():
    guard = Knowledge(
        parse_ontology("Ontology(Odd(:A) Declaration(Class(:A)))"), "event E() on E |-> { A(this) }"
    ).guard()
    assert guard.check(event("E")).undecided
    assert guard.allowed() == []
    with pytest.raises(Refused, match="Odd"):
        guard.commit(event("E"))


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        (
            "event E()\non E |-> { Aa(this) }",
            r"2:12: error: the ontology has no class 'Aa'; did you mean 'A'",
        ),
        ("event E()\non F |-> { A(this) }", "2:4: error: there is no event 'F'"),
        ("event E()\non E |-> { p(this, ?n) }", "2:20: error: 'E' has no such field"),
        ("event E()\nwhenever w: eventually G() |-> { A(x) }", r"(?s)2:24: error: .*whenever w"),
        ("event E()\non E |-> { A(this)", "ends too early"),
        ("event E()", "maps nothing"),
    ],
)
def test_mistakes_in_a_mapping_are_located(mapping, message):
    with pytest.raises(legos.InputError, match=message):
        Knowledge(SMALL, mapping)


def test_a_guard_from_past_time_requirements():
    spec = legos.parse(
        """sort Door = {front, back} event Badge(door: Door) event Open(door: Door)
        requirement badge: always forall d. Open(d) -> once[0, 10] Badge(d)
        requirement later: always (Badge(_) -> eventually Open(_))"""
    )
    now = [100]
    guard = RequirementGuard(spec, clock=lambda: now[0])
    assert (guard.enforced, guard.left_out) == (("badge",), ("later",))
    guard.commit(event("Badge", door="back"))
    assert [step.values for step in guard.allowed() if step.name == "Open"] == [("back",)]
    now[0] = 111
    with pytest.raises(Refused, match="badge would be broken for d = 'back'"):
        guard.commit(event("Open", door="back"))
    guard.commit(TimePoint(110, (event("Open", door="back"),)))
    assert [point.time for point in guard.trace] == [100, 110]
    with pytest.raises(legos.InputError, match="future"):
        RequirementGuard(spec, ["later"])


def test_the_consent_example(capsys):
    runpy.run_path(str(EXAMPLES / "consent_guard/shop.py"))
    printed = capsys.readouterr().out
    assert 'event 2: Register(who="ben", age=14)' in printed
    assert "consent_first would be broken" in printed


def test_a_string_has_the_same_escapes_in_steps_facts_and_conditions():
    knowledge = Knowledge(
        parse_ontology("Prefix(:=<u:>) Ontology(FunctionalDataProperty(:p) DisjointClasses(:A :B))"),
        r"""event E(w: string) event F(w: string) new individual x
        on F |-> { p(x, ?w), p(x, "\u00eb\n") }
        whenever odd: eventually E("\u00eb\n") |-> { A(x), B(x) }""",
    )
    steps = read_steps(Source("steps", r'E("ë\n") F("\u00eb\n")'), knowledge.mapping.events, None)
    assert knowledge.guard().allowed(steps) == [event("F", w="ë\n")]


@pytest.mark.parametrize("datatype", ["decimal", "double"])
def test_a_real_field_takes_a_datatype(datatype):
    limit = f'DatatypeRestriction(xsd:{datatype} xsd:maxInclusive "1.5"^^xsd:{datatype})'
    ontology = parse_ontology(f"Prefix(:=<u:>) Ontology(DataPropertyRange(:p {limit}))")
    guard = Knowledge(ontology, f"event E(x: real) on E |-> {{ p(this, ?x^^xsd:{datatype}) }}").guard()
    assert [guard.check(event("E", x=x))[::2] for x in (1.5, 1.75)] == [(True, False), (False, False)]


def test_an_empty_file_of_steps_is_not_called_allowed(legos_command):
    files = [EXAMPLES / "consent_guard/consent.omn", "--mapping", EXAMPLES / "consent_guard/shop.mapping"]
    assert legos_command("guard", "explain", *files, "# nothing").exit_code == 2
