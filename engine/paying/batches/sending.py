"""Admits calls as the items of batches, and creates those."""

import secrets as randomness
from collections import deque
from collections.abc import Iterable

from ....journal.events import (
    AttemptStarted,
    BatchAccepted,
    BatchSending,
    BatchUnconfirmed,
    EndpointFrozen,
    RunPaused,
)
from ....journal.limits import Limit
from ....projections.folds.batches import OpenBatch
from ....projections.folds.budget import Demand, open_attempt
from ...diagnostics import log
from ...endpoints.batch_service import BatchError, BatchService
from ...endpoints.endpoint import Call, Hold
from ...endpoints.models.model import ModelEndpoint
from ...endpoints.secrets.secrets import Secrets
from ...errors import InputError
from ...providers.batches.format import Item
from ...providers.statuses import TOO_LARGE
from ..admission import Admission, Paused
from ..budget_admission import BudgetAdmission, usd_from_budget
from ..images import store_images, text_with_images
from ..planned_call import hold_for
from ..recorder import Recorder
from ..required_prices import require_price
from ..retries import LONGEST_WAIT
from .item_recorder import ITEMS_PER_COMMIT, ItemRecorder, item_id
from .services import Services
from .setbacks import Setbacks

_BYTES_AROUND_AN_ITEM = 200
"""Its id and the rest of its line, with some to spare for what surrounds them all."""
_FIRST_BACKOFF = 1.0
_SECONDS_TO_FINISH_A_CREATE = 2.0
"""After a Ctrl-C. A batch with no id has to be looked for, and may not be possible to cancel."""


