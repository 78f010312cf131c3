import pytest

from evalledger.journal.events import (
    AllowanceGranted,
    BudgetSet,
    DayUse,
    Mark,
    MemberJoined,
    MemberLeft,
    Record,
    UseReported,
)
from evalledger.projections.folds.allowances import utc_day
from evalledger.projections.folds.shared_budget import SharedBudget

MONTHLY = BudgetSet(100, "month")
DAY = "2026-03-31"


def budget_of(*events):
    budget = SharedBudget()
    joined = [MemberJoined(name, name, f"../{name}", 1) for name in "ab"]
    for position, event in enumerate([MONTHLY, *joined, *events], 1):
        budget.apply(Record("", position, 0, event))
    return budget


def granted(usd, member="a", day=DAY):
    return AllowanceGranted(member, day, usd)


def used(allowance=0, member="a", day=DAY, in_flight=0, **use):
    return UseReported(member, {day: DayUse(**use)}, Mark(1, ""), allowance, in_flight)


@pytest.mark.parametrize(
    ("events", "room"),
    [
        pytest.param([granted(30), granted(20, "b")], 50, id="allowances count in full"),
        pytest.param([granted(30), granted(40)], 60, id="a grant replaces the last"),
        pytest.param([granted(30), used(30, settled=10)], 70, id="use is inside its allowance"),
        pytest.param([granted(30), used(12, settled=10)], 88, id="spare is handed back"),
        pytest.param([granted(30), used(90, settled=10)], 70, id="a report raises no allowance"),
        pytest.param([granted(30), used(30, settled=130)], -30, id="an overrun counts"),
        pytest.param([granted(30), *[used(settled=10)] * 2], 90, id="a repeat counts once"),
        pytest.param(
            [granted(30), used(30, settled=1, unknown=2, held=4), MemberLeft("a", "ended")],
            93,
            id="unknowns and batches outlast their run",
        ),
        pytest.param(
            [granted(30), used(30, settled=1, held=4), MemberLeft("a", "written_off")],
            70,
            id="a write-off frees nothing",
        ),
    ],
)
def test_the_room_left(events, room):
    assert budget_of(*events).room(MONTHLY, DAY) == room


def test_any_period_has_its_right_total_whatever_it_was_when_the_money_was_spent():
    days = {"2026-02-28": 1, "2026-03-01": 2, DAY: 4}
    budget = budget_of(*(used(day=day, settled=usd) for day, usd in days.items()))
    rooms = [budget.room(BudgetSet(100, per), DAY) for per in ("day", "month", None)]
    assert rooms == [96, 94, 93]


def test_a_call_in_flight_at_the_turn_settles_to_the_old_month():
    turn = [granted(30), used(30, held=20), granted(50, day="2026-04-01")]
    assert budget_of(*turn).room(MONTHLY, DAY) == 80
    after = budget_of(*turn, used(50, settled=5))
    assert (after.room(MONTHLY, DAY), after.room(MONTHLY, "2026-04-01")) == (95, 50)


def test_a_grant_fits_only_beside_the_others_and_only_for_a_run_that_has_not_left():
    budget = budget_of(granted(30), granted(50, "b"))
    assert budget.fits(granted(50)) and not budget.fits(granted(51))
    assert not budget_of(MemberLeft("a", "ended")).fits(granted(1))


def test_a_run_may_hand_back_its_spare_and_its_calls_in_flight_but_not_its_batches():
    member = budget_of(granted(30), used(30, settled=5, held=15, in_flight=3)).members["a"]
    assert (member.may_hand_back("2026-03"), member.may_hand_back("2026-04")) == (13, 0)


def test_days_turn_at_midnight_utc():
    midnight = 1_775_001_600_000
    assert (utc_day(midnight - 1), utc_day(midnight)) == (DAY, "2026-04-01")
