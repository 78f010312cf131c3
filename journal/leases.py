"""A lease: the file that a run keeps in its budget's journal until it has left the budget.

It is locked while the run lives, so it tells a live run from one that crashed.

It also holds the place that the run's own journal has reached. That is noted after each commit, and
so before any request of that commit leaves. A journal that has this place has every attempt that
the run can have sent. An older copy has not, wherever it is put and whatever is added to it.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from . import lock
from .errors import JournalError
from .events import Mark

_FOLDER = "leases"
_WAITING_FILE = "waiting"


class Lease:
    def __init__(self, budget: Path, member: str) -> None:
        self._folder = budget / _FOLDER
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._file = lock.acquire(self._folder, member)
        except OSError as error:
            raise self._unwritable(error) from None

    def note(self, reached: Mark) -> None:
        """It outlives a killed process with no sync. No mark is shorter than the last."""
        try:
            self._file.seek(0)
            self._file.write(msgspec.json.encode(reached))
            self._file.flush()
        except OSError as error:
            raise self._unwritable(error) from None

    def close(self) -> None:
        self._file.close()

    def _unwritable(self, error: OSError) -> JournalError:
        return JournalError(f"{self._folder}: the run's lease cannot be written: {error}")


def is_alive(budget: Path, member: str) -> bool:
    return lock.is_held(budget / _FOLDER, member)


def reached_by(budget: Path, member: str) -> Mark | None:
    """None if its lease is lost."""
    try:
        return msgspec.json.decode((budget / _FOLDER / member).read_bytes(), type=Mark)
    except (OSError, msgspec.DecodeError):
        return None


def remove(budget: Path, member: str) -> None:
    with suppress(OSError):
        (budget / _FOLDER / member).unlink()


def post_request(budget: Path, request: str) -> None:
    """Ask live runs for their spare. If this fails, they only hand it back later."""
    with suppress(OSError):
        (budget / _FOLDER / _WAITING_FILE).write_text(request)


def last_request(budget: Path) -> str:
    try:
        return (budget / _FOLDER / _WAITING_FILE).read_text(errors="replace")
    except OSError:
        return ""
