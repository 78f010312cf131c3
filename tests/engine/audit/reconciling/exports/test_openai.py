from decimal import Decimal

import pytest

from evalledger.engine.errors import InputError
from evalledger.journal.usage import Usage

JANUARY_2 = 1767312000  # 20,455 days after 1 January 1970.
HOUR = 3600
DAY = 24 * HOUR
TIMES = "start_time,end_time,start_time_iso,end_time_iso"
COSTS = f"{TIMES},amount_value,amount_currency,line_item,project_id"
USAGE = f"{TIMES},num_model_requests,model,input_tokens,output_tokens,input_cached_tokens"
FIRST = f"{JANUARY_2 - DAY},{JANUARY_2},2026-01-01T00:00:00+00:00,2026-01-02T00:00:00+00:00"
SECOND = f"{JANUARY_2},{JANUARY_2 + DAY},2026-01-02T00:00:00,2026-01-03T00:00:00"


def bucket(*results, start=JANUARY_2, width=DAY):
    return {"object": "bucket", "start_time": start, "end_time": start + width, "results": results}


def page(*buckets, has_more=False):
    return {"object": "page", "data": buckets, "has_more": has_more, "next_page": None}


def cost(value, line_item=None, currency="usd"):
    amount = {"value": value, "currency": currency}
    return {"object": "organization.costs.result", "amount": amount, "line_item": line_item}


def used(input=100, output=20, cached=0):
    return {
        "object": "organization.usage.completions.result",
        "input_tokens": input,
        "output_tokens": output,
        "input_cached_tokens": cached,
        "num_model_requests": 1,
        "model": None,
    }


@pytest.mark.parametrize(
    "export",
    [
        [COSTS, f"{FIRST},,,,", f"{SECOND},0.001000000000000000000000,usd,,proj_a"],
        [USAGE, f"{FIRST},,,,,", f"{SECOND},1.0,gpt-5.5-2026-04-23,100.0,20.0,0.0"],
        [page(bucket(start=JANUARY_2 - DAY), bucket(cost(0.001)))],
        [page(bucket(start=JANUARY_2 - DAY), bucket(used()))],
    ],
)
def test_an_idle_day_is_counted_as_one_and_has_no_total(books, export):
    books.call("openai:gpt-5.5", "0.001")
    found = books.reconcile(*export)
    assert (found.agrees, found.provider, found.rows, found.idle_rows) == (True, "OpenAI", 2, 1)
    assert [total.day for total in found.totals] == ["2026-01-02"]
    assert found.warnings == []


@pytest.mark.parametrize("model", ["openai:gpt-5.5", "openai-compatible:gpt-5.5"])
@pytest.mark.parametrize(
    "export",
    [
        [COSTS, f"{FIRST},,,,", f"{SECOND},,,,"],
        [TIMES, FIRST, SECOND],
        [page(bucket())],
        [page(bucket(cost(0.0)))],
        [COSTS, f"{SECOND},0,usd,,"],
    ],
)
def test_idle_days_differ_from_a_ledger_that_spent_in_them(books, model, export):
    books.call(model, "0.001")
    assert books.verdict(*export) == "differs"


def test_idle_days_do_not_agree_with_calls_that_have_no_price(books):
    books.call("openai:gpt-9", None)
    assert books.verdict(TIMES, SECOND) == "unsure"


@pytest.mark.parametrize("zero", ["0E-6176", "0e-6176", "0.00E+00", "-0E-6176", "0E+6111"])
def test_zero_is_zero_whatever_its_exponent(books, zero):
    [row] = books.read(COSTS, f"{SECOND},{zero},usd,,").rows
    assert row.cost == 0
    assert row.contradicts(10**6)


