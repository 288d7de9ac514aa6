"""The monitor's Python interface."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from operator import attrgetter
from os import PathLike, fspath
from typing import IO, TYPE_CHECKING, Any

from legos_py.evaluate.store import Point
from legos_py.evaluate.stream import Query, Report, Stream
from legos_py.logic.extended import FLOAT
from legos_py.logic.limits import allow_nesting
from legos_py.logic.source import InputError, suggestion
from legos_py.logic.syntax import Op
from legos_py.logic.theory import EventType, Theory
from legos_py.monitor.logs import batches
from legos_py.monitor.places import Places
from legos_py.monitor.same_stamp import Agreement, Merger
from legos_py.monitor.text import Log, LogOptions

if TYPE_CHECKING:
    from legos_py.monpoly.formulas import Policy

# What the end of the log means: it might have gone on; it is the end of the trace; MonPoly's default, with a
# last time point far in the future; or nothing, so that only settled time points are reported.
ENDS = ("open", "complete", "monpoly", "settled")
_FAR = 2**64
_LATE = (
    "this has the stamp of the entry before it, but came after a pause in which that stamp was judged;"
    " pass --same-stamp to say whether such entries happen in order or together"
)
_BY_LINE = attrgetter("line")

Events = Iterable[tuple[str, Sequence[Any]]]


class Monitor:
    """Checks one log. Use it in one thread at a time."""

    def __init__(
        self,
        queries: Iterable[Query],
        events: Mapping[str, EventType],
        *,
        strict: bool = False,
        has_units: bool = False,
        end: str = "open",
    ) -> None:
        if end not in ENDS:
            raise InputError.at(None, f"the end of a log is one of {', '.join(ENDS)}, and not {end!r}")
        allow_nesting()
        self.events, self._strict, self._has_units, self._end = events, strict, has_units, end
        self.ignored = Counter[str]()  # events that were left out, by name
        self.time_points = 0
        self._failure: InputError | None = None
        self._is_finished = False
        self._is_early = end in ("open", "complete")
        self._new_stream = partial(Stream, list(queries), events, strict, self._is_early)
        self._stream = self._new_stream()

    @classmethod
    def of_theory(cls, theory: Theory, names: Iterable[str] | None = None, *, end: str = "open") -> Monitor:
        """For these requirements and properties (default: all)."""
        statements = {s.name: s for s in (*theory.requirements, *theory.questions) if s.kind != "scenario"}
        queries = []
        for name in statements if names is None else dict.fromkeys(names):
            if name not in statements:
                hint = suggestion(name, statements)
                raise InputError.at(None, f"there is no requirement or property named '{name}'{hint}")
            queries.append(Query(name, Op("not", (statements[name].formula,)), prose=statements[name].prose))
        return cls(queries, theory.events, strict=theory.strict, has_units=theory.has_units, end=end)

    @classmethod
    def of_policy(
        cls,
        policy: Policy,
        *,
        negate: bool = False,
        name: str = "policy",
        end: str = "open",
        explain: bool = True,
    ) -> Monitor:
        """Reports where the formula holds, as MonPoly does; with `negate`, where it does not.

        With `explain`, the values of its outermost quantifiers are reported too.
        """
        formula = Op("not", (policy.formula,)) if negate else policy.formula
        columns = [variable.name for variable in policy.variables]
        return cls(
            [Query(name, formula, columns, True, explain)], policy.events, has_units=policy.has_units, end=end
        )

    @property
    def is_past_time(self) -> bool:
        """Every verdict is final as soon as its time point is there."""
        return not self._stream.looks_ahead

    def step(self, time: int, events: Events = ()) -> list[Report]:
        """Adds a time point, and gives the violations that are now certain.

        An event is its name and its values, in the order of its fields.
        """
        return list(self._feed(self._stream, [self._checked(time, events)], early=True))

    def peek(self, time: int, events: Events = ()) -> list[Report]:
        """What `step` would give. Nothing changes."""
        return self._stream.peek(self._checked(time, events))

    def finish(self) -> list[Report]:
        """The verdicts that remain at the end of the log."""
        self._check_open()
        self._is_finished = True
        return self._remaining(self._stream)

    def _remaining(self, stream: Stream) -> list[Report]:
        if not self.time_points or self._end == "settled":
            return []
        if self._end == "monpoly":
            return list(stream.feed([(stream.store.stamps[-1] + _FAR, ())], last=stream.store.end - 1))
        return stream.pending() if self._end == "open" else stream.complete()

    def run(
        self, log: str | PathLike[str] | IO[bytes], options: LogOptions | None = None
    ) -> Iterator[Report]:
        """Reads a whole log, from a path or a binary file, and reports as it goes."""
        for reports in self.run_in_batches(log, options):
            yield from reports

    def run_in_batches(
        self,
        log: str | PathLike[str] | IO[bytes],
        options: LogOptions | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Iterator[list[Report]]:
        """Like `run`, with one list for each piece of the log. `progress` is told the bytes read."""
        self._check_open()
        if self.time_points:
            raise InputError.at(None, "this monitor has already been given time points; make another")
        with ExitStack() as stack:
            if isinstance(log, str | PathLike):
                try:
                    log = stack.enter_context(open(fspath(log), "rb"))
                except (OSError, ValueError) as error:
                    reason = getattr(error, "strerror", error)
                    raise InputError.at(f"{log}:1:1", f"cannot read {log}: {reason}") from None
            name = str(getattr(log, "name", "<log>"))
            text = Log(log, name, self.events, self._strict, options or LogOptions(), self._has_units)
            self.ignored = text.ignored
            pieces = batches(text)
            first = next(pieces)
            read = self._read_both_ways if text.is_ambiguous else self._read
            for reports in read(chain([first], pieces), text):
                if progress is not None:
                    progress(text.bytes_read)
                yield reports
                if self._failure is not None:
                    raise self._failure
            if not self.time_points and self._end in ("open", "complete"):
                raise text.error(1, "the log has no time points, so nothing was checked")

    def _read(self, pieces: Iterable[list[Point]], log: Log) -> Iterator[list[Report]]:
        places = Places(self._stream)
        for batch in pieces:
            places.kept += log.places
            yield places.locate(self._fed(self._stream, batch, log))
        yield places.locate(self.finish())

    def _read_both_ways(self, pieces: Iterable[list[Point]], log: Log) -> Iterator[list[Report]]:
        ordered, together = self._stream, self._new_stream()
        rows, points = Places(ordered), Places(together)
        merger, agreement = Merger(), Agreement(rows, points)

        def agreed(batch: Sequence[Point], merged: Sequence[Point]) -> list[Report]:
            return agreement.add(self._fed(ordered, batch, log), self._fed(together, merged, log))

        closed = None  # the stamp whose time point a pause has ended
        for batch in pieces:
            if batch and batch[0][0] == closed:
                raise log.error(log.places[0][0], _LATE)
            rows.kept += log.places
            merged = merger.add(batch, log.places, points.kept)
            yield sorted(agreed(batch, merged) + (agreement.disputed() if merged else []), key=_BY_LINE)
            if log.is_waiting and agreement.awaits_together() and log.has_paused():
                closed = merger.time
                yield sorted(agreed((), merger.close(points.kept)), key=_BY_LINE)
        reports = agreed((), merger.close(points.kept))
        reports += agreement.add(self.finish(), self._remaining(together))
        yield sorted(reports + agreement.disputed(True, self._is_early), key=_BY_LINE)

    def _fed(self, stream: Stream, points: Sequence[Point], log: Log) -> list[Report]:
        """An error waits until what was found before it has been reported."""
        reports: list[Report] = []
        try:
            reports.extend(self._feed(stream, points, log.is_waiting))
        except InputError as error:
            self._failure = self._failure or error
        return reports

    def _feed(self, stream: Stream, points: Sequence[Point], early: bool) -> Iterator[Report]:
        if stream is self._stream:
            self.time_points += len(points)
        if points:
            yield from stream.feed(points)
            if early and self._is_early and stream.looks_ahead:
                yield from stream.early()

    def _check_open(self) -> None:
        if self._is_finished:
            raise InputError.at(None, "this monitor's log has ended; make another")

    def _checked(self, time: int, events: Events) -> Point:
        self._check_open()
        stamps = self._stream.store.stamps
        earliest = stamps[-1] + self._strict if stamps else 0
        if type(time) is not int or time < earliest:
            raise InputError.at(
                None, f"the next stamp must be a whole number from {earliest} up, not {time!r}"
            )
        rows = []
        for name, values in events:
            if name not in self.events:
                raise InputError.at(
                    None, f"the event {name!r} is not declared{suggestion(name, self.events)}"
                )
            fields = self.events[name].fields
            if len(values) != len(fields):
                raise InputError.at(
                    None, f"{name} has {len(values)} values, but is declared with {len(fields)}"
                )
            for value, (field, sort) in zip(values, fields.items(), strict=True):
                if not (
                    isinstance(value, float) and value == value if sort == FLOAT else sort.contains(value)
                ):
                    raise InputError.at(None, f"{name}'s {field}: {value!r} is not a value of {sort}")
            rows.append((name, tuple(values)))
        return time, rows
