"""Column names, matched without regard to case or spacing."""

import re
import unicodedata
from functools import lru_cache

_INVISIBLE = "\N{ZERO WIDTH NO-BREAK SPACE}\N{ZERO WIDTH SPACE}"


def trim(cell: str) -> str:
    """Without outer spaces, or the invisible characters that joining and pasting leave behind."""
    return cell.strip(_INVISIBLE).strip()


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """One spelling for `Full Name`, `full-name` and `FULL_NAME`."""
    plain = trim(unicodedata.normalize("NFKC", name)).casefold()
    return re.sub(r"[\s_-]+", "_", plain)
