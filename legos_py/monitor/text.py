"""A log's text as it arrives, and what all of its formats share."""

from __future__ import annotations

import codecs
import io
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

from legos_py.evaluate.store import Point
from legos_py.logic.limits import MAX_FILE_BYTES
from legos_py.logic.source import InputError, suggestion
from legos_py.logic.theory import EventType
from legos_py.monitor.places import Place

CHUNK = 1 << 13  # small enough for a batch to stay in the cache
PAUSE = 1  # seconds for which a report waits for more rows with its stamp
# A reader gives None before it waits for more text, so that what it has read can be reported on.
Points = Iterator[Point | None]


class LogOptions(NamedTuple):
    format: str | None = None  # "monpoly", "csv", "jsonl" or "json"; by default the text tells
    time_column: str | None = None
    event_column: str | None = None
    zone: str | None = None  # of dates that name none
    date_format: str | None = None  # as for `strptime`; or "s" or "ms" for numbers
    whole_seconds: bool = False  # drop fractions of a second
    same_stamp: str | None = (
        None  # rows with one stamp are "ordered" or "together"; by default both are tried
    )
    ignore_unknown: bool = False  # leave out, and count, events that are not declared
    trace: str | None = None  # which question's trace, in the output of `legos check --json`


class Log:
    def __init__(
        self,
        file: IO[bytes],
        name: str,
        events: Mapping[str, EventType],
        strict: bool,
        options: LogOptions,
        in_seconds: bool = False,
    ) -> None:
        """With `in_seconds`, the formulas have durations such as `30d`."""
        if options.same_stamp not in (None, "ordered", "together"):
            raise InputError.at(
                None, f"rows with one stamp are 'ordered' or 'together', not {options.same_stamp!r}"
            )
        self.name, self.events, self.strict, self.options = name, events, strict, options
        self.in_seconds = in_seconds
        self.merges = options.same_stamp == "together" or (strict and options.same_stamp is None)
        self.is_ambiguous = False  # nothing says whether rows with one stamp share a time point
        self.places: list[Place] = []  # a reader adds one for each time point
        self.bytes_read = 0
        self.is_waiting = False  # the writer is slower than we are
        self.ignored = Counter[str]()
        self.buffered = deque[str]()  # lines that `lines` can give without waiting
        self._file = file
        self._decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), True)
        self._ahead = deque[str]()
        self._lines = 0
        self._folded = {folded(name): name for name in events}
        if len(self._folded) < len(events):
            self._folded = {}

    def error(self, line: int, message: str, column: int = 1) -> InputError:
        return InputError.at(f"{self.name}:{line}:{column}", message)

    def _read(self) -> str:
        while True:
            data = getattr(self._file, "read1", self._file.read)(CHUNK)
            self.bytes_read += len(data)
            self.is_waiting = len(data) < CHUNK // 2 and not self._file.seekable()
            try:
                text = self._decoder.decode(data, final=not data)
            except UnicodeDecodeError as error:
                line = self._lines + 1 + error.object.count(b"\n", 0, error.start)
                raise self.error(line, "this is not UTF-8 text; save the log as UTF-8") from None
            self._lines += text.count("\n")
            if text or not data:
                return text

    def read(self) -> str:
        """The next piece of text; empty at the end."""
        return self._ahead.popleft() if self._ahead else self._read()

    def has_paused(self) -> bool:
        """Waits a moment for more text. Where that cannot be done, the answer is no."""
        if not self.is_waiting or self._ahead:
            return False
        from select import select

        try:
            return not select([self._file], [], [], PAUSE)[0]
        except (OSError, TypeError, ValueError):
            return False

    def look_ahead(self) -> Iterator[str]:
        """Longer and longer beginnings of the text, which stays unread."""
        text = ""
        while len(text) < MAX_FILE_BYTES and (more := self._read()):
            self._ahead.append(more)
            text += more
            yield text

    def more(self, unfinished: str, line: int) -> str:
        if len(unfinished) > MAX_FILE_BYTES:
            raise self.error(line, f"this entry is longer than the limit of {MAX_FILE_BYTES:,} characters")
        return self.read()

    def lines(self) -> Iterator[str]:
        rest, buffered = "", self.buffered
        while text := self.more(rest, self._lines + 1):
            *whole, rest = (rest + text).split("\n")
            buffered.extend(whole)
            while buffered:
                yield buffered.popleft() + "\n"
        if rest:
            yield rest

    def spelt(self, name: str) -> str | None:
        """The declared event that a spreadsheet's cell names."""
        return name if name in self.events else self._folded.get(folded(name))

    def unknown(self, name: str, line: int, column: int = 1) -> None:
        if not (self.options.ignore_unknown and name):
            hint = suggestion(name, self.events) or "; declare it, or pass --ignore-unknown"
            message = f"the event {name[:80]!r} is not declared{hint}" if name else "this names no event"
            raise self.error(line, message, column)
        self.ignored[name] += 1

    def out_of_order(
        self, stamp: str, previous: str, is_earlier: bool, line: int, column: int = 1
    ) -> InputError:
        if is_earlier:
            return self.error(
                line, f"time goes backwards, from {previous} to {stamp}; sort the log by time", column
            )
        return self.error(
            line, f"two time points have the stamp {stamp}, which `time strict` forbids", column
        )


def folded(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())
