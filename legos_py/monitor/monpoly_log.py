"""MonPoly's logs: `@10 login("ann") pay(ann,5)(bob,7)`."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from legos_py.evaluate.functions import read_int
from legos_py.evaluate.store import Row
from legos_py.logic.extended import FLOAT
from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.sorts import Sort
from legos_py.logic.theory import EventType
from legos_py.monitor.cells import value_reader
from legos_py.monitor.text import Log, Points

_WORD = r"[\w\[\]/:.!-]++"
_QUOTED = r'"(?:[^"\\]++|\\.)*+'
_INSIDE = rf'(?:[^()"#@]++|{_QUOTED}"|#[^\n]*+)*+'
# All of a token, with the space after it. A stamp, if there is one. Then a name, a tuple, both, a tuple that
# is not finished yet, or a stray.
_TOKEN = re.compile(
    rf"((?:@\s*+({_WORD})\s*+|(?=\S))({_WORD})?+\s*+"
    rf"(?:(\({_INSIDE}\))|(\({_INSIDE}(?:{_QUOTED}\\?)?\Z)|(?(3)|(?(2)|(?:#[^\n]*+|(.)))))\s*+)",
    re.DOTALL,
)
_SPACE = r"(?:\s|#[^\n]*+)*+"
_VALUE = re.compile(rf'{_SPACE}(?:({_WORD})|({_QUOTED})"){_SPACE}(?:,(?!{_SPACE}\)\Z)|\)\Z)', re.DOTALL)


def _converter(sort: Sort) -> Callable[[str], Any]:
    if sort != FLOAT and sort.kind != "int":
        return value_reader(sort)

    def convert(text: str) -> Any:
        try:
            value = float(text) if sort == FLOAT else read_int(text[: MAX_DIGITS + 1])
        except ValueError:
            value = None
        if (
            value is None
            or value != value
            or len(text) > MAX_DIGITS
            or (sort.low is not None and not sort.contains(value))
        ):
            raise ValueError(f"{text[:80]!r} is not a value of {sort}")
        return value

    return convert


def _decoder(event: EventType) -> Callable[[str], Row]:
    """From the text of a tuple to its values."""
    converters = [_converter(sort) for sort in event.fields.values()]
    is_text = all(convert is str for convert in converters)
    # The usual spellings in one match: a value is in quotes or is not.
    usual = re.compile(
        r"\("
        + ", ?".join(rf'("?)((?<=")[^"\\]*+|{_WORD})\{2 * n + 1}' for n in range(min(49, len(converters))))
        + r"\)"
    )

    quoted = re.compile(r"\(" + ",".join([r'"([^"\\]*+)"'] * len(converters)) + r"\)").fullmatch

    def decode(text: str) -> Row:
        if is_text and (found := quoted(text)):
            return found.groups()
        values: Any
        if len(converters) < 50 and (found := usual.fullmatch(text)):
            values = found.groups()[1::2]
        else:
            values, at = [], len(text) if re.fullmatch(rf"\({_SPACE}\)", text) else 1
            while at < len(text):
                if (found := _VALUE.match(text, at)) is None:
                    raise ValueError(
                        "expected values with commas between them; put unusual characters in quotes"
                    )
                values.append(found[1] or found[2][1:])
                at = found.end()
            if len(values) != len(converters):
                raise ValueError(f"it has {len(values)} values, but is declared with {len(converters)}")
        return tuple(
            values if is_text else [convert(value) for convert, value in zip(converters, values, strict=True)]
        )

    return decode


def read_monpoly(log: Log) -> Points:
    decoders: dict[str, Callable[[str], Row]] = {}
    time, line, column, rest, text, index = -1, 1, 0, "", "", 0
    events: list[tuple[str, Row]] | None = None  # of the time point that is open
    first, add_place = 0, log.places.append  # and its line
    spelt = ""  # the last stamp
    name = ""  # the last event named
    bare: _Place | None = None  # where, if no tuple has followed it

    def place(at: _Place | None = None) -> tuple[int, int]:
        return (at or _Place(text, index, line, column)).line_and_column()

    def fail(message: str, at: _Place | None = None) -> Exception:
        row, offset = place(at)
        return log.error(row, message, offset)

    def add_slowly(values: str, at: _Place | None = None) -> None:
        if events is None:
            raise fail("an event needs a time point; start one with @ and its stamp", at)
        if not name:
            raise fail("these values have no event name before them", at)
        if name not in log.events:
            log.unknown(name, *((0, 0) if log.options.ignore_unknown else place(at)))
            return
        if name not in decoders:
            decoders[name] = _decoder(log.events[name])
        try:
            events.append((name, decoders[name](values)))
        except ValueError as error:
            raise fail(f"{name}: {error}", at) from None

    while True:
        more = log.more(rest, line)
        text = rest + more
        # Words and comments are not cut in two. A tuple may be, and is then read again.
        cut = text.rfind("\n") + 1 if more else len(text)
        if "#" not in text[cut:]:
            cut = max(cut, text.rfind(" ") + 1, text.rfind(";") + 1)
        text, rest = text[:cut], text[cut:]
        row = line + text.count("\n", 0, len(text) - len(text.lstrip()))
        for index, (token, stamp, word, values, unfinished, other) in enumerate(_TOKEN.findall(text)):
            if bare and (stamp or word or other):
                add_slowly("()", bare)
                bare = None
            if stamp:
                if events is not None:
                    add_place((first, None, None))
                    yield time, events
                events, name, first = [], "", row
                if stamp != spelt or log.strict:
                    if not stamp.isdecimal() or len(stamp) > MAX_DIGITS:
                        at = _Place(text, index, line, column, 2)
                        raise fail(f"the stamp {stamp[:80]!r} is not a whole number from 0 up", at)
                    previous, time, spelt = time, int(stamp), stamp
                    if time < previous + log.strict:
                        at = _Place(text, index, line, column, 2)
                        raise log.out_of_order(stamp, str(previous), time < previous, *place(at))
            row += token.count("\n")
            if values:
                name, bare = word or name, None
                try:
                    events.append((name, decoders[name](values)))  # type: ignore[union-attr]
                except (KeyError, ValueError, AttributeError):
                    add_slowly(values)
            elif unfinished or other == "@":
                cut = _Place(text, index, line, column).start()
                if not more or (other and text[cut + 1 :].strip()):
                    raise fail("@ needs a stamp after it" if other else "nothing closes this parenthesis")
                text, rest = text[:cut], text[cut:] + rest
            elif word:
                name, bare = word, _Place(text, index, line, column)
            elif other == ";" and events is not None:
                add_place((first, None, None))
                yield time, events
                events, name = None, ""
            elif other:
                hints = {">": "MonPoly's commands are not supported", "(": "nothing closes this parenthesis"}
                raise fail(hints.get(other, f"unexpected {other!r}"))
        if not more:
            break
        column = len(text) - text.rfind("\n") - 1 + column * ("\n" not in text)
        line += text.count("\n")
        yield None
    if bare:
        add_slowly("()", bare)
    if events is not None:
        add_place((first, None, None))
        yield time, events


class _Place(NamedTuple):
    """A token in a piece of text that starts at `line`, after `column` characters."""

    text: str
    token: int
    line: int
    column: int
    group: int = 3  # the token's stamp is 2, and what follows is 3

    def start(self) -> int:
        found = next(islice(_TOKEN.finditer(self.text), self.token, None))
        return next(start for group in range(self.group, 7) if (start := found.start(group)) >= 0)

    def line_and_column(self) -> tuple[int, int]:
        before = self.text[: self.start()]
        indent = 0 if "\n" in before else self.column
        return self.line + before.count("\n"), indent + len(before) - before.rfind("\n")
