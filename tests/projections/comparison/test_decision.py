import math

import pytest
from scipy import stats

from evalledger.journal.design import DecisionRule
from evalledger.projections.comparison import decision
from evalledger.projections.comparison.decision import (
    ArmDecision,
    Ratios,
    by_interval,
    decide,
    more_cases,
    overall,
    too_sparse,
)
from evalledger.projections.comparison.pairing import Pairing
from evalledger.projections.stats.intervals import Sums

ALPHA = 0.05
BETTER = ArmDecision("pass", "it is better than the baseline")
WORSE = ArmDecision("fail", "it is worse than the baseline")


def pairing_of(better=0, worse=0, equal=0, ungraded=0):
    differences = [1] * better + [-1] * worse + [0] * equal
    pairing = Pairing(clusters=())
    pairing.differences = dict(enumerate(differences))
    pairing.planned = len(differences) + ungraded
    pairing.ungraded = ungraded
    return pairing


def decided(pairing, cost=None, time=None, alpha=ALPHA, **rule):
    return decide(pairing, alpha, DecisionRule("g", **rule), Ratios(cost, time))


def equal_cases_needed(margin, alpha=ALPHA):
    """With n equal cases, the interval is t * sqrt(2) / (n + 2) either side of zero."""
    cases = range(2, 5000)
    critical_values = stats.t.ppf(1 - alpha / 2, [n - 1 for n in cases])
    for n, critical in zip(cases, critical_values, strict=True):
        if critical * math.sqrt(2) / (n + 2) < margin:
            return n
    raise AssertionError("the margin is too narrow")


@pytest.fixture
def interval_is(monkeypatch):
    """No real data puts an end exactly on a boundary."""

    def fix(low, high):
        monkeypatch.setattr(decision, "difference_interval", lambda sums, alpha: (low, high))

    return fix


@pytest.mark.parametrize(
    ("low", "high", "margin", "expected"),
    [
        (0.001, 0.2, 0, "pass"),
        (0, 0.2, 0, "inconclusive"),
        (-0.029, 0.2, 0.03, "pass"),
        (-0.03, 0.2, 0.03, "inconclusive"),
        (-0.02, -0.01, 0.03, "pass"),
        (-0.03, -0.001, 0.03, "fail"),
        (-0.2, -0.001, 0, "fail"),
        (-0.2, 0, 0, "inconclusive"),
    ],
)
def test_the_interval_must_clear_a_boundary_and_not_just_touch_it(
    interval_is, low, high, margin, expected
):
    interval_is(low, high)
    assert by_interval(Sums.of([0]), ALPHA, margin) == expected


def test_an_arm_whose_interval_only_touches_zero_is_not_called_better(interval_is):
    interval_is(0, 0.2)
    assert decided(pairing_of(equal=1), margin=0.025) == ArmDecision(
        "pass", "it is not worse than the baseline by 2.5 points or more"
    )


def test_a_clear_gain_passes_and_a_clear_loss_fails():
    assert decided(pairing_of(better=10, equal=90)) == BETTER
    assert decided(pairing_of(worse=10, equal=90)) == WORSE


def test_a_smaller_alpha_asks_for_more_evidence():
    pairing = pairing_of(better=10, equal=90)
    assert decided(pairing, alpha=0.001).decision == "inconclusive"
    assert decided(pairing, alpha=0.001, margin=0.1).reason.startswith("it is not worse")


def test_equal_arms_pass_once_there_are_enough_cases_for_the_margin():
    needed = equal_cases_needed(margin=0.1)
    assert decided(pairing_of(equal=needed), margin=0.1).decision == "pass"
    assert decided(pairing_of(equal=needed - 1), margin=0.1) == ArmDecision(
        "inconclusive", "about 1 more case would settle it", more_cases=1
    )


def test_no_number_of_cases_settles_equal_arms_without_a_margin():
    assert decided(pairing_of(equal=50)) == ArmDecision(
        "inconclusive", "more cases are unlikely to settle it; a wider decide.margin could"
    )


