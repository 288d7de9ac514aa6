"""What each element of BPMN means, seen through rules."""

import pytest

from benchmarks.process import bpmn, chain, decision_task, decisions, element, flow, parallel, table
from legos_py import process
from legos_py.logic.source import InputError

START, END = element("startEvent", "start"), element("endEvent", "end")


@pytest.fixture
def check(tmp_path):
    def check(model, rules="", tables=None, **options):
        (tmp_path / "m.bpmn").write_text(model)
        (tmp_path / "m.dmn").write_text(decisions(tables or ""))
        loaded = process.load(tmp_path / "m.bpmn", tmp_path / "m.dmn")
        return {result.name: result for result in loaded.check(loaded.parse_rules(rules), **options)}

    return check


@pytest.fixture
def verdicts(check):
    def verdicts(model, *formulas, head="", **options):
        rules = head + "".join(f"\nproperty p{n}: {formula}" for n, formula in enumerate(formulas))
        return [result.verdict for result in check(model, rules, **options).values()]

    return verdicts


def tasks(*keys):
    return "".join(element("task", key) for key in keys)


def event(kind, key, trigger, inside="", topic=None, **attributes):
    named = "" if topic is None else f' name="{topic}"' if trigger == "link" else f' {trigger}Ref="{topic}"'
    return element(
        kind, key, f"<{trigger}EventDefinition{named}>{inside}</{trigger}EventDefinition>", **attributes
    )


def script(key, variable, expression):
    inside = f'<zeebe:script expression="= {expression}" resultVariable="{variable}"/>'
    return element("scriptTask", key, f"<extensionElements>{inside}</extensionElements>")


def choice(first, second, before=""):
    """start, perhaps `before`, then a gateway to the tasks yes and no."""
    steps = chain("start", "before", "g") if before else chain("start", "g")
    ways = flow("g", "yes", first), flow("g", "no", second)
    return bpmn(START, before, element("exclusiveGateway", "g"), tasks("yes", "no"), steps, *ways)


def test_a_choice_into_a_parallel_join_deadlocks(check):
    gateways = element("exclusiveGateway", "g"), element("parallelGateway", "join")
    ways = chain("start", "g", "a", "join", "c", "end"), chain("g", "b", "join")
    results = check(bpmn(START, END, *gateways, tasks("a", "b", "c"), *ways))
    assert (results["no_deadlock"].answer, results["no_deadlock"].elements) == ("sat", ["join"])
    assert results["no_dead_activity"].elements == ["c"]


@pytest.mark.parametrize(
    "conditions",
    [
        ("${n > 5}", "#{n lt 5}"),
        ("= n > 5", "=n < 5"),
        ("n > 5", "n < 5"),
        ("bpmn:getDataObject('n') > 5", "not(bpmn:getDataObject('n') >= 5)"),
    ],
)
def test_the_value_that_no_condition_covers_is_found(check, conditions):
    assert check(choice(*conditions))["no_stuck_gateway"].inputs == {"n": 5}


def test_prose_is_a_free_choice_that_proves_no_existential_rule(check):
    rules = (
        "property a: EF yes  property b: absence(yes)  property c: EF (yes or no)  scenario d: occurrence(no)"
    )
    results = check(choice("the customer agrees", "otherwise"), rules)
    assert [result.answer for result in results.values()] == ["unknown", "sat", "unsat", "unknown"]
    assert "the customer agrees" in results["b"].assumptions[0]


def test_a_method_call_and_its_negation_cover_everything(check):
    assert check(choice("${order.isLate()}", "${!order.isLate()}"))["no_stuck_gateway"].answer == "unsat"


@pytest.mark.parametrize(
    ("before", "head", "verdict"),
    [
        (element("task", "before"), "", "holds"),
        (element("serviceTask", "before", camunda_class="Pricing"), "", "violated"),
        (element("userTask", "before"), "", "violated"),
        (element("userTask", "before"), "activity before writes nothing", "holds"),
        (
            element(
                "task",
                "before",
                '<extensionElements><camunda:executionListener class="C"/></extensionElements>',
            ),
            "",
            "violated",
        ),
    ],
)
def test_hidden_code_makes_variables_unknown(verdicts, before, head, verdict):
    model = choice("${n > 5}", "${n <= 5}", before)
    assert verdicts(model, "n > 5 -> eventually yes", head=head) == [verdict]


def counting(limit):
    return bpmn(
        *(START, END, script("zero", "i", "0"), script("step", "i", "i + 1")),
        element("exclusiveGateway", "g", default="g-end"),
        *(chain("start", "zero", "step", "g", "end"), flow("g", "step", f"= i < {limit}")),
    )


