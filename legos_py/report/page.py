"""One self-contained HTML page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from hashlib import sha256
from html import escape
from importlib.metadata import version

from legos_py.analysis import Result, Status
from legos_py.analysis.markup import result_html, verdict_html
from legos_py.timeline.drawing import FAINT, INK, RULE

_STYLE = f"""
body {{ font: 15px/1.45 system-ui, sans-serif; color: {INK}; background: #fff; max-width: 960px;
        margin: 24px auto; padding: 0 16px; overflow-wrap: break-word }}
h1 {{ font-size: 24px; margin-bottom: 0 }}
p {{ margin: 8px 0 }}
#summary {{ border-collapse: collapse; width: 100% }}
#summary td, #summary th {{ text-align: left; vertical-align: top; padding: 4px 16px 4px 0;
                            border-bottom: 1px solid {RULE} }}
#summary a {{ overflow-wrap: anywhere }}
footer {{ color: {FAINT}; font-size: 12px; overflow-wrap: anywhere }}
@media print {{ .result {{ break-inside: avoid }} * {{ print-color-adjust: exact }} }}
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_TALLY = {Status.FAILED: "failed", Status.UNDECIDED: "undecided", Status.OK: "passed"}


def html_report(results: Iterable[Result], title: str, figures: Mapping[str, str] | None = None) -> str:
    """`figures` maps a result's name to SVG or HTML, which goes in as it is: escape users' text in it.

    The page runs no script and loads nothing.
    """
    results, figures = list(results), figures or {}
    counts = Counter(result.status for result in results)
    tally = ", ".join(f"{counts[status]} {word}" for status, word in _TALLY.items() if counts[status])
    rows = "".join(
        f'<tr><td>{escape(result.kind)}</td><td><a href="#result-{index}">{escape(result.name)}</a></td>'
        f"<td>{verdict_html(result)}</td><td>{_basis(result)}</td></tr>"
        for index, result in enumerate(results, 1)
    )
    head = "<tr><th>Kind</th><th>Name</th><th>Verdict</th><th>It rests on</th></tr>"
    sections = "\n".join(
        f'<section id="result-{index}">{result_html(result, figures.get(result.name, ""))}</section>'
        for index, result in enumerate(results, 1)
    )
    summary = (
        f'<p>{tally}.</p><table id="summary">{head}{rows}</table>' if rows else "<p>Nothing to report.</p>"
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>{summary}\n{sections}\n{_footer(results)}</body></html>\n"
    )


def _basis(result: Result) -> str:
    if result.answer == "sat":
        return "an example" if result.trace is None else f"a trace of volume {result.volume}"
    if result.answer == "unknown":
        known = result.ruled_out is not None
        return f"no proof; no trace has volume {result.ruled_out} or less" if known else "no proof"
    if result.answer == "bounded-unsat":
        return "a proof up to a bound only" + ("" if result.bound is None else f": volume {result.bound}")
    return "a proof without a bound" + (", which needs the trace to end" if result.needs_end else "")


def _footer(results: list[Result]) -> str:
    """Names the exact texts that the verdicts are about."""
    spans = [result.span for result in results]
    for theory in {id(result.theory): result.theory for result in results}.values():
        spans += [requirement.span for requirement in theory.requirements]
        spans += [event.span for event in theory.events.values()]
    digests = "".join(
        f"<p>{escape(source.name)}: SHA-256 of the text "
        f"{sha256(source.text.encode(errors='replace')).hexdigest()}</p>"
        for source in dict.fromkeys(span.source for span in spans if span is not None)
    )
    return f"<footer><p>Made by legos-py {version('legos-py')}.</p>{digests}</footer>"
