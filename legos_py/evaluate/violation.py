"""Where a false formula goes wrong: the part, the moment and the values."""

# Annotations are not postponed here: a NamedTuple would compile each at start-up.
from typing import Any, NamedTuple

from legos_py.evaluate.evaluator import Environment, Evaluator, Occurrence
from legos_py.logic.printer import as_written, show_value
from legos_py.logic.sorts import Sort
from legos_py.logic.source import Span
from legos_py.logic.syntax import PAST, POINTS, At, Const, Expr, Field, Op, Quantifier, Temporal, Var, walk


class Violation(NamedTuple):
    part: str  # the subformula, as the user wrote it
    truth: bool  # what it is at `point`, and must not be
    point: int  # an index into the trace
    trigger: int | None  # the earlier or later time point whose obligation this breaks
    values: tuple[tuple[str, str], ...]  # variables and their values
    window: tuple[int, int | None] | None  # the stamps that the failing temporal operator looks at
    inside: tuple[int, int] | None = None  # the first and the last time point in the window
    span: Span | None = None  # of `part`
    looks_back: bool = False  # the window is the past without a limit, so its end is no deadline
    lapse: tuple[str, int] | None = None  # the left side of `since` or `until`, and the point where it fails

    def to_json(self) -> dict[str, Any]:
        return {
            "part": self.part,
            "truth": self.truth,
            "point": self.point,
            "trigger": self.trigger,
            "values": dict(self.values),
            "window": self.window and list(self.window),
            "lapse": self.lapse and {"part": self.lapse[0], "point": self.lapse[1]},
        }


def find_violation(formula: Expr, evaluator: Evaluator) -> Violation:
    """Follow the false formula down for as long as one of its parts is to blame on its own."""
    expr, truth, point = formula, False, 0
    environment: Environment = {}
    values: list[tuple[str, str]] = []
    moments: list[int] = []
    windowed: tuple[Temporal, int] | None = None
    shown = expr

    def has(part: Expr, wanted: bool, at: int) -> bool:
        return evaluator.holds(part, at, environment) == wanted

    while True:
        match expr:
            case Op("not"):
                expr, truth = expr.args[0], not truth
            case Op("->") if not truth:
                expr = expr.args[1]
            case Op("and" | "or") if (expr.op == "or") == truth:
                expr = next(arg for arg in expr.args if has(arg, truth, point))
            case Op("and") if sum(not _is_plain(arg) for arg in expr.args) == 1:
                # The comparisons around it only select the case.
                expr = next(arg for arg in expr.args if not _is_plain(arg))
            case At(owner, body):
                expr, point = body, environment[owner].point
            case Quantifier() if (expr.op == "exists") == truth:
                environment[expr.name] = value = evaluator.witness(expr, point, environment)
                if isinstance(value, Occurrence):
                    moments.append(value.point)
                    values.append((expr.name, _describe(value)))
                elif isinstance(expr.domain, Sort) and not expr.name.startswith("_"):
                    values.append((expr.name, show_value(value, expr.domain)))
                expr = expr.body
            case Temporal(args=(operand,)):
                if expr.op != "initially" and (moments or expr.interval.high is not None):
                    windowed = expr, point
                looks_at = evaluator.window(expr, point)
                decides = (expr.op in ("always", "historically")) != truth or expr.op in (
                    "initially",
                    "prev",
                    "next",
                )
                if not (decides and looks_at):
                    break
                expr, point = operand, next(at for at in looks_at if has(operand, truth, at))
                moments.append(point)
            case _:
                windowed = (expr, point) if isinstance(expr, Temporal) else windowed
                break
        shown = expr
    if isinstance(shown, Temporal) or not moments:
        moments.append(point)
    objects = [value.point for value in environment.values() if isinstance(value, Occurrence)]
    moment = max(objects) if objects and moments[-1] in objects else moments[-1]
    window = inside = None
    if windowed is not None:
        window = _stamps(windowed[0], evaluator.stamps[windowed[1]])
        seen = evaluator.window(*windowed)
        inside = (min(seen), max(seen)) if seen else None
    trigger = moments[0] if moments[0] != moment else None
    looks_back = windowed is not None and windowed[0].op in PAST and windowed[0].interval.high is None
    lapse = None if truth else _lapse(expr, point, evaluator, environment)
    return Violation(
        as_written(shown),
        truth,
        moment,
        trigger,
        tuple(values),
        window,
        inside,
        shown.span,
        looks_back,
        lapse,
    )


def _lapse(expr: Expr, point: int, evaluator: Evaluator, environment: Environment) -> tuple[str, int] | None:
    """Where a false `since` or `until` is cut off from the nearest point that meets its right side."""
    if not isinstance(expr, Temporal) or expr.op not in ("since", "until"):
        return None
    left, right = expr.args
    for anchor in sorted(evaluator.window(expr, point), reverse=expr.op == "since"):
        if evaluator.holds(right, anchor, environment):
            between = range(anchor + 1, point + 1) if expr.op == "since" else range(point, anchor)
            return as_written(left), next(at for at in between if not evaluator.holds(left, at, environment))
    return None


def _is_plain(expr: Expr) -> bool:
    return all(isinstance(part, Op | Field | Var | Const) for part in walk(expr))


def _stamps(expr: Temporal, now: int) -> tuple[int, int | None]:
    low, high = expr.interval
    if expr.op in PAST:
        return 0 if high is None else max(0, now - high), now - low
    return now + low, None if high is None else now + high


def _describe(occurrence: Occurrence) -> str:
    where = f"time point {occurrence.point}"
    return where if occurrence.event == POINTS else f"the {occurrence.event} in {where}"
