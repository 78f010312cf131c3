import asyncio

import pytest

from evalledger.engine.paying.rate_limit import RateLimit
from evalledger.journal.events import AttemptCompleted, Exchange
from evalledger.journal.usage import Usage
from support.clock import virtually
from support.paying import Scripted


@virtually
async def test_requests_are_spaced_evenly():
    pace = RateLimit(Scripted(rpm=30), 8)
    assert pace.delay(0) <= 0
    pace.sent(0)
    await asyncio.sleep(0.5)
    assert pace.delay(0) == pytest.approx(1.5)


@virtually
async def test_an_attempts_tokens_count_at_its_hold_until_it_settles_and_for_a_minute():
    pace = RateLimit(Scripted(tpm=100), 8)
    assert pace.delay(500) <= 0
    sent = pace.sent(80)
    assert pace.delay(20) <= 0 < pace.delay(21)
    sent.settle(AttemptCompleted(1, "unknown", 0, Exchange()))
    assert pace.delay(21) > 0
    sent.settle(AttemptCompleted(1, "settled", 0, Exchange(), usage=Usage(input=30)))
    await asyncio.sleep(59)
    assert pace.delay(70) <= 0 < pace.delay(71)
    await asyncio.sleep(1)
    assert pace.delay(100) <= 0


@virtually
async def test_a_burst_of_throttling_halves_concurrency_once_and_successes_win_it_back():
    pace = RateLimit(Scripted(concurrency=16), 8)
    burst = [pace.sent(0) for _ in range(8)]
    await asyncio.sleep(1)
    for attempt in burst:
        pace.throttled(attempt, retry_after=None)
    assert (pace.concurrency, pace.throttlings, pace.delay(0)) == (4, 1, 0.5)
    pace.throttled(pace.sent(0), retry_after=None)
    assert (pace.concurrency, pace.delay(0)) == (2, 1.0)
    widths = []
    for _ in range(40):
        pace.succeeded()
        widths.append(pace.concurrency)
    assert widths[:6] == [2, 3, 3, 3, 4, 4] and widths[-1] == 8
