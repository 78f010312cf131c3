from decimal import Decimal

import pytest

from evalledger.engine.audit.reconciling.reconcile import ComparedCharge, reconcile
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import AttemptCompleted, Exchange, JobAccepted, Reconciled
from evalledger.journal.prices import Price, Rates, Tariff
from evalledger.journal.usage import Usage

DOLLAR = 10**12
CENT = DOLLAR // 100
PRICE = Price((Tariff(Rates(DOLLAR, 5 * DOLLAR, 0, 0, 0)),), "file")
USAGE = Usage(input=60, cache_read=40, output=20, reasoning=5)


@pytest.fixture(autouse=True)
def endpoints(journal):
    journal.freeze(
        model=FrozenEndpoint("m", "openai", "openai-chat", "gpt", "a", price=PRICE),
        unpriced=FrozenEndpoint("u", "openai", "openai-chat", "new", "b"),
    )


def ended(journal, outcome, endpoint="model", hold=DOLLAR, **completion):
    attempt = journal.start(endpoint, hold)
    journal.write(AttemptCompleted(attempt, outcome, 0, Exchange(), **completion))
    return attempt


def settled(journal, request_id, **completion):
    return ended(
        journal, "settled", cost=5 * CENT, usage=USAGE, request_id=request_id, **completion
    )


def id_of(journal, attempt):
    return journal.state.ledger.attempt_id(attempt)


def compare(journal, *lines, settle=False):
    export = journal.folder.parent / "usage.csv"
    export.write_text("\n".join(lines))
    return reconcile(journal.folder, export, settle, {})


def corrections(journal):
    return [record.event for record in journal.records if isinstance(record.event, Reconciled)]


def test_a_row_is_matched_by_any_id_of_its_attempt(journal):
    settled(journal, "request-1")
    settled(journal, "request-2", reply_id="reply-2")
    third = id_of(journal, settled(journal, "request-3"))
    rows = "request-1,,0.05", "reply-2,,0.05", f"request-1,{third},0.05"
    result = compare(journal, "id,attempt,cost", *rows)
    assert (result.agrees, result.matched, result.only_ledger) == (True, 3, [])


@pytest.mark.parametrize("cells", ["0.05,100,20", "0.0500,60,15", ",100,20", "0.05,,"])
def test_tokens_agree_with_or_without_the_cached_and_the_reasoning(journal, cells):
    settled(journal, "r")
    assert compare(journal, "id,cost,input,output", f"r,{cells}").matched == 1


def test_a_row_that_differs_says_how(journal):
    attempt = settled(journal, "r")
    result = compare(journal, "id,cost,input,output", "r,0.051,1000,21", settle=True)
    assert (result.agrees, result.matched, result.settled) == (False, 0, 0)
    assert result.differs == [
        ComparedCharge(
            attempt=id_of(journal, attempt),
            request_id="r",
            line=2,
            outcome="settled",
            ledger_usd=Decimal("0.05"),
            provider_usd=Decimal("0.051"),
            note="cost; input tokens: 100 here, 1,000 there; output tokens: 20 here, 21 there",
        )
    ]


def test_a_charge_for_a_void_attempt_differs(journal):
    ended(journal, "void", request_id="r")
    [charge] = compare(journal, "id,cost", "r,0.05").differs
    assert (charge.outcome, charge.ledger_usd, charge.note) == ("void", 0, "cost")


def test_a_stranger_and_a_second_charge_are_the_providers_alone(journal):
    settled(journal, "r")
    result = compare(journal, "id,attempt,cost", "r,,0.05", "r,,1", ",stranger,2")
    assert (result.agrees, result.matched) == (False, 1)
    assert result.only_provider == [
        ComparedCharge(None, "r", 3, None, None, Decimal(1), "billed twice"),
        ComparedCharge(None, "stranger", 4, None, None, Decimal(2)),
    ]


def test_an_export_may_lack_a_void_or_unknown_attempt_but_not_a_settled_one(journal):
    settled(journal, "r")
    ended(journal, "void")
    unknown = id_of(journal, ended(journal, "unknown"))
    result = compare(journal, "id,cost", "r,0.05")
    assert result.agrees
    assert result.only_ledger == [ComparedCharge(unknown, None, None, "unknown", Decimal(1), None)]

    settled(journal, "missing", reply_id="reply")
    result = compare(journal, "id,cost", "r,0.05")
    assert not result.agrees
    assert [charge.request_id for charge in result.only_ledger] == [None, "missing"]


