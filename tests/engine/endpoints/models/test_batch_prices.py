"""A model's twin for batches: which models have one, and what its calls hold and cost."""

import json
from decimal import Decimal

import pytest
from msgspec.structs import replace

from evalledger.engine.endpoints.models.other_prices import complete_as_served
from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.experiment.load import load
from evalledger.engine.experiment.rehearsal import rehearsal
from evalledger.engine.paying.planned_call import hold_for
from evalledger.engine.providers import price_table
from evalledger.engine.providers.conversation import Message
from evalledger.engine.work.catalog import Catalog
from evalledger.journal.events import Exchange, Purpose
from evalledger.journal.money import to_pico
from evalledger.journal.usage import Usage
from evalledger.projections.folds.budget import Amount
from evalledger.projections.folds.observed_costs import ObservedCosts
from evalledger.projections.folds.pricing import Pricing
from evalledger.projections.folds.revisions import Revisions
from support.builders import CHECK

QUESTION = [Message.of_text("user", "Why?")]
MINI = {"provider": "openai", "name": "gpt-4o-mini"}
SONNET = {"provider": "anthropic", "name": "claude-sonnet-4-5"}
SEARCHING = MINI | {"params": {"web_search_options": {}}}


@pytest.fixture
def built(project):
    """A catalog and its one model. Nothing is sent."""

    def build(model, rehearse=False, revisions=None):
        experiment = load(project.setup(1, models={"m": model}, graders=CHECK).file)
        if rehearse:
            experiment = rehearsal(experiment)
        catalog = Catalog(experiment, Secrets({}), revisions or Revisions())
        return catalog, catalog.model("m")

    return build


@pytest.mark.parametrize(
    ("model", "usage", "tier", "dollars"),
    [
        (MINI, Usage(input=10**6, output=10**6), {}, "0.375"),
        (MINI, Usage(cache_read=10**6), {}, "0.075"),  # No cheaper than outside a batch.
        (MINI, Usage(output=10**6), {"service_tier": "batch"}, "0.3"),
        (MINI | {"name": "gpt-5.5"}, Usage(output=10**6), {"service_tier": "flex"}, "15"),
        (MINI | {"name": "gpt-5.4"}, Usage(cache_read=10**6), {}, "0.25"),
        (MINI | {"name": "gpt-3.5-turbo-1106"}, Usage(input=10**6), {}, "1"),  # No discount.
        (MINI | {"name": "text-embedding-3-small"}, Usage(input=10**6), {}, "0.01"),  # Unlisted.
        (SONNET, Usage(input=10**5), {}, "0.15"),
        (SONNET, Usage(input=10**6), {}, "3"),
        (SONNET, Usage(input=10**5), {"inference_geo": "us"}, "0.165"),
        (SONNET, Usage(searches=1), {}, "0.01"),
        (MINI | {"price": {"input": 1, "output": 4}}, Usage(output=10**6), {}, "2"),
        (MINI | {"price": {"input": 1, "output": 4, "batch": 0.7}}, Usage(input=10**6), {}, "0.7"),
        ({"provider": "simulated"}, Usage(output=10**6), {}, "2"),
    ],
)
def test_a_twin_costs_batch_rates(built, model, usage, tier, dollars):
    catalog, direct = built(model)
    assert catalog.batch_twin(direct).frozen.price.cost(usage, 0, tier) == to_pico(Decimal(dollars))


@pytest.mark.parametrize("params", [None, {"max_tokens": 7}])
def test_a_twin_has_the_same_keys_and_half_the_hold(built, params):
    catalog, direct = built(SONNET)
    twin = catalog.batch_twin(direct)
    request = direct.conversation(QUESTION, params=params)
    purpose = Purpose("arm", "c0")
    assert twin.call(purpose, request).key == direct.call(purpose, request).key
    assert 2 * twin.hold(request).usd == direct.hold(request).usd
    assert twin.digest != direct.digest
    assert catalog.batch_twin(direct) is twin
    assert catalog.endpoints == [direct]


def test_a_twin_holds_no_less_than_a_direct_call_has_been_charged(built):
    catalog, direct = built(MINI)
    observed = ObservedCosts(least_holds={direct.digest: Amount(usd=10**12, tokens=10**6)})
    hold = hold_for(catalog.batch_twin(direct), direct.request(QUESTION), observed)
    assert (hold.usd, hold.tokens) == (10**12, 10**6)


def test_a_twin_still_holds_max_usd(built):
    catalog, direct = built(SEARCHING | {"max_usd": 2})
    assert catalog.batch_twin(direct).least_hold.usd == to_pico(Decimal(2))


def test_a_call_that_asks_for_another_service_stays_out_of_a_batch(built):
    _, direct = built(MINI)
    assert direct.may_batch(direct.conversation(QUESTION, params={"temperature": 0}))
    assert not direct.may_batch(direct.conversation(QUESTION, params={"service_tier": "flex"}))


@pytest.mark.parametrize("rehearse", [False, True])
@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ({"provider": "gemini", "name": "gemini-2.5-pro"}, "its provider is gemini"),
        (MINI | {"wire": "anthropic"}, "do not take the anthropic format"),
        (MINI | {"params": {"service_tier": "priority"}}, "service_tier: priority"),
        (SONNET | {"params": {"speed": "fast"}}, "speed: fast"),
        (SEARCHING, "no known bound"),
        ({"command": ["true"], "max_usd": 1}, "a command"),
    ],
)
def test_a_model_that_cannot_be_batched_says_why(built, model, reason, rehearse):
    catalog, direct = built(model | {"batch": True}, rehearse)
    assert catalog.batch_twin(direct) is None
    assert reason in catalog.why_not_batched(direct)


def test_a_rehearsal_keeps_the_setting(built):
    catalog, direct = built(MINI | {"batch": False}, rehearse=True)
    assert direct.batch_setting is False
    assert catalog.why_not_batched(direct) is None


def test_a_newer_table_does_not_change_a_batch_price_that_was_frozen(built, monkeypatch):
    catalog, direct = built(MINI)
    first = catalog.batch_twin(direct)
    monkeypatch.setattr(price_table, "batch_shares", lambda *_: [1] * 5)
    catalog, direct = built(MINI, revisions=Revisions(batched=[first.frozen]))
    assert catalog.batch_twin(direct).digest == first.digest


def test_another_model_that_serves_a_batch_is_charged_at_its_own_batch_rates(built):
    catalog, direct = built(MINI)
    twin = catalog.batch_twin(direct).frozen
    choice = {"message": {"content": "42"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 0, "completion_tokens": 10**6}
    reply = Exchange(200, {}, json.dumps({"model": "gpt-4.1", "choices": [choice], "usage": usage}))
    ordinary = complete_as_served(Pricing(), replace(twin, batched=False), 1, 0, 0, reply, None)
    pricing = Pricing(other_prices={"openai": ordinary.other_prices})
    batched = complete_as_served(pricing, twin, 2, 0, 0, reply, None)
    assert (ordinary.cost, batched.cost) == (to_pico(Decimal(8)), to_pico(Decimal(4)))


@pytest.mark.parametrize("share", [0, 50])
def test_a_batch_share_outside_its_range_is_refused(project, share):
    model = MINI | {"price": {"input": 1, "output": 4, "batch": share}}
    project.setup(1, models={"m": model}, graders=CHECK)
    assert "price.batch" in project.refused()
