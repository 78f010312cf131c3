"""How far apart checkpoints are."""

import os

VARIABLE = "EVALLEDGER_CHECKPOINT_EVERY"
_USUAL_EVENTS = 1000
"""They are folded in about 10 ms."""


def events_between() -> int:
    """A journal with fewer has no checkpoint."""
    given = os.environ.get(VARIABLE, "")
    return max(int(given), 1) if given.isdecimal() else _USUAL_EVENTS
