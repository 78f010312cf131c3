import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalledger.projections.stats.intervals import ALPHA, Sums, difference_interval
from evalledger.projections.stats.looks import Look
from evalledger.projections.stats.stopping import alpha_after_stop, forecast, looks_among, shuffled


def sums(wins, losses, ties):
    return Sums.of([1] * wins + [-1] * losses + [0] * ties)


def test_looks_start_at_twenty_and_never_step_more_than_a_twentieth_of_the_file():
    assert looks_among(200) == [20, 24, 29, 35, 42, 51, *range(61, 200, 10)]
    assert looks_among(21) == [20]
    assert looks_among(20) == []
    assert len(looks_among(1_000_000)) < 70


def test_the_order_of_a_seed_is_fixed():
    ids = [f"gsm8k-{number:03}" for number in range(200)]
    assert shuffled(ids, 0)[:3] == ["gsm8k-071", "gsm8k-198", "gsm8k-162"]
    assert shuffled(ids, 1) != shuffled(ids, 0)


def test_added_names_fall_in_among_the_old_without_moving_them():
    old = [f"c{number}" for number in range(50)]
    grown = shuffled([*reversed(old), *(f"new{number}" for number in range(50))], 7)
    assert [name for name in grown if name in old] == shuffled(old, 7)


def test_a_tenth_of_a_file_with_a_gap_of_twenty_points_passes():
    found = forecast(sums(25, 5, 70), 0.1, 999, Look())
    assert found.settled(0) == "pass"
    assert found.interval == pytest.approx((0.013524, 0.378633), abs=1e-6)


@pytest.mark.parametrize(
    ("seen", "share", "margin", "verdict"),
    [
        (sums(5, 25, 70), 0.1, 0, "fail"),
        (sums(15, 15, 70), 0.1, 0, None),
        (sums(135, 135, 630), 0.9, 0, "inconclusive"),
        # It is shown to be worse, but its mean may yet end inside the margin.
        (sums(5, 25, 70), 0.1, 0.1, None),
    ],
)
def test_a_forecast_settles_only_what_every_mean_in_reach_agrees_on(seen, share, margin, verdict):
    assert forecast(seen, share, 999, Look()).settled(margin) == verdict


def test_more_arms_or_an_earlier_ending_ask_for_more():
    seen = sums(25, 5, 70)
    assert forecast(seen, 0.1, 999, Look(arms_compared=4)).settled(0) is None
    assert forecast(seen, 0.1, 999, Look(growth=16)).settled(0) is None


@given(st.integers(0, 60), st.integers(0, 60), st.integers(20, 200), st.floats(0.01, 0.99))
def test_other_intervals_are_widened_at_least_as_far_as_the_forecast(wins, losses, ties, share):
    seen = sums(wins, losses, ties)
    low, high = forecast(seen, share, round(seen.cases / share), Look()).interval
    widened = difference_interval(seen, alpha_after_stop(ALPHA, share))
    assert widened[0] <= low <= seen.mean <= high <= widened[1]
