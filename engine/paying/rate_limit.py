"""The pace of one model: its concurrency, its rate limits, and backing off when it throttles."""

import asyncio
from collections import deque

from ..endpoints.endpoint import Endpoint

_MINUTE = 60.0
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 15.0


class RateLimit:
    """Concurrency halves at each throttling, and grows by one for each round of successes."""

    def __init__(self, endpoint: Endpoint, concurrency: int) -> None:
        self._rpm, self._tpm = endpoint.rpm, endpoint.tpm
        self._widest = self.width = min(endpoint.concurrency or concurrency, concurrency)
        self._places = asyncio.Semaphore(self.width)
        self._to_close = 0
        """Places that are not given back when their holders leave."""
        self._successes = 0
        self._now = asyncio.get_running_loop().time
        self._open_at = self._next_at = self._throttled_at = float("-inf")
        self._recent: deque[list[float]] = deque()
        self.throttlings = 0
        """Since the last success. A burst of 429s counts once."""
        self.failed_calls = 0
        """Calls in a row that used up their attempts."""

    async def __aenter__(self) -> None:
        await self._places.acquire()
        while self._to_close:
            self._to_close -= 1
            await self._places.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._places.release()

    def delay(self, tokens: int) -> float:
        """How long an attempt that may use this many tokens has to wait."""
        now = self._now()
        ready = max(self._open_at, self._next_at)
        if self._tpm:
            while self._recent and self._recent[0][0] + _MINUTE <= now:
                self._recent.popleft()
            excess = sum(used for _, used in self._recent) + tokens - self._tpm
            if excess > 0 and self._recent:
                # An open attempt may yet settle for less than its hold, so look again soon.
                ready = max(ready, min(self._recent[0][0] + _MINUTE, now + 0.25))
        return ready - now

    def sent(self, tokens: int) -> list[float]:
        """Returns the attempt's time and tokens, the second of which the caller corrects when it ends."""
        entry = [self._now(), tokens]
        if self._rpm:
            self._next_at = entry[0] + _MINUTE / self._rpm
        if self._tpm:
            self._recent.append(entry)
        return entry

    def succeeded(self) -> None:
        self.throttlings = self.failed_calls = 0
        self._successes += 1
        if self.width < self._widest and self._successes >= self.width:
            self.width, self._successes = self.width + 1, 0
            if self._to_close:
                self._to_close -= 1
            else:
                self._places.release()

    def throttled(self, sent_at: float, retry_after: float | None) -> None:
        now = self._now()
        if sent_at >= self._throttled_at:
            self._throttled_at, self._successes = now, 0
            self.throttlings += 1
            narrower = max(self.width // 2, 1)
            self.width, self._to_close = narrower, self._to_close + self.width - narrower
        backoff = min(_FIRST_BACKOFF * 2 ** max(self.throttlings - 1, 0), _LONGEST_BACKOFF)
        self._open_at = max(self._open_at, now + (backoff if retry_after is None else retry_after))
