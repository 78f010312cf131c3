"""One running writer for each journal.

The lock is the operating system's, so it dies with its process, and is never left stale.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO
from weakref import WeakSet

from .errors import LockedError

LOCK_FILE = "run.lock"
_TRIES = 25
_SECONDS_BETWEEN_TRIES = 0.02
_ID_BYTES = 10
_STARTING = b"?"
"""It follows the holder's id in the file, until that writer has checked the journal."""
_held: WeakSet[IO[bytes]] = WeakSet()


def _close_in_child() -> None:
    """A worker that users' Python forks would otherwise keep the lock after its parent ends."""
    for file in _held:
        file.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_in_child)


def acquire(folder: Path, name: str = LOCK_FILE) -> IO[bytes]:
    """Lock the journal for writing until the returned file is closed."""
    descriptor = os.open(folder / name, os.O_RDWR | os.O_CREAT, 0o600)
    file = os.fdopen(descriptor, "r+b")
    # A reader holds the lock for an instant to see whether a run is going, so try a few times.
    for _ in range(_TRIES):
        if _try_lock(file, shared=False):
            _held.add(file)
            if name == LOCK_FILE:
                _sign(file, _STARTING)
            return file
        time.sleep(_SECONDS_BETWEEN_TRIES)
    file.close()
    raise LockedError(
        f"{folder}: the journal is locked by another run. Wait for it or stop it; "
        "status, spend and report work meanwhile."
    )


def is_held(folder: Path, name: str = LOCK_FILE) -> bool:
    try:
        with open(folder / name, "rb") as file:
            return not _try_lock(file, shared=True)
    except OSError:
        return False


def note_started(file: IO[bytes]) -> None:
    _sign(file, b" ")


def is_holder_starting(folder: Path) -> bool:
    return _signature(folder).endswith(_STARTING)


def last_holder(folder: Path) -> int | None:
    """The id of the last process to lock the journal, if that can be read."""
    try:
        return int(_signature(folder)[:_ID_BYTES])
    except ValueError:
        return None


def _signature(folder: Path) -> bytes:
    try:
        return (folder / LOCK_FILE).read_bytes()
    except OSError:
        return b""


def _sign(file: IO[bytes], stage: bytes) -> None:
    # It is padded to cover the last. The lock holds without it, so a failure is no error.
    with suppress(OSError):
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        os.write(file.fileno(), str(os.getpid()).encode().ljust(_ID_BYTES) + stage)


if sys.platform == "win32":
    import portalocker
    from portalocker import LockFlags

    def _try_lock(file: IO[bytes], shared: bool) -> bool:
        mode = LockFlags.SHARED if shared else LockFlags.EXCLUSIVE
        try:
            portalocker.lock(file, mode | LockFlags.NON_BLOCKING)
        except portalocker.LockException:
            return False
        return True

else:
    # portalocker would make this same call, and loading it slows the start of every command.
    import fcntl

    def _try_lock(file: IO[bytes], shared: bool) -> bool:
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except OSError:
            return False
        return True
