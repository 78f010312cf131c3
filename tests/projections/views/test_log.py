from decimal import Decimal

from evalledger.journal.events import ApprovalStarted, JobAccepted, JobNoted, LimitPassed
from evalledger.journal.limits import Limit
from evalledger.projections.views.log import EventLog
from support.records import CENT, Records, cents, endpoint, endpoints, program_journal, usd_limit


def described(records):
    return list(map(EventLog().describe, records))


def subject_of(line):
    return [line[name] for name in ("case", "repeat", "arm", "grader")]


def test_a_start_has_its_place_its_purpose_spread_out_and_its_hold_in_dollars():
    records = Records.running(frozen=endpoints(endpoint("small", provider="simulated")))
    records.wait(20)
    records.start(10, call="key", role="judge", repeat=2, grader="tone", part="kind")
    assert list(described(records)[-1].items()) == [
        ("position", 4),
        ("at", "2026-01-01T00:00:00.020Z"),
        ("hash", "hash-4"),
        ("type", "attempt_started"),
        ("run", 1),
        ("role", "judge"),
        ("case", "a"),
        ("repeat", 2),
        ("arm", "old"),
        ("grader", "tone"),
        ("part", "kind"),
        ("attempt", "j0-4"),
        ("model", "small"),
        ("simulated", True),
        ("call", "key"),
        ("endpoint", "digest-of-small"),
        ("hold_tokens", 1000),
        ("request", "request 4"),
        ("hold_usd", cents(10)),
    ]


def test_every_later_event_of_an_attempt_has_its_id_case_and_model():
    records = Records.running()
    attempt = records.start(case="b", model="large")
    records.add(JobAccepted(attempt, "job-1"))
    records.add(JobNoted(attempt, "A poll failed."))
    records.abandon(attempt)
    records.reconcile(attempt, 2)
    for line in described(records)[attempt:]:
        assert (line["attempt"], line["case"], line["model"]) == ("j0-4", "b", "large")


def test_costs_are_in_dollars_and_credits_stay_exact():
    records = Records.running()
    records.settle(records.start(), 3, table_cost=4 * CENT, credits=Decimal("0.1"))
    line = described(records)[-1]
    assert (line["cost_usd"], line["table_cost_usd"]) == (cents(3), cents(4))
    assert line["credits"] == Decimal("0.1")
    assert not line.keys() & {"cost", "table_cost"}


def test_limits_are_named_as_in_the_experiment_file():
    records = Records()
    records.set_limits(usd_limit(50), Limit("per_run", "seconds", 1500))
    records.add(LimitPassed(usd_limit(50)))
    _, changed, passed = described(records)
    assert changed["limits"] == {"limits.usd": cents(50), "limits.per_run.seconds": 1.5}
    assert passed["limit"] == {"limits.usd": cents(50)}


def test_units_approvals_and_rulings_say_what_they_are_about():
    records = Records.running()
    records.grade("new", "b", passed=True, repeat=1)
    records.add(ApprovalStarted("step", "old", "c", 2))
    records.recheck("old", "a", passed=True)
    assert [subject_of(line) for line in described(records)[-3:]] == [
        ["b", 1, "new", "exact"],
        ["c", 2, "old", None],
        ["a", 0, "old", "exact"],
    ]


def test_an_event_belongs_to_the_last_run_that_had_started():
    records = Records.running()
    attempt = records.start()
    records.start_run()
    records.settle(attempt)
    log = EventLog()
    assert [log.describe(record)["run"] for record in records] == [0, 0, 1, 1, 2, 2]
    assert log.head == records[-1]


def test_a_programs_events_have_no_design_and_no_case():
    lines = described(program_journal())
    assert lines[1]["design"] is None
    of_attempts = [line for line in lines if "attempt" in line]
    assert [line["role"] for line in of_attempts] == ["program"] * 6
    assert [subject_of(line) for line in of_attempts] == [[None] * 4] * 6
