import io
import json
from fractions import Fraction

import pytest

import legos_py as legos
from legos_py.monitor import LogOptions, text
from legos_py.monitor.logs import batches

THEORY = legos.parse(
    "sort Why = {care, ads} event Pay(who: string, cost: real)"
    " event Use(n: nat, why: Why, ok: bool) event Tick() sort Person event Ask(who: Person)"
).theory
DAY = 1_704_067_200  # 2024-01-01
PAY = ("Pay", ("ann", Fraction(5, 2)))
CLEAN = [
    (DAY, [PAY]),
    (DAY, [PAY]),
    (DAY + 3600, [("Use", (7, "care", True))]),
    (DAY + 86400, [("Tick", ())]),
]
CSV = f"""time,event,who,cost,n,why,ok
{DAY},Pay,ann,2.5,,,
{DAY},Pay,ann,2.5,,,
{DAY + 3600},Use,,,7,care,true
{DAY + 86400},Tick,,,,,
"""
POINTS = [
    {"time": DAY, "events": [{"name": "Pay", "args": {"who": "ann", "cost": 2.5}}]},
    {"time": DAY, "events": [{"name": "Pay", "args": {"cost": "5/2", "who": "ann"}}]},
    {"time": DAY + 3600, "events": [{"name": "Use", "args": [7, "care", True]}]},
    {"time": DAY + 86400, "events": [{"name": "Tick", "args": {}}]},
]


def read(content, strict=False, **options):
    data = content.encode() if isinstance(content, str) else content
    log = text.Log(io.BytesIO(data), "log", THEORY.events, strict, LogOptions(**options))
    return [(time, list(events)) for batch in batches(log) for time, events in batch]


def dated(*stamps):
    content = CSV
    for offset, stamp in zip((0, 3600, 86400), stamps, strict=True):
        content = content.replace(str(DAY + offset), stamp)
    return content


@pytest.fixture(params=[1, 7, 1 << 16], autouse=True)
def _pieces(request, monkeypatch):
    """Where the text is cut must make no difference."""
    monkeypatch.setattr(text, "CHUNK", request.param)