def test_a_models_line_items_make_one_total(books):
    books.call("openai-responses:gpt-5.5", "0.0321", served_model="gpt-5.5-2026-04-23")
    books.call("openai:gpt-5.5-mini", "0.004")
    found = books.reconcile(
        COSTS,
        f'{SECOND},0.0100,usd,"gpt-5.5-2026-04-23, input",a',
        f'{SECOND},0.0001,usd,"gpt-5.5-2026-04-23, cached input",a',
        f'{SECOND},0.0220,usd,"priority | gpt-5.5-2026-04-23, output_tokens",b',
        f'{SECOND},0E-6176,usd,"gpt-5.5-mini-2026-05-01, cached input",a',
        f'{SECOND},0.0050,usd,"gpt-5.5-mini-2026-05-01, output",a',
    )
    assert [(total.model, total.provider_usd, total.agrees) for total in found.totals] == [
        ("gpt-5.5-2026-04-23", Decimal("0.0321"), True),
        ("gpt-5.5-mini-2026-05-01", Decimal("0.005"), False),
    ]


@pytest.mark.parametrize(
    ("booked", "totals"),
    [
        ("0.03", [("gpt-5.5 + web search tool calls", True)]),
        ("0.02", [("gpt-5.5", True), ("web search tool calls", False)]),
        ("0.04", [("gpt-5.5", False), ("web search tool calls", False)]),
    ],
)
def test_search_fees_agree_only_where_the_calls_costs_include_them(books, booked, totals):
    books.call("openai:gpt-5.5", booked)
    results = cost(0.02, "gpt-5.5, output"), cost(0.01, "web search tool calls")
    found = books.reconcile(page(bucket(*results)))
    assert [(total.model, total.agrees) for total in found.totals] == totals


@pytest.mark.parametrize(
    ("result", "note"),
    [
        (used(1000, 20, cached=800), ""),
        (used(1800, 20, cached=800), "tokens: 1,020 here, 1,820 there"),
        (used(20, 1000, cached=0), "output tokens: 20 here, 1,000 there"),
        (used(1000, 20, cached=0), "cached tokens: 800 here, 0 there"),
    ],
)
def test_cached_tokens_are_inside_the_input_and_reasoning_inside_the_output(books, result, note):
    books.call("openai:gpt-5.5", "0.001", usage=Usage(200, 800, output=20, reasoning=15))
    [total] = books.reconcile(page(bucket(result))).totals
    assert (total.agrees, total.note) == (not note, note)


def test_a_count_of_requests_that_is_not_the_ledgers_is_shown(books):
    books.call("openai:gpt-5.5", "0.001")
    [total] = books.reconcile(USAGE, f"{SECOND},3.0,gpt-5.5,100.0,20.0,0.0").totals
    assert (total.ledger_requests, total.provider_requests) == (1, 3)
    assert total.note == "requests: 1 here, 3 there"


def test_the_hours_of_a_day_make_one_total(books):
    books.call("openai:gpt-5.5", "0.001", at="2026-01-02T10:59")
    books.call("openai:gpt-5.5", "0.001", at="2026-01-02T11:00")
    books.call("openai:gpt-5.5", "0.001", at="2026-01-02T12:00")
    hours = [bucket(used(), start=JANUARY_2 + hour * HOUR, width=HOUR) for hour in (10, 11)]
    found = books.reconcile(page(*hours))
    assert [(each.day, each.provider_tokens, each.agrees) for each in found.totals] == [
        ("2026-01-02", 240, True)
    ]
    assert [part.attempts for part in found.not_compared] == [1]


@pytest.mark.parametrize(
    "export",
    [
        [page(bucket(cost(0.003), start=JANUARY_2 + 8 * HOUR))],
        ["start_time_iso,amount_value,amount_currency", "2026-01-02T00:00:00-08:00,0.003,usd"],
        ["start_time,end_time,cost", "2026-01-02 08:00,2026-01-03 08:00,0.003"],
    ],
)
def test_a_bucket_that_is_no_utc_day_is_compared_as_it_is(books, export):
    books.call("openai:gpt-5.5", "0.001", at="2026-01-02T08:00")
    books.call("openai:gpt-5.5", "0.002", at="2026-01-03T07:59")
    [total] = books.reconcile(*export).totals
    assert (total.day, total.agrees) == ("2026-01-02 08:00 to 2026-01-03 08:00", True)


