"""Limits on time, which are kept by timers and not by admission."""

import asyncio
from collections.abc import Iterable

from ...journal.limits import Limit
from ...projections.folds.budget import describe
from ...projections.folds.state import State
from .admission import Admission

_SHORTEST_GRACE = 1.0
_LONGEST_GRACE = 30.0


class TimeLimits:
    def __init__(self, state: State, admission: Admission, stop_waiting: asyncio.Event) -> None:
        self._state = state
        self._admission = admission
        self._stop_waiting = stop_waiting
        self._timers: list[asyncio.TimerHandle] = []

    def start(self, limits: Iterable[Limit]) -> None:
        for limit in limits:
            if limit.measure == "seconds":
                self._set_timer(limit)

    def cancel(self) -> None:
        for timer in self._timers:
            timer.cancel()

    def _set_timer(self, limit: Limit) -> None:
        seconds_left = self._state.runs.time_left(limit) / 1000
        if seconds_left <= 0:
            self._time_is_up(limit)
            return
        loop = asyncio.get_running_loop()
        self._timers.append(loop.call_later(seconds_left, self._time_is_up, limit))

    def _time_is_up(self, limit: Limit) -> None:
        if self._state.budget.warn_only:
            self._admission.warn_once(limit)
            return
        reason = f"{limit.name} is {describe(limit, limit.value)}, and that time is used"
        self._admission.stop(limit.name, reason)
        # Open calls get a tenth as long again, since abandoning one wastes what it costs.
        seconds = limit.value / 1000
        grace = min(max(seconds / 10, _SHORTEST_GRACE), _LONGEST_GRACE)
        self._timers.append(asyncio.get_running_loop().call_later(grace, self._stop_waiting.set))
