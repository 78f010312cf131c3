"""Waits for batches, and pauses the run when one cannot be reached."""

from collections import defaultdict
from collections.abc import Collection

from ....projections.folds.batches import OpenBatch
from ....projections.folds.state import State
from ....projections.folds.tries import WAITING
from ...diagnostics import log
from ...endpoints.batch_service import BatchError
from ...providers.batches.format import RemoteBatch
from ...providers.statuses import NOT_FOUND
from ..admission import Admission, Paused
from .collecting import Collecting
from .services import Services

FIRST_POLL = 1.0
_LONGEST_POLL = 60.0
_POLL_BACKOFF = 1.5
_MOST_FAILED_LOOKS = 12
_HOW_TO_ABANDON = (
    "Check that the key is of the account that it was sent with. If the batch is gone for good, "
    "`evalledger cancel FILE {} --abandon` books it as unknown"
)


class Polling:
    def __init__(
        self, state: State, admission: Admission, services: Services, collecting: Collecting
    ) -> None:
        self._open = state.batches.open
        self._endpoints = state.ledger.endpoints
        self._admission = admission
        self._services = services
        self._collecting = collecting
        self.shown: dict[str, RemoteBatch | None] = {}
        """By label, what this run's last good look found."""
        self.errors: defaultdict[str, list[BatchError]] = defaultdict(list)
        """By label, those since that look."""

    async def wait_for(self, labels: Collection[str]) -> None:
        """Until they have all ended, or the run is to buy nothing more."""
        seconds = FIRST_POLL
        while self._admission.may_buy and (left := self._still_open(labels)):
            if not all(self._endpoints[batch.endpoint].simulated for batch in left):
                await self._admission.sleep_until_stopped(seconds)
            seconds = min(seconds * _POLL_BACKOFF, _LONGEST_POLL)
            await self.poll(labels)

    async def poll(self, labels: Collection[str]) -> None:
        for batch in self._still_open(labels):
            await self.look_unless_stopped(batch)
            self._pause_if_out_of_reach(batch)

    async def look_unless_stopped(self, batch: OpenBatch) -> None:
        try:
            await self._admission.unless_stopped(self.look(batch))
        except Paused:
            return

    async def look(self, batch: OpenBatch) -> None:
        service = self._services.holding(batch)
        if service is None:
            return
        try:
            self.shown[batch.label] = await self._collecting.look_at(batch, service)
            self.errors.pop(batch.label, None)
        except Paused:
            return
        except BatchError as error:
            log.info("look at a batch failed", batch=batch.name, message=str(error))
            self.errors[batch.label].append(error)

    def _still_open(self, labels: Collection[str]) -> list[OpenBatch]:
        return [batch for batch in self._open.values() if batch.label in labels]

    def _pause_if_out_of_reach(self, batch: OpenBatch) -> None:
        """It stays open and held, for a later run."""
        about = f'the batch {batch.name} of "{self._endpoints[batch.endpoint].model}"'
        if self._services.holding(batch) is None:
            self._admission.stop_buying("config", f"no model has the address of {about}")
        errors = self.errors[batch.label]
        if not errors:
            return
        error = errors[-1]
        reason = f"{about} cannot be collected: {str(error).removesuffix('.')}"
        if error.status == NOT_FOUND:
            if len(errors) > 1:  # A batch that was made a moment ago may not show yet.
                self._admission.stop_buying(
                    "config", f"{reason}. {_HOW_TO_ABANDON.format(batch.name)}"
                )
        elif not error.may_pass:
            code = "account" if error.failure.kind == "account" else "config"
            self._admission.stop_buying(code, reason)
        elif len(errors) >= _MOST_FAILED_LOOKS:
            self._admission.stop_buying(WAITING, reason)
