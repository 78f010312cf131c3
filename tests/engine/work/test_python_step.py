import asyncio
import json
import subprocess
import sys
import textwrap
from decimal import Decimal

import pytest

from evalledger import engine
from evalledger.projections import to_json
from support import codes
from support.project import COMMAND, wait_until
from support.server import HANG, chat, error, usual

TWO_STEPS = """
def answer(case, llm):
    draft = llm("m", case["question"])
    return llm("m", [{"role": "system", "content": "Improve"}, {"role": "user", "content": draft}])
"""


def app(project, source, cases=2, name="app", **changes):
    project.write(f"{name}.py", textwrap.dedent(source))
    arms, graders = {"a": {"python": f"{name}:answer"}}, {"g": {"contains": "42"}}
    return project.setup(cases, arms=arms, graders=graders).edit(**changes)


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
    app(project, source, 1).start().communicate()
    project.write("src/wording.py", "TEXT = 'is 42'")
    assert json.loads(project.start("--json").communicate()[0])["scores"][0]["passed"] == 1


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


def test_code_that_changes_the_working_folder_does_not_move_the_journal(project):
    (project.folder / "elsewhere").mkdir()
    app(project, "import os\nos.chdir('elsewhere')\ndef answer(case):\n    return '42'")
    subprocess.run(
        [*COMMAND, "run", "exp.yaml"], cwd=project.folder, check=True, capture_output=True
    )
    assert project.json("report")["scores"][0]["passed"] == 2 and not list(
        (project.folder / "elsewhere").iterdir()
    )


def test_a_forked_worker_that_outlives_the_run_does_not_keep_the_journal_locked(project):
    source = """
    import os, pathlib, time
    def answer(case):
        if not os.fork():
            while pathlib.Path(__file__).with_name("stay").exists():
                time.sleep(0.05)
            os._exit(0)
        return "42"
    """
    stay = project.write("stay", "")
    try:
        assert (
            app(project, source, 1)
            .start(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            .wait()
            == 0
        )
        assert project.run()["scores"][0]["passed"] == 1
    finally:
        stay.unlink()


@pytest.mark.parametrize("name", ["engine", "cli", "journal"])
def test_a_users_module_may_share_a_name_with_ours(project, name):
    process = app(project, "def answer(case):\n    return '42'", name=name).start(
        "--json", cwd=project.folder
    )
    assert json.loads(process.communicate()[0])["scores"][0]["passed"] == 2


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import nothing_like_this", "app.py:1"),
        ("def anser(case): ...", 'Did you mean "anser"'),
        ("def answer(): ...", "must take"),
    ],
)
def test_a_function_that_cannot_be_used_is_refused(project, source, said):
    assert said in app(project, source).refused()


def test_python_graders_give_outcomes_and_skips_are_counted_apart(project):
    source = """
    def answer(case):
        return {"n": int(case["id"][1:])}
    def grade(case, answer):
        return ["correct", "abstained", {"outcome": "harmful", "reason": "oh"}, True, 0.5, [], "unreached"][answer["n"]]
    """
    arms = {"a": {"python": "app:answer", "skip": "id == 'c6'"}, "b": {"python": "app:answer"}}
    first, second = app(
        project, source, 7, arms=arms, graders={"g": {"python": "app:grade"}}
    ).run()["scores"]
    assert first["outcomes"] == {"abstained": 1, "correct": 1, "harmful": 1}
    assert [first[key] for key in ("planned", "graded", "skipped", "ungraded", "passed")] == [
        7,
        5,
        1,
        {"error": 1},
        2,
    ]
    assert second["skipped"] == 0


APPROVE = """
import pathlib, time
HERE = pathlib.Path(__file__).parent
def answer(case):
    return str(time.time_ns())
def commit(case, answer):
    with open(HERE / "committed", "a") as file:
        file.write(case["id"] + " ")
    while case["id"] == "c1" and (HERE / "hang").exists():
        time.sleep(0.05)
    if case["id"] == "c2":
        raise ValueError("the period is closed")
    return {"total": 42, "approved": [case["id"]]}
"""


