"""Looks up a model's whole price schedule in genai-prices, once, to be frozen in the journal."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from fractions import Fraction
from importlib.metadata import version
from typing import Any

from genai_prices import types
from genai_prices.data_snapshot import get_snapshot
from msgspec.structs import astuple, replace

from ...journal.money import to_pico
from ...journal.prices import Price, Rates, Tariff

_US_ONLY_INFERENCE = Fraction(11, 10)
"""Anthropic's surcharge, which the table does not carry."""


def look_up(provider: str, name: str, now: datetime) -> Price | None:
    """None if the table lacks the model, or lists it without rates."""
    try:
        _, model = get_snapshot().find_provider_model(name, None, provider, None)
    except LookupError:
        return None
    tariffs = [
        tariff for day in _days(model, now.date()) for tariff in _tariffs(model, day, now.date())
    ]
    if not tariffs or tariffs[0].tier or tariffs[0].since or not any(astuple(tariffs[0].rates)):
        return None
    if provider == "anthropic":
        tariffs = [each for tariff in tariffs for each in (tariff, _us_only(tariff))]
    return Price(
        tuple(tariffs), f"genai-prices {version('genai-prices')}", f"{provider}:{model.id}"
    )


def _constraints(model: types.ModelInfo) -> list[Any]:
    schedule = model.prices if isinstance(model.prices, list) else []
    return [each.constraint for each in (*schedule, *(model.price_variants or ()))]


def _days(model: types.ModelInfo, today: date) -> list[date]:
    starts = {c.start_date for c in _constraints(model) if isinstance(c, types.StartDateConstraint)}
    return [today, *sorted(day for day in starts if day > today)]


def _tariffs(model: types.ModelInfo, day: date, today: date) -> Iterator[Tariff]:
    """The rates from one day on: for each time of day, each service tier and each size of request."""
    since = 0 if day == today else int(datetime.combine(day, time(), UTC).timestamp() * 1000)
    windows = [c for c in _constraints(model) if isinstance(c, types.TimeOfDateConstraint)]
    quarters = (datetime.combine(day, time(q // 4, q % 4 * 15), UTC) for q in range(96))
    ordinary = next((at for at in quarters if not any(w.active(at) for w in windows)), None)
    moments = [(ordinary or datetime.combine(day, time(), UTC), None)] + [
        (datetime.combine(day, w.start_time, UTC), (_ms(w.start_time), _ms(w.end_time)))
        for w in windows
    ]
    named = [{k: str(v) for k, v in variant.when.items()} for variant in model.price_variants or ()]
    tiers = [
        tier
        for n, tier in enumerate(named)
        if tier not in named[:n] and set(tier) <= {"service_tier", "speed"}
    ]
    for at, hours in moments:
        standard = model.get_prices(at)
        for tier in [dict[str, str](), *tiers]:
            prices = model.get_prices(at, tier) if tier else standard
            if tier and vars(prices) == vars(standard):
                continue
            steps = {
                t.start
                for p in vars(prices).values()
                if isinstance(p, types.TieredPrices)
                for t in p.tiers
            }
            for above in [0, *sorted(steps)]:
                if rates := _rates(vars(prices), above):
                    yield Tariff(rates, since, hours, tier, above)


def _rates(prices: dict[str, Any], above: int) -> Rates | None:
    def rate(name: str, otherwise: int | None = None) -> int | None:
        price: Decimal | types.TieredPrices | None = prices.get(f"{name}_mtok")
        if isinstance(price, types.TieredPrices):
            price = next(
                (tier.price for tier in reversed(price.tiers) if tier.start <= above), price.base
            )
        # Rounding to picodollars also removes float noise such as 0.18000000000000002.
        return otherwise if price is None else to_pico(price)

    base, output = rate("input"), rate("output")
    if base is None or output is None:
        return None
    write = rate("cache_write", base) or 0
    # Long-lived writes cost twice the input rate wherever writes carry a premium.
    long_write = rate("cache_write_1h", 2 * base if write > base else write) or 0
    return Rates(base, output, rate("cache_read", base) or 0, write, long_write)


def _us_only(tariff: Tariff) -> Tariff:
    rates = Rates(*(round(rate * _US_ONLY_INFERENCE) for rate in astuple(tariff.rates)))
    return replace(tariff, rates=rates, tier=tariff.tier | {"inference_geo": "us"})


def _ms(moment: time) -> int:
    return (moment.hour * 3600 + moment.minute * 60 + moment.second) * 1000
