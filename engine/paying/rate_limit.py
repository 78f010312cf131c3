"""The pace of one endpoint: its concurrency, its rate limits, and backing off when it throttles.

Concurrency halves at each throttling, and grows by one for each round of successes.
Growing is what meets the next throttling, so a retry goes ahead of new calls, while the concurrency
is still low. From the back of the queue, one call could meet several and use up its attempts.
"""

import asyncio
from collections import deque
from typing import Self

from msgspec import Struct

from ...journal.events import AttemptCompleted
from ..endpoints.endpoint import Endpoint

_MINUTE = 60.0
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 15.0
_SECONDS_BETWEEN_TOKEN_CHECKS = 0.25
_NEVER = float("-inf")


class SentAttempt(Struct):
    at: float
    tokens: int
    """Those of its hold, until its real usage is known."""

    def settle(self, completion: AttemptCompleted) -> None:
        if completion.usage:
            self.tokens = completion.usage.total
        elif completion.outcome == "void":
            self.tokens = 0


class RateLimit:
    def __init__(self, endpoint: Endpoint, run_concurrency: int) -> None:
        self._rpm = endpoint.rpm
        self._tpm = endpoint.tpm
        self._now = asyncio.get_running_loop().time
        self._most_concurrency = min(endpoint.concurrency or run_concurrency, run_concurrency)
        self.concurrency = self._most_concurrency
        self._slots = asyncio.Semaphore(self.concurrency)
        self._new_calls = asyncio.Lock()
        """Only the first of them waits for a slot, so a retry has at most one to wait behind."""
        self._slots_to_remove = 0
        """A semaphore cannot shrink, so slots are taken out of it as they come free."""
        self._successes = 0
        """Since the concurrency last changed."""
        self._throttled_at = _NEVER
        self._backoff_ends_at = _NEVER
        self._next_request_at = _NEVER
        self._last_minute: deque[SentAttempt] = deque()
        self.throttlings = 0
        """Since the last success. A burst of 429s counts once."""

    async def acquire(self, is_retry: bool = False) -> None:
        is_queue = self._slots.locked() or self._slots_to_remove or self._new_calls.locked()
        if is_retry or not is_queue:
            await self._take_slot()
            return
        async with self._new_calls:
            await self._take_slot()

    async def _take_slot(self) -> None:
        await self._slots.acquire()
        while self._slots_to_remove:
            self._slots_to_remove -= 1
            await self._slots.acquire()

    def release(self) -> None:
        self._slots.release()

    def delay(self, tokens: int) -> float:
        """How long an attempt that may use this many tokens has to wait."""
        now = self._now()
        ready_at = max(self._backoff_ends_at, self._next_request_at)
        if self._would_pass_tpm(tokens, now):
            oldest_expires_at = self._last_minute[0].at + _MINUTE
            # An open attempt may yet settle for less than its hold, so look again soon.
            ready_at = max(ready_at, min(oldest_expires_at, now + _SECONDS_BETWEEN_TOKEN_CHECKS))
        return ready_at - now

    def sent(self, tokens: int) -> SentAttempt:
        attempt = SentAttempt(self._now(), tokens)
        if self._rpm:
            self._next_request_at = attempt.at + _MINUTE / self._rpm
        if self._tpm:
            self._last_minute.append(attempt)
        return attempt

    def succeeded(self) -> None:
        self.throttlings = 0
        self._successes += 1
        if self.concurrency < self._most_concurrency and self._successes >= self.concurrency:
            self._add_slot()

    def throttled(self, attempt: SentAttempt, retry_after: float | None) -> None:
        now = self._now()
        # An attempt that was sent before the last throttling is part of the same burst.
        if attempt.at >= self._throttled_at:
            self._throttled_at = now
            self.throttlings += 1
            self._halve_concurrency()
        wait = retry_after
        if wait is None:
            wait = min(_FIRST_BACKOFF * 2 ** max(self.throttlings - 1, 0), _LONGEST_BACKOFF)
        self._backoff_ends_at = max(self._backoff_ends_at, now + wait)

    def _would_pass_tpm(self, tokens: int, now: float) -> bool:
        if not self._tpm:
            return False
        while self._last_minute and self._last_minute[0].at + _MINUTE <= now:
            self._last_minute.popleft()
        if not self._last_minute:
            return False  # An attempt that is larger than the whole allowance goes alone.
        return sum(attempt.tokens for attempt in self._last_minute) + tokens > self._tpm

    def _add_slot(self) -> None:
        self.concurrency += 1
        self._successes = 0
        if self._slots_to_remove:
            self._slots_to_remove -= 1
        else:
            self._slots.release()

    def _halve_concurrency(self) -> None:
        halved = max(self.concurrency // 2, 1)
        self._slots_to_remove += self.concurrency - halved
        self.concurrency = halved
        self._successes = 0


class Slot:
    """An attempt's place among those that may be open at once: its endpoint's, and the run's."""

    def __init__(
        self, rate_limit: RateLimit, run_slots: asyncio.Semaphore, is_retry: bool = False
    ) -> None:
        self._rate_limit = rate_limit
        self._run_slots = run_slots
        self._is_retry = is_retry
        self._has_endpoint_slot = False
        self._has_run_slot = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    async def acquire(self) -> None:
        # The endpoint's comes first, so that a queue for one model does not hold up the others.
        if not self._has_endpoint_slot:
            await self._rate_limit.acquire(self._is_retry)
            self._has_endpoint_slot = True
        await self._run_slots.acquire()
        self._has_run_slot = True

    def release_run_slot(self) -> None:
        if self._has_run_slot:
            self._has_run_slot = False
            self._run_slots.release()

    def release(self) -> None:
        self.release_run_slot()
        if self._has_endpoint_slot:
            self._has_endpoint_slot = False
            self._rate_limit.release()
