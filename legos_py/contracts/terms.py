"""The symbolic values that lambdas are run on. Each operator means what it means in Python, or refuses."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NoReturn

from legos_py.contracts import capture
from legos_py.contracts.agreement import Agreement
from legos_py.contracts.binders import renamed
from legos_py.contracts.calls import EffectType, Vocabulary, describe, exact, merged, no_field
from legos_py.contracts.capture import refuse
from legos_py.contracts.methods import Methods
from legos_py.contracts.peeking import Symbolic
from legos_py.logic.folding import all_of, any_of, choice, operation, opposite
from legos_py.logic.printer import show
from legos_py.logic.sorts import STRING
from legos_py.logic.source import InputError, suggestion
from legos_py.logic.syntax import (
    FALSE,
    STAMP,
    Const,
    Expr,
    Field,
    Op,
    constant,
    free_names,
    operands,
    position,
    sort_of,
    stamp,
)

ZERO = constant(0)
_JUNCTIONS = {"and": all_of, "or": any_of}


def tree(value: Any) -> Expr:
    if isinstance(value, Term):
        return value._tree
    try:
        return constant(exact(value))
    except InputError as error:
        refuse(error.diagnostics[0].message)


def vocabulary(*values: Any) -> Vocabulary:
    effects: Vocabulary = {}
    for value in values:
        if isinstance(value, Term):
            effects = merged(effects, value._effects)
    return effects


def term(expr: Expr, effects: Vocabulary) -> Term:
    return (Contract if sort_of(expr).kind == "bool" else Term)(expr, effects)


def truth(expr: Expr) -> Expr:
    sort = sort_of(expr)
    if sort.kind == "bool":
        return expr
    if sort.kind == "enum" and "" not in sort.values:
        return constant(True)
    return opposite(equal(expr, ZERO if sort.is_number else constant("")))


def number(expr: Expr) -> Expr:
    sort = sort_of(expr)
    if sort.kind == "bool":
        return choice(expr, constant(1), ZERO)
    if not sort.is_number:
        refuse("texts can only be compared with ==, != and 'in' a collection")
    return expr


def as_text(expr: Expr) -> Expr:
    """A member of an enumeration as a string."""
    sort = sort_of(expr)
    if sort.kind != "enum":
        return expr
    text: Expr = constant(sort.values[0])
    for value in sort.values[1:]:
        text = choice(operation("=", expr, Const(value, sort)), constant(value), text)
    return text


def alike(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """Two terms, brought to one sort."""
    one, other = sort_of(left), sort_of(right)
    if one.mixes_with(other):
        return left, right
    texts = [sort.kind in ("string", "enum") for sort in (one, other)]
    if texts[0] != texts[1]:
        refuse(f"this puts {describe(one)} beside {describe(other)}, which can never be equal")
    return (as_text(left), as_text(right)) if texts[0] else (number(left), number(right))


def equal(left: Expr, right: Expr) -> Expr:
    if isinstance(left, Const) and not isinstance(right, Const):
        left, right = right, left
    sort = sort_of(left)
    if sort.kind == "enum" and isinstance(right, Const) and right.sort == STRING:
        if right.value not in sort.values:
            refuse(f"{right.value!r} is not {describe(sort)}{suggestion(str(right.value), sort.values)}")
        right = Const(right.value, sort)
    left, right = alike(left, right)
    return (
        choice(left, right, opposite(right)) if sort_of(left).kind == "bool" else operation("=", left, right)
    )


def joined(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    """`if`. On formulas it recovers the `and` and `or` that Python turned into jumps."""
    if sort_of(then).kind == "bool" and not any(isinstance(part, Const) for part in (then, otherwise)):
        for op, join in _JUNCTIONS.items():
            left, right = operands(op, then), operands(op, otherwise)
            if shared := set(left) & set(right):
                rest = [join(part for part in side if part not in shared) for side in (left, right)]
                return join([joined(condition, *rest), *(part for part in left if part in shared)])
    return choice(condition, then, otherwise)


def _divided(op: str, left: Expr, right: Expr) -> Expr:
    left, right = number(left), number(right)
    if not isinstance(right, Const) or not right.value:
        refuse("a divisor must be a constant other than zero")
    if op == "/":
        return operation("*", left, constant(1 / Fraction(right.value)))
    if "real" in (sort_of(left).kind, right.sort.kind):
        refuse("// and % are captured on whole numbers only")
    # Python rounds down, and the logic towards zero.
    rest = operation("mod", operation("+", operation("mod", left, right), right), right)
    return rest if op == "%" else operation("div", operation("-", left, rest), right)


def _combined(op: str, left: Expr, right: Expr) -> Expr:
    if op in ("=", "!="):
        return equal(left, right) if op == "=" else opposite(equal(left, right))
    if op in ("/", "//", "%"):
        return _divided(op, left, right)
    if op in ("and", "or", "xor"):
        if sort_of(left).kind != "bool" or sort_of(right).kind != "bool":
            refuse("&, | and ^ join conditions; put each comparison in parentheses")
        return opposite(equal(left, right)) if op == "xor" else _JUNCTIONS[op]([left, right])
    return operation(op, number(left), number(right))


def _binary(op: str, *, swapped: bool = False) -> Callable[[Term, Any], Any]:
    def method(self: Term, other: Any) -> Term:
        args = (tree(other), self._tree) if swapped else (self._tree, tree(other))
        return term(_combined(op, *args), vocabulary(self, other))

    return method


def _comparison(op: str) -> Callable[[Term, Any], Contract]:
    return _binary(op)


def _uncaptured(what: str) -> Callable[..., NoReturn]:
    return lambda *args: refuse(f"{what} cannot be captured")


class _Symbolic(Symbolic):
    """What would turn a symbolic value into a concrete one."""

    __hash__ = _uncaptured("looking a value up in this set or dict (use one_of)")
    __int__ = __float__ = __index__ = __round__ = __trunc__ = _uncaptured("converting or rounding a value")
    __len__ = __iter__ = __getitem__ = __contains__ = _uncaptured("looking inside a value")
    __pow__ = __rpow__ = _uncaptured("a power")

    def _show(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return (
            refuse("turning a value into text cannot be captured") if capture.is_running() else self._show()
        )


class Term(_Symbolic):
    """A field, an input, a count or a sum, or arithmetic on those."""

    def __init__(self, expr: Expr, effects: Vocabulary) -> None:
        self._tree = expr
        self._effects = effects

    __add__, __radd__ = _binary("+"), _binary("+", swapped=True)
    __sub__, __rsub__ = _binary("-"), _binary("-", swapped=True)
    __mul__, __rmul__ = _binary("*"), _binary("*", swapped=True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", swapped=True)
    __floordiv__, __rfloordiv__ = _binary("//"), _binary("//", swapped=True)
    __mod__, __rmod__ = _binary("%"), _binary("%", swapped=True)
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    __eq__, __ne__ = _comparison("="), _comparison("!=")  # type: ignore[assignment]
    __and__, __rand__ = _comparison("and"), _binary("and", swapped=True)
    __or__, __ror__ = _comparison("or"), _binary("or", swapped=True)
    __xor__ = __rxor__ = _comparison("xor")
    __hash__ = _Symbolic.__hash__  # type: ignore[assignment]

    def __neg__(self) -> Term:
        return Term(operation("neg", number(self._tree)), self._effects)

    def __abs__(self) -> Term:
        value = number(self._tree)
        return Term(choice(operation("<", value, ZERO), operation("neg", value), value), self._effects)

    def __bool__(self) -> bool:
        condition = truth(self._tree)
        if isinstance(condition, Const) and capture.is_running():
            return bool(condition.value)
        return capture.decide(condition, self._effects)

    def __getattr__(self, name: str) -> NoReturn:
        if capture.is_running() and not name.startswith("_"):
            refuse(f".{name} cannot be captured; a value can be compared, and a number calculated with")
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def _is_in(self, values: Iterable[Any]) -> Contract:
        return one_of(self, values)

    def _show(self) -> str:
        return show(self._tree)


class Contract(Term, Methods):
    """A condition on runs. `&`, `|` and `~` are and, or and not."""

    def __init__(self, expr: Expr, effects: Vocabulary, name: str = "contract") -> None:
        super().__init__(expr, effects)
        self._name = name

    def __invert__(self) -> Contract:
        return Contract(opposite(self._tree), self._effects)

    def named(self, name: str) -> Contract:
        """The same contract, under the name that answers and renderings show."""
        return Contract(self._tree, self._effects, name)

    def beside(self, *others: Any) -> Contract:
        """The same contract, on runs that may also have these effects, or those of these contracts."""
        effects = self._effects
        for other in others:
            effects = merged(effects, other._effects)
        return Contract(self._tree, effects, self._name)

    def _agreement(self) -> Agreement:
        formula = renamed(self._tree, {}, 0, lambda depth: f"bound{depth}")
        if free_names(formula):
            raise InputError.at(None, "this speaks of an effect or an input outside the lambda that binds it")
        return Agreement(self._name, renamed(formula, {}, 0), self._effects)

    def _show(self) -> str:
        return f"<Contract {show(self._tree)}>"


def _ordering(op: str) -> Callable[[Record, Any], Contract]:
    def method(self: Record, other: Any) -> Contract:
        if not isinstance(other, Record):
            refuse("an effect can only be compared with another effect; did you mean one of its fields?")
        places = (position(self._name), position(other._name))
        if self._name == other._name:
            return Contract(operation(op, ZERO, ZERO), {})
        if op not in ("=", "!="):
            return Contract(Op(op, places), {})
        same = Op("same", places) if self._type == other._type else FALSE
        return Contract(same if op == "=" else opposite(same), {})

    return method


class Record(_Symbolic):
    """The effect that a lambda is asked about. `a < b` says that a happens before b."""

    def __init__(self, name: str, effect: EffectType) -> None:
        self._name = name
        self._type = effect

    __lt__, __le__, __gt__, __ge__ = _ordering("<"), _ordering("<="), _ordering(">"), _ordering(">=")
    __eq__, __ne__ = _ordering("="), _ordering("!=")  # type: ignore[assignment]
    __hash__ = _Symbolic.__hash__  # type: ignore[assignment]
    __bool__ = _uncaptured("the truth of a whole effect")

    def __getattr__(self, name: str) -> Term:
        if name == STAMP:
            return Term(stamp(self._name), {})
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self._type.fields:
            refuse(no_field(self._type, name))
        return term(Field(self._name, name, self._type.fields[name]), {})

    def _show(self) -> str:
        return f"<{self._type.name} {self._name}>"


def one_of(value: Any, values: Iterable[Any]) -> Contract:
    """`value in values`, for any collection and without branching."""
    if isinstance(values, str):
        refuse("one_of takes a collection of values, not one text")
    subject, members = tree(value), capture.in_fixed_order(values)
    return Contract(any_of(equal(subject, tree(member)) for member in members), vocabulary(value, *members))
