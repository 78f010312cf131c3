"""One run of paid calls, built from a journal, limits, secrets and endpoints.

    with Appender(folder) as journal:
        journal.create("name")
        async with PaidPath(journal, limits, secrets, [endpoint]) as path:
            result = await path.call(endpoint.call(Purpose("program"), endpoint.request(messages)))

Entering journals the run's start, with the prices and limits that it is held to. Leaving journals
its end, as a pause if any call was refused.

It knows nothing of experiments or cases. Whoever has cases can also ask `reservations` before
starting each, so that a pause leaves none half done.
"""

import asyncio
import threading
from collections.abc import Iterable, Sequence
from typing import Self

from ...journal.events import (
    AttemptAbandoned,
    AttemptCompleted,
    LimitsChanged,
    RunFinished,
    RunPaused,
)
from ...journal.limits import Limit
from ...projections.formatting import counted
from ..endpoints.endpoint import Call, Endpoint
from ..endpoints.secrets.secrets import Secrets
from ..errors import InputError
from ..queries.budgets import BudgetPlace
from .admission import Admission, Paused
from .appender import Appender
from .batches.batcher import Batcher
from .budget_admission import BudgetAdmission
from .call_result import CallResult
from .caller import Caller
from .opening import FrozenExperiment, opening_events
from .recorder import Recorder
from .reservations import Reservation, Reservations
from .sharing.settling import settle_all
from .sharing.share import Share
from .time_limits import TimeLimits
from .trials import Trials
from .turns import Gate

_OPENING_EVENTS_PER_COMMIT = 50


