"""Literals to data values, after the OWL 2 datatype map, with `xsd:date` added.

A value is a kind and a key. The kinds partition all values, so that a datatype is a set of kinds.
"""

from __future__ import annotations

import base64
import math
import re
import struct
from collections.abc import Callable
from datetime import date
from enum import IntEnum
from fractions import Fraction
from typing import Any, NamedTuple
from xml.etree import ElementTree

from legos_py.logic.limits import MAX_DIGITS
from legos_py.owl.syntax import OWL, RDF, XSD, Literal, NotUnderstood, show


class Kind(IntEnum):
    """Each holds what the ones before it leave of a datatype: DECIMAL has no integers."""

    INTEGER, DECIMAL, RATIONAL, REAL = 0, 1, 2, 3
    LANGUAGE, NCNAME, NAME, NMTOKEN, TOKEN, NORMALIZED, STRING, TAGGED = 4, 5, 6, 7, 8, 9, 10, 11
    FLOAT, DOUBLE, BOOLEAN = 12, 13, 14
    ZONED_TIME, LOCAL_TIME, ZONED_DATE, LOCAL_DATE = 15, 16, 17, 18
    HEX, BASE64, URI, XML, OTHER = 19, 20, 21, 22, 23


class Value(NamedTuple):
    """The key of a floating-point number is its rank, of a time its second, and of a date its minute."""

    kind: Kind
    key: Any
    zone: int = 0  # equal moments in two time zones are two values


class Datatype(NamedTuple):
    first: Kind
    last: Kind
    low: int | None = None
    high: int | None = None


INFINITY = {Kind.FLOAT: 0x7F80_0000, Kind.DOUBLE: 0x7FF0_0000_0000_0000}  # NaN ranks one higher; -0 is -1
_INTEGERS: dict[str, tuple[int | None, int | None]] = {
    "integer": (None, None), "nonNegativeInteger": (0, None), "positiveInteger": (1, None),
    "nonPositiveInteger": (None, 0), "negativeInteger": (None, -1),
}  # fmt: skip
for _name, _bits in {"byte": 8, "short": 16, "int": 32, "long": 64}.items():
    _INTEGERS[_name] = (-(2 ** (_bits - 1)), 2 ** (_bits - 1) - 1)
    _INTEGERS[f"unsigned{_name.capitalize()}"] = (0, 2**_bits - 1)
_TEXTS = {
    "language": (Kind.LANGUAGE, r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*"),
    "NCName": (Kind.NCNAME, r"[^\W\d][\w.-]*"),
    "Name": (Kind.NAME, r"([^\W\d]|:)[\w.:-]*"),
    "NMTOKEN": (Kind.NMTOKEN, r"[\w.:-]+"),
    "token": (Kind.TOKEN, r"([^ \t\r\n]+( [^ \t\r\n]+)*)?"),
    "normalizedString": (Kind.NORMALIZED, r"[^\t\r\n]*"),
    "string": (Kind.STRING, r"(?s).*"),
}
_SINGLE = {
    XSD + "float": Kind.FLOAT, XSD + "double": Kind.DOUBLE, XSD + "boolean": Kind.BOOLEAN,
    XSD + "hexBinary": Kind.HEX, XSD + "base64Binary": Kind.BASE64, XSD + "anyURI": Kind.URI,
    XSD + "dateTimeStamp": Kind.ZONED_TIME, RDF + "XMLLiteral": Kind.XML, RDF + "langString": Kind.TAGGED,
}  # fmt: skip
DATATYPES = {
    **{XSD + name: Datatype(Kind.INTEGER, Kind.INTEGER, *bounds) for name, bounds in _INTEGERS.items()},
    **{XSD + name: Datatype(Kind.LANGUAGE, kind) for name, (kind, _) in _TEXTS.items()},
    **{iri: Datatype(kind, kind) for iri, kind in _SINGLE.items()},
    XSD + "decimal": Datatype(Kind.INTEGER, Kind.DECIMAL),
    OWL + "rational": Datatype(Kind.INTEGER, Kind.RATIONAL),
    OWL + "real": Datatype(Kind.INTEGER, Kind.REAL),
    RDF + "PlainLiteral": Datatype(Kind.LANGUAGE, Kind.TAGGED),
    XSD + "dateTime": Datatype(Kind.ZONED_TIME, Kind.LOCAL_TIME),
    XSD + "date": Datatype(Kind.ZONED_DATE, Kind.LOCAL_DATE),
}
_DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"
_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:T([01]\d|2[0-4]):([0-5]\d):([0-5]\d(?:\.\d+)?))?(Z|[+-]\d\d:\d\d)?"
)


