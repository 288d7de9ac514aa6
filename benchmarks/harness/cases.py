"""Folders of specifications with expected answers, and whether a run met them."""

import csv
from pathlib import Path
from typing import NamedTuple

SUITE = Path(__file__).parent.parent / "suite"
TABLE = "expected.tsv"
_ANSWERS = ("sat", "unsat", "bounded-unsat", "open")


class Case(NamedTuple):
    file: Path
    question: str
    answer: str  # `open` if nobody knows
    mode: str = "any"  # or `minimal`
    bound: int | None = None
    least_volume: int | None = None
    known_volume: int | None = None  # as a peer reported it, so not to be judged by
    vacuous: bool | None = None
    limit: float = 60.0
    aggregates: bool | None = None  # None outside LEGOS's case studies
    recorded: float | None = None  # LEGOS's seconds on another day
    is_extra: bool = False  # added to ask for any trace where the table asks only for the least
    restates: str | None = None  # the question of LEGOS's that says the same in FOL*
    family: str | None = None
    size: int | None = None

    @property
    def folder(self) -> str:
        return self.file.parent.name

    @property
    def name(self) -> str:
        bound = "" if self.bound is None else f"/{self.bound}"
        return f"{self.folder}/{self.file.stem}/{self.question}/{self.mode}{bound}"


class Answer(NamedTuple):
    """What a solver says, in the terms of `legos check --json`."""

    answer: str
    volume: int | None = None
    minimal: bool = False
    vacuous: bool | None = None
    smt_seconds: float | None = None


def read_folder(folder: Path, limit: float = 60.0) -> list[Case]:
    """Raises `OSError` or `ValueError`."""
    cases = []
    with open(folder / TABLE, encoding="utf-8-sig", newline="") as file:
        table = csv.DictReader(file, delimiter="\t")
        for row in table:
            try:
                cases.append(_case(folder.resolve(), row, limit))
            except (KeyError, ValueError) as error:
                problem = f"no value for {error}" if isinstance(error, KeyError) else error
                raise ValueError(f"{folder / TABLE}:{table.line_num}: {problem}") from None
    names = {case.name for case in cases}
    extras = [case._replace(mode="any", is_extra=True, recorded=None) for case in cases if case.aggregates]
    return cases + [case for case in extras if case.name not in names]


def _case(folder: Path, cells: dict[str, str], limit: float) -> Case:
    row = {key: value.strip() for key, value in cells.items() if key and value and value.strip() not in "-"}

    def number(key: str) -> int | None:
        return int(row[key]) if key in row else None

    def flag(key: str) -> bool | None:
        return row[key] == "yes" if key in row else None

    case = Case(
        folder / row["file"],
        row["question"],
        row["answer"],
        row.get("mode", "minimal" if "least_volume" in cells else "any"),
        number("bound"),
        number("least_volume"),
        number("least_volume" if "least_volume" in row else "legos_volume"),
        flag("vacuous"),
        limit,
        flag("aggregates"),
        float(row["legos_seconds"].lstrip(">")) if "legos_seconds" in row else None,
        restates=row.get("restates"),
        family=row.get("family"),
        size=number("size"),
    )
    if case.answer not in _ANSWERS or case.mode not in ("any", "minimal"):
        raise ValueError(f"the answer must be one of {', '.join(_ANSWERS)}, and the mode any or minimal")
    if not case.file.is_file():
        raise ValueError(f"there is no file {case.file}")
    return case


def judge(case: Case, found: Answer) -> str:
    """`ok`, `wrong`, or `unknown` if it is not all that the case asks for."""
    if found.answer == "unknown":
        return "unknown"
    if case.answer not in (found.answer, "open"):
        return "wrong"
    if None not in (case.vacuous, found.vacuous) and case.vacuous != found.vacuous:
        return "wrong"
    if found.volume is not None:
        if found.volume < (case.least_volume or 0):
            return "wrong"
        if found.minimal and case.least_volume not in (None, found.volume):
            return "wrong"
        if case.mode == "minimal" and not found.minimal:
            return "unknown"
    return "ok"