SPELLINGS = {
    "clean": CSV,
    "semicolons": CSV.replace(",", ";").replace("2.5", "2,5"),
    "tabs": CSV.replace(",", "\t"),
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "title": "Payments, January\n\n" + CSV.replace("\n", "\n,,,,,,\n\n"),
    "case": CSV.replace("time,event,who", "Time Stamp, Event , WHO")
    .replace("Pay", "PAY")
    .replace("true", "Yes"),
    "order": "\n".join(",".join(line.split(",")[::-1]) for line in CSV.splitlines()),
    "zones": dated("2024-01-01T00:00:00Z", "2024-01-01T02:00:00+01:00", "2024-01-01 19:00:00.000-05:00"),
    "no zone": dated("2024-01-01", "01.01.2024 1:00", "2024/1/2"),
    "monpoly": f'# a\n@{DAY} Pay("ann",2.5);@ {DAY} Pay # b\n( ann , "5/2" )\n'
    f"@{DAY + 3600}\nUse(0x7,care,true)@{DAY + 86400} Tick",
    "json": json.dumps(POINTS, indent=1),
    "result": json.dumps(
        {"results": [{"name": "a", "trace": None}, {"name": "b", "trace": POINTS}]}, indent=1
    ),
    "lines of points": "\n".join(map(json.dumps, POINTS)),
    "lines of events": 2 * '{"time": "2024-01-01", "event": "Pay", "who": "ann", "cost": 2.50}\n\n'
    + '{"event": "Use", "timestamp": "2024-01-01T01:00", "args": {"n": 7, "why": " care", "ok": true}}\n'
    + '{"time": "2024-01-02", "name": "Tick", "host": null}',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_log(spelling):
    assert read(SPELLINGS[spelling]) == CLEAN


MISTAKES = [
    (CSV + "5,Tick,,,,,\n", "log:6:1: error: time goes backwards"),
    (dated("2024-01-02", "2024-01-01T23:00", "2024-01-03"), "from 2024-01-02 to 2024-01-01T23:00"),
    (CSV.replace("7,care", "x,care"), "log:4:1: error: Use's n: 'x' is not a number"),
    (CSV.replace("7,care", "-7,care"), "log:4:1: error: Use's n: -7 is not a value of nat"),
    (CSV.replace("7,care", "1.23457E+11,care"), "rounded by a spreadsheet"),
    (CSV.replace("care", "cares"), "did you mean 'care'"),
    (CSV.replace("2.5,,,", "2,5,,,x"), "log:2:1: error: this row has 8 cells"),
    (CSV.replace(",7,care,true", ",7"), "log:4:1: error: this row has only 5 cells"),
    (CSV.replace("Tick", "Ask"), "log:5:1: error: Ask's who: there is no value"),
    (CSV.replace("Tick", "Tock"), "log:5:1: error: the event 'Tock' is not declared"),
    (CSV.replace("Tick", '"Tick'), "log:5:1: error: this row is malformed"),
    (CSV.replace("cost", "total"), "log:2:1: error: Pay needs 'cost'"),
    (CSV.replace(",", ";").replace("2.5", "2.500"), "thousands or decimals"),
    (CSV.partition("\n")[2], "log:1:1: error: this looks like an event"),
    (dated("01/01/2024", "01/01/2024", "02/01/2024"), "--date-format"),
    (
        dated("2024-01-01T00:00Z", "2024-01-01T01:00", "2024-01-02"),
        "log:4:1: error: time: '2024-01-01T01:00' is a",
    ),
    (dated("2024-01-01T00:00:00.5", "2024-01-01", "2024-01-02"), "--whole-seconds"),
    (CSV.encode("utf-16"), "log:1:1: error: this is not UTF-8"),
    ("time,tp,event\n1,0,Tick\n1,0,Tick\n", "log:3:1: error: this Tick is in its time point twice"),
    ("@2 Tick\n @1 Tick", "log:2:3: error: time goes backwards"),
    ("@1.5 Tick", "log:1:2: error: the stamp '1.5'"),
    ("@1 Tick\n@2 Pay(ann)\n", "log:2:4: error: Pay: it has 1 values"),
    ("@1 Tick\n@2 Pay\n@3", "log:2:4: error: Pay: it has 0 values"),
    ("@1 Pay(ann,1\n@2 Tick\n", "log:1:"),
    ('@1 Pay("ann,1)\n', "log:1:4: error: nothing closes"),
    ("@1 Tick; Tick", "log:1:10: error: an event needs a time point"),
    ("@1 Tick, Tick", "log:1:8: error: unexpected ','"),
    ("@1 Tick @", "log:1:9: error: @ needs a stamp"),
    ('{"time": 1, "event": "Tick"}\n{"time": 1 "event": "Tick"}\n', "log:2:"),
    ('{"time": 1, "event": "Tick"}\n\n{"event": "Tick"}\n', "log:3:1: error: this has no 'time'"),
    ('{"time": 1, "event": "Pay", "who": null, "cost": 1}', "Pay's who: there is no value"),
    ('[{"time": 1, "events": []},', "the list is never closed"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named_with_its_line(content, message):
    with pytest.raises(legos.InputError) as error:
        read(content)
    assert message in str(error.value)


def test_options_settle_what_is_ambiguous():
    assert read(dated("01/01/2024 00", "01/01/2024 01", "02/01/2024 00"), date_format="%d/%m/%Y %H") == CLEAN
    assert read(dated("2024-01-01T00:00Z", "2024-01-01T02:00", "2024-01-02T01:00"), zone="+01:00") == CLEAN
    assert read(dated("2024-01-01T00:00:00.9", "2024-01-01T01:00", "2024-01-02"), whole_seconds=True) == CLEAN
    assert read(dated(*[f"{time}000" for time, _ in CLEAN[1:]]), date_format="ms") == CLEAN
    assert read(CSV.replace("time,event", "at,what"), time_column="at", event_column="what") == CLEAN
    assert read("@1 Other(1)(2) Tick", ignore_unknown=True) == [(1, [("Tick", ())])]


def test_rows_share_a_time_point_if_they_name_it_or_time_is_strict():
    together = [(1, [("Tick", ()), PAY]), (2, [])]
    assert read("tp,time,event,who,cost\n0,1,Tick,,\n0,1,Pay,ann,2.5\n1,2,,,\n") == together
    assert read("time,event,who,cost\n1,Tick,,\n1,Pay,ann,2.5\n", strict=True) == together[:1]
    assert read("time,event,who,cost\n1,Tick,,\n1,Pay,ann,2.5\n", same_stamp="together") == together[:1]
    with pytest.raises(legos.InputError, match="time strict"):
        read("@1 @1", strict=True)


def test_quotes_protect_everything():
    assert read('@1 Pay("a @2 #;\n\\")",1)') == [(1, [("Pay", ('a @2 #;\n\\")', 1))])]
    assert read('time,event,who,cost\n1,Pay,"a,\n""b",1\n') == [(1, [("Pay", ('a,\n"b', 1))])]
