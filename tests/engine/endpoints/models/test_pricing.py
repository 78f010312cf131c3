from decimal import Decimal

import pytest
from msgspec.structs import replace

from evalledger.engine.endpoints.models.pricing import price_of
from evalledger.engine.errors import InputError
from evalledger.engine.experiment.settings import ModelSettings, PriceSettings, SimulateSettings
from evalledger.journal.money import to_usd
from evalledger.projections.folds.revisions import Revisions
from support.records import Records, endpoint, endpoints


def price(revisions=None, **settings):
    return price_of(ModelSettings(**settings), revisions or Revisions())


def frozen_with(frozen_price, name):
    records = Records()
    records.freeze(frozen=endpoints(endpoint("m", name=name, price=frozen_price)))
    return records.state.revisions


@pytest.mark.parametrize(
    ("provider", "named", "matched"),
    [
        ("azure", "gpt-5.5", "azure:gpt-5.5"),
        ("openai", "claude-sonnet-4-6", "anthropic:claude-sonnet-4-6"),
        ("openrouter", "openai/gpt-5-mini", "openrouter:openai/gpt-5-mini"),
        ("openai-compatible", "GPT-5.5", "openai:gpt-5.5"),
        ("openai-compatible", "openai/gpt-4o-2024-08-06", "openai:gpt-4o"),
        ("openai-compatible", "anthropic:claude-sonnet-4-6", "anthropic:claude-sonnet-4-6"),
        ("openai-compatible", "gemini: gemini-2.5-pro", "google:gemini-2.5-pro"),
        ("openai-compatible", "groq:openai/gpt-oss-120b", "groq:openai/gpt-oss-120b"),
        ("simulated", "xai:grok-4.5", "x-ai:grok-4.5"),
        pytest.param(None, "gpt-5.5", "openai:gpt-5.5", id="a command"),
    ],
)
def test_a_price_may_be_a_name_to_look_up(provider, named, matched):
    found = price(provider=provider, name="our-deployment", price=named)
    assert (found.matched, found.goes_by_name) == (matched, False)


def test_a_rehearsal_looks_a_name_up_where_the_real_run_would():
    simulate = SimulateSettings(prices_of="azure")
    found = price(provider="simulated", simulate=simulate, price="gpt-5.5")
    assert found.matched == "azure:gpt-5.5"


@pytest.mark.parametrize(
    ("named", "said"),
    [
        ("gtp-5.5", 'no rates for "gtp-5.5". Did you mean "openai:gpt-5.5"'),
        ("gemini-2.5-pro-ultra", '"google:gemini-2.5-pro"'),
        ("antropic:claude-sonnet-4-6", '"anthropic:claude-sonnet-4-6"'),
        ("openai:claude-sonnet-4-6", '"anthropic:claude-sonnet-4-6"'),
        ("free", "{input: 0, output: 0}"),
        ("5", "give rates, such as {input:"),
        ("", "or a model's name"),
    ],
)
def test_a_name_that_the_table_lacks_is_refused_with_a_way_out(named, said):
    with pytest.raises(InputError, match=r"^price: ") as raised:
        price(provider="openai-compatible", price=named)
    assert said in str(raised.value)


def test_a_named_price_is_frozen_at_first_use_and_prices_nothing_else():
    settings = {"provider": "openai", "name": "gpt-4o"}
    old = replace(price(**settings, price="gpt-5.5"), source="an older table")
    revisions = frozen_with(old, "gpt-4o")
    assert price(revisions, **settings, price="gpt-5.5") == old
    assert price(revisions, **settings, price="gpt-5").matched == "openai:gpt-5"
    assert price(revisions, **settings).matched == "openai:gpt-4o"


@pytest.mark.parametrize(
    ("provider", "name", "listed_as", "guessed"),
    [
        ("gemini", "gemini-2.5-pro-ultra", "gemini-2.5-pro", True),
        ("anthropic", "claude-sonnet-4-6-turbo", "claude-sonnet-4-6", True),
        ("deepseek", "deepseek-v4-pro-max", "deepseek-v4-pro", True),
        ("azure", "our-o4-mini-eu", "o4-mini", True),
        ("gemini", "models/gemini-3.8-flash", "gemini-3.8-flash", False),
        ("gemini", "models/gemini-2.5-flash", "gemini-2.5-flash", False),
        ("gemini", "gemini-flash-latest", "gemini-3.8-flash", False),
        ("gemini", "gemini-2.5-pro-preview-06-05", "gemini-2.5-pro", False),
        ("anthropic", "claude-sonnet-4-20250514", "claude-sonnet-4-0", False),
        ("anthropic", "claude-3-5-sonnet-latest", "claude-3-5-sonnet", False),
        ("openai", "gpt-5.6", "gpt-5.6-sol", False),
        ("openai", "ft:gpt-4o-2024-08-06:acme::a1", "ft:gpt-4o", False),
    ],
)
def test_a_match_on_part_of_a_name_is_marked_as_a_guess(provider, name, listed_as, guessed):
    found = price(provider=provider, name=name)
    assert (found.table_name, found.guessed) == (listed_as, guessed)


def as_released(provider, name):
    """With rates that are not today's, no fees, and no word of a guess."""
    today = price(provider=provider, name=name)
    tariffs = price(provider="simulated").tariffs
    return replace(today, tariffs=tariffs, search_fee=None, file_search_fee=None, guessed=False)


def test_a_released_price_keeps_its_rates_and_gains_fees_only_if_the_model_may_search():
    settings = {"provider": "anthropic", "name": "claude-sonnet-4-6"}
    old = as_released(**settings)
    revisions = frozen_with(old, settings["name"])
    assert price(revisions, **settings) == old
    searching = price(revisions, **settings, params={"tools": [{"type": "web_search_20250305"}]})
    assert (searching.tariffs, to_usd(searching.search_fee)) == (old.tariffs, Decimal("0.01"))


def test_a_released_price_that_was_a_guess_is_marked_as_one():
    settings = {"provider": "gemini", "name": "gemini-2.5-pro-ultra"}
    old = as_released(**settings)
    assert price(frozen_with(old, settings["name"]), **settings) == replace(old, guessed=True)


@pytest.mark.parametrize(
    "params",
    [
        {"tools": [{"type": "web_search"}]},
        {"extra_body": {"tools": [{"type": "web_search"}]}},
        {"plugins": [{"id": "web"}]},
    ],
)
def test_searches_have_the_tables_fee_under_a_released_price_or_rates_from_the_file(params):
    settings = {"provider": "openai-responses", "name": "gpt-5.5"}
    released = price(frozen_with(as_released(**settings), "gpt-5.5"), **settings, params=params)
    rates = PriceSettings(input=Decimal(1), output=Decimal(5))
    given = price(**settings, params=params, price=rates)
    assert to_usd(released.search_fee) == to_usd(given.search_fee) == Decimal("0.01")
    assert replace(given, search_fee=None, file_search_fee=None) == price(**settings, price=rates)


def test_a_fee_beside_rates_from_the_file_stays_as_it_was_frozen_and_is_never_a_guess():
    rates = PriceSettings(input=Decimal(1), output=Decimal(5))
    settings = {"params": {"web_search_options": {}}, "price": rates}
    first = replace(price(provider="openai", name="gpt-5.5", **settings), search_fee=7)
    revisions = frozen_with(first, "gpt-5.5")
    assert price(revisions, provider="openai", name="gpt-5.5", **settings) == first
    assert price(provider="gemini", name="gemini-2.5-pro", **settings).search_fee
    assert price(provider="gemini", name="gemini-2.5-pro-ultra", **settings).search_fee is None
