"""What costs rest on, beyond the prices that were frozen with a revision."""

from typing import ClassVar

from msgspec import Struct

from ...journal.events import AttemptCompleted, CostDoubt, Reconciled
from ...journal.prices import Price
from .fold import EventContext, Fold, Handlers


class Served(Struct, frozen=True, gc=False):
    """A model that answered for an endpoint whose price goes by its name."""

    model: str | None
    """As the reply names it."""
    priced_as: str | None
    """The table's name for it. None if the endpoint's own price was used for want of one."""


class Pricing(Fold):
    other_prices: dict[str, dict[str, Price]] = {}
    """By price list and then by name, those of models that replies named."""
    served: dict[str, list[Served]] = {}
    """By endpoint. Replies that gave their own cost are left out."""
    doubts: dict[int, tuple[CostDoubt, ...]] = {}
    """By attempt, until it is reconciled."""

    def other_price(self, price_list: str, name: str | None) -> Price | None:
        return self.other_prices.get(price_list, {}).get(name or "")

    def _attempt_completed(self, event: AttemptCompleted, context: EventContext) -> None:
        if event.cost_doubts:
            self.doubts[event.attempt] = event.cost_doubts
        digest = context.ledger.entries[event.attempt].endpoint
        endpoint = context.ledger.endpoints[digest]
        if event.other_prices:
            self.other_prices.setdefault(endpoint.price_list, {}).update(event.other_prices)

        at_frozen_prices = event.usage is not None and event.table_cost is None
        if at_frozen_prices and endpoint.price and endpoint.price.goes_by_name:
            other = self.other_price(endpoint.price_list, event.served_model)
            served = Served(event.served_model, other.matched if other else None)
            seen = self.served.setdefault(digest, [])
            if served not in seen:
                seen.append(served)

    def _reconciled(self, event: Reconciled, _: EventContext) -> None:
        self.doubts.pop(event.attempt, None)

    HANDLERS: ClassVar[Handlers] = {AttemptCompleted: _attempt_completed, Reconciled: _reconciled}
