"""Batches: which are open, which calls wait for them, and how their items have failed."""

from typing import ClassVar

from msgspec import Struct

from ...journal.events import (
    AttemptCompleted,
    AttemptStarted,
    BatchAccepted,
    BatchEnded,
    BatchSending,
    RunFinished,
    RunPaused,
)
from .fold import EventContext, Fold, Handlers
from .ledger import EntryChange

WAITING = "batches"
"""The code of a pause that only waits for batches."""
_PAUSES_MIDWAY = (WAITING, "interrupted", "offline")
"""The run after one of these goes on with the same work, and tries nothing afresh."""


class OpenBatch(Struct):
    label: str
    endpoint: str
    started: int
    """Unix time in milliseconds."""
    attempts: list[int] = []
    """All its items, including any that have been collected."""
    sending: BatchSending | None = None
    """None while the provider cannot have it."""
    sent: int = 0
    """The time of `sending`."""
    id: str | None = None
    """The provider's. None until the reply to the create has come, or the batch has been found."""

    @property
    def name(self) -> str:
        return self.id or self.label


class FailedItem(Struct, frozen=True, gc=False):
    tries: int
    completion: int
    """The position of the last."""


class Batches(Fold):
    open: dict[str, OpenBatch] = {}
    """By label, oldest first."""
    waiting: dict[str, str] = {}
    """For each call with an open item, the label of its batch."""
    ids: list[str] = []
    """The providers' ids of all the batches that are known to be ours."""
    failed: dict[str, FailedItem] = {}
    """By call. One call's tries can span many runs, so they are counted here."""
    most_items: dict[str, int] = {}
    """By endpoint, where a batch was too large for the provider's queue."""

    def label_awaited_by(self, key: str, twin_keys: tuple[str, ...] = ()) -> str | None:
        for each in (key, *twin_keys):
            if label := self.waiting.get(each):
                return label
        return None

    def _attempt_started(self, event: AttemptStarted, context: EventContext) -> None:
        if event.batch is None:
            return
        if event.batch not in self.open:
            self.open[event.batch] = OpenBatch(event.batch, event.endpoint, context.record.at)
        self.open[event.batch].attempts.append(context.record.position)
        self.waiting[event.call] = event.batch

    def _entry_changed(self, change: EntryChange, _: EventContext) -> None:
        entry = change.after
        if entry.batch is None or entry.outcome == "open":
            return
        # An earlier attempt can be reconciled while a later one at the same call is open.
        if self.waiting.get(entry.call) == entry.batch:
            del self.waiting[entry.call]

    def _attempt_completed(self, event: AttemptCompleted, context: EventContext) -> None:
        entry = context.ledger.entries[event.attempt]
        if entry.batch is None or event.failure is None or event.exchange.unsent:
            return
        if event.failure.kind in ("account", "config"):
            return  # The run pauses, and the call is not to blame.
        earlier = self.failed.get(entry.call)
        tries = earlier.tries + 1 if earlier else 1
        self.failed[entry.call] = FailedItem(tries, context.record.position)

    def _sending(self, event: BatchSending, context: EventContext) -> None:
        batch = self.open[event.batch]
        batch.sending = event
        batch.sent = context.record.at

    def _accepted(self, event: BatchAccepted, _: EventContext) -> None:
        self.open[event.batch].id = event.batch_id
        self.ids.append(event.batch_id)

    def _ended(self, event: BatchEnded, _: EventContext) -> None:
        batch = self.open.pop(event.batch)
        if event.most_items is not None:
            self.most_items[batch.endpoint] = event.most_items

    def _run_ended(self, event: RunPaused | RunFinished, _: EventContext) -> None:
        if isinstance(event, RunFinished) or event.code not in _PAUSES_MIDWAY:
            self.failed.clear()
            self.most_items.clear()

    HANDLERS: ClassVar[Handlers] = {
        AttemptStarted: _attempt_started,
        EntryChange: _entry_changed,
        AttemptCompleted: _attempt_completed,
        BatchSending: _sending,
        BatchAccepted: _accepted,
        BatchEnded: _ended,
        RunPaused: _run_ended,
        RunFinished: _run_ended,
    }
