import pytest

from evalledger.journal.events import AttemptCompleted, Exchange, Purpose
from evalledger.journal.usage import Usage
from evalledger.projections.folds.budget import Amount
from evalledger.projections.folds.observed_costs import CostSample, kind_of_call
from support.records import CENT, Records, digest_of, spec_of

SMALL, LARGE = digest_of("small"), digest_of("large")


@pytest.fixture
def records():
    return Records.running()


def test_a_sample_has_the_totals_and_the_most_of_its_settled_attempts(records):
    records.pay(5, hold=20, hold_tokens=900, usage=Usage(input=30, output=10))
    records.pay(2, hold=30, hold_tokens=800, usage=Usage(input=70))
    records.pay(None, hold_tokens=100)
    records.void(records.start(99))
    records.lose(records.start(99))
    records.start(99)
    assert records.state.observed_costs.samples == {
        kind_of_call(Purpose("arm", arm="old"), SMALL): CostSample(
            calls=3,
            cost=7 * CENT,
            tokens=110,
            most_cost=5 * CENT,
            most_tokens=70,
            most_hold=30 * CENT,
            most_hold_tokens=900,
            output=10,
        )
    }


def test_a_reconciled_attempt_joins_its_sample(records):
    attempt = records.start()
    records.lose(attempt)
    records.reconcile(attempt, 4)
    [sample] = records.state.observed_costs.samples.values()
    assert (sample.calls, sample.cost) == (1, 4 * CENT)


def test_calls_are_alike_if_one_arm_or_one_grader_makes_them_to_one_endpoint():
    def kind(role, arm, grader=None, endpoint=SMALL, case="a"):
        return kind_of_call(Purpose(role, case, 0, arm, grader), endpoint)

    assert kind("arm", "old") == kind("arm", "old", case="b")
    assert kind("judge", "old", "tone") == kind("judge", "new", "tone")
    different = [
        kind("arm", "old"),
        kind("arm", "new"),
        kind("arm", "old", endpoint=LARGE),
        kind("judge", "old", "old"),
        kind("judge", "old", "tone"),
    ]
    assert len(set(different)) == len(different)


def test_a_charge_within_its_holds_raises_none(records):
    records.pay(10, hold=10, hold_tokens=50, usage=Usage(input=50))
    assert records.state.observed_costs.least_holds == {}


def test_a_charge_above_a_hold_raises_that_hold_for_that_endpoint_and_it_never_falls(records):
    least = records.state.observed_costs.least_holds
    records.pay(15, hold=10, hold_tokens=50, usage=Usage(input=40))
    assert least == {SMALL: Amount(usd=15 * CENT)}
    records.pay(2, hold=10, hold_tokens=50, usage=Usage(input=51))
    assert least == {SMALL: Amount(usd=15 * CENT, tokens=51)}
    records.pay(12, hold=10, hold_tokens=5, usage=Usage(input=6))
    records.pay(11, hold=10, model="large")
    assert least == {SMALL: Amount(usd=15 * CENT, tokens=51), LARGE: Amount(usd=11 * CENT)}


def test_the_most_calls_that_one_unit_of_python_made_are_kept_for_each_endpoint(records):
    first = (records.pay(), records.pay(), records.pay(model="large"))
    records.answer("old", "a", from_python=True, attempts=first)
    records.answer("old", "b", from_python=True, attempts=(records.pay(),))
    records.answer("new", "a", attempts=(records.pay(),))
    assert records.state.observed_costs.python_calls == {spec_of("old"): {SMALL: 2, LARGE: 1}}


def test_python_that_fails_before_its_first_call_says_nothing_of_how_many_it_makes(records):
    records.answer("early", "a", from_python=True, cause="error")
    records.answer("late", "a", from_python=True, cause="error", attempts=(records.pay(),))
    records.answer("free", "a", from_python=True)
    expected = {spec_of("late"): {SMALL: 1}, spec_of("free"): {}}
    assert records.state.observed_costs.python_calls == expected


def test_tokens_above_a_hold_raise_later_holds_though_their_cost_is_unknown(records):
    attempt = records.start(hold_tokens=100)
    records.add(AttemptCompleted(attempt, "unknown", 0, Exchange(), usage=Usage(input=5000)))
    assert records.state.observed_costs.least_holds == {SMALL: Amount(tokens=5000)}