def has(datatype: Datatype, value: Value) -> bool:
    return (
        datatype.first <= value.kind <= datatype.last
        and (datatype.low is None or datatype.low <= value.key)
        and (datatype.high is None or value.key <= datatype.high)
    )


def value_of(literal: Literal) -> Value:
    if literal.language:
        return Value(Kind.TAGGED, (literal.text, literal.language.lower()))
    datatype = DATATYPES.get(literal.datatype)
    if datatype is None:
        raise NotUnderstood(f"the datatype {show(literal.datatype)} is not supported")
    try:
        value = _read(literal.text, datatype.last)
    except (ValueError, ZeroDivisionError, ElementTree.ParseError):
        value = None
    if value is None or not has(datatype, value):
        raise NotUnderstood(f"{show(literal)} is not a value of its datatype")
    return value


def _read(text: str, kind: Kind) -> Value | None:
    if Kind.LANGUAGE <= kind <= Kind.TAGGED:
        return next(Value(found, text) for found, pattern in _TEXTS.values() if re.fullmatch(pattern, text))
    if kind == Kind.XML:
        return Value(kind, ElementTree.canonicalize(f"<x>{text}</x>", with_comments=True))
    text = text.strip()
    if kind <= Kind.DECIMAL and text.isascii() and text.isdigit() and len(text) <= MAX_DIGITS:
        return Value(Kind.INTEGER, int(text))
    if kind <= Kind.REAL:
        pattern = (r"[+-]?[0-9]+", _DECIMAL, r"[+-]?[0-9]+/[0-9]+", "(?!)")[kind]
        return _number(Fraction(text)) if len(text) <= MAX_DIGITS and re.fullmatch(pattern, text) else None
    if kind in INFINITY:
        is_float = re.fullmatch(_DECIMAL + r"([eE][+-]?[0-9]+)?|[+-]?INF|NaN", text)
        return Value(kind, _rank(float(text), kind)) if is_float else None
    if Kind.ZONED_TIME <= kind <= Kind.LOCAL_DATE:
        return _moment(text)
    readers: dict[Kind, Callable[[str], Any]] = {
        Kind.BOOLEAN: lambda text: ("false", "true", "0", "1").index(text) % 2,
        Kind.HEX: bytes.fromhex,
        Kind.BASE64: lambda text: base64.b64decode("".join(text.split()), validate=True),
        Kind.URI: str,
    }
    return Value(kind, readers[kind](text))


def _number(number: Fraction) -> Value:
    if number.denominator == 1:
        return Value(Kind.INTEGER, number.numerator)
    is_decimal = pow(10, number.denominator.bit_length(), number.denominator) == 0
    return Value(Kind.DECIMAL if is_decimal else Kind.RATIONAL, number)


def _rank(number: float, kind: Kind) -> int:
    if math.isnan(number):
        return INFINITY[kind] + 1
    try:
        size = int.from_bytes(struct.pack(">f" if kind == Kind.FLOAT else ">d", abs(number)))
    except OverflowError:
        size = INFINITY[kind]
    return size if math.copysign(1, number) > 0 else -size - 1


def _moment(text: str) -> Value | None:
    match = _MOMENT.fullmatch(text)
    if match is None:
        return None
    day, hour, minute, second, zone = match.groups()
    offset = 0 if zone in (None, "Z") else int(zone[0] + "1") * (int(zone[1:3]) * 60 + int(zone[4:]))
    if abs(offset) > 14 * 60:
        return None
    minutes = date.fromisoformat(day).toordinal() * 24 * 60 - offset
    if hour is None:
        return Value(Kind.ZONED_DATE if zone else Kind.LOCAL_DATE, minutes, offset)
    seconds = (minutes + int(hour) * 60 + int(minute)) * 60 + Fraction(second)
    return Value(Kind.ZONED_TIME if zone else Kind.LOCAL_TIME, seconds, offset)
