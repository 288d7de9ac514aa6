import json

import pytest

import legos_py as legos
from legos_py.analysis import Analyzer

HEAD = "sort Person event Ask(who: Person) event Erase(who: Person)\n"


def policy(window, name="erase"):
    return f"{HEAD}requirement {name}: always forall p. Ask(p) -> eventually{window} Erase(p)"


def diff(old, new, **options):
    return legos.parse(old).diff(legos.parse(new), **options)


@pytest.mark.parametrize(
    ("window", "relation", "failing"),
    [
        ("[1, 20]", "stronger", ["new"]),
        ("[1, 40]", "weaker", ["old"]),
        ("(0, 31)", "equivalent", []),
        ("[0, 20]", "neither", ["old", "new"]),
    ],
)
def test_each_relation_with_a_trace_for_each_direction_that_fails(window, relation, failing):
    comparison = diff(policy("[1, 30]"), policy(window, "renamed"))
    assert comparison.relation == relation
    assert [result.kind for result in comparison.results if result.trace] == failing


def test_rewording_is_equivalent():
    new = f"{HEAD}requirement r: forall a in Ask. exists e in Erase. e.who = a.who and @a <= @e"
    comparison = diff(policy(""), new)
    assert (comparison.relation, [r.core for r in comparison.results]) == ("equivalent", [("r",), ("erase",)])


@pytest.mark.parametrize(
    ("old", "new", "rule", "relation"),
    [
        ("sort S = {a, b}", "sort S = {a, b, c}", "always not E(a)", "weaker"),
        ("sort S = {a, b}", "sort S = {b, a}", "always not E(a)", "equivalent"),
        ("sort S = {a, b}", "sort S = {a, b, c}", "always forall x. E(x) -> x = a", "equivalent"),
        ("sort S = {a, b}", "sort S = {a, b, c}", "forall e in E. e.x = a", "equivalent"),
        ("sort S = {a, b}", "sort S = {a, b, c}", "forall x: S. eventually E(x)", "neither"),
        ("sort S = int[0, 9]", "sort S = int[0, 5]", "always not E(1)", "stronger"),
        ("sort S = nat", "sort S = int", "forall e in E. e.x < 5", "weaker"),
        ("sort S = nat", "sort S = int", "forall e in E. e.x > 5", "equivalent"),
        ("sort S", "sort S time strict", "eventually E(_)", "stronger"),
    ],
)
def test_changed_declarations_count(old, new, rule, relation):
    rest = f"\nevent E(x: S) requirement r: {rule}"
    assert diff(old + rest, new + rest).relation == relation


def test_an_event_with_other_fields_is_refused():
    with pytest.raises(legos.InputError, match=r"E\(x: int\) has become E\(x: bool\)"):
        diff("event E(x: int) requirement r: true", "event E(x: bool) requirement r: true")


def test_a_new_event_is_free_in_the_old_version():
    comparison = diff(policy(""), policy("") + "\nevent Log() requirement log: always (Ask(_) -> Log())")
    assert comparison.relation == "stronger"
    assert "Only the new version has the event Log" in str(comparison)


def test_properties_are_compared_on_request():
    old, new = (policy(window).replace("requirement", "property") for window in ("[0, 9]", "[0, 5]"))
    assert diff(old, new, properties=True).relation == "stronger"
    with pytest.raises(legos.InputError, match="neither version has a requirement"):
        diff(old, new)
    assert "The properties differ" in str(diff(old + " requirement r: true", new))


def test_a_bound_and_a_timeout_show_in_the_verdict():
    old, new = (f"{HEAD}requirement r: count(a in Ask) <= {most}" for most in (5, 7))
    assert diff(old, new, bound=3).verdict.endswith("equivalent to the old (on traces up to volume 3)")
    late = diff(old, new, timeout=1e-9)
    assert (late.relation, late.status) == ("unknown", 3)


def test_the_command(legos_command, tmp_path):
    (tmp_path / "old.legos").write_text(policy("[0, 30]"))
    (tmp_path / "new.legos").write_text(policy("[0, 40]"))
    same = legos_command("diff", "old.legos", "old.legos")
    assert (same.exit_code, same.stdout) == (0, "The new version is equivalent to the old.\n")
    run = legos_command("diff", "old.legos", "new.legos", "--json", "--report", "diff.html")
    assert (run.exit_code, json.loads(run.stdout)["relation"]) == (1, "weaker")
    assert "is weaker than the old" in (tmp_path / "diff.html").read_text()


def test_ctrl_c_keeps_the_answers_so_far(legos_command, tmp_path, monkeypatch):
    (tmp_path / "old.legos").write_text(policy("[0, 30]"))
    (tmp_path / "new.legos").write_text(policy("[0, 40]"))
    checks = [Analyzer.check]

    def check_once(*args):
        if not checks:
            raise KeyboardInterrupt
        return checks.pop()(*args)

    monkeypatch.setattr(Analyzer, "check", check_once)
    run = legos_command("diff", "old.legos", "new.legos", "--json")
    found = json.loads(run.stdout)
    assert (run.exit_code, found["new_implies_old"], found["old_implies_new"]) == (1, False, None)
    assert [(r["answer"], r["reason"]) for r in found["results"]] == [
        ("sat", None),
        ("unknown", "interrupted"),
    ]
