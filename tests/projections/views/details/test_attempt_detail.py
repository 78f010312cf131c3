from evalledger.journal.usage import Usage
from evalledger.projections.views.details.attempt_detail import (
    AttemptRow,
    attempt_detail,
    attempt_row,
)
from support.records import Records, cents


def detail_of(records, attempt):
    return attempt_detail(records.state.ledger, records.texts, records.entry(attempt))


def test_a_row_gives_an_entry_in_names_and_dollars():
    records = Records.running()
    records.start_run()
    records.wait(5)
    purpose = {"role": "judge", "case": "b", "repeat": 3, "grader": "tone", "part": "kind"}
    attempt = records.pay(3, hold=10, usage=Usage(input=7), ms=80, model="large", **purpose)
    assert attempt_row(records.state.ledger, records.entry(attempt)) == AttemptRow(
        attempt="j0-5",
        at="2026-01-01T00:00:00.005Z",
        run=2,
        revision=1,
        model="large",
        arm="old",
        outcome="settled",
        hold_usd=cents(10),
        hold_basis="bound",
        cost_usd=cents(3),
        usage=Usage(input=7),
        ms=80,
        simulated=False,
        **purpose,
    )


def test_a_void_attempt_cost_nothing_and_a_lost_one_has_no_cost():
    records = Records.running()
    void, lost = records.start(), records.start()
    records.void(void)
    records.lose(lost)
    assert [detail_of(records, attempt).cost_usd for attempt in (void, lost)] == [0, None]


def test_an_attempt_in_full_has_its_request_and_its_completion_once_there_is_one():
    records = Records.running()
    attempt = records.start()
    found = detail_of(records, attempt)
    assert (found.request, found.completion) == ("request 4", None)
    records.settle(attempt, 3)
    completion = detail_of(records, attempt).completion
    assert (completion["reply"], completion["cost_usd"]) == ({"text": "reply to 4"}, cents(3))
