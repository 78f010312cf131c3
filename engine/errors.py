"""Mistakes in what the user gave us."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad usage, a bad file or bad data. The message names the place, the cause and the way out."""


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, and lists them all when none is near."""
    names = list(valid)
    if not names:
        return "There are none."
    folded = {name.casefold(): name for name in names}
    nearest = folded[difflib.get_close_matches(wrong.casefold(), folded, n=1, cutoff=0)[0]]
    if difflib.get_close_matches(wrong.casefold(), folded):
        return f'Did you mean "{nearest}"?'
    return f'The nearest is "{nearest}"; the choices are: {", ".join(names[:30])}.'
