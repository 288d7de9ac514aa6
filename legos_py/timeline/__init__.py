"""A trace as a table for people."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from legos_py.logic.printer import show_duration, show_value
from legos_py.logic.theory import Theory
from legos_py.logic.trace import Event, Trace

if TYPE_CHECKING:
    from legos_py.evaluate import Violation


class Line(NamedTuple):
    time: str
    events: tuple[str, ...]
    note: str


def show_event(event: Event, theory: Theory) -> str:
    sorts = theory.events[event.name].fields
    args = (f"{name}={show_value(value, sorts[name])}" for name, value in event.args.items())
    return f"{event.name}({', '.join(args)})"


def lines(trace: Trace, theory: Theory, violation: Violation | None) -> list[Line]:
    notes: dict[int | None, str] = {}
    if violation is not None:
        if violation.lapse is not None:
            notes[violation.lapse[1]] = "this cuts it off"
        notes |= {violation.trigger: "it starts here", violation.point: "it breaks here"}
    return [
        Line(
            show_duration(point.time, theory.has_units),
            tuple(show_event(e, theory) for e in point.events),
            notes.get(index, ""),
        )
        for index, point in enumerate(trace)
    ]


def explain(violation: Violation, trace: Trace, theory: Theory) -> str:
    def time(stamp: int) -> str:
        return show_duration(stamp, theory.has_units)

    moment = time(trace[violation.point].time)
    text = f"At time {moment}, `{violation.part}` is {str(violation.truth).lower()}"
    if violation.values:
        text += " for " + ", ".join(f"{name} = {value}" for name, value in violation.values)
    if violation.lapse is not None:
        part, point = violation.lapse
        text += f"; `{part}` fails at {time(trace[point].time)}"
    elif violation.window is not None:
        start, end = violation.window
        if end is None:
            text += f"; the window starts at {time(start)}"
        elif start > end:
            text += "; the window is empty"
        elif violation.looks_back:
            text += f"; it looks at the whole past up to {time(end)}"
        else:
            text += f"; the window is {time(start)} to {time(end)}"
    return text + "."


def as_text(trace: Trace, theory: Theory, violation: Violation | None = None) -> str:
    table = lines(trace, theory, violation)
    width = max(len("time"), *(len(line.time) for line in table))
    rows = [f"point  {'time':>{width}}  events"]
    for index, line in enumerate(table):
        first, *others = line.events or ("(no events)",)
        rows.append(
            f"{index:>5}  {line.time:>{width}}  {first}" + (f"   <-- {line.note}" if line.note else "")
        )
        rows += [f"{'':>5}  {'':>{width}}  {event}" for event in others]
    return "\n".join(rows)
