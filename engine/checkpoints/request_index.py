"""Where each request's attempts are in a meter's journal, so that a replay folds only those.

An item of the index is one number: a short hash of a request's key, and then the position of a
start or a completion. Each segment is sorted, and is searched by bisection. Two requests with the
same hash are merely folded together.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from zlib import crc32

from ...journal.chain import mark_of
from ...journal.checkpoint_log import CheckpointLog
from ...journal.events import AttemptAbandoned, AttemptCompleted, AttemptStarted, Mark, Record
from ...journal.store import Journal
from ...projections.folds.ledger import Ledger
from ...projections.folds.relayed_calls import request_key_of
from ...projections.folds.state import Read, State, routes_to
from .parts import REQUESTS
from .version import code_version

_POSITION_BITS = 40
_HASH_MASK = (1 << 64 - _POSITION_BITS) - 1
_ROUTES = routes_to(lambda fold, _event: fold == "relayed_calls")


class Items:
    """Is given records in order, from any position on."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._open: dict[int, int] = {}
        """By attempt, its request's lowest item."""
        self._items = array("Q")

    def note(self, record: Record) -> None:
        event = record.event
        if isinstance(event, AttemptStarted):
            lowest = self._open[record.position] = _lowest_item(event.call)
            self._items.append(lowest | record.position)
        elif isinstance(event, AttemptCompleted):
            self._items.append(self._lowest_of(event.attempt) | record.position)
        elif isinstance(event, AttemptAbandoned):
            self._open.pop(event.attempt, None)

    def take(self) -> bytes:
        """Those since the last were taken, as a segment."""
        segment = array("Q", sorted(self._items)).tobytes()
        self._items = array("Q")
        return segment

    def _lowest_of(self, attempt: int) -> int:
        if attempt in self._open:
            return self._open.pop(attempt)
        started = self._read(attempt).event
        assert isinstance(started, AttemptStarted)
        return _lowest_item(started.call)


def saved_segments(journal: Journal) -> tuple[CheckpointLog, list[memoryview]]:
    """There are none if the log is not this journal's."""
    log = CheckpointLog(journal.folder, REQUESTS, code_version())
    segments = log.read()
    if log.mark and journal.has(log.mark):
        return log, segments
    log.start_afresh()
    return log, []


class RequestIndex:
    """The writer's. It looks among the events that were there when it was opened."""

    def __init__(self, journal: Journal, state: State) -> None:
        self._journal = journal
        self._state = state
        self._log, segments = saved_segments(journal)
        self.items = Items(journal.record)
        indexed = journal.record(self._log.mark.position) if self._log.mark else None
        for record in journal.records(indexed):
            self.items.note(record)
        self._unsaved = self.items.take()
        self._segments: list[Sequence[int]] = [
            memoryview(segment).cast("Q") for segment in (*segments, self._unsaved)
        ]
        self._opened_at = mark_of(state.head)
        self.calls_of: Callable[[str], State] = lru_cache(maxsize=256)(self._calls_of)
        """A state that holds the earlier attempts at a request, given its key."""

    def save(self, mark: Mark, segment: bytes) -> None:
        if self._unsaved:
            self._log.add(self._opened_at, self._unsaved)
            self._unsaved = b""
        self._log.add(mark, segment)

    def _calls_of(self, request_key: str) -> State:
        runs = self._state.runs.all
        found = State(ledger=Ledger(endpoints=self._state.ledger.endpoints))
        for position in self._positions_of(request_key):
            found.ledger.run = bisect_right(runs, position, key=lambda run: run.start_position)
            found.apply(self._journal.record(position), _ROUTES)
        return found

    def _positions_of(self, request_key: str) -> Iterator[int]:
        lowest = _lowest_item(request_key)
        beyond = lowest + (1 << _POSITION_BITS)
        for segment in self._segments:
            place = bisect_left(segment, lowest)
            while place < len(segment) and segment[place] < beyond:
                yield segment[place] - lowest
                place += 1


def _lowest_item(call: str) -> int:
    return (crc32(request_key_of(call).encode()) & _HASH_MASK) << _POSITION_BITS
