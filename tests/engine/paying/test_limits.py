from decimal import Decimal

import pytest

from evalledger.journal import Journal
from evalledger.journal.events import AttemptStarted
from support import codes, warning
from support.project import cli, money
from support.server import DROP, HANG, chat, error, usual

CHECK = {"g": {"contains": "42"}}


def flat(server, dollars, name="arm", **more):
    """A model whose every call holds, and at 20 tokens out costs, exactly this much."""
    return server.model(
        name, max_tokens=20, price={"input": 0, "output": str(Decimal(dollars) * 50_000)}, **more
    )


def test_a_limit_stops_on_whole_cases_and_a_higher_one_continues(project, server):
    project.setup(
        10, models={"m": flat(server, "0.10")}, graders=CHECK, limits={"usd": 0.65}
    ).two_arms()
    report = project.run(code=3)
    assert report["spend"]["settled_usd"] == "0.60"
    assert [(s["graded"], s["ungraded"]) for s in report["scores"]] == [(3, {"pending": 7})] * 2
    assert (
        report["state"] == "paused"
        and "limits.usd" in report["pause_reason"]
        and "partial" in codes(report)
    )
    assert project.run("--limit-usd", "$2")["spend"]["settled_usd"] == "2.00"
    assert (len(server.requests), server.repeats()) == (20, 0)


def test_slow_calls_at_once_cannot_pass_the_limit_and_each_hold_is_on_disk_first(project, server):
    on_disk = []

    def handler(request):
        with Journal(project.journal) as journal:
            started = [
                r.event.request for r in journal.records() if isinstance(r.event, AttemptStarted)
            ]
        on_disk.append(request.raw in started)
        return chat("42", delay=0.2)

    server.handler = handler
    project.setup(
        8, concurrency=8, models={"m": flat(server, "0.30")}, graders=CHECK, limits={"usd": 1}
    )
    project.run(code=3)
    assert on_disk == [True] * 3


@pytest.mark.parametrize("max_tokens", [50, 1024])
def test_a_limit_worth_300_calls_is_nearly_used_but_never_passed(project, server, max_tokens):
    models = {
        "m": server.model("arm", max_tokens=max_tokens),
        "j": server.model("judge", max_tokens=max_tokens),
    }
    project.setup(100, concurrency=32, models=models, limits={"usd": 0.06}).two_arms()
    report = project.run(code=3)
    # What must be left over is one judge's hold, which a large output cap makes a tenth of this limit.
    assert Decimal("0.054" if max_tokens == 50 else "0.052") <= server.bill() <= Decimal("0.06")
    assert [score["graded"] * 4 for score in report["scores"]] == [len(server.requests)] * 2
    sent = len(server.requests)
    project.run(code=3)
    assert len(server.requests) == sent
    assert money(project.run("--limit-usd", 1)["spend"]) == [server.bill(), 0, 0]
    assert (len(server.requests), server.repeats()) == (400, 0)
    assert project.json("verify")["admissions"] == 400


def test_an_unpriced_judge_is_refused_under_a_dollar_limit_but_a_price_of_zero_is_not(
    project, server
):
    project.setup(
        models={"m": server.model("arm"), "j": server.model("judge", price=None)}, limits={"usd": 1}
    )
    message = project.refused()
    assert "models.j" in message and "price:" in message and not project.journal.exists()
    project.edit(
        models={
            "m": server.model("arm"),
            "j": server.model("judge", price={"input": 0, "output": 0}),
        }
    ).run()


def test_an_unpriced_model_is_never_shown_as_free(project, server):
    project.setup(models={"m": server.model("arm", price=None)}, graders=CHECK)
    assert project.json("plan")["estimate_usd"] is None
    report = project.run()
    assert report["spend"]["settled_usd"] is None and report["spend"]["attempts"]["unpriced"] == 3
    assert "unpriced" in codes(report)
    assert "unpriced" in project.text("spend") and "$0" not in project.text("spend")


def test_what_is_left_of_a_limit_carries_across_runs(project, server):
    project.setup(10, models={"m": flat(server, "0.25")}, graders=CHECK, limits={"usd": 1})
    project.run("--pilot", 3, code=3)
    assert project.json("status")["limits"][0]["remaining"] == "0.25"
    project.run(code=3)
    assert [group["settled_usd"] for group in project.json("spend", "--by", "run")["groups"]] == [
        "0.75",
        "0.25",
    ]


