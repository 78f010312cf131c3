"""Looks up a model's whole price schedule in genai-prices, once, to be frozen in the journal.

The table answers one question at a time: what are the rates at this moment, for this service tier?
A journal must price its replies without the table, which changes with every release. So we ask
every question whose answer could differ, and keep each answer as a `Tariff`:

    for each day on which the rates change, from today on
        for the ordinary hours, and then each daily window that has rates of its own
            for the standard service, and then each tier that has rates of its own
                for each size of request at which the rates step up

The order matters. `Price` applies the last tariff that matches, so at each level the general case
comes before its exceptions.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib.metadata import version
from typing import Any

from genai_prices import types
from genai_prices.data_snapshot import get_snapshot
from msgspec import Struct
from msgspec.structs import astuple, replace

from ...journal.model_names import base_name
from ...journal.money import to_pico
from ...journal.prices import Price, Rates, Tariff
from .known_models import embeds

_SOURCE = f"genai-prices {version('genai-prices')}"
_US_ONLY_INFERENCE = Fraction(11, 10)
"""Anthropic's surcharge, which the table does not carry."""
_TIER_KEYS = {"service_tier", "speed"}
"""What a reply can say of how it was served. A tariff that asked for more would never apply."""
_IN_A_BATCH = {"processing": "batch"}
_QUARTER_HOURS_IN_A_DAY = 96
_BILLED_BY_GROUNDED_PROMPT = ("gemini-1.", "gemini-2.")
"""Later models are billed for each query. The table has one kind of fee for both."""

_TablePrices = dict[str, Decimal | types.TieredPrices | None]
"""Dollars by the table's own names, such as `input_mtok` for a million tokens of input."""


class _Period(Struct, frozen=True):
    """A part of a day in which the rates do not change."""

    moment: datetime
    """Some time within it, to ask the table about."""
    hours: tuple[int, int] | None
    """As in `Tariff`. None for the ordinary hours."""


def load() -> None:
    """After this, no look-up opens a file."""
    get_snapshot()


def look_up(provider: str, name: str, now: datetime) -> Price | None:
    """None if the table lacks the model, or lists it without rates."""
    name = _as_listed(provider, name)
    model = _find(provider, name)
    if model is None:
        return None
    tariffs = list(_tariffs(model, now.date()))
    if not tariffs or not _is_base_tariff(tariffs[0]):
        return None
    if provider == "anthropic":
        tariffs = list(_with_us_only_tariffs(tariffs))
    return Price(
        tuple(tariffs),
        source=_SOURCE,
        matched=f"{provider}:{model.id}",
        search_fee=_fee(model, now, "web_searches_kcount"),
        file_search_fee=_fee(model, now, "storage_searches_kcount"),
        one_search_fee=model.id.startswith(_BILLED_BY_GROUNDED_PROMPT),
        guessed=_is_guess(name, model),
    )


def batch_shares(provider: str, name: str, now: datetime, above: int) -> list[Fraction] | None:
    """For each of `Rates`, the part of it that a batch pays. None if the table does not say."""
    model = _find(provider, name)
    if model is None or not any(each.when == _IN_A_BATCH for each in model.price_variants or ()):
        return None
    in_a_batch = vars(model.get_prices(now, _IN_A_BATCH))
    if above not in _size_steps(in_a_batch):
        above = 0  # Where it has no batch rates for long requests, they get the same discount.
    ordinary = _rates(vars(model.get_prices(now)), above)
    batched = _rates(in_a_batch, above)
    if ordinary is None or batched is None:
        return None
    pairs = zip(astuple(batched), astuple(ordinary), strict=True)
    return [Fraction(part, whole or 1) for part, whole in pairs]


def context_window(provider_table: str, name: str) -> int | None:
    """In tokens. None if the table lacks it, or has only a model with a part of the name."""
    name = _as_listed(provider_table, name)
    model = _find(provider_table, name)
    if model is None or _is_guess(name, model):
        return None
    return model.context_window


def providers() -> list[str]:
    return [provider.id for provider in get_snapshot().providers]


def maker_of(name: str) -> str | None:
    """The provider that the table takes a bare name to belong to."""
    try:
        return get_snapshot().find_provider(name.lower(), None, None).id
    except LookupError:
        return None


def models_of(provider: str) -> list[str]:
    return [model.id for model in get_snapshot().find_provider(None, provider, None).models]


def _as_listed(provider: str, name: str) -> str:
    """Gemini's own list of models puts a folder in front of each name."""
    return name.removeprefix("models/") if provider == "google" else name


def _find(provider: str, name: str) -> types.ModelInfo | None:
    try:
        _, model = get_snapshot().find_provider_model(
            name, provider=None, provider_id=provider, provider_api_url=None
        )
    except LookupError:
        return None
    return model


def _is_guess(name: str, model: types.ModelInfo) -> bool:
    return base_name(name) not in map(base_name, [model.id, *_spellings(model.match)])


def _spellings(clause: types.MatchLogic) -> Iterator[str]:
    """The names that the table writes out for a model. It also takes much that only holds one."""
    match clause:
        case types.ClauseOr(or_=clauses) | types.ClauseAnd(and_=clauses):
            for each in clauses:
                yield from _spellings(each)
        case types.ClauseRegex():
            pass
        case _:
            yield from vars(clause).values()


def _fee(model: types.ModelInfo, now: datetime, key: str) -> int | None:
    """For one use. The table gives the price of a thousand."""
    for_a_thousand = _rate(vars(model.get_prices(now)).get(key), above=0)
    return None if for_a_thousand is None else for_a_thousand // 1000


