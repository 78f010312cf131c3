"""A journal folder, opened to read or to write.

    data.mdb    the lines of the chain, in blocks
    lock.mdb    LMDB's table of readers
    run.lock    locked by the one writer, for as long as it lives
    length      how many events the last writer left
    checksum    of a large data.mdb, as the last writer left it
    *.checkpoint    caches of what the events add up to, in a large journal

Any number of readers work beside the writer, and see only whole commits.

Damage must give an error and never a smaller total, so there is a check for each kind of it. The
file's structure is checked before LMDB reads it. A block's checksum shows a flipped bit. The chain
shows an event that was changed, dropped or moved. And `length` shows a data file that was removed
or put back to an older copy, since a chain cannot show that its own end was cut off.
"""

import itertools
import os
import shutil
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Self

import lmdb

from . import blocks, chain, checksum, lock, structure
from .blocks import DATA_FILE, Blocks
from .errors import JournalError, LockedError, damaged
from .events import JournalCreated, Mark, Record

LENGTH_FILE = "length"
_BLOCKS_KEPT = 32
"""Cases that ran together have their events interleaved, so reading by case revisits blocks."""
SPARE_BYTES = 4 << 20
"""A writer does not start with less free disk than this."""
_COMMITS_BETWEEN_READER_CHECKS = 64


def exists(folder: Path) -> bool:
    """Whether a journal was ever made here, even if its data file has since gone."""
    return (folder / DATA_FILE).exists() or (folder / LENGTH_FILE).exists()


class Journal:
    """Reads a journal, while a run is writing it or not."""

    def __init__(self, folder: str | os.PathLike[str], *, is_checked: bool = False) -> None:
        """One that `is_checked` was opened before, and its whole file is not gone through again."""
        self.folder = Path(folder)
        self._is_checked = is_checked
        self._recent_blocks: deque[tuple[int, list[bytes]]] = deque(maxlen=_BLOCKS_KEPT)
        # If opening fails part of the way, the stack closes whatever is open by then.
        with ExitStack() as stack:
            self._blocks = self._open(stack)
            self._cleanup = stack.pop_all()

    def _open(self, stack: ExitStack) -> Blocks:
        if not exists(self.folder):
            raise JournalError(f"{self.folder}: there is no journal here.")
        with self._explained("opened"):
            if not (self.folder / DATA_FILE).exists():
                raise damaged(self.folder, f"{DATA_FILE} is missing")
            # Read first, so that a writer that ends meanwhile cannot leave it ahead of the data.
            written = self._recorded_length()
            opened = self._open_blocks(stack)
            found = opened.last_position()
            if found < written:
                raise damaged(self.folder, f"it ends at event {found}, but {written} were written")
        return opened

    def _open_blocks(self, stack: ExitStack) -> Blocks:
        opened = Blocks.open(self.folder, writable=False, is_checked=self._is_checked)
        return stack.enter_context(closing(opened))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    @property
    def running(self) -> bool:
        return lock.is_held(self.folder)

    @property
    def is_budget(self) -> bool:
        """Whether it is a shared budget's, which repeats what other journals have spent."""
        created = next(self.records()).event
        return isinstance(created, JournalCreated) and created.kind == "budget"

    @property
    def last_position(self) -> int:
        with self._explained("read"):
            return self._blocks.last_position()

    def digest(self, until: int, after: int = 0, earlier: int = 0) -> int:
        """Of the stored bytes up to a position. `earlier` is that of those up to `after`."""
        with self._explained("read"):
            return self._blocks.digest(after, until, earlier)

    def has(self, mark: Mark) -> bool:
        with self._explained("read"):
            first, lines = self._blocks.block_at(mark.position)
        if not first <= mark.position < first + len(lines):
            return False
        return lines[mark.position - first][chain.HASH].decode() == mark.hash

    def records(self, after: Record | None = None, rehash: bool = True) -> Iterator[Record]:
        """The records that are there now, each checked against the chain.

        Leaving out `rehash` is a quarter quicker, and the blocks' checksums and order still show
        any accidental damage.
        """
        return itertools.chain.from_iterable(self._checked_blocks(after, rehash))

    def _checked_blocks(self, after: Record | None, rehash: bool) -> Iterator[list[Record]]:
        first = after.position + 1 if after else 1
        try:
            yield from chain.check(self.blocks(first), self.folder, after, rehash)
        except chain.BrokenChainError as error:
            raise damaged(self.folder, str(error)) from None

    def blocks(self, position: int = 1) -> Iterator[list[bytes]]:
        """The stored lines from a position on, unchecked.

        Each block is read in its own transaction, so that a slow reader holds no pages back.
        """
        with self._explained("read"):
            last = self._blocks.last_position()
            while position <= last:
                first, lines = self._blocks.block_at(position)
                if not 1 <= first <= position < first + len(lines):
                    raise damaged(self.folder, f"event {position} is missing or unreadable")
                yield lines[position - first :]
                position = first + len(lines)

    def record(self, position: int) -> Record:
        """One record that `records` has already passed, or that is behind a checkpoint."""
        for first, lines in self._recent_blocks:
            if first <= position < first + len(lines):
                return chain.decode(lines[position - first])
        with self._explained("read"):
            first, lines = self._blocks.block_at(position)
        if not first <= position < first + len(lines):
            raise damaged(self.folder, f"event {position} is missing or unreadable")
        self._recent_blocks.appendleft((first, lines))
        return chain.decode(lines[position - first])

    def _recorded_length(self) -> int:
        try:
            return int((self.folder / LENGTH_FILE).read_bytes())
        except (FileNotFoundError, ValueError):
            return 0

    @contextmanager
    def _explained(self, verb: str) -> Generator[None]:
        """Turns the system's errors into one that says the journal cannot be `verb`."""
        try:
            yield
        except (OSError, lmdb.Error) as error:
            raise JournalError(f"{self.folder}: the journal cannot be {verb}: {error}") from None


