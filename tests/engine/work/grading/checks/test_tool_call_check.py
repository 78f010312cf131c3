import json

import pytest

from evalledger.engine.errors import InputError
from evalledger.engine.work.grading.checks import tool_call_check
from evalledger.engine.work.tools.tool_calls import CalledTool
from support.checks import checked
from support.server import chat

BOOKING = {"city": "Oslo", "days": 3, "pets": True, "who": [{"age": 1.5, "name": "A"}], "zip": "07"}
CALLS = [CalledTool("search", {}), CalledTool("book", BOOKING), CalledTool("pay", None)]


@pytest.fixture
def calls(monkeypatch):
    monkeypatch.setattr(tool_call_check, "tools_called", lambda *_: CALLS)


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"city": "{{ city }}", "days": "{{ days }}", "pets": "TRUE", "zip": "07"}, None),
        ({"who": [{"age": "1.50"}]}, None),
        ("{{ all }}", None),
        ({"days": "4"}, "days is 3, not 4"),
        ({"pets": 1}, "pets is true, not 1"),
        ({"zip": "7"}, 'zip is "07", not "7"'),
        ({"city": "oslo"}, 'city is "Oslo", not "oslo"'),
        ({"who": [{"age": 2}]}, "who[0].age is 1.5, not 2"),
        ({"who": []}, "not []"),
        ({"room": None}, "room is missing"),
    ],
)
def test_the_given_arguments_are_a_subset_and_cells_stand_for_values(calls, arguments, fault):
    check = {"tool_call": {"name": "book", "arguments": arguments}}
    result = checked(check, city="Oslo", days="3", all='{"days": 3}')
    assert result.passed is (fault is None)
    assert (fault or "called book with") in result.reason


def test_a_cell_may_have_a_decimal_comma_and_case_may_be_ignored(calls):
    wanted = {"name": "book", "arguments": {"city": "OSLO", "who": [{"age": "{{ age }}"}]}}
    assert checked({"tool_call": wanted, "ignore_case": True}, decimal_mark=",", age="1,5").passed


def test_a_bare_name_takes_any_call_in_the_loop(calls):
    assert checked({"tool_call": "search"}).passed
    assert checked({"tool_call": "mail"}).reason == "called search, book, pay, but not mail"
    assert checked({"tool_call": "pay", "negate": True}).passed is False
    with pytest.raises(InputError, match="give the name of one tool"):
        checked({"tool_call": "{{ tool }}"}, tool="")


def test_true_stands_for_a_call_to_any_tool(calls, monkeypatch):
    assert checked({"tool_call": True}).reason == "called search, book, pay"
    monkeypatch.setattr(tool_call_check, "tools_called", lambda *_: [])
    assert checked({"tool_call": True, "negate": True}).passed


def test_arguments_that_are_not_json_fail_and_prove_nothing_under_negate(calls):
    check = {"tool_call": {"name": "pay", "arguments": {"usd": 5}}}
    assert checked(check).passed is False
    assert checked(check | {"negate": True}).cause == "unreadable"


def test_calls_that_cannot_be_seen_are_warned_of_and_left_ungraded(project):
    graders = {"g": {"tool_call": "pay", "negate": True}}
    project.setup(1, graders=graders, arms={"a": {"column": "final"}})
    assert [each["code"] for each in project.json("plan")["warnings"]] == ["tool_calls_unseen"]
    assert project.run(code=None)["scores"][0]["ungraded"] == {"unreadable": 1}


def test_every_step_of_a_real_loop_is_seen_by_a_grader_and_by_a_cases_own_checks(project, server):
    def calls_twice(request):
        step = sum(turn["role"] == "tool" for turn in request.body["messages"])
        if step == 2:
            return chat("Sunny.")
        function = {"name": "weather", "arguments": json.dumps({"days": step + 3, "unit": "C"})}
        response = chat(None, finish="tool_calls")
        call = {"id": f"call{step}", "type": "function", "function": function}
        response.body["choices"][0]["message"]["tool_calls"] = [call]
        return response

    server.handler = calls_twice
    project.write("sky.py", "def weather(days, unit):\n    return 'sun'")
    project.write("cases.csv", "id,days,expect\nx,3,{tool_call: weather}\ny,9,{tool_call: pay}\n")
    parameters = {"type": "object", "properties": {"days": {}, "unit": {}}}
    tool = {"name": "weather", "parameters": parameters, "python": "sky:weather"}
    used = {"tool_call": {"name": "weather", "arguments": {"days": "{{ days }}"}}}
    project.setup(
        arms={"a": {"model": "m", "prompt": "{{ days }} days?", "tools": [tool]}},
        graders={"used": used, "own": {"checks": "expect"}},
    ).edit(cases="cases.csv")
    [warning] = project.json("plan")["warnings"]
    assert '"own", on case "y", looks for a call to "pay", which no arm' in warning["message"]
    assert [(score["passed"], score["graded"]) for score in project.run()["scores"]] == [(1, 2)] * 2
    grade = project.json("show", "y")["answers"][0]["grades"][0]
    assert grade["detail"] == "called weather 2 times, but in the last days is 4, not 9"

    # The answer is "Sunny." again, but the calls behind it are others.
    for grader in ("used", "own"):
        project.text("recheck", "y", "--grader", grader, "--pass", "--reason", "Near enough")
    assert [score["passed"] for score in project.json("report")["scores"]] == [2, 2]
    project.edit(arms={"a": {"model": "m", "prompt": "Say {{ days }}", "tools": [tool]}})
    server.handler = lambda _: chat("Sunny.")
    assert [score["passed"] for score in project.run()["scores"]] == [0, 0]
