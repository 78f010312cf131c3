"""A limit on dollars can be kept only for calls that have a price."""

from collections.abc import Iterable

from ...journal.events import Role
from ...journal.limits import SHARED, Limit
from ..endpoints.endpoint import Endpoint

HOW_TO_PRICE = (
    " price: {input: ..., output: ...}  in USD per million tokens (0 for a free model), "
    "or  price: NAME  to look up the rates of the model of that name"
)


def require_price(endpoint: Endpoint, role: Role, limits: Iterable[Limit]) -> None:
    """Raise InputError if a dollar limit governs the endpoint, and its calls have no hold."""
    if endpoint.priced:
        return
    if endpoint.frozen.simulated:
        limits = [limit for limit in limits if limit != SHARED]
    if endpoint.self_reporting:
        cause = "its cost has no bound"
        cure = "max_usd, the most that one call may cost (0 if it is free)"
    else:
        cause = f'no price is known for "{endpoint.frozen.name}"'
        cure = HOW_TO_PRICE
    if limit := dollar_limit_on(role, limits):
        raise endpoint.place.error(f"{cause}, so {limit.name} cannot be kept.\nAdd {cure}.")


def dollar_limit_on(role: Role, limits: Iterable[Limit]) -> Limit | None:
    for limit in limits:
        if limit.measure == "usd" and (role == "panel" or not limit.panel_only):
            return limit
    return None
