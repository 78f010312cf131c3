"""Which calls have failed, and how often, in work that spans batch rounds and runs.

A run that leaves its batches running is continued by the next. Together they are one **stretch** of
work, in which a call gets its model's `attempts` once, however many runs that takes.
"""

from typing import ClassVar

from msgspec import Struct

from ...journal.events import AttemptCompleted, RunFinished, RunPaused, RunStarted
from .fold import EventContext, Fold, Handlers

WAITING = "batches"
"""The code of a pause that only waits for batches."""
_PAUSES_MIDWAY = (WAITING, "interrupted", "offline")


def ends_the_work(event: RunPaused | RunFinished) -> bool:
    """If so, the next run starts afresh with whatever has failed."""
    return isinstance(event, RunFinished) or event.code not in _PAUSES_MIDWAY


class FailedCall(Struct, frozen=True, gc=False):
    tries: int
    completion: int
    """The position of the last."""
    in_a_batch: bool


class Tries(Fold):
    failed: dict[str, FailedCall] = {}
    """By call."""
    stretch_began: int = 0
    """The position of its first run's start."""
    is_waiting: bool = False
    """The last run paused for batches, so the next is in the same stretch."""

    def _run_started(self, _event: RunStarted, context: EventContext) -> None:
        if not self.is_waiting:
            self.stretch_began = context.record.position
            # An item's try took a batch round, and is not forgotten for a crash or a Ctrl-C.
            self.failed = {call: each for call, each in self.failed.items() if each.in_a_batch}
        self.is_waiting = False

    def _attempt_completed(self, event: AttemptCompleted, context: EventContext) -> None:
        if event.failure is None or event.failure.kind in ("account", "config"):
            return  # For those the run pauses, and the call is not to blame.
        entry = context.ledger.entries[event.attempt]
        never_ran = entry.batch is not None and event.exchange.unsent
        if never_ran or context.ledger.endpoints[entry.endpoint].relayed:
            return
        earlier = self.failed.get(entry.call)
        tries = earlier.tries + 1 if earlier else 1
        self.failed[entry.call] = FailedCall(tries, context.record.position, bool(entry.batch))

    def _run_ended(self, event: RunPaused | RunFinished, _: EventContext) -> None:
        self.is_waiting = isinstance(event, RunPaused) and event.code == WAITING
        if ends_the_work(event):
            self.failed = {}

    HANDLERS: ClassVar[Handlers] = {
        RunStarted: _run_started,
        AttemptCompleted: _attempt_completed,
        RunPaused: _run_ended,
        RunFinished: _run_ended,
    }
