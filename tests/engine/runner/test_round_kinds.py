"""Rounds beside each other way of answering and of deciding."""

import json
import sys

from support import codes, labelling, stopping
from support.batching import VERDICT, is_judged
from support.chats import WEATHER
from support.metered import Metered
from support.providers import Behaviour
from support.server import Response, chat


def test_a_metered_arm_buys_each_round_within_an_allowance_of_its_own(
    project, providers, monkeypatch
):
    source = "def answer(case):\n    return ask(case['question'], max_tokens=100)\n"
    metered = Metered(project, providers, monkeypatch)
    metered.setup(f"ask('at import', max_tokens=9)\n{source}", cases=1, arm={"max_usd": 0.0002})
    project.run()
    found = project.run("--round", "night")
    assert metered.prompts() == ["at import", "Question 0?"] * 2
    assert found["results_spend"]["attempts"]["total"] == 2
    [transcript] = project.json("show", "c0")["transcripts"]
    assert len(transcript["calls"]) == 1
    metered.assert_ledger_is_the_bill()


def test_tool_loops_commands_and_jobs_are_all_asked_again(project, server):
    def reply(request):
        if request.path == "/job":
            return Response(body={"text": "42"})
        if any(turn["role"] == "tool" for turn in request.body["messages"]):
            return chat("42")
        call = {"id": "1", "function": {"name": "weather", "arguments": json.dumps({"city": "X"})}}
        response = chat(None, finish="tool_calls")
        response.body["choices"][0]["message"]["tool_calls"] = [call]
        return response

    server.handler = reply
    project.write("tools.py", "def weather(city):\n    return 'fine'\n")
    job = {"submit": {"url": f"{server.url}/job", "json": {"q": "{{ id }}"}}, "answer": "text"}
    arms = {
        "loop": {"model": "m", "prompt": "Go", "tools": [WEATHER | {"python": "tools:weather"}]},
        "command": {"command": [sys.executable, "-S", "-c", "print(42)"], "max_usd": 0},
        "job": {"job": job, "max_usd": 0},
    }
    project.setup(1, arms=arms, graders={"g": {"contains": "42"}})
    for flags in ((), ("--round", "night"), ("--round", "night")):
        project.run(*flags)
    groups = project.json("spend", "--by", "round,arm")["groups"]
    in_round = {each["arm"]: each["attempts"]["total"] for each in groups if each["round"]}
    assert in_round == {"loop": 2, "command": 1, "job": 1}
    assert (len(server.requests), len(project.events("--type", "tool_finished"))) == (6, 2)
    project.text("verify")


def test_a_round_goes_in_batches_and_only_new_answers_are_judged(batched):
    project = batched.setup(judged=True)
    batched.providers.script = lambda asked: Behaviour(text=VERDICT if is_judged(asked) else "42")
    project.run("--batch")
    project.run("--batch", "--round", "night", "--no-wait", code=3)
    project.run("--batch", "--round", "night")
    assert (batched.sizes, batched.direct_calls) == ([4, 4, 4], 0)


def test_cases_added_in_a_later_round_still_widen_the_interval(project):
    def rows(both, only_new):
        olds = ["yes"] * both + ["no"] * only_new
        return [{"id": f"c{n}", "old": old, "new": "yes"} for n, old in enumerate(olds)]

    stopping.set_up(project, rows(28, 2), decide={"stop_early": False})
    project.run("--round", "1", code=4)
    project.cases(rows(28, 2) + rows(40, 0)[30:])
    [row] = project.run("--round", "2", code=None)["comparisons"]
    assert row["widened"] == {"run": 1, "units_then": 30, "units": 40}


def test_a_round_takes_its_own_looks_and_an_early_stop_is_compared_on_its_own_cases(project):
    stopping.set_up(project, stopping.rows_with(300, old=0.1, new=0.95))
    [stop] = project.run("--round", "1")["early_stopping"]["stops"]
    project.server.handler = lambda request: chat("no")
    assert project.run("--round", "2", "--pilot", "5", code=3)["early_stopping"] is None
    stopping.set_up(project, stopping.rows_with(300, old=0.1, new=0.95), columns=True)
    project.run("--in-full")
    found = project.json("report", "--against", "round:1")
    assert {row["pairs"] for row in found["against"]["comparisons"]} == {stop["cases"]}
    assert "earlier_stopped" in codes(found) and "earlier_unfinished" not in codes(found)
    assert "decide.stop_early" not in project.json("status")["history"][-1]["edited"]


def test_labels_hold_in_a_later_round_for_as_long_as_the_answers_do(project):
    project.server.handler = lambda request: chat(request.prompt)
    arms = {"old": {"column": "old"}, "new": {"model": "m", "prompt": "{{ new }}"}}
    labelling.set_up(project, labelling.equal_arms(32), arms=arms).run("--round", "1", code=None)
    first = labelling.label(project, 30).run("--round", "1", code=None)
    second = project.run("--round", "2", code=None)
    assert second["scores"][1]["corrected"] == first["scores"][1]["corrected"] is not None

    project.server.handler = lambda request: chat(f"So, {request.prompt}")
    third = project.run("--round", "3", code=None)
    assert third["scores"][1]["corrected"] is None
    assert '30 new answers from "new"' in third["comparisons"][0]["reason"]
