import datetime

import pytest

from evalledger import engine
from support.project import cli
from support.server import HANG, PASS, chat, usual

COUNTING_GRADER = """
def grade(case, answer):
    with open(__file__ + ".calls", "a") as calls:
        calls.write(f"{answer}\\n")
    return {"passed": answer == "yes", "reason": f"it said {answer}"}
"""


def answering(project, text):
    project.server.handler = lambda request: chat(PASS if request.model == "judge" else text)


def bought(project):
    return len(project.server.to("arm")), len(project.server.to("judge"))


def test_a_round_buys_answers_afresh_and_the_same_name_resumes_even_after_a_later_one(project):
    project.setup(3).run()
    assert project.json("plan", "--round", "2026-12-30")["calls"]["arm"] == 3
    project.run("--round", "2026-12-30", "--pilot", "1", code=3)
    plan = project.json("plan", "--round", "2026-12-31")
    assert [each["code"] for each in plan["warnings"]] == ["round_unfinished"]
    project.run("--round", "2026-12-31")
    assert bought(project) == (7, 7)

    project.run("--round", " 2026-12-30\n")
    engine.run(project.file, round=datetime.date(2026, 12, 31), offline=True)
    assert "round_left" in [each["code"] for each in project.json("plan")["warnings"]]
    found = project.run()
    assert bought(project) == (9, 9)
    assert found["results_spend"]["attempts"]["total"] == 6
    assert len(project.events("--type", "attempt_started", "--round", "2026-12-30")) == 6
    project.text("verify")
    project.assert_ledger_brackets_bill()


def test_a_round_resumes_after_a_crash(project):
    project.setup(3, concurrency=1, graders={"g": {"contains": "42"}}).run()
    project.server.handler = lambda request: HANG if request.number == 6 else usual(request)
    project.kill_when(lambda: len(project.server.requests) == 6, "--round", "night")
    project.run("--round", "night")
    assert bought(project) == (7, 0)


def test_an_answer_that_any_earlier_round_gave_keeps_its_grades(project):
    calls = project.write("counting.py", COUNTING_GRADER).with_suffix(".py.calls")
    project.setup(2).two_arms()
    graders = project.settings["graders"] | {"own": {"python": "counting:grade"}}
    project.edit(graders=graders, panel={"seats": ["j"], "criteria": "Which is better?"})
    for flags, text in (((), "yes"), (("--round", "1"), "no")):
        answering(project, text)
        project.run(*flags, code=None)
    arm_calls, judge_calls = bought(project)

    answering(project, "yes")
    found = project.run("--round", "2", code=None)
    assert bought(project) == (arm_calls + 4, judge_calls)
    assert calls.read_text().split() == ["yes"] * 4 + ["no"] * 4
    assert {(each["graded"], each["pass_rate"]) for each in found["scores"]} == {(2, 1)}
    assert "it said yes" in project.text("show", "c0")
    project.text("verify")


def test_python_is_run_again_and_a_column_is_left_alone(project):
    project.write("asking.py", "def answer(case, llm):\n    return llm('m', 'a') + llm('m', 'b')\n")
    project.setup(2, arms={"app": {"python": "asking:answer"}, "saved": {"column": "final"}})
    project.run(code=None)
    # What the function did in another round says how many calls it will make.
    assert project.json("plan", "--round", "x")["calls"]["arm"] == 4
    project.run("--round", "x", code=None)
    assert bought(project) == (8, 6)


def test_offline_a_new_round_pauses_and_the_way_on_names_it(project):
    project.setup(1).run()
    ending = cli("run", project.file, "--round", "a b", "--offline", code=3).stderr
    assert ending.rstrip().endswith("--round 'a b'")
    assert bought(project) == (1, 1)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "is empty"), (" ", "is empty"), ("x" * 101, "more than 100"), ("a\x1bb", "U+001B")],
)
def test_a_bad_name_is_refused(project, name, cause):
    assert cause in project.setup(1).refused("--round", name)
