"""The plan's warnings about endpoints whose holds may not keep a limit."""

from collections.abc import Iterator, Sequence

from ....journal.money import dollars
from ....projections.formatting import Notice
from ....projections.views.warnings.prices import about_guessed_price
from ...endpoints.endpoint import Endpoint
from ...paying.required_prices import HOW_TO_PRICE

_MOST_DOUBTS_SHOWN = 4
_PACE = "Its calls go one at a time until one's cost is known"


def about_holds(endpoint: Endpoint, has_token_limit: bool) -> Iterator[Notice]:
    name = endpoint.frozen.model
    if message := _about_price(endpoint):
        yield Notice("unpriced", message)
    yield from about_guessed_price(endpoint.frozen)
    if has_token_limit and not endpoint.least_hold.tokens:
        message = f'Give "{name}" max_tokens, or its first calls may pass a token limit.'
        yield Notice("no_token_hold", message)
    yield from about_doubts(endpoint, has_token_limit)


def about_doubts(endpoint: Endpoint, has_token_limit: bool) -> Iterator[Notice]:
    name = endpoint.frozen.model
    if endpoint.usd_doubts:
        yield Notice(
            "unbounded",
            f'The cost of a call to "{name}" has no known bound, because of '
            f"{_listed(endpoint.usd_doubts)}. {_PACE}, and even the first can pass a limit. "
            f"{_how_to_bound(endpoint)}",
        )
    elif endpoint.token_doubts and has_token_limit:
        yield Notice(
            "unbounded_tokens",
            f'The tokens of a call to "{name}" have no known bound, because of '
            f"{_listed(endpoint.token_doubts)}. {_PACE}, and a token limit can still be passed.",
        )


def _about_price(endpoint: Endpoint) -> str | None:
    name = endpoint.frozen.model
    if endpoint.self_reporting:
        return None if endpoint.priced else f'"{name}" is unpriced, so its cost will not be known.'
    if not endpoint.priced:
        return f'"{name}" is unpriced, so its cost will not be known. Add {HOW_TO_PRICE}.'
    if endpoint.frozen.price is None and endpoint.max_usd:
        return (
            f'"{name}" is unpriced, so a call counts at {dollars(endpoint.max_usd)} unless its '
            f"reply gives its cost. Add {HOW_TO_PRICE}."
        )
    return None


def _how_to_bound(endpoint: Endpoint) -> str:
    if endpoint.max_usd is None:
        return "Give the model max_usd, the most that one call may cost."
    least = dollars(endpoint.least_hold.usd)
    return f"Its max_usd is less than the {least} that its tokens alone can cost. Raise it."


def _listed(doubts: Sequence[str]) -> str:
    shown = "; ".join(doubts[:_MOST_DOUBTS_SHOWN])
    more = len(doubts) - _MOST_DOUBTS_SHOWN
    return f"{shown}; and {more} more" if more > 0 else shown
