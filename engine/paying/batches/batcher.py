"""Gathers a batch round's calls, sends them in batches, and waits for those.

A call that goes in a batch raises Paused, as one that a limit refuses does, and its task is left.
When the batches are back the task is done again, and then finds its replies saved. So nothing waits
in memory for a day, and going on in the same run is no different from going on after a crash.
"""

from collections.abc import Sequence

from ....journal.events import RunPaused
from ....projections.folds.batches import OpenBatch
from ....projections.folds.tries import WAITING
from ....projections.formatting import counted
from ...endpoints.endpoint import Call, Endpoint
from ...endpoints.models.model import ModelEndpoint
from ...endpoints.secrets.secrets import Secrets
from ..admission import Admission
from ..budget_admission import BudgetAdmission
from ..recorder import Recorder
from .collecting import Collecting
from .item_recorder import ItemRecorder, open_items
from .polling import Polling
from .sending import Sending
from .services import Services
from .setbacks import Setbacks


class Batcher:
    def __init__(
        self,
        recorder: Recorder,
        admission: Admission,
        shared: BudgetAdmission,
        secrets: Secrets,
        endpoints: Sequence[Endpoint],
        waits: bool,
    ) -> None:
        self._state = recorder.state
        self._open = recorder.state.batches.open
        self._admission = admission
        self._waits = waits
        self._item_recorder = ItemRecorder(recorder, secrets)
        self._services = Services(recorder, secrets, endpoints)
        self._setbacks = Setbacks(recorder, admission, self._services)
        self._sending = Sending(
            recorder, admission, shared, secrets, self._services, self._setbacks
        )
        collecting = Collecting(recorder, admission, secrets, self._setbacks)
        self._polling = Polling(self._state, admission, self._services, collecting)
        self._queued: dict[ModelEndpoint, dict[str, Call]] = {}
        self._awaited: set[str] = set()
        """The labels of the batches that this batch round's tasks wait for."""
        self.cases_just_back: set[str | None] = set()
        """Those with an item in a batch that ended just before this batch round."""

    def defer(self, call: Call) -> None:
        if label := self._state.batches.label_awaited_by(call.key, call.equivalent_keys):
            self._awaited.add(label)
        else:
            assert isinstance(call.endpoint, ModelEndpoint)
            self._queued.setdefault(call.endpoint, {})[call.key] = call
        if call.endpoint.frozen.simulated:
            self._services.simulated.calls[call.key] = call

    async def catch_up(self, offline: bool) -> None:
        """Before the first batch round, collect what has ended since the last run."""
        batches = list(self._open.values())
        # Collecting costs nothing, and results are not kept for ever.
        is_out_of_time = self._admission.stopped is not None
        for batch in batches:
            if batch.sending is None:
                await self._item_recorder.release(
                    batch, "unsent", "its run ended before it was sent"
                )
            elif offline or self._is_simulated(batch):
                continue
            elif is_out_of_time:
                await self._polling.look(batch)
            else:
                await self._polling.look_unless_stopped(batch)
        await self._see_cancellations_through()
        self._note_cases_back(batches)

    async def finish_batch_round(self) -> bool:
        """Send what is queued, and wait. Returns whether anything came back."""
        from_before = set(self._open)
        self._awaited |= {label for label, batch in self._open.items() if self._is_simulated(batch)}
        await self._send_queued()
        batches = list(self._open.values())
        if self._waits:
            await self._polling.wait_for(self._awaited)
        else:
            await self._polling.poll((self._awaited & from_before) - self._polling.shown.keys())
        self._note_cases_back(batches)
        self._services.simulated.calls.clear()

        ended = self._awaited - self._open.keys()
        self._awaited -= ended
        if not ended:
            self._refuse_what_had_no_room()
        return bool(ended) and self._admission.stopped is None

    def finished_in(self, label: str) -> int:
        """How many of a batch's items the provider last said were done."""
        shown = self._polling.shown.get(label)
        return shown.finished if shown else 0

    def pause(self) -> RunPaused | None:
        """None unless this run has left batches that it needs."""
        left = [batch for batch in self._open.values() if batch.label in self._awaited]
        if not left:
            return None
        calls = counted(sum(len(open_items(self._state, batch)) for batch in left), "call")
        models = ", ".join(dict.fromkeys(f'"{self._model(batch)}"' for batch in left))
        batches = "1 batch" if len(left) == 1 else f"{len(left):,} batches"
        reason = f"waiting for {batches}, with {calls} to {models}"
        for batch in left:
            if errors := self._polling.errors[batch.label]:
                return RunPaused(WAITING, f"{reason}; the last look failed: {errors[-1]}")
        return RunPaused(WAITING, reason)

    async def close(self) -> None:
        await self._services.close()

    async def _see_cancellations_through(self) -> None:
        """Whoever cancelled a batch wants nothing more bought, and cancelling takes minutes."""
        cancelling = [batch for batch in self._open.values() if self._is_being_cancelled(batch)]
        if self._waits:
            await self._polling.wait_for({batch.label for batch in cancelling})
        self._setbacks.heed_cancellation()
        for batch in cancelling:
            if batch.label in self._open:
                reason = f'waiting for a batch of "{self._model(batch)}" to be cancelled'
                self._admission.stop_buying(WAITING, reason)

    def _is_being_cancelled(self, batch: OpenBatch) -> bool:
        shown = self._polling.shown.get(batch.label)
        return bool(shown and shown.is_being_cancelled and self._services.unchanged_model_of(batch))

    async def _send_queued(self) -> None:
        queued, self._queued = self._queued, {}
        self._sending.no_room.clear()
        self._sending.no_allowance = None
        for endpoint, calls in queued.items():
            self._awaited.update(await self._sending.send(endpoint, calls.values()))

    def _refuse_what_had_no_room(self) -> None:
        if self._awaited:
            return  # There may be room once those have settled.
        for limit, demand in self._sending.no_room.items():
            self._admission.refuse(limit, demand, "the next call")
        if self._sending.no_allowance:
            self._admission.refuse_for(self._sending.no_allowance)

    def _note_cases_back(self, were_open: Sequence[OpenBatch]) -> None:
        entries = self._state.ledger.entries
        self.cases_just_back = set()
        for batch in were_open:
            if batch.label not in self._open:
                self.cases_just_back.update(entries[each].purpose.case for each in batch.attempts)

    def _is_simulated(self, batch: OpenBatch) -> bool:
        return self._state.ledger.endpoints[batch.endpoint].simulated

    def _model(self, batch: OpenBatch) -> str:
        return self._state.ledger.endpoints[batch.endpoint].model
