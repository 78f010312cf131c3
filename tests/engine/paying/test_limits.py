"""Limits of every measure and scope, checked against the server's own bill."""

from decimal import Decimal

import pytest

from evalledger.journal import Journal
from evalledger.journal.events import AttemptStarted
from support import codes
from support.builders import CHECK, flat
from support.project import cli, money
from support.server import DROP, HANG, chat, error, usual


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
    # One judge's hold must be left over, and a large output cap makes that a tenth of this limit.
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


def test_without_a_terminal_a_run_needs_a_limit_or_yes(project, server):
    project.setup()
    assert "--yes" in cli("run", project.file, code=2).stderr and not server.requests
    cli("run", project.file, "--limit-usd", 1)
