"""Batches for simulated models. One is done as soon as it is looked at."""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from ....journal.events import Exchange
from ...endpoints.batch_service import BatchService
from ...endpoints.endpoint import Attempt, Call
from ...endpoints.transport.network import Network
from ...providers.batches.format import Item, RemoteBatch, Result, not_run
from ...providers.batches.openai import OpenAiBatches
from ..recorder import Recorder
from .item_recorder import item_id, open_items


class SimulatedBatches(BatchService):
    most_items = OpenAiBatches.most_items
    most_bytes = OpenAiBatches.most_bytes
    has_labels = True

    def __init__(self, recorder: Recorder, network: Network) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._network = network
        self.calls: dict[str, Call] = {}
        """By key, those that are waited for. A reply is made of a call's case, not of its text."""

    async def upload(self, label: str, items: Sequence[Item]) -> None:
        return None

    async def create(self, label: str, items: Sequence[Item], file_id: str | None) -> str:
        return label

    async def look(self, batch_id: str) -> RemoteBatch:
        return RemoteBatch(id=batch_id, ending="completed", label=batch_id)

    async def created_since(self, since: float, now: float) -> list[RemoteBatch]:
        return [await self.look(label) for label in self._state.batches.open]

    async def results(self, batch: RemoteBatch) -> AsyncGenerator[Result]:
        attempts = open_items(self._state, self._state.batches.open[batch.id])
        exchanges = await asyncio.gather(*[self._answer(attempt) for attempt in attempts])
        for attempt, exchange in zip(attempts, exchanges, strict=True):
            yield Result(item_id(batch.id, attempt), exchange)

    async def _answer(self, position: int) -> Exchange:
        ledger = self._state.ledger
        entry = ledger.entries[position]
        call = self.calls.get(entry.call)
        if call is None:
            return not_run("no case asks for it any longer")
        attempt = Attempt(
            call=call,
            position=position,
            id=ledger.attempt_id(position),
            run=entry.run,
            network=self._network,
            record=self._recorder.commit,
            sleep=asyncio.sleep,
        )
        exchange = await call.endpoint.submit(attempt)
        assert isinstance(exchange, Exchange)
        return exchange
