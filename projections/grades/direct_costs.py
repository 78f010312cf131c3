"""What attempts would have cost as direct calls.

A batch's discount comes from how a run was made, and says nothing of an arm or a judge. One arm
may have been batched and another not, so costs are always compared at direct rates.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint
from ...journal.money import sum_if_known
from ...journal.prices import Price
from ..folds.ledger import Entry
from ..folds.state import State


def direct_endpoint(state: State, twin: FrozenEndpoint, revision: int) -> FrozenEndpoint | None:
    """The endpoint of that revision whose twin for batches this is."""
    for endpoint in state.revisions.numbered(revision).endpoints.values():
        if replace(endpoint, price=twin.price, batched=True) == twin:
            return endpoint
    return None


class DirectCosts:
    """In picodollars. None is for a cost that is not known."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._prices: dict[tuple[str, int], Price | None] = {}

    def total(self, entries: Iterable[Entry]) -> int | None:
        return sum_if_known([self.of(entry) for entry in entries])

    def of(self, entry: Entry) -> int | None:
        if entry.batch is None or entry.cost is None:
            return entry.cost
        batched, direct = self._prices_of(entry)
        if batched is None or direct is None or entry.usage is None:
            return None
        at_batch_rates = batched.cost(entry.usage, entry.at, {})
        at_direct_rates = direct.cost(entry.usage, entry.at, {})
        if not at_batch_rates:
            return None if entry.cost else at_direct_rates
        # The two costs are equal, but for a surcharge that the reply named, which both would pay.
        return at_direct_rates * entry.cost // at_batch_rates

    def _prices_of(self, entry: Entry) -> tuple[Price | None, Price | None]:
        """In a batch, and outside one."""
        twin = self._state.ledger.endpoints[entry.endpoint]
        if twin.price and twin.price.goes_by_name:
            pricing = self._state.pricing
            served = pricing.other_price(twin.price_list, entry.served_model)
            if served and served.matched != twin.price.matched:
                return served, pricing.other_price(twin.provider, entry.served_model)
        key = entry.endpoint, entry.revision
        if key not in self._prices:
            direct = direct_endpoint(self._state, twin, entry.revision)
            self._prices[key] = direct.price if direct else None
        return twin.price, self._prices[key]
