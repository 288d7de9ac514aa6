import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from itertools import count
from types import SimpleNamespace
from typing import Literal

import pytest

from legos_py import InputError
from legos_py.contracts import ContractSpec, Effects, Nat, contract, effect, no_guarantees, one_of
from legos_py.contracts.unfold import Fact, unfold
from legos_py.guards.guard import Refused, event
from legos_py.logic.folding import operation
from legos_py.logic.sorts import NAT
from legos_py.logic.syntax import FALSE, TRUE, Field, constant

Email = effect("send_email", addr=str)
Pay = effect("pay", to=str, amount=int, urgent=bool)
Withdraw = effect("withdraw", amount=Nat)
Ask, Erase = effect("ask", who=str), effect("erase", who=str)
TRUSTED = {"a", "b"}
POLICY = SimpleNamespace(trusted=["a", "b"], table={"a": 1})


@contract
def only(allowed: list[str]) -> ContractSpec:
    return Email.all(lambda mail: mail.addr in allowed)


@contract
def at_most_one_email() -> ContractSpec:
    return Email.count() <= 1


def test_two_equal_calls_are_two_effects():
    both = only(["bob", "ann"]) & at_most_one_email()
    assert both.check([Email("bob")])
    assert not both.check([Email("bob"), Email(addr="bob")])
    assert both.check([Email("eve")]).broken == (
        'For every send_email call, addr is one of "bob", "ann". Broken by effect 1, send_email(addr="eve").',
    )


def test_lambdas_on_one_line_stay_apart():
    one, other = Email.all(lambda e: e.addr == "a"), Email.all(lambda e: e.addr == "b")
    assert one.check([Email("a")]) and not other.check([Email("a")])


def helper(amount):
    if amount < 0:
        return False
    return min(amount, 4) % 3 == 1


@pytest.mark.parametrize(
    "test",
    [
        lambda p: p.to in TRUSTED,
        lambda p: p.to not in {"a", "c"},
        lambda p: p.to in POLICY.trusted,
        lambda p, nobody=frozenset(): p.to in nobody,
        lambda p: any(p.to == name for name in TRUSTED),
        lambda p: (p.to, p.amount) in [("a", 1), ("b", 2)],
        lambda p: p.amount in range(-1, 3),
        lambda p: p.amount and p.to,
        lambda p: helper(p.amount),
        lambda p: p.amount // -2 == 1 or p.amount % -3 == -1,
        lambda p: p.amount / 2 > 0.75,
        lambda p: p.urgent == (p.amount > 0),
        lambda p: p.urgent ^ (p.to == "a"),
        lambda p: p.urgent == 1 and p.to is not None,
        lambda p: (p.to if p.urgent else "b") == "b",
    ],
)
def test_a_captured_lambda_means_what_it_means_in_python(test):
    captured = Pay.all(test)
    for args in (
        {"to": t, "amount": a, "urgent": u}
        for t in ("a", "b", "")
        for a in range(-3, 4)
        for u in (False, True)
    ):
        assert bool(captured.check([Pay(**args)])) == bool(test(SimpleNamespace(**args))), args


def swallowing(p):
    try:
        return p.to.endswith("x")
    except Exception:
        return True


def peeking(values):
    return type(values[0]) is str


