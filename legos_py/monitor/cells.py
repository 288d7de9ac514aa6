"""Stamps and values as people write them. A `ValueError` says what is wrong."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from fractions import Fraction
from typing import Any

from legos_py.logic.extended import FLOAT
from legos_py.logic.limits import MAX_DIGITS
from legos_py.logic.sorts import Sort
from legos_py.logic.source import InputError, suggestion
from legos_py.monitor.text import Log

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_PLAIN = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?|[0-9]+/0*[1-9][0-9]*)")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([ ,.'\u00a0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_YEAR_FIRST = re.compile(r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)(?P<rest>[ T].*)?")
_DAY_FIRST = re.compile(r"(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>\d{4})(?P<rest>[ T].*)?")
_COMPACT = r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d"
_EPOCH, _NAIVE_EPOCH = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)
_PER_SECOND = {"s": 1, "ms": 1000}


def number(text: str, point_is_decimal: bool) -> Fraction:
    if len(text) > MAX_DIGITS:
        raise ValueError(f"the number is longer than the limit of {MAX_DIGITS} digits")
    text = text.replace("\N{MINUS SIGN}", "-")
    if (either := _EITHER.fullmatch(text)) and (either[1] == "," or not point_is_decimal):
        raise ValueError(
            f"in {text!r}, {either[1]!r} may mark thousands or decimals; write it without that doubt"
        )
    if _PLAIN.fullmatch(text):
        return Fraction(text)
    if found := _GROUPED.fullmatch(text):
        return Fraction(f"{found[1].replace(found[2], '')}.{found[3] or 0}")
    if _PLAIN.fullmatch(text.replace(",", ".")):
        return Fraction(text.replace(",", "."))
    raise ValueError(f"{text[:80]!r} is not a number" if text else "there is no value")


def _name(text: str) -> str:
    """Were nothing a name, all whose names are missing would count as one person."""
    if not text:
        raise ValueError("there is no value")
    return text


def value_reader(sort: Sort, point_is_decimal: bool = True) -> Callable[[str], Any]:
    if sort.kind in ("string", "opaque"):
        return str if sort.kind == "string" else _name
    if sort.kind in ("bool", "enum"):
        members: dict[str, Any] = _TRUTHS if sort.kind == "bool" else {value: value for value in sort.values}

        def member(text: str) -> Any:
            if text in members:
                return members[text]
            alike = [value for name, value in members.items() if name.casefold() == text.casefold()]
            if len(alike) != 1:
                raise ValueError(f"{text[:80]!r} is not a value of {sort}{suggestion(text, members)}")
            return alike[0]

        return member

    def whole(text: str) -> int:
        if text.isdecimal() and len(text) <= MAX_DIGITS:
            value = int(text)
        elif (exact := number(text, False)).denominator != 1:
            raise ValueError(f"{text!r} is not a whole number")
        elif (found := re.fullmatch(r".*[.,](\d+)E\+(\d\d)", text)) and int(found[2]) > len(found[1]):
            raise ValueError(f"{text!r} looks rounded by a spreadsheet; write all its digits")
        else:
            value = exact.numerator
        if sort.low is not None and not sort.contains(value):
            raise ValueError(f"{value} is not a value of {sort}")
        return value

    def double(text: str) -> float:
        try:
            return float(text if text.lstrip("-") == "inf" else number(text, point_is_decimal))
        except OverflowError:
            raise ValueError(f"{text[:80]!r} is too large for a float") from None

    return whole if sort.kind == "int" else double if sort == FLOAT else lambda t: number(t, point_is_decimal)


class Clock:
    """Reads stamps: whole numbers, or dates, which become seconds since 1970."""

    def __init__(self, log: Log) -> None:
        self._options, self._in_seconds = log.options, log.in_seconds
        self._zone = _zone(log.options.zone)
        self._whole = value_reader(Sort("int", low=0))
        self._kind: str | None = None
        self._text: str | None = None
        self._stamp = 0
        self.is_dated = False  # the name of the stamps' column says that they are dates
        self.date: str | None = None  # the last stamp as written, if it is a date

    def stamp(self, text: str) -> int:
        if text != self._text:
            moment = self._moment(text)
            kind, stamp = ("a number", self._number(text)) if moment is None else self._seconds(moment, text)
            if kind != (self._kind or kind):
                hint = "" if "a number" in (kind, self._kind) else "; name the missing zone with --zone"
                raise ValueError(f"{text!r} is {kind}, but the stamps before it are each {self._kind}{hint}")
            self._kind, self._text, self._stamp = kind, text, stamp
            self.date = None if moment is None else text
        return self._stamp

    def _moment(self, text: str) -> datetime | None:
        """None for what may be a number."""
        if (spelling := self._options.date_format) is not None:
            return None if spelling in _PER_SECOND else datetime.strptime(text, spelling)
        if text.isdecimal():
            return None
        if text[4:5] == text[7:8] == "-" and text[10:11] in "T ":
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if found := _YEAR_FIRST.fullmatch(text) or _DAY_FIRST.fullmatch(text):
            rest = re.sub(r" ?(UTC|GMT|z)$", "Z", re.sub(r"^.(?=\d:)", " 0", found["rest"] or ""))
            try:
                return datetime.fromisoformat(f"{found['y']}-{found['m']:0>2}-{found['d']:0>2}{rest}")
            except ValueError:
                raise ValueError(
                    f"{text[:80]!r} is not a valid date; --date-format reads other spellings"
                ) from None
        if re.match(r"\d\d?[/-]\d\d?[/-]\d", text):
            raise ValueError(
                f"{text[:80]!r} may start with the day or the month; say which: --date-format %d/%m/%Y"
            )
        if re.search(r"[^\W\deE]|[:/]", text):
            raise ValueError(f"{text[:80]!r} is neither a whole number nor an ISO date; see --date-format")
        return None

    def _number(self, text: str) -> int:
        options = self._options
        is_cut = options.whole_seconds and not text.isdecimal()
        value = self._whole(str(number(text, True) // 1) if is_cut else text)
        if options.date_format is None:
            if self._kind is None and self._in_seconds and self._is_in_other_units(value):
                raise ValueError(
                    f"the rules count seconds, but {text[:80]!r} does not look like seconds;"
                    " export it as a date, or say what it is with --date-format: s, ms, or such as %Y%m%d"
                )
            return int(value)
        seconds, fraction = divmod(value, _PER_SECOND[options.date_format])
        self._check_whole(text, fraction)
        return int(seconds)

    def _is_in_other_units(self, first: int) -> bool:
        """Milliseconds, a date without separators, or a spreadsheet's count of days."""
        return (
            first >= 10**12 or bool(re.fullmatch(_COMPACT, str(first))) or (self.is_dated and first < 10**6)
        )

    def _check_whole(self, text: str, fraction: int) -> None:
        if fraction and not self._options.whole_seconds:
            raise ValueError(
                f"{text!r} has a fraction of a second, but stamps are whole; see --whole-seconds"
            )

    def _seconds(self, moment: datetime, text: str) -> tuple[str, int]:
        self._check_whole(text, moment.microsecond)
        kind = "a date with a zone" if moment.tzinfo or self._zone else "a date without a zone"
        if moment.tzinfo is None and self._zone is not None:
            moment = moment.replace(tzinfo=self._zone)
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                raise ValueError(f"the clocks change at {text!r} in {self._options.zone}; write its offset")
        since = moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)
        if since.days < 0:
            raise ValueError(f"{text!r} is before 1970")
        return kind, since.days * 86400 + since.seconds


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    from zoneinfo import ZoneInfo

    try:
        return datetime.strptime(name, "%z").tzinfo if name.startswith(("+", "-")) else ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        raise InputError.at(None, f"{name!r} is not a zone such as Europe/Oslo or +01:00") from None