class PaidPath:
    def __init__(
        self,
        journal: Appender,
        limits: Sequence[Limit],
        secrets: Secrets,
        endpoints: Iterable[Endpoint],
        *,
        experiment: FrozenExperiment | None = None,
        concurrency: int = 8,
        warn_only: bool = False,
        offline: bool = False,
        waits_for_batches: bool = True,
        budget: BudgetPlace | None = None,
    ) -> None:
        """It must be built in the event loop that will use it."""
        self.state = journal.state
        self.secrets = secrets
        self.offline = offline
        self.recorder = Recorder(journal)
        self.admission = Admission(self.recorder)
        trials = Trials(self.state)
        self._journal = journal
        self.hurry = threading.Event()
        """Set when a person says stop, after which a budget's lock is hardly waited for."""
        self._share = None
        if budget and not offline:
            self._share = Share(budget, journal, self.recorder, self.hurry)
        self._shared = shared = BudgetAdmission(self.admission, self._share)
        self.reservations = Reservations(self.admission, trials, self.state.observed_costs, shared)
        if self._share:
            self._share.reserved = self.reservations.reserved_usd
            self._share.in_flight = self.admission.usd_in_flight
        self.stop_waiting = asyncio.Event()
        """Set when open calls are no longer to be waited for."""
        endpoints = list(endpoints)
        self.batcher = Batcher(
            self.recorder, self.admission, shared, secrets, endpoints, waits_for_batches
        )
        self._caller = Caller(
            self.recorder,
            self.admission,
            shared,
            trials,
            secrets,
            self.batcher,
            concurrency,
            offline,
        )
        self.keys = self._caller.keys
        self._limits = LimitsChanged(tuple(limits), warn_only)
        self._endpoints = {endpoint.digest: endpoint.frozen for endpoint in endpoints}
        self._time_limits = TimeLimits(self.state, self.admission, self.stop_waiting)
        self._experiment = experiment
        self._earlier_runs_hold_money = False
        self._is_open = False
        self._some_call_paused = False

    async def __aenter__(self) -> Self:
        try:
            await self._journal_opening()
        except BaseException:
            self._close()
            raise
        self._shared.start_reporting()
        self._time_limits.start(self._limits.limits)
        self._is_open = True
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if self._is_open:
                await self.end(self._pause_after(error))
        finally:
            self._close()

    async def call(self, call: Call, reservation: Reservation | None = None) -> CallResult:
        """Replay the call, or else pay for it. Raises Paused if neither can be done."""
        if not self._is_open:
            raise RuntimeError("the paid path is not open, so no limit would be kept")
        try:
            return await self._caller.call(call, reservation)
        except Paused:
            self._some_call_paused = True
            raise

    async def relay(
        self, call: Call, gate: Gate, reservation: Reservation | None = None
    ) -> AttemptCompleted:
        """One attempt at a program's own request. Raises Paused if it cannot be made."""
        if not self._is_open or self.offline:
            raise Paused
        return await self._caller.relay(call, gate, reservation)

    async def finish_batch_round(self) -> bool:
        """Send the calls that wait for a batch. Returns whether there is reason to go on."""
        self.reservations.end_batch_round()
        if self.offline or not await self.batcher.finish_batch_round():
            return False
        self.admission.begin_batch_round()
        self._shared.begin_batch_round()
        self._caller.sender.jobs_left.clear()  # The next batch round polls them again.
        return True

    async def cancel_open_calls(self) -> None:
        self._time_limits.cancel()
        await self._caller.close()
        await self.batcher.close()

    async def end(self, pause: RunPaused | None) -> None:
        """End the run now, as paused or else as finished. Open attempts become unknown."""
        self._is_open = False
        await self.cancel_open_calls()
        await self._shared.stop_reporting()
        for attempt in self.state.orphaned_attempts():
            self.recorder.append(AttemptAbandoned(attempt))
        await self.recorder.commit(pause or RunFinished())
        if self._share:
            await self._share.leave()
        if self._earlier_runs_hold_money:
            await self._settle_earlier_runs()

    def stop_for(self, error: BaseException) -> None:
        """Admit nothing more, because the work that makes the calls has gone wrong."""
        if isinstance(error, asyncio.CancelledError):
            self.admission.stop("interrupted", "it was cancelled")
        elif isinstance(error, InputError):
            self.admission.stop("config", self.secrets.scrub(str(error)))
        else:
            self.admission.stop("error", self.secrets.scrub(f"{type(error).__name__}: {error}"))

    def reason_for_pause(self) -> RunPaused:
        """Why some call has raised Paused."""
        admission = self.admission
        if pause := admission.stopped or admission.stopped_buying or self.batcher.pause():
            return pause
        if self._caller.sender.jobs_left:
            return self._pause_with_jobs_left()
        if admission.exhausted:
            return admission.exhausted
        if admission.panel_exhausted:
            return admission.panel_exhausted
        return RunPaused("offline", "calls are owed, and it was offline")

    def _pause_with_jobs_left(self) -> RunPaused:
        """A limit is to blame only if it would have no room even without the jobs' holds."""
        jobs = self._caller.sender.jobs_left
        running = f"{counted(len(jobs), 'job')} may still be running: {jobs[0]}"
        refusal, shortfall = self.admission.exhausted, self.admission.shortfall
        if refusal is None or shortfall is None:
            return RunPaused("jobs", running)
        ledger = self.state.ledger
        held = [ledger.entries[job.attempt] for job in self.state.saved_calls.jobs.values()]
        limit = shortfall.limit
        if self.state.budget.would_fit_once_settled(limit, shortfall.demand, held, ledger.run):
            return RunPaused("jobs", f"{running}; until then, {limit.name} has no room for more")
        return RunPaused(refusal.code, f"{refusal.reason}; besides, {running}")

    def _pause_after(self, error: BaseException | None) -> RunPaused | None:
        if error is None and not self._some_call_paused:
            return None
        if error is not None and not isinstance(error, Paused):
            self.stop_for(error)
        return self.reason_for_pause()

    async def _journal_opening(self) -> None:
        experiment = self._experiment or FrozenExperiment()
        self._experiment = None  # Its list of new cases is not needed again.
        events = opening_events(self.state, experiment, self._endpoints, self._limits, self.secrets)
        for count, event in enumerate(events, 1):
            self.recorder.append(event)
            if count % _OPENING_EVENTS_PER_COMMIT == 0:
                await self.recorder.durable()  # Or all the cases would be in memory twice.
        await self.recorder.durable()
        await self._settle_earlier_runs()
        self._earlier_runs_hold_money = self.state.allowances.has_holds
        if self._share:
            await self._share.join(experiment.name or self.state.revisions.name)

    async def _settle_earlier_runs(self) -> None:
        """Nothing else may be going on, since another thread reads the state."""
        if self.state.allowances.by_run:
            named = self._share.place if self._share else None
            written = self._journal.written
            await asyncio.to_thread(settle_all, self.state, written, named, self.hurry)

    def _close(self) -> None:
        self.hurry.set()
        # This waits for a commit that is under way, so that the journal is not closed on it.
        self.recorder.close()
        if self._share:
            self._share.close()
