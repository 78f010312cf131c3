"""Timeouts, on a clock that can be made to jump as it does for a stopped process."""

import asyncio

import pytest

from evalledger.engine.endpoints.deadline import Deadline, running_clock
from support.clock import virtually


def stop(after, seconds):
    loop = asyncio.get_running_loop()
    loop.call_later(after, lambda: setattr(loop, "now", loop.now + seconds))


async def when_it_expires(deadline):
    with pytest.raises(TimeoutError):
        async with deadline:
            await asyncio.Event().wait()
    return asyncio.get_running_loop().time()


@virtually
async def test_with_no_stop_it_expires_on_time():
    assert await when_it_expires(Deadline(5)) == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize(
    "stops", [[(1, 3600)], [(4.75, 60)], [(1, 2)], [(0, 9)], [(1, 10), (12, 10), (23, 10)]]
)
@virtually
async def test_each_stop_puts_it_off_by_as_long(stops):
    for after, seconds in stops:
        stop(after, seconds)
    expected = 5 + sum(seconds for _, seconds in stops)
    assert await when_it_expires(Deadline(5)) == pytest.approx(expected, abs=0.11 * len(stops))


@virtually
async def test_a_stop_before_it_began_gives_it_nothing():
    with running_clock():
        stop(1, 100)
        await asyncio.sleep(2)
        assert await when_it_expires(Deadline(5)) == pytest.approx(106, abs=0.01)


@virtually
async def test_time_in_which_nothing_watched_the_clock_is_not_taken_for_a_stop():
    async with Deadline(1):
        pass
    await asyncio.sleep(100)
    assert running_clock().now() == asyncio.get_running_loop().time()


@virtually
async def test_it_still_expires_on_a_loop_that_is_always_late():
    loop = asyncio.get_running_loop()

    def hog():
        loop.now += 1
        loop.call_soon(hog)

    hog()
    assert await when_it_expires(Deadline(2)) < 60


@virtually
async def test_a_loop_that_is_busy_with_calls_has_not_stopped():
    loop = asyncio.get_running_loop()
    with running_clock() as clock:
        for _ in range(10):
            loop.now += 0.2
            assert clock.now() == loop.now


@virtually
async def test_it_can_be_held_off_and_set_again():
    deadline = Deadline(1)
    loop = asyncio.get_running_loop()
    loop.call_later(0.5, deadline.reschedule, None)
    loop.call_later(10, deadline.reschedule, 12)
    assert await when_it_expires(deadline) == pytest.approx(12, abs=0.01)
    assert deadline.expired()
