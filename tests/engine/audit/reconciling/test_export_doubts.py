"""Units, columns and rows that an export leaves in doubt."""

from decimal import Decimal

import pytest

from evalledger.engine.errors import InputError
from evalledger.journal.usage import Usage
from support import needs_data, rows_of

FAULTS = [row for row in rows_of("provider_faults.jsonl") if row["id"].startswith("reconcile-")]
MODEL = "openai:gpt-5.5"


def entries(books):
    return list(books.journal.state.ledger.entries.values())


@needs_data
@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault["id"])
def test_the_reported_exports_are_read(books, fault):
    usd = {"openai": "0.001", "anthropic": "0.60072"}[fault["provider"]]
    books.call(f"{fault['provider']}:{fault['model']}", usd, usage=Usage(200, 400, output=40000))
    found = books.reconcile(fault["body"])
    [total] = found.totals
    [(key, expected)] = fault["expect"].items()
    seen = {"agrees": found.agrees, "cost_usd": total.provider_usd, "tokens": total.provider_tokens}
    assert seen[key] == Decimal(expected)


def test_a_bare_amount_is_dollars_where_the_ledger_bears_that_out(books):
    books.call(MODEL, "0.25", request_id="r1")
    books.call(MODEL, "1", outcome="unknown", request_id="r2")
    found = books.reconcile("id,amount", "r1,0.25", "r2,0.5", settle=True)
    assert (found.agrees, found.warnings) == (True, [])
    assert entries(books)[1].cost == 5 * 10**11


@pytest.mark.parametrize(
    "lines",
    [
        ["date,amount,currency", "2026-01-02,25,USD"],
        ["id,amount", "r1,25"],
        ["id,amount", "r2,0.5"],
        ["date,amount", "2026-01-02,0.30"],
    ],
)
def test_a_bare_amount_that_could_be_cents_is_refused_and_settles_nothing(books, lines):
    books.call(MODEL, "0.25" if "25" in lines[1] else "0", request_id="r1")
    books.call(MODEL, "1", outcome="unknown", request_id="r2")
    with pytest.raises(InputError, match="--column cost=amount for dollars, or --column cents="):
        books.reconcile(*lines, settle=True)
    assert entries(books)[1].outcome == "unknown"


def test_a_bare_amount_that_differs_in_either_unit_differs_and_says_so(books):
    books.call(MODEL, "0.25")
    found = books.reconcile("date,amount", "2026-01-02,3")
    assert (found.agrees, found.unsure) == (False, False)
    assert [warning.code for warning in found.warnings] == ["unknown_unit"]


def test_the_user_or_a_name_can_give_the_unit(books):
    books.call(MODEL, "0.25")
    assert books.verdict("amount,note", "25,", cents="amount") == "agrees"
    assert books.verdict("amount,note", "25,", cost="amount") == "differs"
    assert books.verdict("amount_cents,note", "25,") == "agrees"
    assert books.verdict("cost,cost_in_major", "25,0.25") == "agrees"


@pytest.mark.parametrize(
    "lines", [["id,cost", "r,€0.25"], ["id,cost", "r,0.25 GBP"], ["id,cost,Currency", "r,25,JPY"]]
)
def test_another_currency_is_refused(books, lines):
    with pytest.raises(InputError, match=r"usage.csv:2: .*US dollars"):
        books.read(*lines)


def test_a_column_of_dollars_is_read_beside_the_currency_that_was_paid(books):
    assert books.read("cost,currency,cost_usd", "0.9,EUR,1").rows[0].cost == 10**12


