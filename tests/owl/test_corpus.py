import pytest
from corpus import CORPUS, needs_corpus, rows

from legos_py.owl import Reasoner, load_ontology
from legos_py.owl.syntax import WITHOUT_MEANING

pytestmark = needs_corpus


def test_w3c_cases():
    decided = {"consistent": [], "inconsistent": []}
    for row in rows("owl/w3c/expected.tsv"):
        for name in row["files"].split(","):
            is_rl = "RL" in row["profiles"]
            verdict = Reasoner(load_ontology(CORPUS / "owl/w3c" / name), timeout=60 if is_rl else 3).check()
            assert verdict.consistent in (row["expected"] == "consistent", None), name
            assert verdict.consistent is not None or not is_rl, name
            decided[row["expected"]].append(verdict.consistent is not None)
    assert all(sum(cases) > 0.9 * len(cases) for cases in decided.values())


@pytest.mark.parametrize("name", [row["file"] for row in rows("owl/real/index.tsv")])
def test_real_ontologies_are_consistent(name):
    assert Reasoner(load_ontology(CORPUS / "owl/real" / name)).check().consistent


@pytest.mark.parametrize(
    "path", ["real/pizza.owl", "syntaxes/pizza.ofn", "syntaxes/pizza.omn", "syntaxes/pizza.owx"]
)
def test_pizza_means_the_same_in_each_syntax(path):
    ontology = load_ontology(CORPUS / "owl" / path)
    reasoner = Reasoner(ontology)

    def follows(narrow, wide):
        return reasoner.entails(("SubClassOf", ontology.resolve(narrow, "C"), ontology.resolve(wide, "C")))

    assert len([axiom for axiom in ontology.axioms if axiom[0] not in WITHOUT_MEANING]) >= 712
    assert follows("IceCream", "owl:Nothing")
    assert follows("Margherita", "VegetarianPizza")
    assert follows("American", "InterestingPizza")
    assert not follows("American", "VegetarianPizza")
