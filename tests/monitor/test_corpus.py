import json

import pytest
from corpus import CORPUS, needs_corpus

from legos_py import InputError
from legos_py.analysis import Options
from legos_py.monitor import Monitor
from legos_py.monitor.questions import Reading, ask
from legos_py.monpoly.files import load_policy, write_log

pytestmark = needs_corpus
CASES = sorted((CORPUS / "monpoly").iterdir()) if CORPUS else []
# MonPoly refuses these three, though their answers are finite.
ANSWERED = {"reject-nokia-del-2-3-negate", "reject-not-monitorable", "reject-unbounded-future"}


def meta(case):
    return json.loads((case / "meta.json").read_text())


def monitor(legos_command, case, *flags):
    flags += ("--negate",) * ("-negate" in meta(case)["flags"])
    flags += ("--settled",) * ("-nonewlastts" in meta(case)["flags"])
    files = (case / "policy.mfotl", case / "trace.log", "--sig", case / "policy.sig")
    return legos_command("monitor", *files, "--format", "monpoly", *flags)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_output_is_monpolys(case, legos_command):
    tags, result = meta(case)["tags"], monitor(legos_command, case)
    if "mfodl" in tags or "letpast" in tags:
        assert result.exit_code == 2
        assert ("MFODL" if "mfodl" in tags else "LETPAST") in result.stderr
    elif case.name in ANSWERED:
        assert result.exit_code in (0, 1)
    elif "rejected" in tags or case.name == "edge-out-of-order":
        assert result.exit_code == 2
    else:
        expected = case / ("expected.verified.txt" if "kernels_differ" in tags else "expected.txt")
        assert (result.stdout_bytes, result.stderr) == (expected.read_bytes(), "")
        if "lines_with_nonewlastts" in meta(case) and "kernels_differ" not in tags:
            settled = monitor(legos_command, case, "--settled").stdout
            assert result.stdout.startswith(settled)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_solver_and_monitor_agree(case, tmp_path):
    negate = "-negate" in meta(case)["flags"]
    try:
        policy = load_policy(case / "policy.mfotl")
        result = ask({}, ("policy", Reading(policy, not negate)), Options(vacuity=False, timeout=120))
    except InputError as error:
        assert "the solver cannot treat" in str(error) or {"mfodl", "letpast", "rejected"} & {
            *meta(case)["tags"]
        }
        return
    assert result.answer in ("sat", "unsat")
    log = case / "trace.log"
    if result.answer == "sat":
        log = tmp_path / "found.log"
        log.write_text(write_log(result.trace))
    reports = list(Monitor.of_policy(policy, negate=negate, end="complete").run(log))
    assert bool(reports) == (result.answer == "sat")
