"""Models as modelling tools save them."""

import re

import pytest
from corpus import CORPUS, needs_corpus, rows

from legos_py import process
from legos_py.logic.source import InputError

FILES = [row["file"] for row in rows("bpmn/index.tsv")]


def load(file):
    path = CORPUS / "bpmn" / file
    return process.load(path, sorted(path.parent.glob("*.dmn")))


@needs_corpus
@pytest.mark.parametrize("file", [file for file in FILES if ".bpmn" in file])
def test_a_model_gets_verdicts_unless_it_has_compensation(file):
    if b"compensateEventDefinition" in (CORPUS / "bpmn" / file).read_bytes():
        with pytest.raises(InputError, match="compensat"):
            load(file)
    else:
        assert "unknown" not in [result.answer for result in load(file).check()]


@needs_corpus
@pytest.mark.parametrize("file", [file for file in FILES if file.endswith(".expected")])
def test_soundness_agrees_with_fbpmn(file):
    section = (CORPUS / "bpmn" / file).read_text().split("Network01Bag")[1].split("Network02")[0]
    expected = {name: mark == "X" for mark, name in re.findall(r"\[(.)\] Prop0[234](\w+)", section)}
    holds = {
        r.name: r.answer.endswith("unsat")
        for r in load(file.replace(".expected", ".bpmn")).check(soundness=True)
    }
    ends = holds["no_deadlock"] and holds["no_livelock"] and holds["no_stuck_gateway"]
    assert expected == {
        "Safe": holds["no_double_token"],
        "Sound": ends and holds["no_lost_message"],
        "MsgSound": ends,
    }


@needs_corpus
def test_kogito_gateways_read_the_decision():
    loaded = load("kogito-traffic/traffic-rules-dmn.bpmn")
    [result] = loaded.check(loaded.parse_rules('property p: absence("Suspended Task")'))
    assert (result.answer, result.fired[0]["table"]) == ("sat", "Fine")
