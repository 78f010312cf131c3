"""Column names, matched without regard to case or spacing."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).strip("\ufeff\u200b").strip().casefold()
    return re.sub(r"[\s_-]+", "_", plain)
