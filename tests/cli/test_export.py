from pathlib import Path

import pytest
import z3

SPEC = """
event Pay(amount: int[1, 9], note: string)
event Ask()
auxiliary event Tick()
requirement asked: always (Pay(_, _) -> once[1, 5] Ask())
property in_time: always (Pay(_, _) -> once[0, 6] Ask())
property at_once: always (Pay(_, _) -> once[0, 2] Ask())
scenario pays: eventually (Pay(_, "x\\n(assert false) é") and prev Tick())
scenario total: sum(p.amount for p in Pay) = 12
scenario least: min(p.amount for p in Pay) = 2 and max(p.amount for p in Pay) = 7
scenario odd: exists n: int. n * 2 = 5
"""


@pytest.mark.parametrize(
    ("name", "bound", "answer"),
    [
        ("in_time", None, "unsat"),
        ("at_once", None, "sat"),
        ("pays", 2, "sat"),
        ("pays", 1, "unsat"),
        ("total", 3, "sat"),
        ("total", 2, "unsat"),
        ("least", 3, "sat"),
        ("least", 2, "unsat"),
        ("odd", None, "unsat"),
    ],
)
def test_the_script_has_the_questions_answer(name, bound, answer, legos_command):
    Path("s.legos").write_text(SPEC, encoding="utf-8")
    run = legos_command("export", "s.legos", "--only", name, *(["--bound", bound] if bound else []))
    solver = z3.Solver(ctx=z3.Context())
    solver.set(rlimit=10_000_000)
    solver.from_string(run.stdout)
    assert str(solver.check()) == answer


@pytest.mark.parametrize("name", ["pays", "total", "least", "odd"])
def test_a_strict_reader_accepts_the_file(name, legos_command):
    cvc5 = pytest.importorskip("cvc5")
    Path("s.legos").write_text(SPEC, encoding="utf-8")
    assert legos_command("export", "s.legos", "--only", name, "-o", "out.smt2").stdout == ""
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("strict-parsing", "true")
    parser = cvc5.InputParser(solver)
    parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, "out.smt2")
    while (command := parser.nextCommand()).getCommandName() != "check-sat":
        assert command.invoke(solver, parser.getSymbolManager()) == ""


def test_one_of_several_questions_must_be_chosen(legos_command):
    Path("s.legos").write_text(SPEC, encoding="utf-8")
    run = legos_command("export", "s.legos")
    assert (run.exit_code, "--only: in_time, at_once" in run.stderr) == (2, True)