def endless(p):
    amount = p.amount
    while amount != 0:
        amount -= 2
    return True


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (lambda p: p.ammount > 0, "no field 'ammount'; did you mean 'amount'"),
        (lambda p: p.to.endswith("@example.com"), ".endswith cannot be captured"),
        (lambda p: "@" in p.to, "looking inside"),
        (lambda p: p.to in "abc", "TypeError"),
        (lambda p: f"{p.to}" == "a", "into text"),
        (lambda p: p.urgent is True, "'is' cannot be captured"),
        (lambda p: isinstance(p.amount, int), "isinstance"),
        (lambda p: peeking([p.to]), "type"),
        (lambda p: p.to in POLICY.table, "use one_of"),
        (lambda p: p.amount == "5", "never be equal"),
        (lambda p: p.to < "m", "texts can only be compared"),
        (lambda p: p.amount > 0 & p.urgent, "parentheses"),
        (lambda p: 5 / p.amount > 1, "divisor"),
        (lambda p: round(p.amount) > 1, "rounding"),
        (lambda p: p.amount < float("inf"), "finite"),
        (lambda p: p == "a", "one of its fields"),
        (lambda p: None, "must give a value"),
        (lambda p, counter=count(): p.amount < next(counter), "the same each time"),  # noqa: B008
        (swallowing, ".endswith"),
        (endless, "limit"),
    ],
)
def test_what_cannot_be_captured_is_a_located_error(test, message):
    tracer = sys.gettrace()
    with pytest.raises(InputError, match=message) as error:
        Pay.all(test)
    assert str(error.value).startswith(f"{__file__}:")
    assert sys.gettrace() is tracer


def test_python_connectives_work_only_in_a_contract_function():
    @contract
    def either(addresses):
        return (1 <= Email.count() <= 2 and only(addresses)) or not Withdraw.empty()

    spelt = ((Email.count() >= 1) & (Email.count() <= 2) & only(["a"])) | ~Withdraw.empty()
    assert either(iter(["a"])).implies(spelt) and spelt.implies(either(["a"]))
    with pytest.raises(InputError, match="no truth value"):
        _ = Email.empty() and Withdraw.empty()


def test_a_contract_can_be_used_inside_a_lambda():
    large, urgent = Pay.any(lambda p: p.amount > 9), Pay.where(lambda p: p.urgent)
    rule = Email.all(lambda e: large or urgent.any(lambda p: p.to == e.addr))
    assert rule.check([Email("a"), Pay("a", 1, True)]) and rule.check([Email("a"), Pay("b", 10, False)])
    assert not rule.check([Email("a"), Pay("a", 1, False), Pay("b", 1, True)])


class Colour(StrEnum):
    RED = "red"
    BLUE = "blue"


def test_effects_from_functions():
    def paint(colour: Colour, finish: Literal["matt", "red"], litres: float, coats: Nat): ...

    tools = Effects(paint, Email)
    Paint = tools.effect("paint")
    rule = Paint.all(lambda p: p.colour == Colour.RED and p.colour != p.finish) & (
        Paint.sum(lambda p: p.litres) <= 0.3
    )
    assert rule.check(
        [Paint(Colour.RED, "matt", 0.1, 1), Email("a"), Paint("red", "matt", Decimal("0.2"), 2)]
    )
    assert not rule.check([Paint("red", "red", 0, 1)])
    assert rule.check([Paint("red", "matt", 0.25, 1)] * 2).broken[0].endswith("In this run it is 0.5.")
    assert rule.implies(Paint.all(lambda p: p.finish == "matt"))
    with pytest.raises(InputError, match="did you mean 'paint'"):
        tools.effect("pain")
    with pytest.raises(InputError, match="did you mean 'matt'"):
        Paint.all(lambda p: p.finish == "mat")


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ([event("send_emial", addr="a")], "effect 1 of the run: .* did you mean 'send_email'"),
        ([Email("a"), Withdraw(1)], "effect 2 of the run: the contract knows no effect 'withdraw'"),
        ([Email(adr="a")], "no field 'adr'"),
        ([Email()], "lacks its field 'addr'"),
        ([Email(5)], "must be a text"),
        ([Email(None)], "'addr' must be a text, not None"),
        (["send_email"], "expected a call"),
        ([{"name": "send_email", "addr": "a"}], "'addr' is not 'name'"),
    ],
)
def test_a_wrong_run_is_an_error(run, message):
    with pytest.raises(InputError, match=message):
        Email.empty().check(run)


def test_one_name_has_one_declaration():
    with pytest.raises(InputError, match="declared twice"):
        Email.empty().implies(effect("send_email", to=str).empty())


