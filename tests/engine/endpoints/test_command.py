"""A local program as an arm, a judge or a seat."""

import sys
from pathlib import Path

import pytest

from support.builders import CHECK
from support.project import wait_until


def command(project, source, **keys):
    project.write(
        "agent.py", f"import json, subprocess, sys, time\nprompt = sys.stdin.read()\n{source}"
    )
    return {"command": [sys.executable, "agent.py", "$(echo hi); *"], "max_usd": 0.5} | keys


def test_a_command_gets_the_prompt_on_stdin_and_its_arguments_untouched(project):
    arm = command(project, "print(prompt, sys.argv[1], 42)")
    spend = project.setup(1, arms={"a": arm}, graders=CHECK).run()["spend"]
    assert project.json("show", "c0")["answers"][0]["answer"] == "Question 0? $(echo hi); * 42"
    assert (spend["settled_usd"], spend["unknown_usd"]) == ("0.00", "0.50")


@pytest.mark.parametrize(("keys", "cost"), [({}, "0.0002"), ({"cost": "usd"}, "0.07")])
def test_a_commands_json_gives_its_answer_and_cost(project, keys, cost):
    source = "print('starting')\nprint(json.dumps({'out': '42', 'in': 100, 'o': 20, 'usd': 0.07}))"
    arm = command(
        project,
        source,
        answer="typo",
        usage={"input": '"in"', "output": "o"},
        priced_as="m",
        **keys,
    )
    assert project.setup(1, arms={"a": arm}, graders=CHECK).run(code=4)["scores"][0][
        "ungraded"
    ] == {"error": 1}
    report = project.edit(arms={"a": arm | {"answer": "out"}}).run()
    assert (report["scores"][0]["passed"], report["spend"]["settled_usd"]) == (
        1,
        cost,
    ) and project.json("verify")["ok"]


def test_a_command_can_be_a_judge_and_a_seat(project):
    judge = command(project, "print(json.dumps({'score': 1, 'winner': 'tie'}))", max_usd=0)
    project.setup(1, panel={"seats": ["j"], "criteria": "Better?"}, limits={"usd": 1}).two_arms()
    report = project.edit(models=project.settings["models"] | {"j": judge}).run()
    assert (report["scores"][0]["passed"], report["panel"][0]["ties"]) == (1, 1)


def test_a_timeout_ends_the_commands_whole_process_group(project):
    source = (
        "open('child', 'w').write(str(subprocess.Popen(['sleep', '600']).pid))\ntime.sleep(600)"
    )
    report = project.setup(1, arms={"a": command(project, source, timeout=2)}, graders=CHECK).run(
        code=4
    )
    stat = Path(f"/proc/{(project.folder / 'child').read_text()}/stat")
    wait_until(lambda: not stat.exists() or ") Z" in stat.read_text())
    assert report["spend"]["attempts"]["unknown"] == 1


def test_a_command_that_fails_is_ungraded_and_one_that_cannot_be_held_or_found_is_refused(project):
    arm = command(project, "sys.exit('it broke')")
    project.setup(1, arms={"a": arm}, graders=CHECK).run(code=4)
    assert "it broke" in project.text("show", "c0")
    assert "max_usd" in project.edit(arms={"a": arm | {"max_usd": None}}).refused("--limit-usd", 5)
    assert "no program" in project.edit(arms={"a": arm | {"command": "python agent.py"}}).refused()


def test_a_command_ends_though_a_helper_outside_its_group_keeps_its_output_open(project):
    helper = "['sh', '-c', 'while [ -e stay ]; do sleep 0.05; done']"
    stay = project.write("stay", "")
    arm = command(
        project, f"subprocess.Popen({helper}, start_new_session=True)\nprint(42)", timeout=30
    )
    try:
        assert project.setup(1, arms={"a": arm}, graders=CHECK).run()["scores"][0]["passed"] == 1
    finally:
        stay.unlink()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("tool.py", [sys.executable, "tool.py"]),
        ("tool.py", [sys.executable, "-B", "-m", "tool"]),
        ("tool", ["./tool"]),
    ],
)
def test_an_edited_script_answers_afresh(project, name, arguments):
    project.setup(1, arms={"a": {"command": arguments}}, graders=CHECK)
    for answer in (7, 42):
        project.write(name, f"#!{sys.executable}\nprint({answer})").chmod(0o755)
        assert project.run()["scores"][0]["passed"] == (answer == 42)
