"""Paid paths side by side, on a virtual clock. A call holds 100, costs 10 and takes a second."""

import asyncio
import os
import time
from contextlib import AsyncExitStack, suppress

import pytest
from structlog.testing import capture_logs

from evalledger.engine.audit.verifying.verify import verify
from evalledger.engine.paying.admission import Paused
from evalledger.engine.paying.sharing import budget_journal, share
from evalledger.engine.paying.sharing.budget_journal import BudgetJournal
from evalledger.engine.queries.budgets import BudgetPlace, fold_budget, status_of_budget
from evalledger.journal import Journal, lock
from evalledger.journal.errors import LockedError
from evalledger.journal.events import AllowanceGranted, MemberJoined
from evalledger.journal.money import to_usd
from evalledger.projections import replay
from evalledger.projections.folds.allowances import utc_day
from support.clock import virtually
from support.paying import Scripted, paid_path, reply

APRIL = 1_775_001_600


class Team:
    def __init__(self, folder):
        self.folder = folder
        self.place = BudgetPlace.of(folder / "team.yaml")
        self.clock = APRIL - 5000

    def set(self, picodollars, per="month"):
        self.place.file.write_text(f"budget: {{usd: {to_usd(picodollars)}, per: {per}}}")

    def run(self, name, endpoint, **options):
        return paid_path(self.folder / name, [endpoint], budget=self.place, **options)

    def budget(self):
        with Journal(self.place.folder) as journal:
            assert verify(journal).problems == []
            return fold_budget(journal)

    def grants(self):
        with Journal(self.place.folder) as journal:
            return [each for each in journal.records() if type(each.event) is AllowanceGranted]


@pytest.fixture
def team(tmp_path, monkeypatch):
    team = Team(tmp_path)

    def wall_clock():
        with suppress(RuntimeError):
            return team.clock + asyncio.get_running_loop().time()
        return team.clock

    monkeypatch.setattr(time, "time", wall_clock)
    return team


async def call_until_refused(path, endpoint, most=1000):
    for number in range(most):
        try:
            await path.call(endpoint.ask(f"{path.state.position} {number}"))
        except Paused:
            return number
    return most


@virtually
async def test_with_plenty_of_room_one_grant_covers_many_calls(team):
    team.set(100_000)
    endpoint = Scripted()
    async with team.run("a", endpoint) as path:
        await call_until_refused(path, endpoint, 30)
    assert [grant.event.usd for grant in team.grants()] == [100 + 1000]
    assert team.budget().counted("") == 300


@virtually
async def test_a_month_turns_in_mid_run(team):
    team.set(300)
    team.clock = APRIL - 4.5
    endpoint = Scripted()
    async with team.run("a", endpoint) as path:
        # March leaves 250. April's last call needs room for its hold beside the 200 spent.
        assert await call_until_refused(path, endpoint) == 5 + 21
        assert "for 2026-04" in path.reason_for_pause().reason
    assert team.budget().by_day == {"2026-03-31": 50, "2026-04-01": 210}
    with Journal(team.folder / "a") as journal:
        assert verify(journal).problems == []
        entries = list(replay(journal.records()).ledger.entries.values())
    in_flight = entries[4]
    assert (utc_day(in_flight.at), utc_day(in_flight.billed_by)) == ("2026-03-31", "2026-04-01")


@virtually
async def test_a_clock_that_is_set_back_does_not_bring_last_months_room_back(team):
    team.set(120)
    endpoint = Scripted()
    for team.clock, calls in ((APRIL + 60, 3), (APRIL - 3600, 0)):
        async with team.run("a", endpoint) as path:
            assert await call_until_refused(path, endpoint) == calls
        assert status_of_budget(team.place).period == "2026-04"


@virtually
async def test_a_machine_that_slept_into_a_new_month_spends_that_months_money(team):
    team.set(10_000)
    endpoint = Scripted()
    async with team.run("a", endpoint) as path:
        await path.call(endpoint.ask(1))
        team.clock = APRIL + 3600
        await path.call(endpoint.ask(2))
    assert team.budget().by_day == {"2026-03-31": 10, "2026-04-01": 10}


@virtually
async def test_an_edit_of_the_amount_holds_from_the_next_grant(team):
    team.set(120)
    endpoint = Scripted()
    async with team.run("a", endpoint, warn_only=True) as path:
        await call_until_refused(path, endpoint, 3)
        team.set(150)
        assert await call_until_refused(path, endpoint) == 3


