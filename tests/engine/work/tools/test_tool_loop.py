import json

import pytest

from support.chats import LOGGED_WEATHER, WEATHER, tools_run
from support.project import money
from support.server import HANG, Response, chat, error

CITIES = ["Rome", "Oslo", "Lima"]
LOOPING = WEATHER | {"python": "tools:weather"}


def calling(*calls, text=None):
    """Each call is a name and its arguments."""
    listed = [
        {"id": f"id{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": text, "tool_calls": listed}
    body = {
        "choices": [{"message": message, "finish_reason": "tool_calls"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20},
    }
    return Response(body=body, billed=(100, 20))


def results_in(request):
    return [turn["content"] for turn in request.body["messages"] if turn["role"] == "tool"]


def weather_in(city):
    return "weather", json.dumps({"city": city})


def tour(request):
    """Two cities at once, then a third, and then the answer."""
    match len(results_in(request)):
        case 0:
            return calling(*map(weather_in, CITIES[:2]))
        case 2:
            return calling(weather_in(CITIES[2]))
    return chat("All clear.")


def once(*calls):
    return lambda request: chat("All clear.") if results_in(request) else calling(*calls)


@pytest.fixture
def agent(project, server):
    def setup(source=LOGGED_WEATHER, cases=1, **arm):
        project.write("tools.py", source)
        arm = {"model": "m", "prompt": "{{ question }}", "tools": [LOOPING]} | arm
        return project.setup(cases, arms={"a": arm}, graders={"g": {"contains": "clear"}})

    server.handler = tour
    return setup


def answer_of(project):
    return project.json("show", "c0")["answers"][0]


def warnings_of(report):
    return {warning["code"]: warning["message"] for warning in report["warnings"]}


def test_the_loop_runs_tools_until_the_model_answers(agent, server):
    project = agent()
    assert project.run()["scores"][0]["passed"] == 1
    assert tools_run(project) == CITIES
    assert json.loads(results_in(server.requests[-1])[2]) == {"city": "Lima", "sky": "clear"}
    assert money(project.json("spend")) == [server.bill(), 0, 0]
    assert float(answer_of(project)["cost_usd"]) == float(server.bill())
    shown = project.text("show", "c0")
    assert 'tool call weather {"city": "Oslo"}' in " ".join(shown.split())
    assert "tool_finished a c0 weather returned" in project.text("log", "--case", "c0")


# It stops in the tool, or just after it, when a file tells it to.
STOPPING = """
import os, signal
from pathlib import Path

def weather(city):
    here = Path(__file__).parent
    with (here / "began.txt").open("a") as log:
        print(city, file=log)
    if (here / city).exists():
        (here / city).unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    with (here / "ran.txt").open("a") as log:
        print(city, file=log)
    return "clear"
"""


def test_a_loop_killed_at_each_step_in_turn_repeats_nothing_that_had_finished(agent, server):
    project = agent(STOPPING)
    for city in CITIES:
        project.write(city, "")
    cut_off = []

    def hang_once_at_each_step(request):
        if len(results_in(request)) in cut_off:
            return tour(request)
        cut_off.append(len(results_in(request)))
        return HANG

    server.handler = hang_once_at_each_step
    for step in ("call", "Rome", "Oslo", "call", "Lima", "call"):
        hung = len(cut_off)
        if step == "call":
            project.kill_when(lambda: len(cut_off) > hung)  # noqa: B023
        else:
            assert project.fork().wait() == -9 and not (project.folder / step).exists()
        project.assert_ledger_brackets_bill()
    report = project.run()

    assert report["scores"][0]["passed"] == 1
    assert tools_run(project) == CITIES
    assert (project.folder / "began.txt").read_text().split() == sorted(
        CITIES * 2, key=CITIES.index
    )
    # Each step was sent twice: once to be cut off, and once to finish.
    assert [len(results_in(request)) for request in server.requests] == [0, 0, 2, 2, 3, 3]
    assert report["spend"]["attempts"]["settled"] == report["spend"]["attempts"]["unknown"] == 3
    assert [run["cut_off"] for run in answer_of(project)["tools"]] == [1, 1, 1]
    assert "cut off midway, and ran again" in project.text("show", "c0")
    assert 'first: "c0"' in warnings_of(report)["tool_ran_again"]
    assert project.json("verify")["ok"]


def test_a_pause_between_steps_resumes_with_no_call_or_tool_repeated(agent, server):
    project = agent().edit(limits={"calls": 3})
    server.handler = lambda request: calling(weather_in(f"City{len(results_in(request))}"))
    project.run(code=3)
    assert len(server.requests) == 3
    report = project.edit(limits={"calls": 99}).run(code=None)
    assert (len(server.requests), server.repeats()) == (10, 0)
    assert tools_run(project) == [f"City{n}" for n in range(9)]
    assert report["scores"][0]["ungraded"] == {"max_steps": 1}


def test_raising_max_steps_buys_only_the_further_steps(agent, server):
    project = agent(max_steps=2)
    assert project.run(code=None)["scores"][0]["ungraded"] == {"max_steps": 1}
    assert tools_run(project) == CITIES[:2]
    assert agent(max_steps=3).run()["scores"][0]["passed"] == 1
    assert (len(server.requests), tools_run(project)) == (3, CITIES)


@pytest.mark.parametrize(
    "edit", [{"source": LOGGED_WEATHER + "# Mended."}, {"tools": [LOOPING | {"version": 2}]}]
)
def test_an_edited_tool_runs_again_and_the_same_result_buys_nothing(agent, server, edit):
    agent().run()
    project = agent(**edit)
    assert project.run()["scores"][0]["passed"] == 1
    assert (len(server.requests), tools_run(project)) == (3, CITIES * 2)


def test_an_outage_midway_is_taken_up_at_that_step(agent, server):
    project = agent()
    server.handler = lambda request: error(400) if results_in(request) else tour(request)
    assert project.run(code=None)["scores"][0]["ungraded"] == {"error": 1}
    server.handler = tour
    assert project.run()["scores"][0]["passed"] == 1
    assert (len(server.requests), tools_run(project)) == (4, CITIES)


def test_a_call_to_a_tool_with_no_python_is_the_answer(agent, server):
    project = agent(tools=[LOOPING, {"name": "hand_over"}])
    server.handler = lambda _: calling(weather_in("Rome"), ("hand_over", ""), text="Not clear.")
    assert project.run()["scores"][0]["passed"] == 1
    assert answer_of(project)["answer"] == {
        "text": "Not clear.",
        "tool_calls": [
            {"name": "weather", "arguments": {"city": "Rome"}},
            {"name": "hand_over", "arguments": {}},
        ],
    }
    assert (len(server.requests), tools_run(project)) == (1, [])
    assert "calls_as_text" in warnings_of(project.json("plan"))
    assert 'calls weather(city: "Rome")' in project.text("show", "c0")
    assert project.json("verify")["ok"]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("wether", "{}"), 'There is no tool "wether". Did you mean "weather"?'),
        (("weather", '{"city": "Ro'), "not a JSON object"),
        (("weather", '{"town": "Rome"}'), "do not fit the tool"),
    ],
)
def test_the_model_is_told_of_its_own_mistake(agent, server, call, told):
    server.handler = once(call)
    project = agent()
    assert project.run()["scores"][0]["passed"] == 1
    assert told in results_in(server.requests[1])[0] and not tools_run(project)


