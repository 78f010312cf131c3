"""The prices of models that replies name, other than the one that was asked for.

Which those are is not known until a reply comes, so they cannot be frozen with a revision. Each is
looked up when a reply first names it, and is frozen in that reply's completion.
"""

from datetime import UTC, datetime
from functools import lru_cache

from msgspec.structs import replace

from ....journal.design import FrozenEndpoint, Paths
from ....journal.events import AttemptCompleted, Exchange
from ....journal.prices import Price
from ....projections.folds.pricing import Pricing
from ...experiment.hosting import HOSTS
from ...providers.completion import complete
from ...providers.presets import table_of
from .batch_prices import at_listed_batch_rates


def complete_as_served(
    pricing: Pricing,
    endpoint: FrozenEndpoint,
    attempt: int,
    started_at: int,
    ms: int,
    exchange: Exchange,
    paths: Paths | None,
) -> AttemptCompleted:
    """As `complete`, with the prices that the journal holds and any that it does not hold yet."""
    new_prices: dict[str, Price] = {}

    def find_price(name: str) -> Price | None:
        if frozen := pricing.other_price(endpoint.price_list, name):
            return frozen
        if price := _sure_price(endpoint.provider, name, endpoint.batched):
            new_prices[name] = price
        return price

    completion = complete(endpoint, attempt, started_at, ms, exchange, paths, find_price)
    return replace(completion, other_prices=new_prices) if new_prices else completion


@lru_cache
def _sure_price(provider: str, name: str, batched: bool) -> Price | None:
    """Cached, or a name that the table lacks would be searched for on every reply."""
    table = table_of(provider)
    # At a host, the price depends on the profile or the region too, which a reply does not name.
    if table is None or provider in HOSTS:
        return None
    from ...providers.price_table import look_up  # The table is slow to load.

    price = look_up(table, name, datetime.now(UTC))
    if price is None or price.guessed:
        return None
    return at_listed_batch_rates(price) if batched else price
