"""A budget's journal, which many processes write in turns."""

import os
import threading
import time
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, suppress

from ....journal import chain, lock, store
from ....journal.chain import mark_of
from ....journal.checkpoint_files import Stamp
from ....journal.errors import JournalError, LockedError, damaged
from ....journal.events import FORMAT, BudgetEvent, Event, JournalCreated, Mark, Record
from ....journal.store import Writer
from ....journal.structure import DATA_FILE
from ....projections.folds.shared_budget import SharedBudget
from ...checkpoints.budgets import catch_up, load_budget
from ...queries.budgets import BudgetPlace

_PATIENT_TRIES = 20
_HURRIED_TRIES = 2


class BudgetJournal:
    """It blocks, so a run uses it on a thread of its own."""

    def __init__(self, place: BudgetPlace, hurry: threading.Event | None = None) -> None:
        """`hurry` is set when the process has been told to stop."""
        self.place = place
        self._hurry = hurry or threading.Event()
        self.budget = SharedBudget()
        """As of the last turn."""
        self._checkpoint: Stamp | None = None
        self._lines: list[bytes] = []
        self._bytes_at_last_turn = 0

    def patient_turn(self) -> AbstractContextManager[SharedBudget]:
        """It waits ten seconds for the lock, or one in a hurry."""
        return self.turn(tries=_PATIENT_TRIES)

    @contextmanager
    def turn(self, tries: int = 1) -> Generator[SharedBudget]:
        """What is appended inside is written at the end, all or none.

        Raises LockedError if others have kept the lock for half a second at each try. Nothing
        stays open between turns, so a process that is killed in its own leaves no lock behind.
        """
        with self._open(tries) as writer:
            self._catch_up(writer)
            self._bytes_at_last_turn = self._file_bytes()
            try:
                yield self.budget
                if self._lines:
                    writer.append(self._lines)
                    self._lines = []
            finally:
                if self._lines:  # The fold is ahead of the disk, and must be read again.
                    self._lines = []
                    self.budget = SharedBudget()

    def append(self, event: BudgetEvent) -> Mark:
        record, line = self._seal(event)
        self.budget.apply(record)
        self._lines.append(line)
        return mark_of(record)

    def create(self) -> None:
        """Unless it exists. Raises LockedError if another process is making it."""
        if not store.exists(self.place.folder):
            created = JournalCreated(FORMAT, os.urandom(4).hex(), self.place.file.name, "budget")
            Writer(self.place.folder, [self._seal(created)[1]]).close()

    def is_too_long_in_a_hurry(self, tries: int) -> bool:
        return self._hurry.is_set() and tries >= _HURRIED_TRIES

    def lock_holder(self) -> str:
        process = lock.last_holder(self.place.folder)
        return f"process {process}" if process else "another process"

    def _open(self, most_tries: int) -> Writer:
        if not store.exists(self.place.folder):
            raise JournalError(
                f"{self.place.folder}: the journal of the budget {self.place.name} is missing. "
                "Restore that folder."
            )
        for tries in range(most_tries):
            if self.is_too_long_in_a_hurry(tries):
                break
            with suppress(LockedError):
                return Writer(self.place.folder, is_checked=self._is_checked())
        raise LockedError(
            f"{self.place.name}: {self.lock_holder()} keeps the budget locked. "
            "If it is suspended, resume it or end it."
        )

    def _is_checked(self) -> bool:
        """The first turn's check stands, unless the file has shrunk, which no writer makes it."""
        return self.budget.head is not None and self._file_bytes() >= self._bytes_at_last_turn

    def _file_bytes(self) -> int:
        try:
            return (self.place.folder / DATA_FILE).stat().st_size
        except OSError:
            return 0

    def _catch_up(self, writer: Writer) -> None:
        head = self.budget.head
        if head is None and not writer.is_budget:
            raise JournalError(f"{self.place.folder}: this journal is not a budget's. Move it.")
        if head is not None and not writer.has(mark_of(head)):
            raise damaged(self.place.folder, f"it no longer has event {head.position}")
        if head is None:
            self.budget, self._checkpoint = load_budget(writer, check_blocks=True)
        self._checkpoint = catch_up(writer, self.budget, self._checkpoint)

    def _seal(self, event: Event) -> tuple[Record, bytes]:
        return chain.seal_after(self.budget.head, int(time.time() * 1000), event)
