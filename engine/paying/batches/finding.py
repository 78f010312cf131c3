"""Looks for a batch whose create got no reply. No provider takes a key that makes a repeat safe."""

from collections.abc import Callable
from contextlib import aclosing

from msgspec import Struct

from ....projections.folds.batches import Batches, OpenBatch
from ...endpoints.batch_service import BatchService
from ...endpoints.secrets.secrets import Secrets
from ...providers.batches.format import RemoteBatch

SECONDS_TO_APPEAR = 20.0
"""No provider promises that its list shows a new batch at once."""
_ITEMS_TAKEN_IN_A_SECOND = 200
_CLOCK_ERROR = 600.0
"""In seconds. Our clock may have been set since the batch was sent."""
_LONGEST_CREATE = 3600.0


class Search(Struct, frozen=True):
    found: RemoteBatch | None = None
    may_be_running: bool = False
    """One that is like it has not ended, so nothing shows yet whose that is."""


class Finding:
    def __init__(self, batches: Batches, secrets: Secrets, now: Callable[[], float]) -> None:
        self._batches = batches
        self._now = now
        self._secrets = secrets
        self._strangers: set[str] = set()

    def is_overdue(self, batch: OpenBatch) -> bool:
        sent = batch.sent / 1000
        now = self._now()
        create_ended = now if batch.create_ended is None else batch.create_ended / 1000
        create_ended = min(create_ended, sent + _LONGEST_CREATE)
        wait = SECONDS_TO_APPEAR + len(batch.attempts) / _ITEMS_TAKEN_IN_A_SECOND
        if batch.unconfirmed:
            wait += create_ended - sent  # A provider that was slow to fail may be as slow again.
        clock_went_back = now < sent - _CLOCK_ERROR
        return now > create_ended + wait or clock_went_back

    async def search(self, batch: OpenBatch, service: BatchService) -> Search:
        sent = batch.sent / 1000
        listed = await service.created_since(sent - _CLOCK_ERROR, self._now())
        if service.has_labels:
            return Search(next((each for each in listed if self._is_marked(each, batch)), None))

        not_it = self._strangers | {self._secrets.reveal(known) for known in self._batches.ids}
        may_be_running = False
        for candidate in listed:
            is_alike = candidate.items == len(batch.attempts)
            if candidate.id in not_it or not is_alike or candidate.created > sent + _LONGEST_CREATE:
                continue
            label = await self._label_in_results(candidate, service) if candidate.ending else None
            if label == batch.label:
                return Search(candidate)
            if label is None:
                may_be_running = True
            elif label not in self._batches.open:
                self._strangers.add(candidate.id)
        return Search(may_be_running=may_be_running)

    def _is_marked(self, candidate: RemoteBatch, batch: OpenBatch) -> bool:
        file_id = batch.sending.file_id if batch.sending else None
        has_its_file = file_id is not None and candidate.file_id == self._secrets.reveal(file_id)
        return candidate.label == batch.label or has_its_file

    async def _label_in_results(self, candidate: RemoteBatch, service: BatchService) -> str:
        """Nothing else of them is kept, since they may be someone else's."""
        async with aclosing(service.results(candidate)) as results:
            async for result in results:
                return result.item_id.rpartition("-")[0]
        return ""