@virtually
async def test_a_budget_that_is_spoilt_in_mid_run_stops_the_run(team):
    team.set(120)
    endpoint = Scripted()
    async with team.run("a", endpoint) as path:
        await path.call(endpoint.ask(1))
        team.set(120, per="week")
        assert await call_until_refused(path, endpoint) == 0
        assert "team.yaml:1: budget.per" in path.reason_for_pause().reason


@virtually
async def test_an_idle_run_hands_its_spare_to_one_that_waits(team):
    team.set(2000)
    small, large = Scripted(), Scripted(hold=1990)
    async with team.run("idle", small) as idle, team.run("b", large) as path:
        await idle.call(small.ask(1))
        assert team.budget().counted("") > 200
        await path.call(large.ask(1))
    assert large.sent_at[0] < 2


@virtually
async def test_runs_that_each_need_most_of_the_budget_take_turns_and_then_all_stop(team):
    team.set(190)
    endpoint = Scripted()
    async with AsyncExitStack() as stack:
        paths = [await stack.enter_async_context(team.run(name, endpoint)) for name in "abc"]
        with capture_logs() as logs:
            calls = await asyncio.gather(*(call_until_refused(path, endpoint) for path in paths))
    assert (sum(calls), endpoint.most_open) == (10, 1)
    assert any(each["event"].startswith("waiting for other runs") for each in logs)
    assert asyncio.get_running_loop().time() < 20


@virtually
async def test_a_wait_for_another_run_can_be_interrupted(team):
    team.set(150)
    endpoint = Scripted()
    async with team.run("a", endpoint) as first, team.run("b", endpoint) as second:
        calling = asyncio.create_task(first.call(endpoint.ask(1)))
        await asyncio.sleep(0.2)
        asyncio.get_running_loop().call_later(0.3, second.admission.stop, "interrupted", "")
        assert await call_until_refused(second, endpoint) == 0
        assert not calling.done()
        await calling


@virtually
async def test_a_cost_above_its_hold_is_counted_while_the_run_goes_on(team):
    team.set(2000)
    endpoint = Scripted(reply(cost=900))
    async with team.run("a", endpoint) as path:
        await path.call(endpoint.ask(1))
        await asyncio.sleep(0.5)
        assert team.budget().counted("") == 900


def test_a_turn_reads_only_new_events_and_forgets_one_that_was_not_written(team):
    mine, theirs = BudgetJournal(team.place), BudgetJournal(team.place)
    mine.create()
    with suppress(OSError), mine.turn():
        mine.append(MemberJoined("lost", "", "", 1))
        raise OSError
    with mine.turn():
        mine.append(MemberJoined("a", "", "", 1))
    with theirs.turn():
        theirs.append(MemberJoined("b", "", "", 1))
    mine.budget.members["a"].day = "not folded again"
    with mine.turn() as budget:
        assert {name: each.day for name, each in budget.members.items()} == {
            "a": "not folded again",
            "b": "",
        }


def test_the_event_loop_goes_on_while_the_budget_is_locked(team):
    team.set(1000)
    endpoint = Scripted()

    async def answer():
        return reply()

    endpoint._answer = answer

    async def run():
        async with team.run("a", endpoint) as path:
            with lock.acquire(team.place.folder):
                calling = asyncio.create_task(path.call(endpoint.ask(1)))
                await asyncio.sleep(0.05)
                assert not endpoint.sent_at
            await calling

    asyncio.run(run())
    assert team.budget().counted("") == 10


@virtually
async def test_a_busy_run_hands_back_its_allowance_when_the_budget_is_lowered(team):
    team.set(1_000_000)
    endpoint = Scripted()
    async with team.run("a", endpoint) as path:
        await call_until_refused(path, endpoint, 3)
        team.set(20)
        assert await call_until_refused(path, endpoint) == 1
        assert path.reason_for_pause().code == "limits.shared"


@virtually
async def test_a_run_gives_up_on_a_lock_that_is_kept_and_names_its_holder(team, monkeypatch):
    monkeypatch.setattr(lock, "_TRIES", 1)
    monkeypatch.setattr(share, "_MOST_LOCKED_TRIES", 3)
    team.set(1000)
    endpoint = Scripted()
    async with team.run("a", endpoint) as path:
        with lock.acquire(team.place.folder):
            assert await call_until_refused(path, endpoint) == 0
        assert f"process {os.getpid()} keeps the budget locked" in path.reason_for_pause().reason


@virtually
async def test_one_that_is_told_to_stop_hardly_waits_for_the_lock(team, monkeypatch):
    team.set(1000)
    tries = []

    def locked(*_, **__):
        tries.append(1)
        raise LockedError("locked")

    async with team.run("a", Scripted()) as path:
        monkeypatch.setattr(budget_journal, "Writer", locked)
        path.hurry.set()
    assert len(tries) == 2
