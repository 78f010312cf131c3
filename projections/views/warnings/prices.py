"""Reasons to doubt a dollar figure: a price that may be another model's, or a fee left out."""

from collections import Counter
from collections.abc import Iterator

from ....journal.design import FrozenEndpoint
from ....journal.events import CostDoubt
from ....journal.model_names import same_model
from ....journal.prices import Price
from ...folds.pricing import Served
from ...folds.state import State
from ...formatting import Notice, counted

_SET_PRICE = "Set its price to the right model's name, or to its rates."

_DOUBTS: dict[CostDoubt, Notice] = {
    "unread_cost": Notice("unread_cost", "gave a cost that could not be read as dollars"),
    "search_fee": Notice("unpriced_fees", "made searches whose fee is not known for certain"),
    "tool_fee": Notice("unpriced_fees", "used a provider's tool whose fee is not known"),
    "other_model": Notice("unpriced_rounds", "ran partly on another model, of unknown price"),
}
"""Each message follows a count of attempts."""
_IF_UNKNOWN = "so each counts as unknown. Settle them with reconcile."
_IF_SETTLED = "so the bill may be higher than shown."


def about_prices(state: State) -> Iterator[Notice]:
    notices: list[Notice] = []
    for digest, served_models in state.pricing.served.items():
        endpoint = state.ledger.endpoints[digest]
        if endpoint.paths or endpoint.simulated:
            continue  # Commands and jobs have a warning of their own.
        price_today = _price_today(state, endpoint)
        for served in served_models:
            notices += _about_served(endpoint, served, price_today)
    # An endpoint whose settings were edited is there once for each edit.
    yield from dict.fromkeys(notices)
    yield from _about_doubts(state)


def about_guessed_price(endpoint: FrozenEndpoint) -> Iterator[Notice]:
    if endpoint.price and endpoint.price.guessed:
        yield Notice("price_guessed", f"{_guess(endpoint, endpoint.price, 'is')} {_SET_PRICE}")


def _guess(endpoint: FrozenEndpoint, price: Price, verb: str) -> str:
    return (
        f'The price table has no model named {endpoint.name}, so "{endpoint.model}" {verb} priced '
        f"as {price.table_name}, whose name is like it."
    )


def _price_today(state: State, endpoint: FrozenEndpoint) -> Price | None:
    """The price that the model was last run with."""
    for run in reversed(state.runs.all):
        for each in reversed(state.revisions.endpoints_of(run.revision)):
            if each.model == endpoint.model:
                return each.price
    return None


def _about_served(endpoint: FrozenEndpoint, served: Served, today: Price | None) -> list[Notice]:
    price = endpoint.price
    assert price is not None and price.table_name is not None
    model = served.model or endpoint.name or ""
    if served.priced_as == price.matched or same_model(model, price.table_name):
        return []
    is_same_entry = today is not None and today.matched == price.matched
    is_put_right = today is not None and not (is_same_entry and today.goes_by_name)
    is_as_asked = same_model(model, endpoint.name or "")
    came_from = f'Replies for "{endpoint.model}" came from {model}'

    if served.priced_as is not None:
        # What was spent is counted rightly, so this is only about the calls to come.
        if is_as_asked or is_put_right:
            return []
        message = (
            f"{came_from}, and were counted at its price. Plans and holds go by that of "
            f"{price.table_name}; to change that, set price: {served.priced_as}."
        )
        return [Notice("served_model_price", message)]

    if is_put_right and is_same_entry:
        return []  # The file has since named this very price.
    advice = "" if is_put_right else f" {_SET_PRICE}"
    if not is_as_asked:
        message = f"{came_from}, but were counted at the price of {price.table_name}.{advice}"
        return [Notice("served_model_price", message)]
    if price.guessed:
        return [Notice("price_guessed", _guess(endpoint, price, "was") + advice)]
    return []


def _about_doubts(state: State) -> Iterator[Notice]:
    counts: Counter[tuple[str, CostDoubt, str]] = Counter()
    for attempt, doubts in state.pricing.doubts.items():
        entry = state.ledger.entries[attempt]
        effect = _IF_UNKNOWN if entry.outcome == "unknown" else _IF_SETTLED
        for doubt in doubts:
            counts[state.ledger.endpoints[entry.endpoint].model, doubt, effect] += 1
    for (model, doubt, effect), count in counts.items():
        notice = _DOUBTS[doubt]
        attempts = f'{counted(count, "attempt")} on "{model}"'
        yield Notice(notice.code, f"{attempts} {notice.message}, {effect}")
