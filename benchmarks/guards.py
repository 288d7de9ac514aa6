"""Guards on the geology example, beside owlrl and reasonable if they are installed.

A peer is given the same traces to check, each as a whole knowledge base, since it cannot take facts back.
owlrl is timed on every 25th of them and the time is scaled up, unless `--full` is given.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from legos_py.guards import Knowledge, event, load_rules
from legos_py.logic.source import Source, read_source
from legos_py.owl import Reasoner, parse_ontology
from legos_py.owl.queries import run_query

EXAMPLE = Path(__file__).parent.parent / "examples" / "geology"
GEO = "http://example.org/geology#"
LENGTH = 5
BANS = """event Ban(who: string) event Use(who: string)
whenever misuse: exists b in Ban, u in Use. @b < @u and b.who = u.who |-> { before(Cretaceous, Jurassic) }"""
# The chain goes through a named inverse, so that all three can read it.
ONTOLOGY = f"""
@prefix : <{GEO}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Layer a owl:Class . :NoFossil a owl:NamedIndividual . :Jurassic :before :Cretaceous .
:dates owl:inverseOf :during . :before a owl:AsymmetricProperty .
:below a owl:AsymmetricProperty, owl:TransitiveProperty ; owl:propertyChainAxiom (:during :before :dates) .
""" + "".join(
    f"""
:{name}Layer owl:equivalentClass [a owl:Restriction; owl:onProperty :contains; owl:hasValue :{fossil}] .
:{age}Layer owl:equivalentClass [a owl:Restriction; owl:onProperty :during; owl:hasValue :{age}] .
:{name}Layer rdfs:subClassOf :{age}Layer .
"""
    for name, fossil, age in [("Stego", "Stegosaurus", "Jurassic"), ("TRex", "Tyrannosaurus", "Cretaceous")]
)

SHAPES = {
    "rules": "SubClassOf(:S :P)",
    "unions": "SubClassOf(:S ObjectUnionOf(:A :B)) SubClassOf(:A :P) SubClassOf(:B :P)",
    "existentials": "SubClassOf(:S ObjectSomeValuesFrom(:r :S)) ObjectPropertyDomain(:r :P)",
}


def _ask(axioms: str, size: int) -> None:
    facts = (f"ClassAssertion(:S :s{n}) ObjectPropertyAssertion(:in :s{n} :g{n % 50})" for n in range(size))
    ontology = parse_ontology(f"Prefix(:=<u:>) Ontology({axioms} {' '.join(facts)})")
    answers = run_query(Reasoner(ontology), ontology, Source("query", "SELECT ?x {?x a :P}"))
    assert len(answers.rows) == size


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def _row(case: str, value: float, unit: str, target: str = "") -> dict[str, Any]:
    return {"case": case, "value": float(f"{value:.3g}"), "unit": unit, "target": target}


def _checked_graphs(knowledge: Knowledge, rules: Any) -> list[list[Any]]:
    """The triples of each knowledge base that the guided enumeration asks about."""
    import rdflib

    base, graphs = list(rdflib.Graph().parse(data=ONTOLOGY, format="turtle")), []
    for length in range(LENGTH):
        for trace in rules.traces(knowledge.guided(), length) if length else [()]:
            terms = (rules.start,)
            for number, step in enumerate(trace, 1):
                terms = dict(rules.steps(terms, number))[step]
            for step, _ in rules.steps(terms, length + 1):
                facts = [fact for _, axioms in knowledge.axioms([*trace, step]) for fact in axioms]
                triples = [
                    (f[2], rdflib.RDF.type, f[1]) if len(f) == 3 else (f[2], f[1], f[3]) for f in facts
                ]
                graphs.append([*base, *(tuple(map(rdflib.URIRef, triple)) for triple in triples)])
    return graphs


def _close(peer: str, triples: list[Any]) -> None:
    import rdflib

    graph = rdflib.Graph()
    for triple in triples:
        graph.add(triple)
    if peer == "owlrl":
        import owlrl

        owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    else:
        import reasonable

        reasoner = reasonable.PyReasoner()
        reasoner.from_graph(graph)
        reasoner.reason()


def _step_costs(guard: Any, step: Callable[[int], Any]) -> list[float]:
    """Seconds for one commit after 100 events and after 100,000."""
    costs, done = [], 0

    def commit(count: int) -> None:
        nonlocal done
        for number in range(done, done + count):
            guard.commit(step(number))
        done += count

    for size in (100, 100_000):
        commit(size - done)
        costs.append(_seconds(lambda: commit(50), 5) / 50)
    return costs


def run(args: list[str]) -> list[dict[str, Any]]:
    rules, ontology = load_rules(EXAMPLE / "layers.rules"), parse_ontology(ONTOLOGY)
    transducing = Knowledge(ontology, read_source(EXAMPLE / "transducing.mapping"), rules)
    matching = Knowledge(ontology, read_source(EXAMPLE / "matching.mapping"), rules)
    guided = _seconds(lambda: rules.count(transducing.guided(), LENGTH), 5)
    rows = [_row("guided enumeration, n = 5", guided, "s")]
    for peer, target in (("owlrl", 100), ("reasonable", 2)):
        if find_spec(peer):
            graphs = _checked_graphs(transducing, rules)
            chosen = graphs[12::25] if peer == "owlrl" and "--full" not in args else graphs
            _close(peer, graphs[0])  # imports are not timed
            seconds = _seconds(lambda: [_close(peer, graph) for graph in chosen])  # noqa: B023
            ratio = seconds * len(graphs) / len(chosen) / guided
            case = f"guided against {peer}, timed on {len(chosen)} of {len(graphs)} checks"
            rows.append(_row(case, ratio, "times faster", f">= {target}"))
    rows.append(_row("deriving the guards", _seconds(lambda: matching.derived), "s"))
    guarded = _seconds(lambda: rules.count(matching.guarded(), LENGTH), 5)
    rows.append(_row("guarded against guided enumeration, n = 5", guided / guarded, "times faster", ">= 20"))
    rows.append(
        _row("guarded enumeration, n = 10", _seconds(lambda: rules.count(matching.guarded(), 10)), "s")
    )
    names = ("deposit", "depositStego", "erode")
    shop = EXAMPLE.parent / "consent_guard"
    cases = {
        "derived guard": (matching.guarded(), lambda n: event(names[n % 3], v=f"v{n}")),
        "derived guard about data": (
            Knowledge(ontology, BANS).guarded(),
            lambda n: event("Use" if n % 2 else "Ban", who=f"p{n}"),
        ),
        "transducing guard, consent": (
            Knowledge.load(shop / "consent.omn", shop / "shop.mapping").guided(),
            lambda n: (
                event("Consent", who=f"p{n - 1}", why="newsletter")
                if n % 2
                else event("Register", who=f"p{n}", age=30)
            ),
        ),
    }
    for name, (guard, step) in cases.items():
        early, late = _step_costs(guard, step)
        rows.append(_row(f"{name}: one step after 100 events", early * 1e6, "us"))
        rows.append(_row(f"{name}: after 100,000 events", late / early, "times that", "about 1"))
    _ask(SHAPES["rules"], 1)  # imports are not timed
    for (name, axioms), size in product(SHAPES.items(), (200, 2_000)):
        seconds = _seconds(partial(_ask, axioms, size))
        rows.append(_row(f"reading and querying {size:,} individuals, {name}", seconds, "s"))
    return rows