@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_the_forecast_is_the_fewest_cases_that_would_settle_it(alpha):
    needed = equal_cases_needed(0.1, alpha)
    for cases in range(1, needed):
        assert (
            decided(pairing_of(equal=cases), alpha=alpha, margin=0.1).more_cases == needed - cases
        )


@pytest.mark.parametrize(
    ("short", "forecast"), [(99, 99), (100, 100), (101, 110), (991, 1000), (1201, 1300)]
)
def test_the_forecast_is_rounded_up_to_two_digits(short, forecast):
    cases = equal_cases_needed(margin=0.002) - short
    assert more_cases(Sums.of([0] * cases), ALPHA, 0.002) == forecast


def test_the_forecast_gives_up_beyond_about_a_million_cases():
    # Equal arms need about 1.96 * sqrt(2) / margin cases: here 923,953, and then twice as many.
    sums = Sums.of([0] * 1000)
    assert more_cases(sums, ALPHA, 3e-6) == 930_000
    assert more_cases(sums, ALPHA, 1.5e-6) is None


def test_a_fail_settles_it_as_well_as_a_pass():
    gain = more_cases(pairing_of(better=2, equal=18).sums, ALPHA, 0)
    assert gain and gain == more_cases(pairing_of(worse=2, equal=18).sums, ALPHA, 0)


def test_a_tenth_of_the_pairs_may_be_ungraded_and_no_more():
    assert decided(pairing_of(better=900, ungraded=100)) == BETTER
    assert decided(pairing_of(better=899, ungraded=101)).decision == "inconclusive"
    assert decided(pairing_of(worse=1000, ungraded=1000)) == ArmDecision(
        "inconclusive", "1,000 of 2,000 pairs are ungraded"
    )


def test_arms_that_share_no_case_cannot_be_compared():
    assert too_sparse(pairing_of())
    assert decided(pairing_of()) == ArmDecision(
        "inconclusive", "skip leaves no case that both answer"
    )


@pytest.mark.parametrize("measure", ["cost", "time"])
def test_an_arm_may_reach_its_allowed_ratio_but_not_exceed_it(measure):
    pairing = pairing_of(better=20)
    rule = {f"max_{measure}_ratio": 1.5}
    assert decided(pairing, **{measure: 1.5}, **rule) == BETTER
    assert decided(pairing, **{measure: 0}, **rule) == BETTER
    assert decided(pairing, **{measure: 1.512}, **rule) == ArmDecision(
        "fail", f"its median {measure} is 1.51 times the baseline's, above the allowed 1.5"
    )


def test_a_ratio_with_no_limit_decides_nothing():
    assert decided(pairing_of(better=20), cost=50, time=math.inf) == BETTER


def test_cost_is_checked_first_and_fails_an_arm_before_anything_is_graded():
    found = decided(pairing_of(), cost=math.inf, time=3, max_cost_ratio=2.0, max_time_ratio=2.0)
    assert found == ArmDecision(
        "fail", "its median cost is more than any multiple of the baseline's, above the allowed 2"
    )


@pytest.mark.parametrize(("unknown", "known"), [("cost", "time"), ("time", "cost")])
def test_a_limited_ratio_that_is_unknown_stops_a_pass_but_not_a_fail(unknown, known):
    limits = {"max_cost_ratio": 2, "max_time_ratio": 2}
    assert decided(pairing_of(better=20), **{known: 1}, **limits) == ArmDecision(
        "inconclusive", f"its {unknown} cannot be compared, since one side's is not known"
    )
    assert decided(pairing_of(worse=20), **{known: 1}, **limits) == WORSE
    assert decided(pairing_of(better=20), **{known: 3}, **limits).decision == "fail"


@pytest.mark.parametrize(
    ("decisions", "expected"),
    [
        ("", "inconclusive"),
        ("pass pass", "pass"),
        ("pass inconclusive", "inconclusive"),
        ("pass inconclusive fail", "fail"),
    ],
)
def test_every_arm_must_pass_and_one_fail_outranks_the_rest(decisions, expected):
    assert overall(decisions.split()) == expected
