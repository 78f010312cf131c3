"""Journals how a batch's items have ended."""

from collections.abc import Iterator
from functools import partial

from ....journal.events import AttemptAbandoned, BatchEnded, BatchEnding, Event, Exchange
from ....projections.folds.batches import OpenBatch
from ....projections.folds.state import State
from ...endpoints.models.other_prices import complete_as_served
from ...endpoints.secrets.secrets import Secrets
from ...providers.batches.format import not_run
from ..recorder import Recorder

ITEMS_PER_COMMIT = 200
"""Or a whole batch would be in memory twice, and nothing else could run meanwhile."""


def item_id(label: str, attempt: int) -> str:
    return f"{label}-{attempt}"


def open_items(state: State, batch: OpenBatch) -> list[int]:
    entries = state.ledger.entries
    return [attempt for attempt in batch.attempts if entries[attempt].outcome == "open"]


def giving_up(state: State, batch: OpenBatch, reason: str) -> Iterator[Event]:
    """The provider may have run it, so its items go on counting at their holds."""
    for attempt in open_items(state, batch):
        yield AttemptAbandoned(attempt)
    yield BatchEnded(batch.label, "lost", reason)


class ItemRecorder:
    def __init__(self, recorder: Recorder, secrets: Secrets) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._secrets = secrets
        self._recorded = 0

    async def complete(self, attempt: int, exchange: Exchange) -> None:
        """The exchange is read as a direct call's is. An item has no latency of its own."""
        ledger = self._state.ledger
        entry = ledger.entries[attempt]
        endpoint = ledger.endpoint_of(entry)
        read = partial(
            complete_as_served, self._state.pricing, endpoint, attempt, entry.at, 0, paths=None
        )
        self._recorder.append(read(self._secrets.scrub_exchange(exchange, read)))
        self._recorded += 1
        if self._recorded % ITEMS_PER_COMMIT == 0:
            await self._recorder.durable()

    async def release(
        self, batch: OpenBatch, ending: BatchEnding, reason: str, most_items: int | None = None
    ) -> None:
        """End a batch whose open items are known not to have run."""
        for attempt in open_items(self._state, batch):
            await self.complete(attempt, not_run(reason or "its batch has no result for it"))
        await self._recorder.commit(BatchEnded(batch.label, ending, reason, most_items))

    async def give_up(self, batch: OpenBatch, reason: str) -> None:
        for event in giving_up(self._state, batch, reason):
            self._recorder.append(event)
        await self._recorder.durable()
