"""Proofs of true claims verify."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from corpus import CORPUS, needs_corpus, rows
from hypothesis import given, settings
from hypothesis import strategies as st
from random_specs import Generator

import legos_py as legos
from legos_py.analysis import Analyzer, Options
from legos_py.analysis.reasons import add_reasons
from legos_py.proof import ProofWriter, verify
from legos_py.proof.checker import RULES
from legos_py.smt.pysmt_drivers import is_installed

STORED = Path(__file__).parent / "stored"
TEXT = (STORED / "rules.legos").read_text("utf-8")
THEORY = legos.parse(TEXT).theory
NAMES = [question.name for question in THEORY.questions]
BOUNDS = {"bounded": 3, "large_sum": 3}


def prove(theory, name, directory, **options):
    writer = pickle.loads(pickle.dumps(ProofWriter(directory)))
    result = writer(Analyzer(theory, Options(vacuity=False, timeout=None, **options)), theory.question(name))
    return result, writer.path(name)


@pytest.mark.parametrize("name", NAMES)
def test_a_fresh_proof_shows_the_answer(name, tmp_path):
    result, path = prove(THEORY, name, tmp_path / "new" / "folder", bound=BOUNDS.get(name))
    checked = verify(THEORY, path)
    assert checked, checked.reason
    assert (checked.name, checked.answer, checked.core) == (name, result.answer, result.core)
    assert (checked.bound, checked.needs_end) == (BOUNDS.get(name), name == "latest")
    assert checked.solver.startswith("cvc5" if is_installed("cvc5") else "z3")
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_proof_still_verifies(name):
    """If this fails, the lowering has changed, and so users' proofs fail too. See docs/proofs.md."""
    checked = verify(THEORY, STORED / f"{name}.proof", solver="z3")
    assert checked, checked.reason


def test_the_stored_proofs_use_every_rule():
    steps = [step for path in STORED.glob("*.proof") for step in json.loads(path.read_bytes())["steps"]]
    assert {step[0] for step in steps} == set(RULES)


@pytest.mark.parametrize("name", ["window", "strings", "earliest"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\n".join(line for line in text.splitlines() if "unrelated" not in line),
        lambda text: "\n".join(reversed(text.splitlines())),
        lambda text: 'event New(s: string) scenario first: eventually New("new")\n' + text,
    ],
    ids=["removed", "reordered", "added"],
)
def test_edits_outside_the_core_do_not_matter(name, edit):
    assert verify(legos.parse(edit(TEXT)).theory, STORED / f"{name}.proof")


@pytest.mark.parametrize("bound", [None, 1])
def test_the_proof_follows_the_core_when_that_shrinks(bound, tmp_path):
    theory = legos.parse("""event A() event B() event C()
        requirement spare: always (A() -> eventually C())
        requirement reply: always (A() -> eventually B())
        requirement never: always not B()
        scenario s: eventually A()""").theory
    first, path = prove(theory, "s", tmp_path, bound=bound)
    loose = pickle.loads(pickle.dumps(replace(first, core=("spare", "reply", "never"))))
    path.unlink()
    result = add_reasons(Analyzer(theory, Options(timeout=None)), theory.question("s"), loose)
    checked = verify(theory, path)
    assert len(result.core) < 3
    assert (checked.verified, checked.core, checked.answer) == (True, result.core, first.answer)


def test_a_satisfiable_question_has_no_proof(tmp_path):
    result, path = prove(THEORY, "bounded", tmp_path)
    assert result.answer == "sat"
    assert not path.exists()


def test_a_name_cannot_leave_the_directory(tmp_path):
    assert ProofWriter(tmp_path).path("../größe") == tmp_path / "..%2Fgröße.proof"


def test_a_directory_that_is_a_file_is_bad_input(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(legos.InputError, match="cannot make the directory"):
        prove(THEORY, "window", tmp_path / "taken")


@settings(max_examples=25)
@given(random=st.randoms(use_true_random=True))
def test_random_specifications(random, tmp_path_factory):
    text = Generator(random).specification()
    theory = legos.parse(text).theory
    result, path = prove(
        theory, "question", tmp_path_factory.mktemp("proof"), bound=random.choice([None, 0, 1])
    )
    assert path.exists() == (result.answer != "sat")
    assert result.answer == "sat" or verify(theory, path), text


def unsatisfiable(folder):
    found = {
        (row["file"], row["question"], row.get("bound", "-"))
        for row in rows(f"{folder}/expected.tsv")
        if "unsat" in row["answer"]
    }
    return [(folder, *case) for case in sorted(found)]


@needs_corpus
@pytest.mark.parametrize(
    ("folder", "file", "name", "bound"), unsatisfiable("semantics") + unsatisfiable("legos")
)
def test_corpus(folder, file, name, bound, tmp_path):
    theory = legos.load(CORPUS / folder / file).theory
    _, path = prove(theory, name, tmp_path, bound=None if bound == "-" else int(bound))
    checked = verify(theory, path)
    assert checked, checked.reason
