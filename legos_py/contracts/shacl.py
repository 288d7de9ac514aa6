"""A SHACL-SPARQL shape for each clause: its query finds the operations that break the clause."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping, Sequence
from fractions import Fraction

from legos_py.contracts.agreement import Agreement
from legos_py.contracts.binders import as_existential, binders, renamed_apart
from legos_py.contracts.english import sentence
from legos_py.contracts.names import PREFIXES, Names, decimal, literal
from legos_py.logic.folding import all_of, opposite
from legos_py.logic.source import InputError
from legos_py.logic.syntax import (
    Aggregate,
    Const,
    Expr,
    Field,
    Op,
    Quantifier,
    constant,
    free_names,
    operands,
    walk,
)

_SIGNS = {"and": "&&", "or": "||", "same": "="}


def obstacle(clause: Expr) -> str | None:
    """Why SPARQL cannot say the clause exactly."""
    for part in walk(clause):
        if isinstance(part, Op) and part.op in ("div", "mod"):
            return "SPARQL has no exact whole-number division"
        if isinstance(part, Const) and isinstance(part.value, Fraction) and decimal(part.value) is None:
            return f"{part.value} is not an exact decimal"
    return None


def shapes(contract: Agreement, base: str) -> str:
    names = Names(contract.effects, base)
    prefixes = {"": base, "sh": "http://www.w3.org/ns/shacl#", "xsd": PREFIXES["xsd"]}
    blocks = ["\n".join(f"@prefix {name}: <{iri}> ." for name, iri in prefixes.items())]
    blocks.append(f':Shapes sh:declare [ sh:prefix "c" ; sh:namespace {literal(base)}^^xsd:anyURI ] .')
    for number, clause in enumerate(contract.clauses, 1):
        if problem := obstacle(clause):
            raise InputError.at(None, f"clause {number} has no shape, since {problem}: {sentence(clause)}")
        query = _Query(renamed_apart(opposite(clause)), names).text()
        escaped = textwrap.indent(query, " " * 12).replace("\\", "\\\\").replace("'", "\\'")
        # A message is a template, in which {?x} and {$x} stand for variables.
        message = literal(re.sub(r"\{(?=[?$])", "{ ", sentence(clause)))
        blocks.append(
            f":Shape{number} a sh:NodeShape ;\n    sh:targetClass :Operation ;\n    sh:sparql [\n"
            f"        sh:message {message} ;\n        sh:prefixes :Shapes ;\n"
            f"        sh:select '''\n{escaped}'''\n    ] ."
        )
    return "\n\n".join(blocks) + "\n"


class _Query:
    """Inner quantifiers and sums are subqueries, grouped by the effects that they speak of."""

    def __init__(self, formula: Expr, names: Names) -> None:
        self._formula = formula
        self._names = names
        self._effects: Mapping[str, str] = {binder.name: str(binder.domain) for binder in binders(formula)}

    def text(self) -> str:
        objects, conditions, parts = [], [], [self._formula]
        while parts:
            for part in operands("and", parts.pop()):
                if some := as_existential(part):
                    objects.append(some.name)
                    parts.append(some.body)
                else:
                    conditions.append(part)
        lines, test = self._evaluated(objects, all_of(conditions))
        return "\n".join(
            [
                "SELECT DISTINCT $this WHERE {",
                *_indented([*lines, f"FILTER {test}" if test[0] == "(" else f"FILTER ({test})"]),
                "}",
            ]
        )

    def _evaluated(self, objects: Sequence[str], expr: Expr) -> tuple[list[str], str]:
        """Patterns with a solution for each choice of the objects, and `expr` in that solution."""
        lines = ["$this a c:Operation ."]
        for name in objects:
            kind = self._spelt(self._names.classes[self._effects[name]])
            lines.append(f"$this c:hasEffect ?{name} . ?{name} a {kind} .")
        return lines, self._expression(expr, lines)

    def _expression(self, expr: Expr, lines: list[str]) -> str:
        match expr:
            case Const(str() as text):
                return _string(text)
            case Const():
                return (
                    f"({literal(expr.value)})" if literal(expr.value).startswith("-") else literal(expr.value)
                )
            case Field(owner, name):
                role = self._names.properties[self._effects[owner], name]
                suffix = role[1:] if role[0] == ":" else list(self._names.properties.values()).index(role)
                variable = f"?{owner}_{suffix}_"
                if (pattern := f"?{owner} {self._spelt(role)} {variable} .") not in lines:
                    lines.insert(1 + sum(line.startswith(("$this c:has", "?")) for line in lines), pattern)
                return variable
            case Quantifier("forall", name, _, body):
                return f"({self._total(expr, name, opposite(body), constant(1), lines)} = 0)"
            case Quantifier(_, name, _, body):
                return f"({self._total(expr, name, body, constant(1), lines)} > 0)"
            case Aggregate(_, name, _, term, body):
                return self._total(expr, name, body, term, lines)
        assert isinstance(expr, Op)
        args = [self._expression(arg, lines) for arg in expr.args]
        match expr.op:
            case "not" | "neg":
                return f"({'!' if expr.op == 'not' else '-'}{args[0]})"
            case "->":
                return f"(!{args[0]} || {args[1]})"
            case "if":
                return f"IF({', '.join(args)})"
        return f"({f' {_SIGNS.get(expr.op, expr.op)} '.join(args)})"

    def _spelt(self, name: str) -> str:
        if not name.startswith(":"):
            return name
        # pySHACL takes a name with such an ending, before a space, for a keyword that shapes may not use.
        return f"<{self._names.base}{name[1:]}>" if name.lower().endswith(("inus", "ervice")) else f"c{name}"

    def _total(self, binder: Expr, name: str, condition: Expr, term: Expr, lines: list[str]) -> str:
        outer = sorted(free_names(binder))
        group = " ".join(["$this", *(f"?{owner}" for owner in outer)])
        each, share = self._evaluated([*outer, name], Op("if", (condition, term, constant(0))))
        # The second branch gives a group its row even when there is nothing to add.
        none, _ = self._evaluated(outer, constant(0))
        branches = [
            "{",
            *_indented([*each, f"BIND ({share} AS ?{name}share)"]),
            "} UNION {",
            *_indented([*none, f"BIND (0 AS ?{name}share)"]),
            "}",
        ]
        select = f"{{ SELECT {group} (SUM(?{name}share) AS ?{name}total) WHERE {{"
        lines += [select, *_indented(branches), f"}} GROUP BY {group} }}"]
        return f"?{name}total"


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _string(text: str) -> str:
    """Processors search a query's text for keywords and `\\u` before parsing it, so those are taken apart."""
    pieces = re.split(r"(?i)(?<=[\\$?{}])|(?<=min)(?=us)|(?<=val)(?=ues)|(?<=ser)(?=vice)", text)
    spelt = [literal(piece) for piece in pieces if piece] or ['""']
    return spelt[0] if len(spelt) == 1 else f"CONCAT({', '.join(spelt)})"
