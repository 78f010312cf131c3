"""Gathers a round's calls, sends them in batches, and waits for those.

A call that goes in a batch raises Paused, as one that a limit refuses does, and its task is left.
When the batches are back the task is done again, and then finds its replies saved. So nothing waits
in memory for a day, and going on in the same run is no different from going on after a crash.
"""

from collections import Counter
from collections.abc import Sequence

import structlog

from ....journal.events import AttemptCompleted, RunPaused
from ....projections.folds.batches import WAITING, OpenBatch
from ....projections.formatting import counted
from ...endpoints.batch_service import BatchError
from ...endpoints.endpoint import Call, Endpoint
from ...endpoints.model import ModelEndpoint
from ...endpoints.secrets import Secrets
from ..admission import Admission, Paused
from ..call_result import CallResult, result_of
from ..recorder import Recorder
from .booking import Booking, open_items
from .collecting import NOT_FOUND, Collecting
from .sending import Sending
from .services import Services
from .setbacks import Setbacks

log = structlog.get_logger()

FIRST_POLL = 1.0
_LONGEST_POLL = 60.0
_POLL_BACKOFF = 1.5
_MOST_FAILED_LOOKS = 12
_HOW_TO_ABANDON = (
    "Check that the key is of the account that it was sent with. If the batch is gone for good, "
    "`evalledger cancel FILE {} --abandon` books it as unknown"
)


class Batcher:
    def __init__(
        self,
        recorder: Recorder,
        admission: Admission,
        secrets: Secrets,
        endpoints: Sequence[Endpoint],
        waits: bool,
    ) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._open = recorder.state.batches.open
        self._admission = admission
        self._waits = waits
        self._booking = Booking(recorder, secrets)
        self._services = Services(recorder, secrets, endpoints)
        setbacks = Setbacks(recorder, admission, self._services)
        self._sending = Sending(recorder, admission, secrets, self._services, setbacks)
        self._collecting = Collecting(
            recorder, admission, secrets, setbacks, self._sending.said_to_have_failed
        )
        self._queued: dict[ModelEndpoint, dict[str, Call]] = {}
        self._awaited: set[str] = set()
        """The labels of the batches that this round's tasks wait for."""
        self._seen: set[str] = set()
        """Those that this run has sent, or has looked at with success."""
        self._failed_looks: Counter[str] = Counter()
        self._last_errors: dict[str, BatchError] = {}
        self.finished = self._collecting.finished
        self.cases_just_back: set[str | None] = set()
        """Those with an item in a batch that ended just before this round."""

    def defer(self, call: Call) -> CallResult:
        """The call's failure, if it is not to be tried again. Otherwise this raises Paused."""
        batches = self._state.batches
        if label := batches.label_awaited_by(call.key, call.twin_keys):
            self._awaited.add(label)
        elif failed := self._last_failure(call):
            return result_of(call.endpoint, failed)
        else:
            assert isinstance(call.endpoint, ModelEndpoint)
            self._queued.setdefault(call.endpoint, {})[call.key] = call
        if call.endpoint.frozen.simulated:
            self._services.simulated.calls[call.key] = call
        raise Paused

    async def catch_up(self, offline: bool) -> None:
        """Before the first round, collect what has ended since the last run."""
        for batch in list(self._open.values()):
            if batch.sending is None:
                await self._booking.release(batch, "unsent", "its run ended before it was sent")
            elif not offline and not self._is_simulated(batch):
                await self._look_at(batch)

    async def finish_round(self) -> bool:
        """Send what is queued, and wait. Returns whether anything came back."""
        self.cases_just_back = set()
        self._awaited |= {label for label, batch in self._open.items() if self._is_simulated(batch)}
        await self._send_queued()
        awaited = set(self._awaited)
        if self._waits:
            await self._wait()
        else:
            await self._look_at_each(self._awaited - self._seen)
        self._awaited &= self._open.keys()
        self._services.simulated.calls.clear()
        if self._awaited == awaited:
            self._refuse_what_had_no_room()
            return False
        return self._admission.stopped is None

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
            if error := self._last_errors.get(batch.label):
                return RunPaused(WAITING, f"{reason}; the last look failed: {error}")
        return RunPaused(WAITING, reason)

    async def close(self) -> None:
        await self._services.close()

    def _last_failure(self, call: Call) -> AttemptCompleted | None:
        failed = self._state.batches.failed.get(call.key)
        if failed is None:
            return None
        completion = self._recorder.texts.event(AttemptCompleted, failed.completion)
        can_never_work = completion.failure is not None and completion.failure.kind == "request"
        return completion if can_never_work or failed.tries >= call.endpoint.attempts else None

    async def _send_queued(self) -> None:
        queued, self._queued = self._queued, {}
        self._sending.no_room.clear()
        for endpoint, calls in queued.items():
            labels = await self._sending.send(endpoint, calls.values())
            self._awaited.update(labels)
            self._seen.update(labels)

    def _refuse_what_had_no_room(self) -> None:
        if self._awaited:
            return  # There may be room once those have settled.
        for limit, demand in self._sending.no_room.items():
            self._admission.refuse(limit, demand, "the next call")

    async def _wait(self) -> None:
        seconds = FIRST_POLL
        while self._admission.is_open and (left := self._awaited & self._open.keys()):
            if not all(self._is_simulated(self._open[label]) for label in left):
                await self._admission.sleep_until_stopped(seconds)
            seconds = min(seconds * _POLL_BACKOFF, _LONGEST_POLL)
            await self._look_at_each(left)

    async def _look_at_each(self, labels: set[str]) -> None:
        for batch in list(self._open.values()):
            if batch.label in labels:
                await self._look_at(batch)
                self._pause_if_out_of_reach(batch)

    async def _look_at(self, batch: OpenBatch) -> None:
        service = self._services.holding(batch)
        if service is None:
            return
        try:
            await self._admission.unless_stopped(self._collecting.look_at(batch, service))
        except Paused:
            return
        except BatchError as error:
            log.info("look at a batch failed", batch=batch.name, message=str(error))
            self._failed_looks[batch.label] += 1
            self._last_errors[batch.label] = error
            return
        self._seen.add(batch.label)
        self._failed_looks.pop(batch.label, None)
        self._last_errors.pop(batch.label, None)
        if batch.label not in self._open:
            entries = self._state.ledger.entries
            self.cases_just_back.update(entries[each].purpose.case for each in batch.attempts)

    def _pause_if_out_of_reach(self, batch: OpenBatch) -> None:
        """It stays open and held, for a later run."""
        about = f'the batch {batch.name} of "{self._model(batch)}"'
        if self._services.holding(batch) is None:
            self._admission.close("config", f"no model has the address of {about}")
        error = self._last_errors.get(batch.label)
        if error is None:
            return
        reason = f"{about} cannot be collected: {str(error).removesuffix('.')}"
        failures = self._failed_looks[batch.label]
        if error.status == NOT_FOUND:
            if failures > 1:  # A batch that was made a moment ago may not show yet.
                advice = _HOW_TO_ABANDON.format(batch.name)
                self._admission.close("config", f"{reason}. {advice}")
        elif not error.may_pass:
            self._admission.close(
                "account" if error.failure.kind == "account" else "config", reason
            )
        elif failures >= _MOST_FAILED_LOOKS:
            self._admission.close(WAITING, reason)

    def _is_simulated(self, batch: OpenBatch) -> bool:
        return self._state.ledger.endpoints[batch.endpoint].simulated

    def _model(self, batch: OpenBatch) -> str:
        return self._state.ledger.endpoints[batch.endpoint].model
