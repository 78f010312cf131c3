"""Journals that hold what the release misread. The figures are those that it wrote."""

import json
from decimal import Decimal

import pytest
from msgspec.structs import replace

from evalledger.engine.audit.verifying.verify import MisreadCosts, verify
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import AttemptCompleted, Exchange, Reconciled, Reply, RunStarted
from evalledger.journal.prices import Price, Rates, Tariff
from evalledger.journal.store import Journal
from evalledger.journal.usage import Usage

DOLLAR = 10**12
CENT = DOLLAR // 100
PRICE = Price((Tariff(Rates(DOLLAR, 5 * DOLLAR, 0, 0, 0)),), "file")
WIRES = ("openai-chat", "openai-responses", "anthropic", "gemini")
COUNTS = {"prompt_tokens": 100, "completion_tokens": 20, "input_tokens": 100, "output_tokens": 20}


def settled(body, reply):
    exchange = Exchange(200, body=json.dumps(body))
    usage = Usage(input=100, output=20)
    return AttemptCompleted(0, "settled", 0, exchange, 200 * 10**6, usage=usage, reply=reply)


def chat(reason="stop", counts=None, **message):
    choices = [{"message": message, "finish_reason": reason}]
    return {"choices": choices, "usage": COUNTS | (counts or {})}


STATED_COST = settled(chat(content="4", counts={"cost": {"total_cost": 0.0052}}), Reply("4"))
POLICY = AttemptCompleted(0, "void", 0, Exchange(403, body='{"error": "SAFETY_CHECK_TYPE_BIO"}'))
ROUNDS = [{"type": "compaction", "input_tokens": 900, "output_tokens": 0}]
MISREAD = [
    ("openai-chat", settled(chat(content=None, reasoning_content="Hm"), Reply(""))),
    ("openai-chat", settled(chat("abort", content="Half"), Reply("Half"))),
    ("openai-chat", settled(chat(content=[{"type": "thinking", "text": "Hm"}]), Reply("Hm"))),
    ("openai-chat", settled(chat(content="4", counts={"cached_tokens": 80}), Reply("4"))),
    ("openai-chat", settled(chat(content="4", counts={"cost": "dear"}), Reply("4"))),
    ("openai-chat", STATED_COST),
    ("openai-chat", POLICY),
    (
        "openai-responses",
        settled({"output": [{"type": "web_search_call"}], "usage": COUNTS}, Reply("")),
    ),
    (
        "anthropic",
        settled({"stop_reason": "tool_use", "usage": COUNTS | {"iterations": ROUNDS}}, Reply("")),
    ),
    (
        "gemini",
        settled(
            {
                "candidates": [{"finishReason": "OTHER"}],
                "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20},
            },
            Reply("", "filtered"),
        ),
    ),
]


def begin(journal, edition):
    journal.freeze(**{wire: FrozenEndpoint("m", "xai", wire, "m", "", PRICE) for wire in WIRES})
    journal.write(RunStarted(2, 1, edition=edition))


def write(journal, completion, wire="openai-chat"):
    attempt = journal.start(wire, hold=CENT)
    journal.write(replace(completion, attempt=attempt))
    return attempt


def verified(journal):
    with Journal(journal.folder) as opened:
        return verify(opened)


def events_at_fault(journal):
    return len({problem.partition(":")[0] for problem in verified(journal).problems})


@pytest.mark.parametrize(("edition", "at_fault"), [(1, 0), (2, len(MISREAD))])
def test_a_misreading_is_sound_only_in_a_run_of_the_first_edition(journal, edition, at_fault):
    begin(journal, edition)
    for wire, completion in MISREAD:
        write(journal, completion, wire)
    assert events_at_fault(journal) == at_fault


def test_an_edit_is_still_found_even_if_it_is_to_todays_reading(journal):
    begin(journal, edition=1)
    write(journal, replace(STATED_COST, cost=5_200_000_000))
    write(journal, replace(STATED_COST, usage=Usage(input=1)))
    write(journal, replace(STATED_COST, reply=Reply("5")))
    write(journal, replace(POLICY, outcome="unknown"))
    fields = [problem.split()[3] for problem in verified(journal).problems]
    assert fields == ["cost", "usage", "reply", "outcome"]


def test_costs_that_read_differently_today_are_counted_with_both_totals(journal):
    begin(journal, edition=1)
    write(journal, settled(chat(content="4"), Reply("4")))
    assert verified(journal).misread_costs is None
    write(journal, STATED_COST)
    write(journal, POLICY)
    found = verified(journal)
    # Today the one has its stated cost, and the other counts at its hold of a cent.
    expected = MisreadCosts(attempts=2, booked_usd=Decimal("0.0002"), today_usd=Decimal("0.0152"))
    assert (found.ok, found.misread_costs) == (True, expected)


def test_a_cost_that_was_reconciled_since_is_not_counted_as_misread(journal):
    begin(journal, edition=1)
    only_a_cost = Exchange(200, body='{"usage": {"cost": {"total_cost": 1}}}')
    attempt = write(journal, AttemptCompleted(0, "unknown", 0, only_a_cost))
    assert verified(journal).misread_costs.attempts == 1
    journal.write(Reconciled(attempt, DOLLAR, "export.csv"))
    assert verified(journal).misread_costs is None
