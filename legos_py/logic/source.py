"""Places in users' files, and the errors that point at them."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from typing import NamedTuple

from legos_py.logic.limits import MAX_FILE_BYTES

_EXCERPT_WIDTH = 160


class Source(NamedTuple):
    name: str
    text: str

    def __repr__(self) -> str:
        return f"Source({self.name!r})"


class Span(NamedTuple):
    """The characters of a source from `start` up to `end`."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The first line of the span, with carets under it."""
        text = self.source.text
        begin = max(self.start - self.column + 1, self.start - _EXCERPT_WIDTH // 2)
        line = text[begin : begin + _EXCERPT_WIDTH].partition("\n")[0]
        line = "".join(c if c.isprintable() else " " for c in line).rstrip()
        indent = self.start - begin
        width = max(1, min(self.end - self.start, len(line) - indent))
        return f"    {line}\n    {' ' * indent}{'^' * width}"


class Diagnostic(NamedTuple):
    """One mistake in the input. `where` is a span, or just a name such as `log.csv:12:1`."""

    message: str
    where: Span | str | None = None

    def __str__(self) -> str:
        if isinstance(self.where, Span):
            return f"{self.where}: error: {self.message}\n{self.where.excerpt()}"
        return f"{self.where}: error: {self.message}" if self.where else f"error: {self.message}"


class LegosError(Exception):
    """The base of every exception that legos-py raises on purpose."""


class InputError(LegosError):
    """The input is wrong, or past a stated limit. It lists every mistake that was found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    @classmethod
    def at(cls, where: Span | str | None, message: str) -> InputError:
        return cls(Diagnostic(message, where))

    @classmethod
    def without_extra(cls, purpose: str, extra: str) -> InputError:
        return cls.at(None, f"{purpose} needs the extra '{extra}': pip install 'legos-py[{extra}]'")

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InternalError(LegosError):
    """One of our own cross-checks failed, so there is no verdict."""


class Undecided(LegosError):
    """Time or a budget ran out, or the SMT solver gave up. Analyses turn this into `unknown`."""


def read_source(
    path: str | PathLike[str], wanted_at: Span | None = None, limit: int = MAX_FILE_BYTES
) -> Source:
    """Read a UTF-8 text file of at most `limit` characters."""
    where = wanted_at or f"{path}:1:1"
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise InputError.at(where, f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise InputError.at(where, f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(text) > limit:
        raise InputError.at(where, f"{path} is larger than the limit of {limit:,} characters")
    return Source(str(path), text)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, if any is near."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_folded, n=1)
    return f"; did you mean '{by_folded[near[0]]}'?" if near else ""