def test_a_loop_gets_a_full_answer_or_one_that_states_its_bound(verdicts):
    assert verdicts(counting(40), "always (end -> i = 40)", "always not (i = 17)") == ["holds", "violated"]
    assert verdicts(counting("n"), "always (end -> i >= n)", head="input n: int[0, 5]") == ["holds"]
    assert verdicts(counting("n"), "always (end -> i >= n)", bound=4) == ["holds up to 4 rounds of a loop"]


def test_a_loop_that_can_be_left_is_left(verdicts):
    def rework(kind):
        ways = chain("start", "review", "g", "end"), flow("g", "review", "${!approved}")
        return bpmn(
            START, END, element(kind, "review"), element("exclusiveGateway", "g", default="g-end"), *ways
        )

    assert verdicts(rework("userTask"), "AF end", "eventually end", "AG EF end") == [
        "holds",
        "holds",
        "undecided",
    ]
    assert verdicts(rework("task"), "AF end", "AG EF end") == ["violated", "violated"]


@pytest.mark.parametrize(("interrupts", "verdict"), [("true", "holds"), ("false", "violated")])
def test_boundary_events(verdicts, interrupts, verdict):
    timer = event("boundaryEvent", "late", "timer", "<timeDuration>P1D</timeDuration>", attachedToRef="work")
    timer = timer.replace(" attachedToRef", f' cancelActivity="{interrupts}" attachedToRef')
    model = bpmn(START, timer, tasks("work", "remind"), chain("start", "work"), chain("late", "remind"))
    once = "always (late -> not prev once late)"
    assert verdicts(model, "exclusion(work, remind)", "EF remind", once) == [verdict, "holds", "holds"]


def test_an_error_is_caught_by_its_own_code_and_stops_the_sub_process(verdicts):
    inside = element("startEvent", "s") + event("endEvent", "fail", "error", topic="B") + tasks("slow")
    inside += chain("s", "fail") + chain("s", "slow")
    catchers = [event("boundaryEvent", key, "error", topic=key, attachedToRef="sub") for key in "AB"]
    model = bpmn(START, END, element("subProcess", "sub", inside), *catchers, chain("start", "sub", "end"))
    rules = "occurrence(B)", "absence(A or end)", "always (fail -> always not slow)"
    assert verdicts(model, *rules) == ["holds"] * 3


def test_an_escalation_starts_an_event_sub_process_beside_the_main_flow(verdicts):
    inside = (
        event("startEvent", "told", "escalation", isInterrupting="false")
        + tasks("help")
        + chain("told", "help")
    )
    handler = element("subProcess", "handler", inside, triggeredByEvent="true")
    model = bpmn(
        START,
        END,
        handler,
        event("intermediateThrowEvent", "tell", "escalation"),
        chain("start", "tell", "end"),
    )
    rules = "occurrence(help) and occurrence(end)", "precedence(tell, help)", "precedence(help, end)"
    assert verdicts(model, *rules) == ["holds", "holds", "violated"]


def test_terminate_ends_the_other_branch(verdicts):
    model = bpmn(
        START, event("endEvent", "stop", "terminate"), tasks("a"), chain("start", "stop"), chain("start", "a")
    )
    assert verdicts(model, "always (stop -> always not a)", "occurrence(a)") == ["holds", "violated"]


def test_an_event_based_gateway_lets_one_event_win(verdicts):
    events = (
        event("intermediateCatchEvent", "paid", "message"),
        event("intermediateCatchEvent", "late", "timer"),
    )
    model = bpmn(
        START, element("eventBasedGateway", "g"), *events, chain("start", "g", "paid"), chain("g", "late")
    )
    assert verdicts(model, "exclusion(paid, late)", "(EF paid) and (EF late)") == ["holds", "holds"]


def test_a_signal_reaches_only_those_who_wait_for_it(check):
    signals = [
        event(f"intermediate{key.title()}Event", key, "signal", topic="go") for key in ("throw", "catch")
    ]
    late = bpmn(START, *signals, chain("start", "throw", "catch"))
    waiting = bpmn(START, *signals, chain("start", "throw"), chain("start", "catch"))
    assert [check(model)["no_deadlock"].answer for model in (late, waiting)] == ["sat", "unsat"]


def test_links_and_conditional_events(check):
    links = [event(f"intermediate{key.title()}Event", key, "link", topic="L") for key in ("throw", "catch")]
    wait = event("intermediateCatchEvent", "wait", "conditional", "<condition>${n != 3}</condition>")
    results = check(bpmn(START, END, *links, wait, chain("start", "throw"), chain("catch", "wait", "end")))
    assert (results["no_deadlock"].inputs, results["no_deadlock"].elements) == ({"n": 3}, ["wait"])


def test_message_flows_order_two_pools(verdicts):
    other = element(
        "process", "other", event("startEvent", "got", "message") + tasks("ship") + chain("got", "ship")
    )
    link = element("collaboration", "c", element("messageFlow", "m", sourceRef="order", targetRef="got"))
    model = bpmn(START, END, tasks("order"), chain("start", "order", "end"), outside=other + link)
    assert verdicts(model, "precedence(order, ship)", "response(order, ship)", "precedence(end, ship)") == [
        *("holds", "holds", "violated")
    ]


