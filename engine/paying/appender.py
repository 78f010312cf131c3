"""The one way that an event gets into a journal.

Appending seals the event into the hash chain and folds it into the `State`, at once. Writing it
to disk is a separate step, so that many events can share a commit. In between, the state is ahead
of the disk, and the appender serves those records from memory: any position that the state knows
of can be read.
"""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...journal import chain, store
from ...journal.events import FORMAT, Event, JournalCreated, Record
from ...journal.store import Journal, Writer
from ...projections.folds.state import State
from ...projections.folds.texts import Texts
from ...projections.folds.without_rows import has_only_programs
from ..checkpoints.folding import fold_for_a_meter, fold_state
from ..checkpoints.parts import Folded
from ..checkpoints.request_index import RequestIndex
from ..checkpoints.writing import Checkpointer
from ..errors import InputError

if TYPE_CHECKING:
    from ..checkpoints.window_keeping import WindowKeeper


def now_ms() -> int:
    return int(time.time() * 1000)


class Appender:
    """Holds the journal's lock until it is closed."""

    def __init__(self, folder: Path, needs_rows: bool = True) -> None:
        """Replays the journal. If there is none yet, nothing is made until `create`.

        A meter does without the rows of earlier attempts. It finds their replies by `requests`.
        """
        self.folder = folder
        self._writer: Writer | None = None
        self._needs_rows = needs_rows
        self.requests: RequestIndex | None = None
        """Only where the state has no rows."""
        self._checkpointer: Checkpointer | None = None
        self.window_keeper: WindowKeeper | None = None
        """Only a run of an experiment has one."""
        self._unwritten: dict[int, Record] = {}
        self._next_group: list[bytes] = []
        self.listeners: list[Callable[[Record], None]] = []
        """Each is given every new record, after the state has had it."""
        self.after_commit: Callable[[Record], None] | None = None
        """It is given each group's last record, once that is on disk and before anyone is told."""
        self.state = State()
        if store.exists(folder):
            with ExitStack() as on_error:
                self._writer = on_error.enter_context(Writer(folder))
                if self._writer.is_budget:
                    raise InputError(f"{folder}: this is the journal of a shared budget.")
                folded = fold_state(self._writer) if needs_rows else fold_for_a_meter(self._writer)
                self.state = folded.state
                self._begin_checkpoints(self._writer, folded)
                on_error.pop_all()
        self.texts = Texts(self.state, self.record)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer is not None:
            with self._writer:
                self.save_last_checkpoint()

    def save_last_checkpoint(self) -> None:
        """Once every event is written. Closing does this too, if it has not been done."""
        if self._checkpointer:
            self._checkpointer.finish()
            self._checkpointer = None
        self.window_keeper = None

    @property
    def written(self) -> Journal:
        """What is on disk."""
        assert self._writer is not None
        return self._writer

    def create(self, name: str) -> None:
        """Make the journal, unless it exists."""
        if self._writer is not None:
            return
        created = JournalCreated(FORMAT, id=os.urandom(4).hex(), name=name)
        record, line = chain.seal_after(self.state.head, now_ms(), created)
        self._writer = Writer(self.folder, [line])
        self.state.apply(record)
        self._begin_checkpoints(self._writer, Folded(self.state))

    def append(self, event: Event, at: int) -> Record:
        """The event is not on disk until its group is written."""
        record, line = chain.seal_after(self.state.head, at, event)
        if self.window_keeper:
            self.window_keeper.before(event)
        self.state.apply(record)
        self._unwritten[record.position] = record
        self._next_group.append(line)
        for listener in self.listeners:
            listener(record)
        return record

    def record(self, position: int) -> Record:
        if record := self._unwritten.get(position):
            return record
        assert self._writer is not None
        return self._writer.record(position)

    def take_group(self) -> list[bytes]:
        """The lines that were appended since the last group was taken."""
        group = self._next_group
        self._next_group = []
        if self._checkpointer:
            self._checkpointer.group_taken(group)
        if self.window_keeper and group:
            self.window_keeper.group_taken()
        return group

    def write_group(self, group: list[bytes]) -> None:
        """Blocks until the group is on disk. It may run in another thread, with groups in order."""
        assert self._writer is not None
        first = self._writer.length + 1
        self._writer.append(group)
        if after_commit := self.after_commit:
            after_commit(self._unwritten[self._writer.length])
        for position in range(first, first + len(group)):
            del self._unwritten[position]
        if self._checkpointer:
            self._checkpointer.group_written()
        if self.window_keeper:
            self.window_keeper.group_written(self._writer.length)

    def commit(self, *events: Event) -> None:
        """Append the events and write them, all or none. For use outside an event loop."""
        for event in events:
            self.append(event, now_ms())
        if group := self.take_group():
            self.write_group(group)

    def _begin_checkpoints(self, writer: Writer, folded: Folded) -> None:
        if not self._needs_rows and has_only_programs(self.state):
            self.requests = RequestIndex(writer, self.state)
            self.listeners.append(self.requests.items.note)
        self._checkpointer = Checkpointer(writer, folded, self.requests)
