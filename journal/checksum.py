"""A note of a large data file's bytes, as a writer left them after starting on a checked file.

Checking the structure of a large file takes seconds. A file that still has these bytes needs no
check. The note names one file on one disk, so a journal that came from elsewhere is checked.
"""

from contextlib import suppress
from pathlib import Path
from zlib import crc32

from .checkpoint_files import open_privately

CHECKSUM_FILE = "checksum"
_BYTES_AT_ONCE = 256 << 10


def last_change(data: Path) -> str:
    """It differs once any program has written to the file, or replaced it."""
    stat = data.stat()
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns}"


def note(data: Path, our_last_change: str) -> None:
    """A note that is missing or torn costs only speed, so a failure is no error."""
    with suppress(OSError):
        content = f"{our_last_change} {_crc_of(data)}"
        with open(data.with_name(CHECKSUM_FILE), "w", opener=open_privately) as file:
            file.write(content)


def is_as_noted(data: Path) -> bool:
    try:
        noted = data.with_name(CHECKSUM_FILE).read_text("ascii")
    except (OSError, ValueError):
        return False
    change, _, crc = noted.rpartition(" ")
    # A failing disk changes the bytes and nothing else.
    return change == last_change(data) and crc == str(_crc_of(data))


def _crc_of(data: Path) -> int:
    crc = 0
    with open(data, "rb", buffering=0) as file:
        while piece := file.read(_BYTES_AT_ONCE):
            crc = crc32(piece, crc)
    return crc
