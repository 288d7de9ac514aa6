"""Policies from files, and traces as MonPoly's logs."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike, fspath

from legos_py.logic.source import read_source
from legos_py.logic.trace import Trace
from legos_py.monpoly.formulas import Policy, read_policy
from legos_py.monpoly.signature import read_signature, signature_beside

Path = str | PathLike[str]


def load_policy(path: Path, signature: Path | None = None) -> Policy:
    """Without `signature`, the `.sig` file beside the policy is used."""
    source = read_source(path)
    events = read_signature(read_source(signature or signature_beside(fspath(path))))
    return read_policy(source, events)


def show_tuple(values: Iterable[object]) -> str:
    """As MonPoly prints it. Its strings keep their backslashes, so they need no escaping."""
    return "(" + ",".join([f'"{v}"' if type(v) is str else _number(v) for v in values]) + ")"


def _number(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def write_log(trace: Trace) -> str:
    """The trace of a question about policies, with reals rounded to floats."""
    lines = []
    for time, events in trace:
        # In quotes, since `+` in an exponent is not part of a bare word.
        rows = [[v if isinstance(v, int | str) else repr(float(v)) for v in event.values] for event in events]
        lines.append(
            " ".join([f"@{time}", *[e.name + show_tuple(r) for e, r in zip(events, rows, strict=True)]])
        )
    return "\n".join(lines) + "\n"