def test_examples_and_comparisons():
    unique = only(["a", "b"]) & Email.distinct(lambda e: e.addr)
    assert unique.implies(Email.count() <= 2) and unique.implies(no_guarantees())
    assert sorted(call.args["addr"] for call in unique.implies(at_most_one_email()).run) == ["a", "b"]
    assert unique.example(minimal=True).run == ()
    clash = (unique & Withdraw.any() & (Email.count() > 2)).example()
    assert clash.answer == "unsat" and len(clash.broken) == 3
    assert (Withdraw.sum(lambda w: w.amount) <= 5).implies(Withdraw.all(lambda w: w.amount <= 5))
    assert not (Pay.sum(lambda p: p.amount) <= 5).implies(Pay.all(lambda p: p.amount <= 5))


def test_a_long_policy_is_compared_clause_by_clause():
    tight = loose = no_guarantees()
    for kind in [effect(f"kind{number}", n=Nat) for number in range(8)]:
        tight &= kind.all(lambda e: e.n < 2) & kind.distinct(lambda e: e.n)
        loose &= kind.count() <= 2
    assert tight.implies(loose)
    answer = (tight & Withdraw.any()).implies(loose & (kind.count() <= 1) & Email.empty(), minimal=True)
    assert sorted(call.name for call in answer.run) == ["send_email", "withdraw"]
    assert (Withdraw.any() & Withdraw.empty()).implies(loose)  # by clauses that are about other effects


def test_large_limits_are_compared_without_building_a_run():
    assert (Email.count() <= 500).implies(Email.count() <= 600)
    assert (Email.count() <= 500).implies(Email.where(lambda e: e.addr == "a").count() <= 500)
    total, urgent = Pay.sum(lambda p: p.amount), Pay.where(lambda p: p.urgent).sum(lambda p: p.amount)
    assert (total <= 500).implies(urgent <= 500).answer == "sat"  # an amount can be negative


def test_any_two_effects_are_ordered():
    assert (Ask.never_after(Erase) & Erase.never_after(Ask)).implies(Ask.empty() | Erase.empty())
    assert Ask.any(lambda a: a < a).summary() == "No run is allowed."
    assert Ask.never_after(Ask).implies(Ask.count() <= 1)


def test_an_undecided_answer_is_false():
    answer = (Email.count() >= 10**6).implies(Email.empty(), timeout=0.05)
    assert answer.answer == "unknown" and not answer


def test_deadlines():
    rule = Ask.followed_by(Erase, key=lambda e: e.who, within=timedelta(hours=1))
    start = datetime(2020, 1, 1, tzinfo=UTC)
    assert rule.check([Ask("a", time=start), Erase("a", time=start + timedelta(hours=1))])
    assert not rule.check([Ask("a", time=0), Erase("a", time=3601)])
    assert not rule.check([Erase("a", time=0), Ask("a", time=0)])
    assert rule.check([Ask("a", time="2020-01-01T01:00+01:00"), Erase("a", time="2020-01-01 01:00:00Z")])
    for run, message in [
        ([Ask("a")], "needs its time"),
        ([Ask("a", time=2), Ask("a", time=1)], "goes back"),
        ([Ask("a", time="2020-01-01T01:00")], "with its zone"),
        ([Ask("a", time=start + timedelta(milliseconds=1))], "no fraction of a second"),
        ([Ask("a", time=True)], "whole number"),
    ]:
        with pytest.raises(InputError, match=message):
            rule.check(run)


def test_programs_are_checked_for_all_inputs():
    limit = Withdraw.sum(lambda w: w.amount) <= 5

    def careful(amount: Nat, twice: bool):
        yield Withdraw(min(amount, 2))
        yield Withdraw(3).when(twice)
        yield Withdraw(3).when(~twice)

    def careless(amount: Nat):
        return [Withdraw(amount), Withdraw(amount)] if amount <= 3 else []

    assert limit.verify(careful)
    answer = limit.verify(careless)
    assert answer.inputs == {"amount": 3} and [call.args for call in answer.run] == [{"amount": 3}] * 2
    negative = limit.verify(lambda x: [Withdraw(x - 1).when(x < 5)], {"x": Nat})
    assert not negative and negative.inputs == {"x": 0} and "from 0 up" in negative.reason


