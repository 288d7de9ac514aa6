"""Random contracts, each built twice: symbolically, and as a plain Python function of a run."""

import operator
from itertools import combinations, product
from types import SimpleNamespace

from legos_py.contracts import Effects, Nat, effect

TOOLS = Effects(effect("send", addr=str, urgent=bool), effect("pay", addr=str, amount=Nat))
Send, Pay = TOOLS.effect("send"), TOOLS.effect("pay")
ADDRESSES = ["a", "b", "c"]
SIMPLE = {
    "send": [
        lambda e: e.addr in ADDRESSES[:2],
        lambda e: e.urgent,
        lambda e: not e.urgent or e.addr == "a",
        lambda e: e.addr not in {"b", "c"} and e.urgent,
        lambda e: e.time > 2,
    ],
    "pay": [
        lambda e: e.amount <= 2,
        lambda e: 1 <= e.amount < 2.5,
        lambda e: e.addr != "a",
        lambda e: e.amount == 3 if e.addr == "b" else e.amount > 0,
    ],
}
COMPUTED = {
    "send": [lambda e: e.time + e.urgent > 2],
    "pay": [lambda e: abs(e.amount - 2) < 2, lambda e: e.amount / 2 <= e.time],
}
DIVIDING = {"send": [], "pay": [lambda e: (e.amount - 2) % 3 == 1, lambda e: (1 - e.amount) // 2 == -1]}
KEYS = [lambda e: e.addr, lambda e: (e.addr, e.time), lambda e: e.addr == "a"]
AMOUNTS = [lambda e: e.amount, lambda e: 2 - e.amount, lambda e: max(e.amount, 2)]
COMPARISONS = [operator.le, operator.lt, operator.ge, operator.gt, operator.eq, operator.ne]


def plain(run):
    return [SimpleNamespace(kind=c.name, index=i, time=c.time, **c.args) for i, c in enumerate(run)]


def random_run(random, longest=4):
    time, run = 0, []
    for _ in range(random.randint(0, longest)):
        time += random.choice([0, 0, 1, 3])
        addr = random.choice(ADDRESSES)
        is_send = random.random() < 0.5
        run.append(
            Send(addr, random.random() < 0.5, time=time)
            if is_send
            else Pay(addr, random.randint(0, 4), time=time)
        )
    return run


def _relation(random, pools, kind=None):
    kind = kind or random.choice(["send", "pay"])
    tests = [test for pool in pools for test in pool[kind]]
    filters = random.sample(tests, random.choice([0, 0, 1, 1, 2]))
    relation = TOOLS.effect(kind)
    for test in filters:
        relation = relation.where(test)
    return relation, lambda run: [e for e in run if e.kind == kind and all(f(e) for f in filters)], tests


def random_contract(random, depth=1, pools=(SIMPLE, COMPUTED, DIVIDING), forms=11):
    """The contract, and its meaning on `plain(run)`. The first four forms are those that OWL has."""
    if depth and random.random() < 0.5:
        (a, f), (b, g) = (random_contract(random, depth - 1, pools, forms) for _ in range(2))
        return random.choice(
            [
                (a & b, lambda run: f(run) and g(run)),
                (a | b, lambda run: f(run) or g(run)),
                (~a & b, lambda run: not f(run) and g(run)),
                (~(a | ~b), lambda run: not f(run) and g(run)),
            ]
        )
    form = random.randrange(forms)
    one, mine, tests = _relation(random, pools, "pay" if form == 4 else None)
    other, theirs, _ = _relation(random, pools)
    test, key, amount = random.choice(tests), random.choice(KEYS), random.choice(AMOUNTS)
    compare, limit, within = random.choice(COMPARISONS), random.randint(0, 3), random.choice([None, 0, 2])

    def follows(a, b):
        return a.index < b.index and key(a) == key(b) and (within is None or b.time - a.time <= within)

    forms = [
        (lambda: one.all(test), lambda r: all(map(test, mine(r)))),
        (lambda: one.any(test), lambda r: any(map(test, mine(r)))),
        (one.empty, lambda r: not mine(r)),
        (lambda: compare(one.count(), limit), lambda r: compare(len(mine(r)), limit)),
        (lambda: compare(one.sum(amount), limit), lambda r: compare(sum(map(amount, mine(r))), limit)),
        (lambda: one.distinct(key), lambda r: all(key(a) != key(b) for a, b in combinations(mine(r), 2))),
        (
            lambda: one.shares_value(other, key),
            lambda r: any(key(a) == key(b) for a, b in product(mine(r), theirs(r))),
        ),
        (
            lambda: one.followed_by(other, key=key, within=within),
            lambda r: all(any(follows(a, b) for b in theirs(r)) for a in mine(r)),
        ),
        (
            lambda: one.preceded_by(other, key=key, within=within),
            lambda r: all(any(follows(b, a) for b in theirs(r)) for a in mine(r)),
        ),
        (
            lambda: one.never_after(other, key=key, within=within),
            lambda r: not any(follows(b, a) for a, b in product(mine(r), theirs(r))),
        ),
        (
            lambda: one.all(lambda a: other.where(lambda b: b.addr == a.addr and b <= a).count() <= limit),
            lambda r: all(
                sum(b.addr == a.addr and b.index <= a.index for b in theirs(r)) <= limit for a in mine(r)
            ),
        ),
    ]
    build, meaning = forms[form]
    return build(), meaning
