"""A run drawn on the user's own diagram, as SVG from the file's coordinates."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from legos_py.analysis import Result
from legos_py.process.diagram import ACTIVITIES, EVENTS, GATEWAYS, Diagram, Shape

_IDLE, _TAKEN, _FAULT = "#8a919c", "#1558b0", "#c5221f"
_FILLS = {_IDLE: "#ffffff", _TAKEN: "#e3eefc", _FAULT: "#fde7e6"}
_MARKS = {"exclusiveGateway": "&#215;", "parallelGateway": "+", "inclusiveGateway": "&#9675;"}
_LINES = {"sequenceFlow": "none", "messageFlow": "7 5"}
_FRAMES = ("participant", "lane")
_MARGIN, _LINE_HEIGHT, _LETTER_WIDTH = 30, 13, 6.2


def draw(diagram: Diagram, result: Result) -> str | None:
    """None if the result points at nothing, or the file has no coordinates."""
    path, faults = result.extra["path"] or [], set(result.extra["elements"])
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, step in enumerate((step for step in path if step["completes"]), 1):
        numbers[step["id"]].append(number)
    taken = {key for step in path for key in (step["id"], *step["flows"])}
    colours = dict.fromkeys(taken, _TAKEN) | dict.fromkeys(faults, _FAULT)
    planes = [plane for plane in diagram.planes if any(shape.element in colours for shape in plane)]
    return "".join(_plane(plane, colours, numbers) for plane in planes) or None


def _plane(shapes: tuple[Shape, ...], colours: dict[str, str], numbers: dict[str, list[int]]) -> str:
    xs, ys = zip(*(point for shape in shapes for point in (*shape.points, *shape.label)), strict=True)
    left, top = min(xs) - _MARGIN, min(ys) - _MARGIN
    width, height = max(xs) - left + _MARGIN, max(ys) - top + 2 * _MARGIN
    parts = [f'<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="#fff"/>']
    for shape in sorted(
        shapes, key=lambda s: (s.kind not in _FRAMES, not s.is_open, s.kind == "boundaryEvent")
    ):
        colour = colours.get(shape.element, _IDLE)
        state = {_IDLE: "idle", _TAKEN: "taken", _FAULT: "fault"}[colour]
        body = "".join(_shape(shape, colour, numbers.get(shape.element, [])))
        parts.append(f'<g data-element="{escape(shape.element)}" class="{state}">{body}</g>')
    return (
        f'<svg role="img" aria-label="The run on the diagram" viewBox="{left} {top} {width} {height}" '
        f'style="width:100%;max-width:{width}px" font-family="sans-serif" font-size="11" '
        'text-anchor="middle">'
        f"{''.join(parts)}</svg>"
    )


def _shape(shape: Shape, colour: str, numbers: list[int]) -> Iterator[str]:
    weight = 1.2 if colour == _IDLE else 2.6
    pen = f'stroke="{colour}" stroke-width="{weight * (1.8 if shape.kind == "endEvent" else 1):.1f}"'
    paint = f'{pen} fill="{_FILLS[colour]}"'
    (x1, y1), (x2, y2) = shape.points[-2:]
    x, y, width, height = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
    if shape.kind in _LINES or shape.kind.endswith("ssociation"):
        points = " ".join(f"{a},{b}" for a, b in shape.points)
        dashes = _LINES.get(shape.kind, "2 4")
        yield f'<polyline points="{points}" fill="none" {pen} stroke-dasharray="{dashes}"/>'
        back = complex(-width, -height) / (abs(complex(width, height)) or 1) * 10
        tips = (complex(x2, y2) + back * complex(1, side) for side in (0.4, -0.4))
        head = " ".join(f"{tip.real:.1f},{tip.imag:.1f}" for tip in tips)
        yield f'<polygon points="{x2},{y2} {head}" fill="{colour}"/>'
    elif shape.kind in EVENTS:
        yield f'<circle cx="{x}" cy="{y}" r="{abs(width) / 2}" {paint}/>'
        if shape.kind not in ("startEvent", "endEvent"):
            yield f'<circle cx="{x}" cy="{y}" r="{abs(width) * 0.38}" fill="none" stroke="{colour}"/>'
    elif shape.kind in GATEWAYS:
        yield f'<polygon points="{x},{y1} {x2},{y} {x},{y2} {x1},{y}" {paint}/>'
        mark = _MARKS.get(shape.kind, "&#9678;")
        yield f'<text x="{x}" y="{y + 9}" font-size="26" fill="{colour}">{mark}</text>'
    else:
        is_frame = shape.kind in (*_FRAMES, "group") or shape.is_open
        box = f'x="{x1}" y="{y1}" width="{width}" height="{height}" rx="{9 * (shape.kind in ACTIVITIES)}"'
        yield f'<rect {box} {pen} fill="none"/>' if is_frame else f"<rect {box} {paint}/>"
    if shape.kind in _FRAMES:
        yield f'<g transform="translate({x1 + 15},{y}) rotate(-90)">{_text(shape.name, 0, 0, height)}</g>'
    elif shape.is_open:
        yield _text(shape.name, x, y1 + 12, width)
    elif shape.kind in (*ACTIVITIES, "textAnnotation"):
        yield _text(shape.name, x, y, width - 6)
    elif shape.label:
        (a, b), (c, d) = shape.label
        yield _text(shape.name, (a + c) / 2, (b + d) / 2, max(c - a, 90))
    else:
        yield _text(shape.name, x, y - 10 if shape.kind in _LINES else y2 + 18, 110)
    if numbers:
        order = ", ".join(map(str, numbers[:4])) + "..." * (len(numbers) > 4)
        yield f'<text x="{x1}" y="{y1 - 5}" font-size="13" font-weight="bold" fill="{colour}">{order}</text>'


def _text(text: str, x: float, y: float, width: float) -> str:
    lines = textwrap.wrap(text, max(int(width / _LETTER_WIDTH), 8), break_long_words=False)
    top = y - (len(lines) - 1) * _LINE_HEIGHT / 2 + 4
    return "".join(
        f'<text x="{x}" y="{top + row * _LINE_HEIGHT}" fill="#222">{escape(line)}</text>'
        for row, line in enumerate(lines)
    )