def test_an_unknown_attempt_is_settled_only_when_asked_and_only_once(journal):
    attempt = ended(journal, "unknown", request_id="r")
    result = compare(journal, "id,cost", "r,0.03")
    assert (result.agrees, len(result.unknown), result.settled) == (True, 1, 0)
    assert corrections(journal) == []
    assert compare(journal, "id,cost", "r,0.03", settle=True).settled == 1
    assert compare(journal, "id,cost", "r,0.03", settle=True).matched == 1
    assert corrections(journal) == [Reconciled(attempt, 3 * CENT, "usage.csv:2")]


@pytest.mark.parametrize(
    ("cells", "cost", "usage"),
    [
        # These tokens cost $0.011 at $1 and $5 a million.
        pytest.param(",6000,1000", 11 * DOLLAR // 1000, Usage(6000, output=1000), id="tokens"),
        pytest.param("0.01,6000,1000", 11 * DOLLAR // 1000, Usage(6000, output=1000), id="rounded"),
        pytest.param("0.02,6000,1000", 2 * CENT, Usage(6000, output=1000), id="dearer"),
        pytest.param("0.01,6000,", CENT, None, id="half of the tokens"),
        pytest.param("0,,", 0, None, id="not billed"),
    ],
)
def test_an_open_attempt_settles_at_the_most_exact_figure_in_its_row(journal, cells, cost, usage):
    attempt = journal.start(hold=DOLLAR)
    compare(journal, "attempt,cost,input,output", f"{id_of(journal, attempt)},{cells}", settle=True)
    assert corrections(journal) == [Reconciled(attempt, cost, "usage.csv:2", usage)]


def test_tokens_are_priced_as_of_the_start_of_their_attempt(journal):
    dearer = Tariff(Rates(2 * DOLLAR, 0, 0, 0, 0), since=1000)
    price = Price((*PRICE.tariffs, dearer), "file")
    journal.freeze(rising=FrozenEndpoint("m", "openai", "openai-chat", "gpt", "a", price=price))
    attempt = id_of(journal, journal.start("rising", hold=DOLLAR, at=1000))
    compare(journal, "attempt,input,output", f"{attempt},10000,0", settle=True)
    assert corrections(journal)[0].cost == 2 * CENT


@pytest.mark.parametrize("cost", ["", "-0.01"])
def test_a_blank_or_a_refund_settles_nothing(journal, cost):
    ended(journal, "unknown", request_id="r")
    result = compare(journal, "id,cost", f"r,{cost}", settle=True)
    assert (len(result.unknown), result.settled) == (1, 0)


def test_an_unpriced_attempt_takes_the_exports_cost_and_keeps_its_own_usage(journal):
    attempt = ended(journal, "settled", "unpriced", hold=None, usage=USAGE, request_id="r")
    result = compare(journal, "id,cost,input,output", "r,0.03,100,20", settle=True)
    assert result.unknown[0].ledger_usd is None
    assert corrections(journal) == [Reconciled(attempt, 3 * CENT, "usage.csv:2", usage=None)]


def test_a_job_that_can_be_polled_is_settled_only_by_its_attempt_id(journal):
    attempt = journal.start(hold=DOLLAR)
    journal.write(JobAccepted(attempt, "job-1"))
    result = compare(journal, "id,cost", "job-1,0.03", settle=True)
    assert (result.unknown[0].note, result.settled) == ("an accepted job: run to fetch it", 0)
    result = compare(journal, "attempt,cost", f"{id_of(journal, attempt)},0.03", settle=True)
    assert (result.unknown[0].note, result.settled) == ("", 1)


@pytest.mark.parametrize(("cost", "agrees"), [("0.10", True), ("0.15", False)])
def test_rows_without_an_id_are_held_against_the_attempts_that_are_left(journal, cost, agrees):
    for request_id in ("r1", "r2", "r3"):
        settled(journal, request_id)
    result = compare(journal, "id,cost", f",{cost}", "r1,0.05")
    assert (result.agrees, result.matched, result.only_ledger) == (agrees, 1, [])
    assert [total.settled_usd for total in result.totals] == [Decimal("0.10")]


def test_tokens_are_priced_as_the_model_that_was_served(journal):
    by_name = Price(PRICE.tariffs, "table", matched="openai:gpt")
    dearer = Price((Tariff(Rates(3 * DOLLAR, 0, 0, 0, 0)),), "table", matched="openai:big")
    journal.freeze(routed=FrozenEndpoint("m", "openai", "openai-chat", "gpt", "a", price=by_name))
    served = {"served_model": "big", "other_prices": {"big": dearer}}
    ended(journal, "unknown", "routed", request_id="r", **served)
    compare(journal, "id,model,input,output", "r,big,10000,0", settle=True)
    assert corrections(journal)[0].cost == 3 * CENT