def test_a_call_activity_runs_a_process_of_the_same_file(verdicts):
    callee = element("process", "callee", element("startEvent", "s") + tasks("inner") + chain("s", "inner"))
    call = element("callActivity", "call", calledElement="callee")
    model = bpmn(START, END, call, chain("start", "call", "end"), outside=callee)
    assert verdicts(model, "precedence(start, inner) and precedence(inner, end)") == ["holds"]


@pytest.mark.parametrize(
    ("marker", "expected"),
    [
        ("<standardLoopCharacteristics/>", ["holds", "violated"]),
        ('<standardLoopCharacteristics loopMaximum="1"/>', ["holds", "holds"]),
        ("<multiInstanceLoopCharacteristics/>", ["violated", "violated"]),
        (
            "<multiInstanceLoopCharacteristics><loopCardinality>1</loopCardinality></multiInstanceLoopCharacteristics>",
            ["holds", "holds"],
        ),
    ],
)
def test_loop_markers(verdicts, marker, expected):
    model = bpmn(START, END, element("task", "a", marker), chain("start", "a", "end"))
    assert verdicts(model, "occurrence(a)", "always (a -> not prev a)") == expected


def test_a_task_waits_for_the_state_of_its_input(check):
    def link(direction, end, state):
        return f"<data{direction}Association><{end}Ref>{state}</{end}Ref></data{direction}Association>"

    objects = [
        element("dataObjectReference", s, f'<dataState name="{s}"/>', name="Order") for s in ("ok", "bad")
    ]
    review = element("task", "review", link("Output", "target", "ok") + link("Output", "target", "bad"))
    ship = element("task", "ship", link("Input", "source", "ok"))
    model = bpmn(START, *objects, review, ship, chain("start", "review", "ship"))
    results = check(model, 'property p: always (ship -> Order.state = "ok")', soundness=True)
    assert (results["p"].answer, results["no_deadlock"].elements) == ("unsat", ["ship"])


@pytest.mark.parametrize(
    ("mapping", "condition"),
    [
        ("singleEntry", "${r == 'a'}"),
        ("collectEntries", "${r.contains('a')}"),
        ("collectEntries", "${not empty r}"),
    ],
)
def test_camunda_7_result_mappings(verdicts, mapping, condition):
    link = {"camunda_decisionRef": "t", "camunda_resultVariable": "r", "camunda_mapDecisionResult": mapping}
    model = choice(condition, "${true}", element("businessRuleTask", "before", **link))
    tables = table("t", "FIRST", {"n": "number"}, [("> 1", '"a"')])
    assert verdicts(model, "n > 1 <-> eventually yes", tables=tables) == ["holds"]


def test_a_broken_hit_policy_is_found_with_its_input(check):
    tables = table("t", "UNIQUE", {"n": "number"}, [("<= 7", "1"), (">= 7", "2")])
    results = check(bpmn(START, decision_task("d", "t", "r"), chain("start", "d")), tables=tables)
    assert results["no_failed_decision"].inputs == {"n": 7}


def test_a_rule_whose_trigger_never_happens_is_vacuous(verdicts):
    assert verdicts(choice("${false}", "${true}"), "response(yes, no)") == ["holds only vacuously"]


def test_twenty_branches_are_not_interleaved(verdicts):
    assert verdicts(parallel(20), "response(a0, b0)", "precedence(a3, b17)", "AG (a1 -> AF end)") == [
        *("holds", "violated", "holds")
    ]


def test_other_elements_are_refused_by_id_and_name(check):
    with pytest.raises(InputError, match=r"m.bpmn:4:1: error: complexGateway 'Two of three' \(id g\)"):
        check(bpmn(START, element("complexGateway", "g", name="Two of three")))


def test_entities_are_refused(check):
    with pytest.raises(InputError, match="DOCTYPE"):
        check('<!DOCTYPE definitions [<!ENTITY a "b">]>' + bpmn(START))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('absence("Yess")', "no activity or event named 'Yess'; did you mean 'yes'"),
        ("always m > 1", "no variable named 'm'"),
        ("always n.size > 1", "no attribute named 'size'"),
        ("yes -> no", "is 'always' or 'eventually' missing"),
        ("AG eventually yes", "cannot be mixed"),
        ("response(yes)", "takes 2 arguments"),
        ("always (yes ->", "ends too early"),
        ("always (n * n > 1)", "<rules>:2:1: .*non-linear"),
        ("EF n = true", "'n' is a number, but the rule takes it for a boolean"),
        ("eventually yes or no", r"do you mean  eventually \(yes or no\)  or"),
        ("always (yes & no)", "write and"),
        ("eventually[0, 5] yes", "no clock"),
        ("always n + 1", "this is a number"),
        ("forall x. n > x", "cannot have this"),
        ("absence(yes)  input n: int(1, 2)", "has no value"),
        ("absence(yes)  input n: {1, 2}", "list names or texts"),
        ("always (\nproperty q: absence(Yess)", "(?s)2:.*ends too early.*3:.*'Yess'"),
    ],
)
def test_mistakes_in_rules(verdicts, rule, message):
    with pytest.raises(InputError, match=message):
        verdicts(choice("${n > 5}", "${n <= 5}"), rule)


