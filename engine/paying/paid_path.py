"""One run of paid calls, built from a journal, limits, secrets and endpoints.

    with Appender(folder) as journal:
        journal.create("name")
        path = PaidPath(journal, limits, secrets, [endpoint])
        await path.begin()
        result = await path.call(endpoint.call(Purpose("program"), endpoint.request(messages)))
        await path.end()

It knows nothing of experiments or cases. Whoever has cases can also ask `reservations` before
starting each, so that a pause leaves none half done.
"""

import asyncio
from collections.abc import Iterable, Sequence

from ...journal.events import AttemptAbandoned, LimitsChanged, RunFinished, RunPaused
from ...journal.limits import Limit
from ...projections.folds.budget import describe
from ...projections.formatting import counted
from ..endpoints.endpoint import Call, Endpoint
from ..endpoints.secrets import Secrets
from .admission import Admission
from .appender import Appender
from .call_result import CallResult
from .caller import Caller
from .opening import FrozenExperiment, opening_events
from .recorder import Recorder
from .reservations import Reservation, Reservations

_OPENING_EVENTS_PER_COMMIT = 50
_SHORTEST_GRACE = 1.0
_LONGEST_GRACE = 30.0


class PaidPath:
    def __init__(
        self,
        journal: Appender,
        limits: Sequence[Limit],
        secrets: Secrets,
        endpoints: Iterable[Endpoint],
        *,
        concurrency: int = 8,
        warn_only: bool = False,
        offline: bool = False,
    ) -> None:
        """It must be built in the event loop that will use it."""
        self.state = journal.state
        self.secrets = secrets
        self.offline = offline
        self.recorder = Recorder(journal)
        self.admission = Admission(self.recorder)
        self.reservations = Reservations(self.admission, self.state.observed_costs)
        self.stop_waiting = asyncio.Event()
        """Set when open calls are no longer to be waited for."""
        self._caller = Caller(self.recorder, self.admission, secrets, concurrency, offline)
        self._limits = LimitsChanged(tuple(limits), warn_only)
        self._endpoints = {endpoint.digest: endpoint.frozen for endpoint in endpoints}
        self._timers: list[asyncio.TimerHandle] = []

    async def begin(self, experiment: FrozenExperiment | None = None) -> None:
        """Journal the run's start, with the prices and limits that it is held to."""
        experiment = experiment or FrozenExperiment()
        events = opening_events(self.state, experiment, self._endpoints, self._limits, self.secrets)
        try:
            for count, event in enumerate(events, 1):
                self.recorder.append(event)
                if count % _OPENING_EVENTS_PER_COMMIT == 0:
                    await self.recorder.durable()  # Or all the cases would be in memory twice.
            await self.recorder.durable()
        except BaseException:
            self.recorder.close()
            raise
        for limit in self._limits.limits:
            if limit.measure == "seconds":
                self._set_timer(limit)

    async def call(self, call: Call, reservation: Reservation | None = None) -> CallResult:
        """Replay the call, or else pay for it. Raises Paused if neither can be done."""
        return await self._caller.call(call, reservation)

    async def cancel_open_calls(self) -> None:
        for timer in self._timers:
            timer.cancel()
        await self._caller.close()

    async def end(self, pause: RunPaused | None = None) -> None:
        """Journal the run's end. Attempts that are still open become unknown."""
        try:
            await self.cancel_open_calls()
            for attempt in self.state.orphaned_attempts():
                self.recorder.append(AttemptAbandoned(attempt))
            await self.recorder.commit(pause or RunFinished())
        finally:
            self.recorder.close()

    def reason_for_pause(self) -> RunPaused:
        """Why some call has raised Paused."""
        admission = self.admission
        if pause := admission.stopped or admission.exhausted:
            return pause
        if jobs := self._caller.jobs_left:
            return RunPaused("jobs", f"{counted(len(jobs), 'job')} may still be running: {jobs[0]}")
        if admission.panel_exhausted:
            return admission.panel_exhausted
        return RunPaused("offline", "calls are owed, and it was offline")

    def _set_timer(self, limit: Limit) -> None:
        seconds_left = self.state.runs.time_left(limit) / 1000
        if seconds_left <= 0:
            self._time_is_up(limit)
            return
        loop = asyncio.get_running_loop()
        self._timers.append(loop.call_later(seconds_left, self._time_is_up, limit))

    def _time_is_up(self, limit: Limit) -> None:
        if self._limits.warn_only:
            self.admission.warn_once(limit)
            return
        reason = f"{limit.name} is {describe(limit, limit.value)}, and that time is used"
        self.admission.stop(limit.name, reason)
        # Open calls get a tenth as long again, since abandoning one wastes what it costs.
        seconds = limit.value / 1000
        grace = min(max(seconds / 10, _SHORTEST_GRACE), _LONGEST_GRACE)
        self._timers.append(asyncio.get_running_loop().call_later(grace, self.stop_waiting.set))
