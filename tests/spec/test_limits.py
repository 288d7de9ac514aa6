import random
import sys

import pytest
from fuzz_parser import attempt, damaged
from oversized import HEAD, REFUSED, check_under_caps

import legos_py as legos


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
@pytest.mark.parametrize("name", REFUSED)
def test_oversized_input_is_refused_within_caps_on_memory_and_time(name, tmp_path):
    make, message = REFUSED[name]
    (tmp_path / "big.legos").write_text(make())
    run, _ = check_under_caps(tmp_path / "big.legos")
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.startswith(f"{tmp_path / 'big.legos'}:") and message in run.stderr
    assert len(run.stderr) < 50_000


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("not (", ")"), ("(B() or ", ")"), ("(if B() then false else ", ")"), ("(exists x: int. ", ")")],
)
def test_nesting_below_the_limit_is_read(opening, closing):
    assert legos.parse(f"{HEAD}scenario s: eventually {opening * 190}B(){closing * 190}").questions == ("s",)


def test_a_constant_is_worked_out_once():
    chain = "".join(f"const c{n + 1} = c{n} + c{n}\n" for n in range(60))
    result = legos.parse(f"{HEAD}const c0 = 1\n{chain}scenario s: eventually A(c60)").check("s")
    assert result.trace[0].events[0].values == (2**60,)


def test_damaged_specifications_are_refused_or_answered():
    chance = random.Random(0)
    assert {attempt(damaged(chance)) for _ in range(80)} == {"refused", "answered"}


@pytest.mark.parametrize("clash", ["const A = 1", "define A = true", "define A(x, y) = true"])
def test_a_definition_named_like_an_event_is_one_mistake(clash):
    with pytest.raises(legos.InputError) as caught:
        legos.parse(f"{HEAD}{clash} scenario s: eventually A(1)")
    assert [diagnostic.message for diagnostic in caught.value.diagnostics] == ["'A' is already declared"]
