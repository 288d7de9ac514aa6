"""`legos kb`: questions about an ontology."""

from __future__ import annotations

import click

from legos_py.cli._kb import answer, ontology_options, or_undecided, text_or_file
from legos_py.logic.source import InputError


@click.group()
def command() -> None:
    """Check and query OWL ontologies."""


@command.command()
@ontology_options
def check(ontology: str, imports: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Is ONTOLOGY consistent? If not, show a minimal set of axioms that contradict each other."""
    from legos_py.owl import Reasoner, load_ontology

    verdict = Reasoner(load_ontology(ontology, imports), timeout=timeout).check()
    answer(as_json, verdict.to_json(), verdict, {True: 0, False: 1, None: 3}[verdict.consistent])


@command.command()
@ontology_options
@click.argument("conclusions")
def entails(ontology: str, conclusions: str, imports: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Does each axiom in the file CONCLUSIONS follow from ONTOLOGY?"""
    from legos_py.owl import Reasoner, load_ontology
    from legos_py.owl.syntax import WITHOUT_MEANING, show

    reasoner = Reasoner(load_ontology(ontology, imports), timeout=timeout)
    axioms = [axiom for axiom in load_ontology(conclusions).axioms if axiom[0] not in WITHOUT_MEANING]
    if not axioms:
        raise InputError.at(f"{conclusions}:1:1", "there is no axiom to check")
    with or_undecided(as_json, "entailed"):
        missing = [show(axiom) for axiom in axioms if not reasoner.entails(axiom)]
        text = "\n  ".join(["not entailed:", *missing]) if missing else "entailed"
        answer(as_json, {"entailed": not missing, "not_entailed": missing}, text, int(bool(missing)))


@command.command()
@ontology_options
@click.argument("sparql")
def query(ontology: str, sparql: str, imports: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Run the query SPARQL (or @FILE) over the facts that ONTOLOGY entails."""
    from legos_py.owl import Reasoner, load_ontology
    from legos_py.owl.queries import run_query

    loaded = load_ontology(ontology, imports)
    with or_undecided(as_json, "rows"):
        answers = run_query(Reasoner(loaded, timeout=timeout), loaded, text_or_file(sparql, "<query>"))
        answer(as_json, answers.to_json(), answers)
