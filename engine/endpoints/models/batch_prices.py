"""A model's price in a batch: each of its ordinary rates, times a share.

The shares are the file's `price.batch`, or else the price table's, or else a half. The table has a
share for each rate, since a cached token is not always any cheaper in a batch. Fees are not cut.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from fractions import Fraction

from msgspec.structs import astuple, replace

from ....journal.prices import Price, Rates, Tariff
from ....projections.folds.revisions import Revisions
from ...experiment.settings import ModelSettings, PriceSettings

_RATES = len(Rates.__struct_fields__)
_HALVES = [Fraction(1, 2)] * _RATES
_NOT_IN_A_BATCH = ("service_tier", "speed")


def batch_price_of(model: ModelSettings, price: Price | None, revisions: Revisions) -> Price | None:
    """`price` is the model's ordinary one."""
    if price is None:
        return None
    if isinstance(model.price, PriceSettings):
        shares = [Fraction(str(model.price.batch))] * _RATES
        return replace(price, tariffs=tuple(_cut(tariff, shares) for tariff in price.tariffs))
    # A newer price table must not change what an experiment costs halfway through.
    if frozen := revisions.batch_price(model.name, price):
        return replace(price, tariffs=frozen.tariffs)
    return at_listed_batch_rates(price)


def at_listed_batch_rates(price: Price) -> Price:
    tariffs = (_cut(tariff, _listed_shares(price, tariff)) for tariff in _tariffs_in_a_batch(price))
    return replace(price, tariffs=tuple(tariffs))


def _listed_shares(price: Price, tariff: Tariff) -> Sequence[Fraction]:
    if price.matched is None:
        return _HALVES
    from ...providers.price_table import batch_shares  # The table is slow to load.

    table, _, name = price.matched.partition(":")
    return batch_shares(table, name, datetime.now(UTC), tariff.above) or _HALVES


def _tariffs_in_a_batch(price: Price) -> list[Tariff]:
    """Other service tiers are left out, so whichever a reply names, it is discounted once."""
    return [each for each in price.tariffs if each.tier.keys().isdisjoint(_NOT_IN_A_BATCH)]


def _cut(tariff: Tariff, shares: Sequence[Fraction]) -> Tariff:
    pairs = zip(astuple(tariff.rates), shares, strict=True)
    return replace(tariff, rates=Rates(*(round(rate * share) for rate, share in pairs)))
