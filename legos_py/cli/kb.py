"""`legos kb`: questions about an ontology."""

from __future__ import annotations

import click

from legos_py.cli._kb import answer, ontology_options, or_undecided, read_ontology, text_or_file
from legos_py.logic.source import InputError


@click.group()
def command() -> None:
    """Check and query OWL ontologies."""


@command.command()
@ontology_options
def check(ontology: str, imports: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Check that ONTOLOGY is consistent.

    If it is not, show a minimal set of axioms that contradict each other.
    """
    from legos_py.owl import Reasoner

    verdict = Reasoner(read_ontology(ontology, imports), timeout=timeout).check()
    answer(as_json, verdict.to_json(), verdict, {True: 0, False: 1, None: 3}[verdict.consistent])


@command.command()
@ontology_options
@click.argument("conclusions")
def entails(ontology: str, conclusions: str, imports: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Check that each axiom in CONCLUSIONS follows from ONTOLOGY."""
    from legos_py.owl import Reasoner
    from legos_py.owl.ontology import sorts_in
    from legos_py.owl.syntax import PREFIXES, WITHOUT_MEANING, show

    loaded = read_ontology(ontology, imports)
    reasoner = Reasoner(loaded, timeout=timeout)
    axioms = [axiom for axiom in read_ontology(conclusions).axioms if axiom[0] not in WITHOUT_MEANING]
    if not axioms:
        raise InputError.at(f"{conclusions}:1:1", "there is no axiom to check")
    with or_undecided(as_json, "entailed"):
        missing = [axiom for axiom in axioms if not reasoner.entails(axiom)]
        shown = list(map(show, missing))
        # Short names hide a wrong prefix, which is the usual reason.
        built_in = tuple(PREFIXES.values())
        strangers = [
            f"<{iri}>"
            for iri in sorts_in(missing)
            if iri not in loaded.sorts and not iri.startswith(built_in)
        ]
        note = f"\nthe ontology does not mention {', '.join(strangers[:5])}" if strangers else ""
        text = "\n  ".join(["not entailed:", *shown]) + note if missing else "entailed"
        answer(as_json, {"entailed": not missing, "not_entailed": shown}, text, int(bool(missing)))


@command.command()
@ontology_options
@click.argument("sparql")
def query(ontology: str, sparql: str, imports: tuple[str, ...], timeout: float, as_json: bool) -> None:
    """Query the facts that ONTOLOGY entails.

    SPARQL is text, or @FILE.
    """
    from legos_py.owl import Reasoner
    from legos_py.owl.queries import run_query

    loaded = read_ontology(ontology, imports)
    with or_undecided(as_json, "rows"):
        answers = run_query(Reasoner(loaded, timeout=timeout), loaded, text_or_file(sparql, "<query>"))
        answer(as_json, answers.to_json(), answers)
