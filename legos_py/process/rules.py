"""A rules file to the core's formulas. Activities and data conditions become events without fields."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedInput

from legos_py.dmn.expressions import Expression, Feel
from legos_py.dmn.expressions import walk as subexpressions
from legos_py.dmn.interpreter import STATE
from legos_py.dmn.model import Type
from legos_py.logic.grammars import load_grammar
from legos_py.logic.limits import MAX_NESTING, allow_nesting
from legos_py.logic.source import Diagnostic, InputError, Source, Span, suggestion
from legos_py.logic.syntax import FALSE, FUTURE, PAST, TRUE, Atom, Expr, Op, Temporal, walk
from legos_py.logic.theory import Statement
from legos_py.process.diagram import ACTIVITIES, EVENTS, Diagram, variable_name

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


def rules_parser(*, store: bool = False) -> Lark:
    return load_grammar("process_rules", store=store, propagate_positions=True)


_parser = cache(rules_parser)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in '"`' else str(token)


def read_rules(source: Source, diagram: Diagram, variables: set[str], members: set[str]) -> Rules:
    """`members` are the attribute names that the model uses."""
    allow_nesting()
    try:
        tree = _parser().parse(source.text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            end = len(source.text.rstrip())
            raise InputError.at(Span(source, end, end), "the rule ends too early") from None
        start = error.pos_in_stream or 0
        word = str(token or source.text[start])
        hint = "; a rule starts with `property name:`" if "PROPERTY" in getattr(error, "expected", ()) else ""
        raise InputError.at(Span(source, start, start + len(word)), f"unexpected '{word}'{hint}") from None
    return _Reader(source, diagram, variables, members).rules(tree)


class _Reader:
    def __init__(self, source: Source, diagram: Diagram, variables: set[str], members: set[str]) -> None:
        self._source, self._variables, self._members = source, variables, members
        self._nodes = [node for node in diagram.nodes.values() if node.kind in (*ACTIVITIES, *EVENTS)]
        self._feel = Feel()
        self._activities: dict[str, frozenset[str]] = {}
        self._conditions: dict[str, Expression] = {}
        self._errors: list[Diagnostic] = []

    def _span(self, part: Any) -> Span:
        place = part if isinstance(part, Token) else part.meta
        return Span(self._source, place.start_pos or 0, place.end_pos or 0)

    def _error(self, part: Any, message: str) -> InputError:
        return InputError.at(self._span(part), message)

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._errors += error.diagnostics

    def rules(self, tree: Tree[Token]) -> Rules:
        statements: dict[str, Statement] = {}
        inputs, writes = [], dict[str, tuple[str, ...]]()
        declaration: Any
        for declaration in tree.children:
            with self._collecting():
                first, *rest = declaration.children
                if declaration.data == "input":
                    path = [_unquoted(token) for token in first.children]
                    self._condition(first)
                    inputs.append(((variable_name(path[0]), *path[1:]), self._type(rest[0])))
                elif declaration.data == "writes":
                    named = [token for token in rest if token != "nothing"]
                    for token in named:
                        self._condition(token)
                    names = tuple(variable_name(_unquoted(token)).rpartition("/")[2] for token in named)
                    writes |= dict.fromkeys(
                        self._activities[self._activity(first, _unquoted(first)).event], names
                    )
                elif rest[0] in statements:
                    raise self._error(rest[0], f"there is already a rule named '{rest[0]}'")
                else:
                    formula = self._checked(self._formula(rest[2], 0), rest[2])
                    prose = rest[1] and _unquoted(rest[1])
                    statements[rest[0]] = Statement(
                        str(first), str(rest[0]), formula, prose, self._span(declaration)
                    )
        if self._errors:
            raise InputError(*self._errors)
        return Rules(tuple(statements.values()), self._activities, self._conditions, tuple(inputs), writes)

    def _type(self, tree: Any) -> Type:
        if self._span(tree).text.startswith("{"):
            values = ", ".join(token if token[0] == '"' else f'"{token}"' for token in tree.children)
            return Type("string", allowed=self._feel.tests(values))
        name, bounds = tree.children
        if name not in _SORTS or (bounds and _SORTS[name].kind != "number"):
            raise self._error(tree, "a type is int, nat, int[low, high], real, bool, string or {a, b}")
        tests = [">= 0"] * (name == "nat")
        if bounds:
            text = self._span(bounds).text
            limits = zip((">=", "<=" if text[-1] == "]" else "<"), text[1:-1].split(","), strict=True)
            tests += [f"{op} {limit.strip()}" for op, limit in limits if "*" not in limit]
        return _SORTS[name]._replace(allowed=self._feel.tests(" and ".join(tests)) if tests else None)

    def _checked(self, formula: Expr, tree: Any) -> Expr:
        ops = {part.op for part in walk(formula) if isinstance(part, Temporal)}
        if ops & CTL and ops - CTL:
            raise self._error(tree, f"CTL cannot be mixed with '{min(ops - CTL)}' or a pattern")
        for part in walk(formula):
            if isinstance(part, Temporal) and part.op in PAST:
                ahead = [
                    inner.op for inner in walk(part) if isinstance(inner, Temporal) and inner.op in FUTURE
                ]
                if ahead:
                    raise self._error(tree, f"'{ahead[0]}' cannot stand inside '{part.op}'")
        outer = [formula]
        for part in outer:
            if isinstance(part, Op) or (isinstance(part, Temporal) and part.op in PAST):
                outer += part.args
            elif isinstance(part, Atom) and part.event in self._activities:
                message = (
                    "no activity has happened at the first time point; is 'always' or 'eventually' missing?"
                )
                raise InputError.at(part.span, message)
        return formula

    def _formula(self, tree: Any, depth: int) -> Expr:
        if depth > MAX_NESTING:
            raise self._error(tree, f"the rule is nested over {MAX_NESTING} levels deep")
        if isinstance(tree, Token):
            return self._activity(tree, _unquoted(tree)) if tree.type == "STRING" else self._condition(tree)
        parts = tree.children

        def formulas(trees: list[Any]) -> tuple[Expr, ...]:
            return tuple(self._formula(part, depth + 1) for part in trees)

        match tree.data:
            case "group":
                return formulas(parts)[0]
            case "equivalence" | "implication" | "disjunction" | "conjunction":
                return Op(str(parts[1]), formulas(parts[::2]))
            case "binary":
                if getattr(parts[0], "data", "") in (
                    "equivalence",
                    "implication",
                    "disjunction",
                    "conjunction",
                ):
                    raise self._error(parts[1], f"use brackets to say what '{parts[1]}' applies to")
                return Temporal(str(parts[1]), formulas(parts[::2]))
            case "path_until":
                return Temporal(f"{parts[0][0]}U", formulas(parts[1:]))
            case "unary":
                return (Op if parts[0] == "not" else Temporal)(str(parts[0]), formulas(parts[1:]))
            case "call" if not parts[1:]:
                return self._activity(tree, parts[0])
            case "call":
                if (pattern := _PATTERNS.get(parts[0])) is None:
                    raise self._error(
                        parts[0], f"there is no pattern '{parts[0]}'{suggestion(parts[0], _PATTERNS)}"
                    )
                if len(parts) - 1 != (wanted := pattern.__code__.co_argcount):
                    raise self._error(tree, f"'{parts[0]}' takes {wanted} argument{'s' * (wanted > 1)}")
                return pattern(*formulas(parts[1:]))
            case "path" if not parts[1:]:
                name = _unquoted(parts[0])
                if name in ("true", "false"):
                    return TRUE if name == "true" else FALSE
                if variable_name(name) not in self._variables:
                    return self._activity(tree, name)
                if self._matching(name):
                    hint = f'write "{name}" for the one, or {name} = true for the other'
                    raise self._error(tree, f"'{name}' is both an activity and a variable; {hint}")
        return self._condition(tree)

    def _matching(self, name: str) -> frozenset[str]:
        exact = frozenset(node.id for node in self._nodes if name in (node.id, node.name))
        return exact or frozenset(n.id for n in self._nodes if n.name and _plain(n.name) == _plain(name))

    def _activity(self, tree: Any, name: str) -> Atom:
        if not (ids := self._matching(name)):
            hint = suggestion(name, [*(node.title for node in self._nodes), *self._variables])
            raise self._error(tree, f"the model has no activity or event named '{name}'{hint}")
        self._activities[f'"{name}"'] = ids
        return Atom(f'"{name}"', (), self._span(tree))

    def _condition(self, tree: Any) -> Atom:
        text = self._span(tree).text.removeprefix("{").removesuffix("}").strip()
        expression = self._feel.expression(text)
        if expression.tree is None:
            raise self._error(tree, "this is not a FEEL condition")
        nodes = list(subexpressions(expression.tree))
        bound = {"item", *(node.args[0] for node in nodes if node.op in ("some", "every", "each"))}
        for node in nodes:
            if node.op == "variable" and node.args[0] not in bound:
                name = variable_name(node.args[0])
                if not {name, name + STATE} & self._variables:
                    shared = sorted(f"`{key}`" for key in self._variables if key.endswith(f"/{name}"))
                    hint = f"; write {' or '.join(shared)}" if shared else suggestion(name, self._variables)
                    raise self._error(tree, f"the model has no variable named '{name}'{hint}")
            elif (
                node.op == "member" and node.args[1] not in self._members and node.args[1].lower() != "state"
            ):
                hint = suggestion(node.args[1], self._members)
                raise self._error(tree, f"the model uses no attribute named '{node.args[1]}'{hint}")
        self._conditions[f"{{{text}}}"] = expression
        return Atom(f"{{{text}}}", (), self._span(tree))
