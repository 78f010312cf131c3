"""Reads the ends of a data file in a process of its own, to learn whether LMDB can.

LMDB dies by a signal on a damaged file. The check of a file's structure prevents that, but it goes
through the whole file, and a query needs only the ends. If the child fails, the check says why.
A trial shows nothing about what a write would do, so no writer relies on one.

This file is also that child's script, so it imports nothing of ours.
"""

import os
import sys

if __name__ == "__main__":
    sys.path.append(sys.argv[1])  # It starts without `site`, which is most of Python's start.

import lmdb

KEY_BYTES = 8
LAST_EVENTS = 5000
"""A trial covers the first block, and the blocks of this many events."""


def ends_can_be_read(data_file: str) -> bool:
    import subprocess

    libraries = os.path.dirname(os.path.dirname(lmdb.__file__))
    command = [sys.executable, "-I", "-S", __file__, libraries, data_file]
    try:
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return child.stdout.strip() == b"read"


def _read_the_ends(data_file: str) -> None:
    size = os.path.getsize(data_file)
    env = lmdb.open(data_file, subdir=False, lock=False, readonly=True, map_size=size)
    with env.begin() as transaction:
        cursor = transaction.cursor()
        cursor.last()
        last = int.from_bytes(cursor.key())
        cursor.set_range((1).to_bytes(KEY_BYTES))
        cursor.value()
        cursor.set_range(max(last - LAST_EVENTS, 1).to_bytes(KEY_BYTES))
        for _block in cursor:
            pass


if __name__ == "__main__":
    _read_the_ends(sys.argv[2])
    print("read")
