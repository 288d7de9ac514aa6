"""`legos guard`: runs of a system that an ontology restricts."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from legos_py.cli._kb import answer, ontology_options, or_undecided, read_ontology, text_or_file
from legos_py.guards.guard import show_event
from legos_py.logic.source import InputError, read_source
from legos_py.logic.trace import Event, value_to_json

if TYPE_CHECKING:
    from legos_py.guards.knowledge import Knowledge
    from legos_py.guards.rewriting import RewriteSystem
    from legos_py.guards.stepwise import StepwiseGuard

_mapping = click.option("--mapping", required=True, metavar="FILE", help="How traces map to the ontology.")
_rules = partial(click.option, "--rules", metavar="FILE", help="The rewrite rules.")
_length = click.option("--length", "-n", type=int, required=True, metavar="N", help="The number of steps.")
_system = click.option(
    "--system",
    type=click.Choice(["guided", "guarded", "smt"]),
    help="Ask the reasoner, or evaluate derived guards natively or by SMT. Default: guarded if possible.",
)


@click.group()
def command() -> None:
    """Run, enumerate and explain a system under domain knowledge."""


def _load(
    ontology: str, mapping: str, rules: str | None, imports: tuple[str, ...], timeout: float
) -> tuple[Knowledge, RewriteSystem | None]:
    from legos_py.guards import Knowledge, load_rules

    system = load_rules(rules) if rules else None
    return Knowledge(read_ontology(ontology, imports), read_source(mapping), system, timeout=timeout), system


def _guard(knowledge: Knowledge, system: str | None) -> StepwiseGuard:
    if system in ("guarded", "smt"):
        return knowledge.guarded("smt" if system == "smt" else "native")
    return knowledge.guided() if system else knowledge.guard()


def _trace(steps: str, knowledge: Knowledge, rules: RewriteSystem | None) -> list[Event]:
    from legos_py.guards.rule_files import read_steps

    return read_steps(text_or_file(steps, "<steps>"), knowledge.mapping.events, rules)


def _to_json(event: Event) -> dict[str, Any]:
    return {"name": event.name, "args": {name: value_to_json(value) for name, value in event.args.items()}}


@command.command()
@ontology_options
@_mapping
@_rules(required=True)
@_length
@_system
@click.option("--seed", type=int, default=0, metavar="N", help="Seed of the random choices.")
def simulate(length: int, system: str | None, seed: int, as_json: bool, **files: Any) -> None:
    """Take random allowed steps."""
    from legos_py.guards.terms import show_term

    knowledge, rules = _load(**files)
    assert rules is not None
    with or_undecided(as_json, "trace"):
        guard = _guard(knowledge, system)
        run = list(rules.simulate(guard, length, seed))
        lines = [f"{number}. {show_event(event)}" for number, (event, _) in enumerate(run, 1)]
        term = run[-1][1] if run else rules.start
        reasons = []
        if len(run) < length:
            decisions = [guard.check(event) for event, _ in rules.steps((term,), len(run) + 1)]
            reasons = [decision.reasons[0] for decision in decisions if decision.undecided][:1]
            lines.append(f"no step is known to be allowed: {reasons[0]}" if reasons else "no step is allowed")
        document = {
            "trace": [_to_json(event) for event, _ in run],
            "term": show_term(term),
            "reason": next(iter(reasons), None),
        }
        answer(as_json, document, "\n".join([*lines, f"term: {show_term(term)}"]), 3 if reasons else 0)


@command.command(name="enumerate")
@ontology_options
@_mapping
@_rules(required=True)
@_length
@_system
@click.option("--list", "wants_traces", is_flag=True, help="Also print the traces of the full length.")
def enumerate_(length: int, system: str | None, wants_traces: bool, as_json: bool, **files: Any) -> None:
    """Count the allowed traces of each length up to N."""
    knowledge, rules = _load(**files)
    assert rules is not None
    traces: list[tuple[Event, ...]] = []
    with or_undecided(as_json, "counts"):
        counts = rules.explore(_guard(knowledge, system), length, traces.append if wants_traces else None)
        document: dict[str, Any] = {"counts": list(counts.traces), "undecided": counts.undecided}
        if wants_traces:
            document["traces"] = [list(map(_to_json, trace)) for trace in traces]
        lines = [" ".join(map(show_event, trace)) for trace in traces]
        lines += [f"length {number}: {count:,}" for number, count in enumerate(counts.traces, 1)]
        if counts.undecided:
            lines.append(f"{counts.undecided:,} steps were undecided, and so refused; 'explain' says why")
        answer(as_json, document, "\n".join(lines), 3 if counts.undecided else 0)


@command.command()
@ontology_options
@_mapping
@_rules()
def derive(as_json: bool, **files: Any) -> None:
    """Print each rule's guard, and whether they are deterministic."""
    knowledge, _ = _load(**files)
    with or_undecided(as_json, "guards"):
        determinism = knowledge.derived.determinism()
        document = {**knowledge.derived.to_json(), "deterministic": determinism.deterministic}
        answer(as_json, document, f"{knowledge.derived}\n{determinism}")


@command.command()
@ontology_options
@click.argument("steps")
@_mapping
@_rules()
def explain(steps: str, as_json: bool, **files: Any) -> None:
    """Say why the first refused step is refused.

    STEPS is text, or @FILE.
    """
    from legos_py.guards import Refused

    knowledge, rules = _load(**files)
    guard = knowledge.guided()
    trace = _trace(steps, knowledge, rules)
    if not trace:
        raise InputError.at(None, "there is no step to explain")
    for number, event in enumerate(trace, 1):
        try:
            guard.commit(event)
        except Refused as refused:
            _, reasons, undecided = refused.decision
            document = {
                "allowed": None if undecided else False,
                "step": number,
                "event": _to_json(event),
                "reasons": reasons,
            }
            answer(as_json, document, f"step {number}, {refused}", 3 if undecided else 1)
    answer(as_json, {"allowed": True}, "every step is allowed")


@command.command()
@ontology_options
@click.argument("steps")
@click.argument("sparql")
@_mapping
@_rules()
def query(steps: str, sparql: str, as_json: bool, **files: Any) -> None:
    """Query the facts that a trace entails.

    STEPS and SPARQL are text, or @FILE.
    """
    knowledge, rules = _load(**files)
    with or_undecided(as_json, "rows"):
        answers = knowledge.query(_trace(steps, knowledge, rules), text_or_file(sparql, "<query>"))
        answer(as_json, answers.to_json(), answers)
