"""Finds the service that a batch goes to, or that an open one is at."""

from collections.abc import Iterable, Sequence

from ....journal.design import FrozenEndpoint
from ....projections.folds.batches import OpenBatch
from ...endpoints.batch_service import BatchService
from ...endpoints.endpoint import Endpoint
from ...endpoints.models.model import ModelEndpoint
from ...endpoints.models.provider_batches import ProviderBatches
from ...endpoints.secrets.secrets import Secrets
from ...endpoints.transport.network import Network
from ..recorder import Recorder
from .simulated import SimulatedBatches


def model_that_reaches(
    batch: OpenBatch, sent_by: FrozenEndpoint, endpoints: Iterable[Endpoint]
) -> ModelEndpoint | None:
    """A key is sent only where the experiment's own file says, never where a journal does."""
    address = batch.sending.address if batch.sending else None
    models = [
        endpoint
        for endpoint in endpoints
        if isinstance(endpoint, ModelEndpoint) and endpoint.address == address
    ]

    def likeness(model: ModelEndpoint) -> tuple[bool, bool]:
        """Models at one address may have keys of different accounts."""
        return model.frozen.model == sent_by.model, model.frozen.identity == sent_by.identity

    return max(models, key=likeness, default=None)


class Services:
    def __init__(self, recorder: Recorder, secrets: Secrets, endpoints: Sequence[Endpoint]) -> None:
        self._ledger = recorder.state.ledger
        self._secrets = secrets
        self._endpoints = endpoints
        self._network = Network()
        self._by_model: dict[tuple[str, str], BatchService] = {}
        """By name and address, so that a model and its twin share a key."""
        self.simulated = SimulatedBatches(recorder, self._network)

    def of(self, endpoint: ModelEndpoint) -> BatchService:
        if endpoint.frozen.simulated:
            return self.simulated
        model = endpoint.frozen.model, endpoint.address
        if model not in self._by_model:
            self._by_model[model] = ProviderBatches(endpoint, self._network, self._secrets)
        return self._by_model[model]

    def holding(self, batch: OpenBatch) -> BatchService | None:
        """None if no model of this run has its address."""
        sent_by = self._ledger.endpoints[batch.endpoint]
        if sent_by.simulated:
            return self.simulated
        model = model_that_reaches(batch, sent_by, self._endpoints)
        return self.of(model) if model else None

    def unchanged_model_of(self, batch: OpenBatch) -> Endpoint | None:
        """None if it has been edited since, so that what befell the batch need not stop it."""
        identity = self._ledger.endpoints[batch.endpoint].identity
        return next((each for each in self._endpoints if each.frozen.identity == identity), None)

    async def close(self) -> None:
        await self._network.close()