class Sending:
    def __init__(
        self,
        recorder: Recorder,
        admission: Admission,
        shared: BudgetAdmission,
        secrets: Secrets,
        services: Services,
        setbacks: Setbacks,
    ) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._admission = admission
        self._shared = shared
        self._secrets = secrets
        self._services = services
        self._setbacks = setbacks
        self._item_recorder = ItemRecorder(recorder, secrets)
        self.no_room: dict[Limit, Demand] = {}
        """For each limit that kept a call out of this batch round, what the first such needed."""
        self.no_allowance: RunPaused | None = None
        """Why the shared budget kept a call out of it."""

    async def send(self, endpoint: ModelEndpoint, calls: Iterable[Call]) -> list[str]:
        """As many as there is room for. Returns the labels of the batches to wait for."""
        batches = self._state.batches
        in_the_queue = [
            each.label for each in batches.open.values() if each.endpoint == endpoint.digest
        ]
        if in_the_queue and endpoint.digest in batches.most_items:
            return in_the_queue  # The provider has no room for more until they have ended.
        service = self._services.of(endpoint)
        if endpoint.digest not in self._state.ledger.endpoints:
            self._recorder.append(EndpointFrozen(endpoint.digest, endpoint.frozen))
        waiting = deque(calls)
        labels: list[str] = []
        while waiting and self._admission.may_buy:
            # Random, since a copy of this journal would go on with the same positions.
            label = f"el-{self._state.ledger.journal_id}-{randomness.token_hex(6)}"
            items = await self._start_items(label, service, waiting)
            if not items:
                break
            labels.append(label)
            batch = batches.open[label]
            await self._create(batch, endpoint, service, items)
            # A provider that lost one batch may lose the next, and a full queue takes no more.
            if batch.id is None or endpoint.digest in batches.most_items:
                break
        return labels

    async def _start_items(
        self, label: str, service: BatchService, waiting: deque[Call]
    ) -> list[Item]:
        """Take calls from `waiting`, up to what one batch can hold."""
        most_items = self._state.batches.most_items.get(waiting[0].endpoint.digest)
        most_items = most_items or service.most_items
        items: list[Item] = []
        size = 0
        while waiting and len(items) < most_items and self._admission.may_buy:
            call = waiting.popleft()
            hold = hold_for(call.endpoint, call.request, self._state.observed_costs)
            if not await self._is_covered(usd_from_budget(call.endpoint, hold)):
                continue
            body = self._body_if_admitted(call, hold)
            if body is None:
                continue
            size += len(body.encode()) + _BYTES_AROUND_AN_ITEM
            if items and size > service.most_bytes:
                waiting.appendleft(call)
                break
            items.append(Item(item_id(label, self._append_start(call, hold, label)), body))
            if len(items) % ITEMS_PER_COMMIT == 0:
                await self._recorder.durable()
        return items

    async def _is_covered(self, usd: int) -> bool:
        while not self._shared.covers(usd):
            try:
                refusal = await self._shared.wait_for(usd, "the next call")
            except Paused:
                return False
            if refusal:
                self.no_allowance = refusal
                return False
        return True

    def _body_if_admitted(self, call: Call, hold: Hold) -> str | None:
        demand: Demand = {call.purpose.role: open_attempt(hold.usd, hold.tokens, in_a_batch=True)}
        limit = self._admission.limit_passed_by(demand) or self._admission.passed_limit_on_unknown()
        if limit:
            self.no_room.setdefault(limit, demand)
            return None
        try:
            if hold.usd is None:
                require_price(call.endpoint, call.purpose.role, self._state.all_limits)
            store_images(self._recorder, call.request)
        except InputError as error:
            self._admission.stop("config", str(error))
            return None
        return text_with_images(self._recorder.texts, call.request) or call.request.text

    def _append_start(self, call: Call, hold: Hold, label: str) -> int:
        started = AttemptStarted(
            call=call.key,
            purpose=call.purpose,
            endpoint=call.endpoint.digest,
            hold=hold.usd,
            hold_tokens=hold.tokens,
            request=self._secrets.scrub(call.request.text),
            hold_basis=call.endpoint.hold_basis,
            batch=label,
        )
        return self._recorder.append(started, self._shared.checked_at).position

    async def _create(
        self, batch: OpenBatch, endpoint: ModelEndpoint, service: BatchService, items: list[Item]
    ) -> None:
        """Tries again only while it is certain that no batch was made."""
        file_id = None
        for tries in range(1, endpoint.attempts + 1):
            try:
                self._admission.raise_if_stopped()
                if file_id is None:
                    uploading = service.upload(batch.label, items)
                    file_id = await self._admission.unless_stopped(uploading)
                await self._create_once(batch, endpoint, service, items, file_id)
            except BatchError as error:
                wait = error.retry_after or _FIRST_BACKOFF * 2 ** (tries - 1)
                if not error.may_pass or tries == endpoint.attempts or wait > LONGEST_WAIT:
                    return await self._after_refusal(batch, error)
                log.info("batch not taken", model=endpoint.frozen.model, message=str(error))
                await self._admission.sleep_until_stopped(wait)
            except Paused:
                break
            else:
                return None
        return await self._item_recorder.release(
            batch, "unsent", "the run stopped before it was sent"
        )

    async def _create_once(
        self,
        batch: OpenBatch,
        endpoint: ModelEndpoint,
        service: BatchService,
        items: list[Item],
        file_id: str | None,
    ) -> None:
        """Raises BatchError if no batch was made. One that may have been is left with no id."""
        journaled_file = self._secrets.conceal(file_id) if file_id else None
        await self._recorder.commit(BatchSending(batch.label, endpoint.address, journaled_file))
        try:
            creating = service.create(batch.label, items, file_id)
            batch_id = await self._admission.unless_stopped(creating, _SECONDS_TO_FINISH_A_CREATE)
        except Paused:
            event = BatchUnconfirmed(batch.label, "the run stopped")
        except BatchError as error:
            if not error.may_have_worked:
                raise
            log.warning("a batch was not confirmed, and will be looked for", message=str(error))
            event = BatchUnconfirmed(batch.label, str(error), error.status)
        else:
            event = BatchAccepted(batch.label, self._secrets.conceal(batch_id))
        await self._recorder.commit(event)

    async def _after_refusal(self, batch: OpenBatch, error: BatchError) -> None:
        if error.status == TOO_LARGE and len(batch.attempts) > 1:
            await self._item_recorder.release(
                batch, "too_large", str(error), len(batch.attempts) // 2
            )
            return
        await self._item_recorder.release(batch, "unsent", str(error))
        self._setbacks.cannot_send(batch, error.failure.kind, str(error))
