import asyncio

import pytest

from evalledger.engine.paying.admission import Paused
from evalledger.engine.paying.reservations import Reservation
from evalledger.journal.events import Exchange
from evalledger.projections.folds.budget import NOTHING, Amount
from support.clock import virtually
from support.paying import Scripted, paid_path, reply, usd


def test_a_hold_takes_the_place_of_no_more_than_was_reserved():
    total = {"arm": Amount(usd=5), "judge": NOTHING}
    reservation = Reservation({"arm": Amount(usd=150, calls=2)}, total, may_call_panel=True)
    hold = Amount(usd=100, calls=1)
    assert reservation.take("judge", hold) == NOTHING
    assert reservation.take("arm", hold) == hold
    assert total["arm"] == Amount(usd=55, calls=1)
    assert reservation.take("arm", hold) == Amount(usd=50, calls=1)
    reservation.add("arm", hold)
    assert total["arm"] == Amount(usd=105, calls=1)
    reservation.clear()
    assert total == {"arm": Amount(usd=5), "judge": NOTHING}


@virtually
async def test_a_case_waits_for_room_that_a_running_case_has_reserved(tmp_path):
    endpoint = Scripted(hold=100)
    calls = [endpoint.planned("arm"), endpoint.planned("judge")]
    async with paid_path(tmp_path, [endpoint], [usd(400)]) as path:
        first = await path.reservations.reserve(calls, strict=False)
        assert await path.reservations.reserve(calls, strict=False)
        third = asyncio.create_task(path.reservations.reserve(calls, strict=False))
        await asyncio.sleep(10)
        assert not third.done()
        path.reservations.release(first)
        assert await third


@pytest.mark.parametrize(
    ("limit", "strict", "starts"), [(130, False, True), (129, False, False), (130, True, False)]
)
@virtually
async def test_alone_a_case_needs_its_highest_costs_and_one_hold(tmp_path, limit, strict, starts):
    endpoint = Scripted(reply(cost=10), hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(limit)]) as path:
        await path.call(endpoint.ask(0, "arm"))
        # 10 is spent. Two calls cost 10 each, and the last needs its hold of 100.
        reservation = await path.reservations.reserve([endpoint.planned()] * 3, strict)
    assert (reservation is not None) == starts == (path.admission.exhausted is None)


@pytest.mark.parametrize(("limit", "starts"), [(200, True), (199, False)])
@virtually
async def test_a_strict_case_needs_room_to_ask_twice(tmp_path, limit, starts):
    endpoint = Scripted(hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(limit)]) as path:
        calls = [endpoint.planned("judge", may_ask_again=True)]
        assert bool(await path.reservations.reserve(calls, strict=True)) == starts


@virtually
async def test_after_a_refusal_only_cases_that_need_no_room_start(tmp_path):
    dear, cheap = Scripted(hold=100), Scripted(hold=1, name="cheap")
    async with paid_path(tmp_path, [dear, cheap], [usd(50)]) as path:
        reserve = path.reservations.reserve
        assert await reserve([dear.planned()], strict=False) is None
        assert await reserve([cheap.planned()], strict=False) is None
        assert await reserve([], strict=False)
        assert await reserve([dear.planned(accepted=True), dear.planned("judge")], strict=False)


@virtually
async def test_at_the_panels_limit_a_case_starts_without_the_panel(tmp_path):
    endpoint = Scripted(hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(150, "panel")]) as path:
        calls = [endpoint.planned("arm"), endpoint.planned("panel"), endpoint.planned("panel")]
        reservation = await path.reservations.reserve(calls, strict=False)
        await path.call(endpoint.ask(0, "arm"), reservation)
        # One reading would fit, but half a pair is of no use.
        with pytest.raises(Paused):
            await path.call(endpoint.ask(0, "panel"), reservation)


@virtually
async def test_a_case_keeps_its_room_while_it_waits_to_try_a_call_again(tmp_path):
    endpoint = Scripted(Exchange(503, {"retry-after": "20"}), reply(cost=10), hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(150)]) as path:
        first = await path.reservations.reserve([endpoint.planned()], strict=False)
        call = asyncio.create_task(path.call(endpoint.ask(0, "arm"), first))
        await asyncio.sleep(10)
        second = asyncio.create_task(path.reservations.reserve([endpoint.planned()], strict=False))
        await asyncio.sleep(5)
        assert not second.done()
        await call
        assert await second
