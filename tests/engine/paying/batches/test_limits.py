"""Batches under the experiment's own limits."""

from decimal import Decimal

from support.batching import both_providers
from support.project import money
from support.providers import Behaviour


def nearly_its_hold(request):
    return Behaviour(text="42", input_tokens=len(request.raw), output_tokens=8)


def bill_in_full(batched):
    project = batched.project
    report = project.run("--batch", "--journal", project.folder / "in full")
    batched.made.clear()
    return money(report["spend"])[0]


def most_committed(project):
    """At any point in the journal."""
    counts_for = {}
    most = 0
    for event in project.events():
        if event["type"] == "attempt_started":
            counts_for[event["attempt"]] = Decimal(event["hold_usd"])
        elif event["type"] == "attempt_completed":
            counts_for[event["attempt"]] = Decimal(event.get("cost_usd") or 0)
        most = max(most, sum(counts_for.values()))
    return most


@both_providers
def test_a_limit_worth_half_the_items_is_not_passed_and_a_higher_one_finishes(batched, provider):
    cases = [{"id": f"c{n}", "question": f"{n:04}" + "?" * 4000, "final": "42"} for n in range(40)]
    project = batched.setup(provider, cases, model={"max_tokens": 8})
    batched.providers.script = nearly_its_hold
    in_full = bill_in_full(batched)
    limit = in_full / 2
    report = project.run("--batch", "--limit-usd", limit, code=3)
    assert batched.pause()[0] == "limits.usd"
    assert batched.providers.bill() - in_full == money(report["spend"])[0] <= limit
    assert most_committed(project) <= limit
    assert 10 <= sum(batched.sizes) <= 20

    project.run("--batch")
    assert sum(batched.sizes) == 40
    assert project.json("verify")["problems"] == []


def test_a_pause_leaves_whole_cases(batched):
    project = batched.setup(cases=6, judged=True, limits={"calls": 7})
    [score] = project.run("--batch", code=3)["scores"]
    assert (batched.sizes, score["graded"], batched.pause()[0]) == ([3, 3], 3, "limits.calls")


def test_a_limit_below_all_the_holds_makes_more_rounds_and_no_pause(batched):
    project = batched.setup(cases=8, judged=True)
    worst_case = Decimal(project.json("plan", "--batch")["worst_case_usd"])
    project.run("--batch", "--limit-usd", worst_case / 2)
    assert len(batched.sizes) > 2
    assert most_committed(project) <= worst_case / 2
    batched.assert_bought_once(16)


def test_the_room_that_an_open_batch_holds_is_waited_for(batched):
    project = batched.setup(cases=8)
    limit = Decimal(project.json("plan", "--batch")["worst_case_usd"]) / 2
    batched.first_batch(held=True)
    for _ in range(2):
        project.run("--batch", "--no-wait", "--limit-usd", limit, code=3)
        assert (batched.sizes, batched.pause()[0]) == ([4], "batches")


def test_a_limit_that_is_lowered_does_not_keep_a_batch_from_being_collected(batched):
    project = batched.setup()
    batched.first_batch(polls=3)
    project.run("--batch", "--no-wait", code=3)
    project.run("--batch", "--limit-usd", "0.000001")
    batched.assert_bought_once(4)


def test_open_items_do_not_count_as_unknown(batched):
    batched.setup(limits={"unknown": 0}).run("--batch")
    assert batched.sizes == [4]
    batched.assert_bought_once(4)


def test_the_panels_own_limit_stops_only_the_panel(batched):
    panel = {"seats": ["j"], "criteria": "Is right"}
    project = batched.setup(judged=True, panel=panel, limits={"panel": {"calls": 4}}).two_arms()
    report = project.run("--batch", code=3)
    assert [score["graded"] for score in report["scores"]] == [4, 4]
    assert batched.pause()[0] == "limits.panel.calls"
    batched.assert_bought_once(8 + 8 + 4)


def test_a_limit_that_only_warns_does_so_when_the_money_is_spent(batched):
    project = batched.setup(limits={"usd": "0.000001", "on_exceed": "warn"})
    project.run("--batch", "--no-wait", code=3)
    assert project.events("--type", "limit_passed") == []
    project.run("--batch")
    assert len(project.events("--type", "limit_passed")) == 1


def test_a_limit_on_time_leaves_the_batch_running(batched):
    project = batched.setup(limits={"per_run": {"seconds": 0.3}})
    batched.first_batch(held=True)
    project.run("--batch", code=3)
    assert batched.pause()[0] == "limits.per_run.seconds"
    assert money(project.json("spend"))[1] == 0


def test_a_run_with_no_time_left_still_collects(batched):
    project = batched.setup()
    project.run("--batch", "--no-wait", code=3)
    project.edit(limits={"seconds": 0.001}).run("--batch", code=3)
    batched.assert_bought_once(4)