@pytest.mark.parametrize(("second_day", "verdict"), [(0.001, "unsure"), (0.002, "differs")])
def test_a_call_across_midnight_may_be_billed_on_either_day(books, second_day, verdict):
    books.call("openai:gpt-5.5", "0.001", at="2026-01-01T23:59:59", ms=2000)
    assert books.verdict(page(bucket(start=JANUARY_2 - DAY), bucket(cost(second_day)))) == verdict


ONE = page(bucket(cost(0.001), start=JANUARY_2 - DAY), has_more=True)
TWO = page(bucket(cost("0.0020000")))


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        ([[ONE, TWO]], "pages.json"),
        ([[TWO, ONE]], "pages.json"),
        ([ONE, TWO], "pages.jsonl"),
        ([ONE, TWO], "pages.txt"),
        ([{"pages": [ONE, TWO]}], "pages.json"),
        ([[*ONE["data"], *TWO["data"]]], "buckets.json"),
    ],
)
def test_several_pages_are_one_export(books, lines, name):
    found = books.read(*lines, name=name)
    assert [(row.day, row.cost) for row in sorted(found.rows, key=lambda row: row.day)] == [
        ("2026-01-01", 10**9),
        ("2026-01-02", 2 * 10**9),
    ]
    assert found.warnings == []


def test_one_bucket_alone_keeps_its_time(books):
    assert [row.day for row in books.read(bucket(cost(1), cost(2))).rows] == ["2026-01-02"] * 2


@pytest.mark.parametrize(
    ("booked", "verdict"), [("0.001", "unsure"), ("0.002", "unsure"), ("0.0005", "differs")]
)
def test_an_export_with_more_pages_to_come_never_agrees(books, booked, verdict):
    books.call("openai:gpt-5.5", booked, at="2026-01-01T10:00")
    assert books.verdict(ONE) == verdict
    assert [warning.code for warning in books.reconcile(ONE).warnings] == ["more_pages"]


def test_the_days_of_a_missing_page_are_not_taken_to_be_idle(books):
    books.call("openai:gpt-5.5", "0.001", at="2026-01-01T10:00")
    books.call("openai:gpt-5.5", "0.002")
    found = books.reconcile([ONE, page(bucket(start=JANUARY_2 + DAY))])
    assert [(part.first_day, part.settled_usd) for part in found.not_compared] == [
        ("2026-01-02", Decimal("0.002"))
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([TWO, TWO], f":2: the bucket that starts at {JANUARY_2} is in the file twice"),
        ([ONE, {"error": {"message": "slow down"}}], ":2: this is the provider's error"),
        ([page(bucket(cost(1, currency="eur")))], r':1 \(row 1\): the currency is "eur"'),
        ([page(bucket(cost(1), width=0))], "the bucket ends at .* not after its start"),
        ([page(bucket(7))], ":1: each result must be a JSON object"),
        ([page(bucket({"images": 2, "num_model_requests": 2}))], "no column holds a cost"),
        ([page()], "no rows"),
    ],
)
def test_pages_that_cannot_be_summed_are_refused(books, lines, cause):
    with pytest.raises(InputError, match=cause):
        books.read(*lines)


def test_a_result_of_neither_cost_nor_tokens_is_not_idle(books):
    images = {"images": 2, "num_model_requests": 2}
    assert books.verdict(page(bucket(used(0, 0), images))) == "unsure"


def test_a_result_whose_amount_is_null_is_not_idle(books):
    books.call("openai:gpt-5.5", "0.001")
    assert books.verdict(page(bucket(cost(None)))) == "unsure"
