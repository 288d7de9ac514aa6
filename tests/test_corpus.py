import pytest
from corpus import CORPUS, needs_corpus, rows

import legos_py as legos

pytestmark = needs_corpus


def label(row):
    return "-".join(row[key] for key in ("file", "question", "bound", "mode") if key in row)


@pytest.mark.parametrize("translated", [False, True])
@pytest.mark.parametrize("row", rows("semantics/expected.tsv"), ids=label)
def test_semantics(row, translated):
    spec = legos.load(CORPUS / "semantics" / row["file"])
    spec = legos.parse(str(spec.translate())) if translated else spec
    result = spec.check(
        row["question"], bound=None if row["bound"] == "-" else int(row["bound"]), minimal=True
    )
    assert result.answer == row["answer"]
    if row["answer"] == "sat":
        assert (result.volume, result.minimal) == (int(row["least_volume"]), True)
    if row["vacuous"] != "-":
        assert result.vacuous == (row["vacuous"] == "yes")


@pytest.mark.parametrize(
    "row", [row for row in rows("legos/expected.tsv") if row["aggregates"] == "no"], ids=label
)
def test_case_studies(row):
    result = legos.load(CORPUS / "legos" / row["file"]).check(
        row["question"], minimal=row["mode"] == "minimal"
    )
    assert result.answer == row["answer"]
    assert bool(result.vacuous) == ("vacuous" in row["file"])
    if row["answer"] == "sat":
        assert result.volume >= int(row["least_volume"])
        assert result.minimal or row["mode"] == "any"
        assert not result.minimal or result.volume == int(row["least_volume"])
