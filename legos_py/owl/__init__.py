"""OWL 2 ontologies: reading them, and deciding consistency and entailment."""

from legos_py.owl.loading import load_ontology, parse_ontology
from legos_py.owl.ontology import Ontology
from legos_py.owl.reasoner import Consistency, Reasoner

__all__ = ["Consistency", "Ontology", "Reasoner", "load_ontology", "parse_ontology"]
