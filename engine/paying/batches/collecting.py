"""Looks at an open batch, and books its results if it has ended."""

from contextlib import aclosing

from ....journal.events import BatchAccepted, BatchEnding, Exchange, Failure
from ....projections.folds.batches import OpenBatch
from ...endpoints.batch_service import BatchError, BatchService
from ...endpoints.endpoint import BYTES_PER_TOKEN
from ...endpoints.secrets.secrets import Secrets
from ...providers.batches.format import WHY_NOT_RUN, RemoteBatch
from ...providers.failures import may_be_billed
from ...providers.statuses import NOT_FOUND, OK
from ..admission import Admission
from ..recorder import Recorder
from .finding import Finding
from .item_recorder import ItemRecorder, item_id, open_items
from .setbacks import Setbacks

_DAYS_RESULTS_ARE_KEPT = 29
"""At Anthropic. OpenAI keeps them for 30."""
_SECONDS_IN_A_DAY = 86_400
_SECONDS_BEFORE_ASKING_AGAIN = 1.0
_MOST_DOWNLOADS = 3


class Collecting:
    def __init__(
        self,
        recorder: Recorder,
        admission: Admission,
        secrets: Secrets,
        setbacks: Setbacks,
    ) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._admission = admission
        self._secrets = secrets
        self._setbacks = setbacks
        self._item_recorder = ItemRecorder(recorder, secrets)
        self._finding = Finding(recorder.state.batches, secrets, recorder.now)

    async def look_at(self, batch: OpenBatch, service: BatchService) -> RemoteBatch | None:
        """What the provider shows, if anything. Raises BatchError.

        It can be cancelled at any point, and taken up again by any run.
        """
        try:
            if batch.id is None:
                remote = await self._find(batch, service)
            else:
                remote = await service.look(self._secrets.reveal(batch.id))
            if remote and remote.ending:
                await self._collect(batch, service, remote, remote.ending)
            return remote
        except BatchError as error:
            days = (self._recorder.now() - batch.sent / 1000) / _SECONDS_IN_A_DAY
            if error.status != NOT_FOUND or days < _DAYS_RESULTS_ARE_KEPT:
                raise
            await self._give_up(batch, "its results are no longer kept")
            return None

    async def _find(self, batch: OpenBatch, service: BatchService) -> RemoteBatch | None:
        search = await self._finding.search(batch, service)
        if not (search.found or search.may_be_running) and self._finding.is_overdue(batch):
            await self._admission.sleep(_SECONDS_BEFORE_ASKING_AGAIN)
            search = await self._finding.search(batch, service)
            if not (search.found or search.may_be_running):
                await self._end_unfound(batch)
        if search.found:
            batch_id = self._secrets.conceal(search.found.id)
            await self._recorder.commit(BatchAccepted(batch.label, batch_id))
        return search.found

    async def _end_unfound(self, batch: OpenBatch) -> None:
        status = batch.unconfirmed.status if batch.unconfirmed else None
        if status is None or may_be_billed(status):
            await self._give_up(batch, "its create got no reply, and the provider does not list it")
            return
        reason = "the provider failed to create its batch"
        await self._item_recorder.release(batch, "unsent", reason)
        self._setbacks.after(batch, "unsent", reason)

    async def _give_up(self, batch: OpenBatch, reason: str) -> None:
        await self._item_recorder.give_up(batch, reason)
        self._setbacks.after(batch, "lost", reason)

    async def _collect(
        self, batch: OpenBatch, service: BatchService, remote: RemoteBatch, ending: BatchEnding
    ) -> None:
        if open_items(self._state, batch):
            await self._book_all_results(batch, service, remote)
        reason = remote.problem or WHY_NOT_RUN.get(ending, "")
        most_items = self._fewer_items(batch, remote) if ending == "too_large" else None
        await self._item_recorder.release(batch, ending, reason, most_items)
        self._setbacks.after(batch, ending, reason)

    async def _book_all_results(
        self, batch: OpenBatch, service: BatchService, remote: RemoteBatch
    ) -> None:
        succeeded = 0
        for download in range(_MOST_DOWNLOADS):
            if download:
                await self._admission.sleep(_SECONDS_BEFORE_ASKING_AGAIN)
            succeeded = await self._book_results(batch, service, remote)
            if succeeded >= (remote.succeeded or 0) or not open_items(self._state, batch):
                return
        if not succeeded:
            raise BatchError(Failure("server", "it has ended, but its replies are not there"))
        # The provider counts more replies than it gave, so any item without one may be billed.
        for attempt in open_items(self._state, batch):
            await self._item_recorder.complete(
                attempt, Exchange(error="its batch's results lack it")
            )

    async def _book_results(
        self, batch: OpenBatch, service: BatchService, remote: RemoteBatch
    ) -> int:
        """Returns how many succeeded, including any that were booked before a crash."""
        attempts = {item_id(batch.label, attempt): attempt for attempt in batch.attempts}
        succeeded = 0
        async with aclosing(service.results(remote)) as results:
            async for result in results:
                attempt = attempts.pop(result.item_id, None)
                if attempt is None:
                    continue
                if result.exchange.status == OK:
                    succeeded += 1
                if self._state.ledger.entries[attempt].outcome == "open":
                    await self._item_recorder.complete(attempt, result.exchange)
        return succeeded

    def _fewer_items(self, batch: OpenBatch, remote: RemoteBatch) -> int:
        items = len(batch.attempts)
        fewer = items // 2
        if remote.queue_tokens:
            # A guess that is too high costs nothing: that batch is refused, and halved again.
            size = sum(len(self._recorder.texts.request(each)) for each in batch.attempts)
            fewer = min(fewer, items * remote.queue_tokens * BYTES_PER_TOKEN // size)
        return max(fewer, 1)