def test_an_approval_never_runs_twice_and_an_interrupted_one_is_flagged(project):
    committed, hang = project.write("committed", ""), project.write("hang", "")
    app(
        project,
        APPROVE,
        3,
        concurrency=1,
        arms={"a": {"python": "app:answer", "approve": "app:commit"}},
    )
    project.kill_when(lambda: "c1" in committed.read_text())
    hang.unlink()
    project.run()
    report = project.run()
    assert committed.read_text() == "c0 c1 c2 " and "approval_interrupted" in codes(report)
    assert report["approvals"][0]["refusals"][0]["refused"] == "ValueError: the period is closed"
    report = project.run("--retry-approvals")
    assert committed.read_text() == "c0 c1 c2 c1 c2 " and report["scores"][0]["passed"] == 2


def test_a_case_edited_after_its_approval_is_flagged_and_not_committed_again(project):
    app(project, APPROVE.replace("str(time.time_ns())", "'same'"), 1)
    project.edit(arms={"a": {"python": "app:answer", "approve": "app:commit"}}).run()
    project.cases([{"id": "c0", "question": "Edited"}])
    assert (
        "approval_outdated" in codes(project.run())
        and (project.folder / "committed").read_text() == "c0 "
    )


def test_a_run_on_ray_survives_a_killed_worker(project, server):
    pytest.importorskip("ray", reason="the ray extra is not installed")
    source = """
    import os, pathlib, signal
    def answer(case, llm):
        draft = llm("m", case["question"])
        marker = pathlib.Path(__file__).parent / "killed"
        if case["id"] == "c9" and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return llm("m", draft)
    async def grade(case, answer, llm):
        return "fine" in await llm("j", answer) and "ray" in __import__("sys").modules
    """
    server.handler = lambda request: chat(
        usual(request).body["choices"][0]["message"]["content"], delay=0.05
    )
    process = app(
        project, source, 20, graders={"g": {"python": "app:grade"}}, limits={"usd": 1}
    ).start("--json", "--ray")
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert (
        json.loads(out)["scores"][0]["passed"] == 20
        and int((project.folder / "killed").read_text()) != process.pid
    )
    assert (len(server.requests), server.repeats()) == (60, 0)
    project.assert_ledger_brackets_bill()


def test_without_the_flag_ray_is_never_imported(project):
    app(project, "import sys\ndef answer(case):\n    return str(42 * ('ray' not in sys.modules))")
    script = (
        f"from evalledger.engine import run; print(run({str(project.file)!r}).scores[0].passed)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2\n"


def test_the_python_api_gives_typed_values_inside_a_running_loop_too(project, server):
    experiment = engine.load(project.setup().file)
    assert engine.plan(experiment).calls == {"arm": 3, "judge": 3, "panel": 0}

    async def notebook():
        return engine.run(experiment, pilot=1), await engine.run_async(experiment, limit_usd=1)

    pilot, report = asyncio.run(notebook())
    assert (pilot.state, report.state, report.scores[0].pass_rate) == ("paused", "complete", 1)
    assert engine.read_spend(project.file).settled_usd == server.bill() == Decimal("0.0012")
    assert (
        to_json(engine.read_report(project.file)) + "\n"
        == project.text("report", "--json")
        == to_json(report) + "\n"
    )


def test_cancelling_a_run_records_its_open_attempts(project, server):
    server.handler = lambda request: HANG

    async def cancelled():
        task = asyncio.create_task(engine.run_async(project.setup().file))
        await asyncio.to_thread(wait_until, lambda: len(server.requests) == 3)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancelled())
    report = engine.read_report(project.file)
    assert (report.state, report.spend.attempts.unknown) == ("paused", 3)
