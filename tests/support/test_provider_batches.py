"""The vendors' SDKs, with strict validation, against the stand-in's batches."""

import json
from decimal import Decimal

import pytest

from support import sdks
from support.providers import Behaviour, Fate
from support.sdk_types import check_batches

COUNTED = Behaviour(input_tokens=1000, cached_tokens=400, output_tokens=100)


def bodies(model, count):
    for index in range(count):
        messages = [{"role": "user", "content": f"Question {index}"}]
        yield f"item-{index}", {"model": model, "messages": messages, "max_tokens": 999}


class OpenAI:
    name = "openai"
    item_cost = Decimal("0.000105")

    def __init__(self, providers):
        self.client = sdks.openai_client(providers.environment())
        self.client.max_retries = 0
        self.batches = self.client.batches

    def create(self, count):
        route = {"method": "POST", "url": "/v1/chat/completions"}
        items = bodies(sdks.OPENAI_MODEL, count)
        lines = [json.dumps(route | {"custom_id": id, "body": body}) for id, body in items]
        content = "\n".join(lines).encode()
        file = self.client.files.create(file=("items.jsonl", content), purpose="batch")
        return self.batches.create(
            input_file_id=file.id, endpoint=route["url"], completion_window="24h"
        ).id

    def has_ended(self, id):
        return self.batches.retrieve(id).status not in ("validating", "in_progress", "cancelling")

    def results(self, id):
        batch = self.batches.retrieve(id)
        words = {"batch_expired": "expired", "batch_cancelled": "canceled"}
        found = []
        for file in filter(None, [batch.output_file_id, batch.error_file_id]):
            for line in map(json.loads, self.client.files.content(file).iter_lines()):
                if line["error"]:
                    found.append(words[line["error"]["code"]])
                else:
                    found.append({200: "succeeded"}.get(line["response"]["status_code"], "errored"))
        return sorted(found)


class Anthropic:
    name = "anthropic"
    item_cost = Decimal("0.00057")

    def __init__(self, providers):
        self.client = sdks.anthropic_client(providers.environment())
        self.client.max_retries = 0
        self.batches = self.client.messages.batches

    def create(self, count):
        items = bodies(sdks.ANTHROPIC_MODEL, count)
        requests = [{"custom_id": id, "params": body} for id, body in items]
        return self.batches.create(requests=requests).id

    def has_ended(self, id):
        return self.batches.retrieve(id).processing_status == "ended"

    def results(self, id):
        return sorted(line.result.type for line in self.batches.results(id))


@pytest.fixture(params=[OpenAI, Anthropic])
def vendor(request, providers):
    vendor = request.param(providers)
    with vendor.client:
        yield vendor


def test_only_finished_items_are_billed_and_at_batch_rates(providers, vendor):
    failed = Behaviour(status=429)
    providers.script = lambda request: failed if b"Question 1" in request.raw else COUNTED
    providers.batches.script = lambda batch: Fate(expire_after=3, polls=2)
    id = vendor.create(4)
    assert [vendor.has_ended(id) for _ in range(3)] == [False, False, True]
    assert vendor.results(id) == ["errored", "expired", "succeeded", "succeeded"]
    assert providers.bill() == 2 * vendor.item_cost
    assert list(providers.bought.values()) == [1, 1]
    check_batches(providers)


def test_a_held_batch_runs_until_it_is_cancelled_or_released(providers, vendor):
    fates = [Fate(held=True, cancel_after=1), Fate(held=True)]
    providers.batches.script = lambda batch: fates[batch.number - 1]
    first, second = vendor.create(2), vendor.create(2)
    vendor.batches.cancel(first)
    assert vendor.results(first) == ["canceled", "succeeded"]
    assert not vendor.has_ended(second)
    providers.batches.release()
    assert vendor.results(second) == ["succeeded", "succeeded"]
    assert sorted(providers.bought.values()) == [1, 2]


def test_a_batch_whose_reply_was_lost_is_listed_late_beside_a_strangers(providers, vendor):
    seen = []

    def count_batches():
        seen.append(len(providers.batches.made))

    hooks = {"before_create": count_batches, "after_create": count_batches}
    providers.batches.script = lambda batch: Fate(lose_reply="drop", hidden_for=1, **hooks)
    theirs = providers.batches.add_stranger(vendor.name, 2).id
    with pytest.raises(Exception, match="Connection"):
        vendor.create(2)
    listings = [[batch.id for batch in vendor.batches.list(limit=1)] for _ in range(2)]
    assert listings == [[theirs], [providers.batches.made[0].id, theirs]]
    assert (seen, providers.calls) == ([0, 1], 2)


def test_a_create_can_be_refused_and_results_can_be_cut_off_or_gone(providers, vendor):
    fates = [Fate(refuse=429), Fate(results_gone=True), Fate(cut_results=1)]
    providers.batches.script = lambda batch: fates[batch.number - 1]
    with pytest.raises(Exception, match="429"):
        vendor.create(1)
    with pytest.raises(Exception, match="404"):
        vendor.results(vendor.create(1))
    id = vendor.create(1)
    with pytest.raises(Exception, match=r"Connection error|complete message body"):
        vendor.results(id)
    assert (vendor.results(id), providers.calls) == (["succeeded"], 2)


def test_openai_fails_a_batch_whole_after_its_create_has_succeeded(providers):
    providers.batches.script = lambda batch: Fate(fail="token_limit_exceeded")
    vendor = OpenAI(providers)
    with vendor.client:
        batch = vendor.batches.retrieve(vendor.create(2))
    assert (batch.status, batch.errors.data[0].code) == ("failed", "token_limit_exceeded")
    assert providers.bill() == 0
