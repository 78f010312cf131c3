"""A model's hold: the most that the request can cost."""

from decimal import Decimal

import pytest

from evalledger.engine.endpoints.endpoint import Hold, Request
from evalledger.engine.endpoints.models.model import ModelEndpoint
from evalledger.engine.endpoints.models.pricing import price_of
from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.errors import Place
from evalledger.engine.experiment.settings import ModelSettings, PriceSettings
from evalledger.engine.providers.wire import Message
from evalledger.journal.prices import Price, Rates, Tariff
from evalledger.projections.folds.revisions import Revisions


def tariff(input_rate, output_rate, **conditions):
    """Its rates are in picodollars for one token."""
    rates = [rate * 10**6 for rate in (input_rate, output_rate, 0, 0, 0)]
    return Tariff(Rates(*rates), **conditions)


def model(provider="openai", tariffs=None, **settings):
    price = Price(tariffs or (tariff(1, 10),), "file")
    settings = ModelSettings(provider=provider, name="m", base_url="http://127.0.0.1:1", **settings)
    return ModelEndpoint(Place(), "m", settings, price, Secrets())


@pytest.mark.parametrize(
    ("provider", "hidden_prompt"),
    [("openai", 0), ("gemini", 0), ("anthropic", 804), ("openrouter", 1024), ("xai", 1024)],
)
def test_a_hold_covers_the_request_its_framing_any_hidden_prompt_and_the_cap(
    provider, hidden_prompt
):
    most_input = 200 + 128 + hidden_prompt
    hold = model(provider).hold(Request("", input_bytes=200, output_cap=50))
    assert hold == Hold(usd=most_input + 10 * 50, tokens=most_input + 50)


def test_every_byte_may_be_a_token():
    endpoint = model()
    plain, emoji = (endpoint.request([Message.of_text("user", text)]) for text in ("a", "😀"))
    assert plain.input_bytes == len(plain.text)
    assert endpoint.hold(emoji).tokens - endpoint.hold(plain).tokens == 3


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic", "gemini", "groq"])
@pytest.mark.parametrize(("max_tokens", "cap"), [(77, 77), (None, 1024)])
def test_the_cap_is_read_from_the_request(provider, max_tokens, cap):
    request = model(provider, max_tokens=max_tokens).request([Message.of_text("user", "Hi")])
    assert request.output_cap == cap and f":{cap}" in request.text


@pytest.mark.parametrize(
    ("provider", "params", "rate"),
    [
        ("openai", {}, 2),  # An account can be set to use priority unasked.
        ("openai", {"service_tier": "flex"}, 1),
        ("openai", {"service_tier": "scale"}, 3),
        ("gemini", {}, 1),
        ("gemini", {"serviceTier": "PRIORITY"}, 2),
        ("gemini", {"speed": "fast"}, 6),
    ],
)
def test_a_hold_is_at_the_dearest_tier_that_the_reply_could_name(provider, params, rate):
    tariffs = (
        tariff(0, 1),
        tariff(0, 2, tier={"service_tier": "priority"}),
        tariff(0, 3, tier={"service_tier": "scale"}),
        tariff(0, 6, tier={"speed": "fast"}),
    )
    assert model(provider, tariffs, params=params).hold(Request("", 0, 50)).usd == 50 * rate


def test_a_model_with_no_price_holds_tokens_but_no_dollars():
    settings = ModelSettings(provider="openai-compatible", name="m", base_url="http://127.0.0.1:1")
    endpoint = ModelEndpoint(Place(), "m", settings, price_of(settings, Revisions()), Secrets())
    assert endpoint.hold(Request("", 2, 50)) == Hold(None, 180) and not endpoint.priced


@pytest.mark.parametrize(
    ("given", "read", "write", "write_1h"),
    [
        ({}, 2, 2, 2),
        ({"cache_read": 0, "cache_write": 3}, 0, 3, 3),
        ({"cache_write_1h": 4}, 2, 2, 4),
    ],
)
def test_a_cache_rate_that_the_file_leaves_out_follows_the_nearest(given, read, write, write_1h):
    dollars = {name: Decimal(rate) for name, rate in ({"input": 2, "output": 5} | given).items()}
    price = price_of(ModelSettings(provider="openai", price=PriceSettings(**dollars)), Revisions())
    assert price.tariffs == (Tariff(Rates(*(n * 10**12 for n in (2, 5, read, write, write_1h)))),)
