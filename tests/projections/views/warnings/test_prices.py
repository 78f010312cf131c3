import pytest
from msgspec.structs import replace

from evalledger.journal.events import AttemptCompleted, Exchange
from evalledger.journal.prices import Price
from evalledger.journal.usage import Usage
from evalledger.projections.views.warnings.prices import about_prices
from support.records import Records, endpoint, endpoints


def listed(name, **fields):
    return Price((), "table", matched=f"azure:{name}", **fields)


def warnings(records):
    return {notice.code: notice.message for notice in about_prices(records.state)}


def after(served, name="gpt-4o", price=None, **completion):
    small = endpoint("small", name=name, price=price or listed("gpt-4o"))
    records = Records.running(frozen=endpoints(small))
    records.settle(records.start(), usage=Usage(1), served_model=served, **completion)
    return warnings(records)


@pytest.mark.parametrize("served", ["gpt-5.5-2026-04-23", "gpt-4o-mini", "our-own"])
def test_another_model_that_was_counted_at_this_ones_price_is_warned_of(served):
    assert after(served) == {
        "served_model_price": f'Replies for "small" came from {served}, but were counted at the '
        "price of gpt-4o. Set its price to the right model's name, or to its rates."
    }


def test_another_model_that_was_counted_at_its_own_price_is_told_with_the_setting():
    message = after("gpt-5.5-x", other_prices={"gpt-5.5-x": listed("gpt-5.5")})
    assert message["served_model_price"].endswith("set price: azure:gpt-5.5.")


@pytest.mark.parametrize(
    ("served", "changes"),
    [
        (None, {}),
        ("gpt-4o-2024-08-06", {}),
        ("gpt-4o", {"name": "an-alias"}),
        ("an-alias", {"other_prices": {"an-alias": listed("gpt-4o")}}),
        ("gpt-4o-2024-05-13", {"other_prices": {"gpt-4o-2024-05-13": listed("gpt-4o-2024-05-13")}}),
        ("gpt-5.5", {"price": Price((), "file")}),
        ("gpt-5.5", {"price": listed("gpt-4o", named="gpt-4o")}),
        ("gpt-5.5", {"table_cost": 5}),
    ],
)
def test_a_snapshot_an_alias_a_given_price_or_a_stated_cost_is_no_cause(served, changes):
    assert after(served, **changes) == {}


@pytest.mark.parametrize(
    ("served", "codes"),
    [(None, ["price_guessed"]), ("gpt-4o-ultra", ["price_guessed"]), ("gpt-4o-2024-08-06", [])],
)
def test_a_guessed_price_is_warned_of_unless_the_replies_bear_it_out(served, codes):
    assert list(after(served, "gpt-4o-ultra", listed("gpt-4o", guessed=True))) == codes


@pytest.mark.parametrize(
    ("completion", "named", "left"),
    [
        ({"other_prices": {"gpt-5.5": listed("gpt-5.5")}}, "gpt-5.5", []),
        ({}, "gpt-4o", []),
        (
            {},
            "gpt-5.5",
            ['Replies for "small" came from gpt-5.5, but were counted at the price of gpt-4o.'],
        ),
    ],
)
def test_once_the_price_is_set_only_what_was_counted_wrongly_is_told(completion, named, left):
    small = endpoint("small", name="gpt-4o", price=listed("gpt-4o"))
    records = Records.running(frozen=endpoints(small))
    records.settle(records.start(), usage=Usage(1), served_model="gpt-5.5", **completion)
    records.freeze(frozen={"edited": replace(small, price=listed(named, named=named))})
    records.start_run()
    assert list(warnings(records).values()) == left


def test_attempts_with_a_fee_that_is_not_known_are_counted():
    records = Records.running()
    for doubts in (("search_fee",), (), ("search_fee", "other_model")):
        records.settle(records.start(), cost_doubts=doubts)
    found = warnings(records)
    assert found["unpriced_fees"].startswith('2 attempts on "small" made searches')
    assert found["unpriced_rounds"].startswith('1 attempt on "small" ran partly on another')


def test_a_cost_that_could_not_be_read_is_warned_of_until_it_is_reconciled():
    records = Records.running()
    attempt = records.start()
    records.add(AttemptCompleted(attempt, "unknown", 0, Exchange(), cost_doubts=("unread_cost",)))
    assert list(warnings(records)) == ["unread_cost"]
    records.reconcile(attempt, 3)
    assert warnings(records) == {}
