"""MonPoly's files inside a `.legos` file.

A signature declares its events. A policy `p.mfotl` defines two closed formulas, `p_as_rule` and
`p_as_violation`. While the specification is checked, a hidden event stands in for each.
"""

from __future__ import annotations

import os
import re

from legos_py.logic.source import InputError, Source, Span, read_source
from legos_py.logic.syntax import Aggregate, Atom, Expr, Quantifier, Temporal, map_children, walk
from legos_py.logic.theory import EventType, Statement, Theory
from legos_py.monpoly.formulas import read_policy
from legos_py.monpoly.signature import read_signature, signature_beside
from legos_py.monpoly.solvable import exact_events, solvable
from legos_py.spec.declarations import Declaration, Definition, EventDeclaration, Parameter


class Policies:
    def __init__(self) -> None:
        self._events: dict[str, EventType] = {}
        self._policies: list[tuple[Source, Span]] = []
        self._hidden: dict[str, tuple[Source, bool]] = {}

    def add(self, source: Source, span: Span) -> None:
        if not source.name.lower().endswith(".sig"):
            self._policies.append((source, span))
            return
        for name, event in read_signature(source).items():
            known = self._events.setdefault(name, event)
            if list(known.fields.values()) != list(event.fields.values()):
                raise InputError.at(event.span, f"'{name}' is already declared, with other types")

    def declarations(self) -> list[Declaration]:
        """If no signature is included, each policy's is looked for beside it."""
        for source, span in [] if self._events else list(self._policies):
            self.add(read_source(signature_beside(source.name, "include its .sig file"), span), span)
        declarations: list[Declaration] = [
            EventDeclaration(
                name, tuple(Parameter(*field, e.span) for field in e.fields.items()), False, e.span
            )
            for name, e in exact_events(self._events).items()
        ]
        for source, span in self._policies:
            read_policy(source, self._events)
            stem = re.sub(r"\W|^(?=\d)", "_", os.path.splitext(os.path.basename(source.name))[0])
            for reading in ("rule", "violation"):
                hidden = f" {len(self._hidden)}"
                self._hidden[hidden] = (source, reading == "violation")
                stand_in = Temporal("initially", (Atom(hidden, (), span),), span=span)
                declarations.append(EventDeclaration(hidden, (), True, span))
                declarations.append(Definition(f"{stem}_as_{reading}", (), stand_in, False, span))
        return declarations

    def filled_in(self, theory: Theory) -> Theory:
        def fill(statement: Statement) -> Statement:
            def names(expr: Expr) -> set[str]:
                return {part.name for part in walk(expr) if isinstance(part, Quantifier | Aggregate)}

            def change(expr: Expr) -> Expr:
                if not isinstance(expr, Atom) or expr.event not in self._hidden:
                    return map_children(expr, change)
                source, states_violation = self._hidden[expr.event]
                formula = solvable(read_policy(source, self._events, taken), states_violation, taken)
                taken.update(names(formula))
                return formula

            taken, formula = names(statement.formula), statement.formula
            if (
                isinstance(formula, Temporal)
                and formula.op == "initially"
                and isinstance(formula.args[0], Atom)
            ):
                is_policy = formula.args[0].event in self._hidden
                formula = formula.args[0] if is_policy else formula
            return statement._replace(formula=change(formula))

        return theory._replace(
            events={name: event for name, event in theory.events.items() if name not in self._hidden},
            requirements=tuple(map(fill, theory.requirements)),
            questions=tuple(map(fill, theory.questions)),
        )
