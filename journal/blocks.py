"""The LMDB database: blocks of lines, each a Zstandard frame keyed by the position of its last line.

A commit's lines share a block. One key for each event would round every 2 KB reply up to a whole
page, and would make the structure check, which visits every key, the slowest part of a query.
Compression then takes out what neighbouring events repeat, such as a judge's prompt.
"""

import os
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import ClassVar, cast

import lmdb
import lmdb.verify
import zstandard

from . import lock
from .errors import damaged

DATA_FILE = "data.mdb"
FIRST_MAP_BYTES = 16 << 20
BLOCK_BYTES = 64 << 10
_REMAP_AFTER_BYTES = 16 << 20


class Blocks:
    """LMDB allows one handle in a process, so readers and the writer of a folder share this object."""

    _shared: ClassVar[dict[Path, "Blocks"]] = {}
    _sharing: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, folder: Path, writable: bool) -> None:
        self._folder = folder
        self._users = 0
        self._bytes_read = 0
        # The map can be resized only while this process has no transaction.
        self._turn = threading.Lock()
        self._env = _open(folder, writable)
        self._writable = writable

    @classmethod
    def open(cls, folder: Path, writable: bool) -> "Blocks":
        folder = folder.resolve()
        with cls._sharing:
            blocks = cls._shared.get(folder)
            if blocks is None:
                _check_structure(folder, writable)
                blocks = cls._shared[folder] = cls(folder, writable)
            elif writable and not blocks._writable:
                with blocks._turn:
                    blocks._env.close()
                    blocks._env, blocks._writable = _open(folder, writable), True
            blocks._users += 1
            return blocks

    def close(self) -> None:
        with self._sharing:
            self._users -= 1
            if not self._users:
                del self._shared[self._folder]
                self._env.close()

    def last_position(self) -> int:
        with self._reading() as cursor:
            return int.from_bytes(cursor.key()) if cursor.last() else 0

    def block_at(self, position: int) -> tuple[int, list[bytes]]:
        """The position of the first line of the block that holds `position`, and the block's lines."""
        with self._reading() as cursor:
            if not cursor.set_range(position.to_bytes(8)):
                return position, []
            last, value = int.from_bytes(cursor.key()), bytes(cursor.value())
        self._bytes_read += len(value)
        lines = unpack(value)
        return last - len(lines) + 1, lines

    def append(self, last: int, lines: Sequence[bytes]) -> None:
        """Store, durably and all or nothing, the lines that follow position `last`."""
        with self._turn:
            while True:
                try:
                    return _put(self._env, last, lines)
                except lmdb.MapFullError:
                    self._env.set_mapsize(self._env.info()["map_size"] * 2)

    def clear_dead_readers(self) -> None:
        """A killed reader's snapshot would keep every later page from being reused."""
        with self._turn:
            self._env.reader_check()

    @contextmanager
    def _reading(self) -> Generator[lmdb.Cursor]:
        with self._turn:
            if self._bytes_read > _REMAP_AFTER_BYTES:
                # Mapping afresh lets go of the pages already read, which count as this process's memory.
                self._bytes_read = 0
                self._env.set_mapsize(0)
            while True:
                try:
                    transaction = self._env.begin()
                    break
                except lmdb.MapResizedError:
                    self._env.set_mapsize(0)
            with transaction:
                yield transaction.cursor()


class _PerThread(threading.local):
    def __init__(self) -> None:
        # Making one costs nearly as much as using it, and it cannot be shared.
        self.decompressor = zstandard.ZstdDecompressor()


_this_thread = _PerThread()


def unpack(data: bytes | memoryview) -> list[bytes]:
    """The lines of the block that `data` starts with, or none if it is damaged."""
    stream, parts = _this_thread.decompressor.decompressobj(), list[bytes]()
    with suppress(zstandard.ZstdError):
        for start in range(0, len(data), BLOCK_BYTES):
            parts.append(stream.decompress(data[start : start + BLOCK_BYTES]))
            if stream.eof:
                return [
                    line.removesuffix(b"\n") for line in BytesIO(b"".join(parts))
                ]  # Twice as quick as split.
    return []


def create(folder: Path, lines: Sequence[bytes]) -> None:
    """Make the data file under another name first, so that it never exists without its events."""
    draft = folder / "draft.mdb"
    draft.unlink(missing_ok=True)
    size = FIRST_MAP_BYTES + 3 * sum(map(len, lines))
    try:
        with lmdb.open(str(draft), subdir=False, lock=False, mode=0o600, map_size=size) as env:
            _put(env, 0, lines)
        draft.rename(folder / DATA_FILE)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        for directory in (folder, folder.parent):
            descriptor = os.open(directory, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)


def _open(folder: Path, writable: bool) -> lmdb.Environment:
    table = folder / "lock.mdb"
    can_register = writable or os.access(table if table.exists() else folder, os.W_OK)
    # Never `writemap`: with it, a full disk is a SIGBUS rather than an error.
    return lmdb.open(
        str(folder),
        readonly=not writable,
        lock=can_register,
        create=False,
        mode=0o600,
        map_size=max(FIRST_MAP_BYTES, (folder / DATA_FILE).stat().st_size),
        max_spare_txns=0,
    )


def _put(env: lmdb.Environment, last: int, lines: Sequence[bytes]) -> None:
    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    with env.begin(write=True) as transaction:
        start = size = 0
        for end, line in enumerate(lines, 1):
            size += len(line)
            if size >= BLOCK_BYTES or end == len(lines):
                block = compress(b"\n".join(lines[start:end]))
                if not transaction.put((last + end).to_bytes(8), block, append=True):
                    raise lmdb.Error(f"event {last + end} is already there")
                start, size = end, 0


def _check_structure(folder: Path, writable: bool) -> None:
    """LMDB trusts its file, and dies by a signal on a truncated or zeroed one, so look first."""
    data = folder / DATA_FILE
    before = data.stat()
    if not before.st_size:
        raise damaged(folder, f"{DATA_FILE} is empty")
    # The check needs a file at rest. A running writer made it when it started.
    if not writable and lock.is_held(folder):
        return
    try:
        problems = cast(list[str], lmdb.verify.verify(str(data), subdir=False))  # pyright: ignore[reportUnknownMemberType]
    except lmdb.verify.VerifyError as error:
        problems = [str(error)]
    if problems and data.stat().st_mtime_ns != before.st_mtime_ns:
        _check_structure(folder, writable)
    elif problems:
        raise damaged(folder, f"{DATA_FILE} is cut short or overwritten ({problems[0]})")
