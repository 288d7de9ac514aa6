import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from analysis.parallel_checks import scripted

import legos_py as legos
from legos_py.analysis import Options, Result
from legos_py.analysis.parallel import board as board_module
from legos_py.analysis.parallel import check_many, lanes
from legos_py.analysis.parallel.board import Board, Died, Job
from legos_py.logic.source import Source
from legos_py.spec.loading import read_theory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
RULES = "event A(x: int) event B(x: int) requirement r: always forall x. A(x) -> once[1, 5] B(x)\n"


def theory_of(text):
    return read_theory(Source("test", RULES + text))


def ask(folder, *names, **settings):
    theory = theory_of("".join(f"scenario {name}: eventually A(1)\n" for name in names))
    options = Options(timeout=None)
    return check_many(theory, theory.questions, options, check=partial(scripted, str(folder)), **settings)


def attempts(folder, name="*", part=1):
    return [int(path.name.split(".")[part]) for path in Path(folder).glob(f"{name}.*.*")]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


@pytest.fixture
def no_races(monkeypatch):
    monkeypatch.setattr(board_module, "_SECONDS_BEFORE_RACE", 1e9)


def test_processes_give_the_same_results_in_order(no_races):
    theory = theory_of(
        """property holds: always forall x. A(x) -> once B(x)
        property fails: always forall x. B(x) -> eventually A(x)
        scenario impossible: eventually (A(1) and historically not B(1))
        scenario possible: eventually (A(1) and A(2))"""
    )
    alone, spread = (
        list(check_many(theory, theory.questions, Options(minimal=True), jobs=n)) for n in (1, 2)
    )
    assert [result.verdict for result in alone] == ["holds", "violated", "impossible", "possible"]
    assert [(r.name, r.verdict, r.volume, r.core) for r in spread] == [
        (r.name, r.verdict, r.volume, r.core) for r in alone
    ]
    assert "B(" in str(spread[1])


def test_one_job_stays_in_this_process(tmp_path):
    assert [r.prose for r in ask(tmp_path, "a", "b", jobs=1)] == [f"{os.getpid()} 0"] * 2


def test_quick_work_starts_no_process(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "_SECONDS_ALONE", 1e6)
    threads = threading.active_count()
    assert [r.prose for r in ask(tmp_path, "a", "b")] == [f"{os.getpid()} 0"] * 2
    eventually(lambda: threading.active_count() <= threads)


def test_slow_work_spreads_and_a_rival_wins(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "_cores", lambda: 2)
    monkeypatch.setattr(board_module, "_SECONDS_BEFORE_RACE", 0.1)
    heard = set()
    results = list(ask(tmp_path, "unlucky", "a", report=lambda name, progress: heard.add(name)))
    assert [(r.name, r.answer) for r in results] == [("unlucky", "sat"), ("a", "sat")]
    assert results[0].prose.split()[1] == "1"
    assert os.getpid() in attempts(tmp_path, "unlucky") and os.getpid() not in attempts(tmp_path, "a")
    assert "unlucky" in heard
    assert not any(is_running(pid) for pid in attempts(tmp_path) if pid != os.getpid())


def test_a_death_costs_a_retry_or_one_unknown(tmp_path, no_races):
    results = list(ask(tmp_path, "dies_once", "always_dies", "a", jobs=2))
    assert [result.answer for result in results] == ["sat", "unknown", "sat"]
    assert results[1].reason == "the worker process died, also on a second try"
    assert len(attempts(tmp_path, "always_dies")) == 2


def test_errors_arrive_in_order(tmp_path, no_races):
    results = ask(tmp_path, "a", "refused", jobs=2)
    assert next(results).answer == "sat"
    with pytest.raises(legos.InputError, match="here:1:1: error: not this one"):
        next(results)
    with pytest.raises(legos.InternalError, match="KeyError: 'a fault'"):
        list(ask(tmp_path, "faulty", jobs=2))


def test_a_check_that_cannot_travel_runs_here():
    theory = theory_of("scenario a: eventually A(1)")
    results = check_many(theory, theory.questions, Options(), jobs=2, check=lambda a, q: a.check(q))
    assert [result.answer for result in results] == ["sat"]


def test_closing_stops_the_workers(tmp_path, no_races):
    heard = []
    with closing(ask(tmp_path, "a", "hangs", jobs=2, report=lambda *event: heard.append(event))) as results:
        next(results)
        eventually(lambda: ("hangs", (1, 2, None, None)) in heard)
    assert not any(map(is_running, attempts(tmp_path)))


