"""The batches that have not been collected, as far as the journal knows them."""

from msgspec import Struct

from ...journal.money import Usd, to_usd
from ..folds.batches import OpenBatch
from ..folds.state import State
from ..formatting import timestamp


class OpenBatchView(Struct, frozen=True, kw_only=True):
    id: str | None
    """The provider's. None until it is known that the batch was created."""
    label: str
    """Ours, which begins the id of each of its items."""
    model: str
    provider: str
    calls: int
    """Those that are still open."""
    held_usd: Usd | None
    """None if its model has no price."""
    sent: str | None
    """None if it has not been. Then the next run releases its holds."""


def open_batches(state: State) -> list[OpenBatchView]:
    return [_view(state, batch) for batch in state.batches.open.values()]


def _view(state: State, batch: OpenBatch) -> OpenBatchView:
    endpoint = state.ledger.endpoints[batch.endpoint]
    entries = [state.ledger.entries[attempt] for attempt in batch.attempts]
    still_open = [entry for entry in entries if entry.outcome == "open"]
    is_unpriced = any(entry.unpriced for entry in still_open)
    held = sum(entry.committed for entry in still_open)
    return OpenBatchView(
        id=batch.id,
        label=batch.label,
        model=endpoint.model,
        provider=endpoint.provider,
        calls=len(still_open),
        held_usd=None if is_unpriced else to_usd(held),
        sent=timestamp(batch.sent) if batch.sending else None,
    )
