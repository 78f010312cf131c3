"""The writer's checkpoints, taken as it goes so that a reader or a resume never has far to fold.

The state is ahead of the disk, except at the moment when a group is taken to be written. So it is
captured then, and saved once that group is on disk. The totals are small, and are saved often. The
whole state is saved on a thread of its own, each time the journal has grown by half, which bounds
the cost of all those together at three times that of the last.
"""

from collections.abc import Iterator, Sequence
from threading import Thread

from msgspec import Struct

from ...journal import checkpoint_files
from ...journal.chain import mark_of
from ...journal.errors import JournalError
from ...journal.events import Record
from ...journal.store import Writer
from ...projections.folds.without_rows import without_rows
from . import parts
from .encoding import pieces_of
from .parts import STATE, TOTALS, Folded
from .request_index import RequestIndex
from .spacing import events_before_a_writers_first, events_between

_BYTES_PER_EVENT = 2048
"""A longer event counts as several, since it takes longer to read."""
_USUAL_TOTALS_BYTES = 64 << 10
"""Totals that have grown large, as with a batch of open attempts, are saved less often."""


class _Captured(Struct, frozen=True):
    head: Record
    totals: list[bytes]
    whole: Iterator[bytes] | None
    requests: bytes


class Checkpointer:
    def __init__(self, writer: Writer, folded: Folded, index: RequestIndex | None = None) -> None:
        self._index = index
        self._writer = writer
        self._state = folded.state
        self._last_stamp = folded.base
        self._spacing = events_between()
        self._first_due_after = events_before_a_writers_first()
        self._whole_saved_at = folded.base.mark.position if folded.base else 0
        self._whole_due_at = self._whole_saved_at + self._spacing
        if folded.events_folded < self._spacing:
            self._whole_due_at = self._next_whole_after(self._whole_saved_at)
        self._unsaved = folded.events_folded
        """How many events the totals are behind."""
        self._totals_bytes = 0
        self._captured: dict[int, _Captured] = {}
        """By position, until that is on disk."""
        self._saving_whole: Thread | None = None
        checkpoint_files.clear_drafts(writer.folder)

    def group_taken(self, lines: Sequence[bytes]) -> None:
        """The state has had the last of these lines, and no more."""
        self._unsaved += max(len(lines), sum(map(len, lines)) // _BYTES_PER_EVENT)
        spacing = self._spacing * max(self._totals_bytes // _USUAL_TOTALS_BYTES, 1)
        if lines and self._is_large and self._unsaved >= spacing:
            is_busy = self._saving_whole is not None and self._saving_whole.is_alive()
            is_due = self._state.position >= self._whole_due_at
            self._capture(with_whole=is_due and not is_busy)

    def group_written(self) -> None:
        captured = self._captured.pop(self._writer.length, None)
        if captured is None:
            return
        if self._index:
            self._index.save(mark_of(captured.head), captured.requests)
        try:
            stamp = parts.stamp_at(self._writer, captured.head, self._last_stamp)
        except JournalError:
            return  # The group is on disk all the same, and its writer must be told so.
        self._last_stamp = stamp
        checkpoint_files.write(self._writer.folder, TOTALS, stamp, captured.totals)
        if captured.whole:
            self._wait()
            arguments = self._writer.folder, STATE, stamp, captured.whole
            self._saving_whole = Thread(target=checkpoint_files.write, args=arguments)
            self._saving_whole.start()

    def finish(self) -> None:
        """Saves what is not saved yet, unless the state has events that never reached the disk."""
        self._wait()
        if self._is_large and self._state.position == self._writer.length:
            self._capture(with_whole=self._state.position >= self._whole_saved_at + self._spacing)
            self.group_written()
            self._wait()

    @property
    def _is_large(self) -> bool:
        return self._last_stamp is not None or self._unsaved >= self._first_due_after

    def _next_whole_after(self, position: int) -> int:
        return position + max(position // 2, self._spacing)

    def _capture(self, with_whole: bool) -> None:
        state = self._state
        assert state.head is not None
        totals = list(pieces_of(without_rows(state)))
        self._unsaved = 0
        self._totals_bytes = sum(map(len, totals))
        whole = None
        if with_whole and state.has_all_rows:
            whole = pieces_of(state)
            self._whole_saved_at = state.position
            self._whole_due_at = self._next_whole_after(state.position)
        requests = self._index.items.take() if self._index else b""
        self._captured[state.position] = _Captured(state.head, totals, whole, requests)

    def _wait(self) -> None:
        if self._saving_whole:
            self._saving_whole.join()
