"""A log in any format, as batches of time points."""

from __future__ import annotations

import re
from collections.abc import Iterator

from legos_py.evaluate.store import Point
from legos_py.logic.source import InputError
from legos_py.monitor.text import Log, Points

FORMATS = ("monpoly", "csv", "jsonl", "json")
_FIRST = re.compile(r"(?:\s|#[^\n]*+\n)*+(?:(@\s*+[\d-])|(\{|\[\s*+[{\]])|[^#@\[]|[@\[]\s*+\S)")


def _format(log: Log) -> str:
    text = ""
    for text in log.look_ahead():
        if found := _FIRST.match(text):
            return "monpoly" if found[1] else "json" if found[2] else "csv"
    return "monpoly" if text.lstrip().startswith(("#", "@")) else "csv"


def _points(log: Log) -> Points:
    kind = log.options.format or _format(log)
    if kind not in FORMATS:
        raise InputError.at(None, f"the formats of logs are {', '.join(FORMATS)}, and not {kind!r}")
    if kind == "monpoly":
        from legos_py.monitor.monpoly_log import read_monpoly

        return read_monpoly(log)
    from legos_py.monitor.csv_log import read_csv
    from legos_py.monitor.json_log import read_json
    from legos_py.monitor.records import time_points

    return time_points(read_csv(log) if kind == "csv" else read_json(log), log)


def batches(log: Log) -> Iterator[list[Point]]:
    """A batch ends where the reader would have to wait. What comes before an error is given first.

    `log.places` has the places of the batch that was given last.
    """
    batch: list[Point] = []
    try:
        for point in _points(log):
            if point is not None:
                batch.append(point)
            elif batch:
                yield batch
                batch = []
                log.places.clear()
    except InputError:
        yield batch
        raise
    yield batch