def test_rules_are_written_as_in_legos(verdicts):
    model = choice('= count > 5 and tier = "gold"', "= true")
    rules = (
        "(count * 2 - 1 > # a comment\n 9 AND tier = gold) <-> EVENTUALLY yes",
        "always (yes -> initially (if tier != silver then count else -1) >= 6)",
        "always (`no` -> {count in [0..5]} or tier = silver)",
        "count < 9",
    )
    head = "input count: nat[0, 9)  input tier: {gold, silver}"
    assert verdicts(model, *rules, head=head) == ["holds"] * 4


def test_what_stays_in_reach_is_found_without_interleaving(verdicts):
    rules = "AG EF end", "AG (a3 -> (EF b3) and (EF end))", "AG EF b0", "AG (b1 -> EF a2)"
    assert verdicts(parallel(20), *rules) == ["holds", "holds", "violated", "violated"]


def test_the_gateways_of_twenty_branches_do_not_multiply(verdicts):
    parts = [START, END, element("parallelGateway", "fork"), element("parallelGateway", "join")]
    for n in range(20):
        g, merge = f"g{n}", f"m{n}"
        parts += [element("exclusiveGateway", g, default=f"{g}-{merge}"), element("exclusiveGateway", merge)]
        parts += [
            tasks(f"a{n}"),
            chain("fork", g, merge, "join"),
            chain(f"a{n}", merge),
            flow(g, f"a{n}", f"= x > {n}"),
        ]
    model = bpmn(*parts, chain("start", "fork"), chain("join", "end"))
    rules = "AG EF end", "(eventually a7) -> eventually a2", "(eventually a2) -> eventually a7"
    assert verdicts(model, *rules) == ["holds", "holds", "violated"]


def test_an_unnamed_activity_may_come_after_the_goal(verdicts):
    model = bpmn(START, tasks("goal", "other"), chain("start", "goal"), chain("start", "other"))
    assert verdicts(model, "AG EF goal", "AG EF (goal or other)") == ["violated", "holds"]


def test_an_input_that_hidden_code_cannot_spoil_is_not_overlooked(check):
    model = choice("${n < m}", "${n >= m}", element("userTask", "before"))
    rules = "input n: nat  input m: nat  activity before writes n  scenario s: AG (n < m -> EF no)"
    assert check(model, rules)["s"].verdict != "impossible"  # it holds where m is 0


def test_an_activity_that_fails_writes_nothing(verdicts):
    ways = chain("start", "set"), flow("set", "end", "= false"), chain("start", "other")
    model = bpmn(START, END, script("set", "n", "1"), tasks("other"), *ways)
    assert verdicts(model, "always not n = 1", "always not (n = 1 and next true)") == ["holds", "holds"]


def test_a_long_table_gives_the_right_row(verdicts):
    rows = [(f"[{n}..{n + 2}]", str(n)) for n in range(40)]
    model = choice("= r = 17", "= r != 17", decision_task("before", "t", "r"))
    tables = table("t", "FIRST", {"n": "integer"}, rows)
    assert verdicts(model, "n = 19 <-> eventually yes", tables=tables) == ["holds"]


def test_a_scenario_in_ctl_is_about_some_input(verdicts, check):
    rules = "scenario a: n > 7 and EF yes  scenario b: n < 3 and AF yes"
    assert [r.verdict for r in check(choice("${n > 5}", "${n <= 5}"), rules).values()] == [
        "possible",
        "impossible",
    ]


def test_a_java_property_of_a_result_is_a_free_choice(check):
    link = {"camunda_decisionRef": "t", "camunda_resultVariable": "r"}
    model = choice("${r.singleEntry == 'a'}", "${true}", element("businessRuleTask", "before", **link))
    result = check(model, "property p: absence(yes)", table("t", "FIRST", {"n": "number"}, [("-", '"a"')]))[
        "p"
    ]
    assert result.answer == "sat"
    assert "singleEntry" in result.assumptions[0]


def test_a_rule_does_not_change_the_next_verdict(check):
    results = check(choice("${n > 5}", "${n <= 5}"), "property p: always n != null", soundness=True)
    assert results["no_stuck_gateway"].answer == "unsat"
