from decimal import Decimal

import pytest

from evalledger.engine.providers.stated_cost import read_cost

MODEL = "openrouter:anthropic/claude-sonnet-4.6"
PERMASLUG = "anthropic/claude-4.6-sonnet-20260217"
HEADER = (
    "generation_id,created_at,cost_total,cost_web_search,cost_cache,byok_usage_inference,"
    "tokens_prompt,tokens_completion,tokens_reasoning,tokens_cached,model_permaslug,cancelled"
)


def row(id, cost, upstream="0", cancelled="false"):
    return (
        f"{id},2026-01-02 10:00:01.040,{cost},,-0.01,{upstream},100,20,5,0,{PERMASLUG},{cancelled}"
    )


def generation(**fields):
    usual = {
        "id": "gen-1",
        "request_id": "req-9",
        "tokens_prompt": 91,
        "tokens_completion": 17,
        "native_tokens_prompt": 100,
        "native_tokens_completion": 20,
        "is_byok": False,
    }
    return {"data": usual | fields}


def settled_costs(books):
    return [entry.cost for entry in books.journal.state.ledger.entries.values()]


@pytest.mark.parametrize(
    ("booked", "verdict"),
    [("0.0003779", "agrees"), ("0.000377", "agrees"), ("0.000379", "differs")],
)
def test_costs_are_cut_off_at_six_decimals_and_not_rounded(books, booked, verdict):
    books.call(MODEL, booked, reply_id="gen-1")
    assert books.verdict(HEADER, row("gen-1", "0.000377")) == verdict


@pytest.mark.parametrize("fee", ["0", "0.00105"])
def test_an_own_key_call_costs_its_fee_and_its_upstream_cost_as_its_reply_does(books, fee):
    reply = {"cost": fee, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.021}}
    books.call(MODEL, read_cost(reply), reply_id="gen-1")
    day = {"date": "2026-01-02 00:00:00", "model_permaslug": PERMASLUG, "requests": 1}
    for export in (
        [HEADER, row("gen-1", fee, "0.021")],
        [generation(total_cost=float(fee), is_byok=True, upstream_inference_cost=0.021)],
        [{"data": [day | {"usage": float(fee), "byok_usage_inference": 0.021}]}],
        ["Date,Slug,Usage,BYOK Usage", f"2026-01-02,anthropic/claude-sonnet-4.6,{fee},0.021"],
    ):
        assert books.verdict(*export) == "agrees", export
    assert books.verdict(HEADER, row("gen-1", fee, "0.023")) == "differs"


def test_an_upstream_cost_without_an_own_key_is_not_added(books):
    books.call(MODEL, "0.021", reply_id="gen-1")
    assert books.reconcile(generation(total_cost=0.021, upstream_inference_cost=0.021)).matched == 1


def test_an_unknown_own_key_call_settles_at_both_parts(books):
    books.call(MODEL, "1", outcome="unknown", reply_id="gen-1")
    books.reconcile(HEADER, row("gen-1", "0.00105", "0.021"), settle=True)
    assert settled_costs(books) == [22_050_000_000]


@pytest.mark.parametrize(
    "export",
    [
        [generation(total_cost=0.001, is_byok=True, upstream_inference_cost=None)],
        [HEADER, row("gen-1", "", "0.021")],
        [HEADER, row("gen-1", "", cancelled="true")],
    ],
)
def test_a_part_of_a_cost_settles_nothing(books, export):
    books.call(MODEL, "1", outcome="unknown", reply_id="gen-1")
    found = books.reconcile(*export, settle=True)
    assert (found.settled, settled_costs(books)) == (0, [None])
    assert found.unknown[0].note.startswith("cannot settle: it ")


def test_a_fee_alone_neither_agrees_nor_differs(books):
    books.call(MODEL, "0.022", reply_id="gen-1")
    assert books.verdict(generation(total_cost=0.001, is_byok=True)) == "unsure"


@pytest.mark.parametrize(("cost", "pico"), [("0", 0), ("0.000150", 150_000_000)])
def test_a_cancelled_call_settles_at_its_charge_and_not_at_its_tokens(books, cost, pico):
    books.call(MODEL, "1", outcome="unknown", reply_id="gen-1")
    books.reconcile(HEADER, row("gen-1", cost, cancelled="true"), settle=True)
    assert settled_costs(books) == [pico]


@pytest.mark.parametrize(
    ("costs", "verdict"),
    [(["0.004"], "unsure"), (["0.02"], "differs"), (["0.004", "0.004"], "differs")],
)
def test_a_row_that_may_be_a_lost_reply_is_no_difference_and_settles_nothing(books, costs, verdict):
    books.call(MODEL, "0.01", outcome="unknown")
    rows = [row(f"gen-{n}", cost, cancelled="true") for n, cost in enumerate(costs)]
    assert books.verdict(HEADER, *rows, settle=True) == verdict
    assert settled_costs(books) == [None]


def test_a_generation_that_was_not_charged_is_listed_and_is_no_difference(books):
    books.call(MODEL, "0.001", reply_id="gen-1")
    found = books.reconcile(HEADER, row("gen-1", "0.001"), row("gen-2", "0", cancelled="true"))
    assert found.agrees
    assert [charge.note for charge in found.only_provider] == ["cancelled; not charged"]


def test_a_call_that_the_export_lacks_differs_unless_it_went_to_another_provider(books):
    books.call(MODEL, "0.001", reply_id="gen-1")
    books.call(MODEL, "0.002", reply_id="gen-2")
    books.call("anthropic:claude-sonnet-4-6", "0.003", reply_id="msg-3")
    found = books.reconcile(HEADER, row("gen-1", "0.001"))
    assert (found.agrees, found.unsure) == (False, False)
    assert [charge.request_id for charge in found.only_ledger] == ["gen-2"]
    assert [part.settled_usd for part in found.not_compared] == [Decimal("0.003")]
