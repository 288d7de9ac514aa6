"""One result in HTML, for a report and for a notebook. Styles are inline, as notebooks drop style sheets."""

from __future__ import annotations

from html import escape

from legos_py import timeline
from legos_py.analysis.result import Result, Status
from legos_py.logic.printer import quote, show
from legos_py.logic.source import Span
from legos_py.logic.theory import Statement
from legos_py.timeline.drawing import FAINT, INK, PALE_RED, RED, RULE, draw

_COLOURS = {Status.OK: "#1a7f37", Status.UNDECIDED: "#8a5a00"}
_CELL = "padding:2px 14px 2px 6px;text-align:left;vertical-align:top"


def verdict_html(result: Result) -> str:
    return f'<b class="verdict" style="color:{_COLOURS.get(result.status, RED)}">{escape(result.verdict)}</b>'


def result_html(result: Result, figure: str = "") -> str:
    """`figure` is trusted markup. All other text is escaped."""
    prose = "" if result.prose is None else f'<p style="color:{FAINT}"><i>{escape(result.prose)}</i></p>'
    source = ""
    if result.span is not None:
        source = _source(result.span, result.violation and result.violation.span)
    # The classes keep a notebook from reading dollar signs as mathematics.
    return (
        f'<div class="result tex2jax_ignore mathjax_ignore" style="background:#fff;color:{INK};'
        f'border:1px solid {RULE};border-radius:6px;padding:0 16px 8px;margin:16px 0;overflow-wrap:anywhere">'
        f'<h3 style="margin:10px 0">{escape(result.kind)} {escape(result.name)}: {verdict_html(result)}</h3>'
        f"{prose}{source}{_evidence(result, figure)}</div>"
    )


def _evidence(result: Result, figure: str = "") -> str:
    parts = [f"<p>{_sentence(remark)}</p>" for remark in result.remarks()]
    if members := result.core_statements():
        parts.append(f'<div class="core">{"".join(map(_statement, members))}</div>')
    if figure:
        parts.append(f'<div class="figure" style="overflow-x:auto">{figure}</div>')
    if result.listing is not None:
        parts.append(_block("", escape(result.listing)))
    if result.trace is not None:
        picture = draw(result.trace, result.theory, result.violation)
        parts.append(f'<div style="overflow-x:auto">{picture}</div>')
        rows = [_row("th", ("point", "time", "events", ""), False)]
        for index, line in enumerate(timeline.lines(result.trace, result.theory, result.violation)):
            cells = (str(index), line.time, "\n".join(line.events) or "(no events)", line.note)
            rows.append(_row("td", cells, result.violation is not None and index == result.violation.point))
        parts.append(
            f'<table style="border-collapse:collapse;font:13px monospace;margin:8px 0;color:{INK}">'
            f"{''.join(rows)}</table>"
        )
    for number, other in enumerate(result.alternatives, 2):
        parts.append(f"<h4>Trace {number}</h4>{_evidence(other)}")
    return "".join(parts)


def _row(tag: str, cells: tuple[str, ...], is_marked: bool) -> str:
    inner = "".join(
        f'<{tag} style="{_CELL};white-space:{"pre-wrap" if index == 2 else "nowrap"}">{escape(cell)}</{tag}>'
        for index, cell in enumerate(cells)
    )
    background = PALE_RED if is_marked else "#fff"
    return f'<tr style="border-bottom:1px solid {RULE};background:{background}">{inner}</tr>'


def _sentence(text: str) -> str:
    pieces = escape(text).split("`")
    if len(pieces) % 2 == 0:
        return escape(text)
    return "".join(f"<code>{piece}</code>" if index % 2 else piece for index, piece in enumerate(pieces))


def _statement(statement: Statement) -> str:
    if statement.span is not None:
        return _source(statement.span, None)
    prose = "" if statement.prose is None else f" {quote(statement.prose)}"
    return _block("", escape(f"{statement.kind} {statement.name}{prose}:\n    {show(statement.formula)}"))


def _source(span: Span, marked: Span | None) -> str:
    text = span.source.text
    body = escape(span.text)
    if marked and marked.source == span.source and span.start <= marked.start <= marked.end <= span.end:
        before, after = escape(text[span.start : marked.start]), escape(text[marked.end : span.end])
        body = f'{before}<mark style="background:{PALE_RED};color:{RED}">{escape(marked.text)}</mark>{after}'
    return _block(f"{span.source.name}:{span.line}", body)


def _block(caption: str, body: str) -> str:
    return (
        f'<div style="font-size:12px;color:{FAINT};margin-top:8px">{escape(caption)}</div>'
        f'<pre style="background:#f6f8fa;color:{INK};margin:2px 0 8px;padding:8px 12px;white-space:pre-wrap;'
        f'tab-size:4;font-size:13px">{body}</pre>'
    )