def test_a_tool_that_raises_is_reported_to_the_model_and_to_the_user(agent, server, monkeypatch):
    monkeypatch.setenv("SKY_API_KEY", "sk-live-9f8e7d6c5b4a39281706")
    source = "import os\nasync def weather(city): raise SystemExit(os.environ['SKY_API_KEY'])"
    server.handler = once(weather_in("Rome"))
    project = agent(source)
    assert "tool_failed" in warnings_of(project.run())
    assert results_in(server.requests[1]) == ["Error: SystemExit: [redacted]"]
    assert "tools.py" in answer_of(project)["tools"][0]["error"]
    assert "9f8e7d" not in project.text("log", "--json")


def test_a_tool_that_hangs_leaves_its_case_ungraded(agent, server):
    project = agent("import time\ndef weather(city): time.sleep(5)", timeout=0.01)
    assert project.run(code=None)["scores"][0]["ungraded"] == {"error": 1}
    assert "did not return within 0.01 s" in answer_of(project)["detail"]
    assert len(server.requests) == 1


def test_a_rehearsal_takes_a_step_and_runs_no_tool(agent, server):
    project = agent(cases=4)
    report = project.run("--simulate")
    assert report["spend"]["attempts"]["settled"] > 4
    assert not tools_run(project) and not server.requests


