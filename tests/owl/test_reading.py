import json

import pytest

from legos_py import InputError
from legos_py.logic.source import Source, Undecided
from legos_py.owl import Reasoner, load_ontology, parse_ontology
from legos_py.owl.queries import run_query
from legos_py.owl.syntax import WITHOUT_MEANING, XSD, Literal

TURTLE = """@prefix : <u:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
SPELLINGS = {
    "functional": """Prefix(:=<u:>) Ontology(SubClassOf(Annotation(rdfs:comment "why") :A
        ObjectMaxCardinality(1 ObjectInverseOf(:r))) DataPropertyAssertion(:p :a "3"^^xsd:integer))""",
    "manchester": """Prefix: : <u:> Ontology: ObjectProperty: r DataProperty: p
        Class: A SubClassOf: Annotations: rdfs:comment "why" inverse r max 1 Individual: a Facts: p 3""",
    "turtle": TURTLE
    + ":A rdfs:subClassOf [owl:onProperty [owl:inverseOf :r]; owl:maxCardinality 1] . :a :p 3 .",
    "owl/xml": """<Ontology xmlns="http://www.w3.org/2002/07/owl#"><Prefix name="" IRI="u:"/>
        <SubClassOf><Class abbreviatedIRI=":A"/><ObjectMaxCardinality cardinality="1"><ObjectInverseOf>
        <ObjectProperty IRI="u:r"/></ObjectInverseOf></ObjectMaxCardinality></SubClassOf>
        <DataPropertyAssertion><DataProperty IRI="u:p"/><NamedIndividual IRI="u:a"/>
        <Literal datatypeIRI="http://www.w3.org/2001/XMLSchema#integer">3</Literal>
        </DataPropertyAssertion></Ontology>""",
    "rdf/xml": """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="u:"
        xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
        <owl:Class rdf:about="u:A"><rdfs:subClassOf><owl:Restriction><owl:onProperty rdf:parseType="Resource">
        <owl:inverseOf rdf:resource="u:r"/></owl:onProperty><owl:maxCardinality>1</owl:maxCardinality>
        </owl:Restriction></rdfs:subClassOf></owl:Class><rdf:Description rdf:about="u:a">
        <p rdf:datatype="http://www.w3.org/2001/XMLSchema#integer">3</p></rdf:Description></rdf:RDF>""",
}


def functional(text):
    return parse_ontology(f"Prefix(:=<u:>) Ontology({text})")


@pytest.mark.parametrize("syntax", SPELLINGS)
def test_each_syntax_gives_the_same_axioms(syntax, tmp_path):
    (tmp_path / "a.owl").write_bytes(SPELLINGS[syntax].replace("\n", "\r\n").encode("utf-8-sig"))
    assert {a for a in load_ontology(tmp_path / "a.owl").axioms if a[0] not in WITHOUT_MEANING} == {
        (
            "SubClassOf",
            "u:A",
            ("ObjectMaxCardinality", 1, ("ObjectInverseOf", "u:r"), "http://www.w3.org/2002/07/owl#Thing"),
        ),
        ("DataPropertyAssertion", "u:p", "u:a", Literal("3", XSD + "integer")),
    }


def test_a_comment_ends_at_a_carriage_return():
    assert Reasoner(parse_ontology("Individual: a # note\rTypes: owl:Nothing")).check().consistent is False


@pytest.mark.parametrize(
    ("types", "is_consistent"),
    [
        ("p min 2 xsd:boolean", True),
        ("p min 3 xsd:boolean", False),
        ("p min 3 xsd:integer[> 1, < 5]", True),
        ("p min 4 xsd:integer[> 1, < 5]", False),
        ("p min 4 xsd:decimal[> 1, < 2]", True),
        ("p some (xsd:decimal[>= 1, <= 1] and not xsd:integer)", False),
        ("p min 2 xsd:float[>= 0.0f, <= 0.0f]", True),
        ("p min 3 xsd:float[>= 0.0f, <= 0.0f]", False),
        ('p max 1, p value 1, p value "1.0"^^xsd:decimal', True),
        ("p max 1, p value 1, p value 1.0f", False),
        ('p value "2024-02-29"^^xsd:date, p only xsd:date[< "2024-03-01"^^xsd:date]', True),
        ('p value "2024-03-01"^^xsd:date, p only xsd:date[< "2024-03-01"^^xsd:date]', False),
        ('p some xsd:date[> "2024-02-29"^^xsd:date, < "2024-03-01"^^xsd:date]', False),
        ('p value "AB-12", p only xsd:string[pattern "[A-Z]+-[0-9]{2}"]', True),
        ('p value "AB-123", p only xsd:string[pattern "[A-Z]+-[0-9]{2}"]', False),
        ('p value "abc", p only xsd:string[maxLength 2]', False),
        ('p value "a b", p only xsd:NMTOKEN', False),
        ("p some xsd:string[minLength 3, maxLength 2]", None),
        ('p value "P1D"^^xsd:duration', None),
        ('p value "x"^^xsd:integer', None),
        ('p value "P1D"^^xsd:duration, owl:Nothing', False),
    ],
)
def test_data_values(types, is_consistent):
    ontology = parse_ontology(f"DataProperty: p Individual: a Types: {types}")
    assert Reasoner(ontology).check().consistent is is_consistent


def test_a_key_sees_a_value_that_is_only_implied():
    text = """HasKey(owl:Thing () (:p)) DifferentIndividuals(:a :b) DataPropertyAssertion(:p :a "2"^^xsd:int)
        ClassAssertion(DataSomeValuesFrom(:p DatatypeRestriction(xsd:int xsd:minExclusive "1"^^xsd:int
        xsd:maxExclusive "{}"^^xsd:int)) :b)"""
    assert [Reasoner(functional(text.format(end))).is_consistent() for end in (3, 4)] == [False, True]


def test_only_infinite_models_is_undecided():
    text = """SubClassOf(owl:Thing ObjectSomeValuesFrom(:r owl:Thing))
        TransitiveObjectProperty(:r) IrreflexiveObjectProperty(:r)"""
    assert Reasoner(functional(text), timeout=0.2).check().consistent is None


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Ontology(DLSafeRule(Body() Head()))", "DLSafeRule"),
        ("Ontology(SubClassOf(:A))", "SubClassOf(A)"),
        ("Ontology(Import(<http://example.org/other>))", "example.org/other"),
        ("Individual: a Facts: p 3 Types: p max 0", "object property and as a data property"),
        ("Class: A Rule: A(?x) -> B(?x)", "SWRL"),
        (TURTLE + ":A rdfs:subclassOf :B .", "rdfs:subclassOf"),
        (TURTLE + ":A rdfs:subClassOf [a owl:Restriction; owl:onProperty :r] .", "rdfs:subClassOf"),
        (TURTLE + ":r a owl:TransitivProperty .", "TransitivProperty"),
        (TURTLE + ":a a _:c . _:c owl:complementOf _:c .", "itself"),
    ],
)
def test_what_is_not_understood_is_named(text, named):
    verdict = Reasoner(parse_ontology(text)).check()
    assert verdict.consistent is None
    assert named in verdict.reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "1:1: error: the ontology is empty"),
        ("Ontology(\nSubClassOf(x:A :B))", "2:12: error: the prefix 'x:' is not declared"),
        ("Ontology(SubClassOf(:A :B)\n", "1:27: error: the text ends too early"),
        ("Ontology() SubClassOf(:A :B)", "1:12: error: unexpected 'SubClassOf'"),
        ("Ontology())", "1:11: error: unexpected '\\)'"),
        ("Ontology(SubClassOf(A :B))", "1:21: error: unexpected 'A'"),
        ("Ontology(" + "(" * 300, "nested more than 200"),
        ("Class: A\n  Domain: B", "2:3: error: a Class frame has no 'Domain:'"),
        ("Class: A SubClassOf: " + "not " * 300 + "B", "nested more than 200"),
        (TURTLE + ":a :b", "error: "),
        ("<?xml version='1.0'?><html></html>", "neither RDF/XML nor OWL/XML"),
    ],
)
def test_bad_text_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        parse_ontology(text)


def test_imports_come_from_beside_the_file_or_from_a_catalog(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "main.ofn").write_text(
        "Ontology(Import(<u:one>) Import(<u:two>) ClassAssertion(<u:A> <u:a>))"
    )
    (tmp_path / "x.ttl").write_text(TURTLE + ":one a owl:Ontology . :A rdfs:subClassOf :B .")
    (tmp_path / "lib/y.omn").write_text("Class: <u:B> DisjointWith: <u:A>")
    assert Reasoner(load_ontology(tmp_path / "main.ofn")).check().consistent is None
    (tmp_path / "catalog-v001.xml").write_text('<catalog><uri name="u:two" uri="lib/y.omn"/></catalog>')
    assert len(Reasoner(load_ontology(tmp_path / "main.ofn")).check().justification) == 3


CASES = """ClassAssertion(ObjectUnionOf(:A :B) :a) SubClassOf(:A :C) SubClassOf(:B :C) SubClassOf(:C :D)
    FunctionalObjectProperty(:r) ObjectPropertyAssertion(:r :x :a) ObjectPropertyAssertion(:r :x :b)"""


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("SELECT ?x WHERE { ?x a :C }", ["x", "a", "b"]),
        ("SELECT ?x WHERE { { ?x a A } UNION { ?x a B } }", ["x"]),
        ("ASK { :b owl:sameAs :a }", ["ask", "true"]),
        ("SELECT ?c WHERE { ?c rdfs:subClassOf :D }", ["c", "A", "B", "C", "D"]),
        ("ASK { FILTER EXISTS { FILTER EXISTS { :a a :C } } }", ["ask", "true"]),
        ("ASK { FILTER NOT EXISTS { FILTER NOT EXISTS { :A rdfs:subClassOf :D } } }", ["ask", "true"]),
    ],
)
def test_queries_return_what_holds_in_every_model(query, lines):
    ontology = functional(CASES)
    assert str(run_query(Reasoner(ontology), ontology, Source("q", query))).splitlines() == lines


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM <u:g> WHERE {?a ?b ?c}",
        "SELECT * WHERE { SERVICE <u:s> {?a ?b ?c} }",
        "ASK { FILTER EXISTS { FILTER EXISTS { GRAPH ?g {?a ?b ?c} } } }",
    ],
)
def test_queries_read_nothing_else(query):
    ontology = functional(CASES)
    with pytest.raises(InputError, match="refused"):
        run_query(Reasoner(ontology), ontology, Source("q", query))


def test_a_query_that_rdflib_cannot_evaluate_is_an_input_error():
    ontology = functional(CASES)
    with pytest.raises(InputError, match="cannot evaluate"):
        run_query(Reasoner(ontology), ontology, Source("q", 'ASK { ?x a :C FILTER regex("a", "(") }'))


def test_entailment_is_never_guessed():
    with pytest.raises(Undecided):
        Reasoner(functional(CASES)).entails(("ClassAssertion", "u:A", "_:some"))


def test_the_kb_command(legos_command, tmp_path):
    texts = {
        "yes": CASES,
        "no": CASES + "DisjointClasses(:C :D)",
        "open": "Odd(:a)",
        "then": "ClassAssertion(:D :b)",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(f"Prefix(:=<u:>) Ontology({text})")
    runs = [legos_command("kb", "check", name, "--json") for name in ("yes", "no", "open")]
    assert [(run.exit_code, json.loads(run.stdout)["consistent"]) for run in runs] == [
        (0, True),
        (1, False),
        (3, None),
    ]
    assert len(json.loads(runs[1].stdout)["justification"]) == 5
    assert legos_command("kb", "check", "absent").exit_code == 2
    assert legos_command("kb", "entails", "yes", "then").exit_code == 0
    assert legos_command("kb", "entails", "then", "yes").exit_code == 1
    assert legos_command("kb", "query", "yes", "SELECT ?x WHERE { ?x a :D }").stdout == "x\na\nb\n"


@pytest.mark.parametrize(
    ("axioms", "found"),
    [
        ("DisjointClasses(:A, :B)", ","),
        ("Declaration(Class(:A) ClassAssertion(owl:Nothing :a))", "ClassAssertion"),
        ("Unread()", "Unread"),
    ],
)
def test_a_slip_does_not_change_the_axioms_unseen(axioms, found):
    with pytest.raises(InputError, match=f"unexpected '{found}'"):
        functional(axioms)
