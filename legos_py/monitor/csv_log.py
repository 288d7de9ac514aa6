"""Logs as tables: a header, and a row for each event."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterator
from itertools import islice

from legos_py.evaluate.store import Row, picker
from legos_py.monitor.cells import Clock, value_reader
from legos_py.monitor.records import Layout, Record, values_of
from legos_py.monitor.text import Log

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 50


def _header(lines: Iterator[str], log: Log) -> tuple[int, str, list[str], Layout] | None:
    """The first line that names a time and an event column. None if there is no text at all."""
    first = 0
    for number, line in enumerate(islice(lines, _MAX_TITLE_LINES), 1):
        first = first or number * bool(line.strip())
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            try:
                names = [
                    cell.strip()
                    for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                ]
                layout = Layout(names, log)
            except (ValueError, csv.Error) as error:
                raise log.error(number, f"in the header, {error}") from None
            if layout.time is not None and layout.event is not None:
                return number, separator, names, layout
            if any(map(log.spelt, names)) and any(name[:1].isdigit() for name in names):
                raise log.error(number, f"this looks like an event, but no header comes before it: {_ADVICE}")
    if first:
        raise log.error(
            first, f"this is not a MonPoly log or JSON, and as a table it has no header: {_ADVICE}"
        )
    return None


_ADVICE = "it needs the columns 'time' and 'event', or those that --time-column and --event-column name"


def read_csv(log: Log) -> Iterator[Record | None]:
    lines = log.lines()
    if (header := _header(lines, log)) is None:
        return
    above, separator, names, layout = header
    assert layout.time is not None and layout.event is not None
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    clock, buffered = Clock(log), log.buffered
    clock.is_dated = "date" in names[layout.time].casefold()
    decoders: dict[str, Callable[[list[str]], list[tuple[str, Row]]]] = {}

    def decoder(spelling: str) -> Callable[[list[str]], list[tuple[str, Row]]]:
        name = log.spelt(spelling)
        if name is None:
            log.unknown(spelling, line)
            return lambda cells: []
        event = log.events[name]
        pick = picker(layout.columns(event))
        readers = [value_reader(sort, separator != ";") for sort in event.fields.values()]
        if all(read is str for read in readers):
            decoders[spelling] = lambda cells: [(name, pick(cells))]
        else:
            decoders[spelling] = lambda cells: [(name, values_of(event, readers, pick(cells)))]
        return decoders[spelling]

    line = above + 1
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells) and cells != names:
                if len(cells) > len(names) and any(cells[len(names) :]):
                    raise ValueError(f"this row has {len(cells)} cells, but the header has {len(names)}")
                time = cells[layout.time]
                if layout.date is not None and not time.isdecimal() and ":" in time[:3]:
                    time = f"{cells[layout.date]} {time}"
                try:
                    stamp = clock.stamp(time)
                except ValueError as error:
                    raise ValueError(f"{names[layout.time]}: {error}") from None
                spelling = cells[layout.event]
                point = (cells[layout.point] or None) if layout.point is not None else None
                if point is not None and not spelling:
                    _check_empty(cells, layout)
                    yield line, stamp, clock.date, [], stamp if log.merges else point
                else:
                    events = (decoders.get(spelling) or decoder(spelling))(cells)
                    yield line, stamp, clock.date, events, stamp if log.merges else point
            line = above + rows.line_num + 1
            if not buffered:
                yield None
    except IndexError:
        raise log.error(
            line, f"this row has only {len(cells)} cells, but the header has {len(names)}"
        ) from None
    except csv.Error as error:
        raise log.error(line, f"this row is malformed; look at its quotes ({error})") from None
    except ValueError as error:
        raise log.error(line, str(error)) from None


def _check_empty(cells: list[str], layout: Layout) -> None:
    """A row without an event stands for an empty time point."""
    if any(
        cell for column, cell in enumerate(cells) if column not in (layout.time, layout.date, layout.point)
    ):
        raise ValueError("this names no event")
