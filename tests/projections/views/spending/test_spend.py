import json
import subprocess
import sys
from decimal import Decimal

import pytest

from evalledger.journal.usage import Usage
from evalledger.projections.formatting import to_json
from evalledger.projections.views.spending.dimensions import DIMENSIONS
from evalledger.projections.views.spending.spend import Attempts, Tokens, combine, spend, total
from support.records import ENDPOINTS, Records, cents, endpoint, endpoints, program_journal

DAY = 86_400_000


def dollars_of(totals):
    return totals.settled_usd, totals.unknown_usd, totals.held_usd


@pytest.fixture
def mixed():
    """Every outcome, with a different number of attempts and of cents for each."""
    records = Records.running(frozen=ENDPOINTS | endpoints(endpoint("fake", provider="simulated")))
    records.pay(1, usage=Usage(1, 2, 3, 1, 5, 4), credits=Decimal("0.1"))
    records.pay(2, usage=Usage(10, 20, 30, 10, 50, 40), credits=Decimal("0.2"), model="large")
    records.pay(4, model="fake")
    records.pay(None, role="judge")
    for _ in range(3):
        records.void(records.start(500, call="x"))
    records.lose(records.start(20, call="x"))
    records.abandon(records.start(40, role="panel"))
    records.start(100)
    return records


@pytest.mark.parametrize("by", [(), ("role", "model"), ("attempt",), tuple(DIMENSIONS)], ids=len)
def test_the_totals_are_the_same_however_they_are_grouped(mixed, by):
    found = spend(mixed, by)
    assert dollars_of(found) == (cents(7), cents(60), cents(100))
    assert found.attempts == Attempts(
        total=10, settled=4, void=3, unknown=2, open=1, unpriced=1, retries=3, simulated=1
    )
    assert found.tokens == Tokens(input=11, cache_read=22, cache_write=33, output=55, reasoning=44)
    assert (found.tokens.total, str(found.credits), found.simulated) == (121, "0.3", True)
    assert (found.by, bool(found.groups)) == (list(by), bool(by))


def test_the_default_groups_are_by_role_then_model_in_order(mixed):
    groups = spend(mixed).groups
    assert [(each.role, each.model, each.attempts.total, each.simulated) for each in groups] == [
        ("arm", "fake", 1, True),
        ("arm", "large", 1, False),
        ("arm", "small", 6, False),
        ("judge", "small", 1, False),
        ("panel", "small", 1, False),
    ]


GROUPINGS = {
    "role": {"arm": 9, "judge": 2, "program": 4},
    "model": {"large": 2, "small": 13},
    "arm": {"new": 10, "old": 1, None: 4},
    "grader": {"tone": 2, None: 13},
    "case": {"a": 10, "b": 1, None: 4},
    "run": {1: 3, 2: 4, 3: 8},
    "revision": {1: 7, 2: 8},
    "round": {None: 15},
    "outcome": {"settled": 15},
    "experiment": {"trial": 15},
    "month": {"2026-01": 3, "2026-02": 12},
    "day": {"2026-01-01": 3, "2026-02-03": 12},
    "retry": {False: 7, True: 8},
    "batched": {False: 15},
    "attempt": {"j0-4": 1, "j0-6": 2, "j0-9": 4, "j0-13": 8},
}


@pytest.mark.parametrize("name", DIMENSIONS)
def test_each_grouping_splits_the_cost_in_order_with_none_last(name):
    records = Records.running()
    records.settle(records.start(case="b", call="x"), 1, reply=None)
    records.pay(2, role="judge", model="large", arm="new", grader="tone")
    records.wait(33 * DAY)
    records.start_run()
    records.pay(4, role="program")
    records.freeze()
    records.start_run()
    records.pay(8, arm="new", call="x")
    expected = list(GROUPINGS[name].items())
    if name == "attempt":
        expected.sort()  # Ids are text.
    groups = spend(records, [name]).groups
    assert [(getattr(group, name), group.settled_usd * 100) for group in groups] == expected


def test_a_day_runs_from_midnight_utc_and_an_attempt_belongs_to_the_day_it_started():
    records = Records.running()
    records.wait(DAY - 1)
    late = records.start()
    records.wait(1)
    records.settle(late, 1)
    records.pay(2)
    by_day = {group.day: group.settled_usd for group in spend(records, ["day"]).groups}
    assert by_day == {"2026-01-01": cents(1), "2026-01-02": cents(2)}


def test_a_groups_json_has_only_the_dimensions_asked_for(mixed):
    [group] = json.loads(to_json(spend(mixed, ["grader"])))["groups"]
    assert group.keys() & DIMENSIONS == {"grader"}


def test_an_unknown_grouping_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"grouped by 'colour'\. Choose from: role, model, arm"):
        spend(Records(), ["role", "colour"])


def test_an_empty_ledger_has_spent_zero_and_not_an_unknown_amount():
    found = spend(Records())
    assert (dollars_of(found), found.groups, found.simulated) == ((0, 0, 0), [], False)
    assert (found.attempts, found.tokens, str(found.credits)) == (Attempts(), Tokens(), "0")


@pytest.mark.parametrize("by", [(), ("outcome",), ("attempt",)], ids=str)
def test_a_figure_is_none_if_all_its_attempts_are_unpriced_and_no_longer_once_one_is_free(by):
    records = Records.running()
    records.pay(None)
    records.lose(records.start(None))
    records.start(None)
    records.void(records.start(None))
    assert dollars_of(spend(records, by)) == (None, None, None)
    records.pay(0)
    found = spend(records, by)
    assert (dollars_of(found), found.attempts.unpriced) == ((0, None, None), 3)


@pytest.mark.parametrize(
    ("each", "expected"), [("50", "100"), ("0.750", "1.5"), ("0.001", "0.002")]
)
def test_credits_are_added_exactly_and_written_with_no_padding(each, expected):
    records = Records.running()
    records.pay(credits=Decimal(each))
    records.pay(credits=Decimal(each))
    assert str(spend(records).credits) == expected


def test_combining_the_totals_of_any_two_parts_gives_the_total_of_the_whole(mixed):
    ledger = mixed.state.ledger
    entries = list(ledger.entries.values())
    for cut in range(len(entries) + 1):
        parts = [total(ledger, entries[:cut]), total(ledger, entries[cut:])]
        assert combine(parts) == total(ledger, entries)
    assert combine([]) == total(ledger, [])


def test_a_programs_calls_have_no_arm_grader_or_case():
    [group] = spend(program_journal(), ["role", "arm", "grader", "case"]).groups
    assert (group.role, group.arm, group.grader, group.case) == ("program", None, None, None)
    assert dollars_of(group) == (cents(3), cents(7), 0)


def test_spend_loads_none_of_the_statistics():
    script = "import sys, evalledger.projections.views.spending.spend; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name.split(".")[2] for name in loaded if name.startswith("evalledger.projections.")}
    assert ours == {"folds", "formatting", "views"}
