"""Every route to a verdict agrees with direct evaluation in Python."""

from random import Random

import pytest
from random_contracts import Pay, Send, plain, random_contract, random_run

from legos_py.contracts import no_guarantees
from legos_py.guards.guard import Refused

TIMEOUT = 2


def exactly(run):
    """A contract that only this run meets."""
    pinned = (Send.count() == sum(c.name == "send" for c in run)) & (
        Pay.count() == sum(c.name == "pay" for c in run)
    )

    def chain(rest, previous):
        if not rest:
            return no_guarantees()
        call = rest[0]
        return (Send if call.name == "send" else Pay).any(
            lambda e: (
                (e.time == call.time)
                & (e.addr == call.args["addr"])
                & (
                    e.urgent == call.args["urgent"]
                    if call.name == "send"
                    else e.amount == call.args["amount"]
                )
                & (previous is None or previous < e)
                & chain(rest[1:], e)
            )
        )

    return pinned & chain(run, None)


@pytest.mark.parametrize("seed", range(2))
def test_recorded_and_symbolic_runs(seed):
    random = Random(seed)
    for _ in range(30):
        contract, meaning = random_contract(random, 2)
        assert contract.summary().endswith(".")
        for run in [random_run(random, 5) for _ in range(6)]:
            assert bool(contract.check(run)) == meaning(plain(run)), (contract, run)
        assert contract.verify(lambda: run).answer == ("unsat" if meaning(plain(run)) else "sat")  # noqa: B023


@pytest.mark.parametrize("seed", range(2))
def test_the_solver_on_one_run(seed):
    random, decided = Random(seed), 0
    for _ in range(15):
        (contract, meaning), run = random_contract(random), random_run(random, 3)
        answer = (contract & exactly(run)).example(timeout=TIMEOUT).answer
        assert answer in ("unknown", "sat" if meaning(plain(run)) else "unsat"), (contract, run)
        decided += answer != "unknown"
    assert decided >= 10


@pytest.mark.parametrize("seed", range(2))
def test_implication(seed):
    random, answers = Random(seed), []
    runs = [plain(random_run(random)) for _ in range(300)]
    for _ in range(30):
        (a, f), (b, g) = random_contract(random), random_contract(random)
        answer = a.implies(b, timeout=TIMEOUT)
        answers.append(answer.answer)
        if answer:
            assert all(g(run) for run in runs if f(run)), (a, b)
        elif answer.answer == "sat":
            assert f(plain(answer.run)) and not g(plain(answer.run)), (a, b)
    assert {"sat", "unsat"} <= set(answers)


@pytest.mark.parametrize("seed", range(2))
def test_a_guard_allows_what_can_be_completed(seed):
    random, seen = Random(seed), set()
    endings = [random_run(random, 3) for _ in range(100)]
    for _ in range(20):
        contract, meaning = random_contract(random)
        guard, done = contract.guard(timeout=0.5), []
        for call in random_run(random):
            decision = guard.check(call)
            seen.add(decision.allowed)
            if decision:
                guard.commit(call)
                done.append(call)
                if rest := guard.remaining():
                    ending = [c._replace(time=max(c.time, call.time)) for c in rest.run]
                    assert meaning(plain(done + ending)), (contract, done)
            elif not decision.undecided:
                for ending in endings:
                    later = [c._replace(time=c.time + call.time) for c in ending]
                    assert not meaning(plain([*done, call, *later])), (contract, done, call)
        if meaning(plain(done)):
            guard.close()
        else:
            with pytest.raises(Refused):
                guard.close()
    assert seen == {True, False}
