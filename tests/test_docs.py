"""The examples in the manual and in `examples/` do what they say."""

import re
from pathlib import Path

import pytest

import legos_py as legos

ROOT = Path(__file__).parent.parent
BLOCKS = [
    pytest.param(language, code, id=f"{page.name}-{language}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, (language, code) in enumerate(
        re.findall(r"```(python|legos)\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_code_blocks_run(language, code, monkeypatch):
    monkeypatch.chdir(ROOT)
    if language == "python":
        exec(code, {"__name__": "docs"})
    else:
        assert all(result.answer != "unknown" for result in legos.parse(code).check_all())


def test_the_readme_shows_the_real_verdict():
    result = legos.load(ROOT / "examples/consent.legos").check("erasure_in_time")
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert " ".join(" ".join(str(result).splitlines()[:3]).split()) in readme


@pytest.mark.parametrize(
    ("name", "gaps"),
    [
        ("consent", {"erasure_in_time", "forgotten"}),
        ("health_records", {"transparent"}),
        ("payments", {"four_eyes"}),
    ],
)
def test_each_example_has_a_gap_and_its_repair(name, gaps):
    draft = legos.load(ROOT / f"examples/{name}.legos").check_all()
    assert {result.name: result.verdict for result in draft if result.status} == dict.fromkeys(
        gaps, "violated"
    )
    repaired = list(legos.load(ROOT / f"examples/{name}_repaired.legos").check_all())
    assert {(result.verdict, result.vacuous) for result in repaired} == {
        ("holds", False),
        ("possible", False),
    }