def _is_base_tariff(tariff: Tariff) -> bool:
    """Whether it can price any request from today on.

    Rates that are all zero cannot be trusted, since the table has some paid models as free.
    """
    return not tariff.tier and not tariff.since and any(astuple(tariff.rates))


def _tariffs(model: types.ModelInfo, today: date) -> Iterator[Tariff]:
    for day in [today, *_days_of_change(model, after=today)]:
        since = 0 if day == today else int(_midnight(day).timestamp() * 1000)
        for period in _periods(model, day):
            for tier, prices in _prices_by_tier(model, period.moment):
                # For any other model, a missing output rate may be a gap in the table.
                if embeds(model.id) and prices.get("output_mtok") is None:
                    prices = prices | {"output_mtok": Decimal(0)}
                for above in [0, *_size_steps(prices)]:
                    if rates := _rates(prices, above):
                        yield Tariff(rates, since=since, hours=period.hours, tier=tier, above=above)


def _constraints(model: types.ModelInfo) -> list[Any]:
    """Every condition of time that the table puts on the model's rates."""
    conditional = model.prices if isinstance(model.prices, list) else []
    variants = model.price_variants or []
    return [each.constraint for each in (*conditional, *variants)]


def _days_of_change(model: types.ModelInfo, after: date) -> list[date]:
    days: set[date] = set()
    for constraint in _constraints(model):
        if isinstance(constraint, types.StartDateConstraint) and constraint.start_date > after:
            days.add(constraint.start_date)
    return sorted(days)


def _periods(model: types.ModelInfo, day: date) -> Iterator[_Period]:
    windows = [each for each in _constraints(model) if isinstance(each, types.TimeOfDateConstraint)]
    yield _Period(_moment_outside(windows, day), hours=None)
    for window in windows:
        hours = _ms_after_midnight(window.start_time), _ms_after_midnight(window.end_time)
        yield _Period(datetime.combine(day, window.start_time, UTC), hours)


def _moment_outside(windows: list[types.TimeOfDateConstraint], day: date) -> datetime:
    """If the windows cover the whole day, any moment will do: one of them always applies."""
    for quarter in range(_QUARTER_HOURS_IN_A_DAY):
        moment = _midnight(day) + timedelta(minutes=15 * quarter)
        if not any(window.active(moment) for window in windows):
            return moment
    return _midnight(day)


def _prices_by_tier(
    model: types.ModelInfo, moment: datetime
) -> Iterator[tuple[dict[str, str], _TablePrices]]:
    """The standard service, which names no tier, and then each tier whose prices differ from it."""
    standard = vars(model.get_prices(moment))
    yield {}, standard
    for tier in _tiers(model):
        prices = vars(model.get_prices(moment, tier))
        if prices != standard:
            yield tier, prices


def _tiers(model: types.ModelInfo) -> list[dict[str, str]]:
    tiers: list[dict[str, str]] = []
    for variant in model.price_variants or ():
        tier = dict(variant.when)
        # The table lists a tier again for each date on which its rates change.
        if tier.keys() <= _TIER_KEYS and tier not in tiers:
            tiers.append(tier)
    return tiers


def _size_steps(prices: _TablePrices) -> list[int]:
    """The sizes of input above which some rate changes. The table calls these tiers too."""
    steps: set[int] = set()
    for price in prices.values():
        if isinstance(price, types.TieredPrices):
            steps.update(step.start for step in price.tiers)
    return sorted(steps)


def _rates(prices: _TablePrices, above: int) -> Rates | None:
    """For requests with more than `above` tokens of input. None unless both ways have a rate."""
    input_rate = _rate(prices.get("input_mtok"), above)
    output_rate = _rate(prices.get("output_mtok"), above)
    if input_rate is None or output_rate is None:
        return None
    # Cached tokens that have no rate of their own are ordinary input.
    read_rate = _rate(prices.get("cache_read_mtok"), above)
    if read_rate is None:
        read_rate = input_rate
    write_rate = _rate(prices.get("cache_write_mtok"), above)
    if write_rate is None:
        write_rate = input_rate
    long_write_rate = _rate(prices.get("cache_write_1h_mtok"), above)
    if long_write_rate is None:
        # Long-lived writes cost twice the input rate wherever writes carry a premium.
        long_write_rate = 2 * input_rate if write_rate > input_rate else write_rate
    return Rates(
        input=input_rate,
        output=output_rate,
        cache_read=read_rate,
        cache_write=write_rate,
        cache_write_1h=long_write_rate,
    )


def _rate(price: Decimal | types.TieredPrices | None, above: int) -> int | None:
    """Rounding to picodollars also removes float noise such as 0.18000000000000002."""
    if price is None:
        return None
    if not isinstance(price, types.TieredPrices):
        return to_pico(price)
    for step in reversed(price.tiers):
        if step.start <= above:
            return to_pico(step.price)
    return to_pico(price.base)


def _with_us_only_tariffs(tariffs: list[Tariff]) -> Iterator[Tariff]:
    for tariff in tariffs:
        yield tariff
        in_us = replace(tariff, tier=tariff.tier | {"inference_geo": "us"})
        yield raised(in_us, _US_ONLY_INFERENCE)


def raised(tariff: Tariff, factor: Fraction) -> Tariff:
    return replace(tariff, rates=Rates(*(round(rate * factor) for rate in astuple(tariff.rates))))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def _ms_after_midnight(clock: time) -> int:
    return (clock.hour * 3600 + clock.minute * 60 + clock.second) * 1000
