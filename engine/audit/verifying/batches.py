"""Checks that batch rates were charged only in batches, and that a batch's events agree."""

from collections.abc import Iterator

from ....journal.design import FrozenEndpoint
from ....journal.events import (
    AttemptCompleted,
    AttemptStarted,
    BatchAccepted,
    BatchEnded,
    BatchSending,
)
from ....projections.folds.state import State
from ....projections.grades.direct_costs import direct_endpoint


def twin_problems(state: State, endpoint: FrozenEndpoint) -> Iterator[str]:
    if endpoint.batched and direct_endpoint(state, endpoint, state.ledger.revision) is None:
        yield "it gives batch rates to a model that its revision does not have"


def item_problems(state: State, started: AttemptStarted) -> Iterator[str]:
    has_batch_rates = state.ledger.endpoints[started.endpoint].batched
    if has_batch_rates and started.batch is None:
        yield "it is at batch rates, but is in no batch"
    if started.batch is not None and not has_batch_rates:
        yield "it is in a batch, but is not at batch rates"
    if started.call in state.batches.waiting:
        yield "a call was bought again while an open batch had it"
    batch = state.batches.open.get(started.batch or "")
    if batch and batch.sending:
        yield "it joined a batch that had been sent"


def result_problems(state: State, completed: AttemptCompleted) -> Iterator[str]:
    batch = state.batches.open.get(state.ledger.entries[completed.attempt].batch or "")
    if batch and batch.id is None and not completed.exchange.unsent:
        yield "it is the result of a batch that was never accepted"


def batch_problems(state: State, event: BatchSending | BatchAccepted | BatchEnded) -> Iterator[str]:
    batch = state.batches.open[event.batch]
    if isinstance(event, BatchEnded):
        if any(state.ledger.entries[attempt].outcome == "open" for attempt in batch.attempts):
            yield "its batch has items that are still open"
    elif batch.id is not None:
        yield "its batch had been created already"
    elif isinstance(event, BatchAccepted) and batch.sending is None:
        yield "its batch had not been sent"
