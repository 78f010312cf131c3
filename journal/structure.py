"""LMDB trusts its file, and dies by a signal on a truncated or zeroed one, so we look first."""

from functools import lru_cache
from pathlib import Path
from typing import cast

from . import lock, trial_read
from .errors import damaged

DATA_FILE = "data.mdb"
LARGE_BYTES = 2 << 20
"""From this size on, starting a child process is quicker than checking the whole structure."""


def is_being_written(folder: Path, by_us: bool) -> bool:
    """A check needs a file at rest. A running writer made its own when it started."""
    return not by_us and lock.is_held(folder) and not lock.is_holder_starting(folder)


def check_at_least_the_ends(folder: Path, writable: bool) -> bool:
    """Returns whether it checked the whole file."""
    data = folder / DATA_FILE
    stat = data.stat()
    if stat.st_size >= LARGE_BYTES and not is_being_written(folder, writable):
        as_it_is = stat.st_ino, stat.st_size, stat.st_mtime_ns
        if _ends_can_be_read(data, as_it_is):
            return False
    check_whole(folder, writable)
    return True


# A command may open a journal once to see what kind it is, and again to read it.
@lru_cache(maxsize=1024)
def _ends_can_be_read(data: Path, _as_it_is: object) -> bool:
    return trial_read.ends_can_be_read(str(data))


def check_whole(folder: Path, writable: bool) -> None:
    import lmdb.verify

    data = folder / DATA_FILE
    before = data.stat()
    if not before.st_size:
        raise damaged(folder, f"{DATA_FILE} is empty")
    if is_being_written(folder, writable):
        return
    try:
        problems = cast(list[str], lmdb.verify.verify(str(data), subdir=False))  # pyright: ignore[reportUnknownMemberType]
    except lmdb.verify.VerifyError as error:
        problems = [str(error)]
    if not problems:
        return
    if data.stat().st_mtime_ns == before.st_mtime_ns:
        raise damaged(folder, f"{DATA_FILE} is cut short or overwritten ({problems[0]})")
    # A writer started during the check, so the problems may be no more than a commit half seen.
    check_whole(folder, writable)
