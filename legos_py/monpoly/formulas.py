"""A `.mfotl` file as a checked formula: `LET` is expanded, and variables get names of their own and sorts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from lark import Token, Tree

from legos_py.logic.arithmetic import OPERATIONS
from legos_py.logic.extended import FLOAT, HERE, Grouping
from legos_py.logic.limits import MAX_DIGITS, MAX_EXPANSION, MAX_NESTING, allow_nesting
from legos_py.logic.printer import UNITS
from legos_py.logic.sorts import BOOL, INT, STRING, Sort
from legos_py.logic.source import InputError, Source, Span, suggestion
from legos_py.logic.syntax import (
    ANY_TIME,
    NOW,
    Atom,
    Const,
    Expr,
    Interval,
    Op,
    Quantifier,
    Temporal,
    Var,
    conjunction,
    map_children,
)
from legos_py.logic.theory import EventType
from legos_py.monpoly.patterns import translate_pattern
from legos_py.monpoly.signature import BUILT_IN
from legos_py.monpoly.tokens import INTERVAL, parse

_SIGNATURES = {
    "i2f": (INT, FLOAT),
    "f2i": (FLOAT, INT),
    "i2s": (INT, STRING),
    "s2i": (STRING, INT),
    "f2s": (FLOAT, STRING),
    "s2f": (STRING, FLOAT),
    "FORMAT_DATE": (FLOAT, STRING),
} | dict.fromkeys(("YEAR", "MONTH", "DAY_OF_MONTH"), (FLOAT, INT))


class Policy(NamedTuple):
    """A formula that is about every time point and all values of its free variables."""

    formula: Expr
    variables: tuple[Var, ...]  # in the order of MonPoly's columns
    events: Mapping[str, EventType]
    has_units: bool = False  # it writes durations such as 30d


def read_policy(source: Source, events: Mapping[str, EventType], taken: Iterable[str] = ()) -> Policy:
    """No variable gets one of the `taken` names."""
    allow_nesting()
    reader = _Reader(source, events, set(taken))
    tree = parse(source, events)
    scope = {name: reader.fresh(name) for name in reader.free(tree)}
    formula = reader.finished(reader.formula(tree, scope, {}))
    return Policy(
        formula, tuple(Var(t.name, t.type.sort()) for t in scope.values()), events, reader.has_units
    )


class _Type:
    """A sort that may not be known yet. Types that must be equal are linked."""

    def __init__(self, sort: Sort | None = None) -> None:
        self.known, self.link = sort, self

    def root(self) -> _Type:
        root = self
        while root.link is not root:
            root = root.link
        self.link = root
        return root

    def sort(self) -> Sort:
        return self.root().known or INT


class _Term(NamedTuple):
    expr: Expr
    type: _Type

    @property
    def name(self) -> str:
        assert isinstance(self.expr, Var)
        return self.expr.name


class _Definition(NamedTuple):
    parameters: Sequence[str]
    body: Any
    definitions: Mapping[str, _Definition]


_Scope = Mapping[str, _Term]
_Definitions = Mapping[str, _Definition]


def _names(tree: Any) -> list[str]:
    return [] if tree is None else [str(name) for name in tree.children]


def _is_wildcard(tree: Any) -> bool:
    return bool(tree.data == "variable" and tree.children[0].startswith("_"))


class _Reader:
    def __init__(self, source: Source, events: Mapping[str, EventType], taken: set[str]) -> None:
        self._source, self._events, self._taken = source, events, taken
        self._types: dict[str, _Type] = {}
        self._later: dict[int, tuple[Expr, Callable[[Any], Expr]]] = {}  # what depends on a type
        self._counts: dict[str, int] = {}
        self._depth = self._size = 0
        self.has_units = False

    def _span(self, tree: Any) -> Span:
        place = tree if isinstance(tree, Token) else tree.meta
        return Span(self._source, place.start_pos or 0, place.end_pos or 0)

    def _enter(self, tree: Any) -> None:
        self._depth += 1
        self._size += 1
        if self._depth > MAX_NESTING:
            raise InputError.at(
                self._span(tree), f"this is nested deeper than the limit of {MAX_NESTING} levels"
            )
        if self._size > MAX_EXPANSION // 10:
            message = (
                f"with LET expanded, the formula has more than the limit of {MAX_EXPANSION // 10:,} parts"
            )
            raise InputError.at(self._span(tree), message)

    def fresh(self, wanted: str) -> _Term:
        name = wanted
        while name in self._taken:
            self._counts[wanted] = self._counts.get(wanted, 1) + 1
            name = f"{wanted}_{self._counts[wanted]}"
        self._taken.add(name)
        self._types[name] = _Type()
        return _Term(Var(name), self._types[name])

    def free(self, tree: Any) -> list[str]:
        """The free variables as written, in the order of MonPoly's columns."""
        self._enter(tree)
        parts, hidden = [part for part in tree.children if isinstance(part, Tree)], []
        names = []
        match tree.data:
            case "variable":
                names = _names(tree)
            case "grouping":
                names, parts = [str(tree.children[0]), *_names(tree.children[3])], []
            case "terms":
                parts = [part for part in parts if not _is_wildcard(part)]
            case "binary_temporal":
                parts.reverse()
            case "let":
                parts = parts[-1:]
            case "quantifier":
                hidden = _names(parts[0])
        names += [name for part in parts for name in self.free(part) if name not in hidden]
        self._depth -= 1
        self._size -= 1
        return list(dict.fromkeys(names))

    def _unify(self, found: _Type, wanted: _Type | Sort, tree: Any) -> None:
        a, b = found.root(), _Type(wanted) if isinstance(wanted, Sort) else wanted.root()
        if a.known and b.known and a.known != b.known:
            hint = "; convert with i2f or f2i, or write 3.0 for 3" if STRING not in (a.known, b.known) else ""
            raise InputError.at(self._span(tree), f"expected {b.known}, but this is {a.known}{hint}")
        b.known, a.link = b.known or a.known, b

    def _expect(self, tree: Any, wanted: _Type | Sort, scope: _Scope) -> Expr:
        term = self._term(tree, scope)
        self._unify(term.type, wanted, tree)
        return term.expr

    def _when_typed(self, expr: Expr, change: Callable[[Any], Expr]) -> Expr:
        self._later[id(expr)] = (expr, change)
        return expr

    def finished(self, expr: Expr) -> Expr:
        """With the sorts filled in."""
        if isinstance(expr, Var):
            return Var(expr.name, self._types[expr.name].sort(), expr.span)
        done = map_children(expr, self.finished)
        if isinstance(done, Quantifier):
            return Quantifier(done.op, done.name, self._types[done.name].sort(), done.body, done.span)
        return self._later[id(expr)][1](done) if id(expr) in self._later else done

    def _number(self, type_: _Type, tree: Any) -> Sort:
        if type_.sort() == STRING:
            raise InputError.at(self._span(tree), "this needs numbers, not strings")
        return type_.sort()

    def _term(self, tree: Any, scope: _Scope) -> _Term:
        self._enter(tree)
        term = self._read_term(tree, scope)
        self._depth -= 1
        return term

    def _read_term(self, tree: Any, scope: _Scope) -> _Term:
        span, first = self._span(tree), tree.children[0]
        if tree.data == "variable":
            return scope[first]
        if tree.data == "constant":
            if first.type == "REGEX":
                raise InputError.at(span, "a regular expression can only stand after MATCHES")
            value: Any = (
                first[1:-1] if first.type == "STRING" else float(first) if "." in first else int(first)
            )
            sort = {str: STRING, float: FLOAT, int: INT}[type(value)]
            return _Term(Const(value, sort, span), _Type(sort))
        if tree.data == "function":
            if first not in _SIGNATURES:
                raise InputError.at(span, f"{first} (regular expressions as values) is not supported")
            argument, result = _SIGNATURES[first]
            return _Term(
                Op(str(first), (self._expect(tree.children[1], argument, scope),), span), _Type(result)
            )
        type_ = _Type()
        args = tuple(self._expect(part, type_, scope) for part in tree.children if isinstance(part, Tree))
        op = "neg" if tree.data == "minus" else str(tree.children[1])
        if op == "MOD":
            self._unify(type_, INT, tree)

        def typed(expr: Op) -> Expr:
            sort, last = self._number(type_, tree), expr.args[-1]
            if op == "neg":
                return Const(-last.value, sort, span) if isinstance(last, Const) else expr  # type: ignore[operator]
            if (
                sort == INT
                and op in "+-*"
                and isinstance(left := expr.args[0], Const)
                and isinstance(last, Const)
            ):
                value = OPERATIONS[op](left.value, last.value)
                if value.bit_length() < MAX_DIGITS:
                    return Const(value, INT, span)
            name = f"float {op}" if sort == FLOAT else {"/": "div", "MOD": "mod"}.get(op, op)
            if name in ("div", "mod") and not (isinstance(last, Const) and last.value):
                name = f"strict {name}"
            return Op(name, expr.args, span)

        return _Term(self._when_typed(Op(op, args, span), typed), type_)

    def _interval(self, token: Token | None) -> Interval:
        if token is None or (found := INTERVAL.match(token)) is None:
            return ANY_TIME
        self.has_units |= bool(found[3] or found[5])
        low = int(found[2]) * UNITS.get(found[3], 1)
        high = None if found[4] is None else int(found[4]) * UNITS.get(found[5], 1)
        low_open, high_open = found[1] == "(", found[6] == ")"
        if high is not None and high < low + (low_open or high_open):
            raise InputError.at(self._span(token), "this interval is empty")
        return Interval(low + low_open, None if high is None else high - high_open)

    def formula(self, tree: Any, scope: _Scope, definitions: _Definitions) -> Expr:
        self._enter(tree)
        formula = self._read_formula(tree, scope, definitions)
        self._depth -= 1
        return formula

    def _read_formula(self, tree: Any, scope: _Scope, definitions: _Definitions) -> Expr:
        span, parts = self._span(tree), tree.children

        def sub(part: Any) -> Expr:
            return self.formula(part, scope, definitions)

        match tree.data:
            case "truth":
                return Const(parts[0].type == "TRUE", BOOL, span)
            case "negation":
                return Op("not", (sub(parts[1]),), span)
            case "conjunction" | "disjunction":
                return Op("and" if tree.data == "conjunction" else "or", tuple(map(sub, parts)), span)
            case "connective":
                return Op("->" if parts[1].type == "IMPLIES" else "<->", (sub(parts[0]), sub(parts[2])), span)
            case "temporal":
                return Temporal(parts[0].type.lower(), (sub(parts[2]),), self._interval(parts[1]), span)
            case "binary_temporal":
                args, kind, interval = (sub(parts[0]), sub(parts[3])), parts[1].type, self._interval(parts[2])
                if kind in ("SINCE", "UNTIL"):
                    return Temporal(kind.lower(), args, interval, span)
                negations = tuple(Op("not", (arg,), arg.span) for arg in args)
                dual = Temporal("since" if kind == "TRIGGER" else "until", negations, interval, span)
                return Op("not", (dual,), span)
            case "quantifier":
                bound = {name: self.fresh(name) for name in _names(parts[1])}
                body = self.formula(parts[2], {**scope, **bound}, definitions)
                return self._quantified(parts[0].type.lower(), list(bound.values()), body, tree)
            case "let":
                return self._let(tree, scope, definitions)
            case "grouping":
                return self._grouping(tree, scope, definitions)
            case "comparison":
                type_ = _Type(STRING if parts[1] == "SUBSTRING" else None)
                return Op(str(parts[1]), tuple(self._expect(part, type_, scope) for part in parts[::2]), span)
        written = [] if parts[-1] is None else parts[-1].children
        terms = [self.fresh("_") if _is_wildcard(arg) else self._term(arg, scope) for arg in written]
        wildcards = [term for term, arg in zip(terms, written, strict=True) if _is_wildcard(arg)]
        if tree.data == "matches":
            return self._matches(tree, terms, written, scope)
        return self._quantified("exists", wildcards, self._atom(tree, terms, written, definitions), tree)

    def _quantified(self, op: str, variables: Sequence[_Term], body: Expr, tree: Any) -> Expr:
        if len(variables) > MAX_NESTING:
            raise InputError.at(self._span(tree), f"this has more than the limit of {MAX_NESTING} variables")
        for variable in reversed(variables):
            body = Quantifier(op, variable.name, None, body, self._span(tree))
        return body

    def _atom(self, tree: Any, terms: list[_Term], written: list[Any], definitions: _Definitions) -> Expr:
        name, span = str(tree.children[0]), self._span(tree)
        if name in definitions:
            arity = len(definitions[name].parameters)
        elif name in self._events or name in BUILT_IN:
            arity = BUILT_IN.get(name) or len(self._events[name].fields)
        else:
            hint = suggestion(name, [*self._events, *definitions])
            raise InputError.at(self._span(tree.children[0]), f"'{name}' is not in the signature{hint}")
        if len(terms) != arity:
            raise InputError.at(
                span, f"'{name}' takes {arity} argument{'s' * (arity != 1)}, not {len(terms)}"
            )
        if name in definitions:
            parameters, body, outer = definitions[name]
            return self.formula(body, dict(zip(parameters, terms, strict=True)), outer)
        sorts = [INT] * arity if name in BUILT_IN else self._events[name].fields.values()
        for term, sort, arg in zip(terms, sorts, written, strict=True):
            self._unify(term.type, sort, arg)
        if name not in BUILT_IN:
            return Atom(name, tuple(term.expr for term in terms), span)
        clocks = {"tp": [HERE], "ts": [NOW], "tpts": [HERE, NOW]}[name]
        return conjunction(Op("=", (t.expr, clock), span) for t, clock in zip(terms, clocks, strict=True))

    def _matches(self, tree: Any, terms: list[_Term], written: list[Any], scope: _Scope) -> Expr:
        span, token = self._span(tree), tree.children[1].children[0]
        if not isinstance(token, Token) or token.type != "REGEX":
            raise InputError.at(self._span(tree.children[1]), 'MATCHES needs a pattern such as r"a.*b"')
        try:
            pattern = translate_pattern(token[2:-1])
        except re.error as error:
            raise InputError.at(self._span(token), f"this pattern is malformed: {error.msg}") from None
        if len(terms) > pattern.groups:
            raise InputError.at(span, f"the pattern has only {pattern.groups} groups")
        args = (self._expect(tree.children[0], STRING, scope), Const(pattern.pattern, STRING))
        parts = [Op("MATCHES", args, span)]
        for number, (term, arg) in enumerate(zip(terms, written, strict=True), 1):
            self._unify(term.type, STRING, arg)
            if not _is_wildcard(arg):
                parts.append(
                    Op("=", (term.expr, Op("MATCHES group", (*args, Const(number, INT)), span)), span)
                )
        return conjunction(parts)

    def _let(self, tree: Any, scope: _Scope, definitions: _Definitions) -> Expr:
        name, written, _, body, rest = tree.children
        parameters, free = _names(written), self.free(body)
        if sorted(parameters) != sorted(free):
            message = (
                f"the parameters of '{name}' must be the free variables of its body: ({', '.join(free)})"
            )
            raise InputError.at(self._span(name), message)
        # Checked here as well, since it may never be used. The names stay free for its uses.
        trial = _Reader(self._source, self._events, set())
        trial._size, trial._depth = self._size, self._depth
        trial.finished(trial.formula(body, {p: trial.fresh(p) for p in parameters}, definitions))
        self._size = trial._size
        return self.formula(rest, scope, {**definitions, name: _Definition(parameters, body, definitions)})

    def _grouping(self, tree: Any, scope: _Scope, definitions: _Definitions) -> Expr:
        result, op, subject, written, body = tree.children
        groups, free, span = _names(written), self.free(body), self._span(tree)
        for name in (subject, *(written.children if groups else ())):
            if name not in free:
                raise InputError.at(
                    self._span(name), f"'{name}' is not a free variable of the aggregated formula"
                )
        if result in groups:
            raise InputError.at(self._span(result), f"'{result}' is both the result and a group")
        inner = {name: scope[name] if name in groups else self.fresh(name) for name in free}
        formula, type_ = self.formula(body, inner, definitions), inner[subject].type
        self._unify(scope[result].type, {"CNT": INT, "AVG": FLOAT, "MED": FLOAT}.get(op) or type_, result)
        variables = [Var(term.name) for name, term in inner.items() if name not in groups]

        def typed(expr: Op) -> Expr:
            if op in ("SUM", "AVG", "MED"):
                self._number(type_, subject)
            sort = scope[result].type.sort()
            empty: Any = {INT: 0, STRING: "", FLOAT: float({"MIN": "inf", "MAX": "-inf"}.get(op, 0))}[sort]
            return expr if groups else Grouping.of(expr)._replace(default=Const(empty, sort)).formula(span)

        grouping = Grouping(str(op), scope[result].expr, inner[subject].expr, variables, formula, None)
        return self._when_typed(grouping.formula(span), typed)
