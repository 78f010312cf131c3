import pytest

from evalledger.journal.design import Paths
from evalledger.journal.events import LimitPassed
from evalledger.projections.views.spending.spend import spend
from evalledger.projections.views.warnings.ledger import about_models, about_money
from support.records import Records, endpoint, endpoints, experiment, usd_limit


def money_warnings(records, run_state="complete"):
    notices = about_money(records.state, spend(records), run_state)
    return {notice.code: notice.message for notice in notices}


def model_warnings(records):
    return {notice.code: notice.message for notice in about_models(records.state)}


def test_a_complete_run_that_kept_within_its_holds_has_no_warning():
    records = Records.running()
    records.pay(10, hold=10, served_model="another")
    records.void(records.start())
    assert (money_warnings(records), model_warnings(records)) == ({}, {})


@pytest.mark.parametrize("state", ["paused", "running", "interrupted"])
def test_results_are_partial_until_the_run_is_complete(state):
    expected = {"partial": f"These results are partial: the run is {state}."}
    assert money_warnings(Records.running(experiment()), state) == expected
    assert money_warnings(Records.running(), state) == {}  # A program's calls have no results.


def test_simulated_spend_is_still_warned_of_once_the_results_are_real():
    simulated = endpoints(endpoint("fake", provider="simulated"))
    records = Records.running(experiment(), frozen=simulated)
    records.pay(model="fake")
    assert list(money_warnings(records)) == ["simulated"]
    records.freeze(experiment())
    records.start_run()
    assert list(money_warnings(records)) == ["simulated_spend"]


def test_attempts_of_unknown_cost_are_counted_with_their_holds_if_they_have_any():
    records = Records.running()
    records.lose(records.start(None))
    assert money_warnings(records)["unknown_cost"] == "1 attempt may have been billed."
    records.lose(records.start(150))
    assert money_warnings(records) == {
        "unknown_cost": "2 attempts may have been billed, for up to $1.50.",
        "unpriced": "No dollar figure includes the 1 attempt on unpriced models.",
    }


def test_a_hold_is_not_given_as_a_bound_once_its_model_has_charged_more_than_one():
    records = Records.running()
    records.lose(records.start(10))
    records.pay(13, hold=10, model="large")
    assert money_warnings(records)["unknown_cost"].endswith("for up to $0.10.")
    records.pay(13, hold=10)
    found = money_warnings(records)
    assert found["unknown_cost"] == "1 attempt may have been billed."
    assert '1 attempt on "small" has no bound' in found["unbounded"]


def test_charges_above_their_holds_are_added_up_with_their_models():
    records = Records.running()
    records.pay(13, hold=10)
    records.pay(24, hold=20, model="large")
    records.pay(1, hold=10)
    message = money_warnings(records)["over_hold"]
    assert message.startswith(
        "2 attempts on large, small cost more than the hold, by $0.07 in all."
    )


def test_a_limit_that_a_call_broke_is_named_though_the_run_is_complete():
    records = Records.running(limits=[usd_limit(6)])
    records.pay(12, hold=2)
    message = money_warnings(records)["over_limit"]
    assert message.startswith("limits.usd ($0.06) was passed: $0.12 is used")
    records.set_limits(usd_limit(12))
    assert "over_limit" not in money_warnings(records)


def test_a_limit_that_was_lowered_below_the_spending_was_not_broken():
    records = Records.running()
    records.pay(12, hold=11)
    records.set_limits(usd_limit(6))
    assert "over_limit" not in money_warnings(records)


def test_a_passed_limit_is_warned_of_only_while_it_is_in_force():
    records = Records.running(limits=[usd_limit(200)])
    records.add(LimitPassed(usd_limit(200)))
    expected = {"limit_passed": "limits.usd ($2.00) was reached, and on_exceed is warn."}
    assert money_warnings(records) == expected
    records.set_limits(usd_limit(300))
    assert money_warnings(records) == {}


def test_a_change_of_served_model_is_told_in_order():
    records = Records.running()
    for served in ("v2", "v1", "v2"):
        records.pay(served_model=served)
    message = model_warnings(records)["served_model_changed"]
    assert message.startswith('The model served for "small" changed: v2, then v1. ')


@pytest.mark.parametrize(
    ("served", "same"),
    [
        ("gpt-4", True),
        ("vendor/GPT-4", True),
        ("gpt-4-0613", True),
        ("gpt-4-2024-08-06", True),
        ("gpt-4@20240806", True),
        ("gpt-4-613", False),
        ("gpt-4-mini", False),
        ("gpt-4o-2024-08-06", False),
        ("20240806", False),
    ],
)
def test_a_job_may_run_on_a_dated_snapshot_of_its_model_but_not_on_another(served, same):
    job = endpoint("small", wire="job", name="openai/gpt-4", paths=Paths())
    records = Records.running(frozen=endpoints(job))
    records.pay(served_model=served)
    mismatch = f'Work priced as "small" (openai/gpt-4) says that it ran on {served}.'
    assert model_warnings(records) == ({} if same else {"priced_as_mismatch": mismatch})
