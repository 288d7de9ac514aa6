"""The cases of the DMN Technology Compatibility Kit."""

from decimal import Decimal
from fractions import Fraction

import pytest
from corpus import CORPUS, needs_corpus, rows

from legos_py import dmn
from legos_py.dmn.xml import attribute, child, children, text

FILES = [row["file"] for row in rows("dmn/index.tsv") if row["file"].endswith(".xml")]


def value_of(element):
    if (items := child(element, "list")) is not None:
        return [value_of(item) for item in children(items, "item")]
    if components := list(children(element, "component")):
        return {component.get("name"): value_of(component) for component in components}
    value = child(element, "value")
    if value is None or attribute(value, "nil") == "true":
        return None
    kind = attribute(value, "type").rpartition(":")[2]
    if kind in ("decimal", "double", "integer"):
        return Decimal(value.text)
    return value.text == "true" if kind == "boolean" else value.text


def agrees(got, wanted):
    if isinstance(wanted, Decimal):
        return abs(got - Fraction(wanted)) < Fraction(1, 10**8)  # the kit's own tolerance
    if isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(agrees, got, wanted))
    if isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(agrees(got[key], wanted[key]) for key in wanted)
    return got == wanted


@needs_corpus
@pytest.mark.parametrize("file", FILES)
def test_every_case_gives_the_expected_result(file):
    from lxml import etree

    path = CORPUS / "dmn" / file
    root = etree.parse(path).getroot()
    decisions = dmn.load(path.parent / text(root, "modelName"))
    compared = 0
    for case in children(root, "testCase"):
        inputs = {node.get("name"): value_of(node) for node in children(case, "inputNode")}
        for node in children(case, "resultNode"):
            got = decisions.evaluate(node.get("name"), inputs)
            assert agrees(got, value_of(child(node, "expected"))), (case.get("id"), node.get("name"), got)
            compared += 1
    assert compared