def test_exclusive_branches_may_repeat_a_key():
    unique, kinds = Email.distinct(lambda e: e.addr), {"to": str, "n": int}
    assert unique.verify(lambda to, n: [Email(to).when(n > 0), Email(to).when(n <= 0)], kinds)
    answer = unique.verify(lambda to, n: [Email(to).when(one_of(n, {1, 2})), Email("a").when(n > 1)], kinds)
    assert answer.inputs == {"to": "a", "n": 2}


def test_keys_that_differ_by_a_constant_leave_nothing_to_solve():
    unique = Withdraw.distinct(lambda w: w.amount)._agreement().formula
    first = Field("inputs", "first", NAT)
    facts = [Fact("withdraw", {"amount": operation("+", first, constant(n))}) for n in range(300)]
    assert unfold(unique, facts, is_whole_run=True) == TRUE
    assert unfold(unique, [*facts, facts[7]], is_whole_run=True) == FALSE


def test_keys_with_different_unknowns_may_still_meet():
    def program(first: Nat, other: range(3)):
        return [*(Withdraw(first + n) for n in range(2, 30)), Withdraw(other)]

    assert Withdraw.distinct(lambda w: w.amount).verify(program).inputs == {"first": 0, "other": 2}


def test_calls_are_in_order_whichever_of_them_are_skipped():
    def program(skip: bool):
        return [Ask("a", time=5), Ask("b", time=9).when(False), Ask("c", time=4).when(~skip)]

    assert Ask.all(lambda a: a.time < 99).verify(program).inputs == {"skip": False}


def test_a_guard_remembers_every_key():
    large = Pay.where(lambda p: p.amount > 9)
    guard = (large.distinct(lambda p: p.to) & large.any(lambda p: p.to == "0" and p.urgent)).guard()
    assert not guard.allows(Pay("0", 10, False))
    guard.commit(Pay("0", 10, True))
    for number in range(1, 50):
        guard.commit(Pay(str(number), 10, False))
    steps = [Pay("7", 10, True), Pay("7", 9, True), Pay("50", 10, True)]
    assert guard.allowed(steps) == steps[1:]


def test_a_guard_looks_ahead_past_what_it_has_banned():
    guard = (Erase.distinct(lambda e: e.who) & Ask.followed_by(Erase, key=lambda e: e.who)).guard()
    guard.commit(Erase("a"))
    assert guard.allowed([Ask("a"), Ask("b")]) == [Ask("b")]


def test_a_program_without_times_may_be_slow():
    rule = Ask.followed_by(Erase, within=5)
    assert not rule.verify(lambda: [Ask("a"), Erase("a")])
    assert rule.verify(lambda t: [Ask("a", time=t), Erase("a", time=t + 5)], {"t": Nat})
    assert (
        "goes back" in rule.verify(lambda t: [Ask("a", time=3), Erase("a", time=t)], {"t": range(8)}).reason
    )


def test_a_guard_looks_ahead_and_closing_checks_the_rest():
    guard = (
        (Ask.followed_by(Erase, key=lambda e: e.who, within=10) & (Erase.count() <= 1)).beside(Email).guard()
    )
    guard.commit(Ask("a", time=0))
    assert len(guard.check(Ask("b", time=1)).reasons) == 2
    assert guard.allowed([Email("x", time=10), Email("x", time=11)]) == [Email("x", time=10)]
    assert [(call.name, call.args) for call in guard.remaining().run] == [("erase", {"who": "a"})]
    with pytest.raises(Refused):
        guard.commit(Erase("b", time=2))
    with pytest.raises(Refused, match="Broken by effect 1, ask"):
        guard.close()
    guard.commit(event("erase", who="a", time=1))
    guard.close()
    assert len(guard.trace) == 2 and not guard.allows(Email("x", time=2))
