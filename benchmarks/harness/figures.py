"""A run in a few numbers, each beside its target. A question that is not answered costs its whole limit."""

from collections.abc import Callable, Iterator, Mapping
from statistics import geometric_mean
from typing import Any

from benchmarks.families import LENGTHS, REQUIREMENTS, SCALES
from benchmarks.harness.cases import Case
from benchmarks.harness.report import Results
from benchmarks.harness.systems import BASELINES, LEGOS, OURS, Run
from benchmarks.harness.tables import cell

Figure = dict[str, Any]
_HARD = 5.0  # seconds in LEGOS
_LTLF_LIMIT = 5.0
# Smaller changes between two runs are noise.
_NOTABLE_FACTOR, _NOTABLE_SECONDS = 1.5, 0.2


def figure(
    case: str, value: object, unit: str, target: str = "", met: bool | None = None, **more: Any
) -> Figure:
    verdict = {None: "", True: "yes", False: "NO"}[met]
    return {"case": case, "value": value, "unit": unit, "target": target, "met": verdict, **more}


def figures(results: Results, earlier: Mapping[str, Run]) -> Iterator[Figure]:
    ours = {case: runs[OURS] for case, runs in results.items()}
    for folder in dict.fromkeys(case.folder for case in results):
        yield from _answers(folder, {case: run for case, run in ours.items() if case.folder == folder})
    yield from _against_legos(results, ours)
    yield from _restated(ours)
    yield from _families(ours)
    yield from _baselines(results)
    yield from _changes(ours, earlier)


def _total(runs: Mapping[Case, Run], keep: Callable[[Case], object] = bool) -> float:
    return sum(run.cost(case) for case, run in runs.items() if keep(case))


def _answers(folder: str, ours: Mapping[Case, Run]) -> Iterator[Figure]:
    bad = [case.name for case, run in ours.items() if run.status in ("wrong", "error")]
    unit = ", ".join(bad) or "questions"
    yield figure(f"{folder}: wrong answers and errors", len(bad), unit, "0", not bad, wrong=bool(bad))
    for answer, verb, share, target in (("sat", "found", 1, "all"), ("unsat", "proved", 0.5, "half")):
        if cases := [case for case in ours if case.answer.endswith("unsat") == (answer == "unsat")]:
            cases = [case for case in cases if case.answer != "open"]
            solved, limit = sum(ours[case].is_solved for case in cases), next(iter(ours)).limit
            aim = (target, solved >= share * len(cases)) if (folder, limit) == ("ltlf", _LTLF_LIMIT) else ()
            yield figure(f"{folder}: {answer} {verb}", solved, f"of {len(cases)} in {limit:g} s each", *aim)
    smt = sum(run.smt_seconds or 0 for run in ours.values())
    yield figure(f"{folder}: total", _total(ours), f"s, {cell(float(smt))} in the SMT solver")


def _against_legos(results: Results, ours: Mapping[Case, Run]) -> Iterator[Figure]:
    peer = {case: runs[LEGOS].cost(case) for case, runs in results.items() if LEGOS in runs}
    broken = [case for case in peer if results[case][LEGOS].status in ("wrong", "error")]
    if broken:
        yield figure("LEGOS: wrong or failed, so left out", len(broken), ", ".join(c.name for c in broken))
    is_measured = bool(peer)
    peer = peer or {case: min(case.recorded, case.limit) for case in results if case.recorded is not None}
    peer = {case: seconds for case, seconds in peer.items() if case not in broken}
    for row in (*_without_aggregates(ours, peer), *_with_aggregates(ours, peer)):
        yield row if is_measured else row | {"met": "LEGOS not run: recorded times"}


def _speed_up(name: str, ours: Mapping[Case, Run], peer: Mapping[Case, float], target: float) -> Figure:
    mine, theirs = _total(ours, peer.__contains__), sum(peer.values())
    unit, is_met = f"times faster ({cell(mine)} s)", theirs >= target * mine
    return figure(name, theirs / mine, unit, f">= {target}", is_met, peer=f"{cell(theirs)} s")


def _without_aggregates(ours: Mapping[Case, Run], peer: Mapping[Case, float]) -> Iterator[Figure]:
    peer = {case: seconds for case, seconds in peer.items() if not case.aggregates}
    if not peer:
        return
    ratios = {case: seconds / ours[case].cost(case) for case, seconds in peer.items()}
    yield _speed_up(f"no aggregates: total of {len(peer)}", ours, peer, 15)
    if hard := [ratio for case, ratio in ratios.items() if peer[case] >= _HARD]:
        mean = geometric_mean(hard)
        name = f"no aggregates: geometric mean of the {len(hard)} that take LEGOS {_HARD:g} s"
        yield figure(name, mean, "times faster", ">= 20", mean >= 20)
    worst, slower = min(ratios, key=ratios.__getitem__), sum(ratio < 1 for ratio in ratios.values())
    unit = f"questions (least ratio {cell(ratios[worst])}, {worst.question})"
    yield figure("no aggregates: slower than LEGOS", slower, unit, "0", not slower)
    peak = max(ours[case].megabytes for case in peer)
    yield figure("no aggregates: most memory", peak, "MB", "< 500", peak < 500)


