"""Guided and guarded systems allow the same traces, on random matching mappings."""

from hypothesis import given, settings
from hypothesis import strategies as st

from legos_py.guards import Knowledge, parse_rules
from legos_py.owl import parse_ontology

ONTOLOGY = parse_ontology(
    """Ontology(
    AsymmetricObjectProperty(:p) TransitiveObjectProperty(:p) DisjointClasses(:A :B)
    SubClassOf(:C ObjectUnionOf(:A ObjectSomeValuesFrom(:p :B))) DifferentIndividuals(:x :y :z))"""
)
RULES = parse_rules(
    """start s(k, m)
    rule a(?v): s(?v, ?w) -> s(?w, ?v)
    rule b(?v): s(?v, ?w) -> s(?v, ?w)
    rule c(): s(?v, ?w) -> s(?v, ?w)"""
)


def formats(template, *parts):
    return st.builds(template.format, *parts)


def conditions(atoms):
    intervals = st.sampled_from(["", "", "", "[1, 2]", "[2, *)", "[0, 1]"])
    past = st.recursive(
        st.sampled_from(atoms),
        lambda inner: st.one_of(
            formats("({}{} {})", st.sampled_from(["once", "prev", "historically"]), intervals, inner),
            formats("({} since{} {})", inner, intervals, inner),
            formats("({} {} {})", inner, st.sampled_from(["and", "or", "->", "<->"]), inner),
            formats("(not {})", inner),
        ),
        max_leaves=3,
    )
    order = st.sampled_from(
        ["@e < @f", "@e > @f", "@f = @e + 1", "@e < @f and e.v = f.v", 'e.v = "m" and @e < @f', "e.v != f.v"]
    )
    whole = st.one_of(
        formats("eventually {}", past),
        formats("{} {}", st.sampled_from(["always", "initially", "not eventually"]), past),
        formats(
            "eventually ({} and ({}{} {}))", past, st.sampled_from(["next", "eventually"]), intervals, past
        ),
        formats("exists e in {}, f in {}. {}", st.sampled_from("ab"), st.sampled_from("ab"), order),
        formats("eventually always {}", past),
    )
    return st.one_of(whole, formats("({}) {} ({})", whole, st.sampled_from(["and", "or"]), whole))


PLAIN = ["a(_)", "b(_)", "c()"]
WITH_DATA = [*PLAIN, 'a("k")', "(exists u. b(u) and (once a(u)))"]
facts = st.sampled_from(
    ["p(x, y)", "p(y, x)", "p(x, n), p(n, y)", "A(x)", "B(x)", "C(x), not A(x)", "A(n)", "B(n)", "x = y"]
)
mappings = st.lists(
    st.tuples(conditions(PLAIN) | conditions(WITH_DATA), st.lists(facts, min_size=1, max_size=3)),
    min_size=2,
    max_size=4,
).map(
    lambda rules: "\n".join(
        f"whenever r{i}: {condition} |-> fresh n {{ {', '.join(body)} }}"
        for i, (condition, body) in enumerate(rules)
    )
)


@settings(max_examples=35)
@given(mappings)
def test_guided_and_guarded_systems_allow_the_same_traces(mapping):
    knowledge = Knowledge(ONTOLOGY, mapping, RULES)
    guided, guarded = [], []
    assert RULES.explore(knowledge.guided(), 3, guided.append) == RULES.explore(
        knowledge.guarded(), 3, guarded.append
    )
    assert guided == guarded


@settings(max_examples=20)
@given(mappings, st.lists(st.integers(0, 2), min_size=8, max_size=8))
def test_guards_agree_as_a_program_commits(mapping, choices):
    knowledge = Knowledge(ONTOLOGY, mapping, RULES)
    guided, guarded, terms = knowledge.guided(), knowledge.guarded(), (RULES.start,)
    for number, choice in enumerate(choices, 1):
        steps = dict(RULES.steps(terms, number))
        allowed = guided.allowed(steps)
        assert guarded.allowed(steps) == allowed
        assert all(guarded.check(step).reasons for step in steps if step not in allowed)
        if not allowed:
            break
        step = allowed[choice % len(allowed)]
        guided.commit(step)
        guarded.commit(step)
        terms = steps[step]


@settings(max_examples=8)
@given(mappings)
def test_the_solver_and_native_evaluation_agree(mapping):
    knowledge = Knowledge(ONTOLOGY, mapping, RULES)
    assert RULES.traces(knowledge.guarded("smt"), 2) == RULES.traces(knowledge.guarded(), 2)
