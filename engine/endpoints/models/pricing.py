"""Which price a model is frozen with: the file's, the journal's, or else the price table's."""

import difflib
from datetime import UTC, datetime
from decimal import Decimal

from msgspec.structs import replace

from ....journal.model_names import same_model
from ....journal.money import to_pico
from ....journal.prices import Price, Rates, Tariff
from ....projections.folds.revisions import Revisions
from ...errors import Place
from ...experiment.hosting import HOSTS
from ...experiment.requests import may_pay_fees
from ...experiment.settings import ModelSettings, PriceSettings
from ...providers.known_models import embeds
from ...providers.presets import table_of
from ..variables import located_by_variables

_NOWHERE = Place()
_SIMULATED_PRICE = PriceSettings(input=Decimal(1), output=Decimal(4))
_MAIN_TABLES = ("openai", "anthropic", "google", "deepseek", "x-ai")
"""Where to look for a name like a misspelt one."""
_RATES = "{input: 1.25, output: 10}, in USD for a million tokens"

# The table is slow to load, so it is imported only where a journal does not have the answer.


def price_of(
    model: ModelSettings,
    revisions: Revisions,
    place: Place = _NOWHERE,
    pays_fees: bool = False,
    to_embed: bool = False,
) -> Price | None:
    """None if no price is known. Raises InputError for a `price` that names nothing.

    `pays_fees` says that its requests may search, though its own params do not show it.
    """
    provider = model.provider
    if provider == "simulated":
        provider = model.simulate.prices_of if model.simulate else None
        if provider is None and model.price is None:
            return _flat_price(_SIMULATED_PRICE, source="simulated")
    table = table_of(provider)
    if isinstance(model.price, PriceSettings):
        if model.price.output is None and not (to_embed or embeds(model.name or "")):
            raise place.at("price").error('the key "output" is missing. Add it, with a number.')
        price = _flat_price(model.price, source="file")
        # The file's rates are for tokens. What the provider charges for a search comes on top.
        if table and model.name and (pays_fees or may_pay_fees(model)):
            listed = revisions.price_with_fees(model.provider, model.name)
            listed = listed or _look_up(table, model.name)
            if listed and not listed.guessed:
                return _with_fees_of(listed, price)
        return price
    if provider in HOSTS:
        price = _hosted_price(place, replace(model, provider=provider), revisions)
        if price or model.price is None:
            return price
    if model.price is not None:
        return _named_price(place.at("price"), model.price.strip(), table, revisions)
    if not table or not model.name:
        return None
    # A newer price table must not change what an experiment costs halfway through.
    if frozen := revisions.looked_up_price(table, model.name):
        return _brought_up_to_date(frozen, table, model.name, pays_fees or may_pay_fees(model))
    return _look_up(table, model.name)


def _hosted_price(place: Place, model: ModelSettings, revisions: Revisions) -> Price | None:
    """It is frozen as a named price, so that the name in a reply does not replace it."""
    name = model.price.strip() if isinstance(model.price, str) else model.name or ""
    region = located_by_variables(place, model).region
    key = f"{model.provider}:{name} in {region}"
    if frozen := revisions.named_price(key):
        return frozen
    from ...providers.hosts.prices import price_at

    price = price_at(model.provider or "", name, region, datetime.now(UTC))
    return replace(price, named=key) if price else None


def _look_up(table: str, name: str) -> Price | None:
    from ...providers.price_table import look_up

    return look_up(table, name, datetime.now(UTC))


def _with_fees_of(listed: Price, price: Price) -> Price:
    return replace(
        price,
        search_fee=listed.search_fee,
        file_search_fee=listed.file_search_fee,
        one_search_fee=listed.one_search_fee,
    )


def _brought_up_to_date(frozen: Price, table: str, name: str, may_search: bool) -> Price:
    """A price of the first edition has no fees, and does not say whether it was a guess.

    Where either could matter, it is added. The rates stay as they were frozen.
    """
    needs_fees = may_search and frozen.search_fee is None
    is_plain = frozen.guessed or same_model(name, frozen.table_name or "")
    if is_plain and not needs_fees:
        return frozen
    today = _look_up(table, name)
    if today is None or today.matched != frozen.matched:
        return frozen
    frozen = replace(frozen, guessed=today.guessed)
    return _with_fees_of(today, frozen) if needs_fees else frozen


def _named_price(place: Place, name: str, own_table: str | None, revisions: Revisions) -> Price:
    """A bare name is looked for at the model's own provider first, and then at its maker."""
    key = f"{own_table}:{name}" if own_table else name
    if frozen := revisions.named_price(key):
        return frozen
    if name.lower() in ("0", "free"):
        raise place.error("for a free model, give rates of {input: 0, output: 0}.")
    if not any(character.isalpha() for character in name):
        raise place.error(f"give rates, such as {_RATES}, or a model's name, such as gpt-5.5.")
    listings = _possible_listings(name, own_table)
    for table, listed_as in listings.items():
        price = _look_up(table, listed_as)
        if price and not price.guessed:
            return replace(price, named=key)
    raise place.error(
        f'the price table has no rates for "{name}". {_suggestion(name, listings)}'
        f"Name a model that it has, as MODEL or PROVIDER:MODEL, or give rates, such as {_RATES}."
    )


def _possible_listings(name: str, own_table: str | None) -> dict[str, str]:
    """By provider, in the order to try them, the name that it would list the model under."""
    from ...providers import price_table

    def table_called(word: str) -> str | None:
        word = word.strip().lower()
        return word if word in price_table.providers() else table_of(word)

    provider, _, rest = name.partition(":")
    if rest and (table := table_called(provider)):
        return {table: rest.strip()}
    listings = {own_table: name} if own_table else {}
    provider, _, rest = name.partition("/")
    if rest and (table := table_called(provider)):
        listings.setdefault(table, rest)
    if maker := price_table.maker_of(name):
        listings.setdefault(maker, name)
    return listings


def _suggestion(name: str, listings: dict[str, str]) -> str:
    """A sentence that offers the nearest names that have rates, or nothing if none is near."""
    from ...providers import price_table

    by_model: dict[str, str] = {}
    for table in (*listings, *_MAIN_TABLES):
        for model in price_table.models_of(table):
            by_model.setdefault(model.lower(), table)
    wanted = name.lower().rpartition(":")[2]
    near = difflib.get_close_matches(wanted, by_model, n=3)
    offers = [f'"{by_model[model]}:{model}"' for model in near if _look_up(by_model[model], model)]
    return f"Did you mean {' or '.join(offers)}? " if offers else ""


def _flat_price(price: PriceSettings, source: str) -> Price:
    cache_read = price.input if price.cache_read is None else price.cache_read
    cache_write = price.input if price.cache_write is None else price.cache_write
    cache_write_1h = cache_write if price.cache_write_1h is None else price.cache_write_1h
    rates = Rates(
        input=to_pico(price.input),
        output=to_pico(price.output or Decimal(0)),
        cache_read=to_pico(cache_read),
        cache_write=to_pico(cache_write),
        cache_write_1h=to_pico(cache_write_1h),
    )
    return Price((Tariff(rates),), source)
