import pytest

from evalledger.journal.events import LimitPassed
from evalledger.journal.limits import Limit
from evalledger.journal.usage import Usage
from evalledger.projections.folds.budget import NOTHING, Amount, describe, open_attempt, wanted
from support.records import CENT, Records, usd_limit

SCOPES = ("", "per_run", "panel", "panel.per_run")


def cents_by_scope(records):
    return [records.state.budget.used(scope).usd / CENT for scope in SCOPES]


def exceeded(records, **demand):
    return list(records.state.budget.exceeded(demand))


def test_amounts_add_field_by_field_and_never_subtract_below_nothing():
    assert Amount(1, 2, 3, 4) + Amount(10, 20, 30, 40) == Amount(11, 22, 33, 44)
    assert Amount(10, 20, 30, 40) - Amount(1, 2, 3, 4) == Amount(9, 18, 27, 36)
    assert Amount(1, 2, 3, 4) - Amount(10, 20, 30, 40) == NOTHING


def test_an_open_attempt_counts_at_its_holds_and_as_unknown():
    records = Records.running()
    records.start(10, hold_tokens=700)
    expected = Amount(usd=10 * CENT, calls=1, tokens=700, unknown=1)
    assert records.state.budget.used() == expected
    assert open_attempt(10 * CENT, 700) == expected
    assert open_attempt(None, 700) == Amount(calls=1, tokens=700, unknown=1)


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (Records.void, Amount(calls=1)),
        (Records.lose, Amount(10 * CENT, calls=1, tokens=700, unknown=1)),
        (Records.abandon, Amount(10 * CENT, calls=1, tokens=700, unknown=1)),
        (Records.settle, Amount(3 * CENT, calls=1, tokens=700)),
    ],
)
def test_an_attempt_that_ends_with_no_usage_keeps_its_token_hold_unless_void(end, expected):
    records = Records.running()
    end(records, records.start(10, hold_tokens=700))
    assert records.state.budget.used() == expected


def test_settling_or_reconciling_replaces_the_holds_with_what_was_used():
    records = Records.running()
    records.pay(3, usage=Usage(input=20, cache_read=4, output=6, reasoning=5))
    lost = records.start(10)
    records.lose(lost)
    records.reconcile(lost, 4, Usage(input=100))
    assert records.state.budget.used() == Amount(7 * CENT, calls=2, tokens=130)


def test_only_the_panels_calls_count_in_the_panels_scopes():
    records = Records.running()
    for cost, role in [(1, "arm"), (2, "judge"), (4, "program"), (8, "panel")]:
        records.pay(cost, role=role)
    assert cents_by_scope(records) == [15, 15, 8, 8]


def test_a_new_run_resets_only_the_per_run_scopes():
    records = Records.running()
    records.pay(1)
    records.pay(2, role="panel")
    records.start_run()
    assert cents_by_scope(records) == [3, 0, 2, 0]
    records.pay(4, role="panel")
    assert cents_by_scope(records) == [7, 4, 6, 4]


def test_settling_an_earlier_runs_attempt_leaves_this_runs_use_alone():
    records = Records.running()
    for_arm, for_panel = records.start(10), records.start(10, role="panel")
    records.start_run()
    records.settle(for_arm, 1)
    records.settle(for_panel, 2)
    assert cents_by_scope(records) == [3, 0, 2, 0]


@pytest.mark.parametrize(
    ("measure", "value", "room"),
    [("usd", 25 * CENT, 15 * CENT), ("calls", 3, 2), ("tokens", 1500, 500), ("unknown", 4, 3)],
)
def test_a_demand_may_reach_a_limit_but_not_pass_it(measure, value, room):
    limit = Limit("", measure, value)
    records = Records.running(limits=[limit])
    records.start(10, hold_tokens=1000)
    assert exceeded(records, arm=Amount(**{measure: room})) == []
    assert exceeded(records, arm=Amount(**{measure: room + 1})) == [limit]


def test_a_limit_that_is_already_passed_stops_only_what_would_add_to_it():
    records = Records.running(limits=[usd_limit(5)])
    records.pay(9)
    assert exceeded(records, arm=Amount(calls=1)) == []
    assert exceeded(records, arm=Amount(usd=1)) == [usd_limit(5)]


def test_each_limit_is_held_against_its_own_scope():
    limits = [usd_limit(10), usd_limit(5, "per_run"), usd_limit(3, "panel")]
    records = Records.running(limits=limits)
    records.pay(6)
    records.start_run()
    assert exceeded(records, panel=Amount(usd=3 * CENT)) == []
    assert exceeded(records, panel=Amount(usd=4 * CENT)) == [usd_limit(3, "panel")]
    assert exceeded(records, arm=Amount(usd=5 * CENT)) == [usd_limit(10)]
    assert exceeded(records, panel=Amount(usd=6 * CENT)) == limits


def test_a_limit_governs_every_role_or_the_panel_alone_and_time_is_no_demand():
    demand = {"arm": Amount(calls=1), "judge": Amount(calls=2), "panel": Amount(calls=4)}
    assert [wanted(Limit(scope, "calls", 0), demand) for scope in SCOPES] == [7, 7, 4, 4]
    assert wanted(Limit("panel", "calls", 0), {"arm": Amount(calls=1)}) == 0
    assert wanted(Limit("", "seconds", 0), demand) == 0


def test_unknown_0_lets_one_attempt_be_open_and_none_once_one_is_lost():
    limit = Limit("", "unknown", 0)
    records = Records.running(limits=[limit])
    one = open_attempt(CENT, 1)
    assert exceeded(records, arm=one) == []
    attempt = records.start()
    assert exceeded(records, arm=one) == [limit]
    records.settle(attempt)
    assert exceeded(records, arm=one) == []
    records.lose(records.start())
    assert exceeded(records, arm=one) == [limit]


def test_a_limit_of_no_calls_admits_none():
    limit = Limit("", "calls", 0)
    assert exceeded(Records.running(limits=[limit]), arm=Amount(calls=1)) == [limit]


def test_new_limits_replace_the_old_and_keep_what_was_used():
    records = Records.running(limits=[usd_limit(5)])
    budget = records.state.budget
    records.pay(3)
    assert (budget.lifetime_usd, budget.warn_only) == (5 * CENT, False)
    records.set_limits(usd_limit(7, "per_run"), Limit("", "calls", 9), warn_only=True)
    assert (budget.lifetime_usd, budget.warn_only) == (None, True)
    assert [budget.used_of(limit) for limit in budget.limits] == [3 * CENT, 1]


def test_a_per_run_limit_can_warn_again_in_the_next_run():
    limits = [usd_limit(5, scope) for scope in SCOPES]
    records = Records.running(limits=limits)
    for limit in limits:
        records.add(LimitPassed(limit))
    assert records.state.budget.passed == limits
    records.start_run()
    assert records.state.budget.passed == [usd_limit(5), usd_limit(5, "panel")]


def test_a_quantity_is_described_in_its_limits_measure():
    assert describe(usd_limit(1), 150 * CENT) == "$1.50"
    assert describe(Limit("", "seconds", 1), 1500) == "1.5 s"
    assert describe(Limit("", "tokens", 1), 1500) == "1,500"
