"""A specification means the same however an editor saves it."""

import re
from unicodedata import normalize

import pytest

import legos_py as legos

CLEAN = """# Données à effacer
sort État = {créé, effacé}
event Marqué(où: État, taille: nat)
requirement délai "Effacé à temps":
    always forall n. Marqué(créé, n) -> eventually[0, 5d] Marqué(effacé, n)  # cinq jours
property sûr:
    not exists m in Marqué. m.où = créé and at m. not eventually[0, 3d] Marqué(effacé, _)
scenario voilà: count(m in Marqué if m.time > 1) = (if true then 1 else 2) mod 2
"""
KEYWORDS = "sort|event|nat|requirement|always|forall|eventually|property|not|exists|in|and|at|scenario|count"
KEYWORDS += "|if|time|true|then|else|mod"
SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "two files joined": CLEAN.replace("property", "\ufeffproperty"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace("    ", "\t").replace(" -> ", "\t->\t"),
    "no-break spaces": CLEAN.replace("    ", "\u00a0" * 4),
    "accents after their letters": normalize("NFD", CLEAN),
    "both kinds of accent": CLEAN.replace("event Marqué", normalize("NFD", "event Marqué")),
    "upper-case keywords": re.sub(rf"\b({KEYWORDS})\b", lambda word: word[0].upper(), CLEAN),
    "no last line break": CLEAN.rstrip(),
}


def meaning(spec):
    theory = spec.theory
    statements = [(s.kind, s.name, s.formula) for s in (*theory.requirements, *theory.questions)]
    return statements, [(r.answer, r.trace) for r in spec.check_all()]


@pytest.mark.parametrize("name", SAVED)
def test_the_same_result_as_a_clean_file(name, tmp_path):
    (tmp_path / "saved.legos").write_bytes(SAVED[name].encode())
    clean = meaning(legos.parse(CLEAN))
    assert [answer for answer, _ in clean[1]] == ["sat", "sat"]
    assert meaning(legos.load(tmp_path / "saved.legos")) == meaning(legos.parse(SAVED[name])) == clean


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(encoding, tmp_path):
    (tmp_path / "saved.legos").write_bytes(CLEAN.encode(encoding))
    with pytest.raises(legos.InputError, match="save it as UTF-8"):
        legos.load(tmp_path / "saved.legos")
