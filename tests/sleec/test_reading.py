import pytest
from sleec_texts import parse, text

import legos_py as legos
from legos_py import sleec


@pytest.mark.parametrize(
    ("rule", "culprit", "message"),
    [
        ("R wen A then B", "wen", "did you mean 'when'"),
        ("R When A then B", "When", "did you mean 'when'"),
        ("R when A than B", "than", "did you mean 'then'"),
        ("R when A then B withn 5 seconds", "withn", "did you mean 'within'"),
        ("R when A then B unles {p}", "unles", "did you mean 'unless'"),
        ("R when A then B otherwize C", "otherwize", "did you mean 'otherwise'"),
        ("R when A then B eventualy; S when A then C", "eventualy", "did you mean 'eventually'"),
        ("R when A then B within 5 minuts", "minuts", "did you mean 'minute"),
        ("R when A then B within 5; S when A then C", "S", "expected a unit"),
        ("R when A then B within 0.5 seconds", "0.5 seconds", "whole number of seconds"),
        ("when A then B", "when", "starts with its name"),
        ("R when a then B", "a", "no event named 'a'; did you mean 'A'"),
        ("R when A then p", "p", "is a measure"),
        ("R when A and B then C", "B", "is an event"),
        ("R when A and {pp} then B", "pp", "no measure named 'pp'; did you mean 'p'"),
        ("R when A and {n} then B", "{n}", "is a number"),
        ("R when A and {p} > 1 then B", "{p}", "true or false"),
        ("R when A and {s} = hihg then B", "hihg", "did you mean 'high'"),
        ("R when A and {t} = high then B", "high", "not on the scale of {t}"),
        ("R when A and {p} and {q} or {p} then B", "or", "two readings"),
        ("R when A and ({p} then B", "then", "')'"),
        ("R when A and {p} & {q} then B", "&", "unexpected character"),
    ],
)
def test_a_mistake_gets_one_located_message(rule, culprit, message):
    with pytest.raises(legos.InputError) as caught:
        parse(rule)
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.where.text == culprit
    assert message in diagnostic.message


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "there is no rule"),
        (text().removesuffix("rule_end\n"), "7:1: error: the file ends before the 'rule_end'"),
        (text().replace("rule_end", "rule_ned"), "did you mean 'rule_end'"),
        (text().replace("event X", "evnt X"), "did you mean 'event'"),
        (text().replace("m: numeric", "m: numerc"), "did you mean 'numeric'"),
        (text().replace("m: numeric", "p: numeric"), "already declared"),
        (text().replace("small, large", "small, small"), "twice"),
        (text().replace("-> K", "{n}"), "cannot depend on a measure"),
        (text(f"R when A and {'(' * 5000}true{')' * 5000} then B"), "nested deeper"),
        (text(f"R when A then B within {'9' * 5000} days"), "digits"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_file_is_refused(source, message):
    with pytest.raises(legos.InputError, match=message):
        sleec.parse(source)


@pytest.mark.parametrize(
    ("loose", "strict"),
    [
        ("A and p and not q then B", "A and ({p} and (not {q})) then B"),
        ("A and {p} or {n} + 2 * K >= 3 then B", "A and ({p} or (({n} + (2 * K)) >= 3)) then B"),
        ("A and {n} != 3 then {B}", "A and ({n} <> 3) then B"),
        ("A /* why */ then B within 1 week // note", "A then B within 7 days"),
        ("A then\u00a0B within 2min", "A then B within 120 seconds"),
    ],
)
def test_ordinary_spellings_have_the_same_meaning(loose, strict):
    one, other = (parse(f"R when {rule}").document.clauses for rule in (loose, strict))
    assert one == other


def test_keywords_and_their_prefixes_can_be_names():
    rules = sleec.parse("""
        def_start event notice event ice event witness event time event measures
            measure time: numeric measure days: numeric measure system: boolean def_end
        rule_start conflict when witness and {time} > 1 and {system} then notice within {days} days
            effect when time then measures rule_end
        concern_start c when witness and {time} = 2 and system and days = 0 then not notice
            d when time and {time} = -1 then not ice concern_end
    """)
    assert [result.finding for result in rules.check_all(["concern"])] == [False, True]


def test_a_label_of_another_scale_counts_by_its_rank_and_is_pointed_out():
    rules = parse("R when A and {t} = mid then B", concern="c when A and {t} = large then not B")
    assert rules.check("c").finding is False
    assert rules.warnings[0].startswith("rules.sleec:8:20: warning: 'mid' is not on the scale of {t}")
