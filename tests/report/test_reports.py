import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import legos_py as legos
from legos_py.analysis import Result, Ruling, Status
from legos_py.logic.files import write_atomic
from legos_py.logic.theory import Theory
from legos_py.report import html_report, junit_report
from legos_py.timeline.drawing import draw

MARKUP = "</pre></title><script>document.title='ran'</script><img src=x>&amp;"
SPEC = f"""
event Ask(what: string) event Reply(what: string)
requirement slow "{MARKUP}":  # {MARKUP}
    always forall x. Ask(x) -> (x = "{MARKUP}" and eventually[0, 9] Reply(x))
property fast "{MARKUP}\\u0001": always forall x. Ask(x) -> eventually[2, 5] Reply(x)
property some_time: always forall x. Ask(x) -> eventually Reply(x)
scenario crowd: count(a in Ask) > 5
"""


@pytest.fixture(scope="module")
def results():
    spec = legos.parse(SPEC, "<i>spec</i>.legos")
    return [*spec.check_all(bound=3, explain=True, traces=2), spec.check("fast", timeout=1e-9)]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def assert_complete_and_inert(html):
    page = Page(html)
    assert not {"script", "img", "link", "iframe"} & {tag for tag, _ in page.tags}
    assert all(a.get("href", "#").startswith("#") and "src" not in a for _, a in page.tags)
    assert {"timeline", "window", "core"} <= {a.get("class") for _, a in page.tags}
    for text in (
        f'requirement slow "{MARKUP}"',
        "<i>spec</i>.legos:3",
        "a proof up to a bound only: volume 3",
    ):
        assert text in page.text


def test_the_page_has_the_evidence_and_users_text_stays_text(results):
    html = html_report(results, MARKUP)
    assert_complete_and_inert(html)
    assert "2 failed, 1 undecided, 1 passed" in html
    assert ">eventually[2, 5] Reply(x)</mark>" in html


def test_a_notebook_shows_the_same_timeline(results):
    violated = results[0]
    picture = draw(violated.trace, violated.theory, violated.violation)
    assert picture in violated._repr_html_() and picture in html_report(results, "")


@pytest.mark.parametrize(
    ("duty", "covered"),
    [
        ("eventually[12, 15] B()", ["22", "25"]),
        ("eventually[0, 15] B()", ["10", "20", "25"]),
        ("once[0, 5] B()", ["5", "10"]),
        ("always[5, 10] not C()", ["15", "20"]),
        ("eventually[15, *) B()", ["25", "30"]),
    ],
)
def test_the_band_covers_the_window(duty, covered):
    result = legos.parse(f"""
        time strict event A() event B() event C()
        requirement r: initially (A() and now = 10 and next[10, 10] (C() and next[10, 10] not next true))
        requirement quiet: always (not B() and (A() -> now = 10))
        property p: always (A() -> {duty})""").check("p")
    svg = ElementTree.fromstring(draw(result.trace, result.theory, result.violation))
    band = svg.find("rect")
    left, axis = int(band.get("x")), int(band.get("y")) + int(band.get("height"))
    stamps = [text for text in svg.iter("text") if int(text.get("y")) == axis + 20]
    assert [t.text for t in stamps if left <= int(t.get("x")) <= left + int(band.get("width"))] == covered


@pytest.mark.skipif(shutil.which("chromium") is None, reason="Chromium is not installed")
def test_the_page_in_a_browser(results, tmp_path):
    (tmp_path / "report.html").write_text(html_report(results, "Report"), encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --host-resolver-rules=MAP_*_~NOTFOUND --dump-dom"
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", *(flag.replace("_", " ") for flag in flags.split()), *as_root]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "report.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True).stdout
    assert "<title>Report</title>" in dom
    assert_complete_and_inert(dom)


def test_junit_counts_failures_and_undecided_questions(results):
    suite = ElementTree.fromstring(junit_report(results, MARKUP).encode()).find("testsuite")
    assert [suite.get(key) for key in ("name", "tests", "failures", "errors")] == [MARKUP, "4", "2", "1"]
    assert [case[0].tag for case in suite] == ["failure", "system-out", "failure", "error"]
    assert (suite[0].get("name"), suite[0].get("line")) == ("property fast", "5")
    assert MARKUP in suite[0][0].text


def test_a_front_ends_own_kind_of_result():
    plain = Result("r1", "conflict", "unsat", Theory({}), core=("r2",))
    result = replace(
        plain,
        ruling=Ruling("in <conflict>", Status.OK),
        notes=("A note.",),
        extra={"index": 2},
        listing="1. <Start>",
    )
    assert (result.status, result.index, result.to_json()["index"]) == (Status.OK, 2, 2)
    assert str(result) == "conflict r1: in <conflict>\n    A note.\n    This follows from r2.\n    1. <Start>"
    html = html_report([result], "", {"r1": "<svg id='diagram'></svg>"})
    assert all(text in html for text in ("<svg id='diagram'>", "in &lt;conflict&gt;", "1. &lt;Start&gt;"))


def test_a_specification_reports_on_itself():
    spec = legos.parse("event A() scenario s: eventually A()")
    assert "1 passed" in spec.report() and 'tests="1"' in spec.junit()


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    target = tmp_path / "report.html"
    target.write_text("old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(legos.InputError, match="No space left"):
        write_atomic(target, "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("report.html", "old")]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_write_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "private.html", tmp_path / "link.html"
    target.touch(0o600)
    link.symlink_to(target)
    write_atomic(link, "é")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (
        True,
        "é".encode(),
        0o600,
    )


@pytest.mark.parametrize("path", ["a.legos", "missing/out.html", "."])
def test_a_bad_place_for_a_report_is_refused_before_any_work(legos_command, tmp_path, path):
    (tmp_path / "a.legos").write_text("event A()")
    run = legos_command("lint", "a.legos", "--report", path)
    assert (run.exit_code, run.stdout, (tmp_path / "a.legos").read_text()) == (2, "", "event A()")
