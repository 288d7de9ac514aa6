import json
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "examples" / "car_rental"
COMMAND = ("process", "check", FOLDER / "car_rental.bpmn", "--dmn", FOLDER / "car_rental.dmn")
RULES = ("--rules", FOLDER / "car_rental.rules")


def only_result(output):
    [result] = json.loads(output.stdout)["results"]
    return result


def test_c3_holds_with_decisions_and_is_a_false_alarm_without(legos_command):
    aware = legos_command(*COMMAND, *RULES, "--only", "c3", "--json")
    blind = legos_command(*COMMAND, *RULES, "--only", "c3", "--json", "--ignore-decisions")
    assert (aware.exit_code, only_result(aware)["answer"]) == (0, "unsat")
    assert (blind.exit_code, only_result(blind)["answer"], only_result(blind)["false_alarm"]) == (
        1,
        "sat",
        True,
    )


def test_a_counterexample_has_inputs_rows_and_path_and_is_drawn(legos_command):
    options = ("--only", "three_weeks_earn_a_discount", "--json", "--report", "run.html")
    result = only_result(legos_command(*COMMAND, *RULES, *options))
    assert result["inputs"]["Lead_Time"] == 3
    assert result["fired"][0] == {"table": "Early-Bird Special", "rows": [2]}
    assert "Increase Free Mileage" in [point["events"][0]["name"] for point in result["trace"]]
    page = Path("run.html").read_text()
    assert 'data-element="add_mileage" class="taken"' in page
    assert 'data-element="apply_discount" class="idle"' in page


def test_names_stay_text_in_the_drawing(legos_command):
    model = (FOLDER / "car_rental.bpmn").read_text().replace("Increase Free", "&lt;b&gt;Free")
    Path("m.bpmn").write_text(model)
    legos_command("process", "check", "m.bpmn", *COMMAND[3:], *RULES, "--report", "run.html")
    assert "<b>Free" not in Path("run.html").read_text()
    assert "&lt;b&gt;Free" in Path("run.html").read_text()


def test_the_example_is_sound(legos_command):
    assert legos_command(*COMMAND, "--soundness").exit_code == 0
    assert legos_command("dmn", "check", FOLDER / "car_rental.dmn").exit_code == 0


def test_eval(legos_command):
    options = ("--decision", "Early-Bird Special", "--input", '{"Lead_Time": 4}', "--json")
    assert (
        json.loads(legos_command("dmn", "eval", FOLDER / "car_rental.dmn", *options).stdout)["result"]
        == "discount"
    )
