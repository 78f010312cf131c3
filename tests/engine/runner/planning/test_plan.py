"""The plan: the calls still owed, their cost, and its warnings."""

from decimal import Decimal

import pytest

from support import codes, warning
from support.builders import CHECK, flat

PANEL = {"seats": ["j"], "criteria": "Better?"}
TWO_COLUMNS = {name: {"column": "said", "family": "openai"} for name in "ab"}


def test_the_plan_counts_every_call_and_sends_nothing(project, server):
    seats = {name: server.model(f"judge-{name}") for name in "xyz"}
    project.setup(
        10, repeats=3, graders=None, panel={"seats": list(seats), "criteria": "Better?"}
    ).two_arms()
    plan = project.edit(models={"m": server.model("arm"), **seats}).json("plan")
    assert plan["calls"] == {"arm": 60, "judge": 0, "panel": 180}
    assert [(g["model"], g["calls"]) for g in plan["groups"]] == [
        ("m", 60),
        ("x", 60),
        ("y", 60),
        ("z", 60),
    ]
    assert 0 < Decimal(plan["estimate_usd"]) < Decimal(plan["worst_case_usd"])
    assert not server.requests and not project.journal.exists()
    project.run()
    assert len(server.requests) == 240 and server.bill() <= Decimal(plan["worst_case_usd"])


def test_the_plan_warns_when_the_limit_covers_few_cases(project, server):
    project.setup(200, models={"m": flat(server, "0.05")}, graders=CHECK, limits={"usd": 0.25})
    assert "about 5 of the 200 cases" in warning(project.json("plan"), "limit_covers_few")


def test_a_pilot_counts_towards_the_run_and_gives_the_plan_a_measured_mean(project, server):
    assert project.setup(10).json("plan")["groups"][0]["basis"].startswith("assumed")
    project.run("--pilot", 2, code=3)
    plan = project.json("plan")
    assert (
        plan["estimate_usd"] == "0.0032"
        and plan["groups"][0]["basis"] == "measured: mean of 2 calls"
    )
    project.run()
    assert len(server.requests) == 20


@pytest.mark.parametrize("rate", [1, 0])
def test_a_plan_with_only_grading_left_says_so_and_offline_sends_nothing(project, server, rate):
    models = {
        "m": server.model("arm", price={"input": rate, "output": rate}),
        "j": server.model("judge"),
    }
    rubric = project.setup(models=models).settings["graders"]
    project.edit(graders=CHECK).run()
    project.edit(graders=rubric | {"new": {"regex": "42"}})
    assert "Only grading is left" in project.text("plan")
    assert [score["graded"] for score in project.run("--offline", code=3)["scores"]] == [0, 3]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"arms": {"a": {"column": "said"}}}, "no_input"),
        ({"arms": {"a": {"model": "m", "prompt": "{{ said }}", "skip": "said == 'typo'"}}}, "skip"),
        (
            {"arms": TWO_COLUMNS, "panel": PANEL | {"parse": {"A": "first", "B": "second"}}},
            "panel_parse",
        ),
        ({"arms": TWO_COLUMNS, "panel": PANEL | {"exclude_same_family": True}}, "no_seat_votes"),
    ],
)
def test_the_plan_warns_of_what_is_probably_a_mistake(project, server, changes, code):
    project.setup(
        [{"said": "S"}], models={"m": server.model("arm"), "j": server.model("gpt-4o")}, **changes
    )
    assert code in codes(project.json("plan"))