@pytest.mark.parametrize(
    ("header", "cells", "microdollars"),
    [
        # 200 uncached tokens at $1 a million, 800 cached at $0.10, and 20 of output at $5.
        ("input_tokens,input_cached_tokens,output_tokens", "1000,800,20", 380),
        ("prompt_tokens,cached_tokens,completion_tokens", "1000,800,20", 380),
        ("input_tokens,cache_read_input_tokens,output_tokens", "200,800,20", 380),
        ("input_tokens,cache_read_tokens,output_tokens", "200,800,20", 380),
        ("input_tokens,cache_read_tokens,output_tokens", "1000,0,20", 1100),
        ("input_tokens,cache_read_tokens,output_tokens", "1000,800,20", None),
        ("prompt_tokens,cache_read_input_tokens,completion_tokens", "1000,800,20", None),
        ("input_tokens,output_tokens,reasoning_tokens", "1000,20,15", 1100),
        ("input_tokens,output_tokens,reasoning_tokens", "1000,20,80", 1500),
        ("input_tokens,output_tokens,model", "1000,20,gpt-5.5-2026-04-23", 1100),
        ("input_tokens,output_tokens,model", "1000,20,gpt-5.5-pro", None),
    ],
)
def test_tokens_settle_an_attempt_only_where_their_price_is_certain(
    books, header, cells, microdollars
):
    books.call(MODEL, "1", outcome="unknown", request_id="r")
    found = books.reconcile(f"id,{header}", f"r,{cells}", settle=True)
    assert entries(books)[0].cost == (microdollars and microdollars * 10**6)
    assert found.unknown[0].note.startswith("cannot settle") is (microdollars is None)


def test_a_blank_row_does_not_confirm_a_cost(books):
    books.call(MODEL, "0.25", request_id="r")
    found = books.reconcile("id,cost", "r,")
    assert (found.matched, len(found.unchecked), found.unsure) == (0, 1, True)


@pytest.mark.parametrize(
    ("cells", "verdict"), [("0.25,,", "unsure"), ("0.25,100,20", "agrees"), ("0.25,9,9", "differs")]
)
def test_an_unpriced_call_is_compared_by_its_tokens_or_not_at_all(books, cells, verdict):
    books.call(MODEL, None)
    assert books.verdict("cost,input,output", cells) == verdict


CHARGES = "2026-01-02,gpt-5.5,0.25", "2026-01-02,gpt-5.5,0.50"


@pytest.mark.parametrize(
    "rows",
    [
        [*CHARGES, "Total,,0.75"],
        [*CHARGES, ",Grand Total,0.75"],
        [*CHARGES, "Total,all models,USD 0.75"],
        [*CHARGES, "Summe,,0.75"],
        [*CHARGES, ",,0.75"],
        ["Total (January),,0.75", *CHARGES],
        [CHARGES[0], "2026-01-02,Subtotal,0.25", CHARGES[1], ",gpt-5.5 Total,0.75"],
    ],
)
def test_a_row_of_totals_is_never_spending(books, rows):
    found = books.read("date,model,cost", *rows)
    assert [row.cost for row in found.rows] == [25 * 10**10, 50 * 10**10]
    assert {warning.code for warning in found.warnings} == {"rows_left_out"}


def test_a_row_of_totals_is_named(books):
    [warning] = books.read("date,model,cost", "Total,,0.75", *CHARGES).warnings
    assert "usage.csv:2: a row of totals" in warning.message


@pytest.mark.parametrize("last", [",,0.80", "2026-01-03,total-recall-7b,0.75"])
def test_a_last_row_that_is_no_total_is_kept(books, last):
    assert len(books.read("date,model,cost", *CHARGES, last).rows) == 3


@pytest.mark.parametrize("value", [0, "r", {"a": 1}])
def test_a_field_with_no_name_is_not_taken_for_a_missing_column(books, value):
    [row] = books.read([{"": value, "cost": 0.25}]).rows
    assert (row.has_id, row.model, row.day, row.input) == (False, None, None, None)
    with pytest.raises(InputError, match="--column id=: give one of"):
        books.read([{"": value, "cost": 0.25}], id="")


def test_a_row_with_a_field_named_data_is_not_a_page(books):
    assert books.read([{"cost": 0.25, "data": {"cost": 9}}]).rows[0].cost == 25 * 10**10


def test_a_null_that_a_script_wrote_as_a_word_is_blank(books):
    header = "start_time_iso,amount_value,amount_currency,line_item"
    found = books.read(header, "2026-01-01,NaN,nan,None", "2026-01-02,0.25,usd,null")
    assert ([row.model for row in found.rows], len(found.idle)) == ([None], 1)


def test_an_amount_that_no_bill_could_have_is_refused(books):
    with pytest.raises(InputError, match="too large for a cost"):
        books.read("id,cost", "r,1e999")
