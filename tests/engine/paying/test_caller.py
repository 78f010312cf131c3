import asyncio

import pytest

from evalledger.engine.endpoints.endpoint import StillRunningError
from evalledger.engine.paying.admission import Paused
from evalledger.engine.paying.appender import now_ms
from evalledger.journal.events import Exchange
from evalledger.journal.prices import DAY_MS, Price, Rates, Tariff
from support.clock import virtually
from support.paying import Deferring, Scripted, paid_path, reply, usd


@pytest.mark.parametrize(("collects_in_slot", "most_open"), [(True, 2), (False, 10)])
@virtually
async def test_accepted_work_can_give_up_its_slot_but_keeps_its_hold(
    tmp_path, collects_in_slot, most_open
):
    endpoint = Deferring(hold=100)
    endpoint.collects_in_slot = collects_in_slot
    async with paid_path(tmp_path, [endpoint], [usd(1000)], concurrency=2) as path:
        await asyncio.gather(*(path.call(endpoint.ask(number)) for number in range(12)))
    assert endpoint.most_open == most_open and path.state.budget.used().usd == 120


@virtually
async def test_a_later_run_collects_what_an_earlier_one_submitted(tmp_path):
    class Slow(Deferring):
        async def collect(self, attempt, receipt):
            raise StillRunningError(f"{receipt.job_id} is slow")

    slow, ready = Slow(hold=100), Deferring(hold=100)
    async with paid_path(tmp_path, [slow], [usd(100)]) as path:
        with pytest.raises(Paused):
            await path.call(slow.ask("once"))
    assert path.reason_for_pause().code == "jobs" and path.state.budget.used().usd == 100
    async with paid_path(tmp_path, [ready], [usd(100)]) as path:
        assert (await path.call(ready.ask("once"))).reply.text == "42"
    assert not ready.sent_at and path.state.budget.used().usd == 10


@virtually
async def test_an_endpoint_that_waits_for_its_pace_does_not_hold_up_another(tmp_path):
    slow, quick = Scripted(rpm=1), Scripted(name="quick")
    async with paid_path(tmp_path, [slow, quick], concurrency=1) as path:
        await path.call(slow.ask(0))
        await asyncio.gather(path.call(slow.ask(1)), path.call(quick.ask(0)))
    assert quick.sent_at[0] < 2 and slow.sent_at[1] >= 60


@pytest.mark.parametrize(
    ("failure", "resends_unknown", "tries"),
    [
        (Exchange(500), True, 3),
        (Exchange(500), False, 3),
        (Exchange(error="lost"), True, 3),
        (Exchange(error="lost"), False, 1),
        (Exchange(413), True, 1),
    ],
)
@virtually
async def test_a_failure_is_tried_again_only_where_that_can_help_and_is_safe(
    tmp_path, failure, resends_unknown, tries
):
    endpoint = Scripted(failure, attempts=3)
    endpoint.resends_unknown = resends_unknown
    async with paid_path(tmp_path, [endpoint]) as path:
        assert (await path.call(endpoint.ask(0))).cause == "error"
    assert len(endpoint.sent_at) == len(path.state.ledger.entries) == tries


@virtually
async def test_the_wait_that_a_server_asks_for_is_kept_and_is_no_part_of_the_calls_time(tmp_path):
    endpoint = Scripted(Exchange(503, {"retry-after": "20"}), reply())
    async with paid_path(tmp_path, [endpoint]) as path:
        result = await path.call(endpoint.ask(0))
    assert endpoint.sent_at[1] - endpoint.sent_at[0] == pytest.approx(21, abs=0.1)
    assert result.ms == 1000


@virtually
async def test_an_attempt_is_priced_at_the_rates_in_force_when_it_started(tmp_path):
    yesterday, tomorrow = (now_ms() + days * DAY_MS for days in (-1, 1))
    tariffs = [
        Tariff(Rates(*[rate * 10**6] * 5), since)
        for rate, since in ((1, 0), (2, yesterday), (3, tomorrow))
    ]
    endpoint = Scripted(reply(cost=10), price=Price(tuple(tariffs), "file"))
    async with paid_path(tmp_path, [endpoint]) as path:
        await path.call(endpoint.ask(0))
    assert path.state.budget.used().usd == 20