def test_the_plan_runs_no_tool_and_does_not_claim_a_worst_case(agent, server):
    project = agent(cases=2)
    plan = project.json("plan")
    assert plan["calls"]["arm"] == 6 and plan["worst_case_usd"] is None
    assert "the model decides the steps" in plan["groups"][0]["basis"]
    assert not tools_run(project)
    assert agent(tools=[WEATHER]).json("plan")["worst_case_usd"] is not None


def test_a_tool_that_loads_an_sdk_is_said_to_be_unmetered_unless_it_is_free(agent):
    source = "def weather(city):\n    if not city:\n        import openai\n    return 'clear'"
    assert "one of its tools loads openai" in warnings_of(agent(source).run())["unmetered"]
    free = agent(source + " ", tools=[LOOPING | {"max_usd": 0}])
    assert "unmetered" not in warnings_of(free.run())


def test_a_function_whose_arguments_the_model_is_not_told_of_is_warned_of(agent):
    plan = agent(tools=[{"name": "weather", "python": "tools:weather"}]).json("plan")
    assert "missing a required argument: 'city'" in warnings_of(plan)["tool_arguments"]


def test_a_mistake_in_a_file_of_tools_is_given_its_place_there(agent):
    project = agent(tools="tools.yaml")
    project.write("tools.yaml", "- name: fine\n- description: No name\n")
    assert "tools.yaml:2: [1]: expected a name" in project.refused()


def test_tools_may_be_in_a_file_or_a_column_in_any_providers_shape(agent, server):
    project = agent(tools="tools.json")
    project.write("tools.json", json.dumps([{"type": "function", "function": WEATHER}]))
    project.run(code=None)
    anthropics = {"name": "weather", "description": WEATHER["description"]}
    anthropics["input_schema"] = WEATHER["parameters"]
    agent(cases=[{"question": "Other?", "f": [anthropics]}], tools="{{ f }}").run(code=None)
    first, second = server.requests
    assert (
        first.body["tools"] == second.body["tools"] == [{"type": "function", "function": WEATHER}]
    )


@pytest.mark.parametrize(
    ("tools", "said"),
    [
        ([WEATHER, WEATHER], 'arms.a.tools[1]: two tools are named "weather"'),
        ([{"name": "get weather"}], "letters, digits"),
        ([{"name": "w", "parameters": {"city": "string"}}], "JSON Schema of an object"),
        ([{"name": "w", "parameters": {"type": "object", "required": 1}}], "parameters.required"),
        ([WEATHER | {"python": "tools:wether"}], 'Did you mean "weather"?'),
        ([LOOPING | {"parameters": {"type": "object", "properties": {"town": {}}}}], "(town)"),
        ("{{ f }}", "cases.jsonl:1, tool 1: only a tool that is listed in the experiment file"),
    ],
)
def test_a_mistake_in_a_tool_is_found_before_any_call(agent, tools, said):
    project = agent(cases=[{"question": "?", "f": [LOOPING]}], tools=tools)
    assert said in " ".join(project.refused().split())
