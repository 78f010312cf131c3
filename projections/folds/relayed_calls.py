"""The calls that programs have made through the meter.

A program may send the same request many times, and each is a call of its own. So such a call's key
is the key of its request, a dot, and the position of its first attempt.

A replay must follow the path that the program last took, or every later turn is bought again. So a
launch that replayed nothing puts its replies before all others. Any other launch puts its own
last, having used up the rest. A reply that went unheard comes after the others of its launch.
"""

from bisect import bisect_left, insort
from typing import ClassVar

from msgspec import Struct

from ...journal.events import AttemptAbandoned, AttemptCompleted, AttemptStarted
from .fold import EventContext, Fold, Handlers
from .ledger import Entry


class SavedReply(Struct, frozen=True, order=True, gc=False):
    """They sort into the order that they are replayed in."""

    rank: int
    """Its run's number, which is negated to put it before all earlier runs."""
    is_unheard: bool
    attempt: int


def request_key_of(call: str) -> str:
    return call.partition(".")[0]


def is_cut_off(completion: AttemptCompleted, cap: int) -> bool:
    """Some servers call a reply complete though it has used up its cap."""
    if completion.reply is None:
        return False
    has_reached_cap = completion.usage is not None and completion.usage.output == cap
    return has_reached_cap or completion.reply.ending == "truncated"


class RelayedCalls(Fold):
    replies: dict[str, list[SavedReply]] = {}
    """By request, in the order that they are replayed."""
    awaited: dict[int, SavedReply] = {}
    """By open attempt, what its reply will be saved as."""
    failed: dict[str, list[str]] = {}
    """By request, the calls whose last attempt gave no reply."""
    by_case_limit: dict[str, list[int]] = {}
    """The attempts that count against each case's `max_usd`."""
    open_caps: dict[int, int] = {}
    """By an arm's open attempt, the output cap that we gave it."""
    cut_off: set[int] = set()
    """The arms' attempts whose replies a cap of ours cut off."""
    queued: set[int] = set()
    """The arms' attempts that had to queue."""

    def key_for(self, request_key: str, position: int) -> str:
        """Of an attempt about to start. Sending a failed request again is a retry of its call."""
        if failed := self.failed.get(request_key):
            return failed[-1]
        return f"{request_key}.{position}"

    def forget(self, entry: Entry) -> None:
        self._take_out_reply(entry)

    def _take_out_reply(self, entry: Entry) -> bool:
        """Returns whether it had one."""
        request_key = request_key_of(entry.call)
        replies = self.replies.get(request_key, [])
        for rank, is_unheard in ((-entry.run, False), (entry.run, False), (entry.run, True)):
            saved = SavedReply(rank, is_unheard, entry.attempt)
            place = bisect_left(replies, saved)
            if replies[place : place + 1] == [saved]:
                del replies[place]
                if not replies:
                    del self.replies[request_key]
                return True
        return False

    def _put_in_reply(self, entry: Entry, saved: SavedReply) -> None:
        insort(self.replies.setdefault(request_key_of(entry.call), []), saved)

    def _mark_unheard(self, entry: Entry) -> None:
        saved = SavedReply(entry.run, True, entry.attempt)
        if entry.attempt in self.awaited:
            self.awaited[entry.attempt] = saved
        elif self._take_out_reply(entry):
            self._put_in_reply(entry, saved)

    def _attempt_started(self, event: AttemptStarted, context: EventContext) -> None:
        if event.relayed is None:
            return
        _remove(self.failed, request_key_of(event.call), event.call)
        attempt = context.record.position
        rank = -context.ledger.run if event.relayed.afresh else context.ledger.run
        self.awaited[attempt] = SavedReply(rank, False, attempt)
        # A meter may have forgotten it already.
        if unheard := context.ledger.entries.get(event.relayed.replaces or 0):
            self._mark_unheard(unheard)
        if event.relayed.queued and event.purpose.arm:
            self.queued.add(attempt)
        if event.relayed.cap and event.purpose.arm:
            self.open_caps[attempt] = event.relayed.cap
        if case_limit := event.relayed.allowance:
            self.by_case_limit.setdefault(case_limit, []).append(attempt)

    def _attempt_ended(
        self, event: AttemptCompleted | AttemptAbandoned, context: EventContext
    ) -> None:
        entry = context.ledger.entries[event.attempt]
        if not context.ledger.endpoints[entry.endpoint].relayed:
            return
        request_key = request_key_of(entry.call)
        saved = self.awaited.pop(event.attempt, None)
        cap = self.open_caps.pop(event.attempt, None)
        if cap and isinstance(event, AttemptCompleted) and is_cut_off(event, cap):
            self.cut_off.add(event.attempt)
        if isinstance(event, AttemptAbandoned) or event.reply is None:
            self.failed.setdefault(request_key, []).append(entry.call)
        # A prompt that a filter turned away has a reply too, but the program was given an error.
        elif event.exchange.is_2xx and saved:
            self._put_in_reply(entry, saved)

    HANDLERS: ClassVar[Handlers] = {
        AttemptStarted: _attempt_started,
        AttemptCompleted: _attempt_ended,
        AttemptAbandoned: _attempt_ended,
    }


def _remove(lists: dict[str, list[str]], key: str, item: str) -> None:
    items = lists.get(key)
    if items and item in items:
        items.remove(item)
        if not items:
            del lists[key]