def test_an_interrupt_keeps_the_answers_that_were_waiting(tmp_path, no_races):
    def interrupt(name, progress):
        if attempts(tmp_path, "unlucky") and name == "hangs":
            raise KeyboardInterrupt

    results = []
    with pytest.raises(KeyboardInterrupt):
        results.extend(ask(tmp_path, "hangs", "a", "unlucky", jobs=2, report=interrupt))
    assert [(r.name, r.answer, r.reason) for r in results] == [
        ("hangs", "unknown", "interrupted"),
        ("a", "sat", None),
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_no_worker_outlives_its_parent(tmp_path, stop):
    script = f"""
import signal
from analysis.test_parallel import ask
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(ask({str(tmp_path)!r}, "hangs", jobs=2))
except KeyboardInterrupt:
    raise SystemExit(3)"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, stderr=subprocess.PIPE) as parent:
        eventually(lambda: attempts(tmp_path))
        parent.send_signal(stop)
        assert parent.communicate(timeout=120)[1] == b""
    assert parent.returncode == (3 if stop == signal.SIGINT else -stop)
    eventually(lambda: not any(map(is_running, attempts(tmp_path))))


@pytest.mark.parametrize("jobs", [0, -1, 1.5, True])
def test_bad_numbers_of_jobs(tmp_path, jobs):
    with pytest.raises(legos.InputError, match="number of jobs"):
        ask(tmp_path, "a", jobs=jobs)


@pytest.mark.parametrize(
    ("rival", "configured", "kept"),
    [
        (("unknown", None), ("unknown", None), "configured"),
        (("sat", 7), ("unknown", None), "rival"),
        (("sat", 7), ("sat", 5), "configured"),
        (("sat", 5), ("sat", 7), "rival"),
        (None, ("unknown", None), "configured"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_without_a_conclusion_the_best_result_counts(monkeypatch, rival, configured, kept, order):
    monkeypatch.setattr(board_module, "_SECONDS_BEFORE_RACE", 0)
    theory = theory_of("scenario a: eventually A(1)")
    board = Board(Job(theory, theory.questions, Options(minimal=True, seed=2**32 - 1), None), 2)
    first, second = board.take(), board.take()
    assert second.options.validated().seed == 0 and second.options.timeout <= first.options.timeout
    for attempt, outcome, who in [(first, configured, "configured"), (second, rival, "rival")][::order]:
        assert board.wants(attempt)
        result = outcome and Result("a", "scenario", outcome[0], theory, who, volume=outcome[1])
        board.finish(attempt, result or Died())
    assert board.result(0).prose == kept


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None, silence_logs=50
    ) as cluster:
        yield cluster


def test_dask_answers_and_survives_a_crashing_search(tmp_path, cluster, no_races):
    results = list(ask(tmp_path, "a", "always_dies", "b", scheduler=cluster.scheduler_address))
    assert [(r.name, r.answer) for r in results] == [("a", "sat"), ("always_dies", "unknown"), ("b", "sat")]
    assert set(attempts(tmp_path, part=2)) == {worker.pid for worker in cluster.workers.values()}


def test_dask_races_and_stops_the_loser(tmp_path, cluster):
    (result,) = ask(tmp_path, "unlucky", scheduler=cluster.scheduler_address)
    assert result.prose.split()[1] == "1"
    eventually(lambda: not any(map(is_running, attempts(tmp_path))))


def test_dask_survives_a_killed_worker(tmp_path, cluster, no_races):
    killed = []

    def kill_once(name, progress):
        if not killed:
            killed.extend(attempts(tmp_path, "hangs_once", part=2))
            assert killed[0] in [worker.pid for worker in cluster.workers.values()]
            os.kill(killed[0], signal.SIGKILL)

    (result,) = ask(tmp_path, "hangs_once", scheduler=cluster.scheduler_address, report=kill_once)
    assert result.answer == "sat" and len(killed) == 1
    eventually(lambda: not any(map(is_running, attempts(tmp_path))))


def test_dask_refuses_a_bad_address(tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(legos.InputError, match="cannot use the Dask scheduler at nonsense://"):
        list(ask(tmp_path, "a", scheduler="nonsense://127.0.0.1:1"))


def test_dask_is_an_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(legos.InputError, match=r"legos-py\[dask\]"):
        list(ask(tmp_path, "a", scheduler="tcp://127.0.0.1:1"))
