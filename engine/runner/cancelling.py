"""Asks providers to cancel an experiment's open batches, or gives up on one that is gone.

Cancelling writes nothing, so it works beside a run that is waiting. What a batch had finished is
billed all the same, and is booked by whichever run collects it.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ...journal.store import Journal
from ...projections.folds.batches import OpenBatch
from ...projections.folds.state import State, replay
from ..endpoints.batch_service import BatchError
from ..endpoints.endpoint import Endpoint
from ..endpoints.models.provider_batches import ProviderBatches
from ..endpoints.secrets.secrets import Secrets
from ..endpoints.transport.network import Network
from ..errors import InputError, suggest
from ..experiment.load import Experiment
from ..paying.appender import Appender
from ..paying.batches.finding import Finding
from ..paying.batches.item_recorder import giving_up
from ..paying.batches.services import model_that_reaches
from ..paying.sharing.settling import settle_all
from ..work.catalog import Catalog

Outcome = Literal["cancelling", "ended", "not_running", "abandoned", "failed"]
_NO_PROOF = (
    "the provider never confirmed it, and a running batch that is like it may be someone else's"
)


class Cancelled(Struct, frozen=True):
    batch: str
    model: str
    outcome: Outcome
    problem: str | None = None


class Cancellation(Struct, frozen=True):
    batches: list[Cancelled]


def cancel(experiment: Experiment, folder: Path, names: Sequence[str]) -> Cancellation:
    """With no `names`, all that are open."""
    with Journal(folder) as journal:
        state = replay(journal.records())
    return asyncio.run(_Canceller(experiment, state).cancel_each(_chosen(state, names)))


def abandon(folder: Path, names: Sequence[str]) -> Cancellation:
    if not names:
        raise InputError(
            "--abandon: name the batch. Its replies will be lost, and its calls bought again."
        )
    abandoned: list[Cancelled] = []
    with Appender(folder) as appender:
        state = appender.state
        for batch in _chosen(state, names):
            model = state.ledger.endpoints[batch.endpoint].model
            if batch.sending is None:
                abandoned.append(Cancelled(batch.name, model, "not_running"))
                continue
            appender.commit(*giving_up(state, batch, "it was abandoned"))
            abandoned.append(Cancelled(batch.name, model, "abandoned"))
        settle_all(state, appender.written)
    return Cancellation(abandoned)


def _chosen(state: State, names: Sequence[str]) -> list[OpenBatch]:
    batches = list(state.batches.open.values())
    known = [name for batch in batches for name in (batch.name, batch.label)]
    for name in names:
        if name not in known:
            advice = suggest(name, [batch.name for batch in batches]) if known else "None is open."
            raise InputError(f'There is no open batch "{name}". {advice}')
    return [batch for batch in batches if not names or batch.name in names or batch.label in names]


class _Canceller:
    def __init__(self, experiment: Experiment, state: State) -> None:
        self._experiment = experiment
        self._state = state
        self._secrets = Secrets(msgspec.to_builtins(experiment.settings))
        self._catalog = Catalog(experiment, self._secrets, state.revisions)
        self._network = Network()

    async def cancel_each(self, batches: Sequence[OpenBatch]) -> Cancellation:
        try:
            return Cancellation([await self._cancel(batch) for batch in batches])
        finally:
            await self._network.close()

    async def _cancel(self, batch: OpenBatch) -> Cancelled:
        sent_by = self._state.ledger.endpoints[batch.endpoint]
        if batch.sending is None or sent_by.simulated:
            return Cancelled(batch.name, sent_by.model, "not_running")
        model = model_that_reaches(batch, sent_by, self._models(sent_by.wire))
        if model is None:
            problem = f"no model in the file has its address, {batch.sending.address}"
            return Cancelled(batch.name, sent_by.model, "failed", problem)
        try:
            service = ProviderBatches(model, self._network, self._secrets)
            outcome, problem = await self._cancel_at(service, batch)
        except BatchError as error:
            return Cancelled(batch.name, sent_by.model, "failed", str(error))
        return Cancelled(batch.name, sent_by.model, outcome, problem)

    async def _cancel_at(
        self, service: ProviderBatches, batch: OpenBatch
    ) -> tuple[Outcome, str | None]:
        if batch.id is not None:
            remote = await service.look(self._secrets.reveal(batch.id))
        else:
            finding = Finding(self._state.batches, self._secrets, time.time)
            search = await finding.search(batch, service)
            if search.found is None:
                unlisted = "the provider never confirmed it, and does not list it"
                return "failed", _NO_PROOF if search.may_be_running else unlisted
            remote = search.found
        if remote.ending:
            return "ended", None
        await service.cancel(remote.id)
        return "cancelling", None

    def _models(self, wire: str) -> list[Endpoint]:
        models: list[Endpoint] = []
        for name in self._experiment.settings.models:
            with suppress(InputError):  # Not every model can embed, nor every embedder chat.
                if wire == "openai-embeddings":
                    models.append(self._catalog.embedder(name, self._experiment.place))
                else:
                    models.append(self._catalog.model(name))
        return models
