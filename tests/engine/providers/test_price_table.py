"""Each test puts one hand-written model in place of the table."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from types import SimpleNamespace

import pytest
from genai_prices.types import (
    ClauseEquals,
    ConditionalPrice,
    ModelInfo,
    ModelPrice,
    PriceVariant,
    StartDateConstraint,
    Tier,
    TieredPrices,
    TimeOfDateConstraint,
)

from evalledger.engine.providers import price_table
from evalledger.journal.prices import Rates, Tariff

NOW = datetime(2026, 12, 20, 12, tzinfo=UTC)
NEW_YEAR_MS = 1_798_761_600_000
HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS


@pytest.fixture
def look_up(monkeypatch):
    def look_up(prices, variants=None, provider="openai"):
        model = ModelInfo("listed", ClauseEquals("listed"), prices=prices, price_variants=variants)
        table = SimpleNamespace(find_provider_model=lambda *_, **__: (None, model))
        monkeypatch.setattr(price_table, "get_snapshot", lambda: table)
        return price_table.look_up(provider, "asked-for", NOW)

    return look_up


def listed(input, output, **more):
    """Dollars for a million tokens, as the table has them."""
    prices = {"input": input, "output": output, **more}
    return ModelPrice(
        **{
            f"{name}_mtok": price if isinstance(price, TieredPrices | None) else Decimal(price)
            for name, price in prices.items()
        }
    )


def rates(input, output, read=None, write=None, long_write=None):
    """The same, as the journal has them."""
    cached = [input if price is None else price for price in (read, write, long_write)]
    return Rates(*(int(Decimal(price) * 10**12) for price in (input, output, *cached)))


def starting(day, prices):
    return ConditionalPrice(StartDateConstraint(day), prices=prices)


def between(start, end, prices):
    return ConditionalPrice(TimeOfDateConstraint(start, end), prices=prices)


def test_a_flat_price_is_one_tariff_that_names_its_source(look_up):
    price = look_up(listed(1, 5))
    assert price.tariffs == (Tariff(rates(1, 5)),)
    assert (price.source, price.matched) == ("genai-prices 0.4.0", "openai:listed")


@pytest.mark.parametrize(
    ("cached", "read", "write", "long_write"),
    [
        ({"cache_read": "0.4"}, "0.4", 4, 4),
        ({"cache_read": 0, "cache_write": 0}, 0, 0, 0),
        ({"cache_write": 5}, 4, 5, 8),
        ({"cache_write": 3}, 4, 3, 3),
        ({"cache_write": 5, "cache_write_1h": 7}, 4, 5, 7),
    ],
)
def test_cached_tokens_cost_what_is_listed_or_else_follow_the_input(
    look_up, cached, read, write, long_write
):
    assert look_up(listed(4, 20, **cached)).tariffs[0].rates == rates(
        4, 20, read, write, long_write
    )


def test_float_noise_is_rounded_away(look_up):
    assert look_up(listed("0.18000000000000002", 1)).tariffs[0].rates.input == 180_000_000_000


@pytest.mark.parametrize("prices", [listed(0, 0), listed(1, None), listed(None, 1)])
def test_a_model_that_is_listed_without_rates_is_unpriced(look_up, prices):
    assert look_up(prices) is None


def test_a_model_with_rates_only_for_a_tier_or_only_later_is_unpriced(look_up):
    unlisted = listed(None, None)
    assert look_up(unlisted, [PriceVariant({"speed": "fast"}, listed(1, 5))]) is None
    later = starting(date(2027, 1, 1), listed(1, 5))
    assert look_up([ConditionalPrice(prices=unlisted), later]) is None


def test_a_model_that_the_real_table_lacks_is_unpriced():
    assert price_table.look_up("openai", "no-such-model", NOW) is None


def test_each_size_at_which_any_rate_steps_up_has_a_tariff(look_up):
    input_steps = TieredPrices(Decimal(1), [Tier(100, Decimal(2)), Tier(300, Decimal(3))])
    output_steps = TieredPrices(Decimal(5), [Tier(200, Decimal(9))])
    assert look_up(listed(input_steps, output_steps)).tariffs == (
        Tariff(rates(1, 5)),
        Tariff(rates(2, 5), above=100),
        Tariff(rates(2, 9), above=200),
        Tariff(rates(3, 9), above=300),
    )


def test_todays_rates_come_first_and_then_each_change_to_come(look_up):
    schedule = [
        ConditionalPrice(prices=listed(9, 9)),
        starting(date(2026, 1, 1), listed(8, 8)),
        starting(NOW.date(), listed(1, 5)),
        starting(date(2027, 1, 1), listed(2, 6)),
        starting(date(2027, 1, 2), listed(3, 7)),
    ]
    assert look_up(schedule).tariffs == (
        Tariff(rates(1, 5)),
        Tariff(rates(2, 6), since=NEW_YEAR_MS),
        Tariff(rates(3, 7), since=NEW_YEAR_MS + DAY_MS),
    )


def test_the_ordinary_rates_are_found_even_when_a_window_covers_midnight_and_noon(look_up):
    off_peak = between(time(16, 30), time(13, 0, 5), listed(1, 2))
    assert look_up([ConditionalPrice(prices=listed(2, 4)), off_peak]).tariffs == (
        Tariff(rates(2, 4)),
        Tariff(rates(1, 2), hours=(16 * HOUR_MS + HOUR_MS // 2, 13 * HOUR_MS + 5000)),
    )


def test_a_tier_has_a_tariff_if_its_rates_differ_and_a_reply_can_name_it(look_up):
    variants = [
        PriceVariant({"service_tier": "priority"}, listed(2, 10)),
        PriceVariant({"service_tier": "priority"}, listed(2, 10)),
        PriceVariant({"service_tier": "default"}, listed(1, 5)),
        PriceVariant({"region": "eu"}, listed(3, 15)),
        PriceVariant({"speed": "fast"}, listed(None, 30)),
    ]
    assert look_up(listed(1, 5), variants).tariffs == (
        Tariff(rates(1, 5)),
        Tariff(rates(2, 10), tier={"service_tier": "priority"}),
        Tariff(rates(1, 30), tier={"speed": "fast"}),
    )


def test_a_tier_may_name_both_a_service_and_a_speed(look_up):
    both = {"service_tier": "priority", "speed": "fast"}
    price = look_up(listed(1, 5), [PriceVariant(both, listed(4, 20))])
    assert price.tariffs[1] == Tariff(rates(4, 20), tier=both)


def test_a_tier_that_starts_later_is_frozen_too(look_up):
    from_new_year = StartDateConstraint(date(2027, 1, 1))
    fast = PriceVariant({"speed": "fast"}, listed(2, 10), from_new_year)
    assert look_up(listed(1, 5), [fast]).tariffs == (
        Tariff(rates(1, 5)),
        Tariff(rates(1, 5), since=NEW_YEAR_MS),
        Tariff(rates(2, 10), since=NEW_YEAR_MS, tier={"speed": "fast"}),
    )


def test_anthropic_charges_a_tenth_more_on_every_tariff_for_inference_in_the_us(look_up):
    fast = PriceVariant({"speed": "fast"}, listed(20, 100))
    assert look_up(listed(10, 50), [fast], provider="anthropic").tariffs == (
        Tariff(rates(10, 50)),
        Tariff(rates(11, 55), tier={"inference_geo": "us"}),
        Tariff(rates(20, 100), tier={"speed": "fast"}),
        Tariff(rates(22, 110), tier={"speed": "fast", "inference_geo": "us"}),
    )
