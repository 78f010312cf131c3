"""Timeouts that count only the time for which we were running.

After Ctrl-Z, SIGSTOP or a laptop's sleep, every ordinary timer is overdue at once, and would throw
away replies that are paid for and waiting to be read. A process is not told that it was stopped, so
a clock ticks on the event loop, and a tick that comes far too late shows how long the stop was.
"""

import asyncio
from types import TracebackType
from typing import Self
from weakref import WeakKeyDictionary

_TICK_SECONDS = 0.1
"""The most that a stop can take from a timeout."""
_SHORTEST_STOP = 0.25
"""A tick that is less late than this has only waited for its turn."""
_TIMER_PRECISION = 0.001
_NEAR_SECONDS = 1.0
"""Several ticks, so that one comes in time even if it is late."""


class RunningClock:
    """An event loop's time, less its stops. It notices them only inside a `with` block."""

    def __init__(self) -> None:
        self._seconds_stopped = 0.0
        self._users = 0
        self._tick_due: float | None = None
        self.distant: dict[Deadline, float] = {}
        """Those that have no timer yet, and when each is due. Most end before they need one."""

    def __enter__(self) -> Self:
        self._users += 1
        if self._tick_due is None:
            self._tick()
        return self

    def __exit__(self, *_: object) -> None:
        self._users -= 1

    def now(self) -> float:
        time = asyncio.get_running_loop().time()
        self._notice_stop(time)
        return time - self._seconds_stopped

    def _notice_stop(self, time: float) -> None:
        if self._tick_due is None or time <= self._tick_due:
            return
        if time - self._tick_due > _SHORTEST_STOP:
            self._seconds_stopped += time - self._tick_due
        # Being read shows that we are running, so a busy loop is not taken for a stop.
        self._tick_due = time

    def _tick(self) -> None:
        loop = asyncio.get_running_loop()
        self._notice_stop(loop.time())
        if self._users:
            self._tick_due = loop.time() + _TICK_SECONDS
            loop.call_at(self._tick_due, self._tick)
            self._time_those_now_near()
        else:
            self._tick_due = None

    def _time_those_now_near(self) -> None:
        horizon = self.now() + _NEAR_SECONDS
        for deadline in [each for each, when in self.distant.items() if when <= horizon]:
            deadline.reschedule(deadline.when())


_clocks: WeakKeyDictionary[asyncio.AbstractEventLoop, RunningClock] = WeakKeyDictionary()


def running_clock() -> RunningClock:
    """That of the current event loop."""
    loop = asyncio.get_running_loop()
    clock = _clocks.get(loop)
    if clock is None:
        clock = _clocks[loop] = RunningClock()
    return clock


class Deadline:
    """As `asyncio.timeout`, with its times on the running clock."""

    def __init__(self, seconds: float | None) -> None:
        self._clock = running_clock()
        self._when = None if seconds is None else self._clock.now() + seconds
        self._timeout = asyncio.timeout(None)
        self._timer: asyncio.TimerHandle | None = None
        self._is_active = False

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        self._clock.__enter__()
        self._is_active = True
        self._set_timer()
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._is_active = False
        self._cancel_timer()
        self._clock.__exit__()
        await self._timeout.__aexit__(kind, error, traceback)

    def when(self) -> float | None:
        return self._when

    def expired(self) -> bool:
        return self._timeout.expired()

    def reschedule(self, when: float | None) -> None:
        """None holds it off. Once it has expired or been left, this does nothing."""
        if self._is_active and not self.expired():
            self._when = when
            self._cancel_timer()
            self._timeout.reschedule(None)
            self._set_timer()

    def _set_timer(self) -> None:
        if self._when is None:
            return
        seconds_left = self._when - self._clock.now()
        if seconds_left > _NEAR_SECONDS:
            self._clock.distant[self] = self._when
            return
        loop = asyncio.get_running_loop()
        if seconds_left > _TIMER_PRECISION:
            # If there is a stop meanwhile, some time will still be left then.
            self._timer = loop.call_later(seconds_left, self._set_timer)
        else:
            self._timeout.reschedule(loop.time())

    def _cancel_timer(self) -> None:
        self._clock.distant.pop(self, None)
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
