import pytest

from evalledger.journal.prices import Price, Rates, Tariff
from evalledger.journal.usage import Usage

HOUR = 3_600_000
DAY = 24 * HOUR
ONE_TOKEN = Usage(input=1)


def per_token(input=0, output=0, cache_read=0, cache_write=0, cache_write_1h=0):
    """Rates from picodollars for one token."""
    return Rates(
        input=input * 10**6,
        output=output * 10**6,
        cache_read=cache_read * 10**6,
        cache_write=cache_write * 10**6,
        cache_write_1h=cache_write_1h * 10**6,
    )


def price(*tariffs):
    return Price(tariffs, "file")


def applies(conditions, usage=ONE_TOKEN, at=0, tier=None):
    """Whether a tariff with these conditions is used in place of a free one."""
    schedule = price(Tariff(per_token()), Tariff(per_token(input=1), **conditions))
    return schedule.cost(usage, at, tier or {}) > 0


FLAT = price(Tariff(per_token(input=3, output=50, cache_read=1, cache_write=7, cache_write_1h=11)))


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        (Usage(), 0),
        (Usage(input=10), 30),
        (Usage(output=10), 500),
        (Usage(cache_read=10), 10),
        (Usage(cache_write=10), 70),
        (Usage(input=1000, output=100, cache_read=10, cache_write=1), 3000 + 5000 + 10 + 7),
    ],
)
def test_each_kind_of_token_has_its_own_rate(usage, cost):
    assert FLAT.cost(usage, 0, {}) == cost


def test_a_one_hour_cache_write_is_charged_once_at_its_own_rate():
    assert FLAT.cost(Usage(cache_write=10, cache_write_1h=4), 0, {}) == 6 * 7 + 4 * 11


def test_reasoning_is_not_charged_on_top_of_the_output_that_holds_it():
    assert FLAT.cost(Usage(output=10, reasoning=8), 0, {}) == 500


@pytest.mark.parametrize(
    ("rate", "cost"), [(499_999, 0), (500_000, 1), (1_499_999, 1), (2_500_000, 3)]
)
def test_a_cost_is_rounded_to_the_nearest_picodollar_with_halves_up(rate, cost):
    schedule = price(Tariff(Rates(rate, 0, 0, 0, 0)))
    assert schedule.cost(ONE_TOKEN, 0, {}) == cost
    assert schedule.worst_case(1, 0) == cost


def test_a_cost_is_rounded_once_and_not_for_each_kind_of_token():
    schedule = price(Tariff(Rates(400_000, 400_000, 0, 0, 0)))
    assert schedule.cost(Usage(input=1, output=1), 0, {}) == 1


def test_a_dated_tariff_applies_from_its_first_millisecond():
    assert not applies({"since": DAY}, at=DAY - 1)
    assert applies({"since": DAY}, at=DAY)


@pytest.mark.parametrize(
    ("time", "inside"),
    [(9 * HOUR - 1, False), (9 * HOUR, True), (17 * HOUR - 1, True), (17 * HOUR, False)],
)
def test_a_daily_window_has_its_start_and_not_its_end(time, inside):
    assert applies({"hours": (9 * HOUR, 17 * HOUR)}, at=20_000 * DAY + time) == inside


@pytest.mark.parametrize(
    ("time", "inside"),
    [
        (22 * HOUR - 1, False),
        (22 * HOUR, True),
        (DAY - 1, True),
        (0, True),
        (2 * HOUR - 1, True),
        (2 * HOUR, False),
        (12 * HOUR, False),
    ],
)
def test_a_daily_window_may_wrap_past_midnight(time, inside):
    assert applies({"hours": (22 * HOUR, 2 * HOUR)}, at=20_000 * DAY + time) == inside


def test_a_daily_window_waits_for_its_date():
    conditions = {"since": DAY, "hours": (0, HOUR)}
    assert not applies(conditions, at=0)
    assert applies(conditions, at=DAY)


@pytest.mark.parametrize(
    ("named", "matches"),
    [
        ({}, False),
        ({"speed": "fast"}, False),
        ({"speed": "fast", "region": "eu"}, False),
        ({"speed": "fast", "region": "us"}, True),
        ({"speed": "fast", "region": "us", "other": "x"}, True),
    ],
)
def test_a_reply_must_name_the_whole_of_a_tier(named, matches):
    assert applies({"tier": {"speed": "fast", "region": "us"}}, tier=named) == matches


@pytest.mark.parametrize(
    ("usage", "is_long"),
    [
        (Usage(input=100), False),
        (Usage(input=101), True),
        (Usage(input=1, cache_read=50, cache_write=50), True),
        (Usage(input=100, output=1000), False),
    ],
)
def test_a_tariff_for_long_requests_goes_by_all_input_and_no_output(usage, is_long):
    assert applies({"above": 100}, usage) == is_long


def test_a_tariff_for_long_requests_prices_the_whole_of_one():
    schedule = price(Tariff(per_token(1, 10)), Tariff(per_token(2, 20), above=100))
    assert schedule.cost(Usage(input=101, output=1), 0, {}) == 202 + 20


def test_the_last_tariff_that_matches_applies_even_if_it_is_cheaper():
    schedule = price(
        Tariff(per_token(5)), Tariff(per_token(9), since=10), Tariff(per_token(2), since=20)
    )
    assert [schedule.cost(ONE_TOKEN, at, {}) for at in (0, 10, 20)] == [5, 9, 2]


@pytest.mark.parametrize("dearest", ["input", "cache_read", "cache_write", "cache_write_1h"])
def test_the_worst_case_takes_all_input_at_the_dearest_of_its_rates(dearest):
    rates = {"input": 1, "cache_read": 1, "cache_write": 1, "cache_write_1h": 1, dearest: 9}
    assert price(Tariff(per_token(output=100, **rates))).worst_case(10, 2) == 90 + 200


@pytest.mark.parametrize(
    "conditions", [{"since": 10**15}, {"hours": (HOUR, 2 * HOUR)}, {"tier": {"speed": "fast"}}]
)
def test_the_worst_case_allows_for_any_time_and_any_tier(conditions):
    schedule = price(
        Tariff(per_token(1)), Tariff(per_token(4), **conditions), Tariff(per_token(2), since=1)
    )
    assert schedule.worst_case(10, 0) == 40


def test_the_worst_case_leaves_out_a_tariff_that_the_request_is_too_short_for():
    schedule = price(Tariff(per_token(1, 1)), Tariff(per_token(2, 2), above=100))
    assert schedule.worst_case(100, 50) == 150
    assert schedule.worst_case(101, 50) == 302
    assert schedule.worst_case(0, 50) == 50


def test_the_worst_case_does_not_mix_the_rates_of_two_tariffs():
    schedule = price(Tariff(per_token(9, 1)), Tariff(per_token(1, 9), since=1))
    assert schedule.worst_case(2, 1) == 19
    assert schedule.worst_case(1, 3) == 28
