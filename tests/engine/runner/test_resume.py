import json
import os
import random
import shutil
import signal

import pytest

from support.project import cli, wait_until
from support.server import HANG, PASS, chat, usual

KILLS = int(os.environ.get("EVALLEDGER_KILLS", "4"))


def test_resume_after_kill_never_resends_a_finished_call(project, server):
    server.handler = lambda request: HANG if request.number == 6 else usual(request)
    project.setup(concurrency=1).kill_when(lambda: len(server.requests) == 6)
    assert (
        project.json("status")["state"] == "interrupted"
        and project.json("spend")["attempts"]["open"] == 1
    )
    attempts = project.run()["spend"]["attempts"]
    assert (attempts["settled"], attempts["unknown"], attempts["open"]) == (6, 1, 0)
    assert (len(server.requests), server.repeats()) == (7, 1)
    project.assert_ledger_brackets_bill()


def test_after_repeated_kills_the_ledger_brackets_the_bill_and_only_open_attempts_are_resent(
    project, server
):
    chance = random.Random(1)
    project.setup(25 * KILLS, concurrency=8, limits={"usd": 100})
    server.handler = lambda r: chat(
        PASS if r.model == "judge" else f"re: {r.prompt}", delay=chance.random() / 30
    )
    for _ in range(KILLS):
        goal = len(server.requests) + chance.randint(1, 30)
        project.kill_when(lambda goal=goal: len(server.requests) >= goal)
        project.assert_ledger_brackets_bill()
    report = project.run()
    project.assert_ledger_brackets_bill()
    attempts = report["spend"]["attempts"]
    assert report["scores"][0]["passed"] == 25 * KILLS and attempts["settled"] == 50 * KILLS
    assert server.repeats() <= attempts["unknown"] <= 8 * KILLS
    assert project.json("verify")["ok"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_first_signal_lets_open_calls_finish(project, server, number):
    server.handler = lambda request: chat("42", delay=60)
    process = project.setup(10, concurrency=2).start()
    wait_until(lambda: len(server.requests) == 2)
    process.send_signal(number)
    next(line for line in process.stderr if "finishing open calls" in line)
    server.release.set()
    assert process.wait() == 3 and len(server.requests) == 2
    status = project.json("status")
    assert (status["pause_code"], status["spend"]["attempts"]["settled"]) == ("interrupted", 2)


def test_the_second_signal_leaves_at_once_and_open_attempts_become_unknown(project, server):
    server.handler = lambda request: HANG
    process = project.setup(10, concurrency=2).start()
    wait_until(lambda: len(server.requests) == 2)
    process.send_signal(signal.SIGINT)
    next(line for line in process.stderr if "finishing open calls" in line)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 3 and "Traceback" not in process.stderr.read()
    attempts = project.json("spend")["attempts"]
    assert (attempts["unknown"], attempts["open"]) == (2, 0)


def test_queries_work_during_a_run_but_a_second_run_does_not(project, server):
    server.handler = lambda request: chat(PASS, delay=60)
    process = project.setup().start()
    wait_until(lambda: len(server.requests) == 3)
    assert (
        project.json("report")["state"] == "running"
        and project.json("spend")["attempts"]["open"] == 3
    )
    assert project.json("verify")["ok"] and project.json("plan")["calls"]["judge"] == 3
    assert "locked" in cli("run", project.file, "--yes", code=5).stderr
    server.release.set()
    followed = project.events("--follow")
    assert [event["position"] for event in followed] == list(range(1, len(followed) + 1))
    assert (
        followed[-1]["type"] == "run_finished" and process.wait() == 0 and len(server.requests) == 6
    )


def test_a_copy_of_the_journal_alone_gives_the_same_bytes(project, tmp_path_factory):
    project.setup(
        panel={"seats": ["j"], "criteria": "Better?"}, decide={"margin": 0.1}
    ).two_arms().run(code=4)
    before = [project.text(command, "--json") for command in ("spend", "report")]
    copy = shutil.copytree(project.journal, tmp_path_factory.mktemp("elsewhere") / "copy")
    shutil.rmtree(project.folder)
    assert [cli(command, copy, "--json").stdout for command in ("spend", "report")] == before


@pytest.mark.parametrize(
    "change",
    [
        {"name": "other"},
        {"params": {"temperature": 0}},
        {"max_tokens": 60},
        {"headers": {"x-beta": "1"}},
        None,
    ],
)
def test_a_changed_model_endpoint_or_parameter_never_serves_the_old_answer(project, server, change):
    project.setup(1, graders={"g": {"contains": "42"}}).run()
    project.edit(
        models={"m": server.model("arm") | (change or {"base_url": f"{server.url}/v2"})}
    ).run()
    assert "reply 2x" in project.json("show", "c0")["answers"][0]["answer"]


def test_each_edit_buys_only_what_is_new(project, server):
    def bought(**changes):
        before, planned = (
            len(server.requests),
            sum(project.edit(**changes).json("plan")["calls"].values()),
        )
        project.run()
        assert len(server.requests) - before == planned
        return planned

    def rubric(**assertions):
        return {"g": {"judges": ["j"], "assertions": assertions}}

    project.setup(2)
    assert bought(graders=rubric(x="X", y="Y")) == 6
    assert bought() == 0
    assert bought(graders=rubric(x="X", y="Y, edited")) == 2
    assert bought(graders=rubric(x={"rubric": "X", "threshold": 0.5, "weight": 3}, y="Y")) == 0
    project.cases(3)
    assert bought() == 3
    assert bought(repeats=2) == 9
    assert (
        bought(arms=project.settings["arms"] | {"b": {"model": "m", "prompt": "B {{ question }}"}})
        == 18
    )
    dearer = {"price": {"input": 9, "output": 9}, "timeout": 5}
    assert (
        bought(models={name: model | dearer for name, model in project.settings["models"].items()})
        == 0
    )
    project.cases(
        [{"id": f"c{n}", "question": f"Question {n}?", "notes": "new"} for n in (2, 1, 0)]
    )
    assert bought() == 0


def test_a_threshold_and_a_pattern_re_read_saved_replies(project, server):
    def grader(parse, threshold):
        assertions = {"x": {"rubric": "X", "threshold": threshold}}
        return {"g": {"judges": ["j"], "assertions": assertions, "prompt": "{{ answer }}", **parse}}

    server.handler = lambda request: chat("Style 10. Overall 7.")
    overall, style = (
        {"parse": rf"{word} (\d+)", "scale": [0, 10]} for word in ("Overall", "Style")
    )
    project.setup(1)
    results = [
        project.edit(graders=grader(*each)).run()
        for each in ((overall, 0.8), (overall, 0.7), (style, 0.8))
    ]
    assert [report["scores"][0]["passed"] for report in results] == [0, 1, 1] and len(
        server.requests
    ) == 2


def test_files_edited_during_a_run_do_not_change_it(project, server):
    def handler(request):
        project.cases([{"id": "c9", "question": "Edited"}])
        return usual(request)

    server.handler = handler
    assert project.setup(4, concurrency=1).run()["scores"][0]["passed"] == 4
    assert "Edited" not in json.dumps([request.raw for request in server.requests])
