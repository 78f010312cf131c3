from decimal import Decimal

import pytest

from evalledger.journal.usage import Usage

COSTS = "usage_date_utc,model,workspace,context_window,token_type,cost_usd,list_price_usd,cost_type"
USAGE = (
    "usage_date_utc,model_version,usage_input_tokens_no_cache,usage_input_tokens_cache_write_5m,"
    "usage_input_tokens_cache_write_1h,usage_input_tokens_cache_read,usage_output_tokens"
)
TIMES = {"starting_at": "2026-01-02T00:00:00Z", "ending_at": "2026-01-03T00:00:00Z"}
MODEL = "claude-sonnet-4-6"
TOKENS = {
    "uncached_input_tokens": 200,
    "cache_creation": {"ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 5},
    "cache_read_input_tokens": 400,
    "output_tokens": 40000,
    "server_tool_use": {"web_search_requests": 0},
}


def page(*data):
    return {"data": data, "has_more": False, "next_page": None}


def report(*results):
    return page(TIMES | {"results": results})


def cost(amount, model=MODEL, cost_type="tokens"):
    return {"amount": amount, "currency": "USD", "model": model, "cost_type": cost_type}


def console_row(usd, token_type="output", model="Claude Sonnet 4.6", cost_type="token"):
    return f"2026-01-02,{model},Default,≤ 200k,{token_type},{usd},9.99,{cost_type}"


@pytest.fixture(autouse=True)
def one_call(books):
    usage = Usage(200, cache_read=400, cache_write=35, cache_write_1h=5, output=40000)
    books.call(f"anthropic:{MODEL}", "0.60072", usage=usage)


@pytest.mark.parametrize(("output", "verdict"), [("0.60", "agrees"), ("0.62", "differs")])
def test_the_consoles_rows_by_type_of_token_are_each_rounded_to_the_cent(books, output, verdict):
    inputs = [console_row("0.00", kind) for kind in ("input_no_cache", "input_cache_read")]
    assert books.verdict(COSTS, *inputs, console_row(output)) == verdict


def test_a_rounded_zero_is_still_rounded_with_an_exponent(books):
    assert books.verdict(COSTS, console_row("6.0E-01"), console_row("0E-02")) == "agrees"


def test_a_charge_that_is_no_models_has_a_total_of_its_own(books):
    books.call("anthropic:claude-haiku-4-5", "0.25")
    fee = console_row("0.25", "--", "--", "code_execution")
    found = books.reconcile(COSTS, console_row("0.60"), fee)
    assert [(total.model, total.note) for total in found.totals] == [
        ("Claude Sonnet 4.6", ""),
        ("claude-haiku-4-5", "not in the export"),
        ("code execution", "not in the ledger"),
    ]


def test_searches_are_held_against_the_calls_that_made_them(books):
    books.call(f"anthropic:{MODEL}", "0.03", usage=Usage(100, searches=2))
    [total] = books.reconcile(report(cost("61.072"), cost("2", None, "web_search"))).totals
    assert (total.model, total.agrees) == (f"{MODEL} + web search", True)


@pytest.mark.parametrize(
    "export",
    [
        [USAGE, f"2026-01-02,{MODEL},200,30,5,400,40000"],
        [
            USAGE,
            f"2026-01-02 09:00,{MODEL},200,0,0,0,0",
            f"2026-01-02 10:00,{MODEL},0,30,5,400,4e4",
        ],
        [report(TOKENS | {"model": MODEL})],
        [report(TOKENS | {"model": None})],
        [page(TIMES | {"group": {"model": MODEL}, "usage": TOKENS | {"requests": 1}})],
    ],
)
def test_cached_tokens_are_beside_the_input(books, export):
    [total] = books.reconcile(*export).totals
    assert (total.provider_tokens, total.agrees, total.note) == (40635, True, "")


@pytest.mark.parametrize(
    "export",
    [
        [report(cost("60"), cost("0.06"), cost("0.012"))],
        [report(cost("60.072", None, None))],
        [[TIMES | cost("60.072")]],
        [
            page(
                TIMES | {"group": {"model": MODEL}, "cost": {"amount": "60.072", "currency": "USD"}}
            )
        ],
        ["starting_at,amount,currency", "2026-01-02T00:00:00Z,60.072,USD"],
        ["date,amount,cost_type,token_type", "2026-01-02,60.072,tokens,output_tokens"],
    ],
)
def test_the_apis_amounts_are_cents(books, export):
    found = books.reconcile(*export)
    assert (found.agrees, found.in_cents) == (True, True)
    assert [total.provider_usd for total in found.totals] == [Decimal("0.60072")]


def test_the_apis_amounts_are_exact_however_few_their_digits(books):
    assert books.verdict(report(cost("60"))) == "differs"


@pytest.mark.parametrize(
    "lines",
    [["starting_at,amount", "2026-01-02,$0.60"], ["starting_at,cost_usd", "2026-01-02,0.6"]],
)
def test_amounts_that_were_turned_into_dollars_and_say_so_are_dollars(books, lines):
    assert books.verdict(*lines) == "agrees"


def test_the_list_price_can_be_chosen_in_place_of_a_discounted_one(books):
    discounted = report(cost("48") | {"list_amount": "60.072"})
    assert books.verdict(discounted, cost="list_amount") == "agrees"
