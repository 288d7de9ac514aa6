import pytest
from corpus import CORPUS, needs_corpus, rows

from legos_py import sleec

pytestmark = needs_corpus
# A search that found nothing proves nothing.
KNOWN = [row for row in rows("sleec/expected.tsv") if row["basis"] not in ("no_candidate", "bound")]
KNOWN += [{**row, "verdict": row["intended"]} for row in rows("sleec/probes/intended.tsv")]
KNOWN += [
    {"file": row["file"], "analysis": "situational", "name": row[rule], "verdict": "conflict"}
    for row in rows("sleec/missed_situational.tsv")
    for rule in ("rule_requiring", "rule_forbidding")
]


@pytest.mark.parametrize("file", sorted({row["file"] for row in KNOWN}))
def test_known_verdicts(file):
    rules, expected = sleec.load(CORPUS / "sleec" / file), {}
    for row in (row for row in KNOWN if row["file"] == file):
        names = [name for name in rules.questions if name.startswith(f"{row['analysis']}.")]
        name = names[int(row["index"]) - 1] if "index" in row else f"{row['analysis']}.{row['name']}"
        expected[name] = row["verdict"] in ("conflict", "redundant", "raised", "blocked")
    assert {result.question: result.finding for result in rules.check_all(expected, timeout=None)} == expected


def test_every_file_is_read():
    files = list((CORPUS / "sleec").glob("*/*.sleec"))
    assert files and all(sleec.load(file).rules for file in files)
