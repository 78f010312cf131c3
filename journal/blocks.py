"""The block format: how a journal's lines are kept in LMDB.

    key      the position of the block's last line, as 8 big-endian bytes
    value    one Zstandard frame, with a checksum, of the lines joined by newlines

Keys sort as positions do, so the block that holds a position is the first whose key is not below
it. A commit is one transaction, and its lines share a block, or several if they are long. No block
is ever changed, and each can be read from its own bytes alone, which is what salvage rests on.

One key for each event would round every 2 KB reply up to a whole page, and would make the structure
check, which visits every key, the slowest part of a query. Compression then takes out what
neighbouring events repeat, such as a judge's prompt.

LMDB is never given a page that has not been checked. A small file is checked whole when it is
opened, and so is any file that a writer opens. A reader of a large one checks only the ends, and
the rest when it is first needed; see `trial_read.py`.
"""

import os
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import ClassVar

import lmdb

from . import frames, scans, structure, trial_read
from .errors import damaged
from .structure import DATA_FILE as DATA_FILE
from .trial_read import KEY_BYTES

_READER_TABLE_FILE = "lock.mdb"
BLOCK_BYTES = 64 << 10
"""A block ends with the line that brings it to this size, before compression."""
FIRST_MAP_BYTES = 16 << 20
"""LMDB's map bounds the size of its file. It is doubled whenever it fills."""
_REMAP_AFTER_BYTES = 4 << 20


class Blocks:
    """LMDB allows one handle in a process, so a folder's readers and writer share this object."""

    _shared: ClassVar[dict[Path, "Blocks"]] = {}
    _sharing: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, folder: Path, writable: bool, is_checked: bool) -> None:
        self._folder = folder
        self._users = 0
        self._bytes_read = 0
        # The map can be resized only while this process has no transaction.
        self._env_lock = threading.Lock()
        self._is_checked = is_checked or structure.check_at_least_the_ends(folder, writable)
        self._env = _open(folder, writable)
        self._writable = writable
        self._end_starts_after = self.last_position() - trial_read.LAST_EVENTS

    @classmethod
    def open(cls, folder: Path, writable: bool, is_checked: bool = False) -> "Blocks":
        folder = folder.resolve()
        with cls._sharing:
            blocks = cls._shared.get(folder)
            if blocks is None:
                blocks = cls(folder, writable, is_checked)
                cls._shared[folder] = blocks
            elif writable and not blocks._writable:
                blocks._reopen_to_write()
            blocks._is_checked |= is_checked
            blocks._users += 1
            return blocks

    def _reopen_to_write(self) -> None:
        with self._env_lock:
            self._env.close()
            self._env = _open(self._folder, writable=True)
            self._writable = True

    def close(self) -> None:
        with self._sharing:
            self._users -= 1
            if not self._users:
                del self._shared[self._folder]
                self._env.close()

    def last_position(self) -> int:
        with self._reading() as transaction:
            cursor = transaction.cursor()
            return int.from_bytes(cursor.key()) if cursor.last() else 0

    def block_at(self, position: int) -> tuple[int, list[bytes]]:
        """The block that holds `position`: the position of its first line, and its lines."""
        if 1 < position <= self._end_starts_after:
            self.check_all()
        with self._reading() as transaction:
            cursor = transaction.cursor()
            if not cursor.set_range(position.to_bytes(KEY_BYTES)):
                return position, []
            last = int.from_bytes(cursor.key())
            frame = bytes(cursor.value())
        self._bytes_read += len(frame)
        lines = unpack(frame)
        return last - len(lines) + 1, lines

    def digest(self, after: int, until: int, earlier: int) -> int:
        """Of the stored bytes up to `until`. `earlier` is that of those up to `after`."""
        if after < max(self._end_starts_after, 1):
            self.check_all()
        digest = earlier
        while after < until:
            with self._reading() as transaction:
                after, digest = scans.digest_some(transaction.cursor(), after, until, digest)
            with self._env_lock:
                self._remap()  # As in `_reading`, for the sake of memory.
        return digest

    def check_keys(self) -> None:
        """The check of the structure does not show that a search ends at the right block."""
        after = 0
        while True:
            with self._reading() as transaction:
                keys = scans.keys_after(transaction.cursor(), after)
                if not keys:
                    return
                if lost := scans.first_lost(transaction, after, keys):
                    raise damaged(self._folder, f"event {lost} is missing or unreadable")
            after = keys[-1]
            with self._env_lock:
                self._remap()

    def check_all(self) -> None:
        if not self._is_checked:
            structure.check_whole(self._folder, self._writable)
            self._is_checked = True

    def append(self, last: int, lines: Sequence[bytes]) -> None:
        """Store, durably and all or nothing, the lines that follow position `last`."""
        with self._env_lock:
            while True:
                try:
                    return _put(self._env, last, lines)
                except lmdb.MapFullError:
                    self._env.set_mapsize(self._env.info()["map_size"] * 2)

    def clear_dead_readers(self) -> None:
        """A killed reader's snapshot would keep every later page from being reused."""
        with self._env_lock:
            self._env.reader_check()

    @contextmanager
    def _reading(self) -> Generator[lmdb.Transaction]:
        with self._env_lock:
            if self._bytes_read > _REMAP_AFTER_BYTES:
                # Pages already read count as this process's memory, until they are unmapped.
                self._bytes_read = 0
                self._remap()
            with self._begin_reading() as transaction:
                yield transaction

    def _begin_reading(self) -> lmdb.Transaction:
        while True:
            try:
                return self._env.begin()
            except lmdb.MapResizedError:
                # A writer in another process has grown the file past our map.
                self._remap()

    def _remap(self) -> None:
        if sys.platform == "win32":
            # There the map and the file have one size. LMDB would cut the file to a smaller map,
            # and would let a reader run past the file's old end in a larger one.
            self._env.set_mapsize((self._folder / DATA_FILE).stat().st_size)
        else:
            # To LMDB, a size of 0 means the size that the file states.
            self._env.set_mapsize(0)


