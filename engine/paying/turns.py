"""What an attempt waits for: a slot, room under every limit, a key, and its endpoint's pace."""

from typing import Protocol

from ...journal.events import AttemptStarted, RunPaused
from ...projections.folds.budget import NOTHING, open_attempt
from ...projections.folds.state import State
from ..endpoints.endpoint import Call, Hold
from .admission import Admission, Paused
from .budget_admission import BudgetAdmission, usd_from_budget
from .expiring_keys import ExpiringKeys
from .planned_call import hold_for
from .rate_limit import RateLimit, Slot
from .trials import Trials


class Gate(Protocol):
    """The meter's own say in an attempt."""

    is_streamed: bool

    def has_room(self, hold: Hold) -> bool:
        """False if it may have once an open attempt has ended. It raises if it never will."""
        ...

    def refused_by_budget(self, refusal: RunPaused) -> None:
        """It raises if only this call is to be refused, and not the rest of the run."""
        ...

    def starting(self, started: AttemptStarted) -> AttemptStarted:
        """The event as it is to be appended, which is done at once."""
        ...


class Turns:
    def __init__(
        self,
        state: State,
        admission: Admission,
        shared: BudgetAdmission,
        trials: Trials,
        keys: ExpiringKeys,
    ) -> None:
        self._state = state
        self._admission = admission
        self._shared = shared
        self._trials = trials
        self._keys = keys

    async def wait(self, call: Call, rate_limit: RateLimit, slot: Slot, gate: Gate | None) -> Hold:
        """Returns when the attempt has a slot, its hold fits, and its endpoint's pace allows it."""
        while True:
            await slot.acquire()
            hold = await self._wait_for_room(call, gate)
            if supply := self._keys.lacking_for(call.endpoint):
                slot.release_run_slot()
                await supply.wait_for_key(call.endpoint.timeout)
                continue  # Its room may have gone meanwhile.
            delay = rate_limit.delay(hold.tokens)
            if delay <= 0:
                return hold
            slot.release_run_slot()
            await self._admission.sleep(delay)

    async def _wait_for_room(self, call: Call, gate: Gate | None) -> Hold:
        is_held_already = call.key in self._state.saved_calls.jobs
        while True:
            if self._trials.must_wait(call.endpoint):
                self._admission.raise_if_stopped()
                await self._admission.next_change()
                continue
            if reason := self._trials.reason_to_pause(call.endpoint, call.purpose.role):
                self._admission.stop("config", reason)
            # Worked out afresh each time, since an overcharge meanwhile raises later holds.
            hold = hold_for(call.endpoint, call.request, self._state.observed_costs)
            needed = NOTHING if is_held_already else open_attempt(hold.usd, hold.tokens)
            if gate:
                self._admission.raise_if_stopped()
                if not gate.has_room(hold):
                    await self._admission.next_change()
                    continue
                self._admission.require_hope(call.purpose.role, needed)
            if not await self._admission.fits_now(call.purpose.role, needed):
                continue
            usd = 0 if is_held_already else usd_from_budget(call.endpoint, hold)
            if self._shared.covers(usd):
                return hold
            refusal = await self._shared.wait_for(usd, "the next call", is_patient=gate is None)
            if refusal:
                if gate:
                    gate.refused_by_budget(refusal)
                self._admission.refuse_for(refusal)
                raise Paused
