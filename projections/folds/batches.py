"""Batches: which are open, which calls wait for them, and how the last ones ended."""

from typing import ClassVar

from msgspec import Struct

from ...journal.events import (
    AttemptCompleted,
    AttemptStarted,
    BatchAccepted,
    BatchEnded,
    BatchSending,
    BatchUnconfirmed,
    RunFinished,
    RunPaused,
    RunStarted,
)
from .fold import EventContext, Fold, Handlers
from .ledger import EntryChange
from .tries import ends_the_work

CANCELLED = "cancelled"
"""The code of the pause that follows a cancellation."""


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
    unconfirmed: BatchUnconfirmed | None = None
    create_ended: int | None = None
    """With no id, when its create had surely ended: at its failure, or by the next run's start."""
    ran: int = 0
    """How many of its items have a result."""
    id: str | None = None
    """The provider's. None until the reply to the create has come, or the batch has been found."""

    @property
    def name(self) -> str:
        return self.id or self.label


class Batches(Fold):
    open: dict[str, OpenBatch] = {}
    """By label, oldest first."""
    waiting: dict[str, str] = {}
    """For each call with an open item, the label of its batch."""
    ids: list[str] = []
    """The providers' ids of all the batches that are known to be ours."""
    most_items: dict[str, int] = {}
    """By endpoint, where a batch was too large for the provider's queue."""
    fruitless: dict[str, int] = {}
    """By endpoint, the batches in a row of which nothing ran."""
    cancelled: OpenBatch | None = None
    """One that no run has paused for yet."""

    def label_awaited_by(self, key: str, equivalent_keys: tuple[str, ...] = ()) -> str | None:
        for each in (key, *equivalent_keys):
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
        label = context.ledger.entries[event.attempt].batch
        if label and not event.exchange.unsent:
            self.open[label].ran += 1

    def _sending(self, event: BatchSending, context: EventContext) -> None:
        batch = self.open[event.batch]
        batch.sending = event
        batch.sent = context.record.at

    def _unconfirmed(self, event: BatchUnconfirmed, context: EventContext) -> None:
        batch = self.open[event.batch]
        batch.unconfirmed = event
        batch.create_ended = context.record.at

    def _run_started(self, _event: RunStarted, context: EventContext) -> None:
        for batch in self.open.values():
            if batch.id is None and batch.create_ended is None:
                batch.create_ended = context.record.at

    def _accepted(self, event: BatchAccepted, _: EventContext) -> None:
        self.open[event.batch].id = event.batch_id
        self.ids.append(event.batch_id)

    def _ended(self, event: BatchEnded, _: EventContext) -> None:
        batch = self.open.pop(event.batch)
        endpoint = batch.endpoint
        items = len(batch.attempts)
        if event.ending == "cancelled":
            self.cancelled = batch
        if event.most_items is not None:
            self.most_items[endpoint] = event.most_items
        elif event.ending == "completed" and items == self.most_items.get(endpoint):
            # The queue may only have been full of someone else's work.
            self.most_items[endpoint] = items + max(items // 2, 1)

        will_be_split = event.ending == "too_large" and items > 1
        if batch.ran:
            self.fruitless.pop(endpoint, None)
        elif batch.sending and not will_be_split:
            self.fruitless[endpoint] = self.fruitless.get(endpoint, 0) + 1

    def _run_ended(self, event: RunPaused | RunFinished, _: EventContext) -> None:
        if isinstance(event, RunFinished) or event.code == CANCELLED:
            self.cancelled = None
        if ends_the_work(event):
            self.most_items = {}
            self.fruitless = {}

    HANDLERS: ClassVar[Handlers] = {
        AttemptStarted: _attempt_started,
        EntryChange: _entry_changed,
        AttemptCompleted: _attempt_completed,
        BatchSending: _sending,
        BatchUnconfirmed: _unconfirmed,
        RunStarted: _run_started,
        BatchAccepted: _accepted,
        BatchEnded: _ended,
        RunPaused: _run_ended,
        RunFinished: _run_ended,
    }