def unpack(data: bytes | memoryview) -> list[bytes]:
    """The lines of the block that `data` starts with, or none if it is damaged."""
    content = frames.decompress(data) or b""
    # Reading lines is twice as quick as `split`.
    return [line.removesuffix(b"\n") for line in BytesIO(content)]


def create(folder: Path, lines: Sequence[bytes]) -> None:
    """Make the data file under another name first, so that it never exists without its events."""
    draft = folder / "draft.mdb"
    draft.unlink(missing_ok=True)
    # Room to spare for the pages' overhead, since this map is never grown.
    size = FIRST_MAP_BYTES + 3 * sum(map(len, lines))
    try:
        with lmdb.open(str(draft), subdir=False, lock=False, mode=0o600, map_size=size) as env:
            _put(env, 0, lines)
        draft.rename(folder / DATA_FILE)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        # A new name survives a power cut only once the directory that holds it is synced.
        _sync_directory(folder)
        _sync_directory(folder.parent)


def _sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def _open(folder: Path, writable: bool) -> lmdb.Environment:
    # A reader registers in LMDB's table if it may write there, and otherwise reads without.
    table = folder / _READER_TABLE_FILE
    can_register = writable or os.access(table if table.exists() else folder, os.W_OK)
    map_size = (folder / DATA_FILE).stat().st_size
    # On Windows a reader maps only what is there, and must be told when a writer goes past it.
    if writable or sys.platform != "win32":
        map_size = max(map_size, FIRST_MAP_BYTES)
    # Never `writemap`: with it, a full disk is a SIGBUS rather than an error.
    return lmdb.open(
        str(folder),
        readonly=not writable,
        lock=can_register,
        create=False,
        mode=0o600,
        map_size=map_size,
        max_spare_txns=0,
    )


def _put(env: lmdb.Environment, last: int, lines: Sequence[bytes]) -> None:
    with env.begin(write=True) as transaction:
        start = size = 0
        for end, line in enumerate(lines, 1):
            size += len(line)
            if size >= BLOCK_BYTES or end == len(lines):
                block = frames.compress(b"\n".join(lines[start:end]))
                key = (last + end).to_bytes(KEY_BYTES)
                if not transaction.put(key, block, append=True):
                    raise lmdb.Error(f"event {last + end} is already there")
                start = end
                size = 0
