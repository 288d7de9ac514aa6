"""Effect contracts: comparing, checking, guarding and verifying. Times are CPU times."""

from __future__ import annotations

import time
from itertools import permutations
from statistics import median

from legos_py.contracts import Effects, Nat, effect

_TOOLS = Effects(effect("send_email", addr=str), effect("withdraw", account=str, amount=Nat))
Email, Withdraw = _TOOLS.effect("send_email"), _TOOLS.effect("withdraw")


def _timed(function, *args):
    started = time.process_time()
    result = function(*args)
    return time.process_time() - started, result


def _five(addresses, limit):
    return {
        "no emails": Email.empty(),
        "only these addresses": Email.all(lambda e: e.addr in addresses),
        "unique recipients": Email.distinct(lambda e: e.addr),
        "only this account": Withdraw.all(lambda w: w.account == "checking"),
        "spending limit": Withdraw.sum(lambda w: w.amount) <= limit,
    }


def _row(case, value, unit, target="", **more):
    return {"case": case, "value": round(value, 3), "unit": unit, "target": target, **more}


def _comparisons():
    tight, loose = _five(["bob", "ann"], 5), _five(["bob", "ann", "eve"], 9)
    contracts = [*tight.values(), loose["only these addresses"], loose["spending limit"], Email.count() <= 2]
    contracts.append(tight["only these addresses"] & tight["unique recipients"] & tight["spending limit"])
    contracts[0].implies(contracts[1])  # loads Z3
    timings = [_timed(a.implies, b) for a, b in permutations(contracts, 2)]
    assert all(answer.answer != "unknown" for _, answer in timings)
    times = [seconds * 1000 for seconds, _ in timings]
    yield _row(f"compare, median of {len(times)} pairs", median(times), "ms", "< 50")
    yield _row("compare, slowest pair", max(times), "ms", "< 50")


def _calls(size):
    return [
        Withdraw("checking", n % 7, time=n) if n % 2 else Email(f"user{n}@example.com", time=n)
        for n in range(size)
    ]


def _checks(size):
    addresses = [f"user{n}@example.com" for n in range(0, 200, 2)]
    five, calls = _five(addresses, 7 * size), _calls(size)
    policy = five["unique recipients"] & five["only this account"] & five["spending limit"]
    cases = [
        ("unique recipients, one account and a limit", policy, calls, True),
        ("the same, broken by the last effect", policy, [*calls, calls[-2]], False),
        (
            "100 allowed addresses",
            five["only these addresses"],
            [Email(addresses[n % 100]) for n in range(size)],
            True,
        ),
        ("a deadline", Email.followed_by(Withdraw, within=5), calls, True),
    ]
    for name, contract, run, expected in cases:
        seconds, answer = _timed(contract.check, run)
        assert bool(answer) == expected
        yield _row(f"check {size:,} effects: {name}", seconds, "s", "< 2")


def _guards(size):
    five = _five([], 7 * size)
    for name in ("spending limit", "unique recipients"):
        guard = five[name].guard()
        seconds, _ = _timed(list, map(guard.commit, _calls(size)))
        yield _row(f"guard, mean of {size:,} steps: {name}", seconds * 1000 / size, "ms")


def _programs(size):
    def program(first: Nat, wanted: int):
        return [Withdraw("checking", first + n).when(n < wanted) for n in range(size)]

    seconds, answer = _timed(Withdraw.distinct(lambda w: w.amount).verify, program)
    assert answer
    yield _row(f"verify {size:,} conditional effects: distinct amounts", seconds, "s")


def run(args: list[str]) -> list[dict]:
    """The one argument is the length of the recorded run."""
    return [*_comparisons(), *_checks(int(args[0]) if args else 100_000), *_guards(5_000), *_programs(1_000)]
