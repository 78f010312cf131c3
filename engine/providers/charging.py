"""What a reply's usage costs at frozen prices, and what such a figure may leave out.

A reply is charged as the model that served it, which is not always the one that was asked for: an
Azure deployment can have any name, and providers send retired names on to newer models. A reply
may also have been made in several iterations, some of them on other models.
"""

from collections.abc import Callable

from msgspec import Struct

from ...journal.design import FrozenEndpoint
from ...journal.events import CostDoubt
from ...journal.model_names import same_model
from ...journal.prices import Price
from ...journal.usage import Usage
from .wire import Parsed

FindPrice = Callable[[str], Price | None]
"""From the name that a reply gives a model."""


class Charge(Struct):
    cost: int = 0
    doubts: list[CostDoubt] = []


def charge_for(
    endpoint: FrozenEndpoint, parsed: Parsed, at: int, find_price: FindPrice
) -> Charge | None:
    """None without usage or without a price."""
    usage = parsed.usage
    if usage is None or endpoint.price is None:
        return None
    main_price = _price_as_served(endpoint, endpoint.price, parsed, find_price)
    charge = Charge()
    if main_price.fees(usage.searches, usage.file_searches) is None:
        charge.doubts.append("search_fee")
    if not parsed.iterations:
        charge.cost = main_price.cost(usage, at, parsed.tier)
        return charge

    searches = Usage(searches=usage.searches, file_searches=usage.file_searches)
    charge.cost = main_price.cost(searches, at, parsed.tier)
    # Each iteration is a request of its own, so its own size decides whether it is a long one.
    for each in parsed.iterations:
        if not each.billed:
            continue
        price = main_price
        if each.model is not None:
            price = _price_of(each.model, endpoint.name, endpoint.price, find_price)
        if price is None and "other_model" not in charge.doubts:
            charge.doubts.append("other_model")
        charge.cost += (price or main_price).cost(each.usage, at, parsed.tier)
    return charge


def _price_as_served(
    endpoint: FrozenEndpoint, own: Price, parsed: Parsed, find_price: FindPrice
) -> Price:
    served = parsed.served_model
    if served is None or served == endpoint.name or not own.goes_by_name:
        return own
    if any(each.model == served for each in parsed.iterations):
        return own  # A model that only took over is charged for its own iterations.
    found = find_price(served)
    # Another name for the same entry of the table keeps the rates that were frozen first.
    if found is None or found.matched == own.matched:
        return own
    return found


def _price_of(model: str, asked_for: str | None, own: Price, find_price: FindPrice) -> Price | None:
    own_names = filter(None, (asked_for, own.table_name))
    if any(same_model(model, name) for name in own_names):
        return own
    return find_price(model)
