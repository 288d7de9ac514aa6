"""A rules file to the core's formulas. Activities and data conditions become events without fields."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple
from unicodedata import normalize

from legos_py.dmn.expressions import Expression, Feel, Node
from legos_py.dmn.expressions import walk as subexpressions
from legos_py.dmn.interpreter import STATE
from legos_py.dmn.model import Type
from legos_py.logic.printer import as_written, quote
from legos_py.logic.source import Diagnostic, InputError, Source, suggestion
from legos_py.logic.syntax import (
    ANY_TIME,
    COMPARISONS,
    CONNECTIVES,
    FUTURE,
    PAST,
    TRUE,
    Atom,
    Const,
    Expr,
    Op,
    Temporal,
    Var,
    map_children,
    walk,
)
from legos_py.logic.theory import Statement
from legos_py.process.diagram import ACTIVITIES, EVENTS, Diagram, variable_name
from legos_py.process.rule_syntax import Input, Writes, parse_rules
from legos_py.spec.declarations import SortName, StatementDeclaration

CTL = frozenset({"AG", "AF", "AX", "AU", "EG", "EF", "EX", "EU"})
_SORTS = {
    "int": Type("number", whole=True),
    "nat": Type("number", whole=True),
    "real": Type("number"),
    "bool": Type("boolean"),
    "string": Type("string"),
}


def _temporal(op: str, *args: Expr) -> Expr:
    return Temporal(op, args)


_PATTERNS: dict[str, Callable[..., Expr]] = {
    "occurrence": lambda a: _temporal("eventually", a),
    "absence": lambda a: _temporal("always", Op("not", (a,))),
    "response": lambda a, b: _temporal("always", Op("->", (a, _temporal("eventually", b)))),
    "precedence": lambda a, b: _temporal("always", Op("->", (b, _temporal("once", a)))),
    "exclusion": lambda a, b: Op(
        "not", (Op("and", (_temporal("eventually", a), _temporal("eventually", b))),)
    ),
}


class Rules(NamedTuple):
    statements: tuple[Statement, ...] = ()
    activities: Mapping[str, frozenset[str]] = {}  # by event name: the ids of the elements
    conditions: Mapping[str, Expression] = {}  # by event name
    inputs: tuple[tuple[tuple[str, ...], Type], ...] = ()
    writes: Mapping[str, tuple[str, ...]] = {}  # by element id


def read_rules(source: Source, diagram: Diagram, variables: set[str], members: set[str]) -> Rules:
    """`members` are the attribute names that the model uses."""
    errors: list[Diagnostic] = []
    resolver = _Resolver(diagram, variables, members)
    # Inputs come first, because a rule may use the values that they list.
    for declaration in sorted(parse_rules(source, errors), key=lambda found: type(found) is not Input):
        try:
            resolver.add(declaration)
        except InputError as error:
            errors += error.diagnostics
    if errors:
        raise InputError(*sorted(errors, key=lambda error: getattr(error.where, "start", 0)))
    return resolver.rules()


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", normalize("NFC", name)).casefold()


def _check_operators(formula: Expr, activities: Mapping[str, object]) -> None:
    temporal = [part for part in walk(formula) if isinstance(part, Temporal)]
    ops = {part.op for part in temporal}
    if ops & CTL and ops - CTL:
        raise InputError.at(formula.span, f"CTL cannot be mixed with '{min(ops - CTL)}' or a pattern")
    for part in temporal:
        for inner in walk(part) if part.op in PAST else ():
            if isinstance(inner, Temporal) and inner.op in FUTURE:
                raise InputError.at(part.span, f"'{inner.op}' cannot stand inside '{part.op}'")
    outer = [formula]
    for first in outer:
        if isinstance(first, Op) or (isinstance(first, Temporal) and first.op in PAST):
            outer += first.args
        elif isinstance(first, Atom) and first.event in activities:
            message = "no activity has happened at the first time point; is 'always' or 'eventually' missing?"
            raise InputError.at(first.span, message)


class _Resolver:
    def __init__(self, diagram: Diagram, variables: set[str], members: set[str]) -> None:
        self._variables, self._members = variables, members
        self._nodes = [node for node in diagram.nodes.values() if node.kind in (*ACTIVITIES, *EVENTS)]
        self._feel = Feel()
        self._values: set[str] = set()  # of enumerations
        self._statements: dict[str, Statement] = {}
        self._activities: dict[str, frozenset[str]] = {}
        self._conditions: dict[str, Expression] = {}
        self._inputs: dict[tuple[str, ...], Type] = {}
        self._writes: dict[str, tuple[str, ...]] = {}

    def rules(self) -> Rules:
        statements, inputs = tuple(self._statements.values()), tuple(self._inputs.items())
        return Rules(statements, self._activities, self._conditions, inputs, self._writes)

    def add(self, declaration: object) -> None:
        match declaration:
            case Input(path, sort):
                self._check_names(self._term(path), path)
                first, *rest = (part.name for part in walk(path) if isinstance(part, Var))
                if (key := (variable_name(first), *rest)) in self._inputs:
                    raise InputError.at(path.span, f"the input '{'.'.join(key)}' is already declared")
                self._inputs[key] = self._enumeration(sort) if isinstance(sort, Var) else self._type(sort)
            case Writes(activity, variables):
                for variable in variables:
                    self._check_names(self._term(variable), variable)
                names = [variable_name(v.name).rpartition("/")[2] for v in variables if isinstance(v, Var)]
                for element in self._activities[self._activity(activity).event]:
                    self._writes[element] = (*self._writes.get(element, ()), *names)
            case StatementDeclaration(name, kind, prose, written, span, extent):
                if name in self._statements:
                    raise InputError.at(span, f"there is already a rule named '{name}'")
                formula = self._formula(written)
                _check_operators(formula, self._activities)
                self._statements[name] = Statement(kind, name, formula, prose, extent)

    def _enumeration(self, listed: Var) -> Type:
        tree = self._feel.tests(listed.name[1:-1].strip().removesuffix(",")).tree
        values = [node.args[0] for node in tree.args if node.op in ("variable", "constant")] if tree else []
        if not (tree and values) or [type(value) for value in values] != [str] * len(tree.args):
            raise InputError.at(listed.span, 'list names or texts, as in {gold, "gold plus"}')
        self._values.update(values)
        return Type("string", allowed=self._feel.tests(", ".join(map(quote, values))))

    def _type(self, sort: SortName) -> Type:
        if sort.name not in _SORTS or (sort.range and _SORTS[sort.name].kind != "number"):
            raise InputError.at(sort.span, "a type is int, nat, int[low, high], real, bool, string or {a, b}")
        tests = [">= 0"] * (sort.name == "nat")
        if sort.range:
            low, high, low_open, high_open, span = sort.range
            least, most = self._number(low), None if high is None else self._number(high)
            is_open = low_open or high_open
            if _SORTS[sort.name].whole:
                least, is_open = Fraction(floor(least) + 1 if low_open else ceil(least)), high_open
                least = max(least, Fraction(0)) if sort.name == "nat" else least
            # With no value for an input there would be no run, and every property would hold.
            if most is not None and (least >= most if is_open else least > most):
                raise InputError.at(span, "this range has no value")
            tests.append(f"{'>' if low_open else '>='} {as_written(low)}")
            tests += [f"{'<' if high_open else '<='} {as_written(high)}"] if high else []
        return _SORTS[sort.name]._replace(allowed=self._feel.tests(" and ".join(tests)) if tests else None)

    def _number(self, limit: Expr) -> Fraction:
        node = self._feel.expression(as_written(limit)).tree
        if not (node and node.op == "constant" and isinstance(node.args[0], Fraction)):
            raise InputError.at(limit.span, "the limit of a range must be a number")
        return node.args[0]

    def _formula(self, expr: Expr) -> Expr:
        match expr:
            case Const(bool()):
                return expr
            case Const(str()) | Atom(_, ()):
                return self._activity(expr)
            case Atom(name, args):
                if (pattern := _PATTERNS.get(name)) is None:
                    raise InputError.at(
                        expr.span, f"there is no pattern '{name}'{suggestion(name, _PATTERNS)}"
                    )
                if len(args) != (wanted := pattern.__code__.co_argcount):
                    raise InputError.at(expr.span, f"'{name}' takes {wanted} argument{'s' * (wanted > 1)}")
                return replace(pattern(*map(self._formula, args)), span=expr.span)
            case Temporal(op, args, interval):
                if interval != ANY_TIME:
                    raise InputError.at(expr.span, "a process has no clock, so an operator takes no interval")
                args = tuple(map(self._formula, args))
                if op == "initially":
                    op, args = "once", (Op("and", (Op("not", (_temporal("prev", TRUE),)), *args)),)
                return Temporal(op.upper() if op.upper() in CTL else op, args, span=expr.span)
            case Op(op) if op in CONNECTIVES:
                return map_children(expr, self._formula)
            case Var(name) if name[0] != "{":
                if variable_name(name) not in self._variables:
                    return self._activity(expr)
                if self._matching(name):
                    hint = f'write "{name}" for the one, or {name} = true for the other'
                    raise InputError.at(expr.span, f"'{name}' is both an activity and a variable; {hint}")
            case Const() | Op("+" | "-" | "*" | "/" | "mod" | "neg"):
                raise InputError.at(expr.span, "this is a number; compare it with something")
        tree = self._term(expr)
        self._check_names(tree, expr)
        assert expr.span is not None
        self._conditions[f"{{{expr.span.text}}}"] = Expression(expr.span.text, tree)
        return Atom(f"{{{expr.span.text}}}", (), expr.span)

    def _matching(self, name: str) -> frozenset[str]:
        exact = frozenset(node.id for node in self._nodes if name in (node.id, node.name))
        return exact or frozenset(n.id for n in self._nodes if n.name and _plain(n.name) == _plain(name))

    def _activity(self, expr: Expr) -> Atom:
        assert isinstance(expr, Var | Const | Atom)
        name = (
            expr.name if isinstance(expr, Var) else expr.event if isinstance(expr, Atom) else str(expr.value)
        )
        if not (ids := self._matching(name)):
            hint = suggestion(name, [*(node.title for node in self._nodes), *self._variables])
            raise InputError.at(expr.span, f"the model has no activity or event named '{name}'{hint}")
        self._activities[f'"{name}"'] = ids
        return Atom(f'"{name}"', (), expr.span)

    def _term(self, expr: Expr) -> Node:
        """As FEEL, which is how the model's own conditions read the same variables."""
        match expr:
            case Const(value):
                return Node("constant", (Fraction(value) if type(value) is int else value,))
            case Var(name) if name[0] == "{":
                if (tree := self._feel.expression(name[1:-1].strip()).tree) is None:
                    raise InputError.at(expr.span, "this is not a FEEL condition")
                return tree
            case Var(name) if name in ("null", *self._values) and name not in self._variables:
                return Node("constant", (None if name == "null" else name,))
            case Var(name):
                return Node("variable", (name,))
            case Op(".", (*owner, Var(name))):
                return Node("member", (self._term(Op(".", tuple(owner)) if owner[1:] else owner[0]), name))
            case Op("neg" | "if" as op, args):
                return Node("negative" if op == "neg" else "choose", tuple(map(self._term, args)))
            case Op("not", args):
                return Node("call", ("not", *map(self._term, args)))
            case Op(op, args) if op not in ("->", "<->"):
                tree, *rest = map(self._term, args)
                for operand in rest:
                    if op in ("and", "or"):
                        tree = Node("both" if op == "and" else "either", (tree, operand))
                    else:
                        kind = "compare" if op in COMPARISONS else "arithmetic"
                        tree = Node(kind, (tree, "%" if op == "mod" else op, operand))
                return tree
        raise InputError.at(expr.span, "a data condition cannot have this; FEEL goes in braces")

    def _check_names(self, tree: Node, expr: Expr) -> None:
        nodes = list(subexpressions(tree))
        bound = {"item", *(node.args[0] for node in nodes if node.op in ("some", "every", "each"))}
        for node in nodes:
            if node.op == "variable" and node.args[0] not in bound:
                name = variable_name(node.args[0])
                if not {name, name + STATE} & self._variables:
                    shared = sorted(f"`{key}`" for key in self._variables if key.endswith(f"/{name}"))
                    hint = f"; write {' or '.join(shared)}" if shared else suggestion(name, self._variables)
                    raise InputError.at(expr.span, f"the model has no variable named '{name}'{hint}")
            elif (
                node.op == "member" and node.args[1] not in self._members and node.args[1].lower() != "state"
            ):
                hint = suggestion(node.args[1], self._members)
                raise InputError.at(expr.span, f"the model uses no attribute named '{node.args[1]}'{hint}")
