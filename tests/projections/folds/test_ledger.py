from decimal import Decimal

import pytest

from evalledger.journal.events import Purpose
from evalledger.journal.usage import Usage
from evalledger.projections.folds.ledger import Ledger
from support.records import CENT, NEW_YEAR, Records, digest_of, endpoint, endpoints


@pytest.fixture
def records():
    return Records.running()


def test_a_started_attempt_is_open_and_counts_at_its_hold(records):
    records.wait(250)
    attempt = records.start(10, hold_tokens=700, call="key", model="large", case="b", repeat=2)
    entry = records.entry(attempt)
    assert (entry.attempt, entry.at, entry.call) == (attempt, NEW_YEAR + 250, "key")
    assert (entry.purpose, entry.endpoint) == (Purpose("arm", "b", 2, "old"), digest_of("large"))
    assert (entry.outcome, entry.committed, entry.hold_tokens) == ("open", 10 * CENT, 700)
    assert (entry.cost, entry.completed) == (None, None)


def test_a_settled_attempt_counts_at_its_cost_and_keeps_what_the_reply_said(records):
    attempt = records.start(10)
    usage = Usage(input=5, output=2)
    completed = records.settle(
        attempt, 3, usage=usage, ms=80, credits=Decimal("1.5"), served_model="small-2"
    )
    entry = records.entry(attempt)
    assert (entry.outcome, entry.committed, entry.completed) == ("settled", 3 * CENT, completed)
    assert (entry.usage, entry.ms, entry.credits) == (usage, 80, Decimal("1.5"))
    assert entry.served_model == "small-2"


@pytest.mark.parametrize(
    ("end", "outcome", "committed"),
    [(Records.void, "void", 0), (Records.lose, "unknown", 10), (Records.abandon, "unknown", 10)],
)
def test_only_an_attempt_known_to_be_unbilled_gives_its_hold_back(records, end, outcome, committed):
    attempt = records.start(10)
    end(records, attempt)
    entry = records.entry(attempt)
    assert (entry.outcome, entry.committed, entry.unpriced) == (outcome, committed * CENT, False)


@pytest.mark.parametrize("end", [None, Records.lose, Records.abandon])
def test_reconciling_settles_an_open_or_unknown_attempt_at_the_providers_figure(records, end):
    attempt = records.start(10)
    if end:
        end(records, attempt)
    records.reconcile(attempt, 4, Usage(input=9))
    entry = records.entry(attempt)
    assert (entry.outcome, entry.committed, entry.usage) == ("settled", 4 * CENT, Usage(input=9))


@pytest.mark.parametrize(("exported", "kept"), [(None, 5), (Usage(input=9), 9)])
def test_reconciling_keeps_the_usage_on_record_unless_it_brings_its_own(records, exported, kept):
    attempt = records.pay(3, usage=Usage(input=5))
    records.reconcile(attempt, 4, exported)
    assert records.entry(attempt).usage == Usage(input=kept)


def test_an_unpriced_attempt_commits_nothing_and_is_not_unpriced_once_void(records):
    still_open, void = records.start(None), records.start(None)
    records.void(void)
    entries = [records.entry(attempt) for attempt in (still_open, records.pay(None), void)]
    assert [entry.unpriced for entry in entries] == [True, True, False]
    assert [entry.committed for entry in entries] == [0, 0, 0]


@pytest.mark.parametrize(
    ("hold", "cost", "overran"), [(10, 10, False), (10, 11, True), (0, 1, True), (None, 1, False)]
)
def test_an_attempt_overran_if_it_cost_more_than_its_hold(records, hold, cost, overran):
    assert records.entry(records.pay(cost, hold=hold)).overran is overran


def test_a_later_attempt_at_the_same_call_is_a_retry_even_in_another_run(records):
    first, other = records.start(call="x"), records.start(call="y")
    records.start_run()
    again = records.start(call="x")
    assert [records.entry(each).retry for each in (first, other, again)] == [False, False, True]


def test_an_attempt_is_booked_to_the_run_that_started_it_and_that_runs_revision(records):
    first = records.start()
    records.freeze()
    records.freeze()
    records.start_run(revision=3)
    records.settle(first)
    second = records.start()
    assert (records.entry(first).run, records.entry(first).revision) == (1, 1)
    assert (records.entry(second).run, records.entry(second).revision) == (2, 3)


def test_the_endpoints_of_earlier_revisions_stay_known(records):
    records.freeze(frozen=endpoints(endpoint("huge")))
    known = [each.model for each in records.state.ledger.endpoints.values()]
    assert known == ["small", "large", "huge"]


def test_applying_a_record_gives_the_entry_before_and_after(records):
    records.pay()
    ledger = Ledger()
    *setting_up, started, settled = map(ledger.apply, records)
    assert setting_up == [None, None, None]
    assert (started.before, started.after.outcome) == (None, "open")
    assert (settled.before, settled.after.outcome) == (started.after, "settled")


def test_an_attempt_is_found_by_its_id_and_by_nothing_like_it(records):
    attempt = records.start()
    ledger = records.state.ledger
    assert ledger.attempt_id(attempt) == "j0-4"
    assert ledger.find("j0-4") == records.entry(attempt)
    for other in ("j1-4", "j0-3", "j0-", "j0-four", "4", "j0--4"):
        assert ledger.find(other) is None


def test_an_attempt_with_no_cost_yet_has_not_overrun(records):
    assert not records.entry(records.start(10)).overran
