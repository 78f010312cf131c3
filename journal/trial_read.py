"""Reads a data file's blocks in a process of its own, to learn whether LMDB can.

LMDB dies by a signal on a damaged file. The check of a file's structure prevents that, but it is
Python that visits every key, and takes seconds on a large journal. A child that reads the blocks in
question shows the same of them far sooner. If it fails, the full check says why.

This file is also that child's script, so it imports nothing of ours.
"""

import os
import sys
from itertools import chain, islice
from zlib import crc32

if __name__ == "__main__":
    sys.path.append(sys.argv[1])  # It starts without `site`, which is most of Python's start.

import lmdb

KEY_BYTES = 8
LAST_EVENTS = 5000
"""A trial of a file's ends covers the first block, and the blocks of this many events."""
_BLOCKS_AT_ONCE = 64
_BLOCKS_AT_ONCE_IN_THE_CHILD = 1024
"""It is twice as quick on small blocks, and the child holds nothing else."""


def digest_some(
    cursor: lmdb.Cursor, after: int, until: int, digest: int, most: int = _BLOCKS_AT_ONCE
) -> tuple[int, int]:
    """Add the next few blocks that end after one position, and by another, to a CRC-32.

    Returns the position that it reached, and the digest. A CRC can be carried on from its value.
    """
    if not cursor.set_range((after + 1).to_bytes(KEY_BYTES)):
        return until, digest
    blocks = list(islice(cursor.iternext(), most))
    reached = int.from_bytes(blocks[-1][0])
    if not after < reached <= until:
        blocks = [block for block in blocks if int.from_bytes(block[0]) <= until]
        reached = until
    return reached, crc32(b"".join(chain.from_iterable(blocks)), digest)


def ends_can_be_read(data_file: str) -> bool:
    return _in_a_child(data_file, "ends") is not None


def digest_after_reading_all(data_file: str, until: int, to_write: bool) -> int | None:
    """Of the blocks up to a position. None if any block, or the list of free pages, is unsafe."""
    return _in_a_child(data_file, "write" if to_write else "read", str(until))


def _in_a_child(*arguments: str) -> int | None:
    import subprocess

    libraries = os.path.dirname(os.path.dirname(lmdb.__file__))
    command = [sys.executable, "-I", "-S", __file__, libraries, *arguments]
    try:
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        return int(child.stdout)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def _try(data_file: str, how: str, until: str = "0") -> int:
    size = os.path.getsize(data_file)
    env = lmdb.open(data_file, subdir=False, lock=False, readonly=how != "write", map_size=size)
    with env.begin() as transaction:
        cursor = transaction.cursor()
        cursor.last()
        last = int.from_bytes(cursor.key())
        cursor.set_range((1).to_bytes(KEY_BYTES))
        cursor.value()
    if how == "ends":
        return _digest(env, max(last - LAST_EVENTS, 0), last)
    digest = _digest(env, 0, int(until))
    _digest(env, int(until), last)
    if how == "write":
        _write_nothing(env, last)
    return digest


def _digest(env: lmdb.Environment, after: int, until: int) -> int:
    digest = 0
    while after < until:
        with env.begin() as transaction:
            cursor = transaction.cursor()
            after, digest = digest_some(cursor, after, until, digest, _BLOCKS_AT_ONCE_IN_THE_CHILD)
        env.set_mapsize(env.info()["map_size"])  # Pages count as memory until they are unmapped.
    return digest


def _write_nothing(env: lmdb.Environment, last: int) -> None:
    """Only a write reads the list of free pages. One that is aborted leaves the file as it was."""
    transaction = env.begin(write=True)
    try:
        transaction.put((last + 1).to_bytes(KEY_BYTES), b"", append=True)
    except lmdb.MapFullError:
        pass
    finally:
        transaction.abort()


if __name__ == "__main__":
    print(_try(*sys.argv[2:]))
