from decimal import Decimal

import pytest

from evalledger.engine.audit.reconciling.export_totals import ComparedTotal, compare_totals
from evalledger.engine.audit.reconciling.usage_export import ExportRow
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import Purpose
from evalledger.journal.usage import Usage
from evalledger.projections.folds.ledger import Entry, Ledger

CENT = 10**10
DAY_MS = 86_400_000
LEDGER = Ledger(
    endpoints={
        "model": FrozenEndpoint("ours", "openai", "openai-chat", "gpt", "a"),
        "job": FrozenEndpoint("agent", "job", "job", None, "b"),
    }
)


def entry(outcome, endpoint="model", at=0, **more):
    """It holds 20 cents and 500 tokens."""
    return Entry(
        1, at, 1, 1, "call", Purpose("arm"), endpoint, 20 * CENT, 500, False, outcome, **more
    )


def settled(**more):
    return entry("settled", cost=5 * CENT, usage=Usage(60, cache_read=40, output=20), **more)


def row(model=None, day=None, cost=None, step=0, input=None, output=None):
    return ExportRow(2, None, None, model, day, cost, step, input, output)


def groups(entries, rows):
    totals = compare_totals(LEDGER, entries, rows)
    return [(total.model, total.day, total.at_most_usd * 100) for total in totals]


def test_a_total_shows_both_sides():
    rows = [row("gpt", "1970-01-01", 4 * CENT, input=100, output=20)] * 2
    assert compare_totals(LEDGER, [settled(), entry("unknown")], rows) == [
        ComparedTotal(
            model="gpt",
            day="1970-01-01",
            settled_usd=Decimal("0.05"),
            at_most_usd=Decimal("0.25"),
            provider_usd=Decimal("0.08"),
            ledger_tokens=120,
            provider_tokens=240,
            agrees=True,
        )
    ]


@pytest.mark.parametrize(
    ("billed", "agrees"),
    [(4 * CENT - 1, False), (4 * CENT, True), (26 * CENT, True), (26 * CENT + 1, False)],
)
def test_a_cost_agrees_between_the_settled_and_the_held_give_or_take_rounding(billed, agrees):
    # Each of two rows may be half a cent out. Tokens that would agree make no difference.
    rows = [row(cost=cost, step=CENT, input=100, output=20) for cost in (billed, 0)]
    [total] = compare_totals(LEDGER, [settled(), entry("unknown")], rows)
    assert total.agrees is agrees


@pytest.mark.parametrize(
    ("output", "agrees"), [(19, False), (20, True), (520, True), (521, False), (None, False)]
)
def test_without_costs_tokens_must_be_between_the_used_and_the_held(output, agrees):
    [total] = compare_totals(LEDGER, [settled(), entry("open")], [row(input=100, output=output)])
    assert total.agrees is agrees


def test_days_are_in_utc_and_used_only_if_every_row_has_one():
    entries = [entry("unknown", at=DAY_MS), settled(at=DAY_MS - 1)]
    assert groups(entries, [row(day="1970-01-03"), row(day="1970-01-02")]) == [
        (None, "1970-01-01", 5),
        (None, "1970-01-02", 20),
        (None, "1970-01-03", 0),
    ]
    assert groups(entries, [row(day="1970-01-02"), row()]) == [(None, None, 25)]


@pytest.mark.parametrize("name", ["gpt-1", "gpt", "ours"])
def test_a_model_is_found_under_any_of_its_names_even_for_a_lost_reply(name):
    entries = [settled(served_model="gpt-1"), entry("unknown")]
    assert groups(entries, [row(name)]) == [(name, None, 25)]


def test_the_name_that_a_reply_gave_comes_before_the_name_asked_for():
    entries = [settled(served_model="gpt-1"), entry("unknown")]
    assert groups(entries, [row("gpt-1"), row("gpt")]) == [("gpt", None, 20), ("gpt-1", None, 5)]


def test_a_model_that_the_export_lacks_has_a_total_of_its_own_that_disagrees():
    entries = [settled(), settled(endpoint="job")]
    totals = compare_totals(LEDGER, entries, [row("other", cost=0)])
    assert [(total.model, total.agrees) for total in totals] == [
        ("agent", False),
        ("gpt", False),
        ("other", True),
    ]


@pytest.mark.parametrize(
    ("collected_at", "billed", "found"),
    [
        (5 * DAY_MS, (10, 0), [("1970-01-01", "agrees"), ("1970-01-02", "agrees")]),
        (5 * DAY_MS, (5, 5), [("1970-01-01 to 1970-01-02", "agrees")]),
        (5 * DAY_MS, (0, 10), [("1970-01-01 to 1970-01-02", "agrees")]),
        (5 * DAY_MS, (5, 0), [("1970-01-01", "unsure"), ("1970-01-02", "agrees")]),
        (5 * DAY_MS, (20, 0), [("1970-01-01", "differs"), ("1970-01-02", "agrees")]),
        (DAY_MS - 1, (5, 5), [("1970-01-01", "differs"), ("1970-01-02", "differs")]),
    ],
)
def test_a_batch_may_be_billed_on_any_day_that_it_may_have_run(collected_at, billed, found):
    items = [settled(at=DAY_MS // 2, batch="b", collected_at=collected_at)] * 2
    rows = [row("gpt", f"1970-01-0{day}", cents * CENT) for day, cents in enumerate(billed, 1)]
    words = {(True, False): "agrees", (False, False): "differs", (False, True): "unsure"}
    totals = compare_totals(LEDGER, items, rows)
    assert [(total.day, words[total.agrees, total.unsure]) for total in totals] == found
