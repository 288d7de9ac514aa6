"""The meaning of what the exhaustive comparison does not generate."""

from fractions import Fraction

import pytest

import legos_py as legos
from legos_py.spec.formulas import always, count, eventually, exists, forall, once, sum_, var

HEAD = """
sort Size = {low, high}  sort Risk = {none, high}
event A()  event B(x: int)  event N(n: int[1, 3])  event R(r: real)  event T(t: string)  event F(f: bool)
event E(size: Size, risk: Risk)  auxiliary event Note(x: int)
const TWO = 1 + 1
define above(y) = exists x. B(x) and x > y
define twice(x) = 2 * x
"""


@pytest.mark.parametrize(
    ("formula", "volume"),
    [
        ("eventually exists x. B(x) and above(x)", 2),
        ("eventually (B(twice(TWO + 1)) and not B(6))", None),
        ("initially forall n. N(n)", 3),
        ("eventually N(4)", None),
        ("eventually (Note(1) and Note(2) and A())", 1),
        ("eventually exists r. R(r) and 3 * r = 1", 1),
        ("eventually exists r. R(r) and r / 2 = 1 / 2 and r != 0", None),
        ("initially forall r: real. (0 < r and r < 1) -> R(r)", ...),
        ('eventually (T("a") and T("b\\n") and exists t. T(t) and t != "a" and t != "b\\n")', 3),
        ("initially forall t: string. T(t)", None),
        ("initially forall f. F(f)", 2),
        ("eventually (F(1 < 2) and not F(true))", None),
        ("eventually (E(high, high) and forall s, r. E(s, r) -> high = r)", 1),
        ("initially forall x: int. exists y: int. y > x", 0),
        ("initially forall x: nat. x > 5 -> B(x)", None),
        ("initially forall x: int[0, 20]. B(x)", 21),
        ("eventually exists x, y. B(x) and B(y) and x * y = 6 and x + y = 5", 2),
        ("initially (false -> false -> false)", 0),
        ("initially not (true or false and false)", None),
        ("initially 1 - 2 - 3 + 2 * 3 mod 4 = -2", 0),
        ("EVENTUALLY (A() AND NOT PREV TRUE)", 1),
        ("eventually(0, 1) true", None),
        ("eventually[1m, 1m] (now = 60 and A())", 1),
        ("min(b.x for b in B) != 0 and not exists b in B. true", None),
        ("(if count(b in B) > 0 then min(b.x for b in B) else 7) = 7", 0),
    ],
)
def test_least_volume(formula, volume):
    spec = legos.parse(f"{HEAD} scenario q: {formula}")
    for subject in (spec, legos.parse(str(spec)), legos.parse(str(spec.translate()))):
        if volume is ...:
            assert subject.check("q", bound=2, timeout=1).answer != "sat"
        else:
            result = subject.check("q", minimal=True)
            assert (result.answer, result.volume) == ("unsat" if volume is None else "sat", volume)


def test_includes_are_relative_and_read_once(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/a.legos").write_text('include "b.legos" requirement r: always not A()')
    (tmp_path / "lib/b.legos").write_text('include "a.legos" event A()')
    (tmp_path / "main.legos").write_text(
        'include "lib/a.legos" include "lib/b.legos" scenario q: eventually A()'
    )
    assert legos.load(tmp_path / "main.legos").check("q").core == ("r",)


def test_formulas_built_in_python_equal_their_text():
    builder = legos.Builder(strict=True)
    Kind = builder.sort("Kind", "cash", "card")
    Pay = builder.event("Pay", kind=Kind, amount=range(1, 10), rate=Fraction)
    p, a = var("p", Pay), var("a")
    builder.requirement(
        "r", always(forall(a, (Pay(Kind.cash, a, ...) & (a > 2)) >> once(Pay(Kind.card, a, 0.5), (1, 5))))
    )
    builder.scenario(
        "q",
        (sum_(p.amount, p, p.kind == Kind.cash) == 9)
        & (count(p) <= 2)
        & eventually(exists(a, Pay(..., a, 1))),
    )
    text = """time strict sort Kind = {cash, card} event Pay(kind: Kind, amount: int[1, 9], rate: real)
    requirement r: always forall a. (Pay(cash, a, _) and a > 2) -> once[1, 5] Pay(card, a, 0.5)
    scenario q: sum(p.amount for p in Pay if p.kind = cash) = 9 and count(p in Pay) <= 2
        and eventually exists a. Pay(_, a, 1)"""
    assert str(builder.build()) == str(legos.parse(text))
    assert builder.build().check("q").volume == 2


def test_python_connectives_are_refused():
    with pytest.raises(TypeError, match="no truth value"):
        bool(var("x") > 1)


def test_auxiliary_events_built_in_python_are_not_counted():
    builder = legos.Builder()
    builder.scenario("q", eventually(builder.auxiliary_event("Note")() & builder.event("A")()))
    result = builder.build().check("q")
    assert (result.volume, sum(len(point.events) for point in result.trace)) == (1, 2)
