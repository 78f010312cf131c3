"""Checks that batch rates were paid only in batches, and that a batch's events agree."""

from collections.abc import Iterator

from ...journal.events import (
    AttemptCompleted,
    AttemptStarted,
    BatchAccepted,
    BatchEnded,
    BatchSending,
    Event,
)
from ...projections.folds.state import State


def batch_problems(state: State, event: Event) -> Iterator[str]:
    """`state` is as it stood before the event."""
    match event:
        case AttemptStarted():
            yield from _start(state, event)
        case AttemptCompleted():
            yield from _completion(state, event)
        case BatchSending():
            if state.batches.open[event.batch].id is not None:
                yield "a batch was created a second time"
        case BatchAccepted():
            if state.batches.open[event.batch].sending is None:
                yield "a batch was accepted that had not been sent"
        case BatchEnded():
            attempts = state.batches.open[event.batch].attempts
            if any(state.ledger.entries[attempt].outcome == "open" for attempt in attempts):
                yield "a batch ended with items still open"
        case _:
            pass


def _start(state: State, started: AttemptStarted) -> Iterator[str]:
    if started.call in state.batches.waiting:
        yield "a call was bought again while a batch had it"
    endpoint = state.ledger.endpoints.get(started.endpoint)
    if endpoint and endpoint.batched and started.batch is None:
        yield "a direct call was held at batch rates"
    if started.batch is None:
        return
    if endpoint and not endpoint.batched:
        yield "an item of a batch was not held at batch rates"
    batch = state.batches.open.get(started.batch)
    if batch and batch.sending:
        yield "an item joined a batch that had been sent"


def _completion(state: State, completed: AttemptCompleted) -> Iterator[str]:
    label = state.ledger.entries[completed.attempt].batch
    batch = state.batches.open.get(label or "")
    if batch and batch.id is None and not completed.exchange.unsent:
        yield "an item has a result, though its batch was never accepted"
