"""A BPMN file with its decisions, for Python users and the command line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike

from legos_py.analysis import Result
from legos_py.dmn.expressions import Expression, walk
from legos_py.dmn.model import Entries, Model, Table, pieces
from legos_py.dmn.reader import read_model
from legos_py.logic.source import InputError, Source, read_source, suggestion
from legos_py.logic.syntax import TRUE
from legos_py.logic.theory import Statement
from legos_py.process.checker import Checker
from legos_py.process.compiler import compile_net
from legos_py.process.diagram import Diagram
from legos_py.process.drawing import draw
from legos_py.process.net import expressions_of
from legos_py.process.reader import read_diagram
from legos_py.process.rules import Rules, read_rules
from legos_py.process.soundness import CHECKS, FURTHER_CHECKS

Path = str | PathLike[str]
_CHECKS = CHECKS | FURTHER_CHECKS


class Process:
    def __init__(self, diagram: Diagram, models: Sequence[Model]) -> None:
        self.diagram, self._models = diagram, models

    def load_rules(self, path: Path) -> Rules:
        return self._rules(read_source(path))

    def parse_rules(self, text: str) -> Rules:
        return self._rules(Source("<rules>", text))

    def _rules(self, source: Source) -> Rules:
        net = compile_net(self.diagram)
        variables = {key for keys in net.keys.values() for key in keys.values() if "#" not in key}
        logic = {piece for m in self._models for d in m.decisions.values() for piece in pieces(d.logic)}
        expressions = [piece for piece in logic if isinstance(piece, Expression)]
        expressions += [
            expression for transition in net.transitions for expression in expressions_of(transition)
        ]
        nodes = [node for expression in expressions for node in walk(expression.tree)]
        members = {node.args[node.op == "member"] for node in nodes if node.op in ("member", "entry")}
        members |= {output.name for piece in logic if isinstance(piece, Table) for output in piece.outputs}
        members |= {name for piece in logic if isinstance(piece, Entries) for name, _ in piece.entries}
        return read_rules(source, self.diagram, variables, members)

    def check(
        self,
        rules: Rules | None = None,
        *,
        only: Iterable[str] = (),
        soundness: bool = False,
        ignore_decisions: bool = False,
        bound: int | None = None,
        timeout: float | None = 60,
    ) -> list[Result]:
        """The rules' results, or without any rule those of the basic checks. `soundness` adds all checks."""
        questions = self.questions(rules, only, soundness)
        return list(self.results(rules, questions, ignore_decisions, bound, timeout))

    def questions(self, rules: Rules | None, only: Iterable[str], soundness: bool) -> list[Statement]:
        """What `check` would answer, in order."""
        rules = rules or Rules()
        statements = {rule.name: rule for rule in rules.statements}
        names = list(_CHECKS if soundness else () if statements else CHECKS)
        if not any(node.behaviour.call for node in self.diagram.nodes.values()):
            names = [name for name in names if name != "no_failed_decision"]
        names = list(dict.fromkeys(only) or dict.fromkeys([*statements, *names]))
        for name in names:
            if name not in statements and name not in _CHECKS:
                raise InputError.at(
                    None, f"there is no rule named '{name}'{suggestion(name, [*statements, *_CHECKS])}"
                )
        return [
            statements.get(name) or Statement("property", name, TRUE, _CHECKS[name].prose) for name in names
        ]

    def results(
        self,
        rules: Rules | None,
        questions: Iterable[Statement],
        ignore_decisions: bool,
        bound: int | None,
        timeout: float | None,
    ) -> Iterator[Result]:
        """Like `check`, one at a time."""
        if bound is not None and bound < 1:
            raise InputError.at(None, "the bound must be at least 1")
        rules = rules or Rules()
        ruled = {rule.name for rule in rules.statements}

        def ask(checker: Checker, question: Statement) -> Result:
            if question.name in ruled:
                return checker.rule(question)
            return checker.built_in(question, _CHECKS[question.name])

        aware = Checker(self.diagram, rules, False, bound, timeout)
        blind = Checker(self.diagram, rules, True, bound, timeout) if ignore_decisions else None
        for question in questions:
            yield _compared(ask(blind, question), ask(aware, question)) if blind else ask(aware, question)

    def figures(self, results: Iterable[Result]) -> dict[str, str]:
        """By name, each result's run as SVG."""
        return {result.name: svg for result in results if (svg := draw(self.diagram, result))}


def _compared(blind: Result, aware: Result) -> Result:
    is_false_alarm = blind.kind == "property" and blind.answer == "sat" and aware.answer.endswith("unsat")
    notes = () if blind.verdict == aware.verdict else (f"With decisions the verdict is: {aware.verdict}.",)
    if is_false_alarm:
        notes = (f"This is a false alarm: with decisions the rule {aware.verdict}.",)
    extra = {**blind.extra, "false_alarm": is_false_alarm, "with_decisions": aware.answer}
    return replace(blind, notes=notes + blind.notes, extra=extra)


def load(path: Path, dmn: Path | Iterable[Path] = ()) -> Process:
    files = [dmn] if isinstance(dmn, str | PathLike) else dict.fromkeys(dmn)
    models = [read_model(file) for file in files]
    return Process(read_diagram(path, models), models)
