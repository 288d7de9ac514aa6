"""A trace drawn in SVG: a lane for each kind of event, a column for each time point, and the violated window.

Columns are evenly spaced, because a trace often has gaps of a second beside gaps of a month.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from html import escape
from typing import NamedTuple

from legos_py.evaluate import Violation
from legos_py.logic.printer import show_duration
from legos_py.logic.theory import Theory
from legos_py.logic.trace import Trace
from legos_py.timeline import show_event

INK, FAINT, RULE, RED, PALE_RED, BLUE = "#1f2328", "#59636e", "#d1d9e0", "#b3261e", "#fde7e4", "#1f5fa8"
_LANE, _TOP, _LETTER = 28, 46, 7.5


class _Column(NamedTuple):
    time: int
    point: int | None  # None for an end of the window at which the trace has no time point


def draw(trace: Trace, theory: Theory, violation: Violation | None = None) -> str:
    columns, band = _columns(trace, violation)
    names = dict.fromkeys(event.name for point in trace for event in point.events)
    lanes = {name: _TOP + _LANE * row + _LANE // 2 for row, name in enumerate(names)}
    labels = [show_duration(column.time, theory.has_units) for column in columns]
    left = int(max(map(len, [*names, "point"])) * _LETTER) + 24
    step = max(int(max(5, *map(len, labels)) * _LETTER) + 20, min(130, 640 // len(columns)))
    axis = _TOP + _LANE * max(1, len(lanes)) + 6
    width, height = left + step * len(columns) + 60, axis + 44
    shapes = []

    def x(column: int) -> int:
        return left + step * column + step // 2

    if violation is not None and violation.window is not None and band is not None:
        start, end = (None if t is None else show_duration(t, theory.has_units) for t in violation.window)
        begin, finish = x(band[0]) - 26, width - 4 if end is None else x(band[1]) + 26
        caption = f"window: from {start} on" if end is None else f"window: {start} to {end}"
        if violation.looks_back:
            caption = f"the whole past up to {end}"
        shapes.append(
            f'<rect class="window" x="{begin}" y="22" width="{finish - begin}" height="{axis - 22}"'
            f' fill="{PALE_RED}" stroke="{RED}" stroke-dasharray="3 3"/>'
        )
        shapes.append(_text(begin, 15, caption, RED, "start"))
        width = max(width, begin + int(len(caption) * _LETTER))
    for name, y in lanes.items():
        shapes += [_line(left, y, width - 4, y, RULE), _text(left - 10, y + 4, name, INK, "end")]
    shapes += [_line(left, axis, width - 4, axis, INK), _text(left - 10, axis + 20, "time", FAINT, "end")]
    shapes.append(_text(left - 10, axis + 36, "point", FAINT, "end"))
    for index, (column, label) in enumerate(zip(columns, labels, strict=True)):
        shapes.append(_text(x(index), axis + 20, label, RED if column.point is None else INK))
        if column.point is None:
            continue
        breaks = violation is not None and column.point == violation.point
        colour = RED if breaks else BLUE
        shapes.append(_line(x(index), _TOP - 4, x(index), axis + 5, RED if breaks else RULE))
        shapes.append(_text(x(index), axis + 36, str(column.point), FAINT))
        if breaks or (violation is not None and column.point == violation.trigger):
            shapes.append(_text(x(index), _TOP - 9, "breaks" if breaks else "starts", colour))
        grouped: dict[str, list[str]] = {}
        for event in trace[column.point].events:
            grouped.setdefault(event.name, []).append(show_event(event, theory))
        for name, events in grouped.items():
            fill = "#fff" if theory.events[name].auxiliary else colour
            tip = escape("\n".join(events))
            shapes.append(
                f'<circle cx="{x(index)}" cy="{lanes[name]}" r="6" fill="{fill}" stroke="{colour}"'
                f' stroke-width="2"><title>{tip}</title></circle>'
            )
            if len(events) > 1:
                shapes.append(_text(x(index) + 10, lanes[name] - 4, str(len(events)), colour, "start"))
    return (
        f'<svg class="timeline" role="img" aria-label="Timeline" width="{width}" height="{height}"'
        f' font-family="monospace" font-size="12" style="max-width:none">{"".join(shapes)}</svg>'
    )


def _columns(trace: Trace, violation: Violation | None) -> tuple[list[_Column], tuple[int, int] | None]:
    """The columns, and the first and the last that the window covers."""
    columns = [_Column(point.time, index) for index, point in enumerate(trace)]
    if violation is None or violation.window is None:
        return columns, None
    start, end = violation.window
    if end is not None and end < start:
        return columns, None
    stamps = [point.time for point in trace]
    if violation.inside is not None:
        first, stop = violation.inside[0], violation.inside[1] + 1
    else:
        first, stop = bisect_left(stamps, start), len(stamps) if end is None else bisect_right(stamps, end)
    covered = columns[first:stop]
    if not covered or (start < covered[0].time and (first == 0 or stamps[first - 1] < start)):
        covered.insert(0, _Column(start, None))
    if end is not None and covered[-1].time < end and (stop == len(stamps) or end < stamps[stop]):
        covered.append(_Column(end, None))
    return [*columns[:first], *covered, *columns[stop:]], (first, first + len(covered) - 1)


def _line(x1: int, y1: int, x2: int, y2: int, colour: str) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{colour}"/>'


def _text(x: int, y: int, text: str, colour: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" text-anchor="{anchor}">{escape(text)}</text>'
