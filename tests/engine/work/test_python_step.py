"""A user's function as an arm, with its `llm` calls on the ledger."""

import json

import pytest

from support.builders import app
from support.server import HANG, chat, error, usual

TWO_STEPS = """
def answer(case, llm):
    draft = llm("m", case["question"])
    return llm("m", [{"role": "system", "content": "Improve"}, {"role": "user", "content": draft}])
"""


def test_after_a_kill_the_function_runs_again_and_its_finished_calls_replay(project, server):
    server.handler = lambda request: HANG if request.number == 2 else usual(request)
    app(project, TWO_STEPS, 1).kill_when(lambda: len(server.requests) == 2)
    assert project.run()["arms"][0]["cost_usd"] == "0.0004"
    assert [request.prompt for request in server.requests] == [
        "Question 0?",
        *["The answer is 42 (reply 1x)."] * 2,
    ]
    project.assert_ledger_brackets_bill()


def test_an_async_function_can_sample_one_prompt_several_times(project, server):
    source = """
    import asyncio
    async def answer(case, llm):
        return {"samples": sorted(await asyncio.gather(*(llm("m", "Same") for _ in range(3))))}
    """
    app(project, source, 1).run()
    assert len(set(project.json("show", "c0")["answers"][0]["answer"]["samples"])) == 3
    assert project.edit(repeats=2).json("plan")["calls"]["arm"] == 3


@pytest.mark.parametrize("caught", ["Exception", "BaseException"])
@pytest.mark.parametrize(("define", "wait"), [("def", ""), ("async def", "await ")])
def test_a_swallowed_pause_saves_no_fallback_answer(project, server, caught, define, wait):
    source = f"""
    {define} answer(case, llm):
        try:
            {wait}llm("m", "one")
            return {wait}llm("m", "two")
        except {caught}:
            return "fallback"
    """
    assert app(project, source, 1, limits={"calls": 1}).run(code=3)["scores"][0]["ungraded"] == {
        "pending": 1
    }
    assert not project.events("--type", "unit_written")
    assert project.edit(limits=None).run()["scores"][0]["passed"] == 1 and len(server.requests) == 2


def test_a_fallback_from_an_outage_is_not_graded(project, server):
    source = """
    def answer(case, llm):
        try:
            return llm("m", "one")
        except Exception:
            return "42, I guess"
    """
    server.handler = lambda request: error(500)
    report = app(project, source, 1, models={"m": server.model("arm", attempts=1)}).run(code=4)
    assert report["scores"][0]["ungraded"] == {"error": 1}


def test_a_call_that_the_function_gives_up_on_is_still_completed_on_the_ledger(project, server):
    source = """
    import asyncio, pathlib
    async def answer(case, llm):
        slow = asyncio.ensure_future(llm("m", "slow"))
        while not pathlib.Path(__file__).with_name("received").exists():
            await asyncio.sleep(0.005)
        slow.cancel()
        return "42"
    """
    server.handler = lambda request: project.write("received", "") and chat("late", delay=0.3)
    assert app(project, source, 1).run()["spend"]["settled_usd"] == "0.0002"


@pytest.mark.parametrize(
    "mistake", ["1 / 0", "exit(1)", "object()", "None", 'llm("nope", "x")', 'llm("m", 7)']
)
def test_the_users_own_mistake_leaves_only_that_case_ungraded(project, mistake):
    source = f"""
    def answer(case, llm):
        print("noise on standard output")
        return {mistake} if case["id"] == "c1" else "42"
    """
    score = app(project, source).run()["scores"][0]
    assert (score["passed"], score["ungraded"]) == (1, {"error": 1})
    assert ('app.py", line 4' in project.json("show", "c1")["answers"][0]["detail"]) == (
        mistake not in ("object()", "None")
    )


def test_changed_source_or_version_makes_new_units_and_calls_still_replay(project, server):
    def passed():
        return project.run()["scores"][0]["passed"]

    project.write("lib/style.py", "SUFFIX = 'a'")
    source = (
        "from lib import style\ndef answer(case, llm):\n    return llm('m', 'Q') + style.SUFFIX"
    )
    app(project, source, 1, graders={"g": {"regex": "b$"}})
    assert passed() == 0
    project.write("lib/style.py", "SUFFIX = 'b'")
    assert passed() == 1
    project.edit(arms={"a": {"python": "app:answer", "version": "2"}}).run()
    assert len(project.events("--type", "unit_written")) == 6 and len(server.requests) == 1


def test_source_in_a_folder_that_the_module_puts_on_the_path_counts_too(project):
    project.write("src/wording.py", "TEXT = 'no'")
    source = """
    import pathlib, sys
    sys.path.insert(0, str(pathlib.Path(__file__).parent / "src"))
    import wording
    def answer(case):
        return wording.TEXT
    """
    app(project, source, 1).fork().communicate()
    project.write("src/wording.py", "TEXT = 'is 42'")
    assert json.loads(project.fork("--json").communicate()[0])["scores"][0]["passed"] == 1


def test_a_limit_is_spent_on_whole_cases_before_anything_is_known_of_the_function(project, server):
    source = "def answer(case, llm):\n    return [llm('m', f'{case} {n}') for n in range(5)]"
    score = app(project, source, 40, concurrency=32, limits={"calls": 32}).run(code=3)["scores"][0]
    assert (score["graded"], len(server.requests)) == (6, 30)


def test_time_spent_queueing_for_a_model_does_not_time_a_function_out(project, server):
    server.handler = lambda request: chat("42", delay=0.1)
    arms = {"a": {"python": "app:answer", "timeout": 1}}
    app(project, TWO_STEPS, 8, arms=arms, models={"m": server.model("arm", concurrency=1)})
    assert project.run()["scores"][0]["passed"] == 8


@pytest.mark.parametrize("define", ["def", "async def"])
def test_a_function_that_blocks_is_timed_out(project, define):
    source = f"import time\n{define} answer(case):\n    time.sleep(600)"
    process = app(project, source, 1, arms={"a": {"python": "app:answer", "timeout": 0.1}}).start(
        "--json"
    )
    assert json.loads(process.communicate(timeout=60)[0])["scores"][0]["ungraded"] == {"error": 1}