@pytest.mark.parametrize(
    ("limits", "sent"), [({"calls": 5}, 5), ({"tokens": 700}, 4), ({"usd": 0}, 0)]
)
def test_each_measure_is_checked_before_the_call(project, server, limits, sent):
    project.setup(10, graders=CHECK, limits=limits)
    assert f"limits.{next(iter(limits))}" in project.run(code=3)["pause_reason"]
    assert len(server.requests) == sent


def test_per_run_limits_start_afresh(project, server):
    project.setup(5, graders=CHECK, limits={"per_run": {"calls": 2}})
    for code, sent in ((3, 2), (3, 4), (0, 5)):
        project.run(code=code)
        assert len(server.requests) == sent


def test_failed_attempts_count_as_calls_even_on_the_last_case(project, server):
    server.handler = lambda request: error(500)
    project.setup(1, graders=CHECK, limits={"calls": 2})
    assert "limits.calls" in project.run(code=3)["pause_reason"]
    assert len(server.requests) == 2


@pytest.mark.parametrize(("limit", "sent"), [(3, 3), (0, 1)])
def test_calls_without_usage_count_against_the_unknown_limit(project, server, limit, sent):
    server.handler = lambda request: chat("42", tokens=None)
    report = project.setup(10, graders=CHECK, limits={"unknown": limit}).run(code=3)
    assert (
        report["spend"]["attempts"]["unknown"]
        == report["scores"][0]["passed"]
        == len(server.requests)
        == sent
    )
    project.assert_ledger_brackets_bill()


def test_lost_replies_use_up_a_dollar_limit_at_their_holds(project, server):
    server.handler = lambda request: DROP
    report = project.setup(
        1, models={"m": flat(server, "0.40")}, graders=CHECK, limits={"usd": 1}
    ).run(code=3)
    assert (report["spend"]["unknown_usd"], len(server.requests)) == ("0.80", 2)


def test_seconds_ends_a_run_whose_calls_all_hang_and_stays_used(project, server):
    server.handler = lambda request: HANG
    report = project.setup(graders=CHECK, limits={"seconds": 1.5}).run(code=3)
    assert (
        "limits.seconds" in report["pause_reason"] and report["spend"]["attempts"]["unknown"] == 3
    )
    server.handler = usual
    project.run(code=3)
    assert len(server.requests) == 3


def test_warn_goes_on_and_warns_once_for_each_limit(project, server):
    project.setup(
        10, graders=CHECK, limits={"calls": 2, "usd": 0.001, "tokens": 1300, "on_exceed": "warn"}
    )
    assert "limit_passed" in codes(project.run())
    passed = [name for event in project.events("--type", "limit_passed") for name in event["limit"]]
    assert sorted(passed) == ["limits.calls", "limits.usd"] and len(server.requests) == 10


def test_a_changed_limit_is_journaled_without_a_new_revision(project):
    project.setup(limits={"usd": 1}).run()
    project.run()
    assert project.edit(limits={"usd": 2}).run()["revision"] == 1
    assert [e["limits"] for e in project.events("--type", "limits_changed")] == [
        {"limits.usd": "1.00"},
        {"limits.usd": "2.00"},
    ]


def test_a_charge_above_its_hold_is_booked_and_raises_later_holds(project, server):
    server.handler = lambda request: chat("42", cost=0.3)
    report = project.setup(10, concurrency=1, graders=CHECK, limits={"usd": 1}).run(code=3)
    assert report["spend"]["settled_usd"] == "0.90" and "over_hold" in codes(report)


@pytest.mark.parametrize("caps", [{"usd": 0.45}, {"per_run": {"usd": 0.45}}])
def test_the_panels_limit_pauses_the_panel_while_other_work_finishes(project, server, caps):
    project.setup(
        6, panel={"seats": ["s"], "criteria": "Better?"}, limits={"panel": caps}
    ).two_arms()
    project.edit(models=project.settings["models"] | {"s": flat(server, "0.10", "judge-seat")})
    report = project.run(code=3)
    assert [score["graded"] for score in report["scores"]] == [6, 6]
    assert report["panel"][0]["graded"] == 2 and "limits.panel" in report["pause_reason"]
    assert project.run(code=3)["panel"][0]["graded"] == (4 if "per_run" in caps else 2)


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


def test_without_a_terminal_a_run_needs_a_limit_or_yes(project, server):
    project.setup()
    assert "--yes" in cli("run", project.file, code=2).stderr and not server.requests
    cli("run", project.file, "--limit-usd", 1)
