import pytest

from evalledger.journal.events import EndpointFrozen, Exchange
from evalledger.projections.folds.relayed_calls import request_key_of
from support.records import CENT, endpoint, experiment
from support.relayed_records import BUSY, RelayedRecords, said, streamed

FILTERED = Exchange(400, body='{"error": {"code": "content_filter", "message": "No."}}')


@pytest.fixture
def records():
    return RelayedRecords.running(frozen={})


def test_a_request_sent_twice_is_two_calls_whose_replies_are_in_the_order_they_started(records):
    first, second = records.relay([]), records.relay([])
    for attempt in (second, first):
        records.end(attempt, said("Hi"))
    calls = [records.entry(attempt).call for attempt in (first, second)]
    assert calls == [f"key.{first}", f"key.{second}"]
    assert set(map(request_key_of, calls)) == {"key"}
    assert [each.attempt for each in records.state.relayed_calls.replies["key"]] == [first, second]


@pytest.mark.parametrize("exchange", [BUSY, streamed("Hi", is_whole=False), None])
def test_sending_a_failed_request_again_retries_its_call_once(records, exchange):
    failed = records.relay([], exchange)
    if exchange is None:
        records.abandon(failed)
    assert records.state.relayed_calls.replies == {}
    other, retry, another = [records.relay([], key=key) for key in ("other", "key", "key")]
    assert records.entry(retry).call == records.entry(failed).call
    assert [records.entry(each).retry for each in (other, retry, another)] == [False, True, False]
    assert records.state.relayed_calls.failed == {}


def test_a_prompt_that_a_filter_turned_away_is_neither_replayed_nor_retried(records):
    attempt = records.relay([], FILTERED)
    assert records.texts.completion(attempt).reply.ending == "filtered"
    assert (records.state.relayed_calls.replies, records.state.relayed_calls.failed) == ({}, {})


def test_calls_that_were_not_relayed_are_left_alone():
    records = RelayedRecords.running()
    records.pay()
    records.lose(records.start())
    assert records.state.relayed_calls == type(records.state.relayed_calls)()


def test_every_attempt_counts_against_its_own_case_limit(records):
    first = records.relay([], said("Hi"), case_limit="a")
    other = records.relay([], case_limit="b")
    failed = records.relay([], BUSY, case_limit="a")
    records.relay([])
    assert records.state.relayed_calls.by_case_limit == {"a": [first, failed], "b": [other]}


def test_a_forgotten_attempt_leaves_no_row_and_still_counts_in_the_budget(records):
    attempt = records.relay([], said("Hi"))
    state = records.state
    state.forget(attempt)
    assert not (state.ledger.entries or state.ledger.calls_tried)
    assert not (state.relayed_calls.replies or state.saved_calls.replies)
    assert state.budget.used().usd == CENT


def test_an_attempt_that_a_warning_rests_on_is_not_forgotten():
    records = RelayedRecords.running()
    kept = [records.relay([]), records.relay([], streamed("Hi", is_whole=False))]
    kept.append(records.pay(11, hold=10))
    for attempt in kept:
        records.state.forget(attempt)
    assert list(records.state.ledger.entries) == kept


def test_an_endpoint_frozen_in_a_run_belongs_to_that_runs_revision():
    records = RelayedRecords.running(experiment(), frozen={})
    records.freeze(experiment("c"), frozen={})
    records.start_run(revision=1)
    fake = endpoint("fake", provider="simulated", relayed=True)
    assert not records.state.revisions.simulated
    records.add(EndpointFrozen("digest", fake))
    revisions = records.state.revisions
    assert (revisions.endpoints_of(1), revisions.endpoints_of(2)) == ([fake], [])
    assert revisions.simulated and records.state.ledger.endpoints == {"digest": fake}
