"""Checkpoints on small journals, and the ways in which one can go wrong."""

import os
import shutil
from contextlib import contextmanager
from unittest import mock

from evalledger.engine.checkpoints.spacing import VARIABLE
from evalledger.journal import chain
from evalledger.journal.checkpoint_files import SUFFIX
from evalledger.journal.store import Journal, Writer


@contextmanager
def checkpoints_every(events):
    """It holds for the processes that are started meanwhile too."""
    with mock.patch.dict(os.environ, {VARIABLE: str(events)}):
        yield


def checkpoints_in(folder):
    return sorted(folder.glob(f"*{SUFFIX}"))


def names_in(folder):
    return [path.stem for path in checkpoints_in(folder)]


@contextmanager
def without_checkpoints(folder):
    """Whatever reads the journal meanwhile folds it from the start."""
    aside = {path: path.read_bytes() for path in checkpoints_in(folder)}
    for path in aside:
        path.unlink()
    with checkpoints_every(10**9):
        yield
    for path, content in aside.items():
        path.touch(0o600)
        path.write_bytes(content)


def lines_of(folder):
    with Journal(folder) as journal:
        return [line for block in journal.blocks() for line in block]


def sealed(records):
    lines = []
    previous = chain.GENESIS.decode()
    for record in records:
        made, line = chain.seal(previous, record.position, record.at, record.event)
        previous = made.hash
        lines.append(line)
    return lines


def write_lines(folder, lines):
    """A new journal, in place of any that was there."""
    shutil.rmtree(folder, ignore_errors=True)
    Writer(folder, lines).close()


def append_lines(folder, lines):
    """As a release that knows nothing of checkpoints would."""
    with Writer(folder) as writer:
        writer.append(lines)


def delete(path, rng):
    path.unlink()


def empty(path, rng):
    path.write_bytes(b"")


def truncate(path, rng):
    os.truncate(path, rng.randrange(path.stat().st_size or 1))


def flip_a_bit(path, rng):
    content = bytearray(path.read_bytes() or b"\0")
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    path.write_bytes(content)


def zero_the_end(path, rng):
    """As a power cut may leave a file that was never synced."""
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def leave_as_a_draft(path, rng):
    truncate(path, rng)
    path.rename(path.with_suffix(f".0000{SUFFIX}-draft"))


DAMAGE = (delete, empty, truncate, flip_a_bit, zero_the_end, leave_as_a_draft)
"""Each takes a checkpoint's path and a `random.Random`."""