class Writer(Journal):
    """The one writer of a journal. Given `first_lines`, it creates the journal."""

    def __init__(
        self, folder: Path, first_lines: Sequence[bytes] = (), *, is_checked: bool = False
    ) -> None:
        self._first_lines = first_lines
        self._commits = 0
        self._data = folder / DATA_FILE
        self._last_change: str | None = None
        """Of the data file, for as long as it has had only our own commits since it was checked."""
        super().__init__(folder, is_checked=is_checked)

    def _open(self, stack: ExitStack) -> Blocks:
        with self._explained("written"):
            if self._first_lines:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            free = shutil.disk_usage(self.folder).free
            if free < SPARE_BYTES:
                raise OSError(f"the disk is full ({free:,} bytes free)")
            held = stack.enter_context(lock.acquire(self.folder))
            if self._first_lines:
                self._create()
            opened = super()._open(stack)
            self.length = opened.last_position()
        lock.note_started(held)
        self._note_length()
        stack.callback(self._note_length)
        stack.callback(self._note_checksum)
        return opened

    def _open_blocks(self, stack: ExitStack) -> Blocks:
        # Damage that no read meets, as in the list of free pages, makes a write destroy blocks.
        if not self._is_checked:
            self._last_change = checksum.last_change(self._data)
        needs_a_check = not (self._is_checked or checksum.is_as_noted(self._data))
        if needs_a_check:
            structure.check_whole(self.folder, writable=True)
        opened = Blocks.open(self.folder, writable=True, is_checked=True)
        stack.callback(opened.close)
        if needs_a_check:
            opened.check_keys()
        return opened

    def _create(self) -> None:
        # Only with the lock held is it certain that no other process got here first.
        if exists(self.folder):
            raise LockedError(f"{self.folder}: another process has just made a journal here.")
        blocks.create(self.folder, self._first_lines)

    def append(self, lines: Sequence[bytes]) -> None:
        """Commit sealed lines. They are on disk when this returns."""
        with self._explained("written"):
            if self._commits % _COMMITS_BETWEEN_READER_CHECKS == 0:
                self._blocks.clear_dead_readers()
            is_ours_alone = self._is_as_we_left_it()
            self._last_change = None
            self._blocks.append(self.length, lines)
        self._commits += 1
        self.length += len(lines)
        if is_ours_alone:
            with suppress(OSError):
                self._last_change = checksum.last_change(self._data)

    def _is_as_we_left_it(self) -> bool:
        with suppress(OSError):
            return self._last_change == checksum.last_change(self._data)
        return False

    def _note_checksum(self) -> None:
        with suppress(OSError):
            is_large = self._data.stat().st_size >= structure.LARGE_BYTES
            if is_large and self._last_change and self._is_as_we_left_it():
                checksum.note(self._data, self._last_change)

    def _note_length(self) -> None:
        # A note that is missing or behind only weakens a check, so a failure here is no error.
        with suppress(OSError):
            draft = self.folder / f"{LENGTH_FILE}.draft"
            draft.touch(0o600)
            draft.write_text(f"{self.length}\n")
            draft.replace(self.folder / LENGTH_FILE)
