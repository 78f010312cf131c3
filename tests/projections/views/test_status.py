from evalledger.journal.limits import Limit
from evalledger.projections.views.status import LimitUse, UnitCount, status
from support.records import (
    Records,
    arm,
    calibration,
    candidate,
    cents,
    check,
    endpoint,
    endpoints,
    experiment,
    label,
    panel,
    program_journal,
    usd_limit,
)


def test_a_paused_experiment_says_why_and_when():
    records = Records.running(experiment(), frozen=endpoints(endpoint("x", provider="simulated")))
    records.start_run()
    records.freeze(experiment())
    records.start_run()
    records.wait(1500)
    position = records.pause("Out of money.")
    found = status(records.state)
    assert (found.name, found.state, found.simulated) == ("trial", "paused", False)
    assert (found.pause_code, found.pause_reason) == ("limit", "Out of money.")
    assert (found.runs, found.revision, found.position) == (3, 2, position)
    assert found.updated == "2026-01-01T00:00:01.500Z"


def test_a_run_that_has_not_ended_is_running_only_under_the_lock():
    records = Records.running(experiment(), frozen=endpoints(endpoint("x", provider="simulated")))
    found = status(records.state, running=True)
    assert (found.state, found.pause_reason, found.simulated) == ("running", None, True)
    assert status(records.state).state == "interrupted"


def test_a_journal_that_was_never_run_has_no_revision_or_progress():
    found = status(Records().state)
    assert (found.runs, found.revision, found.progress, found.limits) == (0, None, [], [])


def test_each_limit_shows_what_is_used_and_left_in_its_own_measure():
    limits = [
        usd_limit(50),
        usd_limit(5, "per_run"),
        Limit("", "calls", 9),
        Limit("per_run", "seconds", 2000),
    ]
    records = Records.running(limits=limits)
    records.wait(700)
    records.pay(3)
    records.start_run()
    records.wait(500)
    records.start(10)
    assert status(records.state).limits == [
        LimitUse("limits.usd", limit=cents(50), used=cents(13), remaining=cents(37)),
        LimitUse("limits.per_run.usd", limit=cents(5), used=cents(10), remaining=0),
        LimitUse("limits.calls", limit=9, used=2, remaining=7),
        LimitUse("limits.per_run.seconds", limit=2, used=0.5, remaining=1.5),
    ]


def test_progress_counts_ungraded_units_as_done_and_does_not_plan_skipped_ones():
    design = experiment(
        "abc",
        repeats=2,
        arms=(arm("old"), arm("new", skipped=("a",))),
        graders=(check("exact"), check("short")),
        panel=panel("large"),
    )
    records = Records.running(design)
    records.answer("old", "b")
    records.answer("new", "b")
    records.grade("old", "b", passed=False)
    records.pair("b", ("A", "B"))
    records.answer("old", "c", repeat=1, cause="refused")
    # The refusal leaves both its grades and its pair with nothing to wait for.
    assert status(records.state).progress == [
        UnitCount("answers", planned=10, done=3, ungraded=1),
        UnitCount("grades", planned=20, done=3, ungraded=2),
        UnitCount("pairs", planned=4, done=2, ungraded=1),
    ]


def test_progress_leaves_out_the_units_that_an_experiment_has_none_of():
    found = status(Records.running(experiment(graders=())).state)
    assert [count.units for count in found.progress] == ["answers"]


def test_a_calibrations_progress_is_of_the_labels_that_its_last_run_selected():
    labels = [label("x", True), label("y", True, split="test"), label("z", True, split="test")]
    candidates = [candidate(name, profiles=["small", "large"]) for name in ("first", "second")]
    records = Records.running(calibration(labels, *candidates, repeats=3), split="validation")
    records.grade_label("x", 1.0)
    records.start_run("test")
    records.grade_label("y", 1.0, by="second", on="small", repeat=2)
    records.grade_label("z", "error")
    assert status(records.state).progress == [UnitCount("labels", planned=24, done=2, ungraded=1)]


def test_a_programs_journal_has_limits_and_spend_but_no_progress():
    found = status(program_journal().state)
    assert (found.state, found.revision, found.progress) == ("complete", 1, [])
    assert found.limits == [LimitUse("limits.usd", cents(100), cents(10), cents(90))]
    assert (found.spend.settled_usd, found.spend.unknown_usd) == (cents(3), cents(7))