def _with_aggregates(ours: Mapping[Case, Run], peer: Mapping[Case, float]) -> Iterator[Figure]:
    answered = {case: seconds for case, seconds in peer.items() if case.aggregates and seconds < case.limit}
    if answered:
        solved = sum(ours[case].is_solved for case in answered)
        unit = f"of {len(answered)}"
        yield figure("aggregates: LEGOS's answers matched", solved, unit, "all", solved == len(answered))
        yield _speed_up("aggregates: total of those", ours, answered, 5)
    if missed := {case[:2] for case in peer if case.aggregates and case not in answered}:
        solved = len({case[:2] for case, run in ours.items() if run.is_solved} & missed)
        name, is_met = "aggregates: LEGOS's timeouts answered, any trace", 2 * solved >= len(missed)
        yield figure(name, solved, f"of {len(missed)}", "half", is_met)


def _restated(ours: Mapping[Case, Run]) -> Iterator[Figure]:
    originals = {(case.question, case.mode): case for case in ours if case.aggregates is not None}
    pairs = {case: originals[key] for case in ours if (key := (case.restates, case.mode)) in originals}
    for file in dict.fromkeys(case.file for case in pairs):
        costs = {c: (ours[c].cost(c), ours[o].cost(o)) for c, o in pairs.items() if c.file == file}
        mfotl, fol = map(sum, zip(*costs.values(), strict=True))
        worst, name = max((a / b, f"{case.question}/{case.mode}") for case, (a, b) in costs.items())
        unit = f"times FOL* ({cell(mfotl)} s; worst {cell(worst)}, {name})"
        yield figure(
            f"{file.stem} in MFOTL", mfotl / fol, unit, "<= 2 for each", worst <= 2, peer=f"{cell(fol)} s"
        )


def _families(ours: Mapping[Case, Run]) -> Iterator[Figure]:
    for family, size, name, limit in (
        ("counter", LENGTHS[-1], "a trace of {} events, one requirement", 60),
        ("relay", LENGTHS[-1], "a trace of {} events, one requirement each", 60),
        ("rulebook", REQUIREMENTS[-1], "{:,} requirements of which ten matter, slower question", 3),
    ):
        if runs := {case: run for case, run in ours.items() if (case.family, case.size) == (family, size)}:
            seconds = max(run.cost(case) for case, run in runs.items())
            is_met = seconds < limit and all(run.is_solved for run in runs.values())
            yield figure(name.format(size), seconds, "s", f"< {limit}", is_met)
    scaled = {
        (case.family, case.question, case.size): run.cost(case)
        for case, run in ours.items()
        if case.family and case.family.startswith("scaled")
    }
    pairs = {
        question: (seconds, scaled[family, question, 1])
        for (family, question, size), seconds in scaled.items()
        if size == SCALES[-1] and (family, question, 1) in scaled
    }
    if pairs:
        after, before = map(sum, zip(*pairs.values(), strict=True))
        worst, question = max((max(pair) / min(pair), question) for question, pair in pairs.items())
        name, unit = (
            f"time constants times {SCALES[-1]:,}",
            f"times (largest change {cell(worst)}, {question})",
        )
        yield figure(name, after / before, unit, "0.5 to 2 for each", worst < 2)


def _baselines(results: Results) -> Iterator[Figure]:
    for method in BASELINES:
        tried = [runs for runs in results.values() if method in runs]
        if not tried:
            continue
        solved, ours = (sum(runs[system].is_solved for runs in tried) for system in (method, OURS))
        wrong = sum(runs[method].status == "wrong" for runs in tried)
        yield figure(
            f"answered, beside {method}", ours, f"of {len(tried)}", peer=f"{solved}, and {wrong} wrong"
        )
        both = [runs for runs in tried if runs[method].is_solved and runs[OURS].is_solved]
        if both:
            mean = geometric_mean([runs[method].seconds / runs[OURS].seconds for runs in both])
            yield figure(f"geometric mean where {method} answers too", mean, "times faster")


def _changes(ours: Mapping[Case, Run], earlier: Mapping[str, Run]) -> Iterator[Figure]:
    costs = {
        case: (earlier[case.name].cost(case), run.cost(case))
        for case, run in ours.items()
        if case.name in earlier
    }
    if not costs:
        return
    mean = geometric_mean([before / now for before, now in costs.values()])
    before, now = map(sum, zip(*costs.values(), strict=True))
    yield figure(
        "earlier run: total", before / now, f"times faster ({cell(now)} s)", peer=f"{cell(before)} s"
    )
    yield figure(f"earlier run: geometric mean of {len(costs)}", mean, "times faster")
    for case, (before, now) in costs.items():
        if now > max(before * _NOTABLE_FACTOR, before + _NOTABLE_SECONDS):
            yield figure(f"earlier run: slower on {case.name}", now, "s", peer=f"{cell(before)} s")
